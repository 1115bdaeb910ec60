"""A stored table that was sorted or saved again opens as before. Any other change is noticed."""

import csv
import json
import random
import shutil
import warnings
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import dicesim
from dicesim import DicesimWarning, InputError
from dicesim.board import read_board
from dicesim.tables import csv_reading, parquet_files

STORED = Path(__file__).parents[1] / "stored"
THROWN = {"aim": (0, 0.15), "speed": 1.55, "style": "flick", "push": -0.004, "engine": "numba", "workers": 1}


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(csv_reading, "BLOCK_CHARACTERS", 9000)
    monkeypatch.setattr(parquet_files, "BLOCK_ROWS", 70)


@pytest.fixture(scope="module")
def results(easy):
    return {
        "run": dicesim.throw(1, 200, seed=1, **THROWN),
        "other run": dicesim.throw(1, 200, seed=2, **THROWN),
        "match": dicesim.match(4, "steady,steady", [easy], seed=1, engine="numba", workers=1),
        "diceland": dicesim.match_diceland(12, "random,random", seed=1, workers=1),
    }


@pytest.fixture
def changed(results, tmp_path):
    """Saves a result, and passes its rows through a function. An `old` file has no fingerprint."""

    def save(kind, change=list, old=False):
        path, beside = tmp_path / "table.csv", tmp_path / "table.csv.json"
        results[kind].save(path, overwrite=True)
        rewrite(path, change)
        if old:
            settings = json.loads(beside.read_text())
            del settings["fingerprint"]
            beside.write_text(json.dumps(settings))
        return path

    return save


def rewrite(path, change):
    rows = change(list(csv.DictReader(path.read_text().splitlines())))
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def shuffled(rows):
    return random.Random(1).sample(rows, len(rows))


def as_excel_saves(rows):
    def cell(text):
        try:
            return text if text.isdigit() else f"{float(text):.9G}"
        except ValueError:
            return text.upper() if text in ("true", "false") else text

    return [{name: cell(text) for name, text in reversed(row.items())} | {"my note": "x"} for row in rows]


def edit(name, value, row=3):
    return lambda rows: [*rows[:row], rows[row] | {name: value(rows[row][name])}, *rows[row + 1 :]]


def without(name):
    return lambda rows: [{key: cell for key, cell in row.items() if key != name} for row in rows]


def sort_one_column(name):
    return lambda rows: [
        row | {name: cell} for row, cell in zip(rows, sorted(r[name] for r in rows), strict=True)
    ]


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize("kind", ["run", "match", "diceland"])
def test_a_table_that_a_spreadsheet_sorted_and_saved_opens_as_before(results, changed, kind, old):
    path = changed(kind, lambda rows: as_excel_saves(shuffled(rows)), old)
    loaded = (dicesim.load_run if kind == "run" else dicesim.load_match)(path)
    assert (loaded.summary(), loaded.description()) == (results[kind].summary(), results[kind].description())
    comparison = dicesim.compare(results[kind], path)
    assert comparison.paired
    assert all(each.difference.value == 0 for each in comparison.changes)
    for name in loaded.columns.keys() & {"game", "throw"}:
        assert np.array_equal(loaded.columns[name], results[kind].columns[name])


def test_a_parquet_file_may_be_sorted_but_not_filtered(results, tmp_path):
    results["run"].save(path := tmp_path / "run.parquet")
    pq.write_table(rows := pq.read_table(path).sort_by("x_mm"), path)
    assert dicesim.load_run(path).columns["x_mm"].tolist() == results["run"].columns["x_mm"].tolist()
    pq.write_table(rows.slice(0, 50), path)
    with pytest.raises(InputError, match="filtered or cut, to 50 of its 200 rows"):
        dicesim.report(path, tmp_path / "run.html")


