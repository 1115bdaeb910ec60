"""From a moment of a clip to a frame, and from a clip source to a screenshot or a film."""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

import numpy as np
from PIL import Image

from dicesim.board import Board
from dicesim.core.errors import InputError
from dicesim.core.progress import Progress
from dicesim.playback.camera import Camera
from dicesim.playback.clips import BoardAnalysis, Clip, ClipSource, NewBoard, Question
from dicesim.playback.frame import Frame
from dicesim.playback.timeline import Timeline
from dicesim.viewer import films
from dicesim.viewer.gl.surfaces import open_canvas
from dicesim.viewer.named_cameras import LOOK_AHEAD, CameraController, shot

NO_PEOPLE = 'nobody can play in a picture. Replace "you" with a bot, or leave out --screenshot and --record.'
# A GIF is held whole in memory while its palette is chosen.
_MAX_GIF_PIXELS = 500_000_000


def camera_goal(camera: str, board: Board, aspect: float, clip: Clip, time: float) -> Camera:
    """Where the named camera should be at this moment."""
    if clip.thrown is None:
        return shot(camera, board, aspect, None)
    _, track = clip.dice[clip.thrown]
    ahead = time - clip.lead + LOOK_AHEAD * (time >= clip.lead)
    return shot(camera, board, aspect, track.at(np.array([ahead]))[0][0], time >= clip.stops_at)


def frame_of(
    board: Board, camera: Camera, clip: Clip, time: float, analysis: BoardAnalysis | None = None
) -> Frame:
    scoreboard, caption, label, lit = clip.notes_at(time)
    heat, shares, notice = analysis or BoardAnalysis()
    frame = Frame(board, camera, clip.dice_at(time), clip.assembled_at(time), lit, scoreboard, label, caption)
    # The light on a zone would be taken for part of the heat map.
    return replace(frame, heat=heat, shares=shares, notice=notice, lit=() if heat else lit)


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
        timeline, analysis = _collect_clips(source, at, progress)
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
        timeline, analysis = _collect_clips(source, at + seconds, progress)
        cameras = CameraController(camera)
        timeline.seek(at)
        count = max(1, round(min(seconds, timeline.seconds_left) * rate))

        def frames() -> Iterator[Image.Image]:
            for done in range(count):
                yield canvas.paint(_frame(source, timeline, analysis, cameras, size, 1 / rate))
                timeline.seek(1 / rate)
                progress("Drawing", done + 1, count)

        films.write_film(path, frames(), size, overwrite)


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


class _EnoughClipsError(Exception):
    """Stops a clip source that would go on."""


class OfflineSink:
    """Collects clips in this process, until it has `seconds` of them, or else the poster frame."""

    def __init__(self, seconds: float | None, progress: Progress) -> None:
        self.clips: list[Clip] = []
        self.analysis = BoardAnalysis()
        self._wanted, self._had, self.progress = seconds, 0.0, progress

    def add_clip(self, clip: Clip) -> None:
        self.clips.append(clip)
        self._had += clip.duration
        if clip.is_poster if self._wanted is None else self._had > self._wanted:
            raise _EnoughClipsError

    def is_busy(self) -> bool:
        return False

    def send_update(self, message: NewBoard | BoardAnalysis) -> None:
        if isinstance(message, BoardAnalysis):
            self.analysis = message

    def ask(self, question: Question) -> NoReturn:
        raise InputError(NO_PEOPLE)


def _collect_clips(
    source: ClipSource, seconds: float | None, progress: Progress
) -> tuple[Timeline, BoardAnalysis]:
    sink = OfflineSink(seconds, progress)
    with suppress(_EnoughClipsError):
        source.produce_clips(sink)
    if not sink.clips:
        raise InputError("there is nothing to show: the game has no events.")
    timeline = Timeline(sink.clips[0])
    for clip in sink.clips[1:]:
        timeline.append(clip)
    return timeline, sink.analysis
