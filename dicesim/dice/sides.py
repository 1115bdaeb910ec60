"""Telling a die's large faces from its bevels, its rounding and its numerals.

Lengths here are shares of the mesh's own, and the origin is inside it.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dicesim.core.arrays import Floats, Ints, in_blocks
from dicesim.core.rotations import unit
from dicesim.dice.convex import MAX_FACES, SAME_FACE
from dicesim.dice.solids import area_of, area_vectors, volume_of

# Within such an angle, the triangles of a domed or a rough face are one.
_ROUGH = (math.radians(4), math.radians(10))
# Sides are at least this far apart. A d120's are 14°, and those of a curve are less.
_LEAST_TURN = math.radians(10)
# A side is this many times as wide as a bevel. A d14's or a d32's two kinds of face differ by less.
_WIDER = 2.25
# Less will do after twenty faces or more that are all alike, as no such die has that many.
_WIDER_IF_MANY, _MANY, _ALIKE = 1.5, 20, 0.98
# As a share of the widest face.
_NARROWEST = 1 / 8
# The shares of its surface that a die's sides cover, and a coin's. That coin is half as thick as it is wide.
_LEAST_COVER, _COIN_COVER = 0.2, 0.5
# Bevels take this length off a corner, and leave this share of the sharp solid.
_LEAST_CUT, _LEAST_LEFT = 0.002, 0.6
# A numeral may stand this far out from its face.
_RELIEF = 0.05
# With fewer flat faces than this, a stout prism is a die that also lies on its rim.
_ROUND_PRISM = 18
# Its length over its height. Both engines are tested up to this, and for a coin beyond it.
MAX_SLENDERNESS = 6
# Only a curved surface points in more ways than this, and the rest would be slow to sort out.
_MOST_CELLS = 30_000


class Outside(NamedTuple):
    """The convex hull of a mesh."""

    corners: Floats  # (corners, 3)
    triangles: Floats  # (triangles, 3, 3), facing out
    planes: Floats  # (triangles, 4): each one's normal, and its distance from the origin

    def reach(self, directions: Floats) -> Floats:
        """How far (n,) it goes along each of `directions` (n, 3)."""
        return in_blocks(lambda some: (some @ self.corners.T).max(axis=1), directions, 64)


class Faces(NamedTuple):
    """The flat faces of a surface, from the widest. The first `large` are a die's own."""

    normals: Floats  # (faces, 3)
    large: int
    is_bevelled: bool  # the others only trim the solid that the large ones make


def outside_of(points: Floats) -> Outside:
    from scipy.spatial import ConvexHull

    hull = ConvexHull(points)
    triangles = points[hull.simplices]
    faces_in = np.sum(area_vectors(triangles) * hull.equations[:, :3], axis=1) < 0
    triangles[faces_in] = triangles[faces_in, ::-1]
    return Outside(points[hull.vertices], triangles, hull.equations * (1, 1, 1, -1))


def corners_of(normals: Floats, depths: Floats) -> Floats:
    """Of the solid inside these planes. Where they leave it open, its corners are over 2 away."""
    from scipy.spatial import HalfspaceIntersection

    box = np.column_stack([np.vstack([np.eye(3), -np.eye(3)]), np.full(6, -4)])
    planes = np.vstack([np.column_stack([normals, -depths]), box])
    corners: Floats = HalfspaceIntersection(planes, np.zeros(3)).intersections
    # Noise splits a corner of four faces or more.
    is_near = np.linalg.norm(corners[:, None] - corners, axis=2) < 1e-4
    return np.asarray(corners[~np.tril(is_near, -1).any(axis=1)])


def is_open(corners: Floats) -> bool:
    return bool(np.linalg.norm(corners, axis=1).max() > 2)


def large_faces(triangles: Floats, outside: Outside) -> Faces | None:
    """There are none if its faces shade from wide to narrow, as on a ball or a sharp, uneven die.

    The mesh's own triangles come first, as numerals that stand out make a hull of slopes.
    """
    found = None
    for surface, angle in ((triangles, SAME_FACE), *((outside.triangles, a) for a in (SAME_FACE, *_ROUGH))):
        choices = list(_choices(surface, angle, outside))
        if bevelled := next((each for each in choices if each.is_bevelled), None):
            return bevelled
        found = found or (choices[-1] if choices else None)
    return found


