"""Open floor: level ground with no rim nearby, where a plane can stand in for the solids at half the cost."""

import math

import numpy as np
import shapely

from dicesim.board.solids import Solid
from dicesim.core.units import MM

_CELL = 8 * MM


class Floors:
    """Finds the open floor under a point. Cells are worked out when first visited."""

    def __init__(self, solids: list[Solid]) -> None:
        self._solids = solids
        outlines = [solid.outline for solid in solids]
        self._areas = shapely.STRtree(outlines)
        self._rims = shapely.STRtree(shapely.boundary(outlines))
        self._cells: dict[tuple[int, int], tuple[Solid | None, float]] = {}

    def under(self, x: float, y: float) -> tuple[Solid | None, float]:
        """The uppermost solid at (x, y), if it is level, and a distance within which there is no rim."""
        cell = round(x / _CELL), round(y / _CELL)
        solid, clearance = self._cells.get(cell) or self._find_floor(cell)
        return solid, clearance - math.hypot(x - cell[0] * _CELL, y - cell[1] * _CELL)

    def _find_floor(self, cell: tuple[int, int]) -> tuple[Solid | None, float]:
        centre = shapely.points(np.array(cell) * _CELL)
        stack = [self._solids[index] for index in sorted(self._areas.query(centre, "intersects"))]
        if stack and all(solid.part.top.is_level for solid in stack):
            clearance = float(self._rims.query_nearest(centre, return_distance=True)[1][0])
            self._cells[cell] = max(stack, key=lambda solid: solid.part.top.height), clearance
        else:
            self._cells[cell] = None, 0.0
        return self._cells[cell]
