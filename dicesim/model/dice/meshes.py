"""From a mesh to the die that it is: its sides, rounding and mass."""

import math
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from dicesim.core.arrays import Floats, Ints, in_blocks
from dicesim.core.errors import InputError
from dicesim.core.rotations import about, matrices, unit
from dicesim.core.stored import Stored
from dicesim.core.units import MM
from dicesim.model.dice.convex import (
    MAX_FACES,
    SAME_FACE,
    ConvexShape,
    Hull,
    Mass,
    area_of,
    area_vectors,
    check_is_solid,
    hull_of,
    joined,
    length_of,
    lies_steady,
    mass_of,
    numbering,
    solid_of,
    volume_of,
)
from dicesim.model.dice.shapes import Die
from dicesim.model.mesh_files import GLTF, mesh_stamp, read_triangles

# --- Telling a die's large faces from its bevels, its rounding and its numerals.
# Lengths here are shares of the mesh's own, and the origin is inside it.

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


def _outside_of(points: Floats) -> Outside:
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


def _large_faces(triangles: Floats, outside: Outside) -> Faces | None:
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
    if volume_of(outside.triangles) < _LEAST_LEFT * volume_of(_outside_of(corners).triangles):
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


# --- The die that fits them.

Vector = tuple[float, float, float]
Corners = tuple[Vector, ...]
Inside = Literal["closed", "patched", "unknown"]

# As shares of the mesh's length. A face that is not quite flat makes a shallower dent than a numeral does.
_DEEPEST_DENT, _SHARP = 0.003, 0.001
# As shares of its length: how far the die may stand out beyond a flat face of the mesh, and beyond a curve.
_BEYOND_A_FLAT, _BEYOND_A_CURVE = 0.02, 0.04
# A multiple of 4 and of 6, which keeps the shape of a square or a hexagonal token.
_RIM_FACES = 24
# A coin's thickness over its diameter. One that is thicker often ends on its rim, and a thinner one seldom.
_STANDS = 0.2
# Of its hull. A tray or a tower fills less, and is not centred in it as a skeleton of a die is.
_LEAST_FILLED, _CENTRED = 0.5, 0.02
# A hull of more points is slow, so then only the outermost in each cell of a grid counts.
_MOST_POINTS, _CELLS = 100_000, 100

_NOT_A_DIE = "is not a die: {}. Check that it is the right file."

# glTF is meant to be in metres. One that is larger than this is not, as a game's dice seldom are.
_LARGEST_IN_METRES = 0.2


class MeasuredMesh(Stored):
    """All that makes a die of a mesh that is not just a sharp, convex solid. It is along the file's axes."""

    normals: Annotated[Corners, Field(min_length=4, max_length=MAX_FACES + 2)]  # its sides come first
    depths_m: tuple[Annotated[float, Field(gt=0)], ...]  # from its centre of mass
    sides: Annotated[int, Field(ge=1)]
    height_m: Annotated[float, Field(gt=0)]
    length_m: Annotated[float, Field(gt=0)]
    edge_radius_m: Annotated[float, Field(ge=0)]
    volume_m3: Annotated[float, Field(gt=0)]
    inertia_m2: tuple[Vector, Vector, Vector]  # for each unit of mass
    off_centre_m: Vector  # from the centre of its hull to its centre of mass
    inside: Inside  # if it is unknown, the mass is that of its hull

    @model_validator(mode="after")
    def _is_a_solid(self) -> Self:
        normals, depths = np.array(self.normals), np.array(self.depths_m) / self.length_m
        is_sound = self.sides <= len(normals) == len(depths) and np.allclose(np.sum(normals**2, axis=1), 1)
        if not (is_sound and 1e-6 < min(depths) <= max(depths) < 2) or is_open(corners_of(normals, depths)):
            raise ValueError("its faces make no solid")
        if np.linalg.eigvalsh(self.inertia_m2).min() <= 0:
            raise ValueError("its inertia must be above 0")
        return self

    @property
    def shape(self) -> ConvexShape:
        mass = Mass(self.volume_m3, np.array(self.off_centre_m), np.array(self.inertia_m2))
        planes = np.array(self.normals), np.array(self.depths_m)
        return ConvexShape(*planes, self.sides, self.height_m, self.length_m, self.edge_radius_m, mass)


# A sharp, convex solid is told whole by its corners, in metres.
DieMesh = Annotated[Corners, Field(max_length=1000)] | MeasuredMesh


