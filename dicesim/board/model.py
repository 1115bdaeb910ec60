"""A board on its table."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import shapely

from dicesim.board.parts import Material, Part
from dicesim.board.toml.schema import Goals, HandSpec, Param
from dicesim.core.arrays import Floats
from dicesim.core.parsing import Settings
from dicesim.dice import Die
from dicesim.dice.meshes import DieMesh, described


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
    params: Settings = field(repr=False)  # the values set over those in `source`
    ranges: Mapping[str, Param] = field(repr=False)  # every param, as `source` gives it
    goals: Goals = field(repr=False)
    hands: Mapping[str, HandSpec] = field(repr=False)  # those that the file describes
    has_rules: bool = field(repr=False)  # the file is a game too
    mesh_corners: DieMesh | None = field(repr=False)  # of a die that was read from a mesh
    path: Path | None = field(default=None, repr=False)  # of the file that it was read from
    fouls: bool = field(default=True, repr=False)  # the one rule that bears on a single throw

    def bounds(self, margin: float) -> Floats:
        """Left, near, right and far of its parts, widened all round by `margin` times the longer side."""
        bounds = shapely.total_bounds([part.outline for part in self.parts or (self.launch_zone,)])
        widened: Floats = bounds + np.array([-1, -1, 1, 1]) * margin * np.max(bounds[2:] - bounds[:2])
        return widened

    @property
    def die_description(self) -> str:
        """Its die's sides, size, rounding and mass, with what else was measured of a mesh."""
        return described(self.die, self.mesh_corners)

    @cached_property
    def digest(self) -> str:
        """A fingerprint of everything that affects a throw or its score."""
        digest = hashlib.sha256(repr((self.die.traits, self.die_material[1:])).encode())
        for part in (self.table, self.launch_zone, *self.parts):
            traits = (part.top, part.surface, part.printed, part.multiplier, part.bonus, part.zone)
            digest.update(repr(traits).encode() + part.outline.wkb)
        if not self.fouls:
            digest.update(b"no fouls")
        return digest.hexdigest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Board) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)
