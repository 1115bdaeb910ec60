"""Tosses, drops, handfuls and flicks in place, from launch zones anywhere."""

import math
from itertools import islice

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

import dicesim
from dicesim import Aim, InputError
from dicesim.throwing import HANDS, HandThrow, LyingFlick, check_aim, clear_aim, flick_toward, launch
from dicesim.throwing.launches import throw_randoms, usual_start
from dicesim.throwing.starts import clear_start, part_in_the_way
from tests.batch.runs.results import START, VELOCITY, stacked
from tests.core.rotations import about, matrices
from tests.core.units import GRAVITY, MM
from tests.model.loading import board_from
from tests.scenes import NUMBA, part
from tests.scoring.rests import scores

STEADY, EXPERT, WILD = HANDS["steady"], HANDS["expert"], HANDS["novice"].scaled(10)
RANDOMS = list(islice(throw_randoms(1), 40))
# The launch zone is 2 mm high, from -100 to 100 in x and from -200 to 0 in y.
BARE = board_from("format = 1\n[launch]\ngap = 0\n")
CLUTTERED = board_from(
    BARE.source
    + part("post", rect=[30, 30], at=[32, -100], thickness=300)
    + part("kerb", rect=[30, 30], at=[-32, -100], thickness=40)
    + part("ramp", rect=[200, 100], at=[0, 60], rotate=20, thickness=[0, 200])
)


def thrown_at_nothing(throws=1, board=BARE, **how):
    return dicesim.throw(board, throws, seed=1, **how).columns


def turned(degrees):
    """One board, with its launch zone off the middle, turned about the origin."""
    turn = matrices(about(np.array([0, 0, 1.0]), math.radians(degrees)))

    def at(x, y):
        return (turn[:2, :2] @ (x, y)).tolist()

    text = "format = 1\n[table]\nsize = [2000, 2000]\nat = [0, 0]\n"
    text += f"[launch]\nat = {at(50, -250)}\nrotate = {degrees}\n"
    text += part("lawn", rect=[200, 200], at=at(50, 100), rotate=degrees, thickness=0, multiplier=1)
    text += part("post", rect=[20, 20], at=at(100, -200), rotate=degrees, thickness=30)
    return board_from(text), turn


@pytest.mark.parametrize("style", ["flick", "roll", "toss", "drop"])
@pytest.mark.parametrize("degrees", [37, 180])
def test_a_board_and_its_launch_zone_turned_together_are_thrown_at_alike(style, degrees):
    (plain, _), (board, turn) = turned(0), turned(degrees)
    count, speed = 1 if style == "flick" else 3, 1.3
    before = launch(plain, Aim(style, (0.05, 0.1), speed), STEADY, 1, range(30), count)
    after = launch(board, Aim(style, turn[:2, :2] @ (0.05, 0.1), speed), STEADY, 1, range(30), count)
    for name in ("position", "velocity", "spin"):
        assert getattr(after, name) == pytest.approx(getattr(before, name) @ turn.T, abs=1e-6)
    assert matrices(after.orientation) == pytest.approx(turn @ matrices(before.orientation), abs=1e-6)
    first, second = (
        np.mean(scores(each, NUMBA.world(each).throw_each(thrown)).multiplier)
        for each, thrown in ((plain, before), (board, after))
    )
    assert 0.1 < first == pytest.approx(second, abs=0.2)


def test_starts_keep_to_a_turned_launch_zone_and_clear_of_its_parts():
    board, turn = turned(37)
    assert usual_start(board, "flick") == pytest.approx(turn[:2, :2] @ (0.05, -0.2))
    on_post, off_corner = (tuple(turn[:2, :2] @ place) for place in ((0.1, -0.2), (0.155, -0.34)))
    with pytest.raises(InputError, match="between the corners"):
        check_aim(board, Aim("roll", (0, 0), 1, start=off_corner))
    assert part_in_the_way(board, on_post) == "post"
    check_aim(board, Aim("flick", (0, 0), 1, start=(clear := clear_start(board, on_post))))
    assert math.dist(clear, on_post) < 25 * MM


