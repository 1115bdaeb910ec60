"""Tables of throws on disk: CSV or Parquet by the file's extension, with their settings."""

from pathlib import Path

from dicesim.core.errors import InputError
from dicesim.core.files import atomic, check_output, read_text
from dicesim.exchange.cells import Sheet
from dicesim.exchange.columns import Table
from dicesim.exchange.csv_files import read_csv, write_csv

_METADATA_KEY = b"dicesim"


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


def read_table(path: Path) -> tuple[Sheet, str | None]:
    """The cells, and the text of the settings if there are any."""
    if _is_parquet(path):
        sheet, settings = _read_parquet(path)
    else:
        sheet = read_csv(path)
        settings = read_text(settings_path(path)) if settings_path(path).is_file() else None
    if not sheet.cells or not len(sheet.cells[0]):
        raise InputError(f"{path}: it has no rows. Give at least one die under the header.")
    return sheet, settings


def write_table(path: Path, table: Table, settings: str) -> None:
    with atomic(path) as scratch:
        if _is_parquet(path):
            import pyarrow as pa
            import pyarrow.parquet as pq

            pq.write_table(pa.table(table, metadata={_METADATA_KEY: settings}), scratch)
        else:
            write_csv(scratch, table)
            # Only once the rows are safely written, so that a failure leaves an older pair together.
            with atomic(settings_path(path)) as beside:
                beside.write_text(settings, encoding="utf-8", newline="\n")


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() == ".parquet"


def _is_foreign(settings: Path) -> bool:
    """Whether a file is something other than the settings left behind by a deleted table."""
    try:
        with settings.open("rb") as file:
            return b'"dicesim' not in file.read(100)
    except OSError:
        return True


def _read_parquet(path: Path) -> tuple[Sheet, str | None]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    if not path.is_file():
        raise InputError(f"{path}: there is no such file. Check the path.")
    try:
        with pq.ParquetFile(path) as file:
            table = file.read()
        cells = [column.to_numpy() for column in table.columns]
        settings = (table.schema.metadata or {}).get(_METADATA_KEY)
        return Sheet(path, table.column_names, cells), settings and settings.decode()
    except (pa.ArrowException, OSError, ValueError):
        raise InputError(
            f"{path}: is damaged, or is not a Parquet file. Restore it, or make it again."
        ) from None
