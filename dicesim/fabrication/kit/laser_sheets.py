"""A kit as SVG sheets for a cutting machine, with every copy of every piece."""

import base64
import io
import itertools
import math
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement

import numpy as np
import shapely
from PIL import Image

from dicesim.core.arrays import Floats
from dicesim.core.errors import InputError, quoted
from dicesim.core.units import MM, Setting, length_text
from dicesim.fabrication.drawings.drawn import SheetDetails, sheet_digest
from dicesim.fabrication.kit.contents import NO_MARKS, Kit, KitPiece, material_text, size_text
from dicesim.fabrication.kit.drawing import BLACK, Align, lines_of, paint_piece, paint_words, plain_color
from dicesim.fabrication.kit.packing import Page, Size, pack
from dicesim.fabrication.right_to_left import set_apart
from dicesim.fabrication.svg.document import CUT_LINE, DETAILS, new_sheet, sheet_text
from dicesim.fabrication.svg.transforms import apply, apply_to_area, rotation, translation
from dicesim.model import Board, palette
from dicesim.model.board_file.document import without_comments
from dicesim.model.board_file.fields import is_image_name
from dicesim.model.board_file.reading import EmbeddedBoard
from dicesim.model.palette import Color
from dicesim.model.parts import Outline

# Each sheet has the end of its file's name in this attribute, by which a later export knows it.
SHEET_NAME = "data-sheet"
_WIDEST_KERF, _SMALLEST_BED, _LARGEST_BED = 2 * MM, 50 * MM, 10.0
_MARGIN, _LEAST_WIDTH = 10 * MM, 580 * MM
# Each piece has half the gap on every side, which is also the margin of a bed.
_GAP, _CAPTION, _HEADING = 4 * MM, 4 * MM, 12 * MM
_NARROWEST = 12 * MM
_NOTE, _LINE, _NOTE_LETTERS = 3 * MM, 5 * MM, 90
# A score nearer than this to a cut would only follow it.
_BESIDE_A_CUT = 0.05 * MM
_MOST_NAMED = 8

_SCORE_LINE = CUT_LINE | {"stroke": "#0000ff"}
# The darker colour that print gets in place of one that is too near to a line's.
_STAND_INS = {CUT_LINE["stroke"]: "#a00000", _SCORE_LINE["stroke"]: "#0000a0"}
_TO_PAGE = np.diag([1 / MM, -1 / MM, 1])


def check_machine(kerf: float, bed: Size | None) -> None:
    if not 0 <= kerf <= _WIDEST_KERF:
        fix = f"Give from 0 to {length_text(_WIDEST_KERF)}."
        raise InputError(f"a kerf of {kerf / MM:g} mm is out of range. {fix}")
    if bed is not None and not (len(bed) == 2 and all(_SMALLEST_BED <= side <= _LARGEST_BED for side in bed)):
        sides = f"from {length_text(_SMALLEST_BED)} to {_LARGEST_BED:g} m"
        raise InputError(f"a bed of {_sides_text(bed)} is out of range. Give two sides, each {sides}.")


class _Copy(NamedTuple):
    piece: KitPiece
    is_printed: bool
    size: Size  # of its room, with the kerf, the gap and any caption
    to_room: Floats  # (3, 3)
    has_caption: bool


def kit_sheets(kit: Kit, kerf: float, bed: Size | None) -> dict[str, str]:
    """By the end of each one's name. With a `bed`, each is of that size and of one material."""
    if not kit.to_cut:
        raise InputError(f"{kit.name}: it has nothing to cut from a sheet. Export a .pdf or an .stl.")
    by_material = defaultdict[str, list[_Copy]](list)
    rooms = {piece: _room_for(piece, kerf, bed or (math.inf, math.inf)) for piece in kit.to_cut}
    for piece, room in rooms.items():
        if room:
            copies = [_Copy(piece, number < piece.printed, *room) for number in range(piece.count)]
            by_material[material_text(piece)] += copies
    if not bed:
        return {"": _whole_sheet(kit, kerf, by_material)}
    if too_large := [piece for piece, room in rooms.items() if not room]:
        raise _too_large(kit, too_large, kerf, bed)

    pages = [
        (material, copies, page)
        for material, copies in by_material.items()
        for page in pack([copy.size for copy in copies], bed)
    ]
    sheets = {}
    for number, (material, copies, page) in enumerate(pages, start=1):
        sheet = _Sheet(kit, kerf)
        sheet.add_pieces(copies, page, np.eye(3))
        sheet.add_notes(page, f"Sheet {number} of {len(pages)}, from {material}.", with_dowels=number == 1)
        words = "-".join(re.findall(r"[\w.]+", material.replace(" mm", "mm")))[:40]
        name = f"-{number:0{len(str(len(pages)))}}-of-{len(pages)}-{words}"
        sheets[name] = sheet.text(bed, name)
    return sheets


