"""Shells: the meshes, the raised parts and the walls of towers, which are seen from both sides."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
import shapely

from dicesim.board.meshes import Mesh, neighbours_of, relief_of
from dicesim.board.palette import Color
from dicesim.board.towers import Tower
from dicesim.core.arrays import Floats, Ints
from dicesim.core.rotations import unit
from dicesim.core.units import MM
from dicesim.dice.solids import area_vectors, linked_groups
from dicesim.viewer.gl.mesh_shapes import COLUMNS, EMPTY, Finish, Tags, edges_of, lines_between, mesh_of

# A surface that turns by less at an edge is taken for a curved one.
_CREASE = math.radians(28)
# So that its underside does not flicker with what it stands on.
_LIFT = 0.06 * MM
# So much of the top of a mesh is its border when it is lit, unless that would be most of it.
_RIM = 2 * MM
# Triangles are all turned to face this way, so that most neighbours can share their corners.
_FRONT = np.array([0.13, -0.21, 0.97])
# Of a tower's glass, as a multiple of its shaft's radius. Its foot may be wider than that.
_GLASS_REACH = 1.15


class Shell(NamedTuple):
    """A corner's `tangent` is the middle of its tower and the glass's reach, or 0. On a rim, u is over 0."""

    corners: Floats  # as the rows of a mesh
    faces: Ints  # (n, 3), each anticlockwise from the side that its corners' normals are on
    edges: Floats  # a mesh of lines

    @classmethod
    def of_triangles(cls, mesh: Floats) -> Self:
        return cls(mesh, np.arange(len(mesh)).reshape(-1, 3), edges_of(mesh) if len(mesh) else EMPTY)

    @classmethod
    def of_mesh(cls, mesh: Mesh, color: Color, tags: Tags) -> Self:
        vertices, normals, faces, creases = _smoothed(mesh)
        placed = mesh.vertices + np.array([0, 0, _LIFT])
        position = placed[vertices]
        rim_foot, heights = mesh.bounds[1, 2] - _RIM, relief_of(mesh).heights
        has_rim = tags.zone and np.sum(heights > rim_foot) < np.isfinite(heights).sum() / 2
        uv = (position[:, 2:] - rim_foot) / _RIM if has_rim else 0
        edges = lines_between(*placed[creases.T])
        edges[:, COLUMNS["tags"]] = tags
        return cls(mesh_of(position, normals, color, uv, tags._replace(finish=Finish.SMOOTH)), faces, edges)

    @classmethod
    def together(cls, shells: Sequence["Shell"]) -> Self:
        corners, faces, edges = zip(cls.of_triangles(EMPTY), *shells, strict=True)
        firsts = np.cumsum([0, *map(len, corners[:-1])])
        return cls(np.vstack(corners), np.vstack(list(map(np.add, faces, firsts))), np.vstack(edges))

    @property
    def triangles(self) -> Floats:
        """As a mesh."""
        return self.corners[self.faces.ravel()]

    def glaze(self, tower: Tower) -> None:
        reach = _GLASS_REACH * shapely.minimum_bounding_radius(tower.shaft)
        self.corners[:, COLUMNS["tangent"]] = (*tower.shaft.centroid.coords[0], reach)


@lru_cache(maxsize=16)
def _smoothed(mesh: Mesh) -> tuple[Ints, Floats, Ints, Ints]:
    """Corners as their vertices (m,) and normals (m, 3), faces (n, 3) of corners, and creases (k, 2).

    The triangles around a vertex share a normal as far as the next crease, whichever way each one faces.
    """
    vertex, sides, others = mesh.faces.ravel(), np.arange(mesh.faces.size), neighbours_of(mesh).ravel()
    following = sides.reshape(-1, 3)[:, [1, 2, 0]].ravel()
    areas = area_vectors(mesh.triangles)
    normals = unit(areas).repeat(3, axis=0)
    # Two triangles that face alike run along their edge in opposite ways.
    is_unlike = vertex == vertex[others]
    cosines = np.einsum("ij,ij->i", normals, normals[others]) * np.where(is_unlike, -1, 1)
    is_smooth = (cosines > math.cos(_CREASE)) & (others != sides)
    twins = np.where(is_unlike, others, following[others])
    ends = np.where(is_unlike, following[others], others)
    pairs = np.hstack([[sides, twins], [following, ends]])[:, np.tile(is_smooth & (others > sides), 2)]
    fan = linked_groups(pairs.T, len(sides))

    one_of = np.empty(fan.max() + 1, int)
    one_of[fan] = sides
    signs = np.where(np.einsum("ij,ij->i", normals, normals[one_of[fan]]) < 0, -1, 1)
    # By area, so that a large flat face stays flat beside a rounded edge.
    sums = np.column_stack([np.bincount(fan, signs * axis.repeat(3)) for axis in areas.T]).astype(float)
    is_backward = normals @ _FRONT < 0
    used, faces = np.unique(2 * fan + ((signs < 0) != is_backward), return_inverse=True)
    faces = faces.reshape(-1, 3)
    faces[is_backward[::3]] = faces[is_backward[::3], ::-1]
    shared = unit(sums)[used // 2] * (1 - 2 * (used % 2))[:, None]
    creases = np.column_stack([vertex, vertex[following]])[~is_smooth & (others >= sides)]
    return vertex[one_of[used // 2]], shared, faces, creases
