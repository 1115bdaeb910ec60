"""Tables of real dice, as people note them with a ruler."""

import csv
import json

import numpy as np
import pytest
from scipy.stats import chisquare

import dicesim
from dicesim import InputError
from dicesim.batch.tables.files import TableFile
from dicesim.batch.tables.ruler_tables import read_ruler_table
from tests.core.units import MM

STOPS = [[12.7, -25.4], [np.nan, np.nan], [-82.55, 254]]


@pytest.fixture
def table(tmp_path):
    def write(text):
        (tmp_path / "stops.csv").write_text(text, encoding="utf-8")
        return tmp_path / "stops.csv"

    return write


@pytest.mark.parametrize(
    "text",
    [
        "x_mm,y_mm\n12.7,-25.4\n\noff,off\n,\n-82.55,254\n,\n",
        "My flicks;;\n\nthrow;X (cm);Y (cm)\r\n1;1,27;\u22122,54\r\n;;\r\n2;;\r\n3;-8,255;25,4\r\n",
        'y inches\tx inches\n-1\t1/2\noff\toff\n10"\t-3\u00bc\n\n',
        "n,x_mm,y_mm,note\n1,1.27 cm,-25.4mm,fine\n2\n3,-82.55,2.54e2,",
    ],
)
def test_a_table_is_read_in_any_unit_with_its_blanks(table, text):
    assert read_ruler_table(TableFile(table(text))).stops / MM == pytest.approx(np.array(STOPS), nan_ok=True)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x,y\n1,2\n", "no column gives x with its unit"),
        ("x_mm,x_cm,y_mm\n1,2,3\n", "2 columns give x"),
        ("x_mm,y_mm\n1,2\n3,\n", "line 3: it has only one of x and y"),
        ("x_mm,y_mm\n1,2\nabout 3,4\n", 'line 3: x_mm is "about 3"'),
        ("x_mm;y_mm\n1.5;2\n1,200;4\n", 'line 3: x_mm is "1,200", which may be 1200 mm or 1.2 mm'),
        ('x_mm,y_mm\n15,140\n10,"1,050"\n', 'line 3: y_mm is "1,050", which may be 1050 mm'),
        ("x_mm;y_mm\n1,5;140\n10;1.050\n", 'line 3: y_mm is "1.050", which may be 1050 mm'),
        ("x_mm,y_mm\n1,2\n\n,\n3,4\n", "line 4: this row is empty. Remove it, or write off"),
        (
            "Wurf;x_mm;y_mm\n1;15;140\n2;-40;25\nStreuung;27;57\n",
            'line 4: the rows are numbered, but this one has "Streuung"',
        ),
        ("wer;x_mm;y_mm\nAnn;15;140\nBo;-40;25\nAnn;10;50\nMoyenne;-5;72\n", "line 5: this row sums up"),
        ("x_mm,y_mm\n15,140\n-40,25\n10,50\n\n-5,71.667\n", "line 6: this row sums up"),
        ("n,x_mm,y_mm\n1,,\n2,,\n", "no row has an x and a y"),
        ("x_cm,y_cm,face\n120,140,3\n", "line 2: the die is not on the table"),
        ("n,x_mm,y_mm\n1,1,2\n,,\nAverage:,1,2\n", "line 4: this row sums up the others"),
        ("n,x_mm,y_mm,note\n1,1,2,\n,,,second day\n2,3,4,\n", "line 3: the rows are numbered"),
        ("Roll,,Number,Count\n1,,1,2\n1,,2,0\n3\n", 'the numbers under "Number"'),
        ("face,count\n3,1\n3,2\n5,1\n", 'the numbers under "count"'),
        ("Face,Percent\n1,40\n2,60\n", 'the numbers under "Percent"'),
        ("X pos (mm),Y pos (mm),Face\n1.5,40,3\n", "Name places x_mm and y_mm"),
        ("3\n5\ncocked\n2\n", 'line 3: face is "cocked"'),
        ("x_mm,y_mm\n1,2\n", 'no column "face"'),
        ("x_mm,y_mm,face\n1,2,13\n", 'line 2: face is "13"'),
    ],
)
def test_a_faulty_table_is_refused_by_line(table, text, words):
    with pytest.raises(InputError, match=words):
        dicesim.score(1, table(text))


@pytest.mark.parametrize("blanks", [1, 3, 9])
def test_a_spreadsheets_unused_rows_are_not_dice(table, blanks):
    run = dicesim.score(1, table("x_mm,y_mm,face\n120,250,3\n120,240,5\n" + ",,\n" * blanks))
    assert run.columns["points"].tolist() == [3, 5]


@pytest.mark.parametrize(
    ("text", "step"), [("x_mm,y_mm\n5,10\n-15,20\n-5,15\n", 5), ("x_in;y_in\n1,125;3\n", 3.175)]
)
def test_the_rulers_step_is_found(table, text, step):
    assert read_ruler_table(TableFile(table(text))).step == pytest.approx(step * MM)


def test_a_person_writes_down_what_is_printed_on_the_die(table, tmp_path):
    dicesim.score(
        "gold-rush", table("x_mm,y_mm,face\n100,40,4\n-100,40,3\n100,45,0\n"), out=tmp_path / "o.csv"
    )
    for run in (dicesim.load_run(tmp_path / "o.csv"), dicesim.score("gold-rush", tmp_path / "o.csv")):
        assert run.columns["points"].tolist() == [4, 3, 0]
    with pytest.raises(
        InputError, match=r'face is "5"\. Give the number that it shows, one of 0, 1, 2, 3, 4, 8'
    ):
        dicesim.score("gold-rush", table("x_mm,y_mm,face\n100,40,5\n"))
    d10 = dicesim.load_board(1, {"die.sides": 10})
    assert dicesim.score(d10, table("x_mm,y_mm,face\n120,250,0\n")).columns["points"].tolist() == [10]


