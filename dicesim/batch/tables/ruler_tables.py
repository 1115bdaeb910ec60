"""A table of where real dice stopped, as someone notes it with a ruler and a spreadsheet saves it."""

import math
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass

import numpy as np

from dicesim.batch.tables.columns import (
    ORIENTATION,
    WHOLE_SCORE,
    RowPlaces,
    Table,
    cell_text,
    mapped,
    ruler_column,
)
from dicesim.batch.tables.files import TableFile
from dicesim.core.arrays import Bools, Floats
from dicesim.core.errors import InputError, folded_key, quoted
from dicesim.core.units import METRES_PER, MM

# A column that `score` adds. The poses beside it are guesses, so its table is still a ruler's.
TOO_CLOSE = "too_close"
NOT_A_DIE = "this row sums up the others, and is no die. Remove it."

_BLANKS = ("", "-", "\u2013", "\u2014", "off", "off_table", "na", "n/a", "nan")
_NUMBER = re.compile(
    r"(?P<sign>[-+\u2212])?\s*(?:(?:(?P<whole>\d{1,9})[ -])?(?P<over>\d{1,3})/(?P<under>[1-9]\d{0,2})"
    r"|(?P<decimal>(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d{1,2})?))\s*(?P<unit>mm|cm|in|\")?",
    re.IGNORECASE,
)
_SUMMARY = re.compile(r"(average|avg|mean|median|total|sum|st\.? ?dev)s?\W*", re.IGNORECASE)
_THOUSANDS = re.compile(r"\W?[1-9][.,]\d{3}( ?mm)?")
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

    @property
    def step(self) -> float:
        return ruler_step(self.stops)


def ruler_step(stops: Floats) -> float:
    """The coarsest mark of a ruler that every stop is on, or 0 if there is none."""
    lengths = stops[~np.isnan(stops)]
    fitting = (
        step for step in _RULER_STEPS if np.allclose(lengths / step, np.round(lengths / step), 0, 0.01)
    )
    return max(fitting, default=0.0)


def is_ruler_header(header: list[str]) -> bool:
    """It has an x and a y, and nothing that a ruler would not give."""
    names = set(map(folded_key, header))
    has_place = {found[0] for found in map(ruler_column, header) if found} == {"x", "y"}
    return has_place and (TOO_CLOSE in names or names.isdisjoint(ORIENTATION))


def read_ruler_table(file: TableFile) -> RulerTable:
    places, others = file.as_typed()
    columns = [_axis_column(others, axis, places) for axis in "xy"]
    lengths = {name: mapped(others.pop(name), _with_plain_fractions) for name, _ in columns}
    texts = {folded_key(name): mapped(cells, cell_text).tolist() for name, cells in others.items()}
    for cells in texts.values():
        places.refuse(np.array([bool(_SUMMARY.fullmatch(cell)) for cell in cells]), NOT_A_DIE)
    stops = np.column_stack([_lengths(lengths, name, unit, places) for name, unit in columns])
    labels = [cells for name, cells in texts.items() if name not in WHOLE_SCORE]
    _refuse_summaries(stops, labels, places)
    places.refuse(
        np.isnan(stops).sum(axis=1) == 1,
        "it has only one of x and y. Give both, or write off in both for a die that left the table.",
    )
    stops[[folded_key(cell) == "off_table" for cell in texts.get("status", [])]] = np.nan
    if (table := RulerTable(stops, others, places)).is_off.all():
        raise InputError(f"{file.path}: no row has an x and a y, as if every die left the table. Check it.")
    # Where a die that left the table has a number, a note or a word, an empty row is only a space.
    is_marked = table.is_off.any() or any(map(is_numbering, labels))
    if not is_marked and (line := file.source.first_empty_row()):
        fix = "Remove it, or write off under x and y if it is a die that left the table."
        raise InputError(f"{file.path}, line {line}: this row is empty. {fix}")
    return table


def is_numbering(cells: list[str]) -> bool:
    """Whether they count the rows, from 0 or 1."""
    return len(cells) > 1 and any(
        cells == [str(first + row) for row in range(len(cells))] for first in (0, 1)
    )


