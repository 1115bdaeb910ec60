"""Single throws as clips: those of a stored run, or an endless stream at a board that may be changing."""

import itertools
import math
import time
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from dicesim.batch.runs.rows import Handfuls, handful_columns, score_columns
from dicesim.batch.runs.run import Run
from dicesim.batch.runs.summary import ThrowCounts
from dicesim.batch.runs.throws import LaunchPlan, ThrowOptions
from dicesim.batch.tables import columns
from dicesim.core import defaults
from dicesim.core.arrays import Floats, Launches, Rests, Status, Touch, Track
from dicesim.core.errors import InputError, warn
from dicesim.core.files import file_stamp
from dicesim.core.progress import notify
from dicesim.fabrication.artwork import image_faults
from dicesim.model import Board, load_board
from dicesim.model.checks import faults_of
from dicesim.model.palette import PLAYER_COLORS
from dicesim.model.solids import solids_digest
from dicesim.physics import ACCURACIES, NORMAL, DieStates, Physics, is_installed
from dicesim.physics.engines import ADD_PYBULLET
from dicesim.scoring.scores import RestingDie, Scores, resting_dice
from dicesim.throwing import Aim
from dicesim.throwing.aim import NoAimError
from dicesim.throwing.aim_search import QUICK
from dicesim.throwing.hands import USUAL_SPEED
from dicesim.throwing.launches import HandThrow, clear_aim, throw_randoms
from dicesim.viewer.playback.captions import badge_for, handful_sentence, label_for, lit_by, rest_sentence
from dicesim.viewer.playback.clips import (
    HOLD,
    LEAD,
    AimQuestion,
    Annotations,
    BoardAnalysis,
    Clip,
    ClipSink,
    NewBoard,
    ask_for_aim,
    assembly,
)
from dicesim.viewer.playback.frame import Scoreboard, ShareList, heat_of

_RED = PLAYER_COLORS["red"]


def opening(options: ThrowOptions, assembles: bool = True) -> Clip:
    notes = Annotations(_scoreboard(options))
    return assembly(0, notes) if assembles else Clip(0, (), notes, notes)


def _endless_clips(plan: LaunchPlan) -> Iterator[Clip]:
    board, scoreboard = plan.options.board, _scoreboard(plan.options)
    for index in itertools.count():
        toss = plan.options.physics.world(board).throw_together(plan.launches([index]), record=True)
        dice = _resting(board, toss.rests)
        speed = f" at {plan.aims([index]).speed[0]:.2f} m/s" * (plan.aim.style != "drop")
        yield _clip(board, dice, toss.tracks, scoreboard, f"Throw {index}", f" is a {plan.aim.style}{speed}.")


@dataclass(frozen=True)
class HandThrows:
    """A person throws at a board, as often as they like. The errors of the hand are added."""

    options: ThrowOptions

    @property
    def boards(self) -> tuple[Board, ...]:
        return (self.options.board,)

    def produce_clips(self, sink: ClipSink) -> None:
        board, hand, physics = self.options.board, self.options.hand, self.options.physics
        points, zone = list[int](), board.launch_zone
        advice = Aim(zone.styles[0], tuple(board.middle.tolist()), USUAL_SPEED)
        with suppress(NoAimError):  # a person may try where no bot could score
            advice = advice if Physics.of().is_compiling() else self.options.plan(sink.progress, QUICK).aim
        physics.world(board)
        panel = _scoreboard(self.options)
        for randoms in throw_randoms(self.options.seed):
            sink.add_clip(Clip(0, (), Annotations(panel), Annotations(panel)))
            question = AimQuestion("You", _RED, advice, hand, randoms, zone.styles)
            aim = ask_for_aim(sink, question, self._likely_stops)
            toss = physics.world(board).throw_together(self._launches(aim, [randoms]), record=True)
            dice = _resting(board, toss.rests)
            points.append(dice[0].points)
            clip = _clip(board, dice, toss.tracks, panel, f"Throw {len(points)}")
            panel = Scoreboard(board.name, f"{np.mean(points):.1f} points a throw, in {len(points)}")
            sink.add_clip(
                replace(clip, after=clip.after._replace(scoreboard=panel), lead=0.0, is_by_person=True)
            )

    def _launches(self, aim: Aim, randoms: Iterable[Floats]) -> Launches:
        board, hand = self.options.board, self.options.hand
        aim = clear_aim(board, aim, 1, ())
        return HandThrow.launches(board, [HandThrow(aim, hand, each) for each in randoms])

    def _likely_stops(self, aim: Aim) -> Floats | None:
        if (physics := Physics.of()).is_compiling():
            return None
        board, randoms = self.options.board, itertools.islice(throw_randoms(0), defaults.LIKELY_STOPS)
        rests = physics.world(board).throw_each(self._launches(aim, randoms))
        return np.asarray(rests.position[rests.status != Status.OFF_TABLE] - (0, 0, board.die.inradius))


