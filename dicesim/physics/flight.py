"""Free flight in closed form, for a die that turns alike about every axis.

Steps find each impact late, when the corner has already swung on under the die. That softens the blow, and
a tumbling die runs a few percent too far. Flying straight to the moment of impact is exact, and quicker.
The turns are written out in plain floats, as numpy costs more than the sums for a single die.
"""

import math
from typing import NamedTuple

import numpy as np

from dicesim.core.units import GRAVITY
from dicesim.dice import Die
from dicesim.physics.bullet import State

# The path is searched at moments this far apart, between which a corner can dip 4 microns unseen.
_SEARCH_TIME, _SEARCH_TURN = 0.001, 0.05
_MOMENTS = np.arange(48.0)
# A landing is this deep, as a share of the die's radius, since Bullet rounds a hull's corners to a grid.
_LANDING_DEPTH = 5e-4


class Hop(NamedTuple):
    seconds: float
    lands: bool  # or else the die is still in the air


def next_hop(die: Die, state: State, floor: float, at_most: float) -> Hop | None:
    """How long a die stays clear of a level floor. None if it is on the floor now, and not leaving it."""
    (_, _, z), (w, i, j, k), (_, _, rising), spin = state
    turning = math.hypot(*spin)
    x, y, up = (part / turning for part in spin) if turning else (0.0, 0.0, 1.0)
    # As the die sees it, "up" circles the axis of spin: a fixed part, a cosine and a sine.
    circling = ((x * up, y * up, up * up), (-x * up, -y * up, 1 - up * up), (-y, x, 0.0))
    scale = 2 / (w * w + i * i + j * j + k * k)
    turn = (
        (1 - scale * (j * j + k * k), scale * (i * j - w * k), scale * (i * k + w * j)),
        (scale * (i * j + w * k), 1 - scale * (i * i + k * k), scale * (j * k - w * i)),
        (scale * (i * k - w * j), scale * (j * k + w * i), 1 - scale * (i * i + j * j)),
    )
    interval = min(_SEARCH_TIME, _SEARCH_TURN / (turning or 1), at_most / 4)
    times = _MOMENTS * interval
    angles = turning * times
    clear = z - floor - die.edge_radius + _LANDING_DEPTH * die.radius
    fixed, cosine, sine = np.dot(np.dot(circling, turn), die.core.T)
    heights = (clear + times * (rising - GRAVITY / 2 * times))[:, None] + fixed
    heights += np.cos(angles)[:, None] * cosine + np.sin(angles)[:, None] * sine

    sunk = heights[1:] < 0
    moment, corner = divmod(int(sunk.argmax()), len(fixed))
    if not sunk[moment, corner]:
        return Hop(min(at_most, float(times[-1])), lands=False)
    ends = zip(heights[moment].tolist(), heights[moment + 1].tolist(), strict=True)
    share = min(before / (before - after) if before > 0 else 0.0 for before, after in ends if after < 0)
    seconds = (moment + share) * interval
    return Hop(min(seconds, at_most), lands=seconds <= at_most) if seconds else None


def flown(state: State, seconds: float) -> State:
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
    fall = GRAVITY * seconds
    position = (x + vx * seconds, y + vy * seconds, z + (vz - fall / 2) * seconds)
    return State(position, orientation, (vx, vy, vz - fall), spin)
