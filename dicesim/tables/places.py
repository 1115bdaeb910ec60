"""Where a table's rows are in its file, for messages."""

from dataclasses import dataclass, replace
from pathlib import Path

from dicesim.core.arrays import Bools, Ints
from dicesim.core.errors import InputError


@dataclass(frozen=True)
class RowPlaces:
    path: Path
    unit: str  # "line" in a text file, and otherwise "row"
    numbers: Ints  # of each row, from 1

    def rows(self, kept: Bools | Ints | slice) -> "RowPlaces":
        return replace(self, numbers=self.numbers[kept])

    def place(self, row: int) -> str:
        return f"{self.path}, {self.unit} {self.numbers[row]}"

    def fault(self, row: int, message: str) -> InputError:
        return InputError(f"{self.place(row)}: {message}")

    def refuse(self, faulty: Bools, message: str) -> None:
        """Raise the fault of the first row that is `faulty`, if any is."""
        if faulty.any():
            raise self.fault(int(faulty.argmax()), message)
