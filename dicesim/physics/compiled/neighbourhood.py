"""The solids and sides near a die, and which of them a point is over. All is as seen from above."""

import math

from dicesim.core.units import MM
from dicesim.physics.compiled.extensions import compiled
from dicesim.physics.compiled.state import (
    Body,
    Box,
    NearSolid,
    Neighbourhood,
    Side,
    Simulation,
    Solid,
    Terrain,
)
from dicesim.physics.compiled.vectors import Vector, clamped, dot, level_length, times

# A neighbourhood reaches this far beyond the die. More means longer lists, and less means more searches.
_MARGIN = 14 * MM
# It is made anew when only this much is left.
_LEAST_ROOM = 4 * MM
_FAR = 1e3
# Boards and launches have round figures, and a point exactly on a side is neither in nor out.
_OFF_ROUND = Vector(1.2345678e-10, 2.7182818e-10, 0.0)


@compiled
def room_to_move(sim: Simulation, body: Body) -> float:
    """How far the die may go before it could meet anything outside its neighbourhood."""
    around = body.neighbourhood
    room = around.room - level_length(body.position - around.centre)
    if room < _LEAST_ROOM:
        _find_nearby(sim.terrain, around, body.position + _OFF_ROUND, body.shape.radius)
        return around.room
    return room


@compiled
def _find_nearby(terrain: Terrain, around: Neighbourhood, centre: Vector, radius: float) -> None:
    around.centre, around.solids.count, around.sides.count = centre, 0, 0
    reach = (radius + _MARGIN) ** 2
    unlisted, floor = _FAR, -_FAR
    for index in range(terrain.solids.count):  # the highest come first
        solid = terrain.solids[index]
        if solid.highest < floor:
            break
        distance = _squared_distance_to_box(solid.box, centre)
        if distance < reach:
            near = around.solids[around.solids.count]
            near.solid = index
            distance = _list_sides(terrain, around, solid, near, reach)
            has_sides = near.end_side > near.first_side
            around.solids.count += has_sides or near.holds_centre
            if near.holds_centre and not has_sides and solid.normal.z == 1:
                floor = solid.highest
        unlisted = min(unlisted, distance)
    around.beneath = 0
    while around.beneath < around.solids.count - 1 and not around.solids[around.beneath].holds_centre:
        around.beneath += 1
    around.room = math.sqrt(unlisted) - radius


@compiled
def _list_sides(
    terrain: Terrain, around: Neighbourhood, solid: Solid, near: NearSolid, reach: float
) -> float:
    """Fill in `near`. `reach` and the result, which bounds the sides left out, are squared distances."""
    centre, sides = around.centre, around.sides
    near.first_side = sides.count
    nearest, unlisted, is_inside = _FAR, _FAR, False
    for group_index in range(solid.first_group, solid.end_group):
        group = terrain.groups[group_index]
        distance = _squared_distance_to_box(group.box, centre)
        if distance >= reach and not _meets_ray(group.box, centre):
            unlisted = min(unlisted, distance)
            continue
        for index in range(group.first_side, group.end_side):
            side = terrain.sides[index]
            is_inside ^= _crosses_ray(side, centre)
            distance = _squared_distance_to_side(side, centre)
            if distance < reach:
                sides[sides.count] = index
                sides.count += 1
                nearest = min(nearest, distance)
            else:
                unlisted = min(unlisted, distance)
    near.end_side, near.holds_centre = sides.count, is_inside
    near.distance = math.sqrt(min(nearest, unlisted))
    return unlisted


@compiled
def depth_within(terrain: Terrain, around: Neighbourhood, near: NearSolid, point: Vector) -> float:
    """How far a point under the die is inside a solid's outline, at least. It is negative outside."""
    point += _OFF_ROUND
    is_inside, nearest = near.holds_centre, _FAR
    for place in range(near.first_side, near.end_side):
        side = terrain.sides[around.sides[place]]
        is_inside ^= _crosses(side, around.centre, point)
        nearest = min(nearest, _squared_distance_to_side(side, point))
    return math.sqrt(nearest) if is_inside else -math.sqrt(nearest)


@compiled
def outline_meets(terrain: Terrain, solid: Solid, start: Vector, end: Vector) -> bool:
    """Whether any of a line, or of a single point, is inside an outline. It needs no neighbourhood."""
    start += _OFF_ROUND
    reach, is_inside = level_length(end - start) ** 2, False
    for group_index in range(solid.first_group, solid.end_group):
        group = terrain.groups[group_index]
        if _meets_ray(group.box, start) or _squared_distance_to_box(group.box, start) <= reach:
            for index in range(group.first_side, group.end_side):
                if _crosses(terrain.sides[index], start, end):
                    return True
                is_inside ^= _crosses_ray(terrain.sides[index], start)
    return is_inside


@compiled
def distance_to_outline(terrain: Terrain, solid: Solid, point: Vector) -> float:
    nearest = _FAR
    for group_index in range(solid.first_group, solid.end_group):
        group = terrain.groups[group_index]
        if _squared_distance_to_box(group.box, point) < nearest:
            for index in range(group.first_side, group.end_side):
                nearest = min(nearest, _squared_distance_to_side(terrain.sides[index], point))
    return math.sqrt(nearest)


@compiled
def distance_to_box(box: Box, point: Vector) -> float:
    return math.sqrt(_squared_distance_to_box(box, point))


@compiled
def share_along(side: Side, point: Vector) -> float:
    """Where a point is abreast of a side: 0 at its start and 1 at its end."""
    along, offset = side.end - side.start, point - side.start
    return (offset.x * along.x + offset.y * along.y) * side.inverse_squared_length


@compiled
def _squared_distance_to_side(side: Side, point: Vector) -> float:
    apart = point - side.start - (side.end - side.start) * clamped(share_along(side, point), 0.0, 1.0)
    return apart.x * apart.x + apart.y * apart.y


@compiled
def _squared_distance_to_box(box: Box, point: Vector) -> float:
    x = point.x - clamped(point.x, box.left, box.right)
    y = point.y - clamped(point.y, box.near, box.far)
    return x * x + y * y


@compiled
def _meets_ray(box: Box, point: Vector) -> bool:
    """The ray runs from `point` to the right. It crosses an outline an odd number of times from inside."""
    return (box.near <= point.y) & (point.y <= box.far) & (point.x <= box.right)


@compiled
def _crosses_ray(side: Side, point: Vector) -> bool:
    rises = side.end.y > point.y
    return (rises != (side.start.y > point.y)) & (rises == _is_left(side.start, side.end, point))


@compiled
def _crosses(side: Side, start: Vector, end: Vector) -> bool:
    straddles = _is_left(start, end, side.start) != _is_left(start, end, side.end)
    return straddles & (_is_left(side.start, side.end, start) != _is_left(side.start, side.end, end))


@compiled
def _is_left(start: Vector, end: Vector, point: Vector) -> bool:
    return (end.x - start.x) * (point.y - start.y) > (end.y - start.y) * (point.x - start.x)


@compiled
def corners_buried(sim: Simulation, body: Body, near: NearSolid) -> float:
    """How far the core's deepest corner is from the solid's top or outline."""
    solid, deepest = sim.terrain.solids[near.solid], 0.0
    for corner in body.shape.corners:
        point = body.position + times(body.rotation, corner)
        below = solid.offset - dot(solid.normal, point)
        if below > deepest:
            deepest = max(deepest, min(below, depth_within(sim.terrain, body.neighbourhood, near, point)))
    return deepest
