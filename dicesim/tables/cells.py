"""From a table's cells, as people and programs save them, to typed columns."""

import math
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dicesim.core.arrays import Floats, Status
from dicesim.core.errors import InputError, folded_key, quoted
from dicesim.tables.columns import Table, mapped
from dicesim.tables.places import RowPlaces

# A spreadsheet saves them in its own language.
_TRUE = "true t yes y 1 1.0 wahr vrai verdadero vero verdadeiro waar prawda pravda sant sand sann tosi igaz"
_FALSE = "false f no n 0 0.0 falsch faux falso onwaar fałsz nepravda falskt falsk usann epätosi hamis"
_FLAGS = {
    **dict.fromkeys((*_TRUE.split(), "doğru", "истина"), True),
    **dict.fromkeys((*_FALSE.split(), "yanliş", "ложь", ""), False),
}
_STATUSES = {status.word: status.word for status in Status} | {"": Status.SETTLED.word}
_POINT_NUMBER = re.compile(r"\s*[-+\u2212]?\d*\.\d")


@dataclass(frozen=True)
class RawBlock:
    """Some rows as they were read. A column holds text, unless its file or its reader made it numbers."""

    header: list[str]
    cells: list[NDArray[Any]]  # one array a column
    places: RowPlaces


class CellParser:
    """Parses the blocks of one table in turn."""

    def __init__(self, types: Mapping[str, type], required: Collection[str]) -> None:
        self.types, self._required = types, required
        # One decimal point anywhere means that commas cannot be decimal too.
        self._has_points = False
        self._first_comma: InputError | None = None

    @property
    def decimal_mark(self) -> str:
        """As far as the blocks so far can tell."""
        return "," if self._first_comma else "."

    def parsed(self, raw: Table, places: RowPlaces) -> Table:
        """Known columns parsed and the others as they are. Every required cell holds a finite number."""
        decimals = (cells for name, cells in raw.items() if self.types.get(name) is float)
        self._has_points = self._has_points or any(map(self._shows_a_point, decimals))
        if self._has_points and self._first_comma:
            raise self._first_comma
        return {name: self._column(name, cells, places) for name, cells in raw.items()}

    def _shows_a_point(self, cells: NDArray[Any]) -> bool:
        if cells.dtype == object:
            return any(_POINT_NUMBER.match(str(cell)) for cell in cells)
        return cells.dtype.kind == "f" and not self._first_comma and bool((np.floor(cells) < cells).any())

    def _column(self, name: str, cells: NDArray[Any], places: RowPlaces) -> NDArray[Any]:
        kind = self.types.get(name)
        if kind is None or (kind is bool and cells.dtype == bool):
            return cells
        if kind is str:
            return _each_text(cells, str)
        if kind is bool:
            return _choices(name, cells, places, _FLAGS, "true or false").astype(bool)
        if kind is Status:
            return _choices(name, cells, places, _STATUSES, "settled, off_table or timed_out")
        numbers = self._numbers(name, cells, places)
        faulty = ~np.isfinite(numbers) & (name in self._required or kind is int)
        if kind is int:
            faulty |= (numbers != np.round(numbers)) | (np.abs(numbers) > 2**53)
        if faulty.any():
            row, wanted = int(faulty.argmax()), "whole" if kind is int else "finite"
            raise places.fault(row, f"{name} is {quoted(cell_text(cells[row]))}. Give a {wanted} number.")
        return numbers.astype(kind, copy=False)

    def _numbers(self, name: str, cells: NDArray[Any], places: RowPlaces) -> Floats:
        if cells.dtype.kind in "iuf":
            return cells.astype(float, copy=False)
        numbers = np.empty(len(cells))
        for row, cell in enumerate(map(cell_text, cells)):
            plain = cell.replace("\u2212", "-") or "nan"
            try:
                numbers[row] = float(plain if self._has_points else plain.replace(",", "."))
            except ValueError:
                raise _not_a_number(name, cell, places, row) from None
            if not self._first_comma and "," in cell:
                self._first_comma = _not_a_number(name, cell, places, row)
        return numbers


def _not_a_number(name: str, cell: str, places: RowPlaces, row: int) -> InputError:
    fix = "Use one decimal mark, and no thousands separator." if "," in cell else "Give a plain number."
    return places.fault(row, f"{name} is {quoted(cell)}. {fix}")


def _choices(
    name: str, cells: NDArray[Any], places: RowPlaces, meanings: dict[str, Any], wanted: str
) -> NDArray[Any]:
    def meaning(text: str) -> Any:
        if folded_key(text) not in meanings:
            row = [cell_text(cell) for cell in cells].index(text)
            raise places.fault(row, f"{name} is {quoted(text)}. Give {wanted}.")
        return meanings[folded_key(text)]

    return _each_text(cells, meaning)


def _each_text(cells: NDArray[Any], function: Callable[[str], Any]) -> NDArray[Any]:
    try:
        return mapped(cells, lambda cell: function(cell_text(cell)))
    except TypeError:  # a Parquet cell may be a list, which cannot be looked up
        return mapped(np.array(list(map(str, cells)), dtype=object), function)


def cell_text(cell: object) -> str:
    is_blank = cell is None or (isinstance(cell, float | np.floating) and math.isnan(cell))
    return "" if is_blank else str(cell).strip()


def spreadsheet_form(text: str) -> str:
    """One form for all that a spreadsheet makes of a name such as 007 or true."""
    text = text.strip()
    try:
        return f"{float(text):.10g}"
    except ValueError:
        return text.lower() if text.lower() in ("true", "false") else text
