"""What a die struck, from its pose and the direction of the impulse."""

from itertools import compress

import numpy as np
import shapely
from numpy.typing import NDArray

from dicesim.board import Board, Material, Part
from dicesim.board.parts import SAME_LEVEL
from dicesim.core import rotations
from dicesim.core.arrays import Bools, Floats
from dicesim.core.units import MM
from dicesim.dice import Die

# A pose between two samples is a little off, so things this close count as touching.
_TOUCHING = 1 * MM
# Friction turns an impulse away from the contact's normal, but seldom to a smaller cosine than this.
_LEAST_COSINE = 0.6
# A part this far above the floor is a step. Beside one, a die this far above the floor has struck the step.
_LEAST_STEP = 0.25 * MM

Poses = tuple[Floats, Floats]  # positions (n, 3) and orientations (n, 4)


def is_pushed_by(die: Die, poses: Poses, others: Poses, directions: Floats) -> Bools:
    """Whether each die touches the other die of its row, and its impulse (n, 3) points away from that."""
    apart = poses[0] - others[0]
    turns, other_turns = rotations.matrices(poses[1]), rotations.matrices(others[1])
    # The widest gap along any of these axes is nearly the distance between the two.
    axes = np.concatenate(
        [-die.normals @ turns.mT, die.normals @ other_turns.mT, directions[:, None]],
        axis=1,
    )
    near_side = (axes @ turns @ die.core.T).min(axis=2)
    far_side = (axes @ other_turns @ die.core.T).max(axis=2)
    gaps = np.sum(axes * apart[:, None], axis=2) + near_side - far_side - 2 * die.edge_radius
    widest = gaps.max(axis=1, keepdims=True)
    is_along = np.sum(axes * directions[:, None], axis=2) > _LEAST_COSINE
    is_pushed: Bools = (widest[:, 0] < _TOUCHING) & (is_along & (gaps > widest - _TOUCHING)).any(axis=1)
    return is_pushed


def surfaces_struck(board: Board, poses: Poses, directions: Floats) -> list[Material]:
    """The floor under each die's lowest corner if that explains the impulse, or else the nearest step."""
    reach = board.die.radius + _TOUCHING
    parts = [board.table, *_surfaces_near(board, poses[0], reach)]
    outlines, tops = np.array([part.outline for part in parts]), np.array([part.top for part in parts])
    corners = poses[0][:, None] + board.die.core @ rotations.matrices(poses[1]).mT
    rows = np.arange(len(corners))
    lowest = corners[rows, corners[..., 2].argmin(axis=1)] - (0, 0, board.die.edge_radius)

    # These are (dice, parts). Of two parts at one level, the later is printed on the earlier.
    heights = tops[:, 0] + lowest[:, :2] @ tops[:, 1:].T + SAME_LEVEL * np.arange(len(parts))
    is_under = _distances(outlines, lowest, 0) == 0
    floors = np.where(is_under, heights, -np.inf).argmax(axis=1)
    above_floor = heights[rows, floors] + _LEAST_STEP
    is_on_floor = (lowest[:, 2] < above_floor) & (directions[:, 2] > _LEAST_COSINE)

    is_step = heights > np.maximum(above_floor, lowest[:, 2] - _TOUCHING)[:, None]
    distances = np.where(is_step, _distances(outlines, poses[0], reach), np.inf)
    is_near_step = distances.min(axis=1) < reach
    struck = np.where(is_near_step & ~is_on_floor, distances.argmin(axis=1), floors)
    return [parts[index].material for index in struck]


def _surfaces_near(board: Board, points: Floats, reach: float) -> list[Part]:
    """Roughly. A map of Diceland has hundreds of parts, and few are by the tray."""
    parts = [part for part in (*board.parts, board.launch_zone) if part.has_own_material]
    bounds = shapely.bounds([part.outline for part in parts]).reshape(-1, 4)
    low, high = points[:, :2].min(axis=0) - reach, points[:, :2].max(axis=0) + reach
    return list(compress(parts, ((bounds[:, :2] <= high) & (bounds[:, 2:] >= low)).all(axis=1)))


def _distances(outlines: NDArray[np.object_], points: Floats, reach: float) -> Floats:
    """From above, (points, outlines). Those plainly beyond `reach` are left as infinity, which is quicker."""
    bounds, flat = shapely.bounds(outlines), points[:, None, :2]
    is_near = ((flat >= bounds[:, :2] - reach) & (flat <= bounds[:, 2:] + reach)).all(axis=2)
    rows, columns = np.nonzero(is_near)
    distances = np.full(is_near.shape, np.inf)
    distances[rows, columns] = shapely.distance(outlines[columns], shapely.points(points[rows, :2]))
    return distances
