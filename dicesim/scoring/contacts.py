"""Which zones each die sits on: it touches the zone's surface, and is held from below there.

A level surface can hold a convex die in two ways only: under the die's lowest point, or along its rim.
"""

import math
import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from dicesim.board import Board
from dicesim.board.outlines import prepared_copies
from dicesim.board.rims import rims_of
from dicesim.board.solids import solids_of
from dicesim.board.zones import Zone
from dicesim.core import rotations
from dicesim.core.arrays import Bools, Floats, Ints, in_blocks
from dicesim.core.units import MM
from dicesim.dice import Die
from dicesim.scoring.floors import Floors
from dicesim.scoring.separation import from_segment, separation

TOUCH_TOLERANCE = 0.1 * MM
# A flat d12 meets a wall at 58 degrees or more from vertical, and a leaning one meets a rim at 38 or less.
# A die that can lean further has a wider cone, up to the second of these.
SUPPORT_CONE, _WIDEST_CONE = math.radians(45), math.radians(75)
# A push within this angle of the normal of a die's lowest face is on that face, not on its side.
_ON_SOLE = math.radians(4)

# Dice in one cell of a grid share a search for the zones and rims near them. This is in dice's radii.
_CELL = 1.0


class _Dice(NamedTuple):
    position: Floats  # (n, 3)
    turn: Floats  # (n, 3, 3)


class _Nearby(NamedTuple):
    """What is near each occupied cell. Entries pair a cell with a zone, in the order of the cells."""

    first_entry: Ints  # (cells + 1,)
    zone: Ints  # (entries,)
    first_rim: Ints  # (entries + 1,). A zone with no rims near a cell is under all of it
    rims: Ints


def support_cone(die: Die) -> float:
    """How far from straight up a rim's push may be, and still hold the die.

    A die falls toward a rim only once its centre is past its lowest corner. So the face that it leans on is
    tilted by less than the angle between that face's normal and the corner.
    """
    cosines = rotations.unit(die.core) @ die.normals.T
    return min(max(SUPPORT_CONE, math.acos(cosines[die.is_on_face].min())), _WIDEST_CONE)


def _is_cone_enough(die: Die) -> bool:
    """Whether the die, lying flat, meets every rim over 0.15 mm high outside its cone. The usual d12 does.

    A d20's side faces are inside it, at 42 degrees, and so is the lower half of any well rounded edge.
    """
    is_steep = die.edge_turns.min() > math.radians(60) and support_cone(die) == SUPPORT_CONE
    return bool(is_steep and die.edge_radius <= 0.5 * MM)


