"""The two engines beside each other. benchmarks/agreement.py compares them on far more throws."""

import numpy as np
import pytest

from dicesim import InputError
from dicesim.core.units import MM
from dicesim.model import load_board
from dicesim.physics import Physics
from tests import scenes
from tests.scenes import NUMBA, PYBULLET


def test_numba_is_the_default_and_names_are_checked():
    assert (Physics.of(), Physics.of(" PyBullet ")) == (NUMBA, PYBULLET)
    with pytest.raises(InputError, match='Did you mean "numba"'):
        Physics.of("numb")


@pytest.mark.parametrize("sides", [4, 6, 12, 20])
@pytest.mark.parametrize("edge_radius", [0, 0.5])
def test_a_die_that_slides_into_a_rim_bounces_alike_in_both(sides, edge_radius):
    board = load_board(1, {"die.sides": sides, "die.edge_radius": edge_radius})
    flat = scenes.any_face_up(board.die, np.random.default_rng(1), 20)
    slides, apart = scenes.launches((0.1, -0.025, board.die.depths[0]), flat, (0, 1.3, 0)), []
    for row in range(len(slides)):
        times, theirs = (
            PYBULLET.world(board).throw_together(slides.take([row]), record=True, at_most=0.03).samples[0]
        )
        _, ours = (
            NUMBA.world(board).throw_together(slides.take([row]), record=True, at_most=times[-1]).samples[0]
        )
        apart.append(np.linalg.norm(ours.velocity[-1] - theirs.velocity[-1]))
    assert np.median(apart) < 0.02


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
