"""Tuning and sweeping whole games."""

import json
import re
from dataclasses import asdict

import pytest

import dicesim
from dicesim import InputError
from dicesim.design.robustness import conditions_for

pytestmark = pytest.mark.usefixtures("quick_aims")

GAME = """\
format = 1
boards = ["easy.toml"]

[params]
goal = { value = 40, choices = [40, 160, 90000] }  # a comment to keep
times = { value = 3, choices = [0, 3] }

[rules]
dice = 2
target = "goal"

[goals]
rounds = [3.5, 5.5]
players = "steady+blind,steady+blind"
"""
BLIND = "steady+blind,steady+blind"
QUICK = {"search_games": 20, "seed": 1, "workers": 1, "accuracy": "fast"}


@pytest.fixture
def game(easy, tmp_path):
    (tmp_path / "easy.toml").write_text(easy.read_text())
    (tmp_path / "game.toml").write_text(GAME)
    return tmp_path / "game.toml"


def ends(*estimates):
    return [(each.low, each.value, each.high) for each in estimates]


def test_a_rule_is_tuned_to_a_games_goal_and_the_file_works_from_another_folder(game, tmp_path):
    (out := tmp_path / "elsewhere" / "tuned.toml").parent.mkdir()
    given = dicesim.load_game_file(game, {"rules.rerolls": 0})
    tuning = dicesim.tune(given, out, **QUICK)
    assert (tuning.params, tuning.verdicts) == ({"goal": 160, "times": 3}, {"rounds": "reached"})
    assert all("never end" in each.reason for each in tuning.candidates if not each.values["times"])
    [winner] = (each for each in tuning.candidates if each.values == tuning.params)
    match = dicesim.match(winner.games, game=out, seed=1, engine="numba", accuracy="fast", workers=1)
    assert winner.measured == {"rounds": match.summary().rounds.value}
    assert (match.settings.rules.rerolls, "# a comment to keep" in out.read_text()) == (0, True)
    assert ({change.measure for change in tuning.game_changes} > {"rounds", "margin"}, tuning.match) == (
        True,
        [],
    )
    dicesim.report(tuning, tmp_path / "tuned.html")
    assert "In fresh games" in (tmp_path / "tuned.html").read_text(encoding="utf-8")

    (tmp_path / "easy.toml").write_text((tmp_path / "easy.toml").read_text().replace("400", "390"))
    out.with_name("easy.toml").unlink()  # the copy, which would now be in the way
    with pytest.raises(InputError, match="its listed_boards setting differs"):
        dicesim.tune(dicesim.load_game_file(game, given.params), out, resume=True, overwrite=True, **QUICK)


def test_what_the_rules_fix_is_exact_and_what_only_chance_fixed_is_not(game, tmp_path):
    # Every face is worth the same, so many games are tied, and have a round more to break the tie.
    fixed = dicesim.load_game_file(game, {"rules.rounds": "goal / 10", "die.sides": 6, "die.faces": [1] * 6})
    tuning = dicesim.tune(fixed, tmp_path / "t.toml", candidates=1, **QUICK)
    [rounds] = (change for change in tuning.game_changes if change.measure == "rounds")
    assert ends(rounds.first, rounds.second, rounds.difference) == [(4, 4, 4), (4, 4, 4), (0, 0, 0)]
    assert rounds.second.formatted() == "4.00 (exact)"

    contest = dicesim.load_game_file(game, {"rules.rounds": "goal / 10"})
    one = dicesim.sweep(contest, "goal", values=[10], **QUICK).measured[10]
    assert [one[name].high for name in ("rounds", "comebacks", "lead changes")] == [1, 0, 0]
    # Faces so far apart, and so many dice, that no game is tied.
    quick = dicesim.load_game_file(game, {"die.faces": [3**n % 997 for n in range(12)], "rules.dice": 4})
    short = dicesim.sweep(quick, "goal", values=[1], **QUICK).measured[1]["rounds"]
    assert (short.low, short.value, short.high > 1.3) == (1, 1, True)


