"""The numbers of a board file: names, units and arithmetic, which is parsed and never executed."""

import ast
import math
import operator
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from dicesim.core.errors import InputError, folded_key, quoted, suggestion
from dicesim.core.files import parse_toml
from dicesim.core.units import METRES_PER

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
    *("name", "on", "zone", "label", "color", "material", "file", "mesh"),
    *("hand", "players", "style", "order", "units", "boards", "params"),
}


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
