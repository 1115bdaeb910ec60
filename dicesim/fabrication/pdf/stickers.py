"""Stickers at true size, which turn a numbered die into one with symbols."""

import math
import warnings
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from PIL import Image

from dicesim.board import Board
from dicesim.core.errors import DicesimWarning, InputError
from dicesim.core.units import MM
from dicesim.dice import Die, numerals_of
from dicesim.dice.faces import flat_face
from dicesim.fabrication.artwork import read_image, symbol_faults
from dicesim.fabrication.kit.drawing import HAIRLINE
from dicesim.fabrication.pdf.pen import GREY, POINT, PdfPen, width_of
from dicesim.fabrication.right_to_left import set_apart
from dicesim.fabrication.svg.transforms import matrix, translation

# A sticker stops this far short of the flat of its face, or its edge would lift.
_INSET = 0.25 * MM
_GAP, _CAPTION, _CAPTION_TYPE = 2 * MM, 3 * MM, 6 * POINT
# As shares of the circle that a symbol may fill: the diagonal of its text, and that of a picture.
_TEXT, _PICTURE = 0.76, 0.95
_CAPITALS = 0.73  # their height, in type sizes
_MOST_PIXELS = 600


class StickerPage(NamedTuple):
    die: Die
    stickers: Sequence[tuple[int, float, float]]  # each with the row of its face, and its cell's top left
    dice: int  # that it serves


def sticker_pages(boards: Sequence[Board], room: tuple[float, float]) -> Iterator[StickerPage]:
    """For each kind with symbols, as many dice as one page holds."""
    for board in boards:
        for fault in symbol_faults(board):
            warnings.warn(fault.describe(board.path or board.name), DicesimWarning, stacklevel=3)
    for die in dict.fromkeys(die for board in boards for die in board.dice if any(die.symbols)):
        rows = list(dict.fromkeys(numeral.on for numeral in numerals_of(die)))
        sizes = [np.ptp(np.reshape(_outline(die, row).bounds, (2, 2)), axis=0) for row in rows]
        width, height = np.add(np.max(sizes, axis=0), (_GAP, _GAP + _CAPTION)).tolist()
        across, down = max(1, int(room[0] / width)), max(1, int(room[1] / height))
        cells = [(column * width, -line * height) for line in range(down) for column in range(across)]
        wanted = rows * (dice := max(1, len(cells) // len(rows)))
        for first in range(0, len(wanted), len(cells)):
            on_it = zip(wanted[first:], cells, strict=False)
            yield StickerPage(die, [(row, x, y) for row, (x, y) in on_it], dice)


def draw_stickers(pen: PdfPen, page: StickerPage) -> None:
    """Below and to the right of the origin."""
    die = page.die
    pictures = [path and _picture(path) for path in die.images] or [None] * die.sides
    for row, x, y in page.stickers:
        left, _, right, far = (outline := _outline(die, row)).bounds
        with pen.transformed(translation(x - left, y - _CAPTION - far)):
            pen.text((left + right) / 2, far + 1 * MM, _CAPTION_TYPE, str(row + 1), GREY, "middle")
            axes = flat_face(die, row).axes
            with pen.clipped(outline):
                for numeral in (each for each in numerals_of(die) if each.on == row):
                    (across, up), centre = axes @ numeral.up, axes @ numeral.centre
                    with pen.transformed(matrix(up, -across, across, up, *centre)):
                        _draw_symbol(
                            pen, pictures[numeral.face - 1] or die.symbol(numeral.face), numeral.size
                        )
            pen.stroke(outline, 2 * HAIRLINE)


@lru_cache(maxsize=256)
def _outline(die: Die, row: int) -> shapely.Polygon:
    flat = flat_face(die, row).outline
    return flat.buffer(-_INSET, join_style="mitre") or flat


def _draw_symbol(pen: PdfPen, symbol: Image.Image | str, room: float) -> None:
    """Upright, in a circle about the origin that is `room` across."""
    if isinstance(symbol, Image.Image):
        half = np.array(symbol.size) * _PICTURE * room / math.hypot(*symbol.size) / 2
        pen.image(symbol, [*-half, *half])
    elif symbol:
        text = set_apart(symbol)
        size = _TEXT * room / math.hypot(max(width_of(text, 1, is_bold=True), _CAPITALS), _CAPITALS)
        pen.text(0, -_CAPITALS * size / 2, size, text, align="middle", is_bold=True)


def _picture(path: Path) -> Image.Image | None:
    """On white, and without its clear margins. None if it cannot be read."""
    try:
        image = read_image(path)
    except InputError:
        return None
    image = image.crop(image.getbbox())
    image = image.reduce(math.ceil(max(image.size) / _MOST_PIXELS))
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
