"""The impulses at the contacts, with a round friction cone, by Gauss-Seidel over whole contacts."""

from dicesim.physics.compiled.gaps import TINY, point_velocity
from dicesim.physics.compiled.jit import compiled, inlined
from dicesim.physics.compiled.spin import spin_of
from dicesim.physics.compiled.state import NONE, Body, Contact, Simulation
from dicesim.physics.compiled.vectors import (
    ZERO,
    Matrix,
    Vector,
    cross,
    dot,
    length,
    symmetric_inverse,
    times,
    transposed_times,
)
from dicesim.physics.constants import MOST_EXACT_DICE

# Where friction changes the effect of a push by more than this share, solving for both at once can diverge.
_MOST_COUPLING = 0.5
# The most by which unequal masses multiply the solver's work.
_MOST_UNEQUAL = 100.0


@compiled
def prepare(sim: Simulation, contact: Contact, target: Vector, impulse: Vector) -> None:
    """Have the solver take a contact, starting from `impulse`."""
    contact.turn_response = _turn_response(sim.bodies[contact.die], contact.arm)
    response = _point_response(contact.turn_response, contact.arm)
    if contact.other_die != NONE:
        other = sim.bodies[contact.other_die]
        contact.other_turn_response = _turn_response(other, contact.other_arm)
        more = _point_response(contact.other_turn_response, contact.other_arm)
        contact.recoil = recoil = sim.bodies[contact.die].weight / other.weight
        response = Matrix(
            response.x + more.x * recoil, response.y + more.y * recoil, response.z + more.z * recoil
        )
    contact.response, contact.inverse_response = response, symmetric_inverse(response)
    contact.target, contact.impulse = target, impulse
    _apply(sim, contact, impulse)


@compiled
def solve(sim: Simulation, tolerance: float, iterations: int, brake: float) -> None:
    """Until no impulse changes by more than the share `tolerance` of them all.

    `brake` is the most spin that a friction on turning may take from each die.
    """
    # A push passes through a light die to a heavy one only a little at a time.
    unequal, is_exact = _greatest_mass_ratio(sim) if sim.awake.count > 1 else 1.0, False
    tolerance /= unequal
    if sim.awake.count > MOST_EXACT_DICE and not brake:
        _solve_crowd(sim, tolerance, int(iterations * unequal))
        return
    for iteration in range(int(iterations * unequal)):
        change, total = _apply_brakes(sim, brake, iteration == 0) if brake else 0.0, 0.0
        for contact in sim.contacts:
            if contact.is_solved:
                added, is_exact = _improve(sim, contact)
                change += added
                total += dot(contact.impulse, contact.impulse)
        if change <= tolerance * tolerance * total or (is_exact and sim.contacts.count == 1 and not brake):
            return


@compiled
def _solve_crowd(sim: Simulation, tolerance: float, iterations: int) -> None:
    """Most dice are done with long before the last, so contacts between such dice are passed over."""
    for index in sim.awake:
        sim.bodies[index].pushed_at = -1
    slight = 0.0
    for iteration in range(iterations):
        change = total = 0.0
        for contact in sim.contacts:
            if contact.is_solved:
                body = sim.bodies[contact.die]
                other = body if contact.other_die == NONE else sim.bodies[contact.other_die]
                if max(body.pushed_at, other.pushed_at) >= iteration - 1:
                    added, _ = _improve(sim, contact)
                    change += added
                    if added > slight:
                        body.pushed_at = other.pushed_at = iteration
                total += dot(contact.impulse, contact.impulse)
        if change <= tolerance * tolerance * total:
            return
        slight = tolerance * tolerance * total / sim.contacts.count


@inlined
def _improve(sim: Simulation, contact: Contact) -> tuple[float, bool]:
    """Gives the square of the change in its impulse, and whether that is now exact."""
    velocity = point_velocity(sim.bodies[contact.die], contact.arm) - contact.target
    if contact.other_die != NONE:
        velocity -= point_velocity(sim.bodies[contact.other_die], contact.other_arm)
    impulse, is_exact = _better_impulse(contact, velocity)
    added, contact.impulse = impulse - contact.impulse, impulse
    _apply(sim, contact, added)
    return dot(added, added), is_exact


