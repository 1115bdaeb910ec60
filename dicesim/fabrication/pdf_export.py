"""A board to print at home: how to put it together, and then its pieces at full size, tiled over pages."""

import itertools
import math
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import shapely
from reportlab.lib import pagesizes
from reportlab.lib.utils import simpleSplit
from reportlab.pdfbase import pdfmetrics, ttfonts
from reportlab.pdfgen.canvas import FILL_EVEN_ODD, Canvas

from dicesim.board import Board, palette
from dicesim.core.errors import DicesimWarning, InputError, quoted
from dicesim.core.files import shipped
from dicesim.core.units import METRES_PER, MM
from dicesim.fabrication.pieces import Piece, lay_out
from dicesim.fabrication.right_to_left import as_printed, set_apart

PAPERS = {"a4": pagesizes.A4, "letter": pagesizes.LETTER}
MAX_PAGES = 500

_POINTS = 72 / METRES_PER["in"]  # to a metre
_MARGIN, _FOOT, _OVERLAP = 12 * MM, 12 * MM, 10 * MM
_FONT = "DejaVuSans"
_ADVICE = (
    "Print at actual size, and check the bar at the foot of a page. Where a piece has several pages, trim "
    "each and lay it over the last, up to the dotted line. Glue the pages to card, cut on the solid lines, "
    "and stack layers for a thick piece. Dashed lines show where other pieces go.",
    "Assembly order. A place is that of the piece's middle, in mm right of the centre and beyond the front.",
)


class _Tile(NamedTuple):
    """One page of pieces, each with the shift from the board to the page's top left corner."""

    shifts: Mapping[Piece, tuple[float, float]]
    title: str = ""
    joins: tuple[bool, bool] = (False, False)  # whether another page goes on to the right, and below


def write_pdf(path: Path, board: Board, pieces: list[Piece], paper: tuple[float, float]) -> None:
    font = ttfonts.TTFont(_FONT, shipped("assets") / "fonts" / "DejaVuSans.ttf")
    pdfmetrics.registerFont(font)
    texts = {board.name, *(text for piece in pieces for text in (piece.name, piece.part.caption))}
    letters = sorted({letter for text in texts for letter in as_printed(text)})
    if lacking := "".join(letter for letter in letters if ord(letter) not in font.face.charToGlyph):
        warning = (
            f"the PDF's font has no {quoted(lacking)}, which will be boxes. An .svg uses your own fonts."
        )
        warnings.warn(warning, DicesimWarning, stacklevel=2)
    printer = _Printer(Canvas(str(path), paper, invariant=True, initialFontName=_FONT), board, pieces, paper)
    tiles = list(itertools.islice(_tiles(printer.cut, *printer.room), MAX_PAGES + 1))
    if len(tiles) > MAX_PAGES:
        raise InputError(
            f"{board.name} would take over {MAX_PAGES} pages. Check its units, or export an .svg."
        )
    printer.instructions()
    for tile in tiles:
        printer.tile(tile)
    printer.canvas.save()


def _tiles(cut: list[Piece], width: float, height: float) -> Iterator[_Tile]:
    """A piece that fits on a page is never split."""
    small = []
    for piece in cut:
        [sheet] = lay_out([piece], math.inf)
        (x, y), (left, near, right, _) = sheet[piece], piece.outline.bounds
        if right - left <= width and -near - y <= height:
            small.append(piece)
            continue
        steps = width - _OVERLAP, height - _OVERLAP
        spans = (right - left, -near - y)
        columns, rows = (
            max(1, math.ceil((span - _OVERLAP) / step)) for span, step in zip(spans, steps, strict=True)
        )
        for row, column in itertools.product(range(rows), range(columns)):
            dx, dy = x - column * steps[0], y + row * steps[1]
            if piece.outline.intersects(shapely.box(-dx, -dy - height, width - dx, -dy)):
                title = f"{set_apart(piece.name)}: row {row + 1} of {rows}, column {column + 1} of {columns}"
                yield _Tile({piece: (dx, dy)}, title, (column < columns - 1, row < rows - 1))
    yield from map(_Tile, lay_out(small, width, height))


