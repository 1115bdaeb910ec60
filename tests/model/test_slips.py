"""A newcomer's slips in a board file get advice that fits them."""

import re

import pytest

import dicesim
from dicesim import DicesimWarning, InputError

PART = '[[parts]]\nname = "lily"\nrect = [100, 100]\nat = [0, 50]\nthickness = 2\nmultiplier = 1\n'
BOARD = f"format = 1\n{PART}"
PARAMS = "[params]\nlily = { value = 1, min = 1, max = 2 }\n"


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (BOARD + "[goals]\nshare.Landing Pad = 0.1", 'share."Landing Pad"'),
        (BOARD + "[goals]\nshare.lily = [6%, 15%]", "0.06 for 6%"),
        (BOARD + PARAMS + PARAMS, "Join the two"),
        ('<?xml version="1.0"?>\n<svg/>', "board import"),
        (BOARD + "[goals]\nscale = 2", "belongs in a part"),
        (BOARD + '[rules]\ndie = "d6"', "Add [die]"),
        (PARAMS + BOARD, "above any [table]"),
    ],
)
def test_the_advice_fits_the_slip(tmp_path, text, advice):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=re.escape(advice)):
        dicesim.load_game_file(tmp_path / "mine.toml")


def test_a_param_to_tune_that_only_shares_a_parts_name_is_said_to_change_nothing(tmp_path):
    (path := tmp_path / "mine.toml").write_text(BOARD + PARAMS)
    with pytest.warns(DicesimWarning, match='line 9: the param "lily" changes nothing'):
        dicesim.load_board(path)
    assert [(fault.kind, fault.fatal) for fault in dicesim.check_board(path)] == [("unused param", False)]
    path.write_text(f'{BOARD}scale = ["lily", 1]\n{PARAMS}')
    assert dicesim.check_board(path) == []
