"""All that is in a kit, whichever kind of file it goes into: its list of pieces, their marks, and its steps.

Cuts of one shape are one piece, and what several boards need is cut only once.
"""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import shapely

from dicesim.core.arrays import Floats
from dicesim.core.errors import warn
from dicesim.core.units import MM, length_text
from dicesim.fabrication.kit.cuts import PAPER, Cut, Face, Place, Stock, shape_key
from dicesim.fabrication.kit.flattening import CutBoard, cut_board, diameter_of, paper_cuts
from dicesim.fabrication.kit.steps import Step, steps_of
from dicesim.fabrication.pieces import Piece, caption_place
from dicesim.fabrication.right_to_left import set_apart
from dicesim.fabrication.svg.transforms import apply_to_area, inverse, rotation
from dicesim.fabrication.words import dice_lines, letter_labels
from dicesim.model import Board
from dicesim.model.meshes import is_closed
from dicesim.model.outlines import label_spot, tidy
from dicesim.model.parts import TIMES_SIGN

# They look like numbers.
_CONFUSING_LETTERS = "io"

_CORNER, _MOST_CORNERS = 5 * MM, 8
_SMALLEST_TYPE, _LARGEST_TYPE = 1.8 * MM, 4 * MM

_MOST_DOUBTS = 4


class Use(NamedTuple):
    board: int  # counted from 0
    cut: Cut
    to_piece: Floats  # (3, 3), from the cut's own x and y

    @property
    def face(self) -> Face | None:
        return self.cut.face and self.cut.face.moved(self.to_piece)


@dataclass(eq=False)
class KitPiece:
    """A line of the list of pieces. Its shape has its corner at the origin."""

    shape: shapely.Polygon
    face: Face | None = None
    printed: int = 0  # copies that have the face
    plain: int = 0  # further copies
    uses: list[Use] = field(default_factory=list)
    label: str = ""

    @property
    def cut(self) -> Cut:
        return self.uses[0].cut

    @property
    def count(self) -> int:
        return self.printed + self.plain

    @property
    def name(self) -> str:
        kinds = {"prop": " prop", "slope": " slope"}
        return ", ".join(dict.fromkeys(cut.of.part.name + kinds.get(cut.form, "") for _, cut, _ in self.uses))


def _kit_pieces(boards: Sequence[CutBoard]) -> list[KitPiece]:
    """Where a shared piece would need two faces, it adds the paper for the second to the boards' cuts."""
    pieces = []
    for of_paper in (False, True):
        for shape, uses in _by_shape(boards, of_paper):
            pieces += _pieces_of(shape, uses, boards)
    order = {cut: number for number, cut in enumerate(cut for board in boards for cut in board.cuts)}
    pieces.sort(key=lambda piece: (piece.cut.form == "print", min(order[use.cut] for use in piece.uses)))
    for piece, label in zip(pieces, map(str.upper, letter_labels(_CONFUSING_LETTERS)), strict=False):
        piece.label = label
    return pieces


def _by_shape(boards: Sequence[CutBoard], of_paper: bool) -> list[tuple[shapely.Polygon, list[Use]]]:
    """Paper is shared only if it is printed alike, as it cannot be covered to save anything."""
    found: dict[Hashable, tuple[shapely.Polygon, list[Use]]] = {}
    for number, board in enumerate(boards):
        for cut in (cut for cut in board.cuts if (cut.form == "print") == of_paper):
            turned = []
            for to_piece in _turns(cut.shape):
                use, shape = Use(number, cut, to_piece), apply_to_area(to_piece, cut.shape)
                look = use.face.look if use.face and of_paper else None
                look = look or (cut.form == "wall" and cut.of.part.color) or None
                key: Hashable = (
                    shape_key(shape),
                    cut.material,
                    round(cut.thickness, 6),
                    cut.form == "dowel",
                    look,
                )
                key = cut.of.part.source or key
                turned.append((key, shape, use))
                if key in found:
                    break
            key, shape, use = turned[-1 if key in found else 0]
            found.setdefault(key, (shape, []))[1].append(use)
    return list(found.values())


def _turns(shape: shapely.Polygon) -> Iterator[Floats]:
    """Each quarter turn that puts it square on the page. It stays as it is if that wastes little."""
    box, angle = shape.oriented_envelope, 0.0
    if box.area < 0.9 * shape.envelope.area:
        (x, y), (next_x, next_y) = shapely.get_coordinates(box)[:2]
        angle = (math.atan2(next_y - y, next_x - x) + math.pi / 4) % (math.pi / 2) - math.pi / 4
    for quarter in (0, 2, 1, 3):
        matrix = rotation(quarter * math.pi / 2 - angle)
        matrix[:2, 2] = -np.array(apply_to_area(matrix, shape).bounds[:2])
        yield matrix


