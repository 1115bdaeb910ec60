"""The odds of a board that keeps changing, measured in another process: roughly at once, then better."""

import os
import warnings
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from dicesim.batch.runner import BatchRunner
from dicesim.batch.runs.rows import score_columns
from dicesim.batch.runs.throws import AskedThrow, LaunchPlan, ThrowOptions
from dicesim.core import defaults, stats
from dicesim.core.arrays import Rests
from dicesim.core.errors import InputError, or_raise, with_flags
from dicesim.design.goals import (
    FACE_MEMORY,
    Goal,
    Measured,
    game_to_judge,
    goals_of,
    hands_for,
    throw_samples,
)
from dicesim.design.measuring import Measurer, SampleSize
from dicesim.editor.draft import Draft
from dicesim.fabrication.artwork import check_board
from dicesim.host.game_file import GameFile
from dicesim.model.checks import Fault
from dicesim.model.towers import mouth_of, tower_mouth
from dicesim.physics import Physics
from dicesim.throwing import check_aim
from dicesim.throwing.aim_search import ADAPTING, QUICK, adapt_aim
from dicesim.viewer.playback.frame import HeatMap, heat_of
from dicesim.viewer.simulation_process import Finished, ProgressUpdate, RemoteSink, SimulationProcess

# The same for every board, so that luck hardly comes between the odds before an edit and after it.
SEED = 1
FOULS = "fouls"
_FIRST, _ROUGH, _BATCH = 400, 2000, 400
# The last of these throws are made only while a goal is too close to tell.
_COUNTS = (_ROUGH, 5000, defaults.HEAT_THROWS, 20_000, 40_000)
_SHARES_OF_GAMES = (0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1)
_ODDS_KEPT, _RESTS_KEPT = 200, 12
_COMPILING = "Compiling the engine, which is done only once"


class Subject(NamedTuple):
    """What odds are of. None is what the file says."""

    text: str
    gist: str
    hand: str | None = None
    launch: str | None = None
    die: str | None = None

    @property
    def in_games(self) -> "Subject":
        """Games take long, so they are kept over an edit that does not bear on them."""
        return Subject("", self.gist, self.hand)


class Odds(NamedTuple):
    subject: Subject
    measured: Measured
    told: str  # how they were measured, or why they could not be
    is_final: bool = True
    has_best_aim: bool = True
    heat: HeatMap | None = None
    faults: Sequence[Fault] = ()
    games: int = 0


def game_of(draft: Draft, subject: Subject) -> GameFile:
    game = replace(draft, text=subject.text).game  # afresh, as a mesh's file may have changed
    with warnings.catch_warnings(action="ignore"):
        return game_to_judge(game, None, subject.hand) if subject.hand else game


def is_as_in_the_goals(game: GameFile, subject: Subject) -> bool:
    """A file's goals are for its games if it is played, and else for its usual die and launch zone."""
    return not (game.is_played or subject.launch or subject.die)


def goals_for_throws(game: GameFile, subject: Subject) -> list[Goal]:
    return goals_of(game) if is_as_in_the_goals(game, subject) else []


class LiveOdds:
    """The window's side. `now` and `games` stay as they are until there are newer ones."""

    def __init__(self, draft: Draft) -> None:
        self.now: Odds | None = None
        self.games: Odds | None = None
        self.of_throws, self.of_games = OrderedDict[Subject, Odds](), OrderedDict[Subject, Odds]()
        self.progress, self._code = "", draft.code
        self._thrower = SimulationProcess(partial(_measure_throws, replace(draft)))
        self._sender = ThreadPoolExecutor(1)  # a long text would not fit the pipe while the other end is busy
        self._player: SimulationProcess | None = None
        self._wanted: list[Subject] = []
        self._played: Subject | None = None

    def follow(self, draft: Draft, now: Subject, before: Subject | None, may_play: bool = True) -> None:
        """Call it in every frame. It never waits."""
        wanted = [each for each in dict.fromkeys([now, before]) if each]
        if wanted != self._wanted:
            self._wanted, known = wanted, self.of_throws
            if self._thrower.is_over or draft.code is not self._code:
                self._thrower.close()
                self._thrower, self._code = (
                    SimulationProcess(partial(_measure_throws, replace(draft))),
                    draft.code,
                )
            self._sender.submit(self._thrower.answer, {s: s in known and known[s].is_final for s in wanted})
        for odds in self._arrivals(self._thrower, now):
            self.now = odds if odds.subject == now or odds.subject != before or not self.now else self.now
            _remember(self.of_throws, odds)
        self.now = self.of_throws.get(now, self.now)

        played = now.in_games
        is_due = may_play and draft.game.is_played and now in self.of_throws and self.of_throws[now].is_final
        if self._played != played or not may_play:
            self._stop_playing()
        if is_due and not self._player and not (played in self.of_games and self.of_games[played].is_final):
            self._player, self._played = SimulationProcess(partial(_play_games, replace(draft), now)), played
        for odds in self._arrivals(self._player, played) if self._player else ():
            # After a pause they begin again, and must first catch up.
            if odds.is_final or odds.games > getattr(self.of_games.get(played), "games", 0):
                _remember(self.of_games, odds)
        self.games = self.of_games.get(played, self.games)

    def close(self) -> None:
        self._stop_playing()
        self._sender.shutdown(wait=False, cancel_futures=True)
        self._thrower.close()

    def _stop_playing(self) -> None:
        if self._player:
            self._player.close()
        self._player = self._played = None

    def _arrivals(self, process: SimulationProcess, now: Subject) -> Iterator[Odds]:
        for message in process.messages():
            self.progress = message.text if isinstance(message, ProgressUpdate) else ""
            if isinstance(message, Odds):
                yield message
            elif isinstance(message, Finished) and message.error:
                yield Odds(now, {}, with_flags(message.error))


