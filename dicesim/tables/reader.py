"""Reading a table a block of rows at a time, so that one of any length fits in memory."""

import warnings
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from dicesim.core.errors import DicesimWarning, InputError, closest, folded_key, quoted
from dicesim.core.files import check_file_size
from dicesim.tables.cells import CellParser, RawBlock
from dicesim.tables.columns import TYPES, GrowingTable, Table, row_count
from dicesim.tables.files import is_parquet
from dicesim.tables.places import RowPlaces

# The largest run that dicesim writes is about 3 GB as a CSV.
MAX_BYTES = 5_000_000_000

Block = tuple[RowPlaces, Table]


def read_blocks(
    source: Path | Table,
    required: Collection[str],
    dropped: Collection[str] = (),
    types: Mapping[str, type] = TYPES,
) -> Iterator[Block]:
    """Columns named in `types` are parsed, those `dropped` are left out, and others stay as they are."""
    parser, names = CellParser(types, required), None
    for block in raw_blocks(source, parser):
        names = names or _column_names(block, types, required)
        raw = {name: cells for name, cells in zip(names, block.cells, strict=True) if name not in dropped}
        yield block.places, parser.parsed(raw, block.places)
    if names is None:
        raise InputError(f"{source}: it has no rows. Give at least one under the header.")


def whole(blocks: Iterator[Block]) -> Block:
    rows, numbers = GrowingTable(), []
    for places, table in blocks:
        rows.add(table)
        numbers.append(places.numbers)
    return replace(places, numbers=np.concatenate(numbers)), rows.columns


def read_header(path: Path) -> list[str]:
    return next((block.header for block in raw_blocks(path, CellParser({}, ()))), [])


def raw_blocks(
    source: Path | Table, parser: CellParser, keeps_blank_rows: bool = False
) -> Iterator[RawBlock]:
    # Only a command that reads a file waits for pyarrow to load.
    if not isinstance(source, Path):
        places = RowPlaces(Path("the run"), "row", np.arange(row_count(source)) + 1)
        yield RawBlock(list(source), list(source.values()), places)
        return
    check_file_size(source, MAX_BYTES)
    if is_parquet(source):
        from dicesim.tables.parquet_files import read_parquet

        yield from read_parquet(source)
    else:
        from dicesim.tables.csv_reading import read_csv

        yield from read_csv(source, parser, keeps_blank_rows)


def _column_names(block: RawBlock, types: Mapping[str, type], required: Collection[str]) -> list[str]:
    """Known columns get our own spelling."""
    path, names = block.places.path, []
    for typed in block.header:
        if (name := folded_key(typed) if folded_key(typed) in types else typed) in names:
            raise InputError(f"{path}: two columns are named {quoted(name)}. Remove or rename one.")
        names.append(name)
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
    return names
