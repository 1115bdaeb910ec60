"""Scoring the rows of a table, and finding rests and launches that no real die could have."""

import warnings

import numpy as np

from dicesim.board import Board
from dicesim.board.zones import distinct_zones
from dicesim.core.arrays import MAX_SPEED, MAX_SPIN, Bools, Floats, Rests
from dicesim.core.errors import DicesimWarning
from dicesim.physics import World
from dicesim.scoring.scores import face_values, points_for, score_rests
from dicesim.scoring.wrong_board import from_another_board
from dicesim.tables import columns
from dicesim.tables.columns import Table
from dicesim.tables.places import RowPlaces
from dicesim.tables.ruler_tables import NOT_A_DIE, sums_up

_FARTHEST_MM = 100_000
# Quaternions are normalised, so this need only stop those with no direction and those that would overflow.
_QUATERNION_LENGTHS = (1e-3, 1e3)

_ROWS_NAMED = 5


def score_columns(board: Board, rests: Rests) -> Table:
    """To lay over the rests' own columns, since no die is a foul on a board without that rule."""
    scores = score_rests(board, rests)
    table = {name: getattr(scores, name) for name in columns.WHOLE_SCORE}
    return table if board.fouls else table | {"foul": np.zeros(len(rests), bool)}


def with_scores(board: Board, table: Table) -> Table:
    """Each die is scored where it lies."""
    return columns.in_order(table | score_columns(board, columns.rests_in(table)))


def impossible_scores(board: Board, table: Table) -> Bools:
    face, multiplier, bonus = table["face"], table["multiplier"], table["bonus"]
    zones = {*distinct_zones(board), ("", 0, 0)}
    keys = zip(table["zone"].tolist(), multiplier.tolist(), bonus.tolist(), strict=True)
    value = face_values(board, known := face.clip(0, board.die.sides))
    is_wrong: Bools = (face != known) | (table["value"] != value)
    is_wrong |= table["points"] != points_for(value, multiplier, table.get("foul", False), bonus)
    is_wrong |= np.array([key not in zones for key in keys], bool)
    return is_wrong


def check_poses(places: RowPlaces, table: Table, pose: tuple[str, ...] = columns.POSE) -> None:
    position, turn, (least, most) = pose[:3], pose[3:], _QUATERNION_LENGTHS
    places.refuse(lengths(table, position) > _FARTHEST_MM, "the die is over 100 m away. Check the units.")
    length, names = lengths(table, turn), ", ".join(turn)
    message = f"{names} are not an orientation. Give a unit quaternion, such as 1, 0, 0, 0."
    places.refuse((length < least) | (length > most), message)
    if (odd := np.abs(length - 1) > 0.02).any():
        places.refuse(odd & sums_up(columns.stacked(table, position + turn), 0.05), NOT_A_DIE)
        warning = f"{names} are not always of length 1, and were scaled to that. Is every row a die?"
        warnings.warn(f"{places.path}: {warning}", DicesimWarning, stacklevel=2)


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


def lengths(table: Table, names: tuple[str, ...]) -> Floats:
    found: Floats = np.linalg.norm(np.clip(columns.stacked(table, names), -1e100, 1e100), axis=1)
    return found


def launches_fit(source: Board, board: Board) -> bool:
    """Launches that were made for `source` start in the wrong place if its launch zone or die is another."""
    theirs, ours = (
        (each.launch_zone.outline, each.launch_zone.top, each.die.normals.tolist(), each.die.depths.tolist())
        for each in (source, board)
    )
    return theirs == ours


def check_source(places: RowPlaces, source: Board, board: Board) -> None:
    if not launches_fit(source, board):
        warning = f"its launches were made for {source.name}, which has another launch zone or die."
        warnings.warn(f"{places.path}: {warning}", DicesimWarning, stacklevel=2)


def check_launches(places: RowPlaces, table: Table, world: World) -> None:
    check_poses(places, table, columns.START + columns.START_ORIENTATION)
    for names, limit, unit in ((columns.VELOCITY, MAX_SPEED, "m/s"), (columns.SPIN, MAX_SPIN, "rad/s")):
        message = f"{', '.join(names)} come to more than the limit of {limit:g} {unit}. Check the units."
        places.refuse(lengths(table, names) > limit * (1 + 1e-6), message)
    launches = columns.launches_in(table)
    if buried := np.flatnonzero(world.buried(launches)).tolist():
        fault = f"the die starts inside or under the table or a part{_likewise(places, buried[1:])}"
        raise places.fault(buried[0], f"{fault}. Raise start_z_mm, which is its centre.")


def _likewise(places: RowPlaces, rows: list[int]) -> str:
    """A clause that names the other rows with the same fault."""
    named = [f"{places.unit} {places.numbers[row]}" for row in rows[:_ROWS_NAMED]]
    more = f" and {len(rows) - len(named):,} more" if len(rows) > len(named) else ""
    return f" (also on {', '.join(named)}{more})" if rows else ""
