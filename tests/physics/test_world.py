import numpy as np
import pytest

from dicesim import load_board
from dicesim.core.arrays import Status, Touch
from dicesim.model.dice import d4
from dicesim.physics import FAST, Accuracy, DieStates
from tests import scenes
from tests.core.units import MM
from tests.scenes import NOTHING, launches, part, table

PLATE = part("plate", rect=[300, 300], at=[0, 150], thickness=2, multiplier=1)
MAT = part("mat", rect=[300, 300], at=[0, 150], thickness=0, multiplier=1)


def without_first(world, lying):
    others = DieStates.lying(lying.take(slice(1, None))).woken_near(lying.position[0], world.board.die.radius)
    return world.simulate(others, np.array([len(others)])).rests


def test_a_die_that_passes_the_edge_is_off_the_table(new_world):
    rests = new_world(load_board(1)).throw_each(
        launches([(0.4, 0, 0.009), (0.3, 0, 0.009)], velocity=(0.7, 0, 0))
    )
    assert rests.status.tolist() == [Status.OFF_TABLE, Status.SETTLED]


def test_a_die_still_moving_at_the_limit_has_timed_out(new_world):
    toss = new_world(table()).throw_together(scenes.tumbles(1, 1.0, seed=1), at_most=0.2)
    assert toss.rests.status.tolist() == [Status.TIMED_OUT]
    assert toss.seconds == pytest.approx(0.2, abs=0.011)


def test_no_die_rattles_for_ever_on_the_error_of_long_steps(new_world):
    rests = new_world(table(die=d4(15 * MM)), FAST).throw_each(scenes.tumbles(250, 0.5, seed=1))
    assert (rests.status == Status.SETTLED).all()


@pytest.mark.parametrize(
    "parts", [PLATE, MAT, MAT + 'material = "felt"\n', PLATE + "[launch]\nthickness = 0\n"]
)
def test_a_foul_is_touching_the_board_before_the_launch_zone(new_world, parts):
    board = table(parts)
    on_zone = board.launch_zone.top.height + 9 * MM
    thrown = {
        "dropped on the board": ((0, 0.15, 0.03), (0, 0, 0), Touch.BOARD),
        "lobbed over the launch zone": ((0, -0.35, 0.05), (0, 2, 0), Touch.BOARD),
        "bounced on the launch zone": ((0, -0.48, 0.02), (0, 2, -0.2), Touch.LAUNCH_ZONE),
        "lifted from rest on it": ((0, -0.35, on_zone), (0, 1.5, 1.5), Touch.LAUNCH_ZONE),
        "dropped between them": ((0, -0.15, 0.02), (0, 0, 0), Touch.NEITHER),
    }
    position, velocity, expected = zip(*thrown.values(), strict=True)
    rests = new_world(board).throw_each(launches(position, velocity=velocity))
    assert rests.first_touch.tolist() == list(expected)
    assert rests.foul.tolist() == [True, True, False, False, False]


@pytest.mark.parametrize("flies", [True, False])
def test_a_graze_of_a_single_step_counts_as_a_touch(new_world, flies):
    world = new_world(table(PLATE), Accuracy("steps", 0.25 * MM, 960, flies=flies))
    # Each strikes the launch zone once, at a different moment within a stretch of steps, and is away.
    start = [(0, -0.45, height) for height in np.linspace(0.012, 0.02, 40)]
    grazes = launches(start, scenes.any_orientation(np.random.default_rng(1), 40), (0, 3, -1.5))
    grazes.position[:, 2] += 3 * MM
    assert (world.throw_each(grazes).first_touch == Touch.LAUNCH_ZONE).all()


def test_a_die_that_never_touched_the_launch_zone_fouls_when_knocked_onto_the_board(new_world):
    world = new_world(table(MAT))
    waiting = world.throw_each(launches((0, -0.03, 9 * MM)))
    rests = world.throw_together(launches((0, -0.32, 11 * MM), velocity=(0, 2.2, 0)), waiting).rests
    assert (waiting.foul.tolist(), rests.foul.tolist()) == ([False], [True, False])


def test_a_die_that_is_hit_moves_and_one_that_is_only_passed_does_not(new_world):
    world = new_world(table())
    waiting = world.throw_each(launches([(0, 1.05, 9 * MM), (-0.024, 1.02, 9 * MM), (0.5, 1, 9 * MM)]))
    toss = world.throw_together(launches((0, 1, 9 * MM), velocity=(0, 1, 0)), waiting, record=True)
    assert toss.rests.position[0, 1] > 1.08
    assert np.array_equal(toss.rests.position[1:3], waiting.position[1:])
    assert len(toss.tracks[2].times) == 1


