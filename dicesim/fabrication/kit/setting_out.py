"""The pieces that put a board in its place: the launch zone, the gauge for the gap, and a stencil."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import shapely

from dicesim.board import Board, Part, Top, palette
from dicesim.board.outlines import rect, tidy
from dicesim.board.parts import MATERIALS
from dicesim.core.units import MM
from dicesim.fabrication.pieces import Piece, caption_place

_GAUGE_WIDTH, _SHORTEST_GAUGE = 20 * MM, 5 * MM
_TICK, _STENCIL_MARGIN = 6 * MM, 10 * MM
# So many pieces on the table can be placed with a ruler.
_MOST_MEASURED = 4
# Pale, to save ink.
_LAUNCH_ZONE, _GAUGE, _STENCIL = map(palette.rgb, ("#f3dfe0", "#eef0f4", "white"))


class SettingOut(NamedTuple):
    launch_zone: Piece
    gauge: Piece | None
    stencil: Piece | None  # of paper, with a hole for each piece that stands on the table

    @classmethod
    def of(cls, board: Board, pieces: Sequence[Piece], thickness: float) -> Self:
        gap, card, gauge, stencil = gap_of(board), MATERIALS["card"], None, None
        if gap >= _SHORTEST_GAUGE:
            strip = rect(_GAUGE_WIDTH, gap, y=board.launch_zone.outline.bounds[3] + gap / 2)
            gauge = _piece_of(Part("gauge for the gap", strip, 0, Top(thickness), card), "GAP", _GAUGE)
        loose = on_the_bare_table(pieces)
        if len(loose) > _MOST_MEASURED or not all(_is_easily_placed(each.outline) for each in loose):
            around = shapely.box(*shapely.total_bounds([each.outline for each in loose]))
            sheet = shapely.envelope(around | shapely.Point(0, around.bounds[1])).buffer(
                _STENCIL_MARGIN, join_style="mitre"
            )
            stencil = _piece_of(Part("stencil", sheet, 0, Top(0), card, printed=True), "", _STENCIL)
        return cls(_piece_of(board.launch_zone, "LAUNCH", _LAUNCH_ZONE), gauge, stencil)


def gap_of(board: Board) -> float:
    """From the launch zone to where the centre line first meets the board, or else to the board's front."""
    whole = shapely.union_all([part.outline for part in board.parts or (board.table,)])
    crossing = _centre_line(whole)
    return max(0.0, (crossing or whole).bounds[1] - board.launch_zone.outline.bounds[3])


def on_the_bare_table(pieces: Sequence[Piece]) -> list[Piece]:
    """Those that have no mat under them, to carry their marks."""
    found, mats = [], list[Piece]()
    for piece in sorted((each for each in pieces if not each.on), key=lambda each: not each.part.printed):
        if not any(mat.outline.covers(piece.outline) for mat in mats):
            found.append(piece)
            mats += [piece] * piece.part.printed
    return found


def centre_marks(outline: shapely.Polygon) -> list[shapely.LineString]:
    """Where the centre line comes onto it and leaves it, so that it can be set straight."""
    if not (crossing := _centre_line(outline)):
        return []
    _, near, _, far = crossing.bounds
    return [shapely.LineString([(0, y), (0, y + step)]) for y, step in ((near, _TICK), (far, -_TICK))]


def _centre_line(outline: shapely.Geometry) -> shapely.Geometry:
    return outline & shapely.LineString([(0, outline.bounds[1] - 1), (0, outline.bounds[3] + 1)])


def _is_easily_placed(outline: shapely.Polygon) -> bool:
    """It is square to the table, or round, or has centre marks that are far enough apart."""
    is_round = outline.convex_hull.area > 0.96 * shapely.minimum_bounding_circle(outline).area
    is_square = outline.convex_hull.area > 0.97 * outline.envelope.area
    return bool(
        is_round or is_square or _centre_line(outline).length > (outline.bounds[3] - outline.bounds[1]) / 2
    )


def _piece_of(part: Part, caption: str, color: palette.Color) -> Piece:
    place = caption_place(part.outline, caption) if caption else None
    return Piece(part.name, replace(part, label=caption), tidy(part.outline), None, color, place)
