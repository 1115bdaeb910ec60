"""Measuring candidates by single throws or by whole games, all on the same random numbers."""

import math
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, TypeVar

from dicesim.batch.runner import BatchRunner, Output, never
from dicesim.batch.runs.rows import score_columns
from dicesim.batch.runs.summary import ThrowCounts
from dicesim.batch.runs.throws import AskedThrow, LaunchPlan, ThrowOptions
from dicesim.batch.tables import columns
from dicesim.batch.tables.columns import Table
from dicesim.core.arrays import Rests
from dicesim.core.errors import InputError, RulesError
from dicesim.core.progress import Progress, silent
from dicesim.core.units import setting_text
from dicesim.design.goals import Measured, Sampled, game_samples, hands_for, lineups_for, throw_samples
from dicesim.host.game_file import GameFile
from dicesim.host.matches.columns import MISTAKE
from dicesim.host.matches.match import play_chunk
from dicesim.host.matches.summary import MatchCounts, check_games_end
from dicesim.host.setup import Setup
from dicesim.model import Board
from dicesim.physics import Physics
from dicesim.throwing.aim_search import FULL, Effort

Key = TypeVar("Key")

LEAST_THROWS, MOST_THROWS = 100, 100_000
_LEAST_GAMES = 20
_MOST_IN_A_CHUNK = 1000
_THROWS_KEPT = 500_000
# Games are played together, and under this share of a chunk they cost much more each.
_WORTH_A_CHUNK = 0.32
_DICE_DRAWN = 20_000  # in a heat map of games


class SampleSize(NamedTuple):
    """One is 0, as goals are measured either by single throws or in games."""

    throws: int  # by each hand
    games: int  # between each set of players

    @classmethod
    def of(cls, is_played: bool, throws: int, games: int) -> "SampleSize":
        return cls(0, games) if is_played else cls(throws, 0)

    def times(self, share: float) -> "SampleSize":
        return SampleSize(*(math.ceil(share * count) for count in self))


def check_size(throws: int, games: int, argument: str = "search_games") -> None:
    if not LEAST_THROWS <= throws <= MOST_THROWS:
        fix = f"Give `throws=` from {LEAST_THROWS} to {MOST_THROWS:,}."
        raise InputError(f"cannot judge a board by {throws} throws. {fix}")
    if not _LEAST_GAMES <= games <= 100_000:
        fix = f"Give `{argument}=` from {_LEAST_GAMES} to 100,000."
        raise InputError(f"cannot judge a game by playing it {games} times. {fix}")


class Series:
    """The games between one set of players, as many as have been needed so far, counted as a match is."""

    def __init__(self, game: GameFile, setup: Setup) -> None:
        self.setup, self.stops = setup, Table()
        self.counts = MatchCounts(setup.seats, setup.boards, game.played().fixed_measures(), None)

    def chunks_to(self, count: int, usual: int) -> list[range]:
        """Two if it is worth it, so that even one candidate uses a second core.

        None is larger than those of the `usual` count, by which the time was shared out.
        """
        numbers, most = range(len(self.counts), count), self.setup.games_in_a_chunk
        size = min(math.ceil(max(_WORTH_A_CHUNK * most, min(len(numbers), usual) / 2)), usual, most)
        return [numbers[start : start + size] for start in range(0, len(numbers), size)]

    def add(self, table: Table) -> None:
        self.counts.add(table)
        if self.setup.boards and len(self.stops.get("status", ())) < _DICE_DRAWN:
            stops = {name: table[name][table["throw"] >= 0] for name in ("x_mm", "y_mm", "status")}
            self.stops = columns.joined([self.stops, stops]) if self.stops else stops


class Aimed(NamedTuple):
    """A candidate for which every aim has been found."""

    game: GameFile
    plans: dict[str, LaunchPlan]  # by hand, if it is thrown at
    series: dict[str, Series]  # for each of `lineups_for`, if it is played
    varied: tuple["Aimed", ...] = ()  # the same under other conditions, if it is judged by those


class Sample(NamedTuple):
    """What a candidate's throws or games came to."""

    sampled: Sampled
    stops: Table  # where the dice of its own hand or players stopped

    def estimates(self) -> Measured:
        return self.sampled.estimates()


def interval_warnings(samples: Iterable[Sample]) -> list[str]:
    """Without repeats."""
    return list(dict.fromkeys(doubt for sample in samples for doubt in sample.sampled.warnings))


def usable(
    keys: Iterable[Key], results: Iterable[Output | InputError], refusals: dict[Key, InputError]
) -> dict[Key, Output]:
    """Each result by its key, but for the errors, which are added to `refusals`."""
    found = dict(zip(keys, results, strict=False))
    refusals |= {key: each for key, each in found.items() if isinstance(each, InputError)}
    return {key: each for key, each in found.items() if not isinstance(each, InputError)}


def has_fixed_aim(board: Board) -> bool:
    return bool(board.goals.aim and (board.goals.speed or board.goals.style == "drop"))


