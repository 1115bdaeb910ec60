"""Tables as Parquet, with their settings in the file's metadata."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from dicesim.core.errors import InputError
from dicesim.core.files import reading
from dicesim.tables.cells import MEMORY, RawBlock, to_arrow
from dicesim.tables.columns import LAUNCH, POSE, Table, joined, row_count
from dicesim.tables.places import RowPlaces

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


def read_settings(path: Path) -> str | None:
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
    with path.open("wb") as file, pq.ParquetWriter(file, schema, memory_pool=MEMORY, **options) as writer:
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
