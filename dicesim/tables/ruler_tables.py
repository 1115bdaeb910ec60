"""A table of where real dice stopped, as someone notes it with a ruler and a spreadsheet saves it."""

import math
import re
import unicodedata
import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from dicesim.core.arrays import Bools, Floats
from dicesim.core.errors import DicesimWarning, InputError, folded_key, quoted
from dicesim.core.files import check_file_size
from dicesim.core.units import METRES_PER, MM
from dicesim.tables.cells import CellParser, cell_text
from dicesim.tables.columns import ORIENTATION, GrowingTable, Table, rows_of, ruler_column
from dicesim.tables.places import RowPlaces
from dicesim.tables.reader import raw_blocks

# A column that `score` adds. The poses beside it are guesses, so its table is still a ruler's.
TOO_CLOSE = "too_close"

_MAX_BYTES = 10_000_000
_BLANKS = ("", "-", "\u2013", "\u2014", "off", "off_table", "na", "n/a", "nan")
# A spreadsheet saves the formatted rows under a table as blanks. So many are not dice.
_MOST_BLANKS_AT_THE_END = 3
_NUMBER = re.compile(
    r"(?P<sign>[-+\u2212])?\s*(?:(?:(?P<whole>\d{1,9})[ -])?(?P<over>\d{1,3})/(?P<under>[1-9]\d{0,2})"
    r"|(?P<decimal>(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d{1,2})?))\s*(?P<unit>mm|cm|in|\")?",
    re.IGNORECASE,
)
_SUMMARY = re.compile(r"(average|avg|mean|median|total|sum|st\.? ?dev|min|max)s?\W*", re.IGNORECASE)
_FRACTION_SIGN = re.compile("[\u00bc-\u00be\u215b-\u215e]")
_RULER_STEPS = (*(each * MM for each in (50, 20, 10, 5, 2, 1)), *(METRES_PER["in"] / 2**n for n in range(5)))


@dataclass(frozen=True, eq=False)
class RulerTable:
    stops: Floats  # (n, 2), in metres; NaN for a die that left the table
    others: Table  # its other columns, as they were read
    places: RowPlaces

    @property
    def is_off(self) -> Bools:
        off: Bools = np.isnan(self.stops[:, 0])
        return off

    def rows(self, kept: Bools | slice) -> "RulerTable":
        places = replace(self.places, numbers=self.places.numbers[kept])
        return RulerTable(self.stops[kept], rows_of(self.others, kept), places)

    @property
    def step(self) -> float:
        """The coarsest mark of a ruler that every stop is on, or 0 if there is none."""
        lengths = self.stops[~self.is_off]
        fitting = (
            step for step in _RULER_STEPS if np.allclose(lengths / step, np.round(lengths / step), 0, 0.01)
        )
        return max(fitting, default=0.0)


def is_ruler_header(header: list[str]) -> bool:
    """It has an x and a y, and nothing that a ruler would not give."""
    names = set(map(folded_key, header))
    has_place = {found[0] for found in map(ruler_column, header) if found} == {"x", "y"}
    return has_place and (TOO_CLOSE in names or names.isdisjoint(ORIENTATION))


def read_ruler_table(path: Path) -> RulerTable:
    check_file_size(path, _MAX_BYTES)
    table, lines, places = GrowingTable(), [], None
    for block in raw_blocks(path, CellParser({}, ()), keeps_blank_rows=True):
        if twice := next((name for name in block.header if block.header.count(name) > 1), None):
            raise InputError(f"{path}: two columns are named {quoted(twice)}. Remove or rename one.")
        table.add(dict(zip(block.header, block.cells, strict=True)))
        places = block.places
        lines.append(places.numbers)
    if places is None:
        raise InputError(f"{path}: it has no rows. Give at least one under the header.")
    others, places = table.columns, replace(places, numbers=np.concatenate(lines))
    for cells in others.values():
        is_a_sum = np.array([bool(_SUMMARY.fullmatch(cell_text(cell))) for cell in cells])
        places.refuse(
            is_a_sum, "this row sums up the others, and is no die. Remove it, with any blank row above."
        )
    stops = np.column_stack([_lengths(others, axis, places) for axis in "xy"])
    places.refuse(
        np.isnan(stops).sum(axis=1) == 1,
        "it has only one of x and y. Give both, or leave both blank for a die that left the table.",
    )
    for name in (name for name in others if folded_key(name) == "status"):
        stops[[folded_key(cell_text(cell)) == "off_table" for cell in others[name]]] = np.nan
    return _without_unused_rows(RulerTable(stops, others, places))


def _lengths(table: Table, axis: str, places: RowPlaces) -> Floats:
    """It takes the axis's column out of the table."""
    found = {name: each[1] for name in table if (each := ruler_column(name)) and each[0] == axis}
    units = [(name, unit) for name, unit in found.items() if unit]
    if len(units) != 1:
        fault = f"{len(units)} columns give {axis}" if units else f"no column gives {axis} with its unit"
        raise InputError(f"{places.path}, header: {fault}. Name one {axis}_mm, {axis}_cm or {axis}_in.")
    [(name, unit)] = units
    cells = [_FRACTION_SIGN.sub(_spelt_out, cell_text(cell)).strip() for cell in table.pop(name)]
    has_points = any("." in cell for cell in cells)
    lengths = np.full(len(cells), np.nan)
    for row, cell in enumerate(cells):
        if cell.lower() in _BLANKS:
            continue
        if not (number := _NUMBER.fullmatch(cell)) or (has_points and "," in cell):
            fix = "Give a plain number, or leave it blank for a die that left the table."
            raise places.fault(row, f"{name} is {quoted(cell)}. {fix}")
        own_unit = (number["unit"] or unit).lower().replace('"', "in")
        lengths[row] = round(_value(number) * METRES_PER[own_unit], 9)
    places.refuse(np.abs(lengths) > 100, "the die is over 100 m away. Check the units.")
    return lengths


def _spelt_out(sign: re.Match[str]) -> str:
    return " " + unicodedata.normalize("NFKC", sign[0]).replace("\u2044", "/")


def _value(number: re.Match[str]) -> float:
    if number["decimal"]:
        size = float(number["decimal"].replace(",", "."))
    else:
        size = int(number["whole"] or 0) + int(number["over"]) / int(number["under"])
    return math.copysign(size, 1 if number["sign"] in (None, "+") else -1)


def _without_unused_rows(table: RulerTable) -> RulerTable:
    if table.is_off.all():
        raise InputError(
            f"{table.places.path}: no row has an x and a y, as if every die left the table. Check it."
        )
    texts = [list(map(cell_text, cells)) for cells in table.others.values()]
    is_blank = table.is_off & ~np.array([list(map(bool, each)) for each in texts], bool).any(axis=0)
    # Where a die that left the table would still have a number or a note, a blank row is only a space.
    if any(map(_is_a_count, texts)) or (table.is_off & ~is_blank).any():
        table = table.rows(~is_blank)
    unused = int(table.is_off[::-1].argmin())
    if unused <= max(_MOST_BLANKS_AT_THE_END, table.is_off[:-unused].sum()):
        return table
    warnings.warn(
        f"{table.places.path}: its last {unused} rows are blank, and are not counted as dice. "
        "If those dice left the table, move their rows up among the others.",
        DicesimWarning,
        stacklevel=4,
    )
    return table.rows(slice(-unused))


def _is_a_count(cells: list[str]) -> bool:
    filled = list(filter(None, cells))
    return len(filled) > 2 and filled == [str(number) for number in range(1, len(filled) + 1)]
