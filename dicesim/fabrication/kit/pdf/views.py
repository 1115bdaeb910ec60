"""A board that is partly put together, seen from above its front right corner."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from dicesim.core import rotations
from dicesim.core.arrays import Floats
from dicesim.core.units import MM
from dicesim.fabrication.kit.cuts import Cut, lying_at
from dicesim.fabrication.kit.drawing import HAIRLINE, WHITE, paint_face
from dicesim.fabrication.kit.pdf.pen import GREY, POINT, PdfPen, width_of
from dicesim.fabrication.mesh_pictures import MeshPicture, blank_around, nearest_of, picture_of
from dicesim.fabrication.pieces import Piece
from dicesim.model import Top, palette
from dicesim.model.meshes import Mesh, Relief
from dicesim.model.outlines import rims_of
from dicesim.model.palette import Color
from dicesim.model.solids import prism_mesh

_TURN, _TILT = math.radians(24), math.radians(36)
# The rows are the page's right and up, and the way to the eye.
_VIEW = np.array(
    [
        [math.cos(_TURN), math.sin(_TURN), 0],
        [-math.sin(_TURN) * math.sin(_TILT), math.cos(_TURN) * math.sin(_TILT), math.cos(_TILT)],
        [math.sin(_TURN) * math.cos(_TILT), -math.cos(_TURN) * math.cos(_TILT), math.sin(_TILT)],
    ]
)
_LAMP = rotations.unit(np.array([-0.3, -0.5, 0.8]))
_NEW = palette.rgb("#d55e00")
# As shares of the board's size: how far new pieces are drawn above their places, and from each other.
_LIFT, _APART = 0.13, 0.04
_MOST_APART, _MOST_LABELS = 4, 12
_BADGE = 2.3 * MM
_PIXEL = 0.12 * MM  # on the page

Box = tuple[float, float, float, float]


class _Slab(NamedTuple):
    cut: Cut
    shape: shapely.Polygon
    thickness: float
    to_board: Floats
    lift: float = 0

    def corners(self, points: Floats, depth: float | Floats = 0) -> Floats:
        """(n, 3) on the board, of `points` (n, 2) that are `depth` behind its front."""
        own = np.column_stack([points, np.full(len(points), -depth), np.ones(len(points))])
        found: Floats = (own @ self.to_board.T)[:, :3]
        found[:, 2] = np.maximum(found[:, 2], 0) + self.lift  # a ramp is sanded to lie on the table
        return found

    @property
    def every_corner(self) -> Floats:
        if self.cut.of.part.mesh:
            return self.mesh.vertices
        points = shapely.get_coordinates(self.shape)
        return np.vstack([self.corners(points), self.corners(points, self.thickness)])

    @property
    def mesh(self) -> Mesh:
        """On the board."""
        if given := self.cut.of.part.mesh:
            return given.moved(
                0, 0, self.to_board[2, 3] - self.thickness - self.cut.of.part.base + self.lift, 0
            )
        own = prism_mesh(self.shape, 0, Top(self.thickness))
        return Mesh(self.corners(own.vertices[:, :2], own.vertices[:, 2]), own.faces)


def draw_view(
    pen: PdfPen,
    box: Box,
    built: Sequence[Cut],
    new: Sequence[Cut],
    labels: Mapping[Cut, str],
    is_all_prisms: bool,
) -> None:
    """As large as fits in `box`. The `new` cuts hover over their places."""
    whole = np.vstack([_slab(cut).every_corner for cut in (*built, *new)])
    size = float(np.ptp(whole[:, :2], axis=0).max())
    lifted = _lifted(new, min(size, 0.4))
    feet = (
        np.insert(shapely.get_coordinates(c.shape), 2, c.of.part.base, 1) for c in new if c.form == "mesh"
    )
    seen = np.vstack([whole, *feet, *(slab.every_corner for slab in lifted)]) @ _VIEW[:2].T
    low, high, room = seen.min(axis=0), seen.max(axis=0), np.reshape(box, (2, 2))
    scale = float(np.min((np.ptp(room, axis=0) - 4 * _BADGE * bool(new)) / (high - low)))
    to_page = np.column_stack([scale * _VIEW[:2], room.mean(axis=0) - scale * (low + high) / 2])

    _draw_slabs(pen, list(map(_slab, built)), to_page, is_all_prisms, is_new=False)
    by_piece = defaultdict[Piece, list[_Slab]](list)
    for slab in lifted:
        by_piece[slab.cut.of].append(slab)
    for piece, cuts in by_piece.items():
        base = min(slab.every_corner[:, 2].min() - slab.lift for slab in cuts)
        place = shapely.transform(piece.outline, lambda xy, z=base: _on_page(to_page, np.insert(xy, 2, z, 1)))
        pen.stroke(place, 2 * HAIRLINE, _NEW, dash=0.7 * MM)
        corners = shapely.get_coordinates(place)
        for corner in corners[[corners[:, 0].argmin(), corners[:, 0].argmax()]]:
            top = np.add(corner, (0, scale * _VIEW[1, 2] * max(slab.lift for slab in cuts)))
            pen.stroke(shapely.LineString([corner, top]), HAIRLINE, _NEW, dash=0.5 * MM)
    _draw_slabs(pen, lifted, to_page, is_all_prisms, is_new=True)
    _draw_labels(pen, lifted, labels, to_page, box)


def _slab(cut: Cut) -> _Slab:
    if not cut.bend:
        return _Slab(cut, cut.shape, cut.thickness, cut.to_board)
    height, foot = cut.shape.bounds[3], cut.bend.buffer(cut.thickness / 2, cap_style="flat")
    return _Slab(cut, foot, height, lying_at(cut.to_board[2, 3] + height))


def _lifted(cuts: Sequence[Cut], size: float) -> list[_Slab]:
    """Layers are drawn apart, and so is a slope from its props. What hangs from others stays in place."""
    slabs, below, totals = [], dict[Piece, int](), Counter(cut.of for cut in cuts)
    for cut in cuts:
        number = below[cut.of] = below.get(cut.of, -1) + 1
        steps = {
            "layer": number * min(1, _MOST_APART / totals[cut.of]),
            "slope": 2 * _MOST_APART,
            "print": (_MOST_APART + 2) * bool(number),
        }
        apart = steps.get(cut.form, 0)
        hangs = cut.of.part.is_raised and not (cut.of.on or cut.form == "mesh")
        lift = _APART * apart / 3 if hangs else _LIFT + _APART * apart
        slabs.append(_slab(cut)._replace(lift=size * lift))
    return slabs


def _from_the_back(slab: _Slab) -> tuple[float, bool, float]:
    """By level, and then by distance. A slope follows its props, and print is under what stands by it."""
    cut, corners = slab.cut, slab.every_corner
    level = cut.of.part.base + slab.lift if cut.form in ("slope", "prop", "wall") else corners[:, 2].min()
    nearness = corners[:, :2].mean(axis=0) @ _VIEW[2, :2] + (cut.form == "slope")
    return round(float(level), 4), cut.form != "print", float(nearness)


def _on_page(to_page: Floats, corners: Floats) -> Floats:
    points: Floats = corners @ to_page[:, :3].T + to_page[:, 3]
    return points


def _draw_slabs(
    pen: PdfPen, slabs: Sequence[_Slab], to_page: Floats, is_all_prisms: bool, is_new: bool
) -> None:
    """No order suits a tower or a bowl, so there each is left out where an earlier one is nearer."""
    ordered = sorted(slabs, key=_from_the_back)
    if is_all_prisms or not slabs:
        for slab in ordered:
            _draw_slab(pen, slab, to_page, is_new)
        return
    towards_the_eye = _VIEW[2] * np.linalg.norm(to_page[0, :3])
    meshes = [
        Mesh(np.column_stack([_on_page(to_page, each.vertices), each.vertices @ towards_the_eye]), each.faces)
        for each in (slab.mesh for slab in ordered)
    ]
    nearest = blank_around(np.vstack([mesh.vertices[:, :2] for mesh in meshes]), _PIXEL)
    for slab, mesh in zip(ordered, meshes, strict=True):
        own, _ = nearest_of(mesh.triangles, nearest)
        hidden = _hidden(own, nearest)
        np.maximum(nearest.heights, own.heights, out=nearest.heights)
        around = shapely.box(*mesh.bounds[:, :2].ravel()).buffer(1 * MM, join_style="mitre")
        with pen.clipped(around - hidden) if hidden else nullcontext():
            if slab.cut.of.part.mesh:
                draw_mesh(pen, picture_of(mesh, _PIXEL), slab.cut.of.color, HAIRLINE)
            else:
                _draw_slab(pen, slab, to_page, is_new)


def _hidden(own: Relief, nearest: Relief) -> shapely.Geometry:
    """Of a slab, and of a margin for its lines."""
    from scipy.ndimage import maximum_filter

    heights = np.where(np.isfinite(own.heights), own.heights, maximum_filter(own.heights, 7))
    is_hidden = np.isfinite(heights) & (heights < nearest.heights - _PIXEL / 10)
    return replace(own, heights=is_hidden.astype(float)).above(0).simplify(_PIXEL)


def draw_mesh(pen: PdfPen, picture: MeshPicture, color: Color, width: float) -> None:
    """`width` is that of the line around it."""
    if outline := picture.outline:
        with pen.clipped(outline):
            pen.image(picture.image(color).convert("RGB"), picture.bounds)
        pen.stroke(outline, width, GREY)


def _seen_sides(slab: _Slab) -> list[tuple[Floats, Floats]]:
    """The corners (4, 3) and the normal of each that faces the eye, from the furthest to the nearest."""
    rims = rims_of([slab.shape] if slab.thickness else [])
    front = [slab.corners(ends) for ends in (rims.start, rims.end)]
    back = [slab.corners(ends, slab.thickness) for ends in (rims.end, rims.start)]
    quads, normals = np.stack(front + back, axis=1), rims.outward @ slab.to_board[:3, :2].T
    sides = [side for side in zip(quads, normals, strict=True) if side[1] @ _VIEW[2] > 1e-9]
    return sorted(sides, key=lambda side: side[0].mean(axis=0) @ _VIEW[2])


def _draw_slab(pen: PdfPen, slab: _Slab, to_page: Floats, is_new: bool) -> None:
    cut, turn, shape = slab.cut, slab.to_board[:3, :3], slab.shape
    plain = palette.rgb((cut.form != "layer" and cut.of.part.color) or palette.CARD)
    ink, width = (palette.rgb(palette.DARK_INK), 1.2 * HAIRLINE) if is_new else (GREY, 0.7 * HAIRLINE)

    def shaded(normal: Floats) -> Color:
        red, green, blue = np.multiply(plain, 0.78 + 0.22 * float(normal @ _LAMP)).tolist()
        return red, green, blue

    sides = [(shapely.Polygon(_on_page(to_page, corners)), normal) for corners, normal in _seen_sides(slab)]
    for side, normal in sides:
        pen.fill(side, shaded(normal))
        pen.stroke(side, HAIRLINE / 2, shaded(normal))
    outlines = [shapely.make_valid(side) for side, _ in sides]
    # The lines of thin layers would run together.
    if (edge := shapely.union_all(shapely.buffer(outlines, 1e-6))).area > width * edge.length:
        pen.stroke(edge.simplify(1e-5), width, ink)

    is_front = turn[:, 2] @ _VIEW[2] > 0
    depth = 0 if is_front else slab.thickness
    top = shapely.transform(shape, lambda points: _on_page(to_page, slab.corners(points, depth)))
    pen.fill(top, shaded(turn[:, 2] * (1 if is_front else -1)))
    if cut.face:
        to_board = slab.to_board + np.outer((0, 0, slab.lift, 0), (0, 0, 0, 1))
        with pen.clipped(top), pen.transformed(np.vstack([(to_page @ to_board)[:, [0, 1, 3]], (0, 0, 1)])):
            paint_face(pen, cut.face, most_pixels=600)
    pen.stroke(top, width, ink)


def _draw_labels(
    pen: PdfPen, slabs: Sequence[_Slab], labels: Mapping[Cut, str], to_page: Floats, box: Box
) -> None:
    """One for each piece, beside it and clear of the others."""
    taken: list[Floats] = []
    for label, slab in list({labels[slab.cut]: slab for slab in slabs}.items())[:_MOST_LABELS]:
        rim = slab.corners(shapely.get_coordinates(slab.shape.exterior))
        corners = _on_page(to_page, slab.every_corner if slab.cut.form == "mesh" else rim)
        point = corners[corners[:, 0].argmax()]
        ways = [
            point + reach * np.array([math.cos(turn), math.sin(turn)])
            for reach in (5 * MM, 10 * MM)
            for turn in np.radians([30, -30, 90, -90, 150])
        ]
        ways = [np.clip(each, np.add(box[:2], _BADGE), np.subtract(box[2:], _BADGE)) for each in ways]
        clear = (way for way in ways if all(math.dist(way, each) > 2.3 * _BADGE for each in taken))
        spot = next(clear, ways[0])
        taken.append(spot)
        pen.stroke(shapely.LineString([point, spot]), 2 * HAIRLINE, _NEW)
        pen.fill(shapely.Point(spot).buffer(_BADGE), _NEW)
        size = min(8 * POINT, 1.6 * _BADGE / width_of(label, 1, is_bold=True))
        pen.text(spot[0], spot[1] - 0.36 * size, size, label, WHITE, "middle", is_bold=True)
