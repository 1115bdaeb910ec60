"""One die against another: corners against faces, and edges against edges."""

from dicesim.core.units import GRAVITY
from dicesim.physics.compiled.features import (
    FEATURE_BITS,
    Nearest,
    corner_feature,
    edge_feature,
    extent,
    is_outermost,
    nearest_on_edge,
    nearest_on_face,
    squared_distances,
)
from dicesim.physics.compiled.gaps import (
    TINY,
    add_contact,
    is_listed,
    least_opening,
    limit_by_hidden_pair,
    limit_time,
    needs_contact,
    point_velocity,
    search_distance,
    time_to_close,
    time_to_travel,
)
from dicesim.physics.compiled.jit import compiled
from dicesim.physics.compiled.lanes import first_lane
from dicesim.physics.compiled.state import NONE, Body, Simulation
from dicesim.physics.compiled.vectors import Vector, clamped, dot, length, times, transposed_times


@compiled
def find_dice_contacts(sim: Simulation, body: Body, other: Body) -> None:
    shape, apart = sim.shape, body.position - other.position
    distance = length(apart) + TINY
    axis, relative = apart * (1 / distance), body.velocity - other.velocity
    opening, clear = least_opening(sim, dot(axis, relative)), 0.0
    if distance > 2 * shape.radius:
        clear = time_to_close(distance - 2 * shape.radius, opening, GRAVITY)
    if clear < min(sim.step, sim.clear_time):
        gap = distance - 2 * shape.padding - extent(shape, transposed_times(other.rotation, axis))
        gap -= extent(shape, transposed_times(body.rotation, -axis))
        turning = (body.turning + other.turning) * shape.core_radius
        if gap > 0:
            clear = max(clear, time_to_close(gap, opening - turning, GRAVITY))
        if clear < min(sim.step, sim.clear_time):
            speed = length(relative) + turning
            reach = search_distance(sim, speed)
            _meet_corners(sim, body, other, reach + 2 * shape.padding)
            _meet_corners(sim, other, body, reach + 2 * shape.padding)
            _meet_edges(sim, body, other, reach + 2 * shape.padding)
            clear = max(clear, time_to_travel(sim, reach, speed))
    limit_time(sim, clear)


@compiled
def _in_frame(body: Body, other: Body, point: Vector) -> Vector:
    """A point of `other`, as `body` sees it."""
    return transposed_times(body.rotation, other.position - body.position + times(other.rotation, point))


@compiled
def _meet_corners(sim: Simulation, body: Body, other: Body, reach: float) -> None:
    """The corners of `other` against the faces of `body`."""
    shape = sim.shape
    centre = transposed_times(other.rotation, body.position - other.position)
    for index in range(shape.corners.count):
        corner = shape.corners[index]
        if dot(corner - centre, corner - centre) < (shape.core_radius + reach) ** 2:
            nearest = nearest_on_face(shape, _in_frame(body, other, corner))
            if nearest.distance < reach:
                _meet(sim, body, other, nearest, corner, corner_feature(index))


@compiled
def _meet_edges(sim: Simulation, body: Body, other: Body, reach: float) -> None:
    shape = sim.shape
    centre = transposed_times(other.rotation, body.position - other.position)
    for index in range(shape.edges.count):
        edge = shape.edges[index]
        share = clamped(dot(centre - edge.start, edge.along) / dot(edge.along, edge.along), 0.0, 1.0)
        if length(edge.start + edge.along * share - centre) > shape.core_radius + reach:
            continue
        start = _in_frame(body, other, edge.start)
        along = transposed_times(body.rotation, times(other.rotation, edge.along))
        for block in shape.edge_blocks:
            close = (squared_distances(block, start, along) < reach * reach) & block.used
            while close:
                nearest = nearest_on_edge(shape, block.first + first_lane(close), start, along)
                close &= close - 1
                feature = edge_feature(index)
                if nearest.share == 0 or nearest.share == 1:
                    feature = corner_feature(edge.end_corner if nearest.share else edge.start_corner)
                _meet(sim, body, other, nearest, edge.start + edge.along * nearest.share, feature)


@compiled
def _meet(
    sim: Simulation, body: Body, other: Body, nearest: Nearest, other_point: Vector, other_feature: int
) -> None:
    shape = sim.shape
    normal, gap = times(body.rotation, nearest.normal), nearest.distance - 2 * shape.padding
    # Both are pushed at one point, halfway between them, which keeps their angular momentum.
    arm = times(body.rotation, nearest.point) - normal * (nearest.distance / 2)
    other_arm = body.position + arm - other.position
    opening = dot(normal, point_velocity(body, arm) - point_velocity(other, other_arm))
    if not (
        is_outermost(shape, nearest.point, -nearest.normal)
        and is_outermost(shape, other_point, transposed_times(other.rotation, normal))
    ):
        limit_by_hidden_pair(sim, gap, opening)
        return
    turning, speed = body.turning + other.turning, length(body.velocity - other.velocity)
    pull = GRAVITY + turning * (turning * shape.core_radius + 2 * speed)
    soonest = time_to_close(gap, least_opening(sim, opening), pull)
    key = (other_feature << FEATURE_BITS) + nearest.feature
    if not is_listed(sim, body, other.index, key) and needs_contact(sim, gap, opening, soonest):
        contact = add_contact(sim, body, key, normal, arm, gap, opening)
        contact.solid, contact.other_die, contact.other_arm = NONE, other.index, other_arm
        contact.friction, contact.restitution = shape.friction, shape.restitution
