import csv
import json
import subprocess
import sys

import numpy as np
import pytest
import scipy.stats

import dicesim
from dicesim import InputError
from tests import scenes
from tests.batch.runs.results import rows
from tests.model.loading import board_from

FIXED = {"aim": (0, 0.15), "speed": 1.6, "push": -0.002, "seed": 1}
LAUNCHES = "start_x_mm,start_y_mm,start_z_mm,start_qw,start_qx,start_qy,start_qz,"
LAUNCHES += "vx_m_s,vy_m_s,vz_m_s,wx_rad_s,wy_rad_s,wz_rad_s,who\n"


@pytest.fixture(scope="module")
def run():
    return dicesim.throw(1, 130, hand="novice", workers=1, **FIXED)


def test_rows_do_not_depend_on_the_workers_and_a_script_needs_no_main_guard_even_under_spawn(run, tmp_path):
    (script := tmp_path / "script.py").write_text(
        "import json, multiprocessing, dicesim\n"
        "multiprocessing.set_start_method('spawn')\n"
        "from dicesim.physics import Physics; Physics.throws_a_second = 47\n"
        f"run = dicesim.throw(1, 130, hand='novice', workers=2, **{FIXED})\n"
        "print(json.dumps({name: column.tolist() for name, column in run.columns.items()}))"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=100)
    assert done.stderr == ""
    assert json.loads(done.stdout) == rows(run)


def test_rows_do_not_depend_on_the_count(run):
    assert rows(dicesim.throw(1, 7, hand="novice", **FIXED)) == {
        name: column[:7] for name, column in rows(run).items()
    }


@pytest.mark.parametrize("name", ["run.csv", "run.parquet"])
def test_a_stored_run_scores_and_is_thrown_again_to_the_same_bits(run, tmp_path, name):
    run.save(tmp_path / name)
    assert rows(dicesim.load_run(tmp_path / name)) == rows(run)
    assert rows(dicesim.score(1, tmp_path / name)) == rows(run)
    assert rows(dicesim.throw_from(1, tmp_path / name, workers=1)) == rows(run)


