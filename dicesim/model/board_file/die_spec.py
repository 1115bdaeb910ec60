"""What [die] and [dice.NAME] may say, and the die that each describes."""

import re
from dataclasses import replace
from functools import lru_cache
from pathlib import Path, PurePath
from typing import Annotated, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, ValidationInfo, model_validator

from dicesim.core.errors import InputError, is_printable, quoted
from dicesim.core.units import MM
from dicesim.model.board_file.fields import (
    BoardError,
    Depth,
    FileSection,
    Length,
    Number,
    Whole,
    between,
    context_of,
    faults_at,
    is_image_name,
)
from dicesim.model.dice import STANDARD_DICE, Die
from dicesim.model.dice.convex import ConvexShape, convex_die, convex_shape
from dicesim.model.dice.meshes import MAX_SLENDERNESS, DieMesh, MeasuredMesh
from dicesim.model.dice.shapes import ACRYLIC, USUAL_KIND

_SMALLEST, _LARGEST = 5 * MM, 100 * MM
_MAX_VALUE = 1000  # of a face
LONGEST_SYMBOL = 20
# Its diameter over its thickness. Both engines are tested up to this.
_THINNEST_COIN = 25
# In g/cm³: from foam to the densest metal.
_DENSITIES = (0.02, 23)

Images = tuple[Path | None, ...]  # for each face, or none at all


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


def _listed(faces: object, info: ValidationInfo) -> object:
    if not isinstance(faces, list):
        raise InputError(f"{quoted(faces)} is not a list. Give each face's value, as [0, 0, 1, 1, 2, 3].")
    for face in faces:
        if isinstance(face, str) and not any(map(str.isdigit, face)) and not _is_worked_out(face, info):
            fix = "Give a number for each face here, and what the faces show as symbols = [...]."
            raise InputError(f"{quoted(face)} is not a value. {fix}")
    return faces


def _is_worked_out(text: str, info: ValidationInfo) -> bool:
    return any(word in context_of(info).params for word in re.findall(r"\w+", text))


def _symbol(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise InputError(f"{quoted(value)} is not a symbol. Give text in quotes, or the name of a picture.")
    text = value.strip() if isinstance(value, str) else f"{value:.12g}"
    if not is_printable(text) or (len(text) > LONGEST_SYMBOL and not is_image_name(text)):
        raise InputError(f"{quoted(text)} will not fit a face. Use up to {LONGEST_SYMBOL} characters.")
    return text


FaceValue = Annotated[Whole, between(-_MAX_VALUE, _MAX_VALUE, f"a value from -{_MAX_VALUE} to {_MAX_VALUE}")]


class DieSpec(FileSection):
    sides: Annotated[Whole, AfterValidator(_standard)] = 12
    size: Annotated[Length, between(_SMALLEST, _LARGEST, "a size from 5 to 100 mm", tell_mm=True)] = 0.018
    edge_radius: Depth = 0.5 * MM
    faces: Annotated[list[FaceValue] | None, BeforeValidator(_listed)] = None
    symbols: list[Annotated[str, BeforeValidator(_symbol)]] | None = None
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

    def die(self, mesh: DieMesh | None, name: str = USUAL_KIND, images: Images = ()) -> Die:
        """`mesh` is what was read from the file that the table names. `images` are those of its symbols."""
        density = ACRYLIC if self.density is None else 1000 * self.density
        if mesh is None:
            die = STANDARD_DICE[self.sides](self.size, self.edge_radius)
        else:
            die = self._mesh_die(mesh, density)
        if self.faces is not None and tuple(self.faces) != die.values:
            die = replace(die, given_values=tuple(self.faces))
        if self.symbols:
            texts = tuple(PurePath(each).stem if is_image_name(each) else each for each in self.symbols)
            die = replace(die, symbols=texts, images=images)
        return die if (die.density, die.name) == (density, name) else replace(die, density=density, name=name)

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
        with faults_at("edge_radius"):
            return _rounded_die(mesh, scale, radius, density)

    def _check_rounding(self, size: float) -> None:
        if self.edge_radius > size / 4:
            raise BoardError("it rounds the faces away. Keep it within a quarter of the size.", "edge_radius")

    def _check_faces(self, sides: int) -> None:
        counted = f"the die has {sides} faces" + (" that it can lie on" if self.mesh else "")
        for key, one, listed in (("faces", "value", self.faces), ("symbols", "symbol", self.symbols or None)):
            if listed is not None and len(listed) != sides:
                raise BoardError(f"{counted}, and this lists {len(listed)}. Give one {one} for each.", key)


# Tuning reads one file hundreds of times.
@lru_cache(maxsize=4)
def _shape(mesh: DieMesh) -> ConvexShape:
    return mesh.shape if isinstance(mesh, MeasuredMesh) else convex_shape(np.array(mesh))


@lru_cache(maxsize=16)
def _rounded_die(mesh: DieMesh, scale: float, edge_radius: float, density: float) -> Die:
    return convex_die(_shape(mesh).scaled(scale), edge_radius, density)
