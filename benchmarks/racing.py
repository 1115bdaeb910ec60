"""Timing rivals side by side. They take turns on the same throws, so a noisy machine slows them alike."""

import time
from collections.abc import Callable, Sequence

import numpy as np
from scenes import steady_throws

from dicesim.core.arrays import Floats, Launches, Rests, Status
from dicesim.physics import World


def race(thrown: Launches, throwers: Sequence[Callable[[Launches], object]], turn: int = 5) -> Floats:
    """Each thrower's processor time for one throw, in milliseconds, once it is warmed up."""
    seconds = np.zeros(len(throwers))
    for thrower in throwers:
        thrower(thrown.take(slice(100)))
    for start in range(0, len(thrown), turn):
        for index, thrower in enumerate(throwers):
            before = time.process_time()
            thrower(thrown.take(slice(start, start + turn)))
            seconds[index] += time.process_time() - before
    return seconds / len(thrown) * 1000


def eight_lying(world: World, seed: int) -> Rests:
    lying, dice = Rests.none(), steady_throws(world.board, 100, seed + 2)
    for index in range(len(dice)):
        if len(lying) < 8:
            lying = world.throw_together(dice.take([index]), lying).rests
            lying = lying.take(lying.status == Status.SETTLED)
    return lying


def throw_among(world: World, lying: Rests, thrown: Launches) -> None:
    for index in range(len(thrown)):
        world.throw_together(thrown.take([index]), lying)
