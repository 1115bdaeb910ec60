"""Measuring the game as it was given, and the winner of a search, on throws and games that are fresh."""

import warnings

from dicesim.batch.runner import BatchRunner
from dicesim.core.errors import DicesimWarning, InputError, RulesError, or_raise
from dicesim.host.game_file import GameFile
from dicesim.host.match import Match
from dicesim.host.match_summary import check_games_end
from dicesim.physics import Physics
from dicesim.tables.columns import Table
from dicesim.tuning.evaluator import CandidateEvaluator
from dicesim.tuning.game_evaluator import GameEvaluator, Sampled, setup_for
from dicesim.tuning.goals import limits, samples

NOT_SAMPLED = Sampled({}, {})


class FinalCheck:
    """Every game that it is given meets the same random numbers."""

    def __init__(self, runner: BatchRunner, seed: int, physics: Physics) -> None:
        self._runner, self._seed, self._physics = runner, seed, physics
        self._throws = CandidateEvaluator(runner, seed, physics)

    def by_throws(self, game: GameFile, count: int) -> tuple[Sampled, dict[str, Table]]:
        """With each hand's throws."""
        if not game.is_board:
            return NOT_SAMPLED, {}
        board = game.boards[0]
        [tables] = self._throws.tables(list(map(or_raise, self._throws.plans([board]))), count)
        return Sampled(samples(board, tables), limits(board)), tables

    def by_games(self, game: GameFile, count: int) -> Sampled:
        """The measures that goals may name."""
        if not count:
            return NOT_SAMPLED
        evaluator = GameEvaluator(self._runner, self._seed, self._physics)
        [found] = evaluator.samples(list(map(or_raise, evaluator.matches([game]))), count)
        return or_raise(found)

    def by_duels(self, game: GameFile, count: int) -> Sampled:
        """Games between an expert and a novice."""
        if not count:
            return NOT_SAMPLED
        try:
            setup = setup_for(game, game.duel, self._seed, self._physics, rotates=True)
            played = Match.play(self._runner, setup, count, keep_rows=False).counts
            check_games_end(played.games, played.reason)
        except RulesError:
            raise
        except InputError as error:  # on a board that nobody can score on, a game never ends
            warnings.warn(f"no match was played, as {error}", DicesimWarning, stacklevel=3)
            return NOT_SAMPLED
        counts = {"rounds a game": "rounds", "rerolls a game": "rerolls"}
        found = {name: played.games[key] for name, key in counts.items()}
        return Sampled(
            found | {"won by the expert": played.games["winner"] == 0},
            {name: played.limits[key] for name, key in counts.items()},
        )
