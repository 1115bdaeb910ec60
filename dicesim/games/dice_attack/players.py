"""The two decisions that the game asks for, and the bots that make them."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, Self

from dicesim.board import Board
from dicesim.core.errors import InputError
from dicesim.core.progress import Progress, silent
from dicesim.games.dice_attack.rules import GameState
from dicesim.games.seats import PERSON, Seat
from dicesim.throwing import HANDS, Aim, Hand, find_aim

KINDS = (PERSON, *HANDS)
BOTS_ONLY = f'only bots can play here. Replace "{PERSON}" with novice, steady or expert.'


@dataclass(frozen=True)
class Turn:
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

    def __init__(self, progress: Progress = silent) -> None:
        self._progress = progress
        self._aims: dict[tuple[Board, Hand], Aim] = {}

    @classmethod
    def prepared(cls, seats: Sequence[Seat], boards: Sequence[Board], progress: Progress) -> Self:
        """A bot that has found every aim already, so that it can be sent to workers."""
        if any(seat.kind == PERSON for seat in seats):
            raise InputError(BOTS_ONLY)
        bot, keys = cls(), itertools.product(dict.fromkeys(boards), dict.fromkeys(map(hand_of, seats)))
        bot._aims = {(board, hand): find_aim(board, hand, progress=progress) for board, hand in keys}
        return bot

    def aim(self, turn: Turn) -> Aim:
        key = turn.board, hand_of(turn.seat)
        if key not in self._aims:
            self._aims[key] = find_aim(*key, progress=self._progress)
        return self._aims[key]

    def takes_reroll(self, turn: Turn) -> bool:
        return True
