"""The arrays that pass between layers: how dice set out, where they went and how they came to rest.

Everything is SI, in the board's frame, with quaternions in the order w, x, y, z.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, Literal, Self, TypeVar, get_args

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Names = NDArray[np.object_]  # of tuples of names

Item = TypeVar("Item")

_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])
# The fastest launch that the physics is tested at, and a spin well above that of the hardest flick.
MAX_SPEED = 10.0
MAX_SPIN = 2000.0
_UNSAID: Any = None  # a column that is filled in if it is left out

StatusWord = Literal["settled", "off_table", "timed_out"]
_STATUS_WORDS: tuple[StatusWord, ...] = get_args(StatusWord)


class Status(IntEnum):
    """How a die's motion ended."""

    SETTLED = 0
    OFF_TABLE = 1
    TIMED_OUT = 2

    @property
    def word(self) -> StatusWord:
        """As files spell it."""
        return _STATUS_WORDS[self]


class Touch(IntEnum):
    """Which of the launch zone and the board a die touched first."""

    NEITHER = 0
    LAUNCH_ZONE = 1
    BOARD = 2


def to_mm(metres: Floats) -> Floats:
    """Lengths as tables store them."""
    return (metres * 1000).round(6) + 0.0  # adding zero turns -0.0 into 0.0


def in_blocks(function: Callable[[Floats], NDArray[Any]], rows: Floats, size: int = 2048) -> NDArray[Any]:
    """`function` of `rows`, a few at a time. Small arrays stay in cache, and wake no BLAS threads."""
    if len(rows) <= size:
        return function(rows)
    return np.concatenate([function(rows[start : start + size]) for start in range(0, len(rows), size)])


def members(firsts: Ints, groups: Ints) -> tuple[Ints, Ints]:
    """Each place in `groups`, paired with each of its members. Those of group g start at `firsts[g]`."""
    counts = firsts[groups + 1] - firsts[groups]
    places = np.repeat(np.arange(len(groups)), counts)
    return places, np.arange(len(places)) + (firsts[groups] - (np.cumsum(counts) - counts))[places]


def distinct(items: Sequence[Item]) -> tuple[list[Item], Ints]:
    """Each object once, and the place among those of each of `items`. Only the very same object is alike."""
    objects = dict(zip(map(id, items), items, strict=True))
    places = dict(zip(objects, range(len(objects)), strict=True))
    return list(objects.values()), np.fromiter(map(places.__getitem__, map(id, items)), np.int64, len(items))


def cross(a: Floats, b: Floats) -> Floats:
    """`np.cross` along the last axis, to the same bits. For a few rows that takes five times as long."""
    return a.take(_NEXT, -1) * b.take(_LAST, -1) - a.take(_LAST, -1) * b.take(_NEXT, -1)


def _stored(values: Floats) -> Floats:
    return values.round(9) + 0.0


@dataclass(frozen=True, eq=False)
class Rows:
    """Parallel arrays with one row a die."""

    def __len__(self) -> int:
        return len(getattr(self, next(iter(self.__dataclass_fields__))))

    def take(self, rows: slice | Sequence[int] | NDArray[Any]) -> Self:
        columns = [getattr(self, name) for name in self.__dataclass_fields__]
        if isinstance(rows, np.ndarray) and rows.dtype == np.int64:  # several times quicker than indexing
            return type(self)(*[column.take(rows, 0) for column in columns])
        return type(self)(*[column[rows] for column in columns])

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(
            *[np.concatenate([getattr(part, name) for part in parts]) for name in cls.__dataclass_fields__]
        )


def no_names(count: int) -> Names:
    names = np.empty(count, dtype=object)
    names.fill(())
    return names


@dataclass(frozen=True, eq=False)
class Launches(Rows):
    """Dice at the moment of release."""

    position: Floats  # (n, 3)
    orientation: Floats  # (n, 4)
    velocity: Floats  # (n, 3)
    spin: Floats  # (n, 3)
    kind: Ints = _UNSAID  # (n,), as indices into the board's dice; by default its first

    def __post_init__(self) -> None:
        if self.kind is None:
            object.__setattr__(self, "kind", np.zeros(len(self), np.int64))

    @classmethod
    def none(cls) -> "Launches":
        return cls(np.empty((0, 3)), np.empty((0, 4)), np.empty((0, 3)), np.empty((0, 3)))

    def as_stored(self) -> "Launches":
        """Rounded as a table holds them, so that a launch read back is thrown to the same bits."""
        position = to_mm(self.position) / 1000
        orientation, velocity, spin = map(_stored, (self.orientation, self.velocity, self.spin))
        return Launches(position, orientation, velocity, spin, self.kind)


@dataclass(frozen=True, eq=False)
class Rests(Rows):
    """Dice at the end of their motion."""

    position: Floats  # (n, 3)
    orientation: Floats  # (n, 4)
    status: Ints  # (n,) of Status
    first_touch: Ints  # (n,) of Touch, since it was thrown
    kind: Ints = _UNSAID  # (n,), as indices into the board's dice; by default its first
    touched: Names = _UNSAID  # (n,): what each met in its last toss, in the order of first meeting

    def __post_init__(self) -> None:
        if self.kind is None:
            object.__setattr__(self, "kind", np.zeros(len(self), np.int64))
        if self.touched is None:
            object.__setattr__(self, "touched", no_names(len(self)))

    @classmethod
    def none(cls) -> "Rests":
        return cls(np.empty((0, 3)), np.empty((0, 4)), np.empty(0, np.int64), np.empty(0, np.int64))

    @property
    def foul(self) -> Bools:
        foul: Bools = self.first_touch == Touch.BOARD
        return foul

    def as_stored(self) -> "Rests":
        """Rounded as a table holds them, so that a rest read back scores the same."""
        return replace(self, position=to_mm(self.position) / 1000, orientation=_stored(self.orientation))


@dataclass(frozen=True, eq=False)
class Track:
    """The recorded path of one die, from time 0. It lies still after its last sample."""

    times: Floats  # (t,), rising
    position: Floats  # (t, 3)
    orientation: Floats  # (t, 4)

    @property
    def end(self) -> tuple[Floats, Floats]:
        """The last position (1, 3) and orientation (1, 4)."""
        return self.position[-1:], self.orientation[-1:]

    def lying(self) -> "Track":
        """The die as it lies once this path is over."""
        return Track(np.zeros(1), *self.end)

    def at(self, times: Floats) -> tuple[Floats, Floats]:
        """Positions (k, 3) and orientations (k, 4) at any `times` (k,)."""
        index = np.interp(times, self.times, np.arange(len(self.times)))
        before = index.astype(int)
        after = np.minimum(before + 1, len(self.times) - 1)
        share = (index - before)[:, None]
        start, end = self.orientation[before], self.orientation[after]
        end = np.where(np.sum(start * end, axis=1, keepdims=True) < 0, -end, end)
        position = self.position[before] + share * (self.position[after] - self.position[before])
        orientation = start + share * (end - start)
        return position, orientation / np.linalg.norm(orientation, axis=1, keepdims=True)
