"""The two decisions that the game asks for, and the bots that make them."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from dicesim.board import Board
from dicesim.core.progress import Progress, silent
from dicesim.games.dice_attack.rules import GameState
from dicesim.games.seats import PERSON, Seat
from dicesim.throwing import HANDS, Aim, Hand, find_aim


class Turn(NamedTuple):
    """What a player is shown when asked."""

    game: GameState
    seat: Seat
    board: Board


class Player(Protocol):
    def aim(self, turn: Turn) -> Aim: ...

    def takes_reroll(self, turn: Turn) -> bool: ...


def hand_of(seat: Seat) -> Hand:
    """A person's aim is thrown by a steady hand, so that nobody can repeat a lucky throw exactly."""
    return HANDS["steady" if seat.kind == PERSON else seat.kind]


class Bot:
    """Throws as suits its seat's hand on an empty board. One bot can play any number of seats."""

    def __init__(self, progress: Progress = silent, known: Mapping[tuple[Board, Hand], Aim] = {}) -> None:
        self._progress, self._aims = progress, dict(known)

    def aim(self, turn: Turn) -> Aim:
        key = turn.board, hand_of(turn.seat)
        if key not in self._aims:
            self._aims[key] = find_aim(*key, progress=self._progress)
        return self._aims[key]

    def takes_reroll(self, turn: Turn) -> bool:
        return True
