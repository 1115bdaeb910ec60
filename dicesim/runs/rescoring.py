"""Scoring dice that have already come to rest."""

from collections.abc import Iterator
from pathlib import Path

from dicesim.board import Board, BoardLike, load_board
from dicesim.board.embedded import EmbeddedBoard
from dicesim.core.files import PathLike, is_file
from dicesim.runs.block_counts import BlockCounts
from dicesim.runs.dice_tables import DiceFile, KeptDice
from dicesim.runs.rethrowing import Rethrower, board_thrown_on
from dicesim.runs.row_checks import FitCheck, PoseCheck
from dicesim.runs.ruler_scoring import read_stops, score_stops
from dicesim.runs.run import Run, dice_table
from dicesim.runs.settings import RunSettings
from dicesim.runs.throws import score_columns
from dicesim.tables import columns
from dicesim.tables.columns import GrowingTable, Table
from dicesim.tables.files import check_table_output, write_table
from dicesim.tables.reader import read_header
from dicesim.tables.ruler_tables import is_ruler_header


def score(
    board: BoardLike,
    rests: Run | PathLike,
    *,
    out: PathLike | None = None,
    overwrite: bool = False,
    keep_rows: bool = True,
) -> Run:
    """Score each resting die in a run or a table. Its other columns are kept.

    A run's launches are thrown again if its dice would have ended otherwise on `board`.
    A ruler's table has only x, y and face. Its rows are always kept, and say which dice are `too_close`.
    """
    if out is not None:
        check_table_output(Path(out), overwrite)
    if not isinstance(rests, Run) and is_file(Path(rests)) and is_ruler_header(read_header(Path(rests))):
        return _score_ruler_table(load_board(board), Path(rests), out, overwrite)
    board, source, counts, kept = load_board(board), dice_table(rests), BlockCounts(), GrowingTable()
    old = board_thrown_on(source.settings)
    again = Rethrower(source.settings, old, board) if source.settings and old else None

    def scored() -> Iterator[Table]:
        poses, fit = PoseCheck(), FitCheck(board)
        for places, given in source.blocks(columns.POSE, dropped=columns.WHOLE_SCORE):
            poses.add(places, given)
            given = again.rows(places, given) if again else given
            fit.add(places, given)
            table = columns.in_order(given | score_columns(board, columns.rests_in(given)))
            counts.add(table)
            if keep_rows:
                kept.add(table)
            yield table
        fit.finish()
        source.warn_of_change("So nothing is said of how these dice were thrown.")

    if out is None:
        for _ in scored():
            pass
    else:
        write_table(
            Path(out), scored(), lambda: _settings(source, board, again).document(), Run.COLUMNS, overwrite
        )
    return Run(kept.columns, _settings(source, board, again), counts.finished())


def _score_ruler_table(board: Board, path: Path, out: PathLike | None, overwrite: bool) -> Run:
    stops, settings, counts = (
        read_stops(path, board),
        RunSettings(board=EmbeddedBoard.of(board)),
        BlockCounts(),
    )
    counts.add(table := score_stops(board, stops))
    if out is not None:
        write_table(Path(out), [table], settings.document, Run.COLUMNS, overwrite)
    return Run(table, settings, counts.finished())


def _settings(source: DiceFile | KeptDice, board: Board, again: Rethrower | None) -> RunSettings:
    """Where the dice came from is passed on only if they are the rows that were stored."""
    embedded = EmbeddedBoard.of(board)
    if source.change or not (settings := source.settings):
        # A later `score` must still know which board they lie on.
        return RunSettings(board=embedded, thrown_on=embedded if again else None)
    thrown_on = embedded if again and not settings.accuracy else None
    changed = again.settings() if again and settings.accuracy else {}
    return settings.model_copy(update={"board": embedded, "thrown_on": thrown_on, **changed})
