"""What puts a board and its launch zones in their places on the table: a stencil, gauges and marks."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import shapely

from dicesim.core.units import MM
from dicesim.fabrication.pieces import Piece, launch_piece, loose_piece
from dicesim.model import Board, LaunchZone, Part, Top, palette
from dicesim.model.board_file.fields import MAX_LENGTH
from dicesim.model.materials import MATERIALS
from dicesim.model.outlines import rect

_GAUGE_WIDTH, _SHORTEST_GAUGE = 20 * MM, 5 * MM
_TICK, _STENCIL_MARGIN = 6 * MM, 10 * MM
# So many pieces on the table can be placed with a ruler.
_MOST_MEASURED = 4
_GAUGE, _STENCIL = map(palette.rgb, ("#eef0f4", "white"))
_FAR = 4 * MAX_LENGTH

CENTRE_LINE = shapely.LineString([(0, -_FAR), (0, _FAR)])


class Seat(NamedTuple):
    """A launch zone, with the gauge that sets its gap. Zones with the same gap share one."""

    zone: LaunchZone
    piece: Piece
    gap: float
    gauge: Piece | None


class SettingOut(NamedTuple):
    seats: Sequence[Seat]
    stencil: Piece | None  # of paper, with a hole for each piece that stands on the table

    @classmethod
    def of(cls, board: Board, pieces: Sequence[Piece], thickness: float) -> Self:
        seats, gauges, card, stencil = [], dict[float, Piece](), MATERIALS["card"], None
        for zone in board.launch_zones:
            gap = gap_of(board, zone)
            if (length := round(gap, 4)) not in gauges and gap >= _SHORTEST_GAUGE:
                strip = shapely.transform(_gauge_outline(zone, gap), zone.on_board)
                part = Part("gauge for the gap", strip, 0, Top(thickness), card, label="GAP")
                gauges[length] = loose_piece(part, _GAUGE)
            seats.append(Seat(zone, launch_piece(zone), gap, gauges.get(length)))
        loose = on_the_bare_table(pieces)
        if len(loose) > _MOST_MEASURED or not all(_is_easily_placed(each.outline) for each in loose):
            around = shapely.box(*shapely.total_bounds([each.outline for each in loose]))
            to_the_centre = shapely.envelope(around | shapely.Point(0, around.bounds[1]))
            sheet = to_the_centre.buffer(_STENCIL_MARGIN, join_style="mitre")
            stencil = loose_piece(Part("stencil", sheet, 0, Top(0), card, printed=True), _STENCIL)
        return cls(seats, stencil)

    @property
    def tools(self) -> set[Piece | None]:
        """Those that are taken away again."""
        return {self.stencil, *(seat.gauge for seat in self.seats)}


def gap_of(board: Board, zone: LaunchZone) -> float:
    """From its front to where its own centre line meets the board, or 0 if that never does.

    One that is in front of the board then has its gap to the board's front.
    """
    whole = shapely.union_all([part.outline for part in board.parts or (board.table,)])
    front = zone.bounds[3]
    ahead = shapely.LineString(zone.on_board([(zone.centre_line, y) for y in (front, _FAR)]))
    if not (met := (whole & ahead) or (zone.is_in_front and whole)):
        return 0.0
    return max(0.0, float(zone.in_own_axes(shapely.get_coordinates(met))[:, 1].min()) - front)


def _gauge_outline(zone: LaunchZone, gap: float) -> shapely.Polygon:
    """In the zone's own axes."""
    return rect(_GAUGE_WIDTH, gap, zone.centre_line, zone.bounds[3] + gap / 2)


def axis_of(zone: LaunchZone) -> shapely.LineString:
    """Its own centre line, on the board."""
    return shapely.LineString(zone.on_board([(zone.centre_line, y) for y in (-_FAR, _FAR)]))


def marks_along(line: shapely.LineString, outline: shapely.Polygon) -> list[shapely.LineString]:
    """Where a line comes onto it and leaves it, so that it can be set straight."""
    if not (crossing := outline & line):
        return []
    points, way = shapely.get_coordinates(crossing), np.diff(line.coords, axis=0)[0] / line.length
    ends = (points[(points @ way).argmin()], _TICK), (points[(points @ way).argmax()], -_TICK)
    return [shapely.LineString([end, end + step * way]) for end, step in ends]


def arrow_on(zone: LaunchZone) -> shapely.LineString:
    """Behind the mark at its front, in its own axes."""
    tip = zone.centre_line, zone.bounds[3]
    return shapely.LineString(tip + _TICK * np.array([(-1, -2), (0, -1), (1, -2)]))


def on_the_bare_table(pieces: Sequence[Piece]) -> list[Piece]:
    """Those that have no mat under them, to carry their marks."""
    found, mats = [], list[Piece]()
    lowest = (each for each in pieces if not (each.on or each.part.is_raised))
    for piece in sorted(lowest, key=lambda each: not each.part.printed):
        if not any(mat.outline.covers(piece.outline) for mat in mats):
            found.append(piece)
            mats += [piece] * piece.part.printed
    return found


def _is_easily_placed(outline: shapely.Polygon) -> bool:
    """It is square to the table, or round, or has centre marks that are far enough apart."""
    is_round = outline.convex_hull.area > 0.96 * shapely.minimum_bounding_circle(outline).area
    is_square = outline.convex_hull.area > 0.97 * outline.envelope.area
    _, near, _, far = outline.bounds
    return bool(is_round or is_square or (outline & CENTRE_LINE).length > (far - near) / 2)
