"""Noticing that a table's rows or settings are not those that were stored.

Values are hashed, and not the file's bytes, so that other line endings or a column of the user's own are
no change, and so that a Parquet file can hold its own digests.
"""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from dicesim.core.stored import Stored, Word
from dicesim.tables.columns import Table, has_die_numbers, mapped, row_count

DIGESTS_KEY, _SUMS_KEY = "digests", "fingerprint"
_NOT_SETTINGS = (DIGESTS_KEY, _SUMS_KEY, "kind", "format", "dicesim")

_Digest = Annotated[str, Field(pattern="^[0-9a-f]{16}$")]


class Digests(Stored):
    rows: int
    columns: dict[Word, _Digest]
    settings: dict[Word, _Digest]


class Digester:
    """Takes a table a block at a time. Columns that are not in `types` are the user's, and are left out."""

    def __init__(self, types: Mapping[str, type], stored: Digests | None = None) -> None:
        self._types, self.stored, self._rows = types, stored, 0
        self._columns: dict[str, Any] = defaultdict(hashlib.sha256)

    def add(self, table: Table) -> None:
        self._rows += row_count(table)
        for name in table.keys() & self._types.keys():
            if name == "die" and not has_die_numbers(table):
                continue
            if (cells := table[name]).dtype.kind in "biuf":
                # -0.0 and the many NaNs each have one spelling in a file.
                self._columns[name].update(np.where(np.isnan(cells), np.nan, cells + 0.0).astype("<f8"))
            else:
                self._columns[name].update("\n".join([*map(str.strip, cells.tolist()), ""]).encode())

    def digests(self, document: Mapping[str, Any]) -> Digests:
        # Another program may write 1.0 back as 1.
        plain = json.loads(json.dumps(document), parse_int=lambda text: text + ".0", parse_float=str)
        settings = {
            name: json.dumps(plain[name], sort_keys=True) for name in plain if name not in _NOT_SETTINGS
        }
        return Digests(
            rows=self._rows,
            columns={
                name: self._columns[name].hexdigest()[:16] for name in self._types if name in self._columns
            },
            settings={name: _text_digest(text) for name, text in settings.items()},
        )

    def change(self, document: Mapping[str, Any], ignored: Collection[str]) -> str:
        """In words. It is empty if nothing differs, or nothing was stored."""
        if not (stored := self.stored):
            return ""
        if self._rows != stored.rows:
            return rows_change(self._rows, stored.rows)
        now = self.digests(document)
        names = [name for name in self._types if name not in ignored and self._differs(name, stored, now)]
        names += [name for name, digest in stored.settings.items() if now.settings.get(name) != digest]
        if len(names) > 4:
            return "its rows were sorted, rounded or edited"
        return f"its {', '.join(names)} {'was' if len(names) == 1 else 'were'} changed" if names else ""

    def _differs(self, name: str, stored: Digests, now: Digests) -> bool:
        return stored.columns.get(name) != now.columns.get(name)


class _ColumnSums(Digester):
    """Checks what 0.2.0 stored in place of digests: each column's sum, weighted by the rows' numbers."""

    def __init__(self, types: Mapping[str, type], stored: Digests) -> None:
        super().__init__(types, stored)
        self._sums, self._roundings = Counter[str](), defaultdict[str, float](float)

    def add(self, table: Table) -> None:
        self._rows += row_count(table)
        known = {name: cells for name, cells in table.items() if name in self._types}
        zeros = np.zeros(row_count(table), np.int64)
        numbering = [known[name] for name in ("game", "throw") if name in known] or [known.get("face", zeros)]
        keys = _split_mix((numbering[-1] + (numbering[0] << 32 if numbering[1:] else 0)).astype(np.uint64))
        weights = ((keys & 1).astype(np.int64) * 2 - 1) * (512 - (keys >> 56).astype(np.int64))
        for name, cells in known.items():
            if self._types[name] is float:
                cells = np.where(np.isnan(cells), -1234.5, cells).clip(-1e9, 1e9)
                self._sums[name] += int((np.rint(cells * 1e6).astype(np.int64) * weights).sum())
                self._roundings[name] += float(((1 + np.abs(cells) / 2) ** 2).sum())
            else:
                cells = mapped(cells, _word_number, np.uint64) if cells.dtype == object else cells
                self._sums[name] += int(_split_mix(keys + _split_mix(cells.astype(np.uint64))).sum())

    def _differs(self, name: str, stored: Digests, now: Digests) -> bool:
        if name not in stored.columns or name not in self._sums:
            return name in stored.columns or name in self._sums
        gap = (self._sums[name] - int(stored.columns[name], 16)) % 2**64
        # Six deviations of a spreadsheet's rounding, at the heaviest weight.
        return bool(min(gap, 2**64 - gap) > 6 * 512 * np.sqrt(self._roundings[name]))


def checker_for(document: Mapping[str, Any], origin: Path, types: Mapping[str, type]) -> Digester:
    """For the table whose settings are `document`."""
    if DIGESTS_KEY in document:
        return Digester(types, Digests.from_document(document[DIGESTS_KEY], origin))
    if _SUMS_KEY in document:
        return _ColumnSums(types, Digests.from_document(document[_SUMS_KEY], origin))
    return Digester({})


def rows_change(rows: int, stored: int) -> str:
    if rows < stored:
        return f"it was filtered or cut, to {rows:,} of its {stored:,} rows"
    return f"it has {rows:,} rows, but only {stored:,} were stored" if rows > stored else ""


def _text_digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _word_number(word: str) -> int:
    with suppress(ValueError):
        word = f"{float(word):.10g}"
    return int(_text_digest(word.lower() if word.lower() in ("true", "false") else word), 16)


def _split_mix(numbers: NDArray[np.uint64]) -> NDArray[np.uint64]:
    numbers = numbers + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        numbers = (numbers ^ (numbers >> np.uint64(shift))) * np.uint64(factor)
    return numbers ^ (numbers >> np.uint64(31))
