"""From a mesh to the die that it is: its sides, rounding and mass."""

import math
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from dicesim.core.arrays import Floats, Ints, in_blocks
from dicesim.core.errors import InputError
from dicesim.core.rotations import about, matrices, unit
from dicesim.core.stored import Stored
from dicesim.core.units import MM
from dicesim.dice.convex import (
    MAX_FACES,
    SAME_FACE,
    ConvexShape,
    Hull,
    check_is_solid,
    hull_of,
    length_of,
    lies_steady,
    numbering,
)
from dicesim.dice.mesh_files import GLTF, mesh_stamp, read_triangles
from dicesim.dice.shapes import Die
from dicesim.dice.sides import Faces, Outside, corners_of, is_open, large_faces, outside_of
from dicesim.dice.solids import Mass, area_of, joined, mass_of, solid_of, volume_of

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
    rough = outside_of(points - (mean := points.mean(axis=0)))
    middle, length = mass_of(rough.triangles).centre, length_of(rough.corners)
    vertices, outside = (vertices - mean - middle) / length, outside_of((rough.corners - middle) / length)

    large = large_faces(vertices[faces], outside)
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
