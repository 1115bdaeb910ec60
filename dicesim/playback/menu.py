"""A menu as plain data, and where its parts go, for both drawing them and clicking on them.

Lengths are in points, from the menu's top left corner.
"""

from typing import NamedTuple

from dicesim.playback import layout
from dicesim.playback.camera import ScreenPoint

PADDING, LINE, TABLE_ROW = 28.0, 20.0, 30.0
# What a page can hold and still fit the window.
LINES_ON_A_PAGE, LETTERS_IN_A_LINE, COLUMNS_ON_A_PAGE = 24, 98, 10
_NARROW, _WIDE, _ITEM_WIDTH = 560.0, 820.0, 504.0
_ITEM, _ITEM_PITCH = 38.0, 42.0
# The part of an item that shows its value, with an arrow at each end.
VALUE_WIDTH, ARROW_WIDTH = 330.0, 44.0


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float


class MenuItem(NamedTuple):
    text: str
    value: str | None = None  # if it is a choice among several
    color: str = ""
    note: str = ""


class ScoreRow(NamedTuple):
    name: str
    color: str
    rounds: tuple[str, ...]
    total: str


class ScoreTable(NamedTuple):
    heading: ScoreRow
    rows: tuple[ScoreRow, ...]


class TextLine(NamedTuple):
    text: str
    is_heading: bool = False


class Menu(NamedTuple):
    title: str
    subtitle: str
    items: tuple[MenuItem, ...] = ()
    selected: int = 0
    lines: tuple[TextLine, ...] = ()
    table: ScoreTable | None = None
    least_items: int = 0  # that it has room for, so that they stay under the pointer as others come and go

    @property
    def width(self) -> float:
        return _WIDE if self.lines or self.table else _NARROW

    @property
    def height(self) -> float:
        return self.item_box(max(len(self.items), self.least_items)).top + PADDING - _ITEM_PITCH + _ITEM

    @property
    def body_top(self) -> float:
        return 92.0 if self.subtitle else 70.0

    def item_box(self, index: int) -> Box:
        body = LINE * len(self.lines) + TABLE_ROW * (len(self.table.rows) + 1 if self.table else 0)
        top = self.body_top + body + 14 * bool(body) + index * _ITEM_PITCH
        return Box((self.width - _ITEM_WIDTH) / 2, top, _ITEM_WIDTH, _ITEM)

    def item_at(self, place: ScreenPoint, aspect: float) -> tuple[int, int] | None:
        """The item under the pointer, and which way a click there turns its value: -1 or 1."""
        width, height = layout.points_across(aspect)
        x, y = (place[0] - 0.5) * width + self.width / 2, (0.5 - place[1]) * height + self.height / 2
        for index in range(len(self.items)):
            box = self.item_box(index)
            if 0 <= x - box.left <= box.width and 0 <= y - box.top <= box.height:
                return index, -1 if x < box.left + box.width - VALUE_WIDTH + 2 * ARROW_WIDTH else 1
        return None
