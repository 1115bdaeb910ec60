"""Any table of dice, and whether its rows are still those that its settings describe."""

import warnings
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np

from dicesim.batch.checkpoints import check_finished
from dicesim.batch.result import is_match, kept_rows
from dicesim.core.documents import kind_of
from dicesim.core.errors import DicesimWarning
from dicesim.core.files import PathLike
from dicesim.runs.block_counts import COUNTED
from dicesim.runs.settings import HandSettings, RunSettings
from dicesim.tables import columns
from dicesim.tables.columns import Table
from dicesim.tables.files import read_settings, settings_path
from dicesim.tables.fingerprints import Differences
from dicesim.tables.reader import Block, read_blocks
from dicesim.tables.stored_table import StoredTable

_ROUNDING = 0.01  # the most by which a spreadsheet is likely to move an aim or a speed


class KeptDice:
    """The rows of a run in memory, which need no checking against its settings."""

    change = ""

    def __init__(self, table: Table, settings: RunSettings) -> None:
        self._table, self.settings = kept_rows(table), settings

    def blocks(self, required: Collection[str], dropped: Collection[str] = ()) -> Iterator[Block]:
        return read_blocks(self._table, required, dropped)

    def warn_of_change(self, consequence: str) -> None:
        """Any warning was given when the run was opened."""


class DiceFile:
    """`settings` is None unless dicesim wrote it as a run. The rest is known once every block is read."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        check_finished(self.path)
        text = read_settings(self.path)
        self.is_match = is_match(kind_of(text))
        self.stored = StoredTable(self.path, columns.TYPES | (columns.GAME_TYPES if self.is_match else {}))
        has_settings = text is not None and not self.is_match
        self.settings = RunSettings.from_text(text or "", settings_path(self.path)) if has_settings else None
        self.change = ""  # how it differs from what was stored, in words
        self.has_true_statistics = True

    def blocks(self, required: Collection[str], dropped: Collection[str] = ()) -> Iterator[Block]:
        rows, last_throw, first_row = 0, -1, None
        for places, table in self.stored.blocks(required, dropped):
            rows += columns.row_count(table)
            last_throw = max(last_throw, int(np.max(table.get("throw", -1))))
            first_row = first_row or columns.rows_of(table, np.array([0]))
            yield places, table
        if (differences := self.stored.differences) is not None:
            self.change, self.has_true_statistics = differences.text(), not differences.affect(COUNTED)
        elif self.settings and first_row:
            self.change = _change_without_fingerprint(self.settings, rows, last_throw, first_row)

    def warn_of_change(self, consequence: str) -> None:
        if self.change:
            warnings.warn(f"{self.path}: {self.change}. {consequence}", DicesimWarning, stacklevel=3)


def _change_without_fingerprint(settings: RunSettings, rows: int, last_throw: int, first_row: Table) -> str:
    """What little can be told. Such a file may have been written this way, so its statistics still stand."""
    if settings.thrower and not _is_thrown_by(settings.thrower, first_row):
        return "its rows were not thrown by the hand in its settings"
    asked = settings.asked
    numbered = max(rows, last_throw + 1) if settings.thrower else rows
    return Differences(rows, asked.count if asked and asked.until is None else numbered).text()


def _is_thrown_by(hand: HandSettings, row: Table) -> bool:
    if not row.keys() >= {"throw", *columns.INTENT}:
        return False
    middles = np.array([*hand.aim_mm, np.mean(hand.speed_m_s), hand.push_mm])
    spreads = (*hand.aim_spread_mm, np.ptp(hand.speed_m_s) / 2, np.inf if hand.style == "roll" else 0)
    return bool((np.abs(columns.stacked(row, columns.INTENT) - middles) <= np.add(spreads, _ROUNDING)).all())
