"""Writing files that are whole or absent, and that replace nothing unasked."""

import errno
import itertools
import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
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


@contextmanager
def atomic(path: Path, scratch_folder: Path | None = None, *, overwrite: bool) -> Iterator[Path]:
    """Yield a scratch path, which becomes `path` only if the block succeeds."""
    with scratch_file(path, scratch_folder) as scratch:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        with suppress(OSError):  # a private file stays private
            shutil.copymode(path, scratch)
        with nullcontext() if overwrite else locked(path):
            check_output(path, overwrite)  # something else may have written it meanwhile
            scratch.replace(path)


@contextmanager
def locked(out: Path) -> Iterator[None]:
    """Keeps other commands away from `out`. The system lets go if the process dies, so it is never stale."""
    from filelock import FileLock, Timeout  # only a command that has a file waits for it to load

    lock = FileLock(marker := out.parent / f".{out.name}.lock", timeout=0)
    with writing(out):
        try:
            lock.acquire()
        except Timeout:
            fix = "Wait for it to finish, or choose another name."
            raise InputError(f"{out}: another dicesim command is still working on it. {fix}") from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows removes it only on release
            marker.unlink()
        lock.release()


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


def numbered_names(path: Path) -> Iterator[Path]:
    """run.csv, run-2.csv, run-3.csv and so on."""
    yield path
    yield from (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))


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
