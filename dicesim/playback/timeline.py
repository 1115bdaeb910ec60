"""The clips so far, and the moment in them that is on the screen."""

from collections import deque
from typing import NamedTuple

from dicesim.playback.clips import Clip

SPEEDS = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1.0, 2.0, 4.0)
# An endless source forgets its oldest clips, beyond about this many. A long game has fewer.
_KEPT = 600
# Far more than one frame plays. Older ones are forgotten if nothing takes them.
_KEPT_SPANS = 64


class Span(NamedTuple):
    """A stretch of one clip. If it is played backward, it ends before it starts."""

    clip: Clip
    start: float
    end: float

    @property
    def seconds(self) -> float:
        return abs(self.end - self.start)


class Timeline:
    def __init__(self, first: Clip) -> None:
        self._clips, self._index = [first], 0
        self.time = 0.0  # within the clip
        self.speed, self.paused = 1.0, False
        self._played: deque[Span] = deque(maxlen=_KEPT_SPANS)

    @property
    def clip(self) -> Clip:
        return self._clips[self._index]

    @property
    def clips_ahead(self) -> int:
        return len(self._clips) - 1 - self._index

    @property
    def at_end(self) -> bool:
        return not self.clips_ahead and self.time >= self.clip.duration

    @property
    def seconds_left(self) -> float:
        return sum(clip.duration for clip in self._clips[self._index :]) - self.time

    def append(self, clip: Clip) -> None:
        self._clips.append(clip)
        if len(self._clips) > _KEPT and self._index > _KEPT // 2:
            del self._clips[0]
            self._index -= 1

    def restart(self, first: Clip) -> None:
        """Forget every clip. If it is paused, `first` is shown as it ends."""
        self._clips, self._index, self.time = [first], 0, first.duration * self.paused
        self._played.clear()

    def play(self, seconds: float) -> None:
        if not self.paused:
            # Slow motion is for the dice. The pauses around them need not drag.
            in_motion = self.clip.lead <= self.time < self.clip.stops_at
            if self.speed < 1 and self.time < self.clip.lead:
                seconds = min(seconds, self.clip.lead - self.time)
            self.seek(seconds * (self.speed if in_motion else max(self.speed, 1)))

    def seek(self, seconds: float) -> None:
        """Forward or back, as far as there are clips."""
        index, time = self._index, self.time
        self._move(seconds)
        self._played.extend(self._spans_between(index, time, self._index, self.time))

    def take_played(self) -> list[Span]:
        """What has been played, sought or stepped through since the last call. Jumps are left out."""
        played = list(self._played)
        self._played.clear()
        return played

    def spans_ahead(self) -> list[Span]:
        """From this moment to the end of the last clip."""
        return self._spans_between(self._index, self.time, len(self._clips) - 1, self._clips[-1].duration)

    def step(self, seconds: float) -> None:
        self.paused = True
        self.seek(seconds)

    def change_speed(self, notches: int) -> None:
        self.speed = SPEEDS[min(max(SPEEDS.index(self.speed) + notches, 0), len(SPEEDS) - 1)]

    def replay(self) -> None:
        """From the start of the last die to have been let go."""
        latest = self._index if self.time > self.clip.lead else self._index - 1
        throws = [n for n, clip in enumerate(self._clips[: latest + 1]) if clip.is_throw]
        if throws:
            self._index, self.time, self.paused = throws[-1], 0.0, False

    def skip(self) -> None:
        """To this clip's result, or from there to the next clip."""
        if self.time < self.clip.stops_at:
            self.time = self.clip.stops_at
        else:
            self._move(self.clip.duration - self.time + 1e-9)

    def _move(self, seconds: float) -> None:
        self.time += seconds
        while self.time < 0 and self._index:
            self._index -= 1
            self.time += self.clip.duration
        while self.time >= self.clip.duration and self.clips_ahead:
            self.time -= self.clip.duration
            self._index += 1
        self.time = min(max(self.time, 0.0), self.clip.duration)

    def _spans_between(self, first: int, start: float, last: int, end: float) -> list[Span]:
        way, spans = 1 if last >= first else -1, []
        for index in range(first, last + way, way):
            clip = self._clips[index]
            entered, left = (0.0, clip.duration)[::way]
            spans.append(Span(clip, start if index == first else entered, end if index == last else left))
        return [span for span in spans if span.seconds]
