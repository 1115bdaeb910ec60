"""What a board file may say. Validation turns every length into metres and every angle into radians."""

import keyword
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)

from dicesim.board.toml.arithmetic import evaluate
from dicesim.core.errors import InputError, folded_key, is_printable, look_up, quoted, suggestion
from dicesim.core.units import METRES_PER, MM

FORMAT = 1

MAX_LENGTH = 20.0
MAX_MULTIPLIER = 1000
MAX_PARTS = 2000

KeyPath = tuple[str | int, ...]


class BoardError(InputError):
    """A fault at a place in the file, given as keys and list indices from where it was raised."""

    def __init__(self, message: str, *place: str | int) -> None:
        super().__init__(message)
        self.place: KeyPath = place


class NotWholeError(InputError):
    """A count or a multiplier has a fraction."""


@dataclass(frozen=True)
class Context:
    """What the file's numbers are read with."""

    unit: float
    params: Mapping[str, float]


def _context(info: ValidationInfo) -> Context:
    return info.context or Context(MM, {})


def _number(value: object, info: ValidationInfo) -> float:
    return evaluate(value, _context(info).params)


def _length(value: object, info: ValidationInfo) -> float:
    context = _context(info)
    # Rounding to a picometre makes "1 ft", "12 in" and 304.8 the same float.
    metres = round(evaluate(value, context.params, context.unit) * context.unit, 12)
    if abs(metres) > MAX_LENGTH:
        raise InputError(f"{quoted(value)} is over the limit of {MAX_LENGTH:g} m. Check the units.")
    return metres


def _whole(value: object, info: ValidationInfo) -> int:
    number = _number(value, info)
    if abs(number - round(number)) > 1e-9:
        raise NotWholeError(f"{number:g} is not a whole number. Round it.")
    return round(number)


def _without_times_sign(value: object, info: ValidationInfo) -> object:
    if isinstance(value, str) and value not in _context(info).params:
        return re.sub(r"^\s*[xX\u00d7]\s*(\d+)\s*$", r"\1", value)
    return value


def _between(low: float, high: float, wanted: str) -> AfterValidator:
    def check(value: float) -> float:
        if not low <= value <= high:
            raise InputError(f"it is out of range. Give {wanted}.")
        return value

    return AfterValidator(check)


def _pair(example: str, *, or_single: bool = False) -> BeforeValidator:
    def check(value: object) -> object:
        if or_single and not isinstance(value, list):
            return [value, value]
        if not isinstance(value, list) or len(value) != 2:
            raise InputError(f"{quoted(value)} is not a pair. Write it as {example}.")
        return value

    return BeforeValidator(check)


def _listed(value: object) -> object:
    return value if isinstance(value, list) else [value]


def _text(value: str) -> str:
    if len(value) > 100 or not is_printable(value):
        raise InputError(f"{quoted(value)} will not fit a label. Use up to 100 printable characters.")
    return value.strip()


def _name(value: str) -> str:
    if not (name := _text(value)):
        raise InputError("it is empty. Give a name.")
    return name


def _color(value: str) -> str:
    from PIL import ImageColor

    try:
        red, green, blue = ImageColor.getrgb(value.strip())[:3]
    except ValueError:
        raise InputError(f'{quoted(value)} is not a colour. Use a name, or a code like "#e69f00".') from None
    return "#" + bytes(min(channel, 255) for channel in (red, green, blue)).hex()


def _param_name(value: str) -> str:
    if not value.isidentifier() or keyword.iskeyword(value):
        raise InputError(f"{quoted(value)} cannot be used in arithmetic. Rename it, with letters and _ only.")
    return value


