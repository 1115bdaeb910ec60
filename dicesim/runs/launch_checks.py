"""Refusing launches that no real die could have."""

import warnings

from dicesim.board import Board
from dicesim.core.arrays import MAX_SPEED, MAX_SPIN
from dicesim.core.errors import DicesimWarning
from dicesim.physics import World
from dicesim.physics.constants import DEEPEST_START
from dicesim.runs.row_checks import check_pose, lengths
from dicesim.tables import columns
from dicesim.tables.cells import RawTable
from dicesim.tables.columns import Table


def check_source(raw: RawTable, source: Board, board: Board) -> None:
    """Launches that were made for `source` start in the wrong place if its launch zone or die is another."""
    if source.launch_zone.outline != board.launch_zone.outline or source.die.radius != board.die.radius:
        warning = f"its launches were made for {source.name}, which has another launch zone or die."
        warnings.warn(f"{raw.path}: {warning}", DicesimWarning, stacklevel=2)


def check_launches(raw: RawTable, table: Table, world: World) -> None:
    check_pose(raw, table, columns.START, columns.START_ORIENTATION)
    for names, limit, unit in ((columns.VELOCITY, MAX_SPEED, "m/s"), (columns.SPIN, MAX_SPIN, "rad/s")):
        message = f"{', '.join(names)} come to more than the limit of {limit:g} {unit}. Check the units."
        raw.refuse(lengths(table, names) > limit * (1 + 1e-6), message)
    launches = columns.launches_in(table)
    buried = world.overlaps(launches.position, launches.orientation) > DEEPEST_START
    raw.refuse(buried, "the die starts inside the table or a part. Raise start_z_mm, which is its centre.")
