"""Running the application in a window."""

import signal
import sys
import time
from contextlib import closing

from dicesim.physics import compile_in_background
from dicesim.playback.game_library import GameLibrary
from dicesim.viewer.application import Application
from dicesim.viewer.gl.surfaces import open_window
from dicesim.viewer.showing import Showing
from dicesim.viewer.sound.speaker import Speaker

_FRAME_TIME = 1 / 60
# After a stall, playback goes on from where it was rather than leaping ahead.
_LONGEST_FRAME = 0.1


def watch(showing: Showing, library: GameLibrary, size: tuple[int, int]) -> None:
    """Open the window, and return when it is closed."""
    application = Application(showing, library)
    # Logging out, or closing the terminal, must save the game as closing the window does.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))
    try:
        with closing(application):
            _run(application, size)
    finally:
        for path in application.saved_files:
            print(f"Wrote {path}", file=sys.stderr)
    if application.viewer.error:
        raise application.viewer.error


def _run(application: Application, size: tuple[int, int]) -> None:
    with closing(open_window(size, application)) as window, closing(Speaker()) as speaker:
        before = time.monotonic()
        while not application.wants_to_quit:
            now = time.monotonic()
            frame = application.advance(min(now - before, _LONGEST_FRAME), window.aspect)
            if not application.viewer.is_opening:  # any sooner, it would take a core from the first throw
                compile_in_background()
            application.play_sound(speaker)
            window.show(frame)
            window.listen()
            if not window.is_open:  # it stays open if its game could not be saved
                window.is_open = True
                application.quit()
            before = now
            time.sleep(max(0, now + _FRAME_TIME - time.monotonic()))
