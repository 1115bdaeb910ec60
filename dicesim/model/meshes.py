"""A surface of triangles: its ridges, its look from above, its stored text, and searching it.

Each triangle has two sides, so a mesh may be open, inside out, or made of bodies that overlap.
"""

import base64
import hashlib
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

import numpy as np
import shapely

from dicesim.core.arrays import Bools, Floats, Ints, Rows, cross, members
from dicesim.core.rotations import unit
from dicesim.core.units import MM
from dicesim.model.dice.convex import area_vectors, joined

MAX_TRIANGLES = 500_000

# Triangles that meet at less than this, in radians, are one flat face.
_FLAT = 1e-3
# A triangle that is narrower than this share of its length has no normal to speak of.
_SLIVER = 1e-7
# Of the grid on which a mesh is seen from above, unless that would take more cells along a side.
_CELL, _MOST_CELLS = 1 * MM, 400


class Ridges(NamedTuple):
    """The edges at which a surface folds or ends. A fold stands out on one of its two sides."""

    ends: Ints  # (n, 2), of vertices
    faces: Ints  # (n, 2), that meet there. Where the surface ends, they are the same
    across: Floats  # (n, 2, 3): unit vectors that lead away from it over each of those


@dataclass(frozen=True, eq=False)
class Mesh:
    """Meshes with the same numbers are equal."""

    vertices: Floats  # (m, 3)
    faces: Ints  # (n, 3)

    @classmethod
    def of(cls, triangles: Floats) -> Self:
        """Triangles (n, 3, 3) are joined at their corners. Any that has no area, or repeats one, goes."""
        vertices, faces = joined(triangles)
        corners = vertices[faces]
        longest = np.sum((corners - np.roll(corners, 1, axis=1)) ** 2, axis=2).max(axis=1)
        faces = faces[np.linalg.norm(area_vectors(corners), axis=1) > _SLIVER * longest]
        faces = faces[np.sort(np.unique(np.sort(faces), axis=0, return_index=True)[1])]
        used, faces = np.unique(faces, return_inverse=True)
        return cls(vertices[used], faces.reshape(-1, 3))

    @classmethod
    def together(cls, meshes: Sequence["Mesh"]) -> Self:
        """They stay unjoined, and their triangles keep their order."""
        firsts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
        faces = [mesh.faces + first for mesh, first in zip(meshes, firsts, strict=False)]
        return cls(np.concatenate([mesh.vertices for mesh in meshes]), np.concatenate(faces))

    @cached_property
    def text(self) -> str:
        """In single precision, as mesh files have it: the count of vertices, those, and then the faces."""
        arrays = np.array([len(self.vertices)], "<u4"), self.vertices.astype("<f4"), self.faces.astype("<u4")
        return base64.b64encode(zlib.compress(b"".join(each.tobytes() for each in arrays))).decode()

    @classmethod
    def from_text(cls, text: str) -> Self:
        try:
            data = zlib.decompressobj().decompress(base64.b64decode(text), 4 + 48 * MAX_TRIANGLES)
            end = 4 + 12 * int.from_bytes(data[:4], "little")
            vertices = np.frombuffer(data[4:end], "<f4").reshape(-1, 3).astype(float)
            faces = np.frombuffer(data[end:], "<u4").reshape(-1, 3).astype(np.int64)
            is_sound = np.isfinite(vertices).all() and area_vectors(vertices[faces]).any(axis=1).all()
        except (ValueError, IndexError, zlib.error):
            is_sound = False
        if not (is_sound and len(faces)):
            raise ValueError("it is not a mesh")
        return cls(vertices, faces)

    @cached_property
    def digest(self) -> bytes:
        return hashlib.sha256(self.vertices.tobytes() + self.faces.tobytes()).digest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mesh) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return f"<Mesh of {len(self.faces)} triangles>"

    @property
    def triangles(self) -> Floats:
        """(n, 3, 3)"""
        return self.vertices[self.faces]

    @property
    def normals(self) -> Floats:
        """(n, 3), to either side."""
        return unit(area_vectors(self.triangles))

    @property
    def bounds(self) -> Floats:
        """(2, 3): its least and its greatest corner."""
        return np.array([self.vertices.min(axis=0), self.vertices.max(axis=0)])

    def moved(self, x: float, y: float, z: float, angle: float) -> "Mesh":
        """Turned anticlockwise about the z axis, and then shifted."""
        cos, sin, (own_x, own_y, own_z) = round(np.cos(angle), 15), round(np.sin(angle), 15), self.vertices.T
        turned = cos * own_x - sin * own_y + x, sin * own_x + cos * own_y + y, own_z + z
        return Mesh(np.column_stack(turned), self.faces)


