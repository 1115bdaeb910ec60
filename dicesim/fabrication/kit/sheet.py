"""A kit as one SVG sheet for a cutting machine, with every copy of every piece."""

from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np
import shapely

from dicesim.board.embedded import EmbeddedBoard
from dicesim.core.arrays import Floats
from dicesim.core.errors import InputError
from dicesim.core.units import MM, length_text
from dicesim.fabrication.kit.contents import Kit, material_text, size_text
from dicesim.fabrication.kit.drawing import paint_piece, plain_color
from dicesim.fabrication.kit.marks import Marks
from dicesim.fabrication.kit.packing import pack
from dicesim.fabrication.kit.sharing import KitPiece
from dicesim.fabrication.kit.sheet_import import digest_of
from dicesim.fabrication.kit.svg_pen import SvgPen, path_text
from dicesim.fabrication.right_to_left import set_apart
from dicesim.fabrication.sheet_details import SheetDetails
from dicesim.fabrication.svg.document import CUT_LINE, DETAILS, INKSCAPE, SVG
from dicesim.fabrication.svg.transforms import translation

WIDEST_KERF = 2 * MM
_MARGIN, _LEAST_WIDTH = 10 * MM, 580 * MM
_GAP, _CAPTION, _HEADING = 4 * MM, 5 * MM, 12 * MM
_NARROWEST = 12 * MM


def check_kerf(kerf: float) -> None:
    if not 0 <= kerf <= WIDEST_KERF:
        raise InputError(
            f"a kerf of {kerf / MM:g} mm is out of range. Give from 0 to {length_text(WIDEST_KERF)}."
        )


def kit_sheet(kit: Kit, kerf: float) -> str:
    """The red lines are half the `kerf` outside each piece, so that what is left has its true size."""
    width = max(_LEAST_WIDTH, *(min(_room_for(piece)) for piece in kit.to_cut))
    boards = tuple(EmbeddedBoard.of(each.board) for each in kit.boards)
    root = Element("svg", {"xmlns": SVG, "xmlns:inkscape": INKSCAPE})
    pieces, notes = (
        SubElement(root, "g", {"inkscape:groupmode": "layer", "inkscape:label": label, "id": label})
        for label in ("pieces", "notes")
    )
    by_material, pen, y = defaultdict[str, list[KitPiece]](list), SvgPen(notes), -_MARGIN
    for piece in kit.to_cut:
        by_material[material_text(piece)].append(piece)
    for material, of_material in by_material.items():
        pen.text(_MARGIN, y - 6 * MM, 6 * MM, f"From {material}")
        y = _add_pieces(SvgPen(pieces, pen.names), kit, of_material, y - _HEADING, width, kerf) - _MARGIN
    for line in _last_lines(kit, kerf):
        y -= 6 * MM
        pen.text(_MARGIN, y, 3.5 * MM, line)
    y -= 6 * MM
    pen.stroke(
        shapely.LineString(np.array([(0, 1), (0, 0), (100, 0), (100, 1)]) * MM + (_MARGIN, y)), 0.3 * MM
    )
    pen.text(_MARGIN + 103 * MM, y, 3.5 * MM, "100 mm")
    wide_mm, deep_mm = (f"{length / MM:.0f}" for length in (width + 2 * _MARGIN, _MARGIN - y))
    root.attrib |= {"width": f"{wide_mm}mm", "height": f"{deep_mm}mm", "viewBox": f"0 0 {wide_mm} {deep_mm}"}
    details = SheetDetails(name=kit.name, tables={}, boards=boards, drawn=digest_of(root))
    root.set(DETAILS, details.model_dump_json())
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _add_pieces(
    pen: SvgPen, kit: Kit, pieces: list[KitPiece], top: float, width: float, kerf: float
) -> float:
    """Every copy of each. Gives the y under them."""
    copies = [(piece, copy < piece.printed) for piece in pieces for copy in range(piece.count)]
    sizes = [_room_for(piece) for piece, _ in copies]
    [page] = pack(sizes, (width, sum(map(max, sizes))))
    matrices = [
        translation(_MARGIN, top) @ page.spots[index].to_page(size) for index, size in enumerate(sizes)
    ]
    for (piece, is_printed), matrix in zip(copies, matrices, strict=True):
        _add_piece(pen, matrix, piece, kit.marks[piece] if is_printed else None, kerf)
    return float(min(matrix[1, 2] for matrix in matrices))


def _room_for(piece: KitPiece) -> tuple[float, float]:
    width, depth = piece.shape.bounds[2:]
    return max(width, _NARROWEST) + _GAP, depth + _GAP + _CAPTION


def _add_piece(pen: SvgPen, matrix: Floats, piece: KitPiece, marks: Marks | None, kerf: float) -> None:
    """As one group, so that it moves together. A plain copy has no `marks`."""
    shape = piece.shape
    with pen.transformed(matrix @ translation(_GAP / 2, _GAP / 2)):
        if marks is None:
            pen.fill(shape, plain_color(piece))
        else:
            paint_piece(pen, piece, marks)
        room = int(max(shape.bounds[2], _NARROWEST) / (1.8 * MM))
        words = f"{piece.label} {set_apart(piece.name)}" if len(piece.name) + 3 <= room else piece.label
        pen.text(0, shape.bounds[3] + kerf + 1 * MM, 2.8 * MM, words)
        line = path_text(shape.buffer(kerf / 2, join_style="mitre", mitre_limit=2) if kerf else shape)
        pen.add("path", {"d": line, "fill": "none", "inkscape:label": f"cut {piece.label}"} | CUT_LINE)


def _last_lines(kit: Kit, kerf: float) -> list[str]:
    dowels = [
        f"{piece.label} {set_apart(piece.name)}: {piece.count} of {material_text(piece)}, {size_text(piece)}."
        for piece in kit.pieces
        if piece.cut.form == "dowel"
    ]
    allowance = f", which allow for a kerf of {length_text(kerf)}" if kerf else ""
    return [
        *dowels,
        f"{set_apart(kit.name)}: cut on the red lines{allowance}.",
        "The PDF has the steps, by the same letters.",
    ]
