"""The dialog that brings a mesh file on to the board."""

import os
from functools import partial
from pathlib import Path

from imgui_bundle import imgui

from dicesim.board.toml.mesh_parts import read_part_mesh
from dicesim.board.toml.writing import mesh_in
from dicesim.core.errors import printable
from dicesim.dice.mesh_files import MESH_SUFFIXES
from dicesim.editor import edits, values, widgets
from dicesim.editor.canvas import SELECT, Canvas
from dicesim.editor.draft import Piece
from dicesim.editor.editor import Editor

_WIDTH, _MOST_ROWS = 420, 8
_ENTERING = imgui.InputTextFlags_.enter_returns_true | imgui.InputTextFlags_.auto_select_all


class MeshChooser:
    """It stays open if a file is refused, so that the scale which the refusal suggests can be typed."""

    def __init__(self, editor: Editor, canvas: Canvas) -> None:
        self._editor, self._canvas = editor, canvas
        self._path = self._scale = self._fault = ""
        self._files: list[Path] = []
        self._edit, self._is_due = edits.mesh_added, False

    def open(self, replacing: Piece | None = None) -> None:
        """For a new part, or for another file in the one that is selected."""
        draft = self._editor.draft
        found = (each for each in draft.path.parent.glob("*") if each.suffix.lower() in MESH_SUFFIXES)
        self._files, self._is_due = sorted(found), True
        self._edit = edits.mesh_replaced if replacing else edits.mesh_added
        self._path = self._fault = ""
        self._scale = values.as_text(draft.written((*replacing.place, "scale"))) if replacing else ""

    def drop(self, path: str) -> None:
        """It opens only if the file is refused."""
        self.open()
        self._path = printable(path)
        self._is_due = not self._take()

    def show(self, box: tuple[float, float, float, float]) -> None:
        if self._is_due:
            imgui.open_popup("mesh")
        self._is_due = False
        imgui.set_next_window_pos(((box[0] + box[2] - _WIDTH) / 2, box[1] + 22))
        imgui.set_next_window_size((_WIDTH, 0))
        if imgui.begin_popup("mesh"):
            has_lost_its_part = self._edit is edits.mesh_replaced and not self._editor.draft.picks
            if has_lost_its_part or (self._is_chosen() and self._take()):
                imgui.close_current_popup()
            imgui.end_popup()

    def _is_chosen(self) -> bool:
        is_chosen, rows = False, min(len(self._files), _MOST_ROWS) + 0.25
        if self._files and imgui.begin_list_box(
            "##meshes", (-1, rows * imgui.get_text_line_height_with_spacing())
        ):
            for index, path in enumerate(self._files):
                if imgui.selectable(f"{widgets.plain(path.name)}##{index}", False)[0]:
                    self._path, is_chosen = printable(path.name), True
            imgui.end_list_box()
        widgets.label("File")
        has_path, self._path = imgui.input_text_with_hint(
            "##path", ", ".join(MESH_SUFFIXES), self._path, _ENTERING
        )
        widgets.label("Scale")
        has_scale, self._scale = imgui.input_text_with_hint("##factor", "1", self._scale, _ENTERING)
        widgets.say(
            self._fault or "A file from elsewhere is copied into the board's folder.",
            widgets.BAD if self._fault else widgets.DIM,
        )
        is_pressed = widgets.button("Use it", is_enabled=bool(self._path.strip()))
        return bool(self._path.strip()) and (is_chosen or has_path or has_scale or is_pressed)

    def _take(self) -> bool:
        editor, folder = self._editor, self._editor.file.path.parent
        # A file manager may copy a path with quotes around it.
        path = folder / os.path.expanduser(self._path.strip().strip("\"'"))  # noqa: PTH111

        def take() -> None:
            read_part_mesh(path)  # so that a fault is blamed on it, and not on its copy
            with mesh_in(folder, path) as name:
                editor.file.apply(
                    partial(self._edit, file=name, scale=values.from_text(("scale",), self._scale))
                )

        editor.do(take)
        self._fault, editor.notice = editor.notice, ""
        if not self._fault:
            self._canvas.choose(SELECT)
            self._canvas.bring_into_view()
        return not self._fault
