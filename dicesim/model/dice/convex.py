"""A die of any convex shape: its solid, the flat faces of its hull, their numbers, and its own frame.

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
from dicesim.model.dice.shapes import ACRYLIC, Die, evened

# --- The solid that a mesh's triangles enclose, though they may be unjoined, inside out or have gaps.
# Lengths here are shares of the mesh's own.

# Corners in one cell of a grid this fine are one vertex. Three such numbers fit in 64 bits.
_CELLS = 2**20
# As a share of a surface. A cube that lacks a whole face needs a fifth more.
_MOST_PATCHED = 0.25
# As a share of the largest body's volume. A numeral is less.
_ANOTHER_DIE = 0.1
# A decal has less volume than this.
_NO_BODY = 1e-8


class Mass(NamedTuple):
    """Of a uniform solid."""

    volume: float
    centre: Floats  # (3,)
    inertia: Floats  # (3, 3), about the centre, for each unit of mass


class Solid(NamedTuple):
    triangles: Floats  # (n, 3, 3), closed and facing out. There are none if it has no inside
    had_gaps: bool


def mass_of(triangles: Floats) -> Mass:
    """Each of the triangles (n, 3, 3) of a closed surface makes a tetrahedron with the origin."""
    volumes, sums = _volumes(triangles), triangles.sum(axis=1)
    shares = volumes / volumes.sum()
    centre = shares @ sums / 4
    squares = sum((each.T * shares) @ each for each in (sums, *triangles.swapaxes(0, 1))) / 20
    spread = squares - np.outer(centre, centre)
    return Mass(float(volumes.sum()), centre, np.trace(spread) * np.eye(3) - spread)


def volume_of(triangles: Floats) -> float:
    return float(_volumes(triangles).sum())


def area_of(triangles: Floats) -> float:
    return float(np.linalg.norm(area_vectors(triangles), axis=1).sum())


def area_vectors(triangles: Floats) -> Floats:
    """(n, 3): each triangle's normal, times its area."""
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]) / 2


def joined(triangles: Floats) -> tuple[Floats, Ints]:
    """Vertices (m, 3), and the triangles (n, 3) as their indices. Most formats repeat each vertex."""
    points = triangles.reshape(-1, 3)
    # The odd offset keeps round numbers away from the cells' walls.
    cells = ((points - points.min(axis=0)) * (_CELLS / np.ptp(points, axis=0).max()) + 0.37).astype(np.int64)
    keys, index = np.unique(cells @ (1, 2 * _CELLS, 4 * _CELLS**2), return_inverse=True)
    vertices = np.empty((len(keys), 3))
    vertices[index] = points
    return vertices, index.reshape(-1, 3)


def solid_of(vertices: Floats, faces: Ints) -> Solid:
    """Bodies that overlap are united, and one that faces the other way from the largest is a hollow."""
    count = len(faces)
    vertices, faces = _closed(vertices, faces)
    body = linked_groups(faces[:, [0, 1, 1, 2]].reshape(-1, 2), len(vertices))[faces[:, 0]]
    volumes = np.bincount(body, _volumes(triangles := vertices[faces]))
    largest = int(np.abs(volumes).argmax())
    areas = np.linalg.norm(area_vectors(triangles), axis=1)
    given, patched = (np.bincount(body[rows], areas[rows], len(volumes)) for rows in np.s_[:count, count:])
    is_body = np.abs(volumes) > _NO_BODY
    if patched[largest] > _MOST_PATCHED * given[largest] or given[is_body].sum() < given.sum() / 2:
        return Solid(triangles[:0], had_gaps=True)
    if volumes[largest] < 0:
        triangles, faces, volumes = triangles[:, ::-1], faces[:, ::-1], -volumes
    if np.sum(is_solid := volumes > _NO_BODY) > 1:
        united = _united(vertices, faces[is_solid[body]])
        large = np.flatnonzero(volumes > _ANOTHER_DIE * volumes[largest])
        _check_is_one(united or [triangles[body == each] for each in large])
        triangles = np.concatenate([*united, triangles[~is_solid[body]]]) if united else triangles[:0]
    return Solid(triangles, had_gaps=len(faces) > count)


def _volumes(triangles: Floats) -> Floats:
    volumes: Floats = np.einsum("ni,ni->n", triangles[:, 0], np.cross(triangles[:, 1], triangles[:, 2])) / 6
    return volumes


def _closed(vertices: Floats, faces: Ints) -> tuple[Floats, Ints]:
    """Each gap gets a fan of triangles about its middle. That also cancels a decal, or a flipped triangle."""
    from scipy.sparse import coo_array

    starts, ends = faces.ravel(), faces[:, [1, 2, 0]].ravel()
    edges = coo_array((np.ones(len(starts), np.int64), (starts, ends)), (len(vertices),) * 2).tocsr()
    unmatched = (edges - edges.T).tocoo()
    loose = np.column_stack([unmatched.row, unmatched.col]).repeat(unmatched.data.clip(min=0), axis=0)
    gap = np.unique(linked_groups(loose, len(vertices))[loose[:, 0]], return_inverse=True)[1]
    middles = np.column_stack([np.bincount(gap, each) / np.bincount(gap) for each in vertices[loose[:, 0]].T])
    fans = np.column_stack([loose[:, ::-1], len(vertices) + gap])
    return np.vstack([vertices, middles]), np.vstack([faces, fans])


def linked_groups(pairs: Ints, count: int) -> Ints:
    """(count,): a number for each item, which it shares with all that the `pairs` (n, 2) link it to."""
    from scipy.sparse import coo_array, csgraph

    links = coo_array((np.ones(len(pairs), bool), pairs.T), (count, count))
    return np.asarray(csgraph.connected_components(links, directed=False)[1])


def _check_is_one(bodies: list[Floats]) -> None:
    """The halves of one die are nearer to each other than balls of their volumes could be."""
    masses = sorted(map(mass_of, bodies), key=lambda each: -each.volume)
    masses = [each for each in masses if each.volume > _ANOTHER_DIE * masses[0].volume]
    radii = np.cbrt([each.volume * 3 / 4 / math.pi for each in masses])
    apart = np.array([math.dist(each.centre, masses[0].centre) for each in masses])
    if others := np.sum(apart > 0.8 * (radii + radii[0])):
        raise InputError(f"holds {others + 1} separate solids. Export one die alone.")


def _united(vertices: Floats, faces: Ints) -> list[Floats]:
    """The triangles (n, 3, 3) of each body, once those that meet are one. A tangled one leaves none."""
    from manifold3d import Manifold, Mesh64, OpType

    bodies = Manifold(Mesh64(vertices, np.ascontiguousarray(faces, np.uint64))).decompose()
    united = Manifold.batch_boolean(bodies, OpType.Add).decompose()
    meshes = (each.to_mesh64() for each in united if each.volume())
    return [np.asarray(mesh.vert_properties)[np.asarray(mesh.tri_verts)] for mesh in meshes]


# --- The die, from its hull.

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
