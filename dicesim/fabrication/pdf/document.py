"""A whole kit as one PDF: the list of parts, the steps, the rules, and then the pieces."""

import warnings
from collections import defaultdict
from functools import partial
from pathlib import Path

from reportlab.lib import pagesizes

from dicesim.core.errors import DicesimWarning, InputError, quoted
from dicesim.core.units import MM
from dicesim.fabrication.kit.contents import Kit, RuleSheet
from dicesim.fabrication.kit.sharing import KitPiece
from dicesim.fabrication.pdf.instructions import Drawer, PieceList, step_pages
from dicesim.fabrication.pdf.pen import FOOT, GREY, POINT, PdfPen, fitted
from dicesim.fabrication.pdf.piece_pages import draw_pieces
from dicesim.fabrication.pdf.rules_page import draw_rules
from dicesim.fabrication.pdf.tiles import pages_of
from dicesim.fabrication.right_to_left import set_apart

PAPERS = {"a4": pagesizes.A4, "letter": pagesizes.LETTER}


def write_pdf(path: Path, kit: Kit, rules: RuleSheet | None, paper: tuple[float, float]) -> None:
    pen = PdfPen(path, paper, kit.name)
    try:
        sheets = pages_of(kit.to_cut, (pen.width, pen.height))
    except InputError as error:
        raise InputError(f"{kit.name}: {error}") from None
    listing = PieceList(pen, kit, rules.needs if rules else "")
    middle = step_pages(pen, kit) + ([partial(draw_rules, pen, kit, rules)] if rules else [])
    numbers = defaultdict[KitPiece, list[int]](list)
    for number, tiles in enumerate(sheets, start=len(listing) + len(middle) + 1):
        for tile, _ in tiles:
            numbers[tile.piece].append(number)
    pages: list[Drawer] = [
        *listing.pages(numbers),
        *middle,
        *(partial(draw_pieces, pen, kit, tiles) for tiles in sheets),
    ]
    for draw in pages:
        with pen.page() as number:
            draw()
            foot = f"{fitted(set_apart(kit.name), 7.5 * POINT, 45 * MM)}, page {number} of {len(pages)}"
            pen.text(pen.width, -pen.height - FOOT + 1 * MM, 7.5 * POINT, foot, GREY, "end")
    pen.save()
    if pen.lacking:
        lacking = quoted("".join(sorted(pen.lacking)))
        warning = f"the PDF's font has no {lacking}, which will be boxes. An .svg uses your own fonts."
        warnings.warn(warning, DicesimWarning, stacklevel=2)
