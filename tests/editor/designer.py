"""Someone at the editor's real window, who finds its widgets by their names."""

from contextlib import closing, contextmanager

import numpy as np
from imgui_bundle import imgui

from dicesim.editor.studio import Studio
from dicesim.viewer.gl.surfaces import open_window
from tests.viewer.user import PATIENCE, User, forking

_WIDGETS = (
    *("button", "small_button", "selectable", "checkbox", "combo", "slider_float"),
    *("input_text", "input_text_with_hint", "text", "text_colored", "separator_text"),
)


class Designer(User):
    pause = 0.03  # its frames cost more, and it mostly waits for another process

    def __init__(self, studio, window, patch):
        self.studio, self.boxes, self.options = studio, {}, {}
        for name in _WIDGETS:
            patch.setattr(imgui, name, self._noting(name, getattr(imgui, name)))
        super().__init__(studio.application, window)

    def _noting(self, kind, widget):
        def noted(*arguments):
            result, name = widget(*arguments), arguments[kind == "text_colored"]
            if kind == "combo":
                self.options[name] = arguments[2]
            is_plain = "text" in kind and "input" not in kind
            key = name.partition("##")[0] if kind == "selectable" else f"said {name}" if is_plain else name
            self.boxes[key] = np.array([[*imgui.get_item_rect_min()], [*imgui.get_item_rect_max()]])
            return result

        return noted

    @property
    def editor(self):
        return self.studio.editor

    @property
    def board(self):
        return self.editor.draft.board

    @property
    def said(self):
        return "\n".join(key for key in self.boxes if key.startswith("said "))

    def tick(self, seconds=0.0):
        """ImGui takes a press and its release in frames of their own, and a new panel settles in two."""
        idle = 0
        while idle < 2:
            self.window.listener, self.boxes = self.studio.listener, {}
            self.window.listen()
            self.frame = self.studio.advance(seconds, self.window.aspect)
            self.application, seconds = self.studio.application, 0.0
            idle = 0 if imgui.get_current_context().input_events_queue.size() else idle + 1
        return self.frame

    def move(self, place, *then):
        density = imgui.get_io().display_framebuffer_scale.x
        x, y = (np.multiply(place, density)).round().astype(int)
        return self.send("mousemove", "--window", self.id, x, y, *then)

    def click(self, name, across=0.5):
        (left, top), (right, bottom) = self.boxes[name]
        return self.move((left + across * (right - left), (top + bottom) / 2), "mousedown", 1, "mouseup", 1)

    def type(self, field, text):
        self.click(f"##{field}")
        self.key("ctrl+a", "BackSpace")
        if text:
            self.send("type", "--delay", 0, "--", text)
        return self.key("Return")

    def choose(self, name, option):
        (left, _), (_, bottom) = self.boxes[f"##{name}"]
        row = self.options[f"##{name}"].index(option)
        self.click(f"##{name}")
        return self.move((left + 20, bottom + 15 + 19 * row), "mousedown", 1, "mouseup", 1)

    def at(self, x, y):
        """The place on the screen of a point on the board, in millimetres."""
        return self.studio.screen.canvas.view.on_screen((x / 1000, y / 1000))

    def click_at(self, x, y, times=1):
        self.move(self.at(x, y) + 20)  # so that it makes no double click with the one before
        imgui.get_io().mouse_single_click_delay = 2 * PATIENCE
        imgui.get_io().mouse_double_click_time = 0 if times == 1 else PATIENCE
        return self.move(self.at(x, y), *("mousedown", 1, "mouseup", 1) * times)

    def pull(self, start, end):
        imgui.get_io().mouse_double_click_time = 0
        self.move(start, "mousedown", 1)
        self.move((np.add(start, end)) / 2)
        self.move(end)
        return self.send("mouseup", 1)

    def drag_on_board(self, start, end):
        return self.pull(self.at(*start), self.at(*end))

    def odds(self):
        """Once they are as sharp as they will get."""
        live = self.editor.odds
        self.until(lambda _: live.now and live.now.is_final and live.now.subject == self.editor.subject)
        return live.now

    def finish_task(self):
        assert self.editor.task, self.editor.notice
        self.until(lambda _: not self.editor.task)
        return self.editor.notice


@contextmanager
def designing(make_studio=Studio, size=(1280, 720), shortcuts=()):
    with forking(shortcuts) as patch:
        patch.setattr("webbrowser.open", lambda address: None)
        with closing(make_studio()) as studio, closing(open_window(size, None, has_widgets=True)) as window:
            yield Designer(studio, window, patch)
