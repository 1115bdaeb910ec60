"""Open floor: level ground with no rim nearby, where a plane can stand in for the solids at half the cost."""

import math

import numpy as np
import shapely

from dicesim.board.solids import Solid
from dicesim.core.units import MM

_CELL = 8 * MM
# How far a die may fly on one look at the ceiling.
_CEILING_REACH = 20 * MM
# A hop ends a few microns below its floor, so a ceiling is put higher than that.
_HEADROOM = 0.05 * MM


class Floors:
    """Finds the open floor under a point. Cells are worked out when first visited."""

    def __init__(self, solids: list[Solid], die_radius: float) -> None:
        self._solids, self._reach = solids, die_radius + _CEILING_REACH
        outlines = [solid.outline for solid in solids]
        self._areas = shapely.STRtree(outlines)
        self._rims = shapely.STRtree(shapely.boundary(outlines))
        self._cells: dict[tuple[int, int], tuple[Solid | None, float]] = {}
        self._ceilings: dict[tuple[int, int], float] = {}

    def under(self, x: float, y: float) -> tuple[Solid | None, float]:
        """The uppermost solid at (x, y), if it is level, and a distance within which there is no rim."""
        cell = round(x / _CELL), round(y / _CELL)
        solid, clearance = self._cells.get(cell) or self._find_floor(cell)
        return solid, clearance - math.hypot(x - cell[0] * _CELL, y - cell[1] * _CELL)

    def ceiling(self, x: float, y: float) -> tuple[float, float]:
        """A height, and a distance from (x, y) within which no solid is any higher."""
        cell = round(x / _CELL), round(y / _CELL)
        if cell not in self._ceilings:
            self._ceilings[cell] = self._highest(cell)
        return self._ceilings[cell], self._reach - math.hypot(x - cell[0] * _CELL, y - cell[1] * _CELL)

    def _highest(self, cell: tuple[int, int]) -> float:
        centre, heights = np.array(cell) * _CELL, [0.0]
        for index in self._areas.query(shapely.points(centre), "dwithin", distance=self._reach):
            part = self._solids[index].part
            top = part.top
            uphill = top.at(centre[None])[0] + self._reach * math.hypot(top.slope_x, top.slope_y)
            heights.append(min(uphill, part.highest))
        return float(max(heights)) + _HEADROOM

    def _find_floor(self, cell: tuple[int, int]) -> tuple[Solid | None, float]:
        centre = shapely.points(np.array(cell) * _CELL)
        stack = [self._solids[index] for index in sorted(self._areas.query(centre, "intersects"))]
        if stack and all(solid.part.top.is_level for solid in stack):
            clearance = float(self._rims.query_nearest(centre, return_distance=True)[1][0])
            self._cells[cell] = max(stack, key=lambda solid: solid.part.top.height), clearance
        else:
            self._cells[cell] = None, 0.0
        return self._cells[cell]
