"""Finding all of one moment's contacts, and how long the dice are safe from anything else.

A die meets the tops of solids, their walls, meshes and other dice. Nearly every contact is a corner on a top.
"""

import math

from dicesim.core.arrays import Status
from dicesim.core.units import GRAVITY, MM
from dicesim.physics.compiled.extensions import (
    at_least,
    at_most,
    compiled,
    first_lane,
    in_lane,
    inlined,
    least,
    spread,
    where,
)
from dicesim.physics.compiled.gaps import (
    CORNER_SLACK,
    EDGE_SLACK,
    FASTEST_FALL,
    FEATURE_BITS,
    NEVER,
    STEP_TRAVELS,
    TINY,
    TOUCHING,
    Nearest,
    add_contact,
    approach_to,
    corner_feature,
    corner_times,
    extent,
    feature_at,
    is_new,
    is_outermost,
    least_opening,
    limit_by_hidden_pair,
    limit_time,
    nearest_on_edge,
    nearest_on_face,
    needs_contact,
    point_velocity,
    search_distance,
    set_solid,
    squared_distances,
    stretch_beside,
    surface_speed,
    time_at_rim,
    time_for_ball,
    time_to_close,
    time_to_plane,
    time_to_travel,
)
from dicesim.physics.compiled.mesh_contacts import find_mesh_contacts
from dicesim.physics.compiled.neighbourhood import depth_within, room_to_move, share_along
from dicesim.physics.compiled.state import NONE, Body, NearSolid, Side, Simulation
from dicesim.physics.compiled.vectors import (
    MOST_TURN,
    Vector,
    clamped,
    dot,
    dots,
    length,
    level_length,
    times,
    transposed_times,
)
from dicesim.physics.constants import IMPACT_SPEED, MOST_EXACT_DICE

# Even a die that falls straight down is looked at this often, in seconds.
_LONGEST_FLIGHT = 0.1

# Near a rim, a corner of the core that is further than this below a top is beside the solid, not in it.
_DEEPEST_IN_TOP = 0.3 * MM
# A corner that closes faster than this is bearing no weight.
_GRAZING_SPEED = IMPACT_SPEED / 4

# A wall's features. Those at its end are the next two after those at its start.
_FACE, _RIM, _UPRIGHT, _CORNER, _END_UPRIGHT, _END_CORNER = range(6)
# A corner of the core that is further than this behind a wall's face has gone round it or over it.
_DEEPEST_IN_WALL = 0.1 * MM
# Up to this rise over run, the point of a rim that is abreast of a die is within 5% as near as any.
_GENTLE_SLOPE = 0.3


@compiled
def find_contacts(sim: Simulation) -> None:
    """A resting die is a fixed obstacle, and costs nearly nothing, until one that is awake touches it."""
    fastest = speed = top_speed = TINY
    sim.awake.count, is_uneven = 0, False
    for body in sim.bodies:
        body.is_searched = body.status == Status.OFF_TABLE
        body.is_listed, body.is_against_die, body.first_contact, body.end_contact = False, False, 0, 0
        top_speed = max(top_speed, abs(body.velocity.x) + abs(body.velocity.y) + abs(body.velocity.z))
        if not body.at_rest:
            _wake(sim, body)
            is_uneven |= body.shape.unevenness > 0
            fastest, speed = max(fastest, body.turning), max(speed, level_length(body.velocity))
    limits = sim.limits
    sim.step = min(limits.step_time, limits.step_turn / fastest, STEP_TRAVELS * limits.travel / speed)
    # An uneven die's flight has no closed form, so it too is taken a small turn at a time.
    turn = 2 * limits.step_turn if is_uneven else MOST_TURN
    sim.clear_time, sim.contact_time = min(_LONGEST_FLIGHT, turn / fastest), NEVER
    sim.haste = sim.step if sim.awake.count > MOST_EXACT_DICE else 0.0
    sim.contacts.count = 0
    for index in sim.awake:
        body = sim.bodies[index]
        body.is_searched = True
        body.first_contact = sim.contacts.count
        _find_board_contacts(sim, body)
        body.end_contact = sim.contacts.count
        if sim.terrain.facets.count:
            find_mesh_contacts(sim, body)
            body.end_contact = sim.contacts.count
        if sim.bodies.count > 1:
            _find_neighbours(sim, body, top_speed)


