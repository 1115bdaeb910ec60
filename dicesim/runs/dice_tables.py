"""A table of dice, in a file or in memory: reading it in blocks, counting it, and keeping what is needed."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dicesim.batch.checkpoints import check_finished
from dicesim.batch.result import Keep, is_match, kept_rows, warn_of_change
from dicesim.core.errors import folded_key
from dicesim.core.files import PathLike
from dicesim.core.stored import kind_of
from dicesim.runs.handfuls import uncut
from dicesim.runs.settings import UNKNOWN_LAUNCHES, RunSettings
from dicesim.runs.summary import ThrowCounts
from dicesim.tables import columns
from dicesim.tables.columns import GAME_TYPES, GrowingTable, Table
from dicesim.tables.digests import rows_change
from dicesim.tables.files import Block, TableFile, check_columns, settings_path
from dicesim.tables.places import RowPlaces

_INTENTS = ("speed_m_s", "aim_x_mm", "aim_y_mm")
_NARROWED = {"x_mm": np.float32, "y_mm": np.float32, "points": np.int32, "multiplier": np.int32}
_AS_THEY_ARE = (*GAME_TYPES, "throw", "die", "zone", "status", "foul", "cocked", *columns.TOWER_TYPES)
# Two runs are paired if they have either group in common.
PAIRING = {"launch hash": columns.LAUNCH, "pose hash": columns.POSE}


class KeptDice:
    """The rows of a run in memory."""

    path = Path("the run")

    def __init__(self, table: Table, settings: RunSettings) -> None:
        self._table, self.settings, self.change = kept_rows(table), settings, settings.change

    def blocks(self, required: Collection[str], dropped: Collection[str] = ()) -> Iterator[Block]:
        places = RowPlaces(self.path, "row", np.arange(columns.row_count(self._table)) + 1)
        check_columns(places.path, self._table, required)
        yield places, {name: cells for name, cells in self._table.items() if name not in dropped}


class DiceFile:
    """`settings` is None unless dicesim wrote it as a run. Any `change` is known once every block is read."""

    def __init__(self, path: PathLike) -> None:
        check_finished(Path(path))
        self.file = file = TableFile(Path(path))
        self.path = file.path
        self.is_match = is_match(kind_of(text := file.settings_text))
        has_settings = text is not None and not self.is_match
        self.settings = RunSettings.from_text(text or "", settings_path(file.path)) if has_settings else None
        self.change = self.settings.change if self.settings else ""

    def blocks(self, required: Collection[str], dropped: Collection[str] = ()) -> Iterator[Block]:
        rows = 0
        for places, table in self.unchecked_blocks(required, dropped):
            rows += columns.row_count(table)
            yield places, table
        # The earliest files have nothing else to be checked by.
        asked = self.settings.asked if self.settings and not self.file.has_digests else None
        if change := self.file.change or (asked and not asked.until and rows_change(rows, asked.count)):
            self.mark_changed(change)

    def unchecked_blocks(self, required: Collection[str], dropped: Collection[str]) -> Iterator[Block]:
        """Each has whole games, or whole handfuls."""
        types, names = columns.KNOWN_TYPES, set(map(folded_key, self.file.header))
        if has_games := names >= GAME_TYPES.keys():
            # In a table of the user's own they get our spelling, but may hold anything.
            types = types | (GAME_TYPES if self.is_match else dict.fromkeys(GAME_TYPES, object))
        blocks = self.file.blocks(required, dropped, types)
        if has_games:
            return uncut(blocks, self.file.hashes("game"))
        return uncut(blocks, self.file.hashes("throw")) if names >= {"throw", "die"} else blocks

    def mark_changed(self, change: str) -> None:
        warn_of_change(self.file.path, change)
        self.change = change
        if self.settings:  # the engine and the boards stay, as a replay needs them, and checks itself
            self.settings = self.settings.model_copy(update={"change": change, **UNKNOWN_LAUNCHES})


class BlockCounts:
    """Counts blocks of scored dice, and keeps as much of them as is wanted."""

    def __init__(self, keep: Keep) -> None:
        self._keep, self._counts, self._kept = keep, ThrowCounts(), GrowingTable()

    def add(self, table: Table) -> Table:
        self._counts.add(table)
        if self._keep != "nothing":
            self._kept.add(_chart_columns(table) if self._keep == "charts" else table)
        return table

    def finished(self, tables: Iterable[Table] = ()) -> tuple[Table, ThrowCounts]:
        """The rows that were kept and the counts of all, with any last `tables`."""
        for table in tables:
            self.add(table)
        return self._kept.columns, self._counts


def _chart_columns(table: Table) -> Table:
    """The few that a run's report and comparisons need, in a form that holds ten million rows."""
    meant = _INTENTS if table.keys() & _INTENTS else columns.VELOCITY
    kinds = _NARROWED | {name: np.float32 for name in meant if name in table}
    with np.errstate(over="ignore"):
        narrowed: Table = {name: table[name].astype(kind) for name, kind in kinds.items()}
    if "start_face" in table:
        narrowed["face"] = table["face"]
    hashes = {name: found for name in PAIRING if (found := row_hashes(table, name)) is not None}
    return {name: table[name] for name in _AS_THEY_ARE if name in table} | narrowed | hashes


def row_hashes(table: Table, name: str) -> NDArray[np.uint32] | None:
    """One of `PAIRING`, if the table has it or the columns that it stands for."""
    if name in table or not table.keys() >= set(PAIRING[name]):
        return table.get(name)
    hashes = np.zeros(columns.row_count(table), dtype=np.uint64)
    for part in PAIRING[name]:
        # Adding zero makes -0.0, which a spreadsheet does not keep, into 0.0.
        hashes = (hashes ^ (table[part] + 0.0).view(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(32)
    return hashes.astype(np.uint32)
