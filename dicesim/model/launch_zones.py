"""Launch zones, and the styles of throw that one may allow."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

import numpy as np
import shapely
from numpy.typing import ArrayLike

from dicesim.core.arrays import Floats
from dicesim.core.units import MM
from dicesim.model.parts import Part

Style = Literal["flick", "roll", "toss", "drop"]
STYLES: dict[str, Style] = {style: style for style in get_args(Style)}
# A start that has to be moved is left this much clear, so that it can be rounded to whole millimetres.
START_ROOM = 1.5 * MM
USUAL_LAUNCH = "launch"  # the zone that a board file's [launch] describes


@dataclass(frozen=True)
class LaunchZone(Part):
    """A rectangle to throw from. Its own axes are the board's, turned about the board's origin to face as
    it does. So in them, x is to its thrower's right and y is away from them.
    """

    angle: float = 0.0  # anticlockwise
    styles: tuple[Style, ...] = ("flick", "roll")  # that a game allows from it
    height: float = 100 * MM  # from which a die is tossed or dropped
    gap: float | None = None  # from it to y = 0, if its file places it by that

    @property
    def is_in_front(self) -> bool:
        """Whether it is in the usual place: on the centre line before the board, and facing that."""
        return self.gap is not None and not self.angle

    @property
    def caption(self) -> str:
        return self.name.upper() if self.label is None else self.label

    @cached_property
    def bounds(self) -> tuple[float, float, float, float]:
        """Its left, back, right and front, in its own axes."""
        corners = self.in_own_axes(shapely.get_coordinates(self.outline))
        (left, back), (right, front) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
        return left, back, right, front

    @property
    def centre_line(self) -> float:
        """Its x, in its own axes."""
        left, _, right, _ = self.bounds
        return (left + right) / 2

    def in_own_axes(self, points: ArrayLike) -> Floats:
        """Points or directions (..., 2) on the board."""
        return _turned(points, -self.angle)

    def on_board(self, points: ArrayLike) -> Floats:
        """The inverse of `in_own_axes`."""
        return _turned(points, self.angle)


def _turned(points: ArrayLike, angle: float) -> Floats:
    given = np.asarray(points, dtype=float)
    if not angle:
        return given
    # Rounded, so that a quarter turn keeps whole millimetres whole.
    x, y, cos, sin = given[..., 0], given[..., 1], round(math.cos(angle), 15), round(math.sin(angle), 15)
    turned: Floats = np.stack([cos * x - sin * y, sin * x + cos * y], axis=-1) + 0.0
    return turned