def _pieces_of(shape: shapely.Polygon, uses: list[Use], boards: Sequence[CutBoard]) -> list[KitPiece]:
    """Each copy that is cut serves every board once. Copies with the same face are one piece."""
    by_board = defaultdict[int, list[Use]](list)
    for use in sorted(uses, key=lambda use: not use.cut.face):
        by_board[use.board].append(use)
    pieces: dict[Hashable, KitPiece] = {}
    for serves in itertools.zip_longest(*(by_board[number] for number in sorted(by_board))):
        face, copy = _shared_face([use for use in serves if use], boards)
        if face:
            piece = pieces.setdefault((face.look, _places_key(copy)), KitPiece(shape, face))
            piece.printed += 1
        else:
            piece = next(iter(pieces.values()), None) or pieces.setdefault(None, KitPiece(shape))
            piece.plain += 1
        piece.uses += copy
    return list(pieces.values())


def _places_key(uses: list[Use]) -> Hashable:
    places = (place for use in uses if (face := use.face) for place in face.places)
    return tuple((shape_key(place.outline), place.of.part.name) for place in places)


def _shared_face(uses: list[Use], boards: Sequence[CutBoard]) -> tuple[Face | None, list[Use]]:
    """If its boards differ, it has the first one's colour and caption. The rest goes on paper."""
    faces = {index: face for index, use in enumerate(uses) if (face := use.face)}
    if not faces:
        return None, uses
    first = next(iter(faces.values()))
    is_alike = len({face.look for face in faces.values()}) == 1
    kept = first if is_alike else replace(first, painted=first.painted[:1])
    for index, face in faces.items():
        use, cuts = uses[index], boards[uses[index].board].cuts
        if replace(face, painted=face.painted[: len(kept.painted)]).look == kept.look:
            card, *papers = _with_prints_on_paper(use.cut, len(kept.painted))
        else:
            card = replace(use.cut, face=None)
            papers = [replace(use.cut, form="print", material=PAPER, thickness=0)]
        place, uses[index] = cuts.index(use.cut), use._replace(cut=card)
        cuts[place : place + 1] = [card, *papers]
    showing = [face for use in uses if (face := use.face)]
    return _with_caption_showing(kept, showing) if len(faces) > 1 else kept, uses


def _with_prints_on_paper(cut: Cut, kept: int) -> list[Cut]:
    """The cut with only so many of the pieces that are painted on it, and then paper for the others."""
    if not (face := cut.face):
        return [cut]
    papers = paper_cuts(face.painted[kept:], cut.to_board[2, 3], face.covered)
    covered = [*face.covered, *(Place(paper.shape, paper.of) for paper in papers)]
    return [replace(cut, face=replace(face, painted=face.painted[:kept], covered=covered)), *papers]


def _with_caption_showing(face: Face, showing: list[Face]) -> Face:
    """Its own caption is moved to where no board covers it, if there is such a place."""
    piece, *prints = face.painted
    to_board = inverse(face.to_shape)
    hidden = [apply_to_area(to_board, place.outline) for each in showing for place in each.places]
    room = tidy(piece.outline - shapely.union_all([*hidden, *(each.outline for each in prints)]))
    if not piece.caption or room.is_empty:
        return face
    return replace(face, painted=[replace(piece, caption=caption_place(room, piece.part.caption)), *prints])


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


def _marks_of(labels: Mapping[Cut, str]) -> dict[Piece, list[Mark]]:
    """For each piece of a board, in the board's x and y. A ramp's props have marks of their own."""
    cuts = defaultdict[Piece, list[Cut]](list)
    for cut in labels:
        cuts[cut.of].append(cut)

    def text(own: list[Cut]) -> str:
        """The letter of what goes there, with its layers if it has any."""
        main = [cut for cut in own if cut.form not in ("print", "prop")] or own
        counts, has_layers = Counter(labels[cut] for cut in main), main[0].form == "layer"
        shown = [f"{n}{TIMES_SIGN}" * (has_layers and n > 1) + label for label, n in counts.items()]
        return "+".join(shown[:2]) + "\u2026" * (len(shown) > 2)

    def of_a_prop(cut: Cut) -> Mark:
        left, _, right, _ = cut.shape.bounds
        foot = shapely.box(left, -cut.thickness, right, 0)
        return Mark(apply_to_area(cut.to_board[np.ix_((0, 1, 3), (0, 2, 3))], foot), labels[cut])

    return {
        piece: [Mark(piece.outline, text(own)), *(of_a_prop(cut) for cut in own if cut.form == "prop")]
        for piece, own in cuts.items()
    }