def test_a_run_outlives_its_board_file(easy, tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text(easy.read_text())
    board = dicesim.load_board(path, {"times": 7})
    dicesim.throw(board, 3, **FIXED).save(tmp_path / "run.csv")
    path.unlink()
    assert dicesim.load_run(tmp_path / "run.csv").board == board


@pytest.mark.parametrize("change", ["", "[die]\nsize = 16\n"], ids=["other parts", "a smaller die"])
def test_dice_of_unknown_origin_that_fell_on_another_board_get_a_warning(run, tmp_path, change):
    run.save(tmp_path / "run.csv")
    (tmp_path / "run.csv.json").unlink()
    board = board_from(run.board.source + change) if change else 2
    with pytest.warns(dicesim.DicesimWarning, match="hover over .* or are sunk"):
        dicesim.score(board, tmp_path / "run.csv")


def test_launches_made_for_another_launch_zone_get_a_warning(tmp_path):
    dicesim.throw(1, 2, **FIXED).save(tmp_path / "run.csv")
    with pytest.warns(dicesim.DicesimWarning, match="made for Meadow, which has another launch zone"):
        dicesim.throw_from(board_from("format = 1\n[launch]\ngap = 100"), tmp_path / "run.csv")


def test_a_run_of_a_newer_format_is_refused(run, tmp_path):
    run.save(tmp_path / "run.csv")
    settings = tmp_path / "run.csv.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"format": 99}))
    with pytest.raises(InputError, match="Upgrade dicesim"):
        dicesim.load_run(tmp_path / "run.csv")


def test_the_summary_accounts_for_every_throw():
    run = dicesim.throw(
        1, 100, aim=(0, 0.15), speed=(1.2, 3.2), style="roll", hand="novice", scatter=4, seed=1
    )
    summary, columns = run.summary(), run.columns
    assert 1.2 <= columns["speed_m_s"].min() < 1.4 < 3 < columns["speed_m_s"].max() <= 3.2
    assert sum(zone.share.count for zone in summary.zones) + summary.missed.count == 100
    assert summary.settled.count + summary.off_table.count + summary.timed_out.count == 100
    assert sum(share.count for share in summary.faces.values()) == 100 - summary.off_table.count < 100
    assert summary.fouls.count == columns["foul"].sum() > 0
    assert summary.mean_points.value == np.mean(columns["face"] * columns["multiplier"] * ~columns["foul"])


def test_given_launches_are_thrown_as_given_and_keep_their_other_columns(tmp_path):
    (tmp_path / "in.csv").write_text(LAUNCHES + "0,130,14,1,0,0,0,0,0,0,0,0,0,Ann\n")
    found = rows(dicesim.throw_from(1, tmp_path / "in.csv"))
    assert {name: found[name] for name in ("throw", "foul", "zone", "face", "points", "who")} == {
        "throw": [0],
        "foul": [True],
        "face": [12],
        "zone": ["bull"],
        "points": [0],
        "who": ["Ann"],
    }


@pytest.mark.parametrize(
    ("rules", "setting", "points"),
    [
        ("", (), 0),
        ("[rules]\nfouls = false", (), 36),
        ("", ("--set", "rules.fouls=false"), 36),
        ("[rules]\nfouls = false", ("--set", "rules.fouls=true"), 0),
        ('[params]\nstrict = 0\n[rules]\nfouls = "strict"', (), 36),
    ],
)
def test_a_dropped_die_is_a_foul_only_if_the_rules_say(rules, setting, points, tmp_path, dicesim_cli):
    mat = scenes.part("mat", rect=[300, 300], at=[0, 150], thickness=0, multiplier=3)
    (tmp_path / "b.toml").write_text(f"format = 1\n{rules}\n{mat}")
    (tmp_path / "in.csv").write_text(LAUNCHES + "0,130,12,1,0,0,0,0,0,0,0,0,0,Ann\n")
    for command in (
        ("throw", "--from", "in.csv", "--out", "run.csv", "--board", "b.toml", *setting),
        ("score", "run.csv", "--board", "b.toml", *setting),
        ("report", "run.csv"),
    ):
        found = json.loads(dicesim_cli(*command, "--json").stdout)
        assert (found["mean_points"]["value"], found["fouls"]["count"]) == (points, int(not points))


def test_a_rule_of_fouls_that_is_no_switch_is_refused():
    with pytest.raises(InputError, match=r"line 3: .*is not true or false"):
        board_from('format = 1\n[rules]\nfouls = "maybe"')


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("0,130,9,1,0,0,0,0,0,0,0,0,0", "starts inside"),
        ("0,-0.4,0.02,1,0,0,0,0,1,0,0,0,0", "starts inside"),
        ("0,0,50,1,0,0,0,0,11,0,0,0,0", "limit of 10 m/s"),
        ("0,0,50,1,0,0,0,0,1,0,0,0,1e5", "limit of 2000 rad/s"),
        ("0,0,50,0,0,0,0,0,1,0,0,0,0", "not an orientation"),
    ],
)
def test_impossible_launches_are_refused_by_line(tmp_path, row, message):
    (tmp_path / "in.csv").write_text(f"{LAUNCHES}{row},Ann\n")
    with pytest.raises(InputError, match=f"in.csv, line 2: .*{message}"):
        dicesim.throw_from(1, tmp_path / "in.csv")


def test_until_stops_at_the_first_whole_chunk_that_is_precise_enough(throws_in_a_chunk):
    throws_in_a_chunk(100)
    # The die hardly moves, on a zone that is laid over the launch zone, so that its face alone varies.
    launch = "[rules]\nfouls = false\n[launch]\nthickness = 0\n"
    mat = board_from(
        f"format = 1\n{launch}"
        + scenes.part("mat", rect=[400, 400], at=[0, -400], thickness=0.01, multiplier=1)
    )
    run = dicesim.throw(mat, until=0.2, aim=(0, 0.1), speed=0.01, seed=1, workers=2)
    points = run.columns["points"]
    assert (len(run) > 1000, len(run) % 100) == (True, 0)
    last, earlier = (
        scipy.stats.t.ppf(0.975, len(each) - 1) * scipy.stats.sem(each) for each in (points, points[:-100])
    )
    assert last <= 0.2 < earlier


