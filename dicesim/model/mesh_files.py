"""From a mesh file to its triangles, be they a die or a part of a board."""

import io
import json
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from dicesim.core.arrays import Floats
from dicesim.core.errors import InputError
from dicesim.core.files import file_stamp, named_file, read_bytes

GLTF = (".glb", ".gltf")
MESH_SUFFIXES = (".stl", ".obj", ".ply", ".off", *GLTF)
# A million triangles take 50 MB as binary STL, and up to 300 MB as text.
_MAX_BYTES, _MAX_TRIANGLES = 300 * 10**6, 2 * 10**6
_STL_HEADER, _STL_TRIANGLE = 84, 50  # bytes


def mesh_stamp(path: Path) -> tuple[object, ...]:
    """It changes whenever the mesh does. A glTF file may keep its numbers in others."""
    others: list[Path] = []
    with suppress(Exception):  # `read_triangles` says what is wrong with it
        others = [named_file(path.parent, name) for name in buffer_files(path).values()]
    return tuple(map(file_stamp, (path, *others)))


def read_triangles(path: Path) -> Floats:
    """(n, 3, 3): the corners of each, in the file's own numbers, and where its scene puts them."""
    import trimesh

    if (kind := path.suffix.lower()) not in MESH_SUFFIXES:
        kinds = ", ".join(MESH_SUFFIXES)
        raise InputError(f"{path}: is not a kind of mesh that can be read. Export it as one of: {kinds}.")
    data = read_bytes(path, _MAX_BYTES)
    with _blaming(path):
        data = _tidied(data, kind)
        tree = _gltf_tree(data) if kind in GLTF else {}
        if re.search("draco|meshopt", str(tree.get("extensionsRequired"))):
            raise InputError("is compressed, by Draco or meshopt. Export it without compression.")
        files = {uri: named_file(path.parent, name) for uri, name in _buffer_names(tree).items()}
        buffers = {uri: read_bytes(file, _MAX_BYTES) for uri, file in files.items()}
        # From memory, so that trimesh opens no other file that this one names.
        scene: Any = trimesh.load(
            io.BytesIO(data), kind[1:], buffers, force="scene", process=False, skip_materials=True
        )
        nodes = (scene.graph[node] for node in scene.graph.nodes_geometry)
        placed = [(at, scene.geometry[name]) for at, name in nodes if hasattr(scene.geometry[name], "faces")]
        if sum(len(mesh.faces) for _, mesh in placed) > _MAX_TRIANGLES:
            raise InputError(f"has over {_MAX_TRIANGLES:,} triangles. Export it with fewer.")
        return np.concatenate([_placed(mesh, at) for at, mesh in placed if len(mesh.faces)])


def _placed(mesh: Any, at: Floats) -> Floats:
    """Its triangles, moved by the matrix (4, 4). One that mirrors them would turn them inside out."""
    if mesh.faces.min() < 0:
        raise IndexError
    triangles: Floats = (mesh.vertices @ at[:3, :3].T + at[:3, 3])[mesh.faces].reshape(len(mesh.faces), 3, 3)
    return np.asarray(triangles[:, ::-1] if np.linalg.det(at) < 0 else triangles)


def buffer_files(path: Path) -> dict[str, str]:
    """The names of the files in which a glTF file keeps its numbers, by their URIs. Others have none."""
    return _buffer_names(_gltf_tree(read_bytes(path, _MAX_BYTES))) if path.suffix.lower() in GLTF else {}


def _buffer_names(tree: Any) -> dict[str, str]:
    uris = (buffer.get("uri", "data:") for buffer in tree.get("buffers", ()))
    return {uri: unquote(uri) for uri in uris if not uri.startswith("data:")}


def _gltf_tree(data: bytes) -> Any:
    is_binary = data.startswith(b"glTF")
    return json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")] if is_binary else data)


def _tidied(data: bytes, kind: str) -> bytes:
    """Without what trips trimesh: padding at the end, or tabs, indents and names in any encoding."""
    if kind == ".stl" and b"\0" in data[:_STL_HEADER]:  # as its count always has, if it is binary
        size = _STL_HEADER + _STL_TRIANGLE * int.from_bytes(data[80:_STL_HEADER], "little")
        if _STL_HEADER < len(data) < size <= _MAX_BYTES:
            raise InputError(f"is cut short, at {len(data):,} of {size:,} bytes. Fetch or export it again.")
        return data[:size]
    if kind in (".stl", ".obj"):
        data = data.translate(bytes.maketrans(b"\t", b" "), delete=bytes(range(128, 256)))
    return re.sub(rb"[\r\n] +|\r(?!\n)", b"\n", data.lstrip()) if kind == ".obj" else data


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except Exception as error:  # trimesh's readers raise whatever a damaged file leads them to
        problem = f"has no triangles that can be read as {path.suffix[1:].upper()}. Export it again."
        if "PLY is unexpected length" in str(error):
            problem = "is cut short, or is a binary PLY whose faces have different numbers of corners. "
            problem += "Export it with triangles only, or as text."
        raise InputError(f"{path}: {problem}") from None
