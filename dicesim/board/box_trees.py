"""Boxes within boxes around a mesh's triangles or its ridges, for finding those near a point or on a line.

Each box is turned to fit what it holds, so that one around a patch of a bowl is nearly as thin as the patch.
Nothing here calls LAPACK, whose last bits differ between processors: the boxes decide the steps of a throw.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from dicesim.board.meshes import Mesh, inward_of, is_closed, ridges_of
from dicesim.core.arrays import Bools, Floats, Ints, Rows, cross
from dicesim.core.rotations import unit
from dicesim.dice.solids import area_vectors

BRANCHES = 16
# Points are searched for this many at a time, as each may meet hundreds of boxes.
_BLOCK = 512


@dataclass(frozen=True, eq=False)
class Boxes(Rows):
    axes: Floats  # (n, 3, 3). The first is across what it holds
    centre: Floats  # (n, 3), along those
    half: Floats  # (n, 3)


class Tree(NamedTuple):
    """Each box of a level holds the next `BRANCHES` of the level below. The last has one for each item."""

    levels: list[Boxes]
    items: Ints  # in the order of that last level

    def near(self, points: Floats, reach: float) -> tuple[Ints, Ints]:
        """Pairs of one of `points` (n, 3) and an item whose box is within `reach` of it."""

        def meets(rows: Ints, boxes: Boxes) -> Bools:
            outside = np.abs(_along(boxes, points[rows]) - boxes.centre) - boxes.half
            return np.asarray(np.sum(outside.clip(min=0) ** 2, axis=1) <= reach**2)

        return self._pairs(len(points), meets)

    def crossed(self, starts: Floats, ways: Floats) -> tuple[Ints, Ints]:
        """Pairs of a segment, which runs by `ways` (n, 3) from `starts`, and an item whose box it meets."""

        def meets(rows: Ints, boxes: Boxes) -> Bools:
            rates = _along(boxes, ways[rows])
            rates[rates == 0] = 1e-300
            middles = (boxes.centre - _along(boxes, starts[rows])) / rates
            spans = (boxes.half + 1e-9) / np.abs(rates)
            enters, leaves = (middles - spans).max(axis=1), (middles + spans).min(axis=1)
            return np.asarray(np.maximum(enters, 0) <= np.minimum(leaves, 1))

        return self._pairs(len(starts), meets)

    def _pairs(self, count: int, meets: Callable[[Ints, Boxes], Bools]) -> tuple[Ints, Ints]:
        found = [np.zeros((2, 0), np.int64)]
        for start in range(0, count, _BLOCK):
            rows = np.arange(start, min(start + _BLOCK, count))
            boxes = np.zeros_like(rows)
            for level in self.levels:
                rows, boxes = rows.repeat(BRANCHES), (BRANCHES * boxes[:, None] + np.arange(BRANCHES)).ravel()
                rows, boxes = rows[boxes < len(level)], boxes[boxes < len(level)]
                is_met = meets(rows, level.take(boxes))
                rows, boxes = rows[is_met], boxes[is_met]
            found.append(np.array([rows, self.items[boxes]]))
        rows, items = np.hstack(found)
        return rows, items


def _along(boxes: Boxes, vectors: Floats) -> Floats:
    return np.asarray(np.einsum("nij,nj->ni", boxes.axes, vectors))


@lru_cache(maxsize=16)
def face_tree(mesh: Mesh) -> Tree:
    triangles = mesh.triangles
    return _tree(triangles, area_vectors(triangles), is_two_sided=True)


@lru_cache(maxsize=16)
def ridge_tree(mesh: Mesh) -> Tree:
    """The first axis of each box is the way that its ridges stand out."""
    ridges = ridges_of(mesh)
    return _tree(mesh.vertices[ridges.ends], unit(-ridges.across.sum(axis=1)), is_two_sided=False)


def _tree(corners: Floats, normals: Floats, is_two_sided: bool) -> Tree:
    """Each item has `corners` (n, k, 3), and `normals` (n, 3) as long as it is important."""
    order = _neighbourly_order(corners.mean(axis=1))
    corners, normals = corners[order], normals[order]
    sides = np.roll(corners, 1, axis=1) - corners
    longest = sides[np.arange(len(sides)), np.sum(sides**2, axis=2).argmax(axis=1)]
    levels, size = list[Boxes](), 1
    while not levels or len(levels[0]) > BRANCHES:
        firsts, owner = np.arange(0, len(order), size), np.arange(len(order)) // size
        if is_two_sided:
            leading = normals[_greatest(np.sum(normals**2, axis=1), size)][owner]
            normals = normals * np.where(np.sum(normals * leading, axis=1) < 0, -1, 1)[:, None]
        across = _unit_or_any(np.add.reduceat(normals, firsts))
        beside = _unit_or_any(cross(across, longest[_greatest(np.sum(longest**2, axis=1), size)]), across)
        axes = np.stack([across, cross(beside, across), beside], axis=1)
        spans = np.sum(corners[:, :, None] * axes[owner][:, None], axis=3)
        low, high = (
            np.minimum.reduceat(spans.min(axis=1), firsts),
            np.maximum.reduceat(spans.max(axis=1), firsts),
        )
        levels.insert(0, Boxes(axes, (low + high) / 2, (high - low) / 2))
        size *= BRANCHES
    return Tree(levels, order)


def _neighbourly_order(points: Floats) -> Ints:
    """In which each run of 16, 32, 64 and so on lies together. Runs are halved across their longest way."""
    order, size = np.arange(len(points)), 1 << (len(points) - 1).bit_length()
    while size > BRANCHES:
        firsts, owner, placed = np.arange(0, len(order), size), np.arange(len(order)) // size, points[order]
        longest = (np.maximum.reduceat(placed, firsts) - np.minimum.reduceat(placed, firsts)).argmax(axis=1)
        order = order[np.lexsort((placed[np.arange(len(order)), longest[owner]], owner))]
        size //= 2
    return order


def _greatest(values: Floats, size: int) -> Ints:
    """The place of the greatest in each run of `size`."""
    runs = np.pad(values, (0, -len(values) % size), constant_values=-np.inf).reshape(-1, size)
    return np.asarray(runs.argmax(axis=1) + size * np.arange(len(runs)))


def _unit_or_any(vectors: Floats, square_to: Floats | None = None) -> Floats:
    """Where one has no length, any unit vector will do that is `square_to` its own of those."""
    other = np.array([0.48, 0.6, 0.64])
    spare = other if square_to is None else cross(square_to, np.broadcast_to(other, square_to.shape))
    return unit(np.where(np.sum(vectors**2, axis=1, keepdims=True) > 1e-24, vectors, spare))


def crossings(mesh: Mesh, starts: Floats, ways: Floats) -> tuple[Ints, Ints, Floats]:
    """Each segment that goes through a triangle, that triangle, and how far along it does, from 0 to 1."""
    starts = starts + np.array([1.2345e-9, 2.7183e-9, 3.1416e-9])  # one through an edge would count twice
    rows, faces = face_tree(mesh).crossed(starts, ways)
    met = Mesh(mesh.vertices, mesh.faces[faces])
    offsets, normals, ways = met.triangles - starts[rows, None], met.normals, ways[rows]
    with np.errstate(divide="ignore", invalid="ignore"):  # one that runs along a triangle misses it
        shares = np.sum(offsets[:, 0] * normals, axis=1) / np.sum(ways * normals, axis=1)
        within = np.sum(((shares[:, None] * ways)[:, None] - offsets) * inward_of(met), axis=2).min(axis=1)
    is_through = (within >= 0) & (shares >= 0) & (shares <= 1)
    return rows[is_through], faces[is_through], shares[is_through]


def is_inside(mesh: Mesh, points: Floats) -> Bools:
    """Which points (n, 3) are in its solid, as two lines out from each both say. An open mesh has none."""
    inside: Bools = np.all((mesh.bounds[0] < points) & (points < mesh.bounds[1]), axis=1) & is_closed(mesh)
    for axis in (2, 0):
        ways = np.tile(np.ptp(mesh.bounds, axis=0) * np.eye(3)[axis], (inside.sum(), 1))
        inside[inside] = np.bincount(crossings(mesh, points[inside], ways)[0], minlength=len(ways)) % 2
    return inside
