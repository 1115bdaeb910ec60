"""What the [die] table may say, and the die that it describes."""

from dataclasses import replace
from functools import lru_cache
from typing import Annotated, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, model_validator

from dicesim.board.toml.fields import BoardError, Depth, FileSection, Length, Number, Whole, between
from dicesim.core.errors import InputError, quoted
from dicesim.core.units import MM
from dicesim.dice import STANDARD_DICE, Die
from dicesim.dice.convex import ConvexShape, convex_die, convex_shape
from dicesim.dice.measuring import DieMesh, MeasuredMesh
from dicesim.dice.shapes import ACRYLIC
from dicesim.dice.sides import MAX_SLENDERNESS

_SMALLEST, _LARGEST = 5 * MM, 100 * MM
_MAX_VALUE = 1000
# Its diameter over its thickness. Both engines are tested up to this.
_THINNEST_COIN = 25
# In g/cm³: from foam to the densest metal.
_DENSITIES = (0.02, 23)


def _standard(sides: int) -> int:
    if sides not in STANDARD_DICE:
        known = ", ".join(map(str, STANDARD_DICE))
        raise InputError(f"no standard die has {sides} sides. Use one of {known}, or give a mesh.")
    return sides


def _density(density: float) -> float:
    low, high = _DENSITIES
    if low <= density <= high:
        return density
    for unit, factor in (("kg/m³", 1e-3), ("g/mm³", 1e3)):
        if low <= density * factor <= high:
            raise InputError(f"{density:g} looks like {unit}. Give it in g/cm³: {density * factor:g}.")
    raise InputError(f"it is out of range. Give a density from {low} to {high} g/cm³; acrylic is 1.19.")


def _listed(faces: object) -> object:
    if not isinstance(faces, list):
        raise InputError(f"{quoted(faces)} is not a list. Give each face's value, as [0, 0, 1, 1, 2, 3].")
    return faces


FaceValue = Annotated[Whole, between(-_MAX_VALUE, _MAX_VALUE, f"a value from -{_MAX_VALUE} to {_MAX_VALUE}")]


class DieSpec(FileSection):
    sides: Annotated[Whole, AfterValidator(_standard)] = 12
    size: Annotated[Length, between(_SMALLEST, _LARGEST, "a size from 5 to 100 mm", tell_mm=True)] = 0.018
    edge_radius: Depth = 0.5 * MM
    faces: Annotated[list[FaceValue] | None, BeforeValidator(_listed)] = None
    density: Annotated[Number, AfterValidator(_density)] | None = None  # g/cm³
    mesh: str | None = None

    @model_validator(mode="after")
    def _is_one_die(self) -> Self:
        if self.mesh is None:
            self._check_rounding(self.size)
            self._check_faces(self.sides)
        elif "sides" in self.model_fields_set:
            raise BoardError("a mesh has its own number of sides. Keep either sides or mesh.", "sides")
        return self

    def die(self, mesh: DieMesh | None) -> Die:
        """`mesh` is what was read from the file that the table names."""
        density = ACRYLIC if self.density is None else 1000 * self.density
        if mesh is None:
            die = STANDARD_DICE[self.sides](self.size, self.edge_radius)
        else:
            die = self._mesh_die(mesh, density)
        if self.faces is not None and tuple(self.faces) != die.values:
            die = replace(die, given_values=tuple(self.faces))
        return die if die.density == density else replace(die, density=density)

    def _mesh_die(self, mesh: DieMesh, density: float) -> Die:
        try:
            shape = _shape(mesh)
        except InputError as error:
            raise BoardError(f"it {error}", "mesh") from None
        most = _THINNEST_COIN if shape.is_coin else MAX_SLENDERNESS
        if (slenderness := shape.length / shape.height) > most:
            problem = f"it is {slenderness:.3g} times as long as it is high"
            raise BoardError(f"{problem}. Make it stouter: the limit is {most}.", "mesh")
        size = self.size if "size" in self.model_fields_set else shape.size
        if not _SMALLEST <= round(size, 6) <= _LARGEST:
            problem = f"it is {size / MM:.3g} mm {'across' if shape.is_coin else 'high'}"
            fix = "Check its units, or give a size to scale it to, such as die.size=18 in `params=`."
            raise BoardError(f"{problem}, and a die must be from 5 to 100 mm. {fix}", "mesh")
        self._check_faces(shape.sides)
        scale = size / shape.size
        if "edge_radius" in self.model_fields_set:
            self._check_rounding(shape.height * scale if shape.is_coin else size)
            radius = self.edge_radius
        else:
            # The usual radius would make a wheel of a coin.
            usual = shape.height * scale / 10 if shape.is_coin else self.edge_radius
            radius = shape.edge_radius * scale or usual
        try:
            return _rounded_die(mesh, scale, radius, density)
        except InputError as error:
            raise BoardError(str(error), "edge_radius") from None

    def _check_rounding(self, size: float) -> None:
        if self.edge_radius > size / 4:
            raise BoardError("it rounds the faces away. Keep it within a quarter of the size.", "edge_radius")

    def _check_faces(self, sides: int) -> None:
        if self.faces is not None and len(self.faces) != sides:
            counted = f"the die has {sides} faces" + (" that it can lie on" if self.mesh else "")
            raise BoardError(
                f"{counted}, and this lists {len(self.faces)}. Give one value for each.", "faces"
            )


# Tuning reads one file hundreds of times.
@lru_cache(maxsize=4)
def _shape(mesh: DieMesh) -> ConvexShape:
    return mesh.shape if isinstance(mesh, MeasuredMesh) else convex_shape(np.array(mesh))


@lru_cache(maxsize=16)
def _rounded_die(mesh: DieMesh, scale: float, edge_radius: float, density: float) -> Die:
    return convex_die(_shape(mesh).scaled(scale), edge_radius, density)
