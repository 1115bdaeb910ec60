"""Handfuls: dice that were thrown together. Their rows have the same `throw`, and each its own `die`."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

import numpy as np

from dicesim.core.arrays import Ints, Launches, Rests
from dicesim.physics import DieStates, World
from dicesim.tables.columns import GAME_TYPES, Table, has_die_numbers, numbered, row_count, rows_of
from dicesim.tables.files import Block, whole


def has_handfuls(table: Table) -> bool:
    return "throw" in table and has_die_numbers(table)


def has_games(table: Table) -> bool:
    return GAME_TYPES.keys() <= table.keys()


def related_dice(table: Table) -> Ints | None:
    """Each die's game, or else its handful, counted from 0. It is None if the dice are independent."""
    if has_games(table) or has_handfuls(table):
        return numbered(table["game" if has_games(table) else "throw"].tolist())[0]
    return None


def handful_columns(throws: range, count: int) -> Table:
    """Those that number the dice. Dice that are thrown alone need no `die`."""
    table = {"throw": np.arange(throws.start, throws.stop).repeat(count)}
    return table | {"die": np.tile(np.arange(count), len(throws))} if count > 1 else table


def throw_handfuls(world: World, launches: Launches, counts: Ints) -> Rests:
    """Each on an empty table, with the next `counts[i]` of the dice."""
    return world.simulate(DieStates.thrown(launches), counts).rests


class Handfuls(NamedTuple):
    """Those of a table, whatever the order of its rows. A die that was thrown alone is a handful of one."""

    rows: Ints  # (dice,), handful by handful
    counts: Ints  # (handfuls,)

    @classmethod
    def of(cls, table: Table) -> Self:
        if not has_handfuls(table):
            return cls(np.arange(row_count(table)), np.ones(row_count(table), np.int64))
        keys = (table[name].tolist() for name in ("game", "throw") if name in table)
        handful = numbered(list(zip(*keys, strict=True)))[0]
        return cls(np.lexsort([table["die"], handful]), np.bincount(handful))

    def each(self) -> list[Ints]:
        """The rows of each."""
        return np.split(self.rows, self.counts.cumsum()[:-1])

    def thrown(self, world: World, launches: Launches) -> Rests:
        """Both are in the order of the table."""
        return throw_handfuls(world, launches.take(self.rows), self.counts).take(np.argsort(self.rows))


def uncut(blocks: Iterable[Block], groups: Ints) -> Iterator[Block]:
    """The same rows, in blocks that part no group. `groups` has a number for that of every row."""
    _, from_the_end, group = np.unique(groups[::-1], return_index=True, return_inverse=True)
    last_row = (len(groups) - 1 - from_the_end[group])[::-1]
    may_end, held, done = np.maximum.accumulate(last_row) == np.arange(len(groups)), list[Block](), 0
    for places, table in blocks:
        ends = np.flatnonzero(may_end[done : (done := done + row_count(table))])
        cut = int(ends.max(initial=-1)) + 1
        head, tail = ((places.rows(rows), rows_of(table, rows)) for rows in (slice(cut), slice(cut, None)))
        if cut:
            yield whole([*held, head])
            held.clear()
        held.append(tail)
