"""The base of every record that goes into a stored file."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from dicesim.core.arrays import Track
from dicesim.core.documents import check_document, dump_document, parse_document, upgrade
from dicesim.core.errors import InputError, printable, quoted

# One of our own names, such as a hand's. It is safe to print.
Word = Annotated[str, Field(pattern=r"^[\w -]{1,40}$")]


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
            raise InputError(
                f"{origin}: is damaged{place} ({reason}). Restore it, or make it again."
            ) from None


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
        return super().from_document(upgrade(document), origin)

    def document(self, indent: int | None = 2) -> str:
        return dump_document(self.KIND, self.FORMAT, self.model_dump(mode="json"), indent)


class StoredPath(Stored):
    """Each sample is the seconds since release, x y z in millimetres, and qw qx qy qz."""

    samples: Annotated[
        list[tuple[float, float, float, float, float, float, float, float]], Field(min_length=1)
    ]

    @model_validator(mode="after")
    def _is_a_path(self) -> Self:
        samples = np.array(self.samples)
        if (np.diff(samples[:, 0]) < 0).any() or not np.allclose(
            np.linalg.norm(samples[:, 4:], axis=1), 1, atol=0.01
        ):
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
