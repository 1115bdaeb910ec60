"""Triangles as pixels. They are given as they are seen: x is right, y is up, and z is towards the eye."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely
from PIL import Image

from dicesim.core.arrays import Floats, Ints
from dicesim.core.rotations import unit
from dicesim.model.meshes import Mesh, Relief, neighbours_of
from dicesim.model.palette import Color

_LAMP = unit(np.array([-0.45, 0.5, 0.75]))
# A line is drawn where the surface turns by over 30 degrees, or steps by so many pixels.
_CREASE, _STEP = np.cos(np.radians(30)), 1.5
_AT_ONCE = 256  # triangles, each of which may fill the picture
_PIXELS_FROM_ABOVE = 800


class MeshPicture(NamedTuple):
    """Its arrays are (along x, along y)."""

    relief: Relief
    light: Floats  # from 0 to 1
    creases: Floats  # 1 on a line, and otherwise 0

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        (left, near), size = self.relief.corner.tolist(), self.relief.cell * np.array(self.light.shape)
        return left, near, left + float(size[0]), near + float(size[1])

    @property
    def outline(self) -> shapely.Geometry:
        return self.relief.above(-np.inf).simplify(self.relief.cell)

    def image(self, color: Color) -> Image.Image:
        """In RGBA."""
        shown = np.multiply.outer(self.light * (1 - 0.6 * self.creases), color)
        pixels = np.dstack([shown, np.isfinite(self.relief.heights)])
        return Image.fromarray(np.rot90(255 * pixels).astype(np.uint8))


def blank_around(points: Floats, pixel: float) -> Relief:
    """It has room for `points` (n, 2), and for empty pixels all round."""
    counts = (np.ptp(points, axis=0) / pixel).astype(np.int64) + 5
    return Relief(points.min(axis=0) - 2 * pixel, pixel, np.full(counts, -np.inf))


def nearest_of(triangles: Floats, grid: Relief) -> tuple[Relief, Ints]:
    """At the middle of each cell, the greatest z of `triangles` (n, 3, 3), and which of them has it."""
    heights, faces = np.full(grid.heights.shape, -np.inf), np.zeros(grid.heights.shape, np.int64)
    in_cells = (triangles - (*grid.corner + grid.cell / 2, 0)) / (grid.cell, grid.cell, 1)
    by_y = np.take_along_axis(in_cells, in_cells[..., 1].argsort(axis=1)[..., None], axis=1)
    for start in range(0, len(by_y), _AT_ONCE):
        some = by_y[start : start + _AT_ONCE]
        face, row = _whole_numbers(some[:, 0, 1], some[:, 2, 1])
        low, middle, high = some[face].swapaxes(0, 1)
        is_low = (row < middle[:, 1])[:, None]
        one = _crossing(low, high, row, 1)
        other = _crossing(np.where(is_low, low, middle), np.where(is_low, middle, high), row, 1)
        span, column = _whole_numbers(np.minimum(one, other)[:, 0], np.maximum(one, other)[:, 0])
        cells, z = (column, row[span]), _crossing(one[span], other[span], column, 0)[:, 2]
        np.maximum.at(heights, cells, z)
        is_nearest = z == heights[cells]
        faces[column[is_nearest], row[span[is_nearest]]] = start + face[span[is_nearest]]
    return replace(grid, heights=heights), faces


def _whole_numbers(starts: Floats, ends: Floats) -> tuple[Ints, Ints]:
    """Each that is from a start and short of its end, after the index of that pair."""
    firsts = np.ceil(starts).astype(np.int64)
    counts = np.ceil(ends).astype(np.int64) - firsts
    pair = np.repeat(np.arange(len(counts)), counts)
    return pair, np.arange(len(pair)) + (firsts + counts - np.cumsum(counts))[pair]


def _crossing(start: Floats, end: Floats, value: Ints, axis: int) -> Floats:
    """(n, 3): the point of each line that has that coordinate."""
    share = (value - start[:, axis]) / (end[:, axis] - start[:, axis])
    points: Floats = start + (end - start) * share[:, None]
    return points


def picture_of(mesh: Mesh, pixel: float) -> MeshPicture:
    """Both sides of a triangle are lit alike. What is further away is darker, so that levels differ."""
    relief, faces = nearest_of(mesh.triangles, blank_around(mesh.vertices[:, :2], pixel))
    _add_loose_edges(relief, mesh)
    normals = mesh.normals
    normals = (normals * np.where(normals[:, 2:] < 0, -1, 1))[faces]
    (lowest, highest), is_seen = mesh.bounds[:, 2], np.isfinite(relief.heights)
    heights, creases = np.maximum(relief.heights, lowest), np.zeros(faces.shape)
    for axis in (0, 1):
        steps = normals[..., axis] * pixel + normals[..., 2] * (np.roll(heights, -1, axis) - heights)
        turns = np.abs(np.sum(normals * np.roll(normals, -1, axis), axis=2))
        creases[(np.abs(steps) > _STEP * pixel) | (turns < _CREASE) | ~np.roll(is_seen, 1, axis)] = 1
        creases[~np.roll(is_seen, -1, axis)] = 1
    depth = (highest - heights) / max(highest - lowest, pixel)
    light = (0.68 + 0.32 * normals @ _LAMP) * (1 - 0.15 * depth)
    return MeshPicture(relief, light, creases * is_seen)


def _add_loose_edges(relief: Relief, mesh: Mesh) -> None:
    """A wall with no thickness that is seen edge on would fill no pixel."""
    face, side = np.nonzero(neighbours_of(mesh) == np.arange(mesh.faces.size).reshape(-1, 3))
    start, end = (mesh.vertices[mesh.faces[face, (side + each) % 3]] for each in (0, 1))
    counts = 1 + np.linalg.norm((end - start)[:, :2], axis=1) // relief.cell
    edge, step = _whole_numbers(np.zeros(len(counts)), counts)
    points = start[edge] + (end - start)[edge] * (step / counts[edge])[:, None]
    cells = ((points[:, :2] - relief.corner) // relief.cell).astype(np.int64)
    np.maximum.at(relief.heights, tuple(cells.T), points[:, 2])


def picture_from_above(mesh: Mesh, whole: float) -> MeshPicture:
    """For a plan that is `whole` across."""
    return picture_of(mesh, whole / _PIXELS_FROM_ABOVE)
