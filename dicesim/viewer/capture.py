"""Collecting the clips of a source in this process, and making a screenshot or a film of them."""

import subprocess
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from importlib.util import find_spec
from pathlib import Path
from subprocess import PIPE
from typing import NoReturn

import numpy as np
from PIL import Image

from dicesim.core.defaults import FRAME_RATES
from dicesim.core.errors import InputError, warn
from dicesim.core.files import atomic, check_output, scratch_file
from dicesim.core.progress import Progress
from dicesim.viewer.cameras import CameraController, camera_goal
from dicesim.viewer.frames import frame_of
from dicesim.viewer.gl.surfaces import open_canvas
from dicesim.viewer.playback.clips import BoardAnalysis, Clip, ClipSource, Question, Timeline, Update
from dicesim.viewer.playback.frame import Frame
from dicesim.viewer.sound.clicks import SAMPLE_RATE, Samples, soundtrack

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
        write_picture(path, canvas.paint(frame), overwrite)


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
    rate = FRAME_RATES[path.suffix.lower()]
    if path.suffix.lower() == ".gif" and seconds * rate * size[0] * size[1] > _MAX_GIF_PIXELS:
        raise InputError(f"{path}: that is too much for a GIF. Lower --seconds or --size, or record an .mp4.")
    with closing(open_canvas(size)) as canvas:
        timeline, analysis = collect_clips(source, at + seconds, progress)
        cameras = CameraController(camera)
        if at >= (length := timeline.seconds_left):
            doubt = f"the playback ends at {length:.1f} s, before --at, so the video has only its last frame."
            warn(doubt)
        timeline.seek(at)
        count = max(1, round(min(seconds, timeline.seconds_left) * rate))
        sound = soundtrack(timeline.spans_ahead(), source.boards, count / rate)

        def frames() -> Iterator[Image.Image]:
            for done in range(count):
                yield canvas.paint(_frame(source, timeline, analysis, cameras, size, 1 / rate))
                timeline.seek(1 / rate)
                progress("Drawing", done + 1, count)

        write_film(path, frames(), size, overwrite, sound)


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


# --- Writing pictures and films.


def check_picture(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() != ".png":
        raise InputError(f"{path}: a screenshot is a PNG. End its name in .png.")
    check_output(path, overwrite)


def check_film(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() == ".mp4" and not find_spec("imageio_ffmpeg"):
        raise InputError(f"{path}: MP4 needs ffmpeg. Run `pip install imageio-ffmpeg`, or record a .gif.")
    check_output(path, overwrite)


def write_picture(path: Path, image: Image.Image, overwrite: bool) -> None:
    with atomic(path, overwrite=overwrite) as scratch:
        image.save(scratch, "PNG")


def write_film(
    path: Path,
    frames: Iterable[Image.Image],
    size: tuple[int, int],
    overwrite: bool,
    sound: Iterable[Samples] = (),
) -> None:
    """A GIF leaves out the `sound`."""
    with atomic(path, overwrite=overwrite) as scratch:
        if path.suffix.lower() == ".gif":
            _write_gif(scratch, list(frames))
        else:
            with scratch_file(path) as sound_file:
                _write_aac(sound_file, sound)
                _write_mp4(scratch, frames, size, sound_file)


def _write_gif(path: Path, frames: list[Image.Image]) -> None:
    """One palette and no dithering, so that what does not move costs nothing from frame to frame."""
    samples = np.vstack([np.asarray(frame)[::2, ::2] for frame in frames[:: max(1, len(frames) // 24)]])
    # Each colour counts by the root of its area, or the table's browns would crowd out the small dice.
    colors, counts = np.unique(samples.reshape(-1, 3) & 0xFE, axis=0, return_counts=True)
    weighted = Image.fromarray(colors.repeat(np.sqrt(counts).astype(int), axis=0)[None])
    palette = weighted.quantize(255, Image.Quantize.MEDIANCUT, kmeans=3)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(path, "GIF", save_all=True, append_images=rest, duration=1000 // FRAME_RATES[".gif"], loop=0)


def _write_aac(path: Path, sound: Iterable[Samples]) -> None:
    """Before the picture, since ffmpeg has only one standard input."""
    options = f"-f f32le -ar {SAMPLE_RATE} -ac 1 -i - -acodec aac -b:a 128k -f mp4"
    _run_ffmpeg(options.split(), (block.astype("<f4").tobytes() for block in sound), path)


def _write_mp4(path: Path, frames: Iterable[Image.Image], size: tuple[int, int], sound_file: Path) -> None:
    given = f"-f rawvideo -pix_fmt rgb24 -s {size[0]}x{size[1]} -r {FRAME_RATES['.mp4']} -i -"
    # H.264 needs even sides. Left alone, ffmpeg converts by one matrix, and players guess at another.
    filters = (
        "pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709:out_range=tv:flags=accurate_rnd,"
        "format=yuv420p,setparams=range=tv:colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1"
    )
    made = f"-vf {filters} -vcodec libx264 -crf 15 -acodec copy -movflags +write_colr -f mp4"
    options = [*given.split(), "-i", str(sound_file.resolve()), *made.split()]
    _run_ffmpeg(options, (frame.tobytes() for frame in frames), path)


def _run_ffmpeg(options: list[str], blocks: Iterable[bytes], path: Path) -> None:
    """imageio-ffmpeg's own writer does not look at how ffmpeg ended."""
    import imageio_ffmpeg

    try:
        ffmpeg = imageio_ffmpeg.get_ffmpeg_exe()
    except RuntimeError:
        raise OSError("ffmpeg cannot be found") from None
    command = [ffmpeg, "-v", "error", "-xerror", *options, str(path.resolve())]
    # With Python's signals, a file that is too large is an error with a reason, not a silent death.
    with subprocess.Popen(command, stdin=PIPE, stderr=PIPE, restore_signals=False) as process:
        assert process.stdin
        try:
            with suppress(BrokenPipeError):  # ffmpeg has stopped, and says why below
                for block in blocks:
                    process.stdin.write(block)
        except BaseException:
            process.kill()
            raise
        finally:
            said = process.communicate()[1].decode(errors="replace").strip()
    if process.returncode or said:
        reason = said.splitlines()[-1].rpartition(": ")[2] if said else f"code {process.returncode}"
        raise OSError(f"ffmpeg stopped: {reason}")
