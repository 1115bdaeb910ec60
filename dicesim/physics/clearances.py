"""How far dice are from each other. It is plain geometry, and needs no engine."""

from collections.abc import Iterator, Sequence

import numpy as np

from dicesim.core.arrays import Floats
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


def _distance_to_hull(points: Floats) -> float:
    """From the origin, and negative inside. Two convex bodies are as far apart as their differences are."""
    from scipy.optimize import nnls
    from scipy.spatial import ConvexHull

    # Lawson and Hanson's least distance: scaled to add up to 1, these weights give the nearest point.
    weights, _ = nnls(np.vstack([points.T, np.ones(len(points))]), np.array([0.0, 0.0, 0.0, 1.0]))
    distance = float(np.linalg.norm(weights @ points) / weights.sum())
    return distance if distance > 1e-9 else float(ConvexHull(points).equations[:, 3].max())
