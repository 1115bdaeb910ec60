"""Tables on disk, as CSV or Parquet by the file's extension, with their settings and a check for changes.

They are written and read a block of rows at a time, so that one of any length fits in memory.
"""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from dicesim.batch.tables.columns import (
    KNOWN_TYPES,
    LATER_SCORE,
    NAME_TYPES,
    TOWER_TYPES,
    WHOLE_SCORE,
    GrowingTable,
    RowPlaces,
    Table,
    cell_text,
    has_die_numbers,
    mapped,
    row_count,
    with_later_score,
)
from dicesim.core.arrays import Ints
from dicesim.core.errors import InputError, closest, folded_key, quoted, warn
from dicesim.core.files import atomic, check_file_size, check_output, is_file, read_text
from dicesim.core.stored import Stored, Word, parse_document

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
        from dicesim.batch.tables import formats  # only a command that uses a file waits for pyarrow

        return formats.parquet_settings(path)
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
    from dicesim.batch.tables.formats import write_csv, write_parquet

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
        from dicesim.batch.tables.formats import CsvFile, ParquetFile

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
        from dicesim.batch.tables.formats import parsed

        stored = digests.columns if (digests := _checker_for(self._document, self.path, types).stored) else ()
        names = self._names(types, stored)
        if "die" not in required and not ("die" in stored if stored else "throw" in names):
            types = {name: kind for name, kind in types.items() if name != "die"}  # it numbers no handful
        check_columns(self.path, names, required, types)
        checker, places = _checker_for(self._document, self.path, types), None
        for places, cells in self.source.raw_blocks(pads_short_rows):
            raw = {name: column for name, column in zip(names, cells, strict=True) if name not in dropped}
            checker.add(table := parsed(raw, places, types, required))
            yield places, with_later_score(table)
        if places is None:
            raise InputError(f"{self.path}: it has no rows. Give at least one under the header.")
        self.change = checker.change(self._document, dropped)

    def hashes(self, name: str) -> Ints:
        """Of each cell in one column, which is much quicker than reading them all."""
        from dicesim.batch.tables.formats import to_numpy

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
                warn(warning)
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
            warn(message)


# --- Noticing that a table's rows or settings are not those that were stored.
# Values are hashed, and not the file's bytes, so that other line endings or a column of the user's own are no
# change, and so that a Parquet file can hold its own digests.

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


def _checker_for(document: Mapping[str, Any], origin: Path, types: Mapping[str, type]) -> Digester:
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
