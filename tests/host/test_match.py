import json

import numpy as np
import pytest

import dicesim
from dicesim import InputError
from dicesim.host.matches.columns import outcome
from dicesim.host.matches.summary import MatchCounts

pytestmark = pytest.mark.usefixtures("quick_aims")

PLAYERS = "expert,novice,expert"


@pytest.fixture(scope="module")
def board(easy):
    return dicesim.load_board(easy, {"times": 6})


@pytest.fixture(scope="module")
def match(board):
    return dicesim.match(4, PLAYERS, [board], seed=1, workers=1)


def test_each_game_is_the_one_that_play_gives_with_its_seed(match, board):
    games = match.counts.games
    for number in range(2):
        rows = {name: column[match.columns["game"] == number] for name, column in match.columns.items()}
        game = dicesim.play(PLAYERS, [board], seed=int(rows["game_seed"][0]))
        throws = [event for event in game.events if event.event == "throw"]
        assert np.bincount(rows["seat"], rows["tallied"]).tolist() == game.totals
        assert rows["x_mm"].tolist() == [throw.rest.position_mm[0] for throw in throws]
        assert ([games["winner"][number]], games["rounds"][number]) == (game.winners, len(game.rounds))
        assert games["rerolls"][number] == sum(throw.is_reroll for throw in throws)
        order = dict.fromkeys(throw.rest.seat for throw in throws)
        assert [games[f"_points_{place}"][number] for place in range(3)] == [
            game.rounds[0].scores[seat] for seat in order
        ]


@pytest.mark.parametrize("name", ["games.csv", "games.parquet"])
def test_a_stored_match_gives_the_same_answers(match, tmp_path, name):
    match.save(tmp_path / name)
    assert dicesim.load_match(tmp_path / name).summary() == match.summary()
    with pytest.raises(InputError, match="is a match, not a run"):
        dicesim.load_run(tmp_path / name)


def test_the_command_gives_the_same_games_on_two_workers(match, easy, dicesim_cli, tmp_path):
    options = ("--players", PLAYERS, "--boards", easy, "--set", "times=6", "--seed", 1, "--workers", 2)
    printed = json.loads(dicesim_cli("match", "-n", 4, *options, "--out", "m.csv", "--json").stdout)
    match.save(tmp_path / "here.csv")
    assert (tmp_path / "m.csv").read_text() == (tmp_path / "here.csv").read_text()
    assert sum(share["count"] for share in (*printed["wins"], printed["ties"])) == printed["games"] == 4


def test_a_seat_that_nobody_has_is_refused_by_line(match, tmp_path):
    match.save(tmp_path / "m.csv")
    header, first, *rest = (tmp_path / "m.csv").read_text().splitlines()
    cells = first.split(",")
    cells[header.split(",").index("seat")] = "3"
    (tmp_path / "m.csv").write_text("\n".join([header, ",".join(cells), *rest]))
    with pytest.raises(InputError, match="line 2: seat is out of range"):
        dicesim.load_match(tmp_path / "m.csv")


def test_outcomes_of_games_made_up_for_the_purpose(match):
    # Game, round, board, place, seat, points: a comeback; a tie after an extra round; a lead that held.
    games = [
        *((0, 1, 1, 0, 1, 120), (0, 1, 1, 1, 0, 60), (0, 2, 3, 0, 1, 10), (0, 2, 3, 1, 0, 100)),
        *((1, 1, 1, 0, 0, 150), (1, 1, 1, 1, 1, 150), (1, 2, 3, 0, 0, 5), (1, 2, 3, 1, 1, 5)),
        *((2, 1, 1, 0, 1, 60), (2, 1, 1, 1, 0, 0), (2, 2, 2, 0, 1, 90), (2, 2, 2, 1, 0, 7)),
    ]
    table = {name: column[: len(games)] for name, column in match.columns.items()}
    table |= dict(zip(("game", "round", "board", "place", "seat", "tallied"), np.array(games).T, strict=True))
    ends = [([60, 120], [160, 130], [0]), ([150, 150], [155, 155], [0, 1]), ([0, 60], [7, 150], [1])]
    cells = [outcome([[0, 0], first, last], [[0, 1]] * 3, winners) for first, last, winners in ends]
    table |= {name: np.repeat([each[name] for each in cells], 4) for name in cells[0]} | {
        "throws": np.full(12, 4)
    }
    counts = MatchCounts(match.settings.seats[1:], match.boards, {}, [])  # a novice and an expert
    counts.add({name: table[name] for name in table if name != "extra_rounds"})
    summary = counts.summary(10)
    assert [share.count for share in (*summary.wins, summary.ties)] == [1, 1, 1]
    assert summary.comebacks.count == 1
    assert [use.played.count for use in summary.boards] == [3, 1, 2]
    assert [(place.points.value, place.wins.count) for place in summary.places] == [(110, 1), (70, 1)]
    assert (summary.first_less_last.value, summary.wins_by_hand["expert"].count) == (40, 1)
    assert [(each["margin"], each["lead_changes"]) for each in cells] == [(30, 1), (0, 0), (143, 0)]
    assert (summary.throws.value, summary.minutes.value) == (4, pytest.approx(40 / 60))
    first, second = summary.scores_by_round
    assert (first.games, first.points.value, second.points.value) == (3, 90, pytest.approx(217 / 6))
    assert [total.value for total in first.totals] == [90, 90]
    assert [total.value for total in second.totals] == pytest.approx([465 / 3, 292 / 3])
