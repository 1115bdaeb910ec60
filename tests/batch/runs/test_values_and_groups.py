"""Runs with face values, penalties and bonuses; their grouped zones; and files from before there were any."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import dicesim
from dicesim import DicesimWarning
from dicesim.batch.runs.selection import select
from dicesim.batch.runs.summary import ThrowCounts, points_limits, summary_blocks
from dicesim.batch.tables.columns import LATER_SCORE, TYPES
from dicesim.batch.tables.files import write_table
from dicesim.batch.tables.formats import write_csv
from dicesim.core import stats
from dicesim.model import read_board
from dicesim.model.dice import box
from dicesim.reports import charts
from dicesim.throwing.aim_search import Effort, search_aim
from dicesim.throwing.hands import HANDS, AimConstraints
from tests.scenes import part

STORED = Path(__file__).parents[2] / "stored"
VALUES = np.array([-2, 0, 1, 3, 4, 10])
NEAR = "format = 1\n[launch]\nsize = [100, 100]\ngap = 30\n"
# Three rows of 8 strips. Their multipliers repeat every two strips, and their bonuses every four.
BOARD = read_board(
    f"{NEAR}[die]\nsides = 6\nfaces = {VALUES.tolist()}\n"
    + "".join(
        part(
            name,
            rect=[30, 60],
            at=[-105, y],
            thickness=0,
            multiplier=[-1, 2] * 4,
            bonus=[0, 0, 5, -y // 10] * 2,
        )
        + "repeat = { count = 8, step = [30, 0] }\n"
        for name, y in (("a", 30), ("b", 90), ("c", 150))
    )
)
THROW = {"aim": ((-0.1, 0.1), 0.1), "speed": (0.5, 1.2), "seed": 1, "engine": "numba", "workers": 1}


@pytest.fixture(scope="module")
def run():
    return dicesim.throw(BOARD, 300, **THROW)


def test_a_run_has_values_and_bonuses_and_opens_as_it_was_saved(run, tmp_path):
    table = run.columns
    assert list(table)[-4:] == ["points", "value", "bonus", "touched"]
    assert table["value"].tolist() == VALUES[table["face"] - 1].tolist()
    assert (table["points"] == (table["value"] * table["multiplier"] + table["bonus"]) * ~table["foul"]).all()
    assert len(select(run, ["points<-1", "bonus!=0"])) == np.sum(
        (table["points"] < -1) & (table["bonus"] != 0)
    )
    run.save(tmp_path / "run.csv")
    assert dicesim.load_run(tmp_path / "run.csv").summary() == run.summary()
    assert dicesim.score(BOARD, tmp_path / "run.csv").summary() == run.summary()


@pytest.mark.parametrize("name", LATER_SCORE)
def test_a_value_or_a_bonus_that_no_die_could_have_is_worked_out_again(run, name, tmp_path):
    replace(run, columns=run.columns | {name: run.columns[name] + 1}).save(tmp_path / "run.parquet")
    with pytest.warns(DicesimWarning, match="its scores were changed"):
        loaded = dicesim.load_run(tmp_path / "run.parquet")
    assert (loaded.summary(), loaded.seed) == (run.summary(), None)


def test_a_group_has_the_dice_of_all_its_zones_and_no_misses(run):
    table, summary = run.columns, run.summary()
    scorings = [(group.multiplier, group.bonus) for group in summary.zone_groups]
    assert scorings == [(2, 0), (-1, 5), (2, -3), (-1, 0), (2, -9), (2, -15)]
    for group in summary.zone_groups:
        count = np.sum((table["multiplier"] == group.multiplier) & (table["bonus"] == group.bonus))
        assert group.share == stats.share(count, 300)
    assert sum(group.share.count for group in summary.zone_groups) + summary.missed.count == 300


def test_a_groups_interval_allows_for_dice_that_fall_alike_within_a_game(run):
    in_games = ThrowCounts()
    game = np.argsort(np.argsort(run.columns["multiplier"], kind="stable")) // 10
    in_games.add(run.columns | {"game": game, "game_seed": game})
    alone, together = (each.summary(BOARD).zone_groups[0].share for each in (run.counts, in_games))
    assert together.count == alone.count
    assert together.margin > 1.3 * alone.margin


def test_the_games_of_a_table_are_known_in_any_letter_case(run, tmp_path):
    game = np.array([f"night {number // 10}" for number in range(300)], dtype=object)
    summaries = []
    for names in (("game", "game_seed"), ("GAME", "Game Seed")):
        write_csv(path := tmp_path / f"{names[1]}.csv", [dict.fromkeys(names, game) | run.columns])
        summaries.append(dicesim.score(BOARD, path).summary())
    assert summaries[0] == summaries[1]
    assert summaries[0].mean_points != run.summary().mean_points


def test_the_commands_group_zones_and_suggest_it_for_a_long_table(run, dicesim_cli, tmp_path):
    run.save(tmp_path / "run.csv")
    plain = dicesim_cli("report", "run.csv").stdout
    assert "a x-1 +5" in plain
    assert "1 (worth -2)" in plain
    assert "--group-zones" not in plain
    assert "x-1 +5 (3 zones)" in dicesim_cli("report", "run.csv", "--group-zones").stdout
    assert len(json.loads(dicesim_cli("report", "run.csv", "--json").stdout)["zone_groups"]) == 6
    assert "Leave out --group-zones" in dicesim_cli("report", "run.csv", "run.csv", "--group-zones").stderr
    dicesim.throw("dartboard", 5, aim=(0, 0.17), speed=1.6, seed=1, out=tmp_path / "darts.csv")
    darts = ("score", "darts.csv", "--board", "dartboard")
    assert "Add --group-zones" in dicesim_cli(*darts).stdout
    assert "Add --group-zones" not in dicesim_cli(*darts, "--group-zones").stdout


def test_an_uneven_die_is_tested_for_equal_odds_too(run):
    assert run.summary().faces_alike
    summary = run.counts.summary(replace(BOARD, die=box((0.01, 0.015, 0.02))))
    assert (summary.fairness_p, summary.faces_alike) == (run.summary().fairness_p, False)
    assert 0 < summary.fairness_p < 1
    assert "faces differ in shape or balance" in "\n".join(summary_blocks(summary))


def test_charts_reach_down_to_negative_means(run):
    speed, points = run.columns["speed_m_s"], np.full(300, -7)
    assert charts.points_against("", speed, points, points_limits(BOARD)).axes[0].get_ylim()[0] < -7
    assert charts.points_over(("", speed), ("", speed), points).axes[0].collections[0].get_clim()[0] <= -7


def test_an_interval_allows_for_a_heavy_penalty_that_has_not_come_up():
    board = read_board(
        "format = 1\n"
        + part("lawn", rect=[300, 300], at=[0, 150], thickness=0, multiplier=1)
        + part("mine", radius=5, at=[0, 150], thickness=0, bonus=-5000)
    )
    face, counts = np.arange(1200) % 12 + 1, ThrowCounts()
    scores = {"face": face, "cocked": face < 0, "zone": np.full(1200, "lawn", object), "points": face}
    counts.add(scores | {"multiplier": face * 0 + 1, "value": face, "bonus": face * 0})
    # A zone that takes 1 throw in 500 is missed by 1,200 throws 9% of the time.
    assert counts.mean_points(board).low < 6.5 - 5000 / 500
    assert counts.mean_points(board).high < 7
    assert '"mine" (-5000)' in counts.warnings(board)[0]


def test_the_aim_search_passes_over_a_high_zone_among_worse_penalties():
    board = read_board(
        NEAR
        + part("bog", rect=[200, 200], at=[-110, 100], thickness=0, multiplier=-9)
        + part("lure", radius=6, at=[-70, 50], thickness=0, multiplier=15)
        + part("safe", rect=[200, 200], at=[110, 100], thickness=0, bonus=3)
    )
    assert search_aim(board, HANDS["steady"], AimConstraints(), Effort(300, 2, 24, 10)).target[0] > 0


@pytest.mark.parametrize("name", ["run-1.csv", "run-1-fingerprint.csv", "run-1.parquet", "match-1.parquet"])
def test_an_earlier_releases_file_gains_the_columns(name):
    result = (dicesim.load_match if "match" in name else dicesim.load_run)(STORED / name)
    assert not result.settings.change
    assert result.columns["value"].tolist() == result.columns["face"].tolist()
    assert not result.columns["bonus"].any()


def test_a_users_own_value_column_is_kept_under_another_name(tmp_path):
    old, path = dicesim.load_run(STORED / "run-1.csv"), tmp_path / "old.csv"
    types = {name: kind for name, kind in TYPES.items() if name not in LATER_SCORE}
    table = {name: old.columns[name] for name in types} | {"Value": np.full(len(old), "007", object)}
    write_table(path, [table], old.settings.document, types, overwrite=False)
    shutil.copy(path, tmp_path / "foreign.csv")
    for opened in (
        lambda: dicesim.load_run(path),
        lambda: dicesim.score(old.board, tmp_path / "foreign.csv"),
    ):
        with pytest.warns(DicesimWarning, match='"Value" is kept as "given_Value"'):
            found = opened()
        assert (found.summary(), set(found.columns["given_Value"])) == (old.summary(), {"007"})
