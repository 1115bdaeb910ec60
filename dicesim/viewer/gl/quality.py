"""The levels of quality, and how the window chooses among them."""

import statistics
from collections import Counter
from typing import NamedTuple


class Quality(NamedTuple):
    name: str
    samples: int  # in a pixel. With none, lines along the edges smooth them afterwards
    has_fine_detail: bool  # sharper textures at a slant, and pores in the table


LEVELS = (Quality("high", 4, True), Quality("medium", 4, False), Quality("low", 0, False))
BEST = LEVELS[0]

# In seconds. A level above the lowest is kept only if it costs next to nothing in frame rate.
_LONGEST_FRAME = 1 / 50
# A level is judged by the median of this many frames, so that loading a board does not count against it.
_FRAMES_TO_FALL, _FRAMES_TO_RISE = 9, 120
# A level takes up to twice as long as the one below, so it is tried only if frames take under this share.
_SPARE = 0.4
_MOST_FAILURES = 2
_SOFTWARE = ("llvmpipe", "softpipe", "software", "swiftshader")


def first_quality(renderer: str) -> Quality:
    """For the OpenGL renderer of this name. Software is spared its slow first seconds at the best level."""
    return LEVELS[-1] if any(word in renderer.lower() for word in _SOFTWARE) else BEST


class QualityChooser:
    """Goes down quickly and up slowly, and gives up a level that has twice been too slow at this size."""

    def __init__(self, first: Quality) -> None:
        self._level, self._pixels = LEVELS.index(first), 0
        self._times: list[float] = []
        self._failures = Counter[int]()

    @property
    def quality(self) -> Quality:
        return LEVELS[self._level]

    def record(self, seconds: float, pixels: int) -> None:
        """How long a frame of this size took to draw at the present quality."""
        if pixels != self._pixels:
            self._pixels, self._times = pixels, []
            self._failures.clear()
        times = self._times = [*self._times, seconds][-_FRAMES_TO_RISE:]
        latest, above = times[-_FRAMES_TO_FALL:], self._level - 1
        may_fall = len(latest) == _FRAMES_TO_FALL and self._level < len(LEVELS) - 1
        may_rise = len(times) == _FRAMES_TO_RISE and above >= 0 and self._failures[above] < _MOST_FAILURES
        if may_fall and statistics.median(latest) > _LONGEST_FRAME:
            self._failures[self._level] += 1
            self._level, self._times = self._level + 1, []
        elif may_rise and statistics.median(times) < _SPARE * _LONGEST_FRAME:
            self._level, self._times = above, []