@lru_cache(maxsize=16)
def neighbours_of(mesh: Mesh) -> Ints:
    """(n, 3): the side that meets each one, as 3 x its face + its place; or itself, unless just one does.

    Side k of a face runs from its corner k to the next.
    """
    ends = np.sort(np.stack([mesh.faces, np.roll(mesh.faces, -1, axis=1)], axis=2).reshape(-1, 2))
    _, edge, counts = np.unique(ends @ (len(mesh.vertices), 1), return_inverse=True, return_counts=True)
    own = np.arange(len(ends))
    return np.where(counts[edge] == 2, np.bincount(edge, own).astype(np.int64)[edge] - own, own).reshape(
        -1, 3
    )


def is_closed(mesh: Mesh) -> bool:
    return bool((neighbours_of(mesh).ravel() != np.arange(mesh.faces.size)).all())


def inward_of(mesh: Mesh) -> Floats:
    """(n, 3, 3): unit vectors from each side of each triangle, square to it and over the triangle."""
    corners = mesh.triangles
    return unit(np.cross(mesh.normals[:, None], np.roll(corners, -1, axis=1) - corners))


def folds_of(mesh: Mesh) -> Floats:
    """(n, 3): by how much the surface turns at each side, in radians. Where it ends, that is pi."""
    inward = inward_of(mesh).reshape(-1, 3)
    both = np.linalg.norm(inward + inward[neighbours_of(mesh).ravel()], axis=1)
    return np.asarray(2 * np.arcsin(np.minimum(both / 2, 1))).reshape(-1, 3)


