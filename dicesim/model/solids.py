"""The table, the launch zone and the board as solids: what dice collide with."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import shapely

from dicesim.core.arrays import Floats, Touch
from dicesim.core.units import MM
from dicesim.model.board import Board
from dicesim.model.launch_zones import LaunchZone
from dicesim.model.meshes import Mesh
from dicesim.model.outlines import rims_of, tidy, triangles
from dicesim.model.parts import Outline, Part, Top

# No bare table shows through a narrower crack between two prints.
_CRACK = 0.002 * MM


class Thing(NamedTuple):
    """What a die can touch. A name alone would not do, as a part may be named "table" or "launch"."""

    name: str
    touch: Touch


@dataclass(frozen=True, eq=False)
class Solid:
    """A part, or a region of one. Most are prisms, solid from their top down into the table."""

    outline: Outline
    part: Part
    thing: Thing  # that a die has met when it touches this. If it is the table, see `regions_of`
    base: float  # of the part that it is cut from, though print may be inlaid there

    @property
    def mesh(self) -> Mesh:
        """Its surface, from its base up."""
        return self.part.mesh or prism_mesh(self.outline, self.base, self.part.top)


def prism_mesh(outline: Outline, base: float, top: Top) -> Mesh:
    """It is closed, and faces out."""
    flat, rims = triangles(outline), rims_of([outline])

    def upper(points: Floats) -> Floats:
        return np.concatenate([points, top.at(points.reshape(-1, 2)).reshape(*points.shape[:-1], 1)], axis=-1)

    def lower(points: Floats) -> Floats:
        return np.insert(points, 2, base, axis=-1)

    walls = np.stack([lower(rims.start), lower(rims.end), upper(rims.end), upper(rims.start)], axis=1)
    return Mesh.of(np.concatenate([upper(flat), lower(flat[:, ::-1]), walls[:, :3], walls[:, [0, 2, 3]]]))


def things_of(board: Board) -> list[Thing]:
    """The launch zones, the table, and then the parts."""
    return [_thing(board, part) for part in (*board.launch_zones, board.table, *board.parts)]


def _thing(board: Board, part: Part) -> Thing:
    if isinstance(part, LaunchZone):
        return Thing(part.name, Touch.LAUNCH_ZONE)
    return Thing(part.name, Touch.NEITHER if part is board.table else Touch.BOARD)


def solids_of(board: Board) -> list[Solid]:
    """Print has no solid, but is inlaid wherever it names another material than the one beneath."""
    zones = board.launch_zones
    solids = [
        Solid(part.outline, part, _thing(board, part), part.base) for part in (board.table, *board.parts)
    ]
    solids += [
        Solid(_uncovered(zone, zones[at + 1 :]), zone, _thing(board, zone), 0)
        for at, zone in enumerate(zones)
    ]
    solids, prints = [each for each in solids if not each.part.printed], (*board.parts, *zones)
    for part in prints:
        if not (part.printed and part.has_own_material):
            continue
        is_zone = isinstance(part, LaunchZone)
        for index, solid in enumerate(solids[:]):
            differs = solid.part.surface != part.surface or is_zone
            level = solid.part.top.is_level_at(part.top.height) and not solid.part.mesh
            if differs and level and solid.outline.intersects(part.outline):
                thing = _thing(board, part) if is_zone or isinstance(solid.part, LaunchZone) else solid.thing
                solids[index] = replace(solid, outline=tidy(solid.outline - part.outline))
                inlay = replace(part, is_raised=solid.part.is_raised)
                solids.append(Solid(tidy(solid.outline & part.outline), inlay, thing, solid.base))
    return [solid for solid in solids if not solid.outline.is_empty]


def standing_solids(board: Board) -> list[Solid]:
    """Those that have any height, and so not the table or what is inlaid in it."""
    return [solid for solid in solids_of(board) if solid.part.highest > solid.base]


def _uncovered(part: Part, others: Sequence[Part]) -> Outline:
    """Its outline, less those of the `others` that are at its level."""
    covers = [other.outline for other in others if other.top.is_level_at(part.top.height)]
    if not (covers := [cover for cover in covers if cover.intersects(part.outline)]):
        return part.outline
    return tidy(part.outline - shapely.union_all(covers))


def regions_of(board: Board) -> list[Solid]:
    """The table's top, divided into what is bare and each lowest print. With no print, there are none."""
    if not (mats := _mats(board)):
        return []
    nearby = shapely.STRtree([mat.outline for mat in mats])
    beneath = (
        [mats[other] for other in nearby.query(mat.outline) if other < at] for at, mat in enumerate(mats)
    )
    regions = [(_uncovered(mat, lower), mat) for mat, lower in zip(mats, beneath, strict=True)]
    # A die that touches the table's very edge does so from just outside.
    table = board.table.outline.buffer(1 * MM, join_style="mitre")
    regions.append((tidy(table - mats_of(board).buffer(_CRACK / 2, join_style="mitre")), board.table))
    return [Solid(outline, part, _thing(board, part), 0) for outline, part in regions if not outline.is_empty]


def solids_digest(board: Board) -> str:
    """A fingerprint of all that a die can hit. Boards that share it differ only in print and scoring."""
    bare = [
        replace(solid.part, outline=solid.outline, base=solid.base, multiplier=None, bonus=0, zone="")
        for solid in solids_of(board)
    ]
    die, *others = (replace(each, given_values=None, symbols=()) for each in board.dice)
    return replace(board, parts=tuple(bare), die=die, other_dice=tuple(others), fouls=True).digest


def mats_of(board: Board) -> Outline:
    """The print that lies on the table itself, where touching the table is touching the board."""
    return tidy(shapely.union_all([mat.outline for mat in _mats(board)]))


def _mats(board: Board) -> list[Part]:
    return [part for part in board.parts if part.printed and part.top.height == 0]
