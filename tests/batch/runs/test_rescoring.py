"""A run that is scored on a changed board gives what throwing at that board would."""

import pytest

import dicesim
from dicesim import DicesimWarning, InputError
from dicesim.physics import Physics
from tests.batch.runs.results import rows
from tests.model.loading import board_from
from tests.scenes import part

PATCH = (
    "format = 1\n"
    + part("field", rect=[300, 300], at=[0, 150], thickness=0, multiplier=1)
    + part("lane", rect=[300, 300], at=[0, -150], thickness=0)
    + part("spot", radius=60, at=[0, 100], on="field", thickness=0, multiplier=3)
)
FLICKS = {"aim": (0, 0.15), "speed": 1.6, "seed": 1, "workers": 1}
ROLLS = FLICKS | {"style": "roll"}
# From the front of the launch zone, many land beyond it.
LONG_ROLLS = ROLLS | {"hand": "novice", "scatter": 2, "speed": (0.8, 1.6), "start": (0, -0.305)}
NO_LANE = {"parts.lane.rect": [10, 10]}
# Here they land within the zone's bounds on the board, but beside the zone.
TURNED = {"launch.at": [0, -450], "launch.rotate": 45, "parts.lane.at": [-225, -225]}
TURNED_ROLLS = LONG_ROLLS | {"aim": (-0.27, -0.18), "start": (-0.07, -0.38)}


def thrown(settings, how=FLICKS, **more):
    return dicesim.throw(board_from(PATCH, params=settings), 60, **how, **more)


def assert_scored_as_thrown(scored, thrown, change):
    """What dice touched goes if the table's own print is moved, since only a simulation could tell it."""
    expected = rows(thrown)
    if {"parts.lane.rect", "parts.field.rect"} & set(change):
        del expected["touched"]
    assert rows(scored) == expected


@pytest.mark.parametrize(
    ("before", "after", "how"),
    [
        ({}, {"parts.lane.material": "felt"}, FLICKS),
        ({}, {"table.material": "felt"}, FLICKS),
        ({}, {"launch.material": "felt"}, FLICKS),
        ({}, {"materials.wood.restitution": 0.1}, FLICKS),
        ({}, {"parts.spot.thickness": 20}, FLICKS),
        ({}, NO_LANE, LONG_ROLLS),
        ({}, NO_LANE, LONG_ROLLS | {"count": 2}),
        (TURNED, TURNED | NO_LANE, TURNED_ROLLS),
        (NO_LANE, {}, LONG_ROLLS),
        ({}, {"rules.fouls": False}, LONG_ROLLS),
        ({"rules.fouls": False}, {}, LONG_ROLLS),
    ],
)
def test_a_change_of_physics_or_fouls_never_gives_the_old_figure(before, after, how, tmp_path):
    old, new = thrown(before, how, out=tmp_path / "old.csv"), thrown(after, how)
    assert rows(old) | {"touched": None} != rows(new) | {"touched": None}
    scored = dicesim.score(new.board, tmp_path / "old.csv", out=tmp_path / "new.csv")
    assert scored.seed == 1
    assert_scored_as_thrown(scored, new, before | after)
    assert_scored_as_thrown(dicesim.score(old.board, tmp_path / "new.csv"), old, before | after)


@pytest.mark.parametrize("how", [FLICKS, ROLLS], ids=["flicks", "rolls"])
@pytest.mark.parametrize(
    "change",
    [{"parts.spot.radius": 120}, {"parts.field.multiplier": 2}, {"parts.field.rect": [80, 300]}],
)
def test_a_change_of_print_or_points_needs_no_simulation(change, how, monkeypatch):
    old, new = thrown({}, how), thrown(change, how)
    monkeypatch.delattr(Physics, "world")
    assert rows(new)["points"] != rows(old)["points"]
    assert_scored_as_thrown(dicesim.score(new.board, old), new, change)


@pytest.mark.parametrize("change", [{"die.sides": 6}, {"die.size": 20}, {"launch.gap": 200}])
def test_launches_that_no_longer_fit_are_refused(change):
    with pytest.raises(InputError, match=r"another die or from another launch zone.*`throw`"):
        dicesim.score(board_from(PATCH, params=change), thrown({}))


def test_a_changed_run_is_not_taken_for_dice_that_fell_anywhere(tmp_path):
    path, felt = tmp_path / "run.csv", thrown({"table.material": "felt"})
    old = thrown({}, out=path)
    lines = path.read_text().splitlines()
    path.write_text("\n".join(lines[:11]))
    with pytest.warns(DicesimWarning, match="no seed repeats them"):
        few = dicesim.score(old.board, path)
    assert rows(dicesim.score(felt.board, dicesim.score(old.board, few)))["y_mm"] == rows(felt)["y_mm"][:10]

    path.write_text("\n".join(line.split(",", 10)[-1] for line in lines))
    with pytest.raises(InputError, match="has no launches to throw again"):
        dicesim.score(felt.board, path)
