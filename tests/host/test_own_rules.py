"""A user's Python: what it may say, how its mistakes are told, and when it is run."""

import io
import json
import random
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar, Literal

import numpy as np
import pytest

import dicesim
from dicesim import InputError, RulesError
from dicesim.host.setup import Setup
from dicesim.host.showing.terminal import Terminal
from dicesim.host.showing.window_games import Games
from tests.host import scripted
from tests.host.scripted import rest, scored
from tests.viewer.clips import replayed

pytestmark = pytest.mark.usefixtures("quick_aims")

CASES = Path(__file__).parents[1] / "cases" / "games"
HOW = {"seed": 1, "workers": 1, "accuracy": "fast"}


@pytest.fixture
def own(easy, tmp_path):
    """Writes mine.py, whose `round` has these lines from line 4, and mine.toml."""

    def write(*lines, rest=""):
        body = "".join(f"        {line}\n" for line in lines)
        source = (
            f"import dicesim, random\nclass Mine(dicesim.Rules):\n    def round(self, table):\n{body}{rest}"
        )
        (tmp_path / "mine.py").write_text(source, encoding="utf-8")
        shutil.copy(easy, tmp_path / "mine.toml")
        return tmp_path / "mine.py"

    return write


class Knobs(dicesim.Rules):
    count: int = 3
    share: float = 0.5
    strict: bool = True
    mode: Literal["easy", "very hard"] = "easy"
    steps: list[int] = [1, 2]  # noqa: RUF012
    target: int | None = 10
    rounds: Annotated[int, range(1, 9)] = 2
    fixed: ClassVar[int] = 1
    plain = 4

    def round(self, table):
        table.end()


def knobs(**values):
    return dicesim.load_game_file(
        params={f"rules.{key}": each for key, each in values.items()}, rules=Knobs
    ).rules


def test_an_annotated_value_is_a_rule_of_its_type():
    given = knobs(Count="2 * 3", share=1, strict="no", mode="Very-Hard", steps=5, target="none")
    assert vars(given) == {
        "count": 6,
        "share": 1,
        "strict": False,
        "mode": "very hard",
        "steps": (5,),
        "target": None,
        "rounds": 2,
    }


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"cont": 1}, 'Did you mean "count"'),
        ({"plain": 1}, "no such key"),
        ({"fixed": 1}, "no such key"),
        ({"count": 1.5}, "not a whole number"),
        ({"rounds": 9}, "Give from 1 to 8"),
        ({"mode": "hard"}, 'Did you mean "very hard"'),
    ],
)
def test_a_bad_value_is_refused(setting, message):
    with pytest.raises(InputError, match=message):
        knobs(**setting)


def test_a_target_and_rounds_displace_each_other_only_where_the_rules_say(tmp_path):
    (tmp_path / "game.toml").write_text("format = 1\nboards = [1]\n[rules]\ntarget = 7")
    rules = dicesim.load_game_file(tmp_path / "game.toml", {"rules.rounds": 5}, rules=Knobs).rules
    assert (rules.target, rules.rounds) == (7, 5)


def test_games_share_no_list_and_a_dataclass_keeps_its_settings(easy):
    @dataclass
    class Counting(dicesim.Rules):
        times: int = 1
        seen = []  # noqa: RUF012

        def round(self, table):
            self.scores = self.longest = table.throw(0)  # names of its own, whatever ours are
            self.seen.append(1)
            table.record("seen", self.times * len(self.seen))
            table.end()

    game = dicesim.load_game_file(easy, {"rules.times": 5}, rules=Counting)
    assert dicesim.match(3, game=game, **HOW).columns["seen"].tolist() == [5, 5, 5]
    assert dicesim.play(game=game, seed=1).recorded == {"seen": 5}


