"""What an exported sheet carries besides its drawing, so that it imports to the board that it came from."""

from typing import Any, Literal

from pydantic import Field

from dicesim.board.embedded import EmbeddedBoard
from dicesim.core.stored import Stored
from dicesim.fabrication.records import Drawn

SHEET_FORMAT = 3


class PieceDetails(Stored):
    """What an exported piece carries, but for the multiplier, bonus and thickness in its name."""

    name: str
    zone: str | None = None
    on: str | None = None
    middle_mm: tuple[float, float] | None = None  # of its bounds, on the board; print goes where it is drawn
    page_mm: tuple[float, float, float, float] | None = None  # its bounds on the sheet, with y up
    fill: str | None = None  # as exported, by which a new colour is noticed
    rotate: float = 0  # of a ramp
    material: str | None = None
    color: str | None = None
    label: str | None = None


class SheetDetails(Stored):
    """What an exported sheet carries: the board's name, and its tables other than [[parts]].

    The pieces of a kit are not its parts, so a kit carries its `boards` whole.
    """

    format: int = SHEET_FORMAT
    name: str | None = None
    left_out: list[Literal["die", "rules"]] = Field(default_factory=list)  # tables that it cannot carry
    tables: dict[str, dict[str, Any]] = Field(default_factory=dict)
    had_images: bool = False
    mark: str = "earlier"  # by which a board file's records tell this sheet from others
    pieces: tuple[Drawn, ...] = ()  # as they were exported
    boards: tuple[EmbeddedBoard, ...] = ()
    drawn: str = ""  # a kit's digest of what it shows, by which an edit is noticed
