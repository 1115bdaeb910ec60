"""Scenarios, odds, dice, bots, saved games and the commands."""

import json
from collections import Counter
from fractions import Fraction
from pathlib import Path
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest

import dicesim
from dicesim import InputError
from dicesim.core import stats
from dicesim.games.diceland import commentary, players, rules
from dicesim.games.diceland.battlefield import Terrain, members
from dicesim.games.diceland.players import GreedyBot
from dicesim.games.diceland.rules import CombatOutcome, CombatResult, as_words, from_words, odds
from dicesim.games.diceland.scenarios import load_scenario, map_of, read_map, shipped_scenarios
from dicesim.games.diceland.scene import DicelandScene
from dicesim.model.dice import d6, read_faces
from tests.games.diceland.positions import position
from tests.viewer.clips import replayed

STORED = Path(__file__).parents[2] / "stored"
MAP = 'format = 1\nname = "Mine"\nmap = """\n. T . F\n H . m .\n"""\n'


def test_our_scenarios_are_drawn_as_they_are_typed():
    assert len(shipped_scenarios()) >= 5
    for name, path in shipped_scenarios().items():
        field = load_scenario(name)
        assert all(row in path.read_text() for row in map_of(field))
        assert read_map("", map_of(field), "").around == field.around


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("H . m", "H . X", 'line 5, column 6: "X" is not a terrain'),
        (" H . m .", "H . m .", "line 5, column 1: this tile is off the hex grid"),
        (" H . m .", " H . m     .", "line 5, column 12: this tile is cut off"),
        (" H . m .", "\tH . m .", "line 5, column 1: .* Use spaces"),
        (" H . m .", " H . m", "line 4: a battlefield cannot have 7 tiles"),
        ("format = 1", "format\xa0= 1", "line 1: .* It has a no-break space"),
        ("name", "nmae", 'line 2: .* Did you mean "name"'),
        ("format = 1", "format = 2", "line 1: .* Upgrade dicesim"),
        ('map = """', 'map = "', "line 3: this is not valid TOML"),
    ],
)
def test_a_faulty_scenario_is_told_by_its_place(tmp_path, old, new, message):
    (tmp_path / "mine.toml").write_text(MAP.replace(old, new))
    with pytest.raises(InputError, match=f"mine.toml, {message}"):
        load_scenario(tmp_path / "mine.toml")


def test_stored_files_of_format_1_open():
    field = load_scenario(STORED / "scenario-1.toml")
    assert (field.name, field.names[6], field.terrain[6]) == ("Mine", "b3", Terrain.MOUNTAINS)
    game, match = (
        dicesim.load_game(STORED / "diceland-1.json"),
        dicesim.load_match(STORED / "diceland-match-1.csv"),
    )
    assert (game.winner, game.soldiers, match.summary().wins) == (1, [2, 3], [6, 0])


def test_the_odds_are_exact():
    assert odds((3,), 2) == {
        CombatResult(CombatOutcome.CASUALTIES, 3, 1, 1): Fraction(1, 6),
        CombatResult(CombatOutcome.CASUALTIES, 3, 2, 0): Fraction(1, 6),
        CombatResult(CombatOutcome.PERFECT, 3, 3, 0): Fraction(1, 6),
        CombatResult(CombatOutcome.REPELLED, 3, 2, 2): Fraction(1, 2),
    }
    game = position({"a1": 2, "b1": 4}, {"a2": 3})
    kill, _, repelled = commentary.odds_in_brief(game, from_words(game.field, "attack a1+b1 a2"))
    # It falls to a 3 or a 4 on either die. With 5s and 6s alone there is no way but to be repelled.
    assert (kill, repelled >= 1 / 9) == (pytest.approx(1 - (4 / 6) ** 2), True)


def test_the_search_takes_each_roll_at_its_exact_chance():
    game = position({"a1": 2, "b1": 4}, {"a2": 3, "b5": 1})
    found = Counter()
    for after, chance in players._after_the_roll(
        rules.apply(game, from_words(game.field, "attack a1+b1 a2"))
    ):
        found[after.strength(1)[1] - 1] += chance
    wanted = Counter()
    for combat_result, chance in odds((2, 4), 3).items():
        wanted[combat_result.defender] += float(chance)
    assert found == pytest.approx(wanted)


@pytest.mark.parametrize("engine", ["pybullet", "numba"])
def test_thrown_dice_are_read_as_they_lie_and_are_fair(engine):
    for seed in range(26, 100):  # until a die is cocked, as one is in a sixth of games
        steps = dicesim.play_diceland("random,random", tiles=36, seed=seed, engine=engine).steps
        rolls = [step for step in steps if step.handfuls]
        if any(0 in each.faces for step in rolls for each in step.handfuls):
            break
    faces = np.concatenate([np.ravel(step.action.faces) for step in rolls])
    ends = np.array(
        [track.orientation[-1] for step in rolls for each in step.handfuls for track in each.tracks]
    )
    shown, cocked = read_faces(d6(), ends)
    assert shown[~cocked].tolist() == faces.tolist()
    assert len(ends) == len(faces) + cocked.sum() > len(faces) > 80
    assert stats.fairness(np.bincount(faces)[1:]) > 0.01


def choice(bot, game, nodes=300):
    turn = SimpleNamespace(
        rules=SimpleNamespace(state=game, nodes=nodes), options=rules.choices(game), random=Random(1)
    )
    return as_words(game.field, bot().choose(turn))


