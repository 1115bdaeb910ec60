"""What each shape of a drawing lies on, and where that puts it on the board."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import shapely

from dicesim.board.outlines import extremes_of
from dicesim.board.toml.written_part import NOISE
from dicesim.core.arrays import Floats
from dicesim.core.units import MM
from dicesim.fabrication.drawn import Shape
from dicesim.fabrication.pieces import LONGEST_NAME, UniqueNames
from dicesim.fabrication.records import PieceDetails
from dicesim.fabrication.svg import transforms
from dicesim.fabrication.svg.look import Picture
from dicesim.fabrication.svg.outlines import DrawnShape

_CARD = 2 * MM
PRINTED = (0.0, 0.0)


@dataclass(frozen=True, eq=False)
class Stacked:
    shape: DrawnShape
    name: str
    thickness: tuple[float, float]
    on: "Stacked | None"
    details: PieceDetails | None
    is_a_copy: bool  # of an exported piece

    @property
    def height(self) -> float:
        z = self.details and self.details.z_mm
        return self.thickness[0] + (z * MM if z else self.on.height if self.on else 0)

    @cached_property
    def sheet_to_board(self) -> Floats | None:
        """The transform, if it was exported or is drawn on a piece that was."""
        if self.details is None or self.details.middle_mm is None:
            return self.on.sheet_to_board if self.on else None
        matrix = _turning_back(self.shape.matrix)
        bounds = extremes_of(transforms.apply_to_area(matrix, self.shape.outline))
        middle = bounds.mean(axis=0)
        # An edge that has stayed on the sheet stays on the board, as another is dragged.
        if self.details.page_mm:
            exported = np.reshape(self.details.page_mm, (2, 2)) * MM
            has_one_edge_left = (np.abs(bounds - exported) < NOISE).sum(axis=0) == 1
            middle = np.where(has_one_edge_left, exported.mean(axis=0), middle)
        matrix[:2, 2] = np.multiply(self.details.middle_mm, MM) - middle
        return matrix

    @property
    def slide(self) -> Floats | None:
        """How far it has been moved on its sheet, if it is an exported piece that has been."""
        exported = self.details and self.details.middle_mm and self.details.page_mm
        shifts = np.reshape(self.shape.outline.bounds - np.multiply(exported or np.nan, MM), (2, 2))
        return shifts[0] if np.ptp(shifts, axis=0).max() < NOISE < np.abs(shifts).max() else None


def _turning_back(matrix: Floats) -> Floats:
    """Pieces are turned or flipped on a sheet to save card. Any other transform is an edit, and stays."""
    left, stretches, right = np.linalg.svd(matrix[:2, :2] * (1, -1))  # the page's y runs down
    back = np.eye(3)
    if stretches[1] > 0.9999 * stretches[0]:
        back[:2, :2] = (left @ right).T
    return back


def stacked(path: Path, shapes: list[DrawnShape]) -> list[Stacked]:
    """A shape is on the highest solid that is drawn behind it and lies under at least half of it."""
    described = _from_the_bottom_up(path, shapes)
    outlines = [shape.outline for shape, _ in described]
    shapely.prepare(outlines)
    nearby = shapely.STRtree(outlines)
    found: list[Stacked] = []
    exported: dict[str, Stacked] = {}  # by the names that they had
    names = UniqueNames()
    for index, (shape, details) in enumerate(described):
        behind = [found[each] for each in sorted(nearby.query(shape.outline), reverse=True) if each < index]
        if details and details.name not in exported:
            on = exported.get(details.on or "")
        else:
            # A copy that was made in the drawing is like its original in all but its place.
            details = details and details.model_copy(update={"middle_mm": None})
            solids = [each for each in behind if each.thickness[0] == each.thickness[1] > 0]
            on = _first_beneath(shape, sorted(solids, key=lambda each: -each.height))
        thickness = shape.naming.thickness
        if thickness is None:
            mats = [each for each in behind if each.thickness == PRINTED]
            thickness = PRINTED if on or _first_beneath(shape, mats) else (_CARD, _CARD)
        is_a_copy = bool(details and details.name in exported)
        found.append(Stacked(shape, names.take(name_of(shape, details)), thickness, on, details, is_a_copy))
        if details:
            exported.setdefault(details.name, found[-1])
    return found


def _from_the_bottom_up(path: Path, shapes: list[DrawnShape]) -> list[tuple[DrawnShape, PieceDetails | None]]:
    """In the order of the drawing, except that an exported piece comes after the one that it is on."""
    details = [PieceDetails.from_document(each.details, path) if each.details else None for each in shapes]
    originals = {each.name: index for index, each in reversed(list(enumerate(details))) if each}
    beneath = [originals.get(each.on or "") if each else None for each in details]
    ordered: dict[int, None] = {}
    for top in range(len(shapes)):
        downwards: dict[int, None] = {}
        index: int | None = top
        while index is not None and index not in ordered and index not in downwards:
            downwards[index], index = None, beneath[index]
        ordered |= dict.fromkeys(reversed(downwards))
    return [(shapes[index], details[index]) for index in ordered]


def _first_beneath(shape: DrawnShape, behind: list[Stacked]) -> Stacked | None:
    outline, half = shape.outline, shape.outline.area / 2

    def is_beneath(other: shapely.Polygon) -> bool:
        return bool(other.covers(outline) or (other.area >= half and (other & outline).area >= half))

    return next((each for each in behind if is_beneath(each.shape.outline)), None)


def name_of(shape: DrawnShape, details: PieceDetails | None) -> str:
    """An exported piece has its name in its label only if that can spell it, and never takes its layer's."""
    if details:
        return (shape.own_name or details.name)[:LONGEST_NAME].strip()
    numbers = {"times": shape.naming.multiplier, "bonus": shape.naming.bonus}
    scoring = (f"{word} {number}" for word, number in numbers.items() if number is not None)
    name = shape.naming.name or " ".join(scoring) or "part"
    return name[:LONGEST_NAME].strip()


