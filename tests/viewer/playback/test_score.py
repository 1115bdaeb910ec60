"""The score as the window shows it: the scoreboard, the badges and the captions."""

import itertools
import re

import numpy as np
import pytest

import dicesim
from dicesim.core.arrays import Rests, Touch, Track
from dicesim.scoring.scores import resting_dice
from dicesim.viewer.frames import frame_of
from dicesim.viewer.playback.camera import Camera
from dicesim.viewer.playback.captions import number_text, rest_sentence
from dicesim.viewer.playback.clips import Annotations, Clip
from dicesim.viewer.playback.frame import Scoreboard
from dicesim.viewer.playback.layout import BadgePlacer, beside_dice
from tests.core.units import MM
from tests.scenes import part, table
from tests.viewer.clips import replayed

pytestmark = pytest.mark.usefixtures("quick_aims")

SCREEN = (1280, 720)


@pytest.fixture(scope="module")
def game():
    return dicesim.play("novice,steady,steady", seed=1, engine="numba")


@pytest.fixture(scope="module")
def clips(game):
    return replayed(game)


def test_the_points_as_the_dice_lie_are_those_that_are_then_tallied(game, clips):
    lasts = [a for a, b in itertools.pairwise(clips) if "is over" in b.after.caption]
    for tally, clip in zip(game.rounds, lasts, strict=True):
        shown = {each.name: each.round_points for each in clip.after.scoreboard.standings}
        assert shown == {seat.name: points for seat, points in zip(game.seats, tally.scores, strict=True)}
        badges = {tuple(clip.dice[b.die][1].position[-1].round(4)): b for b in clip.after.badges}
        assert len(badges) == len(tally.dice)
        for die in tally.dice:
            [badge] = [
                b
                for place, b in badges.items()
                if np.allclose(place, np.array(die.position_mm) * MM, atol=1e-4)
            ]
            assert (badge.face, badge.points if die.points else "") == (
                str(die.face),
                f"+{die.points}" * bool(die.points),
            )


def test_nothing_of_a_throw_is_given_away_before_the_die_stops(clips):
    for before, clip in itertools.pairwise(clips):
        if clip.thrown is not None and clip.after.badges:
            points = [
                {each.name: each.round_points for each in notes.scoreboard.standings}
                for notes in (before.after, clip.during)
            ]
            assert points[0] == points[1]
            assert clip.thrown not in [badge.die for badge in clip.during.badges]


def test_a_die_that_is_knocked_has_no_badge_until_it_stops(game, clips):
    def shift(track):
        return np.linalg.norm(track.position[-1] - track.position[0])

    clip, die = next((c, b.die) for c in clips for b in c.during.badges if shift(c.dice[b.die][1]) > 5 * MM)
    frames = (frame_of(None, None, clip, time) for time in (0, clip.stops_at - 1e-3, clip.stops_at))
    assert [die in [badge.die for badge in frame.badges] for frame in frames] == [True, False, True]


def test_the_scoreboard_has_the_target_and_the_next_board(clips):
    goals = dict.fromkeys(clip.after.scoreboard.goals for clip in clips)
    assert list(goals) == [
        ("Playing to 150", "Over 50 brings Terraces"),
        ("Playing to 150", "Over 100 brings Keep"),
        ("Playing to 150",),
        (),
    ]
    assert clips[0].after.scoreboard.milestones == (50, 100, 150)


def test_every_caption_is_a_sentence(clips):
    captions = {notes.caption for clip in clips for notes in (clip.during, clip.after)} - {""}
    others = {each for each in captions if not re.fullmatch(r"[A-Z][\w ,']+\.", each)}
    assert others == {f"Throw it again? {name}: Yes" for name in ("Red", "Blue", "Yellow")}


def test_a_dot_goes_as_each_die_stops_and_a_reroll_takes_no_other(game, clips):
    def dots(notes):
        return sum(each.dice_left for each in notes.scoreboard.standings)

    assert {dots(clip.during) for clip in clips if "order" in clip.during.caption} == {9}
    for number in range(1, len(game.rounds) + 1):
        own = [clip for clip in clips if clip.after.scoreboard.title == f"Round {number}"]
        counts = [dots(notes) for clip in own for notes in (clip.during, clip.after)]
        assert [count for count, _ in itertools.groupby(counts)] == list(range(9, -1, -1))


