"""What dice touch. An engine reports things by number, and here they get their names and decide fouls."""

from collections.abc import Iterable
from functools import lru_cache

from dicesim.board import Board
from dicesim.board.solids import Thing, things_of
from dicesim.core.arrays import Touch

# The things that a die has met, each once, in order of first meeting. Within an instant the numbers rise.
Met = tuple[int, ...]


class Things:
    """All that a die can meet on one board. Launch zones have the lowest numbers."""

    def __init__(self, board: Board) -> None:
        dice = [Thing(die.name, Touch.NEITHER) for die in board.dice]
        self._things = list(dict.fromkeys([*things_of(board), *sorted(dice)]))
        self.numbers = {thing: number for number, thing in enumerate(self._things)}
        self.kinds = [self.numbers[die] for die in dice]
        self.table = self.numbers[Thing(board.table.name, Touch.NEITHER)]
        # Most dice meet the same few things, so they share their tuples.
        self.read = lru_cache(maxsize=4096)(self._read)

    def __len__(self) -> int:
        return len(self._things)

    def first_touch(self, met: Iterable[int]) -> Touch:
        return next(filter(None, (self._things[number].touch for number in met)), Touch.NEITHER)

    def _read(self, met: Met) -> tuple[tuple[str, ...], int]:
        """Their names, and the first touch. A part may share its name with the table or a kind of die."""
        return tuple(dict.fromkeys(self._things[number].name for number in met)), int(self.first_touch(met))
