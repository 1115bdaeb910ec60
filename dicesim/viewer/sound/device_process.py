"""The program that `clicks.py` starts. It imports nothing of ours, so that it starts quickly."""

import os
import struct
import sys
import time
from collections.abc import Generator
from threading import Lock, Thread

import numpy as np
from numpy.typing import NDArray

# Before each sound on the standard input: its start in samples, and its length in bytes.
HEADER = struct.Struct("qq")
# The line that it writes once the device is playing.
OPENED = b"opened\n"

# Left to choose, miniaudio would pretend to have a device where there is none.
_BACKENDS = ("WASAPI", "COREAUDIO", "PULSEAUDIO", "ALSA")
_PERIOD_MILLISECONDS = 10
# In seconds, a sound waits this long at first, so that the next may come a little late. None waits longer
# than the second figure.
_USUAL_WAIT, _LONGEST_WAIT = 0.02, 0.06
# A device that has asked for no samples in this many seconds is gone.
_LONGEST_PAUSE = 3.0


class Mixer:
    """It keeps the spacing of sounds that arrive unevenly, and adds up those that overlap."""

    def __init__(self, rate: int) -> None:
        self.taken = 0  # samples
        self._rate, self._lock = rate, Lock()
        self._waiting: NDArray[np.float32] = np.zeros(0, np.float32)
        self._offset: int | None = None  # from the sender's count of samples to `taken`

    def add(self, start: int, samples: NDArray[np.float32]) -> None:
        with self._lock:
            ahead = start - self.taken
            if self._offset is None or not 0 <= ahead + self._offset <= _LONGEST_WAIT * self._rate:
                self._offset = round(_USUAL_WAIT * self._rate) - ahead
            first = ahead + self._offset
            self._lengthen(first + len(samples))
            self._waiting[first : first + len(samples)] += samples

    def take(self, count: int) -> NDArray[np.float32]:
        with self._lock:
            self._lengthen(count)
            samples, self._waiting = self._waiting[:count], self._waiting[count:]
            self.taken += count
        return np.tanh(samples)  # so that sounds which pile up do not clip

    def _lengthen(self, count: int) -> None:
        if count > len(self._waiting):
            self._waiting = np.append(self._waiting, np.zeros(count - len(self._waiting), np.float32))


def _read_sounds(mixer: Mixer) -> None:
    try:
        while header := sys.stdin.buffer.read(HEADER.size):
            start, size = HEADER.unpack(header)
            mixer.add(start, np.frombuffer(sys.stdin.buffer.read(size), np.float32))
    finally:
        os._exit(0)  # the window has gone, and the main thread may be stuck in a driver


def _blocks(mixer: Mixer) -> Generator[bytes, int, None]:
    """miniaudio sends the number of samples that it wants."""
    count = yield b""
    while True:
        count = yield mixer.take(count).tobytes()


def _play(mixer: Mixer, rate: int) -> None:
    """Until the device goes away."""
    import miniaudio

    backends = [miniaudio.Backend[name] for name in _BACKENDS]
    device = miniaudio.PlaybackDevice(
        miniaudio.SampleFormat.FLOAT32, 1, rate, _PERIOD_MILLISECONDS, backends=backends, app_name="dicesim"
    )
    blocks = _blocks(mixer)
    next(blocks)
    device.start(blocks)
    sys.stdout.buffer.write(OPENED)
    sys.stdout.buffer.flush()
    taken = None
    while taken != mixer.taken:
        taken = mixer.taken
        time.sleep(_LONGEST_PAUSE)


def main(rate: int) -> None:
    mixer = Mixer(rate)
    Thread(target=_read_sounds, args=[mixer], daemon=True).start()
    try:
        _play(mixer, rate)
    finally:
        os._exit(1)  # closing a device that is gone can hang


if __name__ == "__main__":
    main(int(sys.argv[1]))