def test_dice_keep_up_until_they_are_taken_and_a_new_board_clears_them():
    class Watching(dicesim.Rules):
        def round(self, table):
            first, second, lost = (table.throw(0)[0] for _ in range(3))
            seen.append([(die.value, die.off_table) for die in (first, second, lost)])
            seen.append(table.dice == [first, second])
            table.take(first, lost, first)
            table.throw(0)
            table.use_board(99)
            seen.append((first.value, second.value, table.dice, table.board.name))
            table.end([])

    seen, off = [], rest(0, status="off_table")
    throws = [rest(1, 1), (rest(2, 1), {0: rest(7, 1)}), off, (rest(3, 1), {0: rest(9, 1)})]
    assert scripted.play(dicesim.load_game_file(rules=Watching), 1, throws).winners == []
    assert seen == [[(7, False), (2, False), (0, True)], True, (7, 9, [], "Keep")]


def test_one_who_is_out_cannot_win_and_a_caught_end_still_ends_it():
    class Careless(dicesim.Rules):
        def round(self, table):
            table.totals, table.order = [9, 2, 1], [1, 2]
            while True:
                try:
                    table.throw(0)
                    table.end()
                except:  # noqa: E722
                    pass

    game = scripted.play(dicesim.load_game_file(rules=Careless), 3, scored(1, 1, 1))
    assert (game.winners, len(game.throws), len(game.standings)) == ([1], 1, 2)


@pytest.mark.parametrize(("seats", "first_row"), [(1, "0: Red"), (range(2, 4), "won together")])
def test_a_game_may_be_solo_or_cooperative(seats, first_row, easy):
    class Together(dicesim.Rules):
        def round(self, table):
            [die] = table.throw(0)
            table.totals[0] = die.points / 8
            table.end(table.players if die.value > 6 else [])

    Together.seats = seats
    match = dicesim.match(40, boards=easy, rules=Together, **HOW)
    summary, won = match.summary(), (match.columns["value"] > 6).sum()
    assert (summary.losses.count, summary.wins[0].count + summary.ties.count) == (40 - won, won)
    compared = {each.measure: each.first.value for each in dicesim.compare(match, match).changes}
    assert compared["won by seat 0" if seats == 1 else "won together"] == won / 40
    assert ("winning margin" in compared) == (seats == 1)
    assert summary.measures["top_score"].value == pytest.approx(match.columns["points"].mean() / 8)
    wins = match.summary_blocks()[0].splitlines()
    assert (wins[1].startswith(first_row), wins[2].startswith("lost by all"), len(wins)) == (True, True, 3)


class Recording(dicesim.Rules):
    def round(self, table):
        luck = table.random.random()
        table.record("tiny", luck / 1000)
        table.record("Is lucky", luck > 0.5)
        table.record("mood", "=glad" if luck > 0.5 else "<sad>")
        table.record("each", [player + 1 for player in table.players])
        if luck > 0.9:
            table.record("rare", table.throw(1)[0].value)
        table.end()


@pytest.mark.filterwarnings("ignore:.*that recorded it")
@pytest.mark.parametrize("name", ["m.csv", "m.parquet"])
def test_what_is_recorded_is_the_same_however_the_games_are_cut_up(name, easy, tmp_path, monkeypatch):
    whole = dicesim.match(60, boards=easy, rules=Recording, **HOW)
    monkeypatch.setattr(Setup, "games_in_a_chunk", 2)
    pieces = dicesim.match(60, boards=easy, rules=Recording, out=tmp_path / name, **HOW)
    loaded = dicesim.load_match(tmp_path / name)
    assert whole.summary() == pieces.summary() == loaded.summary()
    for match in (pieces, loaded):
        np.testing.assert_equal(match.columns, whole.columns)

    table, rare = whole.columns, whole.columns["throw"] == 0
    with pytest.warns(dicesim.DicesimWarning, match=f'"rare" is of the {rare.sum()} games in 60'):
        summary = whole.summary()
    measures = summary.measures
    assert measures["rare"].value == pytest.approx(table["value"][rare].mean())
    assert measures["Is lucky"] == summary.words["mood"]["=glad"]
    assert 0.0003 < measures["tiny"].low < 0.0005 < measures["tiny"].high < 0.0007
    assert (measures["each_2"].value, measures["throws"].value) == (3, rare.mean())
    assert {each.measure for each in dicesim.compare(whole, loaded).changes} >= {"rare", "tiny"}
    dicesim.report(loaded, tmp_path / "m.html")
    assert "&lt;sad&gt;" in (tmp_path / "m.html").read_text(encoding="utf-8")


