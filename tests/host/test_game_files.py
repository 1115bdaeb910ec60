"""Reading game files, playing by them, and storing what was played."""

import inspect
import json
import re
from pathlib import Path

import numpy as np
import pytest
import trimesh

import dicesim
from dicesim import DicesimWarning, InputError, load_game_file
from dicesim.host.game_file import game_on
from dicesim.host.setup import Setup
from dicesim.throwing.hands import hand_named
from tests.scenes import part

pytestmark = pytest.mark.usefixtures("quick_aims")

ROOT = Path(__file__).parents[2]
USUAL = load_game_file().rules
NUMBA = {"seed": 1, "engine": "numba"}


@pytest.fixture
def game_file(easy, tmp_path):
    """Writes a game, beside the board easy.toml."""

    def write(text):
        (tmp_path / "easy.toml").write_text(easy.read_text())
        (tmp_path / "game.toml").write_text(f"format = 1\n{text}")
        return tmp_path / "game.toml"

    return write


def test_dice_attack_is_the_default_in_its_file_and_in_the_manual(game_file):
    page = (ROOT / "docs/write-a-game.md").read_text("utf-8")
    manual = re.findall(r"```toml\nformat = 1\n(.*?)```", page, re.S)[0]
    for game in (load_game_file(), load_game_file(game_file(manual))):
        assert (game.name, game.rules) == ("Dice Attack!", USUAL)
        assert game.boards == tuple(map(dicesim.load_board, (1, 2, 3)))
    assert list(vars(USUAL).values()) == [3, 1, 150, None, (50, 100), "leader_first", True, False]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("target = 90\nrounds = 4", "line 5: rules.rounds: .* not both"),
        ("dice = 0", "line 4: rules.dice: 0 is out of range"),
        ("dice = 2.5", "line 4: rules.dice: 2.5 is not a whole number"),
        ("\nrerolls = -1", "line 5: rules.rerolls: -1 is out of range"),
        ("order = 'rotate'", 'line 4: rules.order: .*Did you mean "rotating"'),
        ("fouls = 'perhaps'", "line 4: rules.fouls: .* not true or false"),
        ("reroll = 1", 'line 4: rules.reroll: .*Did you mean "rerolls"'),
        ("board_changes = [60, 60]", "line 4: rules.board_changes: the totals must rise"),
        ("board_changes = []", "line 4: rules.board_changes: board 2 of 2 would never be played"),
        (
            "target = 61\nboard_changes = 60",
            "line 5: rules.board_changes: the game ends at 61, before board 2",
        ),
        ("rounds = 1", "line 4: rules.rounds: one round uses only one board"),
        (
            "target = 99\n[die]\nsides = 4\nfaces = [0, 0, 0, -1]",
            "line 4: rules.target: the game could never end",
        ),
        (
            "rounds = 2\nboard_changes = 108",
            "line 5: rules.board_changes: even perfect throws would not pass",
        ),
        ("[goals]\nplayers = ['you', 'steady']", 'line 5: goals.players: there is no kind of player "you"'),
        ("[die]\nsize = '2 ft'", "line 5: die.size: it is out of range, at 609.6 mm"),
        ("target = 99999\ndice = 1", "line 4: rules.target: even perfect throws"),
        ("[goals]\nmiss_rate = 0.1", "line 5: goals.miss_rate: it is about a throw at one board"),
        (part("lawn", radius=9, thickness=0), "line 2: boards: the file has parts of its own too"),
    ],
)
def test_bad_rules_are_refused_by_line(game_file, rules, message):
    with pytest.raises(InputError, match=f"game.toml, {message}"):
        load_game_file(game_file(f"boards = ['easy.toml', 1]\n[rules]\n{rules}"))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"rules.dice": 13}, "with rules.dice=13: rules.dice: 13 is out of range"),
        ({"rules.target": 80}, r"line \d+, with rules.target=80: rules.board_changes: the game ends at 80"),
        ({"rules.target": 99, "rules.rounds": 3}, "not both"),
        ({"rule.dice": 2}, 'Did you mean "rules"'),
        ({"rules.dice.red": 2}, "Write rules.KEY"),
        ({"rign": 2}, 'Did you mean "ring"'),
        ({"parts.bul.radius": 2}, 'Did you mean "bull"'),
        ({"die.sides": 7}, "with die.sides=7: die.sides: no standard die"),
    ],
)
def test_a_bad_setting_is_named(params, message):
    with pytest.raises(InputError, match=message):
        load_game_file(params=params)


def test_rounds_and_a_target_take_each_others_place():
    fixed = load_game_file(params={"Rules.Rounds": np.int64(4)})
    assert (fixed.rules.target, fixed.rules.rounds) == (None, 4)
    assert load_game_file(fixed, {"rules.target": 150}).rules == USUAL


