"""Telling when a die has come to rest, has been disturbed or has left the table, and laying it flat."""

import math

from dicesim.core.arrays import Status
from dicesim.core.units import GRAVITY
from dicesim.model.dice.shapes import COCKED_ANGLE
from dicesim.physics.compiled.detection import find_contacts
from dicesim.physics.compiled.extensions import compiled, inlined
from dicesim.physics.compiled.gaps import SEATED, TINY, TOUCHING, point_velocity
from dicesim.physics.compiled.neighbourhood import corners_buried, depth_within
from dicesim.physics.compiled.recording import record_now
from dicesim.physics.compiled.spin import kinetic_energy
from dicesim.physics.compiled.state import NONE, Body, Face, Simulation
from dicesim.physics.compiled.vectors import (
    UP,
    ZERO,
    Quaternion,
    Vector,
    cross,
    dot,
    length,
    level_length,
    rotation_matrix,
    times,
    turned,
)
from dicesim.physics.constants import (
    FOOTING,
    STILL_DISTANCE,
    STILL_TIME_FLAT,
    STILL_TIME_TILTED,
    STRUCK_SPEED,
    TOP_SPIN,
    TOP_TIME,
    WEDGE_COSINE,
)

_FLAT = math.cos(COCKED_ANGLE)
# A die that is this flat leans on nothing, but for a die whose push is this near to straight up.
_DEAD_FLAT, _BENEATH = math.cos(math.radians(0.5)), math.cos(math.radians(20))
# A die that is a thousandth of a degree off balance on an edge is faster than this after a few steps.
_BALANCED_SPEED, _BALANCED_STEPS = 5e-7, 4

# Beside anything, a die is laid flat only if it has under this share of `Limits.spent_height` left to slide.
_SLIDING_SHARE = 0.1
# `Limits.spent_height` is for this friction or more. With less, a die spins longer on the same energy.
_USUAL_FRICTION = 0.3
# Energy must also be under this share of what would tip the die onto another face.
_TIPPING_SHARE = 0.75
# Seconds before a die that had no room to lie flat is tried again.
_RETRY_TIME = 0.03


@compiled
def observe(sim: Simulation, body: Body) -> None:
    """After a die that is awake has moved on."""
    if sim.time > TOP_TIME and abs(body.spin.z) > TOP_SPIN:
        body.is_spinning_top = True
    if body.position.z < -2 * body.shape.radius:
        body.status, body.at_rest, body.is_awake = Status.OFF_TABLE, True, False
        record_now(sim, body)
    elif _is_struck(body) or (
        _is_away(body, body.anchor_position, body.anchor_orientation) and not is_stuck(sim, body)
    ):
        if body.at_rest:
            _wake_neighbours(sim, body)
        body.at_rest, body.status, body.leans_on = False, Status.SETTLED, NONE
        set_anchor(sim, body)
    elif sim.time >= sim.at_least:
        _note_stillness(sim, body)


@inlined
def is_stuck(sim: Simulation, body: Body) -> bool:
    """Whether the die is wedged between solids, long after an ordinary throw is over."""
    return sim.time > TOP_TIME and _is_wedged(sim, body)


@compiled
def _is_wedged(sim: Simulation, body: Body) -> bool:
    for first in range(body.first_contact, body.end_contact):
        for second in range(first + 1, body.end_contact):
            one, other = sim.contacts[first], sim.contacts[second]
            if max(one.gap, other.gap) < TOUCHING and dot(one.normal, other.normal) < WEDGE_COSINE:
                return True
    return False


@compiled
def set_anchor(sim: Simulation, body: Body) -> None:
    body.anchor_position, body.anchor_orientation = body.position, body.orientation
    body.anchored_at, body.balanced_steps = sim.time, 0


@compiled
def stop(sim: Simulation, body: Body) -> None:
    """Put a resting die to sleep. One that was only disturbed goes back to exactly where it lay."""
    if not _is_away(body, body.start_position, body.start_orientation):
        body.position, body.orientation = body.start_position, body.start_orientation
        body.rotation = rotation_matrix(body.orientation)
    body.velocity, body.spin, body.wobble, body.turning, body.is_awake = ZERO, ZERO, ZERO, 0.0, False
    record_now(sim, body)


