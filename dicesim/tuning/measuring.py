"""Measuring candidates by single throws, by whole games, or by both, all on the same random numbers."""

import math
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from dicesim.batch.comparison import Change, Measures, changes
from dicesim.batch.runner import BatchRunner, Job, Output
from dicesim.board import Board
from dicesim.board.solids import mats_of, solids_digest
from dicesim.core.arrays import Rests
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
from dicesim.runs.launch_plan import LaunchPlan, ThrowOptions
from dicesim.runs.row_scores import score_columns
from dicesim.stats import Estimate, Limits
from dicesim.tables import columns
from dicesim.tables.columns import Table, rows_of
from dicesim.throwing.aim_search import FULL, Effort
from dicesim.tuning.goals import EXPERT_WINS, GAME_MEASURES, estimates, hands_for, interval_warnings, measured

Plans = dict[str, LaunchPlan]  # by hand

LEAST_THROWS, MOST_THROWS = 100, 100_000
_MOST_IN_A_CHUNK = 1000
_THROWS_KEPT = 500_000


def check_throws(throws: int) -> None:
    if not LEAST_THROWS <= throws <= MOST_THROWS:
        fix = f"Give `throws=` from {LEAST_THROWS} to {MOST_THROWS:,}."
        raise InputError(f"cannot judge a board by {throws} throws. {fix}")


def has_fixed_aim(board: Board) -> bool:
    return bool(board.goals.aim and board.goals.speed)


def never() -> bool:
    return False


def outputs_until(runner: BatchRunner, job: Job[Output], must_stop: Callable[[], bool]) -> list[Output]:
    return runner.outputs(replace(job, needed=lambda: 0 if must_stop() else job.count))


