"""Transforms of the plane as (3, 3) matrices, and the one that fits a viewBox into a viewport."""

import math
import re
from typing import NamedTuple

import numpy as np
import shapely

from dicesim.core.arrays import Floats


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def polygon(self) -> shapely.Polygon:
        return shapely.box(self.x, self.y, self.x + self.width, self.y + self.height)

    @property
    def from_unit_square(self) -> Floats:
        return matrix(self.width, 0, 0, self.height, self.x, self.y)


def matrix(a: float = 1, b: float = 0, c: float = 0, d: float = 1, e: float = 0, f: float = 0) -> Floats:
    """(3, 3), from the numbers of SVG's matrix()."""
    return np.array([[a, c, e], [b, d, f], [0, 0, 1]], dtype=float)


def translation(x: float, y: float) -> Floats:
    return matrix(e=x, f=y)


def rotation(angle: float) -> Floats:
    """From x toward y."""
    return matrix(math.cos(angle), math.sin(angle), -math.sin(angle), math.cos(angle))


def inverse(transform: Floats) -> Floats:
    return np.asarray(np.linalg.inv(transform), dtype=float)


def apply(transform: Floats, points: Floats) -> Floats:
    """`points` is (n, 2)."""
    return points @ transform[:2, :2].T + transform[:2, 2]


def apply_to_area(transform: Floats, area: shapely.Geometry) -> shapely.Geometry:
    moved = shapely.transform(area, lambda points: apply(transform, points))
    return moved if moved.is_valid else shapely.make_valid(moved, method="structure", keep_collapsed=False)


def stretch_of(transform: Floats) -> float:
    """The most that it lengthens any line. It is 0 if it flattens the plane, when nothing is drawn."""
    (a, c), (b, d) = transform[:2, :2].tolist()
    return (math.hypot(a + d, b - c) + math.hypot(a - d, b + c)) / 2 if a * d != b * c else 0.0


def fitted(view_box: Box, viewport: Box, aspect: str) -> Floats:
    """`aspect` is the value of preserveAspectRatio."""
    scales, shares = np.divide(viewport[2:], view_box[2:]), np.array([0.5, 0.5])
    if aligned := re.search(r"x(Min|Mid|Max)Y(Min|Mid|Max)", aspect):
        shares = np.array([("Min", "Mid", "Max").index(side) / 2 for side in aligned.groups()])
    if "none" not in aspect:
        scales[:] = scales.max() if "slice" in aspect else scales.min()
    x, y = viewport[:2] + shares * (viewport[2:] - scales * view_box[2:]) - scales * view_box[:2]
    return matrix(scales[0], 0, 0, scales[1], x, y)
