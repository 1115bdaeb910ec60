"""Dice that leave one hand together, in a loose cluster, or are poured into a tower."""

import itertools
import math
from functools import cache

import numpy as np

from dicesim.core import rotations
from dicesim.core.arrays import Floats, Ints, Launches
from dicesim.core.errors import InputError
from dicesim.core.seeds import as_normal
from dicesim.model.dice import Die

MAX_HANDFUL = 100
# In radii of a die: how far apart their places are, and how far each strays from its own along each axis.
# Two that stray toward each other still do not touch.
_SPACING, _STRAY = 2.2, 0.05
# The standard deviations, along each axis, of what a die adds to the hand's velocity and to its spin.
_OWN_VELOCITY, _OWN_SPIN = 0.06, 6.0
# A cluster is this many times wider than it is high, so a few dice lie side by side, as on a palm.
_FLATNESS = 1.5


def check_count(count: int, is_flick: bool) -> None:
    if not 1 <= count <= MAX_HANDFUL:
        raise InputError(f"a hand cannot throw {count!r} dice at once. Throw from 1 to {MAX_HANDFUL}.")
    if is_flick and count > 1:
        raise InputError(f"a flick moves one die, not {count}. Roll, toss or drop a handful.")


def handful_radius(die: Die, count: int) -> float:
    """How far from the hand, seen from above, any part of its dice can be."""
    if count == 1:
        return die.radius
    return die.radius * (float(np.hypot(*_places(count).T[:2]).max()) + 2 * _STRAY + 1)


def handfuls(die: Die, hands: Launches, counts: Ints, drawn: Floats) -> Launches:
    """`counts[i]` rows for each launch. `drawn` (n, 2 or more) are uniform, and seed its dice's luck."""
    if not len(several := np.flatnonzero(counts > 1)):
        return hands
    keys, sizes = (drawn[several, :2] * 2**53).astype(np.uint64), counts[several].tolist()
    streams = (np.random.Generator(np.random.Philox(key=key)) for key in keys)
    uniform = np.concatenate([each.random((size, 13)) for each, size in zip(streams, sizes, strict=True)])
    normal = as_normal(uniform[:, 3:])

    x, y, z = (np.concatenate([_places(size) for size in sizes]) + _STRAY * (2 * uniform[:, :3] - 1)).T
    yaw = np.repeat(math.tau * drawn[several, 1], sizes)
    cos, sin, rows = np.cos(yaw), np.sin(yaw), np.repeat(counts > 1, counts)
    dice = hands.take(np.repeat(np.arange(len(hands)), counts))
    dice.position[rows] += die.radius * np.column_stack([cos * x - sin * y, sin * x + cos * y, z + _STRAY])
    dice.orientation[rows] = rotations.unit(normal[:, :4])
    dice.velocity[rows] += _OWN_VELOCITY * normal[:, 4:7]
    dice.spin[rows] += _OWN_SPIN * normal[:, 7:]
    return dice


def poured(die: Die, count: int, room: float) -> Floats:
    """(count, 3): places for dice that are let go in layers, each within `room` of the hand from above."""
    a, b = np.mgrid[-6:7, -6:7].reshape(2, -1)
    flat = _SPACING * die.radius * np.column_stack([a + b / 2, b * math.sqrt(3) / 2])
    distances = np.hypot(*flat.T).round(9)
    layer = flat[np.argsort(distances, kind="stable")][: np.sum(distances <= room)]
    level, place = np.divmod(np.arange(count), len(layer))
    return np.column_stack([layer[place], _SPACING * die.radius * level])


@cache
def _places(count: int) -> Floats:
    """(count, 3), in radii: packed as spheres are, around the hand, with the lowest at its level."""
    a, b, layer = np.array(list(itertools.product(range(-6, 7), repeat=3))).T
    x, y, z = a + (b + layer) / 2, (b + layer / 3) * math.sqrt(3) / 2, layer * math.sqrt(2 / 3)
    nearest = np.argsort(np.round(x**2 + y**2 + (_FLATNESS * z) ** 2, 9), kind="stable")[:count]
    x, y, z = x[nearest], y[nearest], z[nearest]
    places: Floats = _SPACING * np.column_stack([x - x.mean(), y - y.mean(), z - z.min()])
    return places
