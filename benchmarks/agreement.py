"""Whether the two engines give the same answers, and whether numba can be trusted alone.

The engines get the same launches. A tumbling die soon forgets its launch, so single throws differ and only
statistics can agree. Each difference is numba's figure less PyBullet's. For travel and shares, numba makes
each throw six times with a slightly different spin, which takes out its own luck. The shares compared are
those of each zone, and of missed, cocked and foul dice.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import shapely

from benchmarks import cuboids
from benchmarks.tools import map_chunks, row, steady_throws, throw_all
from dicesim.core import stats
from dicesim.core.arrays import MAX_SPEED, Floats, Launches, Rests, Status
from dicesim.core.units import MM
from dicesim.model import Board, load_board, read_board
from dicesim.model.dice import Die, box, d6, d12, d20
from dicesim.model.zones import zones_of
from dicesim.physics import Physics
from dicesim.scoring.scores import score_rests
from dicesim.throwing import HANDS, Aim, launch
from tests import scenes
from tests.scenes import NUMBA, PYBULLET

SHIPPED = (1, 2, 3, "cups", "dartboard")
THROWS, ROUNDS, DICE_IN_A_ROUND = 2000, 300, 9
SUNK = 0.05 * MM
# The speed in m/s, and the push as a share of the way to a face. Without backspin, a die slides into the rim.
# Whether it tumbles on the way then decides so much that it needs more throws.
FLICKS = {"backspin": (1.7, -0.4, 1500), "none": (2.2, 0.0, 4000)}
# numba makes each throw this many times, with a spin that differs by a hair, which takes out its own luck.
REPEATS, HAIR = 6, 0.05
_HANDFUL_COLUMNS = "Dice", "Travel of the d12", "d6", "d4", "d20", "The share that differs most, in points"


def dice(scale: float) -> bool:
    """A `steady` hand flicks the d4, d6, d12 and d20, with rounded and sharp edges, at Meadow and Terraces.
    Each makes 1,500 throws with backspin, and 4,000 with none.

    Bound: travel within 1.5%, and each share within sampling error plus 1.5 points.
    """
    passed = []
    row("Board", "Die", "Edges", "Spin", "Travel", "The share that differs most, in points")
    cases = itertools.product((1, 2), (4, 6, 12, 20), ("rounded", "sharp"), FLICKS)
    for seed, (number, sides, edges, spin) in enumerate(cases):
        board = load_board(
            number, {"die.sides": sides} | ({"die.edge_radius": 0} if edges == "sharp" else {})
        )
        speed, push, throws = FLICKS[spin]
        aim = Aim("flick", (0, 0.125), speed, push * board.die.inradius)
        thrown = launch(board, aim, HANDS["steady"], seed, range(int(throws * scale)))
        passed.append(_agrees(board, thrown, 1.5, f"d{sides}", edges, spin))
    return all(passed)


def boards(scale: float) -> bool:
    """A `steady` hand makes its best throw 2,000 times, at five of our boards and ten random ones.

    Bound: travel within 1.5%, and each share within sampling error plus 1 point.
    """
    passed = []
    row("Board", "Travel", "The share that differs most, in points")
    for board in (*map(load_board, SHIPPED), *map(scenes.random_board, range(10))):
        passed.append(_agrees(board, steady_throws(board, int(THROWS * scale)), 1))
    return all(passed)


def bull(scale: float) -> bool:
    """A small raised zone needs more throws to show a difference, so Meadow gets 20,000.

    Bound: sampling error plus a quarter of a point.
    """
    board = load_board(1)
    change = _differences(board, steady_throws(board, int(10 * THROWS * scale)))[1]["bull"]
    print(f"The share of Meadow's bull differs by {_formatted(change, '.2f')} points.")
    return abs(change.value) <= change.margin + 0.25


def _agrees(board: Board, thrown: Launches, points: float, *labels: str) -> bool:
    travel, shares = _differences(board, thrown)
    is_within = abs(travel.value) <= 1.5 and all(abs(s.value) <= s.margin + points for s in shares.values())
    zone, worst = max(shares.items(), key=lambda item: abs(item[1].value))
    return row(board.name, *labels, f"{_formatted(travel)}%", f"{zone} {_formatted(worst)}", met=is_within)


def _differences(board: Board, thrown: Launches) -> tuple[stats.Estimate, dict[str, stats.Estimate]]:
    """In travel, as a percentage, and in each share, in points."""
    zones = ["", *dict.fromkeys(zone.name for zone in zones_of(board))]

    def measures(physics: Physics, thrown: Launches) -> Floats:
        rests = throw_all(board, thrown, physics)[0]
        scores = score_rests(board, rests)
        shares = 100 * np.array([*(scores.zone == name for name in zones), scores.cocked, rests.foul])
        return np.vstack([scenes.distances(thrown, rests), shares])

    hairs = np.random.default_rng(0).normal(0, HAIR, (REPEATS, len(thrown), 3))
    ours = np.mean([measures(NUMBA, replace(thrown, spin=thrown.spin + hair)) for hair in hairs], axis=0)
    theirs = measures(PYBULLET, thrown)
    shares = zip(["missed", *zones[1:], "cocked", "fouls"], map(stats.mean, (ours - theirs)[1:]), strict=True)
    return _percent(theirs[0], ours[0]), dict(shares)


def rounds(scale: float) -> bool:
    """Nine dice are thrown one after another, in 300 rounds on each board. A knock-off is a scoring die that
    is knocked to nothing, and a die counts as moved if it goes 1 mm.

    Bound: each measure within sampling error plus 2% of PyBullet's.
    """
    passed = True
    row("Board", "In a round", "PyBullet", "Difference")
    for board in map(load_board, (1, 2, 3)):
        thrown = steady_throws(board, math.ceil(ROUNDS * scale) * DICE_IN_A_ROUND)
        every = [thrown.take(rows) for rows in np.arange(len(thrown)).reshape(-1, DICE_IN_A_ROUND)]
        theirs, ours = (
            np.array(list(map_chunks(partial(_round, physics, board), every)))
            for physics in (PYBULLET, NUMBA)
        )
        for name, before, after in zip(("points", "knock-offs", "dice moved"), theirs.T, ours.T, strict=True):
            change = stats.mean(after - before)
            met = abs(change.value) <= change.margin + 0.02 * before.mean()
            passed &= row(board.name, name, f"{before.mean():.2f}", _formatted(change, ".2f"), met=met)
    return passed


def _round(physics: Physics, board: Board, thrown: Launches) -> tuple[int, int, int]:
    """Its points, the scoring dice that were knocked to nothing, and those that were moved 1 mm."""
    rests, points, knock_offs, moved = Rests.none(), np.zeros(0), 0, 0
    for index in range(len(thrown)):
        before, worth = rests, points
        rests = physics.world(board).throw_together(thrown.take([index]), rests).rests
        points = score_rests(board, rests).points
        knock_offs += int(np.sum((worth > 0) & (points[:-1] == 0)))
        moved += int(np.sum(np.linalg.norm(rests.position[:-1] - before.position, axis=1) > 1 * MM))
    return int(points.sum()), knock_offs, moved


def handfuls(scale: float) -> bool:
    """Handfuls of d12, d6, d4 and d20, whose masses differ by up to 13 times, meet in the air and fall on a
    felt mat and a plate. Each row is from 6,400 dice. The shares are of the dice that touched each thing, and
    that touched it first. There the d6, d4 and d20 are called king, spike and pebble.

    Bound: each kind's travel within sampling error plus 2%, and each share within sampling error plus 1.5
    points.
    """
    alike = [replace(die, given_mass=0.005) for die in scenes.MIXED_DICE]
    cases = {
        "4": (scenes.MIXED_DICE, 4),
        "12": (scenes.MIXED_DICE, 12),
        "12 that weigh alike": (alike, 12),
    }
    row(*_HANDFUL_COLUMNS)
    passed = [_handfuls_agree(label, *case, scale) for label, case in cases.items()]
    return all(passed)


def crowds(scale: float) -> bool:
    """The same as `handfuls`, with the same bounds, for 32 dice at a time.

    Among more than 16 dice, neither engine places an impact exactly. A large handful of unequal dice scatters
    somewhat less with numba.
    """
    row(*_HANDFUL_COLUMNS)
    return _handfuls_agree("32", scenes.MIXED_DICE, 32, scale)


def _handfuls_agree(label: str, dice: Sequence[Die], count: int, scale: float) -> bool:
    parts = scenes.part("mat", rect=[200, 400], at=[-110, 1000], thickness=0, material="felt")
    parts += scenes.part("plate", radius=60, at=[80, 1000], thickness=3)
    board = scenes.with_dice(scenes.table(parts), *dice)
    kinds, seeds = [die.name for die in dice], range(math.ceil(6400 / count * scale))
    things = ["table", "mat", "plate", *kinds]
    theirs, ours = (
        np.array(map_chunks(partial(_handful, physics, board, things, count, repeats), seeds))
        for physics, repeats in ((PYBULLET, 1), (NUMBA, REPEATS))
    )
    travels = {kind: _percent(theirs[:, row], ours[:, row]) for row, kind in enumerate(kinds)}
    names = [f"{verb} {thing}" for verb in ("touched", "first touched") for thing in things]
    shares = dict(zip(names, map(stats.mean, 100 * (ours - theirs).T[len(kinds) :]), strict=True))
    name, worst = max(shares.items(), key=lambda item: abs(item[1].value))
    bounds = (travels, 2), (shares, 1.5)
    met = all(abs(each.value) <= each.margin + bound for found, bound in bounds for each in found.values())
    cells = (f"{_formatted(change)}%" for change in travels.values())
    return row(label, *cells, f"{name} {_formatted(worst)}", met=met)


def _handful(
    physics: Physics, board: Board, things: list[str], count: int, repeats: int, seed: int
) -> Floats:
    """Each kind's mean travel, then the share of the dice that touched each thing, and that did so first."""
    random = np.random.default_rng(seed)
    thrown = scenes.handful(board, count, seed, scenes.PIT_CENTRE, 0.1, across=2)
    inward = (np.array([*scenes.PIT_CENTRE, 0]) - thrown.position) * (8, 8, 0)  # so that they meet in the air
    thrown = replace(thrown, velocity=thrown.velocity + inward, kind=random.permutation(thrown.kind))
    found = []
    for hair in random.normal(0, HAIR, (repeats, count, 3)):
        rests = physics.world(board).throw_together(replace(thrown, spin=thrown.spin + hair)).rests
        travel = [
            scenes.distances(thrown, rests)[rests.kind == kind].mean() for kind in range(len(board.dice))
        ]
        met = [[thing in names[:end] for end in (None, 1) for thing in things] for names in rests.touched]
        found.append([*travel, *np.mean(met, axis=0)])
    means: Floats = np.mean(found, axis=0)
    return means


