"""Running an application in a window."""

import signal
import sys
import time
from contextlib import closing
from typing import TYPE_CHECKING, Protocol

from dicesim.core.errors import DicesimError
from dicesim.physics import compile_in_background
from dicesim.playback.frame import Frame
from dicesim.viewer.gl.surfaces import open_window
from dicesim.viewer.sound.speaker import Speaker

if TYPE_CHECKING:
    from dicesim.viewer.gl.windows import Listener

_FRAME_TIME = 1 / 60
# After a stall, playback goes on from where it was rather than leaping ahead.
_LONGEST_FRAME = 0.1


class Contents(Protocol):
    """All that is in a window."""

    @property
    def wants_to_quit(self) -> bool: ...

    @property
    def listener(self) -> "Listener | None":
        """Of what no widget takes."""

    @property
    def is_opening(self) -> bool: ...

    @property
    def error(self) -> DicesimError | None: ...

    def advance(self, seconds: float, aspect: float) -> Frame: ...

    def play_sound(self, speaker: Speaker) -> None: ...

    def drop(self, path: str) -> None:
        """That file has been dropped on the window."""

    def quit(self) -> None:
        """It may refuse, if something would be lost."""

    def close(self) -> None: ...

    def last_words(self) -> list[str]:
        """For the terminal, once it is closed."""


def run(contents: Contents, size: tuple[int, int], has_widgets: bool = False) -> None:
    """Open the window, and return when it is closed."""
    _end_on_signals()
    try:
        with closing(contents):
            _loop(contents, size, has_widgets)
    finally:
        for line in contents.last_words():
            print(line, file=sys.stderr)
    if contents.error:
        raise contents.error


def _end_on_signals() -> None:
    """Logging out, or closing the terminal, must save as closing the window does."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))


def _loop(contents: Contents, size: tuple[int, int], has_widgets: bool) -> None:
    with closing(open_window(size, contents.listener, has_widgets)) as window, closing(Speaker()) as speaker:
        _end_on_signals()  # again, as on macOS pyglet has just replaced them
        before = time.perf_counter()  # on Windows, the monotonic clock ticks only once in a frame
        while not contents.wants_to_quit:
            now = time.perf_counter()
            window.listener = contents.listener
            window.listen()
            if window.dropped:
                contents.drop(window.dropped.pop())
            frame = contents.advance(min(now - before, _LONGEST_FRAME), window.aspect)
            if not contents.is_opening:  # any sooner, it would take a core from the first throw
                compile_in_background()
            contents.play_sound(speaker)
            window.show(frame)
            if not window.is_open:  # it stays open if its game could not be saved
                window.is_open = True
                contents.quit()
            before = now
            time.sleep(max(0, now + _FRAME_TIME - time.perf_counter()))