@compiled
def _note_stillness(sim: Simulation, body: Body) -> None:
    waited = sim.time - body.anchored_at
    if body.at_rest:
        if waited > STILL_TIME_TILTED:
            # Dice in a pile creep. If that added up, they would take turns at moving for ever.
            set_anchor(sim, body)
        return
    if length(body.velocity) + body.turning * body.shape.radius > _BALANCED_SPEED:
        body.balanced_steps = 0
    elif 4 * sim.lag > sim.limits.step_time:  # a short step proves nothing
        body.balanced_steps += 1
    body.at_rest = (
        body.balanced_steps >= _BALANCED_STEPS
        or waited >= sim.limits.tilted_time
        or (waited >= STILL_TIME_FLAT and _lowest_face(body)[1] > _FLAT)
    )


@compiled
def _lowest_face(body: Body) -> tuple[int, float]:
    """The face that points most nearly down, and the cosine of its tilt."""
    lowest, cosine = 0, 0.0
    for index in range(body.shape.faces.count):
        down = -dot(body.shape.faces[index].normal, body.rotation.z)
        if down > cosine:
            lowest, cosine = index, down
    return lowest, cosine


@compiled
def _is_struck(body: Body) -> bool:
    is_turning = body.turning * body.shape.radius > STRUCK_SPEED
    return is_turning or dot(body.velocity, body.velocity) > STRUCK_SPEED**2


@compiled
def _is_away(body: Body, position: Vector, orientation: Quaternion) -> bool:
    now = body.orientation
    change = Vector(now.x - orientation.x, now.y - orientation.y, now.z - orientation.z)
    angle = 2 * math.sqrt(dot(change, change) + (now.w - orientation.w) ** 2)
    return length(body.position - position) + angle * body.shape.radius > STILL_DISTANCE


@compiled
def _wake_neighbours(sim: Simulation, gone: Body) -> None:
    """Any resting die that may have leant on the one now gone from its anchor."""
    for body in sim.bodies:
        is_lying = body.at_rest and body.status != Status.OFF_TABLE
        if is_lying and length(body.position - gone.anchor_position) < body.shape.radius + gone.shape.radius:
            rouse(sim, body)


@compiled
def rouse(sim: Simulation, body: Body) -> None:
    """It must prove again that it is still."""
    body.at_rest, body.anchored_at, body.balanced_steps, body.leans_on = False, sim.time, 0, NONE


@compiled
def note_leaning(sim: Simulation) -> None:
    """After a step. A die can be at rest before the one that holds it up, which may then be struck away."""
    for contact in sim.contacts:
        if contact.other_die != NONE and contact.is_touch:
            one, other = sim.bodies[contact.die], sim.bodies[contact.other_die]
            if one.at_rest != other.at_rest:
                body, prop, upward = (
                    (one, other, contact.normal.z) if one.at_rest else (other, one, -contact.normal.z)
                )
                if upward > _BENEATH or _lowest_face(body)[1] < _DEAD_FLAT:
                    body.leans_on = prop.index


@compiled
def lay_flat_if_spent(sim: Simulation, body: Body) -> bool:
    """Cut short a die's last rattle, once it has too little energy left to tip over or to slide far.

    Says whether it tried, after which the contacts are out of date.
    """
    limits, shape = sim.limits, body.shape
    if (
        dot(body.velocity, body.velocity) > 2 * GRAVITY * limits.lone_height
        or sim.time < body.may_lie_flat_at
    ):
        return False
    floor = _only_floor(sim, body)
    if floor == NONE:
        return False
    solid, (lowest, cosine) = sim.terrain.solids[floor], _lowest_face(body)
    face, grip = shape.faces[lowest], min(1.0, solid.friction / _USUAL_FRICTION)
    if cosine * (face.depth + face.tipping_height) <= face.depth:
        return False  # it is past tipping, and as low only because it is falling onto a longer side
    height = solid.offset + face.depth + shape.padding
    raised = body.position.z - height
    energy = max(raised, 0.0) + kinetic_energy(body) / GRAVITY
    if raised < -TOUCHING or energy >= min(grip * limits.lone_height, _TIPPING_SHARE * face.tipping_height):
        return False
    slide = _slide_left(sim, body, face, solid.friction)
    is_over = energy < grip * limits.spent_height and length(slide) < _SLIDING_SHARE * limits.spent_height
    if not (is_over or _is_alone(sim, body, length(slide) + energy)):
        return False
    if not (_has_footing(sim, body, floor) and _lay_flat(sim, body, face, slide, height)):
        body.may_lie_flat_at = sim.time + _RETRY_TIME
    return True


