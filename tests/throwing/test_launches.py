from dataclasses import replace

import numpy as np
import pytest

from dicesim.core.arrays import MAX_SPEED
from dicesim.core.errors import InputError
from dicesim.core.rotations import matrices
from dicesim.core.units import MM
from dicesim.model import load_board
from dicesim.model.dice import read_faces
from dicesim.physics import Physics
from dicesim.throwing import HANDS, Aim, AimConstraints, launch
from dicesim.throwing.launches import fingertip_blow
from tests import scenes

BOARD = load_board(1)
EXACT = HANDS["steady"].scaled(0)


def test_a_flick_starts_at_rest_on_the_launch_zone_on_any_face():
    flicks = launch(BOARD, Aim("flick", (0, 0.15), 1.5), HANDS["steady"], 1, range(200))
    face, cocked = read_faces(BOARD.die, flicks.orientation)
    assert flicks.position == pytest.approx(np.tile([0, -354.8 * MM, 11 * MM], (200, 1)))
    assert (set(face), cocked.any()) == (set(range(1, 13)), False)


def test_a_flick_through_the_centre_slides_straight_and_one_off_it_spins():
    def flicks(push):
        return launch(BOARD, Aim("flick", (0, 0.15), 1.5, push * MM), EXACT, 1, range(50))

    assert flicks(0).velocity == pytest.approx(np.tile([0, 1.5, 0], (50, 1)))
    assert not flicks(0).spin.any()
    assert (flicks(2).spin[:, 0] < -10).all()
    assert (flicks(-2).spin[:, 0] > 10).all()
    assert np.linalg.norm(flicks(-4).velocity, axis=1) == pytest.approx(1.5)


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
    rolls = launch(BOARD, Aim("roll", (0, 0.15), speed), HANDS["expert"], 1, range(30))
    assert ((rolls.position[:, 2] > 13.2 * MM) & (rolls.position[:, 2] < 30 * MM)).all()
    assert (np.linalg.norm(rolls.spin, axis=1) > 5).all()
    assert not Physics("pybullet").new_world(BOARD).throw_each(rolls).foul.any()


@pytest.mark.parametrize("hand", HANDS.values(), ids=HANDS)
def test_a_hand_strays_from_its_aim_by_its_stated_errors(hand):
    well_placed = replace(hand, placing=0)  # a fingertip that lands off centre turns the die aside too
    velocity = launch(BOARD, Aim("flick", (0.3548, 0), 2), well_placed, 1, range(2000)).velocity
    heading, log_speed = np.arctan2(velocity[:, 0], velocity[:, 1]), np.log(np.linalg.norm(velocity, axis=1))
    assert (heading.mean(), log_speed.mean()) == pytest.approx((np.pi / 4, np.log(2)), abs=0.02)
    assert (heading.std(), log_speed.std()) == pytest.approx((hand.heading, hand.speed), rel=0.05)


@pytest.mark.parametrize("style", ["flick", "roll"])
def test_a_launch_depends_on_its_seed_and_index_alone(style):
    def spins(seed, indices):
        return launch(
            BOARD, Aim(style, (0, 0.15), 1.5), replace(HANDS["novice"], grip=0.5), seed, indices
        ).spin.tolist()

    assert spins(1, range(50))[37] == spins(1, [37])[0] == spins(1, [9, 36, 37, 2])[2] != spins(2, [37])[0]


def test_scatter_never_passes_the_speed_limit():
    wild = launch(BOARD, Aim("roll", (0, 0.15), MAX_SPEED), HANDS["novice"].scaled(10), 1, range(200))
    assert np.linalg.norm(wild.velocity, axis=1).max() <= MAX_SPEED + 1e-8


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Aim("flick", (0, 0), 11), "up to 10"),
        (lambda: Aim("flick", (0, float("nan")), 1), "not a point"),
        (lambda: Aim("flik", (0, 0), 1), 'Did you mean "flick"'),
        (lambda: AimConstraints("roll", push=0.001), "only a flick"),
        (lambda: HANDS["steady"].scaled(-1), "scatter"),
        (lambda: launch(BOARD, Aim("flick", (0, 0), 1, push=0.009), EXACT, 1, [0]), "would miss"),
        (
            lambda: launch(BOARD, Aim("roll", (0, 0), 1, start=(0, 0.1)), EXACT, 1, [0]),
            "from the launch zone",
        ),
    ],
)
def test_impossible_and_illegal_throws_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()
