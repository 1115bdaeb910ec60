"""A file cannot release a die inside or under a solid, on either engine."""

import numpy as np
import pytest

import dicesim
from tests.model.loading import board_from
from tests.scenes import launches, part, table


def test_every_row_under_the_table_is_named(cases, engine):
    fault = r"under-the-table.csv, line 2: .* under the table or a part \(also on line 3, line 4, line 5\)"
    with pytest.raises(dicesim.InputError, match=fault):
        dicesim.throw_from(1, cases / "physics/under-the-table.csv", engine=engine)


def test_of_many_such_rows_the_first_few_are_named(cases, tmp_path):
    header, sound = (cases / "physics/slide.csv").read_text().splitlines()
    _, *buried = (cases / "physics/under-the-table.csv").read_text().splitlines()
    (tmp_path / "in.csv").write_text("\n".join([header, sound, *buried * 3]))
    with pytest.raises(dicesim.InputError, match=r"line 3: .*\(also on line 4, .* line 8 and 6 more\)"):
        dicesim.throw_from(cases / "physics/print-over-felt.toml", tmp_path / "in.csv", engine="numba")


def test_a_die_is_buried_however_deep_it_is(new_world):
    parts = part("tower", rect=[400, 400], at=[0, 1000], thickness=500)
    parts += part("ramp", rect=[100, 60], at=[400, 1000], thickness=[0, 300])
    places = {
        "in the middle of the tower": ((0, 1, 0.25), True),
        "under the tower": ((0, 1, -0.1), True),
        "in the ramp": ((0.4, 1.015, 0.05), True),
        "far under the table": ((0, 0.5, -90), True),
        "partly under the table's edge": ((10.004, 1, -0.3), True),
        "low beside the table": ((10.02, 1, -0.3), False),
        "on the tower": ((0, 1, 0.509), False),
        "over the ramp's foot": ((0.4, 0.97, 0.1), False),
    }
    positions, expected = zip(*places.values(), strict=True)
    found = new_world(table(parts)).buried(launches(np.array(positions)))
    assert dict(zip(places, found.tolist(), strict=True)) == dict(zip(places, expected, strict=True))


def test_launches_made_for_a_higher_launch_zone_get_a_warning():
    high = board_from("format = 1\n[launch]\nthickness = 30")
    run = dicesim.throw(high, 1, aim=(0, 0.1), speed=1, seed=1, engine="numba")
    with pytest.warns(dicesim.DicesimWarning, match="another launch zone"):
        dicesim.throw_from(1, run, engine="numba")
