"""Playing on from a saved game, and the files that the window saves games in."""

import os
from itertools import islice
from pathlib import Path

import pytest

import dicesim
from dicesim.host.driver import events_of
from dicesim.host.saved_games import SaveFile
from dicesim.host.setup import Setup
from dicesim.host.showing.window_games import Games

pytestmark = pytest.mark.usefixtures("quick_aims")

STORED = Path(__file__).parents[1] / "stored"


def cut(game, count):
    return game.model_copy(update={"events": game.events[:count]})


@pytest.fixture(scope="module")
def whole():
    rules = {"rules.rounds": 2, "rules.board_changes": [0, 1], "rules.clear_traps": True}
    game = dicesim.load_game_file("dice-attack", rules)
    return dicesim.play("novice,novice,steady", game=game, seed=3, engine="numba")


@pytest.fixture
def saves(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DICESIM_SAVES", str(tmp_path / "saves"))
    return tmp_path / "saves"


def test_a_game_taken_up_at_any_event_goes_on_as_it_would_have(whole):
    assert {"roll_off", "pick_up", "tally"} <= {event.event for event in whole.events}
    assert any(event.moved for event in whole.events if event.event == "throw")
    aims = Setup.after(whole).prepared(lambda *_: None).aims
    for count in range(len(whole.events) + 1):
        setup = Setup.after(cut(whole, count))
        setup.aims.update(aims)
        going_on = islice(without_scores(events_of(setup)), 3)
        assert list(going_on) == list(without_scores(whole.events[count:]))[:3]


def without_scores(events):
    """The scoreboard may be told again when a game is taken up."""
    return (event for event in events if event.event != "score")


@pytest.mark.parametrize("name", ["game-1.json", "game-2.json", "game-3.json", "0.2.0/game-pybullet.json"])
def test_a_game_from_an_earlier_release_is_taken_up(name):
    game = dicesim.load_game(STORED / name)
    count = max(index for index, event in enumerate(game.events) if event.event == "tally")
    tally, over = events_of(Setup.after(cut(game, count)), print)
    assert (tally.totals, over) == (game.totals, game.events[-1])


@pytest.mark.parametrize("kind", ["roll_off", "throw", "answer"])
def test_a_game_with_an_answer_missing_is_refused(whole, kind):
    index = [event.event for event in whole.events].index(kind)
    spoilt = whole.model_copy(update={"events": whole.events[:index] + whole.events[index + 1 : -1]})
    with pytest.raises(dicesim.InputError, match="does not follow from the rules"):
        next(events_of(Setup.after(spoilt)))


@pytest.mark.parametrize("dice", ["physics", "random"])
def test_diceland_goes_on_with_the_same_bots_and_dice(dice):
    whole = dicesim.play_diceland("strong,strong", tiles=8, nodes=20, seed=1, dice=dice)
    for count in (0, 1, 5, len(whole.events) - 3):
        setup = Setup.after(type(whole).from_text(cut(whole, count).document(), "the test"))
        assert setup.saved_game(list(events_of(setup))).events == whole.events


def test_a_game_is_saved_over_itself_but_over_nothing_else(whole, saves):
    file = SaveFile("Dice Attack!")
    first = file.write(cut(whole, 1))
    assert (first.parent, first.name[:14], file.write(cut(whole, 2))) == (saves, "dice-attack-20", first)
    assert len(dicesim.load_game(first).events) == 2
    first.write_text("someone else's")
    assert (file.write(whole).stem, first.read_text()) == (f"{first.stem}-2", "someone else's")


def test_a_game_that_cannot_go_to_its_own_file_goes_elsewhere(whole, saves):
    assert SaveFile("?", Path("gone/game.json")).write(cut(whole, 1)).parent == saves
    saves.rename("aside")
    saves.touch()
    with pytest.raises(dicesim.InputError, match="cannot be written"):
        SaveFile("?").write(cut(whole, 1))


def test_saved_games_are_listed_from_the_latest_and_only_an_unfinished_one_goes_on(whole, saves):
    saves.mkdir()
    files = [saves / "done.json", saves.parent / "begun.json"]
    for age, (path, game) in enumerate(zip(files, (whole, cut(whole, 1)), strict=True)):
        game.save(path)
        os.utime(path, (100 - age, 100 - age))
    (saves / "folder.json").mkdir()
    (saves / "other.json").write_text('{"kind": "run"}')
    assert Games().saved_games() == files
    assert [Games().open_game(path).is_replay for path in files] == [True, False]


def test_every_choice_for_a_new_game_starts_one(saves):
    Path("broken.toml").write_text("[")
    games, names = Games("numba"), set()
    for title in games.options({})[0].values:
        _, place, *seats = games.options({"Game": title})
        choices = [{place.name: value} for value in place.values if title in ("Dice Attack!", "Diceland")]
        for chosen in (*choices, {seat.name: seat.values[-2] for seat in seats}):
            game = games.new_game({"Game": title, **chosen})
            names.add(game.source.boards[0].name)
            assert all(heading and text for heading, text in game.rules())
    assert {"Meadow", "Keep", "Crater", "36 tiles"} <= names


def test_a_seed_with_a_fraction_is_refused():
    with pytest.raises(dicesim.InputError, match="Give a whole number"):
        dicesim.play_diceland("random,random", dice="random", seed=1.5)
