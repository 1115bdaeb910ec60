"""Single throws as clips: those of a stored run, or an endless stream at one board."""

import itertools
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dicesim.board import Board
from dicesim.core.arrays import Track
from dicesim.core.errors import DicesimWarning
from dicesim.core.notices import notify
from dicesim.games.dice_attack.commentary import describe
from dicesim.games.dice_attack.record import Resting
from dicesim.games.dice_attack.rules import DieId
from dicesim.games.dice_attack.tabletop import resting
from dicesim.games.seats import COLORS
from dicesim.physics import ACCURACIES, NORMAL, Physics, is_installed
from dicesim.physics.engines import ADD_PYBULLET
from dicesim.playback.clips import HOLD, LEAD, Annotations, Clip, ClipSink, assembly
from dicesim.playback.die_labels import label_for, lit_by
from dicesim.playback.frame import Scoreboard
from dicesim.runs.launch_plan import LaunchPlan, ThrowOptions
from dicesim.runs.run import Run
from dicesim.scoring import Scores, score_rests
from dicesim.tables import columns

_ONLY_DIE = [DieId(0, 0)]


def opening(options: ThrowOptions, assembles: bool = True) -> Clip:
    notes = Annotations(_panel(options))
    return assembly(0, notes) if assembles else Clip(0, (), notes, notes)


def endless_clips(plan: LaunchPlan) -> Iterator[Clip]:
    board, panel = plan.options.board, _panel(plan.options)
    for index in itertools.count():
        toss = plan.options.physics.world(board).throw_together(plan.launches([index]), record=True)
        [rest] = resting(board, _ONLY_DIE, toss.rests, score_rests(board, toss.rests))
        during = Annotations(
            panel, f"Throw {index}: a {plan.aim.style} at {plan.aims([index]).speed[0]:.2f} m/s"
        )
        yield _clip(board, toss.tracks[0], rest, during, panel, f"Throw {index}")


def _panel(options: ThrowOptions) -> Scoreboard:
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
            [rest] = resting(self.run.board, _ONLY_DIE, rests, Scores(*(table[n] for n in columns.SCORE)))
            stored = Track(np.zeros(1), rests.position, rests.orientation)
            track = self._path(table, name, stored)
            panel = Scoreboard(
                self.run.board.name,
                f"{row + 1} of {len(self.run)} {self.title}" if len(self.run) > 1 else name,
            )
            sink.add_clip(_clip(self.run.board, track, rest, Annotations(panel, name), panel, name))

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
        toss = world.throw_together(columns.launches_in(row), record=True)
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


def _clip(
    board: Board, track: Track, rest: Resting, during: Annotations, panel: Scoreboard, name: str
) -> Clip:
    after = Annotations(panel, f"{name}: {describe(rest)}", label_for(board, 0, rest, track), lit_by(rest))
    return Clip(0, ((COLORS["red"], track),), during, after, LEAD, HOLD, thrown=0, is_poster=True)
