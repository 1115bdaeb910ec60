"""From the menu through a game of each kind to a rematch, saving on the way, by real mouse and keys."""

import numpy as np
import pytest

import dicesim
from dicesim.games.diceland.scenarios import load_scenario
from dicesim.games.diceland.scene import DicelandScene
from dicesim.host.saved_games import SaveFile
from dicesim.viewer.showing import Showing
from tests.core.units import MM
from tests.viewer.user import playing


@pytest.fixture
def saves(tmp_path, monkeypatch):
    """The folder of saved games. New games get the seed 2."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DICESIM_SAVES", str(tmp_path / "saves"))
    monkeypatch.setattr("dicesim.host.setup.choose_seed", lambda seed: 2 if seed is None else seed)
    return tmp_path / "saves"


@pytest.fixture
def user(dense_screen, saves, watch, easy):
    """Watching bots, as the bare command begins."""
    shown = watch("watch", "--boards", easy, "--players", "steady,steady", "--engine", "numba")
    with playing(shown.game) as user:
        yield user


def table_of(frame):
    return [
        (die.color, *die.position.round(6)) for die in frame.dice[: -1 if frame.gauge else None]
    ], frame.scoreboard


def test_a_game_file_is_chosen_played_saved_taken_up_and_played_again_with_the_mouse(
    user, saves, easy, monkeypatch
):
    rules = "[rules]\ndice = 2\nrounds = 2\nrerolls = 0\nboard_changes = []\n"
    (saves.parent / "short.toml").write_text(easy.read_text() + rules)

    def throw():
        frame = user.ready_to_aim()
        grip = frame.camera.project(frame.dice[-1].position[None])[0]
        user.drag(grip, grip - (0, 0.24 * frame.gauge.advised))
        return user.until(lambda frame: frame.label and frame.label.note != "roll-off")

    user.press_corner_button("Menu")
    user.click_item("New game")
    user.click_item("Game", across=0.38)
    assert [user.item(name).value for name in ("Game", "Red", "Blue", "Yellow")] == [
        "short.toml",
        "you",
        "steady",
        "nobody",
    ]
    user.click_item("Start")
    frame = throw()
    [own] = [standing for standing in frame.scoreboard.standings if standing.name == "Red (you)"]
    assert frame.label.text.endswith(f"= {own.round_points}")
    assert (own.total, frame.scoreboard.title, *frame.scoreboard.goals) == (
        0,
        "Round 1",
        "Playing to round 2",
    )

    before = table_of(user.ready_to_aim())
    user.press_corner_button("Menu")
    assert "After round 2" in " ".join(line.text for line in user.click_item("Rules").menu.lines)
    user.window.show(user.frame)
    user.click_item("Back")
    user.click_item("Save")
    [file] = saves.iterdir()
    assert user.item("Save").note == f"Saved as {file.name}"
    user.click_item("Saved games")
    viewer = user.viewer
    user.click_item(file.stem)
    assert (table_of(user.ready_to_aim()), user.viewer is viewer) == (before, False)
    assert len(before[0]) >= 2

    # Its file is now a throw behind, and opening that must not turn the game back.
    assert user.key("r").caption.endswith("a die."), "the last throw came with it"
    assert user.ready_to_aim().badges
    assert (user.key("b").badges, len(user.key("b").badges)) == ((), len(before[0]))
    with monkeypatch.context() as patch:
        patch.setattr(Showing, "save_now_and_then", lambda *_: None)
        throw()
        before = table_of(user.ready_to_aim())
        user.press_corner_button("Menu")
        user.click_item("Saved games")
        assert user.point_at(user.place_of_item(file.stem)).menu.subtitle.endswith(
            "game between Red and Blue."
        )
        user.click_item(file.stem)
        assert table_of(user.ready_to_aim()) == before

    for _ in range(2):
        throw()
    menu = user.until(lambda frame: frame.menu, seconds=1).menu
    user.click_item("Rematch")
    saved = dicesim.load_game(file)
    assert menu.title == f"{saved.seats[saved.winners[0]].name} wins"
    assert {row.name: (row.rounds, row.total) for row in menu.table.rows} == {
        seat.name: (tuple(str(tally.scores[index]) for tally in saved.rounds), str(saved.totals[index]))
        for index, seat in enumerate(saved.seats)
    }
    again = user.ready_to_aim().scoreboard
    assert (again.title, [each.total for each in again.standings]) == ("Round 1", [0, 0])
    assert list(saves.iterdir()) == [file]


def test_diceland_is_chosen_by_the_keys_played_saved_taken_up_and_played_again(user, saves):
    field, clicked = load_scenario("skirmish"), set()
    scene = DicelandScene(field)
    tiles = dict(zip(field.names, scene.centres.tolist(), strict=True))

    def next_turn():
        return user.until(lambda frame: frame.caption.startswith("Red,") or frame.menu, seconds=2)

    def press():
        clicked.add(user.frame.buttons[0].split()[-2:][0])
        user.press_button(0)

    user.key("Escape")
    user.choose_by_keys("New game")
    user.key("Left", "Down", "Left", "Left")
    assert [item.value for item in user.frame.menu.items] == [
        "Diceland",
        "Skirmish",
        "you",
        "greedy",
        None,
        None,
    ]
    user.choose_by_keys("Start")

    frame, town = next_turn(), field.names[field.towns.bit_length() - 1]
    assert user.point_at(frame.camera.project(np.array([(*tiles[town], 2 * MM)]))[0]).tooltip is None
    assert user.tick(1).tooltip[1].title == f"Town, {town}"
    assert [each.name for each in frame.scoreboard.standings] == ["Red (you)", "Blue"]
    assert frame.log[0].startswith("Red rolls")
    assert {row.name.upper() for row in frame.legend} == {terrain.name for terrain in field.terrain}
    user.window.show(user.frame)

    while not (frame := next_turn()).menu:
        if "odds" in frame.caption and "saved" not in clicked:
            user.key("Escape")
            before = table_of(user.tick())
            user.key("Escape")
            user.choose_by_keys("Save")
            user.choose_by_keys("Saved games")
            user.key("Return")
            assert table_of(next_turn()) == before
            clicked.add("saved")
        elif "odds" in frame.caption:
            assert sum(chance for _, chance in frame.shares.rows) == pytest.approx(1)
            *attackers, target = (tiles[name] for name, _ in frame.lit)
            assert [(list(start[:2]), list(end[:2])) for start, end in frame.arrows] == [
                (each, target) for each in attackers
            ]
            press()
        elif "roll" in frame.caption or ("to move" in frame.caption and "move" in clicked):
            press()
        elif "another of your dice" in frame.caption and "lowest" not in clicked:
            value, place = scene.spares(user.viewer.person.clicking.game, 0)[-1]
            assert f"for the {value}," in user.click_on_table((*place, 10 * MM)).caption
            clicked.add("lowest")
        else:
            clicked.update(["goes", "move"] * ("goes" in frame.caption))
            user.click_on_table((*tiles[frame.lit[-1][0]], 18 * MM if "soldier" in frame.caption else 2 * MM))
            assert (user.frame.caption, user.frame.lit) != (frame.caption, frame.lit)
    assert {"lowest", "saved", "Attack", "takes", "goes", "not"} <= clicked

    user.choose_by_keys("Rematch")
    [saved] = map(dicesim.load_game, saves.iterdir())
    winner = frame.menu.table.rows[0]
    assert (frame.menu.title, winner.total) == (
        f"{saved.seats[saved.winner].name} wins",
        str(saved.soldiers[saved.winner]),
    )
    assert "another of your dice" in next_turn().caption


def test_a_game_between_bots_can_be_played_oneself_and_is_not_left_unsaved_without_a_warning(
    user, saves, monkeypatch
):
    user.key("Escape")
    moment = user.timeline.time
    user.tick(1)
    assert user.timeline.time == moment, "a menu pauses it"
    user.key("Escape")
    user.press_corner_button("Play it yourself")
    user.ready_to_aim()
    assert (len(user.frame.corner_buttons), saves.exists()) == (1, False)
    user.key("Return")

    def refuse(*_):
        raise dicesim.InputError("The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr(SaveFile, "write", refuse)
        assert user.key("shift+Escape").notice.startswith("The disk is full. Ask again")
        assert not user.application.wants_to_quit
    user.key("shift+Escape")
    [saved] = map(dicesim.load_game, saves.iterdir())
    assert user.application.wants_to_quit
    assert [event.rest.seat for event in saved.events if event.event == "throw"].count(0) == 1


def test_a_finished_game_between_bots_can_be_saved(dense_screen, saves, watch, easy):
    (saves.parent / "short.toml").write_text(easy.read_text() + "[rules]\ndice = 1\nrounds = 1\n")
    shown = watch("watch", "--game", "short.toml", "--players", "steady,steady", "--engine", "numba")
    with playing(shown.game) as user:
        user.until(lambda frame: frame.menu, seconds=5)
        assert not saves.exists()
        user.click_item("Save")
    assert [dicesim.load_game(file).is_finished for file in saves.iterdir()] == [True]


def test_a_file_that_is_not_toml_is_offered_and_its_error_goes_when_another_game_starts(user, saves):
    (saves.parent / "broken.toml").write_text("boards = [1\n[rules]\n")
    user.key("Escape")
    user.click_item("New game")
    place = user.place_of_item("Game", across=0.38)
    for name in ("broken.toml", "Diceland", "Siege"):
        assert user.point_at(place, "click", 1).menu.items[0].value == name, "the row stays under the pointer"
    user.key("Right", "Right")
    assert user.click_item("Start").notice.startswith("broken.toml, line")
    user.click_item("Game", across=0.9)
    frame = user.click_item("Start")
    assert (frame.menu, frame.notice) == (None, "")
