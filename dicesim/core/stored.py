"""The records that go into stored files, and JSON documents that say what they are and in which format."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from dicesim.core.arrays import Track
from dicesim.core.errors import InputError, printable, quoted
from dicesim.core.version import VERSION

# One of our own names, such as a hand's. It is safe to print.
Word = Annotated[str, Field(pattern=r"^[\w -]{1,40}$")]

# What earlier releases left unsaid, by a document's kind. These are facts, and must not follow our defaults.
_LEFT_OUT: dict[str, dict[str, Any]] = {
    "dicesim study": {"search_games": 0, "listed_boards": [], "robust": False},
}


class Stored(BaseModel):
    """Field names are the file's keys and carry their units, so changing one changes the format."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def from_document(cls, document: Mapping[str, Any], origin: object) -> Self:
        try:
            return cls.model_validate(document)
        except ValidationError as error:
            detail = error.errors()[0]
            place = f" at {quoted('.'.join(map(str, detail['loc'])))}" if detail["loc"] else ""
            reason = printable(detail["msg"].removeprefix("Value error, ")[:200])  # it may quote the file
            reason = reason[:1].lower() + reason[1:].rstrip(".")
            fault = f"{origin}: is damaged{place} ({reason})"
            raise InputError(f"{fault}. Restore it, or make it again.") from None


class StoredDocument(Stored):
    """A whole JSON document, which says what it is, in which format, and which release wrote it."""

    KIND: ClassVar[str]
    FORMAT: ClassVar[int] = 1  # the newest

    @classmethod
    def from_text(cls, text: str, origin: object) -> Self:
        return cls.from_document(parse_document(text, origin, cls.KIND), origin)

    @classmethod
    def from_document(cls, document: Mapping[str, Any], origin: object) -> Self:
        check_document(document, origin, cls.KIND, cls.FORMAT)
        engine = "pybullet" if document.get("accuracy") else None  # at first there was no other
        return super().from_document({"engine": engine, **_LEFT_OUT.get(cls.KIND, {}), **document}, origin)

    def document(self, indent: int | None = 2) -> str:
        header = {"kind": self.KIND, "format": self.FORMAT, "dicesim": VERSION}
        document, separators = header | self.model_dump(mode="json"), None if indent else (",", ":")
        return json.dumps(document, indent=indent, separators=separators, allow_nan=False) + "\n"


class StoredPath(Stored):
    """Each sample is the seconds since release, x y z in millimetres, and qw qx qy qz."""

    samples: list[tuple[float, float, float, float, float, float, float, float]] = Field(min_length=1)

    @model_validator(mode="after")
    def _is_a_path(self) -> Self:
        samples = np.array(self.samples)
        lengths = np.linalg.norm(samples[:, 4:], axis=1)
        if (np.diff(samples[:, 0]) < 0).any() or not np.allclose(lengths, 1, atol=0.01):
            raise ValueError("its times must rise, and its quaternions be of length 1")
        return self

    @classmethod
    def along(cls, track: Track, **others: Any) -> Self:
        columns = [track.times.round(6), (track.position * 1000).round(3), track.orientation.round(5)]
        return cls(samples=np.column_stack(columns).tolist(), **others)

    @property
    def track(self) -> Track:
        samples = np.array(self.samples)
        return Track(samples[:, 0], samples[:, 1:4] / 1000, samples[:, 4:])


def check_format(found: object, newest: int) -> None:
    """Refuse a format version that this release cannot read."""
    if type(found) is not int or found < 1:
        raise InputError(
            f"the format is {quoted(found)}, which is not a version number. Write {newest}, with no quotes."
        )
    if found > newest:
        raise InputError(f"format {found} is newer than dicesim {VERSION} can read. Upgrade dicesim.")


def parse_document(text: str, origin: object, kind: str) -> dict[str, Any]:
    """`origin` is the file to blame, and `kind` what it should be."""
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
