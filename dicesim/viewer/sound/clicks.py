"""The click of each impact: in a film's soundtrack, and from the audio device as the window plays."""

import math
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from queue import Full, Queue
from subprocess import DEVNULL, PIPE
from threading import Thread
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dicesim.core.arrays import Floats
from dicesim.model import Board, Material
from dicesim.model.materials import MATERIALS
from dicesim.viewer.playback.clips import Clip, Span, Timeline
from dicesim.viewer.sound import device_process
from dicesim.viewer.sound.impacts import Impact, impacts_in

Samples = NDArray[np.float32]

SAMPLE_RATE = 48_000
CLICK_SAMPLES = SAMPLE_RATE // 12
# No two impacts excite the modes alike, so each material has this many clicks.
_VARIANTS = 8
# In m/s. A click grows in proportion to a weaker impulse, and levels off beyond it.
_LOUD_IMPULSE = 1.5
# A small loudspeaker would lose a click that was any further from its usual pitch.
_MOST_OCTAVES = 1

# Clicks that pile up are squeezed under this, which leaves room for the overshoot of a lossy codec.
_CEILING = 0.8


class _Timbre(NamedTuple):
    peak: float  # of the loudest click, where 1 is full scale
    contact: float  # seconds. A softer surface takes longer to stop a die, which dulls the start
    noise_hertz: float  # the middle of the burst's band
    modes: tuple[tuple[float, float, float], ...]  # hertz, seconds to fall by a factor of e, and strength


# Chosen, not measured. A small, hard body rings high and briefly, and a table top lower and for longer.
_TIMBRES = {
    "die": _Timbre(0.8, 0.00005, 6500, ((3400, 0.003, 0.6), (5200, 0.0025, 1), (7900, 0.0015, 0.7))),
    "wood": _Timbre(
        0.8, 0.00015, 3000, ((430, 0.011, 0.4), (980, 0.008, 0.7), (1750, 0.006, 1), (2900, 0.004, 0.6))
    ),
    "card": _Timbre(0.65, 0.0004, 1400, ((310, 0.007, 0.6), (720, 0.004, 1), (1300, 0.0025, 0.6))),
    "felt": _Timbre(0.4, 0.0012, 450, ((170, 0.009, 1), (340, 0.006, 0.8), (560, 0.003, 0.4))),
}
_NOISE_SECONDS, _NOISE_STRENGTH = 0.002, 0.7


def add_click(samples: Samples, start: int, impact: Impact) -> None:
    """There must be room for `CLICK_SAMPLES` from `start`. An impact sounds the same every time."""
    semitones = round(12 * min(max(impact.octaves, -_MOST_OCTAVES), _MOST_OCTAVES))
    click = _click(_timbre_of(impact.material), round(impact.time * SAMPLE_RATE) % _VARIANTS, semitones)
    samples[start : start + CLICK_SAMPLES] += math.tanh(impact.impulse / _LOUD_IMPULSE) * click


def _timbre_of(material: Material) -> _Timbre:
    """A board's own material sounds like the standard surface that bounces most like it."""
    if material.name in _TIMBRES:
        return _TIMBRES[material.name]
    surfaces = (each for each in MATERIALS.values() if each.name != "die")
    return _TIMBRES[min(surfaces, key=lambda each: abs(each.restitution - material.restitution)).name]


@cache
def _click(timbre: _Timbre, variant: int, semitones: int) -> Samples:
    """A burst of noise from the contact, and the damped modes of what was struck."""
    random, times = np.random.default_rng(variant), np.arange(CLICK_SAMPLES) / SAMPLE_RATE
    pitch = 2 ** (semitones / 12)
    wave = _NOISE_STRENGTH * _noise(pitch * timbre.noise_hertz, random) * np.exp(-times / _NOISE_SECONDS)
    for hertz, decay, strength in timbre.modes:
        ringing = np.sin(math.tau * pitch * hertz * random.uniform(0.96, 1.04) * times) * np.exp(
            -times / decay
        )
        wave += strength * random.uniform(0.7, 1.3) * ringing
    wave *= 1 - np.exp(-pitch * times / timbre.contact)
    click: Samples = (timbre.peak / np.abs(wave).max() * wave).astype(np.float32)
    return click


def _noise(hertz: float, random: np.random.Generator) -> Floats:
    """In a band about two octaves wide, with a standard deviation of 1."""
    octaves = np.log2(np.fft.rfftfreq(CLICK_SAMPLES, 1 / SAMPLE_RATE).clip(min=1) / hertz)
    noise = np.fft.irfft(np.fft.rfft(random.standard_normal(CLICK_SAMPLES)) * np.exp(-(octaves**2)))
    return noise / float(noise.std())


class Cue(NamedTuple):
    seconds: float  # of the clips' own time, since the first span began
    impact: Impact


def _cues_in(
    spans: Iterable[Span], boards: Sequence[Board], find: Callable[[Clip, Board], list[Impact]] = impacts_in
) -> Iterator[Cue]:
    """In the order in which they are passed."""
    elapsed = 0.0
    for span in spans:
        early, late = sorted((span.start, span.end))
        passed = [each for each in find(span.clip, boards[span.clip.board]) if early < each.time <= late]
        yield from sorted(Cue(elapsed + abs(each.time - span.start), each) for each in passed)
        elapsed += span.seconds


def soundtrack(spans: Iterable[Span], boards: Sequence[Board], seconds: float) -> Iterator[Samples]:
    """The first `seconds` of the spans at full speed, a second at a time, so that little is in memory."""
    cues, length = _cues_in(spans, boards), round(seconds * SAMPLE_RATE)
    cue, samples = next(cues, None), np.zeros(SAMPLE_RATE + CLICK_SAMPLES, np.float32)
    for first in range(0, length, SAMPLE_RATE):
        while cue and (start := round(cue.seconds * SAMPLE_RATE) - first) < SAMPLE_RATE:
            add_click(samples, start, cue.impact)
            cue = next(cues, None)
        yield _CEILING * np.tanh(samples[: min(SAMPLE_RATE, length - first)] / _CEILING)
        samples = np.pad(samples[SAMPLE_RATE:], (0, SAMPLE_RATE))


# --- The window's sound, which follows its timeline, and the audio device that plays it.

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
        if cues := list(_cues_in(spans, boards, self._impacts_in)):
            length, played = round(frame * SAMPLE_RATE), sum(span.seconds for span in spans)
            samples = np.zeros(length + CLICK_SAMPLES, np.float32)
            for cue in cues:
                add_click(samples, round(cue.seconds / played * length), cue.impact)
            self._device.play(round(now * SAMPLE_RATE) - length, samples)

    def close(self) -> None:
        self._device.close()
