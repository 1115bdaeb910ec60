"""What every game in the registry must do. A new game is tested here without a line being added."""

import json
from dataclasses import asdict, replace

import pytest
from typer.testing import CliRunner

import dicesim
from dicesim.batch.result import is_match
from dicesim.batch.runner import BatchRunner
from dicesim.cli import app
from dicesim.core.progress import silent
from dicesim.games.driver import play_together
from dicesim.games.registry import GAME_FOLDERS, default_flags, game_in
from tests.playback.test_clips import clips_of

pytestmark = pytest.mark.usefixtures("quick_aims")

GAMES = 4
SEEDED = {"seed": 1, "engine": "numba"}


@pytest.fixture(scope="module", params=GAME_FOLDERS)
def folder(request):
    return request.param


@pytest.fixture(scope="module")
def game(folder):
    return game_in(folder)


@pytest.fixture(scope="module")
def setup(folder, game):
    """As `play` makes it by default, but between the first, and so the simplest, of the game's bots."""
    usual = game.setup(**SEEDED, **default_flags(folder, "play"))
    return replace(usual, seats=tuple(s.model_copy(update={"kind": usual.BOTS[0]}) for s in usual.seats))


@pytest.fixture(scope="module")
def saved(setup):
    return setup.saved_game(list(setup.events(record=True)))


@pytest.fixture(scope="module")
def match(game, setup):
    with BatchRunner(workers=1) as runner:
        return game.match.play(runner, setup, GAMES)


def rows(match):
    return {name: column.tolist() for name, column in match.columns.items()}


def command(folder, *arguments):
    group = [] if folder == GAME_FOLDERS[0] else [folder.replace("_", "-")]
    result = CliRunner().invoke(app, [*group, *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


def test_a_seed_gives_one_game_whether_or_not_it_is_recorded(game, setup):
    def told(setup, record):
        lines_for = game.commentator(setup)
        return [line for event in setup.events(record=record) for line in lines_for(event)]

    assert told(setup, record=True) == told(setup, record=False) != told(replace(setup, seed=2), record=False)


def test_a_saved_game_opens_whole_and_replays_as_it_was_played(game, setup, saved, tmp_path):
    saved.save(tmp_path / "game.json")
    loaded = dicesim.load_game(tmp_path / "game.json")
    assert (type(loaded), loaded.model_dump()) == (game.saved_game, saved.model_dump())
    live, replayed = clips_of(game.live_clips(setup)), clips_of(game.saved_clips(loaded))
    assert len(live) > 2
    assert [(clip.after, len(clip.dice)) for clip in replayed] == [
        (clip.after, len(clip.dice)) for clip in live
    ]
    assert [clip.duration for clip in replayed] == pytest.approx([clip.duration for clip in live], abs=1e-5)


def test_a_saved_game_is_taken_up_and_played_to_a_result(game, saved):
    document = json.loads(saved.document())
    unfinished = game.saved_game.from_document(document | {"events": document["events"][:-4]}, "the test")
    assert (saved.is_finished, unfinished.is_finished) == (True, False)
    setup = game.setup_after(unfinished)
    assert clips_of(game.live_clips(setup))[-1].result.scores.rows
    assert game.rules_of(setup)


def test_a_game_is_the_same_alone_as_in_a_batch(game, setup, saved, match):
    setups, events = [replace(setup, seed=seed) for seed in (2, 1, 3)], [[], [], []]
    for index, event in play_together(
        [each.loop(None, silent) for each in setups], setup.physics, record=True
    ):
        events[index].append(event)
    assert setup.saved_game(events[1]).model_dump() == saved.model_dump()

    alone = []
    for number in range(GAMES):
        writer = game.match.ROWS(number, setup.for_game(number))
        for event in writer.setup.events():
            writer.add(event)
        alone += map(tuple, writer.rows)
    assert list(zip(*rows(match).values(), strict=True)) == alone
    assert (len(match), len(set(match.columns["game_seed"]))) == (GAMES, GAMES)


@pytest.mark.parametrize("name", ["match.csv", "match.parquet"])
def test_a_stopped_match_resumes_and_its_file_opens(game, setup, match, name, tmp_path, monkeypatch):
    played, for_game = [], type(setup).for_game
    monkeypatch.setattr(type(setup), "games_in_a_chunk", 1)
    monkeypatch.setattr(type(setup), "for_game", lambda self, n: played.append(n) or for_game(self, n))

    def stop(task, done, total):
        if (task, done) == ("Playing", 2):
            raise KeyboardInterrupt

    def run(setup, games=GAMES, **how):
        with BatchRunner(workers=1, out=tmp_path / name, **how) as runner:
            return game.match.play(runner, setup, games, keep_rows=False)

    with pytest.raises(KeyboardInterrupt):
        run(setup, progress=stop)
    with pytest.raises(dicesim.InputError, match="is not finished"):
        dicesim.load_match(tmp_path / name)
    with pytest.raises(dicesim.InputError, match="its seed was 1 and is now 2"):
        run(replace(setup, seed=2), resume=True)
    with pytest.raises(dicesim.InputError, match=f"was {GAMES} and is now 9"):
        run(setup, 9, resume=True)
    assert played == [0, 1]
    assert run(setup, resume=True).summary() == run(setup, resume=True).summary() == match.summary()
    assert played == list(range(GAMES))
    loaded = dicesim.load_match(tmp_path / name)
    assert (type(loaded), rows(loaded)) == (game.match, rows(match))


def test_a_match_has_the_usual_settings_and_its_summary_hides_none(match):
    assert is_match(match.settings.KIND)
    assert {"seed", "engine", "seats", "asked"} <= set(match.settings.model_dump())
    assert set(match.json_settings()).isdisjoint(asdict(match.summary()))


def test_a_match_is_reported_and_compared(match, tmp_path):
    dicesim.report(match, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert (match.description()[0] in page, "<table>" in page, "<img" in page) == (True, True, True)
    comparison = dicesim.compare(match, match)
    assert (comparison.paired, {change.difference.value for change in comparison.changes}) == (True, {0})


def test_its_commands_play_a_game_and_a_match(folder, setup, saved, tmp_path):
    players = ("--players", ",".join(seat.kind for seat in setup.seats), "--seed", 1)
    printed = command(folder, "play", *players, "--engine", "numba", "--json")
    assert json.loads(printed) == saved.json_summary()
    printed = command(folder, "match", *players, "-n", 1, "--out", tmp_path / "match.csv")
    assert printed == command(GAME_FOLDERS[0], "report", tmp_path / "match.csv")


def test_a_person_cannot_sit_in_a_match(game, setup):
    seats = (setup.seats[0].model_copy(update={"kind": "you"}), *setup.seats[1:])
    with pytest.raises(dicesim.InputError, match="only bots"), BatchRunner(workers=1) as runner:
        game.match.play(runner, replace(setup, seats=seats), 1)
