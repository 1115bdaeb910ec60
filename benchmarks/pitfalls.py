"""Faults too rare or too slight for the tests to see: time-outs, early readings and bias."""

import math
from functools import partial

import numpy as np
import shapely

from benchmarks.tools import map_chunks, row, throw_all
from dicesim.core import stats
from dicesim.core.arrays import Bools, Launches, Rests, Status
from dicesim.core.units import GRAVITY, MM
from dicesim.model import Board, load_board
from dicesim.model.dice import d12, read_faces
from dicesim.model.solids import solids_of
from dicesim.physics import Physics
from dicesim.scoring.scores import score_rests
from dicesim.throwing import HANDS, Aim, find_aim, launch
from tests import scenes

PILE = 9


def rate(count: int, trials: int) -> str:
    return f"{count} of {trials:,}"


def nothing_to_lean_on(board: Board, rests: Rests) -> Bools:
    """Which dice have no rim and no ramp within reach."""
    props = [s.outline.boundary if s.part.top.is_level else s.outline for s in solids_of(board)]
    return (
        shapely.distance(shapely.union_all(props), shapely.points(rests.position[:, :2])) > board.die.radius
    )


def settling(scale: float, physics: Physics) -> bool:
    """Varied throws at the three boards, and throws into places where a die can wedge.

    Bound: under 1 in 10,000 times out, and none is cocked with nothing to lean on.
    """
    cases = {
        f"board {n}": (load_board(n), scenes.varied_throws(load_board(n), int(10_000 * scale), n))
        for n in (1, 2, 3)
    }
    for trap, parts in scenes.TRAPS.items():
        cases[trap] = scenes.table(parts), scenes.wedging(trap, int(1000 * scale), 4)
    throws = timed_out = unpropped = 0
    row("Place", "Throws", "Timed out", "Cocked", "Cocked with nothing to lean on")
    for name, (board, thrown) in cases.items():
        rests, _ = throw_all(board, thrown, physics)
        cocked, late = score_rests(board, rests).cocked, int(np.sum(rests.status == Status.TIMED_OUT))
        alone = int(np.sum(cocked & nothing_to_lean_on(board, rests)))
        row(name, f"{len(rests):,}", late, cocked.sum(), alone)
        throws, timed_out, unpropped = throws + len(rests), timed_out + late, unpropped + alone
    return timed_out < throws / 10_000 and not unpropped


def changed_later(physics: Physics, board: Board, rests: Rests) -> int:
    """How many of the dice show another face or zone after two more seconds."""
    later = physics.world(board).throw_together(scenes.NOTHING, rests, at_least=2).rests
    before, after = score_rests(board, rests), score_rests(board, later)
    return int(np.sum((before.face != after.face) | (before.zone != after.zone)))


def lone_changes(physics: Physics, board: Board, thrown: Launches) -> int:
    rests = physics.world(board).throw_each(thrown)
    return sum(changed_later(physics, board, rests.take([index])) for index in range(len(rests)))


def crowd_changes(physics: Physics, board: Board, thrown: Launches) -> tuple[int, int]:
    """Throw dice one by one. Gives how many of the throws timed out, and how many dice change later."""
    rests, timed_out = Rests.none(), 0
    for index in range(len(thrown)):
        rests = physics.world(board).throw_together(thrown.take([index]), rests).rests
        timed_out += bool(np.any(rests.status == Status.TIMED_OUT))
    return timed_out, changed_later(physics, board, rests)


def early(scale: float, physics: Physics) -> bool:
    """Dice that have settled are simulated for two more seconds, to see if a face or a zone changes.

    Bound: no lone die changes. The other rows have none.
    """
    physics.prepare()
    lone = throws = 0
    for number in (1, 2, 3):
        board = load_board(number)
        chunks = [
            scenes.varied_throws(board, 100, 100 * number + chunk) for chunk in range(math.ceil(10 * scale))
        ]
        lone, throws = (
            lone + sum(map_chunks(partial(lone_changes, physics, board), chunks)),
            throws + 100 * len(chunks),
        )
    row("Dice", "Changed", "Timed out")
    row("Alone, on the three boards", rate(lone, throws), "", met=not lone)

    count, board, hand = math.ceil(100 * scale), load_board(2), HANDS["steady"]
    aim = find_aim(board, hand)
    crowds = {
        f"Rounds of {PILE} dice on board 2": (
            board,
            [launch(board, aim, hand, s, range(PILE)) for s in range(count)],
        ),
        f"Piles of {PILE} dice in a pit": (
            scenes.table(scenes.PIT),
            [scenes.drops(PILE, seed, scenes.PIT_CENTRE, 0.015, 0.09) for seed in range(count)],
        ),
    }
    for name, (board, rounds) in crowds.items():
        timed_out, changed = np.sum(
            map_chunks(partial(crowd_changes, physics, board), rounds), axis=0
        ).tolist()
        row(name, rate(changed, count * PILE), rate(timed_out, count * PILE))
    return not lone


