"""A search that is stopped with candidates under way."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

import dicesim
from benchmarks.scenes import part
from dicesim.batch.runner import BatchRunner
from dicesim.board import read_board
from dicesim.physics import Physics
from dicesim.tuning import evaluator, search, tuner
from dicesim.tuning.study import Study
from dicesim.tuning.text_tables import verdict_line

# Each thickness needs its own throws. No multiplier reaches the goal, but the higher the better.
BOARD = read_board(
    "format = 1\n[params]\ntimes = { value = 1, min = 1, max = 9 }\n"
    "thick = { value = 0.1, min = 0.1, max = 0.3, step = 0.01 }\n"
    "[launch]\nsize = [40, 40]\ngap = 5\n"
    + part("near", rect=[200, 100], at=[0, 50], thickness="thick", multiplier="times")
    + "[goals]\naim = [0, 50]\nspeed = 0.5\nmean_points = 200"
)
QUICK = {"throws": 100, "games": 0, "seed": 1, "workers": 1}


@pytest.fixture(autouse=True)
def quick_throws(throws_in_a_chunk, monkeypatch):
    throws_in_a_chunk(10)
    monkeypatch.setattr(tuner.Physics, "of", lambda *_: Physics("numba"))


def states(path):
    with closing(sqlite3.connect(path)) as database:
        return [state for (state,) in database.execute("SELECT state FROM trials")]


@pytest.mark.parametrize("chunks", [11, 19])
def test_when_the_time_ends_the_leading_candidate_is_finished(chunks, tmp_path, monkeypatch):
    thrown, throw = [], evaluator._throw
    monkeypatch.setattr(evaluator, "_throw", lambda job: thrown.append(job) or throw(job))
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
    monkeypatch.setattr(evaluator, "_plans", lambda *given: given[-1].name)
    evaluating = evaluator.CandidateEvaluator(BatchRunner(1), 1, Physics("numba"))
    assert evaluating.plans([dicesim.load_board(easy), BOARD], must_stop=lambda: True) == ["Easy"]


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
