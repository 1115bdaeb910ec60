"""A board on its table, in metres: x to the thrower's right, y away, z up from the table top."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import shapely

from dicesim.board.toml.schema import Goals, Param
from dicesim.core.arrays import Floats
from dicesim.core.units import MM
from dicesim.dice import Die

Outline: TypeAlias = shapely.Polygon | shapely.MultiPolygon

TABLE_THICKNESS = 25 * MM
# Tops closer than this are one level: 1.5 + 1.5 mm of card is as high as 3 mm.
SAME_LEVEL = 1e-9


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

    @property
    def surface(self) -> tuple[float, float] | None:
        """The friction and restitution that it gives a die, unless those are of whatever is beneath it."""
        return self.material[1:] if self.has_own_material else None

    @property
    def highest(self) -> float:
        return float(self.top.at(shapely.get_coordinates(self.outline)).max())

    @property
    def caption(self) -> str:
        """What is printed on it."""
        if self.label is not None:
            return self.label
        return "" if self.multiplier is None else f"\u00d7{self.multiplier}"


@dataclass(frozen=True, eq=False)
class Board:
    """A board with its table, launch zone and die. Boards that play alike are equal."""

    name: str
    parts: tuple[Part, ...] = field(repr=False)  # of two prints at one level, the later lies on top
    table: Part = field(repr=False)
    launch_zone: Part = field(repr=False)
    die: Die = field(repr=False)
    die_material: Material = field(repr=False)
    source: str = field(repr=False)  # the file's text, which stored runs and games embed
    params: Mapping[str, float] = field(repr=False)  # the values set over those in `source`
    ranges: Mapping[str, Param] = field(repr=False)  # every param, as `source` gives it
    goals: Goals = field(repr=False)
    path: Path | None = field(default=None, repr=False)  # of the file that it was read from

    def bounds(self, margin: float) -> Floats:
        """Left, near, right and far of its parts, widened all round by `margin` times the longer side."""
        bounds = shapely.total_bounds([part.outline for part in self.parts or (self.launch_zone,)])
        widened: Floats = bounds + np.array([-1, -1, 1, 1]) * margin * np.max(bounds[2:] - bounds[:2])
        return widened

    @cached_property
    def digest(self) -> str:
        """A fingerprint of everything that affects a throw or its score."""
        digest = hashlib.sha256(repr((self.die.traits, self.die_material[1:])).encode())
        for part in (self.table, self.launch_zone, *self.parts):
            traits = (part.top, part.surface, part.printed, part.multiplier, part.zone)
            digest.update(repr(traits).encode() + part.outline.wkb)
        return digest.hexdigest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Board) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)