def sums_up(numbers: Floats, within: float) -> Bools:
    """Which rows of `numbers` (n, columns) are the sum or the mean of two or more above them."""
    totals = np.nancumsum(numbers, axis=0) - np.nan_to_num(numbers)
    counts = np.cumsum(np.isfinite(numbers), axis=0) - 1
    is_near = [
        (np.abs(numbers - each) <= within).all(axis=1) for each in (totals, totals / counts.clip(min=1))
    ]
    found: Bools = (is_near[0] | is_near[1]) & (counts > 1).all(axis=1)
    return found


def _refuse_summaries(stops: Floats, texts: list[list[str]], places: RowPlaces) -> None:
    """Averages and totals are known by their place and their figures, as their names are in any language."""
    is_labelled = np.zeros(len(stops), bool)
    for cells in texts:
        counts = Counter(cells)
        is_labelled |= [counts[cell] == 1 and bool(re.fullmatch(r"\D+", cell)) for cell in cells]
        if is_numbering([cell for cell in cells if cell.isdecimal()]):
            has_none = np.array([not re.search(r"\d", cell) for cell in cells])
            if (odd := has_none & (np.not_equal(cells, "") | np.isnan(stops[:, 0]))).any():
                fault = f"the rows are numbered, but this one has {quoted(cells[row := int(odd.argmax())])}"
                fix = "If it is an average, a total or a remark, remove it. If it is a die, give it a number."
                raise places.fault(row, f"{fault}. {fix}")
    # A die may stop at the mean by chance, but it would have no label, and be on the ruler's marks.
    is_last = np.arange(len(stops)) == len(stops) - 1
    is_finer = is_last & (ruler_step(stops) < ruler_step(stops[:-1]) / 10)
    places.refuse(sums_up(stops, 0.51 * MM) & (is_labelled | is_finer), NOT_A_DIE)


def _axis_column(table: Table, axis: str, places: RowPlaces) -> tuple[str, str]:
    """Its name and its unit."""
    units = [
        (name, each[1]) for name in table if (each := ruler_column(name)) and each[0] == axis and each[1]
    ]
    if len(units) != 1:
        fault = f"{len(units)} columns give {axis}" if units else f"no column gives {axis} with its unit"
        raise InputError(f"{places.path}, header: {fault}. Name one {axis}_mm, {axis}_cm or {axis}_in.")
    return units[0]


def _lengths(columns: Table, name: str, unit: str, places: RowPlaces) -> Floats:
    """In metres. The other column may show which mark is the decimal one."""
    plain = "".join(cell for cells in columns.values() for cell in cells if not _THOUSANDS.fullmatch(cell))
    lengths = np.full(len(columns[name]), np.nan)
    for row, cell in enumerate(columns[name]):
        if cell.lower() in _BLANKS:
            continue
        if not (number := _NUMBER.fullmatch(cell)):
            fix = "Give a plain number, or write off for a die that left the table."
            raise places.fault(row, f"{name} is {quoted(cell)}. {fix}")
        own_unit, mark = (number["unit"] or unit).lower().replace('"', "in"), "," if "," in cell else "."
        if own_unit == "mm" and _THOUSANDS.fullmatch(cell) and mark not in plain:
            readings = f"{number['decimal'].replace(mark, '')} mm or {abs(_value(number)):g} mm"
            fix = "Write it with no thousands separator, or with fewer decimals."
            raise places.fault(row, f"{name} is {quoted(cell)}, which may be {readings}. {fix}")
        lengths[row] = round(_value(number) * METRES_PER[own_unit], 9)
    places.refuse(np.abs(lengths) > 100, "the die is over 100 m away. Check the units.")
    return lengths


def _with_plain_fractions(cell: object) -> str:
    return _FRACTION_SIGN.sub(_spelt_out, cell_text(cell)).strip()


def _spelt_out(sign: re.Match[str]) -> str:
    return " " + unicodedata.normalize("NFKC", sign[0]).replace("\u2044", "/")


def _value(number: re.Match[str]) -> float:
    if number["decimal"]:
        size = float(number["decimal"].replace(",", "."))
    else:
        size = int(number["whole"] or 0) + int(number["over"]) / int(number["under"])
    return math.copysign(size, 1 if number["sign"] in (None, "+") else -1)
