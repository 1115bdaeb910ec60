"""Dice that are caught between two solids."""

import numpy as np
import pytest

import dicesim
from dicesim.core.arrays import Status
from dicesim.model.dice import d6, d12
from tests import scenes
from tests.core.units import MM
from tests.scenes import NUMBA, launches, part, table


def wedge(near_run, far_run, die=None):
    """Two ramps 200 mm high, whose feet meet along y = 1000."""
    near = part("near", rect=[200, near_run], at=[0, 1000 - near_run / 2], thickness=[200, 0])
    return table(
        near + part("far", rect=[200, far_run], at=[0, 1000 + far_run / 2], thickness=[0, 200]), die=die
    )


def test_dice_that_are_dropped_into_a_wedge_settle(cases, engine):
    run = dicesim.throw_from(
        cases / "physics/wedge.toml", cases / "physics/into-the-wedge.csv", engine=engine
    )
    assert run.columns["status"].tolist() == ["settled"] * 10


def test_a_die_that_turns_like_a_wheel_between_two_corners_stops(new_world):
    corner = d12().core[0]
    # Half a turn about the line half way between them lays that corner along y.
    axis = corner / np.linalg.norm(corner) + (0, 1, 0)
    axle = (0, *axis / np.linalg.norm(axis))
    toss = new_world(wedge(30, 30)).throw_together(launches((0, 1, 74.7 * MM), axle, spin=(0, 15, 0)))
    assert (toss.rests.status.tolist(), 3 < toss.seconds < 8) == ([Status.SETTLED], True)


@pytest.mark.parametrize(
    "board", [wedge(30, 30), wedge(10, 10, d6()), wedge(60, 5)], ids=["even", "sharp", "lopsided"]
)
def test_every_die_of_many_settles_in_a_wedge(board):
    rests = NUMBA.new_world(board).throw_each(scenes.drops(300, 1, (0, 1), 0.001, 0.23))
    assert (rests.status == Status.SETTLED).all()


def test_a_die_does_not_cut_through_the_side_edge_of_a_steep_ramp():
    world = NUMBA.new_world(wedge(30, 30))
    drops = scenes.drops(30, 2, (0.103, 1), 0.005, 0.15)
    for row in range(len(drops)):
        [track] = world.throw_together(drops.take([row]), record=True, at_most=0.4).tracks
        assert world.overlaps(track.position, track.orientation).max() < 0.2 * MM
