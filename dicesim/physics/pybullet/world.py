"""A world in PyBullet."""

import numpy as np

from dicesim.board import Board
from dicesim.core.arrays import Floats, Launches, Rests, Status, Touch
from dicesim.dice import Die
from dicesim.physics.accuracy import NORMAL, Accuracy
from dicesim.physics.constants import TIME_LIMIT
from dicesim.physics.pybullet.client import STILL, Client, State
from dicesim.physics.pybullet.floors import Floors
from dicesim.physics.pybullet.motion import Motion, Rig
from dicesim.physics.pybullet.moving_die import Mover, stir
from dicesim.physics.pybullet.step_size import Pacer
from dicesim.physics.pybullet.touches import Referee
from dicesim.physics.world import Toss, World


class PyBulletWorld(World):
    """Each holds 50 MB, and serves one thread at a time."""

    def __init__(self, board: Board, accuracy: Accuracy = NORMAL) -> None:
        self.board = board
        self._client = Client(board)
        floors, pacer = Floors(self._client.solids, board.die.radius), Pacer(board.die, accuracy)
        self._rig = Rig(board.die, self._client, floors, pacer, Referee(board))

    def throw(self, launches: Launches) -> Rests:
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
        dice = _lying(self.board.die, lying or Rests.none()) + self._released(launches)
        return _toss(dice, self._run(dice, record, at_least, at_most), record)

    def pick_up(self, lying: Rests, index: int, *, record: bool = False) -> Toss:
        dice = _lying(self.board.die, lying)
        stir(dice, dice.pop(index).state, 0.0)
        return _toss(dice, self._run(dice, record), record)

    def overlaps(self, position: Floats, orientation: Floats) -> Floats:
        depths = []
        for pose in zip(position.tolist(), orientation.tolist(), strict=True):
            self._client.clear()
            body = self._client.add_die(State(*pose, STILL, STILL))
            self._client.find_overlaps()
            depths.append(self._client.deepest_overlap(body)[0])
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
