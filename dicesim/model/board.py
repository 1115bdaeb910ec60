"""A board on its table."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import shapely

from dicesim.core.arrays import Floats
from dicesim.core.errors import InputError, look_up
from dicesim.core.units import Settings
from dicesim.model.board_file.document import mesh_key
from dicesim.model.board_file.schema import Goals, HandSpec, Param
from dicesim.model.dice import Die
from dicesim.model.dice.meshes import DieMesh, described
from dicesim.model.launch_zones import LaunchZone
from dicesim.model.materials import Material
from dicesim.model.meshes import Mesh
from dicesim.model.parts import MeshSource, Part


@dataclass(frozen=True, eq=False)
class Board:
    """A board with its table, launch zones and dice. Boards that play alike are equal."""

    name: str
    parts: tuple[Part, ...] = field(repr=False)  # of two prints at one level, the later lies on top
    table: Part = field(repr=False)
    launch_zone: LaunchZone = field(repr=False)  # that is thrown from. With no styles, it is not on the table
    die: Die = field(repr=False)  # the kind that is thrown
    die_material: Material = field(repr=False)
    source: str = field(repr=False)  # the file's text, which stored runs and games embed
    params: Settings = field(repr=False)  # the values set over those in `source`
    ranges: Mapping[str, Param] = field(repr=False)  # every param, as `source` gives it
    goals: Goals = field(repr=False)
    hands: Mapping[str, HandSpec] = field(repr=False)  # those that the file describes
    has_rules: bool = field(repr=False)  # the file is a game too
    meshes: Mapping[str, DieMesh] = field(repr=False)  # of the kinds of dice that were read from one
    part_meshes: Mapping[str, Mesh] = field(repr=False)  # by the name of the part, as its file has it
    path: Path | None = field(default=None, repr=False)  # of the file that it was read from
    fouls: bool = field(default=True, repr=False)  # the one rule that bears on a single throw
    other_launch_zones: tuple[LaunchZone, ...] = field(default=(), repr=False)
    other_dice: tuple[Die, ...] = field(default=(), repr=False)

    @cached_property
    def launch_zones(self) -> tuple[LaunchZone, ...]:
        """Those on the table, in the order of its file. A game that only places dice needs none."""
        zones = (zone for zone in (self.launch_zone, *self.other_launch_zones) if zone.styles)
        return tuple(sorted(zones, key=lambda zone: zone.entry))

    def check_launch_zone(self) -> None:
        """Before a die is thrown from it."""
        if not self.launch_zones:
            problem = f"the board {self.name} has no launch zone to throw from"
            raise InputError(f'{problem}. Give its [launch] some styles, such as styles = ["flick"].')

    @cached_property
    def dice(self) -> tuple[Die, ...]:
        """Every kind. The `kind` of a row of dice is an index into this, and 0 is `die`."""
        return self.die, *self.other_dice

    def using(self, die: str | None = None, launch: str | None = None) -> "Board":
        """The same board, with that kind of die as its `die`, and that zone as its `launch_zone`."""
        if (board := self._uses.get((die, launch))) is None:
            kinds = {each.name: each for each in self.dice}
            zones = {each.name: each for each in (self.launch_zone, *self.other_launch_zones)}
            kind = self.die if die is None else look_up("kind of die", die, kinds)
            zone = self.launch_zone if launch is None else look_up("launch zone", launch, zones)
            if kind is self.die and zone is self.launch_zone:
                return self
            others = sorted((each for each in self.dice if each is not kind), key=lambda each: each.name)
            other_zones = tuple(each for each in self.launch_zones if each is not zone)
            board = self._uses[die, launch] = replace(
                self, die=kind, other_dice=tuple(others), launch_zone=zone, other_launch_zones=other_zones
            )
        return board

    @cached_property
    def _uses(self) -> dict[tuple[str | None, str | None], "Board"]:
        """A game asks at every throw, and a board's digest is slow to work out."""
        return {}

    def bounds(self, margin: float) -> Floats:
        """Left, near, right and far of its parts, widened all round by `margin` times the longer side."""
        bounds = shapely.total_bounds(
            [part.outline for part in self.parts or self.launch_zones or [self.table]]
        )
        widened: Floats = bounds + np.array([-1, -1, 1, 1]) * margin * np.max(bounds[2:] - bounds[:2])
        return widened

    @property
    def middle(self) -> Floats:
        """Of its `bounds`, (2,)."""
        return np.asarray(self.bounds(0).reshape(2, 2).mean(axis=0))

    @cached_property
    def is_all_prisms(self) -> bool:
        """Whether it has no mesh and no raised part, so that nothing is ever over a die."""
        return all(part.is_prism for part in self.parts)

    @property
    def images(self) -> list[Path]:
        """The files of its artwork, and of its dice's symbols."""
        symbols = (path for die in self.dice for path in die.images)
        return list(filter(None, dict.fromkeys([*(p.image.path for p in self.parts if p.image), *symbols])))

    @property
    def mesh_sources(self) -> dict[str, MeshSource]:
        """By the name of the part."""
        return {part.name: part.source for part in self.parts if part.source}

    @property
    def mesh_files(self) -> list[Path]:
        """Those of its parts. One that a setting names may be anywhere, and a stored board has none."""
        return [
            (Path() if mesh_key(part) in self.params else self.path.parent) / source.name
            for part, source in self.mesh_sources.items()
            if self.path
        ]

    @property
    def die_description(self) -> str:
        """A line for each kind: its sides, size, rounding and mass, with what else was measured of a mesh."""
        return "\n".join(
            f"{die.name}: " * bool(self.other_dice) + described(die, self.meshes.get(die.name))
            for die in self.dice
        )

    @cached_property
    def digest(self) -> str:
        """A fingerprint of everything that affects a throw or its score."""
        throws = [(zone.angle, zone.styles, zone.height) for zone in self.launch_zones]
        dice = [die.traits for die in self.dice]
        digest = hashlib.sha256(repr((dice, self.die_material[1:], self.launch_zone.name, throws)).encode())
        for part in (self.table, *self.launch_zones, *self.parts):
            traits = (part.name, part.top, part.surface, part.printed, part.multiplier, part.bonus, part.zone)
            digest.update(repr(traits).encode() + part.outline.wkb)
            if not part.is_prism:
                digest.update(repr(part.base).encode() + (part.mesh.digest if part.mesh else b""))
        if not self.fouls:
            digest.update(b"no fouls")
        return digest.hexdigest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Board) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)
