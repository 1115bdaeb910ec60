"""A shape on the board, as a drawing has it or as a board file does, in a form in which the two compare."""

import zlib
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import shapely

from dicesim.board import Part
from dicesim.board.outlines import tidy
from dicesim.board.parts import Outline
from dicesim.board.toml.writing import shape_keys
from dicesim.board.toml.written_part import middle_of
from dicesim.core.units import MM
from dicesim.fabrication.imported_pictures import Picture
from dicesim.fabrication.pieces import Piece
from dicesim.fabrication.records import Drawn
from dicesim.fabrication.sheet_details import PieceDetails


@dataclass(frozen=True, eq=False)
class Shape:
    """On the board, in metres."""

    record: Drawn
    outline: Outline
    card: Outline | None = None  # what it is cut off by, if it is print on a sheet
    part: Part | None = None  # that it comes from, if it is the file's
    details: PieceDetails | None = None  # if it is an exported piece, or a copy of one
    has_a_place: bool = True  # a shape on a sheet has none, unless it is an exported piece or is on one
    picture: Picture | None = None
    by_expression: Container[str] = ()  # the traits that the file gives so, which no import does

    @classmethod
    def of(
        cls, outline: Outline, traits: Mapping[str, Any], card: Outline | None = None, **more: Any
    ) -> Self:
        showing = _within(outline, card)
        middle, corners = middle_of(showing), shapely.get_coordinates(showing)
        lean = np.subtract(showing.boundary.centroid.coords[0], middle)
        measures = np.array([*np.ptp(corners, axis=0), showing.length / 4, *lean])
        # Round numbers of micrometres are common, so they must not lie where the digest changes.
        exact = np.unique(np.floor((corners - middle) / MM * 1000 + 0.137).astype("<i8"), axis=0)
        geometry = {
            "middle": (np.round(middle / MM, 3) + 0.0).tolist(),
            "measures": (np.round(measures / MM, 2) + 0.0).tolist(),
            "outline": digest(exact.tobytes()),
            "thickness": np.round(np.divide(traits["thickness"], MM), 6).tolist(),
        }
        return cls(Drawn(**{**traits, **geometry}), outline, card, **more)

    @property
    def showing(self) -> Outline:
        return _within(self.outline, self.card)

    def on_its_card(self, outline: Outline) -> Outline:
        return _within(outline, self.card)

    @property
    def entry(self) -> int:
        assert self.part
        return self.part.entry

    @property
    def level(self) -> float:
        assert self.part
        return round(self.part.base, 9)

    @property
    def is_printed(self) -> bool:
        return not any(self.record.thickness)

    def new_keys(self, name: str) -> dict[str, Any]:
        """Of a part that is made from it, in millimetres."""
        record, details = self.record, self.details
        near, far = record.thickness
        zone = details.zone if details and details.zone and record.family == details.name else record.family
        is_only_a_bonus = record.bonus and not record.multiplier
        return {
            "name": name,
            **shape_keys(self.outline, details.rotate if details else 0),
            "on": record.on,
            "thickness": near if near == far else [near, far],
            "multiplier": None if is_only_a_bonus else record.multiplier,
            "bonus": record.bonus or None,
            "zone": zone if record.multiplier is not None and zone != name else None,
            "material": record.material,
            "color": record.color,
            "label": details and details.label,
        }


def _within(outline: Outline, card: Outline | None) -> Outline:
    return outline if card is None or card.covers(outline) else tidy(outline & card) or outline


def digest(data: bytes) -> str:
    return f"{zlib.crc32(data):08x}"


def named_material(part: Part) -> str | None:
    is_named = part.has_own_material if part.printed else part.material.name != "card"
    return part.material.name if is_named else None


def shape_of_part(part: Part, outline: Outline, card: Outline | None = None, **traits: Any) -> Shape:
    own = {"multiplier": part.multiplier, "bonus": part.bonus, "color": part.color}
    return Shape.of(outline, own | {"material": named_material(part)} | traits, card, part=part)


def shapes_of_pieces(pieces: Sequence[Piece]) -> list[Shape]:
    """What a sheet has of them."""
    return [
        shape_of_part(
            piece.part,
            piece.outline,
            None if piece.is_cut else piece.card.outline,
            name=piece.name,
            piece=piece.name,
            rank=rank,
            on=piece.on and piece.on.name,
            thickness=piece.thickness,
        )
        for rank, piece in enumerate(pieces)
    ]
