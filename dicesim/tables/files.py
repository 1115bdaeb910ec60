"""Tables of throws on disk: CSV or Parquet by the file's extension, with their settings."""

from collections.abc import Iterable
from pathlib import Path

from dicesim.core.errors import InputError
from dicesim.core.files import atomic, check_file_size, check_output, read_text, write_text
from dicesim.tables import parquet_files
from dicesim.tables.cells import RawTable
from dicesim.tables.columns import Table
from dicesim.tables.csv_files import read_csv, write_csv

# The largest run that dicesim writes is about 3 GB as a CSV.
MAX_BYTES = 5_000_000_000
_MAX_SETTINGS_BYTES = 50_000_000


def settings_path(path: Path) -> Path:
    """Where a table's settings are: inside a Parquet file, or beside a CSV."""
    return path if _is_parquet(path) else path.with_name(path.name + ".json")


def check_table_output(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(
            f"{path}: cannot tell which kind of table to write. End its name in .csv or .parquet."
        )
    check_output(path, overwrite)
    check_output(settings_path(path), overwrite or not _is_foreign(settings_path(path)))


def read_table(path: Path) -> tuple[RawTable, str | None]:
    """The cells, and the text of the settings if there are any."""
    check_file_size(path, MAX_BYTES)
    raw = parquet_files.read_parquet(path) if _is_parquet(path) else read_csv(path)
    if not raw.cells or not len(raw.cells[0]):
        raise InputError(f"{path}: it has no rows. Give at least one die under the header.")
    return raw, read_settings(path)


def read_settings(path: Path) -> str | None:
    """The text of a table's settings alone."""
    if _is_parquet(path):
        return parquet_files.read_settings(path)
    return read_text(settings_path(path), _MAX_SETTINGS_BYTES) if settings_path(path).is_file() else None


def write_table(
    path: Path, tables: Iterable[Table], settings: str, scratch_folder: Path | None = None
) -> None:
    """Write the rows of `tables` as one file, holding few of them at a time."""
    with atomic(path, scratch_folder) as scratch:
        if _is_parquet(path):
            parquet_files.write_parquet(scratch, tables, settings)
        else:
            write_csv(scratch, tables)
            # Only once the rows are safely written, so that a failure leaves an older pair together.
            write_text(settings_path(path), settings)


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() == ".parquet"


def _is_foreign(settings: Path) -> bool:
    """Whether a file is something other than the settings left behind by a deleted table."""
    try:
        with settings.open("rb") as file:
            return b'"dicesim' not in file.read(100)
    except OSError:
        return True
