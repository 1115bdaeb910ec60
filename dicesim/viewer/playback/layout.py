"""Buttons, badges and menus, and where they go on the screen, for both drawing them and clicking on them."""

from collections.abc import Hashable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from dicesim.core.arrays import Bools, Floats
from dicesim.viewer.playback.camera import ScreenPoint

BUTTON = (190.0, 46.0)
_BUTTON_GAP, _BUTTON_Y = 16.0, 92.0
_IN_A_ROW, MOST_BUTTONS = 4, 12
CORNER_BUTTON = (164.0, 34.0)
_CORNER_GAP, _CORNER_MARGIN = 8.0, 16.0

_GAP = 2.0
# Places are tried on a grid around the die, in these steps of the badge's height.
_STEP, _STEPS = 0.55, 30
# Most badges fit in one of the nearest few places, and trying only those is far quicker.
_NEAREST = 160
# A badge moves only to a place that is this many steps nearer, or it would flicker as the camera moves.
_WORTH_MOVING = 2.5
_SIDES = np.array([(0, 1), (1, 0), (-1, 0), (0, -1)])  # of a die, from the best for its badge

PADDING, LINE, TABLE_ROW = 28.0, 20.0, 30.0
# What a page can hold and still fit the window.
LINES_ON_A_PAGE, LETTERS_IN_A_LINE, COLUMNS_ON_A_PAGE = 24, 98, 10
_NARROW, _WIDE, _ITEM_WIDTH = 560.0, 820.0, 504.0
_ITEM, _ITEM_PITCH = 38.0, 42.0
# The part of an item that shows its value, with an arrow at each end.
VALUE_WIDTH, ARROW_WIDTH = 330.0, 44.0


def points_across(aspect: float) -> tuple[float, float]:
    """The screen's size in points. A narrow window has smaller text, so that it still fits."""
    height = max(720.0, 1000 / aspect)
    return height * aspect, height