def _folded(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


Number = Annotated[float, BeforeValidator(_number)]
Angle = Annotated[Number, AfterValidator(math.radians)]
Length = Annotated[float, BeforeValidator(_length)]
Size = Annotated[Length, _between(0.01 * MM, MAX_LENGTH, "a size of 0.01 mm or more")]
Depth = Annotated[Length, _between(0, MAX_LENGTH, "a length of 0 or more")]
Point = Annotated[tuple[Length, Length], _pair("[x, y]")]
Extent = Annotated[tuple[Size, Size], _pair("[width, depth]")]
Whole = Annotated[int, BeforeValidator(_whole)]
Count = Annotated[Whole, _between(1, MAX_PARTS, f"a count from 1 to {MAX_PARTS}")]
Multiplier = Annotated[
    Whole,
    BeforeValidator(_without_times_sign),
    _between(0, MAX_MULTIPLIER, f"a multiplier from 0 to {MAX_MULTIPLIER}"),
]
Fraction = Annotated[Number, _between(0, 1, "a number from 0 to 1")]
GoalRange = Annotated[tuple[Number, Number], _pair("a number or [low, high]", or_single=True)]
ShareRange = Annotated[tuple[Fraction, Fraction], _pair("a number or [low, high]", or_single=True)]
Name = Annotated[str, AfterValidator(_name)]


class FileSection(BaseModel):
    """A TOML table whose keys are all known."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: object) -> object:
        table = cls.expand(given)
        if not isinstance(table, dict):
            raise InputError(f"{quoted(table)} is not a table. Give keys: {', '.join(cls.model_fields)}.")
        known: dict[str, object] = {}
        for typed, value in table.items():
            key = folded_key(typed)
            if key not in cls.model_fields:
                raise BoardError(f"there is no such key. {suggestion(key, cls.model_fields)}", typed)
            if key in known:
                raise BoardError("it is given twice. Remove one.", typed)
            known[key] = value
        return known

    @classmethod
    def expand(cls, given: object) -> object:
        """The table that a shorthand stands for."""
        return given


class Param(FileSection):
    value: Number
    min: Number | None = None
    max: Number | None = None
    step: Annotated[Number, _between(1e-9, math.inf, "a step above 0")] | None = None
    choices: Annotated[list[Number], Field(min_length=1)] | None = None

    @classmethod
    def expand(cls, given: object) -> object:
        return given if isinstance(given, dict) else {"value": given}

    @model_validator(mode="after")
    def _one_range(self) -> Self:
        if (self.min is None) != (self.max is None) or (self.step and self.min is None):
            raise InputError("its range is incomplete. Give both min and max.")
        if self.min is not None and self.max is not None:
            if self.choices:
                raise InputError("it has both a range and choices. Keep one.")
            if not self.min <= self.value <= self.max:
                raise InputError(f"{self.value:g} is not from {self.min:g} to {self.max:g}. Widen the range.")
        if self.choices and self.value not in self.choices:
            raise InputError(f"{self.value:g} is not among its choices. Add it to them.")
        return self


class Hole(FileSection):
    polygon: list[Point] | None = None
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


class Repeat(FileSection):
    count: Annotated[list[Count], BeforeValidator(_listed), Field(min_length=1, max_length=2)]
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
    angles: Annotated[tuple[Angle, Angle], _pair("[from, to]")] | None = None
    polygon: list[Point] | None = None
    holes: list[Hole] = []
    at: Point = (0, 0)
    rotate: Angle = 0
    on: Name | None = None
    thickness: Annotated[tuple[Depth, Depth], _pair("a number or [near, far]", or_single=True)]
    multiplier: Annotated[list[Multiplier], BeforeValidator(_listed)] | None = None
    zone: Name | None = None
    color: Annotated[str, AfterValidator(_color)] | None = None
    label: Annotated[str, AfterValidator(_text)] | None = None
    material: Name | None = None
    repeat: Repeat | None = None

    @property
    def is_printed(self) -> bool:
        return self.thickness == (0, 0)

    @property
    def is_ramp(self) -> bool:
        return self.thickness[0] != self.thickness[1]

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
        if self.multiplier is not None and self.is_ramp:
            raise BoardError("a ramp is never a zone. Remove the multiplier.", "multiplier")
        if self.multiplier is not None and len(self.multiplier) not in (1, self.copies):
            counts = f"there are {len(self.multiplier)} for {self.copies} copies"
            raise BoardError(f"{counts}. Give one, or one for each copy.", "multiplier")
        if self.zone and self.multiplier is None:
            raise BoardError("a part without a multiplier is not a zone. Add a multiplier.", "zone")
        return self


class Goals(FileSection):
    """Targets for tuning, and the throw to judge them by."""

    mean_points: GoalRange | None = None
    share: dict[str, ShareRange] = {}
    miss_rate: ShareRange | None = None
    skill_gap: GoalRange | None = None
    hand: Annotated[Literal["novice", "steady", "expert"], BeforeValidator(_folded)] | None = None
    style: Annotated[Literal["flick", "roll"], BeforeValidator(_folded)] | None = None
    aim: Point | None = None
    speed: GoalRange | None = None
    push: Length | None = None
    start: Point | None = None


class LaunchSpec(FileSection):
    size: Extent = (0.2, 0.2)
    thickness: Depth = 2 * MM
    gap: Depth = METRES_PER["ft"]
    material: Name = "card"


class TableSpec(FileSection):
    size: Extent = (0.9, 1.6)
    material: Name = "wood"


class MaterialSpec(FileSection):
    friction: Annotated[Number, _between(0.01, 2, "a friction from 0.01 to 2")] | None = None
    restitution: Annotated[Number, _between(0, 0.95, "a restitution from 0 to 0.95")] | None = None


class DieSpec(FileSection):
    size: Annotated[Length, _between(5 * MM, 100 * MM, "a size from 5 to 100 mm")] = 0.018
    edge_radius: Depth = 0.5 * MM

    @model_validator(mode="after")
    def _keeps_its_faces(self) -> Self:
        if self.edge_radius > self.size / 4:
            raise BoardError("it rounds the faces away. Keep it within a quarter of the size.", "edge_radius")
        return self


class Header(FileSection):
    """The file's top level: enough to know how to read its numbers."""

    format: int
    name: Name | None = None
    units: Annotated[float, BeforeValidator(lambda unit: look_up("unit", str(unit), METRES_PER))] = MM
    params: dict[Annotated[str, AfterValidator(_param_name)], Param] = {}
    parts: Any = None
    goals: Any = None
    launch: Any = None
    table: Any = None
    materials: Any = None
    die: Any = None


class BoardSpec(Header):
    """The whole file."""

    params: Any = None
    parts: list[PartSpec] = []
    goals: Goals = Field(default_factory=Goals)
    launch: LaunchSpec = Field(default_factory=LaunchSpec)
    table: TableSpec = Field(default_factory=TableSpec)
    materials: dict[str, MaterialSpec] = {}
    die: DieSpec = Field(default_factory=DieSpec)
