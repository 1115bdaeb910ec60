"""The pictures that lie over the scene, drawn with Pillow: the scoreboard, prompts, marks and menus.

Lengths are in points, 720 to the window's height. Each `scale` is the pixels to a point.
"""

import itertools
import math
import textwrap
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from dicesim.model import palette
from dicesim.model.palette import DARK_INK
from dicesim.viewer.gl.textures import font, spelt_out
from dicesim.viewer.playback import layout
from dicesim.viewer.playback.captions import number_text
from dicesim.viewer.playback.frame import LegendRow, Scoreboard, ShareList, Standing, Tooltip, heat_colors
from dicesim.viewer.playback.layout import ARROW_WIDTH, LINE, PADDING, TABLE_ROW, VALUE_WIDTH

BACK, SOLID_BACK, RAISED = "#14161ce0", "#14161cf6", "#3b4152"
TEXT, DIM, ACCENT = "#ffffff", "#b4b9c6", "#ffcf4d"
PAPER, INK, DIM_INK = "#fffdf6f2", DARK_INK, "#596070"
LEADING = 1.2  # from line to line, in sizes of the text
# Pillow's shapes have hard edges, so cards are drawn larger and reduced.
_FINER = 2
# An unseen mark, without which a line that starts with a Hebrew or Arabic name would run backward.
_LEFT_TO_RIGHT = "\u200e"

# A dot stands for each die that a player has yet to throw.
_DOT_PITCH, _FEW_DICE, _DOTS_IN_A_ROW = 12, 3, 6
_LONGEST_NAME, _LONGEST_LINE = 210, 400
_ROW, _BAR_ROW, _TALLY_ROW, _GOAL_ROW = 32, 9, 20, 19

_ALARM = "#8f1d21f2"
_HEXAGON = ((0, -9), (8, -4.5), (8, 4.5), (0, 9), (-8, 4.5), (-8, -4.5))

_TAIL, _LOG_LINES = 7, 9
_CLEAR, _LOSS = "#00000000", "#ff9d8f"

_ROW_BACK = "#282c38"
_FOR_NAMES, _FOR_TOTALS, _WIDEST_COLUMN = 200, 76, 80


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


def _shortened(text: str, size: float, room: float, bold: bool = True) -> str:
    """With its middle left out if need be, since names often differ only at their ends."""
    shown, kept = text, min(len(text), 200)
    while kept > 1 and text_width(shown, size, bold) > room:
        kept -= 1
        shown = f"{text[: (kept + 1) // 2]}\u2026{text[len(text) - kept // 2 :]}"
    return shown


def _size_to_fit(text: str, size: float, room: float, bold: bool = True) -> float:
    return min(size, size * room / max(text_width(text, size, bold), 1))


