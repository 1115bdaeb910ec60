"""Real six-sided dice, thrown in a felt tray beside the map."""

import itertools
from dataclasses import replace
from functools import cache

import numpy as np

from dicesim.board import Board, Part, Top, read_board
from dicesim.board.model import MATERIALS
from dicesim.board.outlines import rect
from dicesim.board.palette import FELT
from dicesim.core import rotations
from dicesim.core.arrays import Launches, Status
from dicesim.core.seeds import Stream, generator
from dicesim.core.units import MM
from dicesim.dice import d6, read_faces
from dicesim.games.diceland.loop import Handful
from dicesim.physics import Engine, Physics

# The tray is in one place whatever the map, so a seed gives the same rolls on any.
_WIDTH, _LENGTH, _MIDDLE = 124 * MM, 170 * MM, (90 * MM, 0.0)
_WALL, _WALL_HEIGHT = 5 * MM, 20 * MM
# Where the dice of a handful are let go, far enough apart not to touch.
_HANDFUL = np.array([(x, y, 26) for y in (-38, -67) for x in (14.5, -14.5, 43.5, -43.5)]) * MM + (*_MIDDLE, 0)


@cache
def tray() -> Board:
    """The table with only the tray on it. Its floor is the launch zone."""
    floor = Part(
        "tray", rect(_WIDTH, _LENGTH, *_MIDDLE), 0, Top(2 * MM), MATERIALS["felt"], color=FELT, label=""
    )
    rim = rect(_WIDTH + 2 * _WALL, _LENGTH + 2 * _WALL, *_MIDDLE) - floor.outline
    walls = Part("tray", rim, 0, Top(_WALL_HEIGHT), MATERIALS["wood"], color="#6b4226")
    return replace(read_board("format = 1"), name="Diceland", parts=(walls,), launch_zone=floor, die=d6())


class ThrownDice:
    """A die that is cocked, or has not settled on the table, is thrown again with the next handful."""

    def __init__(self, seed: int, engine: Engine, record: bool = False) -> None:
        self._seed, self._record, self._numbers = seed, record, itertools.count()
        self._physics = Physics(engine)

    def roll(self, seat: int, count: int) -> tuple[tuple[int, ...], tuple[Handful, ...]]:
        faces: list[int] = []
        handfuls = []
        while len(faces) < count:
            launches = self._launches(min(count - len(faces), len(_HANDFUL)))
            toss = self._physics.world(tray()).throw_together(launches, record=self._record)
            shown, cocked = read_faces(d6(), toss.rests.orientation)
            read = (shown * ~cocked * (toss.rests.status == Status.SETTLED)).tolist()
            faces += filter(None, read)
            handfuls.append(Handful(seat, tuple(read), tuple(toss.tracks)))
        return tuple(faces), tuple(handfuls)

    def _launches(self, count: int) -> Launches:
        """Each starts in any orientation alike, which makes it fair however little it tumbles."""
        random = generator(self._seed, Stream.THROW, next(self._numbers))
        velocity = random.normal((0, 0.6, 0), (0.08, 0.08, 0), (count, 3))
        spin = random.normal((-25, 0, 0), 12, (count, 3))
        return Launches(_HANDFUL[:count], rotations.unit(random.standard_normal((count, 4))), velocity, spin)
