"""Games that are given up, in a match."""

import json

import numpy as np
import pytest

import dicesim
from dicesim.host.matches.summary import check_games_end
from dicesim.host.setup import Setup

pytestmark = [pytest.mark.usefixtures("quick_aims"), pytest.mark.filterwarnings("ignore:.*given up")]

# One face in four scores, and wins. So about one game in five has no score in its first three rounds.
RARE = {"die.faces": [1, 0, 0, 0] * 3, "rules.dice": 1, "rules.rerolls": 0, "rules.target": 3}
HOW = {"players": "expert,expert", "seed": 1, "workers": 1, "accuracy": "fast"}
GAMES = 30


class Impatient(dicesim.DiceAttack):
    give_up_after = 6  # throws, which make three rounds


@pytest.fixture(scope="module")
def game(easy):
    return dicesim.load_game_file(easy, RARE, rules=Impatient)


@pytest.fixture(scope="module")
def match(game):
    return dicesim.match(GAMES, game=game, **HOW)


def test_they_are_neither_wins_nor_ties(match):
    scored = np.bincount(match.columns["game"], match.columns["tallied"]) > 0
    unfinished = np.bincount(match.columns["game"], match.columns["unfinished"]) > 0
    given_up = unfinished.sum()
    with pytest.warns(
        dicesim.DicesimWarning, match=f"{given_up} of {GAMES} games had to be given up.*6 throws"
    ):
        summary = match.summary()
    assert (summary.games, 0 < given_up < GAMES / 2, (scored | unfinished).all()) == (GAMES, True, True)
    assert summary.unfinished == summary.measures["unfinished"]
    assert (summary.unfinished.value, summary.losses.value) == (given_up / GAMES, 0)
    assert sum(each.value for each in (*summary.wins, summary.ties)) == pytest.approx(1 - given_up / GAMES)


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


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("pass", "it was not over after 40 rounds"),
        ("while True: table.take(*table.throw(0))", "it was not over after 40 throws"),
        ("while True: table.say('again')", "10,000 times without a throw"),
        ("while True: table.ask(0, 'Again?', [1, 2])", "10,000 times without a throw"),
        ("while True: pass", "a loop in round() of endless.py never ended"),
        ("table.throw(0)\n        while table.round: self.count = 1", "a loop in round() of endless.py"),
        ("while True:\n            try: table.say('')\n            except: pass", "10,000 times"),
    ],
)
def test_a_game_that_never_ends_is_stopped_and_counted(
    body, reason, easy, dicesim_cli, tmp_path, monkeypatch
):
    if "a loop" in reason:
        monkeypatch.setattr("dicesim.host.code._TICK", 0.05)
        monkeypatch.setattr("dicesim.host.game.RULES_SECONDS", 0.3)
    head = "import dicesim\nclass Endless(dicesim.Rules):\n    give_up_after = 40\n"
    source = f"{head}    def round(self, table):\n        {body}\n"
    (tmp_path / "endless.py").write_text(source)
    result = dicesim_cli(
        "match", "-n", 5, "--rules", "endless.py", "--boards", easy, "--seed", 1, "--out", "m.csv"
    )
    assert (result.returncode, "5 of 5 games had to be given up" in result.stderr) == (0, True)
    assert reason in result.stderr
    assert "unfinished 5 100.0%" in " ".join(result.stdout.split())
    summary = json.loads(dicesim_cli("report", "m.csv", "--json").stdout)
    assert (summary["measures"]["unfinished"]["value"], summary["ties"]["value"]) == (1, 0)


def test_one_endless_game_costs_the_others_nothing(easy, monkeypatch):
    class Sometimes(dicesim.Rules):
        def round(self, table):
            [die] = table.throw(0)
            while die.value > 9:
                pass
            table.record("sum", sum(range(1000)) + table.throw(1)[0].value)
            table.end()

    monkeypatch.setattr("dicesim.host.game.RULES_SECONDS", 1)
    rows = dicesim.match(20, boards=easy, rules=Sometimes, **HOW).columns
    first = rows["throw"] == 0
    assert rows["unfinished"][first].tolist() == (rows["value"][first] > 9).tolist()
    assert 1 < rows["unfinished"].sum() < 15


def test_a_few_are_bad_luck_and_many_are_the_games_fault():
    def games(unfinished):
        return {"winner": np.zeros(20), "unfinished": np.arange(20) < unfinished}

    check_games_end(games(2), "")
    with pytest.raises(dicesim.InputError, match="may never end: 3 of 20 games"):
        check_games_end(games(3), "")
