"""Dear ImGui in our window: it is given the mouse and the keys, and draws over the scene."""

import time

from imgui_bundle import imgui
from pyglet.window import BaseWindow, mouse

from dicesim.core.files import shipped
from dicesim.viewer.gl.desktops import key_name

_FONT_SIZE = 15
# In a smaller window than this, in points, the widgets shrink to fit.
_LEAST_SIZE = (1140, 600)
_BUTTONS = {mouse.LEFT: 0, mouse.RIGHT: 1, mouse.MIDDLE: 2}
# ImGui's names for keys, where they are not just pyglet's in lower case.
_NAMES = {
    **{way.upper(): f"{way}_arrow" for way in ("left", "right", "up", "down")},
    **{side[0].upper() + name.upper(): f"mod_{name}" for side in "lr" for name in ("ctrl", "shift", "alt")},
    "LCOMMAND": "mod_super",
    "RCOMMAND": "mod_super",
    "RETURN": "enter",
    "NUM_ENTER": "enter",
}


class Widgets:
    """What is over a widget, or typed into one, goes no further."""

    def __init__(self, window: BaseWindow) -> None:
        self._window, self._context = window, imgui.create_context()
        self._io, self._began, self._is_in_frame = imgui.get_io(), time.perf_counter(), False
        self._scale, self._held = 1.0, set[imgui.Key]()
        self._io.set_ini_filename("")
        self._io.fonts.add_font_from_file_ttf(str(shipped("assets") / "fonts" / "DejaVuSans.ttf"), _FONT_SIZE)
        platform = imgui.get_platform_io()
        platform.platform_get_clipboard_text_fn = lambda _: window.get_clipboard_text()
        platform.platform_set_clipboard_text_fn = lambda _, text: window.set_clipboard_text(text)
        imgui.backends.opengl3_init("#version 330 core")
        window.push_handlers(self)

    def begin_frame(self) -> None:
        if self._is_in_frame:
            imgui.end_frame()
        now, (width, height) = time.perf_counter(), (max(side, 1) for side in self._window.get_size())
        self._scale = min(1, width / _LEAST_SIZE[0], height / _LEAST_SIZE[1])
        density = self._scale * self._window.get_framebuffer_size()[0] / width
        self._io.display_size = imgui.ImVec2(width / self._scale, height / self._scale)
        self._io.display_framebuffer_scale = imgui.ImVec2(density, density)
        self._io.delta_time, self._began, self._is_in_frame = max(now - self._began, 1e-6), now, True
        imgui.backends.opengl3_new_frame()
        imgui.new_frame()

    def draw(self) -> None:
        imgui.render()
        imgui.backends.opengl3_render_draw_data(imgui.get_draw_data())
        self._is_in_frame = False

    def close(self) -> None:
        imgui.backends.opengl3_shutdown()
        imgui.destroy_context(self._context)

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        self._key(symbol, True)
        return self._io.want_text_input

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        self._key(symbol, False)

    def on_text(self, text: str) -> None:
        self._io.add_input_characters_utf8(text.strip("\r"))

    def on_activate(self) -> None:
        self._io.add_focus_event(True)

    def on_deactivate(self) -> None:
        self._io.add_focus_event(False)

    def on_mouse_motion(self, x: float, y: float, *_: float) -> None:
        self._io.add_mouse_pos_event(x / self._scale, (self._window.get_size()[1] - y - 1) / self._scale)

    on_mouse_drag = on_mouse_motion

    def on_mouse_press(self, x: float, y: float, button: int, modifiers: int) -> bool:
        self._io.add_mouse_button_event(_BUTTONS.get(button, 3), True)
        return self._io.want_capture_mouse

    def on_mouse_release(self, x: float, y: float, button: int, modifiers: int) -> None:
        self._io.add_mouse_button_event(_BUTTONS.get(button, 3), False)

    def on_mouse_scroll(self, x: float, y: float, across: float, notches: float) -> bool:
        self._io.add_mouse_wheel_event(across, notches)
        return self._io.want_capture_mouse

    def _key(self, symbol: int, is_down: bool) -> None:
        name = key_name(symbol)
        if not (found := getattr(imgui.Key, _NAMES.get(name, name.lower()), None)):
            return
        if not _NAMES.get(name, "").startswith("mod_"):
            (self._held.add if is_down else self._held.discard)(found)
        elif not is_down:
            # Or a quick Ctrl+S could come to a frame in which S is down and Ctrl is already up.
            while self._held:
                self._io.add_key_event(self._held.pop(), False)
        self._io.add_key_event(found, is_down)
