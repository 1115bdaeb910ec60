"""The marks on a piece that show where others go."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import shapely

from dicesim.board.labels import label_spot
from dicesim.board.outlines import tidy
from dicesim.board.parts import TIMES_SIGN
from dicesim.core.units import MM
from dicesim.fabrication.kit.cuts import Cut
from dicesim.fabrication.kit.faces import shape_key
from dicesim.fabrication.kit.sharing import KitPiece
from dicesim.fabrication.pieces import Piece
from dicesim.fabrication.svg.transforms import apply_to_area

_CORNER, _MOST_CORNERS = 5 * MM, 8
_SMALLEST_TYPE, _LARGEST_TYPE = 1.8 * MM, 4 * MM


class Words(NamedTuple):
    x: float
    y: float  # of their middle
    size: float
    text: str


class Marks(NamedTuple):
    """In the x and y of the piece."""

    dashed: Sequence[shapely.Polygon]
    lines: Sequence[shapely.LineString]
    words: Sequence[Words]

    def within(self, window: shapely.Polygon) -> "Marks":
        left, near, right, far = window.buffer(5 * _LARGEST_TYPE).bounds
        words = [each for each in self.words if left < each.x < right and near < each.y < far]
        return Marks([each for each in self.dashed if each.intersects(window)], self.lines, words)


NO_MARKS = Marks((), (), ())


class Mark(NamedTuple):
    outline: shapely.Polygon
    text: str
    holds_props: bool = False


def marks_of(labels: Mapping[Cut, str]) -> dict[Piece, list[Mark]]:
    """For each piece of a board, in the board's x and y. A ramp's props have marks of their own."""
    cuts = defaultdict[Piece, list[Cut]](list)
    for cut in labels:
        cuts[cut.of].append(cut)

    def text(own: list[Cut]) -> str:
        """The letter of what goes there, with its layers if it has any."""
        main = [cut for cut in own if cut.form not in ("print", "prop")] or own
        counts, has_layers = Counter(labels[cut] for cut in main), main[0].form == "layer"
        shown = [
            f"{count}{TIMES_SIGN}" * (has_layers and count > 1) + label for label, count in counts.items()
        ]
        return "+".join(shown[:2]) + "\u2026" * (len(shown) > 2)

    def of_a_prop(cut: Cut) -> Mark:
        left, _, right, _ = cut.shape.bounds
        foot = shapely.box(left, -cut.thickness, right, 0)
        return Mark(apply_to_area(cut.to_board[np.ix_((0, 1, 3), (0, 2, 3))], foot), labels[cut])

    return {
        piece: [Mark(piece.outline, text(own)), *(of_a_prop(cut) for cut in own if cut.form == "prop")]
        for piece, own in cuts.items()
    }


def marks_on(piece: KitPiece, known: Mapping[Piece, list[Mark]]) -> Marks:
    """Whole outlines, unless those would be in the way on another board."""
    by_board, lines = defaultdict[int, dict[Hashable, Mark]](dict), dict[Hashable, shapely.LineString]()
    for board, face in ((use.board, face) for use in piece.uses if (face := use.face)):
        marks = by_board[board]
        for place in face.covered:
            own, *props = known.get(place.of) or [Mark(place.outline, "")]
            for outline, text, holds_props in (Mark(place.outline, own.text, bool(props)), *props):
                moved = apply_to_area(face.to_shape, outline)
                marks[shape_key(moved), text] = Mark(moved, text, holds_props)
        for line in (apply_to_area(face.to_shape, each) for each in face.lines):
            lines[shape_key(line)] = line
    if len(set(map(frozenset, by_board.values()))) > 1:
        corners, numbers = zip(*_corner_marks(by_board), strict=True)
        return Marks([], [*lines.values(), *corners], numbers)
    shown = list(next(iter(by_board.values()), {}).values())
    return Marks(
        [each.outline for each in shown], list(lines.values()), [_words(each, shown) for each in shown]
    )


def _words(mark: Mark, every: Sequence[Mark]) -> Words:
    room, text = mark.outline, mark.text
    if mark.holds_props:
        room = tidy(room - shapely.union_all([each.outline for each in every if each is not mark])) or room
    (x, y), radius = label_spot(room, 2 * _LARGEST_TYPE)
    return Words(x, y, float(np.clip(2.6 * radius / max(len(text), 2), _SMALLEST_TYPE, _LARGEST_TYPE)), text)


def _corner_marks(
    by_board: Mapping[int, Mapping[Hashable, Mark]],
) -> Iterator[tuple[shapely.LineString, Words]]:
    """Each has the numbers of its boards."""
    found: dict[Hashable, tuple[shapely.LineString, tuple[float, float], dict[str, None]]] = {}
    for board, places in by_board.items():
        for line in (line for place in places.values() for line in _corners(place.outline)):
            before, _, corner, _, after = shapely.get_coordinates(line)
            inward = np.array([before[1] - after[1], after[0] - before[0]])
            x, y = (corner + 3 * MM * inward / (np.linalg.norm(inward) or 1)).tolist()
            found.setdefault((round(x, 3), round(y, 3)), (line, (x, y), {}))[2][str(board + 1)] = None
    return ((line, Words(*spot, 2.2 * MM, ",".join(numbers))) for line, spot, numbers in found.values())


def _corners(outline: shapely.Polygon) -> Iterator[shapely.LineString]:
    """A short stretch of it about each corner, or about the four furthest points of a curve."""
    ring = shapely.orient_polygons(outline.simplify(0.01 * MM)).exterior
    corners, reach = shapely.get_coordinates(ring)[:-1], min(_CORNER, ring.length / 12)
    if len(corners) > _MOST_CORNERS:
        corners = corners[[*corners.argmin(axis=0), *corners.argmax(axis=0)]]
    for along in shapely.line_locate_point(ring, shapely.points(corners)).tolist():
        yield shapely.LineString(
            shapely.line_interpolate_point(
                ring, (along + np.linspace(-reach, reach, 5)) % ring.length
            ).tolist()
        )
