"""[launch] and [launches.NAME], and the table that holds them."""

import pytest

import dicesim
from benchmarks.scenes import part
from dicesim.board import read_board
from dicesim.board.embedded import EmbeddedBoard
from dicesim.board.solids import solids_of

FIELD = part("field", rect=[300, 300], at=[0, 150], thickness=2, multiplier=1)
NONE = "[launch]\nstyles = []\n"


def board(text, **params):
    return read_board("format = 1\n" + text + FIELD, "b.toml", params)


def test_with_no_styles_there_is_no_launch_zone_to_meet_or_to_throw_from():
    bare = board(NONE)
    assert (bare.launch_zones, [solid.part.name for solid in solids_of(bare)]) == ((), ["table", "field"])
    assert (EmbeddedBoard.of(bare).board, dicesim.check_board(bare)) == (bare, [])
    with pytest.raises(dicesim.InputError, match="has no launch zone to throw from"):
        dicesim.throw(bare, 1)


def test_named_zones_may_take_the_place_of_the_usual_one():
    named = board(NONE + '[launches.south]\ngap = 100\nlabel = "S"\ncolor = "red"\n')
    [zone] = named.launch_zones
    assert (zone is named.launch_zone, zone.styles) == (True, ("flick", "roll"))
    assert (zone.caption, zone.color, EmbeddedBoard.of(named).board) == ("S", "#ff0000", named)
