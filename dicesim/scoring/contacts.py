"""The contact classifier. A die sits on a zone if it touches its surface, and is held from below there.

A level surface can hold a convex die in two ways only: under the die's lowest point, or along its rim.
"""

import math
import threading
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import shapely

from dicesim.core import rotations
from dicesim.core.arrays import Bools, Floats, Ints, in_blocks, members
from dicesim.core.units import MM
from dicesim.model import Board
from dicesim.model.dice import Die
from dicesim.model.meshes import Mesh, face_tree, inward_of, ridge_tree, ridges_of
from dicesim.model.outlines import prepared_copies, rims_of, triangles
from dicesim.model.parts import SAME_LEVEL
from dicesim.model.solids import Solid, solids_of
from dicesim.model.zones import Zone

TOUCH_TOLERANCE = 0.1 * MM
# A flat d12 meets a wall at 58 degrees or more from vertical, and a leaning one meets a rim at 38 or less.
# A die that can lean further has a wider cone, up to the second of these.
SUPPORT_CONE, _WIDEST_CONE = math.radians(45), math.radians(75)
# A push within this angle of the normal of a die's lowest face is on that face, not on its side.
_ON_SOLE = math.radians(4)

# Dice in one cell of a grid share a search for the zones and rims near them. This is in dice's radii.
_CELL = 1.0

# On a steeper ramp, a rim may be what keeps the die from sliding.
_STEEPEST = math.tan(math.radians(10))

# Closer to the core than this, the way between the nearest points is mostly rounding.
_CLEAR = 1e-6
# Arrays of this many segments by every edge stay in the processor's cache.
_BLOCK = 512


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
        self._floors = None if _is_cone_enough(die) else Floors(solids_of(board), die)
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
        dice, entries = members(nearby.first_entry, cell)
        height = self._heights[nearby.zone[entries]] - position[dice, 2]
        underside = -self._die.reach(-turn[:, 2])[dice] - self._die.edge_radius
        in_reach = (underside - TOUCH_TOLERANCE <= height) & (height < self._highest_rim)
        dice, entries, height = dice[in_reach], entries[in_reach], height[in_reach]
        zones = nearby.zone[entries]

        held = nearby.first_rim[entries] == nearby.first_rim[entries + 1]
        if not held.all():
            held[~held] = self._underfoot(every, dice[~held], zones[~held])
        held &= height < 0
        best = np.full(len(position), self._ranks.min())
        np.maximum.at(best, dice[held], self._ranks[zones[held]])
        open_pairs = np.flatnonzero(~held & (self._ranks[zones] >= best[dice]))
        if len(open_pairs):
            pair, places = members(nearby.first_rim, entries[open_pairs])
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
        toward = -_from_segment(np.zeros(3), ends[:, 0], ends[:, 1] - ends[:, 0])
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


class Floors:
    """The tops of a board's solids. If a die lies flat on one, a higher rim that it touches bears nothing."""

    def __init__(self, solids: Sequence[Solid], die: Die) -> None:
        self._solids = [
            each for each in solids if math.hypot(*each.part.top[1:]) <= _STEEPEST and not each.part.mesh
        ]
        self._tree = shapely.STRtree([solid.outline for solid in self._solids])
        self._die = die

    def carry(self, position: Floats, turn: Floats, rim: Floats) -> Bools:
        """Whether each die lies flat, with its weight over tops that pass below its point of `rim` (n, 3)."""
        die = self._die
        corners = position[:, None] + die.core @ turn.transpose(0, 2, 1) - (0, 0, die.edge_radius)
        in_sole = die.is_on_face.T[(turn[:, 2] @ die.normals.T).argmin(axis=1)]
        soles = (points[chosen] for points, chosen in zip(corners, in_sole, strict=True))
        return np.array(list(map(self._carries, soles, position, rim)), dtype=bool)

    def _carries(self, sole: Floats, centre: Floats, rim: Floats) -> bool:
        outline = shapely.multipoints(sole[:, :2]).convex_hull
        bearing = [
            solid.outline & outline
            for solid in (self._solids[index] for index in self._tree.query(outline))
            if np.abs(solid.part.top.at(sole) - sole[:, 2]).max() <= TOUCH_TOLERANCE
            and solid.part.top.at(rim[None])[0] < rim[2] - SAME_LEVEL
        ]
        return bool(shapely.intersects_xy(shapely.GeometryCollection(bearing).convex_hull, *centre[:2]))


