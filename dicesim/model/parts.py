"""The parts of a board, in metres: x to the thrower's right, y away, z up from the table top."""

from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import NamedTuple, TypeAlias

import numpy as np
import shapely

from dicesim.core.arrays import Floats
from dicesim.core.errors import printable
from dicesim.core.units import MM
from dicesim.model.materials import Material
from dicesim.model.meshes import Mesh

Outline: TypeAlias = shapely.Polygon | shapely.MultiPolygon

TABLE_THICKNESS = 25 * MM
# Tops closer than this are one level: 1.5 + 1.5 mm of card is as high as 3 mm.
SAME_LEVEL = 1e-9
TIMES_SIGN = "\u00d7"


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

    def highest_in(self, outline: "Outline") -> float:
        return float(self.at(shapely.get_coordinates(outline)).max())


class PartImage(NamedTuple):
    """The picture on a part's top."""

    name: str  # of its file, as the board file gives it
    path: Path | None  # None if the board has no file for it to be beside
    # From the unit square to the picture's place on the board, as shapely's `affine_transform` takes it.
    frame: tuple[float, ...]
    stretches: bool  # to the frame. Otherwise it keeps its shape, and covers the frame


class MeshSource(NamedTuple):
    """Where a part's mesh comes from."""

    name: str  # of its file, as the board file gives it
    mesh: Mesh  # upright and at its scale, but not yet turned or placed

    @property
    def file(self) -> str:
        """Without its folder."""
        return printable(PurePath(self.name).name)

    @property
    def size(self) -> Floats:
        """(3,): its width, depth and height."""
        return np.asarray(np.ptp(self.mesh.bounds, axis=0))


@dataclass(frozen=True)
class Part:
    """One piece of card, one printed shape, or one mesh. Each copy of a repeat is a part of its own."""

    name: str
    outline: Outline
    base: float  # the height of what it is on, or its `z`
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
    is_raised: bool = False  # a die may pass beneath it, or beneath what it is printed on
    mesh: Mesh | None = None  # in its place. `outline` is then what it covers, and `top` its highest point
    source: MeshSource | None = None

    @property
    def is_prism(self) -> bool:
        """Whether it is solid from its top down to the table, or is printed on something that is."""
        return not (self.is_raised or self.mesh)

    @property
    def is_level(self) -> bool:
        return self.top.is_level and not self.mesh

    @property
    def surface(self) -> tuple[float, float] | None:
        """The friction and restitution that it gives a die, unless those are of whatever is beneath it."""
        return self.material[1:] if self.has_own_material else None

    @property
    def highest(self) -> float:
        return self.top.highest_in(self.outline)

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
