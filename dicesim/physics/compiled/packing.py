"""A board's dice and solids as the structs that the engine reads. This is ordinary Python."""

import itertools
import math
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from dicesim.core.arrays import Bools, Floats, Ints
from dicesim.core.rotations import unit
from dicesim.core.units import MM
from dicesim.model import Board, Material
from dicesim.model.dice import Die
from dicesim.model.meshes import Mesh, Tree, face_tree, inward_of, ridge_tree, ridges_of
from dicesim.model.outlines import Rims, prepared_copies, rims_of
from dicesim.model.parts import SAME_LEVEL
from dicesim.model.solids import Solid as BoardSolid
from dicesim.model.solids import mats_of, regions_of, solids_of
from dicesim.physics.compiled.extensions import WIDTH, Structs, allocate, blocks_of, list_of
from dicesim.physics.compiled.state import (
    Branch,
    CornerBlock,
    Edge,
    EdgeBlock,
    Face,
    FaceBlock,
    Facet,
    Ridge,
    Side,
    SideGroup,
    Solid,
)
from dicesim.physics.world import Things, has_acute_edges, with_padding

# The last bits of a die's corners and inertia come from LAPACK, and differ from one processor to another.
# Lengths are rounded to this many decimals of a metre, so that a stored throw replays on any of them.
_DECIMALS = 12
# What lies beyond a rim is judged this far out, so a narrower crack counts as a seam.
_OUTSIDE = 0.005 * MM
# The fewest sides in a `SideGroup`, but for the last of an outline.
_LEAST_GROUP = 8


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
        "corner_blocks": blocks_of(CornerBlock, points=corners),
        "edge_blocks": blocks_of(
            EdgeBlock, starts=edges["start"], alongs=edges["along"], squared_lengths=squared_lengths
        ),
        "face_blocks": blocks_of(FaceBlock, normals=faces["normal"], depths=faces["depth"]),
    }
    for name, items in lists.items():
        shape[name] = list_of(items)
    inertia = _rounded(np.sqrt(np.array(die.inertia) / die.mass)) ** 2
    shape["padding"], shape["core_radius"] = padded.edge_radius, np.linalg.norm(corners, axis=1).max()
    shape["least_depth"] = _rounded(faces["depth"]).min()
    shape["radius"] = shape["core_radius"] + shape["padding"]
    shape["mass"] = float(f"{die.mass:.9g}")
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


def fill_terrain(terrain: Structs, board: Board, things: Things) -> object:
    """Gives the arrays that `terrain` now points to."""
    solids = sorted(solids_of(board), key=lambda solid: -solid.part.highest)
    others = [solid for solid in solids if not solid.part.is_prism]
    solids = [solid for solid in solids if solid.part.is_prism]
    # The table's regions come last, and only their outlines are used.
    count, solids = len(solids), solids + regions_of(board)
    outlines = np.array([solid.outline for solid in solids], dtype=object)
    tops = np.array([solid.part.top for solid in solids], dtype=float)
    # Where a rim is cut decides the last bits of a throw, so how the print is divided up must not bear on it.
    rims = _cut(rims_of(outlines), rims_of([*outlines[:count], mats_of(board)]))
    is_wall, across_wall = _find_walls(rims, outlines[:count], tops)
    sides = _sides(rims, tops, is_wall, across_wall)
    groups, first_groups = _groups(sides, np.searchsorted(rims.outline, np.arange(len(outlines) + 1)))
    every = _solids([*solids, *others], things)
    prisms = every[: len(solids)]
    prisms["normal"] = _normals(tops)
    prisms["offset"] = tops[:, 0] * prisms["normal"][:, 2]
    prisms["first_group"], prisms["end_group"] = first_groups[:-1], first_groups[1:]
    _set_boxes(prisms, shapely.bounds(outlines))
    terrain["solids"], terrain["regions"] = list_of(every, count), list_of(prisms[count:])
    terrain["table"] = things.table
    terrain["groups"], terrain["sides"] = list_of(groups), list_of(sides)
    meshes = _fill_meshes(terrain, [solid.mesh for solid in others], len(solids)) if others else []
    return every, groups, sides, meshes


def _normals(tops: Floats) -> Floats:
    return unit(np.column_stack([-tops[:, 1:], np.ones(len(tops))]))


def _solids(solids: list[BoardSolid], things: Things) -> Structs:
    every = allocate(Solid, len(solids))
    every["thing"] = [things.numbers[solid.thing] for solid in solids]
    every["highest"] = [solid.part.highest for solid in solids]
    every["friction"] = [solid.part.material.friction for solid in solids]
    every["restitution"] = [solid.part.material.restitution for solid in solids]
    return every


