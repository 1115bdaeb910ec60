"""Games whose rules a user has written, in the window, in its menus and in films."""

from pathlib import Path

import pytest
from PIL import Image

import dicesim
from tests.viewer.clips import clips_of, replayed
from tests.viewer.gltf.reading import Glb, assert_shows
from tests.viewer.user import playing

pytestmark = pytest.mark.usefixtures("quick_aims")

GREED = '''
import dicesim


class Greed(dicesim.Rules):
    """Throw as many dice as you dare. The first to bank {{ target }} wins, and an eighth of a pot counts."""

    seats = range(1, 5)
    target: int = 8
    last_round: int = 99

    def round(self, table):
        table.notes, table.milestones = [f"Playing to {self.target}"], [self.target]
        for player in table.players:
            self.player = player
            self.turn(table, player)
        if max(table.totals) >= self.target:
            table.end()
        if table.round == self.last_round:
            table.end([])

    def turn(self, table, player):
        while table.throw(player)[0].zone:
            answer = table.ask(player, "What now?", ["Bank", "Throw again", "Give up"])
            if answer == "Bank":
                table.totals = self.scores(table)
            if answer != "Throw again":
                break
        else:
            table.say(f"{table.names[player]} busts!")
        table.take(*table.dice)

    def scores(self, table):
        pot = sum(die.points for die in table.dice) / 8
        return [total + pot * (player == self.player) for player, total in enumerate(table.totals)]
'''
# A bot that needs no search for its aim.
STRAIGHT = """
class Straight(dicesim.Bot):
    def aim(self, turn):
        return dicesim.Aim("flick", (0, 0.07), 0.8)
"""
QUIZ = """
import dicesim


class Quiz(dicesim.Rules):
    seats = range(1, 2)

    def round(self, table):
        table.say(f"It is {table.ask(0, 'Which?', range(100, 130))}.")
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, easy):
    """The current one, which has the games' files. New games get the seed 2."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DICESIM_SAVES", str(tmp_path / "saves"))
    monkeypatch.setattr("dicesim.host.setup.choose_seed", lambda seed: 2 if seed is None else seed)
    Path("easy.toml").write_text(easy.read_text())
    for name, python in (("Greed", GREED), ("Quiz", QUIZ)):
        text = f'format = 1\nname = "{name}"\nboards = ["easy.toml"]\n[rules]\nname = "{name}"\n'
        Path(f"{name.lower()}.py").write_text(python)
        Path(f"{name.lower()}.toml").write_text(text)


@pytest.fixture
def shown(watch):
    def game(players, file="greed.py", **rules):
        settings = (f"--set=rules.{name}={value}" for name, value in rules.items())
        return watch("watch", "--game", file, "--players", players, "--engine", "numba", *settings)

    return game


def with_its_python(shown):
    """Its menus have the rules that the command named."""
    return playing(shown.game, library=shown.games)


def throw(user):
    user.ready_to_aim()
    user.key("Return")
    return user.until(lambda frame: frame.buttons)


def scores_in(scoreboard):
    return [(each.total, each.round_points) for each in scoreboard.standings]


def test_its_captions_and_its_scoreboard_follow_the_play_and_are_the_same_in_a_replay(shown):
    clips = clips_of(shown("steady,steady").source)
    game = dicesim.play("steady,steady", game="greed.py", engine="numba")
    assert [clip.after for clip in replayed(game)] == [clip.after for clip in clips]
    red, blue, *_ = (event.rest for event in game.events if event.event == "throw")
    first, second = red.points / 8, blue.points / 8
    assert first % 1, "a fraction"
    told = [(clip.after.caption, scores_in(clip.after.scoreboard)) for clip in clips if clip.after.caption]
    assert told[1:5] == [
        (f"Red's die shows {red.face} on the lawn, and scores {red.points} points.", [(0, first), (0, 0)]),
        ("What now? Red: Bank", [(0, first), (0, 0)]),
        (
            f"Blue's die shows {blue.face} on the lawn, and scores {blue.points} points.",
            [(first, 0), (0, second)],
        ),
        ("What now? Blue: Bank", [(first, 0), (0, second)]),
    ]
    tally = next(clip for clip in clips if clip.is_poster).after
    assert tally.caption.endswith(f" with {round(max(first, second), 2):g} points.")
    assert [each.tally for each in tally.scoreboard.standings] == [
        f"+{round(n, 2):g}" for n in (first, second)
    ]
    assert (tally.scoreboard.goals, tally.scoreboard.milestones) == (("Playing to 8",), (8,))
    result, [winner] = clips[-1].result, game.winners
    assert result.winner == f"{game.seats[winner].name} wins"
    assert [row.total for row in result.scores.rows] == [
        f"{round(total, 2):g}" for total in sorted(game.totals, reverse=True)
    ]


