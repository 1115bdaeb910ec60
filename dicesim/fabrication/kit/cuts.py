"""One flat shape to cut, and where it goes on its board."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import shapely

from dicesim.core.arrays import Floats
from dicesim.fabrication.kit.faces import Face
from dicesim.fabrication.pieces import Piece

# A dowel is sawn to length, and is on no sheet. Print is paper, or a thin patch of another material.
Form = Literal["layer", "wall", "slope", "prop", "dowel", "print"]
PAPER = "paper"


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
