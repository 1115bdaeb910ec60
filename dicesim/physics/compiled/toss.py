"""The engine's main loop: one toss, from release until every die is at rest or gone."""

from dicesim.core.arrays import Status
from dicesim.physics.compiled.detection import find_contacts
from dicesim.physics.compiled.extensions import compiled
from dicesim.physics.compiled.gaps import NEVER, has_arrived
from dicesim.physics.compiled.motion import catch_up, fly, strike, take_step
from dicesim.physics.compiled.recording import note_supports, note_touches, record_now
from dicesim.physics.compiled.settling import (
    lay_flat_if_spent,
    note_leaning,
    observe,
    rouse,
    set_anchor,
    stop,
)
from dicesim.physics.compiled.spin import note_spin
from dicesim.physics.compiled.state import CONTACTS_PER_DIE, NONE, Body, DieRow, Simulation, TossRow
from dicesim.physics.compiled.vectors import ZERO, normalized, rotation_matrix
from dicesim.physics.constants import IMPACT_SPEED, MOST_IMPACTS

# Time always moves on by this much, in which the fastest die goes a few microns.
_SHORTEST = 2e-7
# Far more than any toss takes that is getting anywhere. It is a count, so that every machine agrees.
_MOST_EVENTS = 5_000_000


@compiled
def run_toss(sim: Simulation, toss: TossRow) -> None:
    sim.time, sim.lag, sim.forces.count, sim.unequal = 0.0, 0.0, 0, 1.0
    sim.first_die, sim.bodies.count = toss.first_die, toss.end_die - toss.first_die
    # The room for contacts must not depend on the other tosses in the call.
    sim.contacts.capacity = sim.forces.capacity = sim.bodies.count * CONTACTS_PER_DIE
    _set_out(sim)
    _release(sim)
    impacts = 0
    for _ in range(_MOST_EVENTS):
        find_contacts(sim)
        if not _update_sleep(sim):
            continue
        if not sim.awake.count or sim.time >= sim.at_most:
            break
        impacts = impacts + 1 if impacts < MOST_IMPACTS and _has_impact(sim) else 0
        if impacts:
            for index in sim.awake:
                record_now(sim, sim.bodies[index])
            strike(sim)
            note_touches(sim)
        else:
            _move_on(sim)
        _observe_all(sim)
    catch_up(sim)
    for body in sim.bodies:
        _hand_back(sim, body, sim.rows[toss.first_die + body.index])
    toss.seconds = sim.time


@compiled
def _set_out(sim: Simulation) -> None:
    heaviest, smallest, sim.largest = 0.0, NEVER, 0.0
    for index in range(sim.bodies.count):
        body, row = sim.bodies[index], sim.rows[sim.first_die + index]
        place(sim, body, index, row)
        heaviest, sim.largest = max(heaviest, body.shape.mass), max(sim.largest, body.shape.radius)
        if body.shape.radius < smallest:
            smallest, sim.limits = body.shape.radius, sim.kinds_limits[row.kind]
    for body in sim.bodies:
        body.weight = body.shape.mass / heaviest


@compiled
def place(sim: Simulation, body: Body, index: int, row: DieRow) -> None:
    """Hold a die still at its start. This sets every field that an earlier toss may have left behind."""
    body.index, body.shape = index, sim.shapes[row.kind]
    body.position, body.orientation = row.position, normalized(row.orientation)
    body.velocity, body.spin, body.wobble, body.turning = ZERO, ZERO, ZERO, 0.0
    body.rotation = rotation_matrix(body.orientation)
    body.start_position, body.start_orientation = body.position, body.orientation
    set_anchor(sim, body)
    body.status = row.status
    body.at_rest = row.status == Status.OFF_TABLE or (row.at_rest and not sim.at_least)
    body.is_awake, body.is_spinning_top, body.leans_on = False, False, NONE
    body.may_lie_flat_at, body.sampled_at, body.neighbourhood.room = sim.at_least, -1.0, -1.0
    body.is_stirred, body.met.count, body.last_met, body.searched_room = False, 0, NONE, -1.0
    body.mesh_room, body.ridge_room = NEVER, 0.0


@compiled
def _release(sim: Simulation) -> None:
    """Contacts are found first, as a die that is flicked where it lies leaves them at once."""
    find_contacts(sim)
    for index in sim.awake:
        note_supports(sim, sim.bodies[index])
        rouse(sim, sim.bodies[index])
    for body in sim.bodies:
        row = sim.rows[sim.first_die + body.index]
        body.velocity, body.spin, body.neighbourhood.room = row.velocity, row.spin, -1.0
        note_spin(body)
        record_now(sim, body)


@compiled
def _update_sleep(sim: Simulation) -> bool:
    """Says whether the contacts still hold. They do not if a die has lost its prop, and must be searched."""
    holds = True
    for body in sim.bodies:
        if body.is_listed:
            body.is_awake = True
            if not body.is_stirred:
                note_supports(sim, body)
        elif body.is_awake:
            if body.leans_on != NONE and not sim.bodies[body.leans_on].at_rest:
                rouse(sim, body)
                holds = False
            else:
                stop(sim, body)
    return holds


@compiled
def _has_impact(sim: Simulation) -> bool:
    for contact in sim.contacts:
        if contact.opening < -IMPACT_SPEED and has_arrived(sim, contact.gap, contact.opening):
            return True
    return False


@compiled
def _move_on(sim: Simulation) -> None:
    """By a flight, unless something touches and a step would get much further."""
    clear = min(sim.clear_time, sim.at_most - sim.time)
    step, flight = min(sim.step, clear), min(sim.contact_time, clear)
    if sim.limits.flies and 2 * flight >= step:
        if sim.lag:  # that changes the velocities, so the flight has to be judged again
            catch_up(sim)
        else:
            fly(sim, max(flight, _SHORTEST))
    else:
        take_step(sim, max(step, _SHORTEST))
        note_touches(sim)
        if sim.awake.count > 1:
            note_leaning(sim)


@compiled
def _observe_all(sim: Simulation) -> None:
    for index in sim.awake:
        observe(sim, sim.bodies[index])
    if sim.lag:
        for index in sim.awake:
            if not sim.bodies[index].at_rest and lay_flat_if_spent(sim, sim.bodies[index]):
                return


@compiled
def _hand_back(sim: Simulation, body: Body, row: DieRow) -> None:
    if not body.at_rest:
        body.status = Status.TIMED_OUT
        record_now(sim, body)
    is_away = body.position != body.start_position or body.orientation != body.start_orientation
    row.status, row.has_moved = body.status, is_away or row.is_thrown
    if row.has_moved:
        row.position, row.orientation = body.position, body.orientation
        for thing in body.met:
            if sim.met.count < sim.met.capacity:  # or else it is only counted, like a sample
                sim.met[sim.met.count] = thing
            sim.met.count += 1
    row.end_met = sim.met.count
