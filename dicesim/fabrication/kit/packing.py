"""Packing rectangles onto pages, by the method of maximal rectangles. Here y runs down the page."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dicesim.core.arrays import Floats

Size = tuple[float, float]

_ROUNDING = 1e-9


class Spot(NamedTuple):
    x: float
    y: float
    is_turned: bool

    def to_page(self, size: Size) -> Floats:
        """(3, 3), from a rectangle's own corner to a page whose y runs up from 0 at its top."""
        width, depth = size
        if self.is_turned:
            return np.array([[0, -1, self.x + depth], [1, 0, -self.y - width], [0, 0, 1]])
        return np.array([[1, 0, self.x], [0, 1, -self.y - depth], [0, 0, 1]])


class _Room(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def holds(self, other: "_Room") -> bool:
        return self[0] <= other[0] and self[1] <= other[1] and self[2] >= other[2] and self[3] >= other[3]

    def without(self, taken: "_Room") -> list["_Room"]:
        is_beside = taken.left >= self.right or taken.right <= self.left
        if is_beside or taken.top >= self.bottom or taken.bottom <= self.top:
            return [self]
        sides = (
            self._replace(right=taken.left),
            self._replace(left=taken.right),
            self._replace(bottom=taken.top),
            self._replace(top=taken.bottom),
        )
        return [each for each in sides if each.left < each.right and each.top < each.bottom]


class Page:
    def __init__(self, size: Size) -> None:
        self.spots: dict[int, Spot] = {}  # by the index of each rectangle
        self.filled = 0.0  # as an area
        self._free = [_Room(0, 0, *size)]

    def add(self, index: int, size: Size) -> bool:
        """Where its lower edge is highest, if it fits anywhere."""
        fitting = []
        for left, top, right, bottom in self._free:
            for is_turned, (width, depth) in ((False, size), (True, size[::-1])):
                room = _Room(left, top, left + width, top + depth)
                if room.right <= right + _ROUNDING and room.bottom <= bottom + _ROUNDING:
                    fitting.append((round(room.bottom, 6), is_turned, left, room))
        if not fitting:
            return False
        _, is_turned, _, taken = min(fitting)
        self.spots[index] = Spot(taken.left, taken.top, is_turned)
        self.filled += size[0] * size[1]
        before = set(self._free)
        rooms = list(dict.fromkeys(each for room in self._free for each in room.without(taken)))
        self._free = [
            each
            for each in rooms
            if each in before or not any(other.holds(each) for other in rooms if other != each)
        ]
        return True


def pack(sizes: Sequence[Size], page: Size, spread_over: int = 0) -> list[Page]:
    """The largest go first, each on the first page with room, or the emptiest of those to `spread_over`.

    Each must fit on a page one way or the other.
    """
    pages = [Page(page) for _ in range(spread_over)]
    bulks = [width * depth + max(width, depth) ** 2 / 4 for width, depth in sizes]
    for index in sorted(range(len(sizes)), key=lambda index: -bulks[index]):
        tried = sorted(pages, key=lambda each: each.filled) if spread_over else pages
        if not any(each.add(index, sizes[index]) for each in tried):
            pages.append(Page(page))
            pages[-1].add(index, sizes[index])
    return [each for each in pages if each.spots]
