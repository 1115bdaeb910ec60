"""From each piece of a board to the flat shapes that make it, with those that set it out on the table.

Print is cut on its own if it is paper to lay on the table or on a piece, or a patch of another material.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import shapely

from dicesim.core.errors import InputError, quoted
from dicesim.core.units import MM, length_text
from dicesim.fabrication.kit.cuts import CLOSE_ENOUGH, PAPER, Cut, Face, Place, Stock, lying_at
from dicesim.fabrication.kit.setting_out import (
    CENTRE_LINE,
    SettingOut,
    arrow_on,
    axis_of,
    marks_along,
    on_the_bare_table,
)
from dicesim.fabrication.kit.walls_and_ramps import ramp_cuts, wall_cuts, wall_runs
from dicesim.fabrication.pieces import Piece, pieces_of, upright
from dicesim.model import Board, LaunchZone, palette
from dicesim.model.materials import MATERIALS
from dicesim.model.outlines import polygons

_MAX_CUTS = 2000
_WIDEST_DOWEL = 25 * MM

# Felt that is narrower than this cannot be cut.
_SLIVER = 1 * MM


@dataclass
class CutBoard:
    """A board's cuts, in the order of assembly."""

    board: Board
    pieces: list[Piece]
    setting_out: SettingOut
    cuts: list[Cut] = field(default_factory=list)
    doubts: dict[str, str] = field(default_factory=dict)  # for each part that will not be as it is described
    joints: dict[Piece, list[Piece]] = field(default_factory=dict)  # if any of its parts is raised

    @property
    def own_cuts(self) -> list[Cut]:
        others = self.setting_out.tools | {seat.piece for seat in self.setting_out.seats}
        return [cut for cut in self.cuts if cut.of not in others]

    def cuts_of(self, piece: Piece | None) -> list[Cut]:
        return [cut for cut in self.cuts if cut.of is piece]


def cut_board(board: Board, stock: Stock) -> CutBoard:
    pieces = pieces_of(board, with_artwork=True)
    found = CutBoard(board, pieces, SettingOut.of(board, pieces, stock.thickness))
    seats, stencil = found.setting_out
    on = defaultdict[Piece | None, list[Piece]](list)
    for piece in (each for each in pieces if each.on or not each.part.is_raised):
        on[piece.on].append(piece)

    def carried(piece: Piece | None) -> tuple[list[Piece], list[Place]]:
        """Its prints, and the places of what is put on it."""
        apart = (each for each in on[piece] if not each.part.printed or _is_a_patch(each))
        return [each for each in on[piece] if each.part.printed], [Place(p.outline, p) for p in apart]

    if stencil:
        holes = [Place(each.outline, each) for each in on_the_bare_table(pieces)]
        face = Face([stencil], covered=holes)
        found.cuts.append(Cut(stencil, "print", stencil.outline, PAPER, 0, lying_at(0), face))
    prints, places = carried(None)
    found.cuts += paper_cuts(prints, 0, places) + _patch_cuts(prints, pieces, 0, places)
    tops: dict[Piece, float] = {}  # as they will be built
    solids = [each for each in pieces if not each.part.printed]
    if any(part.is_raised for part in board.parts):
        found.joints = _joints_of(solids, stock)
    for piece in found.joints or solids:
        prints, places = carried(piece)
        face, base = Face([piece, *prints], covered=places), tops[piece.on] if piece.on else piece.part.base
        cuts, height = _cuts_of(piece, face, base, stock, found.doubts)
        tops[piece] = base + height
        if cuts[0].form == "layer" and (feet := _feet_on_felt(piece, pieces)):
            cuts = _card_under_felt(cuts, face) + _thin_cuts(face.painted, feet, tops[piece], places)
        found.cuts += cuts + _patch_cuts(prints, pieces, tops[piece], places)
        if len(found.cuts) > _MAX_CUTS:
            fix = "Give a thicker stock, or simplify it."
            raise InputError(f"{board.name} would take over {_MAX_CUTS} pieces. {fix}")
    lines = [CENTRE_LINE, *(axis_of(seat.zone) for seat in seats)]
    found.cuts = [_with_marks(cut, lines) for cut in found.cuts]
    for seat in seats:
        arrows = [] if seat.zone.is_in_front else [arrow_on(seat.zone)]
        found.cuts += _turned_cuts(seat.piece, seat.zone, arrows, stock, found.doubts)
        if seat.gauge and not found.cuts_of(seat.gauge):
            found.cuts += _turned_cuts(seat.gauge, seat.zone, [], stock, found.doubts)
    return found


