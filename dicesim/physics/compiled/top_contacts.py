"""A die's corners against the top of a solid, which is nearly every contact of a throw."""

from dicesim.core.units import MM
from dicesim.physics.compiled.approach import (
    NEVER,
    approach_to,
    corner_times,
    limit_time,
    surface_speed,
    time_for_ball,
    time_to_close,
    time_to_travel,
)
from dicesim.physics.compiled.contact_list import (
    FASTEST_FALL,
    TOUCHING,
    add_contact,
    needs_contact,
    point_velocity,
    set_solid,
)
from dicesim.physics.compiled.features import FEATURE_BITS, corner_feature
from dicesim.physics.compiled.jit import compiled, inlined
from dicesim.physics.compiled.lanes import at_most, first_lane, in_lane, least, spread, where
from dicesim.physics.compiled.neighbourhood import depth_within
from dicesim.physics.compiled.state import Body, NearSolid, Simulation
from dicesim.physics.compiled.vectors import Vector, dot, level_length, times
from dicesim.physics.constants import IMPACT_SPEED

# Near a rim, a corner of the core that is further than this below a top is beside the solid, not in it.
_DEEPEST = 0.3 * MM
# A corner that closes faster than this is bearing no weight.
_GRAZING_SPEED = IMPACT_SPEED / 4


@compiled
def find_top_contacts(sim: Simulation, body: Body, near: NearSolid) -> bool:
    """Says whether the die may reach below the top beside the solid, and so meet its walls."""
    shape, solid = sim.shape, sim.terrain.solids[near.solid]
    by_ball = time_for_ball(sim, body, solid.normal, solid.offset)
    if by_ball >= sim.clear_time:
        return False
    has_rim = near.end_side > near.first_side
    if has_rim and dot(solid.normal, body.position) - solid.offset < -shape.radius - _DEEPEST:
        return True

    approach = approach_to(sim, body, solid.normal, solid.offset)
    deepest = -shape.padding - _DEEPEST if has_rim else -NEVER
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
    shape, solid = sim.shape, sim.terrain.solids[near.solid]
    arm = times(body.rotation, shape.corners[corner]) - solid.normal * shape.padding
    gap = dot(solid.normal, body.position + arm) - solid.offset
    velocity = point_velocity(body, arm)
    opening = dot(solid.normal, velocity)
    if near.end_side > near.first_side:
        within = _depth_within(sim, body, near, body.position + arm - solid.normal * gap)
        if within < 0 or within + shape.padding + TOUCHING < -gap:
            arrives = time_to_travel(sim, 2 * TOUCHING + abs(within), surface_speed(shape, body))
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
