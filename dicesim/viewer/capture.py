"""From a clip source to a screenshot or a film."""

import warnings
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image

from dicesim.core.errors import DicesimWarning, InputError
from dicesim.core.progress import Progress
from dicesim.playback.clips import BoardAnalysis, ClipSource
from dicesim.playback.frame import Frame
from dicesim.playback.timeline import Timeline
from dicesim.viewer import films
from dicesim.viewer.frames import camera_goal, frame_of
from dicesim.viewer.gl.surfaces import open_canvas
from dicesim.viewer.named_cameras import CameraController
from dicesim.viewer.offline import collect_clips
from dicesim.viewer.sound.soundtrack import soundtrack

# A GIF is held whole in memory while its palette is chosen.
_MAX_GIF_PIXELS = 500_000_000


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
