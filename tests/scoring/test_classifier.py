import csv

import numpy as np
import pytest
import shapely

import dicesim
from dicesim.core.arrays import Rests, Status, Touch
from dicesim.core.units import MM
from dicesim.model import load_board
from dicesim.model.zones import zones_of
from dicesim.physics import Physics
from dicesim.physics.pybullet.client import Client, State
from dicesim.scoring.scores import on_launch_zone, score_rests
from dicesim.throwing import HANDS, Aim, launch
from tests import scenes
from tests.scenes import part, table
from tests.scoring.reference import sits_on


def lying(*positions_mm, status=Status.SETTLED, touch=Touch.LAUNCH_ZONE):
    """Flat, with 12 up."""
    count = len(positions_mm)
    return Rests(
        np.array(positions_mm) * MM,
        np.tile([1.0, 0, 0, 0], (count, 1)),
        np.full(count, status),
        np.full(count, touch),
    )


def highest(zones):
    return max((zone.multiplier for zone in zones), default=None)


def multipliers(board, rests):
    scores = score_rests(board, rests)
    return [
        multiplier if zone else None
        for zone, multiplier in zip(scores.zone, scores.multiplier.tolist(), strict=True)
    ]


def random_board(random):
    """Overlapping steps, prints, holes and walls, crowded so that most dice are near some rim."""
    parts = [part("p0", rect=[150, 150], at=[0, 1000], thickness=2, multiplier=1)]
    for index in range(1, 9):
        size = int(random.integers(6, 30))
        shapes = [
            {"rect": [2 * size, int(random.integers(4, 40))]},
            {"radius": size},
            {"radius": size + 12, "inner_radius": size, "angles": [0, int(random.integers(90, 361))]},
            {"polygon": [[0, 0], [45, 0], [45, 15], [size, 15], [size, 45], [0, 45]]},
        ]
        keys = shapes[random.integers(4)] | {
            "at": (random.integers(-45, 45, 2) + np.array([0, 1000])).tolist(),
            "rotate": int(random.integers(360)),
            "thickness": [0, 0, 0.5, 2, 3, 6][random.integers(6)],
        }
        parts.append(part(f"p{index}", on="p0", **keys, **({"multiplier": index} if index % 4 else {})))
    return table("".join(parts), friction=0.5, restitution=0.2)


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
    rests = Physics("pybullet").new_world(board).throw_each(scenes.drops(90, seed, (0, 1), 0.07, 0.022))
    # Nudged as well, so that some hover, sink or lean just inside and just outside the tolerance.
    nudged = Rests(
        rests.position + random.uniform(-0.15, 0.15, (90, 3)) * MM,
        rests.orientation,
        rests.status,
        rests.first_touch,
    )
    rests = Rests.join([rests, nudged])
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
    assert score_rests(board, rests).cocked.sum() >= 4


@pytest.mark.parametrize("number", [1, 2, 3])
def test_it_agrees_with_the_contacts_that_carry_the_die_in_pybullet(number):
    board = load_board(number)
    rests = (
        Physics("pybullet")
        .new_world(board)
        .throw_each(launch(board, Aim("flick", (0, 0.2), 1.3 + 0.3 * number), HANDS["steady"], 1, range(120)))
    )
    engine, zones, exact = Client(board), zones_of(board), []
    for found, position, orientation in zip(
        multipliers(board, rests), rests.position, rests.orientation, strict=True
    ):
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
    scores = score_rests(table("".join(halves)), lying((-1, 500, 9), (1, 500, 9), (46, 500, 9)))
    assert (scores.zone.tolist(), scores.points.tolist()) == (["a", "b", "c"], [24, 24, 36])


def test_fouls_lost_dice_and_late_dice():
    board = table(part("a", rect=[99, 99], at=[0, 500], thickness=0, multiplier=2))
    here = (0, 500, 9)
    rests = Rests.join(
        [
            lying(here, touch=Touch.BOARD),
            lying(here, status=Status.OFF_TABLE),
            lying(here, status=Status.TIMED_OUT),
        ]
    )
    scores = score_rests(board, rests)
    assert (scores.zone.tolist(), scores.face.tolist(), scores.points.tolist()) == (
        ["a", "", "a"],
        [12, 0, 12],
        [0, 0, 24],
    )


def test_a_die_held_up_only_by_another_is_on_no_zone():
    board = table(part("a", rect=[99, 99], at=[0, 500], thickness=2, multiplier=2))
    assert multipliers(board, lying((0, 500, 11), (0, 500, 29))) == [2, None]


def test_the_launch_zone_and_the_table_are_no_zones():
    rests = lying((0, -400, 11), (0, -290, 9))
    assert on_launch_zone(load_board(1), rests).tolist() == [True, False]
    assert multipliers(load_board(1), rests) == [None, None]


def test_many_dice_score_as_each_does_alone():
    random = np.random.default_rng(1)
    rests = lying(
        *np.column_stack([random.uniform(-200, 200, 9000), random.uniform(0, 320, 9000), np.full(9000, 11)])
    )
    together = multipliers(load_board(1), rests)
    assert together[::300] == [
        multipliers(load_board(1), rests.take([index]))[0] for index in range(0, 9000, 300)
    ]
    assert set(together) == {None, 1, 2, 3}
