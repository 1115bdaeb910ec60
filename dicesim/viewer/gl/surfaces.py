"""Opening something to draw on, with a clear message where there is no OpenGL."""

import ctypes.util
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

import pyglet

from dicesim.core.errors import DicesimError

if TYPE_CHECKING:
    from dicesim.viewer.gl.windows import Listener, OffscreenCanvas, Window

_USUAL_DPI = 96
_INSTALL = (
    "On Debian or Ubuntu: apt install libegl1 libgl1 libgl1-mesa-dri. Elsewhere, install Mesa or a graphics "
    "driver. Every other command works without it."
)


class NoGraphicsError(DicesimError):
    """There is no display, or no OpenGL 3.3."""


def open_window(size: tuple[int, int], listener: "Listener | None", has_widgets: bool = False) -> "Window":
    check_display()
    with _opening(headless=False):
        from dicesim.viewer.gl.windows import Window

        return Window(size, listener, has_widgets)


def check_display() -> None:
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        raise NoGraphicsError(
            "there is no display for a window. `watch --screenshot` and `watch --record` need none."
        )


def open_canvas(size: tuple[int, int]) -> "OffscreenCanvas":
    """For pictures alone. On Linux it needs no display."""
    with _opening(headless=sys.platform == "linux" and bool(ctypes.util.find_library("EGL"))):
        from dicesim.viewer.gl.windows import OffscreenCanvas

        return OffscreenCanvas(size)


@contextmanager
def _opening(headless: bool) -> Iterator[None]:
    if "pyglet.gl" not in sys.modules:  # after that, the choice is made
        pyglet.options.headless = headless
        pyglet.options.shadow_window = False
        pyglet.options.debug_gl = False  # it checks for an error after every call
        pyglet.options.dpi_scaling = "stretch"
    try:
        if sys.platform == "linux" and not pyglet.options.headless:
            _allow_fractional_dpi()
        yield
    except Exception as error:  # pyglet has no common base for its errors, and some are plain Exception
        reason = " ".join(str(error).split())[:120] or type(error).__name__
        raise NoGraphicsError(f"cannot start OpenGL 3.3 ({reason}). {_INSTALL}") from error


@cache
def _allow_fractional_dpi() -> None:
    """pyglet reads X's setting Xft.dpi with int(), though desktops often write 115.2 or 144.0."""
    from pyglet.display import xlib

    read = xlib.XlibScreen.get_dpi

    def get_dpi(screen: xlib.XlibScreen) -> int:
        try:
            dpi = float(read(screen))
        except ValueError as error:  # which quotes the setting
            found = re.search(r"'\s*(\d+\.\d*)", str(error))
            dpi = float(found[1]) if found else 0
        return round(dpi) if dpi >= 1 else _USUAL_DPI

    xlib.XlibScreen.get_dpi = get_dpi  # type: ignore[method-assign, assignment]
