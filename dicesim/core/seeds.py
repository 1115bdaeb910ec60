"""All randomness comes from (seed, stream, index), so no result depends on what was drawn before it."""

import secrets
from enum import IntEnum

import numpy as np

from dicesim.core.errors import InputError


class Stream(IntEnum):
    """What the numbers are for. Stored runs depend on these values."""

    THROW = 0
    SURVEY = 1
    SPEED = 2
    TARGET = 3
    GAME = 4
    TUNING = 5
    CHECK = 6


def choose_seed(seed: int | None) -> int:
    """The given seed, checked, or a fresh one short enough to type again."""
    if seed is None:
        return secrets.randbelow(1_000_000)
    if not 0 <= seed < 2**63:
        raise InputError(f"the seed is {seed}. Use a whole number from 0 to 2^63 - 1.")
    return int(seed)


def generator(seed: int, stream: Stream, index: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(int(stream), int(index))))


def game_seed(seed: int, game: int) -> int:
    """The seed of one game of a match, short enough to pass through a spreadsheet unrounded."""
    return int(generator(seed, Stream.GAME, game).integers(10**11))
