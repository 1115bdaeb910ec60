"""The gaps around a die: the nearest points, the soonest that each could close, and which are contacts.

A pair of features that cannot meet within a step only limits time. Flying that long passes through nothing.
"""

import math
from typing import NamedTuple

from dicesim.core.units import GRAVITY, MM
from dicesim.physics.compiled.extensions import (
    Lanes,
    at_least,
    at_most,
    compiled,
    first_lane,
    greatest,
    inlined,
    least,
    square_root,
    where,
)
from dicesim.physics.compiled.state import (
    NONE,
    Body,
    Contact,
    CornerBlock,
    Edge,
    EdgeBlock,
    Shape,
    Simulation,
)
from dicesim.physics.compiled.vectors import (
    MOST_TURN,
    ZERO,
    Vector,
    Vectors,
    clamped,
    cross,
    dot,
    dots,
    length,
    transposed_times,
)
from dicesim.physics.constants import IMPACT_SPEED

NEVER = 1e9
# Stands in for no speed and no acceleration, so that nothing is divided by zero.
TINY = 1e-9
# Things this close touch. Each flight ends short of an impact, so some tolerance is needed to reach one.
TOUCHING = 0.01 * MM
# A contact is left at whatever gap it has within this of none. Chasing the solver's own small errors
# would set a leaning die rocking for ever.
SEATED = 0.002 * MM
# In a crowd, an impact comes early by no more than this share of `Limits.travel`.
_EARLY_SHARE = 0.25
# A point of a toppling die falls faster than a free one, but gravity gives it no more than this.
FASTEST_FALL = 3 * GRAVITY
# In a step a contact can turn gravity any way, and the far side of a toppling die outruns a falling one.
STEP_PULL = 1.5 * GRAVITY
# A step takes a die no further than this many of `Limits.travel`. A long step damps the rocking of a fast
# slide, which decides whether the die will tumble.
STEP_TRAVELS = 3
# Over a flight's turn of at most MOST_TURN, a corner's circle stays above a parabola with this share of its
# first upward bend, less this share of its upward speed times the spin. They come from the sine's series.
_LEAST_BEND, _MOST_FADE = 1 - MOST_TURN**2 / 12, MOST_TURN / 3


class Approach(NamedTuple):
    """A die's motion toward a plane. Each pair is a part for the centre, and one to dot with a corner."""

    gap: float
    normal: Vector
    opening: float  # how fast the gap grows
    swing: Vector
    pull: float  # the most that anything but a steady spin accelerates it toward the plane
    bend: Vector  # away from the plane
    fade: float


@compiled
def time_to_close(gap: float, opening: float, pull: float) -> float:
    """When `gap + opening t - pull t² / 2` comes down to 0. `pull` must be above 0."""
    return (opening + math.sqrt(opening * opening + 2 * pull * max(gap, 0.0))) * (1 / pull)


@compiled
def least_opening(sim: Simulation, opening: float) -> float:
    """After a step, velocities are behind the clock, and a gap may be closing faster than they say."""
    return opening - STEP_PULL * sim.lag


@compiled
def time_to_travel(sim: Simulation, distance: float, speed: float) -> float:
    """For a point that has `speed`, and may be falling."""
    return time_to_close(distance, least_opening(sim, -speed), GRAVITY)


@compiled
def surface_speed(body: Body) -> float:
    """No point of the core is faster."""
    return length(body.velocity) + body.turning * body.shape.core_radius


@compiled
def limit_time(sim: Simulation, seconds: float) -> None:
    sim.clear_time = min(sim.clear_time, seconds)


@compiled
def time_for_ball(sim: Simulation, body: Body, normal: Vector, offset: float) -> float:
    """However it turns, a die cannot reach a plane before a ball of its radius would."""
    gap = dot(normal, body.position) - offset - body.shape.radius
    if gap < sim.limits.travel:  # too little to be worth a square root
        return 0.0
    return time_to_close(gap, least_opening(sim, dot(normal, body.velocity)), GRAVITY)


