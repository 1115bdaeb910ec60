"""Plane geometry: a part's outline from its description, and any outline as convex pieces."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
import shapely.affinity
from numpy.typing import NDArray

from dicesim.board.parts import Outline
from dicesim.board.toml.fields import MAX_LENGTH, BoardError
from dicesim.board.toml.part_schema import PartSpec
from dicesim.core.arrays import Floats
from dicesim.core.units import MM

# Arcs become chords that stray no further than half the tolerance of a touch.
ARC_TOLERANCE = 0.05 * MM
# What is left over when outlines that should meet exactly are subtracted.
SLIVER_AREA = (0.001 * MM) ** 2

_Corner = tuple[float, float]
_Side = tuple[_Corner, _Corner]


def polygons(geometry: shapely.Geometry) -> list[shapely.Polygon]:
    """The separate areas of any geometry, without its stray lines, points and slivers."""
    return [part for part in shapely.get_parts(shapely.get_parts(geometry)) if part.area > SLIVER_AREA]


def tidy(geometry: shapely.Geometry) -> Outline:
    areas = polygons(geometry)
    return areas[0] if len(areas) == 1 else shapely.MultiPolygon(areas)


def prepared_copies(outlines: Sequence[Outline] | NDArray[Any]) -> NDArray[Any]:
    """For many quick tests, by one thread at a time. A board's own outlines are shared by every thread.

    GEOS changes a prepared outline as it tests it. `shapely.intersects_xy` prepares a single one unasked.
    """
    copies: NDArray[Any] = shapely.from_wkb(shapely.to_wkb(outlines))
    shapely.prepare(copies)
    return copies


def rect(width: float, depth: float, x: float = 0, y: float = 0) -> shapely.Polygon:
    return shapely.box(x - width / 2, y - depth / 2, x + width / 2, y + depth / 2)


def outline_of(spec: PartSpec) -> Outline:
    """The part's shape about its own origin, less its holes, at its scale."""
    tolerance = ARC_TOLERANCE / max(spec.scale)
    if spec.rect:
        outline = rect(*spec.rect)
    elif spec.radius:
        outline = _round(spec.radius, tolerance, spec.inner_radius or 0, spec.angles)
    else:
        outline = _polygon(spec.polygon or [], "polygon")
    cuts = []
    for index, hole in enumerate(spec.holes):
        shape = (
            _round(hole.radius, tolerance) if hole.radius else _polygon(hole.polygon or [], "holes", index)
        )
        cuts.append(shapely.affinity.translate(shape, *hole.at))
        if not cuts[-1].intersects(outline):
            raise BoardError("it misses the part. Place holes from the part's own `at`.", "holes", index)
    if cuts:
        outline = tidy(outline - shapely.union_all(cuts))
        if outline.is_empty:
            raise BoardError("they leave nothing of the part. Make them smaller.", "holes")
    return outline if spec.scale == (1, 1) else _scaled(outline, spec.scale, scaling_centre(spec))


def scaling_centre(spec: PartSpec) -> _Corner:
    """A sector keeps its circle's centre, so that the slices of a wheel stay together."""
    x, y = shapely.multipoints(spec.polygon or [(0, 0)]).envelope.centroid.coords[0]
    return x, y


def _scaled(outline: Outline, factors: tuple[float, float], middle: _Corner) -> Outline:
    scaled = tidy(shapely.make_valid(shapely.affinity.scale(outline, *factors, origin=middle)))
    if scaled.is_empty:
        raise BoardError("it leaves nothing of the part. Make it larger.", "scale")
    if np.abs(scaled.bounds).max() > MAX_LENGTH:
        raise BoardError(f"it takes the part over the limit of {MAX_LENGTH:g} m. Make it smaller.", "scale")
    return scaled


def _polygon(points: list[tuple[float, float]], *place: str | int) -> shapely.Polygon:
    if len(set(points)) < 3:
        raise BoardError("it has no area. Give at least three corners.", *place)
    polygon = shapely.Polygon(points)
    if not polygon.is_valid or polygon.area <= SLIVER_AREA:
        raise BoardError("it crosses itself or has no area. List the corners in order around it.", *place)
    return polygon


def _round(
    radius: float, tolerance: float, inner: float = 0, angles: tuple[float, float] | None = None
) -> Outline:
    """A disc, a ring, or the sector of either that runs anticlockwise between `angles`."""
    # A multiple of four keeps a circle its own mirror image. Both arcs share the count, so never cross.
    sides = max(16, 4 * math.ceil(math.pi / math.acos(max(0, 1 - tolerance / radius)) / 4))
    start, end = angles or (0, math.tau)
    sweep = (end - start) % math.tau
    whole = min(sweep, math.tau - sweep) < 1e-9
    if whole:
        bearings = np.arange(sides) * math.tau / sides
    else:
        bearings = np.linspace(start, start + sweep, math.ceil(sides * sweep / math.tau) + 1)
    arc = np.column_stack([np.cos(bearings), np.sin(bearings)])
    if whole:
        return shapely.Polygon(radius * arc, [inner * arc] if inner else [])
    return shapely.Polygon(np.vstack([radius * arc, inner * arc[::-1] if inner else [(0, 0)]]))


def triangles(outline: Outline) -> Floats:
    """(n, 3, 2) anticlockwise triangles that cover the outline."""
    pieces = shapely.orient_polygons(shapely.get_parts(shapely.constrained_delaunay_triangles(outline)))
    corners: Floats = shapely.get_coordinates(pieces).reshape(-1, 4, 2)[:, :3]
    return corners


def convex_pieces(outline: Outline) -> list[Floats]:
    """Few convex polygons (corners, 2), anticlockwise, that cover the outline without overlap.

    This is Hertel and Mehlhorn's method: triangulate, then rub out each diagonal that no corner needs.
    """
    following: dict[_Side, _Side] = {}
    for triangle in triangles(outline).tolist():
        a, b, c = map(tuple, triangle)
        following |= {(a, b): (b, c), (b, c): (c, a), (c, a): (a, b)}
    preceding = {after: before for before, after in following.items()}

    diagonals = [(a, b) for a, b in following if a < b and (b, a) in following]
    for a, b in sorted(diagonals, key=lambda side: -math.dist(*side)):
        joins = [(preceding[a, b], following[b, a]), (preceding[b, a], following[a, b])]
        if all(_turns_left(before, after) for before, after in joins):
            del following[a, b], following[b, a]
            for before, after in joins:
                following[before], preceding[after] = after, before

    pieces = []
    while following:
        side, corners = next(iter(following)), []
        while side in following:
            corners.append(side[0])
            side = following.pop(side)
        pieces.append(np.array(corners))
    return pieces


def _turns_left(before: _Side, after: _Side) -> bool:
    """True also of a straight line."""
    (ax, ay), (bx, by), (cx, cy) = *before, after[1]
    cross = (bx - ax) * (cy - by) - (by - ay) * (cx - bx)
    return cross >= -1e-9 * math.dist(*before) * math.dist(*after)
