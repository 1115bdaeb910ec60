"""Scoring dice that have already come to rest."""

from collections.abc import Iterator
from pathlib import Path

from dicesim.board import Board, BoardLike, load_board
from dicesim.board.embedded import EmbeddedBoard
from dicesim.core.errors import InputError
from dicesim.core.files import PathLike
from dicesim.runs.block_counts import BlockCounts
from dicesim.runs.dice_tables import DiceFile, KeptDice
from dicesim.runs.rethrowing import Rethrower, board_thrown_on
from dicesim.runs.rolls import Rolls, is_a_list_of_rolls, read_rolls
from dicesim.runs.row_scores import FitCheck, check_poses, with_scores
from dicesim.runs.ruler_scoring import read_stops, score_stops
from dicesim.runs.run import Run, dice_table
from dicesim.runs.settings import RunSettings
from dicesim.tables import columns
from dicesim.tables.columns import Table
from dicesim.tables.files import check_table_output, write_table
from dicesim.tables.ruler_tables import TOO_CLOSE, is_ruler_header


def score(
    board: BoardLike,
    rests: Run | PathLike,
    *,
    out: PathLike | None = None,
    overwrite: bool = False,
    keep_rows: bool = True,
) -> Run | Rolls:
    """Score each resting die in a run or a table. Its other columns are kept.

    A run's launches are thrown again if its dice would have ended otherwise on `board`.
    A ruler's table has only x, y and face. Its rows are always kept, and say which dice are `too_close`.
    A list of rolls has no places, so its faces are only counted.
    """
    if out is not None:
        check_table_output(Path(out), overwrite)
    board, source, again = load_board(board), dice_table(rests), None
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
        if source.settings and (old := board_thrown_on(source.settings)):
            again = Rethrower(source.settings, old, board)
        tables = _scored(board, source, again)
    counts = BlockCounts("everything" if keep_rows else "nothing")
    if out is not None:
        write_table(
            Path(out),
            map(counts.add, tables),
            lambda: _settings(source, board, again).document(),
            columns.TYPES,
            overwrite,
        )
    rows, totals = counts.finished(tables)
    return Run(rows, _settings(source, board, again), totals)


def _scored(board: Board, source: DiceFile | KeptDice, again: Rethrower | None) -> Iterator[Table]:
    fit = FitCheck(board)
    for places, given in source.blocks(columns.POSE, dropped=columns.WHOLE_SCORE):
        check_poses(places, given)
        fit.add(places, given := again.rows(places, given) if again else given)
        yield with_scores(board, given)
    fit.finish()


def _settings(source: DiceFile | KeptDice, board: Board, again: Rethrower | None) -> RunSettings:
    """Where the dice came from is passed on only if they are the rows that were stored."""
    embedded = EmbeddedBoard.of(board)
    if source.change or not (settings := source.settings):
        # A later `score` must still know which board they lie on.
        return RunSettings(board=embedded, thrown_on=embedded if again else None, change=source.change)
    thrown_on = embedded if again and not settings.accuracy else None
    changed = again.settings() if again and settings.accuracy else {}
    return settings.model_copy(update={"board": embedded, "thrown_on": thrown_on, **changed})
