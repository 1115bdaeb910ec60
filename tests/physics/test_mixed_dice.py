"""Dice of several shapes, sizes and masses on one table."""

import math
from dataclasses import replace

import numpy as np
import pytest

from dicesim.core.arrays import Launches, Status
from dicesim.model.dice import d4, d6, d12
from dicesim.physics import DieStates
from dicesim.physics.world import gaps_between
from tests import scenes
from tests.core import rotations
from tests.core.units import MM
from tests.scenes import NOTHING, launches, part, table, with_dice

CUBES = d6(16 * MM, 1 * MM), replace(d6(24 * MM, 2 * MM), name="king")


@pytest.mark.parametrize("ratio", [0.2, 1, 12])
@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_a_heavy_die_and_a_light_one_share_momentum_by_the_closed_form(new_world, ratio, order):
    # A corner strikes the middle of a face, in line with both centres, high in the air.
    striker, struck = replace(d12(), given_mass=ratio * 0.01), replace(CUBES[1], given_mass=0.01)
    corner, ahead = rotations.unit(striker.core[0]), np.array([0, 1.0, 0])
    pointed = rotations.about(rotations.unit(np.cross(corner, ahead)), math.acos(corner @ ahead))
    thrown = launches([(0, 0.97, 1), (0, 1, 1)], [pointed, (1, 0, 0, 0)], [ahead, (0, 0, 0)], kind=[0, 1])
    world = new_world(with_dice(table(restitution=0.6), striker, struck))
    toss = world.throw_together(thrown.take(order), record=True, at_most=0.05)
    first, second = (toss.samples[row][1].velocity[-1, 1] for row in order)
    assert ratio * first + second == pytest.approx(ratio, rel=1e-6)
    assert second - first == pytest.approx(0.6, abs=0.01)
    assert second == pytest.approx(1.6 * ratio / (ratio + 1), rel=0.01)
    assert toss.rests.touched[order].tolist() == [("king",), ("die",)]


def test_mixed_dice_settle_in_a_pile_with_none_inside_another(new_world):
    world = new_world(with_dice(table(scenes.PIT), *scenes.MIXED_DICE))
    rests = world.throw_together(scenes.handful(world.board, 4, 1, scenes.PIT_CENTRE, 0.03, across=1)).rests
    assert (rests.status.tolist(), rests.kind.tolist()) == ([Status.SETTLED] * 4, [0, 1, 2, 3])
    assert world.overlaps(rests.position, rests.orientation, rests.kind).max() < 0.02 * MM
    assert not list(gaps_between(world.board.dice, rests.position, rests.orientation, -0.03 * MM))


@pytest.mark.parametrize("count", [12, 20], ids=["exact impacts", "impacts at once"])
def test_a_crowd_that_meets_in_the_air_keeps_its_momentum_and_tells_of_it(new_world, count):
    world = new_world(with_dice(table(), *scenes.MIXED_DICE))
    thrown = scenes.handful(world.board, count, 1, (0, 1), 1.0, across=2)
    thrown.velocity[:] = 40 * (thrown.position.mean(axis=0) - thrown.position)
    toss = world.throw_together(thrown, record=True, at_most=0.04)
    masses = np.array([world.board.dice[kind].mass for kind in thrown.kind])
    change = np.array([states.velocity[-1] for _, states in toss.samples]) - thrown.velocity
    assert (masses @ change / masses.sum())[:2] == pytest.approx([0, 0], abs=1e-6)
    assert all(toss.rests.touched)
    assert world.overlapping(DieStates.lying(toss.rests)) is None


def test_a_light_die_bears_a_heavy_one(new_world):
    world = new_world(with_dice(table(), CUBES[0], replace(CUBES[1], given_mass=30 * CUBES[0].mass)))
    rests = world.throw_together(launches([(0, 1, 8 * MM), (0, 1, 29 * MM)], kind=[0, 1])).rests
    assert rests.position == pytest.approx(np.array([(0, 1, 8 * MM), (0, 1, 28 * MM)]), abs=0.2 * MM)
    assert rests.position[:, 2] == pytest.approx([8 * MM, 28 * MM], abs=0.03 * MM)


def test_a_toss_depends_on_neither_the_rest_of_its_batch_nor_the_kinds_that_it_lacks(new_world):
    board = with_dice(table(), *scenes.MIXED_DICE)
    thrown, counts = scenes.handful(board, 5, 2, (0, 1), 0.03), np.array([1, 2, 0, 1, 1])
    world = new_world(board)
    together = world.simulate(DieStates.thrown(thrown), counts, at_most=0.3).rests
    pair = world.throw_together(thrown.take([1, 2]), at_most=0.3).rests
    assert pair.position.tolist() == together.position[1:3].tolist()
    assert pair.touched.tolist() == together.touched[1:3].tolist()
    last = replace(thrown.take([3]), kind=np.array([0]))
    alone = new_world(table(die=board.dice[3])).throw_together(last, at_most=0.3).rests
    assert alone.position.tolist() == together.position[3:4].tolist()


