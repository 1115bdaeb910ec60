"""The columns of a table of throws, and their conversion to and from the arrays that layers share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dicesim.core.arrays import Floats, Launches, Rests, Status, Touch, to_mm

Table = dict[str, NDArray[Any]]

INTENT = ("aim_x_mm", "aim_y_mm", "speed_m_s", "push_mm")
START = ("start_x_mm", "start_y_mm", "start_z_mm")
START_ORIENTATION = ("start_qw", "start_qx", "start_qy", "start_qz")
VELOCITY = ("vx_m_s", "vy_m_s", "vz_m_s")
SPIN = ("wx_rad_s", "wy_rad_s", "wz_rad_s")
LAUNCH = START + START_ORIENTATION + VELOCITY + SPIN

POSITION = ("x_mm", "y_mm", "z_mm")
ORIENTATION = ("qw", "qx", "qy", "qz")
POSE = POSITION + ORIENTATION
SCORE = ("face", "cocked", "zone", "multiplier", "points")

# Every column that dicesim knows, in the order in which it writes them.
TYPES: dict[str, type] = {
    "throw": int,
    "style": str,
    **dict.fromkeys((*INTENT, *LAUNCH, *POSE), float),
    "status": Status,
    "foul": bool,
    **dict(zip(SCORE, (int, bool, str, int, int), strict=True)),
}


# What a match adds before them. In any other table, these names are the user's own.
MATCH_TYPES: dict[str, type] = {
    **dict.fromkeys(("game", "game_seed", "round", "board", "place", "seat"), int),
    "hand": str,
    "die": int,
    "is_reroll": bool,
    "knocked_off": int,
    "tallied": int,
}

# A match of Diceland has a row for each game. Players count from 0, in the order in which they were named.
CAMPAIGN_TYPES: dict[str, type] = {
    **dict.fromkeys(("game", "game_seed", "first_turn", "winner"), int),
    "ending": str,
    **dict.fromkeys(("attacks", "soldiers_0", "soldiers_1"), int),
}


def in_order(table: Table) -> Table:
    """Known columns in their usual order, then any others."""
    return {name: table[name] for name in TYPES if name in table} | table


def row_count(table: Table) -> int:
    return len(next(iter(table.values())))


def joined(tables: Sequence[Table]) -> Table:
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def rows_of(table: Table, rows: slice | NDArray[Any]) -> Table:
    return {name: column[rows] for name, column in table.items()}


def stacked(table: Table, names: tuple[str, ...]) -> Floats:
    return np.column_stack([table[name] for name in names])


def launch_columns(launches: Launches) -> Table:
    values = np.hstack([to_mm(launches.position), launches.orientation, launches.velocity, launches.spin])
    return dict(zip(LAUNCH, values.T, strict=True))


def launches_in(table: Table) -> Launches:
    start, turn, velocity, spin = (
        stacked(table, names) for names in (START, START_ORIENTATION, VELOCITY, SPIN)
    )
    return Launches(start / 1000, turn, velocity, spin).as_stored()


def rest_columns(rests: Rests) -> Table:
    pose = np.hstack([to_mm(rests.position), rests.orientation])
    words = np.array([status.word for status in Status], dtype=object)
    return dict(zip(POSE, pose.T, strict=True)) | {"status": words[rests.status], "foul": rests.foul}


def rests_in(table: Table) -> Rests:
    """Without `status` and `foul` columns, every die is taken as settled and fair."""
    count = row_count(table)
    codes: dict[str, Status] = {status.word: status for status in Status}
    status = np.array([codes[word] for word in table.get("status", ["settled"] * count)], dtype=np.int64)
    first_touch = np.where(table.get("foul", np.zeros(count, bool)), Touch.BOARD, Touch.LAUNCH_ZONE)
    return Rests(stacked(table, POSITION) / 1000, stacked(table, ORIENTATION), status, first_touch)
