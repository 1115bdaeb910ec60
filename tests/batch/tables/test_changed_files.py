"""A stored table whose values have changed still opens, and never passes for the original."""

import csv
import json
import random
import re
import shutil
import warnings
from functools import partial
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import dicesim
from dicesim import DicesimWarning, InputError
from dicesim.batch.tables import formats
from tests.model.loading import board_from

STORED = Path(__file__).parents[2] / "stored"
THROWN = {"aim": (0, 0.15), "speed": 1.55, "style": "flick", "push": -0.004, "engine": "numba", "workers": 1}


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(formats, "BLOCK_SIZE", 9000)
    monkeypatch.setattr(formats, "BLOCK_ROWS", 70)


@pytest.fixture(scope="module")
def results(easy, quick_aims):
    return {
        "run": dicesim.throw(1, 200, seed=1, **THROWN),
        "other run": dicesim.throw(1, 200, seed=2, **THROWN),
        "match": dicesim.match(4, "steady,steady", [easy], seed=1, engine="numba", workers=1),
        "diceland": dicesim.match_diceland(12, "random,random", seed=1, workers=1),
    }


@pytest.fixture
def changed(results, tmp_path):
    """Saves a result, and passes its rows through a function. An `old` file has no digests."""

    def save(kind, change=list, old=False):
        path, beside = tmp_path / "table.csv", tmp_path / "table.csv.json"
        results[kind].save(path, overwrite=True)
        rewrite(path, change)
        if old:
            settings = json.loads(beside.read_text())
            del settings["digests"]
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


def opened(path, message):
    """It must say that it was changed, and so must any copy."""
    load = dicesim.load_match if "game_seed" in path.read_text() else dicesim.load_run
    with pytest.warns(DicesimWarning, match=message):
        result = load(path)
    result.save(copy := path.with_name("copy.parquet"), overwrite=True)
    for each in (result, load(copy)):
        assert (each.seed, each.json_settings()["seed"]) == (None, None)
        assert re.search(f"not as it was stored: .*{message}", each.description()[0])
        assert not re.search("seed|Thrown", " ".join(each.description()).replace("game_seed", ""))
    return result


def reworded(rows):
    """The same values, spelt and ordered otherwise, with a column of the user's own."""
    spelt = {"true": "TRUE", "false": "FALSE", "0": "0.0", "-0": "0"}
    return [
        {name: spelt.get(text, text) for name, text in reversed(row.items())} | {"my note": "é"}
        for row in rows
    ]


@pytest.mark.parametrize("kind", ["run", "match", "diceland"])
def test_a_table_with_the_same_values_is_not_changed(results, changed, kind):
    path = changed(kind, reworded)
    path.write_bytes(
        b"A title\r\n" + path.read_text("utf-8").replace(",", ";").replace(".", ",").encode("cp1252")
    )
    loaded = (dicesim.load_run if kind == "run" else dicesim.load_match)(path)
    assert (loaded.summary(), loaded.description()) == (results[kind].summary(), results[kind].description())
    assert dicesim.compare(results[kind], path).paired


@pytest.mark.parametrize("kind", ["run", "match", "diceland"])
def test_a_table_that_a_spreadsheet_sorted_and_rounded_has_the_same_figures(results, changed, kind):
    path = changed(kind, lambda rows: as_excel_saves(shuffled(rows)))
    assert opened(path, "sorted, rounded or edited").summary() == results[kind].summary()


def test_a_parquet_file_may_be_written_again_but_not_filtered(results, tmp_path):
    results["run"].save(path := tmp_path / "run.parquet")
    pq.write_table(rows := pq.read_table(path), path, compression="gzip")
    assert dicesim.load_run(path).seed == 1
    pq.write_table(rows.slice(0, 50), path)
    with pytest.warns(DicesimWarning, match="filtered or cut, to 50 of its 200 rows"):
        dicesim.report(path, tmp_path / "run.html")
    assert "not as it was stored" in (tmp_path / "run.html").read_text()


@pytest.mark.parametrize("name", ["007", "1.50", "true", "+3"])
def test_a_zone_whose_name_a_spreadsheet_respells_is_still_that_zone(tmp_path, name):
    part = f'[[parts]]\nname = "{name}"\nrect = [600, 600]\nat = [0, 200]\nthickness = 0\nmultiplier = 1'
    run = dicesim.throw(board_from(f"format = 1\n{part}"), 5, seed=1, out=tmp_path / "run.csv", **THROWN)
    respelt = {"007": "7", "1.50": "1.5", "true": "TRUE", "+3": "3", "": ""}
    rewrite(tmp_path / "run.csv", lambda rows: [row | {"zone": respelt[row["zone"]]} for row in rows])
    assert opened(tmp_path / "run.csv", "its zone was changed").summary() == run.summary()
    assert run.summary().zones[0].share.count > 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows[:90], "it was filtered or cut, to 90 of its 200 rows"),
        (lambda rows: [row for row in rows if row["zone"] == "field"], r"filtered or cut, to \d+ of its 200"),
        (lambda rows: rows + rows[:5], "it has 205 rows, but only 200 were stored"),
        (lambda rows: rows[:-1] + rows[:1], "sorted, rounded or edited"),
        (edit("cocked", lambda cell: cell == "false"), "its cocked was changed"),
        (edit("points", lambda _: 99), "its points was changed"),
        (edit("points", lambda _: "many"), "its scores were changed"),
        (edit("x_mm", lambda cell: float(cell) + 1e-9), "its x_mm was changed"),
        (edit("speed_m_s", lambda _: ""), "its speed_m_s was changed"),
        (without("foul"), "its foul was changed"),
        (without("zone"), "was changed|were changed"),
    ],
)
def test_a_changed_run_is_scored_afresh_and_says_so(results, changed, change, message):
    path, points = changed("run", change), results["run"].columns["points"]
    run = opened(path, message)
    assert len(run) == len(path.read_text().splitlines()) - 1
    assert run.columns["points"].tolist() == points[run.columns["throw"]].tolist()
    with pytest.warns(DicesimWarning), pytest.raises(InputError, match="cannot be resumed"):
        dicesim.throw(1, 200, seed=1, out=path, resume=True, keep_rows=False, **THROWN)


