"""Telling when a die has come to rest, has been disturbed, or has left the table."""

import math

from dicesim.core.arrays import Status
from dicesim.dice.faces import COCKED_ANGLE
from dicesim.physics.compiled.contact_list import TOUCHING
from dicesim.physics.compiled.jit import compiled, inlined
from dicesim.physics.compiled.recording import record_now
from dicesim.physics.compiled.state import NONE, Body, Contact, Simulation
from dicesim.physics.compiled.vectors import ZERO, Quaternion, Vector, dot, length, rotation_matrix
from dicesim.physics.constants import (
    STILL_DISTANCE,
    STILL_TIME_FLAT,
    STILL_TIME_TILTED,
    STRUCK_SPEED,
    TOP_SPIN,
    TOP_TIME,
    WEDGE_COSINE,
)

_FLAT = math.cos(COCKED_ANGLE)
# A die that is a thousandth of a degree off balance on an edge is faster than this after a few steps.
_BALANCED_SPEED, _BALANCED_STEPS = 5e-7, 4


@compiled
def observe(sim: Simulation, body: Body) -> None:
    """After a die that is awake has moved on."""
    if sim.time > TOP_TIME and abs(body.spin.z) > TOP_SPIN:
        body.is_spinning_top = True
    if body.position.z < -2 * sim.shape.radius:
        body.status, body.at_rest, body.is_awake = Status.OFF_TABLE, True, False
        record_now(sim, body)
    elif _is_struck(sim, body) or (
        _is_away(sim, body, body.anchor_position, body.anchor_orientation) and not is_stuck(sim, body)
    ):
        if body.at_rest:
            _wake_neighbours(sim, body.anchor_position)
        body.at_rest, body.status = False, Status.SETTLED
        set_anchor(sim, body)
    elif sim.time >= sim.at_least:
        _note_stillness(sim, body)


@inlined
def is_stuck(sim: Simulation, body: Body) -> bool:
    """Whether the die is wedged between solids, long after an ordinary throw is over."""
    return sim.time > TOP_TIME and _is_wedged(sim, body)


@compiled
def _is_wedged(sim: Simulation, body: Body) -> bool:
    for one in sim.contacts:
        if _is_against_solid(body, one):
            for other in sim.contacts:
                if _is_against_solid(body, other) and dot(one.normal, other.normal) < WEDGE_COSINE:
                    return True
    return False


@compiled
def _is_against_solid(body: Body, contact: Contact) -> bool:
    return contact.die == body.index and contact.other_die == NONE and contact.gap < TOUCHING


@compiled
def set_anchor(sim: Simulation, body: Body) -> None:
    body.anchor_position, body.anchor_orientation = body.position, body.orientation
    body.anchored_at, body.balanced_steps = sim.time, 0


@compiled
def stop(sim: Simulation, body: Body) -> None:
    """Put a resting die to sleep. One that was only disturbed goes back to exactly where it lay."""
    if not _is_away(sim, body, body.start_position, body.start_orientation):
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
    if length(body.velocity) + body.turning * sim.shape.radius > _BALANCED_SPEED:
        body.balanced_steps = 0
    elif 4 * sim.lag > sim.limits.step_time:  # a short step proves nothing
        body.balanced_steps += 1
    body.at_rest = (
        body.balanced_steps >= _BALANCED_STEPS
        or waited >= STILL_TIME_TILTED
        or (waited >= STILL_TIME_FLAT and lowest_face(sim, body)[1] > _FLAT)
    )


@compiled
def lowest_face(sim: Simulation, body: Body) -> tuple[int, float]:
    """The face that points most nearly down, and the cosine of its tilt."""
    lowest, cosine = 0, 0.0
    for index in range(sim.shape.faces.count):
        down = -dot(sim.shape.faces[index].normal, body.rotation.z)
        if down > cosine:
            lowest, cosine = index, down
    return lowest, cosine


@compiled
def _is_struck(sim: Simulation, body: Body) -> bool:
    is_turning = body.turning * sim.shape.radius > STRUCK_SPEED
    return is_turning or dot(body.velocity, body.velocity) > STRUCK_SPEED**2


@compiled
def _is_away(sim: Simulation, body: Body, position: Vector, orientation: Quaternion) -> bool:
    now = body.orientation
    change = Vector(now.x - orientation.x, now.y - orientation.y, now.z - orientation.z)
    angle = 2 * math.sqrt(dot(change, change) + (now.w - orientation.w) ** 2)
    return length(body.position - position) + angle * sim.shape.radius > STILL_DISTANCE


@compiled
def _wake_neighbours(sim: Simulation, gone: Vector) -> None:
    """Any resting die that may have leant on the one now gone must prove again that it is still."""
    for body in sim.bodies:
        is_lying = body.at_rest and body.status != Status.OFF_TABLE
        if is_lying and length(body.position - gone) < 2 * sim.shape.radius:
            body.at_rest, body.anchored_at, body.balanced_steps = False, sim.time, 0
