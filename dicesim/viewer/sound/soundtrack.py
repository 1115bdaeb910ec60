"""The sound of a film."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from dicesim.board import Board
from dicesim.playback.timeline import Span
from dicesim.viewer.sound.clicks import CLICK_SAMPLES, SAMPLE_RATE, Samples, add_click
from dicesim.viewer.sound.cues import CueFinder

# Clicks that pile up are squeezed under this, which leaves room for the overshoot of a lossy codec.
_CEILING = 0.8


def soundtrack(spans: Iterable[Span], boards: Sequence[Board], seconds: float) -> Iterator[Samples]:
    """The first `seconds` of the spans at full speed, a second at a time, so that little is in memory."""
    cues, length = CueFinder().cues(spans, boards), round(seconds * SAMPLE_RATE)
    cue, samples = next(cues, None), np.zeros(SAMPLE_RATE + CLICK_SAMPLES, np.float32)
    for first in range(0, length, SAMPLE_RATE):
        while cue and (start := round(cue.seconds * SAMPLE_RATE) - first) < SAMPLE_RATE:
            add_click(samples, start, cue.impact)
            cue = next(cues, None)
        yield _CEILING * np.tanh(samples[: min(SAMPLE_RATE, length - first)] / _CEILING)
        samples = np.pad(samples[SAMPLE_RATE:], (0, SAMPLE_RATE))
