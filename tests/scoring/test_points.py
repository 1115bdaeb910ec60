"""Face values, negative multipliers and bonuses."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
import trimesh

from dicesim import DicesimWarning, InputError
from dicesim.batch.runs.summary import points_limits
from dicesim.core.arrays import Rests, Track
from dicesim.model import palette
from dicesim.model.dice import STANDARD_DICE, box, face_up
from dicesim.model.zones import scoring_zones
from dicesim.scoring.scores import resting_dice
from dicesim.viewer.playback.captions import label_for
from tests.core.units import MM
from tests.model.loading import board_from, with_mesh_die
from tests.scenes import part
from tests.scoring.rests import Poses, score, scores

VALUES = [-2, 0, 1, 3, 4, 10]


def strips(*scorings, faces=VALUES):
    """Printed side by side, each 100 mm wide, from x = 0."""
    parts = (
        part(f"z{index}", rect=[100, 100], at=[50 + 100 * index, 50], thickness=0, **scoring)
        for index, scoring in enumerate(scorings)
    )
    return board_from(f"format = 1\n[die]\nsides = 6\nfaces = {faces}\n" + "".join(parts))


def each_face(board, x_mm):
    die = board.die
    position = [(x_mm * MM, 50 * MM, depth) for depth in die.depths[die.undersides]]
    return Poses(np.array(position), face_up(die, np.arange(1, die.sides + 1), np.zeros(die.sides)))


def resting(board, poses):
    return resting_dice(board, Rests(*poses, *np.zeros((2, len(poses.position)), int)))


def test_a_die_scores_its_value_times_the_multiplier_plus_the_bonus():
    board = strips({"multiplier": -3, "bonus": 5})
    found = scores(board, each_face(board, 50))
    assert (found.face.tolist(), found.value.tolist()) == ([1, 2, 3, 4, 5, 6], VALUES)
    assert (found.points.tolist(), set(found.bonus)) == ([11, 5, 2, -4, -7, -25], {5})
    assert not scores(board, each_face(board, 50), foul=True).points.any()
    fallen = scores(board, each_face(board, 50), status="off_table")
    assert not np.any([fallen.face, fallen.value, fallen.bonus, fallen.points])


@pytest.mark.parametrize("faces", [VALUES, [1, 2, 3, 4, 5, 6]])
@pytest.mark.parametrize("x_mm", [94, 106])
@pytest.mark.parametrize(
    "pair", [((1, 0), (3, 0)), ((2, 0), (0, 6)), ((-1, 0), (-2, 0)), ((0, 0), (-1, 0)), ((2, -50), (1, 0))]
)
def test_of_two_zones_the_one_that_scores_most_counts_and_then_the_higher_multiplier(pair, x_mm, faces):
    board = strips(*({"multiplier": times, "bonus": bonus} for times, bonus in pair), faces=faces)
    found = scores(board, each_face(board, x_mm))
    best = [max((value * times + bonus, times) for times, bonus in pair) for value in faces]
    assert list(zip(found.points, found.multiplier, strict=True)) == best


@pytest.mark.parametrize(
    ("scoring", "face", "text"),
    [
        ({"multiplier": 2, "bonus": 5}, 4, "3 x 2 + 5 = 11, on z0"),
        ({"multiplier": 2, "bonus": -5}, 1, "-2 x 2 - 5 = -9, on z0"),
        ({"multiplier": "x-1"}, 5, "4 x -1 = -4, on z0"),
        ({"bonus": 5}, 1, "+5, on z0"),
        ({"multiplier": 3}, 2, "0 x 3 = 0, on z0"),
        ({"multiplier": 0}, 6, "10 x 0 = 0, trapped in z0"),
    ],
)
def test_a_score_in_words(scoring, face, text):
    board = strips(scoring)
    assert resting(board, each_face(board, 50))[face - 1].describe() == text


def test_a_label_names_a_zone_that_is_only_touched_if_this_face_would_score_more_there():
    board = strips({"bonus": 7}, {"multiplier": 2})
    rests = each_face(board, 100 - 9.05)  # its side is at the line, but its foot is rounded away
    notes = [
        label_for(board, 0, die, Track(np.zeros(1), rests.position[[row]], rests.orientation[[row]])).note
        for row, die in enumerate(resting(board, rests))
    ]
    assert notes == ["", "", "", "", "touching only: x2", "touching only: x2"]


def test_zones_are_worth_aiming_at_and_coloured_by_their_mean_points():
    board = strips({"multiplier": -1}, {"multiplier": 1, "bonus": -9}, {"bonus": 1}, {"multiplier": 1})
    assert [zone.name for zone in scoring_zones(board)] == ["z2", "z3"]
    mild, severe, low, high = colors = palette.part_colors(board)
    assert [red > 1.5 * green for red, green, _ in colors] == [True, True, False, False]
    assert palette.luminance(mild) > palette.luminance(severe)
    assert palette.luminance(low) > palette.luminance(high)
    with pytest.raises(InputError, match="average face"):
        scoring_zones(strips({"multiplier": 2}, faces=[-5, -4, -3, 1, 2, 3]))


def test_only_a_die_with_alike_faces_is_expected_to_be_fair():
    standard = [board_from("format = 1", {"die.sides": sides}) for sides in (4, 6, 8, 10, 12, 20)]
    boards = [*standard, with_mesh_die(trimesh.creation.box((16, 16, 16.2)))]
    alike = [score(board, each_face(board, 50)).summary().faces_alike for board in boards]
    assert alike == [True] * 6 + [False]


@pytest.mark.parametrize("die", [*(make() for make in STANDARD_DICE.values()), box((0.01, 0.02, 0.04))])
def test_any_die_is_known_to_lie_on_this_board_or_to_hover(die):
    board = replace(strips({"multiplier": 1}), die=die)
    rests = each_face(board, 50)
    with warnings.catch_warnings(action="error"):
        score(board, rests)
    with pytest.warns(DicesimWarning, match=f"line 2: this die, and {die.sides - 1} more, hover over"):
        score(board, rests._replace(position=rests.position + np.array([0, 0, MM])))


def test_the_limits_of_points_are_those_of_the_extreme_faces_and_a_miss():
    assert points_limits(strips({"multiplier": -3, "bonus": 5}, {"multiplier": 2}))[:2] == (-25, 20)
    assert points_limits(strips({"bonus": -4}))[:2] == (-4, 0)
