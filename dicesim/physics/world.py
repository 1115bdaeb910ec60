"""The table, the launch zone and one board, with dice to throw on them."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from dicesim.board import Board
from dicesim.core.arrays import Floats, Launches, Rests, Status, Touch, Track
from dicesim.dice import Die
from dicesim.physics.accuracy import NORMAL, Accuracy
from dicesim.physics.bullet import STILL, Engine, State
from dicesim.physics.floors import Floors
from dicesim.physics.motion import Motion, Rig
from dicesim.physics.movers import Mover, stir
from dicesim.physics.pace import Pacer
from dicesim.physics.touches import Referee

# Simulated seconds. An ordinary throw is over in under two.
TIME_LIMIT = 20.0


@dataclass(frozen=True, eq=False)
class Toss:
    """What became of dice that were on the table together: first those that lay there, then those thrown."""

    rests: Rests
    seconds: float
    samples: tuple[tuple[Floats, Launches], ...]  # for each die, times (t,) and its states, if recorded

    @property
    def tracks(self) -> list[Track]:
        return [Track(times, states.position, states.orientation) for times, states in self.samples]


class World:
    """Results depend on the arguments of each call alone, and never on what was thrown before."""

    def __init__(self, board: Board, accuracy: Accuracy = NORMAL) -> None:
        self.board = board
        self._engine = Engine(board)
        floors, pacer = Floors(self._engine.solids, board.die.radius), Pacer(board.die, accuracy)
        self._rig = Rig(board.die, self._engine, floors, pacer, Referee(board))

    def throw(self, launches: Launches) -> Rests:
        """Throw each die alone on an empty table."""
        dice = self._released(launches)
        for mover in dice:
            self._run([mover])
        return _rests(dice)

    def toss(
        self,
        launches: Launches,
        lying: Rests | None = None,
        *,
        record: bool = False,
        at_least: float = 0.0,
        at_most: float = TIME_LIMIT,
    ) -> Toss:
        """Throw dice all at once, among others `lying` on the table.

        Every die is simulated for `at_least` seconds, even at rest. After `at_most`, it has timed out.
        """
        dice = _lying(self.board.die, lying or Rests.none()) + self._released(launches)
        return _toss(dice, self._run(dice, record, at_least, at_most), record)

    def pick_up(self, lying: Rests, index: int, *, record: bool = False) -> Toss:
        """Take one die away, and let any that leant on it fall."""
        dice = _lying(self.board.die, lying)
        stir(dice, dice.pop(index).state, 0.0)
        return _toss(dice, self._run(dice, record), record)

    def overlaps(self, position: Floats, orientation: Floats) -> Floats:
        """How deep (n,) a die at each pose would be inside the table or anything on it."""
        depths = []
        for pose in zip(position.tolist(), orientation.tolist(), strict=True):
            self._engine.clear()
            body = self._engine.add_die(State(*pose, STILL, STILL))
            self._engine.find_overlaps()
            depths.append(self._engine.deepest_overlap(body)[0])
        return np.array(depths)

    def _released(self, launches: Launches) -> list[Mover]:
        columns = (launches.position, launches.orientation, launches.velocity, launches.spin)
        states = [State(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]
        return [Mover(self.board.die, state, self._rig.referee.at_release(state)) for state in states]

    def _run(
        self, dice: list[Mover], record: bool = False, at_least: float = 0.0, at_most: float = TIME_LIMIT
    ) -> float:
        motion = Motion(self._rig, dice, record)
        motion.run(at_least, at_most)
        return motion.time


@lru_cache(maxsize=4)
def world_for(board: Board, accuracy: Accuracy = NORMAL) -> World:
    """A world that is kept for later calls, since making one costs many throws. Each holds 50 MB."""
    return World(board, accuracy)


def _lying(die: Die, rests: Rests) -> list[Mover]:
    rows = zip(
        rests.position.tolist(), rests.orientation.tolist(), rests.first_touch, rests.status, strict=True
    )
    return [
        Mover(die, State(position, orientation, STILL, STILL), Touch(touch), Status(status), at_rest=True)
        for position, orientation, touch, status in rows
    ]


def _rests(dice: list[Mover]) -> Rests:
    return Rests(
        np.array([mover.state.position for mover in dice]).reshape(-1, 3),
        np.array([mover.state.orientation for mover in dice]).reshape(-1, 4),
        np.array([mover.status for mover in dice], dtype=np.int64),
        np.array([mover.first_touch for mover in dice], dtype=np.int64),
    ).as_stored()


def _toss(dice: list[Mover], seconds: float, record: bool) -> Toss:
    samples = []
    for mover in dice if record else []:
        times, states = zip(*mover.samples, strict=True)
        samples.append((np.array(times), Launches(*map(np.array, zip(*states, strict=True)))))
    return Toss(_rests(dice), seconds, tuple(samples))