def blocks(scale: float) -> bool:
    """Both engines roll [Budden's steel blocks](#cuboids), 2,500 times for each length. The misfit is the
    root mean square difference from his shares.

    Bound: numba's misfit is no greater than PyBullet's, within sampling error.
    """
    contact, throws = (cuboids.FRICTION, cuboids.RESTITUTION), int(2500 * scale)
    theirs, ours = (cuboids.shares(physics, contact, throws, cuboids.SEED) for physics in (PYBULLET, NUMBA))
    # The misfit's own error, to first order, from the binomial error of each share.
    variances = [
        np.sum((found - cuboids.BUDDEN[:, 1]) ** 2 * found * (1 - found) / throws)
        / (len(found) * cuboids.misfit(found)) ** 2
        for found in (theirs, ours)
    ]
    change, margin = cuboids.misfit(ours) - cuboids.misfit(theirs), 1.96 * math.sqrt(sum(variances))
    print(
        f"PyBullet's misfit is {cuboids.misfit(theirs):.3f}. numba's differs by {change:+.3f} ± {margin:.3f}."
    )
    return change <= margin


def million(scale: float) -> bool:
    """numba makes a million varied throws: at five of our boards and ten random ones, with four other dice,
    and at up to 10 m/s inside a wall 1 mm thick. PyBullet's geometry judges whether a die rests sunk, by over
    0.05 mm.

    Bound: none goes through anything or rests sunk, and under 1 in 100,000 times out.
    """
    others = [d6(), d12(18 * MM, 0), box((12 * MM, 18 * MM, 30 * MM), 0.5 * MM), d20(16 * MM)]
    cases = [(board, 3.0) for board in (*map(load_board, SHIPPED), *map(scenes.random_board, range(10)))]
    cases += [(replace(scenes.random_board(seed), die=die), 3.0) for seed, die in enumerate(others)]
    cases += [(_caged(), MAX_SPEED)]
    size = min(10_000, math.ceil(50_000 * scale))
    jobs = [(*case, size, seed) for case in cases for seed in range(math.ceil(50_000 * scale / size))]
    NUMBA.prepare()
    through, sunk, late = np.sum(map_chunks(_faults, jobs), axis=0).tolist()
    throws = size * len(jobs)
    print(f"Of {throws:,} throws, {through} went through something, {sunk} rest sunk, and {late} timed out.")
    return not through and not sunk and late < throws / 100_000


