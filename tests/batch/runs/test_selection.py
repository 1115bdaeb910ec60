import pytest

import dicesim
from dicesim import InputError
from dicesim.batch.runs.selection import select
from tests.batch.runs.results import printed_tables


@pytest.fixture(scope="module")
def run():
    board = dicesim.load_board("dartboard", {"die.sides": 6, "die.faces": [0, 0, 1, 1, 2, 5]})
    how = {"aim": (0, 0.15), "speed": (1.2, 3.2), "style": "roll", "hand": "novice", "scatter": 2}
    return dicesim.throw(board, 200, seed=1, workers=1, **how)


@pytest.fixture
def printed(run, tmp_path, dicesim_cli):
    run.save(tmp_path / "run.parquet")
    return lambda *flags: printed_tables(dicesim_cli("report", "run.parquet", *flags).stdout)


def test_each_die_has_one_ending(printed):
    tables = printed()
    assert (sum(tables["Ending"].values()), list(tables["Also"])) == (200, ["foul", "cocked"])


def test_every_row_of_a_summary_selects_its_throws(run, printed):
    tables, grouped = printed(), printed("--group-zones")
    for title, counts in [
        *((each, tables[each]) for each in ("Zone", "Face", "Ending", "Also")),
        ("Zone", grouped["Zone"]),
    ]:
        assert counts
        for label, count in counts.items():
            if count:
                assert len(select(run, [f"{title}={label}"])) == count
            else:
                with pytest.raises(InputError, match="none of the 200 throws"):
                    select(run, [f"{title}={label}"])


def test_missed_dice_are_on_no_zone(run):
    assert set(select(run, ["zone=missed"]).columns["zone"]) == {""}
    assert len(select(run, ["zone!=missed"])) == len(run) - run.summary().missed.count
    with pytest.raises(InputError, match=r'no ending "fowl".*foul'):
        select(run, ["ending=fowl"])