def _resting(board: Board, rests: Rests) -> list[RestingDie]:
    dice = resting_dice(board, rests)
    return dice if board.fouls else [die._replace(first_touch=Touch.LAUNCH_ZONE) for die in dice]


def _scoreboard(options: ThrowOptions) -> Scoreboard:
    return Scoreboard(options.board.name, f"Hand: {options.hand.name}")


@dataclass(frozen=True)
class StoredThrows:
    """Each throw is simulated again for its path, but always ends as its row says."""

    run: Run
    title: str

    @property
    def boards(self) -> tuple[Board, ...]:
        return (self.run.board,)

    def produce_clips(self, sink: ClipSink) -> None:
        board, handfuls = self.run.board, Handfuls.of(self.run.columns).each()
        for number, rows in enumerate(handfuls, start=1):
            table = columns.rows_of(self.run.columns, rows)
            name, (dice, stored) = f"Throw {table['throw'][0]}", _stored_in(board, table)
            subtitle = f"{number} of {len(handfuls)} {self.title}" if len(handfuls) > 1 else name
            tracks = self._paths(table, name, stored)
            sink.add_clip(_clip(board, dice, tracks, Scoreboard(board.name, subtitle), name))

    def _paths(self, rows: columns.Table, name: str, stored: list[Track]) -> list[Track]:
        settings = self.run.settings
        if not (settings.engine and all(np.isfinite(rows.get(n, np.nan)).all() for n in columns.LAUNCH)):
            return stored  # only its rest is known
        if not is_installed(settings.engine):
            reason = "The run was thrown in PyBullet, which is not installed"
            notify(f"{reason}, so only its rests are shown. {ADD_PYBULLET}")
            return stored
        physics = Physics(settings.engine, ACCURACIES.get(settings.accuracy or "", NORMAL))
        world = physics.world((settings.thrown_on or settings.board).board)
        launches = columns.launches_in(rows, world.board)
        if world.buried(launches).any() or world.overlapping(DieStates.thrown(launches)):
            warning = f"{name} starts inside the table, a part or a die, so only its rest is shown."
            warn(warning)
            return stored
        toss, rests = world.throw_together(launches, record=True), columns.rests_in(rows, world.board)
        ends = (toss.rests.position, rests.position), (toss.rests.orientation, rests.orientation)
        if not all(np.allclose(new, old, rtol=0, atol=1e-6) for new, old in ends):
            cause = "has been changed" if settings.change else "is from another version or machine"
            reason = f"as the run {cause}. It is shown jumping to its stored rest"
            warn(f"{name} now ends differently, {reason}.")
        return [
            Track(
                path.times,
                np.vstack([path.position[:-1], rest.position]),
                np.vstack([path.orientation[:-1], rest.orientation]),
            )
            for path, rest in zip(toss.tracks, stored, strict=True)
        ]


def stored_rest(board: Board, rows: columns.Table, name: str) -> Clip:
    """The dice of one throw, shown only where they stopped."""
    return _clip(board, *_stored_in(board, rows), Scoreboard(board.name, name), name)


