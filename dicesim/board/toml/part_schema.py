"""What a [[parts]] table may say."""

import math
import re
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, model_validator

from dicesim.board.toml.fields import (
    Angle,
    BoardError,
    Count,
    Depth,
    Extent,
    FileSection,
    Label,
    Name,
    Number,
    Point,
    Polygon,
    Size,
    Whole,
    as_list,
    between,
    context_of,
    pair,
)
from dicesim.core.errors import InputError, is_printable, quoted

MAX_MULTIPLIER = 1000
MAX_BONUS = 100_000
MAX_SCALE = 100
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".svg", ".svgz")


def _without_times_sign(value: object, info: ValidationInfo) -> object:
    if isinstance(value, str) and value not in context_of(info).params:
        return re.sub(r"^\s*[xX\u00d7]\s*(-?\d+)\s*$", r"\1", value)
    return value


def _color(value: str) -> str:
    from PIL import ImageColor

    try:
        red, green, blue = ImageColor.getrgb(value.strip())[:3]
    except ValueError:
        raise InputError(f'{quoted(value)} is not a colour. Use a name, or a code like "#e69f00".') from None
    return "#" + bytes(min(channel, 255) for channel in (red, green, blue)).hex()


def _image_name(value: str) -> str:
    if not value.strip().lower().endswith(IMAGE_SUFFIXES) or not is_printable(value):
        raise InputError(f"{quoted(value)} is not a picture's name. Give a .png, .jpg or .svg file.")
    return value.strip()


Multiplier = Annotated[
    Whole,
    BeforeValidator(_without_times_sign),
    between(-MAX_MULTIPLIER, MAX_MULTIPLIER, f"a multiplier from -{MAX_MULTIPLIER} to {MAX_MULTIPLIER}"),
]
Bonus = Annotated[Whole, between(-MAX_BONUS, MAX_BONUS, f"a bonus from -{MAX_BONUS} to {MAX_BONUS}")]
Scale = Annotated[
    Number, between(1 / MAX_SCALE, MAX_SCALE, f"a factor from {1 / MAX_SCALE} to {MAX_SCALE}; 1 is full size")
]


class Hole(FileSection):
    polygon: Polygon | None = None
    radius: Size | None = None
    at: Point = (0, 0)

    @classmethod
    def expand(cls, given: object) -> object:
        return {"polygon": given} if isinstance(given, list) else given

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        if (self.polygon is None) == (self.radius is None):
            raise InputError("a hole has one shape. Give a list of [x, y], or { radius, at }.")
        return self


class ImageSpec(FileSection):
    file: Annotated[str, AfterValidator(_image_name)]
    size: Extent | None = None
    at: Point | None = None

    @classmethod
    def expand(cls, given: object) -> object:
        return {"file": given} if isinstance(given, str) else given


class Repeat(FileSection):
    count: Annotated[list[Count], BeforeValidator(as_list), Field(min_length=1, max_length=2)]
    step: Point = (0, 0)
    rotate: Angle = 0

    @model_validator(mode="after")
    def _copies_differ(self) -> Self:
        if len(self.count) == 2 and self.rotate:
            raise BoardError("a grid cannot turn. Give one count, or leave out rotate.", "rotate")
        if len(self.count) == 2:
            apart = all(count == 1 or step for count, step in zip(self.count, self.step, strict=True))
        else:
            apart = self.count == [1] or any(self.step) or bool(self.rotate)
        if not apart:
            raise InputError("its copies would lie on each other. Give a step or a rotate.")
        return self


class PartSpec(FileSection):
    name: Name
    rect: Extent | None = None
    radius: Size | None = None
    inner_radius: Depth | None = None
    angles: Annotated[tuple[Angle, Angle], pair("[from, to]")] | None = None
    polygon: Polygon | None = None
    holes: list[Hole] = Field(default_factory=list)
    scale: Annotated[tuple[Scale, Scale], pair("a number or [x, y]", or_single=True)] = (1, 1)
    at: Point = (0, 0)
    rotate: Angle = 0
    on: Name | None = None
    thickness: Annotated[tuple[Depth, Depth], pair("a number or [near, far]", or_single=True)]
    multiplier: Annotated[list[Multiplier], BeforeValidator(as_list)] | None = None
    bonus: Annotated[list[Bonus], BeforeValidator(as_list)] | None = None
    zone: Name | None = None
    color: Annotated[str, AfterValidator(_color)] | None = None
    label: Label | None = None
    image: ImageSpec | None = None
    material: Name | None = None
    repeat: Repeat | None = None

    @property
    def is_printed(self) -> bool:
        return self.thickness == (0, 0)

    @property
    def is_ramp(self) -> bool:
        return self.thickness[0] != self.thickness[1]

    @property
    def is_zone(self) -> bool:
        return self.multiplier is not None or self.bonus is not None

    @property
    def copies(self) -> int:
        return math.prod(self.repeat.count) if self.repeat else 1

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        shapes = [key for key in ("rect", "radius", "polygon") if getattr(self, key) is not None]
        if len(shapes) != 1:
            has = f"both {shapes[0]} and {shapes[1]}" if shapes else "no shape"
            raise BoardError(f"it has {has}. Give one of rect, radius and polygon.", *shapes[1:2])
        for key in ("inner_radius", "angles"):
            if getattr(self, key) is not None and self.radius is None:
                raise BoardError("only a round part has this. Give a radius, or remove it.", key)
        if self.inner_radius and self.radius and self.inner_radius >= self.radius:
            raise BoardError("it leaves nothing of the part. Make it less than the radius.", "inner_radius")
        if self.angles and self.angles[0] == self.angles[1]:
            raise BoardError("they leave nothing of the part. Give two different angles.", "angles")
        for key, numbers in (("multiplier", self.multiplier), ("bonus", self.bonus)):
            if numbers is not None and self.is_ramp:
                raise BoardError(f"a ramp is never a zone. Remove the {key}.", key)
            if numbers is not None and len(numbers) not in (1, self.copies):
                counts = f"there are {len(numbers)} for {self.copies} copies"
                raise BoardError(f"{counts}. Give one, or one for each copy.", key)
        if self.zone and not self.is_zone:
            raise BoardError(
                "a part without a multiplier is not a zone. Add a multiplier or a bonus.", "zone"
            )
        return self
