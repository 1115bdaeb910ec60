"""Writing pictures and films."""

import subprocess
from collections.abc import Iterable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from subprocess import PIPE

import numpy as np
from PIL import Image

from dicesim.core.errors import InputError
from dicesim.core.files import atomic, check_output, scratch_file
from dicesim.viewer.sound.clicks import SAMPLE_RATE, Samples

# A GIF counts time in hundredths of a second.
FRAME_RATES = {".gif": 25, ".mp4": 30}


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
