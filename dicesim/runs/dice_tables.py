"""A table of dice, in a file or in memory, with the settings of the run that it came from."""

from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np

from dicesim.batch.checkpoints import check_finished
from dicesim.batch.result import is_match, kept_rows, warn_of_change
from dicesim.core.documents import kind_of
from dicesim.core.files import PathLike
from dicesim.runs.settings import UNKNOWN_LAUNCHES, RunSettings
from dicesim.tables import columns
from dicesim.tables.columns import Table
from dicesim.tables.digests import rows_change
from dicesim.tables.files import settings_path
from dicesim.tables.places import RowPlaces
from dicesim.tables.reader import Block, TableFile, check_columns


class KeptDice:
    """The rows of a run in memory."""

    def __init__(self, table: Table, settings: RunSettings) -> None:
        self._table, self.settings, self.change = kept_rows(table), settings, settings.change

    def blocks(self, required: Collection[str], dropped: Collection[str] = ()) -> Iterator[Block]:
        places = RowPlaces(Path("the run"), "row", np.arange(columns.row_count(self._table)) + 1)
        check_columns(places.path, self._table, required)
        yield places, {name: cells for name, cells in self._table.items() if name not in dropped}


class DiceFile:
    """`settings` is None unless dicesim wrote it as a run. Any `change` is known once every block is read."""

    def __init__(self, path: PathLike) -> None:
        check_finished(Path(path))
        self.file = file = TableFile(Path(path))
        self.is_match = is_match(kind_of(text := file.settings_text))
        has_settings = text is not None and not self.is_match
        self.settings = RunSettings.from_text(text or "", settings_path(file.path)) if has_settings else None
        self.change = self.settings.change if self.settings else ""

    def blocks(self, required: Collection[str], dropped: Collection[str] = ()) -> Iterator[Block]:
        rows, types = 0, columns.TYPES | (columns.GAME_TYPES if self.is_match else {})
        for places, table in self.file.blocks(required, dropped, types):
            rows += columns.row_count(table)
            yield places, table
        # The earliest files have nothing else to be checked by.
        asked = self.settings.asked if self.settings else None
        if change := self.file.change or (asked and not asked.until and rows_change(rows, asked.count)):
            self.mark_changed(change)

    def mark_changed(self, change: str) -> None:
        warn_of_change(self.file.path, change)
        self.change = change
        if self.settings:  # the engine and the boards stay, as a replay needs them, and checks itself
            self.settings = self.settings.model_copy(update={"change": change, **UNKNOWN_LAUNCHES})
