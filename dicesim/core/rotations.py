"""Quaternions as (..., 4) arrays in the order w, x, y, z.

scipy has these too, but importing it costs more than starting a game, and its sums may go through BLAS,
whose last bits depend on how many rows are given at once.
"""

import numpy as np

from dicesim.core.arrays import Floats


def unit(vectors: Floats) -> Floats:
    """Scaled to length 1 along the last axis."""
    lengths: Floats = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / lengths


def about(axis: Floats, angle: Floats | float) -> Floats:
    """The turn by `angle` (...) radians, anticlockwise about the unit `axis` (..., 3)."""
    half = np.asarray(angle)[..., None] / 2
    vector = np.sin(half) * axis
    return np.concatenate([np.broadcast_to(np.cos(half), (*vector.shape[:-1], 1)), vector], axis=-1)


def compose(second: Floats, first: Floats) -> Floats:
    """The turn `first`, followed by the turn `second`."""
    w1, v1, w2, v2 = second[..., :1], second[..., 1:], first[..., :1], first[..., 1:]
    scalar = w1 * w2 - np.sum(v1 * v2, axis=-1, keepdims=True)
    return np.concatenate([scalar, w1 * v2 + w2 * v1 + np.cross(v1, v2)], axis=-1)


def matrices(quaternions: Floats) -> Floats:
    """(..., 3, 3) matrices from the body's frame to the world's. The quaternions need not be unit."""
    w, x, y, z = np.moveaxis(unit(quaternions), -1, 0)
    entries = [
        *(1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)),
        *(2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)),
        *(2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)),
    ]
    return np.stack(entries, axis=-1).reshape(*quaternions.shape[:-1], 3, 3)