@inlined
def approach_to(sim: Simulation, body: Body, normal: Vector, offset: float) -> Approach:
    """Toward the plane on which dot(normal, point) is `offset`, from the side that `normal` points to."""
    shape, swing = body.shape, cross(normal, body.spin)
    return Approach(
        dot(normal, body.position) - offset - shape.padding,
        transposed_times(body.rotation, normal),
        least_opening(sim, dot(normal, body.velocity)),
        transposed_times(body.rotation, swing),
        (STEP_PULL if sim.lag else GRAVITY) + body.turning**2 * shape.unevenness * shape.core_radius,
        transposed_times(body.rotation, cross(swing, body.spin)),
        body.turning * _MOST_FADE,
    )


@inlined
def corner_times(approach: Approach, block: CornerBlock) -> tuple[Lanes, Lanes, Lanes]:
    """Each corner's gap, how fast that grows, and the soonest that it could close."""
    gaps = dots(block.points, approach.normal) + approach.gap
    swing, bend = dots(block.points, approach.swing), dots(block.points, approach.bend)
    pull = at_least(swing, 0.0) * approach.fade + approach.pull - at_most(bend, bend * _LEAST_BEND)
    opening, doubled = swing + approach.opening, at_least(gaps, 0.0) * 2.0
    both = square_root(at_least(opening * opening + doubled * pull, 0.0)) + at_least(opening, opening * -1.0)
    # The two forms of a quadratic's root, each where it loses no digits.
    is_leaving = opening > 0.0
    return gaps, opening, where(is_leaving, both, doubled) / at_least(where(is_leaving, pull, both), TINY)


@compiled
def time_to_plane(shape: Shape, approach: Approach) -> float:
    """0 if the die is not wholly in front of the plane."""
    soonest = NEVER
    for block in shape.corner_blocks:
        gaps, _, times = corner_times(approach, block)
        if gaps < 0.0:
            return 0.0
        soonest = min(soonest, least(times))
    return soonest


@compiled
def point_velocity(body: Body, arm: Vector) -> Vector:
    return body.velocity + cross(body.spin, arm)


@compiled
def search_distance(sim: Simulation, speed: float) -> float:
    """Within what gap to look for contacts with a wall or a die."""
    seconds = min(sim.step, max(sim.clear_time, sim.haste))
    return min((speed + 2 * GRAVITY * sim.step) * seconds, sim.limits.travel) + 2 * TOUCHING


@compiled
def has_arrived(sim: Simulation, gap: float, opening: float) -> bool:
    """Whether a point can take part in an impact now."""
    return gap < TOUCHING or gap < min(-opening * sim.haste, _EARLY_SHARE * sim.limits.travel)


@compiled
def needs_contact(sim: Simulation, gap: float, opening: float, soonest: float) -> bool:
    """Whether a pair of features goes on the list. If not, no flight or step outlasts `soonest`."""
    is_arriving = not has_arrived(sim, gap, opening) and opening < -IMPACT_SPEED
    # One that is about to lift off still takes its part of an impact elsewhere.
    is_near = soonest < sim.step or (gap < TOUCHING and opening < IMPACT_SPEED)
    if is_arriving or not is_near or sim.contacts.count == sim.contacts.capacity:
        limit_time(sim, soonest)
        return False
    sim.contact_time = min(sim.contact_time, soonest)
    return True


@compiled
def limit_by_hidden_pair(sim: Simulation, body: Body, gap: float, opening: float) -> None:
    """For features that cannot push each other as they lie, but may once the die has turned a little."""
    if opening < 0:
        limit_time(sim, (max(gap, 0.0) + TOUCHING) / -opening)
    if body.shape.has_acute_edges:
        # Falling takes a point further in a step than thin padding allows, and a tip soon passes a rim.
        room = max(gap, 0.0) + body.shape.padding / 2
        limit_time(sim, time_to_close(room, min(opening, 0.0), FASTEST_FALL))


@compiled
def is_new(sim: Simulation, key: int) -> bool:
    """Whether a search has yet to try a pair of features. A corner is found for each edge that ends in it."""
    for tried in sim.tried:
        if tried == key:
            return False
    if sim.tried.count < sim.tried.capacity:
        sim.tried[sim.tried.count] = key
        sim.tried.count += 1
    return True


@compiled
def add_contact(
    sim: Simulation, body: Body, key: int, normal: Vector, arm: Vector, gap: float, opening: float
) -> Contact:
    """The caller goes on to say what it is with."""
    contact = sim.contacts[sim.contacts.count]
    sim.contacts.count += 1
    contact.die, contact.key, contact.normal, contact.arm = body.index, key, normal, arm
    contact.gap, contact.opening = gap, opening
    return contact


