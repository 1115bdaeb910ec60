"""A menu, laid out as `playback/menu.py` says."""

from PIL import Image

from dicesim.playback.menu import (
    ARROW_WIDTH,
    LINE,
    PADDING,
    TABLE_ROW,
    VALUE_WIDTH,
    Box,
    Menu,
    MenuItem,
    ScoreTable,
)
from dicesim.viewer.gl.overlay.card import (
    ACCENT,
    DIM,
    DIM_INK,
    INK,
    SOLID_BACK,
    TEXT,
    Card,
    shortened,
    size_to_fit,
    text_width,
)

_ROW_BACK = "#282c38"
_FOR_NAMES, _FOR_TOTALS, _WIDEST_COLUMN = 200, 76, 80


def menu_card(scale: float, menu: Menu) -> Image.Image:
    card, room = Card(scale, menu.width, menu.height, SOLID_BACK), menu.width - 2 * PADDING
    card.text(menu.width / 2, 38, menu.title, size_to_fit(menu.title, 28, room), ACCENT, "mm")
    card.text(menu.width / 2, 70, shortened(menu.subtitle, 15, room, False), 15, DIM, "mm", bold=False)
    for row, (text, is_heading) in enumerate(menu.lines):
        size, color = size_to_fit(text, 15, room, is_heading), ACCENT if is_heading else TEXT
        card.text(PADDING, menu.body_top + LINE * (row + 0.5), text, size, color, bold=is_heading)
    if menu.table:
        _table(card, menu.table, menu.body_top, menu.width)
    for index, item in enumerate(menu.items):
        _item(card, item, menu.item_box(index), index == menu.selected)
    return card.done()


def _item(card: Card, item: MenuItem, box: Box, is_selected: bool) -> None:
    ink, dim = (INK, DIM_INK) if is_selected else (TEXT, DIM)
    left, right, y = box.left + 16, box.left + box.width, box.top + box.height / 2
    card.box(*box, ACCENT if is_selected else _ROW_BACK, 8)
    if item.color:
        card.swatch(left + 8, y, item.color)
        left += 28
    note = shortened(item.note, 13, 0.7 * box.width, False)
    card.text(left, y, shortened(item.text, 17, right - left - 30 - text_width(note, 13, False)), 17, ink)
    card.text(right - 16, y, note, 13, dim, "rm", bold=False)
    if item.value is not None:
        value = shortened(item.value, 17, VALUE_WIDTH - 2 * ARROW_WIDTH, False)
        card.text(right - VALUE_WIDTH / 2, y, value, 17, ink, "mm", bold=False)
        for x, way in ((right - VALUE_WIDTH + ARROW_WIDTH / 2, -1), (right - ARROW_WIDTH / 2, 1)):
            card.polygon([(x + 6 * way, y), (x - 5 * way, y - 7), (x - 5 * way, y + 7)], ink)


def _table(card: Card, table: ScoreTable, top: float, width: float) -> None:
    right, rounds = width - PADDING - 10, max(len(table.heading.rounds), 1)
    pitch = min(_WIDEST_COLUMN, (right - PADDING - _FOR_NAMES - _FOR_TOTALS) / rounds)
    for index, row in enumerate((table.heading, *table.rows)):
        y, color, size = top + TABLE_ROW * (index + 0.5), TEXT if index else DIM, 16 if index else 14
        if index % 2:
            card.box(PADDING, y - TABLE_ROW / 2, width - 2 * PADDING, TABLE_ROW, _ROW_BACK, 5)
        if row.color:
            card.swatch(PADDING + 18, y, row.color)
        name = shortened(row.name, size, _FOR_NAMES - 36, bool(index))
        card.text(PADDING + 36, y, name, size, color, bold=bool(index))
        for column, points in enumerate(row.rounds):
            x = right - _FOR_TOTALS - pitch * (rounds - 1 - column)
            card.text(x, y, points, size_to_fit(points, size, pitch - 4, False), color, "rm", bold=False)
        card.text(
            right, y, row.total, size + 2 * bool(index), ACCENT if index == 1 else color, "rm", bool(index)
        )
