"""Throwing a run's dice again, where the board that they are scored on would have treated them otherwise."""

from pathlib import Path

import numpy as np

from dicesim.board import Board
from dicesim.board.outlines import SLIVER_AREA
from dicesim.board.solids import mats_of, solids_digest
from dicesim.core import defaults
from dicesim.core.arrays import Bools, Launches
from dicesim.core.errors import InputError
from dicesim.core.notices import notify
from dicesim.core.units import GRAVITY
from dicesim.core.version import VERSION
from dicesim.physics import Physics
from dicesim.runs.launch_checks import check_launches, launches_fit
from dicesim.runs.settings import UNKNOWN_LAUNCHES, RunSettings
from dicesim.tables import columns
from dicesim.tables.columns import Table
from dicesim.tables.places import RowPlaces


def board_thrown_on(settings: RunSettings | None) -> Board | None:
    """None unless dicesim threw the dice."""
    if settings and (settings.thrown_on or settings.accuracy):
        return (settings.thrown_on or settings.board).board
    return None


class Rethrower:
    """For a run that dicesim threw on `old`, and that is now scored on `board`."""

    def __init__(self, settings: RunSettings, old: Board, board: Board) -> None:
        self._old, self._board, self._release = old, board, settings.dicesim
        self._physics = Physics.nearest(settings.engine, settings.accuracy or defaults.ACCURACY)
        self._dice_move = solids_digest(old) != solids_digest(board)
        # A flick starts on the launch zone, and so is never a foul.
        may_foul = board.fouls and not (settings.thrower and settings.thrower.style == "flick")
        self._fouls_change = may_foul and (
            not old.fouls or (mats_of(old) ^ mats_of(board)).area > SLIVER_AREA
        )

    def settings(self) -> dict[str, str | None]:
        """Those of the run that no longer hold."""
        if not self._dice_move:
            return {}
        now = {"engine": self._physics.engine, "accuracy": self._physics.accuracy.name, "dicesim": VERSION}
        # Another release's seed and flags would give other launches now.
        return {**now, **(UNKNOWN_LAUNCHES if self._release != VERSION else {})}

    def rows(self, places: RowPlaces, table: Table) -> Table:
        """As the same launches end on the new board."""
        if not (self._dice_move or self._fouls_change):
            return table
        self._check(places.path, table)
        launches = columns.launches_in(table)
        if self._dice_move:
            notify("The dice fell on other solids or materials, so their launches are being thrown again.")
            check_launches(places, table, world := self._physics.world(self._board))
            return table | columns.rest_columns(world.throw_each(launches))
        foul = columns.rests_in(table).foul
        if (doubtful := ~(self._old.fouls & _land_on_launch_zone(self._board, launches))).any():
            foul[doubtful] = self._physics.world(self._board).throw_each(launches.take(doubtful)).foul
        return table | {"foul": foul}

    def _check(self, path: Path | str, table: Table) -> None:
        if not launches_fit(self._old, self._board):
            fault = "another die or from another launch zone"
            fix = "Use `throw` at this board."
            raise InputError(f"{path}: its dice were thrown with {fault}, so would not lie there now. {fix}")
        if not table.keys() >= set(columns.LAUNCH):
            fault = "its dice would end otherwise on this board, and it has no launches to throw again"
            raise InputError(f"{path}: {fault}. Restore those columns, or use `throw` at this board.")


def _land_on_launch_zone(board: Board, launches: Launches) -> Bools:
    """Which dice are wholly over it until they have fallen to it. No print can make those foul."""
    zone, die, start, rise = board.launch_zone, board.die, launches.position, launches.velocity[:, 2]
    drop = (start[:, 2] - zone.top.height - die.inradius).clip(min=0)
    flight = (rise + np.sqrt(rise**2 + 2 * GRAVITY * drop)) / GRAVITY
    ends = np.stack([start[:, :2], start[:, :2] + launches.velocity[:, :2] * flight[:, None]])
    low, high = np.reshape(zone.outline.bounds, (2, 2))
    return np.asarray(((low + die.radius <= ends) & (ends <= high - die.radius)).all(axis=(0, 2)))
