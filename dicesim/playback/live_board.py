"""Endless throws at a board that is being edited, with a heat map that sharpens as more are made."""

import math
import time
import warnings
from contextlib import suppress
from dataclasses import dataclass, replace

from dicesim.board import Board, load_board
from dicesim.board.checks import faults_of
from dicesim.board.solids import solids_digest
from dicesim.core import defaults
from dicesim.core.arrays import Rests
from dicesim.core.errors import InputError
from dicesim.core.files import file_stamp
from dicesim.fabrication.artwork import image_faults
from dicesim.playback.clips import BoardAnalysis, ClipSink, NewBoard
from dicesim.playback.frame import ShareList
from dicesim.playback.heat import heat_of
from dicesim.playback.throw_clips import endless_clips, opening
from dicesim.runs.handfuls import handful_columns
from dicesim.runs.launch_plan import LaunchPlan, ThrowOptions
from dicesim.runs.row_scores import score_columns
from dicesim.runs.summary import ThrowCounts
from dicesim.tables import columns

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
        for clip in endless_clips(plan):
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
