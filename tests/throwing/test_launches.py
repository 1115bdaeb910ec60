from dataclasses import replace

import numpy as np
import pytest

import dicesim
from dicesim import Aim, InputError, load_board
from dicesim.model.dice import read_faces
from dicesim.throwing import HANDS, launch
from dicesim.throwing.launches import fingertip_blow
from tests import scenes
from tests.batch.runs.results import SPIN, START, START_ORIENTATION, VELOCITY, stacked
from tests.core.rotations import matrices
from tests.core.units import MM

BOARD = load_board(1)


def thrown(style, count, speed=1.5, **how):
    return dicesim.throw(BOARD, count, style=style, aim=(0, 0.15), speed=speed, seed=1, **how).columns


def test_a_flick_starts_at_rest_on_the_launch_zone_on_any_face():
    flicks = thrown("flick", 200)
    face, cocked = read_faces(BOARD.die, stacked(flicks, START_ORIENTATION))
    assert stacked(flicks, START) == pytest.approx(np.tile([0, -354.8, 11], (200, 1)))
    assert (set(face), cocked.any()) == (set(range(1, 13)), False)


def test_a_flick_through_the_centre_slides_straight_and_one_off_it_spins():
    flicks = {push: thrown("flick", 50, push=push * MM, scatter=0) for push in (0, 2, -2, -4)}
    assert stacked(flicks[0], VELOCITY) == pytest.approx(np.tile([0, 1.5, 0], (50, 1)))
    assert not stacked(flicks[0], SPIN).any()
    assert (flicks[2]["wx_rad_s"] < -10).all()
    assert (flicks[-2]["wx_rad_s"] > 10).all()
    assert np.linalg.norm(stacked(flicks[-4], VELOCITY), axis=1) == pytest.approx(1.5)


@pytest.mark.parametrize("die", [*(f"d{sides}" for sides in (4, 6, 12, 20)), "skew tetrahedron"])
@pytest.mark.parametrize("grip", [0, 0.3, 1, 5])
def test_the_fingertip_obeys_coulombs_law(die, grip):
    die = scenes.mesh_die(scenes.ODD_SHAPES[die]) if " " in die else load_board(1, {"die.sides": die[1:]}).die
    random, count = np.random.default_rng(0), 300
    orientation, stroke = scenes.any_face_up(die, random, count), np.tile([0.0, 1, 0], (count, 1))
    offset = random.uniform(-0.7, 0.7, (count, 3)) * (1, 0, 1) * die.inradius
    velocity, spin = fingertip_blow(die, orientation, stroke, offset, np.full(count, grip))
    slipped = 0
    for turn, line, impulse, turning in zip(matrices(orientation), offset, velocity, spin, strict=True):
        normals = die.normals @ turn.T
        met = [
            ((depth - n @ line) / n[1], n) for n, depth in zip(normals, die.depths, strict=True) if n[1] < 0
        ]
        along, outward = max(met, key=lambda each: each[0])
        arm = line + along * stroke[0]
        momentum = turn @ np.diag(die.inertia) @ turn.T @ turning / die.mass
        assert momentum == pytest.approx(np.cross(arm, impulse), abs=1e-12)
        point = impulse + np.cross(turning, arm)
        slip = point - stroke[0] * (point @ outward) / outward[1]  # the fingertip keeps up with the face
        push = -impulse @ outward
        friction = impulse + push * outward
        assert np.linalg.norm(friction) <= grip * push + 1e-6
        if np.linalg.norm(slip) > 1e-6:
            slipped += 1
            assert friction == pytest.approx(-grip * push * slip / np.linalg.norm(slip), abs=1e-5)
    assert slipped > count / 3 if grip < 1 else slipped < count


@pytest.mark.parametrize("speed", [1, 3, 6])
def test_a_roll_is_let_go_low_and_spinning_and_comes_down_on_the_launch_zone(speed):
    rolls = thrown("roll", 30, speed, hand="expert", engine="pybullet")
    assert ((rolls["start_z_mm"] > 13.2) & (rolls["start_z_mm"] < 30)).all()
    assert (np.linalg.norm(stacked(rolls, SPIN), axis=1) > 5).all()
    assert not rolls["foul"].any()


@pytest.mark.parametrize(
    ("hand", "degrees", "share"), [("novice", 8, 0.22), ("steady", 3, 0.09), ("expert", 1, 0.03)]
)
def test_a_hand_strays_from_its_aim_by_its_stated_errors(hand, degrees, share):
    well_placed = replace(HANDS[hand], placing=0)  # a fingertip off centre turns the die aside too
    velocity = launch(BOARD, Aim("flick", (0.3548, 0), 2), well_placed, 1, range(2000)).velocity
    heading, log_speed = np.arctan2(velocity[:, 0], velocity[:, 1]), np.log(np.linalg.norm(velocity, axis=1))
    assert (heading.mean(), log_speed.mean()) == pytest.approx((np.pi / 4, np.log(2)), abs=0.02)
    assert (heading.std(), log_speed.std()) == pytest.approx((np.radians(degrees), share), rel=0.05)


@pytest.mark.parametrize("style", ["flick", "roll"])
def test_a_launch_depends_on_its_seed_and_index_alone(style):
    def spins(seed, indices):
        return launch(
            BOARD, Aim(style, (0, 0.15), 1.5), replace(HANDS["novice"], grip=0.5), seed, indices
        ).spin.tolist()

    assert spins(1, range(50))[37] == spins(1, [37])[0] == spins(1, [9, 36, 37, 2])[2] != spins(2, [37])[0]


def test_scatter_never_passes_the_speed_limit():
    wild = thrown("roll", 200, 10, hand="novice", scatter=10)
    assert np.linalg.norm(stacked(wild, VELOCITY), axis=1).max() <= 10 + 1e-8


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Aim("flick", (0, 0), 11), "up to 10"),
        (lambda: Aim("flick", (0, float("nan")), 1), "not a point"),
        (lambda: Aim("flik", (0, 0), 1), 'Did you mean "flick"'),
        (lambda: thrown("roll", 1, push=0.001), "only a flick"),
        (lambda: thrown("roll", 1, scatter=-1), "scatter"),
        (lambda: thrown("flick", 1, push=0.009), "would miss"),
        (lambda: launch(BOARD, Aim("flick", (0, 0), 1, push=0.009), HANDS["steady"], 1, [0]), "would miss"),
        (lambda: thrown("roll", 1, start=(0, 0.1)), "from the launch zone"),
        (
            lambda: launch(BOARD, Aim("roll", (0, 0), 1, start=(0, 0.1)), HANDS["steady"], 1, [0]),
            "from the launch zone",
        ),
    ],
)
def test_impossible_and_illegal_throws_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()
