"""The clips so far, and the moment in them that is on the screen."""

from dicesim.playback.clips import Clip

SPEEDS = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1.0, 2.0, 4.0)
# An endless source forgets its oldest clips, beyond about this many. A long game has fewer.
_KEPT = 600


class Timeline:
    def __init__(self, first: Clip) -> None:
        self._clips, self._index = [first], 0
        self.time = 0.0  # within the clip
        self.speed, self.paused = 1.0, False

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

    def play(self, seconds: float) -> None:
        if not self.paused:
            # Slow motion is for the dice. The pauses around them need not drag.
            in_motion = self.clip.lead <= self.time < self.clip.stops_at
            if self.speed < 1 and self.time < self.clip.lead:
                seconds = min(seconds, self.clip.lead - self.time)
            self.seek(seconds * (self.speed if in_motion else max(self.speed, 1)))

    def seek(self, seconds: float) -> None:
        """Forward or back, as far as there are clips."""
        self.time += seconds
        while self.time < 0 and self._index:
            self._index -= 1
            self.time += self.clip.duration
        while self.time >= self.clip.duration and self.clips_ahead:
            self.time -= self.clip.duration
            self._index += 1
        self.time = min(max(self.time, 0.0), self.clip.duration)

    def step(self, seconds: float) -> None:
        self.paused = True
        self.seek(seconds)

    def change_speed(self, notches: int) -> None:
        self.speed = SPEEDS[min(max(SPEEDS.index(self.speed) + notches, 0), len(SPEEDS) - 1)]

    def replay(self) -> None:
        """From the start of the last die to have been let go."""
        latest = self._index if self.time > self.clip.lead else self._index - 1
        throws = [
            n
            for n, clip in enumerate(self._clips[: latest + 1])
            if clip.thrown is not None or clip.can_replay
        ]
        if throws:
            self._index, self.time, self.paused = throws[-1], 0.0, False

    def skip(self) -> None:
        """To this clip's result, or from there to the next clip."""
        if self.time < self.clip.stops_at:
            self.time = self.clip.stops_at
        else:
            self.seek(self.clip.duration - self.time + 1e-9)
