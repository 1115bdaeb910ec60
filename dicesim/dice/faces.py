"""From an orientation to the face on top, and back."""

import math

import numpy as np

from dicesim.core import rotations
from dicesim.core.arrays import Bools, Floats, Ints, in_blocks
from dicesim.dice.shapes import Die

# A flat die settles within 0.2°; a d12 with one edge up on half a millimetre of card leans by 2.3° or more.
COCKED_ANGLE = math.radians(2)

UP = np.array([0.0, 0.0, 1.0])


def read_faces(die: Die, orientation: Floats) -> tuple[Ints, Bools]:
    """The uppermost face (n,) for each orientation (n, 4), and whether the die is cocked (n,)."""
    w, x, y, z = orientation.T
    up = np.column_stack([2 * (x * z - w * y), 2 * (y * z + w * x), w * w + z * z - x * x - y * y])
    top = in_blocks(lambda some: (some @ die.normals.T).argmax(axis=1), up)
    upness = np.einsum("ni,ni->n", up, die.normals.take(top, axis=0)) / (w * w + x * x + y * y + z * z)
    return top + 1, upness < math.cos(COCKED_ANGLE)


def face_up(die: Die, face: Ints, yaw: Floats) -> Floats:
    """Orientations (n, 4) that lay the die flat with `face` (n,) on top, turned by `yaw` (n,) radians."""
    normal = die.normals[face - 1]
    axis = np.cross(normal, UP)
    axis[np.abs(normal[:, 2]) == 1] = (1, 0, 0)  # already up or down: any level axis serves
    tilt = rotations.about(rotations.unit(axis), np.arccos(normal[:, 2]))
    return rotations.compose(rotations.about(UP, yaw), tilt)


def numeral_up(die: Die, face: int) -> Floats:
    """The way (3,) that the top of a face's numeral points, in the die's frame. Faces count from 0."""
    rim = face_corners(die, face)
    return rotations.unit(rim[0] if len(rim) == 5 else rim[0] + rim[1])


def face_corners(die: Die, face: int) -> Floats:
    """A face's corners, from its middle."""
    rim: Floats = die.core[die.core @ die.normals[face] > die.depths[face] - die.edge_radius - 1e-9]
    rim -= rim.mean(axis=0)
    return rim
