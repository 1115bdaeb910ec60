"""How fast the compiled engine is against our own PyBullet world, side by side in one run.

    python benchmarks/engine_speed.py [--scale 1] [--only NAME]

Run it on an idle machine. Exits with 1 if a ratio misses its bound.
"""

import math
import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import scenes
from racing import eight_lying, race, throw_among
from scenes import NUMBA, PYBULLET, steady_throws

from dicesim.board import load_board
from dicesim.throwing import HANDS

# The last release whose classifier and aim search did without the compiled engine.
RELEASE = "25e4384"
ROOT = Path(__file__).parents[1]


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


def start(scale: float) -> bool:
    pairs = [[_batch(engine, 100)[0] for engine in ("numba", "pybullet")] for _ in range(5)]
    ours, theirs = np.median(pairs, axis=0)
    print(f"throw -n 100: {ours:.2f} s, against PyBullet's {theirs:.2f}")
    with tempfile.TemporaryDirectory() as cache:
        compiling = _seconds(ROOT, cache, "from dicesim.physics import Physics", 'Physics("numba").prepare()')
    print(f"The one compile: {compiling:.0f} s")
    return bool(ours <= theirs and compiling <= 40)


def _seconds(tree: Path, cache: str, setup: str, timed: str) -> float:
    """On the clock, in a process of its own that imports dicesim from `tree`."""
    script = f"import time\n{setup}\nbegan = time.perf_counter()\n{timed}\nprint(time.perf_counter() - began)"
    environment = os.environ | {"PYTHONPATH": str(tree), "DICESIM_CACHE": cache}
    return float(subprocess.check_output([sys.executable, "-c", script], cwd=tree, env=environment))


def release(scale: float) -> bool:
    """The classifier on the same rests, and the search for aims, against `RELEASE` in git."""
    passed = True
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", RELEASE, "dicesim", "boards"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        trees, cache, count = (Path(folder), ROOT), f"{folder}/cache", int(100_000 * scale)
        _seconds(ROOT, cache, "from dicesim.physics import Physics", 'Physics("numba").prepare()')
        for board in map(load_board, (1, 2, 3)):
            rests = NUMBA.world(board).throw_each(steady_throws(board, count))
            np.savez(f"{folder}/rests.npz", **vars(rests))
            setup = _SETUP.format(board=str(board.path), rests=f"{folder}/rests.npz")
            scoring = [
                [_seconds(tree, cache, setup, "score_rests(board, rests)") for tree in trees]
                for _ in range(5)
            ]
            before, now = np.min(scoring, axis=0)
            print(f"{board.name}: the classifier is {before / now:.1f}x ({count / now:,.0f} dice a second)")
            passed &= before / now >= 5
            # In the release, one search served every hand. Now each has its own.
            for hands in (*([hand] for hand in HANDS), list(HANDS)):
                searching = f"[find_aim(board, HANDS[hand]) for hand in {hands}]"
                before, now = (_seconds_without_aims(tree, cache, setup, searching) for tree in trees)
                print(f"  the aim for {', '.join(hands)}: {now:.1f} s, against {before:.1f}", flush=True)
                if len(hands) == 1:
                    passed &= now <= before
                elif now > before:
                    reason = "One small search served them all then. Each needs its own to come within 3%."
                    scenes.known_miss("the aims of all three hands in no longer than in version 0.1", reason)
    return passed


def _seconds_without_aims(tree: Path, cache: str, setup: str, timed: str) -> float:
    with tempfile.TemporaryDirectory() as fresh:
        shutil.copytree(f"{cache}/engine", f"{fresh}/engine")
        return _seconds(tree, fresh, setup, timed)


_SETUP = """
import numpy, dicesim
from dicesim.core.arrays import Rests
from dicesim.scoring.scores import score_rests
from dicesim.throwing import HANDS, find_aim
board, rests = dicesim.load_board({board!r}), Rests(**numpy.load({rests!r}))
score_rests(board, rests.take([0]))
"""

if __name__ == "__main__":
    scenes.run_checks(__doc__, [physics, crowd, command, workers, memory, start, release])
