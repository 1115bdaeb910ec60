"""How fast the numba engine is, beside PyBullet.

With numba, a throw is 100 to 250 impacts, free flights and time steps, and each must wait for the one before.
Among dice, most of the time goes on finding contacts, and less on solving them.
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

from benchmarks.tools import eight_lying, race, row, run_command, steady_throws, throw_among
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
from tests import scenes
from tests.scenes import NUMBA, PYBULLET

BOWLED, SUNK = (5, 10, 20, 40), 0.05 * MM


def physics(scale: float) -> bool:
    """The processor time for a throw at an empty board, on one core. The engines take turns on the same 1,000
    throws.

    Bound: a speed-up of at least 40x.
    """
    passed = True
    row("Board", "numba", "PyBullet", "Speed-up")
    for board in map(load_board, (1, 2, 3)):
        throwers = [each.new_world(board).throw_each for each in (PYBULLET, NUMBA)]
        theirs, ours = race(steady_throws(board, int(1000 * scale)), throwers, turn=100)
        passed &= _speed_up(board, theirs, ours, 40)
    return passed


def crowd(scale: float) -> bool:
    """The same for 200 throws among 8 resting dice.

    Bound: a speed-up of at least 20x.
    """
    passed = True
    row("Board", "numba", "PyBullet", "Speed-up")
    for board in map(load_board, (1, 2, 3)):
        worlds, times = [each.new_world(board) for each in (PYBULLET, NUMBA)], []
        for seed in range(math.ceil(10 * scale)):
            among = [partial(throw_among, world, eight_lying(worlds[1], seed)) for world in worlds]
            times.append(race(steady_throws(board, 20, seed + 1000), among, turn=20))
        theirs, ours = np.mean(times, axis=0)
        passed &= _speed_up(board, theirs, ours, 20)
    return passed


def _speed_up(board: Board, theirs: float, ours: float, least: float) -> bool:
    ratio = theirs / ours
    return row(board.name, f"{ours:.3f} ms", f"{theirs:.1f} ms", f"{ratio:.0f}x", met=ratio >= least)


def trials(scale: float) -> bool:
    """One throw is made 250 times among 8 resting dice, as a bot does to judge it. The dice lie where that
    throw ends, so it often strikes some. A whole trial runs from the aim to scored dice, at `fast` accuracy.

    Bound: the engine takes at most 4x as long among the dice as on an empty board, `fast` takes at most 0.92x
    as long as `normal`, and a whole trial takes at most 1.25x the engine's time.
    """
    passed, hand, count = True, HANDS["steady"], 250
    row("Board", "A whole trial", "Among dice / empty board", "`fast` / `normal`", "Whole trial / engine")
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
        ratios = f"{among / empty:.1f}x", f"{rough / among:.2f}x", f"{whole / rough:.2f}x"
        met = among <= 4 * empty and rough <= 0.92 * among and whole <= 1.25 * rough
        passed &= row(board.name, f"{whole * 1000:.2f} ms", *ratios, met=met)
    return passed


def bowl(scale: float) -> bool:
    """Handfuls of 5, 10, 20 and 40 d6 fall into a walled bowl 200 mm across. A fault is a die that does not
    settle, or rests over 0.05 mm inside anything. A contact is a moving die that is near enough to the floor
    or to another die to touch it, counted 240 times a second.

    Bound: no faults, and a contact costs at most 1.25x as much as among 5 dice.
    """
    return _bowl_holds(scenes.table(scenes.BOWL, die=d6()), scale)


def mixed_bowl(scale: float) -> bool:
    """The same, with the same bound, for a mix of d4, d6, d12 and d20 whose masses differ by up to 13 times.

    With numba the cost of a contact grows, since all the dice take the short steps of the fastest, and a push
    passes slowly through a light die to a heavy one.
    """
    return _bowl_holds(scenes.with_dice(scenes.table(scenes.BOWL), *scenes.MIXED_DICE), scale)


def _bowl_holds(board: Board, scale: float) -> bool:
    passed = True
    row("Engine", "Time for 40 dice", "Faults", "Cost of a contact among 10, 20 and 40, relative to 5")
    for each, tosses in ((NUMBA, 40), (PYBULLET, 12)):
        # The sizes take turns, so that a busy machine slows them alike.
        rounds = [
            [_bowled(each, board, n, seed) for n in BOWLED] for seed in range(math.ceil(tosses * scale))
        ]
        seconds, contacts, faults = np.sum(rounds, axis=0).T
        costs = seconds / contacts
        growth = ", ".join(f"{cost / costs[0]:.2f}x" for cost in costs[1:])
        cells = f"{seconds[-1] / len(rounds) * 1000:.0f} ms", int(faults.sum()), growth
        passed &= row(each.engine, *cells, met=not faults.any() and costs.max() <= 1.25 * costs[0])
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
    return run_command("throw", "-n", int(count), "--engine", engine, *common, *more)


def command(scale: float) -> bool:
    """The whole command `throw -n 500000 --out run.parquet` at Terraces, on all cores, with its start-up and
    its file. PyBullet makes 8,000 throws.

    Bound: at least 30x as many throws a second as PyBullet.
    """
    ours, theirs = (
        _batch(engine, count * scale)[0] / (count * scale)
        for engine, count in (("numba", 500_000), ("pybullet", 8000))
    )
    print(f"numba makes {1 / ours:,.0f} throws a second, which is {theirs / ours:.0f}x as many as PyBullet.")
    return theirs / ours >= 30


def workers(scale: float) -> bool:
    """The same command for a million throws, with one worker and with two.

    Bound: two are at least 1.8x as fast.
    """
    (one, _), (two, _) = (_batch("numba", 1_000_000 * scale, "--workers", count) for count in (1, 2))
    print(f"Two workers are {one / two:.2f}x as fast as one: {two:.0f} s against {one:.0f} s.")
    return one / two >= 1.8


def memory(scale: float) -> bool:
    """The peak memory of the command's largest process, for 5 million throws and for 500,000. The throws are
    gentle, as those make as large a row as any and are over much sooner.

    Bound: at most 1.3x.
    """
    (_, few), (_, many) = (
        _batch("numba", count * scale, "--aim=0,0", "--speed=0.1") for count in (500_000, 5_000_000)
    )
    print(f"Ten times the throws take {many / few:.2f}x the memory: {many:.0f} MB against {few:.0f} MB.")
    return many / few <= 1.3


def compiling() -> bool:
    """The time to compile the engine, which happens once.

    Bound: at most 40 s.
    """
    script = 'from dicesim.physics import Physics; Physics("numba").prepare()'
    with tempfile.TemporaryDirectory() as cache:
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", script], env=os.environ | {"DICESIM_CACHE": cache}, check=True)
        seconds = time.perf_counter() - began
    print(f"Compiling takes {seconds:.0f} s.")
    return seconds <= 40


CHECKS = TIMED = [physics, crowd, trials, bowl, mixed_bowl, command, workers, memory, compiling]