@compiled
def _find_neighbours(sim: Simulation, body: Body, top_speed: float) -> None:
    """Most dice are too far off to matter, which is quickly told."""
    speed = -least_opening(sim, -length(body.velocity) - top_speed) + GRAVITY * sim.clear_time
    reach = body.shape.radius + sim.largest + speed * sim.clear_time + TOUCHING
    position = body.position
    for other in sim.bodies:
        apart = position - other.position
        if (dot(apart, apart) < reach * reach) & (not other.is_searched):
            found = sim.contacts.count
            _find_dice_contacts(sim, body, other)
            if sim.contacts.count > found:
                _wake(sim, other)


@compiled
def _wake(sim: Simulation, body: Body) -> None:
    if not body.is_listed:
        body.is_listed, sim.awake[sim.awake.count] = True, body.index
        sim.awake.count += 1


@compiled
def _find_board_contacts(sim: Simulation, body: Body) -> None:
    """The solid beneath comes first. It sets a short time, within which little else can be reached."""
    around, speed = body.neighbourhood, level_length(body.velocity) + TINY
    limit_time(sim, room_to_move(sim, body) / speed)
    count, lowest = around.solids.count, -NEVER
    for turn in range(count):
        near = around.solids[around.beneath - turn + (count if turn > around.beneath else 0)]
        solid = sim.terrain.solids[near.solid]
        if solid.highest < lowest:
            continue
        if not near.holds_centre:
            clearance = near.distance - level_length(body.position - around.centre) - body.shape.radius
            if clearance > speed * sim.clear_time + sim.limits.travel:
                continue
        if _find_top_contacts(sim, body, near):
            _find_wall_contacts(sim, body, near)
        elif solid.normal.z == 1:
            lowest = solid.highest  # the die stays above this, so nothing lower matters


@compiled
def _find_top_contacts(sim: Simulation, body: Body, near: NearSolid) -> bool:
    """Its corners. Says whether it may reach below the top beside the solid, and so meet its walls."""
    shape, solid = body.shape, sim.terrain.solids[near.solid]
    by_ball = time_for_ball(sim, body, solid.normal, solid.offset)
    if by_ball >= sim.clear_time:
        return False
    has_rim = near.end_side > near.first_side
    if has_rim and dot(solid.normal, body.position) - solid.offset < -shape.radius - _DEEPEST_IN_TOP:
        return True

    approach = approach_to(sim, body, solid.normal, solid.offset)
    deepest = -shape.padding - _DEEPEST_IN_TOP if has_rim else -NEVER
    later, reaches_beside = spread(NEVER), False
    for block in shape.corner_blocks:
        gaps, openings, soonest = corner_times(approach, block)
        beside = gaps < deepest
        soon = (soonest < sim.step) | (gaps < -TOUCHING) | ((gaps < TOUCHING) & (openings < IMPACT_SPEED))
        later = where(soon, later, at_most(soonest, later))
        reaches_beside |= beside != 0
        soon &= block.used & ~beside
        while soon:
            lane = first_lane(soon)
            reaches_beside |= not _meet_corner(sim, body, near, block.first + lane, in_lane(soonest, lane))
            soon &= soon - 1
    limit_time(sim, max(least(later), by_ball))
    return reaches_beside


