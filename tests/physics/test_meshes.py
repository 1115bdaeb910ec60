"""Meshes and raised parts, in both engines."""

import math
from dataclasses import replace

import numpy as np
import pytest

from dicesim.core.arrays import Status
from dicesim.model.dice import d4, d6, d12, read_faces
from dicesim.physics import DieStates
from dicesim.physics.world import with_padding
from tests import scenes
from tests.core import rotations
from tests.core.units import GRAVITY, MM
from tests.scenes import NUMBA, launches, part, table

CUBE = d6(16 * MM)
BRIDGE = part("bridge", rect=[200, 60], at=[0, 1000], z=30, thickness=1)


def flat(cells):
    across = np.linspace(-300, 300, cells + 1)
    return scenes.grid_triangles(np.dstack([*np.meshgrid(across, across), np.zeros((cells + 1,) * 2)]))


def slides(count, height):
    random = np.random.default_rng(1)
    position = np.column_stack([random.uniform(-0.05, 0.05, (count, 2)) - (0, -1), np.full(count, height)])
    headings = scenes.level(random.uniform(0, math.tau, count))
    return launches(position, scenes.any_face_up(CUBE, random, count), headings)


def test_a_die_slides_across_800_triangles_as_far_as_friction_says(new_world):
    thrown = slides(4, 8.03 * MM)
    rests = new_world(scenes.with_mesh(flat(20), CUBE)).throw_each(thrown)
    assert scenes.distances(thrown, rests) == pytest.approx(1 / (2 * 0.4 * GRAVITY), rel=0.015)
    assert (read_faces(CUBE, rests.orientation)[0] == read_faces(CUBE, thrown.orientation)[0]).all()
    assert set(rests.touched) == {("mesh",)}


@pytest.mark.parametrize("height", [{"z": 18, "thickness": 2}, {"thickness": 20}], ids=["raised", "prisms"])
def test_a_die_does_not_trip_where_raised_parts_meet_others(height):
    def strips(name, x, **keys):
        entry = part(name, rect=[20, 600], at=[x, 1000], **keys)
        return entry + "repeat = { count = 15, step = [40, 0] }\n"

    board = table(strips("one", -290, z=18, thickness=2) + strips("other", -270, **height), die=CUBE)
    thrown = slides(60, 28 * MM)
    rests = NUMBA.new_world(board).throw_each(thrown)
    assert scenes.distances(thrown, rests) == pytest.approx(1 / (2 * 0.4 * GRAVITY), rel=0.003)


def test_dice_pass_under_a_bridge_land_on_it_and_strike_its_underside(new_world):
    starts = [(0, 0.9, 0.008), (0, 1, 0.06), (0, 1, 0.012)]
    rests = new_world(table(BRIDGE, die=CUBE)).throw_each(
        launches(starts, velocity=[(0, 1.1, 0), (0, 0, 0), (0, 0, 3)])
    )
    assert rests.touched.tolist() == [("table",), ("bridge",), ("bridge", "table")]
    assert rests.position[:, 2] == pytest.approx([0.008, 0.039, 0.008], abs=0.02 * MM)
    assert rests.position[0, 1] > 1.05


@pytest.mark.parametrize("wall", [1, 0])
def test_a_die_bounces_off_either_side_of_a_thin_wall_at_10_metres_a_second(new_world, wall):
    sheet = flat(6)[..., [0, 2, 1]]
    world = new_world(scenes.with_mesh(np.vstack([sheet, sheet - (0, wall, 0)]), d12()))
    random, sides = np.random.default_rng(2), np.array([-1, 1, -1, 1])
    position = np.column_stack([random.uniform(-0.1, 0.1, 4), 1 + 0.03 * sides, np.full(4, 0.3)])
    thrown = launches(position, scenes.any_orientation(random, 4), np.outer(sides, (0, -10, 0)))
    rests = world.simulate(DieStates.thrown(thrown), np.ones(4, int), at_most=0.02).rests
    assert (np.sign(rests.position[:, 1] - 1) == sides).all()
    assert set(rests.touched) == {("mesh",)}


