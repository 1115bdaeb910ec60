"""Endless throws at a board that is being edited, with a heat map that sharpens as more are made."""

import time
import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from dicesim.board import Board, load_board
from dicesim.board.checks import faults_of
from dicesim.board.solids import solids_digest
from dicesim.core.arrays import Rests, Status
from dicesim.core.errors import InputError
from dicesim.physics import Physics
from dicesim.playback.clips import Findings, NewBoard, Stage
from dicesim.playback.frame import Shares
from dicesim.playback.heat_map import heat_of
from dicesim.playback.throw_clips import endless_clips, opening
from dicesim.runs.launch_plan import Plan, Request
from dicesim.runs.summary import Tally
from dicesim.runs.throws import score_columns
from dicesim.tables import columns

HEAT_THROWS = 10_000
# Few enough that a save, or a window that wants its next throw, is noticed at once.
_BATCH = 250
# Throws with an old aim are shown until there are this many with the new.
_ENOUGH = 1000
_MOST_ROWS = 9
# An editor may empty a file before it fills it, so a save counts once it has been still for this long.
_QUIET = 0.1


@dataclass(frozen=True)
class Workshop:
    """Its throws are those of `dicesim throw` with the same seed; its heat map's, with `--engine numba`.

    For a picture it makes all the `heat_throws` first, and does not watch the file.
    """

    request: Request
    heat_throws: int = HEAT_THROWS
    is_live: bool = True

    @property
    def boards(self) -> tuple[Board, ...]:
        return (self.request.board,)

    def perform(self, stage: Stage) -> None:
        bench = _Bench(self, stage)
        stage.present(opening(self.request))
        while True:
            with suppress(_SavedError):
                bench.work()


class _SavedError(Exception):
    """The board has changed, so whatever was under way is out of date."""


class _Bench:
    def __init__(self, show: Workshop, stage: Stage) -> None:
        self._show, self._stage, self._request = show, stage, show.request
        self._path = show.request.board.path if show.is_live else None
        self._saved = self._path and _stamp(self._path)
        self._rests = Rests.none()
        self._plan: Plan | None = None  # that `_rests` were thrown by
        self._stale: Rests | None = None  # thrown with the last aim, and scored on this board
        self._posted = 0
        self._fault = ""
        self._doubt = _first_fault(show.request.board)

    def work(self) -> None:
        """Until the board changes."""
        try:
            plan = self._request.plan(self._progress)
        except InputError as error:
            if self._request is self._show.request:
                raise
            self._doubt = str(error)
            self._post()
            while True:
                self._idle()
        if not (self._plan and (plan.aim, plan.speeds) == (self._plan.aim, self._plan.speeds)):
            self._rests = Rests.none()
        self._plan = plan
        self._throw(plan, 0)
        while not self._show.is_live and len(self._rests) < self._show.heat_throws:
            self._throw(plan, 10 * _BATCH)
            self._stage.progress("Throwing", len(self._rests), self._show.heat_throws)
        for clip in endless_clips(plan):
            while self._stage.is_busy():
                if len(self._rests) < self._show.heat_throws:
                    self._throw(plan, _BATCH)
                    self._look()
                else:
                    self._idle()
            self._look()
            self._stage.present(clip)

    def _throw(self, plan: Plan, count: int) -> None:
        done, most = len(self._rests), self._show.heat_throws
        if indices := range(done, min(done + count, most)):
            world = Physics("numba", plan.request.physics.accuracy).world(plan.request.board)
            self._rests = Rests.join([self._rests, world.throw(plan.launches(indices))])
        if len(self._rests) >= min(_ENOUGH, most) and self._stale is not None:
            self._stale, self._posted = None, 0
        # Every rest is scored again for each post, so they come less often as the picture settles.
        if not count or len(self._rests) >= min(most, 1.05 * self._posted):
            self._post()

    def _post(self) -> None:
        board, self._posted = self._request.board, len(self._rests)
        rests = self._rests if self._stale is None else self._stale
        notice = f"{self._fault} Showing the last good board." if self._fault else self._doubt
        if not len(rests):
            self._stage.post(Findings(None, None, notice))
            return
        heat = heat_of(rests.position[rests.status != Status.OFF_TABLE, :2], board.bounds(margin=0.25))
        self._stage.post(Findings(heat, _shares(board, rests, self._stale is not None), notice))

    def _progress(self, task: str, done: int, total: int) -> None:
        self._stage.progress(task, done, total)
        self._look()

    def _idle(self) -> None:
        time.sleep(_QUIET)
        self._look()

    def _look(self) -> None:
        """Take up the file if it has been saved. A faulty one leaves all as it was."""
        if not self._path or _stamp(self._path) == self._saved:
            return
        while (stamp := _stamp(self._path)) != self._saved:
            self._saved = stamp
            time.sleep(_QUIET)
        old = self._request.board
        try:
            with warnings.catch_warnings(action="ignore"):  # its faults are shown in the window
                board = load_board(self._path, old.params)
            self._fault = ""
        except InputError as error:
            board, self._fault = old, str(error).replace(str(self._path), self._path.name)
        if board.source == old.source:
            self._post()
            return
        self._request, self._doubt = replace(self._request, board=board), _first_fault(board)
        is_rebuilt = solids_digest(board) != solids_digest(old)
        if is_rebuilt:
            self._rests, self._stale = Rests.none(), None
        elif self._stale is None and len(self._rests):
            self._stale = self._rests
        self._stage.post(NewBoard(board, opening(self._request, assembles=is_rebuilt)))
        self._post()
        raise _SavedError


def _stamp(path: Path) -> tuple[int, ...]:
    """Empty while there is no such file."""
    with suppress(OSError):
        status = path.stat()
        return status.st_mtime_ns, status.st_size, status.st_ino
    return ()


def _first_fault(board: Board) -> str:
    origin = board.path.name if board.path else board.name
    return next((fault.told(origin) for fault in faults_of(board) if fault.fatal), "")


def _shares(board: Board, rests: Rests, is_stale: bool) -> Shares:
    summary = Tally.of(columns.rest_columns(rests) | score_columns(board, rests)).summary(board)
    rows = [(zone.label, zone.share.value) for zone in summary.zones]
    if len(rows) > _MOST_ROWS:
        names = dict.fromkeys(zone.zone for zone in summary.zones)
        rows = [(name, sum(z.share.value for z in summary.zones if z.zone == name)) for name in names]
        rows = sorted(rows, key=lambda row: -row[1])[:_MOST_ROWS]
    points = summary.mean_points
    title = f"{points.value:.1f} points a throw" + f"  \u00b1{points.margin:.1f}" * (points.low is not None)
    subtitle = f"{len(rests):,} throws" + ", with the last aim" * is_stale
    return Shares(title, subtitle, (*rows, ("missed", summary.missed.value)))
