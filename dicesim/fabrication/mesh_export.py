"""A board as triangles: STL in millimetres with z up, and GLB in metres with y up, as each is expected."""

import numpy as np
import trimesh

from dicesim.board.outlines import triangles
from dicesim.core.errors import InputError
from dicesim.core.units import MM
from dicesim.fabrication.pieces import Piece

# Print is given this much height for each layer of it, so that a viewer shows it.
_INK = 0.02 * MM
_Z_UP_TO_Y_UP = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


def stl(pieces: list[Piece]) -> bytes:
    """One closed shell for each solid piece. Print has no thickness, and is left out."""
    shells = [_prism(piece) for piece in pieces if not piece.part.printed]
    if not shells:
        raise InputError("the board is all print, which has no solid. Export it as .svg, .pdf or .glb.")
    return bytes(trimesh.exchange.stl.export_stl(trimesh.util.concatenate(shells)))


def glb(pieces: list[Piece]) -> bytes:
    scene, layers = trimesh.Scene(), dict[Piece, int]()
    for piece in pieces:
        if piece.part.printed:
            beneath = (n for other, n in layers.items() if other.on is piece.on and _overlap(other, piece))
            layers[piece] = 1 + max(beneath, default=0)
        mesh = _prism(piece, layers.get(piece, 0) * _INK).apply_scale(MM).apply_transform(_Z_UP_TO_Y_UP)
        linear = [*np.power(piece.color, 2.2), 1.0]
        look = trimesh.visual.material.PBRMaterial(
            baseColorFactor=linear, metallicFactor=0, roughnessFactor=0.9
        )
        mesh.visual = trimesh.visual.TextureVisuals(material=look)
        scene.add_geometry(mesh, node_name=piece.name, geom_name=piece.name)
    return bytes(trimesh.exchange.gltf.export_glb(scene, include_normals=False))


def _overlap(one: Piece, other: Piece) -> bool:
    return bool(one.outline.intersects(other.outline) and (one.outline & other.outline).area > MM**2)


def _prism(piece: Piece, lift: float = 0) -> trimesh.Trimesh:
    """In millimetres, since trimesh merges points by an absolute tolerance."""
    flat, faces = np.unique(triangles(piece.outline).reshape(-1, 2), axis=0, return_inverse=True)
    prism = trimesh.creation.extrude_triangulation(flat / MM, faces.reshape(-1, 3), height=1)
    corners = np.array(prism.vertices)
    top = piece.part.top.at(corners[:, :2] * MM) + lift
    corners[:, 2] = np.where(corners[:, 2] > 0.5, top, piece.part.base) / MM
    # Where a ramp comes down to nothing, its side has no area.
    mesh = trimesh.Trimesh(corners.round(6), prism.faces)
    mesh.update_faces(mesh.nondegenerate_faces(height=1e-9))
    return mesh
