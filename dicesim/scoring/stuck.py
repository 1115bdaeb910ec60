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
from dicesim.dice import Die
from dicesim.dice.faces import UP
from dicesim.scoring.scores import RestingDie, rests_of

# A place is walled in if something is this near in most of these level directions.
_TURNS = (np.arange(16) + 0.5) * math.tau / 16
_AROUND, _WALLED_WAYS = 100 * MM * np.column_stack([np.cos(_TURNS), np.sin(_TURNS), 0 * _TURNS]), 10
# It is hidden if fewer than so many lead out, of directions spread evenly over the sky by the golden angle.
_RISES, _SPIRAL = (np.arange(32) + 0.5) / 32, np.arange(32) * math.pi * (3 - math.sqrt(5))
_SKY = np.column_stack([*np.sqrt(1 - _RISES**2) * [np.cos(_SPIRAL), np.sin(_SPIRAL)], _RISES])
_WAYS_OUT = 4
# How far below a die's centre, in its radii, a way down is looked for.
_DEPTHS = (2.5, 4, 6)
# A low lip holds a die too, so its own walls are looked for this share of the way down to its sole.
_FEET = 0.75


class _Walls:
    """Every solid on the table, as one mesh."""

    def __init__(self, board: Board) -> None:
        solids = [solid for solid in solids_of(board) if solid.part.highest > solid.base]
        self._meshes, self._names = [solid.mesh for solid in solids], [solid.thing.name for solid in solids]
        self.mesh = Mesh.together(self._meshes)
        self._solid_of = np.repeat(np.arange(len(solids)), [len(each.faces) for each in self._meshes])
        self._size = float(np.linalg.norm(np.ptp(self.mesh.bounds, axis=0)))

    def trap(self, centres: Floats, die: Die) -> Bools:
        """Whether a die is roofed and hidden at each, or else is walled in above more walled space."""
        is_hidden = self._blocked(centres, self._size * UP[None]) > 0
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
        found, is_stuck = np.full(len(cells), "", dtype=object), walls.trap(cells * cell, die)
        found[is_stuck] = walls.nearest(cells[is_stuck] * cell, die.radius)
        names[rows] = found[cell_of.ravel()]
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
