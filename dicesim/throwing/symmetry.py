"""A board as it looks from its launch zone: the same to left and right, or the same as from another zone."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

import numpy as np
import shapely
from numpy.typing import ArrayLike

from dicesim.board import Board
from dicesim.board.parts import LaunchZone, Outline, Part
from dicesim.board.zones import zones_of
from dicesim.core.arrays import Floats
from dicesim.core.units import MM
from dicesim.throwing.hands import Aim
from dicesim.throwing.starts import Point, clear_start

# Outlines this close are the same, though their circles have corners in other places.
SAME_PLACE = 0.2 * MM


def seen_from(zone: LaunchZone, points: ArrayLike) -> Floats:
    """Points (..., 2) in the zone's own axes, with x from its centre line."""
    return zone.in_own_axes(points) - (zone.centre_line, 0)


def placed_from(zone: LaunchZone, points: ArrayLike) -> Floats:
    """The inverse of `seen_from`."""
    return zone.on_board(np.add(points, (zone.centre_line, 0)))


def is_mirrored(board: Board) -> bool:
    """In the centre line of its launch zone."""
    zone, parts = board.launch_zone, _parts_in_play(board)
    shapes = _joined(
        ((part.top, part.printed, part.surface, part.multiplier, part.bonus), part.outline) for part in parts
    )
    seen = [shapely.transform(shape, lambda points: seen_from(zone, points)) for shape in shapes.values()]
    level_across = all(abs(zone.in_own_axes(part.top[1:])[0]) < 1e-9 for part in parts)
    return level_across and all(
        (shape ^ shapely.transform(shape, lambda points: points * (-1, 1))).area < 1e-3 * shape.area
        for shape in seen
    )


def first_alike(board: Board) -> Board:
    """With the first launch zone in use from which it looks as it does from its own."""
    return board.using(launch=_first_alike(board)) if board.other_launch_zones else board


@lru_cache(maxsize=64)
def _first_alike(board: Board) -> str:
    own = _view(board)
    for zone in board.launch_zones[: board.launch_zones.index(board.launch_zone)]:
        other = _view(board.using(launch=zone.name))
        if own.keys() == other.keys() and all(_are_alike(own[key], other[key]) for key in own):
            return zone.name
    return board.launch_zone.name


def moved_point(point: Point, source: LaunchZone, zone: LaunchZone) -> Point:
    """The place that is to `zone` as `point` is to `source`."""
    seen = np.add(seen_from(source, point), (0, zone.bounds[1] - source.bounds[1]))
    x, y = (np.round(placed_from(zone, seen), 6) + 0.0).tolist()
    return x, y


def moved_aim(aim: Aim, source: LaunchZone, board: Board) -> Aim:
    """The same throw from the board's launch zone as `aim` is from `source`."""
    zone = board.launch_zone
    start = aim.start and clear_start(board, moved_point(aim.start, source, zone), style=aim.style)
    return replace(aim, target=moved_point(aim.target, source, zone), start=start)


def _parts_in_play(board: Board) -> list[Part]:
    """Its parts, and any other launch zone that lies among them or on the way to them."""
    if not board.other_launch_zones:
        return list(board.parts)
    field = shapely.GeometryCollection([part.outline for part in (board.launch_zone, *board.parts)])
    inside = field.convex_hull.buffer(-SAME_PLACE)
    return [*board.parts, *(zone for zone in board.other_launch_zones if zone.outline.intersects(inside))]


def _view(board: Board) -> dict[object, Outline]:
    """Where each sort of surface is, from the middle of the back of the launch zone. Names do not count."""
    zone = board.launch_zone
    origin = placed_from(zone, [(0, zone.bounds[1])])

    def traits(part: Part) -> object:
        plane = np.round([*part.top.at(origin), *zone.in_own_axes(part.top[1:])], 5).tolist()
        return *plane, part.printed, part.surface

    def seen(points: Floats) -> Floats:
        return zone.in_own_axes(points - origin)

    shapes = [
        ((traits(zone), zone.styles, zone.height), zone.outline),
        *((traits(part), part.outline) for part in _parts_in_play(board) if part.surface),
        *(((each.multiplier, each.bonus), each.outline) for each in zones_of(board)),
    ]
    return {key: shapely.transform(shape, seen) for key, shape in _joined(shapes).items()}


def _joined(shapes: Iterable[tuple[object, Outline]]) -> dict[object, Outline]:
    """One for each key."""
    alike = defaultdict(list)
    for key, outline in shapes:
        alike[key].append(outline)
    return {key: shapely.union_all(outlines) for key, outlines in alike.items()}


def _are_alike(one: Outline, other: Outline) -> bool:
    return bool(one.buffer(SAME_PLACE).covers(other) and other.buffer(SAME_PLACE).covers(one))
