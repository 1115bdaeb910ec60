"""Reading text as people save it, and writing files that are whole or absent."""

import codecs
import errno
import io
import itertools
import json
import os
import re
import secrets
import stat
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from dicesim.core.errors import InputError, os_reason, quoted
from dicesim.core.version import VERSION

PathLike = str | os.PathLike[str]

# UTF-32 comes first, as its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def shipped(folder: str) -> Path:
    """A top-level data folder, which a wheel carries inside the package and a checkout beside it."""
    package = Path(__file__).resolve().parents[1]
    inside = package / "_data" / folder
    return inside if inside.is_dir() else package.parent / folder


def check_file_size(path: Path, max_bytes: int) -> None:
    with suppress(OSError):  # whoever reads it will say so
        if path.stat().st_size > max_bytes:
            raise _too_large(path, max_bytes)


def _too_large(path: Path, max_bytes: int) -> InputError:
    return InputError(f"{path}: is over the limit of {max_bytes / 10**6:g} MB. Is it the right file?")


def read_text(path: Path, max_bytes: int | None = None) -> str:
    """The text of a UTF-8 file, or of any Unicode file with a byte-order mark, with plain newlines."""
    if max_bytes is not None:
        check_file_size(path, max_bytes)
    with reading(path), path.open("rb") as file:
        data = file.read(-1 if max_bytes is None else max_bytes + 1)
    if max_bytes is not None and len(data) > max_bytes:  # a pipe has no size to check beforehand
        raise _too_large(path, max_bytes)
    try:
        text = data.decode(_encoding(data))
    except UnicodeDecodeError as error:
        raise not_text(path, data.count(b"\n", 0, error.start) + 1) from None
    if "\0" in text:
        raise not_text(path)
    return text.replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Like `read_text`, for a file that is too large to hold. What is not text reads as lone surrogates."""
    with reading(path), path.open("rb") as file:
        try:
            with io.TextIOWrapper(file, _encoding(file.peek(4)), "surrogateescape") as text:
                yield text
        except UnicodeDecodeError:
            raise not_text(path) from None


def _encoding(start: bytes) -> str:
    return next((name for mark, name in _MARKS if start.startswith(mark)), "utf-8-sig")


def not_text(path: Path, line: int | None = None) -> InputError:
    place = f"{path}, line {line}" if line else path
    return InputError(f"{place}: is not UTF-8 text. Save the file as UTF-8.")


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


def parse_toml(text: str, origin: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError(f"{origin}: its lists are nested too deeply. Is it the right file?") from None
    except ValueError as error:
        reason, _, position = str(error).partition(" (at ")
        found = re.match(r"line (\d+)", position)
        line = found[1] if found else text.rstrip().count("\n") + 1
        fix = "Put text and arithmetic in quotes, close each bracket, and set each key once."
        if odd := re.search("[\xa0\u201c\u201d]", text.split("\n")[int(line) - 1]):  # from a word processor
            fix = f"It has a {unicodedata.name(odd[0]).lower()}. Type a plain one."
        raise InputError(
            f"{origin}, line {line}: this is not valid TOML ({reason[:80].lower()}). {fix}"
        ) from None


def check_output(path: Path, overwrite: bool) -> None:
    """Refuse a path that cannot or should not be written, before any work is spent on it."""
    with writing(path):
        with suppress(FileNotFoundError, NotADirectoryError):
            if stat.S_ISDIR(path.stat().st_mode):
                raise InputError(f"{path}: is a folder. Give the name of a file.")
            if not overwrite:
                fix = "Choose another name, or replace it with --force (overwrite=True)."
                raise InputError(f"{path}: already exists. {fix}")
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


@contextmanager
def atomic(path: Path, scratch_folder: Path | None = None, *, overwrite: bool = True) -> Iterator[Path]:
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


def check_format(found: object, newest: int) -> None:
    """Refuse a format version that this release cannot read."""
    if type(found) is not int or found < 1:
        raise InputError(
            f"the format is {quoted(found)}, which is not a version number. Write {newest}, with no quotes."
        )
    if found > newest:
        raise InputError(f"format {found} is newer than dicesim {VERSION} can read. Upgrade dicesim.")


def dump_document(kind: str, version: int, body: Mapping[str, Any], indent: int | None = None) -> str:
    """JSON that says what it is, in which format, and which release wrote it."""
    document = {"kind": kind, "format": version, "dicesim": VERSION, **body}
    separators = None if indent else (",", ":")
    return json.dumps(document, indent=indent, separators=separators, allow_nan=False) + "\n"


def parse_document(text: str, origin: object, kind: str) -> dict[str, Any]:
    """The inverse of `dump_document`. `origin` is the file to blame, and `kind` what it should be."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        place = f", line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(f"{origin}{place}: is damaged, or is not a {kind}. Check the path.") from None
    return document if isinstance(document, dict) else {}


def check_document(document: Mapping[str, Any], origin: object, kind: str, newest: int) -> None:
    if document.get("kind") != kind:
        raise InputError(f"{origin}: is not a {kind}. Check the path.")
    try:
        check_format(document.get("format"), newest)
    except InputError as error:
        raise InputError(f"{origin}: {error}") from None


def kind_of(text: str | None) -> str:
    """What a document says it is, if anything."""
    with suppress(InputError):
        return str(parse_document(text or "", "", "").get("kind", ""))
    return ""


def write_text(path: Path, text: str, *, overwrite: bool = True) -> None:
    with atomic(path, overwrite=overwrite) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")