def _stored_in(board: Board, rows: columns.Table) -> tuple[list[RestingDie], list[Track]]:
    rests = columns.rests_in(rows, board)
    dice = resting_dice(board, rests, Scores(*(rows[each] for each in columns.WHOLE_SCORE)))
    poses = zip(rests.position[:, None], rests.orientation[:, None], strict=True)
    return dice, [Track(np.zeros(1), *pose) for pose in poses]


def _clip(
    board: Board, dice: list[RestingDie], tracks: list[Track], panel: Scoreboard, name: str, told: str = ""
) -> Clip:
    """`told` follows the throw's `name` until the dice stop."""
    lit, is_alone = tuple(dict.fromkeys(zone for die in dice for zone in lit_by(die))), len(dice) == 1
    if is_alone:
        label = label_for(board, 0, dice[0], tracks[0])
        after = Annotations(panel, rest_sentence(name, board, dice[0]), label, lit)
    else:
        badges = tuple(badge_for(board, index, die) for index, die in enumerate(dice) if die.face)
        after = Annotations(panel, handful_sentence(f"{name}'s dice", board, dice, True), None, lit, badges)
    moving, kinds = tuple((_RED, track) for track in tracks), tuple(die.kind for die in dice)
    clip = Clip(0, moving, Annotations(panel, name + told), after, LEAD, HOLD, is_poster=True, kinds=kinds)
    return replace(clip, thrown=0, is_handful=not is_alone)


# --- Endless throws at a board that is being edited, with a heat map that sharpens as more are made.

# Few enough that a save, or a window that wants its next throw, is noticed at once.
_BATCH = 250
# Throws with an old aim are shown until there are this many with the new.
_ENOUGH = 1000
_MOST_ROWS = 9
# An editor may empty a file before it fills it, so a save counts once it has been still for this long.
_QUIET = 0.1


@dataclass(frozen=True)
class LiveBoard:
    """Its throws are those of `dicesim throw` with the same seed and engine. Its heat map's are on numba.

    For a picture it makes all the `heat_throws` first, and does not watch the file.
    """

    options: ThrowOptions
    heat_throws: int = defaults.HEAT_THROWS
    is_live: bool = True

    @property
    def boards(self) -> tuple[Board, ...]:
        return (self.options.board,)

    def produce_clips(self, sink: ClipSink) -> None:
        session = _Session(self, sink)
        sink.add_clip(opening(self.options))
        while True:
            with suppress(_SavedError):
                session.work()


class _SavedError(Exception):
    """The board has changed, so whatever was under way is out of date."""


