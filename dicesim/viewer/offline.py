"""Collecting the clips of a source in this process, for a picture, a film or a 3D file."""

from contextlib import suppress
from typing import NoReturn

from dicesim.core.errors import InputError
from dicesim.core.progress import Progress
from dicesim.playback.clips import BoardAnalysis, Clip, ClipSource, Question, Update
from dicesim.playback.timeline import Timeline

NO_PEOPLE = 'nobody can play in a picture. Replace "you" with a bot, or leave out --screenshot and --record.'


class _EnoughClipsError(Exception):
    """Stops a clip source that would go on."""


class OfflineSink:
    """Collects clips in this process, until it has `seconds` of them, or else the poster frame."""

    def __init__(self, seconds: float | None, progress: Progress) -> None:
        self.clips: list[Clip] = []
        self.analysis = BoardAnalysis()
        self._wanted, self._had, self.progress = seconds, 0.0, progress

    def collect(self, source: ClipSource) -> None:
        with suppress(_EnoughClipsError):
            source.produce_clips(self)
        if not self.clips:
            raise InputError("there is nothing to show: the game has no events.")

    def add_clip(self, clip: Clip) -> None:
        self.clips.append(clip)
        if self.take(clip):
            raise _EnoughClipsError

    def take(self, clip: Clip) -> bool:
        """Count a clip, and say whether it is the last that is needed."""
        self._had += clip.duration
        return clip.is_poster if self._wanted is None else self._had > self._wanted

    def is_busy(self) -> bool:
        return False

    def send_update(self, message: Update) -> None:
        if isinstance(message, BoardAnalysis):
            self.analysis = message

    def ask(self, question: Question) -> NoReturn:
        raise InputError(NO_PEOPLE)


def collect_clips(
    source: ClipSource, seconds: float | None, progress: Progress
) -> tuple[Timeline, BoardAnalysis]:
    sink = OfflineSink(seconds, progress)
    sink.collect(source)
    timeline = Timeline(sink.clips[0])
    for clip in sink.clips[1:]:
        timeline.append(clip)
    return timeline, sink.analysis
