"""A board's meshes and raised parts as the structs that the engine reads. This is ordinary Python."""

import numpy as np

from dicesim.board.box_trees import Tree, face_tree, ridge_tree
from dicesim.board.meshes import Mesh, inward_of, ridges_of
from dicesim.core.arrays import Floats, Ints
from dicesim.core.rotations import unit
from dicesim.core.units import MM
from dicesim.physics.compiled.lanes import WIDTH
from dicesim.physics.compiled.scene import Branch, Facet, Ridge
from dicesim.physics.compiled.structs import Structs, allocate, blocks_of, list_of

# Boxes are in single precision. Each grows by this share of its distance from the origin, and this much.
_ROUNDING, _SPARE = 4e-7, 0.001 * MM


def fill_meshes(terrain: Structs, meshes: list[Mesh], first_solid: int) -> list[Structs | Floats | Ints]:
    """Each is the next solid. Gives the arrays that `terrain` now points to."""
    mesh = Mesh.together(meshes)
    solids = first_solid + np.repeat(np.arange(len(meshes)), [len(each.faces) for each in meshes])
    ridges = _ridges(mesh, solids)[ridge_tree(mesh).items]
    # From each vertex along each of its edges.
    pairs = np.stack([mesh.faces, np.roll(mesh.faces, 1, axis=1)], axis=2).reshape(-1, 2)
    keys = np.unique(np.vstack([pairs, pairs[:, ::-1]]) @ (len(mesh.vertices), 1))
    tips, others = np.divmod(keys, len(mesh.vertices))
    lists: dict[str, Structs | Floats | Ints] = {
        "facets": _facets(mesh, solids)[face_tree(mesh).items],
        "facet_tree": _branches(face_tree(mesh)),
        "ridges": ridges,
        "ridge_tree": _branches(
            ridge_tree(mesh), np.stack([ridges["one_normal"], ridges["other_normal"]], 1)
        ),
        "spokes": np.ascontiguousarray(unit(mesh.vertices[others] - mesh.vertices[tips])),
        "first_spokes": np.searchsorted(tips, np.arange(len(mesh.vertices) + 1)),
    }
    for name, items in lists.items():
        terrain[name] = list_of(items)
    return list(lists.values())


def _facets(mesh: Mesh, solids: Ints) -> Structs:
    facets, corners = allocate(Facet, len(mesh.faces)), mesh.triangles
    facets["normal"], facets["inward"], facets["solid"] = mesh.normals, inward_of(mesh), solids
    facets["offset"] = np.sum(facets["normal"] * corners[:, 0], axis=1)
    facets["sides"] = np.sum(facets["inward"] * corners, axis=2)
    return facets


def _ridges(mesh: Mesh, solids: Ints) -> Structs:
    ends, faces, across = ridges_of(mesh)
    ridges, normals = allocate(Ridge, len(ends)), mesh.normals[faces]
    normals *= np.where(np.sum(normals * across[:, ::-1], axis=2) > 0, -1, 1)[..., None]
    is_an_end = np.sum(across[:, 0] * across[:, 1], axis=1) > 1 - 1e-12
    normals[is_an_end, 1] = -normals[is_an_end, 0]
    start, end = mesh.vertices[ends.T]
    ridges["start"], ridges["along"], ridges["solid"] = start, end - start, solids[faces[:, 0]]
    ridges["start_tip"], ridges["end_tip"] = ends.T
    ridges["one_across"], ridges["other_across"] = across.swapaxes(0, 1)
    ridges["one_normal"], ridges["other_normal"] = normals.swapaxes(0, 1)
    return ridges


def _branches(tree: Tree, pushes: Floats | None = None) -> Structs:
    """The root comes first. `pushes` (n, 2, 3) are the furthest apart that each ridge can give."""
    every, start = [], 0
    for depth, boxes in enumerate(tree.levels, start=1):
        size, cosine = WIDTH ** (len(tree.levels) - depth), np.zeros(len(boxes))
        if pushes is not None:
            cosines = np.sum(pushes * boxes.axes[np.arange(len(pushes)) // size, :1], axis=2).min(axis=1)
            cosine = np.minimum.reduceat(cosines, np.arange(0, len(pushes), size)).clip(0, 1)
        spare = _SPARE + _ROUNDING * np.sum(np.abs(boxes.centre) + boxes.half, axis=1, keepdims=True)
        x, y, z = boxes.axes.swapaxes(0, 1)
        sizes = {"centre": boxes.centre, "half": boxes.half + spare}
        branches = blocks_of(Branch, x=x, y=y, z=z, **sizes, cosine=cosine, sine=np.sqrt(1 - cosine**2))
        start += len(branches)
        branches["is_last"] = size == 1
        branches["first"] += start * (size > 1)
        every.append(branches)
    return np.concatenate(every, dtype=every[0].dtype)
