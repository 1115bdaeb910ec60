"""The file that each mesh part comes from, and its size as it is used."""

from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from dicesim.board import Board
from dicesim.board.meshes import Mesh
from dicesim.board.toml.document import Document
from dicesim.board.toml.mesh_parts import shaped, size_text
from dicesim.board.toml.written_part import WrittenPart
from dicesim.core.arrays import Floats
from dicesim.core.errors import printable, quoted


class MeshSource(NamedTuple):
    file: str  # without its folder
    mesh: Mesh  # upright and at its scale, but not yet turned or placed

    @property
    def size(self) -> Floats:
        """(3,): its width, depth and height."""
        return np.asarray(np.ptp(self.mesh.bounds, axis=0))


def mesh_sources(board: Board) -> dict[str, MeshSource]:
    """By the name of the part."""
    if not board.part_meshes:
        return {}
    document = Document(board.source, board.name, board.params)
    specs = (WrittenPart(table, document.context).spec for table in document.section("parts"))
    return {
        spec.name: MeshSource(
            printable(PurePath(spec.mesh).name),
            shaped(spec, board.part_meshes[spec.name], document.context.unit),
        )
        for spec in specs
        if spec.mesh
    }


def mesh_lines(board: Board) -> list[str]:
    """One for each mesh, by which wrong units or a wrong `up` are noticed."""
    return [
        f"The part {quoted(name)}: {each.file}, {size_text(each.size)} high, "
        f"{len(each.mesh.faces):,} triangles."
        for name, each in mesh_sources(board).items()
    ]
