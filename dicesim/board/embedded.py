"""A board inside a stored run or game, which then outlives the board's own file."""

from dataclasses import replace
from functools import cached_property
from typing import Annotated, Self

from pydantic import AfterValidator, StrictBool

from dicesim.board.model import Board
from dicesim.board.toml.reading import read_board
from dicesim.core.errors import printable
from dicesim.core.stored import Stored
from dicesim.dice.meshes import DieMesh

StoredSettings = dict[str, StrictBool | float | str | list[float | str | list[float | str]]]


class EmbeddedBoard(Stored):
    name: Annotated[str, AfterValidator(printable)]
    source: str
    params: StoredSettings
    mesh_corners_m: DieMesh = ()  # of a die that was read from a mesh

    @classmethod
    def of(cls, board: Board) -> Self:
        corners = board.mesh_corners or ()
        return cls(name=board.name, source=board.source, params=dict(board.params), mesh_corners_m=corners)

    @cached_property
    def board(self) -> Board:
        """It opens no other file, whatever its text names."""
        origin = f"the stored board {self.name}"
        board = read_board(self.source, origin, self.params, self.name, mesh_corners=self.mesh_corners_m)
        return replace(board, parts=tuple(replace(part, image=None) for part in board.parts))
