"""Noting the dice's paths and what they meet. It changes nothing, so a recorded throw ends as any other."""

from dicesim.physics.compiled.extensions import compiled, inlined
from dicesim.physics.compiled.gaps import NEVER
from dicesim.physics.compiled.neighbourhood import distance_to_box, distance_to_outline, outline_meets
from dicesim.physics.compiled.spin import angular_momentum, orientation_after, spin_of
from dicesim.physics.compiled.state import NONE, Body, Contact, Simulation, Solid
from dicesim.physics.compiled.vectors import UP, level_length, rotation_matrix
from dicesim.physics.constants import HOLDS_UP, SAMPLE_TIME, SET_DOWN


@compiled
def record_now(sim: Simulation, body: Body) -> None:
    if sim.samples.capacity and sim.time > body.sampled_at:
        _add_sample(sim, body, 0.0, 0.0)


@compiled
def record_motion(sim: Simulation, body: Body, seconds: float, gravity: float) -> None:
    """Before a die moves on for `seconds`, take what samples its path will need."""
    if sim.samples.capacity and sim.time + seconds > body.sampled_at + SAMPLE_TIME:
        record_now(sim, body)
        ahead = SAMPLE_TIME
        while ahead < seconds * (1 - 1e-12):
            _add_sample(sim, body, ahead, gravity)
            ahead += SAMPLE_TIME


@compiled
def _add_sample(sim: Simulation, body: Body, ahead: float, gravity: float) -> None:
    """Samples past the list's capacity are only counted, so that Python can try again with enough room."""
    samples, body.sampled_at = sim.samples, sim.time + ahead
    if samples.count < samples.capacity:
        sample, fall = samples[samples.count], UP * (gravity * ahead)
        sample.die, sample.time = sim.first_die + body.index, body.sampled_at
        sample.position = body.position + (body.velocity - fall * 0.5) * ahead
        sample.orientation = orientation_after(body, ahead)
        momentum, rotation = angular_momentum(body), rotation_matrix(sample.orientation)
        sample.velocity, sample.spin = body.velocity - fall, spin_of(body.shape, rotation, momentum)
    samples.count += 1


# --- Noting what each die meets, in order.


@compiled
def note_supports(sim: Simulation, body: Body) -> None:
    """A die that has not yet moved has met what it rests on, though no force has acted."""
    sim.instant += 1
    for contact in sim.contacts:
        is_own, is_others = contact.die == body.index, contact.other_die == body.index
        upward = contact.normal.z if is_own else -contact.normal.z
        contact.is_touch = (is_own or is_others) and contact.gap <= SET_DOWN and upward > HOLDS_UP
        if contact.is_touch and contact.other_die != NONE:
            _meet(sim, body, sim.bodies[contact.other_die if is_own else contact.die].shape.thing)
    _meet_solids(sim, body)
    body.is_stirred = True


@compiled
def note_touches(sim: Simulation) -> None:
    """From the contacts just solved."""
    sim.instant += 1
    for contact in sim.contacts:
        contact.is_touch = contact.impulse.z > 0
        if contact.other_die != NONE and contact.is_touch:
            body, other = sim.bodies[contact.die], sim.bodies[contact.other_die]
            body.is_against_die = other.is_against_die = True
            _meet(sim, body, other.shape.thing)
            _meet(sim, other, body.shape.thing)
    for index in sim.awake:
        _meet_solids(sim, sim.bodies[index])


@inlined
def _meet_solids(sim: Simulation, body: Body) -> None:
    for index in range(body.first_contact, body.end_contact):
        contact = sim.contacts[index]
        thing = sim.terrain.solids[contact.solid].thing
        if thing != body.last_met and contact.is_touch:
            if thing == sim.terrain.table and sim.terrain.regions.count:
                _meet_regions(sim, body)
            else:
                body.last_met = thing
                _meet(sim, body, thing)


@compiled
def _meet_regions(sim: Simulation, body: Body) -> None:
    """Of the table's top. It is not searched again until the die could reach one that it has not met."""
    if level_length(body.position - body.searched_from) < body.searched_room:
        return
    radius, nearest = body.shape.radius, NEVER
    for region in sim.terrain.regions:
        distance = distance_to_box(region.box, body.position)
        if (distance >= nearest and distance > radius) or _has_met(body, region.thing):
            continue
        if distance <= radius and _lies_on(sim, body, region):
            _meet(sim, body, region.thing)
        else:
            nearest = min(nearest, distance_to_outline(sim.terrain, region, body.position))
    body.searched_from, body.searched_room = body.position, nearest - radius


@compiled
def _lies_on(sim: Simulation, body: Body, region: Solid) -> bool:
    """At a contact with the table, or along the edge or the face between two."""
    for first in range(body.first_contact, body.end_contact):
        for second in range(first, body.end_contact):
            one, other = sim.contacts[first], sim.contacts[second]
            is_down = _is_on_table(sim, one) and _is_on_table(sim, other)
            if is_down and outline_meets(
                sim.terrain, region, body.position + one.arm, body.position + other.arm
            ):
                return True
    return False


@compiled
def _is_on_table(sim: Simulation, contact: Contact) -> bool:
    return contact.is_touch and sim.terrain.solids[contact.solid].thing == sim.terrain.table


@compiled
def _has_met(body: Body, thing: int) -> bool:
    for met in body.met:  # noqa: SIM110 (numba has no `any`)
        if met == thing:
            return True
    return False


@compiled
def _meet(sim: Simulation, body: Body, thing: int) -> None:
    """Those of one instant are kept in the order of their numbers."""
    if _has_met(body, thing):
        return
    met, place = body.met, body.met.count
    if body.met_at != sim.instant:
        body.met_at, body.met_before = sim.instant, place
    while place > body.met_before and met[place - 1] > thing:
        met[place] = met[place - 1]
        place -= 1
    met[place] = thing
    met.count += 1
