"""Face, zone, multiplier and points for many resting dice at once."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import shapely
from numpy.typing import NDArray

from dicesim.board import Board
from dicesim.board.zones import Zone, zones_of
from dicesim.core.arrays import Bools, Floats, Ints, Rests, Rows, Status
from dicesim.dice import read_faces
from dicesim.scoring.contacts import TOUCH_TOLERANCE, Supports
from dicesim.scoring.points import points_for

# Dice are scored in blocks, which keeps the working arrays small however many there are.
_BLOCK = 16384


@dataclass(frozen=True, eq=False)
class Scores(Rows):
    """What each die shows and is worth."""

    face: Ints  # (n,); 0 for a die that left the table
    cocked: Bools  # (n,)
    zone: NDArray[np.object_]  # (n,) of names; empty for a die on no zone
    multiplier: Ints  # (n,); 0 for a die on no zone
    points: Ints  # (n,); 0 for a foul


def score_rests(board: Board, rests: Rests) -> Scores:
    starts = range(0, max(len(rests), 1), _BLOCK)
    return Scores.join([_score_block(board, rests.take(slice(start, start + _BLOCK))) for start in starts])


def on_launch_zone(board: Board, rests: Rests) -> Bools:
    """Which dice sit on the launch zone, in the same sense as on a scoring zone."""
    found, reach = np.zeros(len(rests), dtype=bool), board.die.radius + TOUCH_TOLERANCE
    if len(near := np.flatnonzero(rests.position[:, 1] <= board.launch_zone.outline.bounds[3] + reach)):
        dice, _ = _launch_support(board).find(rests.position[near], rests.orientation[near])
        found[near[dice]] = True
    return found


@lru_cache(maxsize=16)
def _launch_support(board: Board) -> Supports:
    part = board.launch_zone
    return Supports((Zone(part.name, 0, part.top.height, part.outline, len(board.parts)),), board.die)


@lru_cache(maxsize=16)
def _supports(board: Board) -> Supports:
    return Supports(zones_of(board), board.die)


def _score_block(board: Board, rests: Rests) -> Scores:
    zones = zones_of(board)
    on_table = rests.status != Status.OFF_TABLE
    named = np.full(len(rests), len(zones))  # one past the end stands for no zone
    if zones and len(rests):
        dice, held_by = _supports(board).find(rests.position, rests.orientation)
        dice, held_by = _best(zones, rests.position, dice, held_by)
        named[dice[on_table[dice]]] = held_by[on_table[dice]]
    face, cocked = read_faces(board.die, rests.orientation)
    name = np.array([*(zone.name for zone in zones), ""], dtype=object)[named]
    multiplier = np.array([*(zone.multiplier for zone in zones), 0])[named]
    return Scores(
        face * on_table, cocked & on_table, name, multiplier, points_for(face, multiplier, rests.foul)
    )


def _best(zones: tuple[Zone, ...], position: Floats, dice: Ints, held_by: Ints) -> tuple[Ints, Ints]:
    """One pair for each die: its highest multiplier, and of equals the zone nearest its centre."""
    multiplier = np.array([zone.multiplier for zone in zones])[held_by]
    highest = np.zeros(len(position), dtype=np.int64)
    np.maximum.at(highest, dice, multiplier)
    dice, held_by = dice[multiplier == highest[dice]], held_by[multiplier == highest[dice]]
    shared = np.bincount(dice)[dice] > 1
    if not shared.any():
        return dice, held_by
    distance = np.zeros(len(dice))
    rivals, centres = [zones[index] for index in held_by[shared]], position[dice[shared]]
    aside = shapely.distance([zone.outline for zone in rivals], shapely.points(centres[:, :2]))
    distance[shared] = np.hypot(aside, centres[:, 2] - [zone.height for zone in rivals])
    order = np.lexsort((distance, dice))
    chosen = order[np.unique(dice[order], return_index=True)[1]]
    return dice[chosen], held_by[chosen]
