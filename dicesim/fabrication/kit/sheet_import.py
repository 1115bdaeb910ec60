"""From the SVG sheet of a kit back to its board, which the sheet carries whole."""

import hashlib
import warnings
from pathlib import Path
from xml.etree.ElementTree import Element

from dicesim.board import Board
from dicesim.board.toml.reading import located, read_board
from dicesim.board.toml.rewriting import with_settings
from dicesim.core.errors import DicesimWarning, InputError, printable, quoted
from dicesim.core.files import is_file
from dicesim.core.output_files import write_text
from dicesim.fabrication.sheet_details import SheetDetails
from dicesim.fabrication.svg.problems import listed


def import_kit(
    path: Path, sheet: SheetDetails, root: Element, number: int | None, out: Path, overwrite: bool
) -> Board:
    if number is None and len(sheet.boards) > 1:
        choices = ", ".join(f"{each} for {board.name}" for each, board in enumerate(sheet.boards, start=1))
        raise InputError(f"{path}: say which of its boards, with `board=`: {choices}.")
    stored = sheet.boards[(number or 1) - 1]
    try:
        text = with_settings(stored.board.source, stored.params)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    board = located(read_board(text, str(path), {}, stored.name, None, stored.mesh_corners_m), out)
    write_text(out, text, overwrite=overwrite)

    doubts = []
    if digest_of(root) != sheet.drawn:
        doubts.append(
            "it has been edited, but a kit imports as it was exported. "
            "To edit a board as a drawing, export it without `stock=`."
        )
    images = (part.image.path for part in board.parts if part.image and part.image.path)
    if missing := [quoted(printable(each.name)) for each in images if not is_file(each)]:
        doubts.append(f"it does not carry {listed(missing)}. Copy that to where {out} names it.")
    if board.mesh_corners:
        doubts.append(f"it does not carry the file of its die's mesh. Copy that to where {out} names it.")
    for doubt in doubts:
        warnings.warn(f"{path}: {doubt}", DicesimWarning, stacklevel=3)
    return board


def digest_of(root: Element) -> str:
    """Of a sheet's lines, colours and words, wherever its pieces have been moved."""
    shown = (
        (each.get("d", ""), each.get("fill", ""), "".join(each.itertext()).strip())
        for each in root.iter()
        if each.tag in ("path", "text", "rect", "circle", "ellipse", "polygon")
    )
    return hashlib.sha256(repr(sorted(shown)).encode()).hexdigest()[:16]