def test_a_game_that_is_often_given_up_is_not_measured(game):
    # A speck of a zone, which a wild hand hardly ever finds.
    wild = {"parts.lawn.rect": [1, 1], "hands.steady.heading": 40, "rules.dice": 1, "rules.rerolls": 0}
    with pytest.raises(InputError, match=r"may never end: \d+ of 20 games had to be given up"):
        dicesim.sweep(dicesim.load_game_file(game, wild), "goal", values=[160], **QUICK)


def test_a_match_has_the_same_exact_figures(game):
    fixed = dicesim.load_game_file(game, {"rules.rounds": "goal / 10", "rules.rerolls": 0})
    match = dicesim.match(5, game=fixed, seed=1, workers=1)
    assert ends(match.summary().rounds, match.summary().rerolls) == [(4, 4, 4), (0, 0, 0)]
    assert ends(dicesim.compare(match, match).changes[0].difference) == [(0, 0, 0)]


def test_single_throws_follow_a_rule_of_fouls_that_is_set(easy):
    # Rolled from the very front, most dice land beyond the launch zone.
    roll = {"goals.style": "roll", "goals.start": [0, -30], "goals.aim": [0, 70], "goals.speed": 0.8}
    given = dicesim.load_game_file(easy, roll | {"times": 12})
    swept = dicesim.sweep(given, "rules.fouls", values=["true", "false"], throws=100, **QUICK).measured
    assert swept["true"]["mean points"].high < swept["false"]["mean points"].low


def test_a_sweep_of_a_rule_plays_games_and_skips_what_is_impossible(easy, dicesim_cli, tmp_path):
    options = ("--search-games", 20, "--seed", 1, "--workers", 1, "--set", "goals.expert_wins=0.9", "--json")
    options += ("--set", f"goals.players={BLIND}")
    result = json.loads(
        dicesim_cli("tune", easy, "--sweep", "rules.dice=0,1,3", "--set", "times=12", *options).stdout
    )
    few, many = (row["measures"] for row in result["values"])
    assert few["rounds"]["low"] > many["rounds"]["high"]
    board = dicesim.load_board(easy, {"times": 12})
    duel = dicesim.match(20, "expert,novice", board, seed=1, engine="numba", workers=1).summary()
    usual = dicesim.match(20, BLIND, board, seed=1, workers=1).summary().distinct_boards[0].throws
    assert many["expert wins"]["value"] == duel.wins[0].value
    assert many["mean points"] == asdict(usual.mean_points)
    assert [each["value"] for each in result["impossible"]] == [0]
    assert (tmp_path / "rules.dice.html").exists()


def test_a_sweep_takes_words_and_warns_if_they_change_nothing(easy, dicesim_cli):
    options = ("--search-games", 20, "--seed", 1, "--workers", 1, "--set", "times=12")
    options += ("--set", f"goals.players={BLIND}")
    result = dicesim_cli("tune", easy, "--sweep", "rules.clear_traps=true,false,maybe", *options)
    assert [line.split()[0] for line in result.stdout.splitlines()[-3:]] == ["true", "false", "Not"]
    assert "gave the same figures" in result.stderr
    assert "is not a number" in dicesim_cli("tune", easy, "--sweep", "times=few", *options).stderr


def test_a_listed_board_is_never_replaced_nor_its_setting_lost(game, tmp_path):
    with pytest.raises(InputError, match="never replaced"):
        dicesim.tune(game, tmp_path / "easy.toml", overwrite=True)
    with pytest.raises(InputError, match="could not keep it"):
        dicesim.tune(dicesim.load_game_file(game, {"parts.lawn.bonus": 1}), tmp_path / "t.toml")


RULES = """\
import dicesim
class Luck(dicesim.Rules):
    risk: int = 1
    def round(self, table):
        busted = table.random.random() < self.risk / 10
        table.record("busted", busted)
        table.record("Ending", "Gone bust" if busted else "safe" if self.risk < 99 else "freak")
        table.end()
"""
FLAGS = ("--rules", "luck.py", "--seed", 1, "--workers", 1, "--throws", 100)