@compiled
def set_solid(sim: Simulation, contact: Contact, index: int) -> None:
    solid = sim.terrain.solids[index]
    contact.solid, contact.other_die, contact.other_arm = index, NONE, ZERO
    contact.friction, contact.restitution = solid.friction, solid.restitution


# --- The nearest points of a die's core and a point or a segment. All is in the die's own frame.
# A feature is a corner, an edge or a face. Each has a number, which goes into the key of its contacts.

# How far a push may lean out of the directions in which an edge or a corner is outermost, in radians.
# Some slack gives a face that is nearly flat on something all of its contacts at once.
_SUPPORT_SLACK = 0.03
# Segments are parallel if the square of the sine between them is less.
_PARALLEL = 1e-8
# As a share of the die's radius, a little over the rounding of a lane.
_ROUNDING = 1e-6
FEATURE_BITS = 20


class Nearest(NamedTuple):
    point: Vector  # on the core
    normal: Vector  # from the other thing toward the core
    distance: float  # negative if they have crossed
    feature: int
    share: float  # how far along the segment its own nearest point is, from 0 to 1


@compiled
def corner_feature(corner: int) -> int:
    return 3 * corner


@compiled
def _edge_feature(edge: int) -> int:
    return 3 * edge + 1


@compiled
def _face_feature(face: int) -> int:
    return 3 * face + 2


@compiled
def feature_at(shape: Shape, edge: int, share: float) -> int:
    """An edge, or the corner at either end."""
    if 0 < share < 1:
        return _edge_feature(edge)
    return corner_feature(shape.edges[edge].end_corner if share else shape.edges[edge].start_corner)


@compiled
def extent(shape: Shape, direction: Vector) -> float:
    """How far the core reaches along a unit vector."""
    farthest = 0.0
    for block in shape.corner_blocks:
        farthest = max(farthest, greatest(dots(block.points, direction)))
    return farthest


@compiled
def is_outermost(shape: Shape, point: Vector, direction: Vector) -> bool:
    return extent(shape, direction) - dot(point, direction) <= _SUPPORT_SLACK * shape.core_radius


@compiled
def _outermost_face(shape: Shape, point: Vector) -> tuple[int, float]:
    """The face whose plane a point is farthest beyond, and how far. Inside the core, that is negative."""
    face, beyond = 0, -NEVER
    for block in shape.face_blocks:
        heights = dots(block.normals, point) - block.depths
        highest = greatest(heights)
        if highest > beyond:
            face, beyond = block.first + first_lane(~(heights < highest)), highest
    return face, beyond


@compiled
def nearest_on_face(shape: Shape, point: Vector) -> Nearest:
    """The distance is `NEVER` if an edge or a corner is nearer than any face."""
    index, _ = _outermost_face(shape, point)
    face = shape.faces[index]
    distance = dot(face.normal, point) - face.depth
    foot = point - face.normal * distance
    if _outermost_face(shape, foot)[1] > _ROUNDING * shape.core_radius:
        distance = NEVER
    return Nearest(foot, -face.normal, distance, _face_feature(index), 0.0)


@inlined
def squared_distances(block: EdgeBlock, start: Vector, along: Vector) -> tuple[Lanes, Lanes, Lanes]:
    """From each edge to a segment, with how far along each of the two they come nearest."""
    edges, squared = block.alongs, dot(along, along)
    apart = Vectors(block.starts.x - start.x, block.starts.y - start.y, block.starts.z - start.z)
    alike, on_segment = dots(edges, along), dots(apart, along)
    on_edge = edges.x * apart.x + edges.y * apart.y + edges.z * apart.z
    both = block.squared_lengths * squared
    skew = at_least(both - alike * alike, both * _ROUNDING)
    share = at_most(at_least((alike * on_segment - on_edge * squared) / skew, 0.0), 1.0)
    other = at_most(at_least((alike * share + on_segment) * (1 / squared), 0.0), 1.0)
    share = at_most(at_least((alike * other - on_edge) / block.squared_lengths, 0.0), 1.0)
    x = apart.x + edges.x * share - other * along.x
    y = apart.y + edges.y * share - other * along.y
    z = apart.z + edges.z * share - other * along.z
    return x * x + y * y + z * z, share, other


