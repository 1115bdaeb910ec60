import pytest

import dicesim
from dicesim import InputError
from dicesim.batch.runs.selection import select
from dicesim.batch.runs.summary import endings_tables, faces_table, zones_table


@pytest.fixture(scope="module")
def run():
    board = dicesim.load_board("dartboard", {"die.sides": 6, "die.faces": [0, 0, 1, 1, 2, 5]})
    how = {"aim": (0, 0.15), "speed": (1.2, 3.2), "style": "roll", "hand": "novice", "scatter": 2}
    return dicesim.throw(board, 200, seed=1, workers=1, **how)


def test_each_die_has_one_ending(run):
    endings, also = endings_tables(run.summary())
    assert (sum(int(row[1]) for row in endings.rows), [row[0] for row in also.rows]) == (
        200,
        ["foul", "cocked"],
    )


def test_every_row_of_a_summary_selects_its_throws(run):
    summary = run.summary()
    zones = (zones_table(summary, grouped) for grouped in (False, True))
    for table in (*zones, faces_table(summary), *endings_tables(summary)):
        for label, count, *_ in table.rows:
            if int(count):
                assert len(select(run, [f"{table.header[0]}={label}"])) == int(count)
            else:
                with pytest.raises(InputError, match="none of the 200 throws"):
                    select(run, [f"{table.header[0]}={label}"])


def test_missed_dice_are_on_no_zone(run):
    assert set(select(run, ["zone=missed"]).columns["zone"]) == {""}
    assert len(select(run, ["zone!=missed"])) == len(run) - run.summary().missed.count
    with pytest.raises(InputError, match=r'no ending "fowl".*foul'):
        select(run, ["ending=fowl"])
