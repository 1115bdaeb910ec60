"""How far a die is from each of many segments. Segments are given by their `ends` (n, 2, 3), in its frame."""

from functools import partial

import numpy as np

from dicesim.core.arrays import Floats, in_blocks
from dicesim.dice import Die

# Closer to the core than this, the way between the nearest points is mostly rounding.
_CLEAR = 1e-6
# Arrays of this many segments by every edge stay in the processor's cache.
_BLOCK = 512


def separation(die: Die, ends: Floats) -> tuple[Floats, Floats]:
    """The gap (n,) to each segment, negative if they cross, and the die's normal (n, 3) there.

    The gap is the most that any axis separates them by. Clear of the core, only two axes need trying.
    """
    gap, outward = _best_axis(die, ends, in_blocks(partial(_likely_axes, die), ends, _BLOCK))
    if (is_deep := gap < _CLEAR - die.edge_radius).any():
        gap[is_deep], outward[is_deep] = _by_every_axis(die, ends[is_deep])
    return gap, outward


def _likely_axes(die: Die, ends: Floats) -> Floats:
    """(n, 2, 3): for when the nearest point of the core is on a face, and for when it is on an edge."""
    beyond_faces = np.minimum(ends[:, 0] @ die.normals.T, ends[:, 1] @ die.normals.T) - die.depths
    return np.stack([die.normals[beyond_faces.argmax(axis=1)], _from_nearest_edge(die, ends)], axis=1)


def _from_nearest_edge(die: Die, ends: Floats) -> Floats:
    """The shortest vector (n, 3) from any edge of the core to each segment."""
    start, along = ends[:, 0], ends[:, 1] - ends[:, 0]
    edge_start = die.core[die.edges[:, 0]]
    edge_along = die.core[die.edges[:, 1]] - edge_start
    # Dot products of `along`, `edge_along` and the offset between the starts, for (segments, edges).
    squared, edge_squared = np.sum(along * along, axis=1)[:, None] + 1e-300, np.sum(edge_along**2, axis=1)
    alike = along @ edge_along.T
    on_edge = start @ edge_along.T - np.sum(edge_start * edge_along, axis=1)
    on_segment = np.sum(start * along, axis=1)[:, None] - along @ edge_start.T
    skew = np.maximum(squared * edge_squared - alike**2, 1e-12 * squared * edge_squared) + 1e-300
    share = np.clip((on_edge * squared - alike * on_segment) / skew, 0, 1)
    other = np.clip((alike * share - on_segment) / squared, 0, 1)
    share = np.clip((alike * other + on_edge) / edge_squared, 0, 1)
    # The squared distance, less a part that is the same for every edge.
    distance = np.sum(edge_start**2, axis=1) - 2 * start @ edge_start.T
    distance += other * (other * squared + 2 * on_segment) + share * (share * edge_squared - 2 * on_edge)
    distance -= 2 * share * other * alike
    rows, edge = np.arange(len(ends)), distance.argmin(axis=1)
    on_core = edge_start[edge] + share[rows, edge, None] * edge_along[edge]
    shortest: Floats = start + other[rows, edge, None] * along - on_core
    return shortest


def _by_every_axis(die: Die, ends: Floats) -> tuple[Floats, Floats]:
    """The best axis is a face's normal, is square to both the segment and an edge, or joins a corner of one
    to its nearest point on an edge of the other.
    """
    start, along = ends[:, :1], ends[:, 1:] - ends[:, :1]
    edge_start = die.core[die.edges[:, 0]]
    edge_along = die.core[die.edges[:, 1]] - edge_start
    crossed = np.cross(along, edge_along)
    axes = np.concatenate(
        [
            np.broadcast_to(die.normals, (len(ends), *die.normals.shape)),
            crossed * np.sign(np.sum(crossed * edge_start, axis=2, keepdims=True)),
            -from_segment(die.core, start, along),
            from_segment(ends[:, :1], edge_start, edge_along),
            from_segment(ends[:, 1:], edge_start, edge_along),
        ],
        axis=1,
    )
    return _best_axis(die, ends, axes)


def _best_axis(die: Die, ends: Floats, axes: Floats) -> tuple[Floats, Floats]:
    """Of `axes` (n, k, 3), which may have any length."""
    length = np.sqrt(np.einsum("nki,nki->nk", axes, axes))
    axes /= np.maximum(length, 1e-300)[..., None]
    reach = die.reach(axes.reshape(-1, 3)).reshape(length.shape)
    gaps = np.minimum(*np.einsum("nki,nei->enk", axes, ends)) - reach
    gaps[length < 1e-15] = -np.inf
    rows, best = np.arange(len(ends)), gaps.argmax(axis=1)
    return gaps[rows, best] - die.edge_radius, axes[rows, best]


def from_segment(point: Floats, start: Floats, along: Floats) -> Floats:
    """The shortest vector from a segment to a point. All three broadcast over (..., 3)."""
    offset = point - start
    squared = np.maximum(np.einsum("...i,...i", along, along), 1e-300)
    share = np.clip(np.einsum("...i,...i", offset, along) / squared, 0, 1)
    shortest: Floats = offset - along * share[..., None]
    return shortest
