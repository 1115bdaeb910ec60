"""A world in PyBullet."""

import itertools
import threading
from dataclasses import fields

import numpy as np

from dicesim.board import Board
from dicesim.core.arrays import Floats, Ints, Launches, Rests, Status, Touch
from dicesim.physics.accuracy import Accuracy
from dicesim.physics.constants import TIME_LIMIT
from dicesim.physics.pybullet.client import Client, State
from dicesim.physics.pybullet.floors import Floors
from dicesim.physics.pybullet.motion import Motion, SharedState
from dicesim.physics.pybullet.moving_die import MovingDie
from dicesim.physics.pybullet.step_size import StepSizer
from dicesim.physics.pybullet.touches import FirstTouchDetector
from dicesim.physics.world import DieStates, TossResult, World

# Threads share worlds, and all worlds share some of PyBullet's settings. PyBullet holds Python's own lock as
# it works, so taking turns costs nothing.
_ONE_AT_A_TIME = threading.Lock()


class PyBulletWorld(World):
    """Each holds 50 MB. Threads take turns, a toss at a time."""

    def __init__(self, board: Board, accuracy: Accuracy) -> None:
        self.board = board
        with _ONE_AT_A_TIME:
            self._client = Client(board)
        floors, step_sizer = Floors(self._client.solids), StepSizer(board.die, accuracy)
        self._shared = SharedState(board.die, self._client, floors, step_sizer, FirstTouchDetector(board))

    def simulate(
        self,
        dice: DieStates,
        counts: Ints,
        *,
        record: bool = False,
        at_least: float = 0.0,
        at_most: float = TIME_LIMIT,
    ) -> TossResult:
        with _ONE_AT_A_TIME:
            every, seconds = self._moving_dice(dice), 0.0
        for start, end in itertools.pairwise([0, *np.cumsum(counts).tolist()]):
            motion = Motion(self._shared, every[start:end], record)
            with _ONE_AT_A_TIME:
                motion.run(at_least, at_most)
            seconds = max(seconds, motion.time)
        return TossResult(_rests(every), seconds, tuple(map(_samples, every)) if record else ())

    def overlaps(self, position: Floats, orientation: Floats) -> Floats:
        depths = []
        for pose in zip(position.tolist(), orientation.tolist(), strict=True):
            with _ONE_AT_A_TIME:
                depths.append(self._client.overlap_at(*pose))
        return np.array(depths)

    def _moving_dice(self, dice: DieStates) -> list[MovingDie]:
        found = []
        columns = (getattr(dice, column.name).tolist() for column in fields(dice))
        for *motion, status, first_touch, is_thrown, at_rest in zip(*columns, strict=True):
            state = State(*motion)
            touch = self._shared.touch_detector.at_release(state) if is_thrown else Touch(first_touch)
            found.append(MovingDie(self.board.die, state, touch, Status(status), at_rest))
        return found


def _rests(dice: list[MovingDie]) -> Rests:
    return Rests(
        np.array([moving_die.state.position for moving_die in dice]).reshape(-1, 3),
        np.array([moving_die.state.orientation for moving_die in dice]).reshape(-1, 4),
        np.array([moving_die.status for moving_die in dice], dtype=np.int64),
        np.array([moving_die.first_touch for moving_die in dice], dtype=np.int64),
    ).as_stored()


def _samples(moving_die: MovingDie) -> tuple[Floats, Launches]:
    times, states = zip(*moving_die.samples, strict=True)
    return np.array(times), Launches(*map(np.array, zip(*states, strict=True)))