def _with_marks(cut: Cut, lines: Sequence[shapely.LineString]) -> Cut:
    """What lies on the table is set straight by them."""
    if cut.of.on or cut.of.part.is_raised or not cut.face:
        return cut
    outline = cut.shape if cut.form == "print" else cut.of.outline
    marks = [mark for line in lines for mark in marks_along(line, outline)]
    return replace(cut, face=replace(cut.face, lines=marks))


def _turned_cuts(
    piece: Piece, zone: LaunchZone, lines: list[shapely.LineString], stock: Stock, doubts: dict[str, str]
) -> list[Cut]:
    """They are drawn as the zone's thrower sees them, and then turned into their place."""
    own, to_board = upright(piece, zone), np.eye(4)
    to_board[:2, :2] = zone.on_board(np.eye(2)).T
    marks = marks_along(shapely.transform(axis_of(zone), zone.in_own_axes), own.outline)
    cuts, _ = _cuts_of(own, Face([own], lines=marks + lines), 0, stock, doubts)
    return [replace(cut, of=piece, to_board=to_board @ cut.to_board) for cut in cuts]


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
    if part.mesh:
        return [Cut(piece, "mesh", piece.outline, stiff, height, lying_at(base + height))], height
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
        for number in range(1, min(count, _MAX_CUTS + 1) + 1)
    ]
    return [*layers[:-1], replace(layers[-1], face=face)], count * thickness


def _card_under_felt(layers: list[Cut], face: Face) -> list[Cut]:
    """The same layers in card, with only the marks for what is glued to them."""
    bare = replace(face.painted[0], color=palette.rgb(palette.CARD), caption=None, artwork=None, stake=0)
    solids = [each for each in face.covered if not each.of.part.printed]
    marked = replace(face, painted=[bare], covered=solids)
    return [replace(layer, material="card", face=layer.face and marked) for layer in layers]


def diameter_of(outline: shapely.Polygon) -> float:
    return float(2 * shapely.minimum_bounding_radius(outline))


def _is_a_peg(piece: Piece, stock: Stock) -> bool:
    diameter, height = diameter_of(piece.outline), piece.thickness[1]
    is_round = piece.outline.area > 0.96 * math.pi * diameter**2 / 4
    return is_round and diameter <= _WIDEST_DOWEL + 1e-6 and height > max(stock.thickness, 0.7 * diameter)


def _is_a_patch(piece: Piece) -> bool:
    """Print that gives a die another surface. On the table, paper serves for card."""
    beneath = piece.on.part.material if piece.on else MATERIALS["card"]
    return piece.part.has_own_material and piece.part.material.name != beneath.name


def paper_cuts(prints: Sequence[Piece], height: float, places: Sequence[Place]) -> list[Cut]:
    """Prints that touch are one sheet. It hides the marks of the `places` under it, so it gets them too."""
    plain, cuts = [each for each in prints if not _is_a_patch(each)], []
    grown = [each.outline.buffer(0.001 * MM, join_style="mitre") for each in plain]
    for sheet in polygons(shapely.union_all(grown)):
        painted = [each for each in plain if sheet.covers(each.outline.representative_point())]
        exact = max(polygons(shapely.union_all([each.outline for each in painted])), key=shapely.area)
        outline = exact if exact.area > 0.99 * sheet.area else sheet
        cuts.append(_print_cut(painted, outline, PAPER, height, places))
    return cuts