def test_a_toss_rises_from_the_zones_height_and_comes_down_well_beyond_it():
    tosses = thrown_at_nothing(100, style="toss", aim=(0, 0.3), speed=1.5, hand="expert")
    position, velocity = stacked(tosses, START) * MM, stacked(tosses, VELOCITY)
    gap, up = position[:, 2] - BARE.die.radius, velocity[:, 2]
    assert gap.mean() == pytest.approx(102 * MM, abs=0.3 * MM)
    assert np.linalg.norm(velocity, axis=1).mean() == pytest.approx(1.5, rel=0.01)
    flight = (up + np.sqrt(up**2 + 2 * GRAVITY * gap)) / GRAVITY
    assert up.min() > 0.5
    assert (position[:, 1] + flight * velocity[:, 1]).min() > 200 * MM


@pytest.mark.parametrize(("hand", "scatter"), [("novice", 28 * MM), ("expert", 3.5 * MM)])
def test_a_drop_is_let_go_at_rest_around_its_target(hand, scatter):
    aim = Aim("drop", (0.2, 0.3))
    assert aim == Aim("drop", (0.2, 0.3), 2, 0.001, (0, 0))
    drops = launch(BARE, aim, HANDS[hand], 1, range(1000))
    assert not np.any([drops.velocity, drops.spin])
    assert drops.position.mean(axis=0) == pytest.approx([0.2, 0.3, 0.1 + BARE.die.radius], abs=3 * MM)
    assert drops.position[:, :2].std(axis=0) == pytest.approx(scatter, rel=0.1)


def test_a_drop_is_its_height_clear_of_a_part_or_a_pile_beneath_it():
    def gap(target, lying=()):
        throw = HandThrow(Aim("drop", target), STEADY.scaled(0), RANDOMS[0], 1, lying)
        return HandThrow.launches(CLUTTERED, [throw]).position[0, 2] - CLUTTERED.die.radius

    pile = [(0.3, 0, 0.15, 0.01), (0.4, 0, 0.5, 0.01)]
    gaps = gap((0.052, -0.1)), gap((-0.032, -0.1)), gap((0.31, 0), pile)
    assert gaps == pytest.approx((0.4, 0.14, 0.26))


@pytest.mark.parametrize("count", [1, 2, 100])
@pytest.mark.parametrize("style", ["roll", "toss", "drop"])
def test_no_error_starts_a_die_inside_a_solid_a_lying_die_or_another_of_its_handful(style, count):
    radius = CLUTTERED.die.radius
    lying = np.array([(0, -0.1, z, 0.02) for z in (0.02, 0.06, 0.1, 0.14)] + [(0, -0.16, 0.01, 0.008)])
    aim = clear_aim(CLUTTERED, Aim(style, (0, -0.1), 1, start=(0, -0.1)), count, lying.tolist())
    throws = [HandThrow(aim, WILD, each, count, lying.tolist()) for each in RANDOMS[: 4 if count > 2 else 40]]
    thrown = HandThrow.launches(CLUTTERED, throws)
    assert not NUMBA.world(CLUTTERED).buried(thrown).any()
    assert (cdist(thrown.position, lying[:, :3]) > radius + lying[:, 3]).all()
    assert all((pdist(each) > 2 * radius).all() for each in thrown.position.reshape(len(throws), count, 3))


def test_a_handful_moves_aside_as_a_whole_and_a_full_launch_zone_is_refused():
    aim = Aim("roll", (0, 1), 1, start=(0, -0.1))
    beside = [(0.04, -0.1, 0.01, 0.01)]
    assert clear_aim(BARE, aim, 1, beside) is aim
    assert clear_aim(BARE, aim, 20, beside).start[0] < -0.01
    with pytest.raises(InputError, match="no room"):
        clear_aim(BARE, aim, 20, [(0, -0.1, 0.01, 0.2)])