def test_greedy_takes_the_best_attack_and_strong_sees_the_end_coming():
    game = position({"a1": 1, "a4": 5, "b4": 4}, {"a2": 6, "a5": 4})
    assert choice(GreedyBot, game) == "attack a4+b4 a5"
    # Staying would let the other end the game, a soldier ahead.
    game = position({"a1": 6}, {"a3": 1, "b5": 1})
    assert choice(GreedyBot, game) == "stay"
    assert choice(players.StrongBot, game) == "move a1 a2"


def test_the_strong_bot_keeps_to_its_nodes(monkeypatch):
    judged, evaluate = [], players.evaluate
    monkeypatch.setattr(players, "evaluate", lambda game: judged.append(game) or evaluate(game))
    game = position({"a1": 3, "a4": 5, "b4": 4, "b2": 6}, {"a2": 6, "a5": 4, "b1": 2, "b3": 5})
    choice(players.StrongBot, game, 90)
    assert len(judged) == 90


def test_each_bot_beats_the_one_below():
    assert dicesim.match_diceland(100, "greedy,random", tiles=36, seed=1).summary().wins[0] >= 90
    assert dicesim.match_diceland(20, "greedy,strong", nodes=80, seed=1, workers=1).summary().wins[1] >= 14


def test_a_match_changes_seats_is_stored_and_is_reported(tmp_path, dicesim_cli):
    match = dicesim.match_diceland(
        300, "greedy,random", tiles=8, seed=1, workers=1, out=tmp_path / "here.csv"
    )
    options = ("--players", "greedy,random", "--tiles", 8, "--seed", 1, "--out", "m.csv", "--json")
    printed = json.loads(dicesim_cli("diceland", "match", "-n", 300, *options).stdout)
    assert (printed["wins"], sum(printed["wins"])) == (match.summary().wins, 300)
    assert (tmp_path / "m.csv").read_text() == (tmp_path / "here.csv").read_text()
    for number, seats in enumerate(("greedy,random", "random,greedy")):
        game = dicesim.play_diceland(
            seats, tiles=8, dice="random", seed=int(match.columns["game_seed"][number])
        )
        assert game.winner ^ number == match.columns["winner"][number]
        assert game.soldiers[number] == match.columns["soldiers_0"][number]
    dicesim.report(dicesim.load_match(tmp_path / "m.csv"), tmp_path / "m.html")
    assert f"{printed['wins'][0] / 300:.1%}" in (tmp_path / "m.html").read_text(encoding="utf-8")
    compared = {each.measure: each.first for each in dicesim.compare(match, match).changes}
    assert [compared[f"won by player {player}"].count for player in (0, 1)] == printed["wins"]


def test_a_game_on_thrown_dice_is_told_saved_and_replayed(dicesim_cli, tmp_path):
    told = dicesim_cli("diceland", "play", "--tiles", 8, "--seed", 1, "--save", "game.json").stdout
    game = dicesim.load_game(tmp_path / "game.json")
    assert game.actions == dicesim.play_diceland(tiles=8, seed=1).actions
    assert f"{game.seats[game.winner].name} wins" in told.splitlines()[-1]
    for step in (step for step in game.steps if step.before.phase == rules.Phase.ROLL):
        ends = np.array([track.orientation[-1] for track in step.handfuls[-1].tracks])
        assert read_faces(d6(), ends)[0][-1] in step.action.faces

    clips, last = replayed(game), game.steps[-1].after
    shown = {tuple(die.position[:2].round(6)): die for die in clips[-1].dice_at(9)}
    for tile in members(last.own | last.foe):
        die = shown.pop(tuple(DicelandScene(last.field).centres[tile].round(6)))
        assert read_faces(d6(), die.orientation[None])[0] == last.values[tile]
        assert die.color == game.seats[last.tiles_of(1) >> tile & 1].color
    assert (len(shown), clips[-1].after.caption) == (4, told.splitlines()[-1])

    document = json.loads((tmp_path / "game.json").read_text())
    first = [event["event"] for event in document["events"]].index("answer")
    document["events"][first + 1] = document["events"][first]
    (tmp_path / "game.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match=r"is damaged .*illegal action: .* is taken"):
        dicesim.load_game(tmp_path / "game.json")


def test_a_person_plays_by_typing_and_is_told_why_not(dicesim_cli):
    placings = "".join(
        f"{value} {tile}\n" for tile in load_scenario("skirmish").names for value in range(1, 7)
    )
    typed = "?\ndance\n6 z9\n" + placings + "stay\n" + "1\n" * 200
    options = ("--players", "you:Ann,random", "--scenario", "skirmish", "--no-terrain", "--seed", 2)
    result = dicesim_cli("diceland", "play", *options, typed=typed)
    assert (result.returncode, " wins, " in result.stdout, "town" in result.stdout) == (0, True, False)
    assert all(
        words in result.stdout
        for words in ("Type it like", 'no tile "z9"', "is taken", "compulsory", "is repelled")
    )


def test_a_fight_is_told_in_sentences():
    steps = dicesim.load_game(STORED / "diceland-1.json").steps
    assert [commentary.describe_step(step, ["Ann", "Bo"]) for step in (steps[9], steps[11], steps[17])] == [
        "Ann attacks the 5 on a3 with the 4 on a4 and the 5 on b3.",
        "Ann takes the 4 for the soldier on a4. Perfect: the defender drops to 1.",
        "Ann rolls 1. Casualties: the attacker drops to 1 and the defender drops to 5.",
    ]