def test_a_games_tables_and_params_reach_its_boards_whatever_their_units(game_file):
    path = game_file(
        "units = 'cm'\nboards = ['easy.toml', 1]\n[params]\ntimes = 5\nbig = 1\nstrict = 0\n"
        "[rules]\ndice = 'times - 1'\nfouls = 'strict'\n[die]\nsides = 6\nsize = '2 * big'\n"
        "[table]\nmaterial = 'felt'\n[hands.Me]\nplacing = 0.2\n"
    )
    with pytest.warns(DicesimWarning, match='line 5: the param "times" goes unconverted to'):
        game = load_game_file(path, {"ring": 70, "parts.lawn.bonus": 2})
    assert (game.rules.dice, game.rules.fouls) == (4, False)
    shared = {"die.sides": 6, "die.size": 20, "table.material": "felt", "rules.fouls": False}
    assert game.boards == (
        dicesim.load_board(path.with_name("easy.toml"), shared | {"times": 5, "parts.lawn.bonus": 2}),
        dicesim.load_board(1, shared | {"ring": 70}),
    )
    me = hand_named("ME", game.boards[1])
    assert (me.placing, me.heading) == (
        pytest.approx(0.002),
        hand_named("steady", dicesim.load_board(1)).heading,
    )
    assert Setup.of(game, "me,me+tactics").seats[1].kind == "me+tactics"
    assert game_on([2], path, {}).boards == (dicesim.load_board(2, shared),)


def test_a_board_may_come_at_the_most_that_perfect_throws_can_pass(game_file):
    game = load_game_file(game_file("boards = ['easy.toml', 1]\n[rules]\nrounds = 2\nboard_changes = 107"))
    assert game.rules.board_changes == (107,)


def test_doubtful_games_are_warned_of_and_listed_by_the_check(game_file, dicesim_cli):
    path = game_file("boards = ['easy.toml', 'cascade']\n[params]\ntarget = 90\n[rules]\ntarget = 90")
    with pytest.warns(DicesimWarning) as told:
        game = load_game_file(path)
    assert len(told) == 2
    assert [(each.kind, each.line) for each in game.faults] == [("different dice", 2), ("unused param", 4)]
    listed = dicesim_cli("board", "check", path)
    assert (listed.returncode, listed.stdout.count("Warning: "), listed.stderr) == (0, 2, "")


def test_a_listed_board_is_drawn_and_exported_as_its_game_sets_it(game_file, dicesim_cli, tmp_path):
    path = game_file("boards = ['easy.toml', 1]\n[params]\nring = 70")
    assert "with --board: 1 for " in dicesim_cli("board", "show", path).stderr
    assert "2 for Meadow" in dicesim_cli("board", "show", path, "--board", 3).stderr
    dicesim_cli("board", "export", path, "--board", 2, "--out", "listed.stl")
    dicesim_cli("board", "export", 1, "--set", "ring=70", "--out", "alone.stl")
    assert (tmp_path / "listed.stl").read_bytes() == (tmp_path / "alone.stl").read_bytes()


def test_boards_replace_a_games_own_only_if_they_are_given():
    def names(*boards):
        return [board.name for board in dicesim.match(1, None, *boards, game="cascade", **NUMBA).boards]

    assert names((1, 2, 3)) == ["Meadow", "Terraces", "Keep"]
    assert set(names()) == set(names(None)) == {"Cascade"}
    for function in (dicesim.play, dicesim.match):
        assert inspect.signature(function).parameters["boards"].default is None


def test_tactics_after_a_name_are_warned_of():
    with pytest.warns(DicesimWarning, match="is taken as a name"):
        dicesim.play("steady:Bob+tactics,steady", game=load_game_file(1, {"rules.rounds": 1}), **NUMBA)


def test_a_game_and_a_board_are_not_taken_for_each_other(game_file):
    with pytest.raises(InputError, match=r"the game has no board\. Add boards ="):
        load_game_file(game_file("[rules]\nrounds = 2"))
    with pytest.raises(InputError, match=r"`board=` cannot be this GameFile. Give a Board"):
        dicesim.check_board(load_game_file())
    with pytest.raises(InputError, match="the file is a game, with no parts of its own"):
        dicesim.load_board("dice-attack")
    with pytest.raises(InputError, match="is a rule, and no game is played here"):
        dicesim.load_board(1, {"rules.dice": 2})
    with pytest.warns(DicesimWarning, match="give it as `game=`"):
        assert dicesim.play("steady,steady", "cascade", **NUMBA).rules == USUAL


