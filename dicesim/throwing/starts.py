"""Where a hand may release a die, with no part or other die in the way, and what is beneath it there.

A hand's errors never move its start sideways, and a roll is only ever released higher than a flick. So a
start is clear for both if nothing higher than the launch zone is within the die's radius of it. A toss is
also clear of whatever is lower than the hand.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import shapely

from dicesim.core.arrays import Floats
from dicesim.core.errors import InputError, quoted
from dicesim.core.units import MM
from dicesim.model import Board
from dicesim.model.launch_zones import START_ROOM, Style
from dicesim.model.meshes import relief_of
from dicesim.model.outlines import tidy
from dicesim.model.parts import Outline, Part
from dicesim.model.zones import outline_above
from dicesim.physics.constants import DEEPEST_START

Point = tuple[float, float]
Sphere = tuple[float, float, float, float]  # around a die that lies there: its x, y, z and radius

# A start that is typed as the zone's very edge is on it.
_ROUNDING = 1e-9


def start_bounds(board: Board) -> Floats:
    """The least and greatest start (2, 2) at which the whole die is on the launch zone, in its own axes."""
    margins = np.array([[1], [-1]]) * min(board.die.radius, 2 * board.die.inradius)
    bounds: Floats = np.reshape(board.launch_zone.bounds, (2, 2)) + margins
    return bounds


def check_start(board: Board, start: Point, style: Style = "flick") -> None:
    zone = board.launch_zone
    (left, back, right, front), (x, y) = zone.bounds, zone.in_own_axes(start).tolist()
    if not (left - _ROUNDING <= x <= right + _ROUNDING and back - _ROUNDING <= y <= front + _ROUNDING):
        which = f" {quoted(zone.name)}" if board.other_launch_zones else ""
        raise InputError(f"a die is thrown from the launch zone{which}. Start it there: {_extent(board)}.")
    if name := part_in_the_way(board, start, style):
        typed, clear = _typed(start), _typed(clear_start(board, start, style=style))
        raise InputError(
            f"{board.name}: a die that starts at {typed} mm would be inside part {quoted(name)}. "
            f"Move the part clear of the launch zone, or give another start, such as {clear}."
        )


def part_in_the_way(
    board: Board, start: Point, style: Style = "flick", radius: float | None = None
) -> str | None:
    """The name of a part that a die released at `start` could be inside, or a handful of that `radius`."""
    radius = radius or board.die.radius
    for name, outline in _obstacles(board, style == "toss", radius):
        if outline.distance(shapely.Point(start)) < radius - _ROUNDING:
            return name
    return None


def clear_start(board: Board, start: Point, style: Style = "flick") -> Point:
    """`start` if it is clear of the parts, or else the nearest that is."""
    return moved_aside(board, start, (), style, board.die.radius)


def moved_aside(board: Board, start: Point, lying: Sequence[Sphere], style: Style, radius: float) -> Point:
    """`clear_start` among dice of any sizes, for a die or a handful of that `radius`."""
    is_clear = all(math.dist(start, (x, y)) >= radius + size for x, y, _, size in lying)
    if is_clear and not part_in_the_way(board, start, style, radius):
        return start
    room = _room(board, style == "toss", radius)
    for size in sorted({die[3] for die in lying}):
        room -= shapely.MultiPoint([die[:2] for die in lying if die[3] == size]).buffer(
            radius + size + START_ROOM
        )
    if room.is_empty:
        raise InputError(f"{board.name}: the dice that lie around the launch zone leave no room. Enlarge it.")
    [(x, y)] = _nearest_in(room, np.array([start])).tolist()
    return x, y


def clear_starts(board: Board, starts: Floats, style: Style = "flick") -> Floats:
    """`clear_start` of each of `starts` (n, 2), on an empty table."""
    radius = board.die.radius
    if not (outlines := [outline for _, outline in _obstacles(board, style == "toss", radius)]):
        return starts
    distances = shapely.distance(shapely.GeometryCollection(outlines), shapely.points(starts))
    cleared = starts.copy()
    if (is_blocked := distances < radius - _ROUNDING).any():
        cleared[is_blocked] = _nearest_in(_room(board, style == "toss", radius), starts[is_blocked])
    return cleared


@lru_cache(maxsize=256)
def _obstacles(board: Board, is_toss: bool, radius: float) -> Sequence[tuple[str, Outline]]:
    """Each part's name, and where it is higher than the release and within `radius` of the launch zone."""
    zone = board.launch_zone
    around = zone.outline.buffer(radius + 2 * START_ROOM)
    height = zone.top.height + (zone.height if is_toss else DEEPEST_START)
    raised = [
        (part.name, tidy(outline_above(part, height) & around))
        for part in (*board.parts, *board.other_launch_zones)
        if not part.printed and around.intersects(part.outline)
    ]
    return [(name, outline) for name, outline in raised if not outline.is_empty]


@lru_cache(maxsize=256)
def _room(board: Board, is_toss: bool, radius: float) -> Outline:
    """The starts that are well clear of every part."""
    obstacles = _obstacles(board, is_toss, radius)
    blocked = shapely.GeometryCollection([outline for _, outline in obstacles]).buffer(radius + START_ROOM)
    on_zone = shapely.transform(shapely.box(*start_bounds(board).ravel()), board.launch_zone.on_board)
    room: Outline = on_zone - blocked
    if room.is_empty and obstacles:
        name, _ = max(obstacles, key=lambda obstacle: obstacle[1].area)
        raise InputError(
            f"{board.name}: part {quoted(name)} leaves no room for a die on the launch zone. "
            "Move the part or the zone."
        )
    return room


def _nearest_in(room: Outline, points: Floats) -> Floats:
    """(n, 2), in whole millimetres."""
    lines = shapely.shortest_line(room, shapely.points(points))
    nearest: Floats = np.round(shapely.get_coordinates(lines)[::2], 3) + 0.0
    return nearest


def _extent(board: Board) -> str:
    """Of the launch zone, in words."""
    outline = board.launch_zone.outline
    if not math.isclose(outline.area, outline.envelope.area):
        return f"between the corners {' and '.join(map(_typed, outline.boundary.coords[:4]))} mm"
    left, back, right, front = (round(each / MM, 6) + 0.0 for each in outline.bounds)
    return f"x from {left:g} to {right:g} mm, and y from {back:g} to {front:g}"


def _typed(point: Sequence[float]) -> str:
    return ",".join(f"{round(each / MM, 1) + 0.0:g}" for each in point)


# --- What is beneath a place on the table: how high it stands, and what it is made of.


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
