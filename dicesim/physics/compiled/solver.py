"""The impulses at the contacts, with a round friction cone, by Gauss-Seidel over whole contacts.

A contact is solved in its own axes, where z is its normal. On a level top, those are the world's.
"""

import math

from dicesim.physics.compiled.extensions import compiled, inlined
from dicesim.physics.compiled.gaps import TINY, point_velocity
from dicesim.physics.compiled.spin import spin_of
from dicesim.physics.compiled.state import NONE, Body, Contact, Simulation
from dicesim.physics.compiled.vectors import (
    ZERO,
    Matrix,
    Vector,
    axes_around,
    cross,
    dot,
    length,
    level_length,
    symmetric_inverse,
    times,
    transposed_times,
)

# Where friction changes the effect of a push by more than this share, solving for both at once can diverge.
_MOST_COUPLING = 0.5
# The most by which unequal masses multiply the solver's work.
_MOST_UNEQUAL = 100.0
_LEFT_OUT = 1 << 62


@compiled
def leave_out(contact: Contact) -> None:
    contact.solved_at, contact.impulse = _LEFT_OUT, ZERO


@compiled
def prepare(sim: Simulation, contact: Contact, target: Vector, impulse: Vector) -> None:
    """Have the solver take a contact, starting from `impulse`."""
    body = sim.bodies[contact.die]
    axes = axes_around(contact.normal)
    contact.axes, contact.recoil = axes, 0.0
    contact.turn_response, response = _responses(body, contact.arm, axes)
    if contact.other_die != NONE:
        other = sim.bodies[contact.other_die]
        contact.other_turn_response, more = _responses(other, contact.other_arm, axes)
        contact.recoil = recoil = body.weight / other.weight
        response = Matrix(
            response.x + more.x * recoil, response.y + more.y * recoil, response.z + more.z * recoil
        )
        sim.unequal = min(max(sim.unequal, recoil, 1 / recoil), _MOST_UNEQUAL)
    contact.response, contact.inverse_response = response, symmetric_inverse(response)
    contact.target, contact.impulse, contact.solved_at = target, impulse, -1
    _apply(sim, contact, impulse)


@compiled
def solve(sim: Simulation, tolerance: float, iterations: int, brake: float) -> None:
    """Until no impulse changes by more than the share `tolerance` of the largest.

    A contact is passed over until one of its dice is pushed by more than that, so none waits for another die.
    `brake` is the most spin that a friction on turning may take from each die.
    """
    for index in sim.awake:
        sim.bodies[index].pushed_at, sim.bodies[index].braked_spin = 0, ZERO
    # A push passes through a light die to a heavy one only a little at a time.
    share, iterations, sim.unequal = (tolerance / sim.unequal) ** 2, int(iterations * sim.unequal), 1.0
    turn, slight = 0, 0.0
    for _ in range(iterations):
        is_done = not (brake and _apply_brakes(sim, brake, turn + 1) > slight)
        for contact in sim.contacts:
            body = sim.bodies[contact.die]
            other = body if contact.other_die == NONE else sim.bodies[contact.other_die]
            if max(body.pushed_at, other.pushed_at) > contact.solved_at:
                added, is_exact = _improve(sim, contact)
                contact.solved_at = turn = turn + 2
                scale = max(contact.recoil, 1.0) ** 2  # as the lighter die feels it
                slight = max(slight, share * scale * contact.impulse.z * contact.impulse.z)
                if dot(added, added) * scale > slight:
                    body.pushed_at = other.pushed_at = turn + (not is_exact)
                    is_done = False
        if is_done:
            return


@inlined
def _improve(sim: Simulation, contact: Contact) -> tuple[Vector, bool]:
    """Gives the change in its impulse, and whether that is now exact."""
    velocity = point_velocity(sim.bodies[contact.die], contact.arm) - contact.target
    if contact.other_die != NONE:
        velocity -= point_velocity(sim.bodies[contact.other_die], contact.other_arm)
    if contact.normal.z != 1:
        velocity = times(contact.axes, velocity)
    impulse, is_exact = _better_impulse(contact, velocity)
    added, contact.impulse = impulse - contact.impulse, impulse
    _apply(sim, contact, added)
    return added, is_exact


