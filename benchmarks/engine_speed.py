"""How fast the compiled engine is against our own PyBullet world, side by side in one run.

    python benchmarks/engine_speed.py [--scale 1] [--only NAME]

A check: exits with 1 if a figure misses its bound. Run it on an idle machine.
"""

import itertools
import math
import os
import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial

import numpy as np
import scenes
from racing import eight_lying, race, throw_among
from scenes import NUMBA, PYBULLET, steady_throws

from dicesim.core.arrays import Status
from dicesim.core.units import MM
from dicesim.host.tosses import TossRequest, make_tosses
from dicesim.model import Board, load_board
from dicesim.model.dice import d6
from dicesim.physics import FAST, DieStates, Physics, TossResult
from dicesim.physics.constants import SAMPLE_TIME
from dicesim.physics.world import gaps_between
from dicesim.scoring.scores import resting_dice
from dicesim.throwing import HANDS, HandThrow, find_aim
from dicesim.throwing.launches import throw_randoms

BOWLED, SUNK = (5, 10, 20, 40), 0.05 * MM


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


def trials(scale: float) -> bool:
    """As a bot makes them: one aim among 8 dice, from requests to scored dice, at `fast` accuracy."""
    passed, hand, count = True, HANDS["steady"], 250
    for board in map(load_board, (1, 2, 3)):
        normal, fast, times = NUMBA.new_world(board), Physics("numba", FAST).new_world(board), []
        for seed in range(math.ceil(20 * scale)):
            lying, aim = eight_lying(normal, seed), find_aim(board, hand)
            dice, thrown = resting_dice(board, lying), steady_throws(board, count, seed + 1000)
            randoms = itertools.islice(throw_randoms(seed + 1000), count)
            requests = [TossRequest(board, HandThrow(aim, hand, each), dice) for each in randoms]
            rows = np.column_stack([np.tile(np.arange(8), (count, 1)), 8 + np.arange(count)])
            tosses = DieStates.join([DieStates.lying(lying), DieStates.thrown(thrown)]).take(rows.ravel())
            work = [
                partial(normal.throw_each, thrown),
                *(partial(world.simulate, tosses, np.full(count, 9)) for world in (normal, fast)),
                partial(make_tosses, fast, requests, record=False),
            ]
            times.append(
                [timeit.Timer(each, "import gc; gc.enable()", time.process_time).timeit(1) for each in work]
            )
        empty, among, rough, whole = np.mean(times, axis=0) / count
        print(
            f"{board.name}, among 8 dice: {among / empty:.1f}x the time on an empty board. `fast` takes "
            f"{rough / among:.2f}x of that, and a whole trial {whole / rough:.2f}x the engine's time "
            f"({whole * 1e6:.0f} us)"
        )
        passed &= among <= 4 * empty and rough <= 0.92 * among and whole <= 1.25 * rough
    return passed


def bowl(scale: float) -> bool:
    """Up to forty dice settle in a bowl, none inside anything, and a contact costs no more among many."""
    return _bowl_holds(scenes.table(scenes.BOWL, die=d6()), scale)


def mixed_bowl(scale: float) -> bool:
    """The same for dice of four kinds."""
    return _bowl_holds(scenes.with_dice(scenes.table(scenes.BOWL), *scenes.MIXED_DICE), scale)


def _bowl_holds(board: Board, scale: float) -> bool:
    passed = True
    for each, tosses in ((NUMBA, 40), (PYBULLET, 12)):
        # The sizes take turns, so that a busy machine slows them alike.
        rounds = [
            [_bowled(each, board, n, seed) for n in BOWLED] for seed in range(math.ceil(tosses * scale))
        ]
        seconds, contacts, faults = np.sum(rounds, axis=0).T
        costs = seconds / contacts
        print(
            f"{each.engine}: {seconds[-1] / len(rounds) * 1000:.0f} ms for {BOWLED[-1]} dice, with "
            f"{faults.sum():.0f} faults. A contact among {BOWLED} costs {np.round(costs / costs[0], 2)}",
            flush=True,
        )
        passed &= not faults.any() and costs.max() <= 1.25 * costs[0]
    return passed


def _bowled(physics: Physics, board: Board, count: int, seed: int) -> tuple[float, int, int]:
    """The seconds that a toss takes, its contacts, and the dice that do not settle clear of everything."""
    # Fewer dice are some of the same handful, so that they fall as far.
    rows = np.random.default_rng(seed).permutation(BOWLED[-1])[:count]
    world, thrown = (
        physics.world(board),
        scenes.handful(board, BOWLED[-1], seed, scenes.PIT_CENTRE, 0.1).take(rows),
    )
    began = time.process_time()
    rests = world.throw_together(thrown).rests
    seconds = time.process_time() - began
    pose = rests.position, rests.orientation
    faults = np.sum((rests.status != Status.SETTLED) | (world.overlaps(*pose, rests.kind) > SUNK))
    faults += len(list(gaps_between([board.dice[kind] for kind in rests.kind], *pose, -SUNK)))
    return seconds, _contacts(board, world.throw_together(thrown, record=True)), int(faults)


def _contacts(board: Board, toss: TossResult) -> int:
    """Summed over the frames: the pairs of dice, or of a die and the floor, that move and could touch."""
    times = np.arange(0, toss.seconds, SAMPLE_TIME)
    places = np.stack([track.at(times)[0] for track in toss.tracks], axis=1)
    moves = times[:, None] < [track.times[-1] for track in toss.tracks]
    radii = np.array([board.dice[kind].radius for kind in toss.rests.kind])
    near = np.linalg.norm(places[:, :, None] - places[:, None], axis=3) < radii[:, None] + radii
    pairs = np.triu(near & (moves[:, :, None] | moves[:, None]), k=1)
    return int(pairs.sum() + np.sum(moves & (places[..., 2] - board.parts[0].highest < radii)))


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
    scenes.run_checks(
        __doc__, [physics, crowd, trials, bowl, mixed_bowl, command, workers, memory, compiling]
    )
