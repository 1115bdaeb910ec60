"""Games that are given up, in a match."""

import json

import numpy as np
import pytest

import dicesim
from dicesim.games.dice_attack import rules
from dicesim.games.dice_attack.game_summary import check_games_end
from dicesim.games.dice_attack.setup import Setup

pytestmark = [pytest.mark.usefixtures("quick_aims"), pytest.mark.filterwarnings("ignore:.*given up")]

# One face in four scores, and wins. So about one game in five has no score in its first three rounds.
RARE = {"die.faces": [1, 0, 0, 0] * 3, "rules.dice": 1, "rules.rerolls": 0, "rules.target": 3}
HOW = {"players": "expert,expert", "seed": 1, "workers": 1, "accuracy": "fast"}
GAMES = 30


@pytest.fixture(scope="module")
def game(easy):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rules, "_BARREN_ROUNDS", 3)
        yield dicesim.load_game_file(easy, RARE)


@pytest.fixture(scope="module")
def match(game):
    return dicesim.match(GAMES, game=game, **HOW)


def test_they_are_neither_wins_nor_ties(match):
    scored = np.bincount(match.columns["game"], match.columns["tallied"]) > 0
    given_up = GAMES - scored.sum()
    with pytest.warns(dicesim.DicesimWarning, match=f"{given_up} of {GAMES} games had to be given up"):
        summary = match.summary()
    assert (summary.games, 0 < given_up < GAMES / 2) == (GAMES, True)
    assert summary.unfinished.value == given_up / GAMES
    assert sum(each.value for each in (*summary.wins, summary.ties)) == pytest.approx(scored.mean())
    assert set(match.counts.samples("rounds")[~scored]) == {3}


def test_they_are_stored_resumed_reported_and_compared(match, game, tmp_path, monkeypatch):
    def stop(task, done, total):
        if task == "Playing" and done:
            raise KeyboardInterrupt

    monkeypatch.setattr(Setup, "games_in_a_chunk", GAMES // 2)
    with pytest.raises(KeyboardInterrupt):
        dicesim.match(GAMES, game=game, out=tmp_path / "m.csv", progress=stop, **HOW)
    resumed = dicesim.match(GAMES, game=game, out=tmp_path / "m.csv", resume=True, **HOW)
    assert resumed.summary() == dicesim.load_match(tmp_path / "m.csv").summary() == match.summary()
    changes = {each.measure: each.first for each in dicesim.compare(tmp_path / "m.csv", match).changes}
    assert (changes["unfinished"], changes["ties"]) == (match.summary().unfinished, match.summary().ties)
    dicesim.report(match, tmp_path / "m.html")
    page = (tmp_path / "m.html").read_text(encoding="utf-8")
    assert (">unfinished<" in page, "had to be given up" in page) == (True, True)

    header, *rows = (tmp_path / "m.csv").read_text().splitlines()
    (tmp_path / "m.csv").write_text("\n".join([header, *reversed(rows)]))
    with pytest.warns(dicesim.DicesimWarning, match="sorted"):
        assert dicesim.load_match(tmp_path / "m.csv").summary() == match.summary()


def test_a_match_of_which_no_game_ends_says_so(easy, dicesim_cli, monkeypatch):
    monkeypatch.setattr(rules, "_ROUNDS_WITHOUT_GAIN", 5)
    settings = ("parts.lawn.bonus=-19", "rules.target=5000", "rules.dice=1")  # a throw gains half a point
    match = ("match", "-n", 2, "--game", easy, "--players", "steady,steady", "--seed", 1, "--out", "m.csv")
    result = dicesim_cli(*match, *(f"--set={each}" for each in settings))
    assert (result.returncode, "2 of 2 games had to be given up" in result.stderr) == (0, True)
    assert "unfinished 2 100.0%" in " ".join(result.stdout.split())
    summary = json.loads(dicesim_cli("report", "m.csv", "--json").stdout)
    assert (summary["unfinished"]["value"], summary["ties"]["value"]) == (1, 0)


def test_a_few_are_bad_luck_and_many_are_the_games_fault(match):
    ended, given_up = (next(g for g in match.counts.games if g.unfinished == kind) for kind in (False, True))
    check_games_end([ended] * 18 + [given_up] * 2)
    with pytest.raises(dicesim.InputError, match="may never end: 3 of 20 games"):
        check_games_end([ended] * 17 + [given_up] * 3)
