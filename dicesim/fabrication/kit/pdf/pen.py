"""A pen that writes a PDF. It draws in metres, from the top left corner of a page's margins, with y up."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import shapely
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics, ttfonts
from reportlab.pdfgen.canvas import FILL_EVEN_ODD, Canvas

from dicesim.core.arrays import Floats
from dicesim.core.files import shipped
from dicesim.core.units import METRES_PER, MM
from dicesim.fabrication.kit.drawing import BLACK, Align, lines_of
from dicesim.fabrication.right_to_left import as_printed
from dicesim.model.palette import Color
from dicesim.model.parts import Outline

POINT = METRES_PER["in"] / 72
GREY = (0.42, 0.44, 0.48)
# Home printers reach to within about 6 mm of the edge.
MARGIN, FOOT = 8 * MM, 8 * MM
LEADING = 1.35
_PLAIN, _BOLD = "DejaVuSans", "DejaVuSans-Bold"
_SHIFTS = {"start": 0, "middle": 0.5, "end": 1}


@cache
def _font(name: str) -> Any:
    pdfmetrics.registerFont(font := ttfonts.TTFont(name, shipped("assets") / "fonts" / f"{name}.ttf"))
    return font


def width_of(text: str, size: float, is_bold: bool = False) -> float:
    return float(_font(_BOLD if is_bold else _PLAIN).stringWidth(as_printed(text), size))


def wrapped(
    text: str, size: float, width: float, is_bold: bool = False, keeps_all: bool = False
) -> list[str]:
    """A number stays with its unit. A word wider than a line is shortened, or broken if it `keeps_all`."""
    lines: list[str] = []
    for word in re.split(r" (?!mm\b)", text):
        if lines and width_of(f"{lines[-1]} {word}", size, is_bold) <= width:
            lines[-1] += f" {word}"
        elif keeps_all:
            lines.append("")
            for letter in word:
                if width_of(lines[-1] + letter, size, is_bold) > width:
                    lines.append("")
                lines[-1] += letter
        else:
            lines.append(fitted(word, size, width, is_bold))
    return lines


def fitted(text: str, size: float, width: float, is_bold: bool = False) -> str:
    """If it is too wide, its middle is left out, since names often differ only at their ends."""
    shown, kept = text, min(len(text), 300)
    while kept > 1 and width_of(shown, size, is_bold) > width:
        kept -= 1
        shown = f"{text[: kept - kept // 3]}\u2026{text[len(text) - kept // 3 :]}"
    return shown


class PdfPen:
    def __init__(self, path: Path, paper: tuple[float, float], title: str) -> None:
        """`paper` is in points."""
        font = _font(_PLAIN).fontName
        self._canvas = Canvas(str(path), paper, invariant=True, initialFontName=font, pdfVersion=(1, 6))
        self._canvas.setTitle(title)
        self._canvas.setViewerPreference("PrintScaling", "None")
        self.width, self.height = paper[0] * POINT - 2 * MARGIN, paper[1] * POINT - 2 * MARGIN - FOOT
        self.lacking: set[str] = set()  # letters that were asked for, and that the font has not

    @contextmanager
    def page(self) -> Iterator[int]:
        """Gives its number."""
        self._canvas.translate(MARGIN / POINT, (MARGIN + FOOT + self.height) / POINT)
        self._canvas.setLineJoin(1)
        yield self._canvas.getPageNumber()
        self._canvas.showPage()

    def save(self) -> None:
        self._canvas.save()

    @contextmanager
    def transformed(self, matrix: Floats) -> Iterator[None]:
        (a, c, x), (b, d, y) = matrix[:2].tolist()
        self._canvas.saveState()
        self._canvas.transform(a, b, c, d, x / POINT, y / POINT)
        yield
        self._canvas.restoreState()

    @contextmanager
    def clipped(self, outline: Outline) -> Iterator[None]:
        self._canvas.saveState()
        self._canvas.clipPath(self._path(outline), stroke=0, fillMode=FILL_EVEN_ODD)
        yield
        self._canvas.restoreState()

    def fill(self, outline: Outline, color: Color) -> None:
        self._canvas.setFillColorRGB(*color)
        self._canvas.drawPath(self._path(outline), stroke=0, fill=1, fillMode=FILL_EVEN_ODD)

    def stroke(self, lines: shapely.Geometry, width: float, color: Color = BLACK, dash: float = 0) -> None:
        self._canvas.setStrokeColorRGB(*color)
        self._canvas.setLineWidth(width / POINT)
        self._canvas.setDash([dash / POINT] * 2 if dash else [])
        self._canvas.drawPath(self._path(lines), stroke=1, fill=0)

    def text(
        self,
        x: float,
        y: float,
        size: float,
        text: str,
        color: Color = BLACK,
        align: Align = "start",
        is_bold: bool = False,
    ) -> None:
        font, letters = _font(_BOLD if is_bold else _PLAIN), as_printed(text)
        self.lacking.update(letter for letter in letters if ord(letter) not in font.face.charToGlyph)
        self._canvas.setFont(font.fontName, size / POINT)
        self._canvas.setFillColorRGB(*color)
        left = x - _SHIFTS[align] * width_of(text, size, is_bold)
        self._canvas.drawString(left / POINT, y / POINT, letters)

    def paragraph(self, x: float, top: float, size: float, width: float, text: str) -> float:
        """Gives the y under it."""
        for line in wrapped(text, size, width):
            self.text(x, top - size, size, line)
            top -= LEADING * size
        return top

    def image(self, image: Image.Image, bounds: Sequence[float]) -> None:
        file, (left, near, right, far) = io.BytesIO(), (each / POINT for each in bounds)
        image.save(file, "JPEG", quality=92, subsampling=0)
        self._canvas.drawImage(ImageReader(file), left, near, right - left, far - near)

    def _path(self, geometry: shapely.Geometry) -> Any:
        path = self._canvas.beginPath()
        path.moveTo(0, 0)  # so that it is valid even with no lines
        for points, is_closed in lines_of(geometry):
            first, *others = (points / POINT).tolist()
            path.moveTo(*first)
            for point in others:
                path.lineTo(*point)
            if is_closed:
                path.close()
        return path
