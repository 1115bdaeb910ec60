"""Reading a CSV file as people and spreadsheets save it.

pyarrow parses each block of lines that is regular. The `csv` module, which is several times slower, takes
a block with anything else: a comment, a ragged row, a cell of several lines, or a stray quote.
"""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from dicesim.core.arrays import Ints
from dicesim.core.errors import InputError, folded_key
from dicesim.core.files import is_file, not_text, open_text
from dicesim.tables.arrow_columns import MEMORY, to_numpy
from dicesim.tables.cells import CellParser, RawBlock
from dicesim.tables.columns import GAME_TYPES, TYPES, mapped, ruler_column
from dicesim.tables.csv_writing import unescaped
from dicesim.tables.places import RowPlaces

BLOCK_CHARACTERS = 4_000_000
_DELIMITERS = ",;\t|"
# A title and notes may stand above the header.
_HEADER_WITHIN = 50
_KNOWN = {*TYPES, *GAME_TYPES}
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")

# An array for each column, and the line of each row.
_Rows = tuple[list[NDArray[Any]], Ints]


def read_csv(path: Path, parser: CellParser, keeps_blank_rows: bool = False) -> Iterator[RawBlock]:
    """`parser` says which columns are numbers, and with which decimal mark.

    With `keeps_blank_rows`, a line of empty cells is a row, and a short row ends in empty cells.
    """
    with open_text(path) as file:
        table = _CsvFile(path, file, parser, keeps_blank_rows)
        kept = [index for index, name in enumerate(table.header) if name or _has_cells(path, index)]
        header = [table.header[index] or f"column {index + 1}" for index in kept]
        for columns, lines in table.blocks():
            cells = [
                mapped(columns[index], unescaped) if TYPES.get(folded_key(name)) is str else columns[index]
                for index, name in zip(kept, header, strict=True)
            ]
            yield RawBlock(header, cells, RowPlaces(path, "line", lines))


def _has_cells(path: Path, index: int) -> bool:
    if not is_file(path):  # a pipe cannot be read twice
        return True
    with open_text(path) as file:
        return any(columns[index].any() for columns, _ in _CsvFile(path, file, CellParser({}, ())).blocks())


