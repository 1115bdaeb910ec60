"""A board's towers, where dice are dropped into one, and whatever else a die can be beneath."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import shapely

from dicesim.core.arrays import Bools, Floats
from dicesim.core.units import MM
from dicesim.model.board import Board
from dicesim.model.meshes import Mesh, crossings, relief_of
from dicesim.model.outlines import label_spot, polygons
from dicesim.model.parts import Part
from dicesim.model.solids import standing_solids
from dicesim.model.zones import outline_above

# A tower is at least this high, and this many times the radius of its upper half.
_LOWEST, _SQUATTEST = 60 * MM, 1.5
_JOINT = 3 * MM  # parts that are nearer than twice this are one building
# A mouth is looked for at levels this far apart, down to this height, and this share of the board's.
_STEP, _LOWEST_MOUTH, _LOWEST_SHARE = 3 * MM, 40 * MM, 0.35
# Of those within this share of the highest, the widest is the mouth, and the others are turrets.
_HIGH_ENOUGH = 0.6
_LOWEST_BAFFLE = 25 * MM
_TURNS = (np.arange(16) + 0.5) * np.pi / 8
LEVEL_WAYS = np.column_stack([np.cos(_TURNS), np.sin(_TURNS), 0 * _TURNS])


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


class Mouth(NamedTuple):
    """An opening with walls all round it, into which a die can be dropped from above."""

    at: tuple[float, float]  # where it is widest, in whole millimetres
    opening: shapely.Polygon
    height: float  # of its rim
    is_a_cup: bool  # it has neither baffles nor a door


@lru_cache(maxsize=64)
def mouth_of(board: Board) -> Mouth | None:
    """On a board with a mesh or a raised part."""
    if board.is_all_prisms:
        return None
    highest, found = max(part.highest for part in board.parts), []
    for level in np.arange(highest, max(_LOWEST_MOUTH, _LOWEST_SHARE * highest), -_STEP).tolist():
        walls = _higher(board, level - _STEP / 2).buffer(_STEP / 4).buffer(-_STEP / 4)
        holes = (shapely.Polygon(ring) - walls for area in polygons(walls) for ring in area.interiors)
        found += [(level, each) for each in _fitting(board, shapely.GeometryCollection(list(holes)))]
    if not found:
        return None
    high = [(level, opening) for level, opening in found if level >= _HIGH_ENOUGH * found[0][0]]
    widest = max(opening.area for _, opening in high)
    level, opening = next(each for each in high if each[1].area > 0.98 * widest)
    # A pole or a ledge just inside would throw dice out again.
    clear = _fitting(board, opening - _higher(board, level - 2 * board.die.inradius))
    opening = max(clear, key=shapely.area, default=opening)
    (x, y), radius = label_spot(opening, highest)
    has_baffles = _higher(board, _LOWEST_BAFFLE).intersects(opening.buffer(-radius / 2))
    is_a_cup = not (has_baffles or _has_a_door(board, (x, y), opening))
    return Mouth((round(x, 3) + 0.0, round(y, 3) + 0.0), opening, level, is_a_cup)


def _has_a_door(board: Board, place: tuple[float, float], opening: shapely.Polygon) -> bool:
    """Whether any level line leads from low under the opening to well beyond its walls."""
    reach = 2 * shapely.minimum_bounding_radius(opening)
    ways, starts = reach * LEVEL_WAYS, np.tile((*place, _LOWEST_BAFFLE), (len(LEVEL_WAYS), 1))
    walls = Mesh.together([solid.mesh for solid in standing_solids(board)])
    return len(set(crossings(walls, starts, ways)[0].tolist())) < len(ways)


def tower_mouth(board: Board) -> Mouth | None:
    """That of a tower that dice are meant to fall through, and so not of a cup that they might miss."""
    mouth = mouth_of(board) if towers_of(board) else None
    return mouth if mouth and not mouth.is_a_cup else None


def _fitting(board: Board, openings: shapely.Geometry) -> list[shapely.Polygon]:
    return [each for each in polygons(openings) if each.buffer(-board.die.inradius)]


def _higher(board: Board, height: float) -> shapely.Geometry:
    return shapely.union_all([outline_above(part, height) for part in board.parts if part.highest > height])


def is_covered(board: Board, points: Floats) -> Bools:
    """Whether a raised part or a mesh is over each of `points` (n, 3)."""
    covered = np.zeros(len(points), bool)
    for part in board.parts:
        if part.mesh:
            covered |= relief_of(part.mesh).at(points[:, :2]) > points[:, 2]
        elif part.is_raised and len(lower := np.flatnonzero(points[:, 2] < part.base)):
            covered[lower] |= shapely.intersects(part.outline, shapely.points(points[lower, :2]))
    return covered
