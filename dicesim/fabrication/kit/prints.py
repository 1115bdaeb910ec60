"""Print that is cut on its own: paper to lay on the table or on a piece, and patches of other materials."""

from collections.abc import Sequence
from dataclasses import replace

import shapely

from dicesim.board.outlines import polygons
from dicesim.board.parts import MATERIALS
from dicesim.core.units import MM
from dicesim.fabrication.kit.cuts import PAPER, Cut, lying_at
from dicesim.fabrication.kit.faces import Face, Place
from dicesim.fabrication.kit.setting_out import centre_marks
from dicesim.fabrication.pieces import Piece

# Felt that is narrower than this cannot be cut.
_SLIVER = 1 * MM


def is_a_patch(piece: Piece) -> bool:
    """Print that gives a die another surface. On the table, paper serves for card."""
    beneath = piece.on.part.material if piece.on else MATERIALS["card"]
    return piece.part.has_own_material and piece.part.material.name != beneath.name


def paper_cuts(prints: Sequence[Piece], height: float, places: Sequence[Place]) -> list[Cut]:
    """Prints that touch are one sheet. It hides the marks of the `places` under it, so it gets them too."""
    plain, cuts = [each for each in prints if not is_a_patch(each)], []
    for sheet in polygons(
        shapely.union_all([each.outline.buffer(0.001 * MM, join_style="mitre") for each in plain])
    ):
        painted = [each for each in plain if sheet.covers(each.outline.representative_point())]
        exact = max(polygons(shapely.union_all([each.outline for each in painted])), key=shapely.area)
        cuts.append(
            _print_cut(painted, exact if exact.area > 0.99 * sheet.area else sheet, PAPER, height, places)
        )
    return cuts


def patch_cuts(
    prints: Sequence[Piece], pieces: Sequence[Piece], height: float, places: Sequence[Place]
) -> list[Cut]:
    return [
        cut
        for index, patch in enumerate(prints)
        if is_a_patch(patch)
        for cut in thin_cuts(prints[index:], feet_on_felt(patch, pieces), height, places)
    ]


def feet_on_felt(piece: Piece, pieces: Sequence[Piece]) -> list[shapely.Polygon]:
    """If it is of felt, the outlines of the solids that stand on it. Felt would not hold them up."""
    if piece.part.material.name != "felt":
        return []
    level = (each for each in pieces if not each.part.printed and piece.part.top.is_level_at(each.part.base))
    return [each.outline for each in level if polygons(each.outline & piece.outline)]


def thin_cuts(
    painted: Sequence[Piece], feet: Sequence[shapely.Polygon], height: float, places: Sequence[Place]
) -> list[Cut]:
    """The first piece in its own material, cut away round the `feet`, with the others printed on it."""
    first, areas = painted[0], [painted[0].outline]
    if feet:
        areas = [
            area for area in polygons(first.outline - shapely.union_all(feet)) if area.buffer(-_SLIVER / 2)
        ]
    return [_print_cut(painted, area, first.part.material.name, height, places) for area in areas]


def _print_cut(
    painted: Sequence[Piece], outline: shapely.Polygon, material: str, height: float, places: Sequence[Place]
) -> Cut:
    on_it = [
        place
        for place in places
        if place.of is not painted[0] and (place.outline & outline).area > 0.01 * place.outline.area
    ]
    shown = [part for piece in painted for part in _trimmed(piece, outline)]
    face = Face(shown, covered=on_it, lines=[] if painted[0].on else centre_marks(outline))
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
