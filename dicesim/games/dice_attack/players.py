"""The two decisions that the game asks for, and the bots that make them."""

from collections.abc import Mapping
from typing import Protocol

from dicesim.board import Board
from dicesim.core.progress import Progress, silent
from dicesim.games.dice_attack.turns import Choice, Turn
from dicesim.throwing import Aim, Hand, find_aim
from dicesim.throwing.aim import NoAimError

_PLAIN_FLICK = Aim("flick", (0, 0.15), 1.5)


class Player(Protocol):
    def choose_throw(self, turn: Turn) -> Choice: ...

    def takes_reroll(self, turn: Turn) -> bool: ...


class Bot:
    """Throws as suits its seat's hand on an empty board. One bot can play any number of seats."""

    def __init__(self, progress: Progress = silent, known: Mapping[tuple[Board, Hand], Aim] = {}) -> None:
        self._progress, self._aims = progress, dict(known)

    def aim(self, turn: Turn) -> Aim:
        return self.usual_aim(turn.board, turn.hand)

    def advice(self, turn: Turn) -> Aim:
        """For a person, who may try where no bot could score."""
        try:
            return self.aim(turn)
        except NoAimError:
            return _PLAIN_FLICK

    def usual_aim(self, board: Board, hand: Hand) -> Aim:
        if (aim := self._aims.get((board, hand))) is None:
            aim = self._aims[board, hand] = find_aim(board, hand, progress=self._progress)
        return aim

    def choose_throw(self, turn: Turn) -> Choice:
        return Choice(self.aim(turn))

    def takes_reroll(self, turn: Turn) -> bool:
        return True