def button_places(count: int, aspect: float) -> list[ScreenPoint]:
    """The middles of rows of buttons, in reading order."""
    (width, height), places = points_across(aspect), []
    for index in range(count):
        row, column = divmod(index, _IN_A_ROW)
        across = (column - (min(_IN_A_ROW, count - row * _IN_A_ROW) - 1) / 2) * (BUTTON[0] + _BUTTON_GAP)
        up = _BUTTON_Y + ((count - 1) // _IN_A_ROW - row) * (BUTTON[1] + _BUTTON_GAP / 2)
        places.append((0.5 + across / width, up / height))
    return places


def corner_button_places(count: int, aspect: float) -> list[ScreenPoint]:
    """The middles of a row of buttons that runs leftward from the top right corner."""
    (width, height), (across, down) = points_across(aspect), CORNER_BUTTON
    from_right = (_CORNER_MARGIN + across / 2 + index * (across + _CORNER_GAP) for index in range(count))
    return [(1 - x / width, 1 - (_CORNER_MARGIN + down / 2) / height) for x in from_right]


def button_at(place: ScreenPoint, count: int, aspect: float) -> int | None:
    return _index_at(place, button_places(count, aspect), BUTTON, aspect)


def corner_button_at(place: ScreenPoint, count: int, aspect: float) -> int | None:
    return _index_at(place, corner_button_places(count, aspect), CORNER_BUTTON, aspect)


def _index_at(
    place: ScreenPoint, middles: list[ScreenPoint], size: tuple[float, float], aspect: float
) -> int | None:
    width, height = points_across(aspect)
    for index, (x, y) in enumerate(middles):
        if abs(place[0] - x) * width <= size[0] / 2 and abs(place[1] - y) * height <= size[1] / 2:
            return index
    return None


class BadgePlacer:
    """Puts each die's badge near it, clear of the other badges, the dice and the panels.

    Boxes are rows of left, bottom, right and top, in pixels. It remembers where each was in the last frame.
    """

    def __init__(self) -> None:
        self._last: dict[Hashable, int] = {}

    def place(
        self, names: Sequence[Hashable], sizes: Floats, dice: Floats, panels: Floats, screen: tuple[int, int]
    ) -> Floats:
        """Boxes (n, 4) for badges of `sizes` (n, 2), by the first n `dice`. NaN where the screen is full."""
        offsets, costs = _grid()
        taken = np.vstack([panels, np.full((len(names), 4), np.nan)])
        before, self._last = self._last, {}
        # From the top down, so that the dice at the back take the places behind them.
        for index in np.argsort(-dice[: len(names), 3], kind="stable").tolist():
            last, half = before.get(names[index]), sizes[index] / 2
            home = (dice[index, 0] + dice[index, 2]) / 2, dice[index, 3] + half[1] + 2 * _GAP
            clear_of_all = np.vstack([taken, dice])
            for count, obstacles in (
                (_NEAREST, clear_of_all),
                (len(costs), clear_of_all),
                (len(costs), taken),
            ):
                tried = np.arange(count) if last is None else np.append(np.arange(count), last)
                middles = home + offsets[tried] * _STEP * sizes[index, 1]
                boxes = np.hstack([middles - half, middles + half])
                if (is_free := _is_free(boxes, obstacles, screen)).any():
                    best = np.where(is_free, costs[tried] - _WORTH_MOVING * (tried == last), np.inf).argmin()
                    taken[len(panels) + index], self._last[names[index]] = boxes[best], int(tried[best])
                    break
        return taken[len(panels) :]


def beside_dice(sizes: Floats, dice: Floats, taken: Floats, screen: tuple[int, int]) -> Floats:
    """As `BadgePlacer.place`, but each badge is right by its die, or else is NaN. `taken` are other boxes."""
    own, halves = dice[: len(sizes), None], sizes[:, None] / 2
    middles = (own[..., :2] + own[..., 2:] + _SIDES * (own[..., 2:] - own[..., :2])) / 2
    middles += _SIDES * (halves + 2 * _GAP)
    boxes = np.dstack([middles - halves, middles + halves])
    is_free = _is_free(boxes.reshape(-1, 4), np.vstack([taken, dice]), screen).reshape(-1, len(_SIDES))
    placed = np.full((len(sizes), 4), np.nan)
    for index in np.flatnonzero(is_free.any(axis=1)).tolist():
        tried = boxes[index, is_free[index]]
        if len(free := tried[_is_free(tried, placed, screen)]):
            placed[index] = free[0]
    return placed


def _is_free(boxes: Floats, obstacles: Floats, screen: tuple[int, int]) -> Bools:
    left, bottom, right, top = boxes.T[:, :, None]
    its_left, its_bottom, its_right, its_top = (obstacles + np.array([-_GAP, -_GAP, _GAP, _GAP])).T
    overlaps = (left < its_right) & (right > its_left) & (bottom < its_top) & (top > its_bottom)
    is_on_screen = (left >= 0) & (bottom >= 0) & (right <= screen[0]) & (top <= screen[1])
    is_free: Bools = is_on_screen[:, 0] & ~overlaps.any(axis=1)
    return is_free


@cache
def _grid() -> tuple[Floats, Floats]:
    """Offsets (n, 2) in steps from the place just above a die, and their rising costs (n,)."""
    steps = np.arange(-_STEPS, _STEPS + 1.0)
    offsets = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    costs = np.hypot(0.8 * offsets[:, 0], offsets[:, 1] + 0.4)
    order = costs.argsort(kind="stable")
    return offsets[order], costs[order]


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
    has_won: bool = False


class ScoreTable(NamedTuple):
    heading: ScoreRow
    rows: tuple[ScoreRow, ...]


class TextLine(NamedTuple):
    text: str
    is_heading: bool = False


class Menu(NamedTuple):
    """Its lengths are in points, from its top left corner."""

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
        width, height = points_across(aspect)
        x, y = (place[0] - 0.5) * width + self.width / 2, (0.5 - place[1]) * height + self.height / 2
        for index in range(len(self.items)):
            box = self.item_box(index)
            if 0 <= x - box.left <= box.width and 0 <= y - box.top <= box.height:
                return index, -1 if x < box.left + box.width - VALUE_WIDTH + 2 * ARROW_WIDTH else 1
        return None
