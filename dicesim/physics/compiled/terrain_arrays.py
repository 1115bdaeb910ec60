"""A board's solids as the arrays that the engine reads."""

import itertools
import math

import numpy as np
import shapely

from dicesim.board import Board
from dicesim.board.outlines import Rims, rims_of
from dicesim.board.solids import Solid as BoardSolid
from dicesim.board.solids import mats_of, solids_of
from dicesim.core.arrays import Bools, Floats, Ints
from dicesim.core.rotations import unit
from dicesim.physics.compiled.scene import Side, SideGroup, Solid
from dicesim.physics.compiled.structs import Structs, allocate, list_of
from dicesim.physics.compiled.walls import find_walls

_LEAST_GROUP = 8


def fill_terrain(terrain: Structs, board: Board) -> list[Structs]:
    """Gives the arrays that `terrain` now points to."""
    solids = sorted(solids_of(board), key=lambda solid: -solid.part.highest)
    # The mats come last, as an outline on the table that has no walls.
    outlines = np.array([*(solid.outline for solid in solids), mats_of(board)], dtype=object)
    tops = np.array([*(solid.part.top for solid in solids), (0, 0, 0)], dtype=float)
    rims, is_wall, across_wall = find_walls(rims_of(outlines), outlines[:-1], tops)
    sides = _sides(rims, tops, is_wall, across_wall)
    groups, first_groups = _groups(sides, np.searchsorted(rims.outline, np.arange(len(outlines) + 1)))
    every = _solids(solids, tops)
    every["first_group"], every["end_group"] = first_groups[:-1], first_groups[1:]
    _set_boxes(every, shapely.bounds(outlines))
    terrain["solids"], terrain["mats"] = list_of(every, len(solids)), every[-1]
    terrain["groups"], terrain["sides"] = list_of(groups), list_of(sides)
    return [every, groups, sides]


def _normals(tops: Floats) -> Floats:
    return unit(np.column_stack([-tops[:, 1:], np.ones(len(tops))]))


def _solids(solids: list[BoardSolid], tops: Floats) -> Structs:
    every = allocate(Solid, len(tops))
    every["normal"] = _normals(tops)
    every["offset"] = tops[:, 0] * every["normal"][:, 2]
    every["highest"][:-1] = [solid.part.highest for solid in solids]
    every["friction"][:-1] = [solid.part.material.friction for solid in solids]
    every["restitution"][:-1] = [solid.part.material.restitution for solid in solids]
    every["touch"][:-1] = [solid.touch for solid in solids]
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