class _Printer:
    """Draws in metres, from the top left corner of a page's printed area, with y up."""

    def __init__(self, canvas: Canvas, board: Board, pieces: list[Piece], paper: tuple[float, float]) -> None:
        self.canvas, self._board, self._pieces = canvas, board, pieces
        self.cut = [piece for piece in pieces if piece.is_cut]
        self._steps = {piece: step for step, piece in enumerate(self.cut, start=1)}
        self.room = paper[0] / _POINTS - 2 * _MARGIN, paper[1] / _POINTS - 2 * _MARGIN - _FOOT
        canvas.setTitle(board.name)

    def instructions(self) -> None:
        width, height = self.room
        self._begin()
        self._text(0, -7 * MM, 18, set_apart(self._board.name))
        left, near, right, far = shapely.total_bounds([piece.outline for piece in self.cut])
        scale = min(width / (right - left), 0.42 * height / (far - near))
        self.canvas.saveState()
        self.canvas.translate(
            (width - scale * (left + right)) / 2 * _POINTS, (-14 * MM - scale * far) * _POINTS
        )
        for piece in sorted(self._pieces, key=lambda piece: (piece.part.highest, piece.part.printed)):
            self._piece(piece, scale)
        for piece in self.cut[:99]:
            self._badge(piece, scale)
        self.canvas.restoreState()

        y = -24 * MM - scale * (far - near)
        for paragraph in self._steps_in_words():
            for line in simpleSplit(paragraph, _FONT, 9.5, width * _POINTS):
                if y < -height:
                    self._end("Assembly")
                    self._begin()
                    y = -5 * MM
                self._text(0, y, 9.5, line)
                y -= 4.6 * MM
            y -= 1.6 * MM
        self._end("Assembly")

    def _steps_in_words(self) -> Iterator[str]:
        yield from _ADVICE
        for piece, step in self._steps.items():
            left, near, right, far = (each / MM for each in piece.outline.bounds)
            where = f"on {self._steps[piece.on]}, {set_apart(piece.on.name)}" if piece.on else "on the table"
            place = f"{round((left + right) / 2, 1) + 0:g}, {round((near + far) / 2, 1) + 0:g}"
            yield f"{step}. {set_apart(piece.name)}: {piece.build}. It goes {where}, at {place}."
        zone = self._board.launch_zone
        left, back, right, front = (each / MM for each in zone.outline.bounds)
        yield (
            f"The launch zone is {right - left:g} by {front - back:g} mm, and {zone.top.height / MM:g} mm "
            f"thick. It goes on the centre line, with its far edge {-front:g} mm before the board's front."
        )

    def tile(self, tile: _Tile) -> None:
        canvas, (width, height) = self.canvas, (side * _POINTS for side in self.room)
        self._begin()
        canvas.saveState()
        frame = canvas.beginPath()
        frame.rect(-0.5, -height - 0.5, width + 1, height + 1)
        canvas.clipPath(frame, stroke=0)
        for piece, (x, y) in tile.shifts.items():
            canvas.saveState()
            canvas.translate(x * _POINTS, y * _POINTS)
            self._with_its_print(piece)
            canvas.restoreState()
        canvas.restoreState()
        canvas.setDash(1, 2)
        canvas.setLineWidth(0.4)
        overlap = _OVERLAP * _POINTS
        lines = [
            (width - overlap, 0, width - overlap, -height),
            (0, overlap - height, width, overlap - height),
        ]
        canvas.lines(list(itertools.compress(lines, tile.joins)))
        self._end(tile.title)

    def _with_its_print(self, piece: Piece) -> None:
        above = [other for other in self._pieces if other.on is piece]
        for each in (piece, *(other for other in above if not other.is_cut)):
            self._piece(each)
        self._outline(piece.outline, None)
        self.canvas.setDash(3, 2)
        for other in (other for other in above if other.is_cut):
            self._outline(other.outline, (1, 1, 1))
            self._badge(other)
        left, _, _, far = piece.outline.bounds
        self._text(left, far + 5 * MM, 8, f"{self._steps[piece]}. {set_apart(piece.name)}")
        self._text(left, far + 1.5 * MM, 6.5, piece.build)

    def _piece(self, piece: Piece, scale: float = 1) -> None:
        self._outline(piece.outline, piece.color, scale, 0.6 if piece.is_cut else 0.15)
        if piece.caption:
            x, y, size = (scale * length for length in piece.caption)
            self._text(x, y, size * _POINTS, set_apart(piece.part.caption), palette.ink_on(piece.color))

    def _outline(
        self, outline: shapely.Polygon, fill: palette.Color | None, scale: float = 1, line: float = 0.6
    ) -> None:
        path = self.canvas.beginPath()
        for ring in shapely.get_rings(outline):
            first, *others = (shapely.get_coordinates(ring)[:-1] * scale * _POINTS).tolist()
            path.moveTo(*first)
            for corner in others:
                path.lineTo(*corner)
            path.close()
        self.canvas.setFillColorRGB(*fill or (0, 0, 0))
        self.canvas.setLineWidth(line)
        self.canvas.drawPath(path, fill=fill is not None, fillMode=FILL_EVEN_ODD)

    def _badge(self, piece: Piece, scale: float = 1) -> None:
        """Its step's number, at its near left corner, or on its rim if it has none."""
        corners = shapely.get_coordinates(piece.outline.exterior)
        x, y = scale * corners[corners.sum(axis=1).argmin()]
        self.canvas.setFillColorRGB(*palette.rgb(palette.DARK_INK))
        self.canvas.circle(x * _POINTS, y * _POINTS, 6, stroke=0, fill=1)
        self._text(x, y - 2.5 / _POINTS, 7, str(self._steps[piece]), (1, 1, 1))

    def _text(
        self, x: float, y: float, points: float, text: str, centred_in: palette.Color | None = None
    ) -> None:
        self.canvas.setFont(_FONT, points)
        self.canvas.setFillColorRGB(*centred_in or (0, 0, 0))
        (self.canvas.drawCentredString if centred_in else self.canvas.drawString)(
            x * _POINTS, y * _POINTS, as_printed(text)
        )

    def _begin(self) -> None:
        self.canvas.translate(_MARGIN * _POINTS, (_MARGIN + _FOOT + self.room[1]) * _POINTS)

    def _end(self, title: str) -> None:
        y = -self.room[1] - _FOOT + 4 * MM
        self.canvas.setDash()
        self.canvas.setLineWidth(0.5)
        self.canvas.setFillColorRGB(0, 0, 0)
        for tenth in range(10):
            self.canvas.rect(
                tenth * 10 * MM * _POINTS, y * _POINTS, 10 * MM * _POINTS, 4, fill=tenth % 2 == 0
            )
        self._text(103 * MM, y, 8, "100 mm")
        name, page = set_apart(self._board.name), self.canvas.getPageNumber()
        self._text(0, y - 4.5 * MM, 8, f"{name}, page {page}. {title}")
        self.canvas.showPage()
