"""Evaluating candidate games by playing them, all on the same seeds."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from dicesim.batch.comparison import Measures
from dicesim.batch.runner import BatchRunner, Job
from dicesim.core.errors import InputError
from dicesim.core.progress import Progress, silent
from dicesim.games.dice_attack.commands import DEFAULT_PLAYERS
from dicesim.games.dice_attack.game_file import GameFile
from dicesim.games.dice_attack.game_summary import GameSummary, check_games_end, game_summary, games_in
from dicesim.games.dice_attack.match import Match
from dicesim.games.dice_attack.measure_limits import limits_by_rules
from dicesim.games.dice_attack.ruleset import Ruleset
from dicesim.games.dice_attack.setup import Setup
from dicesim.physics import Physics
from dicesim.stats import Limits
from dicesim.throwing.aim_search import FULL, Effort
from dicesim.tuning import goals
from dicesim.tuning.evaluator import never, outputs_until

DUEL = ("expert", "novice")
LEAST_GAMES = 20
# Games are played together, and fewer than this cost much more each.
_WORTH_A_CHUNK = 80


def check_games(games: int, argument: str = "search_games") -> None:
    if not LEAST_GAMES <= games <= 100_000:
        fix = f"Give `{argument}=` from {LEAST_GAMES} to 100,000."
        raise InputError(f"cannot judge a game by playing it {games} times. {fix}")


def game_limits(rules: Ruleset) -> dict[str, Limits]:
    fields = {goals.ROUNDS: "rounds", goals.COMEBACKS: "comeback", goals.LEAD_CHANGES: "lead_changes"}
    return {measure: limits_by_rules(rules)[name] for measure, name in fields.items()}


@dataclass
class Series:
    """The games between one set of players, as many as have been needed so far."""

    setup: Setup
    played: list[GameSummary] = field(default_factory=list)


@dataclass
class Matches:
    """Those that measure one candidate."""

    usual: Series
    duel: Series | None  # if a goal needs it

    def samples(self, count: int) -> Measures | InputError:
        try:
            for series in filter(None, (self.usual, self.duel)):
                check_games_end(series.played[:count])
        except InputError as error:
            return error

        def each(name: str, series: Series = self.usual) -> np.ndarray:
            return np.array([getattr(game, name) for game in series.played[:count]])

        found = {
            goals.ROUNDS: each("rounds"),
            goals.COMEBACKS: each("comeback"),
            goals.FIRST_PLAYER_WINS: each("first_round_winner") == 0,
            goals.MARGIN: each("margin"),
            goals.KNOCK_OFFS: each("knock_offs"),
            goals.LEAD_CHANGES: each("lead_changes"),
        }
        return found | ({goals.EXPERT_WINS: each("winner", self.duel) == 0} if self.duel else {})


class GameEvaluator:
    """After each chunk of work, a method asks its `must_stop` whether to leave the rest undone."""

    def __init__(self, runner: BatchRunner, seed: int, physics: Physics) -> None:
        self._runner, self._seed, self._physics = runner, seed, physics

    def matches(
        self, games: Sequence[GameFile], effort: Effort = FULL, must_stop: Callable[[], bool] = never
    ) -> list[Matches | InputError]:
        """Ready to play, with the bots' aims found; or why not. If stopped, for the first games."""
        work = partial(_matches, self._seed, self._physics, effort)
        if len({game.boards for game in games}) == 1:
            # A search made here has every core, and is made only once.
            return [work(each, self._runner.progress) for each in games]
        job = Job("Finding the aims", len(games), 1, work, Physics.of(), lambda chunk: games[chunk.start])
        return outputs_until(self._runner, job, must_stop)

    def samples(
        self, candidates: Sequence[Matches], count: int, must_stop: Callable[[], bool] = never
    ) -> list[Measures | InputError]:
        """Each measure in the first `count` games, or why they cannot end. If stopped, for no candidate."""
        chunks = [
            (number, series, numbers)
            for number, matches in enumerate(candidates)
            for series in filter(None, (matches.usual, matches.duel))
            for numbers in _chunks(range(len(series.played), count), series.setup)
        ]

        def given(chunk: range) -> tuple[Setup, range]:
            _, series, numbers = chunks[chunk.start]
            return series.setup, numbers

        job = Job("Playing", len(chunks), 1, _play, self._physics, given)
        outputs, refusals = outputs_until(self._runner, job, must_stop), dict[int, InputError]()
        for (number, series, _), output in zip(chunks, outputs, strict=False):
            if isinstance(output, InputError):
                refusals.setdefault(number, output)
            else:
                series.played += output
        if len(outputs) < len(chunks):
            return []
        return [refusals.get(number) or matches.samples(count) for number, matches in enumerate(candidates)]


def _chunks(numbers: range, setup: Setup) -> list[range]:
    """Two if it is worth it, so that even one candidate uses a second core."""
    size = min(setup.games_in_a_chunk, max(_WORTH_A_CHUNK, math.ceil(len(numbers) / 2)))
    return [numbers[start : start + size] for start in range(0, len(numbers), size)]


def _matches(
    seed: int, physics: Physics, effort: Effort, game: GameFile, progress: Progress = silent
) -> Matches | InputError:
    def series(players: Sequence[str]) -> Series:
        setup = Setup.of(players, seed=seed, accuracy=physics.accuracy.name, engine=physics.engine, game=game)
        setup.check_bots_only()
        return Series(setup.prepared(progress, effort))

    try:
        usual = series(game.goals.players or DEFAULT_PLAYERS)
        return Matches(usual, series(DUEL) if game.goals.expert_wins else None)
    except InputError as error:
        return error


def _play(chunk: tuple[Setup, range]) -> list[GameSummary] | InputError:
    setup, numbers = chunk
    try:
        table = Match.play_chunk(setup, numbers)
    except InputError as error:
        return error
    return [game_summary(rows, len(setup.seats), setup.rules) for rows in games_in(table)]
