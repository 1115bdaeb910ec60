"""The window's sound, which follows its timeline."""

import time
from collections.abc import Callable, Sequence

import numpy as np

from dicesim.board import Board
from dicesim.playback.timeline import Timeline
from dicesim.viewer.sound.clicks import CLICK_SAMPLES, SAMPLE_RATE, add_click
from dicesim.viewer.sound.cues import CueFinder
from dicesim.viewer.sound.device import Device

# After a stall, the window too moves on by no more than this many seconds.
_LONGEST_FRAME = 0.1


class Speaker:
    def __init__(self, device: Device, clock: Callable[[], float] = time.monotonic) -> None:
        self.is_muted = False
        self._device, self._clock, self._finder = device, clock, CueFinder()
        self._timeline: Timeline | None = None
        self._followed_at = clock()

    @property
    def has_device(self) -> bool:
        """False until the device has opened, which takes a moment, and again if it goes away."""
        return self._device.is_open

    def follow(self, timeline: Timeline, boards: Sequence[Board]) -> None:
        """Sound the impacts passed since the last call, spread over as long as that was ago."""
        now, spans, is_new = self._clock(), timeline.take_played(), timeline is not self._timeline
        frame = min(now - self._followed_at, _LONGEST_FRAME)
        self._timeline, self._followed_at = timeline, now
        if is_new or self.is_muted or not self.has_device:
            return
        if cues := list(self._finder.cues(spans, boards)):
            length, played = round(frame * SAMPLE_RATE), sum(span.seconds for span in spans)
            samples = np.zeros(length + CLICK_SAMPLES, np.float32)
            for cue in cues:
                add_click(samples, round(cue.seconds / played * length), cue.impact)
            self._device.play(round(now * SAMPLE_RATE) - length, samples)

    def close(self) -> None:
        self._device.close()


def open_speaker() -> Speaker:
    """It returns at once, and is silent if there turns out to be no audio device."""
    return Speaker(Device())
