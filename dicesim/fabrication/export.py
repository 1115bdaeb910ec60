"""A board in a form that something else can cut, print or show."""

from pathlib import Path

from dicesim.board import BoardLike, load_board
from dicesim.core import defaults
from dicesim.core.errors import InputError, look_up
from dicesim.core.files import PathLike
from dicesim.core.output_files import atomic, check_output
from dicesim.fabrication import mesh_export
from dicesim.fabrication.pdf_export import PAPERS, write_pdf
from dicesim.fabrication.pieces import pieces_of
from dicesim.fabrication.svg_export import cutting_sheet


def export_board(
    board: BoardLike, out: PathLike, *, paper: str = defaults.PAPER, overwrite: bool = False
) -> None:
    """Write an .svg cutting sheet, a .pdf tiled on "a4" or "letter" `paper`, or an .stl or .glb model."""
    board, out, size = load_board(board), Path(out), look_up("paper", paper, PAPERS)
    if (kind := out.suffix.lower()) not in (".svg", ".pdf", ".stl", ".glb"):
        raise InputError(f"{out}: cannot tell what to export. End its name in .svg, .pdf, .stl or .glb.")
    check_output(out, overwrite)
    pieces = pieces_of(board)
    with atomic(out, overwrite=overwrite) as scratch:
        if kind == ".pdf":
            write_pdf(scratch, board, pieces, size)
        elif kind == ".svg":
            scratch.write_bytes(cutting_sheet(board, pieces).encode())
        else:
            scratch.write_bytes((mesh_export.stl if kind == ".stl" else mesh_export.glb)(pieces))