def test_the_final_columns_score_each_game_again():
    match = dicesim.match(25, game="cascade", **HOW)
    table, zones = (
        match.columns,
        {"": 0} | dict(zip(match.columns["zone"], match.columns["multiplier"], strict=True)),
    )
    final = table["final_value"] * np.array([zones[zone] for zone in table["final_zone"]])
    assert ((final != table["points"]).any(), (table["final_x_mm"] != table["x_mm"]).any()) == (True, True)
    for game in range(25):
        rows = table["game"] == game
        assert (
            np.bincount(table["seat"][rows], final[rows]).tolist()
            == json.loads(table["totals"][rows][-1].replace(" ", ","))[-1]
        )


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("table.thorw(0)", 'Did you mean "throw"'),
        ("table.throw(3)", "3 is not a player"),
        ("table.throw(0, 1.5)", "cannot be thrown at once"),
        ("table.take(table.throw(0))", r"write take\(\*dice\)"),
        ("table.ask(0, 'Which?', [])", "there are 0 options"),
        ("table.record('points', 1)", "under another name"),
        ("table.record('mine', float('nan'))", "cannot be recorded"),
        ("table.end(0)", r"Write, say, end\(\[0\]\)"),
        ("table.totals = [1]; table.end()", "a number for each player"),
        ("raise SystemExit", "SystemExit"),
    ],
)
def test_a_mistake_is_told_by_its_line_with_the_seed_that_repeats_it(line, words, own):
    with pytest.raises(RulesError, match=rf"(?s)mine\.py, line 4: .*{words}.*line 4, in round: .*`seed=7`"):
        dicesim.play(game=own(line), seed=7)


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("def (", "line 5: SyntaxError"),
        ("import nothing_at_all", "line 5: ModuleNotFoundError"),
        ("    def start(self): pass", r"line 5: it must begin: def start\(self, table\)"),
        ("    def start(self, table): yield", "line 5: it must be a plain function"),
        ("    start: int = 10", "Mine.start must be a method"),
        ("    seats = 9", "allows no game"),
        ("    def scores(self, table): return 3", "line 5: what it returns is 3"),
        ("    def scores(self, table): table.say('')", "line 5: only the rules can act"),
        ("    def check_rules(self, boards): [][0]", "line 5: IndexError"),
        ("Mine.__doc__ = 'To {{ gaol }}'", "docstring of Mine cannot be filled in: 'gaol' is undefined"),
        ("class Bad(dicesim.Bot):\n    def choose(self, turn): return 3", "line 6: it chose 3, which is not"),
        ("class Bad(dicesim.Bot):\n    def aim(self, turn): return 3", 'line 6: "3" is not an aim'),
        (
            "class Bad(dicesim.Bot):\n    def aim(self, turn): turn.table.random",
            "line 6: table.random is for",
        ),
        ("class Bad(dicesim.Bot):\n    def aim(self, turn): turn.table.throw(0)", "line 6: only the rules"),
        ("class Other(Mine): pass\nclass Third(Mine): pass", "several games: Other, Third"),
    ],
)
def test_a_mistake_outside_a_round_is_told_too(rest, message, own):
    game = own("table.throw(0); table.ask(0, 'Which?', [1, 2]); table.end()", rest=rest)
    with pytest.raises(InputError, match=message):
        dicesim.play("bad,steady" if "Bad" in rest else None, game=game, seed=1)


def test_a_mistake_keeps_the_games_that_ended_and_spares_an_earlier_file(
    own, dicesim_cli, tmp_path, monkeypatch
):
    own("[die] = table.throw(0)", "assert die.value < 12, 'too high'", "table.end()")
    (tmp_path / "m.csv").write_text("earlier")
    monkeypatch.setattr(Setup, "games_in_a_chunk", 20)
    match = (
        "match",
        "--game",
        "mine.py",
        "-n",
        500,
        "--seed",
        1,
        "--workers",
        1,
        "--out",
        "m.csv",
        "--force",
    )
    result = dicesim_cli(*match)
    assert (result.returncode, "mine.py, line 5: AssertionError: too high" in result.stderr) == (2, True)
    kept = dicesim.load_match(tmp_path / "m-partial.csv")
    assert (10 < len(kept) < 100, kept.seed, kept.columns["value"].max() < 12) == (True, None, True)
    assert f"The {len(kept)} games that ended are in m-partial.csv" in result.stderr
    assert result.stdout.startswith(
        f"{len(kept)} games between steady, steady, steady; not as it was stored: a mistake"
    )
    assert (tmp_path / "m.csv").read_text() == "earlier"
    flags = re.search(r"the same game with (.*)", result.stderr)[1].split()
    assert "line 5: AssertionError" in dicesim_cli("play", "--game", "mine.py", *flags).stderr
    own("table.throw(0)", "table.end()")
    assert dicesim_cli(*match[:4], 3, *match[5:], "--resume").returncode == 2  # m.csv is not a match
    assert dicesim_cli(*match[:4], 3, *match[5:]).returncode == 0


