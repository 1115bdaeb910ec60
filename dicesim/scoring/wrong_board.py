"""Spotting rests that belong to another board, or another die."""

import math

import numpy as np
import shapely

from dicesim.board import Board
from dicesim.board.solids import solids_of
from dicesim.core import rotations
from dicesim.core.arrays import Bools, Rests, Status
from dicesim.core.units import MM
from dicesim.dice import Die, read_faces
from dicesim.dice.faces import COCKED_ANGLE

# Under the thinnest card. It grows for a die so large that leaning short of cocked lifts its centre by more.
_HEIGHT_TOLERANCE = 0.4 * MM
_BLOCK = 4096


def from_another_board(board: Board, rests: Rests) -> Bools:
    """Which dice lie flat, yet hover over what is beneath them or are sunk in it."""
    found = np.zeros(len(rests), dtype=bool)
    for kind in np.unique(rests.kind).tolist():
        found[rests.kind == kind] = _misplaced(board, board.dice[kind], rests.take(rests.kind == kind))
    return found


def _misplaced(board: Board, die: Die, rests: Rests) -> Bools:
    solids = solids_of(board)
    nearby = shapely.STRtree([solid.outline for solid in solids])
    # By a ramp, a mesh or a raised part, there is no one height to compare with.
    parts = (solid.part for solid in solids)
    heights = np.array([part.top.height if part.is_level and part.is_prism else np.inf for part in parts])
    flat = np.flatnonzero((rests.status == Status.SETTLED) & ~read_faces(die, rests.orientation)[1])
    tolerance = max(_HEIGHT_TOLERANCE, die.radius * math.sin(COCKED_ANGLE))
    found = np.zeros(len(rests), dtype=bool)
    for start in range(0, len(flat), _BLOCK):
        rows = flat[start : start + _BLOCK]
        turn = rotations.matrices(rests.orientation[rows])
        corners = rests.position[rows, None] + die.core @ turn.transpose(0, 2, 1)
        lowest_face = (turn[:, 2] @ die.normals.T).argmin(axis=1)
        dice, feet = np.nonzero(die.is_on_face.T[lowest_face])
        soles = shapely.convex_hull(shapely.linestrings(corners[dice, feet, :2], indices=dice))
        dice, beneath = nearby.query(soles, "intersects")
        floor = np.full(len(rows), -np.inf)
        np.maximum.at(floor, dice, heights[beneath])
        gaps = np.abs(rests.position[rows, 2] - die.depths[lowest_face] - floor)
        found[rows] = (floor < np.inf) & (gaps > tolerance)
    return found
