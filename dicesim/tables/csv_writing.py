"""Writing the plain kind of CSV: commas, decimal points, and quotes only where they are needed."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dicesim.tables.arrow_columns import MEMORY
from dicesim.tables.columns import TYPES, Table, mapped, row_count, rows_of

_BLOCK = 10_000
# A spreadsheet would run a name that starts like a formula, so such a name is written after an apostrophe.
_FORMULA, _ESCAPED = re.compile(r"^['\s]*[-=+@]"), re.compile(r"^'(?=['\s]*[-=+@])")
_NEEDS_QUOTES = re.compile(r'[,"\r\n]|^ ')


def write_csv(path: Path, tables: Iterable[Table]) -> None:
    """The rows of each table in turn, under the header of the first."""
    # pyarrow's own writer would put every word in quotes, and write 2.0 as if it were a count.
    with path.open("wb") as file:
        for number, table in enumerate(tables):
            if not number:
                file.write(f"{','.join(map(_cell, table))}\n".encode())
            for start in range(0, row_count(table), _BLOCK):
                block = rows_of(table, slice(start, start + _BLOCK))
                cells = map(_cells, block, block.values())
                rows = pc.binary_join_element_wise(*cells, ",", null_handling="replace", memory_pool=MEMORY)
                file.write("\n".join([*rows.to_pylist(), ""]).encode())


def unescaped(name: str) -> str:
    return _ESCAPED.sub("", name)


def _cells(name: str, column: NDArray[Any]) -> Any:
    """A pyarrow array of text."""
    if column.dtype.kind in "biu" or column.dtype == float:
        numbers = pa.array(column, from_pandas=True, memory_pool=MEMORY)  # NaN becomes a blank
        texts = pc.cast(numbers, pa.string(), memory_pool=MEMORY)
        if (
            column.dtype == float
            and (is_whole := (column == np.floor(column)) & (np.abs(column) < 1e10)).any()
        ):
            ends = pa.array(is_whole, memory_pool=MEMORY)
            ends = pc.if_else(ends, ".0", "", memory_pool=MEMORY)
            texts = pc.binary_join_element_wise(texts, ends, "", memory_pool=MEMORY)
        return texts
    if TYPES.get(name) is str:
        texts = mapped(column, lambda text: _cell(_FORMULA.sub(r"'\g<0>", text)))
    else:
        texts = mapped(column, _cell) if name in TYPES else list(map(_cell, column.tolist()))
    return pa.array(texts, pa.string(), memory_pool=MEMORY)


def _cell(value: object) -> str:
    is_blank = value is None or (isinstance(value, float) and np.isnan(value))
    text = "" if is_blank else str(value)
    return '"{}"'.format(text.replace('"', '""')) if _NEEDS_QUOTES.search(text) else text
