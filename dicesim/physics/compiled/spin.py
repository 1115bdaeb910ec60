"""How a die turns when nothing touches it. A regular die keeps its spin; an uneven one wobbles."""

from dicesim.physics.compiled.extensions import compiled, inlined
from dicesim.physics.compiled.state import Body, Shape
from dicesim.physics.compiled.vectors import (
    Matrix,
    Quaternion,
    Vector,
    cross,
    dot,
    length,
    scaled,
    times,
    transposed_times,
    turned,
)


@compiled
def angular_momentum(body: Body) -> Vector:
    return times(body.rotation, scaled(transposed_times(body.rotation, body.spin), body.shape.inertia))


@compiled
def kinetic_energy(body: Body) -> float:
    spin = transposed_times(body.rotation, body.spin)
    return (dot(body.velocity, body.velocity) + dot(spin, scaled(spin, body.shape.inertia))) / 2


@compiled
def spin_of(shape: Shape, rotation: Matrix, momentum: Vector) -> Vector:
    """The spin that goes with an angular momentum."""
    return times(rotation, scaled(transposed_times(rotation, momentum), shape.inverse_inertia))


@compiled
def note_spin(body: Body) -> None:
    """Work out what follows from a new spin."""
    body.turning = length(body.spin)
    if body.shape.unevenness:
        body.wobble = spin_of(body.shape, body.rotation, cross(angular_momentum(body), body.spin))


@inlined
def orientation_after(body: Body, seconds: float) -> Quaternion:
    """By the spin at halfway, which is exact for a regular die."""
    return turned(body.orientation, (body.spin + body.wobble * (seconds / 2)) * seconds)
