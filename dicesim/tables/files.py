"""Tables on disk: CSV or Parquet by the file's extension, with their settings.

They are written and read a block of rows at a time, so that one of any length fits in memory.
"""

import json
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from dicesim.core.arrays import Ints
from dicesim.core.errors import DicesimWarning, InputError, closest, folded_key, quoted
from dicesim.core.files import atomic, check_file_size, check_output, is_file, read_text
from dicesim.core.stored import parse_document
from dicesim.tables.columns import (
    KNOWN_TYPES,
    LATER_SCORE,
    NAME_TYPES,
    TOWER_TYPES,
    WHOLE_SCORE,
    GrowingTable,
    Table,
    cell_text,
    mapped,
    with_later_score,
)
from dicesim.tables.digests import DIGESTS_KEY, Digester, checker_for
from dicesim.tables.places import RowPlaces

_MAX_SETTINGS_BYTES = 50_000_000

# The largest run that dicesim writes is about 3 GB as a CSV.
MAX_BYTES = 5_000_000_000
_MAX_TYPED_BYTES = 10_000_000

Block = tuple[RowPlaces, Table]


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() == ".parquet"


def settings_path(path: Path) -> Path:
    """Where a table's settings are: inside a Parquet file, or beside a CSV."""
    return path if is_parquet(path) else path.parent / f"{path.name}.json"


def check_table_output(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(
            f"{path}: cannot tell which kind of table to write. End its name in .csv or .parquet."
        )
    check_output(path, overwrite)
    check_output(settings_path(path), overwrite or not _is_foreign(settings_path(path)))


def read_settings(path: Path) -> str | None:
    """The text of a table's settings, if it has any."""
    if is_parquet(path):
        from dicesim.tables import parquet_files  # only a command that uses a file waits for pyarrow

        return parquet_files.read_settings(path)
    return read_text(settings_path(path), _MAX_SETTINGS_BYTES) if is_file(settings_path(path)) else None


def write_table(
    path: Path,
    tables: Iterable[Table],
    settings: Callable[[], str],
    types: Mapping[str, type],
    overwrite: bool,
    scratch_folder: Path | None = None,
) -> None:
    """Write the rows of `tables` as one file, holding few of them at a time. `settings` is called after."""
    from dicesim.tables.csv_files import write_csv
    from dicesim.tables.parquet_files import write_parquet

    digester = Digester(types)

    def rows() -> Iterator[Table]:
        for table in tables:
            digester.add(table)
            yield table

    def with_digests() -> str:
        document = json.loads(settings())
        return json.dumps(document | {DIGESTS_KEY: digester.digests(document).model_dump()}, indent=2) + "\n"

    if is_parquet(path):
        with atomic(path, scratch_folder, overwrite=overwrite) as scratch:
            return write_parquet(scratch, rows(), with_digests)
    # The rows take their name first, as theirs is the file that a spreadsheet may have open.
    with (
        atomic(settings_path(path), scratch_folder, overwrite=True) as beside,
        atomic(path, scratch_folder, overwrite=overwrite) as scratch,
    ):
        write_csv(scratch, rows())
        beside.write_text(with_digests(), encoding="utf-8", newline="\n")
    return None


def _is_foreign(settings: Path) -> bool:
    """Whether a file is something other than the settings left behind by a deleted table."""
    try:
        with settings.open("rb") as file:
            return b'"dicesim' not in file.read(100)
    except OSError:
        return True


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
        types: Mapping[str, type] = KNOWN_TYPES,
        pads_short_rows: bool = False,
    ) -> Iterator[Block]:
        """Columns named in `types` are parsed, those `dropped` are left out, and others stay as they are."""
        from dicesim.tables.cells import parsed

        stored = digests.columns if (digests := checker_for(self._document, self.path, types).stored) else ()
        names = self._names(types, stored)
        if "die" not in required and not ("die" in stored if stored else "throw" in names):
            types = {name: kind for name, kind in types.items() if name != "die"}  # it numbers no handful
        check_columns(self.path, names, required, types)
        checker, places = checker_for(self._document, self.path, types), None
        for places, cells in self.source.raw_blocks(pads_short_rows):
            raw = {name: column for name, column in zip(names, cells, strict=True) if name not in dropped}
            checker.add(table := parsed(raw, places, types, required))
            yield places, with_later_score(table)
        if places is None:
            raise InputError(f"{self.path}: it has no rows. Give at least one under the header.")
        self.change = checker.change(self._document, dropped)

    def hashes(self, name: str) -> Ints:
        """Of each cell in one column, which is much quicker than reading them all."""
        from dicesim.tables.cells import to_numpy

        index = list(map(folded_key, self.header)).index(name)
        blocks = (to_numpy(cells[index]) for _, cells in self.source.raw_blocks())
        found = (mapped(cells, lambda cell: hash(cell_text(cell)), int) for cells in blocks)
        return np.concatenate([np.zeros(0, np.int64), *found])

    def as_typed(self) -> Block:
        """The whole of a small table that a person made, with no column parsed."""
        check_file_size(self.path, _MAX_TYPED_BYTES)
        return whole(self.blocks((), types={}, pads_short_rows=True))

    def _names(self, types: Mapping[str, type], stored: Collection[str]) -> list[str]:
        """Known columns get our own spelling. The user's own make way for any that we will add."""
        names = [folded_key(typed) if folded_key(typed) in types else typed for typed in self.header]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise InputError(f"{self.path}: two columns are named {quoted(twice)}. Remove or rename one.")
        if "value" in types:
            theirs = [name for name in (*NAME_TYPES, *TOWER_TYPES) if stored and name not in stored]
            theirs += (
                () if set(stored or names) >= set(WHOLE_SCORE) else (*LATER_SCORE, "symbol", *TOWER_TYPES)
            )
            for index in sorted({names.index(name) for name in theirs if name in names}):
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
    path: Path, names: Collection[str], required: Collection[str], types: Mapping[str, type] = KNOWN_TYPES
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
