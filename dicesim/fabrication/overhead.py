"""What raised parts and meshes hide from someone who looks down on a board, though not from a die."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
import shapely

from dicesim.board import Board, Part, Top
from dicesim.board.meshes import Mesh, relief_of
from dicesim.board.outlines import tidy
from dicesim.board.parts import Outline
from dicesim.board.zones import outline_over


def drawing_order(part: Part) -> tuple[bool, bool, float, bool]:
    """For a plan. A mesh may be both over and under a part, so it comes last, and needs `overheads_of`."""
    if part.is_prism:
        return False, False, part.highest, part.printed
    return bool(part.mesh), True, part.base, not part.printed


def overheads_of(board: Board) -> dict[int, Outline]:
    """By a part's index: where a raised part or a mesh is over it, or anything is over a mesh."""
    if board.is_all_prisms:
        return {}
    parts, found = board.parts, {}
    nearby = shapely.STRtree([part.outline for part in parts])
    for index, part in enumerate(parts):
        covers = (parts[other] for other in nearby.query(part.outline) if other != index)
        if hidden := tidy(part.outline & shapely.union_all([_hidden_by(each, part) for each in covers])):
            found[index] = hidden
    return found


def _hidden_by(cover: Part, part: Part) -> shapely.Geometry:
    if cover.mesh and part.mesh:  # erring this way leaves no gap between their pictures
        return _above(cover.mesh, part.mesh).buffer(-relief_of(cover.mesh).cell, join_style="mitre")
    if cover.mesh:
        return _above(cover.mesh, part.top)
    if part.mesh:
        return cover.outline - _above(part.mesh, cover.top)
    if cover.is_prism:
        return shapely.Polygon()
    return outline_over(cover, part)


@lru_cache(maxsize=32)
def _above(mesh: Mesh, other: Mesh | Top) -> shapely.Geometry:
    """Where it is the higher, to within a cell of its relief."""
    relief = relief_of(mesh)
    middles = relief.corner + relief.cell * (np.indices(relief.heights.shape).reshape(2, -1).T + 0.5)
    beneath = (other if isinstance(other, Top) else relief_of(other)).at(middles)
    is_higher = relief.heights > beneath.reshape(relief.heights.shape)
    return replace(relief, heights=is_higher.astype(float)).above(0)