def test_the_loop_follows_the_rules_and_a_saved_game_carries_them(easy, tmp_path):
    path = tmp_path / "pits.toml"
    pit = part("pit", rect=[36, 140], at=[-180, 70], thickness=0, multiplier=0)
    path.write_text(
        f"{easy.read_text()}{pit}repeat = {{ count = 10, step = [40, 0] }}\n"
        "[rules]\ndice = 5\nrounds = 2\nrerolls = 0\nclear_traps = true\n"
        f"[die]\nsides = 20\nfaces = {(faces := [-1, 0, 30, *range(3, 20)])}\n"
    )
    game = dicesim.play("novice,novice", game=path, **NUMBA)
    throws = [event for event in game.events if event.event == "throw"]
    assert (len(game.rounds), len(throws), any(each.is_reroll for each in throws)) == (2, 20, False)
    after = [game.events[game.events.index(each) + 1] for each in throws if each.rest.zone == "pit"]
    assert {event.event for event in after} == {"pick_up"}
    lying = [die for tally in game.rounds for die in tally.dice if die.zone]
    assert {die.zone for die in lying} == {"lawn"}
    assert sum(game.totals) == sum(3 * faces[die.face - 1] for die in lying)

    game.save(tmp_path / "game.json")
    assert json.loads((tmp_path / "game.json").read_text())["kind"] == "dicesim game"
    assert dicesim.load_game(tmp_path / "game.json") == game


def test_the_commands_answer_a_question_about_the_rules(easy, dicesim_cli, tmp_path):
    match = (
        "match",
        "-n",
        20,
        "--set",
        "times=4",
        "--engine",
        "numba",
        "--seed",
        1,
        "--boards",
        easy,
        "--workers",
        1,
    )
    changed = ("--set", "rules.target=120", "--set", "rules.dice=4", "--set", "rules.rerolls=0")
    dicesim_cli(*match, "--out", "old.csv")
    new = json.loads(
        dicesim_cli(*match, *changed, "--seconds-per-throw", 6, "--out", "new.csv", "--json").stdout
    )
    assert (new["rules"]["target"], new["rerolls"]["value"]) == (120, 0)
    assert new["minutes"]["value"] == pytest.approx(new["throws"]["value"] / 10)
    old = json.loads((tmp_path / "old.csv.json").read_text())
    assert (old["game"], old["rules"]["target"]) == ("Dice Attack!", 150)

    report = dicesim_cli("report", "old.csv", "new.csv", "--seconds-per-throw", 60).stdout
    assert "dice 4, rerolls 0, target 120" in report
    assert re.search(rf"rounds a game.*\) +{new['rounds']['value']:.2f} \(", report)
    assert re.search(r"rerolls a game \*.* -\d", report)
    assert re.search(rf"minutes, at 60 s a throw.* {new['throws']['value']:.2f} \(", report)
    assert "minutes are left out" in dicesim_cli("report", "old.csv", "new.csv").stderr
    stored = dicesim.load_match(tmp_path / "new.csv")
    compared = {each.measure: each.first for each in dicesim.compare(stored, stored).changes}
    assert compared["minutes, at 6 s a throw"] == stored.summary().minutes
    assert compared["winning margin"] == stored.summary().margin
    resumed = dicesim_cli(*match, "--seconds-per-throw", 6, "--out", "new.csv", "--resume")
    assert "its dice was 4 and is now 3" in resumed.stderr


def test_a_mesh_die_is_found_beside_its_file_and_stored_with_a_run_and_a_match(game_file, tmp_path):
    trimesh.creation.box([1.6, 1.6, 2]).export(mesh := tmp_path / "brick.stl")
    game = load_game_file(game_file("units = 'cm'\nboards = ['easy.toml']\n[die]\nmesh = 'brick.stl'"))
    [board] = game.boards
    assert board.die.inradius == pytest.approx(0.008)
    mesh.unlink()
    assert load_game_file(game, {"times": 4}).boards[0].die == board.die
    dicesim.throw(board, 3, aim=(0, 0.05), speed=0.8, out=tmp_path / "run.csv", workers=1, **NUMBA)
    dicesim.match(1, game=game, out=tmp_path / "match.csv", workers=1, **NUMBA)
    assert (
        dicesim.load_run(tmp_path / "run.csv").board
        == dicesim.load_match(tmp_path / "match.csv").boards[0]
        == board
    )
    with pytest.raises(InputError, match=r"line 5: die.mesh: .*brick.stl"):
        load_game_file(game.path)


@pytest.mark.parametrize("name", ["cascade", "gold-rush"])
def test_the_example_games_are_short_sound_and_have_goals(name):
    game = load_game_file(name)
    assert len((ROOT / f"boards/games/{name}.toml").read_text().splitlines()) < 100
    assert (dicesim.check_board(name), bool(game.goals.comebacks)) == ([], True)