def _whole_sheet(kit: Kit, kerf: float, by_material: dict[str, list[_Copy]]) -> str:
    sheet, y = _Sheet(kit, kerf), -_MARGIN
    width = max(_LEAST_WIDTH, *(min(copy.size) for copies in by_material.values() for copy in copies))
    for material, copies in by_material.items():
        sheet.pen.text(_MARGIN, y - 6 * MM, 6 * MM, f"From {material}")
        sizes = [copy.size for copy in copies]
        [page] = pack(sizes, (width, sum(map(max, sizes))))
        sheet.add_pieces(copies, page, translation(_MARGIN, y - _HEADING))
        y += min(spot.to_page(sizes[index])[1, 2] for index, spot in page.spots.items()) - _HEADING - _MARGIN
    lines = sheet.notes(with_dowels=True)
    y -= (len(lines) + 1) * _LINE
    sheet.write_notes(lines, translation(_MARGIN, y))
    return sheet.text((round(width + 2 * _MARGIN, 3), round(_MARGIN - y, 3)), "")


def _room_for(piece: KitPiece, kerf: float, bed: Size) -> tuple[Size, Floats, bool] | None:
    """A piece gives up its caption if that makes it fit, and failing that it lies at a slant."""
    corners = shapely.get_coordinates(_kerfed(piece.shape, kerf).convex_hull)
    for degrees, has_caption in ((0, True), *((each, False) for each in range(180))):
        turned = apply(turn := rotation(math.radians(degrees)), corners)
        width, depth = (np.ptp(turned, axis=0) + _GAP).tolist()
        if has_caption:
            width, depth = max(width, _NARROWEST + _GAP), depth + _CAPTION
        if np.all(np.sort([width, depth]) <= np.sort(bed) + 1e-10):
            return (width, depth), translation(*_GAP / 2 - turned.min(axis=0)) @ turn, has_caption
    return None


def _kerfed(shape: shapely.Geometry, kerf: float) -> shapely.Geometry:
    """Half the `kerf` larger all round, so that what the machine leaves has its true size."""
    return shape.buffer(kerf / 2, join_style="mitre", mitre_limit=2) if kerf else shape


def _too_large(kit: Kit, pieces: Sequence[KitPiece], kerf: float, bed: Size) -> InputError:
    named = [f"{each.label} {quoted(each.name)} is {_sides_text(each.shape.bounds[2:])}" for each in pieces]
    if len(named) > _MOST_NAMED:
        named[_MOST_NAMED:] = [f"and so on for {len(named) - _MOST_NAMED} more"]
    return InputError(
        f"{kit.name}: too large for a bed of {_sides_text(bed)}: {'; '.join(named)}. "
        f"A piece needs {length_text((_GAP + kerf) / 2)} clear all round. "
        "Give a larger bed, make the part smaller, or print the .pdf, which splits large pieces."
    )


def _sides_text(sides: Sequence[float]) -> str:
    return " by ".join(f"{round(side / MM, 2):g}" for side in sides) + " mm"


