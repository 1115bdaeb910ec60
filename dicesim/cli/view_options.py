"""The options of every `watch` command, which send clips to the window, a picture, a film or a 3D file."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dicesim.cli.output import ProgressDisplay, print_written
from dicesim.core import defaults
from dicesim.core.errors import InputError, look_up, quoted
from dicesim.core.files import check_output

if TYPE_CHECKING:
    from dicesim.viewer.playback.clips import ClipSource

_LARGEST_SIDE = 4096
_LONGEST = 3600
_GLTF = ".glb"

CameraOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="follow, thrower, above, side or map.")
]
SizeOption = Annotated[
    str | None,
    typer.Option(
        metavar="WxH",
        help="[default: {}x{}; {}x{} for a GIF]".format(*defaults.WINDOW_SIZE, *defaults.GIF_SIZE),
    ),
]
Screenshot = Annotated[Path | None, typer.Option(metavar="FILE", help="Write a .png, with no window.")]
Record = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write a .gif, .mp4 or 3D .glb, with no window.")
]
At = Annotated[float | None, typer.Option(metavar="S", help="Seconds from the start, for a picture or film.")]
Seconds = Annotated[
    float | None,
    typer.Option(
        metavar="S",
        help=f"A film's length.  [default: {defaults.FILM_SECONDS}; for a .glb, a throw or a round]",
    ),
]


@dataclass(frozen=True)
class ViewOptions:
    """Making one checks the options, before any work is spent."""

    camera: str | None = None
    size: str | None = None
    screenshot: Path | None = None
    record: Path | None = None
    at: float | None = None
    seconds: float | None = None
    force: bool = False

    def __post_init__(self) -> None:
        from dicesim.viewer.capture import check_film, check_picture

        self.camera_name("follow")
        self.pixels(defaults.WINDOW_SIZE)
        refuse({"at": self.at} if self.is_live else {}, "needs --screenshot or --record")
        refuse({"seconds": self.seconds} if not self.record else {}, "needs --record")
        if not 0 <= (self.at or 0) <= _LONGEST:
            raise InputError(f"--at is out of range. Give a time from 0 to {_LONGEST} s.")
        if self.seconds is not None and not 0 < self.seconds <= _LONGEST:
            raise InputError(f"--seconds is out of range. Give a time above 0, up to {_LONGEST} s.")
        if self.screenshot:
            check_picture(self.screenshot, self.force)
        if self.record and self.record.suffix.lower() in defaults.FRAME_RATES:
            check_film(self.record, self.force)
        elif self.record and self.record.suffix.lower() == _GLTF:
            check_output(self.record, self.force)
        elif self.record:
            fix = "End its name in .gif, .mp4 or .glb."
            raise InputError(f"{self.record}: cannot tell which kind of file to record. {fix}")

    @property
    def is_live(self) -> bool:
        return not (self.screenshot or self.record)

    def write_files(self, source: "ClipSource", usual_camera: str) -> None:
        from dicesim.viewer import capture
        from dicesim.viewer.gltf import record_gltf

        camera = self.camera_name(usual_camera)
        with ProgressDisplay() as progress:
            if self.screenshot:
                pixels = self.pixels(defaults.WINDOW_SIZE)
                capture.screenshot(source, self.screenshot, pixels, camera, self.at, progress, self.force)
                print_written(self.screenshot)
            if out := self.record:
                kind, start = out.suffix.lower(), self.at or 0
                pixels = self.pixels(defaults.GIF_SIZE if kind == ".gif" else defaults.WINDOW_SIZE)
                if kind == _GLTF:
                    shape = pixels[0] / pixels[1]
                    record_gltf(source, out, shape, camera, start, self.seconds, progress, self.force)
                else:
                    seconds = self.seconds or defaults.FILM_SECONDS
                    capture.record(source, out, pixels, camera, start, seconds, progress, self.force)
                print_written(out)

    def camera_name(self, usual: str) -> str:
        from dicesim.viewer.cameras import CAMERAS

        return look_up("camera", self.camera or usual, {name: name for name in CAMERAS})

    def pixels(self, usual: tuple[int, int]) -> tuple[int, int]:
        if not self.size:
            return usual
        found = re.fullmatch(r"(\d{1,5})[xX,](\d{1,5})", self.size.strip())
        if not found or not all(64 <= int(side) <= _LARGEST_SIDE for side in found.groups()):
            fix = f"Write WxH, each from 64 to {_LARGEST_SIDE}."
            raise InputError(f"the size {quoted(self.size)} cannot be used. {fix}")
        return int(found[1]), int(found[2])


def refuse(given: dict[str, Any], reason: str) -> None:
    for name, value in given.items():
        if value is not None and value is not False:
            raise InputError(f"--{name.replace('_', '-')} {reason}. Leave it out, or see --help.")
