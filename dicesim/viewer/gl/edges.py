"""Lines along the edges of a scene. Smoothing only the pixels on them is far cheaper than multisampling.

They are meshes with two rows to a line.
"""

import numpy as np
import shapely

from dicesim.core import rotations
from dicesim.core.arrays import Floats
from dicesim.playback.camera import Camera
from dicesim.viewer.gl.mesh_shapes import COLUMNS, Tags, mesh_of

# Any numbers will do whose sums with a mesh's columns are unlikely to be equal by chance.
_WEIGHTS = np.sqrt([2, 3, 5, 7, 11, 13, 17, 19, 23])


def edges_of(mesh: Floats) -> Floats:
    """The sides of its triangles, but for those between two of one normal and colour."""
    following = np.arange(len(mesh)).reshape(-1, 3)[:, [1, 2, 0]].ravel()
    corners = np.sin(1e4 * (mesh[:, :9] * _WEIGHTS).sum(axis=1))
    _, first, counts = np.unique(corners + corners[following], return_index=True, return_counts=True)
    starts = first[counts == 1]
    # Two faces meet at most edges, which need only one line.
    places = np.sin(1e4 * (mesh[:, :3] * _WEIGHTS[:3]).sum(axis=1))
    starts = starts[np.unique(places[starts] + places[following[starts]], return_index=True)[1]]
    lines = _lines(mesh[starts, :3], mesh[following[starts], :3])
    lines[:, COLUMNS["tags"]] = mesh[starts, COLUMNS["tags"]].repeat(2, axis=0)
    return lines


def silhouettes(surface: Floats, positions: Floats, orientations: Floats, camera: Camera) -> Floats:
    """Around dice that are the hull of `surface`. Each faces the camera, just in front of its die."""
    seen = (
        surface @ rotations.matrices(orientations).swapaxes(1, 2) + positions[:, None] - camera.eye
    ) @ camera.axes.T
    seen = seen[seen[..., 2].max(axis=1) < 0]
    hulls = shapely.convex_hull(shapely.linestrings(seen[..., :2] / seen[..., 2:]))
    slopes, dice = shapely.get_coordinates(hulls, return_index=True)
    nearest = seen[..., 2].max(axis=1)[dice, None]
    points = (np.column_stack([slopes, np.ones(len(slopes))]) * nearest) @ camera.axes + camera.eye
    is_joined = dice[:-1] == dice[1:]
    return _lines(points[:-1][is_joined], points[1:][is_joined])


def _lines(starts: Floats, ends: Floats) -> Floats:
    both = np.stack([starts, ends], axis=1)
    return mesh_of(both.reshape(-1, 3), 0, 0, 0, Tags(), tangent=(both[:, ::-1] - both).reshape(-1, 3))