@pytest.mark.parametrize(
    ("number", "sign", "text"),
    [(100, "", "100"), (1 / 3, "+", "+0.33"), (-0.001, "", "0"), (-0.001, "+", "+0"), (1e4, ",", "10,000")],
)
def test_a_number_has_up_to_two_decimals(number, sign, text):
    assert number_text(number, sign) == text


@pytest.mark.parametrize(
    ("x", "y", "z", "words"),
    [
        (0, 550, 11, "shows 12 on the low, and loses 24 points"),
        (0, 400, 9, "stops short of the board"),
        (0, 700, 9, "overshoots the board"),
        (-90, 550, 9, "goes wide on the left"),
        (90, 550, 9, "goes wide on the right"),
    ],
)
def test_a_caption_says_where_a_die_went(x, y, z, words):
    board = table(part("low", rect=[99, 100], at=[0, 550], thickness=2, multiplier=-2))
    place, flat = np.array([[x, y, z]]) * MM, np.array([[1.0, 0, 0, 0]])
    [rest] = resting_dice(board, Rests(place, flat, np.array([0]), np.array([Touch.LAUNCH_ZONE])))
    assert rest_sentence("It", board, rest) == f"It {words}."


def overlap(first, second):
    return (first[:2] < second[2:]).all() and (second[:2] < first[2:]).all()


@pytest.mark.parametrize(("count", "spread"), [(2, 1), (9, 30), (18, 40), (72, 60)])
@pytest.mark.parametrize("middle", [(640, 360), (640, 690), (320, 500)])
def test_every_die_gets_a_badge_that_is_clear_of_the_others_and_stays_put(count, spread, middle):
    random, placer, panel = np.random.default_rng(count), BadgePlacer(), np.array([[16.0, 470, 316, 704]])
    middles = np.clip(random.normal(middle, spread, (count, 2)), 1, 719)
    dice, sizes = np.hstack([middles - 11, middles + 11]), np.c_[random.integers(45, 70, count), [22] * count]
    boxes = placer.place(range(count), sizes, dice, panel, SCREEN)
    assert boxes[:, 2:] - boxes[:, :2] == pytest.approx(sizes)
    assert ((boxes >= 0) & (boxes <= SCREEN * 2)).all()
    assert not any(overlap(*pair) for pair in itertools.combinations([*boxes, *panel], 2))
    assert not any(overlap(box, die) for box in boxes for die in dice)
    assert placer.place(range(count), sizes, dice, panel, SCREEN) == pytest.approx(boxes)


def test_a_badge_that_stays_close_is_right_by_its_die_or_is_left_out():
    middles = np.random.default_rng(1).normal((640, 360), 70, (40, 2))
    dice = np.hstack([middles - 11, middles + 11])
    boxes = beside_dice(np.full((40, 2), 22.0), dice, np.empty((0, 4)), SCREEN)
    is_shown = ~np.isnan(boxes[:, 0])
    assert 15 < is_shown.sum() < 40
    assert np.linalg.norm((boxes - dice)[is_shown, :2], axis=1) == pytest.approx(26)
    assert not any(overlap(*pair) for pair in itertools.combinations(boxes[is_shown], 2))
    assert not any(overlap(box, die) for box in boxes for die in dice)


def test_a_die_that_has_fallen_off_the_table_lies_on_the_floor():
    board, notes = dicesim.load_board(1), Annotations(Scoreboard(""))
    path = Track(np.array([0.0, 1.0]), np.array([(0, 0, 0.01), (0.6, 0, -0.05)]), np.eye(4)[[0, 0]])
    clip, camera = Clip(0, (("red", path),), notes, notes, hold=1), Camera((0, 0, 0), 1, 1)
    heights = [frame_of(board, camera, clip, time).dice[0].position[2] for time in (0.5, 1.5)]
    assert heights == pytest.approx([-0.02, -0.74 + 9 * MM])
