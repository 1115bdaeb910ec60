"""A world in the compiled engine: it packs the board and the dice, and unpacks what became of them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dicesim.board import Board
from dicesim.core.arrays import Floats, Launches, Rests
from dicesim.core.units import MM
from dicesim.physics.accuracy import NORMAL, Accuracy
from dicesim.physics.compiled.kernels import kernel
from dicesim.physics.compiled.shape_arrays import fill_shape
from dicesim.physics.compiled.state import (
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
from dicesim.physics.compiled.terrain_arrays import fill_terrain
from dicesim.physics.constants import TIME_LIMIT
from dicesim.physics.world import Toss, World

_STATE = ("position", "orientation", "velocity", "spin")
# A die in a pile has about ten. With this many, more would only repeat what the others already hold.
_CONTACTS_PER_DIE = 96
_USUAL_SAMPLES = 2000
# Python gets a turn this often, so that Ctrl-C is heard.
_THROWS_PER_CALL = 2000
# Lengths suit the usual d12, and shrink with a smaller die.
_USUAL_RADIUS = 11 * MM


class CompiledWorld(World):
    """It is small, quick to make, and safe to share between threads."""

    def __init__(self, board: Board, accuracy: Accuracy = NORMAL) -> None:
        self.board, self._kernel = board, kernel()
        self._scene = allocate(Simulation)
        self._arrays = (  # that the scene points to
            fill_shape(self._scene["shape"], board.die, board.die_material),
            fill_terrain(self._scene["terrain"], board),
        )
        _fill_limits(self._scene["limits"], accuracy, float(self._scene["shape"]["radius"][0]))

    def throw_each(self, launches: Launches) -> Rests:
        rows = _thrown(launches)
        for start in range(0, len(rows), _THROWS_PER_CALL):
            some = rows[start : start + _THROWS_PER_CALL]
            tosses = allocate(TossRow, len(some))
            tosses["first_die"] = np.arange(len(some))
            tosses["end_die"] = tosses["first_die"] + 1
            self._run(1, rows=some, tosses=tosses)
        return _rests(rows)

    def throw_together(
        self,
        launches: Launches,
        lying: Rests | None = None,
        *,
        record: bool = False,
        at_least: float = 0.0,
        at_most: float = TIME_LIMIT,
    ) -> Toss:
        lying = lying or Rests.none()
        rows = allocate(DieRow, len(lying) + len(launches))
        rows[: len(lying)], rows[len(lying) :] = _lying(lying), _thrown(launches)
        return self._toss(rows, record, at_least, at_most)

    def pick_up(self, lying: Rests, index: int, *, record: bool = False) -> Toss:
        rows = _lying(lying)
        rows["at_rest"] = np.linalg.norm(lying.position - lying.position[index], axis=1) >= (
            2 * self.board.die.radius
        )
        return self._toss(np.delete(rows, index), record)

    def overlaps(self, position: Floats, orientation: Floats) -> Floats:
        rows, depths = allocate(DieRow, len(position)), np.zeros(len(position))
        rows["position"], rows["orientation"] = position, orientation
        self._run(1, rows=rows, depths=depths)
        return depths

    def _toss(self, given: Structs, record: bool, at_least: float = 0.0, at_most: float = TIME_LIMIT) -> Toss:
        tosses, needed = allocate(TossRow), _USUAL_SAMPLES * record
        tosses["end_die"] = len(given)
        while True:
            rows, samples = given.copy(), allocate(Sample, needed)
            needed = self._run(len(rows), at_least, at_most, samples, rows=rows, tosses=tosses)
            if needed <= len(samples):
                break
        samples = samples[:needed]
        paths = (samples[samples["die"] == die] for die in range(len(rows) * record))
        recorded = tuple((path["time"], Launches(*(path[name] for name in _STATE))) for path in paths)
        return Toss(_rests(rows), float(tosses["seconds"][0]), recorded)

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
            "contacts": allocate(Contact, dice * _CONTACTS_PER_DIE),
            "forces": allocate(Force, dice * _CONTACTS_PER_DIE),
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
    size = min(1, radius / _USUAL_RADIUS)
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


def _thrown(launches: Launches) -> Structs:
    rows = allocate(DieRow, len(launches))
    for name in _STATE:
        rows[name] = getattr(launches, name)
    rows["is_thrown"] = True
    return rows


def _lying(rests: Rests) -> Structs:
    rows = allocate(DieRow, len(rests))
    for name in ("position", "orientation", "status", "first_touch"):
        rows[name] = getattr(rests, name)
    rows["at_rest"] = True
    return rows


def _rests(rows: Structs) -> Rests:
    status, first_touch = rows["status"].copy(), rows["first_touch"].copy()
    return Rests(rows["position"], rows["orientation"], status, first_touch).as_stored()