def test_until_makes_a_least_count_and_warns_if_the_limit_comes_first(throws_in_a_chunk):
    throws_in_a_chunk(250)
    assert len(dicesim.throw(1, until=5, aim=(0, 0), speed=0.01, workers=1)) == 1000
    with pytest.warns(dicesim.DicesimWarning, match="not yet known to within 0.1 after 20 throws") as caught:
        run = dicesim.throw(1, 20, until=0.1, **FIXED)
    needed = int(str(caught[0].message).split()[-1].strip(".").replace(",", ""))
    assert needed == pytest.approx(run.columns["points"].var() * (1.96 / 0.1) ** 2, rel=0.15)


def test_an_aim_may_be_a_range():
    run = dicesim.throw(1, 60, aim=((-0.05, 0.03), 0.15), speed=0.2, seed=1)
    assert -50 <= run.columns["aim_x_mm"].min() < -40 < 20 < run.columns["aim_x_mm"].max() <= 30
    assert set(run.columns["aim_y_mm"]) == {150}
    assert "--aim -50:30,150 " in run.description()[1]


def test_rows_that_were_not_kept_still_count(tmp_path):
    kept, counted = (dicesim.throw(1, 10, keep_rows=keep, **FIXED) for keep in (True, False))
    assert (counted.columns, counted.summary()) == ({}, kept.summary())
    with pytest.raises(InputError, match="not kept"):
        counted.save(tmp_path / "run.csv")


@pytest.mark.parametrize("name", ["=1+1", "+A1", "-x", "@SUM(A1)", "'=already", "'plain", "a=b"])
def test_a_zone_name_is_never_a_formula_in_a_spreadsheet(tmp_path, name):
    board = board_from("format = 1\n" + scenes.part(name, rect=[600, 600], thickness=0, multiplier=1))
    dicesim.throw(board, 1, out=tmp_path / "run.csv", **FIXED)
    [row] = csv.DictReader((tmp_path / "run.csv").read_text().splitlines())
    assert row["zone"][0] not in "=+-@"
    assert dicesim.load_run(tmp_path / "run.csv").columns["zone"].tolist() == [name]


def test_a_run_and_its_file_serve_alike(run, tmp_path):
    run.save(tmp_path / "run.csv")
    assert rows(dicesim.score(1, run)) == rows(run)
    assert dicesim.compare(run, tmp_path / "run.csv").changes[0].difference.value == 0
    (tmp_path / "begun.csv.unfinished").mkdir()
    with pytest.raises(InputError, match="is not finished"):
        dicesim.report(tmp_path / "begun.csv", tmp_path / "run.html")


@pytest.mark.parametrize(
    "slip", [{"aim": "0,150"}, {"aim": 0.15}, {"aim": (0, 0, 0)}, {"speed": "fast"}, {"start": 3}]
)
def test_a_hand_that_is_not_numbers_is_refused(slip):
    with pytest.raises(InputError, match=f"`{next(iter(slip))}=` cannot be .* Give .*pair"):
        dicesim.throw(1, 1, **FIXED | slip)


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        ({"start": (0, -330)}, "thrown from the launch zone"),
        ({"start": (0, None)}, r"`start=` cannot be \(0, None\)"),
        ({"engine": 3}, "`engine=` cannot be 3"),
        ({"engine": "3"}, 'no engine "3"'),
    ],
)
def test_a_wrong_start_or_engine_is_named(slip, message):
    with pytest.raises(InputError, match=message):
        dicesim.throw(1, 1, **FIXED | slip)


def test_a_given_start_is_where_the_die_starts():
    run = dicesim.throw(1, 3, start=(0.1, -0.3048), **FIXED)
    assert (set(run.columns["start_x_mm"]), set(run.columns["start_y_mm"])) == ({100}, {-304.8})
    assert run.description()[1].endswith("--start 100,-304.8")
