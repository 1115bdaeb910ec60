"""A part's shape: a mesh file with its units and its origin, or a rectangle, a round shape or a polygon."""

import math
from functools import lru_cache
from pathlib import Path, PurePath

import numpy as np
import shapely
import shapely.affinity

from dicesim.core.arrays import Floats
from dicesim.core.errors import InputError
from dicesim.core.units import METRES_PER, MM
from dicesim.model.board_file.fields import MAX_LENGTH, BoardError
from dicesim.model.board_file.schema import PartSpec
from dicesim.model.mesh_files import GLTF, mesh_stamp, read_triangles
from dicesim.model.meshes import MAX_TRIANGLES, Mesh, is_closed
from dicesim.model.outlines import ARC_TOLERANCE, SLIVER_AREA, rect, tidy
from dicesim.model.parts import Outline

# Of its longest side. Anything else is in other units than was thought.
_SMALLEST, _LARGEST = 8 * MM, 5.0
# Under this, it may be.
DOUBTFUL_SIZE = 30 * MM
# A tower or a tray, for guessing its units.
_USUAL_SIZES = (40 * MM, 0.6)
# glTF is meant to be in metres. One that is larger than this is not.
_LARGEST_IN_METRES = 3
# A floor with no thickness lies this far above what it is on, so that it is the one which bears a die.
_FILM = 0.03 * MM
# For each of the file's axes, those that become x, y and z when it points up, and their signs.
_TURNS = {
    "z": ((0, 1, 2), (1, 1, 1)),
    "y": ((0, 2, 1), (1, -1, 1)),
    "x": ((2, 1, 0), (-1, 1, 1)),
    "-z": ((0, 1, 2), (1, -1, -1)),
    "-y": ((0, 2, 1), (1, 1, -1)),
    "-x": ((2, 1, 0), (1, 1, -1)),
}


def read_part_mesh(path: Path) -> Mesh:
    """In the file's own numbers, about their middle, and rounded as they are stored."""
    return _read(path, mesh_stamp(path))


@lru_cache(maxsize=12)  # the editor reads a board again at every move of the mouse
def _read(path: Path, stamp: object) -> Mesh:
    triangles = read_triangles(path)
    if len(triangles) > MAX_TRIANGLES:
        problem = f"has {len(triangles):,} triangles, and a part may have {MAX_TRIANGLES:,}"
        raise InputError(f"{path}: {problem}. Export it with fewer.")
    if not (np.abs(triangles) < 1e30).all():
        raise InputError(f"{path}: has a corner that is not a number. Export it again.")
    low, high = triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))
    centred = (triangles - (low + high) / 2).astype(np.float32).astype(float)
    if not (centred.any() and len((mesh := Mesh.of(centred)).faces)):
        raise InputError(f"{path}: has no triangle with any area. Export it again.")
    return mesh


def shaped(spec: PartSpec, read: Mesh, unit: float) -> Mesh:
    """In metres, upright and at its scale, with the middle of its underside at the origin.

    `unit` is that of the board's file.
    """
    is_gltf = PurePath(spec.mesh or "").suffix.lower() in GLTF
    if is_gltf and np.ptp(read.bounds, axis=0).max() < _LARGEST_IN_METRES:
        unit = 1.0
    factors = tuple(unit * factor for factor in (*spec.scale, 1)[:3])
    mesh = _shaped(read, spec.up or ("y" if is_gltf else "z"), factors)
    size, is_scaled = np.ptp(mesh.bounds, axis=0), "scale" in spec.model_fields_set
    if size.max() > _LARGEST or size.max() < (_SMALLEST / 8 if is_scaled else _SMALLEST):
        problem = f"it is {size_text(size)}, which is too {'large' if size.max() > 1 else 'small'} for a part"
        raise BoardError(f"{problem}. {advice_on_units(read, unit)}", "scale" if is_scaled else "mesh")
    return mesh


@lru_cache(maxsize=12)
def _shaped(read: Mesh, up: str, factors: tuple[float, ...]) -> Mesh:
    axes, signs = _TURNS[up]
    vertices = read.vertices[:, axes] * signs * factors
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    vertices -= (*(low + high)[:2] / 2, low[2])
    if not is_closed(read):
        vertices[:, 2] += _FILM
    return Mesh(vertices, read.faces)


def size_text(size: Floats) -> str:
    return " by ".join(f"{each / MM:.4g}" for each in size) + " mm"


def advice_on_units(read: Mesh, unit: float) -> str:
    """The scales that would give a mesh the size of a tower or a tray, if its numbers are read as `unit`."""
    longest, (least, most) = np.ptp(read.bounds, axis=0).max(), _USUAL_SIZES
    fitting = [name for name in ("mm", "cm", "in", "m") if least <= longest * METRES_PER[name] <= most]
    guesses = [f"scale = {METRES_PER[name] / unit:.6g} if its file is in {name}" for name in fitting]
    return f"Give it {', or '.join(guesses) or f'a scale: {0.15 / longest / unit:.3g} makes it 150 mm long'}."


# --- Flat shapes.


def outline_of(spec: PartSpec) -> Outline:
    """The part's shape about its own origin, less its holes, at its scale. It is not for a mesh."""
    tolerance = ARC_TOLERANCE / max(spec.scale)
    if spec.rect:
        outline = rect(*spec.rect)
    elif spec.radius:
        outline = _round(spec.radius, tolerance, spec.inner_radius or 0, spec.angles)
    else:
        outline = _polygon(spec.polygon or [], "polygon")
    cuts = []
    for index, hole in enumerate(spec.holes):
        corners = hole.polygon or []
        shape = _round(hole.radius, tolerance) if hole.radius else _polygon(corners, "holes", index)
        cuts.append(shapely.affinity.translate(shape, *hole.at))
        if not cuts[-1].intersects(outline):
            raise BoardError("it misses the part. Place holes from the part's own `at`.", "holes", index)
    if cuts:
        outline = tidy(outline - shapely.union_all(cuts))
        if outline.is_empty:
            raise BoardError("they leave nothing of the part. Make them smaller.", "holes")
    return outline if spec.scale == (1, 1) else _scaled(outline, spec.scale, scaling_centre(spec))


def scaling_centre(spec: PartSpec) -> tuple[float, float]:
    """A sector keeps its circle's centre, so that the slices of a wheel stay together."""
    x, y = shapely.multipoints(spec.polygon or [(0, 0)]).envelope.centroid.coords[0]
    return x, y


def _scaled(outline: Outline, factors: tuple[float, ...], middle: tuple[float, float]) -> Outline:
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
