"""The few columns that a run's report and comparisons need, in a form that holds ten million rows."""

import numpy as np
from numpy.typing import NDArray

from dicesim.tables import columns
from dicesim.tables.columns import Table

_INTENTS = ("speed_m_s", "aim_x_mm", "aim_y_mm")
_NARROWED = {"x_mm": np.float32, "y_mm": np.float32, "points": np.int32, "multiplier": np.int32}
_AS_THEY_ARE = ("throw", "zone", "status", "foul", "cocked")
# Two runs are paired if they have either group in common.
PAIRING = {"launch hash": columns.LAUNCH, "pose hash": columns.POSE}


def chart_columns(table: Table) -> Table:
    meant = _INTENTS if table.keys() & _INTENTS else columns.VELOCITY
    kinds = _NARROWED | {name: np.float32 for name in meant if name in table}
    with np.errstate(over="ignore"):
        narrowed: Table = {name: table[name].astype(kind) for name, kind in kinds.items()}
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
