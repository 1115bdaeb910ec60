"""How far dice are from each other, and how deep in a mesh. It is plain geometry, and needs no engine."""

from collections.abc import Iterator, Sequence

import numpy as np

from dicesim.board.box_trees import face_tree, is_inside
from dicesim.board.meshes import Mesh
from dicesim.core.arrays import Floats, in_blocks
from dicesim.core.rotations import matrices, unit
from dicesim.dice import Die


def gaps_between(
    dice: Sequence[Die], position: Floats, orientation: Floats, within: float
) -> Iterator[tuple[int, int, float]]:
    """Each pair of `dice` whose gap is under `within`, with that gap. It is negative if they overlap."""
    radii, turns = np.array([die.radius for die in dice]), matrices(unit(orientation))
    apart = np.linalg.norm(position[:, None] - position, axis=2) - radii[:, None] - radii
    for pair in np.argwhere(np.triu(apart < within, k=1)).tolist():
        one, other = (dice[row].core @ turns[row].T + position[row] for row in pair)
        size = radii[pair].sum()
        gap = size * _distance_to_hull((one[:, None] - other).reshape(-1, 3) / size)
        if (gap := gap - sum(dice[row].edge_radius for row in pair)) < within:
            yield pair[0], pair[1], float(gap)


def burials_in(mesh: Mesh, die: Die, position: Floats, orientation: Floats) -> Floats:
    """How deep (n,) each die is in a mesh, if its core is in it at all. An engine measures any less."""
    rows, faces = face_tree(mesh).near(position, die.radius)
    corners = (mesh.vertices[mesh.faces[faces]] - position[rows, None]) @ matrices(unit(orientation))[rows]
    edges = np.subtract(*die.core[die.edges.T])

    def by_faces(some: Floats) -> Floats:
        normal = np.cross(some[:, 1] - some[:, 0], some[:, 2] - some[:, 0])[:, None]
        own = np.broadcast_to(die.normals, (len(some), *die.normals.shape))
        return _least_overlap(die, some, np.hstack([normal, own]))

    def by_edges(some: Floats) -> Floats:
        crossed = np.cross((some - np.roll(some, 1, axis=1))[:, :, None], edges)
        return _least_overlap(die, some, crossed.reshape(len(some), 3 * len(edges), 3))

    overlaps = in_blocks(by_faces, corners)
    is_in = overlaps > 0
    overlaps[is_in] = np.minimum(overlaps[is_in], in_blocks(by_edges, corners[is_in], 256))
    depths = np.where(is_inside(mesh, position), die.radius, 0.0)
    np.maximum.at(depths, rows[overlaps > 0], overlaps[overlaps > 0] + die.edge_radius)
    return depths


def _least_overlap(die: Die, triangles: Floats, axes: Floats) -> Floats:
    """Of the core with each triangle (n, 3, 3), along any of its `axes` (n, k, 3)."""
    lengths = np.linalg.norm(axes, axis=2)
    own, other = axes @ die.core.T, axes @ triangles.swapaxes(1, 2)
    overlaps = np.minimum(own.max(axis=2) - other.min(axis=2), other.max(axis=2) - own.min(axis=2))
    return np.asarray(np.where(lengths > 1e-15, overlaps / lengths.clip(1e-15), np.inf).min(axis=1))


def _distance_to_hull(points: Floats) -> float:
    """From the origin, and negative inside. Two convex bodies are as far apart as their differences are."""
    from scipy.optimize import nnls
    from scipy.spatial import ConvexHull

    # Lawson and Hanson's least distance: scaled to add up to 1, these weights give the nearest point.
    weights, _ = nnls(np.vstack([points.T, np.ones(len(points))]), np.array([0.0, 0.0, 0.0, 1.0]))
    distance = float(np.linalg.norm(weights @ points) / weights.sum())
    return distance if distance > 1e-9 else float(ConvexHull(points).equations[:, 3].max())
