"""The engine through the library and the commands: chosen, stored, replayed, and done without."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import dicesim
from dicesim.host.driver import events_of
from dicesim.host.setup import Setup
from dicesim.viewer.capture import OfflineSink
from tests.viewer.clips import clips_of

pytestmark = pytest.mark.usefixtures("quick_aims")

STORED = Path(__file__).parent / "stored"
FIXED = {"aim": (0, 0.15), "speed": 1.6, "push": -0.002, "seed": 1}
AIMED = ("--board", 1, "--aim", "0,150", "--speed", "1.6", "--seed", 1)


@pytest.fixture(autouse=True)
def fresh_seed(monkeypatch):
    monkeypatch.setattr("secrets.randbelow", lambda _: 7)


def same_rows(first, second, rows=slice(None)):
    return all(np.array_equal(first.columns[name][rows], column) for name, column in second.columns.items())


def test_numba_rows_do_not_depend_on_the_workers_the_count_or_a_stop(tmp_path, throws_in_a_chunk):
    throws_in_a_chunk(200)

    def stop(task, done, total):
        if done:
            raise KeyboardInterrupt

    how = FIXED | {"engine": "numba", "out": tmp_path / "run.parquet"}
    with pytest.raises(KeyboardInterrupt):
        dicesim.throw(1, 450, workers=1, progress=stop, **how)
    resumed = dicesim.throw(1, 450, workers=1, resume=True, **how)
    assert same_rows(resumed, dicesim.throw(1, 450, workers=2, engine="numba", **FIXED))
    few = dicesim.throw(1, 30, **FIXED)
    assert same_rows(dicesim.load_run(tmp_path / "run.parquet"), few, slice(30))
    assert same_rows(dicesim.throw_from(1, few, engine="numba"), few)
    assert not same_rows(dicesim.throw(1, 30, engine="pybullet", **FIXED), few)


@pytest.mark.parametrize("engine", ["pybullet", "numba"])
def test_a_replay_uses_the_engine_that_made_the_run(engine, watch, tmp_path):
    dicesim.throw(2, 8, engine=engine, out=tmp_path / "run.csv", **FIXED)
    run = dicesim.score(2, tmp_path / "run.csv", out=tmp_path / "scored.csv")
    [clip] = clips_of(watch("watch", "scored.csv", "--throw", 7).source)  # on another engine, it would warn
    [(_, track)] = clip.dice
    assert (run.engine, len(track.times) > 100) == (engine, True)
    assert track.position[-1, 1] * 1000 == pytest.approx(run.columns["y_mm"][7])


def test_games_and_matches_store_their_engine_and_a_seed_means_one_game(easy, tmp_path):
    match = dicesim.match(1, boards=[easy], seed=1, engine="numba", out=tmp_path / "match.csv")
    game = dicesim.play(boards=[easy], seed=int(match.columns["game_seed"][0]), engine="numba")
    assert sum(game.totals) == match.columns["tallied"].sum()
    game.save(tmp_path / "game.json")
    small = {"players": "greedy,greedy", "tiles": 8, "dice": "physics", "engine": "numba", "seed": 1}
    dicesim.play_diceland(**small).save(tmp_path / "diceland.json")
    dicesim.match_diceland(1, out=tmp_path / "diceland.csv", **small)
    stored = [dicesim.load_match(tmp_path / name) for name in ("match.csv", "diceland.csv")]
    stored += [dicesim.load_game(tmp_path / name) for name in ("game.json", "diceland.json")]
    assert [each.engine for each in stored] == ["numba"] * 4
    assert dicesim.play_diceland("greedy,greedy", tiles=8, dice="random").engine is None


def test_files_that_name_no_engine_mean_pybullet():
    stored = [dicesim.load_run(STORED / "run-1.csv"), dicesim.load_match(STORED / "match-1.parquet")]
    stored += [dicesim.load_game(STORED / name) for name in ("game-1.json", "diceland-1.json")]
    assert [each.engine for each in stored] == ["pybullet"] * 4
    assert dicesim.load_match(STORED / "diceland-match-1.csv").engine is None  # its dice were random


def test_a_stored_run_of_the_numba_engine_opens():
    run = dicesim.load_run(STORED / "run-1-numba.csv")
    assert (run.engine, len(run), run.settings.thrower.start_mm) == ("numba", 5, (10, -330))


def test_without_pybullet_numba_does_all_and_only_asking_for_it_brings_advice(
    dicesim_cli, watch, monkeypatch
):
    monkeypatch.setitem(sys.modules, "pybullet", None)
    for words in ([], ["watch", "--board", 1], ["diceland", "watch"]):
        assert re.fullmatch(r"Using --seed \d+ --engine numba\n", watch(*words).said)
    refused = dicesim_cli("play", "--engine", "pybullet")
    assert (refused.returncode, len(refused.stderr.splitlines())) == (2, 1)
    assert refused.stderr.index("conda-forge") < refused.stderr.index("pip install")
    replay = watch("watch", STORED / "run-1.parquet", "--throw", 1)
    assert [len(track.times) for _, track in clips_of(replay.source)[0].dice] == [1]


def first_rests(source, count=2):
    """Where the dice lie after each of the first throws. A person throws as they are advised to."""

    class Sink(OfflineSink):
        def take(self, clip):
            return sum(each.is_throw for each in self.clips) == count

        def ask(self, question):
            return getattr(question, "advice", True)

    (sink := Sink(None, lambda *_: None)).collect(source)
    return [[track.position[-1].tolist() for _, track in clip.dice] for clip in sink.clips if clip.is_throw]


def test_with_a_seed_the_window_shows_the_throws_that_were_counted(dicesim_cli, watch, tmp_path):
    said = dicesim_cli("throw", *AIMED, "-n", 2, "--out", "run.csv").stdout
    columns = dicesim.load_run(tmp_path / "run.csv").columns
    counted = np.column_stack([columns[f"{axis}_mm"] for axis in "xyz"]) / 1000
    shown = first_rests(watch("watch", *AIMED, "--heat", 0).source)
    assert np.array(shown)[:, 0] == pytest.approx(counted, abs=1e-6)
    assert "--engine" not in said
    assert "with --engine pybullet" in dicesim_cli("throw", *AIMED, "-n", 2, "--engine", "pybullet").stdout


def test_with_a_seed_the_window_shows_the_game_that_was_counted(dicesim_cli, watch, easy, tmp_path):
    dicesim_cli("match", "-n", 1, "--boards", easy, "--out", "match.csv")
    counted = dicesim.load_match(tmp_path / "match.csv")
    setup = watch("watch", "--boards", easy, "--seed", counted.columns["game_seed"][0]).source.setup
    shown = [event.rest.resting_die.position_mm[1] for event in events_of(setup) if event.event == "throw"]
    assert shown == pytest.approx(counted.columns["y_mm"], abs=1e-3, nan_ok=True)


@pytest.mark.parametrize(
    "command", ["watch --boards {}", "watch --board {} --heat 0", "diceland watch --tiles 8"]
)
def test_what_is_fresh_is_in_pybullet_and_prints_the_flags_that_repeat_it(command, watch, easy):
    words = [word.format(easy) for word in command.split()]
    fresh = watch(*words)
    _, *flags = fresh.said.split()
    assert flags[2:] == ["--engine", "pybullet"]
    rests = first_rests(fresh.source, 1)
    assert first_rests(watch(*words, *flags).source, 1) == rests
    assert first_rests(watch(*words, *flags[:2]).source, 1) != rests
    assert watch(*words, "--engine", "numba").said.endswith(" --engine numba\n")


def test_a_fresh_game_in_the_terminal_is_repeated_by_its_flags(dicesim_cli, easy):
    words = ["play", "--boards", easy, "--players", "steady,steady", "--set", "rules.target=1"]
    fresh = dicesim_cli(*words)
    flags = fresh.stderr.splitlines()[0].split()[1:]
    assert f"Seed {flags[1]}, with --engine pybullet." in fresh.stdout
    assert dicesim_cli(*words, *flags).stdout == fresh.stdout
    random = dicesim_cli("diceland", "play", "--dice", "random", "--players", "random,random")
    assert re.fullmatch(r"Using --seed \d+\n", random.stderr)


@pytest.mark.parametrize(
    ("command", "begin"),
    [
        ("watch --seed 1", lambda shown: shown.games.new_game({"Boards": "my board.toml", "Blue": "novice"})),
        ("watch", lambda shown: shown.games.new_game({"Game": "Diceland", "Map": "Random, 8 tiles"})),
        ("watch --boards {} --set times=2 --players novice:Ann,steady", lambda s: s.game.with_a_person()),
        (
            "diceland watch --tiles 8 --no-terrain --players random:A:red,greedy:B:blue",
            lambda s: s.game.rematch(),
        ),
    ],
    ids=["new game", "new Diceland", "play it yourself", "rematch"],
)
def test_a_game_from_the_menu_prints_the_command_that_repeats_it(
    command, begin, watch, easy, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    shutil.copy(easy, "my board.toml")
    source = begin(watch(*(word.format(easy) for word in command.split()))).source
    words = shlex.split(capsys.readouterr().err.removeprefix("To repeat this game: dicesim"))
    again = watch(*words).source
    assert (source.setup.engine, first_rests(again, 1)) == ("pybullet", first_rests(source, 1))
    assert [seat.kind for seat in again.setup.seats] == [seat.kind for seat in source.setup.seats]


def test_after_an_edit_the_printed_flags_repeat_the_throws_at_the_board_as_it_now_is(watch, easy, tmp_path):
    path = shutil.copy(easy, tmp_path / "mine.toml")
    words = ["watch", "--board", path, "--aim", "0,70", "--speed", 1.2, "--heat", 0]
    fresh = watch(*words)

    class Editor(OfflineSink):
        """Raises the lawn after the first throw, and stops at the next."""

        def take(self, clip):
            if len(self.clips) == 2:
                path.write_text(easy.read_text().replace("thickness = 0", "thickness = 2.0"))
            return len(self.clips) == 3

    (editor := Editor(None, lambda *_: None)).collect(fresh.source)
    before, after = ([[clip.dice[0][1].position[-1].tolist()]] for clip in editor.clips[1:])
    assert before != after == first_rests(watch(*words, *fresh.said.split()[1:]).source, 1)


@pytest.mark.parametrize("engine", ["pybullet", "numba"])
def test_a_saved_game_is_taken_up_on_its_own_engine(engine, watch, easy, tmp_path, monkeypatch):
    for game, params in ((easy, {}), ("diceland", {"rules.dice": "physics"})):
        setup = Setup.of(dicesim.load_game_file(game, params), seed=1, engine=engine)
        setup.saved_game([next(events_of(setup))]).save(tmp_path / "game.json", overwrite=True)
        assert watch("watch", "game.json", "--resume").source.setup.engine == engine
    monkeypatch.setitem(sys.modules, "pybullet", None)
    without = watch("watch", "game.json", "--resume")
    assert (without.source.setup.engine, "not installed" in without.said) == ("numba", engine == "pybullet")
