"""Measuring candidates by single throws, by whole games, or by both, all on the same random numbers."""

import math
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, TypeVar

from dicesim.batch.runner import BatchRunner, Output, never
from dicesim.board import Board
from dicesim.core.arrays import Rests
from dicesim.core.errors import InputError, RulesError
from dicesim.core.parsing import setting_text
from dicesim.core.progress import Progress, silent
from dicesim.host.game_file import GameFile
from dicesim.host.match_columns import MISTAKE
from dicesim.host.match_rows import play_chunk
from dicesim.host.match_summary import check_games_end, first_reason, games_in, joined_games
from dicesim.host.setup import Setup
from dicesim.physics import Physics
from dicesim.runs.launch_plan import LaunchPlan, ThrowOptions
from dicesim.runs.row_scores import score_columns
from dicesim.runs.summary import ThrowCounts
from dicesim.tables import columns
from dicesim.tables.columns import Table, rows_of
from dicesim.throwing.aim_search import FULL, Effort
from dicesim.tuning.goals import NOT_SAMPLED, Measured, Sampled, game_samples, hands_for, throw_samples

Key = TypeVar("Key")

LEAST_THROWS, MOST_THROWS = 100, 100_000
_LEAST_GAMES = 20
_MOST_IN_A_CHUNK = 1000
_THROWS_KEPT = 500_000
# Games are played together, and fewer than this cost much more each.
_WORTH_A_CHUNK = 80


class SampleSize(NamedTuple):
    """Either is 0 if nothing is measured by it."""

    throws: int  # by each hand
    games: int  # between each set of players

    def times(self, share: float) -> "SampleSize":
        return SampleSize(*(math.ceil(share * count) for count in self))


def check_size(throws: int, games: int, argument: str = "search_games") -> None:
    if not LEAST_THROWS <= throws <= MOST_THROWS:
        fix = f"Give `throws=` from {LEAST_THROWS} to {MOST_THROWS:,}."
        raise InputError(f"cannot judge a board by {throws} throws. {fix}")
    if not _LEAST_GAMES <= games <= 100_000:
        fix = f"Give `{argument}=` from {_LEAST_GAMES} to 100,000."
        raise InputError(f"cannot judge a game by playing it {games} times. {fix}")


@dataclass
class Series:
    """The games between one set of players, as many as have been needed so far."""

    setup: Setup
    played: list[Table] = field(default_factory=list)  # with a row for each game
    reason: str = ""  # why the first that was given up was

    def chunks_to(self, count: int) -> list[range]:
        """Two if it is worth it, so that even one candidate uses a second core."""
        numbers = range(sum(len(table["winner"]) for table in self.played), count)
        size = min(self.setup.games_in_a_chunk, max(_WORTH_A_CHUNK, math.ceil(len(numbers) / 2)))
        return [numbers[start : start + size] for start in range(0, len(numbers), size)]

    def games(self, count: int) -> Table:
        check_games_end(games := rows_of(joined_games(self.played), slice(count)), self.reason)
        return games


class Aimed(NamedTuple):
    """A candidate for which every aim has been found."""

    game: GameFile
    plans: dict[str, LaunchPlan]  # by hand, if it is thrown at
    series: list[Series]  # if it is played: by its usual players, and then in a duel if a goal needs one
    varied: tuple["Aimed", ...] = ()  # the same under other conditions, if it is judged by those


class Sample(NamedTuple):
    """What a candidate's throws and games came to."""

    game: GameFile
    tables: dict[str, Table]  # each hand's throws
    games: Sampled

    @property
    def throws(self) -> Sampled:
        return throw_samples(self.game.boards[0], self.tables) if self.tables else NOT_SAMPLED

    def estimates(self) -> Measured:
        return self.games.estimates() | self.throws.estimates()


def interval_warnings(samples: Iterable[Sample]) -> list[str]:
    """Those of each hand's throws at each board, without repeats."""
    found = []
    for sample in samples:
        for table in sample.tables.values():
            counts = ThrowCounts()
            counts.add(table)
            found += counts.warnings(sample.game.boards[0])
    return list(dict.fromkeys(found))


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
        tables = self._tables(candidates, throws, must_stop)
        played = self._games(candidates, games, must_stop) if tables else []
        return [
            found if isinstance(found, InputError) else Sample(each.game, thrown, found)
            for each, thrown, found in zip(candidates, tables, played, strict=False)
        ]

    def measured(
        self, candidates: Sequence[Aimed], share: float = 1, must_stop: Callable[[], bool] = never
    ) -> list[Measured | InputError]:
        samples = self.sampled(candidates, share, must_stop)
        return [each if isinstance(each, InputError) else each.estimates() for each in samples]

    def _tables(
        self, candidates: Sequence[Aimed], count: int, must_stop: Callable[[], bool]
    ) -> list[dict[str, Table]]:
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

        return [{hand: table(plan) for hand, plan in each.plans.items()} for each in candidates]

    def _games(
        self, candidates: Sequence[Aimed], count: int, must_stop: Callable[[], bool]
    ) -> list[Sampled | InputError]:
        """Each measure in the first `count` games."""
        wanted = [
            (number, series, numbers)
            for number, each in enumerate(candidates)
            for series in each.series
            for numbers in series.chunks_to(count)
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
                series.played.append(output[0])
                series.reason = series.reason or output[1]
        if len(outputs) < len(chunks):
            return []
        return [refusals.get(number) or _measures(each, count) for number, each in enumerate(candidates)]


def _measures(aimed: Aimed, count: int) -> Sampled | InputError:
    if not aimed.series:
        return NOT_SAMPLED
    try:
        games = [series.games(count) for series in aimed.series]
        return game_samples(aimed.game, len(aimed.series[0].setup.seats), *games)
    except InputError as error:
        return error


def _aimed(
    seed: int, physics: Physics, size: SampleSize, effort: Effort, game: GameFile, progress: Progress = silent
) -> Aimed | InputError:
    goals = game.goals

    def plan(hand: str) -> LaunchPlan:
        throw = goals.style, goals.aim, goals.speed, goals.push
        options = ThrowOptions.of(game.boards[0], hand, *throw, seed=seed, start=goals.start)
        return replace(options, physics=physics).plan(progress, effort)

    def series(players: Sequence[str], rotates: bool = False) -> Series:
        return Series(setup_for(game, players, seed, physics, rotates).prepared(progress, effort))

    try:
        plans = {hand: plan(hand) for hand in hands_for(goals)} if size.throws else {}
        usual = [series(goals.players or game.usual_players)] if size.games else []
        duel = [series(game.duel, rotates=True)] if usual and goals.expert_wins else []
    except InputError as error:
        return error
    return Aimed(game, plans, usual + duel)


def setup_for(game: GameFile, players: Sequence[str], seed: int, physics: Physics, rotates: bool) -> Setup:
    """Where skill is measured the players change seats, as the rules may favour one."""
    setup = Setup.of(game, players, seed)
    setup.check_bots_only()
    return replace(setup, physics=setup.physics and physics, rotates=setup.rotates or rotates)


def _throw(chunk: tuple[LaunchPlan, range]) -> Rests:
    plan, indices = chunk
    return plan.rests(plan.launches(indices))


def _play(chunk: tuple[Setup, range]) -> tuple[Table, str] | InputError:
    setup, numbers = chunk
    try:
        table = play_chunk(setup, numbers)
    except InputError as error:
        return error
    if MISTAKE in table:
        return RulesError(next(filter(None, table[MISTAKE])))
    return games_in(table, len(setup.seats)), first_reason(table)
