import math

import numpy as np
import pytest
import shapely

from dicesim import InputError
from tests.core.units import MM
from tests.model.loading import board_from
from tests.scenes import part


def parts(more="", **keys):
    return board_from("format = 1\n[params]\nk = 2\n" + part("a", **{"thickness": 2} | keys) + more).parts


def bounds(outline):
    return pytest.approx((np.array(outline.bounds) / MM).tolist(), abs=1e-6)


def test_a_polygon_and_its_holes_are_scaled_about_its_own_middle():
    corners, hole = [[100, 100], [140, 100], [140, 120], [100, 120]], [[128, 108], [132, 108], [130, 112]]
    [scaled] = parts(polygon=corners, holes=[hole], scale=["k", 0.5], at=[-50, 0])
    assert bounds(scaled.outline) == [30, 105, 110, 115]
    assert bounds(scaled.outline.interiors[0]) == [86, 109, 94, 111]


def test_a_part_is_scaled_before_it_is_turned_and_repeated():
    copies = parts("repeat = { count = 2, step = [100, 0] }", rect=[10, 20], scale=[3, 1], rotate=90)
    assert [bounds(each.outline) for each in copies] == [[-10, -15, 10, 15], [90, -15, 110, 15]]


def test_scaled_sectors_still_make_a_smooth_wheel():
    slices = parts("repeat = { count = 4, rotate = 90 }", radius=5, angles=[0, 90], at=[0, 200], scale=20)
    wheel = shapely.union_all([each.outline for each in slices])
    assert wheel.area == pytest.approx(math.pi * 0.1**2, abs=math.tau * 0.1 * 0.05 * MM)


def test_a_scaled_ramp_keeps_its_heights():
    [ramp] = parts(polygon=[[0, 50], [40, 50], [40, 90], [0, 90]], thickness=[1, 9], scale=2)
    assert ramp.top.at(np.array([(0, 30), (0, 110)]) * MM) == pytest.approx([1 * MM, 9 * MM])


def test_a_bonus_alone_makes_a_zone_and_may_differ_by_copy():
    copies = parts("repeat = { count = 3, step = [30, 0] }", radius=9, bonus=["k", -4, 0], zone="star")
    assert [(each.zone, each.multiplier, each.caption) for each in copies] == [
        ("star", 0, "+2"),
        ("star", 0, "-4"),
        ("star", 0, "\u00d70"),
    ]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"scale": 0}, "scale: .*1 is full size"),
        ({"scale": [1, 2, 3]}, r"a number or \[x, y\]"),
        ({"scale": 100, "radius": 400}, "scale: .*over the limit"),
        ({"bonus": 1.5}, "bonus: .*not a whole number"),
        ({"bonus": [1, 2]}, "bonus: there are 2 for 1 copies"),
        ({"multiplier": -1001}, "from -1000 to 1000"),
    ],
)
def test_a_bad_scale_or_bonus_is_refused_with_its_fix(keys, words):
    with pytest.raises(InputError, match=words):
        parts(**{"radius": 9} | keys)
