"""The mouse on the board, and the marks that are drawn over it."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import shapely
from imgui_bundle import imgui

from dicesim.core.arrays import Floats
from dicesim.core.units import METRES_PER, MM
from dicesim.editor import edits, widgets
from dicesim.editor.draft import Draft, Pick
from dicesim.editor.editor import Editor
from dicesim.editor.open_file import Edit
from dicesim.editor.plan import Snap, View, pick_at, picks_at, picks_in
from dicesim.editor.widgets import DOUBTFUL, TEXT, Color
from dicesim.model.checks import Fault
from dicesim.model.outlines import extremes_of
from dicesim.model.parts import Outline

_INCH = METRES_PER["in"]
SELECT = "Select"
GRIDS = {"1 mm": MM, "5 mm": 5 * MM, "10 mm": 10 * MM, "1/16 in": _INCH / 16, "1/4 in": _INCH / 4, "off": 0.0}
# In points on the screen.
_HANDLE, _REACH, _KNOB, _LEAST_DRAG, _FINEST_GRID = 4, 6, 26, 3, 9
_PULL = 4  # of a line that a drag snaps to
_MOST_CORNERS = 60
_TURN, _FREE_GRID = math.radians(5), 0.1 * MM
_PICKED, _SHADOW = (0.2, 0.75, 1.0, 1.0), (0.0, 0.0, 0.0, 0.7)
_SIDES = [side for side in itertools.product((-1, 0, 1), repeat=2) if any(side)]

# From the pointer's place on the board, and what to snap to.
Drag = Callable[[Floats, Snap], Edit]


class Handle(NamedTuple):
    place: Floats  # on the board
    drag: Drag
    is_round: bool = False


class Canvas:
    def __init__(self, editor: Editor) -> None:
        self.tool, self.grid = SELECT, "1/16 in" if editor.draft.document.context.unit == _INCH else "1 mm"
        self.view: View | None = None
        self.pointer = np.zeros(2)  # on the board
        self._editor = editor
        self._drag: Drag | None = None
        self._pressed: Floats | None = None  # where, while the button is down
        self._has_moved, self._corners = False, list[Floats]()
        self._on_a_click: Pick | None = None

    def choose(self, tool: str) -> None:
        self.tool, self._corners = tool, []

    def fit(self, whole_table: bool = False) -> None:
        """To the board, or to its launch zones too."""
        draft = self._editor.draft
        pieces = [each for each in draft.pieces.values() if whole_table or each.spec or not draft.parts]
        bounds = shapely.total_bounds([each.outline for each in pieces] or [draft.board.table.outline])
        self.view = self.view and self.view.fitted(bounds)

    def bring_into_view(self) -> None:
        """What is selected."""
        if self.view and self._editor.draft.picks:
            x, y = self.view.on_screen(self._editor.draft.picked_bounds.mean(axis=0))
            left, top, right, bottom = self.view.box
            if not (left < x < right and top < y < bottom):
                self.fit(whole_table=True)

    def cancel(self) -> None:
        """The drag, or else the tool, or else the selection."""
        if self._pressed is not None:
            self._pressed = self._drag = None
            self._editor.preview(lambda draft: draft)
        elif self.tool != SELECT:
            self.choose(SELECT)
        else:
            self._editor.apply(lambda draft: draft.picking([]))

    def finish_polygon(self) -> None:
        if len(self._corners) > 2:
            self._editor.apply(partial(edits.added, kind="Polygon", points=self._corners))
            self.choose(SELECT)

    def show(self, box: tuple[float, float, float, float]) -> View:
        is_first, self.view = self.view is None, (self.view or View(box)).resized(box)
        if is_first:
            self.fit()
        flags = imgui.WindowFlags_.no_background | imgui.WindowFlags_.no_bring_to_front_on_focus
        imgui.push_style_var(imgui.StyleVar_.window_padding, (0, 0))
        with widgets.panel("canvas", box, flags | imgui.WindowFlags_.no_scrollbar):
            imgui.pop_style_var()
            imgui.invisible_button("board", tuple(self.view.size), imgui.ButtonFlags_.mouse_button_mask_)
            self._listen(self.view)
            self._draw(self.view)
        return self.view

    def _listen(self, view: View) -> None:
        io = imgui.get_io()
        if not imgui.is_mouse_pos_valid():
            return
        place, is_hovered = np.array([*io.mouse_pos]), imgui.is_item_hovered()
        self.pointer = view.on_board(place)
        if is_hovered and io.mouse_wheel:
            self.view = view.zoomed(io.mouse_wheel, place)
        elif imgui.is_item_active() and (imgui.is_mouse_down(1) or imgui.is_mouse_down(2)):
            self.view = view.panned(np.array([*io.mouse_delta]))
        if is_hovered and imgui.is_mouse_clicked(0):
            self._pressed, self._has_moved, self._on_a_click = self.pointer, False, None
            self._drag = self._press(view) if self.tool == SELECT else self._begin_adding(view)
        elif self._pressed is not None:
            self._has_moved |= math.dist(self._pressed, self.pointer) * view.zoom > _LEAST_DRAG
            is_released = not imgui.is_mouse_down(0)
            if self._drag and self._has_moved and (any(io.mouse_delta) or is_released):
                self._editor.preview(self._drag(self.pointer, self._snap(view, self.tool == SELECT)))
            if is_released:
                self._release(view, self._pressed)

    def _snap(self, view: View, moves_the_picked: bool = False) -> Snap:
        draft, grid = self._editor.file.settled, GRIDS[self.grid] * (not imgui.get_io().key_ctrl)
        return Snap(draft, draft.picks * moves_the_picked, grid or _FREE_GRID, _PULL / view.zoom * bool(grid))

    def _press(self, view: View) -> Drag | None:
        draft, start = self._editor.draft, self.pointer
        if handle := self._handle_at(view):
            return lambda point, snap: handle.drag(point + handle.place - start, snap)
        if not (copy := self._under_the_pointer(view)):
            self._editor.apply(lambda draft: draft.picking(draft.picks * imgui.get_io().key_shift))
            return None
        is_one = imgui.is_mouse_double_clicked(0) or imgui.get_io().key_alt or copy in draft.picks
        pick = copy if is_one and len(draft.piece(copy).poses) > 1 else copy.whole
        if imgui.get_io().key_shift:
            self._editor.apply(lambda draft: toggled(draft, pick))
        elif pick in draft.picks:
            self._on_a_click = pick
            if not draft.picks[1:] and (there := picks_at(draft, start, _REACH / view.zoom))[1:]:
                self._on_a_click = there[(there.index(copy) + 1) % len(there)].whole
        else:
            self._editor.apply(lambda draft: draft.picking([pick]))
        if pick not in (draft := self._editor.draft).picks:
            return None
        marks = np.vstack([edits.pivot_of(draft), draft.picked_bounds])
        return lambda point, snap: partial(edits.moved, by=snap.shift(marks, point - start))

    def _under_the_pointer(self, view: View) -> Pick | None:
        """Shift adds to the selection, and so looks past what is in it."""
        draft = self._editor.draft
        return pick_at(
            draft.picking([]) if imgui.get_io().key_shift else draft, self.pointer, _REACH / view.zoom
        )

    def _begin_adding(self, view: View) -> Drag | None:
        start, kind = self._snap(view).point(self.pointer), self.tool
        if kind != "Polygon":
            return lambda point, snap: partial(edits.added, kind=kind, points=[start, snap.point(point)])
        is_at_an_end = (
            math.dist(each, self.pointer) * view.zoom < 2 * _REACH
            for each in self._corners[:1] + self._corners[-1:]
        )
        if any(is_at_an_end):
            self.finish_polygon()
        else:
            self._corners.append(start)
        self._pressed = None
        return None

    def _release(self, view: View, start: Floats) -> None:
        drag, self._drag, self._pressed = self._drag, None, None
        if drag and self.tool != SELECT:
            if not self._has_moved:
                self._editor.apply(drag(start, self._snap(view)))
            self.choose(SELECT)
        elif not drag and self._has_moved:
            inside = picks_in(self._editor.draft, np.array([start, self.pointer]))
            self._editor.apply(
                lambda draft: draft.picking([*(p for p in draft.picks if p.whole not in inside), *inside])
            )
        elif (pick := self._on_a_click) and not self._has_moved:
            self._editor.apply(lambda draft: draft.picking([pick]))

    def _handle_at(self, view: View) -> Handle | None:
        near = (
            each
            for each in self.handles(view)
            if math.dist(each.place, self.pointer) * view.zoom <= _REACH + 1
        )
        return next(near, None)

    def handles(self, view: View) -> Iterator[Handle]:
        if not (draft := self._editor.draft).picks or self.tool != SELECT:
            return
        pivot, knob = (
            edits.pivot_of(draft),
            np.array([draft.picked_bounds[:, 0].mean(), draft.picked_bounds[1, 1]]),
        )
        knob[1] += _KNOB / view.zoom
        yield Handle(
            knob, lambda point, _: partial(edits.turned, angle=self._angle(knob - pivot, point - pivot)), True
        )
        if draft.picks[1:]:
            return
        piece, pose = draft.piece(draft.picks[0]), edits.pose_of(draft, draft.picks[0])
        corners = pose.on_board(edits.corners_of(piece))
        for index, corner in enumerate(corners if len(corners) <= _MOST_CORNERS else ()):
            yield Handle(
                corner, partial(_to_a_point, partial(edits.corner_moved, index=index), corner, 0), True
            )
        bounds = extremes_of(piece.shape)
        middle, half = bounds.mean(axis=0), np.ptp(bounds, axis=0) / 2
        # They stand clear of a polygon's corners, and of a small piece, which they would cover.
        room = np.where((half * view.zoom < 3 * _REACH) | bool(len(corners)), 2 * _REACH / view.zoom, 0)
        for x, y in _SIDES:
            edge, place = pose.on_board(middle + np.array([half, half + room]) * (x, y))
            yield Handle(place, partial(_to_a_point, partial(edits.resized, side=(x, y)), edge, place - edge))

    def _angle(self, start: Floats, end: Floats) -> float:
        step = _TURN if GRIDS[self.grid] and not imgui.get_io().key_ctrl else _TURN / 50
        return step * round(float(np.angle(complex(*end) / complex(*start))) / step)

    def _draw(self, view: View) -> None:
        draft, faults = self._editor.draft, self._editor.faults
        self._draw_grid(view)
        is_idle = imgui.is_item_hovered() and self.tool == SELECT and self._pressed is None
        if is_idle and (under := self._under_the_pointer(view)):
            _outline(view, draft.outlines_of(under.whole), _PICKED, 1)
            told = [each.message for each in faults if blamed(draft, each) == under.whole]
            widgets.tip("\n".join(told))
        for fault in sorted(faults, key=lambda fault: fault.fatal):
            if pick := blamed(draft, fault):
                self._draw_fault(view, draft.outlines_of(pick), fault)
        for pick in draft.picks:
            _outline(view, draft.outlines_of(pick), _PICKED, 2)
        for piece in (each for each in draft.parts.values() if each.spec and each.spec.is_ramp):
            self._draw_slope(view, draft, piece.pick)
        paint = imgui.get_window_draw_list()
        for handle in self.handles(view):
            x, y = view.on_screen(handle.place).tolist()
            for size, color in ((_HANDLE + 1.5, _SHADOW), (_HANDLE, DOUBTFUL if handle.is_round else TEXT)):
                paint.add_rect_filled(
                    (x - size, y - size), (x + size, y + size), _ink(color), size * handle.is_round
                )
        if self._corners:
            _line(view, np.array([*self._corners, self._snap(view).point(self.pointer)]), _PICKED, 2)
        if self._pressed is not None and not self._drag:
            _outline(view, [shapely.box(*self._pressed, *self.pointer)], _PICKED, 1)

    def _draw_grid(self, view: View) -> None:
        """Every line that has room, and darker each tenth. The numbers are in millimetres."""
        paint, (left, top, right, bottom) = imgui.get_window_draw_list(), view.box
        step = 10 ** max(0, math.ceil(math.log10(_FINEST_GRID / view.zoom / MM)))
        low, high = np.sort(view.on_board(np.reshape(view.box, (2, 2))) / MM / step, axis=0)
        for axis in (0, 1):
            for count in range(math.ceil(low[axis]), math.floor(high[axis]) + 1):
                at = float(view.on_screen([count * step * MM] * 2)[axis])
                ends = ((left, at), (right, at)) if axis else ((at, top), (at, bottom))
                paint.add_line(*ends, _ink((0, 0, 0, 0.07 if count % 10 else 0.2 if count else 0.4)))
                if count % 5 == 0:
                    paint.add_text((ends[0][0] + 3, ends[0][1] + 1), _ink(TEXT), str(count * step))

    def _draw_fault(self, view: View, outlines: Sequence[Outline], fault: Fault) -> None:
        color, paint = (0.9, 0.1, 0.1, 1.0) if fault.fatal else DOUBTFUL, imgui.get_window_draw_list()
        _outline(view, outlines, color, 4)
        x, y = view.on_screen(outlines[0].bounds[2:]).tolist()
        paint.add_circle_filled((x + 12, y - 12), 9, _ink(color))
        paint.add_text((x + 9.5, y - 20), _ink(TEXT if fault.fatal else _SHADOW), "!")

    def _draw_slope(self, view: View, draft: Draft, pick: Pick) -> None:
        """An arrow points uphill."""
        piece = draft.piece(pick)
        assert piece.spec
        bounds, way = extremes_of(piece.shape), np.sign(np.diff(piece.spec.thickness))
        arrow = np.array([(-1, -0.6), (0, 0.6), (1, -0.6)]) * (1, *way) * np.ptp(bounds, axis=0).min() / 5
        for pose in piece.poses.values():
            _line(view, pose.on_board(bounds.mean(axis=0) + arrow), _SHADOW, 2)


def _to_a_point(
    edit: Callable[..., Draft], start: Floats, offset: Floats | float, point: Floats, snap: Snap
) -> Edit:
    return partial(edit, to=start + snap.shift(start[None], point - offset - start))


def toggled(draft: Draft, pick: Pick) -> Draft:
    """In or out of the selection, which never has both a repeat and a copy of it."""
    others = [each for each in draft.picks if each != pick and each.whole != pick and each != pick.whole]
    return draft.picking(others + [pick] * (pick not in draft.picks))


def blamed(draft: Draft, fault: Fault) -> Pick | None:
    pick = Pick(fault.launch_zone, True) if fault.launch_zone else Pick(fault.part)
    return pick if pick in draft.pieces else None


def _ink(color: Color) -> int:
    return imgui.color_convert_float4_to_u32(color)


def _line(view: View, points: Floats, color: Color, width: float) -> None:
    imgui.get_window_draw_list().add_polyline(
        view.on_screen(points).tolist(), _ink(color), thickness=width, flags=0
    )


def _outline(view: View, outlines: Sequence[Outline], color: Color, width: float) -> None:
    for ring in shapely.get_rings(shapely.get_parts(shapely.simplify(outlines, 0.3 / view.zoom))):
        _line(view, shapely.get_coordinates(ring), color, width)
