"""Quaternions in the order w, x, y, z. They are scipy's, so they share no mistake with dicesim's own."""

import numpy as np
from scipy.spatial.transform import Rotation


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def about(axis, angle):
    """The turn by `angle` radians, anticlockwise about the unit `axis`."""
    return Rotation.from_rotvec(np.asarray(angle)[..., None] * axis).as_quat(scalar_first=True)


def compose(second, first):
    """The turn `first`, followed by the turn `second`."""
    return (_turn(second) * _turn(first)).as_quat(scalar_first=True)


def matrices(quaternions):
    """From the body's frame to the world's."""
    return _turn(quaternions).as_matrix()


def _turn(quaternions):
    return Rotation.from_quat(quaternions, scalar_first=True)
