"""A picture over the scene, drawn with Pillow. Lengths are in points: 720 to the window's height."""

import itertools
import textwrap
from collections.abc import Sequence

from PIL import Image, ImageDraw

from dicesim.viewer.gl.textures import font

BACK, SOLID_BACK, RAISED = "#14161ce0", "#14161cf6", "#3b4152"
TEXT, DIM, ACCENT = "#ffffff", "#b4b9c6", "#ffcf4d"
PAPER, INK, DIM_INK = "#fffdf6f2", "#1b1d24", "#596070"
LEADING = 1.2  # from line to line, in sizes of the text
# Pillow's shapes have hard edges, so cards are drawn larger and reduced.
_FINER = 2
# An unseen mark, without which a line that starts with a Hebrew or Arabic name would run backward.
_LEFT_TO_RIGHT = "\u200e"


class Card:
    def __init__(self, scale: float, width: float, height: float, back: str | None = BACK) -> None:
        self._scale = scale * _FINER
        size = [max(1, round(length * scale)) * _FINER for length in (width, height)]
        self._image = Image.new("RGBA", (size[0], size[1]))
        self._draw = ImageDraw.Draw(self._image)
        if back:
            self.box(0, 0, width - 0.5, height - 0.5, back, 9)

    def box(self, left: float, top: float, width: float, height: float, color: str, radius: float) -> None:
        corners = [length * self._scale for length in (left, top, left + width, top + height)]
        self._draw.rounded_rectangle(corners, radius * self._scale, color)

    def polygon(self, corners: Sequence[tuple[float, float]], color: str) -> None:
        self._draw.polygon([(x * self._scale, y * self._scale) for x, y in corners], color)

    def swatch(self, x: float, y: float, color: str) -> None:
        """A spot with a white rim, which shows even a black one."""
        self.box(x - 9, y - 9, 18, 18, TEXT, 9)
        self.box(x - 8, y - 8, 16, 16, color, 8)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: float,
        color: str = TEXT,
        anchor: str = "lm",
        bold: bool = True,
    ) -> None:
        place, face = (x * self._scale, y * self._scale), font(round(size * self._scale), bold)
        self._draw.text(place, _LEFT_TO_RIGHT + text, color, face, anchor)

    def centred(self, x: float, y: float, lines: Sequence[str], size: float, color: str, bold: bool) -> None:
        for row, line in enumerate(lines):
            self.text(x, y + LEADING * size * (row - (len(lines) - 1) / 2), line, size, color, "mm", bold)

    def done(self) -> Image.Image:
        return self._image.reduce(_FINER)


def text_width(text: str, size: float, bold: bool = True) -> float:
    return font(64, bold).getlength(text) * size / 64 * 1.02


def shortened(text: str, size: float, room: float, bold: bool = True) -> str:
    """With its middle left out if need be, since names often differ only at their ends."""
    shown, kept = text, min(len(text), 200)
    while kept > 1 and text_width(shown, size, bold) > room:
        kept -= 1
        shown = f"{text[: (kept + 1) // 2]}\u2026{text[len(text) - kept // 2 :]}"
    return shown


def size_to_fit(text: str, size: float, room: float, bold: bool = True) -> float:
    return min(size, size * room / max(text_width(text, size, bold), 1))


def fitted(text: str, sizes: Sequence[float], room: float, bold: bool) -> tuple[list[str], float]:
    """The lines that let the text be largest, and their size. `sizes` are the most for one line, two..."""

    def in_lines(count: int, size: float) -> tuple[list[str], float]:
        wrappings = (textwrap.wrap(text, width) for width in itertools.count(max(len(text) // count, 16)))
        lines = next(each for each in wrappings if len(each) <= count) or [""]
        return lines, min(size_to_fit(line, size, room, bold) for line in lines)

    return max(itertools.starmap(in_lines, enumerate(sizes, 1)), key=lambda each: each[1])