@dataclass
class _CsvFile:
    path: Path
    file: TextIO
    parser: CellParser
    keeps_blank_rows: bool = False
    lines_read: int = 0

    def __post_init__(self) -> None:
        start = [self.file.readline() for _ in range(_HEADER_WITHIN)]
        self._check_text("".join(start))
        self.lines_read, self.delimiter = _find_header([line[:10_000] for line in start], self.path)
        self._unread = io.StringIO("".join(start[self.lines_read :]))
        self.header = [name.strip() for name in next(self._records(self._unread))]
        while not self.header[-1]:  # a trailing delimiter
            self.header.pop()

    def blocks(self) -> Iterator[_Rows]:
        while text := _some_lines(self._unread) or _some_lines(self.file):
            self._check_text(text)
            text = text if text.endswith("\n") else f"{text}\n"
            columns, lines = self._regular_rows(text) or self._irregular_rows(text)
            if len(lines):
                yield columns, lines

    def _check_text(self, text: str) -> None:
        if ("\0" in text or not text.isascii()) and (found := _NOT_TEXT.search(text)):
            line = self.lines_read + text.count("\n", 0, found.start()) + 1
            raise not_text(self.path, None if found[0] == "\0" else line)

    def _regular_rows(self, text: str) -> _Rows | None:
        has_quotes = '"' in text
        if text.startswith("\ufeff") or (has_quotes and not _has_plain_quotes(text, self.delimiter)):
            return None
        if not (table := self._parsed(text)):
            return None
        texts = [column.type == pa.string() for column in table.columns]
        columns = [
            to_numpy(
                pc.ascii_ltrim(column, " ", memory_pool=MEMORY) if is_text and not has_quotes else column
            )
            for column, is_text in zip(table.columns, texts, strict=True)
        ]
        named, beyond = columns[: len(self.header)], columns[len(self.header) :]
        if any(column.any() for column in beyond) or _has_a_blank_row(named):
            return None
        count = text.count("\n")
        lines = np.arange(count) if count == len(table) else np.flatnonzero(list(map(len, text.split("\n"))))
        first, self.lines_read = self.lines_read + 1, self.lines_read + count
        return named, lines + first

    def _parsed(self, text: str) -> Any:
        """A pyarrow table, or None if a row is ragged or a number is not plain."""
        first = text.lstrip("\n").partition("\n")[0]
        width = len(self.header) if '"' in first else max(len(self.header), first.count(self.delimiter) + 1)
        kinds = [self.parser.types.get(folded_key(name)) for name in self.header]
        types = {
            str(index): pa.float64() if kind in (int, float) else pa.string()
            for index, kind in itertools.zip_longest(range(width), kinds)
        }
        try:
            return pyarrow.csv.read_csv(
                pa.py_buffer(data := text.encode()),
                pyarrow.csv.ReadOptions(column_names=list(types), block_size=len(data), use_threads=False),
                pyarrow.csv.ParseOptions(delimiter=self.delimiter),
                pyarrow.csv.ConvertOptions(
                    column_types=types, null_values=[""], decimal_point=self.parser.decimal_mark
                ),
                memory_pool=MEMORY,
            )
        except pa.ArrowInvalid:
            return None

    def _irregular_rows(self, text: str) -> _Rows:
        width, last_line, rows, lines = len(self.header), self.lines_read + text.count("\n"), [], []
        for row in self._records(io.StringIO(text)):
            is_comment = row and row[0].startswith("#") and len(row) < width
            is_row = any(cell.strip() for cell in row) or (self.keeps_blank_rows and len(row) > 1)
            if is_row and not is_comment:
                is_short = len(row) < width and not self.keeps_blank_rows
                if is_short or any(cell.strip() for cell in row[width:]):
                    raise self._ragged(len(row))
                rows.append(row[:width] + [""] * (width - len(row)))
                lines.append(self.lines_read)
            if self.lines_read >= last_line:
                break
        return list(np.array(rows, dtype=object).reshape(-1, width).T), np.array(lines)

    def _records(self, text: TextIO) -> Iterator[list[str]]:
        """A cell of several lines may go on past `text`, into the rest of the file."""

        def counted() -> Iterator[str]:
            for line in itertools.chain(text, self._unread, self.file):
                self._check_text(line)
                self.lines_read += 1
                yield line

        try:
            yield from csv.reader(counted(), delimiter=self.delimiter, skipinitialspace=True, strict=False)
        except csv.Error as error:
            raise InputError(f"{self.path}, line {self.lines_read}: {error}. Check its quotes.") from None

    def _ragged(self, cells: int) -> InputError:
        width = len(self.header)
        fix = (
            "Complete the row, or remove it." if cells < width else "Quote any cell that holds the separator."
        )
        return InputError(
            f"{self.path}, line {self.lines_read}: it has {cells} cells for {width} columns. {fix}"
        )


def _some_lines(file: TextIO) -> str:
    return file.read(BLOCK_CHARACTERS) + file.readline()


def _has_plain_quotes(text: str, delimiter: str) -> bool:
    """Whether quotes only enclose whole cells of one line, and no other cell starts with a space."""
    cell = f'(?:"(?:[^"\n]|"")*"|[^"\n{delimiter} ][^"\n{delimiter}]*|)'
    block = pa.array([text], pa.string(), memory_pool=MEMORY)
    return bool(pc.match_substring_regex(block, f"^(?:{cell}[\n{delimiter}])*$")[0].as_py())


def _has_a_blank_row(columns: list[NDArray[Any]]) -> bool:
    rows = np.arange(len(columns[0]))
    for column in sorted(columns, key=lambda each: each.dtype == object):
        cells = column[rows]
        rows = rows[
            mapped(cells, lambda cell: not cell.strip(), bool) if cells.dtype == object else np.isnan(cells)
        ]
    return len(rows) > 0


def _is_known(name: str) -> bool:
    return folded_key(name) in _KNOWN or bool(ruler_column(name))


def _find_header(lines: list[str], path: Path) -> tuple[int, str]:
    """The index of the first line that names the most known columns, and its delimiter."""
    known = {
        (index, delimiter): sum(_is_known(cell.strip().strip('"')) for cell in line.split(delimiter))
        for index, line in enumerate(lines)
        for delimiter in _DELIMITERS
    }
    best = max(known, key=known.__getitem__)
    if not known[best]:
        raise InputError(f"{path}, line 1: there is no header. Begin with the columns' names, such as x_mm.")
    return best
