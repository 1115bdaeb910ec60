"""The window, and its unseen twin for pictures. Open them through `surfaces`."""

import time
from typing import Protocol

import numpy as np
import pyglet.window
from PIL import Image
from pyglet import gl
from pyglet.window import key, mouse

from dicesim.viewer.gl.desktops import DesktopWindow, key_name
from dicesim.viewer.gl.gpu import SceneBuffer, Target
from dicesim.viewer.gl.quality import BEST, Quality, QualityChooser, first_quality
from dicesim.viewer.gl.renderer import Renderer
from dicesim.viewer.playback.camera import ScreenPoint
from dicesim.viewer.playback.frame import Frame


class Listener(Protocol):
    """Hears the mouse and the keys. Keys have pyglet's names: "SPACE", "LEFT", "R", "_1"."""

    def key_down(self, name: str, shift: bool) -> None: ...

    def key_up(self, name: str) -> None: ...

    def let_go(self) -> None:
        """Of every key and of the mouse, as another window now has them."""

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
    def __init__(self, size: tuple[int, int], listener: Listener | None, has_widgets: bool = False) -> None:
        self._window = DesktopWindow(
            *size, caption="dicesim", resizable=True, config=_config(), file_drops=has_widgets
        )
        self._window.set_minimum_size(320, 200)
        self._renderer, self.listener = Renderer(), listener
        self._chooser = QualityChooser(first_quality(gl.gl_info.get_renderer()))
        self.is_open, self.dropped = True, list[str]()
        self._window.push_handlers(self)
        self._window.come_to_the_front()
        self._shown: Frame | None = None
        self._widgets = None
        if has_widgets:
            from dicesim.viewer.gl.widgets import Widgets

            self._widgets = Widgets(self._window)

    @property
    def aspect(self) -> float:
        width, height = self._window.get_framebuffer_size()
        return max(width, 1) / max(height, 1)

    @property
    def quality(self) -> Quality:
        return self._chooser.quality

    def listen(self) -> None:
        """After this, and until the frame is shown, ImGui's widgets may be laid out."""
        self._window.dispatch_events()
        if self._widgets:
            self._window.switch_to()
            self._widgets.begin_frame()

    def show(self, frame: Frame) -> None:
        # On a dense screen the framebuffer has more pixels than the window has points.
        width, height = self._window.get_framebuffer_size()
        self._window.switch_to()
        start = time.perf_counter()
        left, bottom, right, top = (round(each) for each in np.multiply(frame.region, (width, height) * 2))
        target = Target((max(right - left, 1), max(top - bottom, 1)), (left, bottom))
        self._renderer.draw(frame, target, self.quality)
        # Timed before the flip, which may wait for the screen.
        gl.glFinish()
        if frame is not self._shown and not frame.is_sketch:
            self._chooser.record(time.perf_counter() - start, width * height)
        self._shown = frame
        if self._widgets:
            self._widgets.draw()
        self._window.flip()

    def close(self) -> None:
        if self._widgets:
            self._widgets.close()
        self._window.close()

    def on_close(self) -> bool:
        self.is_open = False
        return True

    def on_file_drop(self, x: float, y: float, paths: list[str]) -> None:
        self.dropped = paths[:1]

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        if self.listener:
            self.listener.key_down(key_name(symbol), bool(modifiers & key.MOD_SHIFT))
        return True  # or pyglet would close the window on Escape

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        if self.listener:
            self.listener.key_up(key_name(symbol))

    def on_deactivate(self) -> None:
        if self.listener:
            self.listener.let_go()

    def on_mouse_motion(self, x: float, y: float, dx: float, dy: float) -> None:
        if self.listener:
            self.listener.hover(self._place(x, y))

    def on_mouse_leave(self, x: float, y: float) -> None:
        if self.listener:
            self.listener.hover(None)

    def on_mouse_press(self, x: float, y: float, button: int, modifiers: int) -> None:
        if self.listener:
            self.listener.press(self._place(x, y), button == mouse.LEFT and not modifiers & key.MOD_SHIFT)

    def on_mouse_drag(self, x: float, y: float, dx: float, dy: float, buttons: int, modifiers: int) -> None:
        if self.listener:
            self.listener.drag(self._place(x, y))

    def on_mouse_release(self, x: float, y: float, button: int, modifiers: int) -> None:
        if self.listener:
            self.listener.release(self._place(x, y))

    def on_mouse_scroll(self, x: float, y: float, across: float, notches: float) -> None:
        if self.listener:
            self.listener.scroll(notches)

    def _place(self, x: float, y: float) -> ScreenPoint:
        width, height = self._window.get_size()
        half = 0.5 * width / max(self._window.get_framebuffer_size()[0], 1)  # a pixel, in points
        return (x + half) / max(width, 1), (y + 1 - half) / max(height, 1)
