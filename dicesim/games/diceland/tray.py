"""Real six-sided dice, thrown in a felt tray beside the map."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from dicesim.board import Board, LaunchZone, Part, Top, read_board
from dicesim.board.outlines import rect
from dicesim.board.palette import FELT
from dicesim.board.parts import MATERIALS
from dicesim.core import rotations
from dicesim.core.arrays import Floats, Launches
from dicesim.core.seeds import Stream, generator
from dicesim.core.units import MM
from dicesim.dice import d6

# The tray is in one place whatever the map, so a seed gives the same rolls on any.
_WIDTH, _LENGTH, _MIDDLE = 124 * MM, 170 * MM, (90 * MM, 0.0)
_WALL, _WALL_HEIGHT = 5 * MM, 20 * MM
# Where the dice of a handful are let go, far enough apart not to touch.
_HANDFUL = np.array([(x, y, 26) for y in (-38, -67) for x in (14.5, -14.5, 43.5, -43.5)]) * MM + (*_MIDDLE, 0)
IN_A_HANDFUL = len(_HANDFUL)


@cache
def tray() -> Board:
    """The table with only the tray on it. Its floor is the launch zone."""
    floor = LaunchZone(
        "tray", rect(_WIDTH, _LENGTH, *_MIDDLE), 0, Top(2 * MM), MATERIALS["felt"], color=FELT, label=""
    )
    rim = rect(_WIDTH + 2 * _WALL, _LENGTH + 2 * _WALL, *_MIDDLE) - floor.outline
    walls = Part("tray", rim, 0, Top(_WALL_HEIGHT), MATERIALS["wood"], color="#6b4226")
    return replace(read_board("format = 1"), name="Diceland", parts=(walls,), launch_zone=floor, die=d6())


class TrayThrow(NamedTuple):
    """One handful. A die starts in any orientation alike, so it is fair however little it tumbles."""

    dice: int
    normals: Floats  # (10 * dice,): three for each die's velocity, then three for its spin, then four

    @classmethod
    def of(cls, dice: int, seed: int, number: int) -> "TrayThrow":
        return cls(dice, generator(seed, Stream.THROW, number).standard_normal(10 * dice))

    @classmethod
    def launches(cls, board: Board, throws: Sequence["TrayThrow"]) -> Launches:
        def drawn(start: int, end: int) -> Floats:
            parts = [normals[start * dice : end * dice] for dice, normals in throws]
            return np.concatenate(parts).reshape(-1, end - start)

        position = _HANDFUL[[place for throw in throws for place in range(throw.dice)]]
        velocity, spin = drawn(0, 3) * (0.08, 0.08, 0) + (0, 0.6, 0), drawn(3, 6) * 12 + (-25, 0, 0)
        return Launches(position, rotations.unit(drawn(6, 10)), velocity, spin)