@compiled
def _slide_left(sim: Simulation, body: Body, face: Face, friction: float) -> Vector:
    """How far friction has yet to let the die go. After a step, its velocity is behind the clock."""
    slip, slowing = point_velocity(body, UP * -face.depth), friction * GRAVITY
    speed = level_length(slip) + TINY
    return Vector(slip.x, slip.y, 0.0) * (max(speed - slowing * sim.lag, 0.0) ** 2 / (2 * slowing * speed))


@compiled
def _is_alone(sim: Simulation, body: Body, room: float) -> bool:
    """Whether there is no rim, mesh or other die within `room` of the ball around it."""
    reach = body.shape.radius + room
    for other in sim.bodies:
        apart = length(other.position - body.position) - other.shape.radius
        if other.index != body.index and apart < reach + length(other.velocity) * _RETRY_TIME:
            return False
    for near in body.neighbourhood.solids:
        if abs(depth_within(sim.terrain, body.neighbourhood, near, body.position)) < reach:
            return False
    spare = body.neighbourhood.room - level_length(body.position - body.neighbourhood.centre)
    return room < min(spare, body.mesh_room - sim.limits.travel)


@compiled
def _only_floor(sim: Simulation, body: Body) -> int:
    """The level solid that a die touches, if it touches nothing else."""
    if body.is_against_die:
        return NONE
    floor = NONE
    for index in range(body.first_contact, body.end_contact):
        contact = sim.contacts[index]
        if contact.is_touch:
            if contact.normal.z < 0.99 or floor not in (NONE, contact.solid):
                return NONE
            floor = contact.solid
    return floor if floor == NONE or sim.terrain.solids[floor].normal.z == 1 else NONE


@compiled
def _has_footing(sim: Simulation, body: Body, floor: int) -> bool:
    for near in body.neighbourhood.solids:
        if near.solid == floor:
            return depth_within(sim.terrain, body.neighbourhood, near, body.position) > FOOTING
    return False


@compiled
def _lay_flat(sim: Simulation, body: Body, face: Face, slide: Vector, height: float) -> bool:
    """If that would put it inside anything, it is left as it was."""
    before = body.position, body.orientation, body.rotation, body.velocity, body.spin, body.turning
    for _ in range(3):  # a sine stands in for the angle, so the first turn falls a little short
        down = times(body.rotation, face.normal)
        turn = cross(UP, down)
        body.position -= cross(turn, down) * face.depth  # it turns about its low edge, not its centre
        body.orientation = turned(body.orientation, turn)
        body.rotation = rotation_matrix(body.orientation)
    body.position = Vector(body.position.x, body.position.y, height) + slide
    body.velocity, body.spin, body.turning = ZERO, ZERO, 0.0
    find_contacts(sim)
    if _is_in_anything(sim, body):
        body.position, body.orientation, body.rotation, body.velocity, body.spin, body.turning = before
        return False
    body.at_rest = True
    set_anchor(sim, body)
    return True


@compiled
def _is_in_anything(sim: Simulation, body: Body) -> bool:
    for contact in sim.contacts:
        if body.index in (contact.die, contact.other_die) and contact.gap < -SEATED:
            return True
    # The far end of a long die can drop too deep into a ramp to make a contact.
    for near in body.neighbourhood.solids:  # noqa: SIM110 (numba has no `any`)
        if corners_buried(sim, body, near) > 0:
            return True
    return False