def separation(die: Die, ends: Floats) -> tuple[Floats, Floats]:
    """The gap (n,) to each segment, negative if they cross, and the die's normal (n, 3) there.

    Segments are given by their `ends` (n, 2, 3), in the die's frame.
    The gap is the most that any axis separates them by. Clear of the core, only two axes need trying.
    """
    gap, outward = _best_axis(die, ends, in_blocks(partial(_likely_axes, die), ends, _BLOCK))
    if (is_deep := gap < _CLEAR - die.edge_radius).any():
        gap[is_deep], outward[is_deep] = _by_every_axis(die, ends[is_deep])
    return gap, outward


def _likely_axes(die: Die, ends: Floats) -> Floats:
    """(n, 2, 3): for when the nearest point of the core is on a face, and for when it is on an edge."""
    beyond_faces = np.minimum(ends[:, 0] @ die.normals.T, ends[:, 1] @ die.normals.T) - die.depths
    return np.stack([die.normals[beyond_faces.argmax(axis=1)], _from_nearest_edge(die, ends)], axis=1)


def _from_nearest_edge(die: Die, ends: Floats) -> Floats:
    """The shortest vector (n, 3) from any edge of the core to each segment."""
    start, along = ends[:, 0], ends[:, 1] - ends[:, 0]
    edge_start = die.core[die.edges[:, 0]]
    edge_along = die.core[die.edges[:, 1]] - edge_start
    # Dot products of `along`, `edge_along` and the offset between the starts, for (segments, edges).
    squared, edge_squared = np.sum(along * along, axis=1)[:, None] + 1e-300, np.sum(edge_along**2, axis=1)
    alike = along @ edge_along.T
    on_edge = start @ edge_along.T - np.sum(edge_start * edge_along, axis=1)
    on_segment = np.sum(start * along, axis=1)[:, None] - along @ edge_start.T
    skew = np.maximum(squared * edge_squared - alike**2, 1e-12 * squared * edge_squared) + 1e-300
    share = np.clip((on_edge * squared - alike * on_segment) / skew, 0, 1)
    other = np.clip((alike * share - on_segment) / squared, 0, 1)
    share = np.clip((alike * other + on_edge) / edge_squared, 0, 1)
    # The squared distance, less a part that is the same for every edge.
    distance = np.sum(edge_start**2, axis=1) - 2 * start @ edge_start.T
    distance += other * (other * squared + 2 * on_segment) + share * (share * edge_squared - 2 * on_edge)
    distance -= 2 * share * other * alike
    rows, edge = np.arange(len(ends)), distance.argmin(axis=1)
    on_core = edge_start[edge] + share[rows, edge, None] * edge_along[edge]
    shortest: Floats = start + other[rows, edge, None] * along - on_core
    return shortest


def _by_every_axis(die: Die, ends: Floats) -> tuple[Floats, Floats]:
    """The best axis is a face's normal, is square to both the segment and an edge, or joins a corner of one
    to its nearest point on an edge of the other.
    """
    start, along = ends[:, :1], ends[:, 1:] - ends[:, :1]
    edge_start = die.core[die.edges[:, 0]]
    edge_along = die.core[die.edges[:, 1]] - edge_start
    crossed = np.cross(along, edge_along)
    axes = [
        np.broadcast_to(die.normals, (len(ends), *die.normals.shape)),
        crossed * np.sign(np.sum(crossed * edge_start, axis=2, keepdims=True)),
        -_from_segment(die.core, start, along),
        _from_segment(ends[:, :1], edge_start, edge_along),
        _from_segment(ends[:, 1:], edge_start, edge_along),
    ]
    return _best_axis(die, ends, np.concatenate(axes, axis=1))


def _best_axis(die: Die, ends: Floats, axes: Floats) -> tuple[Floats, Floats]:
    """Of `axes` (n, k, 3), which may have any length."""
    length = np.sqrt(np.einsum("nki,nki->nk", axes, axes))
    axes /= np.maximum(length, 1e-300)[..., None]
    reach = die.reach(axes.reshape(-1, 3)).reshape(length.shape)
    gaps = np.minimum(*np.einsum("nki,nei->enk", axes, ends)) - reach
    gaps[length < 1e-15] = -np.inf
    rows, best = np.arange(len(ends)), gaps.argmax(axis=1)
    return gaps[rows, best] - die.edge_radius, axes[rows, best]


def _from_segment(point: Floats, start: Floats, along: Floats) -> Floats:
    """The shortest vector from a segment to a point. All three broadcast over (..., 3)."""
    offset = point - start
    squared = np.maximum(np.einsum("...i,...i", along, along), 1e-300)
    share = np.clip(np.einsum("...i,...i", offset, along) / squared, 0, 1)
    shortest: Floats = offset - along * share[..., None]
    return shortest


# --- Which ramps and meshes each die sits on. Like a level zone, they must touch it and hold it from below.

