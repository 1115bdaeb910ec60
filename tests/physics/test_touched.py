"""What each die met in a toss, and in what order."""

import numpy as np
import pytest

from dicesim.core.arrays import Touch
from tests.core.units import MM
from tests.scenes import launches, part, table


def strip(name, y, **keys):
    """Across the way of a die that slides along x = 0."""
    return part(name, **{"rect": [200, 100], "at": [0, y], "thickness": 0} | keys)


def test_a_sliding_die_meets_the_lowest_print_and_bare_table_in_order(new_world):
    parts = strip("first", 1000) + strip("ring", 1000, on="first", rect=[50, 50], material="card")
    parts += (
        strip("second", 1100, material="card") + strip("over", 1100, rect=[50, 50]) + strip("third", 1300)
    )
    parts += part("wall", rect=[200, 10], at=[0, 1330], thickness=30) + strip("aside", 1200, at=[115, 1200])
    thrown = launches((0, 0.96, 9 * MM), velocity=[(0, 0.8, 0), (0, 1.3, 0)])
    rests = new_world(table(parts, friction=0.2, restitution=0.1)).throw_each(thrown)
    assert rests.touched.tolist() == [("first", "second"), ("first", "second", "table", "third", "wall")]


def test_print_on_a_part_is_that_part_and_no_name_fools_a_foul(new_world):
    names = ("table", "launch", "die")
    parts = "".join(strip(name, 1000 + 200 * row, thickness=2) for row, name in enumerate(names))
    parts += strip("felt", 1400, on="die", material="felt")
    rests = new_world(table(parts)).throw_each(launches([(0, y, 0.012) for y in (1, 1.2, 1.4, 2, -0.4)]))
    assert rests.touched.tolist() == [(name,) for name in (*names, "table", "launch")]
    assert rests.first_touch.tolist() == [Touch.BOARD] * 3 + [Touch.NEITHER, Touch.LAUNCH_ZONE]


def test_any_launch_zone_counts_wherever_it_lies_and_comes_first(new_world):
    zones = {
        "turned": "at = [1000, 1000]\nrotate = 45",
        "over": "at = [1100, 1000]",
        "printed": "at = [0, 1000]\nthickness = 0\nrotate = 90",
    }
    text = "".join(f"[launches.{name}]\n{keys}\n" for name, keys in zones.items())
    world = new_world(table(text + strip("mat", 1000, rect=[400, 400])))
    places = [(0.87, 1, 0.011), (1.05, 1, 0.011), (0, 1, 0.009), (0.1, 1, 0.009), (0.91, 1.09, 0.009)]
    rests = world.throw_each(launches(places))
    assert rests.touched.tolist() == [("turned",), ("over",), ("printed",), ("printed", "mat"), ("table",)]
    assert rests.first_touch.tolist() == [Touch.LAUNCH_ZONE] * 4 + [Touch.NEITHER]


def test_a_die_that_is_lifted_from_rest_or_dropped_from_a_metre_meets_what_it_should(new_world):
    world = new_world(table(strip("plate", 1000, thickness=0.5), restitution=0.1))
    thrown = launches([(0, 1, 9.5 * MM), (0, 1, 1)], velocity=[(0, 1, 1), (0, 0, 0)])
    rests = world.throw_each(thrown)
    assert rests.touched.tolist() == [("plate", "table"), ("plate",)]
    assert rests.position[1] == pytest.approx((0, 1, 9.5 * MM), abs=2 * MM)


def test_a_die_that_is_knocked_starts_afresh_and_one_that_lies_still_keeps_its_own(new_world):
    world = new_world(table("[dice.king]\nsize = 20\n" + strip("mat", 1000)))
    lying = world.throw_each(launches([(0, 1, 9 * MM), (0.5, 1, 9 * MM)]))
    lying.touched.fill(("earlier",))
    lying.first_touch[0] = Touch.LAUNCH_ZONE
    rests = world.throw_together(launches((0, 0.93, 10 * MM), velocity=(0, 0.7, 0), kind=1), lying).rests
    assert rests.touched.tolist() == [("mat", "king"), ("earlier",), ("table", "mat", "die")]
    assert rests.first_touch.tolist() == [Touch.LAUNCH_ZONE, Touch.NEITHER, Touch.BOARD]


def test_there_is_no_limit_on_how_many_things_a_die_meets(new_world):
    names = [f"strip {number}" for number in range(70)]
    parts = "".join(strip(name, 1000 - 5 * row, rect=[200, 5]) for row, name in enumerate(names))
    thrown = launches(np.tile((0, 1.02, 9 * MM), (2, 1)), velocity=(0, -1.3, 0))
    one, other = new_world(table(parts, friction=0.2)).throw_each(thrown).touched
    assert (one, one is other) == (("table", *names), True)
