"""Dice that are stuck inside a tower, and dice that have left the board, from where they lie."""

import math
from functools import lru_cache

import numpy as np
import shapely

from dicesim.board import Board
from dicesim.board.box_trees import crossings, is_inside
from dicesim.board.meshes import Mesh
from dicesim.board.outlines import polygons
from dicesim.board.solids import solids_of
from dicesim.core.arrays import Bools, Floats, Ints, Names, Rests, Status
from dicesim.core.units import MM
from dicesim.scoring.scores import RestingDie, rests_of

# A place is walled in if something is this near in at least this many of the level directions.
_WALLED_WITHIN, _WALLED_WAYS, _WAYS = 100 * MM, 10, 16
_TURNS = (np.arange(_WAYS) + 0.5) * math.tau / _WAYS
_AROUND = _WALLED_WITHIN * np.column_stack([np.cos(_TURNS), np.sin(_TURNS), np.zeros(_WAYS)])
# How far below a die's centre, in its radii, a way down is looked for.
_DEPTHS = (2.5, 4, 6)
_NOTHING = -1


class _Walls:
    """Every solid on the table, as one mesh."""

    def __init__(self, board: Board) -> None:
        solids = [solid for solid in solids_of(board) if solid.part.highest > solid.base]
        self._meshes = [solid.mesh for solid in solids]
        self.mesh, self.names = Mesh.together(self._meshes), [solid.thing.name for solid in solids]
        self._solid_of = np.repeat(np.arange(len(solids)), [len(each.faces) for each in self._meshes])

    def first_met(self, starts: Floats, ways: Floats) -> Ints:
        """The nearest solid (n,) along any of `ways` (k, 3) from each start."""
        rows, faces, shares = self._crossings(starts, ways)
        order, met = np.argsort(-shares), np.full(len(starts), _NOTHING)
        met[rows[order] // len(ways)] = self._solid_of[faces[order]]
        return met

    def surround(self, points: Floats) -> Bools:
        blocked = np.unique(self._crossings(points, _AROUND)[0]) // _WAYS
        return np.asarray(np.bincount(blocked, minlength=len(points)) >= _WALLED_WAYS)

    def fill(self, points: Floats) -> Bools:
        return np.asarray(np.any([is_inside(mesh, points) for mesh in self._meshes], axis=0))

    def _crossings(self, starts: Floats, ways: Floats) -> tuple[Ints, Ints, Floats]:
        return crossings(self.mesh, starts.repeat(len(ways), axis=0), np.tile(ways, (len(starts), 1)))


_walls = lru_cache(maxsize=8)(_Walls)


def stuck_in(board: Board, rests: Rests, zone: Names) -> Names:
    """The name of the part in which each die is stuck, or "". `zone` has the name of the one that each is on.

    A stuck die is walled in, and either has something over it, or has more walled space to fall into.
    One on a zone is where it was meant to go, unless that is a whole mesh.
    """
    names = np.full(len(rests), "", dtype=object)
    if board.is_all_prisms:
        return names
    walls, places = _walls(board), [part.zone for part in board.parts if part.zone and not part.mesh]
    bounds = shapely.total_bounds([part.outline for part in board.parts if not part.is_prism]).reshape(2, 2)
    is_near = np.all((bounds[0] < rests.position[:, :2]) & (rests.position[:, :2] < bounds[1]), axis=1)
    rows = np.flatnonzero(is_near & (rests.status != Status.OFF_TABLE) & ~np.isin(zone, places))
    centres, radii = rests.position[rows], np.array([die.radius for die in board.dice])[rests.kind[rows]]
    is_held = walls.first_met(centres, np.array([[0, 0, walls.mesh.bounds[1, 2]]])) != _NOTHING
    for depth in _DEPTHS:
        below = centres - np.outer(depth * radii, (0, 0, 1))
        tried = np.flatnonzero(~is_held & (below[:, 2] > radii / 2))
        tried = tried[~walls.fill(below[tried])]
        is_held[tried] = walls.surround(below[tried])
    rows = rows[is_held][walls.surround(centres[is_held])]
    beneath = walls.first_met(rests.position[rows], np.array([[0, 0, -2 * radii.max(initial=0)]]))
    holder = np.where(beneath == _NOTHING, walls.first_met(rests.position[rows], _AROUND), beneath)
    names[rows] = np.array(walls.names, dtype=object)[holder]
    return names


def where_stuck(board: Board, die: RestingDie) -> str:
    return (
        "" if board.is_all_prisms else str(stuck_in(board, rests_of([die]), np.array([die.zone], object))[0])
    )


def escaped(board: Board, rests: Rests) -> Bools:
    """Which dice are off the table, or have their centre beyond the board's outer edge."""
    is_within = shapely.intersects_xy(shapely.from_wkb(_outer_edge(board)), rests.position[:, :2])
    return np.asarray(~is_within | (rests.status == Status.OFF_TABLE))


@lru_cache(maxsize=8)
def _outer_edge(board: Board) -> bytes:
    """As bytes, since testing an outline changes it, and threads would share that."""
    whole = shapely.union_all([part.outline for part in board.parts]).buffer(1 * MM, join_style="mitre")
    return bytes(shapely.union_all([shapely.Polygon(area.exterior) for area in polygons(whole)]).wkb)