def test_a_table_from_excel_on_windows_is_scored_and_no_name_becomes_a_formula(tmp_path):
    part = '[[parts]]\nname = "=1+1"\nrect = [300, 300]\nat = [0, 150]\nthickness = 2\nmultiplier = 1'
    (tmp_path / "b.toml").write_text(f"format = 1\n{part}")
    (tmp_path / "dice.csv").write_bytes(
        "x_mm;y_mm;face;note\r\n0;150;3;schön\r\n157;150;1;\r\n".encode("cp1252")
    )
    dicesim.score(tmp_path / "b.toml", tmp_path / "dice.csv", out=tmp_path / "out.csv")
    first, second = csv.DictReader((tmp_path / "out.csv").read_text("utf-8").splitlines())
    assert (first["zone"], first["note"], second["could_be"]) == ("'=1+1", "schön", "'=1+1")


def test_a_column_may_be_headed_by_a_question(table):
    run = dicesim.score(1, table("x_mm,y_mm,Face,Foul?\n120,250,3,yes\n120,240,5,\n"))
    assert run.columns["points"].tolist() == [0, 5]


def test_a_face_that_is_corrected_in_a_scored_table_counts_and_is_a_change(table, tmp_path):
    dicesim.score(1, table("x_mm,y_mm,face\n120,250,9\n"), out=(out := tmp_path / "scored.csv"))
    out.write_text(out.read_text().replace(",9,false,field", ",1,false,field"))
    for use in (dicesim.load_run, lambda path: dicesim.score(1, path)):
        with pytest.warns(dicesim.DicesimWarning, match="its face was changed"):
            run = use(out)
        assert (run.columns["points"].tolist(), "not as it was stored" in run.description()[0]) == ([1], True)


COUNTS = [9, 17, 17, 2, 14, 1]
ROLLS = [face for face, count in enumerate(COUNTS, start=1) for _ in range(count)]


@pytest.mark.parametrize(
    "text",
    [
        "face\n" + "\n".join(map(str, ROLLS)),
        "\n".join(map(str, ROLLS)) + "\n\n",
        "Mein Würfel\n\n" + "\r\n".join(map(str, ROLLS)),
        "Roll;Result\n" + "".join(f"{row};{face}\n;\n" for row, face in enumerate(ROLLS, start=1)),
        "face,Count,Percent\n"
        + "".join(f"{face},{count},{count / 0.6:.0f}\n" for face, count in enumerate(COUNTS, start=1)),
        "times,value\n17,3\n17,2\n9,1\n14,5\n2,4\n1,6\n",
    ],
    ids=["header", "bare", "title", "numbered", "tally", "named tally"],
)
def test_a_list_of_rolls_is_counted_and_tested_for_fairness(table, text):
    summary = dicesim.score(dicesim.load_board(1, {"die.sides": 6}), table(text)).summary()
    assert [share.count for share in summary.faces.values()] == COUNTS
    assert summary.fairness_p == pytest.approx(chisquare(COUNTS).pvalue)


def test_a_value_on_two_faces_is_expected_twice_as_often(table, dicesim_cli):
    path = table("face\n" + "0\n1\n1\n2\n2\n3\n4\n8\n" * 5)
    printed = dicesim_cli("score", path, "--board", "gold-rush").stdout
    assert "p = 1.000" in printed
    assert ["1", "(on", "2", "of", "8)", "10", "25.0%"] in [line.split()[:7] for line in printed.splitlines()]


def test_score_says_which_dice_are_too_near_an_edge_to_call(table, dicesim_cli, tmp_path):
    path = table("x_mm,y_mm,face,who\n0,125,4,Max\n,,,Bo\n60,125,10,Ann\n120,250,7,Bo\n0,-100,2,Ann\n")
    done = dicesim_cli("score", path, "--board", 1, "--out", "scored.csv", "--json")
    near = [{"die": 3, "x_mm": 60, "y_mm": 125, "zone": "ring", "could_be": "field"}]
    assert json.loads(done.stdout)["too_close"] == near
    assert "Too near an edge to call: 1 of 5" in dicesim_cli("score", path, "--board", 1).stdout
    for run in (dicesim.load_run(tmp_path / "scored.csv"), dicesim.score(1, tmp_path / "scored.csv")):
        assert run.columns["points"].tolist() == [12, 0, 20, 7, 0]
        assert (run.columns["status"][1], run.columns["who"][2]) == ("off_table", "Ann")


@pytest.mark.parametrize(("name", "sides"), [(1, 12), (2, 12), (3, 6), ("dartboard", 20)])
def test_a_die_that_is_called_is_where_its_whole_pose_puts_it(table, name, sides):
    board = dicesim.load_board(name, {"die.sides": sides})
    thrown = dicesim.throw(
        board, 600, aim=(0, 0.2), speed=(1.5, 2.2), push=-0.003, engine="numba", seed=1
    ).columns
    on = thrown["status"] == "settled"
    rows = zip(*(thrown[column][on] for column in ("x_mm", "y_mm", "face")), strict=True)
    text = "".join(f"{round(x / 5) * 5},{round(y / 5) * 5},{face}\n" for x, y, face in rows)
    scored = dicesim.score(board, table(f"x_mm,y_mm,face\n{text}")).columns
    is_right = (scored["zone"] == thrown["zone"][on]) & (scored["multiplier"] == thrown["multiplier"][on])
    assert is_right[~scored["too_close"]].all()
    assert (is_right.mean() > 0.85, 0 < scored["too_close"].mean() < 0.5) == (True, True)
