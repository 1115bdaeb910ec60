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
from dicesim.playback.captions import rest_sentence
from dicesim.playback.clips import HOLD, LEAD, Annotations, Clip, ClipSink, assembly
from dicesim.playback.die_labels import label_for, lit_by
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
        during = Annotations(
            scoreboard, f"Throw {index} is a {plan.aim.style} at {plan.aims([index]).speed[0]:.2f} m/s."
        )
        yield _clip(board, toss.tracks[0], rest, during, scoreboard, f"Throw {index}")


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
        for row in range(len(self.run)):
            table = {name: column[row : row + 1] for name, column in self.run.columns.items()}
            rests, name = columns.rests_in(table), f"Throw {table['throw'][0]}"
            [rest] = resting_dice(self.run.board, rests, Scores(*(table[n] for n in columns.WHOLE_SCORE)))
            stored = Track(np.zeros(1), rests.position, rests.orientation)
            track = self._path(table, name, stored)
            scoreboard = Scoreboard(
                self.run.board.name,
                f"{row + 1} of {len(self.run)} {self.title}" if len(self.run) > 1 else name,
            )
            sink.add_clip(_clip(self.run.board, track, rest, Annotations(scoreboard, name), scoreboard, name))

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
    rests, scoreboard = columns.rests_in(row), Scoreboard(board.name, name)
    [rest] = resting_dice(board, rests, Scores(*(row[each] for each in columns.WHOLE_SCORE)))
    track = Track(np.zeros(1), rests.position, rests.orientation)
    return _clip(board, track, rest, Annotations(scoreboard, name), scoreboard, name)


def _clip(
    board: Board, track: Track, rest: RestingDie, during: Annotations, scoreboard: Scoreboard, name: str
) -> Clip:
    after = Annotations(
        scoreboard, rest_sentence(name, board, rest), label_for(board, 0, rest, track), lit_by(rest)
    )
    return Clip(0, ((PLAYER_COLORS["red"], track),), during, after, LEAD, HOLD, thrown=0, is_poster=True)
