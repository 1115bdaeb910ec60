"""How fast PyBullet, scoring and the command line are."""

import math
import statistics
import time
from functools import partial

import numpy as np

from benchmarks.tools import eight_lying, race, row, run_command, steady_throws, throw_all, throw_among
from dicesim.core.arrays import Rests
from dicesim.model import load_board
from dicesim.scoring.scores import score_rests
from tests.scenes import NUMBA, PYBULLET
from tests.scoring.reference import sits_on


def pybullet(scale: float) -> bool:
    """The processor time for a throw in PyBullet, which only has to be ready before a person could notice the
    wait.

    Bound: at most 50 ms.
    """
    passed = True
    row("Board", "A throw")
    for board in map(load_board, (1, 2, 3)):
        [ms] = race(steady_throws(board, math.ceil(200 * scale)), [PYBULLET.new_world(board).throw_each])
        passed &= row(board.name, f"{ms:.0f} ms", met=ms <= 50)
    return passed


def crowd(scale: float) -> bool:
    """The same among 8 resting dice, relative to an empty board.

    Bound: at most 5x.
    """
    passed = True
    row("Board", "Among dice / empty board")
    for board in map(load_board, (1, 2, 3)):
        world, times = PYBULLET.new_world(board), []
        for seed in range(math.ceil(10 * scale)):
            among = partial(throw_among, world, eight_lying(world, seed))
            times.append(race(steady_throws(board, 20, seed + 1000), [world.throw_each, among]))
        alone, crowded = np.mean(times, axis=0)
        passed &= row(board.name, f"{crowded / alone:.2f}x", met=crowded / alone <= 5)
    return passed


def classifier(scale: float) -> bool:
    """The contact classifier, which finds a die's zone, against the plain version that the tests compare it
    with.

    Bound: a speed-up of at least 30x.
    """
    passed = True
    row("Board", "Dice a second", "Speed-up")
    for board in map(load_board, (1, 2, 3)):
        rests, _ = throw_all(board, steady_throws(board, int(1000 * scale)), NUMBA)
        many = Rests.join([rests] * 50)
        score_rests(board, rests)
        start = time.process_time()
        score_rests(board, many)
        middle = time.process_time()
        for pose in zip(rests.position, rests.orientation, strict=True):
            sits_on(board, *pose)
        fast, slow = len(many) / (middle - start), len(rests) / (time.process_time() - middle)
        passed &= row(board.name, f"{round(fast, -4):,.0f}", f"{fast / slow:.0f}x", met=fast / slow >= 30)
    return passed


def start() -> bool:
    """The median time of 11 runs of `dicesim --help`.

    Bound: at most 0.4 s.
    """
    seconds = statistics.median(run_command("--help")[0] for _ in range(11))
    print(f"It takes {seconds:.2f} s.")
    return seconds <= 0.4


CHECKS = TIMED = [pybullet, crowd, classifier, start]
