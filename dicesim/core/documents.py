"""JSON files that say what they are and in which format, and what those of earlier releases left unsaid."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from dicesim.core.errors import InputError, quoted
from dicesim.core.version import VERSION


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
        raise InputError(f"{origin}{place}: is damaged, or is not a {kind}. Use another copy.") from None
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


# By a document's kind. These are facts about old files, so they must not follow today's defaults.
_LEFT_OUT: dict[str, dict[str, Any]] = {
    "dicesim study": {"search_games": 0, "listed_boards": [], "robust": False},
}


def upgrade(document: Mapping[str, Any]) -> dict[str, Any]:
    """A copy in the newest format. `document` has yet to be checked, but for its kind."""
    engine = "pybullet" if document.get("accuracy") else None  # at first there was no other
    return {"engine": engine, **_LEFT_OUT.get(document["kind"], {}), **document}
