"""Values that are set over a board's file, with --set or `params`."""

import random
import tomllib

import pytest

from dicesim import InputError, load_board, load_run
from dicesim.model.board_file.writing import with_parts, with_settings
from tests.core.units import MM
from tests.fabrication.random_boards import random_board
from tests.model.loading import FALLEN, board_file, board_from, stored_copy
from tests.scenes import part

TYPED = [
    *("ring=70", "Table.Material = felt", "die.sides=6", "die.faces=0,0,1,1,2,3", "launch.gap=1 in"),
    *("launch.size=[150,160]", "materials.felt.friction=0.7", "parts.bull.radius=ring / 2"),
    *("hands.me.heading=4", "goals.share.bull=0.2"),
]
GIVEN = {"ring": 70, "Table.Material": "felt", "die.sides": 6, "die.faces": [0, 0, 1, 1, 2, 3]}
GIVEN |= {"launch.gap": "1 in", "launch.size": [150, 160], "materials.felt.friction": 0.7}
GIVEN |= {"parts.bull.radius": "ring / 2", "hands.me.heading": 4, "goals.share.bull": 0.2}
FIELD = part("field", rect=[300, 300], at=[0, 150], thickness=2, multiplier=1)


@pytest.fixture
def typed(tmp_path, dicesim_cli):
    """The board that a command stores, when it is given those settings."""

    def run(board, *settings):
        (tmp_path / "rests.csv").write_text(FALLEN)
        flags = (word for setting in settings for word in ("--set", setting))
        done = dicesim_cli("score", "rests.csv", "--board", board, "--out", "run.csv", *flags)
        assert done.returncode == 0, done.stderr
        return load_run(tmp_path / "run.csv").board

    return run


def test_any_value_can_be_set_by_its_key(typed):
    board = typed(1, *TYPED)
    assert (board.table.material[:2], board.die.values) == (("felt", 0.7), (0, 0, 1, 1, 2, 3))
    assert board.launch_zone.outline.bounds == pytest.approx((-0.075, -0.1854, 0.075, -0.0254))
    left, _, right, _ = board.parts[-1].outline.bounds
    assert (right - left, board.goals.share["bull"]) == (pytest.approx(0.07), (0.2, 0.2))


def test_settings_are_kept_by_a_stored_board_and_by_a_rewritten_file(typed):
    stored, board = typed(1, *TYPED), load_board(1, GIVEN)
    rewritten = board_from(with_settings(board.source, board.params))
    assert stored == stored_copy(board) == rewritten == board != load_board(1)
    assert stored.hands == rewritten.hands == board.hands


@pytest.mark.parametrize(
    ("setting", "message"),
    [("die.size=16,5", "could mean two things"), ("die.size", "has no value"), ("ring=wide", "NAME=NUMBER")],
)
def test_what_cannot_be_read_is_refused(setting, message, dicesim_cli):
    done = dicesim_cli("board", "check", 1, "--set", setting)
    assert (done.returncode, message in done.stderr) == (2, True)


def test_a_stored_board_opens_no_file_that_its_text_names():
    with pytest.raises(InputError, match="its corners are missing"):
        stored_copy(1, source="format = 1\n[die]\nmesh = 'odd.stl'")


@pytest.mark.parametrize("symbols", ['["a","",3,"½"]', "[a,,3,½]", 'a, "", 3, ½'])
def test_settings_reach_each_kind_and_are_written_back(symbols, typed):
    marked = '[die]\nsides = 4\nsize = 16\nfaces = [0, 1, 2, 3]\nsymbols = ["art/sun.png", "", 7, "X"]\n'
    with board_file(f'format = 1\n{marked}[dice."Big king"]\nsize = 20  # why\n{FIELD}') as path:
        found = typed(path, f"die.symbols={symbols}", "dice.BIG_king.size=25", "dice.new.density=8")
        given = load_board(
            path, {"die.symbols": ["a", "", 3, "½"], "dice.BIG_king.size": 25, "dice.new.density": 8}
        )
    assert [(die.name, round(die.size / MM), die.symbols) for die in found.dice] == [
        (name, size, ("a", "", "3", "½")) for name, size in (("die", 16), ("big king", 25), ("new", 16))
    ]
    text = with_settings(given.source, given.params)
    assert (board_from(text), given, "size = 25  # why" in text) == (found, found, True)


def test_settings_move_and_add_zones_and_are_written_back(typed):
    with board_file(f"format = 1\n[launch]\ngap = 50\n{FIELD}") as path:
        found = typed(
            path, "launch.at=[0,-200]", "launches.Far.at=[0,700]", "launches.far.styles=[toss,drop]"
        )
    near, far = found.launch_zones
    assert near.outline.bounds == pytest.approx([-0.1, -0.3, 0.1, -0.1], abs=1e-12)
    assert (far.name, far.styles) == ("far", ("toss", "drop"))
    assert board_from(with_settings(found.source, found.params)) == found
    assert load_board(found, {"launch.styles": []}).launch_zone == far


def test_new_values_are_written_with_all_else_as_it_was():
    text = "format = 1  # mine\n[Params]\na = 1  # why\nb = { Value = 2, min = 1, max = 3 }\n"
    text += "[Params.c]\nvalue = 1\nchoices = [1, 2]\n"
    wanted = text.replace("a = 1", "a = 1.5").replace("= 2, min = 1, max = 3", "= 7, min = 1, max = 7")
    wanted = wanted.replace("value = 1\nchoices = [1, 2]", "value = 4\nchoices = [1, 2, 4]")
    assert with_settings(text, {"a": 1.5, "b": 7.0, "c": 4}) == wanted


@pytest.mark.parametrize("seed", range(4))
def test_any_keys_and_parts_can_be_changed_in_any_spelling_of_a_file(seed):
    rng = random.Random(seed)
    values = [None, None, 3, "a # ]", [1, "b"], {"file": "x.png"}]
    for _ in range(15):
        text = random_board(rng.random()).decode("utf-8-sig").replace("\r", "").removesuffix("\n") + "\n"
        tables = tomllib.loads(text.lower())
        parts, keys = tables["parts"], ["at", "holes", "image", "repeat", "multiplier", "bonus", "on"]
        changed = {
            index: rng.choice([None, {key: rng.choice(values) for key in rng.sample(keys, 4)}])
            for index in rng.sample(range(len(parts)), 3)
        }
        added = [(rng.randint(0, len(parts)), {"name": name}) for name in "ab"]
        tables["parts"] = []
        for index, old in enumerate([*parts, None]):
            tables["parts"] += [new for before, new in added if before == index]
            if old and changed.get(index, {}) is not None:
                tables["parts"].append(
                    {k: v for k, v in (old | changed.get(index, {})).items() if v is not None}
                )
        assert tomllib.loads(with_parts(text, changed, added).lower()) == tables