class _Sheet:
    """Its layers are in the order of work. Only those of scores and cuts have strokes."""

    def __init__(self, kit: Kit, kerf: float) -> None:
        self._kit, self._kerf = kit, kerf
        self._root, prints, self._scores, self._cuts = new_sheet("print", "score", "cut")
        self.pen = _SvgPen(prints)

    def add_pieces(self, copies: Sequence[_Copy], page: Page, to_sheet: Floats) -> None:
        for index, spot in sorted(page.spots.items()):
            copy = copies[index]
            self._add_piece(copy, to_sheet @ spot.to_page(copy.size) @ copy.to_room)

    def _add_piece(self, copy: _Copy, to_sheet: Floats) -> None:
        pen, piece, shape = self.pen, copy.piece, copy.piece.shape
        marks = self._kit.marks[piece] if copy.is_printed else NO_MARKS
        if any(piece.cut.of is board.setting_out.stencil for board in self._kit.boards):
            shape -= shapely.union_all(marks.dashed)
        with pen.transformed(to_sheet):
            if copy.is_printed:
                paint_piece(pen, piece)
                paint_words(pen, piece, marks)
            else:
                pen.fill(shape, plain_color(piece))
            if copy.has_caption:
                room = int(max(shape.bounds[2], _NARROWEST) / (1.8 * MM))
                name = f" {set_apart(piece.name)}" * (len(piece.name) + 3 <= room)
                pen.text(0, shape.bounds[3] + self._kerf + 1 * MM, 2.8 * MM, piece.label + name)

        def add(layer: Element, lines: shapely.Geometry, look: dict[str, str]) -> None:
            label = {"inkscape:label": f"{layer.get('id')} {piece.label}"}
            path = _path_text(apply_to_area(to_sheet, lines))
            SubElement(layer, "path", {"d": path, "fill": "none"} | look | label)

        lines = shapely.union_all([*marks.lines, *(each.boundary for each in marks.dashed)])
        if scores := lines & shape.buffer(-_BESIDE_A_CUT):
            add(self._scores, scores, _SCORE_LINE)
        # A piece drops once its outline is cut, so whatever is inside a line comes before it.
        rings = shapely.polygons(shapely.get_rings(shapely.get_parts(_kerfed(shape, self._kerf))))
        for ring in sorted(rings, key=shapely.area):
            add(self._cuts, ring, CUT_LINE)

    def notes(self, with_dowels: bool) -> list[str]:
        dowels = [
            f"{each.label} {set_apart(each.name)}: {each.count} of {material_text(each)}, {size_text(each)}."
            for each in self._kit.pieces
            if with_dowels and each.cut.form == "dowel"
        ]
        allowance = f", which allow for a kerf of {length_text(self._kerf)}" if self._kerf else ""
        others = [*self._kit.to_print, *self._kit.dice] if with_dowels else []
        stickers = "the stickers, and " * self._kit.has_stickers
        return [
            f"{set_apart(self._kit.name)}: the PDF has {stickers}the steps, by the same letters.",
            f"Score the blue lines. Cut the red ones{allowance}.",
            *dowels,
            *(line for each in others for line in textwrap.wrap(each, _NOTE_LETTERS)),
        ]

    def add_notes(self, page: Page, heading: str, with_dowels: bool) -> None:
        """If the pieces have left room for them."""
        lines = [heading, *self.notes(with_dowels)]
        size = max(120 * MM, 0.65 * _NOTE * max(map(len, lines))), (len(lines) + 1) * _LINE + _GAP
        if page.add(-1, size):
            self.write_notes(lines, page.spots[-1].to_page(size) @ translation(_GAP / 2, _GAP / 2))

    def write_notes(self, lines: Sequence[str], to_sheet: Floats) -> None:
        """Over a scale bar, which is at the origin."""
        with self.pen.transformed(to_sheet):
            for number, line in enumerate(reversed(lines), start=1):
                self.pen.text(0, number * _LINE, _NOTE, line)
            self.pen.stroke(shapely.LineString(np.array([(0, 1), (0, 0), (100, 0), (100, 1)]) * MM), 0.3 * MM)
            self.pen.text(102 * MM, 0, _NOTE, "100 mm")

    def text(self, size: Size, name: str) -> str:
        root, (wide, deep) = self._root, (f"{side / MM:g}" for side in size)
        boards = tuple(_carried(each.board) for each in self._kit.boards)
        details = SheetDetails(name=self._kit.name, tables={}, boards=boards, drawn=sheet_digest(root))
        return sheet_text(root, wide, deep, {SHEET_NAME: name, DETAILS: details.model_dump_json()})


