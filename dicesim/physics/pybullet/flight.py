"""Free flight in closed form, for a die that turns alike about every axis.

Flying straight to the moment of impact is exact, and takes a third off the time of a throw.
The turns are written out in plain floats, as numpy costs more than the sums for a single die.
"""

import math
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from dicesim.core.arrays import Floats
from dicesim.core.units import GRAVITY
from dicesim.dice import Die
from dicesim.physics.pybullet.client import State

# The path is searched at moments this far apart, between which a corner can dip 4 microns unseen.
_SEARCH_TIME, _SEARCH_TURN = 0.001, 0.05
_MOMENTS = 64
# Slower than this, a spin has no axis to speak of.
_LEAST_SPIN = 1e-6
# A landing is this deep, as a share of the die's radius, since Bullet rounds a hull's corners to a grid.
_LANDING_DEPTH = 5e-4


class Hop(NamedTuple):
    seconds: float
    lands: bool  # or else the die is still in the air


def next_hop(die: Die, state: State, floor: float, at_most: float) -> Hop | None:
    """How long a die stays clear of a level floor. None if it is on the floor now, and not leaving it."""
    (_, _, z), (w, i, j, k), (_, _, rising), (sx, sy, sz) = state
    turning = math.hypot(sx, sy, sz)
    if turning < _LEAST_SPIN:
        sx, sy, sz, turning = 0.0, 0.0, _LEAST_SPIN, _LEAST_SPIN
    # "Up" (u) and the axis of spin (a), as the die sees them.
    scale = 2 / (w * w + i * i + j * j + k * k)
    ux, uy, uz = scale * (i * k - w * j), scale * (j * k + w * i), 1 - scale * (i * i + j * j)
    tx, ty, tz = scale * (sy * k - sz * j), scale * (sz * i - sx * k), scale * (sx * j - sy * i)
    ax = (sx + w * tx + ty * k - tz * j) / turning
    ay = (sy + w * ty + tz * i - tx * k) / turning
    az = (sz + w * tz + tx * j - ty * i) / turning
    # The one circles the other: a fixed part, a cosine and a sine.
    along = sz / turning
    fx, fy, fz = ax * along, ay * along, az * along
    halvings = max(0, math.ceil(math.log2(_SEARCH_TURN / (turning * _SEARCH_TIME))))
    interval = _SEARCH_TURN / 2**halvings / turning
    clear = z - floor - die.edge_radius + _LANDING_DEPTH * die.radius
    terms = (
        (fx, fy, fz, clear),
        (ux - fx, uy - fy, uz - fz, 0.0),
        (uy * az - uz * ay, uz * ax - ux * az, ux * ay - uy * ax, 0.0),
        (0.0, 0.0, 0.0, rising * interval),
        (0.0, 0.0, 0.0, -GRAVITY / 2 * interval * interval),
    )
    # Both products are too small for BLAS to share among threads, which could change their last bits.
    heights = _waves(halvings).dot(np.dot(terms, _corners(die)))

    moment, corner = divmod(int((heights[1:] < 0).argmax()), len(die.core))
    if heights[moment + 1, corner] >= 0:
        return Hop(min(at_most, (_MOMENTS - 1) * interval), lands=False)
    ends = zip(*heights[moment : moment + 2].tolist(), strict=True)
    share = min([before / (before - after) if before > 0 else 0.0 for before, after in ends if after < 0])
    seconds = (moment + share) * interval
    return Hop(min(seconds, at_most), lands=seconds <= at_most) if seconds else None


@cache
def _waves(halvings: int) -> Floats:
    """(moments, 5): how each row of a hop's terms changes with time."""
    moments = np.arange(float(_MOMENTS))
    angles = moments * _SEARCH_TURN / 2**halvings
    return np.column_stack([np.ones(_MOMENTS), np.cos(angles), np.sin(angles), moments, moments**2])


@lru_cache(maxsize=16)
def _corners(die: Die) -> Floats:
    """(4, corners): x, y, z and 1."""
    return np.vstack([die.core.T, np.ones(len(die.core))])


def flown(state: State, seconds: float, gravity: float = GRAVITY) -> State:
    (x, y, z), (w, i, j, k), (vx, vy, vz), spin = state
    turning = math.hypot(*spin)
    a, sine = math.cos(turning * seconds / 2), math.sin(turning * seconds / 2) / (turning or 1)
    b, c, d = spin[0] * sine, spin[1] * sine, spin[2] * sine
    orientation = (
        a * w - b * i - c * j - d * k,
        a * i + b * w + c * k - d * j,
        a * j - b * k + c * w + d * i,
        a * k + b * j - c * i + d * w,
    )
    fall = gravity * seconds
    position = (x + vx * seconds, y + vy * seconds, z + (vz - fall / 2) * seconds)
    return State(position, orientation, (vx, vy, vz - fall), spin)