def test_a_mistake_stops_a_sweep_and_names_its_value(own):
    game = own("1 / 0 if self.n > 1 else table.end()", rest="    n: int = 1")
    with pytest.raises(RulesError, match=r"(?s)line 4: .*`params=` rules\.n=2"):
        dicesim.sweep(game, "rules.n", values=[1, 2], search_games=20, **HOW)


def test_a_goal_that_nothing_records_is_named(own, tmp_path):
    game = own("table.record('busts', 1)", "table.end()")
    with (tmp_path / "mine.toml").open("a") as file:
        file.write("[goals]\nbust = [1, 2]\n")
    with pytest.raises(InputError, match=r'no game recorded a number for "bust".*Did you mean "busts"'):
        dicesim.robustness(game, games=20, throws=100, **HOW)
    with pytest.raises(InputError, match=r'goals.margn: there is no such key. Did you mean "margin"'):
        dicesim.load_game_file(params={"goals.margn": 3})


def test_a_match_is_not_resumed_with_other_python(own, tmp_path):
    dicesim.match(2, game=own("table.end([0])"), out=tmp_path / "m.csv", **HOW)
    with pytest.raises(InputError, match="its Python is not the same"):
        dicesim.match(2, game=own("table.end([1])"), out=tmp_path / "m.csv", resume=True, **HOW)


def test_changed_rules_neither_take_up_a_game_nor_pass_for_a_matchs(own, dicesim_cli):
    own("table.totals[0] += table.throw(0)[0].value", "table.round < 3 or table.end()")
    dicesim_cli(
        "play", "--game", "mine.py", "--players", "you", "--save", "game.json", "--seed", 1, typed="\n\n"
    )
    dicesim_cli("match", "--game", "mine.py", "-n", 1, "--out", "m.csv")
    own("table.totals[0] += 2 * table.throw(0)[0].value", "table.round < 3 or table.end()")
    assert "does not follow from the rules" in dicesim_cli("play", "game.json", "--rules", "mine.py").stderr
    assert "does not come out as it was stored" in dicesim_cli("watch", "m.csv", "--rules", "mine.py").stderr


@pytest.mark.parametrize(
    ("lines", "rest", "line"),
    [
        (("table.throw(0)", "luck = random.random()", "table.totals[0] = luck"), "", 5),
        (
            (
                "table.throw(0)",
                "if random.random() < 0.5 or random.random() < 0.1:",
                "    table.say(str(random.random()))",
            ),
            "",
            5,
        ),
        (("GAMES.append(1)", "table.record('games', len(GAMES))"), "GAMES = []", 5),
        (("for word in set('abcdefghijk'):", "    table.say(word)"), "", 4),
    ],
    ids=["a value", "a branch", "a global", "a set of words"],
)
def test_the_check_names_the_line_where_two_playings_part(lines, rest, line, own, dicesim_cli):
    random.seed(1)
    own(*lines, "table.end()", rest=rest)
    result = dicesim_cli("board", "check", "mine.py", "--json")
    [fault] = json.loads(result.stdout)["faults"]
    assert (result.returncode, fault["kind"], fault["line"] in (line, line + ("if" in lines[1]))) == (
        2,
        "does not replay",
        True,
    )


