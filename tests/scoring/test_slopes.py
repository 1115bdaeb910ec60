"""Zones that are raised, sloping or meshes, and dice that are stuck."""

import math
from dataclasses import replace

import numpy as np
import pytest

from dicesim import load_board
from dicesim.model.dice import d4, d6, d12, d20
from dicesim.model.zones import zones_of
from tests import scenes
from tests.core import rotations
from tests.core.units import MM
from tests.scenes import NUMBA, part, table
from tests.scoring.rests import lying, scores

CUBE = d6(16 * MM)
DECK = part("floor", rect=[300, 300], at=[0, 1000], thickness=2, multiplier=1) + part(
    "deck", rect=[200, 60], at=[0, 1000], z=40, thickness=2, multiplier=5
)
PIERS = part("pier", rect=[10, 60], at=[-95, 1000], on="floor", thickness=38) + (
    "repeat = { count = 2, step = [190, 0] }\n"
)


def stuck(board, rests):
    return scores(board, rests).stuck_in.tolist()


def test_zones_lie_one_above_another_and_print_on_the_upper_hides_only_that():
    spot = part("spot", radius=20, at=[50, 1000], on="deck", thickness=0, multiplier=9, material="felt")
    board = table(DECK + PIERS + spot, die=CUBE)
    rests = lying((0, 1000, 10), (0, 1000, 50), (50, 1000, 10), (50, 1000, 50), (0, 1000, 30))
    assert scores(board, rests).zone.tolist() == ["floor", "deck", "floor", "spot", ""]
    assert zones_of(board)[0].outline.area == pytest.approx(0.3**2 - 2 * 0.01 * 0.06)
    dropped = NUMBA.new_world(board).throw_each(scenes.launches([(0.05, 1, 0.02), (0.05, 1, 0.06)]))
    assert dropped.position[:, 2] == pytest.approx([0.01, 0.05], abs=0.01 * MM)


@pytest.mark.parametrize("z", [0, 30])
def test_a_die_sits_on_a_ramp_only_if_it_touches_it(z):
    board = table(part("ramp", rect=[100, 100], at=[0, 1000], z=z, thickness=[0, 20], multiplier=3), die=CUBE)
    angle = math.atan(0.2)
    height, turn = z + 10 + 8 / math.cos(angle), rotations.about(np.array([1.0, 0, 0]), angle)
    rests = lying((0, 1000, height), (0, 1000, height + 0.3), (70, 1000, height), turn=turn)
    assert scores(board, rests).multiplier.tolist() == [3, 0, 0]


@pytest.mark.parametrize("die", [d4(), CUBE, d12(), d20()], ids=["d4", "d6", "d12", "d20"])
def test_plates_hold_the_same_dice_as_a_mesh_and_as_level_zones(die):
    plates = part("mesh", rect=[12, 200], at=[-90, 1000], thickness=3, multiplier=1)
    prisms = table(
        plates + f"repeat = {{ count = 7, step = [{12 + 1.7 * die.radius / MM:.0f}, 0] }}\n", die=die
    )
    rests = NUMBA.new_world(prisms).throw_each(scenes.drops(1500, 1, (0, 1), 0.06, 0.03))
    level, sloping = (scores(board, rests) for board in (prisms, scenes.as_one_mesh(prisms)))
    assert min(np.bincount(level.multiplier)) > 75
    assert np.sum(level.cocked & (level.multiplier == 1)) > 10
    assert np.mean(level.multiplier != sloping.multiplier) < 0.003


def test_every_die_in_a_bowl_is_on_it_and_none_that_lies_against_its_outside():
    board = scenes.with_mesh(scenes.round_bowl(2000), CUBE, material="felt")
    world, headings = NUMBA.new_world(board), scenes.level(np.linspace(0, 6, 100))
    within = world.throw_each(scenes.drops(300, 1, (0, 1), 0.05, 0.08))
    beneath = world.throw_each(scenes.launches((0, 1, 0.008) + 0.12 * headings, velocity=-0.65 * headings))
    assert set(scores(board, within).zone) == {"mesh"}
    assert set(scores(board, beneath).zone) == {""}
    assert sum("mesh" in touched for touched in beneath.touched) > 50
    assert set(stuck(board, within)) == {""}
    assert not scores(board, within).has_escaped.any()


@pytest.mark.parametrize("as_a_mesh", [False, True])
def test_dice_on_a_baffle_or_hidden_are_stuck_and_those_in_the_tray_or_beside_it_are_not(as_a_mesh):
    tower = load_board("tower")
    board = scenes.as_one_mesh(tower) if as_a_mesh else tower
    rests = lying((0, 160, 100), (0, 160, 200), (0, 60, 10), (0, 125, 10), (50, 170, 8), (200, 60, 8))
    names = ["mesh"] * 2 if as_a_mesh else ["low baffle", "top baffle"]
    assert stuck(board, rests) == [*names, "", "", "", ""]
    assert scores(board, rests).has_escaped.tolist() == [False] * 4 + [True] * 2


def test_a_die_is_stuck_in_a_tunnel_but_not_on_or_under_an_open_bridge():
    bare = (DECK + PIERS).replace("multiplier = 1", "").replace("multiplier = 5", "")
    rests = lying((0, 1000, 10), (0, 1000, 50))
    assert stuck(table(bare, die=CUBE), rests) == ["", ""]
    narrow = bare.replace("[200, 60]", "[60, 280]").replace("[10, 60]", "[10, 280]")
    tunnel = table(narrow.replace("-95", "-25").replace("190", "50"), die=CUBE)
    assert [bool(name) for name in stuck(tunnel, rests)] == [True, False]
    goal = replace(tunnel, parts=(replace(tunnel.parts[0], multiplier=1, zone="goal"), *tunnel.parts[1:]))
    assert stuck(goal, rests) == ["", ""]
