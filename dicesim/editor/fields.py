"""The panel of what the file says: its pieces, the values of those that are selected, and its game."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import numpy as np
from imgui_bundle import imgui

from dicesim.core.errors import InputError, printable
from dicesim.core.units import METRES_PER
from dicesim.editor import edits, values, widgets
from dicesim.editor.canvas import SELECT, Canvas, blamed, toggled
from dicesim.editor.draft import Draft, Piece
from dicesim.editor.editor import Editor
from dicesim.editor.widgets import BAD, DIM, DOUBTFUL, TEXT, Typing
from dicesim.host.rules import rule_types
from dicesim.model import palette
from dicesim.model.board_file.fields import KeyPath
from dicesim.model.board_file.part_shapes import read_part_mesh, size_text
from dicesim.model.board_file.schema import UP_AXES
from dicesim.model.board_file.writing import mesh_in
from dicesim.model.dice.shapes import STANDARD_DICE
from dicesim.model.launch_zones import STYLES
from dicesim.model.materials import MATERIALS
from dicesim.model.mesh_files import MESH_SUFFIXES

# --- The dialog that brings a mesh file on to the board.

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


# --- The panel itself.

_TABLE, _AS_BENEATH, _MIXED = "the table", "as beneath", "mixed"
_RAISED, _USUAL = "nothing: raised", "usual"
_FOR_VARY = 24  # points, for the button after a number
_VARY = "Let it vary: make it a parameter, with a slider, that Tune may change"
_TIPS = {
    "thickness": "0 is print. For a ramp, type the near and the far height, as [0, 10]",
    "z": "Raises its underside to this height above the table, so that dice pass beneath. 0 lets it down",
    "multiplier": "A die here scores its face times this. 0 is a trap. Leave it empty for a wall or a peg",
    "bonus": "Added to what a die scores here",
    "count": "How many there are in a row. For a grid, type across and along, as 4x2",
    "gap": "From its front edge to the board",
    "height": "From which a die is tossed or dropped",
}
ACTIONS: dict[str, tuple[str, Callable[[Draft], Draft]]] = {
    "Duplicate": ("Ctrl+D", edits.duplicated),
    "Delete": ("Delete", edits.deleted),
    "Mirror": ("M. From left to right, across the centre line", edits.mirrored),
    "Mirror a copy": ("Shift+M", lambda draft: edits.mirrored(edits.copied(draft))),
}


class Fields:
    def __init__(self, editor: Editor, canvas: Canvas, typing: Typing, meshes: MeshChooser) -> None:
        self._editor, self._canvas, self._typing, self._meshes = editor, canvas, typing, meshes
        self._page, self._picks = "Parts", editor.draft.picks
        # Each is wanted in every frame, and is slow to work out.
        self._apart = lru_cache(1)(edits.apart)
        self._rule_types: Callable[[Any], dict[str, Any]] = lru_cache(1)(rule_types)

    def show(self) -> None:
        if (picks := self._editor.draft.picks) != self._picks:
            self._page, self._picks = "Parts" if picks else self._page, picks
        pages = {"Parts": self._parts, "Game": self._game}
        for title in pages:
            if widgets.button(title, is_lit=title == self._page, width=imgui.get_window_width() / 2 - 12):
                self._page = title
            imgui.same_line()
        imgui.new_line()
        pages[self._page](self._editor.draft)

    def _parts(self, draft: Draft) -> None:
        colors = {
            blamed(draft, f): BAD if f.fatal else DOUBTFUL
            for f in sorted(self._editor.faults, key=lambda f: f.fatal)
        }
        if imgui.begin_list_box("##pieces", (-1, 0.24 * imgui.get_window_height())):
            for index, (pick, piece) in enumerate(draft.pieces.items()):
                note = "  (launch zone)" * (piece.place[0] == "launches") + f"  ({len(piece.poses)})" * (
                    len(piece.poses) > 1
                )
                imgui.push_style_color(imgui.Col_.text, colors.get(pick, TEXT))
                is_picked = any(each.whole == pick for each in draft.picks)
                if imgui.selectable(f"{widgets.plain(pick.name)}{note}##{index}", is_picked)[0]:
                    adds = imgui.get_io().key_shift or imgui.get_io().key_ctrl
                    self._editor.apply(
                        partial(toggled, pick=pick) if adds else partial(Draft.picking, picks=[pick])
                    )
                    self._canvas.bring_into_view()
                imgui.pop_style_color()
            imgui.end_list_box()
        if not draft.picks:
            widgets.say("Click a part to select it, or add one with the tools above.", DIM)
            return
        for index, (text, (key, edit)) in enumerate(ACTIONS.items()):
            if index % 2:
                imgui.same_line()
            if widgets.button(text, key):
                self._editor.apply(edit)
        # A single copy shows the values that it would have as a part of its own.
        shown = self._apart(draft)
        pieces, unit = list(map(shown.piece, shown.picks)), _unit_name(draft)
        told = (
            f"{len(pieces)} selected" if pieces[1:] else "One copy" if shown.text != draft.text else "Values"
        )
        imgui.separator_text(f"{told} ({unit})")
        imgui.push_id(repr(draft.picks))
        if all(each.spec for each in pieces):
            self._part(shown, pieces[0], is_alone=not pieces[1:])
        elif not pieces[1:]:
            self._launch_zone(shown, pieces[0])
        imgui.pop_id()

    def _part(self, draft: Draft, piece: Piece, is_alone: bool) -> None:
        spec, number = piece.spec, partial(self._of_piece, draft, piece)
        assert spec
        if is_alone:
            number("Name", "name")
            number("x", "at", 0)
            number("y", "at", 1)
        if not spec.is_printed:
            number("z", "z")
        if is_alone:
            if piece.mesh:
                self._mesh(piece)
            if spec.rect:
                number("Width", "rect", 0)
                number("Depth", "rect", 1)
            if spec.radius:
                number("Radius", "radius")
                number("Hole", "inner_radius")
            if spec.polygon or piece.mesh or draft.written((*piece.place, "scale")):
                number("Scale", "scale")
            number("Turn", "rotate")
        if is_alone and spec.is_ramp:
            number("Near height", "thickness", 0)
            number("Far height", "thickness", 1)
        elif not piece.mesh:
            number("Height", "thickness")
        number("Multiplier", "multiplier")
        number("Bonus", "bonus")
        self._surface(draft, piece)
        if not is_alone:
            return
        bases = [
            name
            for name, each in draft.parts.items()
            if each.spec and not each.spec.is_ramp and each is not piece
        ]
        widgets.label("On")
        if on := widgets.choice("on", _RAISED if spec.z else spec.on or _TABLE, [_TABLE, *bases]):
            self._set(("on",), None if on == _TABLE else on)
        number("Copies", "repeat", "count")
        if spec.repeat:
            number("Step in x", "repeat", "step", 0)
            number("Step in y", "repeat", "step", 1)

    def _mesh(self, piece: Piece) -> None:
        assert piece.spec
        assert piece.mesh
        widgets.label("File")
        if widgets.button(f"{widgets.plain(piece.spec.mesh)}##mesh", "Choose another", width=-1):
            self._meshes.open(piece)
        widgets.label("Up")
        if up := widgets.choice("up", piece.spec.up or _USUAL, [_USUAL, *UP_AXES]):
            self._set(("up",), None if up == _USUAL else up)
        widgets.tip("The axis of its file that points up. The usual one is z, or y in glTF")
        widgets.say(size_text(np.ptp(piece.mesh.bounds, axis=0)), DIM)

    def _launch_zone(self, draft: Draft, piece: Piece) -> None:
        number = partial(self._of_piece, draft, piece)
        zone = draft.board.using(launch=piece.pick.name).launch_zone
        if zone.gap is None:
            number("x", "at", 0)
            number("y", "at", 1)
        else:
            number("Gap", "gap")
        number("Width", "size", 0)
        number("Depth", "size", 1)
        number("Turn", "rotate")
        number("Height", "thickness")
        self._surface(draft, piece)
        for index, style in enumerate(STYLES.values()):
            if index % 2:
                imgui.same_line(100)
            if imgui.checkbox(style, style in zone.styles)[0] and zone.styles != (style,):
                self._set(("styles",), [each for each in STYLES if (each in zone.styles) != (each == style)])
        if {"toss", "drop"} & {*zone.styles}:
            number("Let go from", "height")

    def _surface(self, draft: Draft, piece: Piece) -> None:
        board, usual = draft.board, _AS_BENEATH if piece.spec and piece.spec.is_printed else "card"
        materials = [usual, *(name for name in (*MATERIALS, *draft.spec.materials) if name != "die")]
        widgets.label("Material")
        written = values.written_or_usual(draft, (*piece.place, "material"))
        shown = _MIXED if _differ(draft, ("material",)) else written or usual
        if material := widgets.choice("material", shown, materials):
            self._set(("material",), None if material == _AS_BENEATH else material)
        colors = dict(zip((part.name for part in board.parts), palette.part_colors(board), strict=True))
        written = values.written_or_usual(draft, (*piece.place, "color"))
        color = colors[piece.pick.name] if piece.spec else palette.rgb(written or palette.LAUNCH_ZONE)
        widgets.label("Colour")
        is_changed, (red, green, blue, *_) = imgui.color_edit3(
            "##swatch", list(color), imgui.ColorEditFlags_.no_inputs
        )
        if is_changed:
            self._editor.preview(
                partial(edits.with_key, keys=("color",), value=palette.code((red, green, blue)))
            )
        imgui.same_line()
        imgui.set_next_item_width(-1)
        hint, text = (_MIXED, "") if _differ(draft, ("color",)) else (_USUAL, written or "")
        self._typing.field("color", text, lambda text: self._set(("color",), text.strip() or None), hint)

    def _game(self, draft: Draft) -> None:
        self._of_file(draft, "Name", "name")
        if not draft.spec.die.mesh:
            widgets.label("Die")
            if die := widgets.choice(
                "sides", f"d{draft.spec.die.sides}", [f"d{each}" for each in STANDARD_DICE]
            ):
                self._editor.apply(lambda draft: draft.with_value(("die", "sides"), int(die[1:])))
            self._of_file(draft, f"Size, {_unit_name(draft)}", "die", "size")
        imgui.separator_text(
            widgets.plain(f"Rules, from {Path(file).name}" if (file := draft.code.file) else "Rules")
        )
        for name, hint in self._rule_types(draft.game.code.rules).items():
            title, value = name.replace("_", " ").capitalize(), getattr(draft.game.rules, name)
            change = partial(Draft.with_value, place=("rules", name))
            if isinstance(value, bool) and not isinstance(draft.written(("rules", name)), str):
                if imgui.checkbox(title, value)[0]:
                    self._editor.apply(partial(change, value=not value))
            elif get_origin(hint) is Literal and isinstance(value, str):
                widgets.label(title)
                if word := widgets.choice(title, value, list(map(str, get_args(hint)))):
                    self._editor.apply(partial(change, value=word))
            elif "\n" not in str(value):
                self._of_file(draft, title, "rules", name)
        if not draft.game.is_played:
            widgets.say("Once you change a rule, the goals are measured in whole games.", DIM)

    def _set(self, keys: KeyPath, value: Any) -> None:
        self._editor.apply(partial(edits.with_key, keys=keys, value=value))

    def _of_piece(self, draft: Draft, piece: Piece, title: str, *keys: str | int) -> None:
        def vary(draft: Draft) -> Draft:
            own = (draft := edits.apart(draft)).piece(draft.picks[0])
            draft = values.made_a_param(draft, place := (*own.place, *keys), f"{piece.pick.name} {title}")
            return edits.with_key(draft, keys, draft.written(place)) if draft.picks[1:] else draft

        self._field(draft, title, (*piece.place, *keys), partial(self._set, keys), vary, _differ(draft, keys))

    def _of_file(self, draft: Draft, title: str, *place: str) -> None:
        def enter(value: Any) -> None:
            self._editor.apply(lambda draft: draft.with_value(place, value))

        self._field(
            draft,
            title,
            place,
            enter,
            partial(values.made_a_param, place=place, name=" ".join(place[place[0] == "rules" :])),
        )

    def _field(
        self,
        draft: Draft,
        title: str,
        place: KeyPath,
        enter: Callable[[Any], None],
        vary: Callable[[Draft], Draft],
        is_mixed: bool = False,
    ) -> None:
        written = None if is_mixed else values.written_or_usual(draft, place)
        widgets.label(title)
        imgui.set_next_item_width(-_FOR_VARY)
        self._typing.field(
            title,
            values.as_text(written),
            lambda text: enter(values.from_text(place, text)),
            _MIXED * is_mixed,
        )
        told = _TIPS.get(str(place[-1]), "")
        with suppress(InputError):
            if isinstance(written, str):
                told = f"= {values.number_in(draft, place, written):g}\n{told}".strip()
        widgets.tip(told)
        if values.can_become_a_param(written):
            imgui.same_line(0, 4)
            if widgets.button(f"~##{title}", _VARY):
                self._editor.apply(vary)


def _differ(draft: Draft, keys: KeyPath) -> bool:
    """Whether the selected pieces do, in that value."""
    return len({repr(draft.written((*draft.piece(pick).place, *keys))) for pick in draft.picks}) > 1


def _unit_name(draft: Draft) -> str:
    return next(name for name, metres in METRES_PER.items() if metres == draft.document.context.unit)
