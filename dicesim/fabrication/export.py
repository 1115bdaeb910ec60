"""Boards in a form that something else can cut, print or show."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from dicesim.board import Board
from dicesim.core.errors import InputError, look_up, printable
from dicesim.core.files import atomic, check_output, writing
from dicesim.fabrication import mesh_export
from dicesim.fabrication.kit.contents import RuleSheet, kit_of
from dicesim.fabrication.kit.packing import Size
from dicesim.fabrication.kit.sheet import SHEET_NAME, check_machine, kit_sheets
from dicesim.fabrication.pdf.document import PAPERS, write_pdf
from dicesim.fabrication.pieces import flat_pieces, launch_piece, pieces_of, zones_laid_out
from dicesim.fabrication.svg_export import cutting_sheet


@dataclass(frozen=True)
class Export:
    """What was asked for. Making it checks that."""

    out: Path
    paper: str
    stock: float | None
    kerf: float | None
    bed: Size | None
    overwrite: bool

    def __post_init__(self) -> None:
        look_up("paper", self.paper, PAPERS)
        if self.kind not in (".svg", ".pdf", ".stl", ".glb"):
            fix = "End its name in .svg, .pdf, .stl or .glb."
            raise InputError(f"{self.out}: cannot tell what to export. {fix}")
        if self.stock is not None and self.kind not in (".svg", ".pdf"):
            raise InputError(f"{self.out}: a model is not cut from sheets. Leave out the stock.")
        for name, value in (("kerf", self.kerf), ("bed", self.bed)):
            if value is not None and self.kind != ".svg":
                raise InputError(f"{self.out}: only an .svg is cut by a machine. Leave out the {name}.")
        check_machine(self.kerf or 0, self.bed)
        check_output(self.out, self.overwrite)

    @property
    def kind(self) -> str:
        return self.out.suffix.lower()

    @property
    def is_a_kit(self) -> bool:
        return self.kind == ".pdf" or any(each is not None for each in (self.stock, self.kerf, self.bed))

    def write(self, name: str, boards: Sequence[Board], rules: RuleSheet | None = None) -> list[Path]:
        """Gives the files. Only a kit holds several boards."""
        if len(boards) > 1 and not self.is_a_kit:
            choices = ", ".join(f"{number} is {board.name}" for number, board in enumerate(boards, start=1))
            fix = "Give one as `board=`, or export the whole game as a kit: a .pdf, or an .svg with `stock=`."
            raise InputError(f"{name}: has several boards: {choices}. {fix}")
        if self.kind == ".svg" and self.is_a_kit:
            return self._write_sheets(kit_sheets(kit_of(name, boards, self.stock), self.kerf or 0, self.bed))
        with atomic(self.out, overwrite=self.overwrite) as scratch:
            if self.kind == ".pdf":
                paper = look_up("paper", self.paper, PAPERS)
                write_pdf(scratch, kit_of(name, boards, self.stock), rules, paper)
            elif self.kind == ".svg":
                scratch.write_bytes(cutting_sheet(boards[0], flat_pieces(boards[0])).encode())
            else:
                pieces = pieces_of(boards[0], with_artwork=self.kind == ".glb")
                pieces += map(launch_piece, zones_laid_out(boards[0]))
                scratch.write_bytes(
                    mesh_export.stl(pieces) if self.kind == ".stl" else mesh_export.glb(pieces)
                )
        return [self.out]

    def _write_sheets(self, sheets: dict[str, str]) -> list[Path]:
        """All or none. Together they replace the sheets of an earlier export, whatever its bed."""
        files = {self.out.with_stem(self.out.stem + name): text for name, text in sheets.items()}
        with writing(self.out):
            earlier = sorted(filter(self._is_a_sheet, self.out.parent.iterdir()))
        for path in (*files, *earlier):
            check_output(path, self.overwrite)
        with ExitStack() as written:
            for path, text in files.items():
                written.enter_context(atomic(path, overwrite=self.overwrite)).write_bytes(text.encode())
        for path in earlier:
            if path not in files:
                with writing(path):
                    path.unlink()
        return list(files)

    def _is_a_sheet(self, path: Path) -> bool:
        """One that was exported as `out`, and not a user's copy of that under another name."""
        if not (path.stem.startswith(self.out.stem) and path.suffix == self.out.suffix and path.is_file()):
            return False
        ending = printable(path.stem.removeprefix(self.out.stem))
        return f'{SHEET_NAME}="{ending}"'.encode() in path.read_bytes()
