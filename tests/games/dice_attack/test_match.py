import json

import numpy as np
import pytest

import dicesim
from dicesim import InputError
from dicesim.games.dice_attack.match_rows import ThrowRows
from dicesim.games.dice_attack.match_summary import MatchCounts
from dicesim.games.dice_attack.record import Thrown
from dicesim.games.dice_attack.setup import Setup
from dicesim.host.seats import parse_seats
from dicesim.tables import columns

pytestmark = pytest.mark.usefixtures("quick_aims")

PLAYERS = "expert,novice,expert"


@pytest.fixture(scope="module")
def board(easy):
    return dicesim.load_board(easy, {"times": 6})


@pytest.fixture(scope="module")
def match(board):
    return dicesim.match(4, PLAYERS, [board], seed=1, workers=1)


def test_each_game_is_the_one_that_play_gives_with_its_seed(match, board):
    for number, outcome in enumerate(match.counts.games[:2]):
        rows = {name: column[match.columns["game"] == number] for name, column in match.columns.items()}
        game = dicesim.play(PLAYERS, [board], seed=int(rows["game_seed"][0]))
        throws = [event for event in game.events if isinstance(event, Thrown)]
        assert np.bincount(rows["seat"], rows["tallied"]).tolist() == game.totals
        assert rows["x_mm"].tolist() == [throw.rest.position_mm[0] for throw in throws]
        assert ([outcome.winner], outcome.rounds) == (game.winners, len(game.rounds))
        assert outcome.rerolls == sum(throw.is_reroll for throw in throws)
        order = next(event.order for event in game.events if event.event == "order")
        assert outcome.first_round == tuple(game.rounds[0].scores[seat] for seat in order)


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
    counts = MatchCounts(
        parse_seats("novice,expert", ["novice", "expert"]), match.boards, match.settings.rules
    )
    counts.add(table)
    summary = counts.summary(10)
    assert [share.count for share in (*summary.wins, summary.ties)] == [1, 1, 1]
    assert (summary.comebacks.count, summary.extra_rounds.count) == (1, 1)
    assert [use.played.count for use in summary.boards] == [3, 1, 2]
    assert [(place.points.value, place.wins.count) for place in summary.places] == [(110, 1), (70, 1)]
    assert (summary.first_less_last.value, summary.wins_by_hand["expert"].count) == (40, 1)
    assert [(game.margin, game.lead_changes) for game in counts.games] == [(30, 1), (0, 0), (143, 0)]
    assert (summary.throws.value, summary.minutes.value) == (4, pytest.approx(40 / 60))
    first, second = summary.scores_by_round
    assert (first.games, first.points.value, second.points.value) == (3, 90, pytest.approx(217 / 6))
    assert [total.value for total in first.totals] == [90, 90]
    assert [total.value for total in second.totals] == pytest.approx([465 / 3, 292 / 3])


def test_a_knock_off_is_a_scoring_die_that_another_leaves_with_nothing(board):
    game = dicesim.play(PLAYERS, [board], seed=1)
    events = game.events[: game.events.index(game.rounds[0])]
    scorer, later = [each for each in events if isinstance(each, Thrown) and each.rest.result.points][:2]
    setup = Setup.of(PLAYERS, [board], seed=1)
    for change, expected in (({"zone": "", "multiplier": 0}, 1), ({"face": 1}, 0)):
        hit = later.model_copy(update={"moved": [scorer.rest.model_copy(update=change)]})
        rows = ThrowRows(0, setup)
        for event in (*events[: events.index(later)], hit):
            rows.add(event)
        assert columns.from_rows(dicesim.Match.COLUMNS, rows.rows)["knocked_off"][-1] == expected
