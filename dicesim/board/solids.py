"""The table, the launch zone and the board as prisms: what dice collide with."""

from dataclasses import dataclass, replace

import shapely

from dicesim.board.model import Board
from dicesim.board.outlines import tidy
from dicesim.board.parts import Outline, Part
from dicesim.core.arrays import Touch


@dataclass(frozen=True, eq=False)
class Solid:
    """A part, or a region of one, solid from its top down into the table."""

    outline: Outline
    part: Part
    touch: Touch  # what a die has touched when it touches this


def solids_of(board: Board) -> list[Solid]:
    """Print has no solid, but is inlaid wherever it names another material than the one beneath."""
    everything = [
        (board.table, Touch.NEITHER),
        *((part, Touch.BOARD) for part in board.parts),
        *((zone, Touch.LAUNCH_ZONE) for zone in board.launch_zones),
    ]
    solids = [Solid(part.outline, part, touch) for part, touch in everything if not part.printed]
    for part, touch in everything:
        if not (part.printed and part.has_own_material):
            continue
        for index, solid in enumerate(solids[:]):
            differs = solid.part.surface != part.surface or touch == Touch.LAUNCH_ZONE
            level = solid.part.top.is_level_at(part.top.height)
            if differs and level and solid.outline.intersects(part.outline):
                solids[index] = replace(solid, outline=tidy(solid.outline - part.outline))
                solids.append(Solid(tidy(solid.outline & part.outline), part, touch))
    return [solid for solid in solids if not solid.outline.is_empty]


def solids_digest(board: Board) -> str:
    """A fingerprint of all that a die can hit. Boards that share it differ only in print and scoring."""
    bare = [
        replace(solid.part, outline=solid.outline, multiplier=None, bonus=0, zone="")
        for solid in solids_of(board)
    ]
    die, *others = (replace(each, given_values=None, symbols=()) for each in board.dice)
    return replace(board, parts=tuple(bare), die=die, other_dice=tuple(others), fouls=True).digest


def mats_of(board: Board) -> Outline:
    """The print that lies on the table itself, where touching the table is touching the board."""
    return tidy(shapely.union_all([p.outline for p in board.parts if p.printed and p.top.height == 0]))
