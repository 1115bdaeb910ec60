"""CSV files: read as people and spreadsheets save them, and written plainly."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from dicesim.core.errors import InputError, folded_key
from dicesim.core.files import encoding_of, is_file, not_text, read_bytes, reading
from dicesim.tables.cells import MEMORY, RawBlock, escaped, is_blank, to_arrow, unescaped
from dicesim.tables.columns import GAME_TYPES, ROLL_NAMES, TYPES, Table, cell_text, mapped, ruler_column
from dicesim.tables.places import RowPlaces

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
        self.header = [unescaped(name) or f"column {number}" for number, name in enumerate(names, start=1)]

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
                places.refuse(~is_blank(beyond), "it has a cell under no heading. Name that column.")
            if (kept := ~is_blank(named)).any():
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
            MEMORY,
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
    pyarrow.csv.write_csv(to_arrow(table | texts), file, options, MEMORY)
