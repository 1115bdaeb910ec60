"""The kinds of value in a board or game file. Lengths are read into metres, and angles into radians."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationInfo, model_validator

from dicesim.board.toml.arithmetic import evaluate
from dicesim.core.errors import InputError, folded_key, is_printable, quoted, suggestion
from dicesim.core.units import MM

MAX_LENGTH = 20.0
MAX_PARTS = 2000
MAX_CORNERS = 100_000

# Keys that are often put in the wrong table, where the nearest spelling would mislead.
_MISPLACED = {
    "scale": "It belongs in a part. Put it below that part's name.",
    "die": "The die has a table of its own. Add [die], and below that, sides = 6 or the like.",
}

_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}

KeyPath = tuple[str | int, ...]


class BoardError(InputError):
    """A fault at a place in the file, given as keys and list indices from where it was raised."""

    def __init__(self, message: str, *place: str | int) -> None:
        super().__init__(message)
        self.place: KeyPath = place


@contextmanager
def faults_at(*place: str | int) -> Iterator[None]:
    """Any error inside is at this place, or further in if it has a place of its own."""
    try:
        yield
    except InputError as error:
        raise BoardError(str(error), *place, *getattr(error, "place", ())) from None


class NotWholeError(InputError):
    """A count or a multiplier has a fraction."""


@dataclass(frozen=True)
class Context:
    """What the file's numbers are read with."""

    unit: float
    params: Mapping[str, float]
    has_rules: bool = False


def context_of(info: ValidationInfo) -> Context:
    return info.context or Context(MM, {})


def _number(value: object, info: ValidationInfo) -> float:
    return evaluate(value, context_of(info).params)


def _length(value: object, info: ValidationInfo) -> float:
    context = context_of(info)
    # Rounding to a picometre makes "1 ft", "12 in" and 304.8 the same float.
    metres = round(evaluate(value, context.params, context.unit) * context.unit, 12)
    if abs(metres) > MAX_LENGTH:
        raise InputError(f"{quoted(value)} is over the limit of {MAX_LENGTH:g} m. Check the units.")
    return metres


def _not_too_many(corners: object) -> object:
    if isinstance(corners, list) and len(corners) > MAX_CORNERS:
        raise InputError(f"it has over {MAX_CORNERS} corners. Simplify it.")
    return corners


def _whole(value: object, info: ValidationInfo) -> int:
    number = _number(value, info)
    if abs(number - round(number)) > 1e-9:
        raise NotWholeError(f"{number:g} is not a whole number. Round it.")
    return round(number)


def as_switch(value: object, params: Mapping[str, float]) -> bool:
    """A param of 0 or 1 serves too, so that it can be tuned."""
    if (word := str(value).strip().lower()) in _SWITCHES and value not in params:
        return _SWITCHES[word]
    number = params.get(value) if isinstance(value, str) else value
    if number not in (0, 1):
        is_fraction = isinstance(number, float) and not number.is_integer()
        error = NotWholeError if is_fraction else InputError
        raise error(f"{quoted(value)} is not true or false. Give one.")
    return bool(number)


def between(low: float, high: float, wanted: str, *, tell_mm: bool = False) -> AfterValidator:
    def check(value: float) -> float:
        if not low <= value <= high:
            at = f", at {value / MM:g} mm" if tell_mm else ""
            raise InputError(f"it is out of range{at}. Give {wanted}.")
        return value

    return AfterValidator(check)


def pair(example: str, *, or_single: bool = False) -> BeforeValidator:
    def check(value: object) -> object:
        if or_single and not isinstance(value, list):
            return [value, value]
        if not isinstance(value, list) or len(value) != 2:
            raise InputError(f"{quoted(value)} is not a pair. Write it as {example}.")
        return value

    return BeforeValidator(check)


def as_list(value: object) -> object:
    return value if isinstance(value, list) else [value]


def _text(value: str) -> str:
    if len(value) > 100 or not is_printable(value):
        raise InputError(f"{quoted(value)} will not fit a label. Use up to 100 printable characters.")
    return value.strip()


def _name(value: str) -> str:
    if not (name := _text(value)):
        raise InputError("it is empty. Give a name.")
    return name


def folded(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


Number = Annotated[float, BeforeValidator(_number)]
Angle = Annotated[Number, AfterValidator(math.radians)]
Length = Annotated[float, BeforeValidator(_length)]
Size = Annotated[Length, between(0.01 * MM, MAX_LENGTH, "a size of 0.01 mm or more")]
Depth = Annotated[Length, between(0, MAX_LENGTH, "a length of 0 or more")]
Point = Annotated[tuple[Length, Length], pair("[x, y]")]
Polygon = Annotated[list[Point], BeforeValidator(_not_too_many)]
Extent = Annotated[tuple[Size, Size], pair("[width, depth]")]
Whole = Annotated[int, BeforeValidator(_whole)]
Count = Annotated[Whole, between(1, MAX_PARTS, f"a count from 1 to {MAX_PARTS}")]
Fraction = Annotated[Number, between(0, 1, "a number from 0 to 1")]
GoalRange = Annotated[tuple[Number, Number], pair("a number or [low, high]", or_single=True)]
ShareRange = Annotated[tuple[Fraction, Fraction], pair("a number or [low, high]", or_single=True)]
Name = Annotated[str, AfterValidator(_name)]
Label = Annotated[str, AfterValidator(_text)]


def advice_for(key: str, known: Iterable[str]) -> str:
    """For a key that a table does not have."""
    return _MISPLACED.get(folded_key(key)) or suggestion(key, known)


class FileSection(BaseModel):
    """A TOML table whose keys are all known."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: object, info: ValidationInfo) -> object:
        table = cls.expand(given)
        if not isinstance(table, dict):
            raise InputError(f"{quoted(table)} is not a table. Give keys: {', '.join(cls.model_fields)}.")
        known: dict[str, object] = {}
        takes_any = cls.model_config.get("extra") and context_of(info).has_rules
        for typed, value in table.items():
            key = folded_key(typed)
            if key not in cls.model_fields and not takes_any:
                fix = advice_for(key, cls.model_fields)
                raise BoardError(f"there is no such key. {fix}", typed)
            if key in known:
                raise BoardError("it is given twice. Remove one.", typed)
            known[key] = value
        return known

    @classmethod
    def expand(cls, given: object) -> object:
        """The table that a shorthand stands for."""
        return given
