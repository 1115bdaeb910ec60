"""The numbers that a real die showed, as a list or a tally, and whether they look fair."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dicesim.core.arrays import Ints
from dicesim.core.errors import InputError, folded_key, quoted
from dicesim.dice import Die
from dicesim.runs import text_tables
from dicesim.runs.summary import FaceSummary, face_summary
from dicesim.tables.columns import POSE, ROLL_NAMES, Table, cell_text, mapped, ruler_column
from dicesim.tables.places import RowPlaces
from dicesim.tables.reader import TableFile
from dicesim.tables.ruler_tables import is_numbering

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
        return [text_tables.faces_text(self.summary())]

    def json_settings(self) -> dict[str, Any]:
        return {}


def is_a_list_of_rolls(header: list[str]) -> bool:
    return bool(roll_column(header)) and not any(
        ruler_column(name) or folded_key(name) in POSE for name in header
    )


def roll_column(names: Iterable[str], known: Sequence[str] = ROLL_NAMES) -> str | None:
    typed = {folded_key(name): name for name in names}
    return next((typed[name] for name in known if name in typed), None)


def read_rolls(file: TableFile, die: Die) -> Rolls:
    places, table = file.as_typed()
    others = {name: mapped(cells, cell_text) for name, cells in table.items()}
    shown = others.pop(name := roll_column(others) or "")
    faces, counts = faces_showing(die.values, name, shown, places), Counter[int]()
    for face, times in zip(faces.tolist(), _times(others, faces, places), strict=True):
        counts[face] += times
    return Rolls(die, counts)


def faces_showing(values: Sequence[int], name: str, cells: NDArray[Any], places: RowPlaces) -> Ints:
    """For each cell, the first face with that value on it."""
    faces: dict[float, int] = {value: face for face, value in reversed(list(enumerate(values, start=1)))}
    if len(values) == 10 and (0 in faces) != (10 in faces):  # a d10 is printed with either
        faces[0] = faces[10] = faces.get(0) or faces[10]
    found: Ints = mapped(cells, lambda cell: faces.get(_whole(cell), 0), int)
    if not found.all():
        listed = ", ".join(map(str, sorted(set(values))))
        fix = f"Give the number that it shows, one of {listed}. For another die, set die.sides or die.faces."
        raise places.fault(row := int(found.argmin()), f"{name} is {quoted(cells[row])}. {fix}")
    return found


def _times(others: Table, faces: Ints, places: RowPlaces) -> list[int]:
    """How many rolls each row stands for. A column of numbers may be counts, so none is passed over."""
    name = roll_column(others, _COUNT_NAMES)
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
