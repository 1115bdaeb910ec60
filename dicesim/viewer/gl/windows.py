"""The window, and its unseen twin for pictures. Open them through `surfaces`."""

import time
from typing import Protocol

import pyglet.window
from PIL import Image
from pyglet import gl
from pyglet.window import key, mouse

from dicesim.playback.camera import ScreenPoint
from dicesim.playback.frame import Frame
from dicesim.viewer.gl.gpu import SceneBuffer, Target
from dicesim.viewer.gl.quality import BEST, Quality, QualityChooser, first_quality
from dicesim.viewer.gl.renderer import Renderer


class Listener(Protocol):
    """Hears the mouse and the keys. Keys have pyglet's names: "SPACE", "LEFT", "R", "_1"."""

    def key_down(self, name: str, shift: bool) -> None: ...

    def key_up(self, name: str) -> None: ...

    def hover(self, place: ScreenPoint | None) -> None:
        """The pointer has moved with no button down, or has left the window."""

    def press(self, place: ScreenPoint, primary: bool) -> None: ...

    def drag(self, place: ScreenPoint) -> None: ...

    def release(self, place: ScreenPoint) -> None: ...

    def scroll(self, notches: float) -> None: ...


def _config() -> gl.Config:
    return gl.Config(major_version=3, minor_version=3, forward_compatible=True, double_buffer=True)  # type: ignore[abstract]


class OffscreenCanvas:
    """Its quality does not adapt, so a picture does not depend on how fast the machine is."""

    def __init__(self, size: tuple[int, int]) -> None:
        self._window = pyglet.window.Window(16, 16, visible=False, config=_config())
        self._renderer, self._target = Renderer(), SceneBuffer(size)

    def paint(self, frame: Frame, quality: Quality = BEST) -> Image.Image:
        self._window.switch_to()
        self._renderer.draw(frame, self._target, quality)
        return self._target.read()

    def close(self) -> None:
        self._window.close()


class Window:
    def __init__(self, size: tuple[int, int], listener: Listener) -> None:
        self._window = pyglet.window.Window(*size, caption="dicesim", resizable=True, config=_config())
        self._window.set_minimum_size(320, 200)
        self._renderer, self._listener = Renderer(), listener
        self._chooser = QualityChooser(first_quality(gl.gl_info.get_renderer()))
        self.is_open = True
        self._window.push_handlers(self)

    @property
    def aspect(self) -> float:
        width, height = self._window.get_framebuffer_size()
        return max(width, 1) / max(height, 1)

    @property
    def quality(self) -> Quality:
        return self._chooser.quality

    def listen(self) -> None:
        self._window.dispatch_events()

    def show(self, frame: Frame) -> None:
        # On a dense screen the framebuffer has more pixels than the window has points.
        width, height = self._window.get_framebuffer_size()
        self._window.switch_to()
        start = time.perf_counter()
        self._renderer.draw(frame, Target((max(width, 1), max(height, 1))), self.quality)
        # Timed before the flip, which may wait for the screen.
        gl.glFinish()
        self._chooser.record(time.perf_counter() - start, width * height)
        self._window.flip()

    def close(self) -> None:
        self._window.close()

    def on_close(self) -> bool:
        self.is_open = False
        return True

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        self._listener.key_down(key.symbol_string(symbol), bool(modifiers & key.MOD_SHIFT))
        return True  # or pyglet would close the window on Escape

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        self._listener.key_up(key.symbol_string(symbol))

    def on_mouse_motion(self, x: float, y: float, dx: float, dy: float) -> None:
        self._listener.hover(self._place(x, y))

    def on_mouse_leave(self, x: float, y: float) -> None:
        self._listener.hover(None)

    def on_mouse_press(self, x: float, y: float, button: int, modifiers: int) -> None:
        self._listener.press(self._place(x, y), button == mouse.LEFT and not modifiers & key.MOD_SHIFT)

    def on_mouse_drag(self, x: float, y: float, dx: float, dy: float, buttons: int, modifiers: int) -> None:
        self._listener.drag(self._place(x, y))

    def on_mouse_release(self, x: float, y: float, button: int, modifiers: int) -> None:
        self._listener.release(self._place(x, y))

    def on_mouse_scroll(self, x: float, y: float, across: float, notches: float) -> None:
        self._listener.scroll(notches)

    def _place(self, x: float, y: float) -> ScreenPoint:
        width, height = self._window.get_size()
        return (x + 0.5) / max(width, 1), (y + 0.5) / max(height, 1)
