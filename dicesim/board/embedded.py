"""A board inside a stored run or game, which then outlives the board's own file."""

from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Annotated, Self

from pydantic import AfterValidator, Field, StrictBool

from dicesim.board.meshes import Mesh
from dicesim.board.model import Board
from dicesim.board.parts import USUAL_LAUNCH
from dicesim.board.toml.document import NamedFiles
from dicesim.board.toml.reading import read_board
from dicesim.core.errors import printable
from dicesim.core.stored import Stored
from dicesim.dice.meshes import DieMesh
from dicesim.dice.shapes import USUAL_KIND

StoredSettings = dict[str, StrictBool | float | str | list[float | str | list[float | str]]]


@lru_cache(maxsize=4)
def _mesh_in(text: str) -> Mesh:
    return Mesh.from_text(text)


StoredMesh = Annotated[str, AfterValidator(lambda text: _mesh_in(text) and text)]


class EmbeddedBoard(Stored):
    name: Annotated[str, AfterValidator(printable)]
    source: str
    params: StoredSettings
    mesh_corners_m: DieMesh = ()  # of a die that was read from a mesh
    other_meshes_m: dict[str, DieMesh] = Field(default_factory=dict)  # likewise, of its other kinds
    part_meshes: dict[str, StoredMesh] = Field(default_factory=dict)  # by part, in its file's own numbers
    die: str = USUAL_KIND  # the kind that is thrown
    launch: str = USUAL_LAUNCH  # and from where

    @classmethod
    def of(cls, board: Board) -> Self:
        meshes = dict(board.meshes)
        return cls(
            name=board.name,
            source=board.source,
            params=dict(board.params),
            mesh_corners_m=meshes.pop(USUAL_KIND, ()),
            other_meshes_m=meshes,
            part_meshes={name: mesh.text for name, mesh in board.part_meshes.items()},
            die=board.die.name,
            launch=board.launch_zone.name,
        )

    @property
    def files(self) -> NamedFiles:
        parts = {name: _mesh_in(text) for name, text in self.part_meshes.items()}
        return NamedFiles({USUAL_KIND: self.mesh_corners_m, **self.other_meshes_m}, parts=parts)

    @cached_property
    def board(self) -> Board:
        """It opens no other file, whatever its text names."""
        origin = f"the stored board {self.name}"
        board = read_board(self.source, origin, self.params, self.name, None, self.files, opens_files=False)
        parts = tuple(replace(part, image=None) for part in board.parts)
        return replace(board, parts=parts).using(self.die, self.launch)
