"""What a shader needs to work out the shadow of each die from its shape."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dicesim.core import rotations
from dicesim.core.arrays import Floats
from dicesim.dice import Die
from dicesim.viewer.gl.light_map import LAMP, Grid
from dicesim.viewer.gl.textures import Singles

# These are as in die_shadow.frag.
_DIRECTIONS, _FACES = 24, 12
_CONTACT_REACH, _BLUR = 1.7, 0.2
_ANGLES = np.arange(_DIRECTIONS) * math.tau / _DIRECTIONS
_ACROSS_THE_LIGHT = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]) @ LAMP[:2]


class DieShadow(NamedTuple):
    place: list[float]  # of the die
    outline: list[float]  # how far the die reaches in each direction, as the lamp sees it
    faces: list[float]  # the normal and depth of each of those that face most nearly down
    low: list[float]  # this corner and the next are of a box around every surface that it darkens
    high: list[float]


def die_shadows(
    die: Die, positions: Floats, orientations: Floats, heights: Singles, grid: Grid
) -> Iterator[DieShadow]:
    """Of dice at `positions` (n, 3), but for any that have fallen from the table."""
    turns = rotations.matrices(orientations)
    directions, normals = _ACROSS_THE_LIGHT @ turns, die.normals @ turns.swapaxes(1, 2)
    lowest = np.argsort(normals[..., 2])[:, np.arange(_FACES) % len(die.normals)]
    faces = np.dstack([np.take_along_axis(normals, lowest[..., None], axis=1), die.depths[lowest]])
    outlines = (directions @ die.core.T).max(axis=2) + die.edge_radius
    fall = positions[:, 2:].clip(0) / LAMP[2, 2]
    middle, landing = positions[:, :2], positions[:, :2] - fall * LAMP[2, :2]
    contact, cast = _CONTACT_REACH * die.radius, (die.radius + _BLUR * fall) / LAMP[2, 2]
    corners = np.array(
        [np.minimum(middle - contact, landing - cast), np.maximum(middle + contact, landing + cast)]
    )
    lows, highs = corners.tolist()
    for index, ((left, near), (right, far)) in enumerate(grid.places_of(corners).swapaxes(0, 1).tolist()):
        if (height := float(positions[index, 2])) > 0:
            top = min(float(heights[near : far + 1, left : right + 1].max()), height + contact)
            yield DieShadow(
                positions[index].tolist(),
                outlines[index].tolist(),
                faces[index].ravel().tolist(),
                [*lows[index], 0.0],
                [*highs[index], top + 0.05 * die.radius],
            )
