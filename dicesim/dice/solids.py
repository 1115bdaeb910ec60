"""The solid that a mesh's triangles enclose, though they may be unjoined, inside out or have gaps.

Lengths here are shares of the mesh's own.
"""

import math
from typing import NamedTuple

import numpy as np

from dicesim.core.arrays import Floats, Ints
from dicesim.core.errors import InputError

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
