"""A die of any convex shape: the flat faces of its hull, which count, their numbers, and its own frame.

A mesh file may have rounded the last digits of its corners.
"""

import itertools
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dicesim.core.arrays import Bools, Floats, Ints
from dicesim.core.errors import InputError
from dicesim.core.rotations import unit
from dicesim.core.units import MM
from dicesim.dice.shapes import ACRYLIC, Die, evened
from dicesim.dice.solids import Mass

MAX_FACES = 120

# Triangles within this angle of each other are one face.
SAME_FACE = math.radians(1)
# As shares of the hull's length. Rounding leaves slivers along an edge, which may point any way.
_SLIVER, _FLAT = 1e-4, 1e-3

# A face gets a number if the die, lying on it, comes back from a tilt of this much in any direction.
_LEAST_TIPPING = math.radians(1)
_OPPOSITE = math.radians(1)
# Products of inertia below this share of the moments come from meshing, and would turn the axes at random.
_NO_PRODUCT = 1e-4
# The last bits of a hull differ from one processor to another, and a stored throw must replay on any.
_DECIMALS = 12


class Hull(NamedTuple):
    corners: Floats  # (corners, 3), sorted
    normals: Floats  # (faces, 3)
    offsets: Floats  # (faces,), from the origin to each face

    @property
    def length(self) -> float:
        """Between its two farthest corners."""
        return length_of(self.corners)


def length_of(corners: Floats) -> float:
    """Between the two that are farthest apart. Of very many, only the farthest from the middle are tried."""
    far = corners[np.argsort(-np.linalg.norm(corners - corners.mean(axis=0), axis=1))[:300]]
    return float(max(np.linalg.norm(corners - each, axis=1).max() for each in far))


def check_is_solid(points: Floats) -> None:
    """An error is the end of a sentence about the `points` (n, 3)."""
    if not (np.abs(points) < 1e30).all():
        raise InputError("has a corner that is not a usable number. Export it again.")
    squares = np.linalg.eigvalsh(np.cov(points.T)) if len(points) > 3 else np.zeros(3)
    if squares[0] <= _FLAT**2 * squares[-1]:
        raise InputError("is flat. A die must be a solid.")


def hull_of(points: Floats) -> Hull | None:
    """It does not depend on the order of `points` (n, 3). There is none if it has too many faces."""
    from scipy.spatial import ConvexHull

    points = np.unique(points, axis=0)
    check_is_solid(points)
    middle, length = points.mean(axis=0), np.ptp(points, axis=0).max()
    scaled = (points - middle) / length
    hull = ConvexHull(scaled)
    triangles, facing = scaled[hull.simplices], hull.equations[:, :3]
    areas = np.linalg.norm(np.cross(*(triangles[:, 1:] - triangles[:, :1]).swapaxes(0, 1)), axis=1)

    left, faces_at = np.argsort(-areas.round(12), kind="stable"), np.zeros(len(points), dtype=np.int64)
    normals: list[Floats] = []
    while len(left):
        if len(normals) == MAX_FACES:
            return None
        is_parallel = facing[left] @ facing[left[0]] > math.cos(SAME_FACE)
        normals.append(unit((areas[left[is_parallel]] + 1e-30) @ facing[left[is_parallel]]))
        is_in_plane = np.abs((triangles[left] - triangles[left[0], 0]) @ normals[-1]).max(axis=1) < _SLIVER
        faces_at[np.unique(hull.simplices[left[is_parallel | is_in_plane]])] += 1
        left = left[~(is_parallel | is_in_plane)]
    corners = points[faces_at >= 3]
    return Hull(corners, np.array(normals), (corners @ np.transpose(normals)).max(axis=0))


class ConvexShape(NamedTuple):
    """A solid with sharp edges, along the axes of its file. Its numbered faces come first, in their order."""

    normals: Floats  # (faces, 3)
    depths: Floats  # (faces,), from its centre of mass
    sides: int
    height: float  # the least that it has when it lies on a face
    length: float  # between its two farthest corners
    edge_radius: float = 0.0  # of the mesh that it was measured from
    mass: Mass | None = None  # of that mesh, with its centre as seen from its hull's

    @property
    def is_coin(self) -> bool:
        return self.sides == 2 and self.mass is not None and self.normals[0] @ self.normals[1] < -0.99

    @property
    def size(self) -> float:
        """Its height, or a coin's diameter."""
        return math.sqrt(self.length**2 - self.height**2) if self.is_coin else self.height

    def scaled(self, factor: float) -> "ConvexShape":
        height, length, radius = (each * factor for each in (self.height, self.length, self.edge_radius))
        old = self.mass
        mass = old and Mass(old.volume * factor**3, old.centre * factor, old.inertia * factor**2)
        return ConvexShape(self.normals, self.depths * factor, self.sides, height, length, radius, mass)