def test_what_the_rules_say_is_a_caption_over_the_dice_that_it_is_about(shown):
    clips = clips_of(shown("novice,novice", target=60).source)
    busts = [clip for clip in clips if clip.after.caption.endswith(" busts!")]
    assert {len(clip.dice) for clip in busts if clip.after.label} == {1}


def test_a_solo_game_is_answered_by_mouse_and_by_keys_and_won(dense_screen, shown):
    with playing(shown("you", target=1).game) as user:
        frame = throw(user)
        assert (frame.caption, frame.buttons) == ("Red: What now?", ("Bank", "Throw again", "Give up"))
        assert user.key("y", "n").buttons == frame.buttons
        assert set(dict(user.key("h").keys)) & {"Up  Down", "Enter", "Y  N"} == {"Up  Down", "Enter"}
        user.key("h")
        user.press_button(1)
        assert len(throw(user).dice) == 2
        assert [user.key(name).picked_button for name in ("Up", "Down", "Down", "Down")] == [2, 0, 1, 2]
        user.key("Return")
        assert scores_in(user.ready_to_aim().scoreboard) == [(0, 0)], "it gave up"
        throw(user)
        user.press_button(1)
        [(_, pot)] = scores_in(throw(user).scoreboard)
        user.key("Return")
        menu = user.until(lambda frame: frame.menu, seconds=1).menu
    points = f"{round(pot, 2):g}"
    assert (menu.title, menu.subtitle) == ("Red wins", f"With {points} points")
    assert [(row.rounds, row.total) for row in menu.table.rows] == [(("0", points), points)]


def test_thirty_options_come_in_pages_for_the_mouse_and_the_keys(dense_screen, shown):
    def answered():
        caption = user.until(lambda frame: frame.caption.startswith("It is")).caption
        user.until(lambda frame: frame.buttons)
        return caption

    pages = [(*map(str, range(first, min(first + 11, 130))), "More...") for first in (100, 111, 122)]
    with playing(shown("you", "quiz.py").game) as user:
        assert user.until(lambda frame: frame.buttons, seconds=1).buttons == pages[0]
        assert [user.press_button(-1).buttons for _ in range(5)] == [pages[n] for n in (1, 2, 0, 1, 2)]
        user.press_button(5)
        assert answered() == "It is 127."
        assert (user.frame.buttons, user.frame.picked_button) == (pages[0], 0)
        frame = user.key(*["Down"] * 12)
        assert (frame.buttons, frame.picked_button) == (pages[1], 1)
        user.key("Return")
        assert answered() == "It is 112."
        user.key("Up", "Return")
        assert answered() == "It is 129."


def test_a_loss_for_all_says_that_nobody_wins(dense_screen, shown):
    with playing(shown("steady,steady", target=99, last_round=1).game) as user:
        menu = user.until(lambda frame: frame.menu, seconds=5).menu
        assert (menu.title, menu.subtitle, len(menu.table.rows)) == ("Nobody wins", "", 2)
        frame = user.click_item("Look at the table")
    assert (frame.caption, [each.to_play for each in frame.scoreboard.standings]) == (
        "Nobody wins.",
        [False] * 2,
    )