def _remember(kept: OrderedDict[Subject, Odds], odds: Odds) -> None:
    kept[odds.subject] = odds
    kept.move_to_end(odds.subject)
    if len(kept) > _ODDS_KEPT:
        kept.popitem(last=False)


def give_way() -> None:
    """To the window, on a machine with few cores."""
    warnings.simplefilter("ignore")
    if hasattr(os, "nice"):
        os.nice(5)


class _OutdatedError(Exception):
    """Other odds are wanted now."""


def _measure_throws(draft: Draft, sink: RemoteSink) -> None:
    give_way()
    thrower = _Thrower(draft, sink)
    if Physics.of().is_compiling():
        sink.send_update(ProgressUpdate(_COMPILING))
    while True:
        with suppress(_OutdatedError):
            for index, (subject, is_known) in enumerate(sink.latest_news().items()):
                if not (index and is_known):
                    thrower.measure(subject, is_known, is_shown=not index)


class _Thrower:
    """Dice that have been thrown are only scored again, for as long as no solid and no aim changes."""

    def __init__(self, draft: Draft, sink: RemoteSink) -> None:
        self._draft, self._sink = draft, sink
        self._rests = OrderedDict[Hashable, Rests]()
        self._best = dict[ThrowOptions, LaunchPlan]()
        self._last = dict[Hashable, LaunchPlan]()

    def measure(self, subject: Subject, is_known: bool, is_shown: bool) -> None:
        """The next edit is of the board that `is_shown`, so its aims are kept even if its odds are known."""
        odds = Odds(subject, {}, "", is_final=False, has_best_aim=False)
        try:
            game = game_of(self._draft, subject)
            if not (is_shown or subject.gist.startswith(game.boards[0].digest)):
                return  # it was of a mesh that has changed since
            board, goals = game.boards[0].using(subject.die, subject.launch), game.goals
            odds = odds._replace(faults=check_board(game.boards[0]))
            fixed = goals.throw if is_as_in_the_goals(game, subject) else {}
            hands = {
                hand: ThrowOptions.of(board, AskedThrow(hand=hand, **fixed), SEED)
                for hand in hands_for(goals)
            }
            if not (is_known or all(each in self._best for each in hands.values())):
                with suppress(InputError):  # a longer search may do better
                    self._roughly(odds, hands)
            plans = {hand: self._best_plan(each) for hand, each in hands.items()}
            if is_shown:
                self._last |= {_kind_of(plan.options): plan for plan in plans.values()}
            for count in () if is_known else _COUNTS:
                odds = self._thrown(odds._replace(has_best_aim=True), plans, count, self._check)
                verdicts = (
                    goal.verdict(odds.measured[goal.measure]) for goal in goals_for_throws(game, subject)
                )
                is_clear = "within sampling error" not in verdicts
                is_final = count == _COUNTS[-1] or (count >= defaults.HEAT_THROWS and is_clear)
                self._sink.send_update(odds._replace(is_final=is_final))
                if is_final:
                    return
        except InputError as error:
            self._sink.send_update(odds._replace(measured={}, told=with_flags(error), is_final=True))

    def _roughly(self, odds: Odds, hands: dict[str, ThrowOptions]) -> None:
        """The first odds are never called off, so that they keep coming while a piece is dragged."""
        plans = {hand: self._last_plan(each) for hand, each in hands.items()}
        kept = min(len(self._rests.get(plan.key, ())) for plan in plans.values())
        for count in (_ROUGH,) if kept >= _ROUGH else (_FIRST, _ROUGH):
            check = self._check if count > max(kept, _FIRST) else lambda: None
            self._sink.send_update(self._thrown(odds, plans, count, check))
        self._sink.send_update(
            self._thrown(odds, {h: self._adapted(p) for h, p in plans.items()}, _ROUGH, self._check)
        )

    def _last_plan(self, options: ThrowOptions) -> LaunchPlan:
        if (last := self._last.get(_kind_of(options))) and not _goes_down_a_tower(options, last):
            with suppress(InputError):
                check_aim(options.board, last.aim)
                return replace(last, options=options)
        plan = self._last[_kind_of(options)] = options.plan(lambda *_: None, QUICK)
        return plan

    def _adapted(self, plan: LaunchPlan) -> LaunchPlan:
        options = plan.options
        if options.speeds or _goes_down_a_tower(options, plan):
            return plan
        aim = adapt_aim(options.board, options.hand, options.constraints, plan.aim, ADAPTING, self._check)
        return LaunchPlan(options, aim, (aim.speed, aim.speed))

    def _best_plan(self, options: ThrowOptions) -> LaunchPlan:
        def progress(task: str, done: int, total: int) -> None:
            self._check()
            self._sink.progress("Finding the best aim", done, total)

        self._best[options] = plan = self._best.pop(options, None) or options.plan(progress)
        if len(self._best) > _RESTS_KEPT:
            del self._best[next(iter(self._best))]
        return replace(plan, options=options)  # an equal board may have other goals

    def _thrown(
        self, odds: Odds, plans: dict[str, LaunchPlan], count: int, check: Callable[[], None]
    ) -> Odds:
        rests = {hand: self._rests_of(plan, count, check) for hand, plan in plans.items()}
        hand, board = next(iter(plans)), next(iter(plans.values())).options.board
        tables = {each: score_columns(board, rests[each]) for each in plans}
        measured = throw_samples(board, tables).estimates()
        if not plans[hand].options.face_up:  # as with another kind of die than that of the goals
            measured.pop(FACE_MEMORY, None)
        if fouls := int(rests[hand].foul.sum()) * board.fouls:
            measured[FOULS] = stats.share(fouls, count)
        told = f"{count:,} throws" + ", with a rough aim" * (not odds.has_best_aim)
        return odds._replace(measured=measured, told=told, heat=heat_of(board, rests[hand]))

    def _rests_of(self, plan: LaunchPlan, count: int, check: Callable[[], None]) -> Rests:
        key = plan.key
        rests = self._rests[key] = self._rests.pop(key, Rests.none())
        while len(rests) < count:
            check()
            more = plan.rests(plan.launches(range(len(rests), len(rests) + _BATCH)))
            rests = self._rests[key] = Rests.join([rests, more])
        if len(self._rests) > _RESTS_KEPT:
            self._rests.popitem(last=False)
        return rests.take(slice(count))

    def _check(self) -> None:
        if self._sink.has_news():
            raise _OutdatedError


def _goes_down_a_tower(options: ThrowOptions, plan: LaunchPlan) -> bool:
    """Then its aim is wherever the mouth is now, and takes no search."""
    return plan.aim.style == "drop" and bool(
        mouth_of(options.board) if options.face_up else tower_mouth(options.board)
    )


def _kind_of(options: ThrowOptions) -> Hashable:
    """All that must be the same for an old aim to be worth trying."""
    zone = options.board.launch_zone
    return (
        options.hand,
        options.constraints,
        options.board.die.name,
        zone.outline.wkb,
        zone.angle,
        zone.styles,
    )


def _play_games(draft: Draft, subject: Subject, sink: RemoteSink) -> None:
    give_way()
    size = SampleSize(0, defaults.TUNING_SEARCH_GAMES)
    with BatchRunner(workers=1) as runner:
        measurer = Measurer(runner, SEED, Physics.of(), size)
        aimed = or_raise(*measurer.aimed([game_of(draft, subject)]))
        for share in _SHARES_OF_GAMES:
            measured, count = or_raise(*measurer.measured([aimed], share)), size.times(share).games
            sink.send_update(Odds(subject.in_games, measured, f"{count} games", share == 1, games=count))