def _marks_on(piece: KitPiece, known: Mapping[Piece, list[Mark]]) -> Marks:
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
    words = [_words(each, shown) for each in shown]
    return Marks([each.outline for each in shown], list(lines.values()), words)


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
        stops = (along + np.linspace(-reach, reach, 5)) % ring.length
        yield shapely.LineString(shapely.line_interpolate_point(ring, stops).tolist())


class RuleSheet(NamedTuple):
    """A game's rules in words. `host/rulebook.py` writes them."""

    needs: str  # besides the kit
    sections: Sequence[tuple[str, str]]  # each with its heading
    zones: Sequence[Sequence[tuple[str, str]]]  # for each board, each zone's name and what it scores


@dataclass(frozen=True)
class Kit:
    name: str
    boards: Sequence[CutBoard]
    pieces: Sequence[KitPiece]
    labels: dict[Cut, str]
    marks: dict[KitPiece, Marks]
    steps: Sequence[Sequence[Step]]  # for each board
    doubts: Sequence[str]  # about parts that the stock cannot make

    @property
    def to_cut(self) -> list[KitPiece]:
        return [piece for piece in self.pieces if piece.cut.form not in ("dowel", "mesh")]

    @property
    def to_print(self) -> list[str]:
        """A sentence or two for each mesh."""
        return [
            f"3D-print {piece.count} of {piece.label} from {material_text(piece)}, scaled to "
            f"{size_text(piece)} mm high."
            + " It is not a closed solid, so it may need repair or a thickness."
            * (not is_closed(source.mesh))
            for piece in self.pieces
            if (source := piece.cut.of.part.source)
        ]

    @property
    def dice(self) -> list[str]:
        """In words, if they are of several kinds or have symbols."""
        return dice_lines([each.board for each in self.boards])

    @property
    def has_stickers(self) -> bool:
        return any(any(die.symbols) for each in self.boards for die in each.board.dice)

    def title_of(self, board: int) -> str:
        name = self.boards[board].board.name
        return f"Board {board + 1}, {name}" if len(self.boards) > 1 else name


def kit_of(name: str, boards: Sequence[Board], thickness: float | None) -> Kit:
    stock = Stock.of(thickness, boards)
    cut = [cut_board(board, stock) for board in boards]
    pieces = _kit_pieces(cut)
    labels = {use.cut: piece.label for piece in pieces for use in piece.uses}
    doubts = list(dict.fromkeys(doubt for each in cut for doubt in each.doubts.values()))
    if doubts:
        if len(doubts) > _MOST_DOUBTS:
            doubts[_MOST_DOUBTS:] = [f"and so on for {len(doubts) - _MOST_DOUBTS} more"]
        fix = "That changes how dice bounce. Give another stock, or change the board to suit it."
        warning = f"{name}: in layers of {length_text(stock.thickness)}, {'; '.join(doubts)}. {fix}"
        warn(warning)
    marks, steps = _marks_of(labels), [steps_of(each, labels, len(cut) > 1) for each in cut]
    return Kit(name, cut, pieces, labels, {each: _marks_on(each, marks) for each in pieces}, steps, doubts)


def material_text(piece: KitPiece) -> str:
    cut = piece.cut
    if cut.of.part.source:
        return set_apart(cut.of.part.source.file)
    if cut.form == "dowel":
        return f"{length_text(diameter_of(cut.shape))} dowel"
    if cut.thickness:
        return f"{length_text(cut.thickness)} {cut.material}"
    return cut.material if cut.material == PAPER else f"thin {cut.material}"


def size_text(piece: KitPiece) -> str:
    """In millimetres."""
    if source := piece.cut.of.part.source:
        return f" {TIMES_SIGN} ".join(f"{round(side / MM, 1):g}" for side in source.size)
    if piece.cut.form == "dowel":
        return f"{round(piece.cut.thickness / MM, 1):g} long"
    width, depth = (round(side / MM, 1) for side in piece.shape.bounds[2:])
    filled = piece.shape.convex_hull.area / piece.shape.envelope.area
    is_round = abs(width - depth) < 0.2 and abs(filled - 0.78) < 0.02
    return f"{width:g} across" if is_round else f"{width:g} \u00d7 {depth:g}"
