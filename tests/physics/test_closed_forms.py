"""The physics against results that can be worked out on paper, at the settings that users get."""

import math

import numpy as np
import pytest

from dicesim import Aim, load_board
from dicesim.model.dice import box, d4, d6, d8, d10, d12, d20
from dicesim.physics import ACCURACIES, NORMAL, Accuracy, Physics
from dicesim.throwing import HANDS, launch
from tests import scenes
from tests.core import rotations
from tests.core.units import GRAVITY, MM
from tests.physics import rim_impacts
from tests.scenes import launches, table

QUARTER_STEP = Accuracy("quarter", NORMAL.travel / 4, NORMAL.min_rate * 4, NORMAL.iterations)
BRICK = box((12 * MM, 18 * MM, 30 * MM), 0.5 * MM)


def energies(die, states):
    motion = np.sum(states.velocity**2, axis=1) + die.inertia[0] / die.mass * np.sum(states.spin**2, axis=1)
    return motion / 2 + GRAVITY * (states.position[:, 2] - die.depths[0])


def corner_toward(die, direction):
    """The orientation in which the die's first corner points along `direction`."""
    corner = rotations.unit(die.core[0])
    axis = rotations.unit(np.cross(corner, direction))
    return rotations.about(axis, math.acos(corner @ direction))


@pytest.mark.parametrize("accuracy", ACCURACIES.values(), ids=ACCURACIES)
@pytest.mark.parametrize(
    "die",
    [d12(), d12(18 * MM, 0), d12(25 * MM, 2 * MM), d6(), d4(), d8(), d10(), d20()],
    ids=["d12", "sharp", "large", "d6", "d4", "d8", "d10", "d20"],
)
def test_a_die_rests_on_a_face(new_world, die, accuracy):
    rests = new_world(table(die=die), accuracy).throw_each(scenes.tumbles(8, 0.5, seed=1))
    assert rests.position[:, 2] == pytest.approx(die.depths[0], abs=0.02 * MM)


def test_a_die_rests_at_the_same_height_on_a_part_too_small_to_count_as_open_floor(new_world):
    world = new_world(table(scenes.part("plinth", radius=16, at=[0, 1000], thickness=7)))
    flat = scenes.any_face_up(d12(), np.random.default_rng(1), 12)
    rests = world.throw_each(launches((0, 1, 18 * MM), flat))
    assert rests.position[:, 2] == pytest.approx(16 * MM, abs=0.02 * MM)


@pytest.mark.parametrize(
    "die", [d12(), d6(), BRICK, box((0.1, 0.1, 0.1), 0.003, inertia=(2e-3, 1.8e-3, 1e-3))]
)
def test_a_blow_on_a_corner_turns_a_die_as_its_inertia_says(new_world, die):
    world = new_world(table(friction=0.01, restitution=0.5, die=die))
    # Only where one corner is well the lowest, so that there is one blow.
    orientations = scenes.any_orientation(np.random.default_rng(5), 300)
    lowest, second = np.sort(rotations.matrices(orientations)[:, 2] @ die.core.T, axis=1).T[:2]
    for orientation in orientations[np.argsort(lowest - second)[[10, 20, 30, 40]]]:
        turn = rotations.matrices(orientation)
        height = die.edge_radius - (die.core @ turn[2]).min()
        drop = launches((0, 5, height + 0.1 * MM), orientation, (0, 0, -0.3))
        times, states = world.throw_together(drop, record=True, at_most=0.0005).samples[0]
        impulse = die.mass * (states.velocity[-1] - (0, 0, -0.3 - GRAVITY * times[-1]))
        arm = turn @ die.core[(die.core @ turn[2]).argmin()] - (0, 0, die.edge_radius)
        # An uneven die's spin wanders after the blow, but its angular momentum does not.
        now, expected = rotations.matrices(states.orientation[-1]), np.cross(arm, impulse)
        momentum = now @ (now.T @ states.spin[-1] * die.inertia)
        assert np.linalg.norm(momentum - expected) < 0.05 * np.linalg.norm(expected)


@pytest.mark.parametrize("die", [d4(), d12()], ids=["d4", "d12"])
def test_an_edge_bounces_off_a_rim_as_newton_and_coulomb_say(engine, die):
    errors = rim_impacts.errors(Physics(engine), die, 15)
    assert np.median(np.linalg.norm(errors, axis=1)) < 0.003


@pytest.mark.parametrize("tilt", [-2e-5, 0, 2e-5])
def test_a_cube_that_meets_a_low_wall_squarely_is_struck_at_its_rim(engine, tilt):
    """Both ends of the edge touch. The lower leaves the wall anyway, so it takes none of the blow."""
    die, ahead, normal = d6(16 * MM, 1 * MM), np.array([0, 1.0, 0]), np.array([0, -1.0, 0])
    edge_on = rotations.about(np.array([0, 0, 1.0]), math.pi / 4)
    orientation = rotations.compose(rotations.about(np.array([1.0, 0, 0]), tilt), edge_on)
    arm = np.array([0, 7 * math.sqrt(2) + 1, -4]) * MM
    thrown = launches(rim_impacts.RIM - arm - ahead * rim_impacts.LEAD, orientation, ahead)
    expected = rim_impacts.impulse(die, arm, normal, ahead + rim_impacts.LEAD * rim_impacts.FALL, 0 * ahead)
    assert rim_impacts.first_change(Physics(engine), die, thrown) == pytest.approx(expected, abs=0.01)


def test_a_flick_gains_no_energy_at_release_on_a_very_rough_table(new_world):
    board = table(friction=2)
    world, die = new_world(board), board.die
    for index in range(12):
        thrown = launch(board, Aim("flick", (0, 1), 1.5, 1 * MM), HANDS["steady"], 1, [index])
        _, states = world.throw_together(thrown, record=True, at_most=0.03).samples[0]
        energy = energies(die, states)
        assert energy.max() < 1.005 * energy[0]


