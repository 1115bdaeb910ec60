"""Dice other than the d12, on both engines. benchmarks/any_dice.py makes many more throws."""

import numpy as np
import pytest
import trimesh
from scipy.stats import chisquare

from dicesim import Aim
from dicesim.core.arrays import Launches, Status, Touch
from dicesim.model.dice import STANDARD_DICE, box, d4, d10, read_faces
from dicesim.throwing import HANDS, launch
from tests import scenes
from tests.core import rotations
from tests.core.units import MM
from tests.model.loading import with_mesh_die
from tests.scenes import NUMBA, ODD_SHAPES, mesh_die, part, table

COIN = with_mesh_die(trimesh.creation.cylinder(12, 1.75, 64)).die
UNEVEN = {"d4": d4(), "d10": d10()} | {
    name: mesh_die(ODD_SHAPES[name]) for name in ("skew tetrahedron", "chisel")
}


def fairness(die):
    """The p of a chi-square test, on a novice's flicks and rolls."""
    board = table(die=die)
    rests = NUMBA.new_world(board).throw_each(scenes.varied_throws(board, 1500, seed=1, fastest=1.5))
    return chisquare(np.bincount(read_faces(die, rests.orientation)[0] - 1, minlength=die.sides)).pvalue


@pytest.mark.parametrize("sides", STANDARD_DICE)
def test_every_standard_die_is_fair(sides):
    assert fairness(STANDARD_DICE[sides]()) > 0.01


def test_a_cube_that_is_a_fifth_too_long_is_not():
    assert fairness(box((16 * MM, 16 * MM, 19.2 * MM), 1 * MM)) < 0.001


@pytest.mark.parametrize("die", UNEVEN.values(), ids=UNEVEN)
def test_a_flick_starts_from_rest_on_a_face(new_world, die):
    board = table(die=die)
    flicks = launch(board, Aim("flick", (0, 1), 1.0), HANDS["steady"], 1, range(60))
    faces, first = np.unique(read_faces(die, flicks.orientation)[0], return_index=True)
    assert faces.tolist() == list(range(1, die.sides + 1))
    left = scenes.launches(flicks.position[first], flicks.orientation[first])
    rests = new_world(board).throw_each(left)
    assert rests.position == pytest.approx(left.position, abs=0.03 * MM)
    assert (rests.first_touch == Touch.LAUNCH_ZONE).all()


@pytest.mark.parametrize("die", UNEVEN.values(), ids=UNEVEN)
def test_a_tumbled_die_ends_flat_on_the_face_that_is_read(new_world, die):
    rests = new_world(table(die=die)).throw_each(scenes.drops(6, 1, (0, 5), 0, 0.04))
    face, cocked = read_faces(die, rests.orientation)
    assert rests.position[:, 2] == pytest.approx(die.depths[die.undersides[face - 1]], abs=0.02 * MM)
    assert not cocked.any()


def test_a_sharp_d4_does_not_go_through_a_thin_wall(new_world):
    wall = part("wall", rect=[4000, 1], at=[0, 1000], thickness=5000)
    thrown = scenes.tumbles(6, 10.0, seed=1, start=(0, 0.95), spread=0.5)
    rests = new_world(table(wall, die=d4(18 * MM, 0))).throw_each(thrown)
    assert (rests.position[:, 1] < 1).all()


def test_a_cone_stops_rolling(new_world):
    cone = mesh_die(ODD_SHAPES["cone"])
    rests = new_world(table(die=cone)).throw_each(scenes.tumbles(1, 0.5, seed=2))
    assert rests.status.tolist() == [Status.SETTLED]


def test_a_long_die_is_not_laid_flat_into_a_ramp():
    die = box((40 * MM, 10 * MM, 10 * MM), 0.1 * MM)
    world = NUMBA.new_world(table(part("ramp", rect=[200, 60], at=[0, 1030], thickness=[0, 3]), die=die))
    rests = world.throw_each(scenes.drops(400, 1, (0, 1), 0.01, 0.025))
    assert world.overlaps(rests.position, rests.orientation).max() < 0.02 * MM


def test_a_coin_falls_off_its_rim(new_world):
    upright = scenes.launches([(0, 1, 0.0125)], rotations.about(np.array([1.0, 0, 0]), 1.55), (0.2, 0, 0))
    rests = new_world(table(die=COIN)).throw_each(
        Launches.join([upright, scenes.drops(4, 1, (0, 5), 0, 0.04)])
    )
    assert (rests.status == Status.SETTLED).all()
    assert rests.position[:, 2] == pytest.approx(1.75 * MM / 2, abs=0.02 * MM)


def test_a_hollow_under_one_face_brings_that_face_up():
    hollow = trimesh.creation.box((12, 12, 7)).apply_translation((0, 0, 3.5))
    die = with_mesh_die(trimesh.creation.box((16, 16, 16)).difference(hollow)).die
    rests = NUMBA.new_world(table(die=die)).throw_each(scenes.tumbles(1500, 1.0, seed=1))
    counts = np.bincount(read_faces(die, rests.orientation)[0])
    assert counts[6] > 1.5 * counts[1]
