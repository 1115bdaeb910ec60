"""From a file's cells, as people and programs save them, to typed columns; and back."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dicesim.core.arrays import Bools, Floats, Status
from dicesim.core.errors import folded_key, quoted
from dicesim.tables.columns import Table, cell_text, mapped
from dicesim.tables.places import RowPlaces

# pyarrow's own allocator reserves a gigabyte of addresses, which counts against a cap on memory.
MEMORY = pa.system_memory_pool()

# Some rows, as a pyarrow array for each column of the header.
RawBlock = tuple[RowPlaces, list[Any]]

# A spreadsheet saves them in its own language.
_TRUE = "true t yes y 1 1.0 wahr vrai verdadero vero verdadeiro waar prawda pravda sant sand sann tosi igaz"
_FALSE = "false f no n 0 0.0 falsch faux falso onwaar fałsz nepravda falskt falsk usann epätosi hamis"
_FLAGS = {
    **dict.fromkeys((*_TRUE.split(), "doğru", "истина"), True),
    **dict.fromkeys((*_FALSE.split(), "yanliş", "ложь", ""), False),
}
_STATUSES = {status.word: status.word for status in Status} | {"": Status.SETTLED.word}
_CHOICES: dict[type, tuple[dict[str, Any], str]] = {
    bool: (_FLAGS, "true or false"),
    Status: (_STATUSES, "settled, off_table or timed_out"),
}
_NUMBER = r"(?i)^([-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf|infinity))?$"
# A point; and a comma that cannot mark the thousands of a length on a table.
_DECIMAL_MARKS = r"\.", r",(\d{0,2}|\d{4,}|\d*[eE].*)$|^\W?(0|\d\d+),"
# What a spreadsheet would run as a formula. A number with a sign is none.
_FORMULA = re.compile(r"(?![-+][\d.,]+(?:[eE][-+]?\d+)?\Z)['\s]*[-=+@]")


def parsed(
    raw: Mapping[str, Any], places: RowPlaces, types: Mapping[str, type], required: Collection[str]
) -> Table:
    """Columns in `types` are parsed, and the others left as they are. A required number is finite."""
    numbers = _numbers({name: raw[name] for name in raw if types.get(name) in (int, float)}, places)
    table = {}
    for name, column in raw.items():
        kind = types.get(name)
        if name in numbers:
            faulty = ~np.isfinite(cells := numbers[name]) & (name in required or kind is int)
            if kind is int:
                faulty |= (cells != np.round(cells)) | (np.abs(cells) > 2**53)
            _refuse(name, column, places, faulty, f"Give a {'whole' if kind is int else 'finite'} number.")
            table[name] = cells.astype(kind, copy=False)
        elif kind in _CHOICES:
            meanings, wanted = _CHOICES[kind]
            words = mapped(to_numpy(column), lambda cell: folded_key(cell_text(cell)))
            _refuse(name, column, places, ~mapped(words, meanings.__contains__, bool), f"Give {wanted}.")
            table[name] = mapped(words, meanings.__getitem__, bool if kind is bool else object)
        elif places.unit == "line":
            table[name] = mapped(to_numpy(column), lambda cell: unescaped(cell_text(cell)))
        else:
            table[name] = mapped(to_numpy(column), cell_text) if kind is str else to_numpy(column)
    return table


def _numbers(raw: Mapping[str, Any], places: RowPlaces) -> dict[str, Floats]:
    """A blank is NaN. Commas are decimal only if no cell has a point, and they cannot all mark thousands."""
    with suppress(pa.ArrowException):
        return {name: _floats(column) for name, column in raw.items()}
    texts = {name: _trimmed(column) for name, column in raw.items()}
    has_point, has_comma = (
        any(_matches(each, mark).any() for each in texts.values()) for mark in _DECIMAL_MARKS
    )
    numbers = {}
    for name, text in texts.items():
        if has_point or not has_comma:
            fix = "Use one decimal mark, and no thousands separator."
            _refuse(name, raw[name], places, _matches(text, ","), fix)
        for typed, plain in ((",", "."), ("\u2212", "-")):
            text = pc.replace_substring(text, typed, plain, memory_pool=MEMORY)
        _refuse(name, raw[name], places, ~_matches(text, _NUMBER), "Give a plain number.")
        numbers[name] = _floats(pc.if_else(_matches(text, "^$"), "nan", text, memory_pool=MEMORY))
    return numbers


def _floats(column: Any) -> Floats:
    return to_numpy(pc.cast(column, pa.float64(), memory_pool=MEMORY))


def _trimmed(column: Any) -> Any:
    if column.type != pa.string() or column.null_count:
        column = pa.array(mapped(to_numpy(column), cell_text), pa.string())
    return pc.utf8_trim(column, ' "\t\n\xa0', memory_pool=MEMORY)


def _matches(text: Any, pattern: str) -> Bools:
    return to_numpy(pc.match_substring_regex(text, pattern, memory_pool=MEMORY))


def _refuse(name: str, column: Any, places: RowPlaces, faulty: Bools, fix: str) -> None:
    if faulty.any():
        row = int(faulty.argmax())
        raise places.fault(row, f"{name} is {quoted(cell_text(column[row].as_py()))}. {fix}")


def is_blank(columns: list[Any]) -> Bools:
    """Which rows have nothing in any of these columns of text."""
    blank = np.ones(len(columns[0]), bool)
    for column in columns:
        if not blank.any():
            break
        blank &= _matches(column, r"^\s*$")
    return blank


def escaped(text: str) -> str:
    """After an apostrophe, a spreadsheet shows it as text."""
    return f"'{text}" if _FORMULA.match(text) else text


def unescaped(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def to_numpy(column: Any) -> NDArray[Any]:
    """A blank is None, or NaN among numbers."""
    if pa.types.is_dictionary(column.type):  # pyarrow may give its blanks the value of another row
        column = pc.cast(column, column.type.value_type, memory_pool=MEMORY)
    if pa.types.is_nested(column.type):
        return np.array([cell_text(cell) for cell in column.to_pylist()], dtype=object)
    return np.asarray(column.to_numpy(zero_copy_only=False))


def to_arrow(table: Table) -> Any:
    """NaN becomes a blank."""
    return pa.table(
        {name: pa.array(cells, from_pandas=True, memory_pool=MEMORY) for name, cells in table.items()}
    )
