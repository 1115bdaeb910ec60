"""The base of every record that goes into a stored file."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from dicesim.core.errors import InputError, quoted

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
            reason = detail["msg"].removeprefix("Value error, ")[:100].lower()
            raise InputError(
                f"{origin}: is damaged{place} ({reason}). Restore it, or make it again."
            ) from None
