"""Face values, negative multipliers and bonuses."""

from dataclasses import replace

import numpy as np
import pytest

from dicesim import InputError
from dicesim.batch.runs.rows import from_another_board
from dicesim.batch.runs.summary import points_limits
from dicesim.core.arrays import Rests, Status, Touch, Track
from dicesim.core.units import MM
from dicesim.model import palette, read_board
from dicesim.model.dice import STANDARD_DICE, box, face_up
from dicesim.model.dice.shapes import has_alike_faces
from dicesim.model.zones import scoring_zones
from dicesim.scoring.scores import resting_dice, score_rests
from dicesim.viewer.playback.captions import label_for
from tests.scenes import part

VALUES = [-2, 0, 1, 3, 4, 10]


def strips(*scorings, faces=VALUES):
    """Printed side by side, each 100 mm wide, from x = 0."""
    parts = (
        part(f"z{index}", rect=[100, 100], at=[50 + 100 * index, 50], thickness=0, **scoring)
        for index, scoring in enumerate(scorings)
    )
    return read_board(f"format = 1\n[die]\nsides = 6\nfaces = {faces}\n" + "".join(parts))


def each_face(board, x_mm, touch=Touch.LAUNCH_ZONE, status=Status.SETTLED):
    die = board.die
    position = [(x_mm * MM, 50 * MM, depth) for depth in die.depths[die.undersides]]
    orientation = face_up(die, np.arange(1, die.sides + 1), np.zeros(die.sides))
    return Rests(np.array(position), orientation, np.full(die.sides, status), np.full(die.sides, touch))


def test_a_die_scores_its_value_times_the_multiplier_plus_the_bonus():
    board = strips({"multiplier": -3, "bonus": 5})
    scores = score_rests(board, each_face(board, 50))
    assert (scores.face.tolist(), scores.value.tolist()) == ([1, 2, 3, 4, 5, 6], VALUES)
    assert (scores.points.tolist(), set(scores.bonus)) == ([11, 5, 2, -4, -7, -25], {5})
    assert not score_rests(board, each_face(board, 50, touch=Touch.BOARD)).points.any()
    fallen = score_rests(board, each_face(board, 50, status=Status.OFF_TABLE))
    assert not np.any([fallen.face, fallen.value, fallen.bonus, fallen.points])


@pytest.mark.parametrize("faces", [VALUES, [1, 2, 3, 4, 5, 6]])
@pytest.mark.parametrize("x_mm", [94, 106])
@pytest.mark.parametrize(
    "pair", [((1, 0), (3, 0)), ((2, 0), (0, 6)), ((-1, 0), (-2, 0)), ((0, 0), (-1, 0)), ((2, -50), (1, 0))]
)
def test_of_two_zones_the_one_that_scores_most_counts_and_then_the_higher_multiplier(pair, x_mm, faces):
    board = strips(*({"multiplier": times, "bonus": bonus} for times, bonus in pair), faces=faces)
    scores = score_rests(board, each_face(board, x_mm))
    best = [max((value * times + bonus, times) for times, bonus in pair) for value in faces]
    assert list(zip(scores.points, scores.multiplier, strict=True)) == best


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
    assert resting_dice(board, each_face(board, 50))[face - 1].describe() == text


def test_a_label_names_a_zone_that_is_only_touched_if_this_face_would_score_more_there():
    board = strips({"bonus": 7}, {"multiplier": 2})
    rests = each_face(board, 100 - 9.05)  # its side is at the line, but its foot is rounded away
    notes = [
        label_for(board, 0, die, Track(np.zeros(1), rests.position[[row]], rests.orientation[[row]])).note
        for row, die in enumerate(resting_dice(board, rests))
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


def test_the_limits_of_points_are_those_of_the_extreme_faces_and_a_miss():
    assert points_limits(strips({"multiplier": -3, "bonus": 5}, {"multiplier": 2}))[:2] == (-25, 20)
    assert points_limits(strips({"bonus": -4}))[:2] == (-4, 0)


def test_only_a_die_with_alike_faces_is_expected_to_be_fair():
    assert all(has_alike_faces(make()) for make in STANDARD_DICE.values())
    assert not has_alike_faces(box((16 * MM, 16 * MM, 16.2 * MM)))


@pytest.mark.parametrize("die", [*(make() for make in STANDARD_DICE.values()), box((0.01, 0.02, 0.04))])
def test_any_die_is_known_to_lie_on_this_board_or_to_hover(die):
    board = replace(strips({"multiplier": 1}), die=die)
    rests = each_face(board, 50)
    assert not from_another_board(board, rests).any()
    assert from_another_board(board, replace(rests, position=rests.position + np.array([0, 0, MM]))).all()
