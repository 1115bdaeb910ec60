"""Runs with face values, penalties and bonuses; their grouped zones; and files from before there were any."""

import json
import shutil
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np
import pytest
import scipy.stats
import trimesh

import dicesim
from dicesim import DicesimWarning
from dicesim.batch.runs.selection import select
from tests.batch.runs.results import write
from tests.model.loading import board_from
from tests.scenes import part

STORED = Path(__file__).parents[2] / "stored"
VALUES = np.array([-2, 0, 1, 3, 4, 10])
NEAR = "format = 1\n[launch]\nsize = [100, 100]\ngap = 30\n"
# Three rows of 8 strips. Their multipliers repeat every two strips, and their bonuses every four.
BOARD = board_from(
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


@pytest.mark.parametrize("name", ["value", "bonus"])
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
        exact = scipy.stats.binomtest(count, 300).proportion_ci()
        assert astuple(group.share) == pytest.approx((count / 300, *exact, count), abs=1e-9)
    assert sum(group.share.count for group in summary.zone_groups) + summary.missed.count == 300


def test_a_groups_interval_allows_for_dice_that_fall_alike_within_a_game(run, tmp_path):
    game = np.argsort(np.argsort(run.columns["multiplier"], kind="stable")) // 10
    in_games = dicesim.score(
        BOARD, write(tmp_path / "games.csv", run.columns | {"game": game, "game_seed": game})
    )
    alone, together = (each.summary().zone_groups[0].share for each in (run, in_games))
    assert together.count == alone.count
    assert together.margin > 1.3 * alone.margin


def test_the_games_of_a_table_are_known_in_any_letter_case(run, tmp_path):
    game = np.array([f"night {number // 10}" for number in range(300)], dtype=object)
    summaries = []
    for names in (("game", "game_seed"), ("GAME", "Game Seed")):
        path = write(tmp_path / f"{names[1]}.csv", dict.fromkeys(names, game) | run.columns)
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


def test_an_uneven_die_is_tested_for_equal_odds_too(run, tmp_path, dicesim_cli):
    assert run.summary().faces_alike
    trimesh.creation.box((10, 15, 20)).export(tmp_path / "brick.stl")
    (tmp_path / "b.toml").write_text(BOARD.source.replace("sides = 6", 'mesh = "brick.stl"'))
    bricks = dicesim.throw(tmp_path / "b.toml", 100, out=tmp_path / "run.csv", **THROW)
    summary, counts = bricks.summary(), np.bincount(bricks.columns["face"], minlength=7)[1:]
    assert summary.fairness_p == pytest.approx(scipy.stats.chisquare(counts).pvalue, rel=1e-9, abs=0)
    assert (0 < summary.fairness_p < 1, summary.faces_alike) == (True, False)
    assert "faces differ in shape or balance" in dicesim_cli("report", "run.csv").stdout


@pytest.mark.parametrize("name", ["run-1.csv", "run-1-fingerprint.csv", "run-1.parquet", "match-1.parquet"])
def test_an_earlier_releases_file_gains_the_columns(name):
    result = (dicesim.load_match if "match" in name else dicesim.load_run)(STORED / name)
    assert not result.settings.change
    assert result.columns["value"].tolist() == result.columns["face"].tolist()
    assert not result.columns["bonus"].any()


@pytest.mark.parametrize("name", ["run-1.csv", "run-1-fingerprint.csv"])
def test_a_users_own_value_column_is_kept_under_another_name(name, tmp_path):
    old, path = dicesim.load_run(STORED / name), tmp_path / name
    header, *lines = (STORED / name).read_text().splitlines()
    path.write_text("\n".join([f"{header},Value", *(f"{line},007" for line in lines)]))
    shutil.copy(STORED / f"{name}.json", tmp_path)
    shutil.copy(path, tmp_path / "foreign.csv")
    for opened in (
        lambda: dicesim.load_run(path),
        lambda: dicesim.score(old.board, tmp_path / "foreign.csv"),
    ):
        with pytest.warns(DicesimWarning, match='"Value" is kept as "given_Value"'):
            found = opened()
        assert (found.summary(), set(found.columns["given_Value"])) == (old.summary(), {"007"})
