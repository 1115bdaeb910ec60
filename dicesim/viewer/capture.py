"""Collecting the clips of a source in this process, and making a screenshot or a film of them."""

import warnings
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NoReturn

import numpy as np
from PIL import Image

from dicesim.core.errors import DicesimWarning, InputError
from dicesim.core.progress import Progress
from dicesim.playback.clips import BoardAnalysis, Clip, ClipSource, Question, Update
from dicesim.playback.frame import Frame
from dicesim.playback.timeline import Timeline
from dicesim.viewer import films
from dicesim.viewer.frames import frame_of
from dicesim.viewer.gl.surfaces import open_canvas
from dicesim.viewer.named_cameras import CameraController, camera_goal
from dicesim.viewer.sound.clicks import soundtrack

NO_PEOPLE = 'nobody can play in a picture. Replace "you" with a bot, or leave out --screenshot and --record.'

# A GIF is held whole in memory while its palette is chosen.
_MAX_GIF_PIXELS = 500_000_000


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


def screenshot(
    source: ClipSource,
    path: Path,
    size: tuple[int, int],
    camera: str,
    at: float | None,
    progress: Progress,
    overwrite: bool,
) -> None:
    """The picture `at` that many seconds in, or else the poster frame."""
    with closing(open_canvas(size)) as canvas:
        timeline, analysis = collect_clips(source, at, progress)
        timeline.seek(np.inf if at is None else at)
        frame = _frame(source, timeline, analysis, CameraController(camera), size, 0)
        films.write_picture(path, canvas.paint(frame), overwrite)


def record(
    source: ClipSource,
    path: Path,
    size: tuple[int, int],
    camera: str,
    at: float,
    seconds: float,
    progress: Progress,
    overwrite: bool,
) -> None:
    """`seconds` of film, or as many as there are, from `at`."""
    rate = films.FRAME_RATES[path.suffix.lower()]
    if path.suffix.lower() == ".gif" and seconds * rate * size[0] * size[1] > _MAX_GIF_PIXELS:
        raise InputError(f"{path}: that is too much for a GIF. Lower --seconds or --size, or record an .mp4.")
    with closing(open_canvas(size)) as canvas:
        timeline, analysis = collect_clips(source, at + seconds, progress)
        cameras = CameraController(camera)
        if at >= (length := timeline.seconds_left):
            doubt = f"the playback ends at {length:.1f} s, before --at, so the video has only its last frame."
            warnings.warn(doubt, DicesimWarning, stacklevel=2)
        timeline.seek(at)
        count = max(1, round(min(seconds, timeline.seconds_left) * rate))
        sound = soundtrack(timeline.spans_ahead(), source.boards, count / rate)

        def frames() -> Iterator[Image.Image]:
            for done in range(count):
                yield canvas.paint(_frame(source, timeline, analysis, cameras, size, 1 / rate))
                timeline.seek(1 / rate)
                progress("Drawing", done + 1, count)

        films.write_film(path, frames(), size, overwrite, sound)


def _frame(
    source: ClipSource,
    timeline: Timeline,
    analysis: BoardAnalysis,
    cameras: CameraController,
    size: tuple[int, int],
    seconds: float,
) -> Frame:
    clip, time = timeline.clip, timeline.time
    board = source.boards[clip.board]
    camera = cameras.glide(camera_goal(cameras.name, board, size[0] / size[1], clip, time), seconds)
    return frame_of(board, camera, clip, time, analysis)
