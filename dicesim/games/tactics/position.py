"""A game of Dice Attack! as the bot sees it. It holds none of the game's random numbers."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from dicesim.board import Board
from dicesim.scoring.scores import RestingDie
from dicesim.throwing import Aim, Hand


class Position(NamedTuple):
    rules: Any  # with an attribute for each rule
    board: Board
    seat: int  # that is to throw
    totals: Sequence[int]
    order: Sequence[int]
    round: int
    extra_round: bool
    dice_done: int  # in this round, by all the players
    rerolls_taken: int  # with the die that is to be thrown
    dice: Sequence[tuple[int, RestingDie]]  # on the table, each with its owner
    hands: Mapping[int, tuple[Hand, Aim]]  # of each seat in the order, with its usual aim

    def is_last_round(self, totals: Sequence[int]) -> bool:
        """Whether the game ends, but for a tie, if this round leaves these totals."""
        target = self.rules.target
        return self.extra_round or self.round == self.rules.rounds or bool(target and max(totals) >= target)
