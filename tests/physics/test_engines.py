"""The two engines beside each other. benchmarks/agreement.py compares them on far more throws."""

import numpy as np
import pytest

from benchmarks import scenes
from benchmarks.scenes import NUMBA, PYBULLET
from dicesim import InputError
from dicesim.board import load_board
from dicesim.core.units import MM
from dicesim.physics import Physics
from dicesim.throwing import HANDS, Aim, launch


def test_numba_is_the_default_and_names_are_checked():
    assert (Physics.of(), Physics.of(" PyBullet ")) == (NUMBA, PYBULLET)
    with pytest.raises(InputError, match='Did you mean "numba"'):
        Physics.of("numb")


def test_a_flick_leaves_the_launch_zone_alike_in_both():
    """Its corners strike in turn. Taken all at once, they would leave it with three fifths of this roll."""
    board = load_board(2)
    thrown = launch(board, Aim("flick", (0, 0.2), 1.9, -3 * MM), HANDS["steady"], 1, range(150))
    spins = [
        [
            physics.world(board)
            .throw_together(thrown.take([row]), record=True, at_most=0.008)
            .samples[0][1]
            .spin[-1]
            for row in range(len(thrown))
        ]
        for physics in (PYBULLET, NUMBA)
    ]
    theirs, ours = np.std(spins, axis=1)
    assert ours == pytest.approx(theirs, rel=0.15)


@pytest.mark.parametrize("seed", range(3))
def test_pybullet_leaves_dice_where_the_compiled_engine_left_them(seed):
    board = scenes.random_board(seed)
    rests = NUMBA.new_world(board).throw_each(scenes.varied_throws(board, 3000, seed))
    rests, referee = rests.take(rests.status == 0), PYBULLET.new_world(board)
    assert referee.overlaps(rests.position, rests.orientation).max() < 0.05 * MM
    on_board = np.flatnonzero(rests.position[:, 2] > 9.5 * MM)[:40]
    later = [
        referee.throw_together(scenes.NOTHING, rests.take([row]), at_least=0.2).rests for row in on_board
    ]
    moved = np.linalg.norm([each.position[0] for each in later] - rests.position[on_board], axis=1)
    assert (len(moved), np.quantile(moved, 0.9) < 0.05 * MM) == (40, True)
