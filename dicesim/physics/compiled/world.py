"""A world in the compiled engine: it packs the board and the dice, and unpacks what became of them."""

import itertools

import numpy as np

from dicesim.core.arrays import Floats, Ints, Launches
from dicesim.core.units import MM
from dicesim.model import Board
from dicesim.physics.compiled.extensions import Structs, allocate, list_of
from dicesim.physics.compiled.kernels import kernel
from dicesim.physics.compiled.packing import fill_shape, fill_terrain
from dicesim.physics.compiled.state import (
    CONTACTS_PER_DIE,
    Body,
    Contact,
    DieRow,
    Force,
    Limits,
    NearSolid,
    Sample,
    Shape,
    Simulation,
    TossRow,
)
from dicesim.physics.constants import NORMAL, STILL_TIME_TILTED, TIME_LIMIT, USUAL_RADIUS, Accuracy
from dicesim.physics.world import DieStates, TossResult, World

_STATE = ("position", "orientation", "velocity", "spin")
# Room to begin with: for the samples of a toss, and for the things that a die meets.
_USUAL_SAMPLES, _USUAL_MET = 2000, 16
# Over 16 for each level of the deepest tree.
_MOST_BRANCHES = 128
# Python gets a turn this often, so that Ctrl-C is heard.
_TOSSES_PER_CALL = 2000


class CompiledWorld(World):
    """It is small, quick to make, and safe to share between threads."""

    def __init__(self, board: Board, accuracy: Accuracy) -> None:
        super().__init__(board)
        self._kernel, self._scene = kernel(), allocate(Simulation)
        shapes, limits = allocate(Shape, len(board.dice)), allocate(Limits, len(board.dice))
        self._arrays = (  # that the scene points to
            shapes,
            limits,
            [
                fill_shape(shapes[kind : kind + 1], die, board.die_material)
                for kind, die in enumerate(board.dice)
            ],
            fill_terrain(self._scene["terrain"], board, self.things),
        )
        shapes["thing"] = self.things.kinds
        _fill_limits(limits, accuracy, shapes["radius"])
        self._scene["shapes"], self._scene["kinds_limits"] = list_of(shapes), list_of(limits)

    def simulate(
        self,
        dice: DieStates,
        counts: Ints,
        *,
        record: bool = False,
        at_least: float = 0.0,
        at_most: float = TIME_LIMIT,
    ) -> TossResult:
        self._checked(dice.kind)
        tosses = allocate(TossRow, len(counts))
        tosses["end_die"] = np.cumsum(counts)
        tosses["first_die"] = tosses["end_die"] - counts
        sim, _working = self._simulation(int(counts.max(initial=0)))
        sim["at_least"], sim["at_most"] = at_least, at_most
        taken, found = _USUAL_SAMPLES * len(counts) * record, _USUAL_MET * len(dice)
        while True:  # again if there was too little room, which the engine has then counted
            rows, samples, met = (
                allocate(DieRow, len(dice)),
                allocate(Sample, taken),
                np.empty(found, np.int64),
            )
            for name in (*_STATE, "status", "is_thrown", "at_rest", "kind"):
                rows[name] = getattr(dice, name)
            sim["rows"], sim["samples"], sim["met"] = list_of(rows), list_of(samples, 0), list_of(met, 0)
            for start in range(0, len(tosses), _TOSSES_PER_CALL):
                sim["tosses"] = list_of(tosses[start : start + _TOSSES_PER_CALL])
                self._kernel(sim.ctypes.data)
            taken, found = sim["samples"]["count"].item(), sim["met"]["count"].item()
            if taken <= len(samples) and found <= len(met):
                break
        moved, numbers = np.flatnonzero(rows["has_moved"]), tuple(met[:found].tolist())
        each = (
            numbers[start:end] for start, end in itertools.pairwise([0, *rows["end_met"][moved].tolist()])
        )
        rests = self._rests(dice, rows["position"], rows["orientation"], rows["status"].copy(), moved, each)
        paths = (samples[:taken][samples["die"][:taken] == die] for die in range(len(rows) * record))
        recorded = tuple((path["time"], Launches(*(path[name] for name in _STATE))) for path in paths)
        return TossResult(rests, float(tosses["seconds"].max(initial=0)), recorded)

    def _overlaps(self, position: Floats, orientation: Floats, kind: Ints) -> Floats:
        rows, depths = allocate(DieRow, len(position)), np.zeros(len(position))
        rows["position"], rows["orientation"], rows["kind"] = position, orientation, kind
        sim, _working = self._simulation(1)
        sim["rows"], sim["depths"] = list_of(rows), list_of(depths)
        self._kernel(sim.ctypes.data)
        return depths

    def _simulation(self, dice: int) -> tuple[Structs, object]:
        """With room for `dice` on the table at once, and the arrays that must be kept while it is used."""
        # numpy would copy it field by field, which takes half as long as a throw.
        sim, terrain = (
            np.frombuffer(bytearray(self._scene.tobytes()), self._scene.dtype),
            self._scene["terrain"],
        )
        bodies = allocate(Body, dice)
        around = bodies["neighbourhood"]
        shared = (
            _share_out(around["solids"], NearSolid, terrain["solids"]["capacity"].item()),
            _share_out(around["sides"], int, terrain["sides"]["capacity"].item()),
            _share_out(bodies["met"], int, len(self.things)),
        )
        working = {
            "bodies": bodies,
            "tried": allocate(int, CONTACTS_PER_DIE),
            "branches": allocate(int, _MOST_BRANCHES),
            "awake": allocate(int, dice),
            "contacts": allocate(Contact, dice * CONTACTS_PER_DIE),
            "forces": allocate(Force, dice * CONTACTS_PER_DIE),
        }
        for name, items in working.items():
            sim[name] = list_of(items, 0)
        return sim, (shared, working)


def _fill_limits(limits: Structs, accuracy: Accuracy, radius: Floats) -> None:
    """These steps are longer than PyBullet's, since they are needed only in lasting contact."""
    coarseness = min(accuracy.travel / NORMAL.travel, 2)
    size = np.minimum(1, radius / USUAL_RADIUS)
    limits["step_time"] = 4 / accuracy.min_rate * np.sqrt(size)
    limits["step_turn"] = 0.1 * coarseness
    limits["travel"] = 1 * MM * coarseness * size
    limits["spent_height"] = 0.2 * MM * coarseness * size
    is_rough = coarseness > 1
    limits["lone_height"] = limits["spent_height"] * (5 if is_rough else 1)
    limits["tilted_time"] = STILL_TIME_TILTED / (3 if is_rough else 1)
    limits["impact_tolerance"], limits["step_tolerance"] = (0.02, 0.04) if is_rough else (0.001, 0.01)
    limits["iterations"], limits["flies"] = accuracy.iterations, accuracy.flies


def _share_out(lists: Structs, kind: type, capacity: int) -> Structs:
    """Give each list its own stretch of one new array."""
    items = allocate(kind, len(lists) * capacity)
    lists["address"] = items.ctypes.data + capacity * items.itemsize * np.arange(len(lists))
    lists["capacity"] = capacity
    return items
