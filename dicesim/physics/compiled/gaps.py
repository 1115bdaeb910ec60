"""The gaps around a die: the soonest that each could close, and which are near enough to be contacts.

A pair of features that cannot meet within a step only limits time. Flying that long passes through nothing.
"""

import math
from typing import NamedTuple

from dicesim.core.units import GRAVITY, MM
from dicesim.physics.compiled.jit import compiled, inlined
from dicesim.physics.compiled.lanes import Lanes, at_least, at_most, least, square_root, where
from dicesim.physics.compiled.scene import CornerBlock, Shape
from dicesim.physics.compiled.state import NONE, Body, Contact, Simulation
from dicesim.physics.compiled.vectors import (
    MOST_TURN,
    ZERO,
    Vector,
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
_PULL = 1.5 * GRAVITY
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
    return opening - _PULL * sim.lag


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
        (_PULL if sim.lag else GRAVITY) + body.turning**2 * shape.unevenness * shape.core_radius,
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