def test_it_is_saved_at_a_question_and_taken_up_only_with_its_python(dense_screen, shown):
    with with_its_python(shown("you,steady")) as user:
        asked = throw(user)
        user.key("Escape")
        user.choose_by_keys("Save")
        user.choose_by_keys("Saved games")
        viewer = user.viewer
        user.key("Return")
        frame = user.until(lambda frame: frame.buttons, seconds=1)
        assert user.viewer is not viewer
        assert (frame.buttons, frame.scoreboard, frame.label) == (
            asked.buttons,
            asked.scoreboard,
            asked.label,
        )

    Path("greed.py").write_text("raise SystemExit('nobody named this file')")
    with playing(shown("you", "quiz.py").game) as user:
        user.key("Escape")
        user.choose_by_keys("Saved games")
        user.key("Return")
        user.until(lambda frame: frame.label == asked.label)
        user.until(lambda frame: frame.menu, seconds=1)
        assert "to bank 8 wins" in " ".join(line.text for line in user.choose_by_keys("Rules").menu.lines)
        user.key("Escape")
        for entry in ("Take up this game", "Play it yourself"):
            notice = user.choose_by_keys(entry).notice
            assert ("it needs the rules Greed" in notice, "--rules greed.py" in notice) == (True, True)


def test_the_new_game_menu_offers_it_with_its_own_number_of_seats(dense_screen, shown):
    with with_its_python(shown("steady,steady")) as user:
        user.key("Escape")
        items = user.choose_by_keys("New game").menu.items
        assert [(item.text, item.value) for item in items[:-2]] == [
            ("Game", "Greed"),
            ("Boards", "The game's own"),
            ("Red", "you"),
            ("Blue", "steady"),
            ("Yellow", "nobody"),
            ("Green", "nobody"),
        ]
        user.click_item("Blue", across=0.38)
        user.click_item("Start")
        frame = throw(user)
    assert ([each.name for each in frame.scoreboard.standings], frame.board.name) == (["Red (you)"], "Easy")
    assert frame.buttons[0] == "Bank"


def test_the_menu_runs_no_python_that_was_not_named(watch):
    library = watch("watch", "--engine", "numba").games
    with pytest.raises(dicesim.InputError, match="Greed"):
        library.new_game({"Game": "greed.toml"})


def test_the_menu_plays_another_game_file_with_the_python_that_was_named(shown):
    Path("longer.toml").write_text(Path("greed.toml").read_text() + "target = 50\n")
    Path("plain.toml").write_text('format = 1\nboards = ["easy.toml"]\n')
    library = shown("you").games
    assert "to bank 50 wins" in library.new_game({"Game": "longer.toml"}).rules()[0].text
    assert library.new_game({"Game": "plain.toml"}).rules()[0].heading == "The aim", "of Dice Attack!"


def test_a_mistake_in_the_rules_stops_the_game_and_is_shown_with_its_line(dense_screen, shown):
    Path("quiz.py").write_text(QUIZ + "        table.totals[1] += 1\n")
    with playing(shown("steady", "quiz.py").game) as user:
        frame = user.until(lambda frame: frame.notice, seconds=1)
    assert (frame.notice.startswith("Stopped: quiz.py, line 10"), frame.menu) == (True, None)
    assert " with --seed " in frame.notice


def test_it_makes_a_film_and_a_3d_file(dicesim_cli, egl):
    game = dicesim.play("steady,steady", game="greed.py", seed=2, engine="numba")
    game.save("game.json")
    Path("greed.py").write_text(GREED + STRAIGHT)
    live = ("--game", "greed.py", "--players", "steady+Straight,steady+Straight", "--seed", 2)
    done = dicesim_cli("watch", *live, "--record", "f.gif", "--at", 2.8, "--seconds", 0.4, "--size", "160x90")
    assert done.returncode == 0, done.stderr
    with Image.open("f.gif") as film:
        assert (film.size, film.n_frames > 5) == ((160, 90), True)
    Path("greed.py").unlink()
    assert dicesim_cli("watch", "game.json", "--record", "f.glb", new_process=False).returncode == 0
    glb = Glb(Path("f.glb"))
    assert_shows(glb, game.rounds[0].dice, game.boards[0].board.die)
    assert (len(glb.nodes("Die")), len(game.rounds[0].dice)) == (2, 1)
