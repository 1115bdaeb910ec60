"""The parts of a board, in metres: x to the thrower's right, y away, z up from the table top."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeAlias

import shapely

from dicesim.core.arrays import Floats
from dicesim.core.units import MM

Outline: TypeAlias = shapely.Polygon | shapely.MultiPolygon

TABLE_THICKNESS = 25 * MM
# Tops closer than this are one level: 1.5 + 1.5 mm of card is as high as 3 mm.
SAME_LEVEL = 1e-9
TIMES_SIGN = "\u00d7"


class Material(NamedTuple):
    """How a die slides and bounces on a surface."""

    name: str
    friction: float
    restitution: float


# Assumptions, from the middle of the ranges that are usual for hard plastic on each. See docs/physics.md.
MATERIALS = {
    material.name: material
    for material in (
        Material("wood", 0.3, 0.55),
        Material("card", 0.4, 0.4),
        Material("felt", 0.5, 0.3),
        Material("die", 0.3, 0.6),
    )
}
# The least and greatest that are usual.
USUAL_RANGES = {
    "wood": {"friction": (0.2, 0.4), "restitution": (0.5, 0.7)},
    "card": {"friction": (0.3, 0.5), "restitution": (0.3, 0.5)},
    "felt": {"friction": (0.4, 0.6), "restitution": (0.2, 0.4)},
}


class Top(NamedTuple):
    """The plane z = height + slope_x * x + slope_y * y."""

    height: float
    slope_x: float = 0.0
    slope_y: float = 0.0

    @property
    def is_level(self) -> bool:
        return self.slope_x == self.slope_y == 0

    def is_level_at(self, height: float) -> bool:
        return self.is_level and abs(self.height - height) < SAME_LEVEL

    def at(self, points: Floats) -> Floats:
        """Heights (n,) over `points` (n, 2)."""
        return self.height + self.slope_x * points[:, 0] + self.slope_y * points[:, 1]


class PartImage(NamedTuple):
    """The picture on a part's top."""

    name: str  # of its file, as the board file gives it
    path: Path | None  # None if the board has no file for it to be beside
    # From the unit square to the picture's place on the board, as shapely's `affine_transform` takes it.
    frame: tuple[float, ...]
    stretches: bool  # to the frame. Otherwise it keeps its shape, and covers the frame


@dataclass(frozen=True)
class Part:
    """One piece of card, or one printed shape. Each copy of a repeat is a part of its own."""

    name: str
    outline: Outline
    base: float  # the height of what it is on
    top: Top
    material: Material
    printed: bool = False
    multiplier: int | None = None
    zone: str = ""
    color: str | None = None
    label: str | None = None
    has_own_material: bool = True  # print that names none leaves the surface beneath it as it is
    entry: int = 0  # which of the file's [[parts]] it comes from
    bonus: int = 0  # added to what a die scores on it
    image: PartImage | None = None

    @property
    def surface(self) -> tuple[float, float] | None:
        """The friction and restitution that it gives a die, unless those are of whatever is beneath it."""
        return self.material[1:] if self.has_own_material else None

    @property
    def highest(self) -> float:
        return float(self.top.at(shapely.get_coordinates(self.outline)).max())

    @property
    def scoring(self) -> str:
        """Its multiplier and bonus as they are printed, if it is a zone."""
        return "" if self.multiplier is None else scoring_text(self.multiplier, self.bonus, TIMES_SIGN)

    @property
    def caption(self) -> str:
        """What is printed on it."""
        return self.scoring if self.label is None else self.label


def scoring_text(multiplier: int, bonus: int, times: str = "x") -> str:
    """How a zone scores: "x2", "x-1", "+5" or "x2 +5"."""
    if not bonus:
        return f"{times}{multiplier}"
    return f"{times}{multiplier} {bonus:+}" if multiplier else f"{bonus:+}"
