import csv

import numpy as np
import pytest
import shapely

import dicesim
from dicesim import load_board
from dicesim.core.arrays import Rests
from dicesim.model.zones import zones_of
from dicesim.physics.pybullet.client import Client, State
from dicesim.scoring.scores import on_launch_zone
from tests import scenes
from tests.batch.runs.results import ORIENTATION, POSITION, stacked
from tests.core.units import MM
from tests.scenes import NUMBA, part, table
from tests.scoring.reference import highest, sits_on
from tests.scoring.rests import Poses, lying, multipliers, random_board, scores


def test_every_known_case_is_read_right(cases):
    with (cases / "rests.csv").open() as file:
        expected = [
            (int(r["right_face"]), r["right_cocked"] == "true", int(r["right_multiplier"]))
            for r in csv.DictReader(file)
        ]
    found = dicesim.score(cases / "board.toml", cases / "rests.csv").columns
    assert len(expected) == 108
    assert list(zip(found["face"], found["cocked"], found["multiplier"], strict=True)) == expected


@pytest.mark.parametrize("seed", range(5))
def test_it_agrees_with_the_slow_reference_on_random_boards(seed):
    random = np.random.default_rng(seed)
    board = random_board(random)
    rests = NUMBA.new_world(board).throw_each(scenes.drops(90, seed, (0, 1), 0.07, 0.022))
    # Nudged as well, so that some hover, sink or lean just inside and just outside the tolerance.
    nudged = rests.position + random.uniform(-0.15, 0.15, (90, 3)) * MM
    rests = Poses(np.vstack([rests.position, nudged]), np.tile(rests.orientation, (2, 1)))
    compared = []
    for found, *pose in zip(multipliers(board, rests), rests.position, rests.orientation, strict=True):
        strict, lenient = (
            highest(sits_on(board, *pose, 0.099 * MM, 44)),
            highest(sits_on(board, *pose, 0.101 * MM, 46)),
        )
        if strict == lenient:
            compared.append((found, strict))
    assert len(compared) > 170
    assert [found for found, _ in compared] == [expected for _, expected in compared]
    assert len(set(compared)) >= 4
    assert scores(board, rests).cocked.sum() >= 4


@pytest.mark.parametrize("number", [1, 2, 3])
def test_it_agrees_with_the_contacts_that_carry_the_die_in_pybullet(number):
    board = load_board(number)
    how = {"aim": (0, 0.2), "speed": 1.3 + 0.3 * number, "style": "flick", "engine": "pybullet", "seed": 1}
    thrown = dicesim.throw(board, 120, **how).columns
    rests = Poses(stacked(thrown, POSITION) * MM, stacked(thrown, ORIENTATION))
    called = np.where(thrown["zone"] == "", None, thrown["multiplier"])
    engine, zones, exact = Client(board), zones_of(board), []
    for found, position, orientation in zip(called, *rests, strict=True):
        engine.clear()
        body = engine.add_die(State(position.tolist(), orientation.tolist(), (0, 0, 0), (0, 0, 0)))
        engine.set_steps(1 / 3840, 128, 0.2, 50)
        engine.advance()
        feet = [
            contact.point for contact in engine.contacts(body) if contact.normal[2] > np.cos(np.radians(45))
        ]
        loaded = highest(
            zone
            for zone in zones
            for x, y, z in feet
            if abs(z - zone.height) < 0.05 * MM and zone.outline.distance(shapely.Point(x, y)) < 0.05 * MM
        )
        # Three corners carry a flat die, so a printed zone may lie under its face and bear no load.
        printed = found is not None and any(
            board.parts[zone.part].printed and zone.multiplier == found for zone in zones
        )
        straddles = found is not None and loaded is not None and found > loaded
        exact.append(found == loaded)
        assert found == loaded or (
            straddles
            and (printed or any(board.parts[z.part].printed and z.multiplier == loaded for z in zones))
        )
    assert np.mean(exact) > 0.9


def test_the_tolerance_is_a_tenth_of_a_millimetre():
    board = table(part("a", rect=[99, 99], at=[0, 500], thickness=2, multiplier=2))
    assert multipliers(board, lying((0, 500, 11.09), (0, 500, 11.11), (0, 500, 10.9), (0, 500, -20))) == [
        2,
        None,
        2,
        None,
    ]


def test_a_zone_smaller_than_the_bottom_face_still_counts():
    board = table(part("dot", radius=1, at=[0, 500], thickness=0, multiplier=9))
    assert multipliers(board, lying((0, 500, 9), (0, 508, 9))) == [9, None]


def test_the_highest_zone_is_named_and_of_equals_the_nearest():
    halves = [
        part(name, rect=[50, 50], at=[x, 500], thickness=0, multiplier=m)
        for name, x, m in (("a", -25, 2), ("b", 25, 2), ("c", 75, 3))
    ]
    found = scores(table("".join(halves)), lying((-1, 500, 9), (1, 500, 9), (46, 500, 9)))
    assert (found.zone.tolist(), found.points.tolist()) == (["a", "b", "c"], [24, 24, 36])


def test_fouls_lost_dice_and_late_dice():
    board = table(part("a", rect=[99, 99], at=[0, 500], thickness=0, multiplier=2))
    endings = {"foul": [True, False, False], "status": ["settled", "off_table", "timed_out"]}
    found = scores(board, lying(*[(0, 500, 9)] * 3), **endings)
    assert found.zone.tolist() == ["a", "", "a"]
    assert (found.face.tolist(), found.points.tolist()) == ([12, 0, 12], [0, 0, 24])


def test_a_die_held_up_only_by_another_is_on_no_zone():
    board = table(part("a", rect=[99, 99], at=[0, 500], thickness=2, multiplier=2))
    assert multipliers(board, lying((0, 500, 11), (0, 500, 29))) == [2, None]


def test_the_launch_zone_and_the_table_are_no_zones():
    board, dice = load_board(1), lying((0, -400, 11), (0, -290, 9))
    assert on_launch_zone(board, Rests(*dice, *np.zeros((2, 2), int))).tolist() == [True, False]
    assert multipliers(board, dice) == [None, None]


def test_many_dice_score_as_each_does_alone():
    board, random = load_board(1), np.random.default_rng(1)
    places = np.column_stack(
        [random.uniform(-200, 200, 9000), random.uniform(0, 320, 9000), np.full(9000, 11)]
    )
    together = multipliers(board, lying(*places))
    assert together[::300] == [multipliers(board, lying(place))[0] for place in places[::300]]
    assert set(together) == {None, 1, 2, 3}
