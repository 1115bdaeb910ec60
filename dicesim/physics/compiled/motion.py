"""The three ways in which dice move on: a flight, an impact that takes no time, and a step in contact.

Steps are leapfrog, with each contact held where it will be at the step's end. That neither gains nor loses
energy as a die pivots, so they can be long.
"""

import math

from dicesim.core.units import GRAVITY
from dicesim.physics.compiled.extensions import compiled, inlined
from dicesim.physics.compiled.gaps import SEATED, TOUCHING, has_arrived, surface_speed
from dicesim.physics.compiled.recording import record_motion
from dicesim.physics.compiled.settling import is_stuck
from dicesim.physics.compiled.solver import leave_out, prepare, solve
from dicesim.physics.compiled.spin import (
    angular_momentum,
    kinetic_energy,
    note_spin,
    orientation_after,
    spin_of,
)
from dicesim.physics.compiled.state import NONE, Body, Contact, Simulation
from dicesim.physics.compiled.vectors import UP, ZERO, Vector, cross, rotation_matrix
from dicesim.physics.constants import (
    BOUNCE_THRESHOLD,
    BRAKE_RATE,
    IMPACT_ITERATIONS,
    IMPACT_SPEED,
    TOP_DRAG,
    TOP_TIME,
)

# Below this speed the tolerance shrinks in step, down to a share, or its errors would keep dice creeping.
_CALM_SPEED, _CALM_SHARE, _CALM_ITERATIONS = 0.03, 0.01, 50
# A die that has sunk deeper is pushed out: by a share of the rest in each step, up to a speed.
_PUSH_SHARE, _PUSH_SPEED = 0.2, 0.01
# Friction can lock a sunk die in a wedge against any push. One that is pushed this hard is let slip.
_JAMMED_FORCE = 30 * GRAVITY


@compiled
def fly(sim: Simulation, seconds: float) -> None:
    for index in sim.awake:
        body = sim.bodies[index]
        record_motion(sim, body, seconds, GRAVITY)
        fall = UP * (GRAVITY * seconds)
        body.position += (body.velocity - fall * 0.5) * seconds
        body.velocity -= fall
        _turn(body, seconds)
    sim.time += seconds
    sim.forces.count = 0


@compiled
def catch_up(sim: Simulation) -> None:
    """Bring velocities up to the clock, after steps."""
    for index in sim.awake:
        sim.bodies[index].velocity -= UP * (GRAVITY * sim.lag)
    sim.lag = 0.0


@compiled
def strike(sim: Simulation) -> None:
    """Newton's restitution, at all the points that touch and are not already leaving.

    Taken in turn, the ends of an edge that meets a wall squarely would give one bounce or another, by the
    solver's noise. A real blow dents both bodies by far more than that, so the whole edge takes it.
    """
    catch_up(sim)
    before = _kinetic_energy(sim)
    for contact in sim.contacts:
        if contact.opening < IMPACT_SPEED and has_arrived(sim, contact.gap, contact.opening):
            bounce = -contact.restitution * contact.opening if contact.opening < -BOUNCE_THRESHOLD else 0.0
            prepare(sim, contact, contact.normal * bounce, ZERO)
        else:
            leave_out(contact)
    solve(sim, sim.limits.impact_tolerance, IMPACT_ITERATIONS, 0.0)
    # With high friction, Newton's law can give back more energy than it got.
    after = _kinetic_energy(sim)
    for index in sim.awake:
        body = sim.bodies[index]
        if after > before:
            body.velocity *= math.sqrt(before / after)
            body.spin *= math.sqrt(before / after)
        note_spin(body)
    sim.forces.count = 0


@compiled
def _kinetic_energy(sim: Simulation) -> float:
    energy = 0.0
    for index in sim.awake:
        energy += kinetic_energy(sim.bodies[index]) * sim.bodies[index].weight
    return energy


