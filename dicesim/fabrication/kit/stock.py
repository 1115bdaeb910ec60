"""The sheets that a kit is cut from."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

from dicesim.board import Board
from dicesim.core.errors import InputError
from dicesim.core.units import MM

THINNEST, THICKEST = 0.2 * MM, 25 * MM
_USUAL, _THICKEST_GUESS = 2 * MM, 6 * MM
# Sheets differ from their own label by this much.
CLOSE_ENOUGH = 0.1 * MM


class Stock(NamedTuple):
    thickness: float
    is_the_only_card: bool  # or else a part that its layers would not make gets a sheet of its own

    @classmethod
    def of(cls, thickness: float | None, boards: Sequence[Board]) -> Self:
        """Unless it is given, it is as thick as the thinnest card of the boards."""
        if thickness is None:
            cards = (part for board in boards for part in board.parts if part.material.name == "card")
            heights = (round(part.top.height - part.base, 9) for part in cards if part.top.is_level)
            return cls(
                min((each for each in heights if THINNEST <= each <= _THICKEST_GUESS), default=_USUAL), False
            )
        if not THINNEST <= thickness <= THICKEST:
            span = f"{THINNEST / MM:g} to {THICKEST / MM:g} mm"
            raise InputError(
                f"a stock of {thickness / MM:g} mm is out of range. Give a thickness from {span}."
            )
        return cls(thickness, True)

    def layers(self, depth: float, material: str) -> tuple[int, float]:
        """How many sheets come nearest to `depth`, and the thickness of each."""
        count = max(1, math.floor(depth / self.thickness + 0.5 - 1e-6))
        if abs(count * self.thickness - depth) <= CLOSE_ENOUGH or (
            self.is_the_only_card and material == "card"
        ):
            return count, self.thickness
        return 1, round(depth, 5)