@pytest.mark.parametrize("speed", [0.7, 6])
def test_dice_fall_when_the_one_beneath_them_is_flicked_away(new_world, speed):
    world = new_world(with_dice(table(friction=0.02), *CUBES))
    tower = launches([(0, 1, 12 * MM), (0, 0.995, 32 * MM), (0, 0.995, 48 * MM)], kind=[1, 0, 0])
    lying = world.throw_together(tower).rests
    flick = launches(lying.position[0], lying.orientation[0], (0, speed, 0), kind=1)
    rests = world.throw_together(flick, lying.take([1, 2]), at_most=0.2).rests
    assert (rests.position[:2, 2] < lying.position[1:, 2] - 20 * MM).all()
    assert rests.touched[0][:2] == ("king", "die")


def test_a_die_falls_when_the_one_that_it_leans_on_is_flicked_away(new_world):
    world = new_world(with_dice(table(friction=1), *CUBES))
    tilt = rotations.about(np.array([-1.0, 0, 0]), math.radians(55))
    reach = 7 * MM * (math.cos(math.radians(55)) + math.sin(math.radians(55))) + 1 * MM
    leaning = launches([(0, 1 - 12 * MM - reach, reach), (0, 1, 12 * MM)], [tilt, (1, 0, 0, 0)], kind=[0, 1])
    lying = world.throw_together(leaning).rests
    assert lying.position[0, 2] > 10 * MM
    flick = launches(lying.position[1], lying.orientation[1], (0, 5, 0), kind=1)
    rests = world.throw_together(flick, lying.take([0]), at_most=0.4).rests
    assert rests.position[0, 2] == pytest.approx(8 * MM, abs=0.1 * MM)


def test_a_die_is_not_left_hanging_when_its_prop_is_woken_and_then_struck_away(new_world):
    world, angle, flat = new_world(table(friction=1, die=CUBES[0])), math.radians(60), (1, 0, 0, 0)
    reach, tilt = (
        0.007 * (math.cos(angle) + math.sin(angle)) + 0.001,
        rotations.about(np.array([-1.0, 0, 0]), angle),
    )
    row = launches([(0, 1 - 0.008 - reach, reach), (0, 1, 0.008), (0.019, 1, 0.008)], [tilt, flat, flat])
    way = np.array([-math.cos(0.442), math.sin(0.442), 0])
    shot = launches(np.array([0.019, 0.992, 0.01]) - 0.035 * way, flat, 1.362 * way)
    rests = world.throw_together(shot, world.throw_together(row).rests).rests
    later = world.throw_together(NOTHING, rests, at_least=0.1).rests
    assert later.position == pytest.approx(rests.position, abs=0.1 * MM)


def test_each_kind_is_buried_and_lowered_by_its_own_shape(new_world):
    parts = part("block", rect=[100, 100], at=[0, 1000], thickness=40)
    parts += part("ramp", rect=[100, 100], at=[300, 1000], thickness=[0, 50])
    world = new_world(with_dice(table(parts), *CUBES))
    assert world.buried(launches((0, 0.5, 8 * MM), kind=[0, 1])).tolist() == [False, True]
    places = {
        "on the table": ((0, 0.5), 0, 8),
        "a larger die": ((0, 0.5), 1, 12),
        "flush with the wall": ((0.058, 1), 0, 8),
        "caught by the rim": ((0.058, 1), 1, 52),
        "on the ramp": ((0.3, 1), 0, 25 + 7 / 2 + 7 + math.hypot(1, 1 / 2)),
        "beside the table": ((11, 1), 0, math.nan),
    }
    at, kind, expected = map(np.array, zip(*places.values(), strict=True))
    heights = world.rest_heights(at, np.tile([1.0, 0, 0, 0], (len(at), 1)), kind)
    assert heights / MM == pytest.approx(expected, abs=0.02, nan_ok=True)
    with pytest.raises(IndexError, match="kind of die"):
        world.throw_each(launches((0, 1, 1), kind=2))


@pytest.mark.parametrize("gap", [0.5, 0, -0.15, -0.25, -5])
@pytest.mark.parametrize("way", [(1, 0, 0), (1, 1, 0), (1, 1, 1)], ids=["face", "edge", "corner"])
def test_dice_overlap_only_if_their_rounded_shapes_do(way, gap):
    world = scenes.NUMBA.new_world(with_dice(table(), *CUBES))
    offset = np.multiply(way, 17 + (3 + gap) / np.linalg.norm(way)) * MM
    dice = DieStates.thrown(launches([(1, 1, 1), (0, 0, 0), offset], kind=[0, 0, 1]))
    assert world.overlapping(dice) == ((1, 2) if gap < -0.2 else None)
    assert world.overlapping(DieStates.thrown(NOTHING)) is None


def test_sharp_dice_overlap_when_one_is_wholly_inside_the_other():
    world = scenes.NUMBA.new_world(with_dice(table(), d6(30 * MM, 0), d4(8 * MM, 0)))
    dice = Launches.join([launches((0, 1, 1), kind=kind) for kind in (0, 1)])
    assert world.overlapping(DieStates.thrown(dice)) == (0, 1)


def test_the_tip_of_a_sharp_die_is_as_blunt_as_the_engines_make_it():
    world = scenes.NUMBA.new_world(with_dice(table(), d4(18 * MM, 0), CUBES[1]))
    dice = launches([(0, 1, 4.5 * MM), (0, 1, 29.6 * MM)], kind=[0, 1])
    assert world.overlapping(DieStates.thrown(dice)) is None