@compiled
def take_step(sim: Simulation, seconds: float) -> None:
    acting = sim.lag + seconds / 2  # how long forces act, from the middle of the last step to that of this
    for contact in sim.contacts:
        contact.target = _target(sim, contact, seconds)
    fastest, any_stuck = 0.0, False
    for index in sim.awake:
        body = sim.bodies[index]
        fastest = max(fastest, surface_speed(body))
        any_stuck |= is_stuck(sim, body)
        body.velocity -= UP * (GRAVITY * acting)
    for contact in sim.contacts:
        force = _last_force(sim, contact)
        if contact.gap < -TOUCHING and force.z * sim.bodies[contact.die].weight > _JAMMED_FORCE:
            contact.friction = 0.0
        prepare(sim, contact, contact.target, force * acting)
    brake = BRAKE_RATE * max(sim.time - TOP_TIME, 0.0) * acting
    if fastest > _CALM_SPEED:
        solve(sim, sim.limits.step_tolerance, sim.limits.iterations, brake if any_stuck else 0.0)
    else:
        tolerance = sim.limits.step_tolerance * max(fastest / _CALM_SPEED, _CALM_SHARE)
        solve(sim, tolerance, _CALM_ITERATIONS, brake)
    _keep_forces(sim, acting)
    for index in sim.awake:
        body = sim.bodies[index]
        note_spin(body)
        record_motion(sim, body, seconds, 0.0)
        body.position += body.velocity * seconds
        _turn(body, seconds)
    sim.time += seconds
    sim.lag = seconds / 2


@compiled
def _target(sim: Simulation, contact: Contact, seconds: float) -> Vector:
    """The velocity that leaves a point just touching, and where it was, at the end of the step."""
    if contact.gap > -SEATED:
        opening = -max(contact.gap - SEATED, 0.0) / seconds
    else:
        opening = min(_PUSH_SHARE * (-contact.gap - SEATED) / sim.step, _PUSH_SPEED)
    body = sim.bodies[contact.die]
    swerve = _swerve(body, contact.arm + contact.normal * body.shape.padding)
    if contact.other_die != NONE:
        other = sim.bodies[contact.other_die]
        swerve -= _swerve(other, contact.other_arm - contact.normal * other.shape.padding)
    return contact.normal * opening - swerve * (seconds / 2)


@compiled
def _swerve(body: Body, arm: Vector) -> Vector:
    """How the die's turning accelerates a point of it."""
    return cross(body.spin, cross(body.spin, arm)) + cross(body.wobble, arm)


@compiled
def _last_force(sim: Simulation, contact: Contact) -> Vector:
    index = _latest_of(sim, contact.die)
    while index != NONE:
        last = sim.forces[index]
        if last.key == contact.key and last.other_die == contact.other_die:
            return last.force
        index = last.earlier
    return ZERO


@compiled
def _latest_of(sim: Simulation, die: int) -> int:
    """Among the forces. What the die itself says may be left from an earlier step."""
    index = sim.bodies[die].last_force
    return index if index < sim.forces.count and sim.forces[index].die == die else NONE


@compiled
def _keep_forces(sim: Simulation, acting: float) -> None:
    sim.forces.count = 0
    for contact in sim.contacts:
        kept = sim.forces[sim.forces.count]
        kept.die, kept.other_die, kept.key = contact.die, contact.other_die, contact.key
        kept.force, kept.earlier = contact.impulse * (1 / acting), _latest_of(sim, contact.die)
        sim.bodies[contact.die].last_force = sim.forces.count
        sim.forces.count += 1


@inlined
def _turn(body: Body, seconds: float) -> None:
    shape = body.shape
    if body.is_spinning_top:
        body.spin *= 1 / (1 + TOP_DRAG * (1 + body.turning) * seconds)
    momentum = angular_momentum(body) if shape.unevenness else ZERO
    body.orientation = orientation_after(body, seconds)
    body.rotation = rotation_matrix(body.orientation)
    if shape.unevenness:
        body.spin = spin_of(shape, body.rotation, momentum)
        note_spin(body)
