"""Tables as people and spreadsheets save them."""

import contextlib
import csv
import os
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dicesim
from dicesim import DicesimWarning, InputError
from dicesim.batch.tables import formats
from dicesim.batch.tables.columns import touched_cell, touched_names

PLAIN = """\
x_mm,y_mm,z_mm,qw,qx,qy,qz,foul,status,note
0.5,130.25,13.0,1.0,0,0,0,false,settled,007
-60.5,130,11.0,0,1.0,0,0,false,settled,b
100.5,20,11.0,1.0,0,0,0,true,timed_out,c
"""
POINTS = [36, 2, 0]


@pytest.fixture(params=["one block", "small blocks"])
def blocks(request, monkeypatch):
    if request.param == "small blocks":
        monkeypatch.setattr(formats, "BLOCK_SIZE", 48)


def scored(folder, text, encoding="utf-8"):
    (folder / "rests.csv").write_bytes(text.encode(encoding))
    return dicesim.score(1, folder / "rests.csv")


FORMS = {
    "plain": PLAIN,
    "windows": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "semicolons and decimal commas": "sep=;\n" + PLAIN.replace(",", ";").replace(".", ","),
    "tabs": PLAIN.replace(",", "\t"),
    "spaces": PLAIN.replace(",", " , "),
    "a title and blank rows": "My dice, day 1\n\n" + PLAIN.replace("\n", "\n,,,\n\n"),
    "capitals": PLAIN.replace("x_mm,y_mm", "X mm,Y-MM")
    .replace("false", "FALSE")
    .replace("timed_out", "Timed out"),
    "quotes": "\n".join(",".join(f'"{cell}"' for cell in line.split(",")) for line in PLAIN.split()),
    "reordered": "\n".join(",".join(line.split(",")[::-1]) for line in PLAIN.split()),
    "trailing commas": PLAIN.replace("\n", ",\n"),
    "a comment": PLAIN.replace(",b\n", ",b\n# the next went wrong\n"),
    "blank rows of full width": PLAIN.replace("\n", "\n,,,,,,,,,\n"),
    "a minus sign": PLAIN.replace("-", "\u2212"),
    "a space before a quote": PLAIN.replace(",007", ', "007"').replace(",b", ',5" die'),
    "an unnamed column": PLAIN.replace("\n", "\n7,").replace("x_mm", ",x_mm").removesuffix("7,"),
}


@pytest.mark.usefixtures("blocks")
@pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)
def test_every_form_scores_alike(tmp_path, text):
    columns = scored(tmp_path, text).columns
    assert (columns["points"].tolist(), columns["x_mm"].tolist()) == (POINTS, [0.5, -60.5, 100.5])
    assert columns["note"][0].strip() == "007"


@pytest.mark.usefixtures("blocks")
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("130.25", "abc", 'line 2: y_mm is "abc". Give a plain number.'),
        ("130.25", "", 'line 2: y_mm is "". Give a finite number.'),
        ("130.25", "inf", "line 2: y_mm is"),
        ("130.25", '"1,130"', 'line 2: y_mm is "1,130". Use one decimal mark'),
        ("130.25", "130,25", "line 2: it has 11 cells for 10 columns"),
        ("130.25", "1e200", "line 2: the die is over 100 m away"),
        ("11.0,0,1.0", "11.0,0,0", "line 3: qw, qx, qy, qz are not an orientation"),
        (",timed_out,c", "", "line 4: it has 8 cells"),
        ("true", "maybe", 'line 4: foul is "maybe". Give true or false.'),
        ("timed_out", "lost", "line 4: status is"),
        ("z_mm", "zmm", 'header: there is no column "z_mm". If that is "zmm", rename it.'),
        ("note", "QW", 'two columns are named "qw"'),
        (",b", ',"b', "a quote is never closed"),
        (PLAIN, PLAIN.split()[0], "it has no rows"),
        (PLAIN, "", "there is no header"),
    ],
    ids=lambda value: value[:12],
)
def test_a_fault_is_reported_with_its_place(tmp_path, old, new, message):
    with pytest.raises(InputError) as raised:
        scored(tmp_path, PLAIN.replace(old, new))
    assert str(raised.value).startswith(str(tmp_path / "rests.csv"))
    assert message in str(raised.value)


@pytest.mark.parametrize("others", ["0.5,0,13", "1,0,13"])
def test_a_comma_that_may_mark_thousands_is_refused(tmp_path, others):
    with pytest.raises(InputError, match=r'line 3: y_mm is "1,130"\. Use one decimal mark'):
        scored(tmp_path, f'x_mm,y_mm,z_mm,qw,qx,qy,qz\n{others},1,0,0,0\n1,"1,130",13,1,0,0,0\n')


