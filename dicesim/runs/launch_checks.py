"""Refusing launches that no real die could have."""

import warnings

import numpy as np

from dicesim.board import Board
from dicesim.core.arrays import MAX_SPEED, MAX_SPIN
from dicesim.core.errors import DicesimWarning
from dicesim.physics import World
from dicesim.runs.row_scores import check_poses, lengths
from dicesim.tables import columns
from dicesim.tables.columns import Table
from dicesim.tables.places import RowPlaces

_ROWS_NAMED = 5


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
