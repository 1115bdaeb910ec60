"""Which zones each die sits on: it touches the zone's surface, and is held from below there.

A level surface can hold a convex die in two ways only: under the die's lowest point, or along its rim.
"""

import math

import numpy as np
import shapely

from dicesim.board.zones import Zone
from dicesim.core import rotations
from dicesim.core.arrays import Bools, Floats, Ints
from dicesim.core.units import MM
from dicesim.dice import Die

TOUCH_TOLERANCE = 0.1 * MM
# A flat d12 meets a wall at 58 degrees or more from vertical, and a leaning one meets a rim at 38 or less.
SUPPORT_CONE = math.radians(45)

# Corners this close to the lowest are as low as it, which covers the rounding of a stored quaternion.
_LEVEL = 1e-6


class Supports:
    """A board's zones, indexed for finding those that dice sit on."""

    def __init__(self, zones: tuple[Zone, ...], die: Die) -> None:
        self._die = die
        self._zone_count = len(zones)
        self._heights = np.array([zone.height for zone in zones])
        self._outlines = np.array([zone.outline for zone in zones], dtype=object)
        shapely.prepare(self._outlines)
        self._zone_tree = shapely.STRtree(self._outlines)

        areas, zone_of_area = shapely.get_parts(self._outlines, return_index=True)
        rings, area_of_ring = shapely.get_rings(areas, return_index=True)
        corners, ring_of_corner = shapely.get_coordinates(rings, return_index=True)
        joined = np.flatnonzero(ring_of_corner[:-1] == ring_of_corner[1:])
        sides = np.stack([corners[joined], corners[joined + 1]], axis=1)
        self._rim_tree = shapely.STRtree(shapely.linestrings(sides))
        self._rim_zone = zone_of_area[area_of_ring[ring_of_corner[joined]]]
        self._rims = np.dstack([sides, np.repeat(self._heights[self._rim_zone, None], 2, axis=1)])

    def find(self, position: Floats, orientation: Floats) -> tuple[Ints, Ints]:
        """Every (die, zone) pair in which the die sits on the zone, as two arrays of indices."""
        turn = rotations.matrices(orientation)
        corners = position[:, None] + self._die.core @ turn.transpose(0, 2, 1)
        bottom = corners[:, :, 2].min(axis=1)
        points = shapely.points(position[:, :2])
        reach = self._die.radius + TOUCH_TOLERANCE

        def in_reach(dice: Ints, zones: Ints) -> Bools:
            height, underside = self._heights[zones], bottom[dice] - self._die.edge_radius
            near: Bools = (underside - TOUCH_TOLERANCE <= height) & (height < position[dice, 2])
            return near

        foot_die, foot = np.nonzero(corners[:, :, 2] <= bottom[:, None] + _LEVEL)
        feet = corners[foot_die, foot]
        foot, zones = self._zone_tree.query(shapely.points(feet[:, :2]))
        dice = foot_die[foot]
        held = in_reach(dice, zones)
        held[held] = shapely.intersects_xy(self._outlines[zones[held]], feet[foot[held], :2])
        underfoot = dice[held] * self._zone_count + zones[held]

        dice, rims = self._rim_tree.query(points, "dwithin", distance=reach)
        pairs = dice * self._zone_count + self._rim_zone[rims]
        undecided = in_reach(dice, self._rim_zone[rims]) & ~np.isin(pairs, underfoot)
        dice, rims, pairs = dice[undecided], rims[undecided], pairs[undecided]
        ends = (self._rims[rims] - position[dice, None]) @ turn[dice]
        on_rim = pairs[_held_by_rim(self._die, ends, up=turn[dice, 2])]

        found = np.union1d(underfoot, on_rim)
        return found // self._zone_count, found % self._zone_count


def _held_by_rim(die: Die, ends: Floats, up: Floats) -> Bools:
    """Whether each stretch of rim `ends` (n, 2, 3) holds the die. It and `up` are in the die's frame."""
    beyond_face = ((ends @ die.normals.T).min(axis=1) - die.depths).max(axis=1)
    held: Bools = beyond_face <= TOUCH_TOLERANCE
    gap, outward = _separation(die, ends[held])
    from_below = -np.sum(outward * up[held], axis=1) >= math.cos(SUPPORT_CONE)
    held[held] = (gap <= TOUCH_TOLERANCE) & from_below
    return held


def _separation(die: Die, ends: Floats) -> tuple[Floats, Floats]:
    """The gap (n,) from the die to each segment, negative if they cross, and the die's normal (n, 3) there.

    The gap is the most that any axis separates them by. The best axis is a face's normal, is square to both
    the segment and an edge, or joins a corner of one to its nearest point on an edge of the other.
    """
    start, along = ends[:, :1], ends[:, 1:] - ends[:, :1]
    edge_start = die.core[die.edges[:, 0]]
    edge_along = die.core[die.edges[:, 1]] - edge_start
    crossed = np.cross(along, edge_along)
    axes = np.concatenate(
        [
            np.broadcast_to(die.normals, (len(ends), *die.normals.shape)),
            crossed * np.sign(np.sum(crossed * edge_start, axis=2, keepdims=True)),
            -_from_segment(die.core, start, along),
            _from_segment(ends[:, :1], edge_start, edge_along),
            _from_segment(ends[:, 1:], edge_start, edge_along),
        ],
        axis=1,
    )
    length = np.linalg.norm(axes, axis=2)
    axes /= np.maximum(length, 1e-300)[..., None]
    gaps = (axes @ ends.transpose(0, 2, 1)).min(axis=2) - (axes @ die.core.T).max(axis=2)
    gaps[length < 1e-15] = -np.inf
    rows, best = np.arange(len(ends)), gaps.argmax(axis=1)
    return gaps[rows, best] - die.edge_radius, axes[rows, best]


def _from_segment(point: Floats, start: Floats, along: Floats) -> Floats:
    """The shortest vector from a segment to a point. All three broadcast over (..., 3)."""
    offset = point - start
    squared = np.maximum(np.sum(along * along, axis=-1, keepdims=True), 1e-300)
    shortest: Floats = offset - along * np.clip(
        np.sum(offset * along, axis=-1, keepdims=True) / squared, 0, 1
    )
    return shortest