class Supports:
    """A board's zones, indexed for finding those that dice sit on.

    Of two zones with different `ranks`, the higher must be the one that counts, whatever a die shows.
    """

    def __init__(self, board: Board, zones: Sequence[Zone], ranks: Sequence[int]) -> None:
        self._die = die = board.die
        self._cone = support_cone(die)
        self._floors = None if _is_cone_enough(die) else Floors(solids_of(board), die, TOUCH_TOLERANCE)
        # A d4 can lean on a rim that is above its centre.
        steepest = self._cone + math.acos(die.inradius / die.radius)
        self._highest_rim = die.radius * max(0.0, -math.cos(steepest))
        self._heights = np.array([zone.height for zone in zones])
        self._ranks = np.array(ranks)
        self._outlines = prepared_copies([zone.outline for zone in zones])
        self._one_at_a_time = threading.Lock()
        self._zone_tree = shapely.STRtree(self._outlines)

        rims = rims_of(self._outlines)
        sides = np.stack([rims.start, rims.end], axis=1)
        self._rim_tree = shapely.STRtree(shapely.linestrings(sides))
        self._rim_zone = rims.outline
        self._rims = np.dstack([sides, np.repeat(self._heights[self._rim_zone, None], 2, axis=1)])

    def find(self, position: Floats, orientation: Floats) -> tuple[Ints, Ints]:
        """(die, zone) pairs in which the die sits on the zone, as two arrays of indices, in their order.

        A pair may be left out if the die also sits on a zone of a higher rank.
        """
        turn = rotations.matrices(orientation)
        every = _Dice(position, turn)
        cell, nearby = self._nearby(position)
        dice, entries = _members(nearby.first_entry, cell)
        height = self._heights[nearby.zone[entries]] - position[dice, 2]
        underside = -self._die.reach(-turn[:, 2])[dice] - self._die.edge_radius
        in_reach = (underside - TOUCH_TOLERANCE <= height) & (height < self._highest_rim)
        dice, entries, height = dice[in_reach], entries[in_reach], height[in_reach]
        zones = nearby.zone[entries]

        held = nearby.first_rim[entries] == nearby.first_rim[entries + 1]
        held[~held] = self._underfoot(every, dice[~held], zones[~held])
        held &= height < 0
        best = np.full(len(position), self._ranks.min())
        np.maximum.at(best, dice[held], self._ranks[zones[held]])
        open_pairs = np.flatnonzero(~held & (self._ranks[zones] >= best[dice]))
        pair, places = _members(nearby.first_rim, entries[open_pairs])
        held[open_pairs] = self._on_rim(every, dice[open_pairs], pair, nearby.rims[places])
        return dice[held], zones[held]

    def _nearby(self, position: Floats) -> tuple[Ints, _Nearby]:
        """With each die's cell (n,)."""
        size, count = _CELL * self._die.radius, len(self._outlines)
        steps = np.round(position[:, :2] / size)
        _, first, cell = np.unique(steps[:, 0] * 2**26 + steps[:, 1], return_index=True, return_inverse=True)
        centres = steps[first] * size
        reach = self._die.radius + TOUCH_TOLERANCE + size / 2
        cells, rims = self._rim_tree.query(shapely.box(*(centres - reach).T, *(centres + reach).T))
        rim_keys = cells * count + self._rim_zone[rims]
        cells, zones = self._zone_tree.query(shapely.points(centres))
        is_under = self._is_over(zones, centres[cells])
        keys, order = np.union1d(rim_keys, (cells * count + zones)[is_under]), np.argsort(rim_keys)
        first_entry = np.searchsorted(keys, np.arange(len(centres) + 1) * count)
        first_rim = np.append(np.searchsorted(rim_keys[order], keys), len(rims))
        return cell, _Nearby(first_entry, keys % count, first_rim, rims[order])

    def _underfoot(self, every: _Dice, dice: Ints, zones: Ints) -> Bools:
        """Whether each die's lowest corner is over its zone. Of a flat die, any one serves.

        If another is over the zone and that one is not, a rim runs between them, and holds the die.
        """
        turn, core = every.turn.take(dice, axis=0), self._die.core
        foot = core.take(in_blocks(lambda up: (up @ core.T).argmin(axis=1), turn[:, 2]), axis=0)
        point = every.position[dice, :2] + np.einsum("nij,nj->ni", turn[:, :2], foot)
        return self._is_over(zones, point)

    def _is_over(self, zones: Ints, points: Floats) -> Bools:
        """Threads share these outlines, and GEOS changes a prepared one as it tests it."""
        with self._one_at_a_time:
            found: Bools = shapely.intersects_xy(self._outlines[zones], points)
        return found

    def _on_rim(self, every: _Dice, dice: Ints, pair: Ints, rims: Ints) -> Bools:
        """Whether each of `dice` is held by any of its stretches of rim. `pair` says whose each is."""
        die, owner = self._die, dice[pair]
        ends = self._rims.take(rims, axis=0) - every.position.take(owner, axis=0)[:, None]
        toward = -from_segment(np.zeros(3), ends[:, 0], ends[:, 1] - ends[:, 0])
        distance = np.sqrt(np.einsum("ni,ni->n", toward, toward))
        close = np.flatnonzero(distance <= die.radius + TOUCH_TOLERANCE)
        # Most of those are beyond the die's reach in their own direction.
        turn, distance = every.turn.take(owner[close], axis=0), distance[close]
        reach = die.reach(np.einsum("ni,nij->nj", toward[close], turn))
        is_near = distance * (distance - die.edge_radius - TOUCH_TOLERANCE) <= reach
        close, turn, distance = close[is_near], turn[is_near], distance[is_near]

        held, pair = np.zeros(len(dice), dtype=bool), pair[close]
        nearest = np.full(len(dice), np.inf)
        np.minimum.at(nearest, pair, distance)
        # The nearest stretch settles most pairs.
        for is_tried in (distance == nearest[pair], distance > nearest[pair]):
            if len(rows := np.flatnonzero(is_tried & ~held[pair])):
                gap, outward = separation(die, ends[close[rows]] @ turn[rows])
                from_below = -np.einsum("ni,ni->n", outward, turn[rows, 2]) >= math.cos(self._cone)
                holds = (gap <= TOUCH_TOLERANCE) & from_below
                if self._floors:
                    sole = die.normals[(turn[rows, 2] @ die.normals.T).argmin(axis=1)]
                    on_side = holds & (np.einsum("ni,ni->n", outward, sole) < math.cos(_ON_SOLE))
                    tried = rows[on_side]
                    centre = every.position[owner[close[tried]]]
                    holds[on_side] = ~self._floors.carry(centre, turn[tried], centre + toward[close[tried]])
                held[pair[rows[holds]]] = True
        return held


def _members(firsts: Ints, groups: Ints) -> tuple[Ints, Ints]:
    """Each place in `groups`, paired with each of its members. Those of group g start at `firsts[g]`."""
    counts = firsts[groups + 1] - firsts[groups]
    places = np.repeat(np.arange(len(groups)), counts)
    return places, np.arange(len(places)) + (firsts[groups] - (np.cumsum(counts) - counts))[places]
