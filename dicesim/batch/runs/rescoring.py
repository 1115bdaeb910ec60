"""Scoring dice that have come to rest, and throwing them again if the board would treat them otherwise."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from dicesim.batch.runs.real_rolls import Rolls, is_a_list_of_rolls, read_rolls
from dicesim.batch.runs.real_stops import read_stops, score_stops
from dicesim.batch.runs.rows import (
    FitCheck,
    Handfuls,
    as_in_run,
    check_launches,
    check_poses,
    has_handfuls,
    launches_fit,
    with_scores,
)
from dicesim.batch.runs.run import BlockCounts, DiceFile, KeptDice, Run, dice_table
from dicesim.batch.runs.settings import UNKNOWN_LAUNCHES, RunSettings
from dicesim.batch.tables import columns
from dicesim.batch.tables.columns import RowPlaces, Table
from dicesim.batch.tables.files import check_table_output, write_table
from dicesim.batch.tables.ruler_tables import TOO_CLOSE, is_ruler_header
from dicesim.core import defaults
from dicesim.core.arguments import checked
from dicesim.core.arrays import Bools, Launches
from dicesim.core.errors import InputError
from dicesim.core.files import PathLike
from dicesim.core.progress import notify
from dicesim.core.units import GRAVITY
from dicesim.core.version import VERSION
from dicesim.model import Board, BoardLike, load_board
from dicesim.model.board_file.reading import EmbeddedBoard
from dicesim.model.outlines import SLIVER_AREA
from dicesim.model.solids import mats_of, regions_of, solids_digest
from dicesim.physics import Physics


class _Rethrower:
    """For a run that dicesim threw, and that is now scored on `board`."""

    def __init__(self, settings: RunSettings, board: Board) -> None:
        old = (settings.thrown_on or settings.board).board
        self._old, self._board, self._release = old, board, settings.dicesim
        self._physics = Physics.nearest(settings.engine, settings.accuracy or defaults.ACCURACY)
        self._dice_move = solids_digest(old) != solids_digest(board)
        # A flick starts on the launch zone, so no print can make it a foul.
        is_flicked = settings.thrower and settings.thrower.style == "flick"
        mats_count = not is_flicked and (mats_of(old) ^ mats_of(board)).area > SLIVER_AREA
        self._fouls_change = board.fouls and (mats_count or not old.fouls)
        self._touches_change = _table_print(old) != _table_print(board)

    def settings(self) -> dict[str, str | None]:
        """Those of the run that no longer hold."""
        if not self._dice_move:
            return {}
        now = {"engine": self._physics.engine, "accuracy": self._physics.accuracy.name, "dicesim": VERSION}
        # Another release's seed and flags would give other launches now.
        return {**now, **(UNKNOWN_LAUNCHES if self._release != VERSION else {})}

    def rows(self, places: RowPlaces, table: Table) -> Table:
        """As the same launches end on the new board."""
        if self._touches_change and not self._dice_move and "touched" in table:
            fix = "`throw --from` finds it afresh."
            notify(f"The print on the table has changed, so what the dice touched is left out. {fix}")
            table = {name: cells for name, cells in table.items() if name != "touched"}
        if not (self._dice_move or self._fouls_change):
            return table
        self._check(places.path, table)
        launches = columns.launches_in(table, self._board)
        if self._dice_move:
            notify("The dice fell on other solids or materials, so their launches are being thrown again.")
            check_launches(places, table, world := self._physics.world(self._board))
            rests = Handfuls.of(table).thrown(world, launches)
            return table | columns.rest_columns(rests) | columns.touched_column(rests)
        foul, doubtful = columns.rests_in(table, self._board).foul, np.ones(len(launches), bool)
        if self._old.fouls and not has_handfuls(table):  # whose dice may knock each other aside
            doubtful = ~_land_on_launch_zone(self._board, launches)
        if doubtful.any():
            handfuls, world = Handfuls.of(columns.rows_of(table, doubtful)), self._physics.world(self._board)
            foul[doubtful] = handfuls.thrown(world, launches.take(doubtful)).foul
        return table | {"foul": foul}

    def _check(self, path: Path | str, table: Table) -> None:
        if not launches_fit(self._old, self._board, table):
            fault = "another die or from another launch zone"
            fix = "Use `throw` at this board."
            raise InputError(f"{path}: its dice were thrown with {fault}, so would not lie there now. {fix}")
        if not table.keys() >= set(columns.LAUNCH):
            fault = "its dice would end otherwise on this board, and it has no launches to throw again"
            raise InputError(f"{path}: {fault}. Restore those columns, or use `throw` at this board.")


def _table_print(board: Board) -> list[tuple[str, bytes]]:
    """It moves no die, but it names what they touch."""
    return [(region.thing.name, region.outline.wkb) for region in regions_of(board)]


def _land_on_launch_zone(board: Board, launches: Launches) -> Bools:
    """Which dice are wholly over it until they have fallen to it. No print can make those foul."""
    zone, die, start, rise = board.launch_zone, board.die, launches.position, launches.velocity[:, 2]
    drop = (start[:, 2] - zone.top.height - die.inradius).clip(min=0)
    flight = (rise + np.sqrt(rise**2 + 2 * GRAVITY * drop)) / GRAVITY
    ends = zone.in_own_axes([start[:, :2], start[:, :2] + launches.velocity[:, :2] * flight[:, None]])
    low, high = np.reshape(zone.bounds, (2, 2))
    is_over = ((low + die.radius <= ends) & (ends <= high - die.radius)).all(axis=(0, 2))
    return np.asarray(is_over & (launches.kind == 0) & bool(zone.styles))


@checked
def score(
    board: BoardLike,
    rests: Run | PathLike,
    *,
    die: str | None = None,
    out: PathLike | None = None,
    overwrite: bool = False,
    keep_rows: bool = True,
) -> Run | Rolls:
    """Score each resting die in a run or a table. Its other columns are kept.

    The dice are of the kind `die`, or else of the run's, or of that in each row's `kind`.
    A run's launches are thrown again if its dice would have ended otherwise on `board`.
    A ruler's table has only x, y and face. Its rows are always kept, and say which dice are `too_close`.
    A list of rolls has no places, so its faces are only counted.
    """
    if out is not None:
        check_table_output(Path(out), overwrite)
    board, source, again = load_board(board), dice_table(rests), None
    board = as_in_run(board, source.path, source.settings, die)
    if isinstance(source, DiceFile) and is_a_list_of_rolls(source.file.header):
        if out is not None:
            raise InputError(
                f"{rests}: is a list of rolls, so there are no scores to write. Leave out `out=`."
            )
        return read_rolls(source.file, board.die)
    if isinstance(source, DiceFile) and is_ruler_header(source.file.header):
        tables, keep_rows = iter([score_stops(board, read_stops(source.file, board))]), True
        if source.settings and TOO_CLOSE in source.file.header:  # it may have been changed since
            source.change = Run.load(source.file.path, "nothing").settings.change
        source.settings = None
    else:
        if (settings := source.settings) and (settings.thrown_on or settings.accuracy):  # dicesim threw them
            again = _Rethrower(settings, board)
        tables = _scored(board, source, again)
    counts = BlockCounts("everything" if keep_rows else "nothing")
    if out is not None:
        write_table(
            Path(out),
            map(counts.add, tables),
            lambda: _settings(source, board, again).document(),
            columns.KNOWN_TYPES,
            overwrite,
        )
    rows, totals = counts.finished(tables)
    return Run(rows, _settings(source, board, again), totals)


def _scored(board: Board, source: DiceFile | KeptDice, again: _Rethrower | None) -> Iterator[Table]:
    fit = FitCheck(board)
    for places, given in source.blocks(columns.POSE, dropped=columns.READ_FROM_A_POSE):
        check_poses(places, given)
        given = again.rows(places, given) if again else given
        if not (again and has_handfuls(given)):  # whose dice may lie on each other
            fit.add(places, given)
        yield with_scores(board, given)
    fit.finish()


def _settings(source: DiceFile | KeptDice, board: Board, again: _Rethrower | None) -> RunSettings:
    """Where the dice came from is passed on only if they are the rows that were stored."""
    embedded = EmbeddedBoard.of(board)
    if source.change or not (settings := source.settings):
        # A later `score` must still know which board they lie on.
        return RunSettings(board=embedded, thrown_on=embedded if again else None, change=source.change)
    thrown_on = embedded if again and not settings.accuracy else None
    changed = again.settings() if again and settings.accuracy else {}
    return settings.model_copy(update={"board": embedded, "thrown_on": thrown_on, **changed})
