"""Shapes on the board, as a drawing has them or as a board file does, in a form in which the two compare."""

import zlib
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import shapely

from dicesim.board import Board, Part, read_board
from dicesim.board.outlines import middle_of, tidy
from dicesim.board.parts import Outline
from dicesim.board.toml.document import Document, NamedFiles
from dicesim.board.toml.writing import with_comments
from dicesim.board.toml.written_part import SHAPE_KEYS, WrittenPart, shape_keys
from dicesim.core.errors import InputError
from dicesim.core.files import is_file, read_bytes
from dicesim.core.units import MM
from dicesim.fabrication.pieces import Piece, flat_pieces
from dicesim.fabrication.records import Drawn, PieceDetails, SheetDetails
from dicesim.fabrication.svg.look import Picture

_TRAIT_OF = {key: key for key in ("thickness", "multiplier", "bonus")} | {"at": "position"}
_TRAIT_OF |= dict.fromkeys((*SHAPE_KEYS, "rotate"), "outline")


@dataclass(frozen=True, eq=False)
class Shape:
    """On the board, in metres."""

    record: Drawn
    outline: Outline
    card: Outline | None = None  # what it is cut off by, if it is print on a sheet
    part: Part | None = None  # that it comes from, if it is the file's
    details: PieceDetails | None = None  # if it is an exported piece, or a copy of one
    has_a_place: bool = True  # a shape on a sheet has none, unless it is an exported piece or is on one
    picture: Picture | None = None
    by_expression: Container[str] = ()  # the traits that the file gives so, which no import does

    @classmethod
    def of(
        cls, outline: Outline, traits: Mapping[str, Any], card: Outline | None = None, **more: Any
    ) -> Self:
        showing = _within(outline, card)
        middle, corners = middle_of(showing), shapely.get_coordinates(showing)
        lean = np.subtract(showing.boundary.centroid.coords[0], middle)
        measures = np.array([*np.ptp(corners, axis=0), showing.length / 4, *lean])
        # Round numbers of micrometres are common, so they must not lie where the digest changes.
        exact = np.unique(np.floor((corners - middle) / MM * 1000 + 0.137).astype("<i8"), axis=0)
        geometry = {
            "middle": (np.round(middle / MM, 3) + 0.0).tolist(),
            "measures": (np.round(measures / MM, 2) + 0.0).tolist(),
            "outline": digest(exact.tobytes()),
            "thickness": np.round(np.divide(traits["thickness"], MM), 6).tolist(),
        }
        return cls(Drawn(**{**traits, **geometry}), outline, card, **more)

    @property
    def showing(self) -> Outline:
        return _within(self.outline, self.card)

    def on_its_card(self, outline: Outline) -> Outline:
        return _within(outline, self.card)

    @property
    def entry(self) -> int:
        assert self.part
        return self.part.entry

    @property
    def level(self) -> float:
        assert self.part
        return round(self.part.base, 9)

    @property
    def is_printed(self) -> bool:
        return not any(self.record.thickness)

    def new_keys(self, name: str) -> dict[str, Any]:
        """Of a part that is made from it, in millimetres."""
        record, details = self.record, self.details
        near, far = record.thickness
        zone = details.zone if details and details.zone and record.family == details.name else record.family
        is_only_a_bonus, z = record.bonus and not record.multiplier, details and details.z_mm
        return {
            "name": name,
            **shape_keys(self.outline, details.rotate if details else 0),
            "on": None if z else record.on,
            "z": z,
            "thickness": near if near == far else [near, far],
            "multiplier": None if is_only_a_bonus else record.multiplier,
            "bonus": record.bonus or None,
            "zone": zone if record.multiplier is not None and zone != name else None,
            "material": record.material,
            "color": record.color,
            "label": details and details.label,
        }


def _within(outline: Outline, card: Outline | None) -> Outline:
    return outline if card is None or card.covers(outline) else tidy(outline & card) or outline


def digest(data: bytes) -> str:
    return f"{zlib.crc32(data):08x}"


def named_material(part: Part) -> str | None:
    is_named = part.has_own_material if part.printed else part.material.name != "card"
    return part.material.name if is_named else None