def test_a_handful_shares_the_hands_error_and_depends_on_its_own_numbers_alone():
    aim = Aim("toss", (0, 0.3), 2)
    thrown = launch(BARE, aim, HANDS["novice"], 1, range(40), 5)
    ahead = thrown.velocity[:, 1].reshape(40, 5)
    assert 0.03 < ahead.std(axis=1).mean() < ahead.mean(axis=1).std() / 4
    others = [HandThrow(Aim("flick", (0, 1), 1), STEADY, RANDOMS[0]), HandThrow(aim, STEADY, RANDOMS[1], 2)]
    mixed = HandThrow.launches(BARE, [*others, HandThrow(aim, HANDS["novice"], RANDOMS[7], 5)])
    for name in ("position", "orientation", "velocity", "spin"):
        assert getattr(mixed, name)[3:].tolist() == getattr(thrown, name)[35:40].tolist()


def test_a_flick_in_place_starts_at_that_pose_and_is_the_blow_of_any_flick():
    aim = Aim("flick", (0.2, 0.3), 1.2, 0.002)
    usual = launch(BARE, aim, STEADY, 1, [0])
    cocked = (0.3, 0.1, 0.0123), (0.8, 0.36, 0.48, 0.0)
    poses = [(usual.position[0], usual.orientation[0]), cocked]
    flicks = LyingFlick.launches(BARE, [LyingFlick(aim, STEADY, RANDOMS[0], *pose) for pose in poses])
    assert flicks.spin[0] == pytest.approx(usual.spin[0], abs=1e-4)
    assert (tuple(flicks.position[1]), tuple(flicks.orientation[1])) == cocked
    assert flicks.velocity[1] @ (-1, 2, 0) / math.sqrt(5) > 1


@pytest.mark.parametrize("x", [-0.2, 0.2], ids=["wood", "felt"])
@pytest.mark.parametrize("distance", [0.05, 0.4])
def test_a_flick_toward_a_place_stops_about_there_on_the_surface_that_it_lies_on(x, distance):
    mat = part("mat", rect=[400, 900], at=[200, 450], thickness=0, material="felt")
    board = board_from(BARE.source + "[die]\nsides = 6\n" + mat)

    def carry(stop):
        aim = flick_toward(board, (x, 0.1), (x, 0.1 + distance), stop)
        pose = (*aim.start, board.die.inradius), (1, 0, 0, 0)
        flicks = LyingFlick.launches(board, [LyingFlick(aim, EXPERT, each, *pose) for each in RANDOMS])
        return np.median(NUMBA.world(board).throw_each(flicks).position[:, 1]) - 0.1

    assert (carry(True), carry(False)) == pytest.approx((distance, distance + 0.3), rel=0.15)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Aim("toss", (0, 0)), "speed of 0"),
        (lambda: thrown_at_nothing(style="drop", speed=1), "has no speed"),
        (lambda: thrown_at_nothing(style="drop", push=0), "has no push"),
        (lambda: thrown_at_nothing(style="drop", start=(0, 0)), "has no start"),
        (lambda: thrown_at_nothing(style="toss", push=0.001), "only a flick"),
        (lambda: check_aim(BARE, Aim("drop", (0.5, 0))), "would miss the table"),
        (lambda: check_aim(BARE, Aim("flick", (0, 0), 1), 2), "a flick moves one die"),
        (lambda: launch(BARE, Aim("flick", (0, 0), 1), STEADY, 1, [0], 2), "a flick moves one die"),
        (lambda: check_aim(BARE, Aim("toss", (0, 0), 1), 101), "from 1 to 100"),
        (lambda: check_aim(BARE, Aim("toss", (0, 0), 1), 0), "from 1 to 100"),
        (lambda: check_aim(CLUTTERED, Aim("toss", (0, 0), 1, start=(0.03, -0.1))), 'inside part "post"'),
    ],
)
def test_impossible_throws_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()
