"""From a table's cells, as people and programs save them, to typed columns."""

import re
import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dicesim.core.arrays import Bools, Status
from dicesim.core.errors import DicesimWarning, InputError, closest, folded_key, quoted
from dicesim.tables.columns import TYPES, Table

_FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "wahr", "vrai"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "falsch", "faux", ""), False),
}
_STATUSES = {status.word: status.word for status in Status} | {"": Status.SETTLED.word}
_POINT_NUMBER = re.compile(r"\s*[-+\u2212]?\d*\.\d")


@dataclass(frozen=True)
class RawTable:
    """A table as read, before its cells mean anything."""

    path: Path
    header: list[str]
    cells: list[NDArray[Any]]  # one array a column
    lines: Sequence[int] | None = None  # of each row, in a text file
    types: Mapping[str, type] = field(default_factory=TYPES.copy)  # of the columns that are known

    def place(self, row: int) -> str:
        return f"{self.path}, line {self.lines[row]}" if self.lines else f"{self.path}, row {row + 1}"

    def fault(self, row: int, message: str) -> InputError:
        return InputError(f"{self.place(row)}: {message}")

    def refuse(self, faulty: Bools, message: str) -> None:
        """Raise the fault of the first row that is `faulty`, if any is."""
        if faulty.any():
            raise self.fault(int(faulty.argmax()), message)

    def typed(self, required: Collection[str], dropped: Collection[str] = ()) -> Table:
        """Known columns parsed and the others as they are. Every `required` cell holds a finite number."""
        raw: Table = {}
        for typed, cells in zip(self.header, self.cells, strict=True):
            name = folded_key(typed) if folded_key(typed) in self.types else typed
            if name in raw:
                raise InputError(f"{self.path}: two columns are named {quoted(name)}. Remove or rename one.")
            raw[name] = cells
        self._check_names(raw, required)
        kept = {name: cells for name, cells in raw.items() if name not in dropped}
        # One decimal point anywhere means that commas cannot be decimal too.
        numeric = [
            cells for name, cells in kept.items() if self.types.get(name) is float and cells.dtype == object
        ]
        has_points = any(_POINT_NUMBER.match(str(cell)) for cells in numeric for cell in cells)
        return {name: self._column(name, cells, name in required, has_points) for name, cells in kept.items()}

    def _check_names(self, present: Collection[str], required: Collection[str]) -> None:
        unknown = [name for name in present if name not in self.types]
        if missing := [name for name in required if name not in present]:
            near = closest(missing[0], unknown, cutoff=0.7)
            fix = f"If that is {quoted(near)}, rename it." if near else f"Give all of: {', '.join(required)}."
            raise InputError(f'{self.path}, header: there is no column "{missing[0]}". {fix}')
        for name in unknown:
            # A slip of the fingers changes the length little; "right_multiplier" is just another column.
            alike = [
                known for known in self.types if known not in present and abs(len(known) - len(name)) <= 2
            ]
            if near := closest(name, alike, cutoff=0.75):
                message = f'{self.path}: the column {quoted(name)} is not used. Did you mean "{near}"?'
                warnings.warn(message, DicesimWarning, stacklevel=2)

    def _column(self, name: str, cells: NDArray[Any], required: bool, has_points: bool) -> NDArray[Any]:
        kind = self.types.get(name)
        if kind is None:
            return cells
        if kind is str:
            return np.array([_text(cell) for cell in cells], dtype=object)
        if kind is bool:
            return self._choices(name, cells, _FLAGS, "true or false").astype(bool)
        if kind is Status:
            return self._choices(name, cells, _STATUSES, "settled, off_table or timed_out")
        numbers = self._numbers(name, cells, has_points)
        faulty = ~np.isfinite(numbers) & (required or kind is int)
        if kind is int:
            faulty |= (numbers != np.round(numbers)) | (np.abs(numbers) > 2**53)
        if faulty.any():
            row, wanted = int(faulty.argmax()), "whole" if kind is int else "finite"
            raise self.fault(row, f"{name} is {quoted(_text(cells[row]))}. Give a {wanted} number.")
        return numbers.astype(kind)

    def _numbers(self, name: str, cells: NDArray[Any], has_points: bool) -> NDArray[np.float64]:
        if cells.dtype.kind in "iuf":
            return cells.astype(float)
        numbers = np.empty(len(cells))
        for row, cell in enumerate(map(_text, cells)):
            plain = cell.replace("\u2212", "-") or "nan"
            try:
                numbers[row] = float(plain if has_points else plain.replace(",", "."))
            except ValueError:
                fix = (
                    "Use one decimal mark, and no thousands separator."
                    if "," in cell
                    else "Give a plain number."
                )
                raise self.fault(row, f"{name} is {quoted(cell)}. {fix}") from None
        return numbers

    def _choices(self, name: str, cells: NDArray[Any], meanings: dict[str, Any], wanted: str) -> NDArray[Any]:
        texts = [_text(cell) for cell in cells]
        meaning = {text: meanings.get(folded_key(text)) for text in set(texts)}
        for row, text in enumerate(texts):
            if meaning[text] is None:
                raise self.fault(row, f"{name} is {quoted(text)}. Give {wanted}.")
        return np.array([meaning[text] for text in texts], dtype=object)


def _text(cell: object) -> str:
    return "" if cell is None else str(cell).strip()