class _Session:
    def __init__(self, source: LiveBoard, sink: ClipSink) -> None:
        self._source, self._sink, self._options = source, sink, source.options
        self._path = source.options.board.path if source.is_live else None
        self._saved = self._stamps()
        self._rests = Rests.none()
        self._plan: LaunchPlan | None = None  # that `_rests` were thrown by
        self._stale: Rests | None = None  # thrown with the last aim, and scored on this board
        self._analysed = 0
        self._heat_physics = replace(source.options.physics, engine=defaults.ENGINE)
        self._fault = ""
        self._warning = _first_fault(source.options.board)

    def work(self) -> None:
        """Until the board changes."""
        try:
            plan = self._options.plan(self._progress)
        except InputError as error:
            if self._options is self._source.options:
                raise
            self._warning = str(error)
            self._send_analysis()
            while True:
                self._idle()
        if not (self._plan and plan.key == self._plan.key):
            self._rests = Rests.none()
        self._plan = plan
        self._throw(plan, 0)
        while not self._source.is_live and len(self._rests) < self._source.heat_throws:
            self._throw(plan, 10 * _BATCH)
            self._sink.progress("Throwing", len(self._rests), self._source.heat_throws)
        for clip in _endless_clips(plan):
            while self._sink.is_busy():
                if len(self._rests) < self._source.heat_throws and not self._heat_physics.is_compiling():
                    self._throw(plan, _BATCH)
                    self._check_file()
                else:
                    self._idle()
            self._check_file()
            self._sink.add_clip(clip)

    def _throw(self, plan: LaunchPlan, count: int) -> None:
        """That many more dice, in whole handfuls."""
        done, most, size = len(self._rests), self._source.heat_throws, plan.options.count
        if indices := range(done // size, math.ceil(min(done + count, most) / size)):
            self._rests = Rests.join([self._rests, plan.rests(plan.launches(indices), self._heat_physics)])
        if len(self._rests) >= min(_ENOUGH, most) and self._stale is not None:
            self._stale, self._analysed = None, 0
        # Every rest is scored again for each post, so they come less often as the picture settles.
        if not count or len(self._rests) >= min(most, 1.05 * self._analysed):
            self._send_analysis()

    def _send_analysis(self) -> None:
        board, self._analysed = self._options.board, len(self._rests)
        rests = self._rests if self._stale is None else self._stale
        notice = f"{self._fault} Showing the last good board." if self._fault else self._warning
        if not len(rests):
            self._sink.send_update(BoardAnalysis(None, None, notice))
            return
        shares = _shares(board, rests, self._options.count, self._stale is not None)
        self._sink.send_update(BoardAnalysis(heat_of(board, rests), shares, notice))

    def _progress(self, task: str, done: int, total: int) -> None:
        self._sink.progress(task, done, total)
        self._check_file()

    def _idle(self) -> None:
        time.sleep(_QUIET)
        self._check_file()

    def _stamps(self) -> list[tuple[int, ...]]:
        """Of the board's file, and then of its images and meshes."""
        board = self._options.board
        return [file_stamp(path) for path in (self._path, *board.images, *board.mesh_files) if path]

    def _check_file(self) -> None:
        """Take up the file if it has been saved. A faulty one leaves all as it was."""
        if not self._path or self._stamps() == self._saved:
            return
        others_before = self._saved[1:]
        while (stamps := self._stamps()) != self._saved:
            self._saved = stamps
            time.sleep(_QUIET)
        old = self._options.board
        try:
            with warnings.catch_warnings(action="ignore"):  # its faults are shown in the window
                board = load_board(self._path, old.params).using(old.die.name, old.launch_zone.name)
            self._fault = ""
        except InputError as error:
            board, self._fault = old, str(error).replace(str(self._path), self._path.name)
        if board.source == old.source and self._saved[1:] == others_before:
            self._send_analysis()
            return
        self._options, self._warning = replace(self._options, board=board), _first_fault(board)
        self._saved = [self._saved[0], *self._stamps()[1:]]  # it may name other files now
        is_rebuilt = solids_digest(board) != solids_digest(old)
        if is_rebuilt:
            self._rests, self._stale = Rests.none(), None
        elif self._stale is None and len(self._rests):
            self._stale = self._rests
        self._sink.send_update(NewBoard(board, opening(self._options, assembles=is_rebuilt)))
        self._send_analysis()
        raise _SavedError


def _first_fault(board: Board) -> str:
    origin = board.path.name if board.path else board.name
    faults = [*(fault for fault in faults_of(board) if fault.fatal), *image_faults(board)]
    return faults[0].describe(origin) if faults else ""


def _shares(board: Board, rests: Rests, count: int, is_stale: bool) -> ShareList:
    counts, throws = ThrowCounts(), len(rests) // count
    counts.add(
        handful_columns(range(throws), count) | columns.rest_columns(rests) | score_columns(board, rests)
    )
    summary = counts.summary(board)
    rows = [(zone.label, zone.share.value) for zone in summary.zones]
    if len(rows) > _MOST_ROWS:
        names = dict.fromkeys(zone.zone for zone in summary.zones)
        rows = [(name, sum(z.share.value for z in summary.zones if z.zone == name)) for name in names]
        rows = sorted(rows, key=lambda row: -row[1])[:_MOST_ROWS]
    points = summary.mean_points
    title = f"{points.value:.1f} points a {'die' if count > 1 else 'throw'}"
    if points.low is not None:
        title += f"  \u00b1{points.margin:.1f}"
    subtitle = f"{throws:,} throws" + (", with the last aim" if is_stale else "")
    return ShareList(title, subtitle, (*rows, ("missed", summary.missed.value)))
