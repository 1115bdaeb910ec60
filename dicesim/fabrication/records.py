"""What a sheet or a board file records of the other, so that it can be imported or updated.

A `Drawn` is how a shape was when a drawing and a board file last agreed. An exported sheet carries those of
its pieces. A board file has them in comments, for each part that was imported or updated. Only by them can a
change in the drawing be told from a change in the file.
"""

import hashlib
import math
import re
from contextlib import suppress
from typing import Any, Literal, Self
from xml.etree.ElementTree import Element

from pydantic import Field, PositiveFloat, ValidationError

from dicesim.board.embedded import EmbeddedBoard
from dicesim.core.stored import Stored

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
