"""Refusing rows that no real die could have. Each check takes a table a block at a time."""

import warnings

import numpy as np

from dicesim.board import Board
from dicesim.board.zones import zone_keys
from dicesim.core.arrays import Floats, Status
from dicesim.core.errors import DicesimWarning, quoted, suggestion
from dicesim.scoring.points import points_for
from dicesim.scoring.wrong_board import from_another_board
from dicesim.tables import columns
from dicesim.tables.cells import spreadsheet_form
from dicesim.tables.columns import Table
from dicesim.tables.places import RowPlaces

_FARTHEST_MM = 100_000
# Quaternions are normalised, so this need only stop those with no direction and those that would overflow.
_QUATERNION_LENGTHS = (1e-3, 1e3)
RESCORE = "Restore the file, or score its dice again with `score`."


class PoseCheck:
    def __init__(
        self, position: tuple[str, ...] = columns.POSITION, turn: tuple[str, ...] = columns.ORIENTATION
    ) -> None:
        self._position, self._turn, self._has_warned = position, turn, False

    def add(self, places: RowPlaces, table: Table) -> None:
        far = lengths(table, self._position) > _FARTHEST_MM
        places.refuse(far, "the die is over 100 m away. Check the units.")
        length, (least, most), names = lengths(table, self._turn), _QUATERNION_LENGTHS, ", ".join(self._turn)
        message = f"{names} are not an orientation. Give a unit quaternion, such as 1, 0, 0, 0."
        places.refuse((length < least) | (length > most), message)
        if not self._has_warned and (odd := np.abs(length - 1) > 0.02).any():  # as in a row of totals
            row, self._has_warned = int(odd.argmax()), True
            warning = f"{names} have a length of {length[row]:.3g}, and were scaled to 1. Is this row a die?"
            warnings.warn(f"{places.place(row)}: {warning}", DicesimWarning, stacklevel=2)


class FitCheck:
    """Warns of dice that must have fallen on another board."""

    def __init__(self, board: Board) -> None:
        self._board, self._first, self._count = board, "", 0

    def add(self, places: RowPlaces, table: Table) -> None:
        if (odd := from_another_board(self._board, columns.rests_in(table))).any():
            self._first = self._first or places.place(int(odd.argmax()))
            self._count += int(odd.sum())

    def finish(self) -> None:
        if self._count:
            warning = (
                f"this die, and {self._count - 1} more, hover over {self._board.name} or are sunk in it. "
                "Unless they lie on other dice, they fell on another board: "
                "throw them again with `throw --from`."
            )
            warnings.warn(f"{self._first}: {warning}", DicesimWarning, stacklevel=2)


def with_checked_scores(places: RowPlaces, table: Table, board: Board) -> Table:
    """Refuses a score that no die could have on `board`. Zones get back the names that the board gives."""
    face, multiplier, faces = table["face"], table["multiplier"], len(board.die.normals)
    is_off = table["status"] == Status.OFF_TABLE.word if "status" in table else face == 0
    if (wrong := np.where(is_off, face != 0, (face < 1) | (face > faces))).any():
        row = int(wrong.argmax())
        right = "a die that is off the table has face 0" if is_off[row] else f"the faces are 1 to {faces}"
        raise places.fault(row, f"face is {face[row]}, but {right}. {RESCORE}")

    keys = [*zone_keys(board), ("", 0)]
    names = list(dict.fromkeys(name for name, _ in keys))
    numbers = {spelt(name): index for spelt in (spreadsheet_form, str) for index, name in enumerate(names)}
    zone = columns.mapped(
        table["zone"], lambda name: numbers.get(name, numbers.get(spreadsheet_form(name), -1)), int
    )
    if (zone < 0).any():
        name = table["zone"][row := int(zone.argmin())]
        fix = suggestion(name, names[:-1])
        raise places.fault(row, f"zone is {quoted(name)}, but {board.name} has no such zone. {fix}")
    possible = [names.index(name) + len(names) * times for name, times in keys]
    message = f"its multiplier is not that of its zone on {board.name}. {RESCORE}"
    places.refuse(~np.isin(zone + len(names) * multiplier.clip(-(2**31), 2**31), possible), message)

    if "foul" in table:  # without it, the fingerprint says what is wrong
        wrong = table["points"] != points_for(face, multiplier, table["foul"])
        places.refuse(wrong, f"its points do not follow from its face, multiplier and foul. {RESCORE}")
    return table | {"zone": np.array(names, dtype=object)[zone]}


def lengths(table: Table, names: tuple[str, ...]) -> Floats:
    found: Floats = np.linalg.norm(np.clip(columns.stacked(table, names), -1e100, 1e100), axis=1)
    return found
