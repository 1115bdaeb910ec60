"""Tables as Parquet, with their settings in the file's metadata."""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dicesim.core.errors import InputError
from dicesim.tables.cells import RawTable
from dicesim.tables.columns import LAUNCH, POSE, Table, joined, row_count

_METADATA_KEY = b"dicesim"
# Small groups of rows compress badly, and large ones are held whole in memory.
_GROUP_ROWS = 10_000


def read_parquet(path: Path) -> RawTable:
    with _opened(path) as file:
        table = file.read(use_threads=False)
        return RawTable(path, table.column_names, [column.to_numpy() for column in table.columns])


def read_settings(path: Path) -> str | None:
    with _opened(path) as file:
        settings: bytes | None = (file.schema_arrow.metadata or {}).get(_METADATA_KEY)
        return settings.decode() if settings else None


def write_parquet(path: Path, tables: Iterable[Table], settings: str = "") -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    groups = (pa.table(group, metadata={_METADATA_KEY: settings}) for group in _grouped(tables))
    first = next(groups)
    # Poses never repeat, and looking for repeats among them is most of the cost of writing.
    repeating = [name for name in first.column_names if name not in (*LAUNCH[3:], *POSE)]
    options = {"write_page_checksum": True, "use_dictionary": repeating}
    with path.open("wb") as file, pq.ParquetWriter(file, first.schema, **options) as writer:
        for group in itertools.chain([first], groups):
            writer.write_table(group)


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
    import pyarrow as pa
    import pyarrow.parquet as pq

    if not path.is_file():
        raise InputError(f"{path}: there is no such file. Check the path.")
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            yield file
    except (pa.ArrowException, OSError, ValueError):
        raise InputError(
            f"{path}: is damaged, or is not a Parquet file. Restore it, or make it again."
        ) from None
