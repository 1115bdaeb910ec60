"""Refusing rows that no real die could have."""

import warnings

import numpy as np

from dicesim.board import Board
from dicesim.core.arrays import Floats
from dicesim.core.errors import DicesimWarning
from dicesim.scoring.wrong_board import from_another_board
from dicesim.tables import columns
from dicesim.tables.cells import RawTable
from dicesim.tables.columns import Table

_FARTHEST_MM = 100_000
# Quaternions are normalised, so this need only stop those with no direction and those that would overflow.
_QUATERNION_LENGTHS = (1e-3, 1e3)


def check_rests(raw: RawTable, table: Table) -> None:
    check_pose(raw, table, columns.POSITION, columns.ORIENTATION)


def check_fit(raw: RawTable, table: Table, board: Board) -> None:
    if (odd := from_another_board(board, columns.rests_in(table))).any():
        warning = (
            f"this die, and {odd.sum() - 1} more, hover over {board.name} or are sunk in it. Unless they "
            "lie on other dice, they fell on another board: throw them again with `throw --from`."
        )
        warnings.warn(f"{raw.place(int(odd.argmax()))}: {warning}", DicesimWarning, stacklevel=2)


def check_pose(raw: RawTable, table: Table, position: tuple[str, ...], turn: tuple[str, ...]) -> None:
    raw.refuse(lengths(table, position) > _FARTHEST_MM, "the die is over 100 m away. Check the units.")
    length, (least, most) = lengths(table, turn), _QUATERNION_LENGTHS
    message = f"{', '.join(turn)} are not an orientation. Give a unit quaternion, such as 1, 0, 0, 0."
    raw.refuse((length < least) | (length > most), message)
    if (odd := np.abs(length - 1) > 0.02).any():  # as in a row of totals
        row = int(odd.argmax())
        warning = (
            f"{', '.join(turn)} have a length of {length[row]:.3g}, and were scaled to 1. Is this row a die?"
        )
        warnings.warn(f"{raw.place(row)}: {warning}", DicesimWarning, stacklevel=2)


def lengths(table: Table, names: tuple[str, ...]) -> Floats:
    found: Floats = np.linalg.norm(np.clip(columns.stacked(table, names), -1e100, 1e100), axis=1)
    return found
