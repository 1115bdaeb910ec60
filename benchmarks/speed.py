"""How fast the PyBullet world and the classifier are, as ratios measured side by side in one run.

    python benchmarks/speed.py [--scale 1] [--only NAME]

Rivals take turns on the same throws, a few at a time, so that a noisy machine slows them alike. MuJoCo comes
with the `benchmarks` extra. Exits with 1 if a ratio misses its bound.
"""

import cProfile
import math
import pstats
import statistics
import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import rivals
import scenes
from racing import eight_lying, race, throw_among
from scenes import PYBULLET, map_chunks, steady_throws

from dicesim.board import load_board
from dicesim.core.arrays import Rests
from dicesim.scoring.scores import score_rests
from dicesim.throwing import HANDS, find_aim

sys.path.append(str(Path(__file__).parents[1]))
from tests.scoring.reference import sits_on

MUJOCO_RATES, MUJOCO_LIMIT = (1920, 3840, 7680), 15360


def pybullet(scale: float) -> bool:
    passed = True
    for board in map(load_board, (1, 2, 3)):
        thrown = steady_throws(board, int(500 * scale))
        ours, plain = race(
            thrown, [PYBULLET.new_world(board).throw_each, partial(rivals.plain_pybullet, board)]
        )
        print(f"{board.name}: {plain / ours:.2f}x plain PyBullet ({ours:.1f} ms against {plain:.1f})")
        passed &= plain / ours >= 2
    return passed


def mujoco(scale: float) -> bool:
    """MuJoCo runs at the cheapest of its rates that is within 2% of its own converged distance."""
    board, thrown = scenes.table(), scenes.tumbles(int(2000 * scale), 1.0, seed=1)
    chunks = [thrown.take(slice(start, start + 100)) for start in range(0, len(thrown), 100)]

    def distance(rate: int) -> float:
        ends = np.vstack(list(map_chunks(partial(rivals.mujoco_on_a_bare_table, board, rate), chunks)))
        return float(np.linalg.norm((ends - thrown.position)[:, :2], axis=1).mean())

    limit, ours = (
        distance(MUJOCO_LIMIT),
        scenes.distances(thrown, scenes.throw_all(board, thrown, PYBULLET)[0]).mean(),
    )
    print(f"Mean distance: dicesim {ours * 1000:.0f} mm, MuJoCo at {MUJOCO_LIMIT} Hz {limit * 1000:.0f} mm")
    fair = [MUJOCO_LIMIT]
    for rate in MUJOCO_RATES:
        error = distance(rate) / limit - 1
        print(f"  MuJoCo at {rate} Hz: {error:+.1%}")
        fair += [rate] * (abs(error) <= 0.02)
    # A slower rate is not always cheaper, as its dice take longer to stop bouncing.
    racers = [
        PYBULLET.new_world(board).throw_each,
        *(partial(rivals.mujoco_on_a_bare_table, board, rate) for rate in fair),
    ]
    ours, *theirs = race(thrown.take(slice(int(200 * scale))), racers)
    best, rate = min(zip(theirs, fair, strict=True))
    print(f"Bare table: {best / ours:.2f}x MuJoCo at {rate} Hz ({ours:.1f} ms against {best:.1f})")
    return bool(best / ours >= 1.5)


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
        rests, _ = scenes.throw_all(board, steady_throws(board, int(1000 * scale)), PYBULLET)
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


def batch(count: float, workers: int, *hand: str) -> tuple[float, float]:
    find_aim(load_board(1), HANDS["steady"])  # so that it is in the cache
    return scenes.run_command(
        "throw",
        "--board",
        1,
        "-n",
        int(count),
        "--seed",
        1,
        "--workers",
        workers,
        "--out",
        "run.parquet",
        *hand,
    )


def workers(scale: float) -> bool:
    (one, _), (two, _) = (batch(20_000 * scale, count) for count in (1, 2))
    print(f"Two workers: {one / two:.2f}x one ({two:.0f} s against {one:.0f})")
    return one / two >= 1.8


def memory(scale: float) -> bool:
    """A gentle throw makes as large a row as any, and is over much sooner."""
    (_, few), (seconds, many) = (
        batch(count * scale, 2, "--aim=0,0", "--speed=0.1") for count in (10_000, 100_000)
    )
    print(f"Memory at 10x the throws: {many / few:.2f}x ({many:.0f} MB against {few:.0f}; {seconds:.0f} s)")
    return many / few <= 1.3


def start(scale: float) -> bool:
    seconds = statistics.median(scenes.run_command("--help")[0] for _ in range(11))
    print(f"dicesim --help: {seconds:.2f} s")
    return seconds <= 0.4


def profile(scale: float) -> bool:
    """The profiler slows Python and not C, so it overstates Python's share."""
    shares: Counter[str] = Counter()
    for board in map(load_board, (1, 2, 3)):
        world, thrown, profiler = (
            PYBULLET.new_world(board),
            steady_throws(board, int(300 * scale)),
            cProfile.Profile(),
        )
        world.throw_each(thrown)
        profiler.runcall(lambda: score_rests(board, world.throw_each(thrown)))  # noqa: B023
        for (file, _, name), (*_, callers) in pstats.Stats(profiler).stats.items():
            for (caller, _, _), (_, _, seconds, _) in callers.items():
                source = Path(file if "dicesim" in Path(file).parts else caller)
                place = f"{source.parent.name}/{source.name}" if "dicesim" in source.parts else "libraries"
                shares[
                    "PyBullet's steps"
                    if "stepSim" in name
                    else "PyBullet, other"
                    if "pybullet." in name
                    else place
                ] += seconds
    for place, seconds in shares.most_common(9):
        print(f"{seconds / shares.total():4.0%} {place}")
    return True


if __name__ == "__main__":
    scenes.run_checks(__doc__, [pybullet, mujoco, crowd, classifier, workers, memory, start, profile])
