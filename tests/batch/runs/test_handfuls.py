"""Runs of any kind of die from any launch zone, in handfuls, with their symbols and what they touched."""

import json
import re
import shlex
from collections import Counter

import numpy as np
import pytest

import dicesim
from dicesim import DicesimWarning, InputError
from dicesim.batch.runs.selection import select
from dicesim.batch.tables import formats
from dicesim.design.robustness import conditions_for
from dicesim.viewer.capture import OfflineSink
from dicesim.viewer.playback.throws import StoredThrows
from tests.batch.runs.results import LAUNCH, START, printed_tables, rows, touched, write
from tests.model.loading import board_from
from tests.scenes import part

SYMBOLS = ["=X", "<b>", "3", "", "$a$", "a,b"]
PARTS = part("mat", rect=[300, 300], at=[0, 150], thickness=0, multiplier=1) + part(
    "a > b", radius=40, at=[0, 150], thickness=2, multiplier=2
)
BOARD = f"""format = 1
name = "Two sides"
[rules]
fouls = false
[dice."big king"]
sides = 6
size = 22
symbols = {json.dumps(SYMBOLS)}
[launches.far]
at = [60, 480]
rotate = 180
styles = ["toss"]
{PARTS}"""
TOSSES = {
    "die": "big king",
    "launch": "far",
    "style": "toss",
    "count": 3,
    "aim": (0, 0.15),
    "speed": 1.2,
    "seed": 1,
}


@pytest.fixture(scope="module")
def board():
    return board_from(BOARD)


@pytest.fixture(scope="module")
def run(board):
    return dicesim.throw(board, 20, workers=1, **TOSSES)


def test_a_handful_has_a_row_for_each_die_and_they_collide(run):
    table = run.columns
    assert (table["throw"].tolist(), table["die"].tolist()) == (
        np.arange(20).repeat(3).tolist(),
        [0, 1, 2] * 20,
    )
    assert table["symbol"].tolist() == [SYMBOLS[face - 1] if face else "" for face in table["face"]]
    assert (table["start_y_mm"] > 380).all()
    met, summary = touched(run), run.summary()
    assert {each.name: each.share.count for each in summary.touched} == Counter(sum(met, ()))
    assert +Counter({each.name: each.first.count for each in summary.touched}) == Counter(m[0] for m in met)
    assert {"big king", "a > b", "mat"} <= {each.name for each in summary.touched}
    assert (summary.handfuls, summary.throws) == (20, 60)


@pytest.mark.parametrize("name", ["run.csv", "run.parquet"])
def test_a_stored_run_keeps_its_die_zone_and_handfuls(board, run, name, tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "BLOCK_SIZE", 4000)
    monkeypatch.setattr(formats, "BLOCK_ROWS", 7)
    run.save(path := tmp_path / name)
    for again in (
        dicesim.load_run(path),
        dicesim.score(board, path),
        dicesim.throw_from(board, path, workers=1),
    ):
        assert (rows(again), again.summary(), again.board) == (rows(run), run.summary(), run.board)


def test_the_printed_flags_repeat_a_run(run, tmp_path, dicesim_cli):
    (tmp_path / "board.toml").write_text(BOARD)
    flags = shlex.split(run.description()[1].partition(": ")[2])
    done = dicesim_cli("throw", "--board", "board.toml", "-n", 20, "--seed", 1, "--out", "run.csv", *flags)
    assert rows(dicesim.load_run(tmp_path / "run.csv")) == rows(run)
    assert "60 dice in 20 handfuls" in done.stdout
    assert "foul" not in done.stdout
    other = dicesim_cli(
        "throw", "--board", "board.toml", "-n", 20, "--out", "run.csv", "--resume", *flags[2:]
    )
    assert 'its die was "big king" and is now "die"' in other.stderr


def test_sorted_rows_are_still_handfuls(board, run, tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "BLOCK_SIZE", 4000)
    order = np.argsort(-run.columns["die"], kind="stable")
    table = {name: column[order] for name, column in run.columns.items()}
    path = write(tmp_path / "sorted.csv", table)
    thrown = dicesim.throw_from(board, path, die="big king", workers=1)
    assert rows(thrown) == {name: cells.tolist() for name, cells in table.items()}
    assert dicesim.score(board, path, die="big king").summary() == thrown.summary() == run.summary()


def test_handfuls_are_thrown_again_together_on_other_solids(run):
    felt = board_from(BOARD, params={"table.material": "felt"})
    assert rows(dicesim.score(felt, run)) == rows(dicesim.throw(felt, 20, workers=1, **TOSSES)) != rows(run)


