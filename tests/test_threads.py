"""Library calls from several threads give the serial results."""

import os
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import numpy as np
import pytest
import shapely

import dicesim
from dicesim.batch.tables import columns
from dicesim.core.workers import Workers
from dicesim.model.board_file.fields import evaluate
from dicesim.model.zones import zones_of
from dicesim.physics import ENGINES
from dicesim.physics.pybullet.client import without_banner
from dicesim.scoring.scores import resting_dice, score_rests
from dicesim.throwing import HANDS, find_aim
from dicesim.throwing.aim_search import Effort
from tests.scenes import part

BRIEF = Effort(100, 2, 10, 4)


def together(calls):
    """Threads are switched far more often than usual, so that a race has every chance."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    try:
        with ThreadPoolExecutor(len(calls)) as pool:
            return list(pool.map(lambda call: call(), calls))
    finally:
        sys.setswitchinterval(usual)


def rows(result):
    return {name: column.tolist() for name, column in result.columns.items()}


@pytest.mark.parametrize("engine", ENGINES)
def test_throws_and_games_on_one_board_and_on_others(engine):
    def thrown(board, seed):
        run = dicesim.throw(board, 2, aim=(0, 0.15), speed=1.6, seed=seed, engine=engine, workers=1)
        return rows(dicesim.score(board, dicesim.throw_from(board, run, engine=engine, workers=1)))

    def played(seed):
        return dicesim.play_diceland("random,random", tiles=8, seed=seed, engine="numba").events

    calls = [*(partial(thrown, board, seed) for seed, board in enumerate([1, 1, 1, 2])), partial(played, 1)]
    assert together([*calls, calls[-1]]) == [call() for call in (*calls, calls[-1])]


def test_searches_that_fill_one_empty_cache(easy, tmp_path, monkeypatch):
    search = partial(find_aim, dicesim.load_board(easy), HANDS["expert"], effort=BRIEF)
    alone = search()
    monkeypatch.setenv("DICESIM_CACHE", str(tmp_path))
    assert [*together([search] * 3), search()] == [alone] * 4
    assert len(list((tmp_path / "aims").iterdir())) == 1


def test_pools_of_workers_that_start_and_stop_at_once():
    def sizes(numbers):
        with closing(Workers(2)) as workers:
            return dict(workers.each(abs, enumerate(numbers)))

    calls = [partial(sizes, [-1, -2, -3]), partial(sizes, [-4, -5])]
    assert together(calls) == [{0: 1, 1: 2, 2: 3}, {0: 4, 1: 5}]


def test_reading_a_boards_arithmetic_leaves_other_threads_their_warnings():
    filters = list(warnings.filters)
    together([lambda: [evaluate("1 + 2", {}) for _ in range(500)]] * 4)
    assert warnings.filters == filters


@pytest.mark.parametrize("text", ["1if a else 2", "1.or a", "1e+5and a", r"'\d'"])
def test_arithmetic_that_python_would_warn_of_is_only_refused(text, recwarn):
    with pytest.raises(dicesim.InputError, match="cannot be read"):
        evaluate(text, {"a": 1})
    assert not recwarn


@pytest.mark.parametrize("engine", ENGINES)
def test_throwing_and_scoring_prepare_none_of_the_outlines_that_threads_share(easy, engine, tmp_path):
    # No other test has this board, or what is cached for an equal one would be used in its place.
    stone = part("stone", radius=20 + len(engine) / 7, at=[0, 70], on="lawn", thickness=2, multiplier=5)
    (tmp_path / "stone.toml").write_text(f"{easy.read_text()}{stone}[die]\nsides = 20")
    board = dicesim.load_board(tmp_path / "stone.toml")
    run = dicesim.throw(board, 10, aim=(0, 0.07), speed=(0.1, 1.2), seed=1, engine=engine, workers=1)
    dice = resting_dice(board, columns.rests_in(dicesim.score(board, run).columns, board))
    assert (any(die.zone for die in dice), any(die.on_launch_zone for die in dice)) == (True, True)
    (tmp_path / "real.csv").write_text("x_mm,y_mm,face\n20,70,3\n")
    dicesim.score(board, tmp_path / "real.csv")
    shared = (board.table, board.launch_zone, *board.parts, *zones_of(board))
    assert not shapely.is_prepared([each.outline for each in shared]).any()


def test_threads_that_score_never_test_one_prepared_outline_at_once(monkeypatch):
    run = dicesim.throw(1, 20, aim=(0, 0.15), speed=1.6, seed=1, workers=1)
    in_use, clashes, intersects_xy = [], [], shapely.intersects_xy

    def slowly(outlines, *points):
        prepared = {id(each) for each in np.ravel(outlines) if shapely.is_prepared(each)}
        clashes.append(any(prepared & other for other in in_use))
        in_use.append(prepared)
        time.sleep(0.01)
        in_use.remove(prepared)
        return intersects_xy(outlines, *points)

    monkeypatch.setattr(shapely, "intersects_xy", slowly)
    together([partial(score_rests, run.board, columns.rests_in(run.columns, run.board))] * 4)
    assert set(clashes) == {False}


def test_only_pybullets_banner_is_lost_while_it_loads(capfd):
    with without_banner():
        os.write(2, b"before\npybullet build time: Jan  1 2025 00:00:00\nafter\n")
    os.write(2, b"later\n")
    assert capfd.readouterr().err == "before\nafter\nlater\n"
