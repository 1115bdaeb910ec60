"""A world in PyBullet."""

import numpy as np

from dicesim.board import Board
from dicesim.core.arrays import Floats, Launches, Rests, Status, Touch
from dicesim.dice import Die
from dicesim.physics.accuracy import NORMAL, Accuracy
from dicesim.physics.constants import TIME_LIMIT
from dicesim.physics.pybullet.client import STILL, Client, State
from dicesim.physics.pybullet.floors import Floors
from dicesim.physics.pybullet.motion import Motion, SharedState
from dicesim.physics.pybullet.moving_die import MovingDie, wake_neighbours
from dicesim.physics.pybullet.step_size import StepSizer
from dicesim.physics.pybullet.touches import FirstTouchDetector
from dicesim.physics.world import Toss, World


class PyBulletWorld(World):
    """Each holds 50 MB, and serves one thread at a time."""

    def __init__(self, board: Board, accuracy: Accuracy = NORMAL) -> None:
        self.board = board
        self._client = Client(board)
        floors, step_sizer = Floors(self._client.solids, board.die.radius), StepSizer(board.die, accuracy)
        self._shared = SharedState(board.die, self._client, floors, step_sizer, FirstTouchDetector(board))

    def throw_each(self, launches: Launches) -> Rests:
        dice = self._released(launches)
        for moving_die in dice:
            self._run([moving_die])
        return _rests(dice)

    def throw_together(
        self,
        launches: Launches,
        lying: Rests | None = None,
        *,
        record: bool = False,
        at_least: float = 0.0,
        at_most: float = TIME_LIMIT,
    ) -> Toss:
        dice = _lying(self.board.die, lying or Rests.none()) + self._released(launches)
        return _toss(dice, self._run(dice, record, at_least, at_most), record)

    def pick_up(self, lying: Rests, index: int, *, record: bool = False) -> Toss:
        dice = _lying(self.board.die, lying)
        wake_neighbours(dice, dice.pop(index).state, 0.0)
        return _toss(dice, self._run(dice, record), record)

    def overlaps(self, position: Floats, orientation: Floats) -> Floats:
        depths = []
        for pose in zip(position.tolist(), orientation.tolist(), strict=True):
            self._client.clear()
            body = self._client.add_die(State(*pose, STILL, STILL))
            self._client.find_overlaps()
            depths.append(self._client.deepest_overlap(body)[0])
        return np.array(depths)

    def _released(self, launches: Launches) -> list[MovingDie]:
        columns = (launches.position, launches.orientation, launches.velocity, launches.spin)
        states = [State(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]
        return [
            MovingDie(self.board.die, state, self._shared.touch_detector.at_release(state))
            for state in states
        ]

    def _run(
        self, dice: list[MovingDie], record: bool = False, at_least: float = 0.0, at_most: float = TIME_LIMIT
    ) -> float:
        motion = Motion(self._shared, dice, record)
        motion.run(at_least, at_most)
        return motion.time


def _lying(die: Die, rests: Rests) -> list[MovingDie]:
    rows = zip(
        rests.position.tolist(), rests.orientation.tolist(), rests.first_touch, rests.status, strict=True
    )
    return [
        MovingDie(die, State(position, orientation, STILL, STILL), Touch(touch), Status(status), at_rest=True)
        for position, orientation, touch, status in rows
    ]


def _rests(dice: list[MovingDie]) -> Rests:
    return Rests(
        np.array([moving_die.state.position for moving_die in dice]).reshape(-1, 3),
        np.array([moving_die.state.orientation for moving_die in dice]).reshape(-1, 4),
        np.array([moving_die.status for moving_die in dice], dtype=np.int64),
        np.array([moving_die.first_touch for moving_die in dice], dtype=np.int64),
    ).as_stored()


def _toss(dice: list[MovingDie], seconds: float, record: bool) -> Toss:
    samples = []
    for moving_die in dice if record else []:
        times, states = zip(*moving_die.samples, strict=True)
        samples.append((np.array(times), Launches(*map(np.array, zip(*states, strict=True)))))
    return Toss(_rests(dice), seconds, tuple(samples))