def _caged() -> Board:
    """A wall 1 mm thick, and too high to clear, runs all round the launch zone and some parts."""
    inside = [[-199, -549], [199, -549], [199, 349], [-199, 349]]
    cage = scenes.part(
        "cage", polygon=[[-200, -550], [200, -550], [200, 350], [-200, 350]], holes=[inside], thickness=9000
    )
    return read_board(scenes.random_board(10).source + cage)


def _faults(job: tuple[Board, float, int, int]) -> tuple[int, int, int]:
    board, fastest, count, seed = job
    rests = NUMBA.world(board).throw_each(scenes.varied_throws(board, count, seed, fastest))
    places, is_off = shapely.points(rests.position[:, :2]), rests.status == Status.OFF_TABLE
    through = is_off & shapely.contains(board.table.outline, places)
    for cage in (part for part in board.parts if part.name == "cage"):
        through |= ~shapely.contains(cage.outline.convex_hull, places)
    depths = PYBULLET.world(board).overlaps(rests.position[~is_off], rests.orientation[~is_off])
    return int(through.sum()), int(np.sum(depths > SUNK)), int(np.sum(rests.status == Status.TIMED_OUT))


def _percent(before: Floats, after: Floats) -> stats.Estimate:
    return stats.mean((after - before) / before.mean() * 100)


def _formatted(change: stats.Estimate, form: str = ".1f") -> str:
    return f"{change.value:+{form}} ± {change.margin:{form}}"


CHECKS = [dice, boards, bull, rounds, handfuls, crowds, blocks, million]
