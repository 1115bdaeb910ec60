"""A tuning that runs out of time, or is stopped with candidates under way."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest

import dicesim
from dicesim.batch.runner import BatchRunner
from dicesim.design import measuring
from dicesim.design.tuning import budget, search
from dicesim.design.tuning.report import verdict_line
from dicesim.design.tuning.study import Study
from dicesim.model import read_board
from dicesim.physics import Physics
from tests.scenes import part

AIM = "aim = [0, 50]\nspeed = 0.5"
# Each thickness needs its own throws. No multiplier reaches the goal, but the higher the better.
BOARD = read_board(
    "format = 1\n[params]\ntimes = { value = 1, min = 1, max = 9 }\n"
    "thick = { value = 0.1, min = 0.1, max = 0.3, step = 0.01 }\n"
    "[launch]\nsize = [40, 40]\ngap = 5\n"
    + part("near", rect=[200, 100], at=[0, 50], thickness="thick", multiplier="times")
    + f"[goals]\nmean_points = 200\n{AIM}"
)
GAME = 'players = "steady+blind,steady+blind"\n[rules]\nrounds = 1\ndice = 1'
QUICK = {"throws": 100, "games": 0, "seed": 1, "workers": 1}


@pytest.fixture(autouse=True)
def quick_throws(throws_in_a_chunk):
    throws_in_a_chunk(10)


def states(path):
    with closing(sqlite3.connect(path)) as database:
        return [state for (state,) in database.execute("SELECT state FROM trials")]


@pytest.mark.parametrize("chunks", [21, 29])
def test_when_the_time_ends_the_leading_candidate_is_finished(chunks, tmp_path, monkeypatch):
    thrown, throw = [], measuring._throw
    monkeypatch.setattr(measuring, "_throw", lambda job: thrown.append(job) or throw(job))
    monkeypatch.setattr(search.Search, "_time_is_up", lambda _: len(thrown) >= chunks)
    tuning = dicesim.tune(BOARD, tmp_path / "t.toml", **QUICK)
    assert (tuning.stopped, tuning.params["times"] >= 7) == ("the time was up", True)
    assert [each.throws for each in tuning.candidates if each.fate == "judged"] == [100, 100]
    found = states(tmp_path / "t.sqlite")
    assert (found.count("RUNNING"), found.count("WAITING")) == (0, 9 - len(tuning.candidates))

    for stopped, advice in (
        (search.TIME_IS_UP, "more --minutes"),
        (search.AT_THE_LIMIT, "more --candidates"),
        (search.GOALS_MET, "more --throws"),
        (search.NOTHING_NEW, "Widen the ranges"),
    ):
        line = verdict_line(replace(tuning, stopped=stopped))
        assert (advice in line, "ranges" in line) == (True, stopped == search.NOTHING_NEW)

    near = replace(tuning, verdicts={"mean points": "within sampling error"})
    assert "more --minutes" in verdict_line(near)
    assert "more --throws" in verdict_line(replace(near, stopped=search.GOALS_MET))


def test_the_aims_that_were_found_before_the_time_ended_are_kept(easy, monkeypatch):
    monkeypatch.setattr(measuring, "_aimed", lambda *given: given[4].name)
    measurer = measuring.Measurer(BatchRunner(1), 1, Physics("numba"), measuring.SampleSize(100, 0))
    games = [dicesim.load_game_file(each) for each in (easy, BOARD)]
    assert measurer.aimed(games, must_stop=lambda: True) == ["Easy"]


def test_after_ctrl_c_no_trial_is_running_and_the_same_candidates_are_tried_again(tmp_path, monkeypatch):
    asked = []

    def ask(study, count, ask=Study.ask):
        asked.append(list(ask(study, count).values()))
        raise KeyboardInterrupt

    monkeypatch.setattr(Study, "ask", ask)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            dicesim.tune(BOARD, tmp_path / "t.toml", resume=True, **QUICK)
        assert "RUNNING" not in states(tmp_path / "t.sqlite")
    assert asked[0] == asked[1]


@pytest.fixture
def clock(monkeypatch):
    """Only sampling takes time: a second for each hundred throws, or for each ten games."""
    clock = SimpleNamespace(now=0.0, cost=0.01)

    def timed(work, weight):
        def working(chunk):
            clock.now += weight * clock.cost * len(chunk[1])
            return work(chunk)

        return working

    monkeypatch.setattr(measuring, "_throw", timed(measuring._throw, 1))
    monkeypatch.setattr(measuring, "_play", timed(measuring._play, 10))
    monkeypatch.setattr(measuring, "_THROWS_KEPT", 0)  # or a winner might be checked in no time
    monkeypatch.setattr("dicesim.host.setup.find_aim", lambda *_: dicesim.Aim("flick", (0, 0.05), 0.5))
    monkeypatch.setattr(budget, "monotonic", lambda: clock.now)
    return clock


@pytest.mark.parametrize(
    ("seconds", "goals", "how"),
    [(20, AIM, {}), (400, AIM, {"robust": True}), (16, GAME, {"search_games": 20})],
    ids=["a board", "robust", "a game"],
)
def test_the_whole_of_a_tuning_ends_within_its_time(seconds, goals, how, clock, throws_in_a_chunk, tmp_path):
    throws_in_a_chunk(100 if "robust" in how else 10)
    board = read_board(BOARD.source.replace(AIM, goals))
    tuning = dicesim.tune(board, tmp_path / "t.toml", seconds=seconds, **QUICK | how)
    assert (tuning.stopped, tuning.params["times"] > 1) == ("the time was up", True)
    assert seconds / 2 < clock.now <= seconds


def test_dear_games_are_judged_by_fewer_and_a_resumed_search_keeps_to_that(clock, tmp_path):
    board = read_board(BOARD.source.replace(AIM, GAME))
    how = {key: value for key, value in QUICK.items() if key != "search_games"} | {"candidates": 1}
    tuning = dicesim.tune(board, tmp_path / "t.toml", seconds=90, **how)
    assert [each.games for each in tuning.candidates] == [100]  # 10 s, of the 15 that a sample may take
    again = dicesim.tune(board, tmp_path / "t.toml", seconds=9000, resume=True, overwrite=True, **how)
    assert again.candidates == tuning.candidates


def test_too_little_time_is_refused_as_soon_as_the_pace_shows_it(clock, tmp_path):
    with pytest.raises(dicesim.InputError, match=r"the time is too short.* `seconds=` to 7 min or more"):
        dicesim.tune(BOARD, tmp_path / "t.toml", seconds=180, **QUICK | {"throws": 10_000})
    assert (clock.now < 4, list(tmp_path.iterdir())) == (True, [])


def test_a_resumed_search_with_too_little_time_keeps_its_study(clock, tmp_path):
    def refused():
        with pytest.raises(dicesim.InputError, match="the time is too short"):
            dicesim.tune(BOARD, tmp_path / "t.toml", seconds=1, **how)

    how = QUICK | {"resume": True, "overwrite": True}
    refused()
    assert (tmp_path / "t.sqlite").exists()
    first = dicesim.tune(BOARD, tmp_path / "t.toml", candidates=3, **how)
    refused()
    assert dicesim.tune(BOARD, tmp_path / "t.toml", candidates=1, **how).candidates == first.candidates


def test_a_check_that_outgrows_its_time_is_stopped_and_the_search_is_kept(clock, tmp_path):
    def progress(task, done, total):
        clock.cost = 0.2 if (task, done) == ("Searching", total) else clock.cost

    with pytest.raises(dicesim.InputError, match="`resume=True` and `candidates=1`"):
        dicesim.tune(BOARD, tmp_path / "t.toml", seconds=20, progress=progress, **QUICK)
    assert clock.now <= 20
    assert dicesim.tune(BOARD, tmp_path / "t.toml", resume=True, candidates=1, **QUICK).params["times"] > 1


def test_a_file_that_cannot_be_measured_leaves_no_study_in_the_way(quick_aims, tmp_path):
    board = read_board(
        "format = 1\n[params]\nhigh = { value = 900, min = 2, max = 900 }\n"
        + part("tower", radius=70, at=[0, 200], thickness="high", multiplier=1)
        + "[goals]\nmean_points = 5\nrounds = 5"
    )
    with (
        pytest.warns(dicesim.DicesimWarning, match="`games=` is not used"),
        pytest.raises(dicesim.InputError, match=r"no throw .* scored"),
    ):
        dicesim.tune(board, tmp_path / "t.toml", **QUICK | {"games": 5})
    assert list(tmp_path.iterdir()) == []
