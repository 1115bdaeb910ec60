"""Reading a table a block of rows at a time, so that one of any length fits in memory."""

import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from dicesim.core.documents import parse_document
from dicesim.core.errors import DicesimWarning, InputError, closest, folded_key, quoted
from dicesim.core.files import check_file_size
from dicesim.tables.columns import LATER_SCORE, TYPES, WHOLE_SCORE, GrowingTable, Table, with_later_score
from dicesim.tables.digests import DIGESTS_KEY, checker_for
from dicesim.tables.files import is_parquet, read_settings, settings_path
from dicesim.tables.places import RowPlaces

# The largest run that dicesim writes is about 3 GB as a CSV.
MAX_BYTES = 5_000_000_000
_MAX_TYPED_BYTES = 10_000_000

Block = tuple[RowPlaces, Table]


class TableFile:
    """A CSV or Parquet file, with any settings that dicesim stored with it."""

    def __init__(self, path: Path) -> None:
        # Only a command that reads a file waits for pyarrow to load.
        from dicesim.tables.csv_files import CsvFile
        from dicesim.tables.parquet_files import ParquetFile

        check_file_size(path, MAX_BYTES)
        self.path, self.source = path, ParquetFile(path) if is_parquet(path) else CsvFile(path)
        self.header: list[str] = self.source.header
        self.settings_text = read_settings(path)
        self._document = parse_document(self.settings_text or "{}", settings_path(path), "table's settings")
        self.has_digests = DIGESTS_KEY in self._document  # if not, it may have been changed unnoticed
        self.change = ""  # how it differs from what was stored, in words, once every block is read

    def blocks(
        self,
        required: Collection[str],
        dropped: Collection[str] = (),
        types: Mapping[str, type] = TYPES,
        pads_short_rows: bool = False,
    ) -> Iterator[Block]:
        """Columns named in `types` are parsed, those `dropped` are left out, and others stay as they are."""
        from dicesim.tables.cells import parsed

        checker, places = checker_for(self._document, self.path, types), None
        names = self._names(types, checker.stored.columns if checker.stored else ())
        check_columns(self.path, names, required, types)
        for places, cells in self.source.raw_blocks(pads_short_rows):
            raw = {name: column for name, column in zip(names, cells, strict=True) if name not in dropped}
            checker.add(table := parsed(raw, places, types, required))
            yield places, with_later_score(table)
        if places is None:
            raise InputError(f"{self.path}: it has no rows. Give at least one under the header.")
        self.change = checker.change(self._document, dropped)

    def as_typed(self) -> Block:
        """The whole of a small table that a person made, with no column parsed."""
        check_file_size(self.path, _MAX_TYPED_BYTES)
        return whole(self.blocks((), types={}, pads_short_rows=True))

    def _names(self, types: Mapping[str, type], stored: Collection[str]) -> list[str]:
        """Known columns get our own spelling. The user's own make way for any that we will add."""
        names = [folded_key(typed) if folded_key(typed) in types else typed for typed in self.header]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise InputError(f"{self.path}: two columns are named {quoted(twice)}. Remove or rename one.")
        if "value" in types and not set(stored or names) >= set(WHOLE_SCORE):
            for index in (names.index(name) for name in LATER_SCORE if name in names):
                names[index] = self.header[index]
                while folded_key(names[index]) in (*types, *map(folded_key, self.header)):
                    names[index] = f"given_{names[index]}"
                kept = f"its column {quoted(self.header[index])} is kept as {quoted(names[index])}"
                warning = f"{self.path}: {kept}, as dicesim has a column of that name."
                warnings.warn(warning, DicesimWarning, stacklevel=3)
        return names


def whole(blocks: Iterable[Block]) -> Block:
    rows, numbers = GrowingTable(), []
    for places, table in blocks:
        rows.add(table)
        numbers.append(places.numbers)
    return replace(places, numbers=np.concatenate(numbers)), rows.columns


def check_columns(
    path: Path, names: Collection[str], required: Collection[str], types: Mapping[str, type] = TYPES
) -> None:
    unknown = [name for name in names if name not in types]
    if missing := [name for name in required if name not in names]:
        near = closest(missing[0], unknown, cutoff=0.7)
        fix = f"If that is {quoted(near)}, rename it." if near else f"Give all of: {', '.join(required)}."
        raise InputError(f'{path}, header: there is no column "{missing[0]}". {fix}')
    for name in unknown:
        # A slip of the fingers changes the length little; "right_multiplier" is just another column.
        alike = [known for known in types if known not in names and abs(len(known) - len(name)) <= 2]
        if near := closest(name, alike, cutoff=0.75):
            message = f'{path}: the column {quoted(name)} is not used. Did you mean "{near}"?'
            warnings.warn(message, DicesimWarning, stacklevel=2)