def bias(scale: float, physics: Physics) -> bool:
    """A chi-square test that the faces of a rolled d12 are equally likely.

    Bound: p is over 0.01.

    The table has no bound. It gives how often 500 flicks end on the face that they started on, which would be
    8% if that face had no effect. A die that is struck at its centre slides without tumbling. This is why
    dicesim chooses the starting face at random.
    """
    board, hand = scenes.table(), HANDS["steady"]
    rests, _ = throw_all(
        board, launch(board, Aim("roll", (0, 1), 1.0), hand, 5, range(int(24_000 * scale))), physics
    )
    counts = np.bincount(read_faces(d12(), rests.orientation)[0], minlength=13)[1:]
    print(f"The test of {len(rests):,} rolls gives p = {stats.fairness(counts):.2f}.")

    speeds = 0.5, 1.0, 1.6, 2.2
    row("Point struck", *(f"{speed:g} m/s" for speed in speeds))
    for push, point in ((-4, "4 mm below the centre"), (0, "The centre"), (3, "3 mm above the centre")):
        kept = []
        for speed in speeds:
            thrown = launch(board, Aim("flick", (0, 1), speed, push * MM), hand, 6, range(int(500 * scale)))
            start, end = (
                read_faces(d12(), dice.orientation)[0]
                for dice in (thrown, throw_all(board, thrown, physics)[0])
            )
            kept.append(f"{np.mean(start == end):.0%}")
        row(point, *kept)
    return stats.fairness(counts) > 0.01


def sliding(scale: float, physics: Physics) -> bool:
    """A die slides 500 times from 1 m/s, in random directions.

    Bound: each stops within 2% of v²/(2μg).
    """
    count, random, friction = int(500 * scale), np.random.default_rng(9), 0.3
    heading = random.uniform(0, math.tau, count)
    thrown = scenes.launches((0, 5, 9 * MM), scenes.any_face_up(d12(), random, count), scenes.level(heading))
    rests, _ = throw_all(scenes.table(friction=friction), thrown, physics)
    excess = (scenes.distances(thrown, rests) * 2 * friction * GRAVITY - 1) * 100
    x, y, _ = (rests.position - thrown.position).T
    veer = np.degrees(np.abs((np.arctan2(x, y) - heading + math.pi) % math.tau - math.pi))
    print(f"The distances are out by at most {np.abs(excess).max():.3f}%.", end=" ")
    print(f"The dice go off course by at most {veer.max():.3f}°.")
    return bool(np.abs(excess).max() < 2)


def symmetry(scale: float, physics: Physics) -> bool:
    """4,000 throws at a lopsided board are compared with their mirror image. 4,000 on a bare table are
    turned.

    Bound: the mean place of rest changes by under three standard errors, and the mean distance by under 2%.
    """
    count, passed = int(4000 * scale), True
    thrown = scenes.tumbles(count, 1.0, seed=7, start=(0, 0.9), spread=0.2)
    left, _ = throw_all(scenes.table(scenes.lopsided(1)), thrown, physics)
    right, _ = throw_all(scenes.table(scenes.lopsided(-1)), scenes.mirrored(thrown), physics)
    row("Change", "Measure", "Difference")
    for axis, differences in zip("xy", (left.position - right.position * (-1, 1, 1)).T / MM, strict=False):
        met = abs(differences.mean()) < 3 * differences.std() / math.sqrt(count)
        passed &= row("Mirrored", f"Mean {axis}, in mm", stats.mean(differences).formatted("+.2f"), met=met)

    board, thrown = scenes.table(), scenes.tumbles(count, 1.0, seed=8)
    straight = scenes.distances(thrown, throw_all(board, thrown, physics)[0])
    for degrees in (22.5, 45):
        rests, _ = throw_all(board, scenes.turned(thrown, math.radians(degrees)), physics)
        change = stats.mean((scenes.distances(thrown, rests) - straight) / straight.mean() * 100)
        met = abs(change.value) < 2
        passed &= row(f"Turned by {degrees}°", "Mean distance, in %", change.formatted("+.2f"), met=met)
    return passed


CHECKS = [settling, early, bias, sliding, symmetry]
