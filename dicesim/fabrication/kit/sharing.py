"""The list of pieces: cuts of one shape are one piece, and what several boards need is cut only once."""

import itertools
import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import shapely

from dicesim.board.outlines import tidy
from dicesim.core.arrays import Floats
from dicesim.core.letters import letter_labels
from dicesim.fabrication.kit.cuts import PAPER, Cut
from dicesim.fabrication.kit.cutting import CutBoard
from dicesim.fabrication.kit.faces import Face, Place, shape_key
from dicesim.fabrication.kit.prints import paper_cuts
from dicesim.fabrication.pieces import caption_place
from dicesim.fabrication.svg.transforms import apply_to_area, inverse

# They look like numbers.
_CONFUSING_LETTERS = "io"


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
        def of(cut: Cut) -> str:
            return cut.of.part.name + {"prop": " prop", "slope": " slope"}.get(cut.form, "")

        return ", ".join(dict.fromkeys(of(use.cut) for use in self.uses))


def kit_pieces(boards: Sequence[CutBoard]) -> list[KitPiece]:
    """Where a shared piece would need two faces, it adds the paper for the second to the boards' cuts."""
    pieces = [
        piece
        for shape, uses in _by_shape(boards, of_paper=False)
        for piece in _pieces_of(shape, uses, boards)
    ]
    pieces += [
        piece for shape, uses in _by_shape(boards, of_paper=True) for piece in _pieces_of(shape, uses, boards)
    ]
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
                key = (
                    shape_key(shape),
                    cut.material,
                    round(cut.thickness, 6),
                    cut.form == "dowel",
                    look or (cut.form == "wall" and cut.of.part.color) or None,
                )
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
        cos, sin = math.cos(quarter * math.pi / 2 - angle), math.sin(quarter * math.pi / 2 - angle)
        matrix = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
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
    hidden = [
        apply_to_area(inverse(face.to_shape), place.outline) for each in showing for place in each.places
    ]
    room = tidy(piece.outline - shapely.union_all([*hidden, *(each.outline for each in prints)]))
    if not piece.caption or room.is_empty:
        return face
    return replace(face, painted=[replace(piece, caption=caption_place(room, piece.part.caption)), *prints])
