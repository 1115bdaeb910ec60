"""A world in the compiled engine: it packs the board and the dice, and unpacks what became of them."""

from dataclasses import fields
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dicesim.board import Board
from dicesim.core.arrays import Floats, Ints, Launches, Rests
from dicesim.core.units import MM
from dicesim.physics.compiled.kernels import kernel
from dicesim.physics.compiled.packing import fill_shape, fill_terrain
from dicesim.physics.compiled.state import (
    CONTACTS_PER_DIE,
    Body,
    Contact,
    DieRow,
    Force,
    NearSolid,
    Sample,
    Simulation,
    TossRow,
)
from dicesim.physics.compiled.structs import Structs, allocate, list_of
from dicesim.physics.constants import NORMAL, TIME_LIMIT, USUAL_RADIUS, Accuracy
from dicesim.physics.world import DieStates, TossResult, World

_STATE = ("position", "orientation", "velocity", "spin")
_USUAL_SAMPLES = 2000
# Python gets a turn this often, so that Ctrl-C is heard.
_TOSSES_PER_CALL = 2000


class CompiledWorld(World):
    """It is small, quick to make, and safe to share between threads."""

    def __init__(self, board: Board, accuracy: Accuracy) -> None:
        self.board, self._kernel = board, kernel()
        self._scene = allocate(Simulation)
        self._arrays = (  # that the scene points to
            fill_shape(self._scene["shape"], board.die, board.die_material),
            fill_terrain(self._scene["terrain"], board),
        )
        _fill_limits(self._scene["limits"], accuracy, float(self._scene["shape"]["radius"][0]))

    def simulate(
        self,
        dice: DieStates,
        counts: Ints,
        *,
        record: bool = False,
        at_least: float = 0.0,
        at_most: float = TIME_LIMIT,
    ) -> TossResult:
        rows, tosses = allocate(DieRow, len(dice)), allocate(TossRow, len(counts))
        for column in fields(dice):
            rows[column.name] = getattr(dice, column.name)
        tosses["end_die"] = np.cumsum(counts)
        tosses["first_die"] = tosses["end_die"] - counts
        run, paths = partial(self._run, int(counts.max(initial=0)), at_least, at_most), []
        if record:
            given, samples = rows, allocate(Sample, _USUAL_SAMPLES * len(counts))
            while (taken := run(samples, rows=(rows := given.copy()), tosses=tosses)) > len(samples):
                samples = allocate(Sample, taken)
            paths = [samples[:taken][samples["die"][:taken] == die] for die in range(len(rows))]
        else:
            for start in range(0, len(tosses), _TOSSES_PER_CALL):
                run(rows=rows, tosses=tosses[start : start + _TOSSES_PER_CALL])
        recorded = tuple((path["time"], Launches(*(path[name] for name in _STATE))) for path in paths)
        return TossResult(_rests(rows), float(tosses["seconds"].max(initial=0)), recorded)

    def overlaps(self, position: Floats, orientation: Floats) -> Floats:
        rows, depths = allocate(DieRow, len(position)), np.zeros(len(position))
        rows["position"], rows["orientation"] = position, orientation
        self._run(1, rows=rows, depths=depths)
        return depths

    def _run(
        self,
        dice: int,
        at_least: float = 0.0,
        at_most: float = TIME_LIMIT,
        samples: Structs | None = None,
        **lists: Structs | Floats,
    ) -> int:
        """With room for `dice` on the table at once. Gives the number of samples that it took."""
        sim, terrain = self._scene.copy(), self._scene["terrain"]
        sim["at_least"], sim["at_most"] = at_least, at_most
        bodies = allocate(Body, dice)
        solids = allocate(NearSolid, dice * terrain["solids"]["capacity"][0])
        sides = np.empty(dice * terrain["sides"]["capacity"][0], dtype=np.int64)
        _share_out(bodies["neighbourhood"]["solids"], solids)
        _share_out(bodies["neighbourhood"]["sides"], sides)
        working: dict[str, NDArray[Any]] = {
            "bodies": bodies,
            "awake": np.empty(dice, dtype=np.int64),
            "contacts": allocate(Contact, dice * CONTACTS_PER_DIE),
            "forces": allocate(Force, dice * CONTACTS_PER_DIE),
            "samples": allocate(Sample, 0) if samples is None else samples,
        }
        for name, items in working.items():
            sim[name] = list_of(items, 0)
        for name, items in lists.items():
            sim[name] = list_of(items)
        self._kernel(sim.ctypes.data)
        return int(sim["samples"]["count"][0])


def _fill_limits(limits: Structs, accuracy: Accuracy, radius: float) -> None:
    """These steps are longer than PyBullet's, since they are needed only in lasting contact."""
    coarseness = min(accuracy.travel / NORMAL.travel, 2)
    size = min(1, radius / USUAL_RADIUS)
    limits["step_time"] = 4 / accuracy.min_rate * np.sqrt(size)
    limits["step_turn"] = 0.1 * coarseness
    limits["travel"] = 1 * MM * coarseness * size
    limits["spent_height"] = 0.2 * MM * coarseness * size
    limits["iterations"], limits["flies"] = accuracy.iterations, accuracy.flies


def _share_out(lists: Structs, items: Structs) -> None:
    """Give each list an equal stretch of `items`."""
    capacity = len(items) // max(len(lists), 1)
    lists["address"] = items.ctypes.data + capacity * items.itemsize * np.arange(len(lists))
    lists["capacity"] = capacity


def _rests(rows: Structs) -> Rests:
    status, first_touch = rows["status"].copy(), rows["first_touch"].copy()
    return Rests(rows["position"], rows["orientation"], status, first_touch).as_stored()