@inlined
def _meet_corner(sim: Simulation, body: Body, near: NearSolid, corner: int, soonest: float) -> bool:
    """Says whether the corner is over the solid."""
    shape, solid = body.shape, sim.terrain.solids[near.solid]
    arm = times(body.rotation, shape.corners[corner]) - solid.normal * shape.padding
    gap = dot(solid.normal, body.position + arm) - solid.offset
    velocity = point_velocity(body, arm)
    opening = dot(solid.normal, velocity)
    if near.end_side > near.first_side:
        within = _depth_within(sim, body, near, body.position + arm - solid.normal * gap)
        if within < 0 or within + shape.padding + TOUCHING < -gap:
            arrives = time_to_travel(sim, 2 * TOUCHING + abs(within), surface_speed(body))
            limit_time(sim, max(soonest, arrives))  # it may yet get over the solid, and land
            return False
        speed = abs(velocity.x) + abs(velocity.y)  # at least its speed over the top
        if opening < -_GRAZING_SPEED:
            # As a face slides off a rim, its last corner comes down to the top just as the top ends.
            sinks = time_to_close(gap + TOUCHING, opening, FASTEST_FALL + body.turning**2 * shape.core_radius)
            can_leave = speed * sinks > within
            if can_leave and _depth_within(sim, body, near, body.position + arm + velocity * sinks) < 0:
                limit_time(sim, sinks)
                return False
        if speed * sim.clear_time > within + sim.limits.travel:  # it could slide far past the rim
            limit_time(sim, (within + sim.limits.travel) / speed)
    if needs_contact(sim, gap, opening, soonest):
        key = -((near.solid << FEATURE_BITS) + corner_feature(corner)) - 1  # those of walls are positive
        set_solid(sim, add_contact(sim, body, key, solid.normal, arm, gap, opening), near.solid)
    return True


@compiled
def _depth_within(sim: Simulation, body: Body, near: NearSolid, point: Vector) -> float:
    """With no search, if the point is clearly on the same side as the neighbourhood's centre."""
    spare = near.distance - level_length(point - body.neighbourhood.centre)
    if spare > 2 * sim.limits.travel:
        return spare if near.holds_centre else -spare
    return depth_within(sim.terrain, body.neighbourhood, near, point)


@compiled
def _find_wall_contacts(sim: Simulation, body: Body, near: NearSolid) -> None:
    """The nearest wall comes first. Most of the others are behind it, as is the far side of a peg."""
    sides, first, least_squared = body.neighbourhood.sides, NONE, _reach_of(sim, body) ** 2
    for place in range(near.first_side, near.end_side):
        side = sim.terrain.sides[sides[place]]
        apart = body.position - _nearest_on_wall(side, body.position)
        if side.is_wall & (dot(apart, apart) < least_squared):
            first, least_squared = place, dot(apart, apart)
    if first == NONE:
        return
    normal, behind = _meet_wall(sim, body, sim.terrain.sides[sides[first]])
    for place in range(near.first_side, near.end_side):
        side = sim.terrain.sides[sides[place]]
        if side.is_wall and place != first and max(dot(normal, side.start), dot(normal, side.end)) > behind:
            _meet_wall(sim, body, side)


@compiled
def _reach_of(sim: Simulation, body: Body) -> float:
    """How far from its centre the die could touch anything, in the time that is clear."""
    speed = -least_opening(sim, -length(body.velocity))
    return body.shape.radius + (speed + GRAVITY / 2 * sim.clear_time) * sim.clear_time


@compiled
def _nearest_on_wall(side: Side, point: Vector) -> Vector:
    """Exactly so, except over a gently sloping rim, where the point abreast is near enough."""
    along = side.end - side.start
    on_rim = side.start + along * clamped(share_along(side, point), 0.0, 1.0)
    if along.z * along.z * side.inverse_squared_length > _GENTLE_SLOPE**2 and point.z > on_rim.z:
        on_rim = side.start + along * clamped(dot(point - side.start, along) / dot(along, along), 0.0, 1.0)
    return Vector(on_rim.x, on_rim.y, min(on_rim.z, point.z))


@compiled
def _meet_wall(sim: Simulation, body: Body, side: Side) -> tuple[Vector, float]:
    """Gives a plane, as its normal and offset, behind which nothing can now be met in the clear time.

    Most often a plane square to the way from the wall to the die's centre lies between the two.
    """
    shape, apart = body.shape, body.position - _nearest_on_wall(side, body.position)
    if dot(apart, apart) > _reach_of(sim, body) ** 2:
        return apart, -NEVER
    normal = apart * (1 / (length(apart) + TINY))
    offset = max(dot(normal, side.start), dot(normal, side.end))
    clear = time_for_ball(sim, body, normal, offset)
    if clear < sim.clear_time:
        clear = max(clear, time_to_plane(shape, approach_to(sim, body, normal, offset)))
        if clear < min(sim.step, sim.clear_time):
            speed = surface_speed(body)
            beyond = _search_wall(sim, body, side, search_distance(sim, speed) + shape.padding)
            clear = max(clear, time_to_travel(sim, beyond - shape.padding, speed))
            span = extent(shape, transposed_times(body.rotation, -normal))
            offset = dot(normal, body.position) - span - beyond
        limit_time(sim, clear)
    return normal, offset + TINY


