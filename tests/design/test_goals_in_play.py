"""A game's goals mean in `tune`, its sweeps and `robustness` just what they mean in its matches."""

import json
import re
from dataclasses import asdict
from pathlib import Path

import pytest

import dicesim
from dicesim import DicesimWarning, InputError
from dicesim.design.goals import goals_of
from dicesim.design.robustness import conditions_for
from tests.scenes import part

pytestmark = pytest.mark.usefixtures("quick_aims")

HOW = {"seed": 1, "workers": 1, "accuracy": "fast"}
FLAGS = ("--seed", 1, "--workers", 1, "--accuracy", "fast")
BLIND = 'players = "steady+blind,steady+blind"\n'
RULES = "[rules]\nrounds = 2\ndice = 2\nrerolls = 0\n"
LUCK = """\
import dicesim
class Luck(dicesim.Rules):
    odds: int = 0
    def round(self, table):
        table.record("won", table.random.random() < self.odds / 100)
        table.end()
"""


@pytest.fixture(autouse=True)
def write(easy, tmp_path, monkeypatch):
    """Writes game.toml in the current folder, as the easy board unless it lists boards."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("dicesim.design.robustness.conditions_for", lambda boards: conditions_for(boards)[:1])
    plain = easy.read_text().replace("times = 3", "times = { value = 3, choices = [3, 4] }")
    Path("easy.toml").write_text(plain)
    spot = part("spot", radius=25, at=[0, 40], on="lawn", thickness=0, multiplier=9)
    Path("spot.toml").write_text(plain.replace("Easy", "Spot") + spot)

    def write(text, board="easy.toml"):
        head = "format = 1\n" if text.startswith("boards") else Path(board).read_text()
        Path("game.toml").write_text(head + text)
        return "game.toml"

    return write


def swept(game, **how):
    return dicesim.sweep(game, "times", values=[3], search_games=20, throws=100, **HOW | how).measured[3]


def throws_of(game, players=None):
    return dicesim.match(20, players, game=game, **HOW).summary().distinct_boards[0].throws


def test_dice_that_crowd_a_zone_are_counted_as_a_match_counts_them(write):
    goals = "[goals]\nshare.spot = [0.5, 1]\nmiss_rate = [0.4, 1]\n" + BLIND
    game = write("[rules]\nrounds = 1\ndice = 6\nrerolls = 0\n" + goals, "spot.toml")
    played = throws_of(game)
    told = {"mean points": played.mean_points, "miss rate": played.missed}
    told |= {f"share of {each.zone}": each.share for each in played.zones}
    for found in swept(game), dicesim.robustness(game, games=20, **HOW).measured["as in the file"]:
        assert {name: found[name] for name in told} == told
    alone = swept("spot.toml")
    assert told["share of spot"].high < 0.5 < alone["share of spot"].low
    assert alone["miss rate"].high < 0.4 < told["miss rate"].low
    tuning = dicesim.tune(game, "t.toml", search_games=20, candidates=1, **HOW)
    assert tuning.verdicts == {"share of spot": "NOT reached", "miss rate": "reached"}
    assert (tuning.changes, [len(each["x_mm"]) >= 240 for each in tuning.throws]) == ([], [True, True])


def test_the_hand_of_the_goals_plays_the_games_and_the_match(write):
    game = write("[rules]\nrounds = 1\ndice = 1\n[goals]\nhand = 'novice'\nmiss_rate = 0.2\n")
    assert [seat.kind for seat in dicesim.match(1, game=game, **HOW).settings.seats] == ["novice"] * 3
    assert swept(game)["miss rate"] == throws_of(game, "novice,novice,novice").missed
    game = write(f"{RULES}[goals]\n{BLIND}")
    assert swept(game, hand="expert")["miss rate"] == throws_of(game, "expert+blind,expert+blind").missed


def test_the_skill_gap_is_between_a_match_of_experts_and_one_of_novices(write):
    game = write(f"{RULES}[goals]\n{BLIND}skill_gap = [1, 9]\n")
    good, bad = (throws_of(game, [f"{hand}+blind"] * 2).mean_points for hand in ("expert", "novice"))
    gap = swept(game)["skill gap"]
    assert (gap.value, gap.margin > bad.margin / 2) == (good.value - bad.value, True)


def test_what_only_single_throws_follow_is_warned_of_in_a_game(write):
    game = write(f"{RULES}[goals]\n{BLIND}hand = 'expert'\naim = [900, 70]\nspeed = 0.1\n")
    with pytest.warns(DicesimWarning, match="measured in games, which do not use their aim, speed, hand"):
        assert swept(game)["miss rate"] == throws_of(game).missed


def test_the_rule_of_fouls_alone_leaves_a_board_to_single_throws(write):
    game = write("[rules]\nFouls = false\n[goals]\naim = [0, 70]\nspeed = 0.8\nmiss_rate = 0\n")
    run = dicesim.throw(game, 100, aim=(0, 0.07), speed=0.8, **HOW).summary()
    found = swept(game)
    assert (found["miss rate"], "rounds" in found) == (run.missed, False)


def test_each_listed_board_has_its_own_figures(write):
    goals = (
        "board_played = [0.9, 1]\nshare.lawn = [0.1, 1]\nshare.spot = 0.5\nmiss_rate.3 = 0\nrarest_zone = 0\n"
    )
    rules = "[rules]\ndice = 1\nrounds = 3\nboard_changes = [5, 45]\n"
    game = write(f'boards = ["easy.toml", "easy.toml", "spot.toml"]\n{rules}[goals]\n{BLIND}{goals}')
    first, last = dicesim.match(20, game=game, **HOW).summary().distinct_boards
    lawn, spot = (each.share for each in last.throws.zones)
    found = swept(game)
    assert {goal.measure: found[goal.measure] for goal in goals_of(dicesim.load_game_file(game))} == {
        "board 1 played": first.played,
        "board 3 played": last.played,
        "rarest zone": min(lawn, spot, key=lambda share: share.value),
        "share of lawn on board 1": first.throws.zones[0].share,
        "share of lawn on board 3": lawn,
        "share of spot on board 3": spot,
        "miss rate on board 3": last.throws.missed,
    }
    assert 0 < last.played.value < 1
    never = swept(dicesim.load_game_file(game, {"rules.board_changes": [5, 71]}))
    assert (never["board 3 played"].value, never["rarest zone"].low) == (0, 0)
    assert asdict(never["miss rate on board 3"]) == {"value": 0, "low": 0, "high": 1, "count": 0}


@pytest.mark.parametrize(
    ("goal", "message"),
    [
        ("mean_points = 7", r"line 4: goals.mean_points: .* as in mean_points.2 = \[7, 7\]"),
        ("board_played.3 = 1", "line 4: goals.board_played.3: no board has that number. Use one of: 1, 2"),
        ("board_played = [90, 100]", "line 4: goals.board_played.*a number from 0 to 1"),
        ("miss_rate.1 = 20", "line 4: goals.miss_rate.1.*a number from 0 to 1"),
        ("share.spit = 0.1", 'line 4: goals.share.spit: no zone has that name. Did you mean "spot"'),
    ],
)
def test_a_goal_for_a_board_that_is_not_there_is_refused(write, goal, message):
    with pytest.raises(InputError, match=message):
        dicesim.load_game_file(write(f'boards = ["easy.toml", "spot.toml"]\n[goals]\n{goal}'))


@pytest.mark.parametrize("name", ["arena", "siege", "bounce"])
def test_handfuls_and_flicks_are_counted_as_in_a_match_and_a_shared_win_has_no_margin(name):
    game = dicesim.load_game_file(name, {"goals.players": ["steady+blind"] * 2, "goals.miss_rate": 0})
    found = dicesim.sweep(game, "table.material", values=["wood"], search_games=20, **HOW).measured["wood"]
    same = dicesim.load_game_file(game, {"table.material": "wood"})
    summary = dicesim.match(20, game=same, **HOW).summary()
    assert found["miss rate"] == summary.distinct_boards[0].throws.missed
    of_a_contest = {"margin", "comebacks", "first player wins", "lead changes"}
    assert (summary.is_a_contest, "ties" in found) == (name != "bounce", name == "bounce")
    assert of_a_contest & set(found) == (of_a_contest if summary.is_a_contest else set())


def test_a_match_shows_the_goals_that_its_players_can_judge(write, dicesim_cli):
    game = write(f"{RULES}[goals]\n{BLIND}rounds = 2\nmiss_rate = [0.9, 1]\nexpert_wins = [0.6, 1]\n")
    command = ("match", "--game", game, "-n", 20, *FLAGS)
    text = dicesim_cli(*command).stdout
    assert re.search(r"\nrounds +2.00 +2.00 \(exact\) +reached\n", text)
    assert re.search(r"\nexpert wins +60.0% to 100.0% +needs other players\n", text)
    told = json.loads(dicesim_cli(*command, "--json").stdout)
    missed = told["distinct_boards"][0]["throws"]["missed"]
    assert told["goals"]["miss rate"] == {"wanted": [0.9, 1], "measured": missed, "verdict": "NOT reached"}
    for other in (("--players", "novice+blind,steady+blind"), ("--boards", "spot.toml")):
        assert "goals" not in json.loads(dicesim_cli(*command, "--json", *other).stdout)
    slip = dicesim_cli(*command, "--set", "goals.busts=1")
    assert (slip.returncode, "goals are not shown, as no game recorded a number" in slip.stderr) == (0, True)


def tuned_luck(write, odds, goal, **how):
    Path("game.py").write_text(LUCK)
    params = f"[params]\nodds = {{ value = {odds[0]}, choices = {odds} }}\n"
    write(f'boards = ["easy.toml"]\n{params}[rules]\nodds = "odds"\n[goals]\nwon = {goal}\n')
    return dicesim.tune("game.py", "t.toml", search_games=20, overwrite=True, **HOW | how)


def test_the_check_plays_on_until_it_is_sure_and_luck_at_the_edge_is_not_enough(write):
    def checked(odds, **how):
        tuning = tuned_luck(write, [odds, 0], [0.5, 1], candidates=1, **how)
        [won] = (change.second for change in tuning.game_changes if change.measure == "won")
        return tuning.verdicts["won"], round(won.count / won.value), won.value > 0.5

    assert checked(100) == ("reached", 20, True)
    verdict, games, _ = checked(68)
    assert (verdict, 20 < games <= 160) == ("reached", True)
    assert ("within sampling error", 160, True) in [checked(50, seed=seed) for seed in (1, 2, 3)]


def test_a_search_does_not_stop_at_a_candidate_that_met_the_goal_by_luck(write):
    tuning = tuned_luck(write, [88, 100], [0.9, 1])
    lucky = dicesim.match(20, game="game.py", **HOW).summary().measures["won"]
    assert (lucky.value >= 0.95, tuning.params, tuning.reached) == (True, {"odds": 100}, True)
