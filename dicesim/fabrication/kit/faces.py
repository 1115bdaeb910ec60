"""What is printed on the front of a cut piece."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import shapely

from dicesim.board.outlines import tidy
from dicesim.board.parts import Outline
from dicesim.core.arrays import Floats
from dicesim.core.units import MM
from dicesim.fabrication.pieces import Piece
from dicesim.fabrication.svg.transforms import apply_to_area

# Outlines that differ by less than this are the same.
_GRID = 0.02 * MM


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