@pytest.mark.parametrize("die", [d6(16 * MM, 0), d4(), d12()], ids=["sharp d6", "d4", "d12"])
def test_a_die_that_slides_round_a_fine_bowl_neither_sinks_nor_gains_energy(die):
    world = NUMBA.new_world(scenes.with_mesh(scenes.round_bowl(20_000, sweep=180), die))
    thrown = scenes.drops(60, 1, (0, 1), within=0.05, height=0.1)
    thrown = DieStates.thrown(replace(thrown, velocity=thrown.velocity * 20))
    result, shape = world.simulate(thrown, np.ones(60, int), record=True), with_padding(die)
    assert (result.rests.status == Status.SETTLED).all()
    for _, states in result.samples:
        corners = states.position[:, None] + shape.core @ rotations.matrices(states.orientation).mT
        assert np.linalg.norm(corners - (0, 1, 0.113), axis=2).max() + shape.edge_radius < 0.11 + 0.08 * MM
        assert scenes.energy_gained(die, states) < 0.1 * MM


def test_a_die_comes_to_rest_across_the_ridges_of_a_mesh_as_on_prisms():
    pegs = (
        part("peg", rect=[4, 4], at=[-16, 984], thickness=10) + "repeat = { count = [5, 5], step = [8, 8] }\n"
    )
    prisms, thrown = table(pegs), scenes.drops(600, 3, (0, 1), within=0.004, height=0.024)
    heights = [
        NUMBA.new_world(board).throw_each(thrown).position[:, 2]
        for board in (prisms, scenes.as_one_mesh(prisms))
    ]
    shares = [np.histogram(each, [0, 0.012, 0.0185, 0.03])[0] / 600 for each in heights]
    assert shares[0][1:].sum() > 0.5
    assert shares[1] == pytest.approx(shares[0], abs=0.06)


def test_a_die_whose_face_lies_on_hundreds_of_tips_comes_to_rest_as_soon_as_on_few():
    dome = scenes.round_bowl(8000, wall=0, sweep=15) * (1, 1, -0.25)
    world = NUMBA.new_world(scenes.with_mesh(dome, d6(16 * MM, 0)))
    thrown = scenes.launches([(0.002, 1.001, 0.011), (-0.003, 1, 0.012)], (1, 0.02, 0.01, 0.3))
    result = world.simulate(DieStates.thrown(thrown), np.ones(2, int), at_most=1.5)
    assert (result.rests.status == Status.SETTLED).all()
    assert result.rests.position[:, 2] == pytest.approx(np.ptp(dome[..., 2]) * MM + 0.008, abs=0.1 * MM)


def test_a_toss_at_a_mesh_does_not_depend_on_those_before_it(new_world):
    world, thrown = (
        new_world(scenes.with_mesh(scenes.round_bowl(200), CUBE)),
        scenes.drops(2, 1, (0, 1), 0.03, 0.03),
    )
    both = world.simulate(DieStates.thrown(thrown), np.ones(2, int), at_most=0.15).rests
    alone = world.simulate(DieStates.thrown(thrown.take([1])), np.ones(1, int), at_most=0.15).rests
    assert (both.position[1] == alone.position[0]).all()
    assert alone.touched[0] == ("mesh",)


def test_a_die_is_buried_in_a_raised_part_but_not_beneath_it(new_world):
    block = part("block", rect=[100, 100], at=[0, 1200], z=30, thickness=60)
    world, upright = new_world(table(BRIDGE + block, die=CUBE)), np.array([[1.0, 0, 0, 0]])
    places = [(0, 1, 0.008), (0, 1, 0.03), (0, 1, 0.039), (0, 1.2, 0.06), (0, 1.2, 0.0225)]
    assert world.buried(launches(places)).tolist() == [False, True, False, True, True]
    assert world.rest_heights(np.array([[0.0, 1]]), upright) == pytest.approx(0.039, abs=0.05 * MM)
