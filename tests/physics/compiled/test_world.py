"""What only the compiled engine has, and faults that take more throws than PyBullet has time for."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from dicesim import load_board
from dicesim.core.arrays import Status
from dicesim.model.dice import box, d4, d6, d8, d10, d12, d20, read_faces
from dicesim.physics import FAST, Physics
from tests import scenes
from tests.core import rotations
from tests.core.units import MM
from tests.model.loading import board_from
from tests.scenes import NUMBA, launches, part, table

BRICK = box((12 * MM, 18 * MM, 30 * MM), 0.5 * MM)
DICE = {"d12": d12(), "sharp d6": d6(16 * MM, 0), "brick": BRICK, "tiny": d12(5 * MM, 0.2 * MM)}
DICE |= {"d4": d4(), "sharp d4": d4(18 * MM, 0), "d8": d8(), "d10": d10(), "d20": d20()}
DICE["skew"] = scenes.mesh_die(scenes.ODD_SHAPES["skew tetrahedron"], 0)


@pytest.mark.parametrize("die", DICE.values(), ids=DICE)
def test_any_die_settles_clear_of_everything_on_random_boards(die):
    for seed in range(4):
        board = replace(scenes.random_board(seed), die=die)
        world = NUMBA.new_world(board)
        rests = world.throw_each(scenes.tumbles(500, 1.4, seed, start=(0, -0.15), spread=0.3))
        rests = rests.take(rests.status != Status.OFF_TABLE)
        assert (len(rests) > 300, (rests.status == Status.SETTLED).all()) == (True, True)
        assert world.overlaps(rests.position, rests.orientation).max() < 0.02 * MM


def test_the_highest_friction_does_not_blow_a_die_away():
    materials = "".join(f"[materials.{name}]\nfriction = 2\nrestitution = 0\n" for name in ("wood", "card"))
    board = board_from(scenes.random_board(3).source + materials)
    rests = NUMBA.new_world(board).throw_each(scenes.tumbles(3000, 1.0, seed=1, start=(0, -0.2), spread=0.3))
    assert (rests.status == Status.SETTLED).all()


def test_a_block_that_is_falling_past_its_end_is_not_stood_on_it():
    # Leaning this far, it is at rest as high as when it stands, and its end is still its lowest face.
    tilt = rotations.about(np.array([0, 1.0, 0]), np.radians(40.2))
    height = BRICK.reach(-rotations.matrices(tilt)[None, 2])[0] + BRICK.edge_radius
    assert height == pytest.approx(15 * MM, abs=0.2 * MM)
    rests = NUMBA.new_world(table(die=BRICK)).throw_each(launches((0, 1, height), tilt))
    assert read_faces(BRICK, rests.orientation)[0].tolist() in ([3], [4])


def test_a_die_slides_over_the_foot_and_the_head_of_a_shallow_ramp_without_a_bump():
    ramp = part("ramp", rect=[200, 100], at=[0, 1050], thickness=[0, 1])
    world = NUMBA.new_world(
        table(ramp + part("top", rect=[200, 900], at=[0, 1550], thickness=1), friction=0.2)
    )
    for flat in scenes.any_face_up(d12(), np.random.default_rng(4), 30):
        [track] = world.throw_together(launches((0, 0.97, 9 * MM), flat, (0, 1.2, 0)), record=True).tracks
        assert (track.position[-1, 1] > 1.25, track.position[:, 2].max() < 10.2 * MM) == (True, True)


def test_a_slide_that_is_cut_short_ends_where_friction_would_end_it_and_spares_no_neighbour():
    world = Physics("numba", FAST).new_world(table(die=d6(16 * MM), friction=0.3))
    slide, speed = launches((0, 1, 8 * MM), velocity=(0, 0.2, 0)), 0.2
    toss = world.throw_together(slide)
    assert toss.seconds < speed / (0.3 * 9.81) / 2
    assert toss.rests.position[0, 1] - 1 == pytest.approx(speed**2 / (2 * 0.3 * 9.81), rel=0.01)
    ahead = world.throw_each(launches((0, 1.02, 8 * MM)))
    assert world.throw_together(slide, ahead).rests.position[0, 1] > 1.02 + 1 * MM


def test_threads_that_share_a_world_get_the_serial_results():
    board = load_board(3)
    world, batches = NUMBA.new_world(board), [scenes.varied_throws(board, 200, seed) for seed in range(6)]
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(world.throw_each, batches))
    for rests, thrown in zip(together, batches, strict=True):
        assert np.array_equal(rests.position, world.throw_each(thrown).position)


def test_with_every_index_checked_and_nothing_optimised_it_gives_the_same_bits(monkeypatch, capsys):
    script = (
        "from tests import scenes; b = scenes.random_board(1); w = scenes.NUMBA.new_world(b);"
        "t = scenes.varied_throws(b, 1000, 1); print(w.throw_each(t).position.sum().hex());"
        "drop, lying = scenes.drops(1, 1, (0, 0.1), 0, 0.06), w.throw_each(t.take([1, 3]))\n"
        "print(w.throw_together(drop, lying, record=True).seconds);"
        "b = scenes.table(scenes.part('mat', radius=30, thickness=0) + '[dice.king]\\nsize = 25');"
        "print(scenes.NUMBA.new_world(b).throw_together(scenes.handful(b, 20, 1, (0, 0), 0.03)).seconds)"
    )
    exec(script, {})
    monkeypatch.setenv("NUMBA_BOUNDSCHECK", "1")
    monkeypatch.setenv("NUMBA_OPT", "0")
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == capsys.readouterr().out


@pytest.mark.parametrize("die", [d12(), BRICK], ids=["d12", "brick"])
def test_a_throw_is_the_same_bits_where_lapack_rounds_otherwise(die, monkeypatch):
    thrown, solve = scenes.tumbles(50, 1.5, seed=1), np.linalg.solve
    here = NUMBA.new_world(table(die=die)).throw_each(thrown)
    monkeypatch.setattr(np.linalg, "solve", lambda *system: np.nextafter(solve(*system), 1))
    remade = replace(die)
    assert (remade.core != die.core).all()
    assert (NUMBA.new_world(table(die=remade)).throw_each(thrown).position == here.position).all()
