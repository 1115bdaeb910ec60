"""How fast PyBullet, the classifier and the command line are.

    python benchmarks/speed.py [--scale 1] [--only NAME]

A check: it exits with 1 if a figure misses its bound.
"""

import math
import statistics
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import scenes
from racing import eight_lying, race, throw_among
from scenes import NUMBA, PYBULLET, steady_throws

from dicesim.core.arrays import Rests
from dicesim.model import load_board
from dicesim.scoring.scores import score_rests

sys.path.append(str(Path(__file__).parents[1]))
from tests.scoring.reference import sits_on


def pybullet(scale: float) -> bool:
    """A throw must be ready before a person could notice the wait."""
    passed = True
    for board in map(load_board, (1, 2, 3)):
        [ms] = race(steady_throws(board, math.ceil(200 * scale)), [PYBULLET.new_world(board).throw_each])
        print(f"{board.name}: {ms:.0f} ms a throw")
        passed &= ms <= 50
    return passed


def crowd(scale: float) -> bool:
    passed = True
    for board in map(load_board, (1, 2, 3)):
        world, times = PYBULLET.new_world(board), []
        for seed in range(math.ceil(10 * scale)):
            among = partial(throw_among, world, eight_lying(world, seed))
            times.append(race(steady_throws(board, 20, seed + 1000), [world.throw_each, among]))
        alone, crowded = np.mean(times, axis=0)
        print(f"{board.name}: among 8 dice, {crowded / alone:.2f}x the cost of a throw alone")
        passed &= crowded / alone <= 5
    return passed


def classifier(scale: float) -> bool:
    passed = True
    for board in map(load_board, (1, 2, 3)):
        rests, _ = scenes.throw_all(board, steady_throws(board, int(1000 * scale)), NUMBA)
        many = Rests.join([rests] * 50)
        score_rests(board, rests)
        start = time.process_time()
        score_rests(board, many)
        middle = time.process_time()
        for pose in zip(rests.position, rests.orientation, strict=True):
            sits_on(board, *pose)
        fast, slow = len(many) / (middle - start), len(rests) / (time.process_time() - middle)
        print(f"{board.name}: the classifier is {fast / slow:.0f}x the reference ({fast:,.0f} dice a second)")
        passed &= fast / slow >= 30
    return passed


def start(scale: float) -> bool:
    seconds = statistics.median(scenes.run_command("--help")[0] for _ in range(11))
    print(f"dicesim --help: {seconds:.2f} s")
    return seconds <= 0.4


if __name__ == "__main__":
    scenes.run_checks(__doc__, [pybullet, crowd, classifier, start])