def _choices(surface: Floats, angle: float, outside: Outside) -> Iterator[Faces]:
    """One for each place where the faces become much narrower. A coin's rim counts as its bevel."""
    normals, areas, widths = _flats(surface, angle, outside)
    if not len(normals):
        return
    reaches = outside.reach(normals)
    covers = areas.cumsum() / area_of(outside.triangles)
    nearest = np.maximum.accumulate(np.tril(normals @ normals.T, -1).max(axis=1))
    is_many = (np.arange(1, len(widths) + 1) >= _MANY) & (widths > _ALIKE * widths[0])
    is_step = widths > np.where(is_many, _WIDER_IF_MANY, _WIDER) * np.append(widths[1:], 0)
    is_step &= widths > _NARROWEST * widths[0]
    is_step &= (covers > _LEAST_COVER) & (nearest < math.cos(max(_LEAST_TURN, 4 * angle)))
    counts = (1 + np.flatnonzero(is_step[:MAX_FACES])).tolist()
    for count, following in zip(counts, [*counts[1:], 0], strict=False):
        kept = normals[: max(count, np.sum(widths > _NARROWEST * widths[0]))]
        if count == 2 and normals[0] @ normals[1] < -math.cos(2 * SAME_FACE) and covers[1] > _COIN_COVER:
            is_round = (following or len(normals)) >= _ROUND_PRISM
            if is_round or reaches[:2].sum() * MAX_SLENDERNESS < 1:
                yield Faces(_paired(normals[:3], 2, 2 * SAME_FACE), 2, is_bevelled=True)
        elif count > 2:
            planes = np.column_stack([normals, reaches])
            others = planes[count:following] if following else outside.planes
            is_bevelled = _is_trimmed(planes[:count], others, widths[count - 1] > _ALIKE * widths[0], outside)
            yield Faces(_paired(kept, count, angle), count, is_bevelled)


def _is_trimmed(planes: Floats, others: Floats, are_alike: bool, outside: Outside) -> bool:
    """Whether the `others` cut most corners off the solid inside `planes`, or cut an even die evenly."""
    if is_open(corners := corners_of(planes[:, :3], planes[:, 3])):
        return False
    if volume_of(outside.triangles) < _LEAST_LEFT * volume_of(outside_of(corners).triangles):
        return False
    beyond = in_blocks(lambda some: (some @ others[:, :3].T - others[:, 3]).max(axis=1), corners, 8)
    cut = corners[beyond > _LEAST_CUT]
    is_even = are_alike and len(cut) > 1 and math.dist(cut.mean(axis=0), corners.mean(axis=0)) < 0.02
    return is_even or len(cut) > 0.8 * len(corners)


def _paired(normals: Floats, count: int, angle: float) -> Floats:
    """Those of the first `count` that are opposite, as far as can be told, are made exactly so."""
    large = normals[:count]
    opposite = large[(large @ large.T).argmin(axis=1)]
    is_paired = np.sum(large * opposite, axis=1, keepdims=True) < -math.cos(angle)
    return np.vstack([unit(large - is_paired * opposite), normals[count:]])


def _flats(surface: Floats, angle: float, outside: Outside) -> tuple[Floats, Floats, Floats]:
    """The normals (n, 3), areas (n,) and widths (n,) of the flat faces near the hull, from the widest."""
    vectors = area_vectors(surface)
    areas, lifts = np.linalg.norm(vectors, axis=1), np.einsum("ni,ni->n", vectors, surface[:, 0])
    # The walls of a numeral are not in the way. No triangle is trusted to face out.
    is_outer = (np.abs(lifts) > 0.7 * outside.planes[:, 3].min() * areas) & (areas > 1e-14)
    if not is_outer.any():
        return vectors[:0], areas[:0], areas[:0]
    surface, areas, vectors = surface[is_outer], areas[is_outer], (vectors.T * np.sign(lifts)).T[is_outer]
    face = _gathered(vectors, areas, angle)

    def sums(columns: Floats) -> Floats:
        return np.array([np.bincount(face, each) for each in columns.T], float).T[1:]

    # The middles of a triangle's sides integrate a square exactly.
    middles = (surface + np.roll(surface, 1, axis=1)) / 2
    totals, normals = sums(areas[:, None]), unit(sums(vectors))
    centres = sums(middles.mean(axis=1) * areas[:, None]) / totals
    squares = sums((middles.mT @ middles).reshape(-1, 9) * areas[:, None] / 3) / totals
    spreads = np.linalg.eigvalsh(squares.reshape(-1, 3, 3) - centres[:, None] * centres[..., None])
    widths = totals[:, 0] / np.sqrt(12 * spreads[:, -1].clip(min=1e-18))
    order = np.argsort(-widths)
    order = order[(outside.reach(normals) - np.sum(centres * normals, axis=1))[order] < _RELIEF]
    return normals[order], totals[order, 0], widths[order]


def _gathered(vectors: Floats, areas: Floats, angle: float) -> Ints:
    """(n,): the face of each triangle, from 1, by the way that it points. The least are left with 0."""
    cells = (vectors / areas[:, None] * (3 / angle)).round().astype(np.int64)
    cell = np.unique(cells @ (1, 2**10, 2**20), return_inverse=True)[1]
    sums = np.array([np.bincount(cell, each) for each in vectors.T], float).T
    normals, face = unit(sums), np.zeros(len(sums), np.int64)
    left = np.argsort(-np.bincount(cell, areas))[:_MOST_CELLS]
    for number in range(1, 4 * MAX_FACES):
        facing = normals[left]
        is_near = facing @ facing[0] > math.cos(angle)
        for _ in range(4):  # the first may be at the side of a dome
            is_near = facing @ unit(sums[left[is_near]].sum(axis=0)) > math.cos(angle)
        face[left[is_near]] = number
        if not len(left := left[~is_near]):
            break
    return face[cell]