@compiled
def _greatest_mass_ratio(sim: Simulation) -> float:
    ratio = 1.0
    for contact in sim.contacts:
        if contact.is_solved and contact.other_die != NONE:
            ratio = max(ratio, contact.recoil, 1 / contact.recoil)
    return min(ratio, _MOST_UNEQUAL)


@compiled
def _apply_brakes(sim: Simulation, brake: float, is_first: bool) -> float:
    """Gives the square of what it changed, as an impulse."""
    change = 0.0
    for index in sim.awake:
        body = sim.bodies[index]
        before = ZERO if is_first else body.braked_spin
        wanted = before + body.spin
        body.braked_spin = wanted * min(1.0, brake / (length(wanted) + TINY))
        added = body.braked_spin - before
        body.spin -= added
        change += dot(added, added) * body.shape.inertia.x
    return change


@inlined
def _better_impulse(contact: Contact, velocity: Vector) -> tuple[Vector, bool]:
    """With whether it is exact. `velocity` is the point's with its present impulse, less its target."""
    normal, friction, old = contact.normal, contact.friction, contact.impulse
    stiffness = times(contact.response, normal)
    unpushed = dot(velocity, normal) - dot(stiffness, old)
    if unpushed >= 0:
        return ZERO, True
    sticking = old - times(contact.inverse_response, velocity)
    push = dot(sticking, normal)
    drag = sticking - normal * push
    if push > 0 and dot(drag, drag) <= (friction * push) ** 2:
        return sticking, True

    # It slides. Friction turns toward the opposite of the slip, and the push is what then stops it sinking.
    direct, push = dot(stiffness, normal), dot(old, normal)
    sideways = 0.55 * (contact.response.x.x + contact.response.y.y + contact.response.z.z - direct)
    if push > 0:
        drag = old * sideways - velocity
        drag -= normal * dot(drag, normal)
    direction = normal + drag * (friction / (length(drag) + TINY * TINY))
    response = dot(stiffness, direction)
    if abs(response - direct) < _MOST_COUPLING * direct:
        return direction * (-unpushed / response), False
    return _cautious_impulse(contact, velocity, direct, sideways), False


@compiled
def _cautious_impulse(contact: Contact, velocity: Vector, direct: float, sideways: float) -> Vector:
    """The push and then the friction, each with the other held. It is slower, but safe at any friction."""
    normal, old_push = contact.normal, dot(contact.impulse, contact.normal)
    push = max(old_push - dot(velocity, normal) / direct, 0.0)
    drag = contact.impulse - (velocity + times(contact.response, normal) * (push - old_push)) * (1 / sideways)
    drag -= normal * dot(drag, normal)
    return normal * push + drag * min(1.0, contact.friction * push / (length(drag) + TINY * TINY))


@inlined
def _apply(sim: Simulation, contact: Contact, impulse: Vector) -> None:
    body = sim.bodies[contact.die]
    body.velocity += impulse
    body.spin += transposed_times(contact.turn_response, impulse)
    if contact.other_die != NONE:
        other, impulse = sim.bodies[contact.other_die], impulse * contact.recoil
        other.velocity -= impulse
        other.spin -= transposed_times(contact.other_turn_response, impulse)


@compiled
def _turn_response(body: Body, arm: Vector) -> Matrix:
    """Each row is the change in spin from a unit impulse along that axis."""
    shape = body.shape
    x, y, z = Vector(0.0, arm.z, -arm.y), Vector(-arm.z, 0.0, arm.x), Vector(arm.y, -arm.x, 0.0)
    if shape.unevenness:
        turn = body.rotation
        return Matrix(spin_of(shape, turn, x), spin_of(shape, turn, y), spin_of(shape, turn, z))
    return Matrix(x * shape.inverse_inertia.x, y * shape.inverse_inertia.x, z * shape.inverse_inertia.x)


@compiled
def _point_response(turn: Matrix, arm: Vector) -> Matrix:
    x, y, z = cross(turn.x, arm), cross(turn.y, arm), cross(turn.z, arm)
    return Matrix(Vector(x.x + 1, x.y, x.z), Vector(y.x, y.y + 1, y.z), Vector(z.x, z.y, z.z + 1))
