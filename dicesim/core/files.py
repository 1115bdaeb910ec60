"""Reading files as people save them, and writing files that are whole or absent, and replace none unasked."""

import errno
import itertools
import os
import pickle
import re
import secrets
import shutil
import stat
import tomllib
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from dicesim.core.errors import InputError, is_printable, os_reason, quoted

PathLike = str | os.PathLike[str]

# Unicode, and what Excel and Notepad save on Windows in the West.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252")


def shipped(folder: str) -> Path:
    """A top-level data folder, which a wheel carries inside the package and a checkout beside it."""
    package = Path(__file__).resolve().parents[1]
    inside = package / "_data" / folder
    return inside if inside.is_dir() else package.parent / folder


def named_file(folder: Path, name: str) -> Path:
    """The path of `name`, if that is in `folder` or below once links are followed. It is not opened.

    The file that names it may be a stranger's, so it may name only those that came with it.
    """
    if not is_printable(name):
        raise InputError(f"{quoted(name)} is not a file's name. Correct it.")
    # Unlike `Path.resolve`, it lets a loop of links be, for whoever reads the file to tell of.
    if not Path(os.path.realpath(folder / name)).is_relative_to(os.path.realpath(folder)):
        raise InputError(
            f"{quoted(name)} leads outside this file's folder, and is not opened. "
            "Copy it into that folder or one below, and name the copy."
        )
    return folder / name


def check_file_size(path: Path, max_bytes: int) -> None:
    with suppress(OSError):  # whoever reads it will say so
        if path.stat().st_size > max_bytes:
            raise _too_large(path, max_bytes)


def _too_large(path: Path, max_bytes: int) -> InputError:
    return InputError(f"{path}: is over the limit of {max_bytes / 10**6:g} MB. Is it the right file?")


def read_bytes(path: Path, max_bytes: int | None = None) -> bytes:
    if max_bytes is not None:
        check_file_size(path, max_bytes)
    with reading(path), path.open("rb") as file:
        data = file.read(-1 if max_bytes is None else max_bytes + 1)
    if max_bytes is not None and len(data) > max_bytes:  # a pipe has no size to check beforehand
        raise _too_large(path, max_bytes)
    return data


def read_text(path: Path, max_bytes: int | None = None) -> str:
    return text_in(read_bytes(path, max_bytes), path)


def text_in(data: bytes, path: Path) -> str:
    """With plain newlines."""
    with suppress(UnicodeDecodeError):
        if "\0" not in (text := data.decode(encoding_of(data))):
            return text.replace("\r\n", "\n").replace("\r", "\n")
    raise not_text(path)


def encoding_of(data: bytes) -> str:
    if data.isascii():  # so most commands never wait for chardet to load
        return "utf-8"
    import chardet

    return chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)["encoding"] or "utf-8"


def not_text(path: Path) -> InputError:
    return InputError(f"{path}: is not text that can be read. Save the file as UTF-8.")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Blames `path` for any error of the operating system."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({os_reason(error)}). Check the path.") from None


def is_file(path: Path) -> bool:
    """Unlike `Path.is_file`, it is just false for a name that is too long, or in a closed folder."""
    return os.path.isfile(path)  # noqa: PTH113


def file_stamp(path: Path) -> tuple[int, ...]:
    """It changes whenever the file does, and is empty while there is no such file."""
    with suppress(OSError):
        status = path.stat()
        return status.st_mtime_ns, status.st_size, status.st_ino
    return ()


def parse_toml(text: str, origin: str) -> dict[str, Any]:
    try:
        return dict(pickle.loads(_pickled_tables(text)))
    except RecursionError:
        raise InputError(f"{origin}: its lists are nested too deeply. Is it the right file?") from None
    except ValueError as error:
        reason, _, position = str(error).partition(" (at ")
        found = re.match(r"line (\d+)", position)
        line = found[1] if found else text.rstrip().count("\n") + 1
        fix = _toml_fix(text.split("\n")[int(line) - 1], reason)
        fault = f"this is not valid TOML ({reason[:80].lower()})"
        raise InputError(f"{origin}, line {line}: {fault}. {fix}") from None


@lru_cache(maxsize=4)
def _pickled_tables(text: str) -> bytes:
    """A command reads one file several times, and each reader may change its own copy."""
    return pickle.dumps(tomllib.loads(text))


def _toml_fix(line: str, reason: str) -> str:
    if odd := re.search("[\xa0\u201c\u201d]", line):  # from a word processor
        return f"It has a {unicodedata.name(odd[0]).lower()}. Type a plain one."
    if line.lstrip().startswith(("<?xml", "<svg")):
        return "It is a drawing. Make a board from it with `dicesim board import`."
    if reason.endswith(" twice"):
        return "That table is already above. Join the two."
    if spaced := re.match(r"\s*((?:\w+\.)*)([\w-]{1,40}(?: [\w-]{1,40}){1,5})\s*=", line):
        return f'Put a name with spaces in quotes: {spaced[1]}"{spaced[2]}".'
    if re.match(r"[^#\"']*\d ?%", line):
        return "Write a share from 0 to 1, such as 0.06 for 6%."
    return "Put text and arithmetic in quotes, close each bracket, and set each key once."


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
def locked(out: Path, refusal: str = "") -> Iterator[None]:
    """Keeps other commands away from `out`. The system lets go if the process dies, so it is never stale."""
    from filelock import FileLock, Timeout  # only a command that has a file waits for it to load

    lock = FileLock(marker := out.parent / f".{out.name}.lock", timeout=0)
    with writing(out):
        try:
            lock.acquire()
        except Timeout:
            fix = "Wait for it to finish, or choose another name."
            raise InputError(
                refusal or f"{out}: another dicesim command is still working on it. {fix}"
            ) from None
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
