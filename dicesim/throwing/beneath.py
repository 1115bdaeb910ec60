"""What is beneath a place on the table: how high it stands, and what it is made of."""

from functools import lru_cache

import numpy as np
import shapely

from dicesim.board import Board
from dicesim.board.meshes import relief_of
from dicesim.board.parts import Part
from dicesim.core.arrays import Floats


class _Tops:
    """Everything that a die can lie on. Of two at one level, the later is on top."""

    def __init__(self, board: Board) -> None:
        parts = (part for part in (board.table, *board.parts, *board.launch_zones) if part.surface)
        self.parts: list[Part] = sorted(parts, key=lambda part: part.printed)
        self.tree = shapely.STRtree([part.outline for part in self.parts])
        self.planes = np.array([part.top for part in self.parts])
        self.highest = np.array([0 if part.mesh else part.highest for part in self.parts])
        self.meshes = [part.mesh for part in self.parts if part.mesh]


_tops = lru_cache(maxsize=64)(_Tops)


def heights_beneath(board: Board, places: Floats) -> Floats:
    """(n,): of the highest solid within the die's radius of each of `places` (n, 2)."""
    tops, radius, heights = _tops(board), board.die.radius, np.zeros(len(places))
    place, part = tops.tree.query(shapely.points(places), "dwithin", radius)
    (height, slope_x, slope_y), (x, y) = tops.planes[part].T, places[place].T
    uphill = height + slope_x * x + slope_y * y + radius * np.hypot(slope_x, slope_y)
    np.maximum.at(heights, place, np.minimum(uphill, tops.highest[part]))
    for mesh in tops.meshes:
        np.maximum(heights, relief_of(mesh, radius).at(places), out=heights)
    return heights


def part_beneath(board: Board, place: tuple[float, float]) -> Part:
    """Whose surface a die lies on there. Off the table too, it is the table."""
    tops, (x, y) = _tops(board), place

    def level(index: int) -> tuple[float, int]:
        height, slope_x, slope_y = tops.parts[index].top
        return round(height + slope_x * x + slope_y * y, 9), index

    found: list[int] = tops.tree.query(shapely.points(x, y), "intersects").tolist()
    return tops.parts[max(found, key=level, default=0)]
