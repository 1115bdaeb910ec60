"""The two decisions that the game asks for, and the bots that make them."""

from dataclasses import dataclass
from typing import Protocol

from dicesim.attack.rules import Game
from dicesim.board import Board
from dicesim.core.progress import Progress, silent
from dicesim.core.seats import PERSON, Seat
from dicesim.throwing import HANDS, Aim, Hand, find_aim

KINDS = (PERSON, *HANDS)


@dataclass(frozen=True)
class Turn:
    """What a player is shown when asked."""

    game: Game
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

    def __init__(self, progress: Progress = silent) -> None:
        self._progress = progress
        self._aims: dict[tuple[Board, Hand], Aim] = {}

    def aim(self, turn: Turn) -> Aim:
        key = turn.board, hand_of(turn.seat)
        if key not in self._aims:
            self._aims[key] = find_aim(*key, progress=self._progress)
        return self._aims[key]

    def takes_reroll(self, turn: Turn) -> bool:
        return True