def convex_shape(corners: Floats) -> ConvexShape:
    """The hull of `corners` (n, 3). An error is the end of a sentence about them."""
    if not (hull := hull_of(corners)):
        raise InputError(f"has over {MAX_FACES} faces. Give it fewer.")
    middle = hull.corners.mean(axis=0)
    scale = 20 * MM / hull.length  # to a size that suits the tolerances of meshing
    solid = _centred(Die(hull.normals, (hull.offsets - hull.normals @ middle) * scale, 0))
    is_numbered = lies_steady(solid)
    order = numbering(hull.normals, is_numbered)
    heights = np.ptp(hull.corners @ hull.normals[is_numbered].T, axis=0)
    normals, depths = hull.normals[order], solid.depths[order] / scale
    return ConvexShape(normals, depths, int(is_numbered.sum()), float(heights.min()), hull.length)


def lies_steady(die: Die) -> Bools:
    """(faces,): whether it can lie on each."""
    return die.footing > math.tan(_LEAST_TIPPING) * die.depths


def numbering(normals: Floats, is_numbered: Bools) -> Ints:
    """The order of the faces: those with a number first, by their normals' rising z, then y, then x."""
    if not is_numbered.any():
        raise InputError("has no face that it can lie on. Give it larger faces.")
    return np.asarray(np.lexsort([*normals.round(3).T, ~is_numbered]))


def convex_die(shape: ConvexShape, edge_radius: float, density: float = ACRYLIC) -> Die:
    """It is read from above if its numbered faces come in opposite pairs, and otherwise by the lowest."""
    too_round = InputError("it rounds a face of the mesh away. Make it smaller.")
    if edge_radius >= shape.depths.min():
        raise too_round
    is_left = Die(shape.normals, shape.depths, edge_radius).is_on_face.sum(axis=0) >= 3
    if not is_left[: shape.sides].all():
        raise too_round
    die = Die(shape.normals[is_left], shape.depths[is_left], edge_radius, density=density)
    if shape.mass:
        axes = _principal_axes(shape.mass.inertia)
        # As radii of gyration, which are lengths to round.
        squares = np.sqrt(np.diag(axes.T @ shape.mass.inertia @ axes)).round(_DECIMALS) ** 2
        mass = density * shape.mass.volume
        die = replace(die, given_mass=mass, given_inertia=evened(mass * squares))
    else:
        die = _centred(die)
        axes = _principal_axes(die.mesh().moment_inertia)
    if (die.footing[: shape.sides] <= 0).all():
        raise too_round
    numbered = shape.normals[: shape.sides]
    return replace(
        die,
        normals=(die.normals @ axes).round(_DECIMALS) + 0.0,
        depths=die.depths.round(_DECIMALS),
        reads_down=bool(((numbered @ numbered.T).min(axis=1) > -math.cos(_OPPOSITE)).any()),
        blank_faces=len(die.normals) - shape.sides,
    )


def _centred(die: Die) -> Die:
    return replace(die, depths=die.depths - die.normals @ die.mesh().center_mass)


def _principal_axes(inertia: Floats) -> Floats:
    """As the columns of a rotation (3, 3), by Jacobi's method, which keeps them near the axes given.

    Where two moments are equal, LAPACK may give any axes, and a stored orientation would change its meaning.
    """
    axes = np.eye(3)
    for a, b in itertools.islice(itertools.cycle([(0, 1), (0, 2), (1, 2)]), 30):
        moments = axes.T @ inertia @ axes / (np.trace(inertia) / 3)
        if abs(moments[a, b]) > _NO_PRODUCT:
            difference = moments[a, a] - moments[b, b]
            is_tie = abs(difference) < 1e-9
            angle = math.pi / 4 if is_tie else math.atan(2 * moments[a, b] / difference) / 2
            cosine, sine = math.cos(angle), math.sin(angle)
            axes[:, [a, b]] = axes[:, [a, b]] @ [[cosine, -sine], [sine, cosine]]
    return axes