# How far a ridge's push may lean over its own surface, in radians. Any more, and the die is only passing it.
_LEAN = 0.1


def _surface(zone: Zone) -> Mesh:
    if zone.mesh:
        return zone.mesh
    flat = triangles(zone.outline).reshape(-1, 2)
    return Mesh.of(np.column_stack([flat, zone.top.at(flat)]).reshape(-1, 3, 3))


class Slopes:
    """Zones that are not level, as triangles."""

    def __init__(self, die: Die, zones: Sequence[Zone]) -> None:
        surfaces = list(map(_surface, zones))
        self._die, self._cone, self._mesh = die, support_cone(die), Mesh.together(surfaces)
        self._zone_of = np.repeat(np.arange(len(zones)), [len(each.faces) for each in surfaces])
        self._normals, self._inward, self._count = self._mesh.normals, inward_of(self._mesh), len(zones)
        self._reach = die.edge_radius + TOUCH_TOLERANCE

    def find(self, position: Floats, orientation: Floats) -> tuple[Ints, Ints]:
        """(die, zone) pairs in which the die sits on the zone, as two arrays of indices, in their order."""
        low, high = self._mesh.bounds + np.array([[-1], [1]]) * (self._die.radius + TOUCH_TOLERANCE)
        near = np.flatnonzero(np.all((low < position) & (position < high), axis=1))
        position, turn = position[near], rotations.matrices(orientation[near])
        arms = self._die.core @ turn.transpose(0, 2, 1)
        in_sole = self._die.is_on_face.T[(turn[:, 2] @ self._die.normals.T).argmin(axis=1)]
        heights = arms[..., 2] - arms[..., 2].min(axis=1, keepdims=True)
        leans = (heights * in_sole).max(axis=1) > TOUCH_TOLERANCE
        held, rows = np.zeros((len(near), self._count), dtype=bool), np.arange(len(near))

        def by_corners(dice: Ints, corners: Ints) -> None:
            which, faces = self._under_corners(position[dice], arms[dice, corners], leans[dice])
            held[dice[which], self._zone_of[faces]] = True

        # The lowest corner settles most dice in a bowl.
        by_corners(rows, arms[..., 2].argmin(axis=1))
        rows = rows[~held.all(axis=1)]
        dice, corners = np.nonzero(arms[rows, :, 2] < self._die.radius / 2)
        by_corners(rows[dice], corners)
        rows = rows[~held[rows].all(axis=1)]
        which, faces = self._along_ridges(position[rows], turn[rows], leans[rows])
        held[rows[which], self._zone_of[faces]] = True
        dice, zones = np.nonzero(held)
        return near[dice], zones

    def _under_corners(self, centres: Floats, arms: Floats, leans: Bools) -> tuple[Ints, Ints]:
        """Pairs of a corner and a triangle that holds it. A steep one can hold only a die that leans."""
        rows, faces = face_tree(self._mesh).near(centres + arms, self._reach)
        offsets = (centres + arms)[rows, None] - self._mesh.vertices[self._mesh.faces[faces]]
        is_over = np.sum(offsets * self._inward[faces], axis=2).min(axis=1) > -self._reach / 4
        normals = self._normals[faces]
        upward = normals[:, 2] * np.sign(np.sum(normals * (offsets[:, 0] - arms[rows]), axis=1))
        holds = is_over & (upward >= np.cos(np.where(leans[rows], _WIDEST_CONE, self._cone)))
        return rows[holds], faces[holds]

    def _along_ridges(self, position: Floats, turn: Floats, leans: Bools) -> tuple[Ints, Ints]:
        """Pairs of a die and a triangle whose edge holds it. One that lies flat is held only by its sole."""
        die, ridges = self._die, ridges_of(self._mesh)
        rows, found = ridge_tree(self._mesh).near(position, die.radius + TOUCH_TOLERANCE)
        ends = (self._mesh.vertices[ridges.ends[found]] - position[rows, None]) @ turn[rows]
        beyond = (ends @ die.normals.T).min(axis=1) - die.depths
        rows, found, ends = (each[beyond.max(axis=1) <= TOUCH_TOLERANCE] for each in (rows, found, ends))
        gap, outward = separation(die, ends)
        push = -np.einsum("nij,nj->ni", turn[rows], outward)
        holds = (gap <= TOUCH_TOLERANCE) & (push[:, 2] >= np.cos(np.where(leans[rows], self._cone, _ON_SOLE)))
        holds &= np.einsum("nki,ni->nk", ridges.across[found], push).max(axis=1) < math.sin(_LEAN)
        return rows[holds], ridges.faces[found[holds], 0]
