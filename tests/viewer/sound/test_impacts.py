"""Impacts found from tracks, against closed forms and the engines' own velocities."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from dicesim.core.arrays import Track
from dicesim.core.stored import StoredPath
from dicesim.model.dice import d6, d12
from dicesim.physics import ENGINES, Physics
from dicesim.viewer.capture import collect_clips
from dicesim.viewer.sound.impacts import impacts_in
from tests.core.units import GRAVITY, MM
from tests.scenes import launches, part, table, tumbles
from tests.viewer.sound.drops import DROP, DROP_TIMES, TABLE, bounces, clip_of, dropped

STORED = Path(__file__).parents[2] / "stored"
HALF = TABLE.die.inradius
PARTS = table(
    "[materials.cork]\nfriction = 0.6\nrestitution = 0.35\n"
    + part("step", rect=[100, 100], at=[0, 100], thickness=3)
    + part("patch", rect=[40, 40], at=[0, 100], thickness=0, on="step", material="felt")
    + part("ink", rect=[100, 100], at=[200, 100], thickness=0)
    + part("wall", rect=[100, 20], at=[-200, 100], thickness=30, material="cork"),
    die=TABLE.die,
)


@pytest.fixture(params=ENGINES)
def physics(request):
    return Physics(request.param)


def heard(board, toss):
    """As a saved game rounds it."""
    return impacts_in(clip_of(StoredPath.along(track).track for track in toss.tracks), board)


def throw(physics, board, thrown, lying=None):
    return physics.world(board).throw_together(thrown, lying, record=True)


def moving_clips(source):
    """Those of its first minute."""
    timeline, _ = collect_clips(source, 60, lambda *_: None)
    return [span.clip for span in timeline.spans_ahead() if span.clip.stops_at > span.clip.lead + 0.1]


def test_a_bounce_between_two_samples_is_found_at_its_own_time():
    times, impulses, *_ = zip(*impacts_in(DROP, TABLE), strict=True)
    assert times == pytest.approx(DROP_TIMES, abs=2e-4)
    assert impulses == pytest.approx(bounces(0.1, 0.6, 4)[1], abs=0.05)


def test_a_dropped_die_strikes_when_and_as_hard_as_it_should(physics):
    corner_down = Rotation.align_vectors([0, 0, -1], TABLE.die.core[0].copy())[0].as_quat(scalar_first=True)
    found = heard(TABLE, throw(physics, TABLE, launches((0, 5, 0.1 + TABLE.die.radius), corner_down)))[:2]
    times, impulses = bounces(0.1, TABLE.table.material.restitution, 2)
    assert [impact.time for impact in found] == pytest.approx(times, abs=0.003)
    assert [impact.impulse for impact in found] == pytest.approx(impulses, rel=0.05)


def test_impacts_are_where_the_engines_velocities_jump(physics):
    for index in range(5):
        toss = throw(physics, TABLE, tumbles(5, 1.0, seed=1).take([index]))
        [(times, states)] = toss.samples
        intervals = np.diff(times)
        changes = np.diff(states.velocity, axis=0) + np.outer(intervals, (0, 0, GRAVITY))
        jumps = np.maximum(np.linalg.norm(changes, axis=1) - GRAVITY * intervals, 0)
        found = np.array([impact.time for impact in heard(TABLE, toss)])
        is_near = (times[:-1, None] - 0.005 < found) & (found < times[1:, None] + 0.005)
        assert (jumps > 0.2).sum() >= 3
        assert is_near[jumps > 0.2].any(axis=1).all()
        assert (jumps @ is_near > 0.04).all()


def test_sliding_is_silent(physics):
    toss = throw(physics, TABLE, launches((0, 5, HALF), velocity=(0, 1.5, 0)))
    assert toss.rests.position[0, 1] > 5.3
    assert heard(TABLE, toss) == []


def test_flight_is_silent_even_if_it_starts_upward(physics):
    toss = throw(physics, TABLE, launches((0, 5, 0.05), velocity=(0, 1, 2), spin=(30, 10, 0)))
    assert heard(TABLE, toss)[0].time > 2 * 2 / GRAVITY


def test_a_flick_that_spins_the_die_off_the_floor_strikes_it(physics):
    toss = throw(physics, TABLE, launches((0, 5, HALF), velocity=(0, 1.5, 0), spin=(100, 0, 0)))
    assert heard(TABLE, toss)[0].time < 0.003


@pytest.mark.parametrize(
    ("place", "velocity", "material"),
    [
        ((40, 100, 50), 0, "card"),
        ((0, 100, 50), 0, "felt"),
        ((200, 100, 50), 0, "wood"),
        ((0, 10, HALF / MM), 1, "card"),
        ((-200, 50, HALF / MM), 1, "cork"),
    ],
)
def test_it_tells_what_was_struck(physics, place, velocity, material):
    toss = throw(physics, PARTS, launches(np.array(place) * MM, velocity=(0, velocity, 0)))
    assert heard(PARTS, toss)[0].material.name == material


def test_a_die_that_strikes_another_makes_one_impact(physics):
    lying = throw(physics, TABLE, launches([(0, 5.05, HALF), (0.018, 5.03, HALF)])).rests
    toss = throw(physics, TABLE, launches((0, 5, HALF), velocity=(0, 1, 0)), lying)
    friction = TABLE.table.material.friction * GRAVITY
    arrival = (1 - np.sqrt(1 - 2 * friction * (0.05 - 2 * HALF))) / friction
    [impact] = [each for each in heard(TABLE, toss) if each.time < arrival + 0.005]
    assert (impact.material.name, impact.time) == ("die", pytest.approx(arrival, abs=0.002))


def test_a_die_that_lands_beside_another_strikes_the_table(physics):
    lying = throw(physics, TABLE, launches((2 * HALF + 0.5 * MM, 5, HALF))).rests
    toss = throw(physics, TABLE, launches((0, 5, 0.05)), lying)
    assert heard(TABLE, toss)[0].material.name == "wood"


def test_a_toss_from_just_above_the_floor_is_silent_until_it_lands(physics):
    toss = throw(physics, TABLE, launches((0, 5, HALF + 3 * MM), velocity=(0, 1, 1)))
    assert heard(TABLE, toss)[0].time > 2 / GRAVITY


def test_a_flick_on_a_high_part_strikes_it(physics):
    toss = throw(physics, PARTS, launches((-0.2, 0.1, 0.03 + HALF), velocity=(1, 0, 0), spin=(0, -100, 0)))
    first = heard(PARTS, toss)[0]
    assert (first.time < 0.003, first.material.name) == (True, "cork")


def test_a_die_lands_on_any_launch_zone():
    board = table(
        '[launches.far]\nat = [0, 5000]\nrotate = 30\nthickness = 0\nmaterial = "felt"\n', die=TABLE.die
    )
    assert {impact.material.name for impact in impacts_in(DROP, board)} == {"felt"}


def test_a_larger_or_denser_die_is_lower_and_is_heard_by_its_own_shape():
    large, dense = replace(d6(32 * MM, 2 * MM), name="large"), replace(d6(), name="dense", density=8 * 1190)
    board, small = replace(TABLE, other_dice=(large, dense, d12())), dropped()

    def first(tracks, kinds):
        impact = impacts_in(replace(clip_of(tracks), kinds=kinds), board)[0]
        return impact.material.name, pytest.approx(impact.octaves, abs=0.02)

    def raised(track, height):
        return Track(track.times, track.position + np.array([0, 0, height]), track.orientation)

    assert first([small], (0,)) == ("wood", 0)
    assert first([raised(small, HALF)], (1,)) == ("wood", -1)
    assert first([small], (2,)) == ("wood", -0.5)
    assert first([small], (3,)) == ("wood", 0)
    # It bounces on the large die, whose centre is out of a small one's reach.
    under = Track(np.zeros(1), np.array([(0, 5, 2 * HALF)]), small.orientation[:1])
    assert first([under, raised(small, 4 * HALF)], (1, 0)) == ("die", -0.5)
    assert first([under, raised(small, 4 * HALF)], (0, 0)) == ("wood", 0)


def test_a_jump_to_a_stored_rest_is_no_impact():
    track = dropped()
    jumping = Track(track.times, np.vstack([track.position[:-1], (0.3, 5, HALF)]), track.orientation)
    assert impacts_in(clip_of([jumping]), TABLE) == impacts_in(clip_of([track]), TABLE)


def test_the_throws_of_an_old_saved_game_sound(watch):
    source = watch("watch", STORED / "game-1.json").source
    assert {bool(impacts_in(clip, source.boards[clip.board])) for clip in moving_clips(source)} == {True}


def test_in_diceland_rolls_sound_and_moving_soldiers_do_not(watch):
    source = watch(
        "diceland", "watch", "--scenario", "skirmish", "--players", "greedy,greedy", "--seed", 1
    ).source
    kinds = {(clip.can_replay, bool(impacts_in(clip, source.boards[0]))) for clip in moving_clips(source)}
    assert kinds == {(True, True), (False, False)}
