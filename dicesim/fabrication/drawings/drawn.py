"""What a drawing and a board file are compared by: the shapes of each, and what each records of the other."""

import hashlib
import math
import re
import zlib
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal, Self
from xml.etree.ElementTree import Element

import numpy as np
import shapely
from pydantic import Field, PositiveFloat, ValidationError

from dicesim.core.errors import InputError
from dicesim.core.files import is_file, read_bytes
from dicesim.core.stored import Stored
from dicesim.core.units import MM
from dicesim.fabrication.pieces import Piece, flat_pieces
from dicesim.fabrication.svg.look import Picture
from dicesim.model import Board, Part, read_board
from dicesim.model.board_file.document import Document, NamedFiles
from dicesim.model.board_file.reading import EmbeddedBoard
from dicesim.model.board_file.writing import with_comments
from dicesim.model.board_file.written_part import SHAPE_KEYS, WrittenPart, shape_keys
from dicesim.model.outlines import middle_of, tidy
from dicesim.model.parts import Outline

# --- What a sheet or a board file records of the other, so that it can be imported or updated.
# A `Drawn` is how a shape was when a drawing and a board file last agreed. An exported sheet carries those of
# its pieces. A board file has them in comments, for each part that was imported or updated. Only by them can
# a change in the drawing be told from a change in the file.

SAME_PLACE = 0.06  # millimetres, which is more than a drawing's rounding
EXPLANATION = (
    "# The `# drawn` comments let `board import --update` tell what has changed since. Leave them in."
)

SHEET_FORMAT = 3


class Comment(Stored):
    def line(self) -> str:
        return f"# drawn {self.model_dump_json(exclude_defaults=True)}"

    @classmethod
    def all_in(cls, text: str) -> dict[str, Self]:
        """By their lines. One that is damaged is passed over, as any other comment would be."""
        found = {}
        for line in re.finditer(r"(?m)^[ \t]*# drawn (\{.*\n)", text):
            with suppress(ValidationError):
                found[line[0]] = cls.model_validate_json(line[1])
        return found


class DrawnPage(Comment):
    """How a user's own drawing was put on the table."""

    shift: tuple[float, float]  # in millimetres, after the scale
    scale: PositiveFloat = 1
    width: float | None = None  # that was asked for, in millimetres


class Drawn(Comment):
    """Lengths are in millimetres."""

    name: str  # of its part, or of its piece if the drawing is a sheet
    called: str | None = None  # in the drawing, if that differs. Several shapes may be called the same
    sheet: str | None = None  # the `mark` of the sheet that it is on
    piece: str | None = None  # its name when that was exported
    rank: int | None = None  # from the back of the drawing
    on: str | None = None
    thickness: tuple[float, float] = (0, 0)
    multiplier: int | None = None
    bonus: int = 0
    material: str | None = None
    color: str | None = None
    middle: tuple[float, float] = (0, 0)  # of its bounds
    measures: tuple[float, float, float, float, float] = (0, 0, 0, 0, 0)  # which survive a drawing's rounding
    outline: str = ""  # a digest of that in the file, wherever it is placed
    picture: str | None = None  # a digest of the image that the import gave it

    @property
    def family(self) -> str:
        return self.called or self.name

    def is_placed_like(self, other: "Drawn") -> bool:
        return math.dist(self.middle, other.middle) < SAME_PLACE

    def measures_like(self, other: "Drawn") -> bool:
        return math.dist(self.measures, other.measures) < 0.2

    def is_like(self, other: "Drawn", by_digest: bool = False) -> bool:
        """In all that a drawing can change but its name, and what it is on."""
        traits = ("position", "thickness", "multiplier", "bonus", "material", "color")
        has_its_outline = self.outline == other.outline if by_digest else self.measures_like(other)
        return has_its_outline and all(self.has_same(trait, other) for trait in traits)

    def has_same(self, key: str, other: "Drawn") -> bool:
        if key == "position":
            return self.is_placed_like(other)
        ours, theirs = getattr(self, key), getattr(other, key)
        return math.dist(ours, theirs) < 0.002 if key == "thickness" else bool(ours == theirs)


class PieceDetails(Stored):
    """What an exported piece carries, but for the multiplier, bonus and thickness in its name."""

    name: str
    zone: str | None = None
    on: str | None = None
    z_mm: float | None = None
    middle_mm: tuple[float, float] | None = None  # of its bounds, on the board; print goes where it is drawn
    page_mm: tuple[float, float, float, float] | None = None  # its bounds on the sheet, with y up
    fill: str | None = None  # as exported, by which a new colour is noticed
    rotate: float = 0  # of a ramp
    material: str | None = None
    color: str | None = None
    label: str | None = None


class SheetDetails(Stored):
    """What an exported sheet carries: the board's name, and its tables other than [[parts]].

    The pieces of a kit are not its parts, so a kit carries its `boards` whole.
    """

    format: int = SHEET_FORMAT
    name: str | None = None
    left_out: list[Literal["die", "dice", "rules"]] = Field(
        default_factory=list
    )  # tables that it cannot carry
    tables: dict[str, dict[str, Any]] = Field(default_factory=dict)
    had_images: bool = False
    meshes: list[str] | None = None  # the parts that it cannot carry
    mark: str = "earlier"  # by which a board file's records tell this sheet from others
    pieces: tuple[Drawn, ...] = ()  # as they were exported
    boards: tuple[EmbeddedBoard, ...] = ()
    drawn: str = ""  # a kit's digest of what it shows, by which an edit is noticed


def sheet_digest(root: Element) -> str:
    """Of a sheet's lines, colours and words, wherever its pieces have been moved."""
    shown = (
        (each.get("d", ""), each.get("fill", ""), "".join(each.itertext()).strip())
        for each in root.iter()
        if each.tag in ("path", "text", "rect", "circle", "ellipse", "polygon")
    )
    return hashlib.sha256(repr(sorted(shown)).encode()).hexdigest()[:16]


# --- The shapes, in a form in which the two compare.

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
