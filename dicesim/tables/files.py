"""Tables on disk: CSV or Parquet by the file's extension, with their settings."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from dicesim.core.errors import InputError
from dicesim.core.files import is_file, read_text
from dicesim.core.output_files import atomic, check_output
from dicesim.tables.columns import Table
from dicesim.tables.digests import DIGESTS_KEY, Digester

_MAX_SETTINGS_BYTES = 50_000_000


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