@compiled
def nearest_on_edge(
    shape: Shape, index: int, start: Vector, along: Vector, share: float, other: float
) -> Nearest:
    """The shares from `squared_distances` serve, unless neither is at an end."""
    edge = shape.edges[index]
    if 0 < share < 1 and 0 < other < 1:
        share, other = _nearest_shares(edge, start, along)
    point = edge.start + edge.along * share
    apart, square = point - start - along * other, cross(edge.along, along)
    if 0 < share < 1 and 0 < other < 1 and dot(square, square) > _PARALLEL * _squared_lengths(edge, along):
        normal = square * ((-1 if dot(square, point) > 0 else 1) / length(square))
        distance = dot(apart, normal)
        if distance < 0 and not _passes_beneath(shape, point - apart, start, along):
            normal, distance = -normal, -distance  # it passes beside the edge, not beneath it
        return Nearest(point, normal, distance, _edge_feature(index), other)
    distance = length(apart)
    normal = apart * (1 / distance) if distance else point * (-1 / length(point))
    return Nearest(point, normal, distance, feature_at(shape, index, share), other)


@compiled
def _passes_beneath(shape: Shape, nearest: Vector, start: Vector, along: Vector) -> bool:
    """Whether a segment goes through the core, given its `nearest` point to an edge that it is behind."""
    if _outermost_face(shape, nearest)[1] <= _ROUNDING * shape.core_radius:
        return True
    if not shape.has_acute_edges:
        return False
    # Behind an acute edge, that point can be out through the far face.
    enters, leaves = 0.0, 1.0
    for face in shape.faces:
        beyond, rate = dot(face.normal, start) - face.depth, dot(face.normal, along)
        if rate < 0:
            enters = max(enters, -beyond / rate)
        elif rate > 0:
            leaves = min(leaves, -beyond / rate)
        elif beyond > 0:
            return False
    return enters < leaves


@compiled
def _squared_lengths(edge: Edge, along: Vector) -> float:
    return dot(edge.along, edge.along) * dot(along, along)


@inlined
def _nearest_shares(edge: Edge, start: Vector, along: Vector) -> tuple[float, float]:
    """How far along the edge, and along the segment, they come nearest."""
    apart, squared, alike = edge.start - start, dot(along, along), dot(edge.along, along)
    on_edge, on_segment = dot(edge.along, apart), dot(along, apart)
    both = _squared_lengths(edge, along)
    skew = max(both - alike * alike, _PARALLEL * both)
    share = clamped((alike * on_segment - on_edge * squared) / skew, 0.0, 1.0)
    other = (alike * share + on_segment) / squared
    if 0 <= other <= 1:
        return share, other
    other = clamped(other, 0.0, 1.0)
    return clamped((alike * other - on_edge) / dot(edge.along, edge.along), 0.0, 1.0), other


# --- What the rim of a prism and the ridge of a mesh have in common, as a die meets them.

# How far a push may lean over the solid's own surface, in radians. Any more, and a die that slides over
# the top would trip on the rim. A die's corner needs none, as it meets the top or the face instead.
EDGE_SLACK, CORNER_SLACK = 0.02, 1e-6


@inlined
def stretch_beside(body: Body, start: Vector, along: Vector) -> tuple[Vector, Vector]:
    """As much of a segment as is beside the die, in its frame. Lanes would lose a long one to rounding."""
    squared = dot(along, along)
    middle, half = dot(body.position - start, along) / squared, 2 * body.shape.radius / math.sqrt(squared)
    low, high = clamped(middle - half, 0.0, max(1 - half, 0.0)), clamped(middle + half, min(half, 1.0), 1.0)
    start = transposed_times(body.rotation, start + along * low - body.position)
    return start, transposed_times(body.rotation, along * (high - low))


@compiled
def time_at_rim(sim: Simulation, body: Body, gap: float, opening: float) -> float:
    """The soonest that a gap could close. Sliding round a turning die bends its course too."""
    pull = GRAVITY + body.turning * (body.turning * body.shape.core_radius + 2 * length(body.velocity))
    return time_to_close(gap, least_opening(sim, opening), pull)
