"""The editor's screen: its panels around the board, its tools and its keys."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from imgui_bundle import imgui

from dicesim.core.errors import printable
from dicesim.core.units import MM
from dicesim.editor import edits, widgets
from dicesim.editor.canvas import GRIDS, SELECT, Canvas
from dicesim.editor.draft import Draft, Pick
from dicesim.editor.editor import Editor
from dicesim.editor.fields import ACTIONS, Fields, MeshChooser
from dicesim.editor.figures import Figures
from dicesim.editor.widgets import BAD, DIM, TEXT, Typing
from dicesim.model import Board
from dicesim.viewer.playback.frame import Frame

_TOP, _BOTTOM, _LEFT, _RIGHT = 37, 37, 250, 430
_MOST_DRAGGED = 20_000  # triangles that can be drawn afresh at each move of the mouse
_HINTS = {
    SELECT: "Drag to move. Double-click for one copy of a row. Right-drag pans, and the wheel zooms.",
    "Round zone": "Click, or drag from its centre.",
    "Peg": "Click, or drag from its centre.",
    "Wall": "Click, or drag from end to end.",
    "Polygon": "Click each corner, and then the first again.",
}
_NUDGES = {"left_arrow": (-1, 0), "right_arrow": (1, 0), "up_arrow": (0, 1), "down_arrow": (0, -1)}


class Screen:
    """`play` is told whether it is to be the game, or else throws by hand."""

    def __init__(
        self,
        editor: Editor,
        play: Callable[[bool], None],
        leave: Callable[[], None],
        quit: Callable[[], None],
    ) -> None:
        self._editor, self._play, self._leave, self._quit = editor, play, leave, quit
        self.canvas, self._typing = Canvas(editor), Typing()
        self.meshes = MeshChooser(editor, self.canvas)
        self._fields = Fields(editor, self.canvas, self._typing, self.meshes)
        self._figures = Figures(editor, self.canvas, self._typing)
        self._edit_keys = {key: partial(editor.apply, edit) for key, edit in _edit_keys().items()}
        self._shows_heat, self._name = True, str(editor.file.path)
        self._frame: tuple[tuple[object, ...], Frame] | None = None

    def advance(self, seconds: float) -> Frame:
        (width, height), editor = imgui.get_io().display_size, self._editor
        left, right = min(_LEFT, 0.25 * width), width - min(_RIGHT, 0.4 * width)
        box, bar = (left, _TOP, right, height - _BOTTOM), imgui.WindowFlags_.no_scrollbar
        for name, place, flags, show in (
            ("tools", (0, 0, width, _TOP), bar, self._tools),
            ("fields", (0, _TOP, left, height), 0, self._fields.show),
            ("figures", (right, _TOP, width, height), bar, self._figures.show),
            ("status", (left, box[3], right, height), bar, self._status),
        ):
            with widgets.panel(name, place, flags):
                show()
        self._typing.enter_if_left()
        self._keys()
        self.meshes.show(box)
        view = self.canvas.show(box)
        self._notice(box)
        editor.advance(seconds, is_dragging=imgui.is_any_item_active())

        board, odds = _board_to_draw(editor.draft.board, editor.file.settled.board), editor.odds.now
        heat, is_sketch = (
            odds.heat if odds and self._shows_heat else None,
            editor.draft is not editor.file.settled,
        )
        shown = id(board), id(heat), view, is_sketch
        if not self._frame or self._frame[0] != shown:  # or else the window need not draw it again
            region = left / width, _BOTTOM / height, right / width, 1 - _TOP / height
            self._frame = shown, Frame(board, view.camera, heat=heat, is_sketch=is_sketch, region=region)
        return self._frame[1]

    def finish_typing(self) -> None:
        self._typing.enter()

    def _tools(self) -> None:
        editor, file = self._editor, self._editor.file
        self._tool("Boards", "Open another board. Your edits to this one are kept", self._leave)
        imgui.set_next_item_width(130)
        imgui.begin_disabled(not file.is_new)
        name = self._name if file.is_new else file.path.name
        _, name = imgui.input_text("##file", printable(name), imgui.InputTextFlags_.auto_select_all)
        self._name = name if imgui.is_item_edited() else self._name
        imgui.end_disabled()
        widgets.tip("The new file's name" if file.is_new else str(file.path))
        imgui.same_line()
        is_unsaved = file.has_edits or file.is_new
        self._tool("Save", f"Ctrl+S. To {file.path}", self._save, is_lit=is_unsaved)
        self._tool("Undo", "Ctrl+Z", partial(editor.do, file.undo), file.can_undo)
        self._tool("Redo", "Ctrl+Y", partial(editor.do, file.redo), file.can_redo)
        imgui.same_line(0, 24)
        for tool in (SELECT, *edits.KINDS):
            self._tool(tool, _hint(tool), partial(self.canvas.choose, tool), is_lit=tool == self.canvas.tool)
        self._tool("Mesh", "Add a part from a 3D model, such as an STL file", self.meshes.open)
        imgui.same_line(0, 24)
        for text, is_game in (("Throw by hand", False), ("Play its game", True)):
            key = "P, and P again to come back" * (is_game == editor.draft.game.has_rules)
            self._tool(
                text, key, partial(self._play, is_game), is_game or bool(editor.draft.board.launch_zones)
            )

    def _tool(
        self, text: str, key: str, act: Callable[[], None], is_enabled: bool = True, is_lit: bool = False
    ) -> None:
        if widgets.button(text, key, is_enabled, is_lit):
            act()
        imgui.same_line(0, 4)

    def _status(self) -> None:
        imgui.align_text_to_frame_padding()
        imgui.text_colored(DIM, "Snap")
        imgui.same_line()
        imgui.set_next_item_width(82)
        self.canvas.grid = widgets.choice("snap", self.canvas.grid, list(GRIDS)) or self.canvas.grid
        widgets.tip("To the grid, and to the edges and middles of other parts. Hold Ctrl to drag freely")
        imgui.same_line()
        _, self._shows_heat = imgui.checkbox("Heat map", self._shows_heat)
        imgui.same_line()
        self._tool("Fit board", "F", self.canvas.fit)
        self._tool("Fit all", "Shift+F. With the launch zones", partial(self.canvas.fit, True))
        imgui.same_line(0, 12)
        imgui.text_colored(DIM, "x {:.0f}   y {:.0f} mm".format(*self.canvas.pointer / MM))

    def _notice(self, box: tuple[float, float, float, float]) -> None:
        editor, tool = self._editor, self.canvas.tool
        if not (text := editor.notice or _hint(tool) * (tool != SELECT)):
            return
        width = min(box[2] - box[0] - 40, imgui.calc_text_size(text).x + 24)
        height = imgui.calc_text_size(text, wrap_width=width - 16).y + 16
        left, top = (box[0] + box[2] - width) / 2, box[1] + 22
        with widgets.panel(
            "notice",
            (left, top, left + width, top + height),
            imgui.WindowFlags_.no_inputs
            | imgui.WindowFlags_.no_focus_on_appearing
            | imgui.WindowFlags_.no_scrollbar,
        ):
            widgets.say(text, BAD if editor.notice and editor.is_fault else TEXT)

    def _save(self) -> None:
        self._typing.enter()
        name = self._name.strip() or self._editor.file.path.name
        path = Path(name if name.lower().endswith(".toml") else f"{name}.toml").expanduser()
        self._editor.save(path if self._editor.file.is_new else None)

    def _keys(self) -> None:
        io, editor, canvas = imgui.get_io(), self._editor, self.canvas
        held = "ctrl+" * io.key_ctrl + "shift+" * io.key_shift
        keys: dict[str, Callable[[], object]] = {"ctrl+s": self._save, "shift+escape": self._quit}
        is_free = not (io.want_text_input or imgui.is_popup_open("", imgui.PopupFlags_.any_popup))
        if not io.want_text_input:
            keys["escape"] = canvas.cancel if is_free else imgui.internal.close_popups_except_modals
        if is_free and not imgui.is_any_item_active():
            keys |= {
                "ctrl+z": partial(editor.do, editor.file.undo),
                **dict.fromkeys(("ctrl+y", "ctrl+shift+z"), partial(editor.do, editor.file.redo)),
                "ctrl+a": partial(editor.apply, lambda draft: draft.picking(map(Pick, draft.parts))),
                "enter": canvas.finish_polygon,
                "f": canvas.fit,
                "h": partial(editor.tell, _HINTS[SELECT] + " Point at a button to see its key."),
                "shift+f": partial(canvas.fit, True),
                "p": partial(self._play, editor.draft.game.has_rules),
            }
            if editor.draft.picks:
                keys |= self._edit_keys
        for chord, act in keys.items():
            name = chord.rpartition("+")[2]
            if chord == held + name and imgui.is_key_pressed(
                getattr(imgui.Key, name), name in ("z", "y", *_NUDGES)
            ):
                act()


def _board_to_draw(board: Board, settled: Board) -> Board:
    """A large mesh stays where it was until it is let go, and only its outline follows the drag."""
    still = {part.mesh for part in settled.parts}
    moving = sum(len(part.mesh.faces) for part in board.parts if part.mesh and part.mesh not in still)
    return settled if moving > _MOST_DRAGGED else board


def _edit_keys() -> dict[str, Callable[[Draft], Draft]]:
    actions = {
        "ctrl+d": "Duplicate",
        "delete": "Delete",
        "backspace": "Delete",
        "m": "Mirror",
        "shift+m": "Mirror a copy",
    }
    keys = {key: ACTIONS[name][1] for key, name in actions.items()}
    for key, way in _NUDGES.items():
        for held, step in (("", MM), ("shift+", 10 * MM)):
            keys[held + key] = partial(edits.moved, by=step * np.array(way))
    return keys


def _hint(tool: str) -> str:
    return _HINTS.get(tool, "Click, or drag from corner to corner.")
