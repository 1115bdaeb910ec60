import pytest

from dicesim import InputError, load_board
from dicesim.core.units import parse_params
from dicesim.model import read_board
from dicesim.model.board_file.reading import EmbeddedBoard
from dicesim.model.board_file.writing import with_settings

TYPED = [
    *("ring=70", "Table.Material = felt", "die.sides=6", "die.faces=0,0,1,1,2,3", "launch.gap=1 in"),
    *("launch.size=[150,160]", "materials.felt.friction=0.7", "parts.bull.radius=ring / 2"),
    *("hands.me.heading=4", "goals.share.bull=0.2"),
]


def test_any_value_can_be_set_by_its_key():
    board = load_board(1, parse_params(TYPED))
    assert (board.table.material[:2], board.die.values) == (("felt", 0.7), (0, 0, 1, 1, 2, 3))
    assert board.launch_zone.outline.bounds == pytest.approx((-0.075, -0.1854, 0.075, -0.0254))
    left, _, right, _ = board.parts[-1].outline.bounds
    assert (right - left, board.goals.share["bull"]) == (pytest.approx(0.07), (0.2, 0.2))


def test_settings_are_kept_by_a_stored_board_and_by_a_rewritten_file():
    board = load_board(1, parse_params(TYPED))
    stored = EmbeddedBoard.model_validate_json(EmbeddedBoard.of(board).model_dump_json()).board
    rewritten = read_board(with_settings(board.source, board.params))
    assert stored == rewritten == board != load_board(1)
    assert stored.hands == rewritten.hands == board.hands


@pytest.mark.parametrize(
    ("typed", "message"),
    [("die.size=16,5", "could mean two things"), ("die.size", "has no value"), ("ring=wide", "NAME=NUMBER")],
)
def test_what_cannot_be_read_is_refused(typed, message):
    with pytest.raises(InputError, match=message):
        parse_params([typed])


def test_a_stored_board_opens_no_file_that_its_text_names():
    stored = EmbeddedBoard(name="odd", source="format = 1\n[die]\nmesh = 'odd.stl'", params={})
    with pytest.raises(InputError, match="its corners are missing"):
        _ = stored.board