def centring(stack: list[Stacked]) -> Floats:
    """The shift that centres those with no place of their own, and puts their front edge at y = 0."""
    loose = [each.shape.outline for each in stack if each.sheet_to_board is None]
    left, near, right, _ = shapely.total_bounds(loose or [stack[0].shape.outline])
    return np.array([-(left + right) / 2, -near])


def shapes_on_the_board(
    stack: list[Stacked], shift: Floats, pictures: Sequence[Picture | None]
) -> list[Shape]:
    """Those with no place of their own are moved by `shift`."""

    def placed(each: Stacked) -> shapely.Polygon:
        matrix = transforms.translation(*shift) if each.sheet_to_board is None else each.sheet_to_board
        return shapely.transform(each.shape.outline, lambda points: transforms.apply(matrix, points))

    places, shapes = {each: placed(each) for each in stack}, []
    is_a_sheet = any(each.details for each in stack)
    for rank, (each, picture) in enumerate(zip(stack, pictures, strict=True)):
        naming, details, color = each.shape.naming, each.details, each.shape.color
        traits = {
            "name": each.name,
            "called": name_of(each.shape, details),
            "piece": details.name if details and not each.is_a_copy else None,
            "rank": rank,
            "on": each.on and each.on.name,
            "thickness": each.thickness,
            "multiplier": (naming.multiplier or 0) if naming.is_zone else None,
            "bonus": naming.bonus or 0,
            "material": naming.material or (details and details.material),
            "color": details.color if details and color in (None, details.fill) else color,
        }
        card = places[each.on] if is_a_sheet and each.on and each.thickness == PRINTED else None
        has_a_place = not is_a_sheet or each.sheet_to_board is not None
        more = {"details": details, "has_a_place": has_a_place, "picture": picture}
        shapes.append(Shape.of(places[each], traits, card, **more))
    return shapes