@compiled
def _apply_brakes(sim: Simulation, brake: float, turn: int) -> float:
    """Gives the square of what it changed, as an impulse."""
    change = 0.0
    for index in sim.awake:
        body = sim.bodies[index]
        before, wanted = body.braked_spin, body.braked_spin + body.spin
        body.braked_spin, body.pushed_at = wanted * min(1.0, brake / (length(wanted) + TINY)), turn
        added = body.braked_spin - before
        body.spin -= added
        change += dot(added, added) * body.shape.inertia.x
    return change


@inlined
def _better_impulse(contact: Contact, velocity: Vector) -> tuple[Vector, bool]:
    """With whether it is exact. `velocity` is the point's with its present impulse, less its target."""
    friction, old, stiffness = contact.friction, contact.impulse, contact.response.z
    sinking = dot(stiffness, old) - velocity.z  # as it would be with no impulse
    if sinking <= 0:
        return ZERO, True
    sticking = old - times(contact.inverse_response, velocity)
    if sticking.z > 0 and sticking.x * sticking.x + sticking.y * sticking.y <= (friction * sticking.z) ** 2:
        return sticking, True

    # It slides. Friction turns toward the opposite of the slip, and the push is what then stops it sinking.
    sideways = 0.55 * (contact.response.x.x + contact.response.y.y)
    drag = old * sideways - velocity if old.z > 0 else sticking
    size = math.sqrt(drag.x * drag.x + (drag.y * drag.y + TINY**4))
    direct, coupled = stiffness.z * size, friction * (stiffness.x * drag.x + stiffness.y * drag.y)
    if abs(coupled) < _MOST_COUPLING * direct:
        return Vector(drag.x * friction, drag.y * friction, size) * (sinking / (direct + coupled)), False

    # The push and then the friction, each with the other held. It is slower, but safe at any friction.
    push = max(old.z - velocity.z / stiffness.z, 0.0)
    drag = old - (velocity + stiffness * (push - old.z)) * (1 / sideways)
    drag *= min(1.0, friction * push / (level_length(drag) + TINY * TINY))
    return Vector(drag.x, drag.y, push), False


@inlined
def _apply(sim: Simulation, contact: Contact, impulse: Vector) -> None:
    body = sim.bodies[contact.die]
    push = impulse if contact.normal.z == 1 else transposed_times(contact.axes, impulse)
    body.velocity += push
    body.spin += transposed_times(contact.turn_response, impulse)
    if contact.other_die != NONE:
        other = sim.bodies[contact.other_die]
        other.velocity -= push * contact.recoil
        other.spin -= transposed_times(contact.other_turn_response, impulse) * contact.recoil


@inlined
def _responses(body: Body, arm: Vector, axes: Matrix) -> tuple[Matrix, Matrix]:
    """Each row is what a unit impulse along that axis adds: to the spin, and to the point's velocity."""
    shape, levers = body.shape, Matrix(cross(arm, axes.x), cross(arm, axes.y), cross(arm, axes.z))
    if shape.unevenness:
        turn = body.rotation
        x, y, z = (
            spin_of(shape, turn, levers.x),
            spin_of(shape, turn, levers.y),
            spin_of(shape, turn, levers.z),
        )
    else:
        ease = shape.inverse_inertia.x
        x, y, z = levers.x * ease, levers.y * ease, levers.z * ease
    xy, xz, yz = dot(x, levers.y), dot(x, levers.z), dot(y, levers.z)
    xx, yy, zz = dot(x, levers.x) + 1, dot(y, levers.y) + 1, dot(z, levers.z) + 1
    return Matrix(x, y, z), Matrix(Vector(xx, xy, xz), Vector(xy, yy, yz), Vector(xz, yz, zz))
