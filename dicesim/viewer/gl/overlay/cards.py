"""The smaller panels, prompts and buttons."""

import textwrap
from collections.abc import Sequence

from PIL import Image

from dicesim.playback import layout
from dicesim.playback.frame import LegendRow, ShareList, Tooltip
from dicesim.viewer.gl.overlay.card import (
    ACCENT,
    BACK,
    DIM,
    DIM_INK,
    INK,
    LEADING,
    PAPER,
    RAISED,
    SOLID_BACK,
    TEXT,
    Card,
    fitted,
    shortened,
    text_width,
)

_ALARM = "#8f1d21f2"
_HEXAGON = ((0, -9), (8, -4.5), (8, 4.5), (0, 9), (-8, 4.5), (-8, -4.5))


def share_list(scale: float, shares: ShareList) -> Image.Image:
    names = [name if len(name) <= 52 else f"{name[:51]}\u2026" for name, _ in shares.rows]
    left = 28 + max(text_width(name, 14, False) for name in names)
    bars = 160 * any(share is not None for _, share in shares.rows)
    width = max(left + bars, 32 + text_width(shares.title, 17), 32 + text_width(shares.subtitle, 13, False))
    card, span = Card(scale, width, 70 + 22 * len(names)), width - left - 72
    card.text(16, 22, shares.title, 17)
    card.text(16, 44, shares.subtitle, 13, DIM, bold=False)
    for row, (name, (_, share)) in enumerate(zip(names, shares.rows, strict=True)):
        y = 71 + 22 * row
        card.text(16, y, name, 14, bold=False)
        if share is not None:
            card.box(left, y - 5, span, 10, RAISED, 2)
            card.box(left, y - 5, span * share, 10, ACCENT, 2)
            card.text(width - 16, y, f"{share:.1%}", 14, anchor="rm", bold=False)
    return card.done()


def notice(scale: float, text: str) -> Image.Image:
    lines = textwrap.wrap(text, 80, max_lines=6)
    card = Card(scale, 32 + max(text_width(line, 16, False) for line in lines), 22 + 23 * len(lines), _ALARM)
    for row, line in enumerate(lines):
        card.text(16, 22 + 23 * row, line, 16, bold=False)
    return card.done()


def legend(scale: float, rows: Sequence[LegendRow]) -> Image.Image:
    left = 50 + max(text_width(row.name, 13) for row in rows)
    card = Card(
        scale, left + 14 + max(text_width(row.meaning, 13, False) for row in rows), 14 + 22 * len(rows)
    )
    for index, row in enumerate(rows):
        y = 18 + 22 * index
        card.polygon([(22 + across, y + down) for across, down in _HEXAGON], row.color)
        card.text(38, y, row.name, 13)
        card.text(left, y, row.meaning, 13, DIM, bold=False)
    return card.done()


def tooltip(scale: float, tip: Tooltip) -> Image.Image:
    lines = textwrap.wrap(tip.text, 38)
    width = 24 + max(text_width(tip.title, 15), *(text_width(line, 13, False) for line in lines))
    card = Card(scale, width, 38 + 18 * len(lines), PAPER)
    card.text(12, 18, tip.title, 15, INK)
    for row, line in enumerate(lines):
        card.text(12, 38 + 18 * row, line, 13, DIM_INK, bold=False)
    return card.done()


def caption(scale: float, text: str, room: float) -> Image.Image:
    return pill(scale, *fitted(text, (17, 14, 11), room - 32, False))


def pill(scale: float, lines: Sequence[str], size: float) -> Image.Image:
    width = 1.8 * size + max(text_width(line, size, False) for line in lines)
    card = Card(scale, width, height := (1 + LEADING * len(lines)) * size)
    card.centred(width / 2, height / 2, lines, size, TEXT, False)
    return card.done()


def button(scale: float, text: str, is_lit: bool) -> Image.Image:
    width, height = layout.BUTTON
    card = Card(scale, width, height, ACCENT if is_lit else BACK)
    lines, size = fitted(shortened(text, 11, 3 * width), (17, 15, 11), width - 12, True)
    card.centred(width / 2, height / 2, lines, size, INK if is_lit else TEXT, True)
    return card.done()


def corner_button(scale: float, text: str, key: str, stands_out: bool) -> Image.Image:
    (width, height), (back, ink, dim) = (
        layout.CORNER_BUTTON,
        (ACCENT, INK, DIM_INK) if stands_out else (BACK, TEXT, DIM),
    )
    card = Card(scale, width, height, back)
    card.text(12, height / 2, text, 14, ink)
    card.text(width - 12, height / 2, key, 13, dim, "rm", bold=False)
    return card.done()


def shade(scale: float) -> Image.Image:
    """For the whole scene, behind a menu."""
    return Image.new("RGBA", (1, 1), "#0b0c1066")


def gauge(scale: float, strength: float, advised: float, text: str) -> Image.Image:
    width = max(400, 32 + text_width(text, 14, False))
    card, span = Card(scale, width, 82), width - 32
    card.text(16, 19, "Strength", 15)
    card.box(16, 36, span, 14, RAISED, 7)
    card.box(16, 36, max(14, span * strength), 14, ACCENT, 7)
    card.box(15 + span * advised, 32, 2, 22, TEXT, 1)
    card.text(16, 66, text, 14, DIM, bold=False)
    return card.done()


def key_list(scale: float, keys: Sequence[tuple[str, str]]) -> Image.Image:
    """An entry with no key is a heading."""
    left = max(text_width(key, 14) for key, _ in keys) + 24
    width = left + max(text_width(does, 14, False) for _, does in keys) + 46
    card = Card(scale, width, 24 * len(keys) + 28, SOLID_BACK)
    for row, (key, does) in enumerate(keys):
        card.text(left, 26 + 24 * row, key, 14, ACCENT, "rm")
        card.text(left + 18, 26 + 24 * row, does, 14, TEXT, bold=not key)
    return card.done()
