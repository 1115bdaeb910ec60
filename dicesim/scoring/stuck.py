"""Dice that are stuck inside a tower, and dice that have left the board, from where they lie."""

import math
from functools import lru_cache

import numpy as np
import shapely

from dicesim.core import rotations
from dicesim.core.arrays import Bools, Floats, Ints, Names, Rests, Status
from dicesim.core.units import MM
from dicesim.model import Board
from dicesim.model.dice import Die
from dicesim.model.dice.shapes import UP
from dicesim.model.meshes import Mesh, crossings, is_inside
from dicesim.model.outlines import polygons, prepared_copies
from dicesim.model.solids import standing_solids
from dicesim.model.towers import LEVEL_WAYS, tower_mouth, towers_of
from dicesim.scoring.scores import RestingDie, rests_of

# A place is walled in if something is this near in so many of the level directions.
_AROUND, _WALLED_WAYS = 100 * MM * LEVEL_WAYS, 10
# It is hidden if fewer than so many lead out, of directions spread evenly over the sky by the golden angle.
_RISES, _SPIRAL = (np.arange(32) + 0.5) / 32, np.arange(32) * math.pi * (3 - math.sqrt(5))
_SKY = np.column_stack([*np.sqrt(1 - _RISES**2) * [np.cos(_SPIRAL), np.sin(_SPIRAL)], _RISES])
_WAYS_OUT = 3
# How far below a die's centre, in its radii, a way down is looked for.
_DEPTHS = (2.5, 4, 6)
# A low lip holds a die too, so its own walls are looked for this share of the way down to its sole.
_FEET = 0.75
# What is steeper than this is a ramp.
_LEVEL = math.cos(math.radians(3))


class _Walls:
    """Every solid on the table, as one mesh."""

    def __init__(self, board: Board) -> None:
        solids = standing_solids(board)
        self._meshes, self._names = [solid.mesh for solid in solids], [solid.thing.name for solid in solids]
        self.mesh = Mesh.together(self._meshes)
        self._solid_of = np.repeat(np.arange(len(solids)), [len(each.faces) for each in self._meshes])
        shafts = [tower.shaft for tower in towers_of(board) if tower_mouth(board)]
        self._shafts, self._normals = shapely.GeometryCollection(shafts), self.mesh.normals
        self._size = float(np.linalg.norm(np.ptp(self.mesh.bounds, axis=0)))

    def trap(self, centres: Floats, die: Die) -> Bools:
        """Whether a die at each is hidden in a shaft or under a roof, or walled in above more walls."""
        is_hidden = self._in_a_shaft(centres) | (self._blocked(centres, self._size * UP[None]) > 0)
        is_hidden[is_hidden] = self._blocked(centres[is_hidden], self._size * _SKY) > len(_SKY) - _WAYS_OUT
        is_perched = np.zeros(len(centres), dtype=bool)
        for depth in _DEPTHS:
            below = centres - depth * die.radius * UP
            rows = np.flatnonzero(~is_hidden & ~is_perched & (below[:, 2] > die.radius / 2))
            for mesh in self._meshes if len(rows) else ():
                rows = rows[~is_inside(mesh, below[rows])]
            is_perched[rows] = self._blocked(below[rows], _AROUND) >= _WALLED_WAYS
        feet = centres[is_perched] - _FEET * die.inradius * UP
        is_perched[is_perched] = self._blocked(feet, _AROUND) >= _WALLED_WAYS
        return is_hidden | is_perched

    def stall(self, centres: Floats, orientation: Floats, die: Die) -> Bools:
        """Whether each die is still in a shaft, with its lowest corner on a ramp."""
        rows, is_stalled = np.flatnonzero(self._in_a_shaft(centres)), np.zeros(len(centres), dtype=bool)
        arms = die.core @ rotations.matrices(orientation[rows]).mT
        feet = centres[rows] + arms[np.arange(len(rows)), arms[..., 2].argmin(axis=1)] + MM * UP
        hits, faces, shares = self._crossings(feet, -2 * (die.edge_radius + MM) * UP[None])
        order = np.argsort(-shares)
        is_stalled[rows[hits[order]]] = np.abs(self._normals[faces[order], 2]) < _LEVEL
        return is_stalled

    def _in_a_shaft(self, centres: Floats) -> Bools:
        return np.asarray(shapely.dwithin(shapely.points(centres[:, :2]), self._shafts, 0))

    def nearest(self, centres: Floats, radius: float) -> Names:
        """The name of what is just beneath each, or else of the nearest thing beside or above it."""
        names = np.full(len(centres), "", dtype=object)
        for ways in (-2 * radius * UP[None], np.vstack([_AROUND, self._size * UP])):
            left = np.flatnonzero(names == "")
            rows, faces, shares = self._crossings(centres[left], ways)
            order = np.argsort(-shares * np.linalg.norm(ways, axis=1)[rows % len(ways)])
            names[left[rows[order] // len(ways)]] = np.take(self._names, self._solid_of[faces[order]])
        return names

    def _blocked(self, starts: Floats, ways: Floats) -> Ints:
        """How many of `ways` (k, 3) meet something from each."""
        return np.bincount(np.unique(self._crossings(starts, ways)[0]) // len(ways), minlength=len(starts))

    def _crossings(self, starts: Floats, ways: Floats) -> tuple[Ints, Ints, Floats]:
        return crossings(self.mesh, starts.repeat(len(ways), axis=0), np.tile(ways, (len(starts), 1)))


_walls = lru_cache(maxsize=8)(_Walls)


def stuck_in(board: Board, rests: Rests, zone: Names) -> Names:
    """The name of the part in which each die is stuck, or "". `zone` has the name of the one that each is on.

    One that is on a zone is where it was meant to go, unless that zone is a whole mesh.
    """
    names = np.full(len(rests), "", dtype=object)
    if board.is_all_prisms:
        return names
    walls, places = _walls(board), [part.zone for part in board.parts if part.zone and not part.mesh]
    low, high = walls.mesh.bounds
    is_near = (low[:2] < rests.position[:, :2]) & (rests.position[:, :2] < high[:2])
    may_be = is_near.all(axis=1) & (rests.status != Status.OFF_TABLE) & ~np.isin(zone, places)
    for kind, die in enumerate(board.dice):
        # Dice end close together, so each cell of a grid is looked at once.
        rows, cell = np.flatnonzero(may_be & (rests.kind == kind)), die.inradius / 4
        cells, cell_of = np.unique(np.round(rests.position[rows] / cell), axis=0, return_inverse=True)
        is_stuck = walls.trap(cells * cell, die)[cell_of.ravel()]
        is_stuck |= walls.stall(rests.position[rows], rests.orientation[rows], die)
        names[rows[is_stuck]] = walls.nearest(rests.position[rows[is_stuck]], die.radius)
    return names


def where_stuck(board: Board, die: RestingDie) -> str:
    return (
        "" if board.is_all_prisms else str(stuck_in(board, rests_of([die]), np.array([die.zone], object))[0])
    )


def escaped(board: Board, rests: Rests) -> Bools:
    """Which dice are off the table, or have their centre beyond the board's outer edge."""
    is_within = shapely.intersects_xy(prepared_copies([_outer_edge(board)])[0], rests.position[:, :2])
    return np.asarray(~is_within | (rests.status == Status.OFF_TABLE))


@lru_cache(maxsize=8)
def _outer_edge(board: Board) -> shapely.Geometry:
    whole = shapely.union_all([part.outline for part in board.parts]).buffer(1 * MM, join_style="mitre")
    return shapely.union_all([shapely.Polygon(area.exterior) for area in polygons(whole)])
