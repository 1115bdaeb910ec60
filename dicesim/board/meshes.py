"""A surface of triangles: its ridges, how it looks from above, and its text in a stored file.

Each triangle has two sides, so a mesh may be open, inside out, or made of bodies that overlap.
"""

import base64
import hashlib
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

import numpy as np
import shapely

from dicesim.core.arrays import Floats, Ints, members
from dicesim.core.rotations import unit
from dicesim.core.units import MM
from dicesim.dice.solids import area_vectors, joined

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