def test_workers_need_no_copy_of_the_file_and_take_a_class_too(own, easy, monkeypatch):
    monkeypatch.setattr(Setup, "games_in_a_chunk", 2)
    game = dicesim.load_game_file(path := own("table.record('v', table.throw(0)[0].value)", "table.end()"))
    path.unlink()

    class Same(dicesim.Rules):
        def round(self, table):
            table.record("v", table.throw(0)[0].value)
            table.end()

    here, file, kind = (
        dicesim.match(6, seed=1, workers=workers, **how).columns["v"].tolist()
        for workers, how in ((1, {"game": game}), (2, {"game": game}), (2, {"game": easy, "rules": Same}))
    )
    assert (here == file == kind, len(set(here)) > 1) == (True, True)


def test_a_bot_alone_plays_our_game_and_a_subclass_changes_one_rule(easy, tmp_path):
    (tmp_path / "bots.py").write_text(
        "import dicesim\nclass Never(dicesim.Bot):\n    def choose(self, turn): return False"
    )

    class Double(dicesim.DiceAttack):
        """Doubling: Every die counts twice."""

        def scores(self, table):
            return [2 * now - total for now, total in zip(super().scores(table), table.totals, strict=True)]

    rows = dicesim.match(5, "novice+never,novice+blind", rules=tmp_path / "bots.py", **HOW).columns
    assert set(rows["hand"][rows["is_reroll"]]) == {"novice+blind"}
    plain, double = (dicesim.play(game=easy, rules=rules, seed=1) for rules in (None, Double))
    assert [2 * each for each in plain.rounds[0].totals] == double.rounds[0].totals
    assert {"The aim", "Doubling"} <= dict(double.rulebook).keys()


