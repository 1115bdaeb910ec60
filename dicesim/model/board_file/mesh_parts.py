"""A part that is read from a mesh file: its units, which way is up, and where its origin is."""

from functools import lru_cache
from pathlib import Path, PurePath

import numpy as np

from dicesim.core.arrays import Floats
from dicesim.core.errors import InputError
from dicesim.core.units import METRES_PER, MM
from dicesim.model.board_file.fields import BoardError
from dicesim.model.board_file.schema import PartSpec
from dicesim.model.mesh_files import GLTF, mesh_stamp, read_triangles
from dicesim.model.meshes import MAX_TRIANGLES, Mesh, is_closed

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
