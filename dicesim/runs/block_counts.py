"""Counting a table of dice that is read in blocks."""

from collections.abc import Iterable

from dicesim.batch.result import Keep
from dicesim.runs.chart_columns import chart_columns
from dicesim.runs.summary import ThrowCounts
from dicesim.tables.columns import GAME_TYPES, WHOLE_SCORE, GrowingTable, Table

_COUNTED = (*GAME_TYPES, "status", "foul", *WHOLE_SCORE)


class BlockCounts:
    """A match's dice are held back and counted at the end, as a block may have only part of a game."""

    def __init__(self, keep: Keep) -> None:
        self._keep, self._counts = keep, ThrowCounts()
        self._kept, self._games = GrowingTable(), GrowingTable()

    def add(self, table: Table) -> Table:
        if GAME_TYPES.keys() <= table.keys():
            self._games.add({name: table[name] for name in _COUNTED if name in table})
        else:
            self._counts.add(table)
        if self._keep != "nothing":
            self._kept.add(chart_columns(table) if self._keep == "charts" else table)
        return table

    def finished(self, tables: Iterable[Table] = ()) -> tuple[Table, ThrowCounts]:
        """The rows that were kept and the counts of all, with any last `tables`."""
        for table in tables:
            self.add(table)
        if self._games.columns:
            self._counts.add(self._games.columns)
        return self._kept.columns, self._counts
