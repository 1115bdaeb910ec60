"""All randomness comes from (seed, stream, index), so no result depends on what was drawn before it."""

import math
import secrets
from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from dicesim.core.arrays import Floats
from dicesim.core.errors import InputError


class Stream(IntEnum):
    """What the numbers are for. Stored runs depend on these values."""

    THROW = 0
    AIM_SEARCH = 1
    SPEED = 2
    TARGET = 3
    GAME = 4
    TUNING = 5
    CHECK = 6
    CALIBRATION = 8


def choose_seed(seed: int | None) -> int:
    """The given seed, checked, or a fresh one short enough to type again."""
    if seed is None:
        return secrets.randbelow(1_000_000)
    if not 0 <= seed < 2**63 or seed != int(seed):
        raise InputError(f"the seed is {seed}. Use a whole number from 0 to 2^63 - 1.")
    return int(seed)


def generator(seed: int, stream: Stream, index: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(int(stream), int(index))))


def uniform_rows(seed: int, stream: Stream, indices: Sequence[int], count: int) -> Floats:
    """(indices, count) numbers from 0 up to 1. A generator for each index would cost as much as a throw.

    Philox makes four numbers from each value of a counter, so it can start at any index's row.
    """
    wanted, counters = np.asarray(indices, dtype=np.int64), math.ceil(count / 4)
    rows = [np.empty((0, 4 * counters))]
    for run in np.split(wanted, np.flatnonzero(np.diff(wanted) != 1) + 1) if len(wanted) else []:
        bits = np.random.Philox(key=seed + (int(stream) << 64), counter=int(run[0]) * counters)
        rows.append(np.random.Generator(bits).random((len(run), 4 * counters)))
    return np.concatenate(rows)[:, :count]


def as_normal(uniform: Floats) -> Floats:
    """Standard normal numbers from as many uniform ones (n, even), by Box and Muller's method."""
    first, second = np.hsplit(uniform, 2)
    radius, angle = np.sqrt(-2 * np.log(1 - first)), math.tau * second
    return np.hstack([radius * np.cos(angle), radius * np.sin(angle)])


def game_seed(seed: int, game: int) -> int:
    """The seed of one game of a match, short enough to pass through a spreadsheet unrounded."""
    return int(generator(seed, Stream.GAME, game).integers(10**11))
