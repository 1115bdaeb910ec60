"""The two engines beside each other. benchmarks/agreement.py compares them on far more throws."""

import numpy as np
import pytest

import dicesim
from dicesim import Aim, InputError, load_board
from dicesim.model.dice import d12
from dicesim.throwing import HANDS, launch
from tests import scenes
from tests.core.units import MM
from tests.scenes import NUMBA, PYBULLET, part


def test_numba_is_the_default_and_names_are_checked():
    def engine_of(name):
        return dicesim.throw(1, 1, aim=(0, 0), speed=0.1, engine=name).engine

    assert (engine_of(None), engine_of(" PyBullet ")) == ("numba", "pybullet")
    with pytest.raises(InputError, match='Did you mean "numba"'):
        engine_of("numb")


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


# --- Single throws, over a time too short for chaos, in which the two engines must do the same.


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