def test_a_die_that_was_moved_scores_where_it_now_lies(changed):
    assert opened(changed("run", edit("y_mm", lambda _: -200)), "its y_mm was").columns["points"][3] == 0


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize("kind", ["run", "match"])
@pytest.mark.parametrize(
    "change",
    [
        edit("face", lambda _: 13),
        edit("zone", lambda cell: f"{cell}?"),
        edit("multiplier", lambda _: 9),
        edit("points", lambda cell: int(cell) + 1),
    ],
)
def test_an_impossible_score_is_worked_out_again(results, changed, kind, old, change):
    assert opened(changed(kind, change, old), "changed").summary() == results[kind].summary()


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize(
    ("kind", "change"),
    [
        ("match", lambda rows: [row for row in rows if row["seat"] == "0"]),
        ("match", lambda rows: [row for row in rows if row["round"] == "1"]),
        ("match", lambda rows: rows[:-3]),
        ("match", lambda rows: rows + rows[:1]),
        ("diceland", lambda rows: rows + rows[:1]),
    ],
)
def test_a_match_must_hold_whole_games(changed, kind, change, old):
    with pytest.raises(InputError, match=r"rows of game \d were removed or added"):
        dicesim.load_match(changed(kind, change, old))


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize("kind", ["match", "diceland"])
def test_a_match_that_has_lost_a_game_has_the_others(results, changed, kind, old):
    path = changed(kind, lambda rows: [row for row in rows if row["game"] != "1"], old)
    assert opened(path, "games, not" if old else "filtered or cut").summary().games == len(results[kind]) - 1


@pytest.mark.parametrize(("kind", "name"), [("match", "knocked_off"), ("diceland", "winner")])
def test_an_edited_result_is_noticed(changed, kind, name):
    opened(changed(kind, edit(name, lambda cell: int(cell) ^ 1)), f"its {name} was changed")


def test_edited_settings_are_noticed(changed):
    path = changed("run")
    beside = path.with_name("table.csv.json")
    beside.write_text(beside.read_text().replace('"seed": 1,', '"seed": 2,'))
    with pytest.warns(DicesimWarning, match="its seed was changed"):
        assert dicesim.load_run(path).seed is None


def test_other_rests_beside_a_runs_settings_get_no_seed_or_hand(results, changed, tmp_path):
    path = changed("run")
    results["other run"].save(tmp_path / "other.csv")
    shutil.copy(tmp_path / "other.csv", path)
    with pytest.warns(DicesimWarning, match="no seed repeats them"):
        dicesim.score(1, path, out=tmp_path / "scored.parquet")
    scored = dicesim.load_run(tmp_path / "scored.parquet")
    assert scored.description() == [
        "200 dice on Meadow, not as it was stored: its rows were sorted, rounded or edited"
    ]


def test_a_cut_run_without_digests_is_noticed(changed):
    assert len(opened(changed("run", lambda rows: rows[:90], old=True), "to 90 of its 200 rows")) == 90


@pytest.mark.parametrize("name", ["run-pybullet.csv", "match-pybullet.csv", "diceland-match-random.csv"])
def test_a_change_to_what_the_last_release_stored_is_still_noticed(tmp_path, name):
    for file in (STORED / "0.2.0").glob(f"{name}*"):
        shutil.copy(file, tmp_path)
    column, load = (
        "attacks" if "diceland" in name else "vx_m_s",
        dicesim.load_match if "match" in name else dicesim.load_run,
    )
    rewrite(tmp_path / name, lambda rows: as_excel_saves(shuffled(rows)))
    assert load(tmp_path / name).seed is not None
    rewrite(tmp_path / name, edit(column, lambda cell: float(cell) + 1, row=1))
    opened(tmp_path / name, f"its {column} was changed")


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
            use(board, changed(kind, reworded))
        assert not [each for each in told if "hover over" not in str(each.message)]
        for change, message in (
            (lambda rows: rows[:-1], "filtered or cut"),
            (edit("vy_m_s", lambda cell: float(cell) / 2), "its vy_m_s was changed"),
        ):
            with pytest.warns(DicesimWarning) as told:
                use(board, changed(kind, change))
            assert any(message in str(each.message) for each in told)


def test_a_sorted_run_is_still_paired_after_it_is_scored_or_thrown_again(results, changed):
    for use in (dicesim.score, partial(dicesim.throw_from, engine="numba", workers=1)):
        expected = dicesim.compare(results["run"], use(1, results["run"]))
        with pytest.warns(DicesimWarning, match="sorted"):
            assert dicesim.compare(results["run"], use(1, changed("run", shuffled))) == expected
        assert expected.paired


@pytest.mark.parametrize(
    "words", ["VERDADERO FALSO", "WAAR ONWAAR", "PRAWDA FAŁSZ", "ИСТИНА ЛОЖЬ", "DOĞRU YANLIŞ"]
)
def test_a_spreadsheet_may_save_true_and_false_in_its_own_language(results, changed, words):
    spelt = dict(zip(("true", "false"), words.split(), strict=True))
    path = changed("match", lambda rows: [{k: spelt.get(v, v) for k, v in row.items()} for row in rows])
    assert dicesim.load_match(path).summary() == results["match"].summary()
