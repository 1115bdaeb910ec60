"""A board's solids as Bullet needs them: convex hulls, open floor, and meshes in thin pieces.

Open floor is level ground with no rim nearby and nothing overhead.
There a plane can stand in for the solids, at half the cost.
"""

import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
import shapely

from dicesim.core.arrays import Floats
from dicesim.core.rotations import unit
from dicesim.core.units import MM
from dicesim.model import Top
from dicesim.model.dice.convex import area_vectors, linked_groups
from dicesim.model.meshes import Mesh, face_tree, folds_of, neighbours_of
from dicesim.model.outlines import convex_pieces, tidy
from dicesim.model.solids import Solid

# Solids reach this far into the table, so that the shortest way out of a thin one is never downward.
ROOT = 25 * MM
# A die rides a few microns deep, and would trip on a seam between level tops, so a seam is eased a little.
# A true rim is not, as dice would then topple off it too soon.
_EASE_DROP, _EASE_RUN = 0.015 * MM, 0.5 * MM
_FLUSH = 0.02 * MM
# Of the grid on which open floor is found.
_CELL = 8 * MM


def prisms(solids: list[Solid], widest_seam: float) -> Iterator[tuple[Solid, Floats]]:
    """Each convex piece of each solid but a mesh, as points (n, 3) whose hull it is."""
    solids = [solid for solid in solids if not solid.part.mesh]
    pieces = [(solid, rim, sides_of(rim)) for solid in solids for rim in convex_pieces(solid.outline)]
    beside_each = iter(_tops_beside(np.vstack([sides for *_, sides in pieces]), solids, widest_seam))
    for solid, rim, sides in pieces:
        top, beyond = solid.part.top, sides + _EASE_RUN * _outward(sides)
        beside = [(side, other) for side in range(len(sides)) for other in next(beside_each)]
        feet = [side for side, other in beside if _is_foot(top, other, sides[side], beyond[side])]
        seams = [side for side, other in beside if side not in feet and _is_seam(top, other, sides[side])]
        # A ramp runs on under the floor, so that a die meets its slope and never its edge.
        buried = beyond[feet].reshape(-1, 2)
        prism = _prism(rim, sides[seams], top, -ROOT if solid.part.is_prism else solid.base)
        yield solid, np.vstack([prism, np.c_[buried, top.at(buried)]])


def _outward(sides: Floats) -> Floats:
    """(n, 1, 2). A rim runs anticlockwise."""
    return np.multiply(unit(sides[:, 1] - sides[:, 0])[:, None, ::-1], (1, -1))


def _tops_beside(sides: Floats, solids: list[Solid], within: float) -> list[list[Top]]:
    """For each side. All are found at once, so that an intricate outline is indexed only once."""
    outward, tops = _outward(sides), [list[Top]() for _ in sides]
    strips = shapely.polygons(np.hstack([sides + _FLUSH * outward, sides[:, ::-1] + within * outward]))
    pairs = shapely.STRtree(strips).query([solid.outline for solid in solids], "intersects")
    for solid, side in pairs.T.tolist():
        tops[side].append(solids[solid].part.top)
    return tops


def _is_foot(top: Top, other: Top, side: Floats, beyond: Floats) -> bool:
    """Whether `top` meets `other` all along a side, and would then pass under it."""
    rises, further = (other.at(points) - top.at(points) for points in (side, beyond))
    return bool(np.abs(rises).max() < _FLUSH and further.min() > _EASE_DROP)


def _is_seam(top: Top, other: Top, side: Floats) -> bool:
    """Whether the two are level anywhere along a side."""
    rises = other.at(side) - top.at(side)
    return bool(rises.min() < _FLUSH and rises.max() > -_FLUSH)


def sides_of(rim: Floats) -> Floats:
    """(n, 2, 2): the ends of each."""
    return np.stack([rim, np.roll(rim, -1, axis=0)], axis=1)


def _plateau_of(rim: Floats, seams: Floats, run: float) -> Floats:
    """The corners of what is further than `run` from the seams, unless it is too narrow to ease."""
    eased = shapely.buffer(shapely.linestrings(seams), run, cap_style="square")
    plateau = shapely.get_coordinates(shapely.Polygon(rim) - shapely.union_all(eased))
    return plateau if len(plateau) else rim


def _prism(rim: Floats, seams: Floats, top: Top, bottom: float) -> Floats:
    plateau = _plateau_of(rim, seams, _EASE_RUN)
    layers = [(plateau, top.at(plateau)), (rim, top.at(rim) - _EASE_DROP), (rim, np.full(len(rim), bottom))]
    return np.vstack([np.column_stack(layer) for layer in layers])


