"""Vectors, rotation matrices and quaternions as named tuples, which compiled code keeps in registers."""

import math
import operator
from typing import Any, NamedTuple

from numba.extending import overload

from dicesim.physics.compiled.extensions import OPTIONS, Lanes, compiled


class Vector(NamedTuple):
    x: float
    y: float
    z: float

    def __add__(self, other: "Vector") -> "Vector":  # type: ignore[override]
        return Vector(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other: "Vector") -> "Vector":
        return Vector(self.x - other.x, self.y - other.y, self.z - other.z)

    def __mul__(self, factor: float) -> "Vector":  # type: ignore[override]
        return Vector(self.x * factor, self.y * factor, self.z * factor)

    def __neg__(self) -> "Vector":
        return Vector(-self.x, -self.y, -self.z)


class Vectors(NamedTuple):
    """One vector in each lane."""

    x: Lanes
    y: Lanes
    z: Lanes


class Matrix(NamedTuple):
    """By rows."""

    x: Vector
    y: Vector
    z: Vector


class Quaternion(NamedTuple):
    w: float
    x: float
    y: float
    z: float


def _compile_operator(method: Any, *operators: Any) -> None:
    def choose(*arguments: Any) -> Any:
        return method if getattr(arguments[0], "instance_class", None) is Vector else None

    for each in operators:
        overload(each, jit_options=OPTIONS, strict=False)(choose)


_compile_operator(Vector.__add__, operator.add, operator.iadd)
_compile_operator(Vector.__sub__, operator.sub, operator.isub)
_compile_operator(Vector.__mul__, operator.mul, operator.imul)
_compile_operator(Vector.__neg__, operator.neg)

ZERO, UP = Vector(0.0, 0.0, 0.0), Vector(0.0, 0.0, 1.0)
# The most that a die turns in one flight, in radians. The series in `turned` is good to 1e-10 so far.
MOST_TURN = 1.4


@compiled
def dot(a: Vector, b: Vector) -> float:
    return a.x * b.x + a.y * b.y + a.z * b.z


@compiled
def dots(many: Vectors, one: Vector) -> Lanes:
    return many.x * one.x + many.y * one.y + many.z * one.z


@compiled
def cross(a: Vector, b: Vector) -> Vector:
    return Vector(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


@compiled
def length(a: Vector) -> float:
    return math.sqrt(a.x * a.x + a.y * a.y + a.z * a.z)


@compiled
def level_length(a: Vector) -> float:
    """As seen from above."""
    return math.sqrt(a.x * a.x + a.y * a.y)


@compiled
def scaled(a: Vector, factors: Vector) -> Vector:
    return Vector(a.x * factors.x, a.y * factors.y, a.z * factors.z)


@compiled
def clamped(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@compiled
def times(matrix: Matrix, a: Vector) -> Vector:
    """For a die's rotation, from its own frame to the world's."""
    return Vector(dot(matrix.x, a), dot(matrix.y, a), dot(matrix.z, a))


@compiled
def transposed_times(matrix: Matrix, a: Vector) -> Vector:
    """For a die's rotation, from the world's frame to its own."""
    return matrix.x * a.x + matrix.y * a.y + matrix.z * a.z


@compiled
def symmetric_inverse(matrix: Matrix) -> Matrix:
    first = cross(matrix.y, matrix.z)
    scale = 1 / dot(matrix.x, first)
    return Matrix(first * scale, cross(matrix.z, matrix.x) * scale, cross(matrix.x, matrix.y) * scale)


@compiled
def axes_around(z: Vector) -> Matrix:
    """Axes of which the last is the unit vector `z`. They turn smoothly with it, unless it points down."""
    if z.z == 1:
        return Matrix(Vector(1.0, 0.0, 0.0), Vector(0.0, 1.0, 0.0), UP)
    sign = 1.0 if z.z > -0.9 else -1.0
    x, y = z.x / (sign + z.z), z.y / (sign + z.z)
    return Matrix(Vector(sign - x * z.x, -x * z.y, -z.x), Vector(-y * z.x, sign - y * z.y, -z.y), z)


@compiled
def rotation_matrix(unit: Quaternion) -> Matrix:
    w, x, y, z = unit
    return Matrix(
        Vector(1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)),
        Vector(2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)),
        Vector(2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)),
    )


@compiled
def normalized(q: Quaternion) -> Quaternion:
    scale = 1 / math.sqrt(q.w * q.w + q.x * q.x + q.y * q.y + q.z * q.z)
    return Quaternion(q.w * scale, q.x * scale, q.y * scale, q.z * scale)


@compiled
def turned(start: Quaternion, turn: Vector) -> Quaternion:
    """After turning about `turn`, in the world's frame, by its length: at most `MOST_TURN`."""
    # A series is quicker than the system's sine and cosine, and gives the same bits on every system.
    a = dot(turn, turn) * 0.25
    b = a * a
    cosine = (1 - a * (1 / 2)) + b * ((1 / 24 - a * (1 / 720)) + b * (1 / 40320 - a * (1 / 3628800)))
    sinc = (1 - a * (1 / 6)) + b * ((1 / 120 - a * (1 / 5040)) + b * (1 / 362880 - a * (1 / 39916800)))
    # One Newton step on the start's length keeps rounding from building up.
    axis = Vector(start.x, start.y, start.z)
    scale = 1.5 - 0.5 * (start.w * start.w + dot(axis, axis))
    scalar, vector = cosine * scale, turn * (0.5 * sinc * scale)
    x, y, z = axis * scalar + vector * start.w + cross(vector, axis)
    return Quaternion(scalar * start.w - dot(vector, axis), x, y, z)
