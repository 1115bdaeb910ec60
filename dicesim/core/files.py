"""Reading text as people save it."""

import codecs
import io
import os
import re
import tomllib
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from dicesim.core.errors import InputError, os_reason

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


def file_stamp(path: Path) -> tuple[int, ...]:
    """It changes whenever the file does, and is empty while there is no such file."""
    with suppress(OSError):
        status = path.stat()
        return status.st_mtime_ns, status.st_size, status.st_ino
    return ()


def parse_toml(text: str, origin: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError(f"{origin}: its lists are nested too deeply. Is it the right file?") from None
    except ValueError as error:
        reason, _, position = str(error).partition(" (at ")
        found = re.match(r"line (\d+)", position)
        line = found[1] if found else text.rstrip().count("\n") + 1
        fix = _toml_fix(text.split("\n")[int(line) - 1], reason)
        raise InputError(
            f"{origin}, line {line}: this is not valid TOML ({reason[:80].lower()}). {fix}"
        ) from None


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
