"""Which stretch of the playback a file holds. It ends with the dice at rest."""

from typing import NamedTuple

from dicesim.core.errors import InputError
from dicesim.core.progress import Progress
from dicesim.playback.clips import BoardAnalysis, Clip, ClipSource
from dicesim.viewer.offline import OfflineSink

# A clip with less than this left to play counts as over.
_LEAST_SECONDS = 1e-3


class TimedClip(NamedTuple):
    start: float  # in the file's time, so the first clip's may be negative
    clip: Clip

    @property
    def end(self) -> float:
        return self.start + self.clip.duration

    @property
    def stops_at(self) -> float:
        return self.start + self.clip.stops_at


def collect_span(
    source: ClipSource, at: float, seconds: float | None, progress: Progress
) -> tuple[list[TimedClip], BoardAnalysis]:
    """From `at`, or from the first die after it. It lasts at least `seconds`, or else to a poster frame."""
    sink = _SpanSink(at, seconds, progress)
    sink.collect(source)
    span = sink.span
    if not span:
        played = sum(clip.duration for clip in sink.clips)
        raise InputError(f"there are no dice to show after {at:g} s, as the playback ends at {played:.1f} s.")
    if seconds is None and not span[-1].clip.is_poster:
        # The pauses after the last motion are for words, which the file does not have.
        while len(span) > 1 and not (span[-1].clip.dice and span[-1].clip.stops_at):
            span.pop()
    return span, sink.analysis


class _SpanSink(OfflineSink):
    def __init__(self, at: float, seconds: float | None, progress: Progress) -> None:
        super().__init__(seconds, progress)
        self.span: list[TimedClip] = []
        self._next_start = -at

    def take(self, clip: Clip) -> bool:
        timed = TimedClip(self._next_start, clip)
        if not (self.span or (clip.dice and timed.end > _LEAST_SECONDS)):
            self._next_start = min(timed.end, 0.0)
            return False
        if not clip.duration:
            return False
        self.span.append(timed)
        self._next_start = timed.end
        if self._wanted is None:
            return clip.is_poster and timed.stops_at >= 0
        # A roll of several dice is read in the clip after it, once none is cocked.
        return timed.end >= self._wanted and bool(clip.dice) and not clip.can_replay
