"""A board that is used at several stages of a game is one board."""

import json
import re
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest

import dicesim
from dicesim.host.events import RoundBegun
from dicesim.host.showing.terminal import Commentator
from tests.viewer.clips import replayed

pytestmark = pytest.mark.usefixtures("quick_aims")

STORED = Path(__file__).parents[1] / "stored"


def test_one_board_need_not_be_in_a_list(easy):
    for given in ("starter", 1, "2", easy, str(easy), dicesim.load_board(3)):
        match = dicesim.match(1, "steady,steady", given, seed=1, accuracy="fast")
        assert tuple(match.boards) == (dicesim.load_board(given),) * 3


@pytest.mark.parametrize(
    ("given", "told"),
    [
        ([1, 1, 1], ["1, Meadow"] * 3),
        ([1, 2, 2], ["1, Meadow", "2, Terraces", "2, Terraces"]),
        ([2, 2, 3], ["1, Terraces", "1, Terraces", "3, Keep"]),
        ([1, 2, 1], ["1, Meadow", "2, Terraces", "1, Meadow"]),
    ],
)
def test_a_board_is_told_by_its_first_number(given, told):
    tell = Commentator([], list(map(dicesim.load_board, given))).lines
    assert [tell(RoundBegun(round=n, board=n))[-1].partition("on board ")[2] for n in (1, 2, 3)] == told


def test_the_window_keeps_one_boards_number():
    game = dicesim.load_game(STORED / "game-1.json")
    events = [RoundBegun(round=1, board=3), *game.events[1:]]
    clips = replayed(game.model_copy(update={"events": events}))
    assert {clip.during.scoreboard.subtitle for clip in clips} == {"Easy"}


@pytest.fixture(scope="module")
def match():
    """Two games on one board, whose throws are spread over all three stages."""
    stored = dicesim.load_match(STORED / "match-1.parquet")
    return stored.of(
        stored.columns | {"board": 1 + np.arange(len(stored.columns["game"])) % 3}, stored.settings
    )


def test_one_board_has_one_table_of_zones(match, tmp_path):
    summary, total = match.summary(), len(match.columns["game"])
    assert [(use.number, use.throws.throws) for use in summary.distinct_boards] == [(1, total)]
    assert sum(use["throws"]["throws"] for use in json.loads(json.dumps(asdict(summary)))["boards"]) == total
    assert [block[:15] for block in match.summary_blocks() if "Zone of" in block] == ["Zone of board 1"]
    dicesim.report(match, tmp_path / "m.html")
    titles = re.findall(r"<h2.*?>(.*?)</h2>", (tmp_path / "m.html").read_text(encoding="utf-8"))
    assert [title for title in titles if "Board" in title] == ["Board 1: Easy"]
    assert [each.measure for each in dicesim.compare(match, match).changes if "board" in each.measure] == [
        "board 1 played"
    ]


def test_the_same_board_twice_in_three_has_two_tables(match):
    same = match.settings.boards[0]
    other = same.of(replace(same.board, params={"times": 2}))
    mixed = match.of(match.columns, match.settings.model_copy(update={"boards": [same, other, same]}))
    second = int(np.sum(match.columns["board"] == 2))
    expected = [len(match.columns["game"]) - second, second]
    assert [use.throws.throws for use in mixed.summary().distinct_boards] == expected
    assert {title: len(rows["game"]) for title, (_, rows) in mixed.landings().items()} == dict(
        zip(("Board 1", "Board 2"), expected, strict=True)
    )
