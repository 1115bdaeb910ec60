"""The cards that point at things in the scene."""

from PIL import Image

from dicesim.board import palette
from dicesim.viewer.gl.overlay.card import ACCENT, DIM, DIM_INK, INK, PAPER, TEXT, Card, text_width

_TAIL = 7
_CLEAR, _LOSS = "#00000000", "#ff9d8f"


def bubble(scale: float, text: str, note: str) -> Image.Image:
    width, height = 22 + max(text_width(text, 19), text_width(note, 13, False)), 50 if note else 33
    card, middle = Card(scale, width, height + _TAIL, None), width / 2
    for inset, color in ((0, DIM_INK), (1, PAPER)):  # the rim sets it off from a pale board
        card.box(inset, inset, width - 0.5 - 2 * inset, height - 0.5 - 2 * inset, color, 9 - inset)
        base, tip = height - 1 - 1.5 * inset, height + _TAIL - 1.5 * inset
        card.polygon([(middle - _TAIL, base), (middle + _TAIL, base), (middle, tip)], color)
    card.text(middle, 17, text, 19, INK, "mm")
    card.text(middle, 37, note, 13, DIM_INK, "mm", bold=False)
    return card.done()


def badge(scale: float, color: str, face: str, points: str) -> Image.Image:
    """The face in the die's colour, and then its points."""
    left, right = max(20, 9 + text_width(face, 13)), 10 + text_width(points, 13)
    card = Card(scale, left + right + 2, 22, None)
    card.box(0, 0, left + right + 1.5, 21.5, "#ffffffe6", 7)
    card.box(1, 1, left + right - 0.5, 19.5, "#14161c", 6)
    card.box(1, 1, left, 19.5, color, 6)
    card.text(1 + left / 2, 11, face, 13, palette.code(palette.ink_on(palette.rgb(color))), "mm")
    card.text(1 + left + right / 2, 11, points, 13, {"+": ACCENT, "-": _LOSS}.get(points[0], DIM), "mm")
    return card.done()


def leader_line(scale: float) -> Image.Image:
    card = Card(scale, 8, 10, None)
    card.box(0, 1.5, 8, 6.5, "#14161c90", 0)
    card.box(0, 3.5, 8, 2.5, TEXT, 0)
    return card.done()


def ring(scale: float) -> Image.Image:
    card = Card(scale, 128, 128, None)
    for inset, color in ((1, INK), (3, ACCENT), (11, INK), (13, _CLEAR)):
        card.box(inset, inset, 127 - 2 * inset, 127 - 2 * inset, color, 64 - inset)
    return card.done()


def arrow(scale: float) -> Image.Image:
    card = Card(scale, 128, 96, None)
    card.polygon([(0, 29), (62, 29), (62, 2), (127, 48), (62, 94), (62, 67), (0, 67)], INK)
    card.polygon([(0, 33), (66, 33), (66, 10), (120, 48), (66, 86), (66, 63), (0, 63)], ACCENT)
    return card.done()


def aim_dot(scale: float) -> Image.Image:
    card = Card(scale, 10, 10, None)
    card.box(0, 0, 9.5, 9.5, INK, 5)
    card.box(1.5, 1.5, 6.5, 6.5, ACCENT, 3.5)
    return card.done()


def likely_stop(scale: float) -> Image.Image:
    """Pale within and dark around, so that it shows faintly on any zone."""
    card = Card(scale, 8, 8, None)
    card.box(0, 0, 7.5, 7.5, "#14161c58", 4)
    card.box(1.5, 1.5, 4.5, 4.5, "#ffffff88", 2.5)
    return card.done()
