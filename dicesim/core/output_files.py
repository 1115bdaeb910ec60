"""Writing files that are whole or absent, and that replace nothing unasked."""

import errno
import itertools
import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dicesim.core.errors import InputError, os_reason


def check_output(path: Path, overwrite: bool, or_else: str = "replace it with `overwrite=True`") -> None:
    """Refuse a path that cannot or should not be written, before any work is spent on it.

    `or_else` is what the user can do, besides choosing another name, if the file exists.
    """
    with writing(path):
        with suppress(FileNotFoundError, NotADirectoryError):
            if stat.S_ISDIR(path.stat().st_mode):
                raise InputError(f"{path}: is a folder. Give the name of a file.")
            if not overwrite:
                raise InputError(f"{path}: already exists. Choose another name, or {or_else}.")
        if not path.parent.is_dir():
            raise InputError(f"{path}: there is no folder {path.parent}. Create it first.")
        if not os.access(path.parent, os.W_OK):
            raise InputError(f"{path}: its folder is read-only. Choose another place.")


class NameTakenError(InputError):
    """A result is safe, but under another name than was asked for."""

    def __init__(self, path: Path, instead: Path) -> None:
        super().__init__(
            f"{path}: was written by something else while this command ran, and is left as it is. "
            f"This command's result is in {instead}."
        )
        self.instead = instead


@contextmanager
def atomic(path: Path, scratch_folder: Path | None = None, *, overwrite: bool) -> Iterator[Path]:
    """Yield a scratch path, which becomes `path` only if the block succeeds."""
    with scratch_file(path, scratch_folder) as scratch:
        yield scratch
        flush_to_disk(scratch)
        for name in numbered_names(path):
            with suppress(FileExistsError):
                move(scratch, name, overwrite)
                break
    if name != path:
        raise NameTakenError(path, name)


@contextmanager
def scratch_file(path: Path, folder: Path | None = None) -> Iterator[Path]:
    """A new name, beside `path` or in `folder`. Whatever has that name afterwards is removed."""
    scratch = (folder or path.parent) / f".{secrets.token_hex(6)}.partial"
    try:
        with writing(path):
            yield scratch
    finally:
        with suppress(OSError):
            scratch.unlink()


def flush_to_disk(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def numbered_names(path: Path) -> Iterator[Path]:
    """run.csv, run-2.csv, run-3.csv and so on."""
    yield path
    yield from (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))


def move(scratch: Path, path: Path, overwrite: bool) -> None:
    """Raises FileExistsError rather than replace a file unasked."""
    if not overwrite:
        with suppress(OSError):  # a link cannot lose a race, but not every file system has them
            return path.hardlink_to(scratch)
        if path.exists():
            raise FileExistsError(path)
    scratch.replace(path)
    return None


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Blames `path` for any error of the operating system."""
    try:
        yield
    except OSError as error:
        raise unwritable(path, error) from None


def unwritable(path: Path, error: OSError) -> InputError:
    fixes = {
        errno.ENAMETOOLONG: "Give it a shorter name.",
        errno.EACCES: "Check the folder, and close any program that has the file open.",
    }
    fix = fixes.get(error.errno or 0, "Check the folder and the disk.")
    return InputError(f"{path}: cannot be written ({os_reason(error)}). {fix}")


def write_text(path: Path, text: str, *, overwrite: bool) -> None:
    with atomic(path, overwrite=overwrite) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")
