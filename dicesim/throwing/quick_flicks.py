"""An aim for flicking a die where it lies, found with no search."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from dicesim.board import Board, read_board
from dicesim.board.outlines import rect
from dicesim.board.parts import Material
from dicesim.core.arrays import MAX_SPEED, Floats
from dicesim.core.units import MM
from dicesim.dice import Die
from dicesim.physics import Physics
from dicesim.throwing.beneath import part_beneath
from dicesim.throwing.hands import HANDS, Aim
from dicesim.throwing.launches import Aims, launch_each
from dicesim.throwing.starts import Point

# How far a die goes is measured at these speeds, with so many flicks at each.
_SPEEDS, _FLICKS = np.geomspace(0.05, MAX_SPEED / 2, 14), 40
# To knock a die away, a flick is hard enough to go this far past it.
_FOLLOW_THROUGH = 300 * MM


def flick_toward(board: Board, start: Point, target: Point, stop: bool = True) -> Aim:
    """It stops about at `target` or, without `stop`, knocks a die that lies there well away.

    It takes the way to be clear, level, and all of the material that is at `start`.
    """
    distance = math.dist(start, target) + (0 if stop else _FOLLOW_THROUGH)
    roots = _roots_of_carries(board.die, part_beneath(board, start).material)
    return Aim("flick", target, round(float(np.interp(math.sqrt(distance), roots, _SPEEDS)), 2), start=start)


@lru_cache(maxsize=64)
def _roots_of_carries(die: Die, material: Material) -> Floats:
    """The square root of the median distance at each speed, which is nearly in proportion to that speed."""
    plain = read_board("format = 1\n[launch]\nthickness = 0")
    table = replace(plain.table, outline=rect(100, 100), material=material)
    bare = replace(plain, die=die, table=table, launch_zone=replace(plain.launch_zone, material=material))
    aims = Aims.of(bare, [Aim("flick", (0, 10), speed) for speed in _SPEEDS.repeat(_FLICKS).tolist()])
    flicks = launch_each(bare, aims, replace(HANDS["steady"], heading=0, speed=0), 0, range(len(aims)))
    carries = Physics.of(accuracy="fast").new_world(bare).throw_each(flicks).position - flicks.position
    medians = np.median(carries[:, 1].reshape(-1, _FLICKS), axis=1)
    roots: Floats = np.sqrt(np.maximum.accumulate(medians.clip(min=0)))
    return roots