def test_a_blow_passes_down_a_row_of_dice(new_world):
    world = new_world(table())
    row = world.throw_each(launches([(0, 1.03 + 0.0225 * place, 9 * MM) for place in range(4)]))
    rests = world.throw_together(launches((0, 1, 9 * MM), velocity=(0, 2, 0)), row).rests
    assert (np.linalg.norm(rests.position[:3] - row.position[:3], axis=1) > 1 * MM).all()


def test_a_die_falls_when_the_one_beneath_it_is_picked_up_or_knocked_away(new_world):
    world = new_world(table())
    tower = world.throw_together(launches([(0, 1, 9 * MM), (0, 1, 27 * MM)])).rests
    assert tower.position[:, 2] == pytest.approx([9 * MM, 27 * MM], abs=0.05 * MM)
    assert without_first(world, tower).position[:, 2] == pytest.approx([9 * MM], abs=0.02 * MM)
    knocked = world.throw_together(launches((0, 0.95, 9 * MM), velocity=(0, 3, 0)), tower).rests
    assert knocked.position[:, 2] == pytest.approx([9 * MM] * 3, abs=0.02 * MM)
    assert world.throw_together(NOTHING, tower).seconds == 0


def test_a_path_runs_from_the_launch_to_the_rest_densely_enough_for_slow_motion(new_world):
    thrown = scenes.tumbles(1, 1.5, seed=2)
    toss = new_world(table()).throw_together(thrown, record=True)
    [track] = toss.tracks
    assert track.at(np.array([-1, 99]))[0] == pytest.approx(
        np.vstack([thrown.position, toss.rests.position]), abs=1e-9
    )
    assert 0 < np.diff(track.times).min() <= np.diff(track.times).max() <= 1 / 240 + 1e-12


def test_an_inlay_has_its_own_friction(new_world):
    felt = part("felt", rect=[300, 600], at=[0, 1200], thickness=0, material="felt")
    slide = launches((0, 1, 9 * MM), velocity=(0, 1, 0))
    assert scenes.distances(slide, new_world(table(felt)).throw_each(slide)) == pytest.approx(
        1 / (2 * 0.5 * 9.81), rel=0.02
    )


def test_overlaps_measure_a_die_that_is_sunk_buried_or_run_through(new_world):
    parts = part("block", rect=[100, 100], at=[0, 1000], thickness=40)
    parts += part("blade", rect=[1, 100], at=[300, 1000], thickness=60)
    parts += part("needle", radius=0.5, at=[600, 1000], thickness=30)
    poses = {
        "clear": ((0, 0.5, 9.5 * MM), 0),
        "resting on the block's rim": ((0.048, 1, 49 * MM), 0),
        "sunk in the table": ((0, 0.5, 8.7 * MM), 0.3 * MM),
        "sunk in the block": ((0, 1, 48 * MM), 1 * MM),
        "on the needle": ((0.6, 1, 38.7 * MM), 0.3 * MM),
    }
    position, depths = map(np.array, zip(*poses.values(), strict=True))
    world, upright = new_world(table(parts)), np.tile([1.0, 0, 0, 0], (5, 1))
    assert world.overlaps(position, upright) == pytest.approx(depths, abs=0.03 * MM)
    deep = np.array([(0, 1, 0.02), (0.3, 1, 0.03), (0.6, 1, 0.02), (0, 0.5, -0.015)])
    assert (world.overlaps(deep, upright[:4]) > 5 * MM).all()


def test_nothing_to_throw_gives_nothing(new_world):
    world = new_world(table())
    assert (len(world.throw_each(NOTHING)), len(world.throw_together(NOTHING, record=True).rests)) == (0, 0)
    assert len(without_first(world, world.throw_each(launches((0, 1, 9 * MM))))) == 0


def test_a_long_path_is_recorded_whole(new_world):
    toss = new_world(table()).throw_together(launches((0, 1, 9 * MM)), record=True, at_least=12)
    [track] = toss.tracks
    assert track.times[-1] >= 12
    assert np.diff(track.times).max() <= 1 / 240 + 1e-12


def test_tosses_in_one_call_end_as_they_do_alone(new_world):
    world, counts = new_world(scenes.table(scenes.PIT)), np.array([3, 0, 1, 4, 2])
    thrown = scenes.drops(10, 1, scenes.PIT_CENTRE, 0.01, 0.03)
    thrown.position[:, 2] += 0.024 * np.r_[0:3, 0, 0:4, 0:2]
    together = world.simulate(DieStates.thrown(thrown), counts, record=True)
    for rows in np.split(np.arange(10), np.cumsum(counts)[:-1]):
        alone = world.throw_together(thrown.take(rows), record=True)
        assert alone.rests.position.tolist() == together.rests.position[rows].tolist()
        assert [track.position.tolist() for track in alone.tracks] == [
            together.tracks[row].position.tolist() for row in rows
        ]