@pytest.mark.parametrize("name", ["007", "1.50", "true"])
def test_a_zone_whose_name_a_spreadsheet_respells_is_still_that_zone(tmp_path, name):
    part = f'[[parts]]\nname = "{name}"\nrect = [600, 600]\nat = [0, 200]\nthickness = 0\nmultiplier = 1'
    run = dicesim.throw(read_board(f"format = 1\n{part}"), 5, seed=1, out=tmp_path / "run.csv", **THROWN)
    respelt = {"007": "7", "1.50": "1.5", "true": "TRUE", "": ""}
    rewrite(tmp_path / "run.csv", lambda rows: [row | {"zone": respelt[row["zone"]]} for row in rows])
    assert dicesim.load_run(tmp_path / "run.csv").summary() == run.summary()
    assert run.summary().zones[0].share.count > 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows[:90], "it was filtered or cut, to 90 of its 200 rows"),
        (lambda rows: [row for row in rows if row["zone"] == "field"], r"filtered or cut, to \d+ of its 200"),
        (lambda rows: rows + rows[:5], "it has 205 rows, but only 200 were stored"),
        (lambda rows: rows[:-1] + rows[:1], "its columns throw, "),
        (edit("cocked", lambda cell: cell == "false"), "its column cocked was changed"),
        (edit("status", lambda _: "timed_out"), "its column status was changed"),
        (without("foul"), "its column foul was removed"),
    ],
)
def test_a_changed_run_says_how_and_gives_no_statistics(results, changed, tmp_path, change, message):
    path = changed("run", change)
    with pytest.warns(DicesimWarning, match=message):
        run = dicesim.load_run(path)
    assert (run.seed, len(run)) == (None, len(path.read_text().splitlines()) - 1)
    for use in (
        run.summary,
        lambda: run.save(tmp_path / "copy.parquet"),
        lambda: dicesim.compare(results["run"], run),
        lambda: dicesim.report(path, tmp_path / "run.html"),
        lambda: dicesim.throw(1, 200, seed=1, out=path, resume=True, keep_rows=False, **THROWN),
    ):
        with pytest.raises(InputError, match=message):
            use()
    is_scored_afresh = "cocked" in message
    with nullcontext() if is_scored_afresh else pytest.warns(DicesimWarning, match=message):
        assert dicesim.score(1, path).summary().throws == len(run)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (edit("x_mm", lambda cell: float(cell) + 0.1), "its column x_mm was changed"),
        (edit("speed_m_s", lambda _: ""), "its column speed_m_s was changed"),
        (sort_one_column("y_mm"), "its column y_mm was changed"),
        (without("wx_rad_s"), "its column wx_rad_s was removed"),
    ],
)
def test_a_change_that_no_statistic_rests_on_is_a_warning(results, changed, change, message):
    with pytest.warns(DicesimWarning, match=message):
        run = dicesim.load_run(changed("run", change))
    assert (run.summary(), run.seed) == (results["run"].summary(), None)
    assert message in run.description()[1]


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize("kind", ["run", "match"])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (edit("face", lambda _: 13), "line 5: face is 13, but the faces are 1 to 12"),
        (lambda rows: [row | {"zone": row["zone"].upper()} for row in rows], "no such zone. Did you mean"),
        (edit("multiplier", lambda _: 9), "line 5: its multiplier is not that of its zone"),
        (edit("points", lambda cell: int(cell) + 1), "line 5: its points do not follow"),
    ],
)
def test_an_impossible_score_is_refused_by_line(changed, tmp_path, kind, old, change, message):
    with pytest.raises(InputError, match=message):
        dicesim.report(changed(kind, change, old), tmp_path / "page.html")


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize(
    ("kind", "change"),
    [
        ("match", lambda rows: [row for row in rows if row["seat"] == "0"]),
        ("match", lambda rows: [row for row in rows if row["round"] == "1"]),
        ("match", lambda rows: [row for row in rows if row["game"] != "1"]),
        ("match", lambda rows: rows[:-3]),
        ("match", lambda rows: rows + rows[:1]),
        ("diceland", lambda rows: [row for row in rows if row["winner"] == "0"]),
        ("diceland", lambda rows: rows + rows[:1]),
    ],
)
def test_a_match_with_other_rows_is_refused(changed, kind, change, old):
    with pytest.raises(InputError, match="so its statistics would be false"):
        dicesim.load_match(changed(kind, change, old))


@pytest.mark.parametrize(("kind", "name"), [("match", "tallied"), ("diceland", "winner")])
def test_a_match_with_an_edited_result_is_refused(changed, kind, name):
    with pytest.raises(InputError, match=f"its column {name} was changed"):
        dicesim.load_match(changed(kind, edit(name, lambda cell: int(cell) ^ 1)))