def _shape_of_part(part: Part, outline: Outline, card: Outline | None = None, **traits: Any) -> Shape:
    own = {"multiplier": part.multiplier, "bonus": part.bonus, "color": part.color}
    return Shape.of(outline, own | {"material": named_material(part)} | traits, card, part=part)


def shapes_of_pieces(pieces: Sequence[Piece]) -> list[Shape]:
    """What a sheet has of them."""
    shapes = []
    for rank, piece in enumerate(pieces):
        card = None if piece.is_cut else piece.card.outline
        names = {"name": piece.name, "piece": piece.name, "on": piece.carrier}
        traits = names | {"rank": rank, "thickness": piece.thickness}
        shapes.append(_shape_of_part(piece.part, piece.outline, card, **traits))
    return shapes


class BoardFile:
    """A `sheet` has its pieces. A user's own drawing has each part before its `scale` and `repeat`.

    Neither has a mesh, so that is none of its `shapes`.
    """

    def __init__(self, board: Board, sheet: SheetDetails | None) -> None:
        self.board, self.sheet, self.mark = board, sheet, sheet.mark if sheet else None
        self.document = document = Document(board.source, board.name, {})
        tables = document.section("parts") or ()
        self.parts = [WrittenPart(each, document.context, bool(sheet)) for each in tables]
        self.shapes = shapes_of_pieces(flat_pieces(board)) if sheet and board.parts else []
        for part in () if sheet else board.parts:
            if not part.mesh and (not self.shapes or self.shapes[-1].entry != part.entry):
                written = self.parts[part.entry]
                traits = {"name": part.name, "on": written.spec.on, "thickness": written.spec.thickness}
                own = {trait for key, trait in _TRAIT_OF.items() if written.has_an_expression(key)}
                shape = _shape_of_part(part, written.outline, **traits)
                self.shapes.append(replace(shape, by_expression=own))

    def with_text(self, text: str) -> "BoardFile":
        try:
            board = read_board(
                text,
                "new",
                {},
                self.board.name,
                self.board.path,
                NamedFiles(self.board.meshes, parts=self.board.part_meshes),
            )
        except InputError as error:
            _, _, fault = str(error).partition(": ")  # its line is in a text that will not be written
            raise InputError(f"the new drawing does not fit it: {fault}") from None
        return BoardFile(board, self.sheet)

    def records(self) -> list[Drawn]:
        """Those in its comments are newer than those on the sheet."""
        noted = [each for each in Drawn.all_in(self.board.source).values() if each.sheet == self.mark]
        pieces, exported = {each.piece for each in noted}, self.sheet.pieces if self.sheet else ()
        return [each for each in exported if each.piece not in pieces] + noted

    def picture_of(self, shape: Shape) -> Picture | None:
        """If its image is there, and is placed in the way of an import."""
        part, image = self.parts[shape.entry], shape.part and shape.part.image
        spec = part.spec.image
        if not (image and image.path and is_file(image.path) and spec and spec.size and spec.at):
            return None
        return Picture(image.path, read_bytes(image.path), np.array(spec.size), spec.at - part.own_middle)

    def digest_of(self, shape: Shape, picture: Picture | None) -> str | None:
        image = self.parts[shape.entry].spec.image
        return digest(picture.contents + repr((image.size, image.at)).encode()) if picture and image else None

    def record_of(self, drawn: Shape, filed: Shape) -> Drawn:
        """Of a shape that the file has just as it is drawn."""
        name, family = filed.record.name, drawn.record.family
        own = {"name": name, "called": None if family == name else family, "sheet": self.mark}
        digests = {"outline": filed.record.outline, "picture": self.digest_of(filed, drawn.picture)}
        return drawn.record.model_copy(update=own | digests)

    def with_records(self, new: Mapping[Shape, Drawn], stale: Container[Drawn | None] = ()) -> str:
        """Its text. What an earlier sheet left on those parts goes too."""
        lines: dict[int, list[str]] = {}
        for shape, record in new.items():
            lines.setdefault(shape.entry, []).append(record.line())
        text, names = with_comments(self.board.source, lines), {record.name for record in new.values()}
        for line, record in Drawn.all_in(self.board.source).items():
            if record in stale or (record.name in names and record.sheet not in (None, self.mark)):
                text = text.replace(line, "", 1)
        return text
