"""A die as the arrays that the engine reads."""

import numpy as np

from dicesim.board import Material
from dicesim.core.arrays import Floats
from dicesim.dice import Die
from dicesim.physics.compiled.lanes import WIDTH
from dicesim.physics.compiled.scene import CornerBlock, Edge, EdgeBlock, Face, FaceBlock
from dicesim.physics.compiled.structs import Structs, allocate, list_of
from dicesim.physics.world import has_acute_edges, with_padding

# The last bits of a die's corners and inertia come from LAPACK, and differ from one processor to another.
# Lengths are rounded to this many decimals of a metre, so that a stored throw replays on any of them.
_DECIMALS = 12


def fill_shape(shape: Structs, die: Die, material: Material) -> list[Structs | Floats]:
    """Gives the arrays that `shape` now points to."""
    padded = with_padding(die)
    corners = np.ascontiguousarray(_rounded(padded.core))
    edges, faces = _edges(padded, corners), _faces(padded)
    squared_lengths = np.sum(edges["along"] ** 2, axis=1)
    lists: dict[str, Structs | Floats] = {
        "corners": corners,
        "edges": edges,
        "faces": faces,
        "corner_blocks": _blocks(CornerBlock, points=corners),
        "edge_blocks": _blocks(
            EdgeBlock, starts=edges["start"], alongs=edges["along"], squared_lengths=squared_lengths
        ),
        "face_blocks": _blocks(FaceBlock, normals=faces["normal"], depths=faces["depth"]),
    }
    for name, items in lists.items():
        shape[name] = list_of(items)
    inertia = _rounded(np.sqrt(np.array(die.inertia) / die.mass)) ** 2
    shape["padding"], shape["core_radius"] = padded.edge_radius, np.linalg.norm(corners, axis=1).max()
    shape["radius"] = shape["core_radius"] + shape["padding"]
    shape["inertia"], shape["inverse_inertia"] = inertia, 1 / inertia
    shape["unevenness"] = np.max(np.abs(np.roll(inertia, 1) - np.roll(inertia, 2)) / inertia)
    shape["has_acute_edges"] = has_acute_edges(die)
    shape["friction"], shape["restitution"] = material.friction, material.restitution
    return list(lists.values())


def _rounded(lengths: Floats) -> Floats:
    return np.round(lengths, _DECIMALS) + 0.0  # with no negative zeros


def _edges(die: Die, corners: Floats) -> Structs:
    edges = allocate(Edge, len(die.edges))
    edges["start_corner"], edges["end_corner"] = die.edges.T
    starts, ends = corners[die.edges.T]
    edges["start"], edges["along"] = starts, ends - starts
    return edges


def _faces(die: Die) -> Structs:
    faces = allocate(Face, len(die.normals))
    depths = die.depths - die.edge_radius
    faces["normal"], faces["depth"] = die.normals, depths
    faces["tipping_height"] = np.hypot(depths, die.footing.clip(min=0)) - depths
    return faces


def _blocks(kind: type, **columns: Floats) -> Structs:
    """Each column, (n,) or (n, 3), dealt into the lanes of as many blocks as it takes."""
    count = len(next(iter(columns.values())))
    indices = np.arange(-(-count // WIDTH) * WIDTH).reshape(-1, WIDTH)
    blocks = allocate(kind, len(indices))
    for name, column in columns.items():
        blocks[name] = np.moveaxis(column[indices.clip(max=count - 1)], 1, -1)
    blocks["first"] = indices[:, 0]
    blocks["used"] = np.sum((indices < count) << np.arange(WIDTH), axis=1)
    return blocks
