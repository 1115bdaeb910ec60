"""A board's solids as Bullet needs them: convex hulls, and open floor.

Open floor is level ground with no rim nearby and nothing overhead.
There a plane can stand in for the solids, at half the cost.
"""

import math
from collections.abc import Iterator

import numpy as np
import shapely

from dicesim.board import Top
from dicesim.board.outlines import convex_pieces
from dicesim.board.solids import Solid
from dicesim.core.arrays import Floats
from dicesim.core.rotations import unit
from dicesim.core.units import MM

# Solids reach this far into the table, so that the shortest way out of a thin one is never downward.
ROOT = 25 * MM
# A die rides a few microns deep, and would trip on a seam between level tops, so a seam is eased a little.
# A true rim is not, as dice would then topple off it too soon.
EASE_DROP, EASE_RUN = 0.015 * MM, 0.5 * MM
_FLUSH = 0.02 * MM
# Of the grid on which open floor is found.
_CELL = 8 * MM


def prisms(solids: list[Solid], widest_seam: float) -> Iterator[tuple[Solid, Floats]]:
    """Each convex piece of each solid but a mesh, as points (n, 3) whose hull it is."""
    solids = [solid for solid in solids if not solid.part.mesh]
    outlines = shapely.STRtree([solid.outline for solid in solids])
    for solid in solids:
        for rim in convex_pieces(solid.outline):
            sides, top = sides_of(rim), solid.part.top
            outward = unit(sides[:, 1] - sides[:, 0])[:, None, ::-1] * (1, -1)  # a rim runs anticlockwise
            beyond = sides + EASE_RUN * outward
            strips = np.hstack([sides + _FLUSH * outward, sides[:, ::-1] + widest_seam * outward])
            pairs = outlines.query(shapely.polygons(strips), "intersects").T.tolist()
            beside = [(side, solids[other].part.top) for side, other in pairs]
            feet = [side for side, other in beside if _is_foot(top, other, sides[side], beyond[side])]
            seams = [side for side, other in beside if side not in feet and _is_seam(top, other, sides[side])]
            # A ramp runs on under the floor, so that a die meets its slope and never its edge.
            buried = beyond[feet].reshape(-1, 2)
            prism = _prism(rim, sides[seams], top, -ROOT if solid.part.is_prism else solid.base)
            yield solid, np.vstack([prism, np.c_[buried, top.at(buried)]])


def _is_foot(top: Top, other: Top, side: Floats, beyond: Floats) -> bool:
    """Whether `top` meets `other` all along a side, and would then pass under it."""
    rises, further = (other.at(points) - top.at(points) for points in (side, beyond))
    return bool(np.abs(rises).max() < _FLUSH and further.min() > EASE_DROP)


def _is_seam(top: Top, other: Top, side: Floats) -> bool:
    """Whether the two are level anywhere along a side."""
    rises = other.at(side) - top.at(side)
    return bool(rises.min() < _FLUSH and rises.max() > -_FLUSH)


def sides_of(rim: Floats) -> Floats:
    """(n, 2, 2): the ends of each."""
    return np.stack([rim, np.roll(rim, -1, axis=0)], axis=1)


def plateau_of(rim: Floats, seams: Floats, run: float) -> Floats:
    """The corners of what is further than `run` from the seams, unless it is too narrow to ease."""
    eased = shapely.buffer(shapely.linestrings(seams), run, cap_style="square")
    plateau = shapely.get_coordinates(shapely.Polygon(rim) - shapely.union_all(eased))
    return plateau if len(plateau) else rim


def _prism(rim: Floats, seams: Floats, top: Top, bottom: float) -> Floats:
    plateau = plateau_of(rim, seams, EASE_RUN)
    layers = [(plateau, top.at(plateau)), (rim, top.at(rim) - EASE_DROP), (rim, np.full(len(rim), bottom))]
    return np.vstack([np.column_stack(layer) for layer in layers])


class Floors:
    """Finds the open floor under a point. Cells are worked out when first visited."""

    def __init__(self, solids: list[Solid]) -> None:
        self._solids = solids
        outlines = [solid.outline for solid in solids]
        self._areas = shapely.STRtree(outlines)
        self._rims = shapely.STRtree(shapely.boundary(outlines))
        self._cells: dict[tuple[int, int], tuple[Solid | None, float]] = {}

    def under(self, x: float, y: float) -> tuple[Solid | None, float]:
        """The uppermost solid at (x, y), if it is open floor, and a distance within which there is no rim."""
        cell = round(x / _CELL), round(y / _CELL)
        solid, clearance = self._cells.get(cell) or self._find_floor(cell)
        return solid, clearance - math.hypot(x - cell[0] * _CELL, y - cell[1] * _CELL)

    def _find_floor(self, cell: tuple[int, int]) -> tuple[Solid | None, float]:
        centre = shapely.points(np.array(cell) * _CELL)
        stack = [self._solids[index] for index in sorted(self._areas.query(centre, "intersects"))]
        if stack and all(solid.part.top.is_level and solid.part.is_prism for solid in stack):
            clearance = float(self._rims.query_nearest(centre, return_distance=True)[1][0])
            self._cells[cell] = max(stack, key=lambda solid: solid.part.top.height), clearance
        else:
            self._cells[cell] = None, 0.0
        return self._cells[cell]
