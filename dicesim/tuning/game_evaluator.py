"""Evaluating candidate games by playing them, all on the same seeds."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from dicesim.batch.comparison import Change, Measures, changes
from dicesim.batch.runner import BatchRunner, Job
from dicesim.core.errors import InputError, RulesError, folded_key, quoted, suggestion
from dicesim.core.parsing import setting_text
from dicesim.core.progress import Progress, silent
from dicesim.host.game_file import GameFile
from dicesim.host.match_columns import MEASURES, MISTAKE
from dicesim.host.match_rows import play_chunk
from dicesim.host.match_summary import (
    check_games_end,
    first_reason,
    games_in,
    joined_games,
    limits_of,
    measures_in,
)
from dicesim.host.setup import Setup
from dicesim.physics import Physics
from dicesim.stats import Limits
from dicesim.tables.columns import Table, rows_of
from dicesim.throwing.aim_search import FULL, Effort
from dicesim.tuning.evaluator import never, outputs_until
from dicesim.tuning.goals import EXPERT_WINS, GAME_MEASURES

LEAST_GAMES = 20
# Games are played together, and fewer than this cost much more each.
_WORTH_A_CHUNK = 80


def check_games(games: int, argument: str = "search_games") -> None:
    if not LEAST_GAMES <= games <= 100_000:
        fix = f"Give `{argument}=` from {LEAST_GAMES} to 100,000."
        raise InputError(f"cannot judge a game by playing it {games} times. {fix}")


class Sampled(NamedTuple):
    """Some measures of one game."""

    measures: Measures
    limits: dict[str, Limits]

    def changes_to(self, after: "Sampled") -> list[Change]:
        return changes(self.measures, after.measures, paired=True, limits=(self.limits, after.limits))


@dataclass
class Series:
    """The games between one set of players, as many as have been needed so far."""

    setup: Setup
    played: list[Table] = field(default_factory=list)  # with a row for each game
    reason: str = ""  # why the first that was given up was

    @property
    def count(self) -> int:
        return sum(len(table["winner"]) for table in self.played)

    def games(self, count: int) -> Table:
        check_games_end(games := rows_of(joined_games(self.played), slice(count)), self.reason)
        return games


@dataclass
class Matches:
    """Those that measure one candidate."""

    game: GameFile
    usual: Series
    duel: Series | None  # if a goal needs it

    @property
    def every(self) -> list[Series]:
        return [each for each in (self.usual, self.duel) if each]

    def samples(self, count: int) -> Sampled | InputError:
        """Of the measures that every game has, those that say little are left out unless they have goals."""
        try:
            games, *duels = (each.games(count) for each in self.every)
        except InputError as error:
            return error
        found = {folded_key(name): each for name, each in measures_in(games).items() if len(each)}
        limits = limits_of(found, self.game.played().fixed_measures(), self.game.boards)
        found |= {"expert_wins": duels[0]["winner"] == 0} if duels else {}
        goals, usual = self.game.goals.of_games(), ["rounds"]
        if missing := next((key for key in goals if key not in found), None):
            fix = suggestion(missing, found)
            return InputError(f"no game recorded a number for {quoted(missing)}, which [goals] names. {fix}")
        usual += (
            list(GAME_MEASURES) * (len(self.usual.setup.seats) > 1)
            + ["top_score", "losses"] * self.game.code.is_own
        )
        keys = dict.fromkeys([*usual, *goals, *(key for key in found if key not in MEASURES)])
        names = {GAME_MEASURES.get(key, key): key for key in keys if key in found}
        return Sampled(
            {name: found[key] for name, key in names.items()},
            {name: limits[key] for name, key in names.items() if name != EXPERT_WINS},
        )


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
    ) -> list[Sampled | InputError]:
        """Each measure in the first `count` games, or why they cannot end. If stopped, for no candidate."""
        chunks = [
            (number, series, numbers)
            for number, matches in enumerate(candidates)
            for series in matches.every
            for numbers in _chunks(range(series.count, count), series.setup)
        ]

        def given(chunk: range) -> tuple[Setup, range]:
            _, series, numbers = chunks[chunk.start]
            return series.setup, numbers

        job = Job("Playing", len(chunks), 1, _play, self._physics, given)
        outputs, refusals = outputs_until(self._runner, job, must_stop), dict[int, InputError]()
        for (number, series, _), output in zip(chunks, outputs, strict=False):
            if isinstance(output, RulesError):  # a mistake is for the user to mend, and not to search around
                settings = (f" {setting_text(*each)}" for each in candidates[number].game.params.items())
                raise RulesError(f"{output}{''.join(settings)}")
            if isinstance(output, InputError):
                refusals.setdefault(number, output)
            else:
                series.played.append(output[0])
                series.reason = series.reason or output[1]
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
    def series(players: Sequence[str], rotates: bool = False) -> Series:
        return Series(setup_for(game, players, seed, physics, rotates).prepared(progress, effort))

    try:
        usual = series(game.goals.players or game.usual_players)
        return Matches(game, usual, series(game.duel, rotates=True) if game.goals.expert_wins else None)
    except InputError as error:
        return error


def setup_for(game: GameFile, players: Sequence[str], seed: int, physics: Physics, rotates: bool) -> Setup:
    """Where skill is measured the players change seats, as the rules may favour one."""
    setup = Setup.of(game, players, seed, physics.accuracy.name)
    setup.check_bots_only()
    return replace(setup, physics=setup.physics and physics, rotates=setup.rotates or rotates)


def _play(chunk: tuple[Setup, range]) -> tuple[Table, str] | InputError:
    setup, numbers = chunk
    try:
        table = play_chunk(setup, numbers)
    except InputError as error:
        return error
    if MISTAKE in table:
        return RulesError(next(filter(None, table[MISTAKE])))
    return games_in(table, len(setup.seats)), first_reason(table)
