"""Single throws as clips: those of a stored run, or an endless stream at one board."""

import itertools
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dicesim.board import Board
from dicesim.board.palette import PLAYER_COLORS
from dicesim.core.arrays import Touch, Track
from dicesim.core.errors import DicesimWarning
from dicesim.core.notices import notify
from dicesim.physics import ACCURACIES, NORMAL, Physics, is_installed
from dicesim.physics.engines import ADD_PYBULLET
from dicesim.playback.captions import label_for, lit_by, rest_sentence
from dicesim.playback.clips import HOLD, LEAD, Annotations, Clip, ClipSink, assembly
from dicesim.playback.frame import Scoreboard
from dicesim.runs.launch_plan import LaunchPlan, ThrowOptions
from dicesim.runs.run import Run
from dicesim.scoring.scores import RestingDie, Scores, resting_dice
from dicesim.tables import columns


def opening(options: ThrowOptions, assembles: bool = True) -> Clip:
    notes = Annotations(_scoreboard(options))
    return assembly(0, notes) if assembles else Clip(0, (), notes, notes)


def endless_clips(plan: LaunchPlan) -> Iterator[Clip]:
    board, scoreboard = plan.options.board, _scoreboard(plan.options)
    for index in itertools.count():
        toss = plan.options.physics.world(board).throw_together(plan.launches([index]), record=True)
        [rest] = resting_dice(board, toss.rests)
        rest = rest if board.fouls else rest._replace(first_touch=Touch.LAUNCH_ZONE)
        told = f" is a {plan.aim.style} at {plan.aims([index]).speed[0]:.2f} m/s."
        yield _clip(board, rest, toss.tracks[0], scoreboard, f"Throw {index}", told)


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
        board = self.run.board
        for row in range(len(self.run)):
            table = columns.rows_of(self.run.columns, slice(row, row + 1))
            name, (rest, stored) = f"Throw {table['throw'][0]}", _stored_in(board, table)
            subtitle = f"{row + 1} of {len(self.run)} {self.title}" if len(self.run) > 1 else name
            track = self._path(table, name, stored)
            sink.add_clip(_clip(board, rest, track, Scoreboard(board.name, subtitle), name))

    def _path(self, row: columns.Table, name: str, stored: Track) -> Track:
        settings = self.run.settings
        if not (settings.engine and all(np.isfinite(row.get(n, np.nan)).all() for n in columns.LAUNCH)):
            return stored  # only its rest is known
        if not is_installed(settings.engine):
            reason = "The run was thrown in PyBullet, which is not installed"
            notify(f"{reason}, so only its rests are shown. {ADD_PYBULLET}")
            return stored
        physics = Physics(settings.engine, ACCURACIES.get(settings.accuracy or "", NORMAL))
        world = physics.world((settings.thrown_on or settings.board).board)
        launch = columns.launches_in(row)
        if world.buried(launch).any():
            warning = f"{name} starts inside the table or a part, so only its rest is shown."
            warnings.warn(warning, DicesimWarning, stacklevel=1)
            return stored
        toss = world.throw_together(launch, record=True)
        ends = toss.rests.position, toss.rests.orientation
        if not all(np.allclose(a, b, rtol=0, atol=1e-6) for a, b in zip(ends, stored.end, strict=True)):
            reason = "as the run is from another version or machine. It is shown jumping to its stored rest"
            warnings.warn(f"{name} now ends differently, {reason}.", DicesimWarning, stacklevel=1)
        [path] = toss.tracks
        return Track(
            path.times,
            np.vstack([path.position[:-1], stored.position]),
            np.vstack([path.orientation[:-1], stored.orientation]),
        )


def stored_rest(board: Board, row: columns.Table, name: str) -> Clip:
    """The die of a table's one row, shown only where it stopped."""
    return _clip(board, *_stored_in(board, row), Scoreboard(board.name, name), name)


def _stored_in(board: Board, row: columns.Table) -> tuple[RestingDie, Track]:
    rests = columns.rests_in(row)
    [rest] = resting_dice(board, rests, Scores(*(row[each] for each in columns.WHOLE_SCORE)))
    return rest, Track(np.zeros(1), rests.position, rests.orientation)


def _clip(board: Board, rest: RestingDie, track: Track, panel: Scoreboard, name: str, told: str = "") -> Clip:
    """`told` follows the throw's `name` until the die stops."""
    during, label = Annotations(panel, name + told), label_for(board, 0, rest, track)
    after = Annotations(panel, rest_sentence(name, board, rest), label, lit_by(rest))
    return Clip(0, ((PLAYER_COLORS["red"], track),), during, after, LEAD, HOLD, thrown=0, is_poster=True)
