"""Print that is cut on its own: paper to lay on the table or on a piece, and patches of other materials."""

from collections.abc import Sequence

import shapely

from dicesim.board.outlines import polygons
from dicesim.board.parts import MATERIALS
from dicesim.core.units import MM
from dicesim.fabrication.kit.cuts import PAPER, Cut, lying_at
from dicesim.fabrication.kit.faces import Face, Place
from dicesim.fabrication.kit.setting_out import centre_marks
from dicesim.fabrication.pieces import Piece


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


def patch_cuts(prints: Sequence[Piece], height: float, places: Sequence[Place]) -> list[Cut]:
    """Each has on it whatever is printed over it."""
    return [
        _print_cut(
            [each for each in prints[index:] if each.outline.intersects(patch.outline)],
            patch.outline,
            patch.part.material.name,
            height,
            places,
        )
        for index, patch in enumerate(prints)
        if is_a_patch(patch)
    ]


def _print_cut(
    painted: list[Piece], outline: shapely.Polygon, material: str, height: float, places: Sequence[Place]
) -> Cut:
    on_it = [
        place
        for place in places
        if place.of is not painted[0] and (place.outline & outline).area > 0.01 * place.outline.area
    ]
    face = Face(painted, covered=on_it, lines=[] if painted[0].on else centre_marks(outline))
    return Cut(painted[0], "print", outline, material, 0, lying_at(height), face)