@pytest.mark.parametrize(
    ("texts", "typed", "index"),
    [
        (["Yes", "No"], "maybe\nN\n", 1),
        (["Bank", "Bust"], "b\n\n", 0),
        (["3", "2", "1"], "1\n", 2),
        (["12", "7"], "1\n7\n", 1),
        (["same", "same"], "2\n", 1),
        (["stay", "quit"], "quit\n", 1),
    ],
)
def test_an_option_is_typed_whole_by_its_start_or_by_its_number(texts, typed, index, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
    assert Terminal(sys.stdout, None).ask_option("Which?", texts) == index


def test_no_stored_file_can_cause_an_import(dicesim_cli, tmp_path, monkeypatch):
    """Each names the Python that lies beside it, which leaves a mark if it is run."""
    for file in CASES.glob("duel.*"):
        shutil.copy(file, tmp_path)
    game = ("--game", "duel.py", "--seed", 1)
    dicesim_cli("play", *game, "--players", "you,steady+Merciful", "--save", "game.json", typed="\n")
    dicesim_cli("match", *game, "-n", 2, "--out", "m.csv")
    tuning = ("--out", "tuned.toml", "--candidates", 1, "--search-games", 20, "--workers", 1, "--force")
    assert dicesim_cli("tune", *game, *tuning).returncode == 0
    for name in ("duel.py", "Duel.py", "tuned.py"):
        (tmp_path / name).write_text("open('mark', 'w')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("dicesim.cli.watch._show", lambda *_, **__: None)

    for opened in (
        ("watch", "game.json"),
        ("report", "m.csv"),
        ("watch", "m.csv", "--where", "throw=0"),
        ("board", "show", "duel.toml"),
    ):
        assert dicesim_cli(*opened).returncode == 0
    for refused in (
        ("play", "--game", "duel.toml"),
        ("match", "--game", "tuned.toml"),
        ("board", "check", "duel.toml"),
        ("play", "game.json"),
        ("watch", "game.json", "--resume"),
        ("watch", "m.csv", "--where", "game=1"),
        ("tune", "duel.toml", *tuning, "--resume"),
        *(("play", "--set", f"rules.name={name}") for name in ("duel", "duel.py", "duel:Duel", "os.system")),
    ):
        result = dicesim_cli(*refused)
        assert (result.returncode, "Give --rules" in result.stderr) == (2, True), refused
    document = json.loads((tmp_path / "game.json").read_text())
    for change in ({"code": {"name": "duel", "file": "duel.py"}}, {"scene": "duel:Duel"}):
        (tmp_path / "forged.json").write_text(json.dumps(document | change))
        assert dicesim_cli("play", "forged.json").returncode == 2
    monkeypatch.chdir(tmp_path)
    assert Games().open_game(tmp_path / "game.json").is_replay
    with pytest.raises(InputError, match="Give `rules=`"):
        Games().new_game({"Game": "duel.toml"})
    assert not (tmp_path / "mark").exists()


def test_a_file_named_like_a_module_of_pythons_is_not_run_by_workers(own, tmp_path):
    own("table.end()")
    for name in ("copy", "signal", "random"):
        (tmp_path / f"{name}.py").write_text("open('ran', 'w')")
    command = [Path(sys.executable).with_name("dicesim"), "board", "check", "mine.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=200)
    assert ("nothing is wrong" in done.stdout, (tmp_path / "ran").exists()) == (True, False)


def test_a_check_fills_in_the_docstring(own, dicesim_cli):
    own("table.end()", rest="Mine.__doc__ = 'Each has {{ life }} lives.'")
    assert "the docstring of Mine cannot be filled in" in dicesim_cli("board", "check", "mine.py").stderr


def test_recorded_words_are_compared(own):
    def ending(word):
        return dicesim.match(20, game=own(f"table.record('end', '{word}')", "table.end()"), **HOW)

    changes = {each.measure: each for each in dicesim.compare(ending("calm"), ending("storm")).changes}
    assert [changes[f"end: {word}"].difference.value for word in ("calm", "storm")] == [-1, 1]


def test_a_round_begins_on_its_new_board_and_tallies_whoever_it_put_out(own, dicesim_cli):
    own(
        "table.use_board(table.round - 1)",
        "table.throw(0)",
        "if table.round == 2: table.totals[1] -= 1; table.order.remove(1); table.end()",
        rest="    def board_count(self): return 2",
    )
    flags = ("--boards", "1,2", "--players", "expert,expert", "--seed", 1)
    said = dicesim_cli("play", "--rules", "mine.py", *flags).stdout
    assert re.findall(r"Round (\d), on board (\d)", said) == [("1", "1"), ("2", "2")]
    assert re.search(r"Blue +-1 ", said)


def test_what_the_rules_print_stays_out_of_the_json(own, dicesim_cli):
    own("print('a note')", "table.end()")
    done = dicesim_cli("play", "--game", "mine.py", "--json")
    assert (json.loads(done.stdout)["winners"], "a note" in done.stderr) == ([0, 1, 2], True)


@pytest.mark.parametrize(("field", "is_told"), [("points", True), ("value", False)])
def test_the_rules_page_explains_points_only_to_a_game_that_has_them(field, is_told, own):
    game = dicesim.play(game=own(f"table.totals[0] = table.throw(0)[0].{field}", "table.end()"), seed=1)
    assert ("Points" in dict(game.rulebook), "Close calls" in dict(game.rulebook)) == (is_told, True)


@pytest.mark.parametrize("winners", [[], [1], [0, 1]])
def test_a_tally_shows_the_latest_notes_and_the_end_marks_each_winner(winners, own):
    file = own(
        "table.notes = ['Oil 0']", "table.throw(0)", "table.notes = ['Oil 30']", f"table.end({winners})"
    )
    game = dicesim.play("steady,steady", game=file, seed=1)
    *_, tally, end = replayed(game)
    assert (tally.is_poster, tally.after.scoreboard.goals) == (True, ("Oil 30",))
    assert [row.name for row in end.result.scores.rows if row.has_won] == [
        game.seats[n].name for n in winners
    ]


def test_a_goal_for_a_recorded_share_cannot_be_over_one(own, dicesim_cli):
    own("table.record('calm', True)", "table.end()")
    done = dicesim_cli("robustness", "--game", "mine.py", "--set", "goals.calm=[50,80]", "--games", 20)
    assert 'the goal "calm" is a share. Give it from 0 to 1' in done.stderr


def test_a_param_is_not_called_unused_when_a_setting_replaces_its_use(tmp_path):
    (tmp_path / "game.toml").write_text(
        'format = 1\nboards = [1]\n[params]\nneed = 200\n[rules]\ntarget = "need"'
    )
    assert dicesim.load_game_file(tmp_path / "game.toml", {"rules.target": 120}).faults == ()