@compiled
def _search_wall(sim: Simulation, body: Body, side: Side, reach: float) -> float:
    """A wall has a face, a rim along its top, and an upright and a corner at its start.

    Like those that it calls, it gives the least distance of the features that were out of `reach`.
    """
    shape = body.shape
    beyond, sim.tried.count = _meet_face(sim, body, side, reach), 0
    to_rim = min(side.start.z, side.end.z) - body.position.z - shape.core_radius
    if to_rim < reach:
        to_rim = _meet_segment(sim, body, side, _RIM, side.start, side.end - side.start, reach)
    beyond = min(beyond, to_rim)
    for end in range(1 + side.ends_walls):
        corner = side.end if end else side.start
        if level_length(corner - body.position) < shape.core_radius + reach:
            beyond = min(beyond, _meet_end(sim, body, side, end, reach))
        else:
            beyond = min(beyond, level_length(corner - body.position) - shape.core_radius)
    return beyond


@compiled
def _meet_face(sim: Simulation, body: Body, side: Side, reach: float) -> float:
    """The die's corners against the wall's face."""
    shape, rotation = body.shape, body.rotation
    centre, along = body.position - side.start, side.end - side.start
    if dot(side.outward, centre) <= 0:
        return NEVER
    outward = transposed_times(rotation, side.outward)
    abreast = transposed_times(rotation, Vector(along.x, along.y, 0.0) * side.inverse_squared_length)
    beyond = NEVER
    for block in shape.corner_blocks:
        distances = dots(block.points, outward) + dot(side.outward, centre)
        shares = dots(block.points, abreast) + share_along(side, body.position)
        below_rim = shares * along.z - dots(block.points, rotation.z) - centre.z
        facing = (shares > 0.0) & (shares < 1.0) & (below_rim > 0.0) & (distances > -_DEEPEST_IN_WALL)
        facing &= below_rim + distances > 0.0  # or else the shorter way out is through the top
        beyond = min(beyond, least(where(facing, distances, NEVER)))
        close = facing & (distances < reach) & block.used
        while close:
            corner = block.first + first_lane(close)
            point = shape.corners[corner]
            distance = dot(outward, point) + dot(side.outward, centre)
            nearest = Nearest(point, outward, distance, corner_feature(corner), 0.0)
            _meet_feature(sim, body, side, _FACE, nearest)
            close &= close - 1
    return max(beyond, reach)


@compiled
def _meet_end(sim: Simulation, body: Body, side: Side, end: int, reach: float) -> float:
    """The upright against the die's edges, and the rim's corner against its faces."""
    corner, radius = side.end if end else side.start, body.shape.radius
    top = min(corner.z, body.position.z + 2 * radius)
    start, down = Vector(corner.x, corner.y, top), Vector(0.0, 0.0, -4 * radius)
    beyond = _meet_segment(sim, body, side, _UPRIGHT + 2 * end, start, down, reach)
    away = length(corner - body.position) - body.shape.core_radius
    if away > reach:
        return min(beyond, away)
    nearest = nearest_on_face(body.shape, transposed_times(body.rotation, corner - body.position))
    if nearest.distance < reach:
        _meet_feature(sim, body, side, _CORNER + 2 * end, nearest)
    return min(beyond, max(nearest.distance, reach))


