"""A fingerprint of a table's rows and settings, by which a change to either is noticed.

Each column's is a sum over the rows, so sorting does not change it. Each cell is mixed with its row's
number, so sorting one column alone does. Decimals are summed with weights instead of being hashed, so that
a spreadsheet's rounding moves their sum only a little. It guards against accidents, not against forgery.
"""

import hashlib
import json
import math
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from dicesim.core.stored import Stored, Word
from dicesim.tables.cells import spreadsheet_form
from dicesim.tables.columns import Table, mapped, row_count

FINGERPRINT_KEY = "fingerprint"
# The columns that number the rows.
NUMBERING = ("game", "throw")
_NOT_SETTINGS = (FINGERPRINT_KEY, "kind", "format", "dicesim")

_MODULUS = 2**64
_MILLIONTHS, _LARGEST, _BLANK = 1e6, 1e9, -1234.5
_HEAVIEST = 512
# By Hoeffding's inequality, rounding alone moves a sum this many deviations less than once in 10^7.
_DEVIATIONS = 6

_Digest = Annotated[str, Field(pattern="^[0-9a-f]{16}$")]
_Hashes = NDArray[np.uint64]


class Fingerprint(Stored):
    rows: int
    in_order: bool  # whether the rows were stored in the order of their numbers
    columns: dict[Word, _Digest]
    settings: dict[Word, _Digest]


@dataclass(frozen=True)
class Differences:
    """How a table differs from what was stored. Each list has the names of columns, or of settings."""

    rows: int
    stored_rows: int
    removed: list[str] = field(default_factory=list)
    edited: list[str] = field(default_factory=list)  # known only if the rows are the same ones
    settings: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.text())

    def affect(self, columns: Collection[str]) -> bool:
        """Whether statistics that are taken from these columns could be false."""
        changed = {*self.removed, *self.edited}
        return self.rows != self.stored_rows or bool(self.settings or changed & {*columns, *NUMBERING})

    def text(self) -> str:
        faults = []
        if self.rows < self.stored_rows:
            faults.append(f"it was filtered or cut, to {self.rows:,} of its {self.stored_rows:,} rows")
        if self.rows > self.stored_rows:
            faults.append(f"it has {self.rows:,} rows, but only {self.stored_rows:,} were stored")
        if self.edited:
            faults.append(f"{_listed('column', self.edited)} changed")
        if self.removed:
            faults.append(f"{_listed('column', self.removed)} removed")
        if self.settings:
            faults.append(f"{_listed('setting', self.settings)} changed")
        return ", and ".join(faults)


def _listed(noun: str, names: list[str]) -> str:
    shown = ", ".join(names[:4]) + (f" and {len(names) - 4} more" if len(names) > 4 else "")
    return f"its {noun} {shown} was" if len(names) == 1 else f"its {noun}s {shown} were"


class Fingerprinter:
    """Takes a table a block at a time. Columns that are not in `types` are the user's, and are left out."""

    def __init__(self, types: Mapping[str, type]) -> None:
        self.rows, self.in_order = 0, True
        self._types = types
        self._sums: Counter[str] = Counter()
        self._squared_roundings: dict[str, float] = {}
        self._last_number = -1

    def add(self, table: Table) -> None:
        self.rows += row_count(table)
        numbers = row_numbers(table, self._types)
        self.in_order &= bool((np.diff(numbers, prepend=self._last_number) > 0).all())
        self._last_number = int(numbers[-1])
        is_numbered = any(name in table and name in self._types for name in NUMBERING)
        keys = _mixed((numbers if is_numbered else table.get("face", numbers)).astype(np.uint64))
        signs, sizes = (keys & 1).astype(np.int64) * 2 - 1, (keys >> 56).astype(np.int64)
        weights = signs * (_HEAVIEST - sizes)
        for name, column in table.items():
            if self._types.get(name) is float:
                self._add_decimals(name, column, weights)
            elif name in self._types:
                cells = mapped(column, _text_hash, np.uint64) if column.dtype == object else column
                self._sums[name] += int(_mixed(keys + _mixed(cells.astype(np.uint64))).sum())

    def _add_decimals(self, name: str, column: NDArray[Any], weights: NDArray[np.int64]) -> None:
        values = np.where(np.isnan(column), _BLANK, column).clip(-_LARGEST, _LARGEST)
        self._sums[name] += int((np.rint(values * _MILLIONTHS).astype(np.int64) * weights).sum())
        # In millionths: rounding to six decimals or to seven digits, whichever loses more.
        rounding = 1 + np.abs(values) / 2
        self._squared_roundings[name] = self._squared_roundings.get(name, 0) + float((rounding**2).sum())

    def fingerprint(self, document: Mapping[str, Any]) -> Fingerprint:
        columns = {name: f"{total % _MODULUS:016x}" for name, total in self._sums.items()}
        return Fingerprint(
            rows=self.rows, in_order=self.in_order, columns=columns, settings=_digests(document)
        )

    def differences(
        self, stored: Fingerprint, document: Mapping[str, Any], ignored: Collection[str] = ()
    ) -> Differences:
        names = [name for name in stored.columns if name in self._types and name not in ignored]
        removed = [name for name in names if name not in self._sums]
        edited = [name for name in names if name in self._sums and self._differs(name, stored.columns[name])]
        if self.rows != stored.rows or set(removed) & set(NUMBERING):
            edited = []
        now = _digests(document)
        settings = [name for name, digest in stored.settings.items() if now.get(name) != digest]
        return Differences(self.rows, stored.rows, removed, edited, settings)

    def _differs(self, name: str, digest: str) -> bool:
        gap = (self._sums[name] - int(digest, 16)) % _MODULUS
        return min(gap, _MODULUS - gap) > _DEVIATIONS * _HEAVIEST * math.sqrt(
            self._squared_roundings.get(name, 0)
        )


def row_numbers(table: Table, types: Collection[str]) -> NDArray[np.int64]:
    """One number for each row, which rises in the order in which a batch makes them."""
    numbers = np.zeros(row_count(table), dtype=np.int64)
    for name in NUMBERING:
        if name in table and name in types:
            numbers = (numbers << 32) + table[name]
    return numbers


def _mixed(numbers: _Hashes) -> _Hashes:
    """SplitMix64's hash."""
    numbers = numbers + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        numbers = (numbers ^ (numbers >> np.uint64(shift))) * np.uint64(factor)
    return numbers ^ (numbers >> np.uint64(31))


def _text_hash(text: str) -> int:
    return int(_digest(spreadsheet_form(text)), 16)


def _digests(document: Mapping[str, Any]) -> dict[str, str]:
    # Another program may write 1.0 back as 1.
    plain = json.loads(json.dumps(document), parse_int=lambda text: text + ".0", parse_float=str)
    return {
        name: _digest(json.dumps(value, sort_keys=True))
        for name, value in plain.items()
        if name not in _NOT_SETTINGS
    }


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
