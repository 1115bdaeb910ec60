"""Boards in a form that something else can cut, print or show."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dicesim.board import Board
from dicesim.core.errors import InputError, look_up
from dicesim.core.output_files import atomic, check_output
from dicesim.fabrication import mesh_export
from dicesim.fabrication.kit.contents import RuleSheet, kit_of
from dicesim.fabrication.kit.sheet import check_kerf, kit_sheet
from dicesim.fabrication.pdf.document import PAPERS, write_pdf
from dicesim.fabrication.pieces import pieces_of
from dicesim.fabrication.svg_export import cutting_sheet


@dataclass(frozen=True)
class Export:
    """What was asked for. Making it checks that."""

    out: Path
    paper: str
    stock: float | None
    kerf: float | None
    overwrite: bool

    def __post_init__(self) -> None:
        look_up("paper", self.paper, PAPERS)
        if self.kind not in (".svg", ".pdf", ".stl", ".glb"):
            raise InputError(
                f"{self.out}: cannot tell what to export. End its name in .svg, .pdf, .stl or .glb."
            )
        if self.stock is not None and self.kind not in (".svg", ".pdf"):
            raise InputError(f"{self.out}: a model is not cut from sheets. Leave out the stock.")
        if self.kerf is not None and self.kind != ".svg":
            raise InputError(f"{self.out}: only an .svg is cut by a machine. Leave out the kerf.")
        check_kerf(self.kerf or 0)
        check_output(self.out, self.overwrite)

    @property
    def kind(self) -> str:
        return self.out.suffix.lower()

    @property
    def is_a_kit(self) -> bool:
        return self.kind == ".pdf" or (self.stock, self.kerf) != (None, None)

    def write(self, name: str, boards: Sequence[Board], rules: RuleSheet | None = None) -> None:
        """Only a kit holds several boards."""
        if len(boards) > 1 and not self.is_a_kit:
            choices = ", ".join(f"{number} is {board.name}" for number, board in enumerate(boards, start=1))
            fix = "Give one as `board=`, or export the whole game as a kit: a .pdf, or an .svg with `stock=`."
            raise InputError(f"{name}: has several boards: {choices}. {fix}")
        with atomic(self.out, overwrite=self.overwrite) as scratch:
            if self.kind == ".pdf":
                write_pdf(
                    scratch, kit_of(name, boards, self.stock), rules, look_up("paper", self.paper, PAPERS)
                )
            elif self.is_a_kit:
                scratch.write_bytes(kit_sheet(kit_of(name, boards, self.stock), self.kerf or 0).encode())
            elif self.kind == ".svg":
                scratch.write_bytes(cutting_sheet(boards[0], pieces_of(boards[0])).encode())
            elif self.kind == ".stl":
                scratch.write_bytes(mesh_export.stl(pieces_of(boards[0])))
            else:
                scratch.write_bytes(mesh_export.glb(pieces_of(boards[0], with_artwork=True)))