def measure(triangles: Floats, metres: float) -> DieMesh:
    """`metres` is the unit of the `triangles` (n, 3, 3). An error is the end of a sentence about them."""
    check_is_solid(triangles.reshape(-1, 3))
    vertices, faces = joined(triangles)
    points = _outermost(vertices) if len(vertices) > _MOST_POINTS else triangles.reshape(-1, 3)
    rough = _outside_of(points - (mean := points.mean(axis=0)))
    middle, length = mass_of(rough.triangles).centre, length_of(rough.corners)
    vertices, outside = (vertices - mean - middle) / length, _outside_of((rough.corners - middle) / length)

    large = _large_faces(vertices[faces], outside)
    sharp = None if large and large.is_bevelled else hull_of(points)
    if sharp and _is_whole(triangles, sharp, area_of(rough.triangles)):
        return tuple(map(tuple, (sharp.corners * metres).tolist()))

    mass, inside = _mass(vertices, faces, outside)
    is_skeleton = large and large.large > 3 and np.linalg.norm(mass.centre) < _CENTRED
    if (filled := mass.volume / volume_of(outside.triangles)) < _LEAST_FILLED and not is_skeleton:
        raise InputError(_NOT_A_DIE.format(f"it is mostly hollow, and fills {filled:.0%} of its outline"))
    if sharp and not (large and _has_slopes(sharp, large)):
        normals, radius, count = sharp.normals, 0.0, len(sharp.normals)
    elif large:
        (normals, radius), count = _fitted(large, outside), large.large
    else:
        raise InputError(_NOT_A_DIE.format("it is round or uneven, with too few flat sides to lie on"))

    depths = outside.reach(normals) - normals @ mass.centre
    is_side = lies_steady(Die(normals, depths, 0)) & (np.arange(len(normals)) < count)
    order, size = numbering(normals, is_side), length * metres
    return MeasuredMesh(
        normals=normals[order].tolist(),
        depths_m=(depths[order] * size).tolist(),
        sides=int(is_side.sum()),
        height_m=np.ptp(outside.corners @ normals[is_side].T, axis=0).min() * size,
        length_m=size,
        edge_radius_m=radius * size if radius > _SHARP else 0,
        volume_m3=mass.volume * size**3,
        inertia_m2=(mass.inertia * size**2).tolist(),
        off_centre_m=(mass.centre * size).tolist(),
        inside=inside,
    )


def described(die: Die, mesh: DieMesh | None) -> str:
    """In one or two sentences. `mesh` is what it was made from."""
    height = np.ptp(die.core @ die.ups.T, axis=0).min() + 2 * die.edge_radius
    size = f"{height / MM:.3g} mm {'high' if die.reads_down else 'between faces'}"
    words = f"{die.sides} sides, {size}, edge radius {die.edge_radius / MM:.2g} mm, {1000 * die.mass:.3g} g."
    if not isinstance(mesh, MeasuredMesh):
        return words
    if mesh.inside == "unknown":
        return f"{words} Its mesh encloses no clear solid, so it is taken to have no pips or hollows."
    offset = np.array(mesh.off_centre_m) * die.depths[0] / mesh.depths_m[0]
    place = "in the middle"
    if (distance := round(math.hypot(*offset) / MM, 3)) > 0:
        toward = 1 + (np.array(mesh.normals[: mesh.sides]) @ offset).argmax()
        place = f"{distance:g} mm off the middle, most nearly toward face {toward}"
    patched = ", once the gaps in its mesh are closed" * (mesh.inside == "patched")
    return f"{words} Its centre of mass is {place}{patched}."


def _outermost(points: Floats) -> Floats:
    low, size = points.min(axis=0), np.ptp(points, axis=0)
    points = points[np.argsort(-np.linalg.norm((points - low) / size - 0.5, axis=1))]
    cells = ((points - low) / size * _CELLS).astype(np.int64) @ (1, 2**10, 2**20)
    return points[np.unique(cells, return_index=True)[1]]


def _mass(vertices: Floats, faces: Ints, outside: Outside) -> tuple[Mass, Inside]:
    solid = solid_of(vertices, faces)
    if 0 < volume_of(solid.triangles) < 1.01 * volume_of(outside.triangles):
        mass = mass_of(solid.triangles)
        is_within = (outside.planes[:, :3] @ mass.centre < outside.planes[:, 3]).all()
        if is_within and np.linalg.eigvalsh(mass.inertia)[0] > 0:
            return mass, "patched" if solid.had_gaps else "closed"
    return mass_of(outside.triangles), "unknown"


def _is_whole(triangles: Floats, hull: Hull, area: float) -> bool:
    """Whether they are just the surface of their hull, whose `area` it is: with no gap, dent or hollow."""
    points = np.vstack([triangles.mean(axis=1), triangles.reshape(-1, 3)])
    dents = in_blocks(lambda some: (hull.offsets - some @ hull.normals.T).min(axis=1), points)
    return bool(dents.max() <= _DEEPEST_DENT * hull.length and area_of(triangles) > 0.99 * area)


