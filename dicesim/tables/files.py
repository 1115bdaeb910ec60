"""Tables on disk: CSV or Parquet by the file's extension, with their settings."""

import json
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from dicesim.core.errors import InputError
from dicesim.core.files import is_file, read_text
from dicesim.core.output_files import (
    NameTakenError,
    check_output,
    flush_to_disk,
    move,
    numbered_names,
    scratch_file,
    write_text,
)
from dicesim.tables.columns import Table
from dicesim.tables.fingerprints import FINGERPRINT_KEY, Fingerprinter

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
    from dicesim.tables.csv_writing import write_csv
    from dicesim.tables.parquet_files import write_parquet

    fingerprinter = Fingerprinter(types)

    def rows() -> Iterator[Table]:
        for table in tables:
            fingerprinter.add(table)
            yield table

    def fingerprinted() -> str:
        document = json.loads(settings())
        fingerprint = fingerprinter.fingerprint(document).model_dump()
        return json.dumps(document | {FINGERPRINT_KEY: fingerprint}, indent=2) + "\n"

    with scratch_file(path, scratch_folder) as scratch:
        write_parquet(scratch, rows(), fingerprinted) if is_parquet(path) else write_csv(scratch, rows())
        flush_to_disk(scratch)
        name = next(name for name in numbered_names(path) if overwrite or _is_free(name))
        if is_parquet(path):
            move(scratch, name, overwrite)
        else:
            _move_csv(scratch, name, fingerprinted(), overwrite)
    if name != path:
        raise NameTakenError(path, name)


def _move_csv(scratch: Path, path: Path, settings: str, overwrite: bool) -> None:
    """The settings go first, as they are small enough to put back if the rows cannot follow."""
    beside = settings_path(path)
    with scratch_file(path) as backup:
        with suppress(FileNotFoundError):
            shutil.copyfile(beside, backup)
        write_text(beside, settings, overwrite=True)
        try:
            move(scratch, path, overwrite)
        except BaseException:
            backup.replace(beside) if backup.exists() else beside.unlink()
            raise


def _is_free(path: Path) -> bool:
    beside = settings_path(path)
    return not path.exists() and not (beside.exists() and _is_foreign(beside))


def _is_foreign(settings: Path) -> bool:
    """Whether a file is something other than the settings left behind by a deleted table."""
    try:
        with settings.open("rb") as file:
            return b'"dicesim' not in file.read(100)
    except OSError:
        return True
