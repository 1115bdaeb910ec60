"""The window settles on the best level that it can afford."""

from itertools import groupby

import numpy as np
import pytest

from dicesim.viewer.gl.quality import BEST, LEVELS, QualityChooser, first_quality

PIXELS = 1280 * 720


def levels_used(chooser, milliseconds, frames=2000, pixels=PIXELS):
    """In order, without repeats. `milliseconds` gives a frame's time from its level's index and its own."""
    used = []
    for frame in range(frames):
        used.append(chooser.quality)
        chooser.record(milliseconds(LEVELS.index(chooser.quality), frame) / 1000, pixels)
    return [level.name for level, _ in groupby(used)]


@pytest.mark.parametrize(
    ("first", "costs", "expected"),
    [
        (BEST, (4, 3, 2), ["high"]),
        (BEST, (24, 16, 9), ["high", "medium"]),
        (BEST, (150, 110, 60), ["high", "medium", "low"]),
        (LEVELS[-1], (9, 6, 4), ["low", "medium", "high"]),
        (LEVELS[-1], (40, 26, 14), ["low"]),
    ],
)
def test_it_settles_despite_noise(first, costs, expected):
    noise = np.random.default_rng(1).uniform(0.9, 1.1, 2000)
    assert levels_used(QualityChooser(first), lambda level, frame: costs[level] * noise[frame]) == expected


def test_loading_a_board_does_not_lower_the_level():
    assert levels_used(QualityChooser(BEST), lambda _, frame: 500 if frame % 50 < 3 else 5) == ["high"]


def test_a_level_that_fails_twice_is_given_up_until_the_window_is_resized():
    chooser = QualityChooser(BEST)
    assert levels_used(chooser, lambda level, _: (30, 5, 3)[level]) == ["high", "medium", "high", "medium"]
    assert levels_used(chooser, lambda *_: 3, pixels=PIXELS // 4) == ["medium", "high"]


def test_software_starts_at_the_lowest_level():
    assert first_quality("llvmpipe (LLVM 15.0.6, 256 bits)") is LEVELS[-1]
    assert first_quality("Mesa Intel(R) UHD Graphics 620") is BEST
