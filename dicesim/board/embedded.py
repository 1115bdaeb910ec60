"""A board inside a stored run or game, which then outlives the board's own file."""

from functools import cached_property
from typing import Annotated, Self

from pydantic import AfterValidator

from dicesim.board.model import Board
from dicesim.board.toml.reading import read_board
from dicesim.core.errors import printable
from dicesim.core.stored import Stored


class EmbeddedBoard(Stored):
    name: Annotated[str, AfterValidator(printable)]
    source: str
    params: dict[str, float]

    @classmethod
    def of(cls, board: Board) -> Self:
        return cls(name=board.name, source=board.source, params=dict(board.params))

    @cached_property
    def board(self) -> Board:
        return read_board(self.source, f"the stored board {self.name}", self.params, self.name)