def fitted(text: str, sizes: Sequence[float], room: float, bold: bool) -> tuple[list[str], float]:
    """The lines that let the text be largest, and their size. `sizes` are the most for one line, two..."""

    def in_lines(count: int, size: float) -> tuple[list[str], float]:
        wrappings = (textwrap.wrap(text, width) for width in itertools.count(max(len(text) // count, 16)))
        lines = next(each for each in wrappings if len(each) <= count) or [""]
        return lines, min(_size_to_fit(line, size, room, bold) for line in lines)

    return max(itertools.starmap(in_lines, enumerate(sizes, 1)), key=lambda each: each[1])


def scoreboard(scale: float, panel: Scoreboard) -> Image.Image:
    standings = panel.standings
    title, subtitle = _shortened(panel.title, 20, _LONGEST_LINE), _line(panel.subtitle)
    # The usual room is kept when less would do, so that the card does not change its width at every throw.
    for_total = max([50, *(text_width(number_text(each.total), 19) + 8 for each in standings)])
    has_rounds = any(each.round_points is not None or each.tally for each in standings)
    for_round = max([44, *(text_width(_round_points(each), 15) + 8 for each in standings)]) * has_rounds
    most_left = max((each.dice_left for each in standings), default=0)
    columns = _FEW_DICE if most_left <= _FEW_DICE else max(_DOTS_IN_A_ROW, math.ceil(most_left / 2))
    widths = [text_width(title, 20)]
    widths += [text_width(_line(each), 14, False) for each in (subtitle, *panel.goals)]
    for each in standings:
        widths.append(text_width(_name(each), 17) + 44 + _DOT_PITCH * columns + for_round + for_total)
        widths.append(text_width(_line(each.tally), 14, False) + 26)
    heights = [_ROW + _BAR_ROW * bool(panel.milestones) + _TALLY_ROW * bool(each.tally) for each in standings]
    width, top = 32 + max(widths), 64.0 if subtitle else 46.0
    card = Card(scale, width, top + sum(heights) + 6 * bool(heights) + (_GOAL_ROW + 2) * len(panel.goals))
    card.text(16, 23, title, 20)
    card.text(16, 47, subtitle, 14, DIM, bold=False)
    for each, height in zip(standings, heights, strict=True):
        y = top + 15
        if each.to_play:
            card.box(6, top, width - 12, height - 2, "#3b4152f0", 6)
        card.swatch(24, y, each.color)
        card.text(42, y, _name(each), 17, ACCENT if each.to_play else TEXT)
        _dice_left(card, width - 24 - for_total - for_round, y, each.dice_left)
        card.text(width - 16 - for_round, y, number_text(each.total), 19, anchor="rm")
        card.text(width - 16, y + 1, _round_points(each), 15, ACCENT if each.round_points else DIM, "rm")
        if panel.milestones:
            _progress_bar(card, y + 13, width - 58, each, panel.milestones)
        card.text(42, top + height - 15, _line(each.tally), 14, DIM, bold=False)
        top += height
    for row, goal in enumerate(panel.goals):
        card.text(16, top + 11 + _GOAL_ROW * row, _line(goal), 14, DIM if row else TEXT, bold=False)
    return card.done()


def _name(standing: Standing) -> str:
    return _shortened(standing.name, 17, _LONGEST_NAME)


def _line(text: str) -> str:
    return _shortened(text, 14, _LONGEST_LINE, False)


def _round_points(standing: Standing) -> str:
    return "" if standing.round_points is None else number_text(standing.round_points, "+")


def _dice_left(card: Card, right: float, y: float, count: int) -> None:
    rows = 1 if count <= _DOTS_IN_A_ROW else 2
    for column, row in (divmod(die, rows) for die in range(count)):
        card.box(right - _DOT_PITCH * column, y + 1 - 5 * rows + 10 * row, 8, 8, DIM, 4)


def _progress_bar(
    card: Card, top: float, span: float, standing: Standing, milestones: tuple[float, ...]
) -> None:
    """The total in white, and then this round's points in gold."""

    def along(total: float) -> float:
        return span * min(max(total / max(milestones[-1], 1), 0), 1)

    as_they_lie = standing.total + (standing.round_points or 0)
    card.box(42, top, span, 6, "#5a6175", 2)
    for total, color in ((as_they_lie, ACCENT), (min(standing.total, as_they_lie), TEXT)):
        if along(total):
            card.box(42, top, along(total), 6, color, 2)
    for total in milestones[:-1]:
        card.box(41 + along(total), top - 1, 2, 8, "#14161c", 0)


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
    width = left + 14 + max(text_width(row.meaning, 13, False) for row in rows)
    card = Card(scale, width, 14 + 22 * len(rows))
    for index, row in enumerate(rows):
        y = 18 + 22 * index
        card.polygon([(22 + across, y + down) for across, down in _HEXAGON], row.color)
        card.text(38, y, row.name, 13)
        card.text(left, y, row.meaning, 13, DIM, bold=False)
    return card.done()


def log(scale: float, moves: Sequence[str]) -> Image.Image:
    """The latest is last, and brightest."""
    wrapped = [textwrap.wrap(move, 48, subsequent_indent="   ", max_lines=3) for move in moves]
    lines = [(line, TEXT if move is wrapped[-1] else DIM) for move in wrapped for line in move][-_LOG_LINES:]
    card = Card(scale, 28 + max(text_width(line, 13, False) for line, _ in lines), 16 + 18 * len(lines))
    for row, (line, color) in enumerate(lines):
        card.text(14, 17 + 18 * row, line, 13, color, bold=False)
    return card.done()


def heat_legend(scale: float, peak: float) -> Image.Image:
    card, span = Card(scale, 196, 62), 172
    card.text(12, 14, "Dice that stop in a cm\u00b2", 12, bold=False)
    for step, (*color, alpha) in enumerate(heat_colors(np.linspace(0, 1, span)) / 255):
        over_card = alpha * np.array(color) + (1 - alpha) * np.array(palette.rgb(palette.CARD))
        card.box(12 + step, 26, 1, 12, palette.code(tuple(over_card)), 0)
    card.text(12, 50, "0", 12, DIM, bold=False)
    card.text(12 + span, 50, f"{100 * peak:g}%", 12, DIM, "rm", bold=False)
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
    lines, size = fitted(_shortened(text, 11, 3 * width), (17, 15, 11), width - 12, True)
    card.centred(width / 2, height / 2, lines, size, INK if is_lit else TEXT, True)
    return card.done()


def corner_button(scale: float, text: str, key: str, stands_out: bool) -> Image.Image:
    width, height = layout.CORNER_BUTTON
    back, ink, dim = (ACCENT, INK, DIM_INK) if stands_out else (BACK, TEXT, DIM)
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
    """The face in the die's colour, and then its points, if it has any."""
    face, bold = spelt_out(face)
    size = 16 if len(face) == 1 and not face.isalnum() else 13  # a crown has more detail than a letter
    left, right = max(20, 9 + text_width(face, size, bold)), 10 + text_width(points, 13) if points else 0
    card = Card(scale, left + right + 2, 22, None)
    card.box(0, 0, left + right + 1.5, 21.5, "#ffffffe6", 7)
    card.box(1, 1, left + right - 0.5, 19.5, "#14161c", 6)
    inset = 0 if points else 1  # which leaves a dark rim, to set a pale badge off from a pale board
    card.box(1 + inset, 1 + inset, left - 2.5 * inset, 19.5 - 2 * inset, color, 6 - inset)
    card.text(1 + left / 2, 11, face, size, palette.code(palette.ink_on(palette.rgb(color))), "mm", bold)
    card.text(1 + left + right / 2, 11, points, 13, {"+": ACCENT, "-": _LOSS}.get(points[:1], DIM), "mm")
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


def menu_card(scale: float, menu: layout.Menu) -> Image.Image:
    card, room = Card(scale, menu.width, menu.height, SOLID_BACK), menu.width - 2 * PADDING
    card.text(menu.width / 2, 38, menu.title, _size_to_fit(menu.title, 28, room), ACCENT, "mm")
    card.text(menu.width / 2, 70, _shortened(menu.subtitle, 15, room, False), 15, DIM, "mm", bold=False)
    for row, (text, is_heading) in enumerate(menu.lines):
        size, color = _size_to_fit(text, 15, room, is_heading), ACCENT if is_heading else TEXT
        card.text(PADDING, menu.body_top + LINE * (row + 0.5), text, size, color, bold=is_heading)
    if menu.table:
        _table(card, menu.table, menu.body_top, menu.width)
    for index, item in enumerate(menu.items):
        _item(card, item, menu.item_box(index), index == menu.selected)
    return card.done()


def _item(card: Card, item: layout.MenuItem, box: layout.Box, is_selected: bool) -> None:
    ink, dim = (INK, DIM_INK) if is_selected else (TEXT, DIM)
    left, right, y = box.left + 16, box.left + box.width, box.top + box.height / 2
    card.box(*box, ACCENT if is_selected else _ROW_BACK, 8)
    if item.color:
        card.swatch(left + 8, y, item.color)
        left += 28
    note = _shortened(item.note, 13, 0.7 * box.width, False)
    card.text(left, y, _shortened(item.text, 17, right - left - 30 - text_width(note, 13, False)), 17, ink)
    card.text(right - 16, y, note, 13, dim, "rm", bold=False)
    if item.value is not None:
        value = _shortened(item.value, 17, VALUE_WIDTH - 2 * ARROW_WIDTH, False)
        card.text(right - VALUE_WIDTH / 2, y, value, 17, ink, "mm", bold=False)
        for x, way in ((right - VALUE_WIDTH + ARROW_WIDTH / 2, -1), (right - ARROW_WIDTH / 2, 1)):
            card.polygon([(x + 6 * way, y), (x - 5 * way, y - 7), (x - 5 * way, y + 7)], ink)


def _table(card: Card, table: layout.ScoreTable, top: float, width: float) -> None:
    right, rounds = width - PADDING - 10, max(len(table.heading.rounds), 1)
    pitch = min(_WIDEST_COLUMN, (right - PADDING - _FOR_NAMES - _FOR_TOTALS) / rounds)
    for index, row in enumerate((table.heading, *table.rows)):
        y, color, size = top + TABLE_ROW * (index + 0.5), TEXT if index else DIM, 16 if index else 14
        if index % 2:
            card.box(PADDING, y - TABLE_ROW / 2, width - 2 * PADDING, TABLE_ROW, _ROW_BACK, 5)
        if row.color:
            card.swatch(PADDING + 18, y, row.color)
        name = _shortened(row.name, size, _FOR_NAMES - 36, bool(index))
        card.text(PADDING + 36, y, name, size, color, bold=bool(index))
        for column, points in enumerate(row.rounds):
            x = right - _FOR_TOTALS - pitch * (rounds - 1 - column)
            card.text(x, y, points, _size_to_fit(points, size, pitch - 4, False), color, "rm", bold=False)
        ink = ACCENT if row.has_won else color
        card.text(right, y, row.total, size + 2 * bool(index), ink, "rm", bool(index))
