"""A faulty board gets one line: the file, the place and the fix."""

import contextlib
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dicesim
from dicesim import DicesimWarning, InputError, load_board
from dicesim.model.solids import solids_of
from dicesim.model.zones import zones_of
from tests.model.loading import BUILT_IN, board_from

GOOD = """\
format = 1
[params]
card = 2
[[parts]]
name = "base"
rect = [300, 300]
thickness = "card"
multiplier = 1
[[parts]]
name = "bull"
radius = 30
on = "base"
thickness = 0
"""

FAULTS = [
    ('on = "base"', 'on = "bsae"', 12, 'part "bull", on: no part is named "bsae". Did you mean "base"?'),
    ("radius =", "raduis =", 11, 'Did you mean "radius"?'),
    ("[params]", "[prams]", 2, 'Did you mean "params"?'),
    ('"card"', '"crad"', 7, 'Did you mean "card"?'),
    ("radius = 30", "radius = -30", 11, "Give a size of 0.01 mm or more."),
    ("radius = 30", "radius = nan", 11, "not a finite number"),
    ("radius = 30", "radius = true", 11, "not a number"),
    ("radius = 30", 'radius = "1/0"', 11, "divides by zero"),
    ("radius = 30", 'radius = "9**9**9"', 11, "not a finite number"),
    ("radius = 30", "radius = \"__import__('os').getpid()\"", 11, "cannot be read"),
    ("radius = 30", 'radius = "1,250"', 11, "thousands or decimals"),
    ("radius = 30", "radius = 1e9", 11, "over the limit"),
    ("radius = 30", "radius = 30 mm", 11, "not valid TOML"),
    ("radius = 30\n", "", 9, "it has no shape"),
    ("radius = 30", "radius = 30\nrect = [1, 1]", 11, "both rect and radius"),
    ("radius = 30", "radius = 30\ninner_radius = 30", 12, "less than the radius"),
    ("radius = 30", "radius = 30\nat = [900, 0]", 12, 'printed clear of "base"'),
    ("radius = 30", "radius = 30\nholes = [{ radius = 2, at = [90, 0] }]", 12, "misses the part"),
    ("radius = 30", "radius = 30\nrepeat = { count = 3 }", 12, "lie on each other"),
    ("radius = 30", "radius = 30\nrepeat = { count = [99, 99], step = [1, 1] }", 9, "over 2000 parts"),
    ("radius = 30", 'radius = 30\nmaterial = "flet"', 12, 'Did you mean "felt"?'),
    ("radius = 30", 'radius = 30\ncolor = "blurple"', 12, "not a colour"),
    ("radius = 30", "polygon = [[0, 0], [9, 9], [9, 0], [0, 9]]", 11, "crosses itself"),
    ("rect = [300, 300]", "rect = 300", 6, "Write it as [width, depth]."),
    ("thickness = 0\n", "", 9, "thickness: it is missing"),
    ('thickness = "card"\nmultiplier = 1', "thickness = [0, 5]\n", 12, "a ramp carries nothing"),
    ("multiplier = 1", "multiplier = 1.5", 8, "not a whole number"),
    ("multiplier = 1", "multiplier = [1, 2]", 8, "2 for 1 copies"),
    ("multiplier = 1", 'multiplier = "2 mm"', 8, "Leave out the unit."),
    ("multiplier = 1", 'on = "bull"', 8, "stacked in a loop"),
    ('name = "bull"', 'name = "base"', 10, "an earlier part has this name"),
    ('name = "bull"', 'name = "\\u001b[2J"', 10, "printable"),
    ("format = 1", "format = 2\nnew_key = 1", 1, "format 2 is newer"),
    ("format = 1", 'format = 1\nunits = "yd"', 2, "no unit"),
    ("card = 2", "card = { value = 9, min = 1, max = 3 }", 3, "Widen the range."),
    ("card = 2", "card = 2\n[goals]\nshare.bsae = 0.1", 5, 'Did you mean "base"?'),
    ("card = 2", "card = 2\n[materials.ice]\nfriction = 0.05", 4, "both friction and restitution"),
    ("card = 2", "card = 2\n[table]\nsize = [900, 400]", 5, "cannot hold the launch zone"),
    ("card = 2", "card = 2\n[die]\nedge_radius = 6", 5, "rounds the faces away"),
]


@pytest.mark.parametrize(("old", "new", "line", "words"), FAULTS, ids=[fault[3] for fault in FAULTS])
def test_a_fault_is_reported_by_line_with_its_fix(old, new, line, words, tmp_path):
    (path := tmp_path / "mine.toml").write_text(GOOD.replace(old, new))
    with pytest.raises(InputError) as raised:
        load_board(path)
    message = str(raised.value)
    assert message.startswith(f"{path}, line {line}: ")
    assert words in message
    assert message.isprintable()


def test_faults_of_the_whole_file(tmp_path):
    with pytest.raises(InputError, match="Begin the file with: format = 1"):
        board_from("")
    with pytest.raises(InputError, match=f"Give a file, or one of {', '.join(BUILT_IN)}.$"):
        load_board(4)
    with pytest.raises(InputError, match="cannot be read"):
        load_board(tmp_path)
    with pytest.raises(InputError, match='Did you mean "ring"'):
        load_board(1, {"rign": 3})


TOKENS = [
    "0",
    "-1",
    "1e-9",
    "1e300",
    "inf",
    '""',
    '"x"',
    "[]",
    "[1]",
    "[1, 2]",
    "[[0, 0]]",
    "{}",
    "{ a = 1 }",
    "true",
    "1979-05-27",
]
KEYS = [
    "holes",
    "repeat",
    "angles",
    "polygon",
    "parts",
    "params",
    "on",
    "zone",
    "rotate",
    "launch",
    "die",
    "goals",
    "materials",
]


@pytest.mark.filterwarnings("ignore::dicesim.DicesimWarning")
@given(st.sampled_from([load_board(name).source for name in BUILT_IN]), st.data())
def test_a_mangled_board_loads_or_gets_our_error(text, data):
    lines = text.split("\n")
    for _ in range(data.draw(st.integers(1, 2))):
        index, token = data.draw(st.integers(0, len(lines) - 1)), data.draw(st.sampled_from(TOKENS))
        line, key = lines[index], data.draw(st.sampled_from(KEYS))
        edits = [
            "",
            line[:-1],
            re.sub("= .*", f"= {token}", line),
            re.sub(r"\d+", token, line, count=1),
            f"{line}\n{key} = {token}",
        ]
        lines[index] = data.draw(st.sampled_from(edits))
    with contextlib.suppress(InputError):
        board = board_from("\n".join(lines))
        assert all(shape.outline.is_valid for shape in (*zones_of(board), *solids_of(board)))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('on = "base"', "multiplier = 5", "wholly covered"),
        ("format = 1", 'format = 1\nunits = "in"', "over the table's edge"),
    ],
)
def test_a_likely_slip_gets_a_warning(tmp_path, old, new, words):
    (tmp_path / "mine.toml").write_text(GOOD.replace(old, new))
    with pytest.warns(DicesimWarning, match=f"mine.toml, line \\d+: part .* {words}"):
        load_board(tmp_path / "mine.toml")


def test_a_polygon_of_too_many_corners_is_refused_by_its_line():
    with pytest.raises(InputError, match='line 5: part "a", polygon: it has over 100000 corners'):
        board_from(f'format = 1\n[[parts]]\nname = "a"\nthickness = 1\npolygon = {[0] * 100_001}')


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