@compiled
def _meet_segment(
    sim: Simulation, body: Body, side: Side, feature: int, start: Vector, along: Vector, reach: float
) -> float:
    """The die's edges against the rim, or against an upright."""
    shape = body.shape
    start, along = stretch_beside(body, start, along)
    beyond = NEVER
    for block in shape.edge_blocks:
        distances, shares, others = squared_distances(block, start, along)
        beyond = min(beyond, least(distances))
        close = (distances < reach * reach) & block.used
        while close:
            lane, close = first_lane(close), close & (close - 1)
            edge, share, other = block.first + lane, in_lane(shares, lane), in_lane(others, lane)
            met = feature if 0 < other < 1 else _END_CORNER if other else _CORNER
            is_own = met == feature or (feature == _RIM and (other == 0 or side.ends_walls))
            if is_own and is_new(sim, (met << FEATURE_BITS) + feature_at(shape, edge, share)):
                _meet_feature(sim, body, side, met, nearest_on_edge(shape, edge, start, along, share, other))
    return max(math.sqrt(beyond), reach)


@compiled
def _meet_feature(sim: Simulation, body: Body, side: Side, feature: int, nearest: Nearest) -> None:
    shape = body.shape
    normal = times(body.rotation, nearest.normal)
    arm = times(body.rotation, nearest.point) - normal * shape.padding
    gap, opening = nearest.distance - shape.padding, dot(normal, point_velocity(body, arm))
    slack = CORNER_SLACK if nearest.feature % 3 == 0 and feature == _RIM else EDGE_SLACK
    if feature != _FACE and (
        _lean(side, feature, normal) > slack or not is_outermost(shape, nearest.point, -nearest.normal)
    ):
        limit_by_hidden_pair(sim, body, gap, opening)
        return
    key = ((8 * side.index + feature) << FEATURE_BITS) + nearest.feature
    if needs_contact(sim, gap, opening, time_at_rim(sim, body, gap, opening)):
        set_solid(sim, add_contact(sim, body, key, normal, arm, gap, opening), side.solid)


@compiled
def _lean(side: Side, feature: int, normal: Vector) -> float:
    """The most that a push from an edge or a corner leans over the surface. Above 0, it is impossible."""
    if feature == _RIM:
        return max(dot(normal, side.across_top), dot(normal, side.across_wall))
    along = (side.end - side.start) * math.sqrt(side.inverse_squared_length)
    one, other = (along, side.before) if feature < _END_UPRIGHT else (-along, side.after)
    lean = max(dot(normal, one), dot(normal, other))
    if feature in (_CORNER, _END_CORNER):
        return max(lean, -normal.z, dot(normal, side.across_top) if _is_hollow(side, other) else -1.0)
    return NEVER if _is_hollow(side, other) else lean


@compiled
def _is_hollow(side: Side, neighbour: Vector) -> bool:
    """Whether the outline is straight, or bends outward, where the side meets the one along `neighbour`."""
    return dot(side.outward, neighbour) > -1e-9


@compiled
def _find_dice_contacts(sim: Simulation, body: Body, other: Body) -> None:
    """Corners against faces, and edges against edges."""
    shape, apart = body.shape, body.position - other.position
    radii, paddings = shape.radius + other.shape.radius, shape.padding + other.shape.padding
    distance = length(apart) + TINY
    axis, relative = apart * (1 / distance), body.velocity - other.velocity
    opening, clear = least_opening(sim, dot(axis, relative)), 0.0
    if distance > radii:
        clear = time_to_close(distance - radii, opening, GRAVITY)
    if clear < min(sim.step, sim.clear_time):
        ahead, its_ahead = transposed_times(body.rotation, -axis), transposed_times(other.rotation, axis)
        span, its_span = extent(shape, ahead), extent(other.shape, its_ahead)
        gap = distance - paddings - span - its_span
        turning = (body.turning + other.turning) * max(shape.core_radius, other.shape.core_radius)
        if gap > 0:
            clear = max(clear, time_to_close(gap, opening - turning, GRAVITY))
        if clear < min(sim.step, sim.clear_time):
            speed = length(relative) + turning
            reach = search_distance(sim, speed)
            _meet_die_corners(sim, body, other, its_ahead * distance, span, reach + paddings)
            _meet_die_corners(sim, other, body, ahead * distance, its_span, reach + paddings)
            _meet_die_edges(sim, body, other, its_ahead * distance, span, reach + paddings)
            clear = max(clear, time_to_travel(sim, reach, speed))
    limit_time(sim, clear)


