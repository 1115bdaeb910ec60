"""Reading text as people save it, and writing files that are whole or absent."""

import codecs
import json
import os
import re
import secrets
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from dicesim.core.errors import InputError, quoted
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
    try:
        with path.open("rb") as file:
            data = file.read(-1 if max_bytes is None else max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None
    if max_bytes is not None and len(data) > max_bytes:  # a pipe has no size to check beforehand
        raise _too_large(path, max_bytes)
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8-sig")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: is not UTF-8 text. Save the file as UTF-8.") from None
    if "\0" in text:
        raise InputError(f"{path}: is not UTF-8 text. Save the file as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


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
    if path.is_dir():
        raise InputError(f"{path}: is a folder. Give the name of a file.")
    if path.exists() and not overwrite:
        raise InputError(
            f"{path}: already exists. Choose another name, or replace it with --force (overwrite=True)."
        )
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}. Create it first.")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"{path}: its folder is read-only. Choose another place.")


@contextmanager
def atomic(path: Path, scratch_folder: Path | None = None) -> Iterator[Path]:
    """Yield a scratch path, which replaces `path` only if the block succeeds."""
    scratch = (scratch_folder or path.parent) / f".{secrets.token_hex(6)}.partial"
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(path)
    except OSError as error:
        raise unwritable(path, error) from None
    finally:
        scratch.unlink(missing_ok=True)


def unwritable(path: Path, error: OSError) -> InputError:
    reason = os.strerror(error.errno) if error.errno else error
    return InputError(f"{path}: cannot be written ({reason}). Check the folder and the disk.")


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


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")