def test_edited_settings_are_noticed(changed):
    path = changed("run")
    beside = path.with_name("table.csv.json")
    beside.write_text(beside.read_text().replace('"seed": 1,', '"seed": 2,'))
    with pytest.warns(DicesimWarning, match="its setting seed was changed"):
        assert dicesim.load_run(path).seed is None


@pytest.mark.parametrize("old", [False, True])
def test_other_rests_beside_a_runs_settings_get_no_seed_or_hand(results, changed, cases, tmp_path, old):
    path = changed("run", old=old)
    if old:  # which can tell only that no hand threw them
        rewrite(path, lambda rows: [{name: row[name] for name in list(row)[19:26]} for row in rows])
    else:
        results["other run"].save(tmp_path / "other.csv")
        shutil.copy(tmp_path / "other.csv", path)
    with pytest.warns(DicesimWarning, match="nothing is said of how these dice were thrown"):
        dicesim.score(1, path, out=tmp_path / "scored.parquet")
    scored = dicesim.load_run(tmp_path / "scored.parquet")
    assert (scored.description(), scored.engine) == (["200 dice on Meadow"], None)


def test_a_cut_run_without_a_fingerprint_opens_with_a_warning_and_is_not_resumed(changed):
    path = changed("run", lambda rows: rows[:90], old=True)
    with pytest.warns(DicesimWarning, match="to 90 of its 200 rows"):
        assert dicesim.load_run(path).summary().throws == 90
    with (
        pytest.warns(DicesimWarning),
        pytest.raises(InputError, match="cannot be resumed, as it was filtered"),
    ):
        dicesim.throw(1, 200, seed=1, out=path, resume=True, **THROWN)


@pytest.mark.parametrize("name", ["run.csv", "run.parquet"])
def test_scoring_to_a_file_block_by_block_gives_the_file_that_was_read(results, tmp_path, name):
    results["run"].save(tmp_path / "given.csv")
    run = dicesim.score(1, tmp_path / "given.csv", out=tmp_path / name, keep_rows=False)
    assert (run.columns, run.summary()) == ({}, results["run"].summary())
    dicesim.load_run(tmp_path / name).save(tmp_path / "again.csv")
    for ending in ("csv", "csv.json"):
        assert (tmp_path / f"again.{ending}").read_text() == (tmp_path / f"given.{ending}").read_text()


def test_a_stored_fingerprint_still_fits():
    run = dicesim.load_run(STORED / "run-1-fingerprint.csv")
    assert (run.seed, len(run)) == (1, 3)


@pytest.mark.parametrize("kind", ["run", "match"])
def test_scoring_or_throwing_a_table_again_tells_only_of_a_real_change(results, changed, kind):
    board = results[kind].board if kind == "run" else results[kind].boards[0]
    uses = (dicesim.score, partial(dicesim.throw_from, engine="numba", workers=1))
    for use in uses:
        with warnings.catch_warnings(record=True, action="always") as told:
            use(board, changed(kind, lambda rows: as_excel_saves(shuffled(rows))))
        assert not [each for each in told if "hover over" not in str(each.message)]
        for change, message in (
            (lambda rows: rows[:-1], "filtered or cut"),
            (edit("vy_m_s", lambda cell: float(cell) / 2), "its column vy_m_s was changed"),
        ):
            with pytest.warns(DicesimWarning) as told:
                use(board, changed(kind, change))
            assert any(message in str(each.message) for each in told)


def test_a_sorted_run_is_still_paired_after_it_is_scored_or_thrown_again(results, changed):
    for use in (dicesim.score, partial(dicesim.throw_from, engine="numba", workers=1)):
        expected = dicesim.compare(results["run"], use(1, results["run"]))
        assert dicesim.compare(results["run"], use(1, changed("run", shuffled))) == expected
        assert expected.paired


@pytest.mark.parametrize(
    "words", ["VERDADERO FALSO", "WAAR ONWAAR", "PRAWDA FAŁSZ", "ИСТИНА ЛОЖЬ", "DOĞRU YANLIŞ"]
)
def test_a_spreadsheet_may_save_true_and_false_in_its_own_language(results, changed, words):
    spelt = dict(zip(("true", "false"), words.split(), strict=True))
    path = changed("match", lambda rows: [{k: spelt.get(v, v) for k, v in row.items()} for row in rows])
    assert dicesim.load_match(path).summary() == results["match"].summary()
