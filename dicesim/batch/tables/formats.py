"""CSV and Parquet. A CSV file is read as people and spreadsheets save it, and written plainly."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
from numpy.typing import NDArray

from dicesim.batch.tables.columns import (
    GAME_TYPES,
    LAUNCH,
    POSE,
    ROLL_NAMES,
    TYPES,
    RowPlaces,
    Table,
    cell_text,
    joined,
    mapped,
    row_count,
    ruler_column,
)
from dicesim.core.arrays import Bools, Floats, Status
from dicesim.core.errors import InputError, folded_key, quoted
from dicesim.core.files import encoding_of, is_file, not_text, read_bytes, reading

# --- From a file's cells, as people and programs save them, to typed columns; and back.

# pyarrow's own allocator reserves a gigabyte of addresses, which counts against a cap on memory.
_MEMORY = pa.system_memory_pool()

# Some rows, as a pyarrow array for each column of the header.
RawBlock = tuple[RowPlaces, list[Any]]

# A spreadsheet saves them in its own language.
_TRUE = "true t yes y 1 1.0 wahr vrai verdadero vero verdadeiro waar prawda pravda sant sand sann tosi igaz"
_FALSE = "false f no n 0 0.0 falsch faux falso onwaar fałsz nepravda falskt falsk usann epätosi hamis"
_FLAGS = {
    **dict.fromkeys((*_TRUE.split(), "doğru", "истина"), True),
    **dict.fromkeys((*_FALSE.split(), "yanliş", "ложь", ""), False),
}
_STATUSES = {status.word: status.word for status in Status} | {"": Status.SETTLED.word}
_CHOICES: dict[type, tuple[dict[str, Any], str]] = {
    bool: (_FLAGS, "true or false"),
    Status: (_STATUSES, "settled, off_table or timed_out"),
}
_NUMBER = r"(?i)^([-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf|infinity))?$"
# A point; and a comma that cannot mark the thousands of a length on a table.
_DECIMAL_MARKS = r"\.", r",(\d{0,2}|\d{4,}|\d*[eE].*)$|^\W?(0|\d\d+),"
# What a spreadsheet would run as a formula. A number with a sign is none.
_FORMULA = re.compile(r"(?![-+][\d.,]+(?:[eE][-+]?\d+)?\Z)['\s]*[-=+@]")


def parsed(
    raw: Mapping[str, Any], places: RowPlaces, types: Mapping[str, type], required: Collection[str]
) -> Table:
    """Columns in `types` are parsed, and the others left as they are. A required number is finite."""
    numbers = _numbers({name: raw[name] for name in raw if types.get(name) in (int, float)}, places)
    table = {}
    for name, column in raw.items():
        kind = types.get(name)
        if name in numbers:
            faulty = ~np.isfinite(cells := numbers[name]) & (name in required or kind is int)
            if kind is int:
                faulty |= (cells != np.round(cells)) | (np.abs(cells) > 2**53)
            _refuse(name, column, places, faulty, f"Give a {'whole' if kind is int else 'finite'} number.")
            table[name] = cells.astype(kind, copy=False)
        elif kind in _CHOICES:
            meanings, wanted = _CHOICES[kind]
            words = mapped(to_numpy(column), lambda cell: folded_key(cell_text(cell)))
            _refuse(name, column, places, ~mapped(words, meanings.__contains__, bool), f"Give {wanted}.")
            table[name] = mapped(words, meanings.__getitem__, bool if kind is bool else object)
        elif places.unit == "line":
            table[name] = mapped(to_numpy(column), lambda cell: _unescaped(cell_text(cell)))
        else:
            table[name] = mapped(to_numpy(column), cell_text) if kind is str else to_numpy(column)
    return table


def _numbers(raw: Mapping[str, Any], places: RowPlaces) -> dict[str, Floats]:
    """A blank is NaN. Commas are decimal only if no cell has a point, and they cannot all mark thousands."""
    with suppress(pa.ArrowException):
        return {name: _floats(column) for name, column in raw.items()}
    texts = {name: _trimmed(column) for name, column in raw.items()}
    has_point, has_comma = (
        any(_matches(each, mark).any() for each in texts.values()) for mark in _DECIMAL_MARKS
    )
    numbers = {}
    for name, text in texts.items():
        if has_point or not has_comma:
            fix = "Use one decimal mark, and no thousands separator."
            _refuse(name, raw[name], places, _matches(text, ","), fix)
        for typed, plain in ((",", "."), ("\u2212", "-")):
            text = pc.replace_substring(text, typed, plain, memory_pool=_MEMORY)
        _refuse(name, raw[name], places, ~_matches(text, _NUMBER), "Give a plain number.")
        numbers[name] = _floats(pc.if_else(_matches(text, "^$"), "nan", text, memory_pool=_MEMORY))
    return numbers


def _floats(column: Any) -> Floats:
    return to_numpy(pc.cast(column, pa.float64(), memory_pool=_MEMORY))


def _trimmed(column: Any) -> Any:
    if column.type != pa.string() or column.null_count:
        column = pa.array(mapped(to_numpy(column), cell_text), pa.string())
    return pc.utf8_trim(column, ' "\t\n\xa0', memory_pool=_MEMORY)


def _matches(text: Any, pattern: str) -> Bools:
    return to_numpy(pc.match_substring_regex(text, pattern, memory_pool=_MEMORY))


def _refuse(name: str, column: Any, places: RowPlaces, faulty: Bools, fix: str) -> None:
    if faulty.any():
        row = int(faulty.argmax())
        raise places.fault(row, f"{name} is {quoted(cell_text(column[row].as_py()))}. {fix}")


def _is_blank(columns: list[Any]) -> Bools:
    """Which rows have nothing in any of these columns of text."""
    blank = np.ones(len(columns[0]), bool)
    for column in columns:
        if not blank.any():
            break
        blank &= _matches(column, r"^\s*$")
    return blank


def escaped(text: str) -> str:
    """After an apostrophe, a spreadsheet shows it as text."""
    return f"'{text}" if _FORMULA.match(text) else text


def _unescaped(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def to_numpy(column: Any) -> NDArray[Any]:
    """A blank is None, or NaN among numbers."""
    if pa.types.is_dictionary(column.type):  # pyarrow may give its blanks the value of another row
        column = pc.cast(column, column.type.value_type, memory_pool=_MEMORY)
    if pa.types.is_nested(column.type):
        return np.array([cell_text(cell) for cell in column.to_pylist()], dtype=object)
    return np.asarray(column.to_numpy(zero_copy_only=False))


def to_arrow(table: Table) -> Any:
    """NaN becomes a blank."""
    return pa.table(
        {name: pa.array(cells, from_pandas=True, memory_pool=_MEMORY) for name, cells in table.items()}
    )


# --- CSV files.

BLOCK_SIZE = 1_000_000
_MAX_PIPED_BYTES = 10**9  # a pipe cannot be read twice, so it is held whole
_MOST_LINES_IN_A_CELL = 1000
_DELIMITERS = ",;\t|"
_NOTHING = f'{_DELIMITERS} "\n'
# A title and notes may stand above the header.
_HEADER_WITHIN = 50
_KNOWN = {*TYPES, *GAME_TYPES, *ROLL_NAMES}


class CsvFile:
    def __init__(self, path: Path) -> None:
        self.path, self._piped = path, None if is_file(path) else read_bytes(path, _MAX_PIPED_BYTES)
        with self._opened() as file:
            blocks = iter(lambda: file.read(BLOCK_SIZE) + file.readline(BLOCK_SIZE), b"")
            self._encoding = encoding_of(next((block for block in blocks if not block.isascii()), b""))
        self._header_line, self._delimiter, names = _find_header(next(self._texts(0), ""), path)
        self._schema = pa.schema((str(index), pa.string()) for index in range(len(names)))
        while not names[-1]:  # a trailing delimiter
            names.pop()
        self.header = [_unescaped(name) or f"column {number}" for number, name in enumerate(names, start=1)]

    def first_empty_row(self) -> int | None:
        """The first line under the header that has only separators, if a row with something in it follows."""
        lines = "".join(self._texts(self._header_line)).rstrip(_NOTHING).split("\n")
        empty = (self._delimiter in line and not line.strip(_NOTHING) for line in lines)
        return next(itertools.compress(itertools.count(self._header_line + 1), empty), None)

    def raw_blocks(self, pads_short_rows: bool = False) -> Iterator[RawBlock]:
        """Every cell is text. Comments, and rows with nothing in them, are left out."""
        first = self._header_line + 1
        for text in self._texts(self._header_line):
            rows = self._rows(text, first, pads_short_rows)
            places = RowPlaces(self.path, "line", np.arange(first, first := first + len(rows)))
            named, beyond = rows.columns[: len(self.header)], rows.columns[len(self.header) :]
            if beyond:
                places.refuse(~_is_blank(beyond), "it has a cell under no heading. Name that column.")
            if (kept := ~_is_blank(named)).any():
                yield places.rows(kept), named if kept.all() else [column.filter(kept) for column in named]

    def _rows(self, text: str, first: int, pads_short_rows: bool) -> Any:
        """A pyarrow table. Its reader hands back any row of another width, which is then put in its place."""
        ragged: list[Any] = []

        def set_aside(row: Any) -> str:
            ragged.append(row)
            return "skip"

        rows = pyarrow.csv.read_csv(
            pa.py_buffer(data := text.encode()),
            pyarrow.csv.ReadOptions(column_names=self._schema.names, block_size=len(data), use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=self._delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,  # or they would not be counted
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(column_types=self._schema),
            _MEMORY,
        )
        if text.count('"') % 2 and (count := len(rows) + len(ragged)) < text.count("\n"):
            raise InputError(f"{self.path}, line {first + count - 1}: a quote is never closed. Close it.")
        if not ragged:
            return rows
        indices = [row.number - 1 for row in ragged]
        fitted = [self._fitted(row.text, first + row.number - 1, pads_short_rows) for row in ragged]
        rows = pa.concat_tables([rows, pa.table(list(zip(*fitted, strict=True)), schema=self._schema)])
        return rows.take(np.argsort(np.append(np.delete(np.arange(len(rows)), indices), indices)))

    def _fitted(self, line: str, number: int, pads: bool) -> list[str]:
        cells, width = _cells(line, self._delimiter), len(self.header)
        if not any(cells) or (cells[0].startswith("#") and len(cells) < width):
            cells = []
        elif any(cells[width:]) or (len(cells) < width and not pads):
            fault = f"{self.path}, line {number}: it has {len(cells)} cells for {width} columns"
            fix = "Quote any cell that holds the separator" if cells[width:] else "Complete it, or remove it"
            raise InputError(f"{fault}. {fix}.")
        return (cells + [""] * len(self._schema))[: len(self._schema)]

    def _texts(self, skipped: int) -> Iterator[str]:
        """Whole lines, a block at a time. A block goes on to the end of a cell of several lines."""
        with self._opened() as file, io.TextIOWrapper(file, self._encoding) as lines:
            for _ in range(skipped):
                lines.readline()
            while text := lines.read(BLOCK_SIZE) + lines.readline():
                quotes, more = text.count('"'), [text]
                while quotes % 2 and len(more) < _MOST_LINES_IN_A_CELL:
                    quotes += (line := lines.readline()).count('"')
                    more.append(line)
                if "\0" in text:
                    raise not_text(self.path)
                yield "".join(more).removesuffix("\n") + "\n"

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        with (
            reading(self.path),
            self.path.open("rb") if self._piped is None else io.BytesIO(self._piped) as file,
        ):
            try:
                yield file
            except UnicodeError:
                raise not_text(self.path) from None


def _cells(line: str, delimiter: str) -> list[str]:
    rows = csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True)
    return [cell.strip() for cell in next(rows, [])]


def _is_known(name: str) -> bool:
    return folded_key(name.rstrip("?")) in _KNOWN or bool(ruler_column(name))


def _find_header(start: str, path: Path) -> tuple[int, str, list[str]]:
    """The number of the first line that names the most known columns, its delimiter, and its names."""
    lines = start.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN]
    splits = [
        (number, delimiter, _cells(line, delimiter))
        for number, line in enumerate(lines, start=1)
        for delimiter in _DELIMITERS
    ]
    known = [sum(map(_is_known, names)) for _, _, names in splits]
    number, delimiter, names = splits[known.index(max(known))]
    if any(known) and (len(names) > 1 or folded_key(names[0]) in ROLL_NAMES):
        return number, delimiter, [name.rstrip("?") if _is_known(name) else name for name in names]
    is_a_number = [bool(re.fullmatch(r"\s*-?\d+\s*", line)) for line in lines]
    if any(is_a_number):  # a plain list of rolls, under any title or none
        return is_a_number.index(True), ",", ["face"]
    raise InputError(
        f"{path}, line 1: there is no header. Begin with the columns' names, such as x_mm or face."
    )


def write_csv(path: Path, tables: Iterable[Table]) -> None:
    """The rows of each table in turn, under the header of the first."""
    with path.open("wb") as file:
        for number, table in enumerate(tables):
            if not number:
                _write_rows(file, {name: np.array([name], dtype=object) for name in table})
            _write_rows(file, table)


def _write_rows(file: Any, table: Table) -> None:
    texts = {
        name: mapped(cells, lambda cell: escaped(cell if isinstance(cell, str) else cell_text(cell)))
        for name, cells in table.items()
        if cells.dtype.kind not in "biuf"
    }
    # pyarrow puts every word in quotes, or none.
    needs_quotes = any(re.search('[,"\r\n]', "".join(cells.tolist())) for cells in texts.values())
    options = pyarrow.csv.WriteOptions(
        include_header=False, quoting_style="needed" if needs_quotes else "none"
    )
    pyarrow.csv.write_csv(to_arrow(table | texts), file, options, _MEMORY)


# --- Tables as Parquet, with their settings in the file's metadata.

BLOCK_ROWS = 20_000
_METADATA_KEY = b"dicesim"
# Small groups of rows compress badly, and large ones are held whole in memory.
_GROUP_ROWS = 10_000


class ParquetFile:
    def __init__(self, path: Path) -> None:
        with _opened(path) as file:
            self.path, self.header = path, file.schema_arrow.names

    def first_empty_row(self) -> None:
        """No spreadsheet saves Parquet, so it has no rows that are only a space."""

    def raw_blocks(self, pads_short_rows: bool = False) -> Iterator[RawBlock]:
        with _opened(self.path) as file:
            first = 1
            for batch in filter(len, file.iter_batches(BLOCK_ROWS, use_threads=False)):
                batch.validate(full=True)  # or damaged text would fail where it is used
                yield (
                    RowPlaces(self.path, "row", np.arange(first, first := first + len(batch))),
                    batch.columns,
                )


def parquet_settings(path: Path) -> str | None:
    with _opened(path) as file:
        settings: bytes | None = (file.metadata.metadata or {}).get(_METADATA_KEY)
        return settings.decode() if settings else None


def write_parquet(path: Path, tables: Iterable[Table], settings: Callable[[], str] = str) -> None:
    """`settings` is called once every row is written."""
    groups = map(to_arrow, _grouped(tables))
    first = next(groups)
    # A column of the user's own may be blank so far.
    schema = pa.schema(
        each.with_type(pa.string()) if each.type == pa.null() else each for each in first.schema
    )
    # Poses never repeat, and looking for repeats among them is most of the cost of writing.
    repeating = [name for name in schema.names if name not in (*LAUNCH[3:], *POSE)]
    # A stored schema would hide metadata that is added later from other programs.
    options = {"write_page_checksum": True, "use_dictionary": repeating, "store_schema": False}
    with path.open("wb") as file, pq.ParquetWriter(file, schema, memory_pool=_MEMORY, **options) as writer:
        for group in itertools.chain([first], groups):
            writer.write_table(group.cast(schema))
        writer.add_key_value_metadata({_METADATA_KEY: settings()})


def _grouped(tables: Iterable[Table]) -> Iterator[Table]:
    group, rows = [], 0
    for table in tables:
        group.append(table)
        if (rows := rows + row_count(table)) >= _GROUP_ROWS:
            yield joined(group)
            group, rows = [], 0
    if group:
        yield joined(group)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    with reading(path), path.open("rb") as stream:
        try:
            with pq.ParquetFile(stream, page_checksum_verification=True, pre_buffer=False) as file:
                yield file
        except MemoryError:
            raise
        except (pa.ArrowException, OSError, ValueError):
            raise InputError(
                f"{path}: is damaged, or is not a Parquet file. Restore it, or make it again."
            ) from None
