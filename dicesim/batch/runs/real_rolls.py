"""A list or a tally of the numbers that a real die showed, for the test of fairness."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dicesim.batch.runs.summary import FaceSummary, face_summary, faces_text
from dicesim.batch.tables.columns import POSE, ROLL_NAMES, RowPlaces, Table, cell_text, mapped, ruler_column
from dicesim.batch.tables.files import TableFile
from dicesim.batch.tables.ruler_tables import is_numbering
from dicesim.core.arrays import Ints
from dicesim.core.errors import InputError, folded_key, quoted
from dicesim.model.dice import Die

_COUNT_NAMES = ("count", "counts", "times", "frequency", "tally", "rolls")
# As a spreadsheet may save it, or with the dot that tells a 6 from a 9.
_WHOLE = re.compile(r"([-+]?\d{1,9})(?:[.,]0{0,2})?")
_NUMBER = re.compile(r"[-+\u2212]?\d+([.,]\d+)? ?(%|mm|cm|in)?")


@dataclass(frozen=True)
class Rolls:
    """How often a real die showed each face."""

    die: Die
    counts: Counter[int]

    def summary(self) -> FaceSummary:
        return face_summary(self.die, self.counts, self.counts.total(), by_value=True)

    def description(self) -> list[str]:
        return [f"{self.counts.total()} rolls of a die with {self.die.sides} sides"]

    def summary_blocks(self, group_zones: bool = False) -> list[str]:
        return [faces_text(self.summary())]

    def json_settings(self) -> dict[str, Any]:
        return {}


def is_a_list_of_rolls(header: list[str]) -> bool:
    return bool(_roll_column(header)) and not any(
        ruler_column(name) or folded_key(name) in POSE for name in header
    )


def _roll_column(names: Iterable[str], known: Sequence[str] = ROLL_NAMES) -> str | None:
    typed = {folded_key(name): name for name in names}
    return next((typed[name] for name in known if name in typed), None)


def read_rolls(file: TableFile, die: Die) -> Rolls:
    places, table = file.as_typed()
    others = {name: mapped(cells, cell_text) for name, cells in table.items()}
    shown = others.pop(name := _roll_column(others) or "")
    faces, counts = faces_showing(die.values, die.symbols, name, shown, places), Counter[int]()
    for face, times in zip(faces.tolist(), _times(others, faces, places), strict=True):
        counts[face] += times
    return Rolls(die, counts)


def faces_showing(
    values: Sequence[int], symbols: Sequence[str], name: str, cells: NDArray[Any], places: RowPlaces
) -> Ints:
    """For each cell, the first face with that symbol on it, or else with that value."""
    printed = {symbol.casefold(): symbols.index(symbol) + 1 for symbol in symbols if symbol}
    faces: dict[float, int] = {value: face for face, value in reversed(list(enumerate(values, start=1)))}
    if len(values) == 10 and (0 in faces) != (10 in faces):  # a d10 is printed with either
        faces[0] = faces[10] = faces.get(0) or faces[10]
    found: Ints = mapped(cells, lambda cell: printed.get(cell.casefold()) or faces.get(_whole(cell), 0), int)
    if not found.all():
        listed = ", ".join(dict.fromkeys([*filter(None, symbols), *map(str, sorted(set(values)))]))
        wanted = "its symbol or its value" if symbols else "the number that it shows"
        fix = f"Give {wanted}, one of {listed}. For another die, set die.sides or die.faces."
        raise places.fault(row := int(found.argmin()), f"{name} is {quoted(cells[row])}. {fix}")
    return found


def _times(others: Table, faces: Ints, places: RowPlaces) -> list[int]:
    """How many rolls each row stands for. A column of numbers may be counts, so none is passed over."""
    name = _roll_column(others, _COUNT_NAMES)
    if name and len(set(faces.tolist())) == len(faces):
        times = mapped(others[name], lambda cell: _whole(cell or "0"), float)
        places.refuse(
            ~(times >= 0), "its count is not a whole number. Give one, with no thousands separator."
        )
        return [int(each) for each in times]
    for name, cells in others.items():
        if any(map(_NUMBER.fullmatch, cells)) and not is_numbering(cells.tolist()):
            fault = f"{places.path}: it is not clear what the numbers under {quoted(name)} are"
            fix = "Name places x_mm and y_mm, or a tally's column count, with a row for each face."
            raise InputError(f"{fault}. {fix} Or remove it.")
    return [1] * len(faces)


def _whole(cell: str) -> float:
    """NaN if it is no whole number."""
    found = _WHOLE.fullmatch(cell.replace("\u2212", "-"))
    return int(found[1]) if found else np.nan
