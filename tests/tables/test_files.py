"""Tables as people and spreadsheets save them."""

import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dicesim
from dicesim import DicesimWarning, InputError
from dicesim.tables import csv_reading

PLAIN = """\
x_mm,y_mm,z_mm,qw,qx,qy,qz,foul,status,note
0.5,130.25,13.0,1.0,0,0,0,false,settled,007
-60.5,130,11.0,0,1.0,0,0,false,settled,b
100.5,20,11.0,1.0,0,0,0,true,timed_out,c
"""
POINTS = [36, 2, 0]


@pytest.fixture(params=["one block", "a block a line"])
def blocks(request, monkeypatch):
    if request.param == "a block a line":
        monkeypatch.setattr(csv_reading, "BLOCK_CHARACTERS", 1)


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


@pytest.mark.usefixtures("blocks")
def test_a_decimal_point_anywhere_rules_out_decimal_commas(tmp_path):
    with pytest.raises(InputError, match=r'line 2: y_mm is "1,130"\. Use one decimal mark'):
        scored(tmp_path, PLAIN.replace("0.5,130.25,13.0,1.0", '1,"1,130",13,1'))


@pytest.mark.usefixtures("blocks")
def test_a_byte_that_is_not_utf_8_is_refused_by_line(tmp_path):
    with pytest.raises(InputError, match="line 3: is not UTF-8"):
        scored(tmp_path, PLAIN.replace(",b", ",é"), "cp1252")


def test_a_blank_among_categories_stays_blank(cases):
    summary = dicesim.score(1, cases / "category-blanks.parquet").summary()
    assert (summary.settled.count, summary.mean_points.value) == (3, 9)


def test_a_column_that_looks_misspelt_gets_a_warning(tmp_path):
    with pytest.warns(DicesimWarning, match='"fuol" is not used. Did you mean "foul"'):
        assert scored(tmp_path, PLAIN.replace("foul", "fuol")).columns["points"].tolist() == [36, 2, 12]


def test_a_row_of_totals_is_not_scored_in_silence(tmp_path):
    with pytest.warns(DicesimWarning, match="line 5: qw, qx, qy, qz have a length of 2.24"):
        scored(tmp_path, PLAIN + "40.5,280.25,11,2,1,0,0,,,Total\n")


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
