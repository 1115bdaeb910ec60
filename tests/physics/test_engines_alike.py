"""Single throws, over a time too short for chaos, in which the two engines must do the same."""

import numpy as np

from dicesim.model import load_board
from dicesim.model.dice import d12
from dicesim.throwing import HANDS, Aim, launch
from tests import scenes
from tests.scenes import NUMBA, PYBULLET, part


def soon_after(physics, board, thrown, seconds):
    """The velocity and the spin of each."""
    world, found = physics.world(board), []
    for index in range(len(thrown)):
        toss = world.throw_together(thrown.take([index]), record=True, at_most=2 * seconds)
        times, states = toss.samples[0]
        found.append(np.hstack([states.velocity, states.spin])[np.argmax(times > seconds)])
    return np.array(found)


def test_a_flick_that_drives_a_whole_face_into_the_floor_leaves_it_alike():
    board = load_board(1)
    thrown = launch(
        board, Aim("flick", (0.03, 0.2), 2.6, 0.002, (-0.089, -0.316)), HANDS["expert"], 1, range(60)
    )
    ours, theirs = (soon_after(physics, board, thrown, 0.004)[:, 3] for physics in (NUMBA, PYBULLET))
    assert np.quantile(abs(ours - theirs), 0.95) < 3


def test_a_five_sided_face_bounces_on_the_corner_that_bullet_would_drop():
    board = load_board(1)
    thrown = launch(board, Aim("flick", (0, 0.125), 2.2, 0.0), HANDS["steady"], 5, range(400))
    ours, theirs = (soon_after(physics, board, thrown, 1e-5)[:, 3:] for physics in (NUMBA, PYBULLET))
    assert np.linalg.norm(ours - theirs, axis=1).max() < 2


def test_a_sliding_die_meets_the_slope_of_a_ramp_and_not_its_edge():
    board = scenes.table(part("ramp", rect=[200, 50], at=[0, 1045], thickness=[0, 6]))
    flat = scenes.any_face_up(d12(), np.random.default_rng(1), 40)
    thrown = scenes.launches((0, 1, 0.009), flat, (0, 1, 0))
    ours, theirs = (soon_after(physics, board, thrown, 0.02)[:, 1] for physics in (NUMBA, PYBULLET))
    assert abs(np.mean(ours - theirs)) < 0.008


def test_a_face_slides_off_a_rim_with_no_kick_from_its_last_corner():
    board = scenes.table(part("step", rect=[200, 100], at=[0, 1000], thickness=10))
    flat = scenes.any_face_up(d12(), np.random.default_rng(1), 40)
    thrown = scenes.launches((0, 1.035, 0.019), flat, (0, 0.9, 0))
    ours, theirs = (soon_after(physics, board, thrown, 0.035)[:, 3] for physics in (NUMBA, PYBULLET))
    assert ours.max() < -2
    assert abs(np.mean(ours - theirs)) < 0.3
