"""From each piece of a board to the flat shapes that make it, with the launch zone and the gauge."""

import math
from collections import defaultdict
from dataclasses import dataclass, field, replace

import shapely

from dicesim.board import Board, Part, Top, palette
from dicesim.board.outlines import polygons, rect, tidy
from dicesim.board.parts import MATERIALS
from dicesim.core.errors import InputError, quoted
from dicesim.core.units import MM, length_text
from dicesim.fabrication.kit.cuts import Cut, lying_at
from dicesim.fabrication.kit.faces import Face
from dicesim.fabrication.kit.ramps import ramp_cuts
from dicesim.fabrication.kit.stock import CLOSE_ENOUGH, Stock
from dicesim.fabrication.kit.walls import wall_cuts, wall_runs
from dicesim.fabrication.pieces import Piece, caption_place, pieces_of

MAX_CUTS = 2000
PAPER = "paper"

_WIDEST_DOWEL = 25 * MM
_GAUGE_WIDTH, _SHORTEST_GAUGE = 20 * MM, 5 * MM
_TICK = 12 * MM
# Pale, to save ink.
_LAUNCH_ZONE, _GAUGE = palette.rgb("#f3dfe0"), palette.rgb("#eef0f4")


@dataclass
class CutBoard:
    """A board's cuts, in the order of assembly."""

    board: Board
    pieces: list[Piece]
    cuts: list[Cut] = field(default_factory=list)
    launch_zone: Piece | None = None
    gauge: Piece | None = None
    gap: float = 0  # along the centre line, from the launch zone to the first piece
    doubts: dict[str, str] = field(default_factory=dict)  # for each part that will not be as it is described

    @property
    def own_cuts(self) -> list[Cut]:
        return [cut for cut in self.cuts if cut.of not in (self.launch_zone, self.gauge)]


def cut_board(board: Board, stock: Stock) -> CutBoard:
    found = CutBoard(board, pieces := pieces_of(board, with_artwork=True))
    front = board.launch_zone.outline.bounds[3]
    found.gap = max(0.0, _front_of(pieces) - front)
    found.launch_zone = _own_piece(board.launch_zone, "LAUNCH", _LAUNCH_ZONE)
    if found.gap >= _SHORTEST_GAUGE:
        strip = rect(_GAUGE_WIDTH, found.gap, y=front + found.gap / 2)
        gauge = Part("gauge for the gap", strip, 0, Top(stock.thickness), MATERIALS["card"])
        found.gauge = _own_piece(gauge, "GAP", _GAUGE)

    on = defaultdict[Piece | None, list[Piece]](list)
    for piece in pieces:
        on[piece.on].append(piece)
    tops: dict[Piece | None, float] = {None: 0.0}  # as they will be built
    found.cuts += paper_cuts([piece for piece in on[None] if piece.part.printed], 0)
    for piece in filter(
        None, (*(each for each in pieces if not each.part.printed), found.launch_zone, found.gauge)
    ):
        prints = [each for each in on[piece] if each.part.printed]
        patches = [each for each in prints if _is_a_patch(each)]
        covered = [each.outline for each in on[piece] if not each.part.printed or each in patches]
        face = Face([piece, *prints], covered=covered, lines=_centre_marks(piece, found))
        cuts, tops[piece] = _cuts_of(piece, face, tops[piece.on], stock, found.doubts)
        found.cuts += cuts + _patch_cuts(prints, tops[piece])
        if len(found.cuts) > MAX_CUTS:
            raise InputError(
                f"{board.name} would take over {MAX_CUTS} pieces. Give a thicker stock, or simplify it."
            )
    return found


def paper_cuts(prints: list[Piece], height: float) -> list[Cut]:
    """Prints that touch are one sheet of paper. Those of another material go over that."""
    plain = [each for each in prints if not _is_a_patch(each)]
    together = shapely.union_all([each.outline.buffer(0.001 * MM, join_style="mitre") for each in plain])
    cuts = []
    for sheet in polygons(together):
        painted = [each for each in plain if sheet.covers(each.outline.representative_point())]
        outline = max(polygons(shapely.union_all([each.outline for each in painted])), key=shapely.area)
        outline = outline if outline.area > 0.99 * sheet.area else sheet
        cuts.append(Cut(painted[0], "print", outline, PAPER, 0, lying_at(height), Face(painted)))
    return cuts + _patch_cuts(prints, height)


