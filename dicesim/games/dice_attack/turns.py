"""What a player is shown when asked to decide, and what they answer."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from dicesim.board import Board
from dicesim.games.dice_attack.rules import DieId, GameState
from dicesim.games.seats import PERSON, Seat
from dicesim.scoring.resting_dice import RestingDie
from dicesim.throwing import HANDS, Aim, Hand
from dicesim.throwing.hands import Style, hand_named
from dicesim.throwing.launches import HeldPose

# It ends the kind of a bot that looks at the table before it throws.
TACTICS = "+tactics"


def bot_kinds(boards: Sequence[Board]) -> list[str]:
    """Each hand that all these boards know, without tactics and with them."""
    hands = [*HANDS, *(name for name in boards[0].hands if all(name in board.hands for board in boards))]
    return [*hands, *(hand + TACTICS for hand in hands)]


def hand_of(seat: Seat, board: Board) -> Hand:
    """A person's aim is thrown by a steady hand, so that nobody can repeat a lucky throw exactly."""
    return hand_named("steady" if seat.kind == PERSON else seat.kind.removesuffix(TACTICS), board)


class Turn(NamedTuple):
    """All that a person at the table would know. It holds none of the game's random numbers."""

    game: GameState
    seats: Sequence[Seat]
    board: Board
    hand: Hand  # that will make the throw
    dice: Mapping[DieId, RestingDie]  # on the table; for a reroll, with the die that missed
    held_pose: Callable[[Style], HeldPose] | None = None  # of the die that is about to be thrown

    @property
    def seat(self) -> Seat:
        return self.seats[self.game.turn.seat]


class Choice(NamedTuple):
    aim: Aim
    intent: str = ""  # words to follow "trying", such as "to knock off Blue's 24"