class Floors:
    """Finds the open floor under a point. Cells are worked out when first visited."""

    def __init__(self, solids: list[Solid]) -> None:
        self._solids = solids
        outlines = [solid.outline for solid in solids]
        self._areas = shapely.STRtree(outlines)
        self._rims = shapely.STRtree(shapely.boundary(outlines))
        self._cells: dict[tuple[int, int], tuple[Solid | None, float]] = {}

    def under(self, x: float, y: float) -> tuple[Solid | None, float]:
        """The uppermost solid at (x, y), if it is open floor, and a distance within which there is no rim."""
        cell = round(x / _CELL), round(y / _CELL)
        solid, clearance = self._cells.get(cell) or self._find_floor(cell)
        return solid, clearance - math.hypot(x - cell[0] * _CELL, y - cell[1] * _CELL)

    def _find_floor(self, cell: tuple[int, int]) -> tuple[Solid | None, float]:
        centre = shapely.points(np.array(cell) * _CELL)
        stack = [self._solids[index] for index in sorted(self._areas.query(centre, "intersects"))]
        if stack and all(solid.part.top.is_level and solid.part.is_prism for solid in stack):
            clearance = float(self._rims.query_nearest(centre, return_distance=True)[1][0])
            self._cells[cell] = max(stack, key=lambda solid: solid.part.top.height), clearance
        else:
            self._cells[cell] = None, 0.0
        return self._cells[cell]


# --- A mesh as Bullet needs it: each flat face as thin convex pieces, made only where dice go.
# Bullet's own concave mesh will not do, as a sliding die trips on its seams.

# In radians. Triangles at less than the first are one face, and a fold under the second is eased as a seam.
_FLAT, _GENTLE = 1e-4, 0.3
# A face that strays further from its plane is a curve of very small folds.
_MOST_WARP = 0.002 * MM


class Piece(NamedTuple):
    """In its own axes, since Bullet rounds a hull's corners to a share of its size along each."""

    points: Floats  # (n, 3)
    origin: list[float]
    turn: list[float]  # x, y, z and w, as Bullet has it


class MeshPieces:
    def __init__(self, mesh: Mesh) -> None:
        self._mesh, self._folds, self._areas = mesh, folds_of(mesh), area_vectors(mesh.triangles)
        own, side = np.nonzero(self._folds < _FLAT)
        self._face_of = linked_groups(
            np.column_stack([own, neighbours_of(mesh)[own, side] // 3]), len(mesh.faces)
        )
        self._order = np.argsort(self._face_of, kind="stable")
        self._firsts = np.searchsorted(self._face_of[self._order], np.arange(self._face_of.max() + 2))
        self.pieces = cache(self._pieces)

    def faces_near(self, point: Floats, reach: float) -> list[int]:
        faces: list[int] = np.unique(
            self._face_of[face_tree(self._mesh).near(point[None], reach)[1]]
        ).tolist()
        return faces

    def _pieces(self, face: int) -> list[Piece]:
        rows = self._order[self._firsts[face] : self._firsts[face + 1]]
        return self._in_one_plane(rows.tolist()) or [p for row in rows for p in self._in_one_plane([row])]

    def _in_one_plane(self, rows: list[int]) -> list[Piece]:
        """There are none if these triangles are not."""
        from scipy.spatial.transform import Rotation

        corners, areas = self._mesh.vertices[self._mesh.faces[rows]], self._areas[rows]
        largest = np.linalg.norm(areas, axis=1).argmax()
        origin, normal = corners[largest].mean(axis=0), unit(np.sign(areas @ areas[largest]) @ areas)
        along = unit(np.cross(normal, corners[largest, 0] - origin))
        axes = np.array([along, np.cross(normal, along), normal])
        own = (corners - origin) @ axes.T
        if np.abs(own[..., 2]).max() > _MOST_WARP:
            return []
        flat = own[..., :2]
        edges = np.stack([flat, np.roll(flat, -1, axis=1)], axis=2)[self._folds[rows] > _GENTLE]
        sharp = shapely.GeometryCollection(shapely.linestrings(edges).tolist())
        face = tidy(shapely.union_all(shapely.polygons(flat)).simplify(_MOST_WARP / 10))
        pose = origin.tolist(), Rotation.from_matrix(axes.T).as_quat().tolist()
        return [Piece(_lens(rim, sharp), *pose) for rim in convex_pieces(face)]


def _lens(rim: Floats, sharp: shapely.Geometry) -> Floats:
    """Its two sides thin to nothing at each seam."""
    sides, outline = sides_of(rim), shapely.Polygon(rim)
    seams = sides[~shapely.dwithin(sharp, shapely.points(sides.mean(axis=1)), _MOST_WARP)]
    plateau = _plateau_of(rim, seams, min(_EASE_RUN, 0.7 * outline.area / outline.length))
    layers = (rim, 0.0), (plateau, _EASE_DROP), (plateau, -_EASE_DROP)
    return np.vstack([np.insert(points, 2, height, axis=1) for points, height in layers])
