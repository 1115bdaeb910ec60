"""What several benchmarks need: rows of figures, all the cores, and ways to time things."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from dicesim.batch.runner import BatchRunner
from dicesim.core.arrays import Floats, Launches, Rests, Status
from dicesim.model import Board
from dicesim.physics import Physics, World
from dicesim.throwing import HANDS, find_aim, launch


def row(*cells: object, met: bool = True) -> bool:
    """Print a row of a table, marked unless it `met` its bound, and return `met`.

    A table's first row is its header, and a blank line ends it.
    """
    print(f"| {' | '.join(map(str, cells))}{'' if met else ' **missed**'} |")
    return bool(met)


def steady_throws(board: Board, count: int, seed: int = 1) -> Launches:
    return launch(board, find_aim(board, HANDS["steady"]), HANDS["steady"], seed, range(count))


def map_chunks(work: Callable[[Any], Any], chunks: Sequence[Any]) -> list[Any]:
    """`work` of each, on all cores."""
    with BatchRunner() as runner:
        return runner.outputs("", work, chunks, None)


def throw_all(board: Board, thrown: Launches, physics: Physics) -> tuple[Rests, float]:
    """Each die alone, on all cores. Also gives the processor time that it took."""
    physics.prepare()
    size = physics.throws_a_second
    chunks = [thrown.take(slice(start, start + size)) for start in range(0, len(thrown), size)]
    rests, seconds = zip(*map_chunks(partial(_timed_throw, board, physics), chunks), strict=True)
    return Rests.join(rests), sum(seconds)


def _timed_throw(board: Board, physics: Physics, thrown: Launches) -> tuple[Rests, float]:
    world = physics.world(board)
    start = time.process_time()
    return world.throw_each(thrown), time.process_time() - start


# A child's peak memory starts from its parent's, so a small process stands between.
_METER = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(os.waitstatus_to_exitcode(status), time.perf_counter() - start, usage.ru_maxrss / 1000)
"""


def run_command(*arguments: object, status: int = 0) -> tuple[float, float]:
    """A dicesim command's seconds on the clock, and the peak megabytes of its largest process, on Linux."""
    command = [sys.executable, "-m", "dicesim", *map(str, arguments)]
    with tempfile.TemporaryDirectory() as folder:
        printed = subprocess.check_output([sys.executable, "-c", _METER, *command], cwd=folder)
    ended, seconds, megabytes = map(float, printed.split())
    if ended != status:
        raise subprocess.CalledProcessError(int(ended), command)
    return seconds, megabytes


def race(thrown: Launches, throwers: Sequence[Callable[[Launches], object]], turn: int = 5) -> Floats:
    """Each thrower's processor time for one throw, in milliseconds, once it is warmed up.

    They take turns on the same throws, so a noisy machine slows them alike.
    """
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
