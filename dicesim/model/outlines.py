"""Plane geometry: outlines as areas, triangles, convex pieces and rims, and where words and dice fit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import shapely
import shapely.affinity
from numpy.typing import NDArray

from dicesim.core.arrays import Floats, Ints, Rows
from dicesim.core.rotations import unit
from dicesim.core.units import MM
from dicesim.model.dice import Die
from dicesim.model.parts import Outline

# Arcs become chords that stray no further than half the tolerance of a touch.
ARC_TOLERANCE = 0.05 * MM
# What is left over when outlines that should meet exactly are subtracted.
SLIVER_AREA = (0.001 * MM) ** 2

_Corner = tuple[float, float]
_Side = tuple[_Corner, _Corner]


def polygons(geometry: shapely.Geometry) -> list[shapely.Polygon]:
    """The separate areas of any geometry, without its stray lines, points and slivers."""
    return [part for part in shapely.get_parts(shapely.get_parts(geometry)) if part.area > SLIVER_AREA]


def tidy(geometry: shapely.Geometry) -> Outline:
    areas = polygons(geometry)
    return areas[0] if len(areas) == 1 else shapely.MultiPolygon(areas)


def prepared_copies(outlines: Sequence[Outline] | NDArray[Any]) -> NDArray[Any]:
    """For many quick tests, by one thread at a time. A board's own outlines are shared by every thread.

    GEOS changes a prepared outline as it tests it. `shapely.intersects_xy` prepares a single one unasked.
    """
    copies: NDArray[Any] = shapely.from_wkb(shapely.to_wkb(outlines))
    shapely.prepare(copies)
    return copies


def rect(width: float, depth: float, x: float = 0, y: float = 0) -> shapely.Polygon:
    return shapely.box(x - width / 2, y - depth / 2, x + width / 2, y + depth / 2)


def extremes_of(outline: Outline) -> Floats:
    """(2, 2): the near left and the far right corner of its bounds."""
    return np.reshape(outline.bounds, (2, 2))


def middle_of(outline: Outline) -> Floats:
    return np.asarray(extremes_of(outline).mean(axis=0))


def triangles(outline: Outline) -> Floats:
    """(n, 3, 2) anticlockwise triangles that cover the outline."""
    pieces = shapely.orient_polygons(shapely.get_parts(shapely.constrained_delaunay_triangles(outline)))
    corners: Floats = shapely.get_coordinates(pieces).reshape(-1, 4, 2)[:, :3]
    return corners


def convex_pieces(outline: Outline) -> list[Floats]:
    """Few convex polygons (corners, 2), anticlockwise, that cover the outline without overlap.

    This is Hertel and Mehlhorn's method: triangulate, then rub out each diagonal that no corner needs.
    """
    following: dict[_Side, _Side] = {}
    for triangle in triangles(outline).tolist():
        a, b, c = map(tuple, triangle)
        following |= {(a, b): (b, c), (b, c): (c, a), (c, a): (a, b)}
    preceding = {after: before for before, after in following.items()}

    diagonals = [(a, b) for a, b in following if a < b and (b, a) in following]
    for a, b in sorted(diagonals, key=lambda side: -math.dist(*side)):
        joins = [(preceding[a, b], following[b, a]), (preceding[b, a], following[a, b])]
        if all(_turns_left(before, after) for before, after in joins):
            del following[a, b], following[b, a]
            for before, after in joins:
                following[before], preceding[after] = after, before

    pieces = []
    while following:
        side, corners = next(iter(following)), []
        while side in following:
            corners.append(side[0])
            side = following.pop(side)
        pieces.append(np.array(corners))
    return pieces


def _turns_left(before: _Side, after: _Side) -> bool:
    """True also of a straight line."""
    (ax, ay), (bx, by), (cx, cy) = *before, after[1]
    cross = (bx - ax) * (cy - by) - (by - ay) * (cx - bx)
    return cross >= -1e-9 * math.dist(*before) * math.dist(*after)


def label_spot(outline: Outline, largest: float) -> tuple[tuple[float, float], float]:
    """The centre and radius of a circle inside it: as large as fits, and as near its middle as it can go."""
    area = max(polygons(outline), key=shapely.area)
    radius = min(0.97 * shapely.maximum_inscribed_circle(area).length, largest)
    spots, centre = area.buffer(-radius), area.centroid
    if not spots.is_empty and not spots.contains(centre):
        centre = shapely.shortest_line(spots, shapely.Point(centre.x, centre.y - 1 * MM)).interpolate(0)
    return (centre.x, centre.y), radius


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


def rims_of(outlines: Sequence[Outline] | NDArray[Any]) -> Rims:
    areas, outline_of_area = shapely.get_parts(shapely.orient_polygons(outlines), return_index=True)
    rings, area_of_ring = shapely.get_rings(areas, return_index=True)
    corners, ring = shapely.get_coordinates(rings, return_index=True)
    joined = np.flatnonzero((ring[:-1] == ring[1:]) & (corners[:-1] != corners[1:]).any(axis=1))
    ring = ring[joined]
    return Rims(corners[joined], corners[joined + 1], outline_of_area[area_of_ring[ring]], ring)


# --- The room that a die needs to lie flat. Every answer errs toward saying that it fits.

_YAW_STEP = math.radians(5)
# Points on the way to each corner, as a thin wall could pass between a corner and the centre.
_SPOKE = (1.0, 0.85, 0.7, 0.55)


@dataclass(frozen=True, eq=False)
class Sole:
    """A face that the die can lie on, about the point that is then under its centre."""

    corners: Floats  # (corners, 2)
    depth: float  # of the centre above it
    sides: Floats  # (others, 2): how far off each other face is in its plane, and how that grows with height

    @property
    def inner(self) -> float:
        return self.clearance(0)

    @property
    def outer(self) -> float:
        return float(np.linalg.norm(self.corners, axis=1).max())

    def clearance(self, rise: float) -> float:
        """The die's centre is at least this far from a wall of that height."""
        heights = np.linspace(0, min(rise, self.depth), 5)
        return float((self.sides[:, :1] + self.sides[:, 1:] * heights).min(axis=0).max())

    def fits(self, zone: Outline, room: Outline, obstacles: Outline) -> bool:
        """Whether, at some yaw and with its centre in `room`, it reaches `zone` and misses `obstacles`."""
        near = obstacles & room.envelope.buffer(self.outer, join_style="mitre")
        # Shrunk so that it stays within the true face at any yaw between those that are tried.
        slack, corners = self.outer * _YAW_STEP / 2, self.corners @ (1, 1j)
        points = np.outer(_SPOKE, corners).ravel() * self.inner / (self.inner + slack)
        rim = shapely.get_coordinates(zone.convex_hull) @ (1, 1j)
        for turn in np.exp(1j * np.arange(0, math.tau, _YAW_STEP)):
            centres = (rim[:, None] - corners * turn).view(float).reshape(-1, 2)
            left = room & shapely.linestrings(centres).convex_hull.buffer(slack)
            for point in points * turn:
                if (left := left - shapely.affinity.translate(near, -point.real, -point.imag)).is_empty:
                    break
            else:
                return True
        return False


@lru_cache(maxsize=16)
def soles_of(die: Die) -> tuple[Sole, ...]:
    """One of each shape. A standard die has only one."""
    soles = {}
    for row in np.flatnonzero(die.footing > 0).tolist():
        sole = _sole(die, row)
        # Each corner as seen from the farthest, which tells a face from its mirror image.
        corners = sole.corners @ (1, 1j)
        seen = np.sort((corners / corners[np.abs(corners).round(7).argmax()]).round(4) + 0.0)
        soles[round(sole.depth, 7), round(sole.outer, 7), *seen] = sole
    return tuple(soles.values())


def _sole(die: Die, row: int) -> Sole:
    down, depths = die.normals[row], die.depths - die.edge_radius
    corners = die.core[die.is_on_face[:, row]]
    across = unit(corners[1] - corners[0])
    cosines = die.normals @ down
    is_side = np.abs(cosines) < 1 - 1e-9
    sides = np.column_stack([depths - cosines * depths[row], cosines])[is_side]
    sines = np.sqrt(1 - cosines[is_side, None] ** 2)
    return Sole(corners @ np.column_stack([across, np.cross(across, down)]), depths[row], sides / sines)