@pytest.mark.parametrize("accuracy", [NORMAL, QUARTER_STEP], ids=["default", "quarter"])
@pytest.mark.parametrize("restitution", [0.2, 0.45, 0.8])
def test_a_central_bounce_has_the_stated_restitution(new_world, restitution, accuracy):
    world = new_world(table(restitution=restitution), accuracy)
    radius, corner_down = d12().radius, corner_toward(d12(), np.array([0, 0, -1.0]))
    for height in (0.03, 0.05, 0.11, 0.3):
        fall = math.sqrt(2 * height / GRAVITY)
        drop = launches((0, 1, radius + height), corner_down)
        _, states = world.throw_together(drop, record=True, at_most=fall * (1 + restitution)).samples[0]
        apex = states.position[-1, 2] + states.velocity[-1, 2] ** 2 / (2 * GRAVITY) - radius
        assert math.sqrt(apex / height) == pytest.approx(restitution, abs=0.01)


@pytest.mark.parametrize("friction", [0.2, 0.3, 0.4, 0.5])
def test_a_slide_stops_where_coulomb_says_in_every_direction(new_world, friction):
    heading = np.radians(np.arange(0, 360, 15))
    flat = scenes.any_face_up(d12(), np.random.default_rng(2), len(heading))
    slides = launches((0, 5, 9 * MM), flat, scenes.level(heading))
    rests = new_world(table(friction=friction)).throw_each(slides)
    assert scenes.distances(slides, rests) == pytest.approx(1 / (2 * friction * GRAVITY), rel=0.02)
    course = rotations.unit((rests.position - slides.position) * (1, 1, 0))
    assert np.degrees(np.arccos(np.sum(course * slides.velocity, axis=1).clip(max=1))).max() < 4


@pytest.mark.parametrize("speed", [0.03, 0.06, 0.1])
def test_a_nudged_die_slides_all_of_its_short_way(new_world, speed):
    nudge = launches((0, 5, 9 * MM), velocity=(speed, 0, 0))
    slid = scenes.distances(nudge, new_world(table(friction=0.3)).throw_each(nudge))
    assert slid == pytest.approx(speed**2 / (2 * 0.3 * GRAVITY), abs=0.06 * MM)


def test_a_die_holds_on_a_slope_until_its_tangent_passes_the_friction(new_world):
    def slid(slope):
        ramp = scenes.part("ramp", rect=[100, 400], at=[0, 1000], thickness=[0, 400 * slope])
        tilt = math.atan(slope)
        centre = np.array([0, 1, 0.2 * slope]) + 9 * MM * np.array([0, -math.sin(tilt), math.cos(tilt)])
        placed = launches(centre, rotations.about(np.array([1.0, 0, 0]), tilt))
        return scenes.distances(
            placed, new_world(table(ramp, friction=0.3)).throw_together(placed, at_least=1).rests
        )[0]

    assert slid(0.28) < 0.5 * MM
    assert slid(0.32) > 50 * MM


@pytest.mark.parametrize("board", [1, 2, 3])
@pytest.mark.parametrize("style", ["flick", "roll"])
def test_energy_never_rises_by_a_hundredth_of_the_throw(new_world, board, style):
    board = load_board(board)
    world, die = new_world(board), board.die
    for index, speed in enumerate(np.linspace(0.5, 3, 12)):
        thrown = launch(board, Aim(style, (0, 0.2), speed), HANDS["steady"], 3, [index])
        _, states = world.throw_together(thrown, record=True).samples[0]
        energy = energies(die, states)
        assert np.max(energy - np.minimum.accumulate(energy)) < 0.01 * energy[0]


@pytest.mark.parametrize("speed", [0.5, 1, 3])
@pytest.mark.parametrize("restitution", [0.3, 0.6])
def test_a_die_striking_another_corner_on_keeps_momentum_and_has_the_stated_restitution(
    new_world, restitution, speed
):
    # In mid-air, corner first into the middle of a face, so that the blow passes through both centres.
    ahead = np.array([0, 1.0, 0])
    face_on = rotations.about(np.array([1.0, 0, 0]), math.pi / 2)
    pair = launches(
        [(0, 1, 1), (0, 1.03, 1)], [corner_toward(d12(), ahead), face_on], [speed * ahead, (0, 0, 0)]
    )
    toss = new_world(table(restitution=restitution)).throw_together(pair, record=True, at_most=0.05)
    striker, struck = (states.velocity[-1] for _, states in toss.samples)
    assert (striker + struck)[:2] == pytest.approx([0, speed], abs=1e-9)
    assert (struck - striker)[1] / speed == pytest.approx(restitution, abs=0.01)


@pytest.mark.parametrize("die", [BRICK, box((15 * MM, 15 * MM, 40 * MM)), box((0.1, 0.08, 0.03)), d12()])
def test_a_box_spinning_in_free_flight_keeps_its_angular_momentum(new_world, die):
    world = new_world(table(die=die))
    for axis in rotations.unit(np.random.default_rng(4).standard_normal((6, 3))):
        tossed = launches((0, 5, 2), velocity=(0, 0, 2.45), spin=30 * axis)
        _, states = world.throw_together(tossed, record=True, at_most=0.5).samples[0]
        turn = rotations.matrices(states.orientation)
        momentum = np.einsum("tij,j,tkj,tk->ti", turn, die.inertia, turn, states.spin)
        assert np.linalg.norm(momentum - momentum[0], axis=1).max() < 0.02 * np.linalg.norm(momentum[0])
