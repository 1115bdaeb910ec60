"""Bonuses, penalties and other dice, in drawings and on sheets."""

import re
from dataclasses import replace

import pytest

import dicesim
from dicesim import DicesimWarning, InputError
from dicesim.fabrication.svg.names import name_in_id, parse_name
from dicesim.model import read_board
from dicesim.model.dice import box
from dicesim.model.zones import distinct_zones
from tests.scenes import part


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("pit x-1", ("pit", -1, None)),
        ("pit \u00d7\u22122 3mm", ("pit", -2, None)),
        ("pit x -3", ("pit", -3, None)),
        ("star +5", ("star", None, 5)),
        ("star x2+5", ("star", 2, 5)),
        ("(x2, -10) 0-4mm", (None, 2, -10)),
        ("lane 2-3 x1", ("lane 2-3", 1, None)),
        (name_in_id("pit_x-1"), ("pit", -1, None)),
        (name_in_id("fine_-5"), ("fine", None, -5)),
        (name_in_id("star__x2B_5"), ("star", None, 5)),
        (name_in_id("box-2"), ("box", None, None)),
    ],
)
def test_a_name_gives_its_multiplier_and_bonus(text, expected):
    naming = parse_name(text)
    assert (naming.name, naming.multiplier, naming.bonus) == expected


@pytest.mark.parametrize("text", ["star +1.5", "star +1 +2", "pit x-1.5", "pit x-2-3"])
def test_an_unclear_bonus_or_penalty_is_refused(text):
    with pytest.raises(InputError, match=r"name|whole"):
        parse_name(text)


def exported_and_imported(board, folder, edit=str):
    dicesim.export_board(board, sheet := folder / "sheet.svg")
    sheet.write_text(edit(sheet.read_text(encoding="utf-8")), encoding="utf-8")
    return dicesim.import_board(sheet, folder / "again.toml")


@pytest.mark.parametrize("die", ["sides = 4\nsize = 21\nfaces = [-1, 0, 5, 12]", "sides = 10\ndensity = 7.8"])
def test_zones_the_die_hands_and_goals_survive_a_sheet(die, tmp_path):
    scorings = {"pit": {"multiplier": -2}, "+5": {"bonus": 5}, "ring -1": {"multiplier": 3, "bonus": -7}}
    board = read_board(
        f"format = 1\n[die]\n{die}\n[goals]\nstart = [20, -400]\nhand = 'my own'\n"
        "[hands.'my own']\nheading = 4\nplacing = 1.5\n"
        + "".join(
            part(name, rect=[60, 60], at=[80 * index, 30], thickness=2, **scoring)
            for index, (name, scoring) in enumerate(scorings.items())
        )
    )
    again = exported_and_imported(board, tmp_path)
    assert (again.die, again.goals, again.hands) == (board.die, board.goals, board.hands)
    assert set(distinct_zones(again)) == {("pit", -2, 0), ("+5", 0, 5), ("ring -1", 3, -7)}


def test_a_name_on_an_earlier_releases_sheet_is_not_taken_for_a_bonus(tmp_path):
    board = read_board("format = 1\n" + part("ring -1", rect=[60, 60], at=[0, 30], thickness=2, multiplier=3))

    def as_it_was_written(text):
        assert 'label="x3 2mm"' in text
        return text.replace('label="x3 2mm"', 'label="x3 2mm ring -1"')

    assert distinct_zones(exported_and_imported(board, tmp_path, as_it_was_written)) == [("ring -1", 3, 0)]


def test_a_sheet_leaves_behind_only_the_goals_that_need_its_rules(tmp_path):
    lawn = part("a", rect=[60, 60], at=[0, 30], thickness=2, multiplier=1)
    goals = "[goals]\nrounds = [4, 6]\nties = 0.2\nending.bust = [0.1, 0.3]"
    with pytest.warns(DicesimWarning) as caught:
        board = exported_and_imported(read_board(f"format = 1\n[rules]\n{goals}\n{lawn}"), tmp_path)
    assert board.goals.of_games() == {"rounds": (4, 6)}
    assert 'copy these goals with the [rules]: "ties", "ending".' in [str(each.message) for each in caught]


def test_a_sheet_says_that_it_carries_neither_a_mesh_die_nor_rules(tmp_path):
    lawn = part("a", rect=[60, 60], at=[0, 30], thickness=2, multiplier=1)
    board = read_board(f"format = 1\n[rules]\ndice = 2\n{lawn}")
    with pytest.warns(DicesimWarning) as caught:
        exported_and_imported(replace(board, die=box((0.01, 0.015, 0.02))), tmp_path)
    assert re.findall(r"\[(\w+)\] table", " ".join(str(each.message) for each in caught)) == ["die", "rules"]
