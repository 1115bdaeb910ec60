"""A board's towers, where dice are dropped into one, and whatever else a die can be beneath."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import shapely

from dicesim.board.meshes import relief_of
from dicesim.board.model import Board
from dicesim.board.outlines import label_spot, polygons, tidy
from dicesim.board.parts import Part
from dicesim.board.zones import outline_above
from dicesim.core.arrays import Bools, Floats
from dicesim.core.units import MM

# A tower is at least this high, and this many times the radius of its upper half.
_LOWEST, _SQUATTEST = 60 * MM, 1.5
_JOINT = 3 * MM  # parts that are nearer than twice this are one building
# Its rim is looked for at these depths below its top, and must go this much of the way round.
_RIM_DEPTHS, _RIM_SHARE = (5 * MM, 15 * MM, 30 * MM), 0.6


class Tower(NamedTuple):
    shaft: shapely.Polygon  # around its upper half, and so without its tray
    height: float

    def holds(self, part: Part) -> bool:
        """Whether that is one of its walls or baffles, or is inside it."""
        around = self.shaft.buffer(3 * _JOINT, join_style="mitre")
        is_tall = part.highest > self.height / 2 and self.shaft.intersects(part.outline)
        return is_tall or bool(around.covers(part.outline))


@lru_cache(maxsize=8)
def towers_of(board: Board) -> tuple[Tower, ...]:
    """Each tall and narrow building that has a mesh or a raised part."""
    if board.is_all_prisms:
        return ()
    tall, towers = [part for part in board.parts if not part.printed and part.highest >= _LOWEST], []
    for site in polygons(shapely.union_all([part.outline.convex_hull.buffer(_JOINT) for part in tall])):
        parts = [part for part in tall if site.intersects(part.outline)]
        height = max(part.highest for part in parts)
        shaft = shapely.GeometryCollection([outline_above(part, height / 2) for part in parts]).convex_hull
        is_narrow = height >= _SQUATTEST * shapely.minimum_bounding_radius(shaft)
        if shaft.area and is_narrow and not all(part.is_prism for part in parts):
            towers.append(Tower(shaft, height))
    return tuple(towers)


@lru_cache(maxsize=64)
def mouth_of(board: Board) -> tuple[float, float] | None:
    """The middle of the opening at the top of its tallest tower, in whole millimetres, if there is one."""
    if not (tower := max(towers_of(board), key=lambda each: each.height, default=None)):
        return None
    parts = list(filter(tower.holds, board.parts))
    for depth in _RIM_DEPTHS:
        rim = shapely.union_all([outline_above(part, tower.height - depth) for part in parts])
        around, opening = rim.convex_hull.boundary, tidy(rim.convex_hull - rim)
        if not opening.is_empty and (around & rim.buffer(_JOINT)).length > _RIM_SHARE * around.length:
            (x, y), radius = label_spot(opening, tower.height)
            if radius > board.die.inradius:
                return round(x, 3) + 0.0, round(y, 3) + 0.0
    return None


def is_covered(board: Board, points: Floats) -> Bools:
    """Whether a raised part or a mesh is over each of `points` (n, 3)."""
    covered = np.zeros(len(points), bool)
    for part in board.parts:
        if part.mesh:
            covered |= relief_of(part.mesh).at(points[:, :2]) > points[:, 2]
        elif part.is_raised and len(lower := np.flatnonzero(points[:, 2] < part.base)):
            covered[lower] |= shapely.intersects(part.outline, shapely.points(points[lower, :2]))
    return covered
