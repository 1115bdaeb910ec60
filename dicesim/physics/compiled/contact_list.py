"""The list of contacts for one moment. A pair of features that cannot meet within a step only limits time."""

from dicesim.core.units import GRAVITY, MM
from dicesim.physics.compiled.approach import limit_time, time_to_close
from dicesim.physics.compiled.jit import compiled
from dicesim.physics.compiled.state import NONE, Body, Contact, Simulation
from dicesim.physics.compiled.vectors import ZERO, Vector, cross
from dicesim.physics.constants import IMPACT_SPEED

# Things this close touch. Each flight ends short of an impact, so some tolerance is needed to reach one.
TOUCHING = 0.01 * MM
# A point of a toppling die falls faster than a free one, but gravity gives it no more than this.
FASTEST_FALL = 3 * GRAVITY


@compiled
def point_velocity(body: Body, arm: Vector) -> Vector:
    return body.velocity + cross(body.spin, arm)


@compiled
def search_distance(sim: Simulation, speed: float) -> float:
    """Within what gap to look for contacts with a wall or a die."""
    return min((speed + 2 * GRAVITY * sim.step) * sim.step, sim.limits.travel) + 2 * TOUCHING


@compiled
def needs_contact(sim: Simulation, gap: float, opening: float, soonest: float) -> bool:
    """Whether a pair of features goes on the list. If not, no flight or step outlasts `soonest`."""
    is_arriving = gap >= TOUCHING and opening < -IMPACT_SPEED
    # One that is about to lift off still takes its part of an impact elsewhere.
    is_near = soonest < sim.step or (gap < TOUCHING and opening < IMPACT_SPEED)
    if is_arriving or not is_near or sim.contacts.count == sim.contacts.capacity:
        limit_time(sim, soonest)
        return False
    sim.contact_time = min(sim.contact_time, soonest)
    return True


@compiled
def limit_by_hidden_pair(sim: Simulation, gap: float, opening: float) -> None:
    """For features that cannot push each other as they lie, but may once the die has turned a little."""
    if opening < 0:
        limit_time(sim, (max(gap, 0.0) + TOUCHING) / -opening)
    if sim.shape.has_acute_edges:
        # Falling takes a point further in a step than thin padding allows, and a tip soon passes a rim.
        room = max(gap, 0.0) + sim.shape.padding / 2
        limit_time(sim, time_to_close(room, min(opening, 0.0), FASTEST_FALL))


@compiled
def is_listed(sim: Simulation, body: Body, other_die: int, key: int) -> bool:
    """A corner is found once for each edge that ends in it."""
    for contact in sim.contacts:
        if contact.key == key and contact.die == body.index and contact.other_die == other_die:
            return True
    return False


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
