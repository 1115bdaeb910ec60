"""How each shape was when a drawing and a board file last agreed.

An exported sheet carries the records of its pieces. A board file has them in comments, for each part that
was imported or updated. Only by them can a change in the drawing be told from a change in the file.
"""

import math
import re
from contextlib import suppress
from typing import Self

from pydantic import PositiveFloat, ValidationError

from dicesim.core.stored import Stored

SAME_PLACE = 0.06  # millimetres, which is more than a drawing's rounding
EXPLANATION = (
    "# The `# drawn` comments let `board import --update` tell what has changed since. Leave them in."
)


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