def _sides(rims: Rims, tops: Floats, is_wall: Bools, across_wall: Floats) -> Structs:
    sides, own = allocate(Side, len(rims)), tops[rims.outline]
    sides["index"], sides["solid"] = np.arange(len(rims)), rims.outline
    for name, points in (("start", rims.start), ("end", rims.end)):
        sides[name] = np.column_stack([points, own[:, 0] + np.sum(own[:, 1:] * points, axis=1)])
    along, following = unit(sides["end"] - sides["start"]), rims.following
    sides["inverse_squared_length"] = 1 / np.sum((rims.end - rims.start) ** 2, axis=1)
    sides["is_wall"], sides["ends_walls"] = is_wall, ~is_wall[following]
    sides["outward"][:, :2] = rims.outward
    sides["across_top"] = np.cross(_normals(own), along)
    sides["across_wall"] = unit(across_wall - along * np.sum(across_wall * along, axis=1, keepdims=True))
    sides["before"][following], sides["after"] = -along, along[following]
    return sides


def _groups(sides: Structs, first_sides: Ints) -> tuple[Structs, Ints]:
    """With the first group of each solid. A search costs least with as many groups as each has sides."""
    starts = [
        np.arange(first, end, max(_LEAST_GROUP, math.isqrt(end - first)))
        for first, end in itertools.pairwise(first_sides)
    ]
    firsts = np.concatenate(starts)
    groups = allocate(SideGroup, len(firsts))
    groups["first_side"], groups["end_side"] = firsts, np.append(firsts[1:], len(sides))
    ends = sides["start"][:, :2], sides["end"][:, :2]
    low, high = np.minimum.reduceat(np.minimum(*ends), firsts), np.maximum.reduceat(np.maximum(*ends), firsts)
    _set_boxes(groups, np.hstack([low, high]))
    return groups, np.cumsum([0, *map(len, starts)])


def _set_boxes(structs: Structs, bounds: Floats) -> None:
    for name, column in zip(("left", "near", "right", "far"), bounds.T, strict=True):
        structs["box"][name] = column


def _find_walls(rims: Rims, outlines: NDArray[Any], tops: Floats) -> tuple[Bools, Floats]:
    """Which rims are walls (n,), and the way down each (n, 3).

    A flush or buried stretch is no wall, so nothing trips on it.
    """
    outward = rims.outward
    outside = rims.at(0.5) + _OUTSIDE * outward
    outlines = prepared_copies(outlines)
    rim, neighbour = shapely.STRtree(outlines).query(shapely.points(outside))
    is_there = shapely.intersects_xy(outlines[neighbour], outside[rim]) & (neighbour != rims.outline[rim])
    rim, neighbour = rim[is_there], neighbour[is_there]

    def rises(offset: float) -> Floats:
        """(2, pairs): how far the neighbour's top is above the solid's own plane, at each end."""
        ends = np.stack([rims.start[rim], rims.end[rim]]) + offset * outward[rim]
        difference = tops[neighbour] - tops[rims.outline[rim]]
        heights: Floats = difference[:, 0] + np.sum(difference[:, 1:] * ends, axis=2)
        return heights

    is_wall = np.ones(len(rims), dtype=bool)
    is_wall[rim[(rises(_OUTSIDE) > -SAME_LEVEL).all(axis=0)]] = False
    # Where a slope falls away from the very rim, as at the head of a ramp, that is the way down.
    down, is_crest = np.tile((0.0, 0.0, -1.0), (len(rims), 1)), (np.abs(rises(0)) < SAME_LEVEL).all(axis=0)
    rim, slopes = rim[is_crest], tops[neighbour[is_crest], 1:]
    down[rim] = np.column_stack([outward[rim], np.sum(slopes * outward[rim], axis=1)])
    return is_wall, down


def _cut(rims: Rims, by: Rims) -> Rims:
    """Wherever their neighbours change."""
    shift = _OUTSIDE * rims.outward
    lines = shapely.linestrings(np.stack([by.start, by.end], axis=1))
    beside = shapely.linestrings(np.stack([rims.start + shift, rims.end + shift], axis=1))
    rim, other = shapely.STRtree(lines).query(beside, "intersects")
    along, across = (rims.end - rims.start)[rim], by.outward[other]
    with np.errstate(divide="ignore", invalid="ignore"):  # parallel lines cut nowhere
        shares = np.sum((by.start[other] - (rims.start + shift)[rim]) * across, axis=1)
        shares /= np.sum(along * across, axis=1)
        is_cut = np.minimum(shares, 1 - shares) * np.linalg.norm(along, axis=1) > 2 * _OUTSIDE
    rim = np.concatenate([np.arange(len(rims)), rim[is_cut]])
    shares = np.concatenate([np.zeros(len(rims)), shares[is_cut]])
    order = np.lexsort((shares, rim))
    rim, starts = rim[order], rims.take(rim[order]).at(shares[order])
    # Two solids that meet cut a third at one place.
    is_apart = np.linalg.norm(np.diff(starts, axis=0), axis=1) > _OUTSIDE
    is_new = np.append(True, (np.diff(rim) > 0) | is_apart)
    pieces = Rims(starts, starts, rims.outline[rim], rims.ring[rim]).take(is_new)
    return Rims(pieces.start, pieces.start[pieces.following], pieces.outline, pieces.ring)


# --- A board's meshes and raised parts and the trees that search them.

# Boxes are in single precision. Each grows by this share of its distance from the origin, and this much.
_ROUNDING, _SPARE = 4e-7, 0.001 * MM


def _fill_meshes(terrain: Structs, meshes: list[Mesh], first_solid: int) -> list[Structs | Floats | Ints]:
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
