"""Putting a kit's pieces onto few pages. One that is larger than a page is split into tiles that overlap."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import shapely

from dicesim.core.errors import InputError
from dicesim.core.units import MM
from dicesim.fabrication.kit.packing import Page, Size, Spot, pack
from dicesim.fabrication.kit.sharing import KitPiece

MAX_PAGES = 500
OVERLAP, GAP, CAPTION = 10 * MM, 3 * MM, 4 * MM
NARROWEST = 24 * MM  # so that its caption fits
# Ways of splitting the large pieces are tried until about this many tiles have been packed.
_MOST_PACKED = 3000


class Tile(NamedTuple):
    piece: KitPiece
    bounds: tuple[float, float, float, float]  # of the part of its shape that it shows
    place: str = ""  # such as "row 1, column 2"
    joins: tuple[bool, bool] = (False, False)  # whether another goes on to the right, and below

    @property
    def size(self) -> Size:
        """With its caption, and the gap to the next."""
        left, near, right, far = self.bounds
        return max(right - left, NARROWEST) + GAP, far - near + CAPTION + GAP


def pages_of(pieces: Sequence[KitPiece], room: Size) -> list[list[tuple[Tile, Spot]]]:
    """Plain copies are not printed, as one print serves as the pattern for them all."""
    page = room[0] + GAP, room[1] + GAP
    ways = [list(_ways_to_split(piece, room)) for piece in pieces for _ in range(max(1, piece.printed))]
    count = sum(len(each[0]) for each in ways)
    if sum(math.prod(tile.size) for each in ways for tile in each[0]) > MAX_PAGES * math.prod(page):
        raise _too_many_pages()

    def packed(choice: Sequence[list[Tile]]) -> tuple[list[Tile], list[Page]]:
        tiles = [tile for each in choice for tile in each]
        tight = pack([tile.size for tile in tiles], page)
        return tiles, min(tight, pack([tile.size for tile in tiles], page, len(tight)), key=_merit)

    choices = itertools.islice(itertools.product(*ways), max(1, _MOST_PACKED // count))
    tiles, pages = min(map(packed, choices), key=lambda each: _merit(each[1]))
    pages.sort(key=lambda each: min(each.spots))
    return [[(tiles[index], spot) for index, spot in sorted(each.spots.items())] for each in pages]


def _too_many_pages() -> InputError:
    return InputError(f"it would take over {MAX_PAGES} pages. Check its units, or export an .svg.")


def _merit(pages: list[Page]) -> tuple[int, float]:
    """Fewest pages, and then the fullest emptiest one."""
    return len(pages), -round(min(each.filled for each in pages), 4)


def _ways_to_split(piece: KitPiece, room: Size) -> Iterator[list[Tile]]:
    """Those with the fewest tiles: upright or turned on the page, in equal tiles or in the largest."""
    width, depth = piece.shape.bounds[2:]
    rooms = [(wide, deep - CAPTION) for wide, deep in (room, room[::-1])]
    if any(width <= wide and depth <= deep for wide, deep in rooms):
        yield [Tile(piece, piece.shape.bounds)]
        return
    if width * depth > 20 * MAX_PAGES * math.prod(room):
        raise _too_many_pages()
    found = {
        (columns, rows): _tiles(piece, columns, rows)
        for wide, deep in rooms
        for columns, rows in itertools.product(_spans(width, wide), _spans(depth, deep))
    }
    fewest = min(map(len, found.values()))
    yield from (tiles for tiles in found.values() if len(tiles) == fewest)


def _spans(length: float, most: float) -> Iterator[tuple[tuple[float, float], ...]]:
    count = max(1, math.ceil((length - OVERLAP) / (most - OVERLAP) - 1e-9))
    even = (length - OVERLAP) / count
    # The last tile is to be more than a sliver.
    longest = min(most - OVERLAP, (length - 4 * OVERLAP) / max(1, count - 1))
    for step in (even, max(even, longest)):
        yield tuple((index * step, min(length, (index + 1) * step + OVERLAP)) for index in range(count))


def _tiles(
    piece: KitPiece, columns: Sequence[tuple[float, float]], rows: Sequence[tuple[float, float]]
) -> list[Tile]:
    depth, tiles = piece.shape.bounds[3], []
    for (row, (top, bottom)), (column, (left, right)) in itertools.product(
        enumerate(rows), enumerate(columns)
    ):
        window = shapely.box(left, depth - bottom, right, depth - top)
        if (shown := piece.shape & window).area:
            numbers = [f"row {row + 1}"] * (len(rows) > 1) + [f"column {column + 1}"] * (len(columns) > 1)
            joins = column < len(columns) - 1, row < len(rows) - 1
            joins = (joins[0] and shown.bounds[2] >= right, joins[1] and shown.bounds[1] <= depth - bottom)
            tiles.append(Tile(piece, shown.bounds, ", ".join(numbers), joins))
    return tiles