def _carried(board: Board) -> EmbeddedBoard:
    """With no comments or paths, as the sheet shows none. A file that a setting names keeps its name."""
    files: dict[str, Setting] = {}
    for key, value in board.params.items():
        if isinstance(value, str) and key.endswith((".image", ".mesh")):
            files[key] = PurePath(value).name
        elif isinstance(value, list) and key.endswith(".symbols"):
            files[key] = [PurePath(str(each)).name if is_image_name(str(each)) else each for each in value]
    source = without_comments(board.source)
    if board.path:
        source = re.sub(f"(?<=['\"]){re.escape(board.path.absolute().parent.as_posix())}/", "", source)
    return EmbeddedBoard.of(replace(board, source=source, params={**board.params, **files}))


def _path_text(geometry: shapely.Geometry) -> str:
    return " ".join(
        "M" + " ".join(f"{x / MM:z.4f},{-y / MM:z.4f}" for x, y in points.tolist()) + "Z" * is_closed
        for points, is_closed in lines_of(geometry)
    )


class _SvgPen:
    """It writes the print of a sheet, in millimetres. All that shows is below a y of 0.

    A machine takes any stroke for a line to follow, and tells its jobs apart by colour. So this pen only
    fills, and never in a colour like that of a cut or a score.
    """

    def __init__(self, parent: Element) -> None:
        self._parent, self._names = parent, itertools.count(1)

    @contextmanager
    def _grouped(self, attributes: dict[str, str]) -> Iterator[None]:
        outer, self._parent = self._parent, SubElement(self._parent, "g", attributes)
        yield
        self._parent = outer

    def transformed(self, matrix: Floats) -> AbstractContextManager[None]:
        numbers = (_TO_PAGE @ matrix @ np.linalg.inv(_TO_PAGE))[:2].T.ravel()
        text = " ".join(f"{each:z.9g}" for each in numbers.round(9))
        return self._grouped({"transform": f"matrix({text})"})

    def clipped(self, outline: Outline) -> AbstractContextManager[None]:
        name = f"clip{next(self._names)}"
        clip = SubElement(self._parent, "clipPath", {"id": name})
        SubElement(clip, "path", {"d": _path_text(outline), "clip-rule": "evenodd"})
        return self._grouped({"clip-path": f"url(#{name})"})

    def fill(self, outline: Outline, color: Color) -> None:
        code = palette.code(color)
        for line, stand_in in _STAND_INS.items():
            if math.dist(color, palette.rgb(line)) < math.dist(palette.rgb(stand_in), palette.rgb(line)):
                code = stand_in
        SubElement(self._parent, "path", {"d": _path_text(outline), "fill": code, "fill-rule": "evenodd"})

    def stroke(self, lines: shapely.Geometry, width: float, color: Color = BLACK) -> None:
        edges = lines.boundary if lines.area else lines
        self.fill(edges.buffer(width / 2, cap_style="flat", join_style="mitre"), color)

    def text(
        self, x: float, y: float, size: float, text: str, color: Color = BLACK, align: Align = "start"
    ) -> None:
        place = {"x": f"{x / MM:z.2f}", "y": f"{-y / MM:z.2f}", "text-anchor": align}
        font = {"font-size": f"{size / MM:.2f}", "font-family": "DejaVu Sans, sans-serif"}
        SubElement(self._parent, "text", place | font | {"fill": palette.code(color)}).text = text

    def image(self, image: Image.Image, bounds: Sequence[float]) -> None:
        file, (left, near, right, far) = io.BytesIO(), (each / MM for each in bounds)
        image.save(file, "JPEG", quality=90)
        box = {"x": left, "y": -far, "width": right - left, "height": far - near}
        link = {"href": f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"}
        place = {name: f"{each:z.4f}" for name, each in box.items()}
        SubElement(self._parent, "image", place | {"preserveAspectRatio": "none"} | link)
