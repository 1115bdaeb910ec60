"""The pages that have the pieces on them, at full size."""

from collections.abc import Sequence

import numpy as np
import shapely

from dicesim.core.units import MM
from dicesim.fabrication.kit.contents import Kit, material_text
from dicesim.fabrication.kit.drawing import BLACK, HAIRLINE, WHITE, ink_of, paint_piece, paint_words
from dicesim.fabrication.kit.marks import Marks
from dicesim.fabrication.kit.packing import Spot
from dicesim.fabrication.kit.sharing import KitPiece
from dicesim.fabrication.pdf.pen import FOOT, GREY, POINT, PdfPen, fitted, width_of
from dicesim.fabrication.pdf.tiles import GAP, OVERLAP, Tile
from dicesim.fabrication.right_to_left import set_apart
from dicesim.fabrication.svg.transforms import translation

_SIZE = 7 * POINT
_CUT = 2 * HAIRLINE


def draw_pieces(pen: PdfPen, kit: Kit, tiles: Sequence[tuple[Tile, Spot]]) -> None:
    for tile, spot in tiles:
        (wide, deep), (left, near, _, _) = np.subtract(tile.size, GAP).tolist(), tile.bounds
        with pen.transformed(spot.to_page((wide, deep)) @ translation(-left, -near)):
            _draw_tile(pen, tile, kit.marks[tile.piece], wide)
    _draw_scale_bar(pen)


def _draw_tile(pen: PdfPen, tile: Tile, marks: Marks, wide: float) -> None:
    piece, (left, near, right, far) = tile.piece, tile.bounds
    with pen.clipped(shapely.box(*tile.bounds).buffer(_CUT / 2, join_style="mitre")):
        paint_piece(pen, piece, shapely.box(*tile.bounds).buffer(1 * MM))
        _draw_marks(pen, piece, marks.within(shapely.box(*tile.bounds)))
        pen.stroke(piece.shape, _CUT)
    joins = (
        [(right - OVERLAP, near), (right - OVERLAP, far)],
        [(left, near + OVERLAP), (right, near + OVERLAP)],
    )
    for ends, has_join in zip(joins, tile.joins, strict=True):
        if has_join:
            # It lies just inside the overlap, where the next tile hides it.
            line = shapely.LineString(np.add(ends, (_CUT / 2, -_CUT / 2))) & piece.shape
            pen.stroke(line, _CUT, WHITE)
            pen.stroke(line, _CUT, BLACK, dash=0.4 * MM)
    _draw_caption(pen, tile, wide)


def _draw_marks(pen: PdfPen, piece: KitPiece, marks: Marks) -> None:
    with pen.clipped(piece.shape):
        pen.stroke(shapely.MultiLineString(marks.lines), 2.5 * HAIRLINE, ink_of(piece))
        pen.stroke(dashed := shapely.GeometryCollection(marks.dashed), 4 * HAIRLINE, WHITE)
        pen.stroke(dashed, 2 * HAIRLINE, BLACK, dash=1.2 * MM)
    paint_words(pen, piece, marks)


def _draw_caption(pen: PdfPen, tile: Tile, wide: float) -> None:
    """The fullest that fits over it."""
    piece, (left, _, _, far) = tile.piece, tile.bounds
    pen.text(left, far + 1.2 * MM, _SIZE, piece.label, is_bold=True)
    x = left + width_of(f"{piece.label} ", _SIZE, is_bold=True)
    count = f"cut {piece.count}{' in all' * (piece.printed > 1)}" * (piece.count > max(1, piece.printed))
    wordings = (
        [set_apart(piece.name), tile.place, material_text(piece), count],
        [set_apart(piece.name), tile.place, count],
        [tile.place, count],
    )
    texts = ["; ".join(filter(None, each)) for each in wordings]
    words = next((each for each in texts if width_of(each, _SIZE) <= left + wide - x), texts[-1])
    pen.text(x, far + 1.2 * MM, _SIZE, fitted(words, _SIZE, left + wide - x))


def _draw_scale_bar(pen: PdfPen) -> None:
    y = -pen.height - FOOT + 1 * MM
    pen.stroke(shapely.box(0, y, 100 * MM, y + 1.5 * MM), HAIRLINE)
    for tenth in range(0, 10, 2):
        pen.fill(shapely.box(tenth * 10 * MM, y, (tenth + 1) * 10 * MM, y + 1.5 * MM), BLACK)
    pen.text(102 * MM, y, 7.5 * POINT, "100 mm", GREY)