def _patch_cuts(
    prints: Sequence[Piece], pieces: Sequence[Piece], height: float, places: Sequence[Place]
) -> list[Cut]:
    return [
        cut
        for index, patch in enumerate(prints)
        if _is_a_patch(patch)
        for cut in _thin_cuts(prints[index:], _feet_on_felt(patch, pieces), height, places)
    ]


def _feet_on_felt(piece: Piece, pieces: Sequence[Piece]) -> list[shapely.Polygon]:
    """If it is of felt, the outlines of the solids that stand on it. Felt would not hold them up.

    It stays whole under a mesh, where a die may reach it.
    """
    if piece.part.material.name != "felt":
        return []
    level = (each for each in pieces if not each.part.printed and piece.part.top.is_level_at(each.part.base))
    return [each.outline for each in level if not each.part.mesh and polygons(each.outline & piece.outline)]


def _thin_cuts(
    painted: Sequence[Piece], feet: Sequence[shapely.Polygon], height: float, places: Sequence[Place]
) -> list[Cut]:
    """The first piece in its own material, cut away round the `feet`, with the others printed on it."""
    first, areas = painted[0], [painted[0].outline]
    if feet:
        between = polygons(first.outline - shapely.union_all(feet))
        areas = [area for area in between if area.buffer(-_SLIVER / 2)]
    return [_print_cut(painted, area, first.part.material.name, height, places) for area in areas]


def _print_cut(
    painted: Sequence[Piece], outline: shapely.Polygon, material: str, height: float, places: Sequence[Place]
) -> Cut:
    others = (place for place in places if place.of is not painted[0])
    on_it = [place for place in others if (place.outline & outline).area > 0.01 * place.outline.area]
    shown = [part for piece in painted for part in _trimmed(piece, outline)]
    face = Face(shown, covered=on_it)
    return Cut(painted[0], "print", outline, material, 0, lying_at(height), face)


def _trimmed(piece: Piece, outline: shapely.Polygon) -> list[Piece]:
    """What of it is inside the outline, as machines pay no heed to a clip."""
    if outline.covers(piece.outline):
        return [piece]
    spot = shapely.Point(piece.caption[:2] if piece.caption else ())
    return [
        replace(piece, outline=area, caption=piece.caption if area.covers(spot) else None)
        for area in polygons(piece.outline & outline)
    ]


# --- Which solids of a board hold which, where some are raised, and so the order in which they are built.


def _joints_of(solids: Sequence[Piece], stock: Stock) -> dict[Piece, list[Piece]]:
    """Each, in the order of assembly, with the earlier ones that it touches. They come from the bottom up.

    A raised piece waits for something to hold it. A raised wall comes late, as it may close a tower.
    """
    nearby, order = shapely.STRtree([each.outline for each in solids]), dict[Piece, list[Piece]]()
    near = {each: sorted(nearby.query(each.outline, "dwithin", CLOSE_ENOUGH)) for each in solids}
    touching = {each: [solids[at] for at in near[each] if _touch(each, solids[at])] for each in solids}

    def lateness(piece: Piece) -> tuple[bool, bool]:
        part = piece.part
        return part.is_raised, part.is_raised and part.is_level and bool(wall_runs(piece, stock))

    def is_held(piece: Piece) -> bool:
        if piece.on or not piece.part.is_raised:
            return piece.on is None or piece.on in order
        return any(each in order for each in touching[piece])

    waiting = sorted(solids, key=lateness)
    while waiting:
        piece = next(filter(is_held, waiting), None) or min(waiting, key=lambda each: each.part.base)
        waiting.remove(piece)
        order[piece] = [each for each in touching[piece] if each in order]
    return order


def _touch(one: Piece, other: Piece) -> bool:
    """A mesh is taken to fill its outline, up to its highest point."""
    if not (shared := one.outline.buffer(2 * CLOSE_ENOUGH) & other.outline):
        return False
    top = min(each.part.top.highest_in(shared) for each in (one, other))
    return top > max(one.part.base, other.part.base) - CLOSE_ENOUGH
