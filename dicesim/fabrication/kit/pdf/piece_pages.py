"""A kit's pieces and stickers at full size, on few pages. A large piece is split into tiles that overlap."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from PIL import Image

from dicesim.core.errors import InputError, warn
from dicesim.core.units import MM
from dicesim.fabrication.artwork import read_image, symbol_faults
from dicesim.fabrication.kit.contents import Kit, KitPiece, Marks, material_text
from dicesim.fabrication.kit.cuts import Face
from dicesim.fabrication.kit.drawing import BLACK, HAIRLINE, WHITE, ink_of, paint_piece, paint_words
from dicesim.fabrication.kit.packing import Page, Size, Spot, pack
from dicesim.fabrication.kit.pdf.pen import FOOT, GREY, POINT, PdfPen, fitted, width_of
from dicesim.fabrication.right_to_left import set_apart
from dicesim.fabrication.svg.transforms import apply_to_area, matrix, translation
from dicesim.model import Board
from dicesim.model.dice import Die, numerals_of
from dicesim.model.dice.shapes import flat_face

_MAX_PAGES = 500
_OVERLAP, GAP, CAPTION = 10 * MM, 3 * MM, 4 * MM
_NARROWEST = 24 * MM  # so that its caption fits
# Ways of splitting the large pieces are tried until about this many tiles have been packed.
_MOST_PACKED = 3000
_MOST_AVOIDED = 100  # zones
# A seam keeps this far from a zone that it avoids, and no tile is a sliver.
_CLEARANCE, _SHORTEST = 1 * MM, 4 * _OVERLAP

Spans = tuple[tuple[float, float], ...]

_CAPTION_TYPE = 7 * POINT
_CUT = 2 * HAIRLINE


class Tile(NamedTuple):
    piece: KitPiece
    bounds: tuple[float, float, float, float]  # of the part of its shape that it shows
    place: str = ""  # such as "row 1, column 2"
    joins: tuple[bool, bool] = (False, False)  # whether another goes on to the right, and below

    @property
    def size(self) -> Size:
        """With its caption, and the gap to the next."""
        left, near, right, far = self.bounds
        return max(right - left, _NARROWEST) + GAP, far - near + CAPTION + GAP


class _Way(NamedTuple):
    """Of splitting a piece."""

    crossed: list[float]  # the stakes of the zones that its seams cross, from the richest
    tiles: list[Tile]


class _Zone(NamedTuple):
    """Along one side of a piece."""

    stake: float
    start: float
    end: float

    def is_crossed(self, seam: float) -> bool:
        """By either edge of the overlap that starts there."""
        return self.start - _OVERLAP < seam < self.end

    def is_split(self, spans: Spans) -> bool:
        return any(self.is_crossed(seam) for seam, _ in spans[1:])


def pages_of(pieces: Sequence[KitPiece], room: Size) -> list[list[tuple[Tile, Spot]]]:
    """Plain copies are not printed, as one print serves as the pattern for them all."""
    if not pieces:
        return []
    page = room[0] + GAP, room[1] + GAP
    ways = [_ways_to_split(piece, room) for piece in pieces for _ in range(max(1, piece.printed))]
    first = [tile for each in ways for tile in each[0].tiles]
    if sum(math.prod(tile.size) for tile in first) > _MAX_PAGES * math.prod(page):
        raise _too_many_pages()

    def packed(choice: Sequence[_Way]) -> tuple[list[float], list[Tile], list[Page]]:
        tiles = [tile for way in choice for tile in way.tiles]
        tight = pack([tile.size for tile in tiles], page)
        best = min(tight, pack([tile.size for tile in tiles], page, len(tight)), key=_merit)
        return sorted((stake for way in choice for stake in way.crossed), reverse=True), tiles, best

    choices = islice(product(*ways), max(1, _MOST_PACKED // len(first)))
    _, tiles, pages = min(map(packed, choices), key=lambda each: (len(each[2]), each[0], _merit(each[2])))
    pages.sort(key=lambda each: min(each.spots))
    return [[(tiles[index], spot) for index, spot in sorted(each.spots.items())] for each in pages]


def _too_many_pages() -> InputError:
    return InputError(f"it would take over {_MAX_PAGES} pages. Check its units, or export an .svg.")


def _merit(pages: list[Page]) -> tuple[int, float]:
    """Fewest pages, and then the fullest emptiest one."""
    return len(pages), -round(min(each.filled for each in pages), 4)


def _ways_to_split(piece: KitPiece, room: Size) -> list[_Way]:
    """Upright or turned on the page. They spare its richest zones if any can, and then have fewest tiles."""
    width, depth = piece.shape.bounds[2:]
    rooms = [(wide, deep - CAPTION) for wide, deep in (room, room[::-1])]
    if any(width <= wide and depth <= deep for wide, deep in rooms):
        return [_Way([], [Tile(piece, piece.shape.bounds)])]
    if width * depth > 20 * _MAX_PAGES * math.prod(room):
        raise _too_many_pages()
    across, down = [], []
    face = piece.face or Face([])
    for each in (each for each in face.painted if each.stake):
        left, near, right, far = apply_to_area(face.to_shape, each.outline).bounds
        across.append(_Zone(each.stake, left, right))
        down.append(_Zone(each.stake, depth - far, depth - near))

    def way(columns: Spans, rows: Spans) -> _Way:
        zones = zip(across, down, strict=True)
        crossed = (x.stake for x, y in zones if x.is_split(columns) or y.is_split(rows))
        return _Way(sorted(crossed, reverse=True), _tiles(piece, columns, rows))

    def rank(way: _Way) -> tuple[int, int]:
        return way.crossed.count(max((zone.stake for zone in across), default=0)), len(way.tiles)

    grids = (product(_spans(width, wide, across), _spans(depth, deep, down)) for wide, deep in rooms)
    found = [way(*grid) for grid in dict.fromkeys(chain(*grids))]
    best = min(map(rank, found))
    return sorted((each for each in found if rank(each) == best), key=lambda each: each.crossed)


def _spans(length: float, most: float, zones: Sequence[_Zone]) -> Iterator[Spans]:
    """In equal tiles or in the largest, with seams moved off all zones or off the richest alone."""
    fewest = max(1, math.ceil((length - _OVERLAP) / (most - _OVERLAP) - 1e-9))
    zones = sorted(zones, reverse=True)[:_MOST_AVOIDED]
    richest = [zone for zone in zones if zone.stake == zones[0].stake]
    for count, avoided in ((fewest, richest), (fewest, zones), (fewest + bool(zones), zones)):
        for step in ((length - _OVERLAP) / count, most - _OVERLAP):
            seams = [0.0]
            for to_come in range(count - 1, 0, -1):
                low = max(seams[-1] + _SHORTEST - _OVERLAP, length - _OVERLAP - to_come * (most - _OVERLAP))
                high = min(seams[-1] + most - _OVERLAP, length - to_come * _SHORTEST)
                seams.append(_seam(seams[-1] + step, min(low, high), high, avoided))
            yield tuple(zip(seams, [*(seam + _OVERLAP for seam in seams[1:]), length], strict=True))


def _seam(wanted: float, low: float, high: float, zones: Sequence[_Zone]) -> float:
    """From `low` to `high`: where it crosses the poorest zones, and then nearest to where it is `wanted`."""
    beside = (x for zone in zones for x in (zone.start - _OVERLAP - _CLEARANCE, zone.end + _CLEARANCE))
    return min(
        dict.fromkeys(min(max(x, low), high) for x in (wanted, *beside)),
        key=lambda x: (sorted((z.stake for z in zones if z.is_crossed(x)), reverse=True), abs(x - wanted)),
    )


def _tiles(piece: KitPiece, columns: Spans, rows: Spans) -> list[Tile]:
    depth, tiles = piece.shape.bounds[3], []
    for (row, (top, bottom)), (column, (left, right)) in product(enumerate(rows), enumerate(columns)):
        window = shapely.box(left, depth - bottom, right, depth - top)
        if (shown := piece.shape & window).area:
            numbers = [f"row {row + 1}"] * (len(rows) > 1) + [f"column {column + 1}"] * (len(columns) > 1)
            joins = column < len(columns) - 1, row < len(rows) - 1
            joins = (joins[0] and shown.bounds[2] >= right, joins[1] and shown.bounds[1] <= depth - bottom)
            tiles.append(Tile(piece, shown.bounds, ", ".join(numbers), joins))
    return tiles


def draw_pieces(pen: PdfPen, kit: Kit, tiles: Sequence[tuple[Tile, Spot]]) -> None:
    for tile, spot in tiles:
        (wide, deep), (left, near, _, _) = np.subtract(tile.size, GAP).tolist(), tile.bounds
        with pen.transformed(spot.to_page((wide, deep)) @ translation(-left, -near)):
            _draw_tile(pen, tile, kit.marks[tile.piece], wide)
    draw_scale_bar(pen)


def _draw_tile(pen: PdfPen, tile: Tile, marks: Marks, wide: float) -> None:
    piece, (left, near, right, far), window = tile.piece, tile.bounds, shapely.box(*tile.bounds)
    with pen.clipped(window.buffer(_CUT / 2, join_style="mitre")):
        paint_piece(pen, piece, window.buffer(1 * MM))
        _draw_marks(pen, piece, marks.within(window))
        pen.stroke(piece.shape, _CUT)
    x, y = right - _OVERLAP, near + _OVERLAP
    for ends, has_join in zip(([(x, near), (x, far)], [(left, y), (right, y)]), tile.joins, strict=True):
        if has_join:
            # It lies just inside the overlap, where the next tile hides it.
            line = shapely.LineString(np.add(ends, (_CUT / 2, -_CUT / 2))) & piece.shape
            pen.stroke(line, _CUT, WHITE)
            pen.stroke(line, _CUT, BLACK, dash=0.4 * MM)
    _draw_caption(pen, tile, wide)


def _draw_marks(pen: PdfPen, piece: KitPiece, marks: Marks) -> None:
    with pen.clipped(piece.shape):
        pen.stroke(shapely.MultiLineString(marks.lines), 2.5 * HAIRLINE, ink_of(piece))
        pen.stroke(dashed := shapely.GeometryCollection(marks.dashed), 4 * HAIRLINE, WHITE)
        pen.stroke(dashed, 2 * HAIRLINE, BLACK, dash=1.2 * MM)
    paint_words(pen, piece, marks)


def _draw_caption(pen: PdfPen, tile: Tile, wide: float) -> None:
    """The fullest that fits over it."""
    piece, (left, _, _, far) = tile.piece, tile.bounds
    pen.text(left, far + 1.2 * MM, _CAPTION_TYPE, piece.label, is_bold=True)
    x = left + width_of(f"{piece.label} ", _CAPTION_TYPE, is_bold=True)
    count = f"cut {piece.count}{' in all' * (piece.printed > 1)}" * (piece.count > max(1, piece.printed))
    wordings = (
        [set_apart(piece.name), tile.place, material_text(piece), count],
        [set_apart(piece.name), tile.place, count],
        [tile.place, count],
    )
    texts = ["; ".join(filter(None, each)) for each in wordings]
    words = next((each for each in texts if width_of(each, _CAPTION_TYPE) <= left + wide - x), texts[-1])
    pen.text(x, far + 1.2 * MM, _CAPTION_TYPE, fitted(words, _CAPTION_TYPE, left + wide - x))


def draw_scale_bar(pen: PdfPen) -> None:
    y = -pen.height - FOOT + 1 * MM
    pen.stroke(shapely.box(0, y, 100 * MM, y + 1.5 * MM), HAIRLINE)
    for tenth in range(0, 10, 2):
        pen.fill(shapely.box(tenth * 10 * MM, y, (tenth + 1) * 10 * MM, y + 1.5 * MM), BLACK)
    pen.text(102 * MM, y, 7.5 * POINT, "100 mm", GREY)


# --- Stickers at true size, which turn a numbered die into one with symbols.

# A sticker stops this far short of the flat of its face, or its edge would lift.
_INSET = 0.25 * MM
_GAP, _CAPTION, _STICKER_CAPTION_TYPE = 2 * MM, 3 * MM, 6 * POINT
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
            warn(fault.describe(board.path or board.name))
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
            pen.text((left + right) / 2, far + 1 * MM, _STICKER_CAPTION_TYPE, str(row + 1), GREY, "middle")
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