@pytest.mark.usefixtures("blocks")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("note", ["schön", "€", "½ ± 2", "“é”"])
def test_a_note_reads_alike_in_each_encoding_that_a_spreadsheet_saves(tmp_path, encoding, note):
    columns = scored(tmp_path, PLAIN.replace(",c\n", f",{note}\n"), encoding).columns
    assert (columns["points"].tolist(), columns["note"][2]) == (POINTS, note)


def test_no_text_is_written_as_a_formula_and_each_comes_back(tmp_path):
    notes = ["=1+1", "@x", "-2+3", " +cmd", "'=1", "-5", "+1,5", "'-5", "it's"]
    typed = ("'" * note.startswith(("'", " ")) + note for note in notes)
    rows = "".join(f'0,130,13,1,0,0,0,"{note}"\n' for note in typed)
    scored(tmp_path, f"x_mm,y_mm,z_mm,qw,qx,qy,qz,=note\n{rows}").save(tmp_path / "out.csv")
    written = [row[-1] for row in csv.reader((tmp_path / "out.csv").read_text().splitlines())]
    assert written == ["'=note", "'=1+1", "'@x", "'-2+3", "' +cmd", "''=1", "-5", "+1,5", "''-5", "it's"]
    assert dicesim.load_run(tmp_path / "out.csv").columns["=note"].tolist() == notes


def test_a_table_may_come_through_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[PLAIN], daemon=True).start()
    assert dicesim.score(1, pipe).columns["points"].tolist() == POINTS


def test_a_blank_among_categories_stays_blank(cases):
    summary = dicesim.score(1, cases / "category-blanks.parquet").summary()
    assert (summary.settled.count, summary.mean_points.value) == (3, 9)


def test_a_column_that_looks_misspelt_gets_a_warning(tmp_path):
    with pytest.warns(DicesimWarning, match='"fuol" is not used. Did you mean "foul"'):
        assert scored(tmp_path, PLAIN.replace("foul", "fuol")).columns["points"].tolist() == [36, 2, 12]


def test_a_row_of_totals_is_no_die(tmp_path):
    with pytest.raises(InputError, match="line 5: this row sums up the others"):
        scored(tmp_path, PLAIN + "40.5,280.25,35,2,1,0,0,,,Summe\n")
    with pytest.warns(DicesimWarning, match="not always of length 1"):
        assert scored(tmp_path, PLAIN.replace("13.0,1.0", "13.0,2.0")).columns["points"].tolist() == POINTS


@pytest.mark.usefixtures("blocks")
@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_table_comes_back_as_it_was_written(tmp_path, name):
    run = scored(tmp_path, PLAIN.replace(",b", ',"two,\n""lines"" é"'), "utf-16")
    run.save(tmp_path / name)
    loaded = dicesim.load_run(tmp_path / name)
    assert list(loaded.columns) == list(run.columns)
    assert all(np.array_equal(loaded.columns[column], run.columns[column]) for column in run.columns)
    assert loaded.board == run.board


def test_a_file_that_only_has_the_name_of_the_settings_is_not_overwritten(tmp_path):
    run = scored(tmp_path, PLAIN)
    (tmp_path / "out.csv.json").write_text("my notes")
    with pytest.raises(InputError, match=r"out\.csv\.json: already exists"):
        run.save(tmp_path / "out.csv")


def test_a_damaged_parquet_file_is_refused(tmp_path):
    (tmp_path / "rests.parquet").write_text(PLAIN)
    with pytest.raises(InputError, match="not a Parquet file"):
        dicesim.score(1, tmp_path / "rests.parquet")


@pytest.mark.filterwarnings("ignore::dicesim.DicesimWarning")
@given(
    st.lists(
        st.tuples(st.integers(0, len(PLAIN)), st.integers(0, 9), st.text(',;"\n\t#-e9.\0é', max_size=4)),
        max_size=3,
    )
)
def test_a_mangled_table_scores_or_gets_our_error(tmp_path_factory, edits):
    text = PLAIN
    for start, length, inserted in edits:
        text = text[:start] + inserted + text[start + length :]
    with contextlib.suppress(InputError):
        assert set(scored(tmp_path_factory.getbasetemp(), text).columns["face"]) <= set(range(13))


@pytest.mark.parametrize("names", [(), ("table",), ("a > b", ">", "c >", ">> d", "x->y")])
def test_any_names_read_back_whole(names):
    assert touched_names(touched_cell(names)) == names
    assert touched_names("table\xa0>  mat") == ("table", "mat")
