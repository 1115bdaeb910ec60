"""A mesh as Bullet needs it: each flat face as thin convex pieces, made only where dice go.

Bullet's own concave mesh will not do, as a sliding die trips on its seams.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
import shapely

from dicesim.board.box_trees import face_tree
from dicesim.board.meshes import Mesh, folds_of, neighbours_of
from dicesim.board.outlines import convex_pieces, tidy
from dicesim.core.arrays import Floats
from dicesim.core.rotations import unit
from dicesim.core.units import MM
from dicesim.dice.solids import area_vectors, linked_groups
from dicesim.physics.pybullet.terrain import EASE_DROP, EASE_RUN, plateau_of, sides_of

# In radians. Triangles at less than the first are one face, and a fold under the second is eased as a seam.
_FLAT, _GENTLE = 1e-4, 0.3
# A face that strays further from its plane is a curve of very small folds.
_MOST_WARP = 0.002 * MM


class Piece(NamedTuple):
    """In its own axes, since Bullet rounds a hull's corners to a share of its size along each."""

    points: Floats  # (n, 3)
    origin: list[float]
    turn: list[float]  # x, y, z and w, as Bullet has it


class MeshPieces:
    def __init__(self, mesh: Mesh) -> None:
        self._mesh, self._folds, self._areas = mesh, folds_of(mesh), area_vectors(mesh.triangles)
        own, side = np.nonzero(self._folds < _FLAT)
        self._face_of = linked_groups(
            np.column_stack([own, neighbours_of(mesh)[own, side] // 3]), len(mesh.faces)
        )
        self._order = np.argsort(self._face_of, kind="stable")
        self._firsts = np.searchsorted(self._face_of[self._order], np.arange(self._face_of.max() + 2))
        self.pieces = cache(self._pieces)

    def faces_near(self, point: Floats, reach: float) -> list[int]:
        faces: list[int] = np.unique(
            self._face_of[face_tree(self._mesh).near(point[None], reach)[1]]
        ).tolist()
        return faces

    def _pieces(self, face: int) -> list[Piece]:
        rows = self._order[self._firsts[face] : self._firsts[face + 1]]
        return self._in_one_plane(rows.tolist()) or [p for row in rows for p in self._in_one_plane([row])]

    def _in_one_plane(self, rows: list[int]) -> list[Piece]:
        """There are none if these triangles are not."""
        from scipy.spatial.transform import Rotation

        corners, areas = self._mesh.vertices[self._mesh.faces[rows]], self._areas[rows]
        largest = np.linalg.norm(areas, axis=1).argmax()
        origin, normal = corners[largest].mean(axis=0), unit(np.sign(areas @ areas[largest]) @ areas)
        along = unit(np.cross(normal, corners[largest, 0] - origin))
        axes = np.array([along, np.cross(normal, along), normal])
        own = (corners - origin) @ axes.T
        if np.abs(own[..., 2]).max() > _MOST_WARP:
            return []
        flat = own[..., :2]
        edges = np.stack([flat, np.roll(flat, -1, axis=1)], axis=2)[self._folds[rows] > _GENTLE]
        sharp = shapely.GeometryCollection(shapely.linestrings(edges).tolist())
        face = tidy(shapely.union_all(shapely.polygons(flat)).simplify(_MOST_WARP / 10))
        pose = origin.tolist(), Rotation.from_matrix(axes.T).as_quat().tolist()
        return [Piece(_lens(rim, sharp), *pose) for rim in convex_pieces(face)]


def _lens(rim: Floats, sharp: shapely.Geometry) -> Floats:
    """Its two sides thin to nothing at each seam."""
    sides, outline = sides_of(rim), shapely.Polygon(rim)
    seams = sides[~shapely.dwithin(sharp, shapely.points(sides.mean(axis=1)), _MOST_WARP)]
    plateau = plateau_of(rim, seams, min(EASE_RUN, 0.7 * outline.area / outline.length))
    layers = (rim, 0.0), (plateau, EASE_DROP), (plateau, -EASE_DROP)
    return np.vstack([np.insert(points, 2, height, axis=1) for points, height in layers])
