"""Measuring the game as it was given, and the winner of a search, on throws and games that are fresh."""

import warnings
from typing import NamedTuple

from dicesim.batch.comparison import Change, Measures, changes
from dicesim.batch.runner import BatchRunner
from dicesim.core.errors import DicesimWarning, InputError, or_raise
from dicesim.games.dice_attack.game_file import GameFile
from dicesim.games.dice_attack.game_summary import check_games_end
from dicesim.games.dice_attack.match import Match
from dicesim.games.dice_attack.measure_limits import limits_by_rules
from dicesim.games.dice_attack.setup import Setup
from dicesim.physics import Physics
from dicesim.stats import Limits
from dicesim.tables.columns import Table
from dicesim.tuning.evaluator import CandidateEvaluator
from dicesim.tuning.game_evaluator import DUEL, GameEvaluator, game_limits
from dicesim.tuning.goals import limits, samples


class Sampled(NamedTuple):
    """Some measures of one game."""

    measures: Measures
    limits: dict[str, Limits]

    def changes_to(self, after: "Sampled") -> list[Change]:
        return changes(self.measures, after.measures, paired=True, limits=(self.limits, after.limits))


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
        return Sampled(or_raise(found), game_limits(game.rules))

    def by_duels(self, game: GameFile, count: int) -> Sampled:
        """Games between an expert and a novice."""
        if not count:
            return NOT_SAMPLED
        physics, known = self._physics, limits_by_rules(game.rules)
        try:
            setup = Setup.of(
                DUEL, seed=self._seed, accuracy=physics.accuracy.name, engine=physics.engine, game=game
            )
            played = Match.play(self._runner, setup, count, keep_rows=False).counts
            check_games_end(played.games)
        except InputError as error:  # on a board that nobody can score on, a game never ends
            warnings.warn(f"no match was played, as {error}", DicesimWarning, stacklevel=3)
            return NOT_SAMPLED
        each, counts = played.samples, {"rounds a game": "rounds", "rerolls a game": "rerolls"}
        found = {name: each(field) for name, field in counts.items()}
        return Sampled(
            found | {"won by the expert": each("winner") == 0},
            {name: known[field] for name, field in counts.items()},
        )