@lru_cache(maxsize=8)
def ridges_of(mesh: Mesh) -> Ridges:
    others = neighbours_of(mesh).ravel()
    own = np.flatnonzero((others >= np.arange(len(others))) & (folds_of(mesh).ravel() > _FLAT))
    sides = np.column_stack([own, others[own]])
    ends = np.column_stack([mesh.faces.ravel()[own], np.roll(mesh.faces, -1, axis=1).ravel()[own]])
    return Ridges(ends, sides // 3, inward_of(mesh).reshape(-1, 3)[sides])


@dataclass(frozen=True, eq=False)
class Relief:
    """A mesh from above: the height of its highest point in each square cell, or -inf where it has none."""

    corner: Floats  # (2,), of the near left cell
    cell: float
    heights: Floats  # (along x, along y)

    def at(self, places: Floats) -> Floats:
        """(n,), over `places` (n, 2)."""
        cells = np.floor((places - self.corner) / self.cell).clip(0, np.array(self.heights.shape) - 1)
        heights: Floats = self.heights[tuple(cells.astype(np.int64).T)]
        return heights

    def above(self, height: float) -> shapely.Geometry:
        """The cells that stand higher."""
        column, row = np.nonzero(np.diff(self.heights > height, axis=1))  # the outermost are empty
        low = self.corner + self.cell * np.column_stack([column[::2], row[::2] + 1])
        high = self.corner + self.cell * np.column_stack([column[::2] + 1, row[1::2] + 1])
        return shapely.union_all(shapely.box(*low.T, *high.T))


@lru_cache(maxsize=32)
def relief_of(mesh: Mesh, radius: float = 0.0) -> Relief:
    """With a `radius`, each cell has the greatest height that is within it."""
    from scipy.ndimage import maximum_filter1d

    if radius:
        bare = relief_of(mesh)
        reach = int(np.ceil(radius / bare.cell))
        heights = np.pad(bare.heights, reach, constant_values=-np.inf)
        grown = heights.copy()
        for shift in range(-reach, reach + 1):  # a disc, row by row
            width = 2 * round(max((radius / bare.cell) ** 2 - shift**2, 0) ** 0.5) + 1
            np.maximum(grown, np.roll(maximum_filter1d(heights, width, axis=1), shift, axis=0), out=grown)
        return Relief(bare.corner - reach * bare.cell, bare.cell, grown)
    low, high = mesh.bounds[:, :2]
    cell = max(_CELL, float(max(high - low)) / _MOST_CELLS)
    corner = low - 1.37 * cell  # which keeps round numbers away from the cells' walls
    heights = np.full(((high - corner) // cell + 2).astype(np.int64), -np.inf)
    for start in range(0, len(mesh.faces), 1024):
        points = _scattered(mesh.vertices[mesh.faces[start : start + 1024]], cell / 2)
        np.maximum.at(heights, tuple(((points[:, :2] - corner) // cell).astype(np.int64).T), points[:, 2])
    return Relief(corner, cell, heights)


def _scattered(triangles: Floats, spacing: float) -> Floats:
    """Points (k, 3) on lines from each one's shortest side to the far corner, this near from above."""
    lengths = np.linalg.norm((triangles - np.roll(triangles, -1, axis=1))[..., :2], axis=2)
    turns = (lengths.argmin(axis=1)[:, None] + np.arange(3)) % 3
    corners = np.take_along_axis(triangles, turns[..., None], axis=1)
    lines, along = (2 + (each // spacing).astype(np.int64) for each in (lengths.min(1), lengths.max(1)))
    firsts = np.append(0, np.cumsum(lines * along))
    owner, numbers = members(firsts, np.arange(len(triangles)))
    line, step = np.divmod(numbers - firsts[owner], along[owner])
    first, second, far = corners[owner].swapaxes(0, 1)
    foot = first + (second - first) * (line / (lines[owner] - 1))[:, None]
    points: Floats = foot + (far - foot) * (step / (along[owner] - 1))[:, None]
    return points


@lru_cache(maxsize=16)
def footprint_of(mesh: Mesh) -> shapely.Geometry:
    """What it covers from above: exactly along its hull, and elsewhere to within a cell of its relief."""
    relief, hull = relief_of(mesh), shapely.linestrings(mesh.vertices[:, :2]).convex_hull
    if hull.area < relief.cell**2:  # an upright sheet is only a line
        hull = hull.buffer(relief.cell / 2)
    covered = relief.above(-np.inf).buffer(relief.cell, join_style="mitre").simplify(relief.cell)
    return hull if covered.covers(hull) else hull & covered


# --- Boxes within boxes around a mesh's triangles or its ridges, for finding those near a point or on a line.
# Each box is turned to fit what it holds, so that one around a patch of a bowl is nearly as thin as the
# patch. Nothing here calls LAPACK, whose last bits differ between processors: the boxes decide the steps of a
# throw.

_BRANCHES = 16
# Points are searched for this many at a time, as each may meet hundreds of boxes.
_BLOCK = 512


@dataclass(frozen=True, eq=False)
class Boxes(Rows):
    axes: Floats  # (n, 3, 3). The first is across what it holds
    centre: Floats  # (n, 3), along those
    half: Floats  # (n, 3)


class Tree(NamedTuple):
    """Each box of a level holds the next `_BRANCHES` of the level below. The last has one for each item."""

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
                rows, boxes = (
                    rows.repeat(_BRANCHES),
                    (_BRANCHES * boxes[:, None] + np.arange(_BRANCHES)).ravel(),
                )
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
    while not levels or len(levels[0]) > _BRANCHES:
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
        size *= _BRANCHES
    return Tree(levels, order)


def _neighbourly_order(points: Floats) -> Ints:
    """In which each run of 16, 32, 64 and so on lies together. Runs are halved across their longest way."""
    order, size = np.arange(len(points)), 1 << (len(points) - 1).bit_length()
    while size > _BRANCHES:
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