@dataclass
class Measurer:
    """After each chunk of work, a method asks its `must_stop` whether to leave the rest undone."""

    runner: BatchRunner
    seed: int
    physics: Physics
    size: SampleSize
    _rests: OrderedDict[tuple[Hashable, int], Rests] = field(default_factory=OrderedDict, init=False)

    def aimed(
        self, games: Sequence[GameFile], effort: Effort = FULL, must_stop: Callable[[], bool] = never
    ) -> list[Aimed | InputError]:
        """Each with the aims that its hands find, or why they cannot. If stopped, for the first games."""
        work = partial(_aimed, self.seed, self.physics, self.size, effort)
        boards = {game.boards for game in games}
        if len(boards) == 1 or (not self.size.games and all(has_fixed_aim(each.boards[0]) for each in games)):
            # A search made here has every core, and is made only once.
            return [work(each, self.runner.progress) for each in games]
        return self.runner.outputs("Finding the aims", work, games, Physics.of(), must_stop)

    def sampled(
        self, candidates: Sequence[Aimed], share: float = 1, must_stop: Callable[[], bool] = never
    ) -> list[Sample | InputError]:
        """By this share of the whole sample; or why its games cannot end. If stopped, for no candidate."""
        throws, games = self.size.times(share)
        return (
            self._games(candidates, games, must_stop)
            if games
            else self._throws(candidates, throws, must_stop)
        )

    def measured(
        self, candidates: Sequence[Aimed], share: float = 1, must_stop: Callable[[], bool] = never
    ) -> list[Measured | InputError]:
        samples = self.sampled(candidates, share, must_stop)
        return [each if isinstance(each, InputError) else each.estimates() for each in samples]

    def _throws(
        self, candidates: Sequence[Aimed], count: int, must_stop: Callable[[], bool]
    ) -> list[Sample | InputError]:
        """The first `count` throws of each hand, scored."""
        size = min(self.physics.throws_a_second, _MOST_IN_A_CHUNK)
        plans, starts = [plan for each in candidates for plan in each.plans.values()], range(0, count, size)
        keys = {id(plan): plan.key for plan in plans}
        wanted = {(keys[id(plan)], at): (plan, range(at, at + size)) for plan in plans for at in starts}
        rests = {key: self._rests.pop(key) for key in wanted if key in self._rests}
        missing = {key: chunk for key, chunk in wanted.items() if key not in rests}
        outputs = self.runner.outputs(
            "Throwing", _throw, list(missing.values()), self.physics, must_stop, size
        )
        rests.update(zip(missing, outputs, strict=False))
        self._rests.update(rests)
        while len(self._rests) * size > _THROWS_KEPT:
            self._rests.popitem(last=False)
        if len(rests) < len(wanted):
            return []

        def table(plan: LaunchPlan) -> Table:
            thrown = Rests.join([rests[keys[id(plan)], start] for start in starts]).take(slice(count))
            return columns.rest_columns(thrown) | score_columns(plan.options.board, thrown)

        return [
            _thrown(each.game.boards[0], {hand: table(plan) for hand, plan in each.plans.items()})
            for each in candidates
        ]

    def _games(
        self, candidates: Sequence[Aimed], count: int, must_stop: Callable[[], bool]
    ) -> list[Sample | InputError]:
        """Each measure in the first `count` games."""
        wanted = [
            (number, series, numbers)
            for number, each in enumerate(candidates)
            for series in each.series.values()
            for numbers in series.chunks_to(count, self.size.games)
        ]
        chunks, refusals = [(series.setup, numbers) for _, series, numbers in wanted], dict[int, InputError]()
        outputs = self.runner.outputs("Playing", _play, chunks, self.physics, must_stop)
        for (number, series, _), output in zip(wanted, outputs, strict=False):
            if isinstance(output, RulesError):  # a mistake is for the user to mend, and not to search around
                settings = (setting_text(*each) for each in candidates[number].game.params.items())
                raise RulesError(" `params=` ".join([str(output), *settings]))
            if isinstance(output, InputError):
                refusals.setdefault(number, output)
            else:
                series.add(output)
        if len(outputs) < len(chunks):
            return []
        return [refusals.get(number) or _played(each) for number, each in enumerate(candidates)]


def _thrown(board: Board, tables: dict[str, Table]) -> Sample:
    doubts = []
    for table in tables.values():
        (counts := ThrowCounts()).add(table)
        doubts += counts.warnings(board)
    return Sample(replace(throw_samples(board, tables), warnings=doubts), tables[hands_for(board.goals)[0]])


def _played(aimed: Aimed) -> Sample | InputError:
    matches = {name: series.counts for name, series in aimed.series.items()}
    try:
        for counts in matches.values():
            check_games_end(counts.games, counts.reason)
        return Sample(game_samples(aimed.game, matches), aimed.series["usual"].stops)
    except InputError as error:
        return error


def _aimed(
    seed: int, physics: Physics, size: SampleSize, effort: Effort, game: GameFile, progress: Progress = silent
) -> Aimed | InputError:
    goals = game.goals

    def plan(hand: str) -> LaunchPlan:
        asked = AskedThrow(hand=hand, **goals.throw)
        return ThrowOptions.of(game.boards[0], asked, seed, physics).plan(progress, effort)

    def series(name: str, players: Sequence[str]) -> Series:
        return Series(
            game, setup_for(game, players, seed, physics, name == "duel").prepared(progress, effort)
        )

    try:
        if size.games:
            return Aimed(game, {}, {name: series(name, each) for name, each in lineups_for(game).items()})
        return Aimed(game, {hand: plan(hand) for hand in hands_for(goals)}, {})
    except InputError as error:
        return error


def setup_for(game: GameFile, players: Sequence[str], seed: int, physics: Physics, rotates: bool) -> Setup:
    """Where skill is measured the players change seats, as the rules may favour one."""
    setup = Setup.of(game, players, seed)
    setup.check_bots_only()
    return replace(setup, physics=setup.physics and physics, rotates=setup.rotates or rotates)


def _throw(chunk: tuple[LaunchPlan, range]) -> Rests:
    plan, indices = chunk
    return plan.rests(plan.launches(indices))


def _play(chunk: tuple[Setup, range]) -> Table | InputError:
    setup, numbers = chunk
    try:
        table = play_chunk(setup, numbers)
    except InputError as error:
        return error
    return RulesError(next(filter(None, table[MISTAKE]))) if MISTAKE in table else table
