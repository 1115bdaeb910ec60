"""Many outlines as one list of their straight stretches."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from dicesim.core.arrays import Floats, Ints, Rows
from dicesim.core.rotations import unit


@dataclass(frozen=True, eq=False)
class Rims(Rows):
    """Straight stretches of outlines, ring after ring, each with its outline's inside on the left."""

    start: Floats  # (n, 2)
    end: Floats  # (n, 2)
    outline: Ints  # (n,), rising
    ring: Ints  # (n,), rising

    @property
    def outward(self) -> Floats:
        return unit((self.end - self.start)[:, ::-1] * (1, -1))

    @property
    def following(self) -> Ints:
        """The next stretch around each one's ring."""
        is_last = np.append(self.ring[1:] != self.ring[:-1], True)
        return np.where(is_last, np.searchsorted(self.ring, self.ring), np.arange(len(self)) + 1)

    def at(self, shares: Floats | float) -> Floats:
        """Points (n, 2) that far along each."""
        points: Floats = self.start + (self.end - self.start) * np.reshape(shares, (-1, 1))
        return points


def rims_of(outlines: NDArray[Any]) -> Rims:
    areas, outline_of_area = shapely.get_parts(shapely.orient_polygons(outlines), return_index=True)
    rings, area_of_ring = shapely.get_rings(areas, return_index=True)
    corners, ring = shapely.get_coordinates(rings, return_index=True)
    joined = np.flatnonzero((ring[:-1] == ring[1:]) & (corners[:-1] != corners[1:]).any(axis=1))
    return Rims(
        corners[joined], corners[joined + 1], outline_of_area[area_of_ring[ring[joined]]], ring[joined]
    )
