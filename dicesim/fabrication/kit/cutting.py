"""From each piece of a board to the flat shapes that make it."""

import math
from collections import defaultdict
from dataclasses import dataclass, field, replace

import shapely

from dicesim.board import Board, palette
from dicesim.core.errors import InputError, quoted
from dicesim.core.units import MM, length_text
from dicesim.fabrication.kit.cuts import PAPER, Cut, lying_at
from dicesim.fabrication.kit.faces import Face, Place
from dicesim.fabrication.kit.prints import feet_on_felt, is_a_patch, paper_cuts, patch_cuts, thin_cuts
from dicesim.fabrication.kit.ramps import ramp_cuts
from dicesim.fabrication.kit.setting_out import SettingOut, centre_marks, on_the_bare_table
from dicesim.fabrication.kit.stock import CLOSE_ENOUGH, Stock
from dicesim.fabrication.kit.walls import wall_cuts, wall_runs
from dicesim.fabrication.pieces import Piece, pieces_of

MAX_CUTS = 2000
_WIDEST_DOWEL = 25 * MM


@dataclass
class CutBoard:
    """A board's cuts, in the order of assembly."""

    board: Board
    pieces: list[Piece]
    setting_out: SettingOut
    cuts: list[Cut] = field(default_factory=list)
    doubts: dict[str, str] = field(default_factory=dict)  # for each part that will not be as it is described

    @property
    def own_cuts(self) -> list[Cut]:
        return [cut for cut in self.cuts if cut.of not in self.setting_out]

    def cuts_of(self, piece: Piece | None) -> list[Cut]:
        return [cut for cut in self.cuts if cut.of is piece]


def cut_board(board: Board, stock: Stock) -> CutBoard:
    pieces = pieces_of(board, with_artwork=True)
    found = CutBoard(board, pieces, SettingOut.of(board, pieces, stock.thickness))
    launch_zone, gauge, stencil = found.setting_out
    on = defaultdict[Piece | None, list[Piece]](list)
    for piece in pieces:
        on[piece.on].append(piece)

    def carried(piece: Piece | None) -> tuple[list[Piece], list[Place]]:
        """Its prints, and the places of what is put on it."""
        apart = (each for each in on[piece] if not each.part.printed or is_a_patch(each))
        return [each for each in on[piece] if each.part.printed], [
            Place(each.outline, each) for each in apart
        ]

    if stencil:
        holes = [Place(each.outline, each) for each in on_the_bare_table(pieces)]
        face = Face([stencil], covered=holes, lines=centre_marks(stencil.outline))
        found.cuts.append(Cut(stencil, "print", stencil.outline, PAPER, 0, lying_at(0), face))
    prints, places = carried(None)
    found.cuts += paper_cuts(prints, 0, places) + patch_cuts(prints, pieces, 0, places)
    tops: dict[Piece | None, float] = {None: 0.0}  # as they will be built
    for piece in filter(None, (*(each for each in pieces if not each.part.printed), launch_zone, gauge)):
        prints, places = carried(piece)
        face = Face([piece, *prints], covered=places, lines=[] if piece.on else centre_marks(piece.outline))
        cuts, height = _cuts_of(piece, face, tops[piece.on], stock, found.doubts)
        tops[piece] = tops[piece.on] + height
        if cuts[0].form == "layer" and (feet := feet_on_felt(piece, pieces)):
            cuts = _card_under_felt(cuts, face) + thin_cuts(face.painted, feet, tops[piece], places)
        found.cuts += cuts + patch_cuts(prints, pieces, tops[piece], places)
        if len(found.cuts) > MAX_CUTS:
            fix = "Give a thicker stock, or simplify it."
            raise InputError(f"{board.name} would take over {MAX_CUTS} pieces. {fix}")
    return found


def _cuts_of(
    piece: Piece, face: Face, base: float, stock: Stock, doubts: dict[str, str]
) -> tuple[list[Cut], float]:
    """With the height that they make."""
    part, height, material = piece.part, piece.thickness[1], piece.part.material.name
    # Felt would not stand up.
    stiff = "card" if material == "felt" else material

    def check(wanted: float, side: str, material: str) -> None:
        count, thickness = stock.layers(wanted, material)
        if abs(count * thickness - wanted) > CLOSE_ENOUGH:
            sizes = f"{length_text(count * thickness)} {side} in the kit, not {length_text(wanted)}"
            doubts[part.name] = f"{quoted(part.name)} is {sizes}"

    if part.printed:
        sheet = PAPER if material == "card" else material
        return [Cut(piece, "print", piece.outline, sheet, 0, lying_at(0), face)], 0
    if not part.top.is_level:
        cuts = ramp_cuts(piece, face, base, stiff, stock.thickness)
        if len(cuts) == 1 and height > 2 * stock.thickness:
            doubts[part.name] = f"{quoted(part.name)} is too small for props"
        return cuts, height
    # Whatever has to be seen on a top needs a flat sheet there.
    if len(face.painted) == 1 and part.multiplier is None and not part.label:
        if _is_a_peg(piece, stock):
            return [Cut(piece, "dowel", piece.outline, "dowel", height, lying_at(base + height))], height
        if runs := wall_runs(piece, stock):
            for run in runs:
                check(run.width, "thick", stiff)
            return wall_cuts(piece, runs, base, stiff, stock), height
    check(height, "high", material)
    count, thickness = stock.layers(height, material)
    layers = [
        Cut(piece, "layer", piece.outline, material, thickness, lying_at(base + number * thickness))
        for number in range(1, min(count, MAX_CUTS + 1) + 1)
    ]
    return [*layers[:-1], replace(layers[-1], face=face)], count * thickness


def _card_under_felt(layers: list[Cut], face: Face) -> list[Cut]:
    """The same layers in card, with only the marks for what is glued to them."""
    bare = replace(face.painted[0], color=palette.rgb(palette.CARD), caption=None, artwork=None, stake=0)
    marked = replace(
        face, painted=[bare], covered=[each for each in face.covered if not each.of.part.printed]
    )
    return [replace(layer, material="card", face=layer.face and marked) for layer in layers]


def diameter_of(outline: shapely.Polygon) -> float:
    return float(2 * shapely.minimum_bounding_radius(outline))


def _is_a_peg(piece: Piece, stock: Stock) -> bool:
    diameter, height = diameter_of(piece.outline), piece.thickness[1]
    is_round = piece.outline.area > 0.96 * math.pi * diameter**2 / 4
    return is_round and diameter <= _WIDEST_DOWEL + 1e-6 and height > max(stock.thickness, 0.7 * diameter)
