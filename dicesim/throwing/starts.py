"""Where on the launch zone a hand may release a die: anywhere that no part or other die is in the way.

A hand's errors never move its start sideways, and a roll is only ever released higher than a flick. So a
start is clear for every throw if nothing higher than the launch zone is within the die's radius of it.
"""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
import shapely

from dicesim.board import Board
from dicesim.board.outlines import tidy
from dicesim.board.parts import Outline
from dicesim.board.zones import outline_above
from dicesim.core.arrays import Floats
from dicesim.core.errors import InputError, quoted
from dicesim.core.units import MM
from dicesim.physics.constants import DEEPEST_START

Point = tuple[float, float]

# A start that is typed as the zone's very edge is on it.
_ROUNDING = 1e-9
# A start that has to be moved is left this much clear, so that it can be rounded to whole millimetres.
_SPARE = 1.5 * MM


def start_bounds(board: Board) -> Floats:
    """The least and greatest start (2, 2) at which the whole die is on the launch zone."""
    margins = np.array([[1], [-1]]) * min(board.die.radius, 2 * board.die.inradius)
    bounds: Floats = np.reshape(board.launch_zone.outline.bounds, (2, 2)) + margins
    return bounds


def check_start(board: Board, start: Point) -> None:
    left, back, right, front = board.launch_zone.outline.bounds
    is_abreast = left - _ROUNDING <= start[0] <= right + _ROUNDING
    if not (is_abreast and back - _ROUNDING <= start[1] <= front + _ROUNDING):
        place = f"x from {left / MM:g} to {right / MM:g} mm, and y from {back / MM:g} to {front / MM:g}"
        raise InputError(f"a die is thrown from the launch zone. Start it there: {place}.")
    if name := part_in_the_way(board, start):
        typed, clear = (f"{x / MM:g},{y / MM:g}" for x, y in (start, clear_start(board, start)))
        raise InputError(
            f"{board.name}: a die that starts at {typed} mm would be inside part {quoted(name)}. "
            f"Move the part clear of the launch zone, or give another start, such as {clear}."
        )


def part_in_the_way(board: Board, start: Point) -> str | None:
    """The name of a part that a die released at `start` could be inside."""
    for index, outline in _obstacles(board).items():
        if outline.distance(shapely.Point(start)) < board.die.radius - _ROUNDING:
            return board.parts[index].name
    return None


def clear_start(board: Board, start: Point, lying: Sequence[Point] = ()) -> Point:
    """`start` if it is clear of the parts and of the dice `lying` there, or else the nearest that is."""
    reach = 2 * board.die.radius
    if not part_in_the_way(board, start) and all(math.dist(start, die) >= reach for die in lying):
        return start
    room = _room(board) - shapely.MultiPoint(lying).buffer(reach + _SPARE)
    if room.is_empty:
        raise InputError(f"{board.name}: the dice that lie around the launch zone leave no room. Enlarge it.")
    [(x, y)] = _nearest_in(room, np.array([start])).tolist()
    return x, y


def clear_starts(board: Board, starts: Floats) -> Floats:
    """`clear_start` of each of `starts` (n, 2), on an empty table."""
    if not (outlines := list(_obstacles(board).values())):
        return starts
    distances = shapely.distance(shapely.GeometryCollection(outlines), shapely.points(starts))
    cleared = starts.copy()
    if (is_blocked := distances < board.die.radius - _ROUNDING).any():
        cleared[is_blocked] = _nearest_in(_room(board), starts[is_blocked])
    return cleared


@lru_cache(maxsize=16)
def _obstacles(board: Board) -> Mapping[int, Outline]:
    """Where each part is higher than the launch zone and within a die's reach of it, by the part's index."""
    zone = board.launch_zone
    around, height = zone.outline.buffer(board.die.radius + 2 * _SPARE), zone.top.height + DEEPEST_START
    raised = {
        index: tidy(outline_above(part, height) & around)
        for index, part in enumerate(board.parts)
        if not part.printed and around.intersects(part.outline)
    }
    return {index: outline for index, outline in raised.items() if not outline.is_empty}


@lru_cache(maxsize=16)
def _room(board: Board) -> Outline:
    """The starts that are well clear of every part."""
    obstacles = _obstacles(board)
    blocked = shapely.GeometryCollection(list(obstacles.values())).buffer(board.die.radius + _SPARE)
    room: Outline = shapely.box(*start_bounds(board).ravel()) - blocked
    if room.is_empty:
        name = board.parts[max(obstacles, key=lambda index: obstacles[index].area)].name
        raise InputError(
            f"{board.name}: part {quoted(name)} leaves no room for a die on the launch zone. "
            "Move it, or widen the gap under [launch]."
        )
    return room


def _nearest_in(room: Outline, points: Floats) -> Floats:
    """(n, 2), in whole millimetres."""
    lines = shapely.shortest_line(room, shapely.points(points))
    nearest: Floats = np.round(shapely.get_coordinates(lines)[::2], 3) + 0.0
    return nearest
