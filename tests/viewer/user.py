"""Someone at the real window under Xvfb, who sends real mouse and key events."""

import ctypes
import multiprocessing
import os
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from functools import partial
from types import SimpleNamespace

import cloudpickle
import numpy as np
import pytest

from dicesim.host.showing.window_games import Games
from dicesim.viewer import simulation_process
from dicesim.viewer.application import Application
from dicesim.viewer.gl.surfaces import open_window
from dicesim.viewer.playback import layout
from dicesim.viewer.showing import Showing
from tests.aims import shorten_full_searches

PATIENCE = 120

# A new Python would spend longer on its imports than most tests do on their games. The tests of the command
# itself still start one.
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [__name__, "dicesim.games.diceland.view", "dicesim.editor.tasks", "tests.viewer.preloaded"]
)


@contextmanager
def forking(shortcuts):
    """Simulations are forked from a process that has done its imports.

    Each of the `shortcuts` is called there first, with a `MonkeyPatch`.
    """
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            simulation_process, "get_context", lambda _: SimpleNamespace(Process=partial(_forked, shortcuts))
        )
        yield patch


def _forked(shortcuts, target, args, daemon):
    source, connection = args
    given = dict(os.environ), shortcuts, target, cloudpickle.dumps(source), connection
    return _FORKS.Process(target=_produce, args=given, daemon=daemon)


def _produce(environment, shortcuts, target, source, connection):
    from tests.viewer import preloaded

    os.environ.clear()
    os.environ.update(environment)
    preloaded.forget_an_engine_that_is_not_in_the_cache()
    for shortcut in shortcuts:
        shortcut(pytest.MonkeyPatch())
    target(cloudpickle.loads(source), connection)


def xdotool(*words, display=None):
    env = {**os.environ, "DISPLAY": display} if display else None
    return subprocess.run(
        ["xdotool", *map(str, words)], capture_output=True, text=True, check=True, env=env
    ).stdout


def press_close_button(display):
    """Xvfb has no window manager, so this sends the message that one would."""
    from pyglet.libs.x11 import xlib

    window, server = int(xdotool("getwindowfocus", display=display)), xlib.XOpenDisplay(display.encode())
    event = xlib.XEvent()
    event.xclient.type, event.xclient.window, event.xclient.format = xlib.ClientMessage, window, 32
    event.xclient.message_type = xlib.XInternAtom(server, b"WM_PROTOCOLS", False)
    event.xclient.data.l[0] = xlib.XInternAtom(server, b"WM_DELETE_WINDOW", False)
    xlib.XSendEvent(server, window, False, 0, ctypes.byref(event))
    xlib.XCloseDisplay(server)


@contextmanager
def command_in_a_window(display, *arguments):
    command, env = [sys.executable, "-m", "dicesim", *map(str, arguments)], {**os.environ, "DISPLAY": display}
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as process:
        try:
            found = xdotool("search", "--sync", "--onlyvisible", "--name", "^dicesim$", display=display)
            xdotool("windowfocus", "--sync", found.split()[0], display=display)
            yield process
        finally:
            process.kill()


class User:
    """Runs the application frame by frame on its own clock, so that a slow machine sees the same thing."""

    pause = 0.003  # between frames, while it waits

    def __init__(self, application, window):
        self.application, self.window = application, window
        self.id = xdotool("search", "--name", "^dicesim$").split()[-1]
        self.send("windowfocus", self.id)

    @property
    def viewer(self):
        return self.application.viewer

    @property
    def timeline(self):
        return self.viewer.timeline

    def tick(self, seconds=0.0):
        self.window.listen()
        self.frame = self.application.advance(seconds, self.window.aspect)
        return self.frame

    def until(self, condition, seconds=0.1):
        deadline = time.monotonic() + PATIENCE
        while not condition(self.tick(seconds)):
            assert time.monotonic() < deadline, f"still waiting at: {self.frame.caption}"
            time.sleep(self.pause)
        self.window.show(self.frame)
        return self.frame

    def send(self, *words):
        from pyglet.libs.x11 import xlib

        xdotool(*words)
        # xdotool ends once the server has its events. After a round trip of our own, they have all arrived.
        xlib.XSync(self.window._window._x_display, False)
        return self.tick()

    def key(self, *names):
        return self.send("key", "--delay", 2, *names)

    def pixels(self):
        geometry = dict(line.split("=") for line in xdotool("getwindowgeometry", "--shell", self.id).split())
        return int(geometry["WIDTH"]), int(geometry["HEIGHT"])

    def point_at(self, place, *then):
        width, height = self.pixels()
        if then[:1] == ("click",):  # or it would wait for a tenth of a second
            then = ("click", "--delay", 0, *then[1:])
        return self.send(
            "mousemove", "--window", self.id, int(place[0] * width), int((1 - place[1]) * height), *then
        )

    def drag(self, start, end, button=1):
        self.point_at(start, "mousedown", button)
        self.point_at(end)
        return self.send("mouseup", button)

    def ready_to_aim(self):
        self.until(lambda frame: frame.gauge)
        return self.tick(5)

    def click_on_table(self, point):
        return self.point_at(self.frame.camera.project(np.array([point]))[0], "click", 1)

    def press_button(self, index):
        places = layout.button_places(len(self.frame.buttons), self.window.aspect)
        return self.point_at(places[index], "click", 1)

    def press_corner_button(self, text):
        texts = [words for words, _ in self.frame.corner_buttons]
        places = layout.corner_button_places(len(texts), self.window.aspect)
        return self.point_at(places[texts.index(text)], "click", 1)

    def item(self, text):
        [found] = [item for item in self.frame.menu.items if item.text == text]
        return found

    def place_of_item(self, text, across=0.5):
        menu, (width, height) = self.frame.menu, layout.points_across(self.window.aspect)
        box = menu.item_box(menu.items.index(self.item(text)))
        x, y = box.left + across * box.width, box.top + box.height / 2
        return 0.5 + (x - menu.width / 2) / width, 0.5 - (y - menu.height / 2) / height

    def click_item(self, text, across=0.5):
        return self.point_at(self.place_of_item(text, across), "click", 1)

    def choose_by_keys(self, text):
        downs = (self.frame.menu.items.index(self.item(text)) - self.frame.menu.selected) % len(
            self.frame.menu.items
        )
        return self.key(*["Down"] * downs, "Return")

    def seen(self, place):
        """The colour on the real screen."""
        from PIL import ImageGrab

        self.window.show(self.frame)
        self.point_at(place)
        at = dict(line.split("=") for line in xdotool("getmouselocation", "--shell").split())
        return ImageGrab.grab(xdisplay=os.environ["DISPLAY"]).getpixel((int(at["X"]), int(at["Y"])))


@contextmanager
def watching(source, camera="follow", game=None, size=(480, 300), library=None):
    with (
        forking([shorten_full_searches]),
        closing(Application(Showing(source, camera, game), library or Games("numba"))) as application,
        closing(open_window(size, application)) as window,
    ):
        yield User(application, window)


def playing(game, **options):
    return watching(game.source, game.camera, game, **options)
