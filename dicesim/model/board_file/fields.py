"""The kinds of value in a board or game file. Lengths are read into metres, and angles into radians.

A number may be arithmetic with params and units, which is parsed and never executed.
"""

import ast
import math
import operator
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationInfo, model_validator

from dicesim.core.errors import InputError, folded_key, is_printable, quoted, suggestion
from dicesim.core.files import parse_toml
from dicesim.core.units import METRES_PER, MM

_LONGEST_TEXT = 200

_OPERATORS: dict[type[ast.operator], Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
}
_MEASURE = re.compile(rf"(?<![\w.])((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*({'|'.join(METRES_PER)})\b", re.I)
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
_AMBIGUOUS_COMMA = re.compile(r"(?<![\d.])[1-9]\d{0,2},\d{3}(?!\d)")
# Python's parser would warn of these, and a warning cannot be silenced for one thread alone.
_ODD_LITERAL = re.compile(r"""["']|(?<!\w)\d[\w.]*(?:and|else|for|i[fns]|not|or)""")
# Python 3.11 counts its parser's depth once for all threads, and fails if two use it together.
_PARSER_LOCK = threading.Lock()

# Their values are never arithmetic, though one may be spelt as a param is.
_TEXT_KEYS = {
    *("name", "on", "zone", "label", "color", "material", "file", "mesh", "up"),
    *("hand", "players", "style", "styles", "symbols", "order", "units", "boards", "params"),
}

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


def evaluate(value: object, params: Mapping[str, float], unit: float | None = None) -> float:
    """A number, or text such as "2 * card + 1 in". A length is given, and returned, in `unit` metres."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        raise InputError(f"{quoted(value)} is not a number. Write a number, or arithmetic in quotes.")
    try:
        number = _parse(value, params, unit) if isinstance(value, str) else float(value)
    except InputError:
        raise
    except ZeroDivisionError:
        raise InputError(f"{quoted(value)} divides by zero. Change the divisor.") from None
    except (OverflowError, ValueError):
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{quoted(value)} is not a finite number. Give an ordinary one.")
    return number


def _parse(text: str, params: Mapping[str, float], unit: float | None) -> float:
    unreadable = InputError(
        f"{quoted(text)} cannot be read. Use numbers, params, + - * / ** and brackets"
        + (f", and the units {', '.join(METRES_PER)}." if unit else ".")
    )

    def convert(measure: re.Match[str]) -> str:
        if unit is None:
            raise InputError(f"{quoted(text)} is not a length. Leave out the unit.")
        return f"({measure[1]} * {METRES_PER[measure[2].lower()] / unit!r})"

    def walk(node: ast.expr) -> float:
        match node:
            case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
                return float(number)
            case ast.Name(id=name) if name in params:
                return params[name]
            case ast.Name(id=name):
                fix = suggestion(name, params) if params else "Add it under [params]."
                raise InputError(f"no param is named {quoted(name)}. {fix}")
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign):
                return -walk(node.operand) if isinstance(sign, ast.USub) else walk(node.operand)
            case ast.BinOp(op=op) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](walk(node.left), walk(node.right))
        raise unreadable

    if len(text) > _LONGEST_TEXT:
        raise InputError(f"{quoted(text)} is over {_LONGEST_TEXT} characters long. Shorten it.")
    if _AMBIGUOUS_COMMA.search(text):
        problem = f"the comma in {quoted(text)} could mark thousands or decimals"
        raise InputError(f"{problem}. Use a point or none.")
    source = _MEASURE.sub(convert, _DECIMAL_COMMA.sub(".", text.strip()))
    if _ODD_LITERAL.search(source):
        raise unreadable
    try:
        with _PARSER_LOCK:
            tree = ast.parse(source, mode="eval")
    except (SyntaxError, ValueError, MemoryError):
        raise unreadable from None
    return walk(tree.body)


@lru_cache(maxsize=8)
def words_in_file(text: str) -> frozenset[str]:
    return frozenset(words_in(parse_toml(text, "the file")))


def words_in(value: Any) -> Iterator[str]:
    """Those of its arithmetic."""
    if isinstance(value, str):
        yield from re.findall(r"\w+", value)
    elif isinstance(value, Mapping):
        for key, each in value.items():
            if folded_key(key) not in _TEXT_KEYS:
                yield from words_in(each)
    elif isinstance(value, list):
        for each in value:
            yield from words_in(each)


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


def as_pair(value: object, example: str, or_single: bool) -> object:
    if or_single and not isinstance(value, list):
        return [value, value]
    if not isinstance(value, list) or len(value) != 2:
        raise InputError(f"{quoted(value)} is not a pair. Write it as {example}.")
    return value


def pair(example: str, *, or_single: bool = False) -> BeforeValidator:
    return BeforeValidator(lambda value: as_pair(value, example, or_single))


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


def is_image_name(text: str) -> bool:
    return text.strip().lower().endswith((".png", ".jpg", ".jpeg", ".svg", ".svgz"))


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
