"""Sitting on a zone, and merely touching it, for dice other than the d12."""

import math
from dataclasses import replace

import numpy as np
import pytest

from dicesim.model.dice import d4, d6, d8, d10, d12, d20, face_up
from dicesim.scoring.contacts import SUPPORT_CONE, separation, support_cone
from tests import scenes
from tests.core import rotations
from tests.core.units import MM
from tests.scenes import NUMBA, part, table
from tests.scoring.reference import highest, sits_on
from tests.scoring.rests import Poses, multipliers, random_board, scores

DICE = {"d4": d4(), "d6": d6(), "d8": d8(), "d10": d10(), "d20": d20(), "round d12": d12(18 * MM, 3 * MM)}
DICE["chisel"] = scenes.mesh_die(scenes.ODD_SHAPES["chisel"])


def step(die, height):
    """A x1 floor at the table's level, and a x5 step of that height beyond y = 1000 mm."""
    floor = part("floor", rect=[200, 200], at=[0, 900], thickness=0, multiplier=1)
    return table(floor + part("step", rect=[200, 200], at=[0, 1100], thickness=height, multiplier=5), die=die)


def against_the_rim(die, orientation, height):
    """Dice that stand on the table, slid forward until they touch the step's rim or its wall."""
    turn, count = rotations.matrices(orientation), len(orientation)
    position = np.column_stack(
        [np.zeros(count), np.full(count, 0.95), die.reach(-turn[:, 2]) + die.edge_radius]
    )
    rim = np.array([(-0.1, 1, height * MM), (0.1, 1, height * MM)])
    for _ in range(30):
        to_wall = 1 - position[:, 1] - die.reach(turn[:, 1]) - die.edge_radius
        to_rim = separation(die, (rim - position[:, None]) @ turn)[0]
        # Its foremost point meets the wall, unless that point is above the rim.
        foremost = die.core[(turn[:, 1] @ die.core.T).argmax(axis=1)]
        is_low = position[:, 2] + np.sum(foremost * turn[:, 2], axis=1) < height * MM
        position[:, 1] += np.where(is_low, to_wall, to_rim)
    return Poses(position, orientation)


@pytest.mark.parametrize("die", DICE.values(), ids=DICE)
def test_a_flat_die_against_a_rim_of_any_height_does_not_sit_on_it(die):
    flat = scenes.any_face_up(die, np.random.default_rng(1), 60)
    for height in (0.15, 0.5, 1, 2, 4, 8, 20):
        assert multipliers(step(die, height), against_the_rim(die, flat, height)) == [1] * 60


def test_the_side_of_a_flat_d20_meets_a_rim_inside_the_cone():
    rests = against_the_rim(d20(), face_up(d20(), np.array([20]), np.array([math.pi])), 2)
    turn = rotations.matrices(rests.orientation)
    gap, outward = separation(
        d20(), (np.array([[(-0.1, 1, 0.002), (0.1, 1, 0.002)]]) - rests.position) @ turn
    )
    assert (gap[0], math.degrees(math.acos(-outward[0] @ turn[0, 2]))) == pytest.approx((0, 41.81), abs=0.01)
    assert multipliers(step(d20(), 2), rests) == [1]


@pytest.mark.parametrize("name", ["d4", "d6", "d8", "d10", "d20", "chisel"])
def test_a_die_that_leans_on_a_rim_sits_on_it(name):
    die, leaning = DICE[name], 0
    # The others can also be propped on their sides against a high wall, which is not sitting on it.
    for height in (1, 2, 7) if support_cone(die) > SUPPORT_CONE else (1, 2):
        board = step(die, height)
        rests = NUMBA.new_world(board).throw_each(scenes.drops(120, height, (0, 0.997), 0.004, 0.03))
        lowest = rests.position[:, 2] - die.reach(-rotations.matrices(rests.orientation)[:, 2])
        found = scores(board, rests)
        is_leaning = found.cocked & (lowest < die.edge_radius + 0.05 * MM)
        assert (found.multiplier[is_leaning] == 5).all()
        leaning += is_leaning.sum()
    assert leaning > 5


def test_a_level_d20_that_hangs_between_two_rims_sits_on_them():
    rests = against_the_rim(d20(), face_up(d20(), np.array([20]), np.array([math.pi])), 2)
    assert multipliers(
        step(d20(), 7), rests._replace(position=rests.position + np.array([0, 0, 5 * MM]))
    ) == [5]


@pytest.mark.parametrize(("die", "degrees"), [(d4(), 70.53), (d6(), 54.74), (d12(), 45), (d20(), 45)])
def test_the_cone_is_as_wide_as_the_die_can_lean(die, degrees):
    assert math.degrees(support_cone(die)) == pytest.approx(degrees, abs=0.01)


@pytest.mark.parametrize("die", [d4(), d20(), DICE["chisel"]], ids=["d4", "d20", "chisel"])
def test_it_agrees_with_the_slow_reference(die):
    board, cone = replace(random_board(np.random.default_rng(2)), die=die), math.degrees(support_cone(die))
    rests = NUMBA.new_world(board).throw_each(scenes.drops(30, 2, (0, 1), 0.05, 0.035))
    compared = [
        (found, strict)
        for found, *pose in zip(multipliers(board, rests), rests.position, rests.orientation, strict=True)
        if (strict := highest(sits_on(board, *pose, 0.099 * MM, cone - 1)))
        == highest(sits_on(board, *pose, 0.101 * MM, cone + 1))
    ]
    assert (len(compared) > 25, len(set(compared)) > 2) == (True, True)
    assert [found for found, _ in compared] == [expected for _, expected in compared]
