"""The text that is laid over the table."""

import numpy as np
import pytest
from scipy import ndimage

from dicesim.viewer.gl.cards import Card, fitted, scoreboard, text_width
from dicesim.viewer.playback.frame import Scoreboard, Standing


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("", 1),
        ("Throw again", 1),
        ("Double or nothing on the bull", 2),
        ("Bank half of the points, and throw again with the other half at stake", 3),
    ],
)
def test_a_long_text_takes_more_lines_and_stays_whole_and_readable(text, count):
    lines, size = fitted(text, (17, 15, 11), 178, True)
    assert (" ".join(lines), len(lines), size >= 11) == (text, count, True)
    assert max(text_width(line, size) for line in lines) <= 178 + 1e-9


def test_the_scoreboard_has_a_dot_for_each_die_clear_of_name_and_total():
    def card(total, dice):
        standings = (Standing("Ann", "red", total, dice, False), Standing("Bo", "red", -123456, 12, False))
        return np.asarray(scoreboard(1, Scoreboard("", "", standings)).convert("L")).astype(int)

    for total in (0, -123456):
        bare = card(total, 0)
        for dice in (1, 3, 6, 7, 12):
            dots = card(total, dice) != bare
            assert ndimage.label(dots)[1] == dice
            assert bare[dots].max() < 40


def test_a_sentence_that_starts_with_a_hebrew_name_still_runs_from_left_to_right():
    def right_end(name):
        card = Card(1, 400, 30)
        card.text(390, 15, f"{name} wins with 112 points.", 17, anchor="rm")
        return np.asarray(card.done().convert("L"), dtype=int)[:, -150:]

    assert np.abs(right_end("\u05d3\u05df") - right_end("Dan")).mean() < 10
