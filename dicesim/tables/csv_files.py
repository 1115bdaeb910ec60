"""Tables as CSV. We write the plain kind, and read what spreadsheets make of it."""

import csv
import io
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dicesim.core.errors import InputError, folded_key
from dicesim.core.files import read_text
from dicesim.tables.cells import RawTable
from dicesim.tables.columns import GAME_TYPES, TYPES, Table, row_count, rows_of

_DELIMITERS = ",;\t|"
# A title and notes may stand above the header.
_HEADER_WITHIN = 50
_KNOWN = {*TYPES, *GAME_TYPES}
_BLOCK = 10_000
# A spreadsheet would run a name that starts like a formula, so such a name is written after an apostrophe.
_FORMULA, _ESCAPED = re.compile(r"^['\s]*[-=+@]"), re.compile(r"^'(?=['\s]*[-=+@])")


def read_csv(path: Path) -> RawTable:
    stream = io.StringIO(read_text(path))
    skipped, delimiter = _find_header([stream.readline()[:10_000] for _ in range(_HEADER_WITHIN)], path)
    stream.seek(0)
    for _ in range(skipped):
        stream.readline()
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True, strict=False)
    rows, lines = [], []
    try:
        header = [name.strip() for name in next(reader)]
        while not header[-1]:  # a trailing delimiter
            header.pop()
        for row in reader:
            line = skipped + reader.line_num
            if not any(cell.strip() for cell in row) or (row[0].startswith("#") and len(row) < len(header)):
                continue
            if (short := len(row) < len(header)) or any(cell.strip() for cell in row[len(header) :]):
                fix = (
                    "Complete the row, or remove it." if short else "Quote any cell that holds the separator."
                )
                raise InputError(
                    f"{path}, line {line}: it has {len(row)} cells for {len(header)} columns. {fix}"
                )
            rows.append(row[: len(header)])
            lines.append(line)
    except csv.Error as error:
        raise InputError(f"{path}, line {skipped + reader.line_num}: {error}. Check its quotes.") from None

    columns = np.array(rows, dtype=object).reshape(-1, len(header)).T
    for index, name in enumerate(header):
        if TYPES.get(folded_key(name)) is str:
            columns[index] = [_ESCAPED.sub("", text) for text in columns[index]]
    kept = [index for index, name in enumerate(header) if name or any(columns[index])]
    return RawTable(path, [header[i] or f"column {i + 1}" for i in kept], [columns[i] for i in kept], lines)


def _find_header(lines: list[str], path: Path) -> tuple[int, str]:
    """The index of the first line that names the most known columns, and its delimiter."""
    known = {
        (index, delimiter): sum(
            folded_key(cell.strip().strip('"')) in _KNOWN for cell in line.split(delimiter)
        )
        for index, line in enumerate(lines)
        for delimiter in _DELIMITERS
    }
    best = max(known, key=known.__getitem__)
    if not known[best]:
        raise InputError(f"{path}, line 1: there is no header. Begin with the columns' names, such as x_mm.")
    return best


def write_csv(path: Path, tables: Iterable[Table]) -> None:
    """The rows of each table in turn, under the header of the first."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        for number, table in enumerate(tables):
            if not number:
                writer.writerow(table)
            for start in range(0, row_count(table), _BLOCK):
                block = rows_of(table, slice(start, start + _BLOCK))
                writer.writerows(zip(*map(_cells, block, block.values()), strict=True))


def _cells(name: str, column: NDArray[Any]) -> list[Any]:
    if TYPES.get(name) is str:
        return [_FORMULA.sub(r"'\g<0>", text) for text in column]
    if column.dtype == bool:
        column = np.where(column, "true", "false")
    elif column.dtype.kind == "f":
        column = np.where(np.isnan(column), "", column.astype(object))
    cells: list[Any] = column.tolist()
    return cells