@pytest.fixture
def luck(easy, tmp_path, monkeypatch):
    """Writes luck.py, and luck.toml with these goals."""
    monkeypatch.setattr("dicesim.design.robustness.conditions_for", lambda boards: conditions_for(boards)[:1])

    def write(goals):
        (tmp_path / "easy.toml").write_text(easy.read_text())
        (tmp_path / "luck.py").write_text(RULES)
        (tmp_path / "luck.toml").write_text(
            'format = 1\nboards = ["easy.toml"]\n[params]\nrisk = { value = 1, min = 0, max = 10 }\n'
            f'[rules]\nrisk = "risk"\n[goals]\n{goals}\n'
        )
        return tmp_path / "luck.py"

    return write


def test_what_is_recorded_as_true_or_false_is_printed_as_a_percentage(luck, dicesim_cli, tmp_path):
    luck("busted = [0.9, 1]")
    swept = dicesim_cli("tune", "luck.toml", "--sweep", "risk=0,10", "--search-games", 20, *FLAGS).stdout
    assert re.findall(r"(\S+) ±\S+$", swept, re.MULTILINE) == ["0.0%", "100.0%"]
    tuned = dicesim_cli("tune", "luck.toml", "--out", "t.toml", "--search-games", 20, *FLAGS).stdout
    assert re.search(r"busted .*%\) +90.0% to 100.0% +reached", tuned)
    tried = dicesim_cli("robustness", "luck.toml", "--set", "risk=10", "--games", 40, *FLAGS).stdout
    assert re.search(r"busted +100.0% ±\S+% +100.0% +100.0%", tried)
    assert re.search(r"busted +90.0% to 100.0% +yes +1 of 1 +100.0%", tried)


def test_the_share_of_a_recorded_word_is_a_goal(luck, tmp_path):
    game = dicesim.load_game_file(luck("ending.gone_bust = [0.45, 0.75]"), {"goals.ending.freak": 0})
    tuning = dicesim.tune(game, tmp_path / "t.toml", **QUICK | {"search_games": 120, "candidates": 9})
    assert tuning.verdicts == {"ending: gone_bust": "reached", "ending: freak": "reached"}
    found = {change.measure: change.second for change in tuning.game_changes}
    assert (tuning.params["risk"] in (5, 6, 7), found["ending: gone_bust"]) == (True, found["busted"])
    assert dicesim.load_game_file(tmp_path / "t.toml", rules=tmp_path / "luck.py").goals == game.goals


@pytest.mark.parametrize(
    ("goal", "message"),
    [
        ("ending.saef = 0.5", r'recorded "saef" for "ending", which \[goals\] names. Did you mean "safe"'),
        ("ending.crash = 0.5", "Use one of: Gone bust, safe."),
        ("endng.safe = 0.5", 'a word for "endng".* Did you mean "ending"'),
        ("ending = 0.5", 'It is a word, so write, say: ending."Gone bust" = '),
        ("busted.yes = 0.5", "It is a number, so write, say: busted = "),
        ("ending.safe = [10, 30]", "line 8: goals.ending.safe.*a number from 0 to 1"),
        ("busted = [1, 2, 3]", "line 8: goals.busted.*is not a pair"),
    ],
)
def test_a_mistake_in_the_goal_for_a_word_is_named(luck, goal, message):
    with pytest.raises(InputError, match=message):
        dicesim.sweep(luck(goal), "risk", values=[5], **QUICK)


def test_a_word_that_the_rules_build_may_be_too_rare_to_be_seen(luck):
    python = luck('ending."risk 6" = 0.5')
    python.write_text(RULES.replace('"Gone bust" if', 'f"risk {self.risk}" if'))
    swept = dicesim.sweep(python, "risk", values=[5, 6], **QUICK).measured
    assert [each["ending: risk 6"].value > 0 for each in swept.values()] == [False, True]
