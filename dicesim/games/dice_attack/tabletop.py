"""The dice that lie on the table during one round."""

from dataclasses import dataclass

from dicesim.board import Board
from dicesim.core.arrays import Launches, Rests, Status, to_mm
from dicesim.games.dice_attack.record import DiePath, Resting
from dicesim.games.dice_attack.rules import DieId
from dicesim.physics import TossResult, World
from dicesim.scoring import Scores, on_launch_zone, score_rests


@dataclass(frozen=True)
class Upshot:
    moved: list[Resting]  # of the dice that already lay there
    paths: list[DiePath]


class Tabletop:
    def __init__(self, world: World, record: bool) -> None:
        self._world, self._record = world, record
        self._rests = Rests.none()
        self.dice: dict[DieId, Resting] = {}  # in the order of `_rests`

    def throw(self, die: DieId, launch: Launches) -> Upshot:
        return self._update(
            [*self.dice, die], self._world.throw_together(launch, self._rests, record=self._record)
        )

    def pick_up(self, die: DieId) -> Upshot:
        toss = self._world.pick_up(self._rests, list(self.dice).index(die), record=self._record)
        return self._update([other for other in self.dice if other != die], toss)

    def _update(self, ids: list[DieId], toss: TossResult) -> Upshot:
        board, before, self._rests = self._world.board, self.dice, toss.rests
        self.dice = {die.id: die for die in resting(board, ids, toss.rests, score_rests(board, toss.rests))}
        moved = [now for die, now in self.dice.items() if before.get(die, now) != now]
        return Upshot(moved, [DiePath.of(die, track) for die, track in zip(ids, toss.tracks, strict=False)])


def resting(board: Board, ids: list[DieId], rests: Rests, scores: Scores) -> list[Resting]:
    on_launch = on_launch_zone(board, rests)
    return [
        Resting(
            seat=die.seat,
            die=die.die,
            position_mm=to_mm(rests.position[row]).tolist(),
            orientation=rests.orientation[row].tolist(),
            status=Status(rests.status[row]).word,
            foul=rests.foul[row],
            face=scores.face[row],
            cocked=scores.cocked[row],
            zone=scores.zone[row],
            multiplier=scores.multiplier[row],
            on_launch_zone=on_launch[row],
        )
        for row, die in enumerate(ids)
    ]