def _is_a_patch(piece: Piece) -> bool:
    """Print that gives a die another surface. On the table, paper serves for card."""
    part = piece.part
    beneath = piece.on.part.material if piece.on else MATERIALS["card"]
    return part.has_own_material and part.material.name != beneath.name


def _patch_cuts(prints: list[Piece], height: float) -> list[Cut]:
    """Each has on it whatever is printed over it."""
    return [
        Cut(patch, "print", patch.outline, patch.part.material.name, 0, lying_at(height), Face(painted))
        for index, patch in enumerate(prints)
        if _is_a_patch(patch)
        and (painted := [each for each in prints[index:] if each.outline.intersects(patch.outline)])
    ]


def _cuts_of(
    piece: Piece, face: Face, base: float, stock: Stock, doubts: dict[str, str]
) -> tuple[list[Cut], float]:
    """With the height of its top."""
    part, height, material = piece.part, piece.thickness[1], piece.part.material.name

    def check(wanted: float, side: str) -> None:
        count, thickness = stock.layers(wanted, material)
        if abs(count * thickness - wanted) > CLOSE_ENOUGH:
            sizes = f"{length_text(count * thickness)} {side} in the kit, not {length_text(wanted)}"
            doubts[part.name] = f"{quoted(part.name)} is {sizes}"

    if part.printed:
        return [
            Cut(
                piece, "print", piece.outline, PAPER if material == "card" else material, 0, lying_at(0), face
            )
        ], 0
    if not part.top.is_level:
        return ramp_cuts(piece, face, base, stock.thickness), base + height
    # Whatever has to be seen on a top needs a flat sheet there.
    if len(face.painted) == 1 and part.multiplier is None and not part.label:
        if _is_a_peg(piece, stock):
            return [
                Cut(piece, "dowel", piece.outline, "dowel", height, lying_at(base + height))
            ], base + height
        if runs := wall_runs(piece, stock):
            for run in runs:
                check(run.width, "thick")
            return wall_cuts(piece, runs, base, stock), base + height
    check(height, "high")
    count, thickness = stock.layers(height, material)
    layers = [
        Cut(piece, "layer", piece.outline, material, thickness, lying_at(base + number * thickness))
        for number in range(1, min(count, MAX_CUTS + 1) + 1)
    ]
    return [*layers[:-1], replace(layers[-1], face=face)], base + count * thickness


def diameter_of(outline: shapely.Polygon) -> float:
    return float(2 * shapely.minimum_bounding_radius(outline))


def _is_a_peg(piece: Piece, stock: Stock) -> bool:
    diameter, height = diameter_of(piece.outline), piece.thickness[1]
    is_round = piece.outline.area > 0.96 * math.pi * diameter**2 / 4
    return is_round and diameter <= _WIDEST_DOWEL + 1e-6 and height > max(stock.thickness, 0.7 * diameter)


def _front_of(pieces: list[Piece]) -> float:
    """Where the centre line first meets the board, or else where its front is."""
    whole = shapely.union_all([piece.outline for piece in pieces])
    crossing = whole & shapely.LineString([(0, whole.bounds[1] - 1), (0, whole.bounds[3] + 1)])
    return float((whole if crossing.is_empty else crossing).bounds[1])


def _own_piece(part: Part, caption: str, color: palette.Color) -> Piece:
    part = replace(part, label=caption)
    return Piece(part.name, part, tidy(part.outline), None, color, caption_place(part.outline, caption))


def _centre_marks(piece: Piece, board: CutBoard) -> list[shapely.LineString]:
    """At each end of the gauge, and on the edges that it touches."""
    if piece.on or not board.gauge:
        return []
    _, near, _, far = board.gauge.outline.bounds
    marks = (
        shapely.LineString([(0, y - _TICK / 2), (0, y + _TICK / 2)]) & piece.outline for y in (near, far)
    )
    return [mark for mark in marks if mark.geom_type == "LineString" and not mark.is_empty]
