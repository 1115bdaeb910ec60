"""How fast the compiled engine is against our own PyBullet world, side by side in one run.

    python benchmarks/engine_speed.py [--scale 1] [--only NAME]

A check: exits with 1 if a figure misses its bound. Run it on an idle machine.
"""

import math
import os
import subprocess
import sys
import tempfile
import time
from functools import partial

import numpy as np
import scenes
from racing import eight_lying, race, throw_among
from scenes import NUMBA, PYBULLET, steady_throws

from dicesim.board import load_board


def physics(scale: float) -> bool:
    passed = True
    for board in map(load_board, (1, 2, 3)):
        throwers = [each.new_world(board).throw_each for each in (PYBULLET, NUMBA)]
        theirs, ours = race(steady_throws(board, int(1000 * scale)), throwers, turn=100)
        print(f"{board.name}: {theirs / ours:.0f}x ({ours * 1000:.0f} us against {theirs:.1f} ms)")
        passed &= theirs / ours >= 40
    return passed


def crowd(scale: float) -> bool:
    passed = True
    for board in map(load_board, (1, 2, 3)):
        worlds, times = [each.new_world(board) for each in (PYBULLET, NUMBA)], []
        for seed in range(math.ceil(10 * scale)):
            among = [partial(throw_among, world, eight_lying(worlds[1], seed)) for world in worlds]
            times.append(race(steady_throws(board, 20, seed + 1000), among, turn=20))
        theirs, ours = np.mean(times, axis=0)
        print(
            f"{board.name}, among 8 dice: {theirs / ours:.0f}x ({ours * 1000:.0f} us against {theirs:.1f} ms)"
        )
        passed &= theirs / ours >= 20
    return passed


def _batch(engine: str, count: float, *more: object) -> tuple[float, float]:
    steady_throws(load_board(2), 1)  # so that the engine and the aim are in the cache
    common = ("--board", 2, "--seed", 1, "--out", "run.parquet")
    return scenes.run_command("throw", "-n", int(count), "--engine", engine, *common, *more)


def command(scale: float) -> bool:
    """A whole command, start-up and file included. PyBullet gets about as long, and so far fewer throws."""
    ours, theirs = (
        _batch(engine, count * scale)[0] / (count * scale)
        for engine, count in (("numba", 500_000), ("pybullet", 8000))
    )
    print(f"A whole command on all cores: {theirs / ours:.0f}x ({1 / ours:,.0f} throws a second)")
    return theirs / ours >= 30


def workers(scale: float) -> bool:
    (one, _), (two, _) = (_batch("numba", 1_000_000 * scale, "--workers", count) for count in (1, 2))
    print(f"Two workers: {one / two:.2f}x one ({two:.0f} s against {one:.0f})")
    return one / two >= 1.8


def memory(scale: float) -> bool:
    """A gentle throw makes as large a row as any, and is over much sooner."""
    (_, few), (_, many) = (
        _batch("numba", count * scale, "--aim=0,0", "--speed=0.1") for count in (500_000, 5_000_000)
    )
    print(f"Memory at 10x the throws: {many / few:.2f}x ({many:.0f} MB against {few:.0f})")
    return many / few <= 1.3


def compiling(scale: float) -> bool:
    script = 'from dicesim.physics import Physics; Physics("numba").prepare()'
    with tempfile.TemporaryDirectory() as cache:
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", script], env=os.environ | {"DICESIM_CACHE": cache}, check=True)
        seconds = time.perf_counter() - began
    print(f"The one compile: {seconds:.0f} s")
    return seconds <= 40


if __name__ == "__main__":
    scenes.run_checks(__doc__, [physics, crowd, command, workers, memory, compiling])
