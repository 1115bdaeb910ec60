"""The window's sound, which follows its timeline, and the audio device that plays it."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from queue import Full, Queue
from subprocess import DEVNULL, PIPE
from threading import Thread

import numpy as np

from dicesim.board import Board
from dicesim.playback.timeline import Timeline
from dicesim.viewer.sound import device_process
from dicesim.viewer.sound.clicks import CLICK_SAMPLES, SAMPLE_RATE, Samples, add_click, cues_in
from dicesim.viewer.sound.impacts import impacts_in

# Sounds that the process has not taken. Any more would be too late to be worth playing.
_MOST_WAITING = 8

# After a stall, the window too moves on by no more than this many seconds.
_LONGEST_FRAME = 0.1
# Enough for rewinding to and fro. An endless source may have thousands.
_KEPT_CLIPS = 32


class Device:
    """The audio device. It has a process of its own, since its drivers may print, hang or crash.

    No method waits for the device or raises an error because of it.
    """

    def __init__(self) -> None:
        self._messages: Queue[bytes | None] = Queue(_MOST_WAITING)
        self._process: subprocess.Popen[bytes] | None = None
        self._has_opened = False
        command = [sys.executable, "-P", device_process.__file__, str(SAMPLE_RATE)]
        with suppress(OSError):
            # In its own session, it is not suspended with the window, which would look like a lost device.
            self._process = subprocess.Popen(
                command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, start_new_session=True
            )
            self._sender = Thread(target=self._send_messages, args=[self._process], daemon=True)
            self._sender.start()

    @property
    def is_open(self) -> bool:
        return self._has_opened and self._process is not None and self._process.poll() is None

    def play(self, start: int, samples: Samples) -> None:
        """`start` counts samples on any steady clock. Only the differences between starts matter."""
        with suppress(Full):
            self._messages.put_nowait(device_process.HEADER.pack(start, samples.nbytes) + samples.tobytes())

    def close(self) -> None:
        if self._process:
            self._process.kill()
            with suppress(Full):  # then the sender stops at the broken pipe
                self._messages.put_nowait(None)
            self._sender.join(timeout=1)

    def _send_messages(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin
        assert process.stdout
        with suppress(OSError), process:
            self._has_opened = device_process.OPENED in process.stdout
            while self._has_opened and (message := self._messages.get()):
                process.stdin.write(message)
                process.stdin.flush()


class Speaker:
    """It is made at once, and is silent if there turns out to be no audio device."""

    def __init__(self, device: Device | None = None, clock: Callable[[], float] = time.perf_counter) -> None:
        self.is_muted = False
        self._device, self._clock = device or Device(), clock
        self._impacts_in = lru_cache(_KEPT_CLIPS)(impacts_in)  # or they would be found again for every frame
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
        if cues := list(cues_in(spans, boards, self._impacts_in)):
            length, played = round(frame * SAMPLE_RATE), sum(span.seconds for span in spans)
            samples = np.zeros(length + CLICK_SAMPLES, np.float32)
            for cue in cues:
                add_click(samples, round(cue.seconds / played * length), cue.impact)
            self._device.play(round(now * SAMPLE_RATE) - length, samples)

    def close(self) -> None:
        self._device.close()
