"""The soonest that a die in free flight could close a gap. Flying for that long passes through nothing."""

import math
from typing import NamedTuple

from dicesim.core.units import GRAVITY
from dicesim.physics.compiled.jit import compiled, inlined
from dicesim.physics.compiled.lanes import Lanes, at_least, at_most, least, square_root, where
from dicesim.physics.compiled.scene import CornerBlock, Shape
from dicesim.physics.compiled.state import Body, Simulation
from dicesim.physics.compiled.vectors import MOST_TURN, Vector, cross, dot, dots, length, transposed_times

NEVER = 1e9
# Stands in for no speed and no acceleration, so that nothing is divided by zero.
TINY = 1e-9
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
def surface_speed(shape: Shape, body: Body) -> float:
    """No point of the core is faster."""
    return length(body.velocity) + body.turning * shape.core_radius


@compiled
def limit_time(sim: Simulation, seconds: float) -> None:
    sim.clear_time = min(sim.clear_time, seconds)


@compiled
def time_for_ball(sim: Simulation, body: Body, normal: Vector, offset: float) -> float:
    """However it turns, a die cannot reach a plane before a ball of its radius would."""
    gap = dot(normal, body.position) - offset - sim.shape.radius
    if gap < sim.limits.travel:  # too little to be worth a square root
        return 0.0
    return time_to_close(gap, least_opening(sim, dot(normal, body.velocity)), GRAVITY)


@inlined
def approach_to(sim: Simulation, body: Body, normal: Vector, offset: float) -> Approach:
    """Toward the plane on which dot(normal, point) is `offset`, from the side that `normal` points to."""
    shape, swing = sim.shape, cross(normal, body.spin)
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