def test_no_old_name_or_symbol_outlives_a_score(run):
    renamed = dicesim.score(board_from(BOARD.replace("a > b", "hill")), run)
    assert rows(renamed)["touched"] == [cell.replace("a >> b", "hill") for cell in run.columns["touched"]]
    plain = dicesim.score(board_from(re.sub(r"\bmat\b", "rug", BOARD).replace("symbols", "#")), run)
    assert rows(plain, "zone") == rows(run, "zone", "symbol", "touched")


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("big king", "queen", r'kind "big king", which Two sides lacks'),
        ("launches.far", "launches.east", r'launch zone "far", which Two sides lacks'),
        ("rotate = 180", "rotate = 180\nheight = 200", "from another launch zone"),
    ],
)
def test_a_board_without_the_runs_die_or_zone_is_refused(run, old, new, fault):
    with pytest.raises(InputError, match=fault):
        dicesim.score(board_from(BOARD.replace(old, new)), run)


def test_a_start_inside_another_die_names_both_lines(board, run, tmp_path):
    table = {name: run.columns[name].copy() for name in ("throw", "die", *LAUNCH)}
    for name in START:
        table[name][5] = table[name][3] + 2
    with pytest.raises(InputError, match="line 7: the die starts inside that on line 5"):
        dicesim.throw_from(board, write(tmp_path / "own.csv", table))


def test_mixed_dice_are_thrown_scored_and_drawn_by_their_kind(board, run, tmp_path):
    table = {name: run.columns[name] for name in ("throw", "die", *LAUNCH)}
    path = write(tmp_path / "mixed.csv", table | {"kind": ["", "Big King", "die"] * 20})
    mixed = dicesim.throw_from(board, path, out=tmp_path / "out.csv", workers=1)
    is_king, faces, summary = mixed.columns["kind"] == "big king", mixed.columns["face"], mixed.summary()
    assert faces[is_king].max() == 6 < faces[~is_king].max()
    assert set(mixed.columns["symbol"][~is_king]) == {""}
    assert summary.other_kinds["big king"].faces[6].count == (faces[is_king] == 6).sum()
    assert summary.faces[6].count == (faces[~is_king] == 6).sum()
    assert rows(dicesim.load_run(tmp_path / "out.csv")) == rows(dicesim.score(board, mixed)) == rows(mixed)
    sink = OfflineSink(None, lambda *_: None)
    sink.collect(StoredThrows(select(mixed, ["throw=7"]), ""))  # it would warn of another end
    assert [clip.kinds for clip in sink.clips] == [(0, 1, 0)]
    with pytest.raises(InputError, match=r'"queen", which is no kind of die'):
        dicesim.throw_from(board, write(path, table | {"kind": ["queen"] * 60}))


def test_the_dice_that_touched_a_thing_are_selected_with_their_handfuls(run):
    met = ["a > b" in names for names in touched(run)]
    throws = sorted(set(run.columns["throw"][met]))
    assert 0 < len(throws) < 20
    assert select(run, ["touched=A > b"]).columns["throw"].tolist() == np.repeat(throws, 3).tolist()


def test_symbols_stay_text_in_tables_and_pages(run, tmp_path, dicesim_cli):
    run.save(tmp_path / "run.csv")
    labels = list(printed_tables(dicesim_cli("report", "run.csv", "--out", "page.html").stdout)["Face"])
    assert labels == ["1: =X", "2: <b>", "3", "4: blank", "5: $a$", "6: a,b"]
    page = (tmp_path / "page.html").read_text()
    assert ("2: &lt;b&gt;" in page, "a &gt; b" in page, "Foul" in page) == (True, True, False)


def test_real_rolls_may_be_written_as_symbols(board, tmp_path):
    rolls = dicesim.score(
        board, write(tmp_path / "rolls.csv", {"face": ["=x", "3", "=X", "4"]}), die="big king"
    )
    assert rolls.counts == {1: 2, 3: 1, 4: 1}


def test_a_users_own_columns_stay_their_own(board, tmp_path):
    dicesim.throw(board, 2, aim=(0, 0.15), speed=1.5, workers=1, out=(path := tmp_path / "run.csv"))
    lines, cells = path.read_text().splitlines(), ["die,kind", "red,old", "blue,new"]
    path.write_text("\n".join(map(",".join, zip(lines, cells, strict=True))))
    with pytest.warns(DicesimWarning, match='kept as "given_kind"'):
        dicesim.score(board, path, out=tmp_path / "scored.csv")
    scored = dicesim.load_run(tmp_path / "scored.csv")
    assert (rows(scored)["die"], scored.summary().handfuls, scored.settings.change) == (
        ["red", "blue"],
        0,
        "",
    )


def test_robustness_varies_every_launch_zone():
    east = {"launches.east.at": [300, 150], "launches.east.material": "felt"}
    board = board_from(BOARD, params=east).using("big king", "far")
    varied = {str(each): each for each in conditions_for([board])}
    thicker = varied["card's thickness: a tenth thicker"].applied_to(board)
    assert [zone.top.height for zone in thicker.launch_zones] == pytest.approx([0.0022, 0.0022, 0.002])
    assert (thicker.die.name, thicker.launch_zone.name) == ("big king", "far")
    assert "felt's friction: 0.4" in varied