class CandidateEvaluator:
    """After each chunk of work, a method asks its `must_stop` whether to leave the rest undone."""

    def __init__(self, runner: BatchRunner, seed: int, physics: Physics) -> None:
        self._runner, self._seed, self._physics = runner, seed, physics
        self._chunk = min(physics.throws_a_second, _MOST_IN_A_CHUNK)
        self._rests: OrderedDict[tuple[Hashable, int], Rests] = OrderedDict()

    def plans(
        self, boards: Sequence[Board], effort: Effort = FULL, must_stop: Callable[[], bool] = never
    ) -> list[Plans | InputError]:
        """The aim that each hand finds on each board, or why it cannot. If stopped, for the first boards."""
        work = partial(_plans, self._seed, self._physics, effort)
        if len(set(boards)) == 1 or all(map(has_fixed_aim, boards)):
            return [work(each, self._runner.progress) for each in boards]  # a search here has every core
        job = Job("Finding the aims", len(boards), 1, work, Physics.of(), lambda chunk: boards[chunk.start])
        return outputs_until(self._runner, job, must_stop)

    def tables(
        self, candidates: Sequence[Plans], count: int, must_stop: Callable[[], bool] = never
    ) -> list[dict[str, Table]]:
        """The first `count` throws of each hand, scored. If stopped, for no candidate."""
        size, starts = self._chunk, range(0, count, self._chunk)
        keys = {id(plan): throw_cache_key(plan) for plans in candidates for plan in plans.values()}
        wanted = {
            (keys[id(plan)], start): (plan, range(start, start + size))
            for plans in candidates
            for plan in plans.values()
            for start in starts
        }
        rests = {key: self._rests.pop(key) for key in wanted if key in self._rests}
        missing = [key for key in wanted if key not in rests]

        def given(chunk: range) -> tuple[LaunchPlan, range]:
            return wanted[missing[chunk.start // size]]

        job = Job("Throwing", len(missing) * size, size, _throw, self._physics, given)
        rests.update(zip(missing, outputs_until(self._runner, job, must_stop), strict=False))
        self._rests.update(rests)
        while len(self._rests) * size > _THROWS_KEPT:
            self._rests.popitem(last=False)
        if len(rests) < len(wanted):
            return []

        def table(plan: LaunchPlan) -> Table:
            thrown = Rests.join([rests[keys[id(plan)], start] for start in starts]).take(slice(count))
            return columns.rest_columns(thrown) | score_columns(plan.options.board, thrown)

        return [{hand: table(plan) for hand, plan in plans.items()} for plans in candidates]


def _plans(
    seed: int, physics: Physics, effort: Effort, board: Board, progress: Progress = silent
) -> Plans | InputError:
    goals = board.goals
    constraints = (goals.style, goals.aim, goals.speed, goals.push)
    try:
        return {
            hand: ThrowOptions.of(
                board, hand, *constraints, 1.0, seed, physics.accuracy.name, physics.engine, goals.start
            ).plan(progress, effort)
            for hand in hands_for(board)
        }
    except InputError as error:
        return error


def throw_cache_key(plan: LaunchPlan) -> Hashable:
    """All that decides where a plan's dice stop. Print does not, but a mat can make a roll a foul."""
    board = plan.options.board
    mats = mats_of(board).wkb if plan.aim.style == "roll" else None
    return solids_digest(board), mats, plan.aim, plan.speeds, plan.options.hand


def _throw(chunk: tuple[LaunchPlan, range]) -> Rests:
    plan, indices = chunk
    return plan.options.physics.world(plan.options.board).throw_each(plan.launches(indices))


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
                settings = (
                    f" `params=` {setting_text(*each)}" for each in candidates[number].game.params.items()
                )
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


class SampleSize(NamedTuple):
    """Either is 0 if nothing is measured by it."""

    throws: int  # by each hand
    games: int  # between each set of players

    def times(self, share: float) -> "SampleSize":
        return SampleSize(*(math.ceil(share * count) for count in self))


class Aimed(NamedTuple):
    """A candidate for which every aim has been found."""

    game: GameFile
    plans: Plans
    matches: Matches | None
    varied: tuple["Aimed", ...] = ()  # the same under other conditions, if it is judged by those


class Measurer:
    def __init__(self, runner: BatchRunner, seed: int, physics: Physics, size: SampleSize) -> None:
        self.size = size
        self._throws, self._games = (
            CandidateEvaluator(runner, seed, physics),
            GameEvaluator(runner, seed, physics),
        )

    def aimed(
        self, games: Sequence[GameFile], effort: Effort = FULL, must_stop: Callable[[], bool] = never
    ) -> list[Aimed | InputError]:
        """If stopped, for the first games."""
        plans: Sequence[Plans | InputError] = [{}] * len(games)
        if self.size.throws:
            plans = self._throws.plans([game.boards[0] for game in games], effort, must_stop)
        matches: Sequence[Matches | InputError | None] = [None] * len(plans)
        if self.size.games:
            matches = self._games.matches(games[: len(plans)], effort, must_stop)

        def joined(
            game: GameFile, plans: Plans | InputError, matches: Matches | InputError | None
        ) -> Aimed | InputError:
            if isinstance(plans, InputError):
                return plans
            return matches if isinstance(matches, InputError) else Aimed(game, plans, matches)

        return list(map(joined, games, plans, matches))

    def measured(
        self, candidates: Sequence[Aimed], share: float = 1, must_stop: Callable[[], bool] = never
    ) -> list[dict[str, Estimate] | InputError]:
        """By this share of the whole sample. If stopped, for no candidate."""
        throws, games = self.size.times(share)
        found: list[dict[str, Estimate]] = [{} for _ in candidates]
        if throws:
            tables = self._throws.tables([each.plans for each in candidates], throws, must_stop)
            found = [
                measured(each.game.boards[0], table) for each, table in zip(candidates, tables, strict=False)
            ]
        if not (games and found):
            return list(found)
        played = self._games.samples([each.matches for each in candidates if each.matches], games, must_stop)
        return [
            samples if isinstance(samples, InputError) else estimates(*samples) | of_throws
            for of_throws, samples in zip(found, played, strict=False)
        ]

    def warnings(self, candidates: Sequence[Aimed]) -> list[str]:
        """About the intervals of what has been measured in full."""
        if not self.size.throws:
            return []
        tables = self._throws.tables([each.plans for each in candidates], self.size.throws)
        return interval_warnings(zip((each.game.boards[0] for each in candidates), tables, strict=True))