@compiled
def _in_frame(body: Body, other: Body, point: Vector) -> Vector:
    """A point of `other`, as `body` sees it."""
    return transposed_times(body.rotation, other.position - body.position + times(other.rotation, point))


@compiled
def _meet_die_corners(
    sim: Simulation, body: Body, other: Body, centre: Vector, span: float, reach: float
) -> None:
    """The corners of `other` against the faces of `body`, which it sees at `centre`, coming `span` nearer."""
    least_height = dot(centre, centre) - (span + reach) * length(centre)
    for block in other.shape.corner_blocks:
        close = (dots(block.points, centre) > least_height) & block.used
        while close:
            index, close = block.first + first_lane(close), close & (close - 1)
            corner = other.shape.corners[index]
            if dot(corner - centre, corner - centre) < (body.shape.core_radius + reach) ** 2:
                nearest = nearest_on_face(body.shape, _in_frame(body, other, corner))
                if nearest.distance < reach:
                    _meet_die(sim, body, other, nearest, corner, corner_feature(index))


@compiled
def _meet_die_edges(
    sim: Simulation, body: Body, other: Body, centre: Vector, span: float, reach: float
) -> None:
    least_height, sim.tried.count = dot(centre, centre) - (span + reach) * length(centre), 0
    for block in other.shape.edge_blocks:
        heights = dots(block.starts, centre) + at_least(dots(block.alongs, centre), 0.0)
        close = (heights > least_height) & block.used
        while close:
            _meet_die_edge(sim, body, other, block.first + first_lane(close), reach)
            close &= close - 1


@inlined
def _meet_die_edge(sim: Simulation, body: Body, other: Body, index: int, reach: float) -> None:
    """One edge of `other` against those of `body`."""
    shape, its = body.shape, other.shape.edges[index]
    start = _in_frame(body, other, its.start)
    along = transposed_times(body.rotation, times(other.rotation, its.along))
    for block in shape.edge_blocks:
        distances, shares, others = squared_distances(block, start, along)
        close = (distances < reach * reach) & block.used
        while close:
            lane, close = first_lane(close), close & (close - 1)
            edge, share, its_share = block.first + lane, in_lane(shares, lane), in_lane(others, lane)
            feature = feature_at(other.shape, index, its_share)
            if is_new(sim, (feature << FEATURE_BITS) + feature_at(shape, edge, share)):
                nearest = nearest_on_edge(shape, edge, start, along, share, its_share)
                _meet_die(sim, body, other, nearest, its.start + its.along * nearest.share, feature)


@compiled
def _meet_die(
    sim: Simulation, body: Body, other: Body, nearest: Nearest, other_point: Vector, other_feature: int
) -> None:
    shape, its = body.shape, other.shape
    normal, gap = times(body.rotation, nearest.normal), nearest.distance - (shape.padding + its.padding)
    # Both are pushed at one point, halfway between them, which keeps their angular momentum.
    arm = times(body.rotation, nearest.point) - normal * (
        (nearest.distance + (shape.padding - its.padding)) / 2
    )
    other_arm = body.position + arm - other.position
    opening = dot(normal, point_velocity(body, arm) - point_velocity(other, other_arm))
    if not (
        is_outermost(shape, nearest.point, -nearest.normal)
        and is_outermost(its, other_point, transposed_times(other.rotation, normal))
    ):
        limit_by_hidden_pair(sim, body, gap, opening)
        limit_by_hidden_pair(sim, other, gap, opening)
        return
    turning, speed = body.turning + other.turning, length(body.velocity - other.velocity)
    pull = GRAVITY + turning * (turning * max(shape.core_radius, its.core_radius) + 2 * speed)
    soonest = time_to_close(gap, least_opening(sim, opening), pull)
    key = (other_feature << FEATURE_BITS) + nearest.feature
    if needs_contact(sim, gap, opening, soonest):
        contact = add_contact(sim, body, key, normal, arm, gap, opening)
        contact.solid, contact.other_die, contact.other_arm = NONE, other.index, other_arm
        contact.friction, contact.restitution = shape.friction, shape.restitution
