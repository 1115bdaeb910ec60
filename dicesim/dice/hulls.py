"""The flat faces of the convex hull of some points, whose last digits a mesh file may have rounded."""

import math
from typing import NamedTuple

import numpy as np

from dicesim.core.arrays import Floats
from dicesim.core.errors import InputError
from dicesim.core.rotations import unit

MAX_FACES = 120

# Triangles within this angle of each other are one face.
SAME_FACE = math.radians(1)
# As shares of the hull's length. Rounding leaves slivers along an edge, which may point any way.
_SLIVER, _FLAT = 1e-4, 1e-3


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
