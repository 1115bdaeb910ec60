"""[launch] and [launches.NAME], and the table that holds them."""

import pytest

import dicesim
from dicesim.model.solids import solids_of
from tests.core.units import MM
from tests.model.loading import board_from, stored_copy
from tests.scenes import part

FIELD = part("field", rect=[300, 300], at=[0, 150], thickness=2, multiplier=1)
NONE = "[launch]\nstyles = []\n"


def board(text, **params):
    return board_from("format = 1\n" + text + FIELD, params)


def in_mm(part):
    return pytest.approx([length / MM for length in part.outline.bounds], abs=1e-9)


def test_a_zone_is_like_the_usual_one_but_for_its_place_and_its_label():
    usual = "[launch]\nsize = [10, 5]\ngap = 9\nstyles = ['Toss']\nheight = 15\nlabel = 'Here'\n"
    found = board_from(f"format = 1\nunits = 'cm'\n{usual}[Launches.East]\nAt = [30, '1 in']\nrotate = 90\n")
    near, east = found.launch_zones
    assert (in_mm(near), in_mm(east)) == ([-50, -140, 50, -90], [275, -24.6, 325, 75.4])
    assert (east.name, east.caption, east.styles, east.height) == ("east", "EAST", ("toss",), 0.15)
    assert (east.on_board((0, 1)).tolist(), found.using(launch="EAST").launch_zone) == ([-1, 0], east)


def test_the_gap_is_to_the_nearest_point_of_a_turned_zone():
    assert in_mm(board("[launch]\nsize = [200, 100]\ngap = 50\nrotate = 90\n").launch_zone) == [
        -50,
        -250,
        50,
        -50,
    ]


def test_a_table_grows_to_hold_the_zones_unless_it_is_given_a_size():
    far = "[launches.far]\nat = [500, 2000]\n"
    assert in_mm(board(far).table) == [-700, -604.8, 700, 2300]
    assert in_mm(board(f"{far}[table]\nat = [200, 800]\n").table) == [-250, -604.8, 650, 2204.8]
    with pytest.raises(dicesim.InputError, match=r"line 5: table.size: .*1200 mm wide and over 2704.8 mm"):
        board(f"{far}[table]\nsize = [900, 900]\n")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[launches.far]\nrotate = 180\n", "line 2: launches.far: it has no place"),
        ("[launch]\nat = [0, 0]\ngap = 9\n", "line 4: launch.gap: .*either at or gap"),
        ("[launches.a]\ngap = 0\nstyles = ['tos']\n", 'line 4: launches.a.styles: .*Did you mean "toss"'),
        ("[launches.A]\ngap = 0\nsize = [9, 99]\n", "line 4: launches.A.size: it is too small"),
        ("[launches.a]\ngap = 0\nmaterial = 'ice'\n", "line 4: launches.a.material"),
    ],
)
def test_a_mistake_is_told_by_its_line(text, words):
    with pytest.raises(dicesim.InputError, match=words):
        board(text)


def test_a_plain_board_has_no_fouls_if_its_dice_only_fly():
    styles = (["toss", "drop"], ["toss", "roll"])
    assert [board("", **{"launch.styles": each}).fouls for each in styles] == [False, True]


def test_with_no_styles_there_is_no_launch_zone_to_meet_or_to_throw_from():
    bare = board(NONE)
    assert (bare.launch_zones, [solid.part.name for solid in solids_of(bare)]) == ((), ["table", "field"])
    assert (stored_copy(bare), dicesim.check_board(bare)) == (bare, [])
    with pytest.raises(dicesim.InputError, match="has no launch zone to throw from"):
        dicesim.throw(bare, 1)


def test_named_zones_may_take_the_place_of_the_usual_one():
    named = board(NONE + '[launches.south]\ngap = 100\nlabel = "S"\ncolor = "red"\n')
    [zone] = named.launch_zones
    assert (zone is named.launch_zone, zone.styles) == (True, ("flick", "roll"))
    assert (zone.caption, zone.color, stored_copy(named)) == ("S", "#ff0000", named)