def _has_slopes(hull: Hull, faces: Faces) -> bool:
    """Whether the hull has gentle slopes beside a large face, as up to a numeral that stands out."""
    nearest = (hull.normals @ faces.normals[: faces.large].T).max(axis=1)
    return bool(((math.cos(10 * SAME_FACE) < nearest) & (nearest < math.cos(SAME_FACE))).any())


def _fitted(faces: Faces, outside: Outside) -> tuple[Floats, float]:
    """The normals (n, 3) of the large faces and of any more that the shape needs, and its edge radius.

    More are added a whole kind at a time, so that a fair die stays fair.
    """
    normals, flats = _closed(faces, outside), faces.normals[faces.large :]
    while True:
        depths = outside.reach(normals)
        if is_open(corners := corners_of(normals, depths)):
            raise InputError(_NOT_A_DIE.format("its flat faces do not make a solid"))
        radius = _rounding(normals, depths, outside)
        core = corners_of(normals, depths - radius)
        if not len(more := _most_exceeded(flats, _BEYOND_A_FLAT, core, radius, outside)):
            tips = unit((corners @ normals.T > depths - 1e-3) @ normals)
            # It cannot lie on the curve that a tip stands for.
            both = np.vstack([normals, tips])
            tips = tips[~lies_steady(Die(both, outside.reach(both), 0))[len(normals) :]]
            more = _most_exceeded(tips, _BEYOND_A_CURVE, core, radius, outside)
        if not len(more) or len(normals) + len(more) > MAX_FACES:
            return normals, radius
        normals = np.vstack([normals, more])


def _most_exceeded(normals: Floats, allowed: float, core: Floats, radius: float, outside: Outside) -> Floats:
    """Those along which the rounded `core` stands out furthest beyond the mesh, if it does by too much."""
    beyond = (normals @ core.T).max(axis=1) + radius - outside.reach(normals)
    most = beyond.max(initial=0)
    worst: Floats = normals[(beyond > 0.8 * most) & (most > allowed)]
    return worst[~np.tril(worst @ worst.T > math.cos(SAME_FACE), -1).any(axis=1)]


def _rim(faces: Faces, outside: Outside) -> Floats:
    """A coin's normals round its edge. A thin one gets a slight ridge, or its flats would hold it upright."""
    axis = faces.normals[0]
    start = unit(np.cross(np.cross(axis, faces.normals[-1]), axis))
    ring: Floats = matrices(about(axis, np.arange(_RIM_FACES) * math.tau / _RIM_FACES)) @ start
    thickness = outside.reach(faces.normals[:2]).sum()
    if thickness > _STANDS:
        return ring
    return unit(np.vstack([ring + 2 * thickness * axis, ring - 2 * thickness * axis]))


def _closed(faces: Faces, outside: Outside) -> Floats:
    """The normals of the large faces, and of a coin's rim or a barrel's ends, which they leave open."""
    large = faces.normals[: faces.large]
    if faces.large == 2:
        return np.vstack([large, _rim(faces, outside)])
    if not is_open(corners_of(large, np.full(len(large), 0.1))):
        return large
    away, axis = -large.mean(axis=0), np.linalg.svd(large)[2][-1]
    return np.vstack([large, axis, -axis] if np.abs(large @ axis).mean() < 0.1 else [large, unit(away)])


def _rounding(normals: Floats, depths: Floats, outside: Outside) -> float:
    """The edge radius with which the die reaches most nearly as far as the mesh does, in every direction."""
    from scipy.optimize import minimize_scalar

    # Evenly spread, by the golden angle.
    rises, turns = np.linspace(-1, 1, 2000), np.arange(2000) * math.pi * (3 - math.sqrt(5))
    directions = np.column_stack([*np.sqrt(1 - rises**2) * [np.cos(turns), np.sin(turns)], rises])
    wanted = outside.reach(directions)

    def misfit(radius: float) -> float:
        reaches = (directions @ corners_of(normals, depths - radius).T).max(axis=1) + radius
        return float(np.sum((reaches - wanted) ** 2))

    most = min(np.min(depths + outside.reach(-normals)) / 4, 0.8 * depths.min())
    return float(minimize_scalar(misfit, bounds=(0, most), options={"xatol": 1e-6}).x)


def read_mesh(path: Path, metres: float) -> DieMesh:
    """`metres` is the unit of its numbers, unless it is a glTF file that is a die's size in its own."""
    return _read_mesh(path, metres, mesh_stamp(path))


@lru_cache(maxsize=12)  # the editor reads a board again at every move of the mouse
def _read_mesh(path: Path, metres: float, stamp: object) -> DieMesh:
    triangles = read_triangles(path)
    if path.suffix.lower() in GLTF and np.ptp(triangles, axis=(0, 1)).max() < _LARGEST_IN_METRES:
        metres = 1.0
    try:
        return measure(triangles, metres)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
