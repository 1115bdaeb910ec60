"""A board as triangles: STL in millimetres with z up, and GLB in metres with y up, as each is expected."""

from functools import partial

import numpy as np
import trimesh

from dicesim.board.outlines import extremes_of, triangles
from dicesim.core.errors import InputError
from dicesim.core.units import MM
from dicesim.fabrication.pieces import Piece

# Print is given this much height for each layer of it, so that a viewer shows it.
_INK = 0.02 * MM
_Z_UP_TO_Y_UP = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


def stl(pieces: list[Piece]) -> bytes:
    """One shell for each solid piece. Print has no thickness, and is left out."""
    shells = [_shell(piece) for piece in pieces if not piece.part.printed]
    if not shells:
        raise InputError("the board is all print, which has no solid. Export it as .svg, .pdf or .glb.")
    return bytes(trimesh.exchange.stl.export_stl(trimesh.util.concatenate(shells)))


def glb(pieces: list[Piece]) -> bytes:
    scene, layers = trimesh.Scene(), dict[Piece, int]()
    for piece in pieces:
        if piece.part.printed:
            beneath = (n for other, n in layers.items() if other.on is piece.on and _overlap(other, piece))
            layers[piece] = 1 + max(beneath, default=0)
        mesh = _shell(piece, layers.get(piece, 0) * _INK).apply_scale(MM)
        for name, each in _painted(piece, mesh).items():
            scene.add_geometry(each.apply_transform(_Z_UP_TO_Y_UP), node_name=name, geom_name=name)
    return bytes(trimesh.exchange.gltf.export_glb(scene, include_normals=False))


def _painted(piece: Piece, mesh: trimesh.Trimesh) -> dict[str, trimesh.Trimesh]:
    """By name. A top that has a picture is a mesh of its own."""
    material = partial(trimesh.visual.material.PBRMaterial, metallicFactor=0, roughnessFactor=0.9)
    color = [*np.power(piece.color, 2.2), 1.0]
    sides = {"doubleSided": True} if piece.part.mesh else {}
    plain = trimesh.visual.TextureVisuals(material=material(baseColorFactor=color, **sides))
    if not piece.artwork:
        mesh.visual = plain
        return {piece.name: mesh}
    is_top, bounds = mesh.face_normals[:, 2] > 1e-6, extremes_of(piece.outline)
    top, rest = (trimesh.Trimesh(mesh.vertices, mesh.faces[rows]) for rows in (is_top, ~is_top))
    picture = piece.artwork.within(piece.outline, piece.color)
    places = (top.vertices[:, :2] - bounds[0]) / np.ptp(bounds, axis=0)
    top.visual, rest.visual = trimesh.visual.TextureVisuals(places, material(baseColorTexture=picture)), plain
    return {piece.name: rest, f"{piece.name} (image)": top}


def _overlap(one: Piece, other: Piece) -> bool:
    return bool(one.outline.intersects(other.outline) and (one.outline & other.outline).area > MM**2)


def _shell(piece: Piece, lift: float = 0) -> trimesh.Trimesh:
    """In millimetres, since trimesh merges points by an absolute tolerance."""
    if given := piece.part.mesh:
        mesh = trimesh.Trimesh(given.vertices / MM, given.faces.copy(), process=False)
        trimesh.repair.fix_inversion(mesh)  # if it is closed, and inside out
        return mesh
    flat, faces = np.unique(triangles(piece.outline).reshape(-1, 2), axis=0, return_inverse=True)
    prism = trimesh.creation.extrude_triangulation(flat / MM, faces.reshape(-1, 3), height=1)
    corners = np.array(prism.vertices)
    top = piece.part.top.at(corners[:, :2] * MM) + lift
    corners[:, 2] = np.where(corners[:, 2] > 0.5, top, piece.part.base) / MM
    # Where a ramp comes down to nothing, its side has no area.
    mesh = trimesh.Trimesh(corners.round(6), prism.faces)
    mesh.update_faces(mesh.nondegenerate_faces(height=1e-9))
    return mesh
