"""One flat shape to cut: the stock that it comes from, what is printed on it, and its place on its board."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Self

import numpy as np
import shapely

from dicesim.core.arrays import Floats
from dicesim.core.errors import InputError
from dicesim.core.units import MM
from dicesim.fabrication.pieces import Piece
from dicesim.fabrication.svg.transforms import apply_to_area
from dicesim.model import Board
from dicesim.model.outlines import tidy
from dicesim.model.parts import Outline

THINNEST, THICKEST = 0.2 * MM, 25 * MM
_USUAL, _THICKEST_GUESS = 2 * MM, 6 * MM
# Sheets differ from their own label by this much.
CLOSE_ENOUGH = 0.1 * MM

# Outlines that differ by less than this are the same.
_GRID = 0.02 * MM

# A dowel is sawn to length and a mesh is 3D-printed, so they are on no sheet.
# Print is paper, or a thin patch of another material.
Form = Literal["layer", "wall", "slope", "prop", "dowel", "mesh", "print"]
PAPER = "paper"


class Stock(NamedTuple):
    thickness: float
    is_the_only_card: bool  # or else a part that its layers would not make gets a sheet of its own

    @classmethod
    def of(cls, thickness: float | None, boards: Sequence[Board]) -> Self:
        """Unless it is given, it is as thick as the thinnest card of the boards."""
        if thickness is None:
            cards = (part for board in boards for part in board.parts if part.material.name == "card")
            heights = (round(part.top.height - part.base, 9) for part in cards if part.is_level)
            sheets = (each for each in heights if THINNEST <= each <= _THICKEST_GUESS)
            return cls(min(sheets, default=_USUAL), False)
        if not THINNEST <= thickness <= THICKEST:
            fix = f"Give a thickness from {THINNEST / MM:g} to {THICKEST / MM:g} mm."
            raise InputError(f"a stock of {thickness / MM:g} mm is out of range. {fix}")
        return cls(thickness, True)

    def layers(self, depth: float, material: str) -> tuple[int, float]:
        """How many sheets come nearest to `depth`, and the thickness of each."""
        count = max(1, math.floor(depth / self.thickness + 0.5 - 1e-6))
        is_close = abs(count * self.thickness - depth) <= CLOSE_ENOUGH
        if is_close or (self.is_the_only_card and material == "card"):
            return count, self.thickness
        return 1, round(depth, 5)


class Place(NamedTuple):
    """Where something goes."""

    outline: shapely.Polygon
    of: Piece


@dataclass(frozen=True, eq=False)
class Face:
    """All that it holds is in the board's x and y."""

    painted: Sequence[Piece]  # from the bottom up
    to_shape: Floats = field(default_factory=lambda: np.eye(3))
    covered: Sequence[Place] = ()  # by the pieces that go on it
    lines: Sequence[shapely.LineString] = ()  # to line it up by

    def moved(self, matrix: Floats) -> "Face":
        return replace(self, to_shape=matrix @ self.to_shape)

    @property
    def look(self) -> Hashable:
        """The same for two faces that differ only in the place of their captions."""

        def of(piece: Piece) -> Hashable:
            picture = piece.artwork and (
                id(piece.artwork.image),
                *(self.to_shape @ piece.artwork.to_board).round(4).ravel().tolist(),
                shape_key(apply_to_area(self.to_shape, tidy(piece.outline & piece.artwork.shown))),
            )
            outline = shape_key(apply_to_area(self.to_shape, piece.outline))
            return outline, piece.color, piece.caption and piece.part.caption, picture

        return tuple(map(of, self.painted))

    @property
    def places(self) -> list[Place]:
        """`covered`, in its shape's x and y."""
        return [Place(apply_to_area(self.to_shape, each.outline), each.of) for each in self.covered]


def shape_key(outline: Outline) -> Hashable:
    # The offset keeps round numbers away from where rounding could go either way.
    corners = np.round(shapely.get_coordinates(outline.simplify(_GRID / 20)) / _GRID + 0.13).astype(np.int64)
    return np.unique(corners, axis=0).tobytes()


@dataclass(frozen=True, eq=False)
class Cut:
    of: Piece  # what it helps to make
    form: Form
    shape: shapely.Polygon  # in its own x and y. Its front is at z = 0, and its back at minus its thickness
    material: str
    thickness: float
    to_board: Floats  # (4, 4), which only turns and moves it
    face: Face | None = None  # what is printed on its front
    bend: shapely.LineString | None = None  # a curved wall's x runs along this, in place of a straight line
    layer: int = 0  # of a wall, counted from its front

    @property
    def needs_felt(self) -> bool:
        """Whether it is card that stands in for felt, and has no piece of that to cover it."""
        return self.of.part.material.name == "felt" and self.material == "card" and self.form != "layer"


def lying_at(height: float) -> Floats:
    """For a shape whose x and y are the board's."""
    matrix = np.eye(4)
    matrix[2, 3] = height
    return matrix


def standing_on(start: Floats, along: Floats, height: float) -> Floats:
    """For a shape whose x runs from `start` (2,) in the direction `along` (2,), and whose y is up.

    Its thickness goes to the left of that line.
    """
    (x, y), (right, ahead) = start, along
    return np.array([[right, 0, ahead, x], [ahead, 0, -right, y], [0, 1, 0, height], [0, 0, 0, 1]])
