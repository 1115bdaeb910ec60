"""Many independent single throws, and scoring dice that have already come to rest."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import numpy as np

from dicesim.board import Board, BoardLike, load_board
from dicesim.board.embedded import EmbeddedBoard
from dicesim.core.arrays import Launches, Rests, to_mm
from dicesim.core.errors import InputError, look_up
from dicesim.core.files import PathLike
from dicesim.core.progress import Progress, silent
from dicesim.exchange import columns
from dicesim.exchange.columns import Table
from dicesim.execution import map_chunks, worker_count
from dicesim.physics import ACCURACIES, Accuracy, world_for
from dicesim.scoring import score_rests
from dicesim.studies.checks import check_fit, check_launches, check_rests, check_source
from dicesim.studies.plans import Plan, Request
from dicesim.studies.runs import Run, Settings, read_sheet
from dicesim.throwing import Style

Chunk = TypeVar("Chunk")

MAX_THROWS = 10_000_000
# About a second of work: long beside the cost of sending it, and short enough for smooth progress.
_CHUNK = 100


def throw(
    board: BoardLike,
    n: int,
    *,
    hand: str = "steady",
    style: Style | None = None,
    aim: tuple[float, float] | None = None,
    speed: float | tuple[float, float] | None = None,
    push: float | None = None,
    scatter: float = 1.0,
    seed: int | None = None,
    accuracy: str = "normal",
    workers: int | None = None,
    progress: Progress = silent,
) -> Run:
    """Throw `n` dice, each alone. The hand finds whichever of style, aim, speed and push are left out.

    `aim` and `push` are in metres. `speed` is in m/s; a pair is a range, from which each throw draws its own.
    """
    if not 1 <= n <= MAX_THROWS:
        raise InputError(f"cannot make {n} throws. Ask for 1 to {MAX_THROWS:,}.")
    request = Request.of(board, hand, style, aim, speed, push, scatter, seed, accuracy)
    workers, plan = worker_count(workers), request.plan(progress)
    chunks = [range(start, min(start + _CHUNK, n)) for start in range(0, n, _CHUNK)]
    embedded = EmbeddedBoard.of(request.board)
    settings = Settings(
        board=embedded, accuracy=request.accuracy.name, seed=request.seed, thrower=plan.thrower()
    )
    return Run(_gather(partial(_throw_planned, plan), chunks, n, workers, progress), settings)


def throw_from(
    board: BoardLike,
    launches: PathLike,
    *,
    accuracy: str = "normal",
    workers: int | None = None,
    progress: Progress = silent,
) -> Run:
    """Throw each launch in a table, alone. Its other columns are kept."""
    board, setting = load_board(board), look_up("accuracy", accuracy, ACCURACIES)
    sheet, settings = read_sheet(launches)
    if settings:
        check_source(sheet, (settings.thrown_on or settings.board).board, board)
    given = sheet.typed(columns.LAUNCH, dropped=(*columns.POSE, "status", "foul", *columns.SCORE))
    check_launches(sheet, given, world_for(board, setting))
    every = columns.launches_in(given)
    chunks = [every.take(slice(start, start + _CHUNK)) for start in range(0, len(every), _CHUNK)]
    thrown = _gather(partial(_throw, board, setting), chunks, len(every), workers, progress)
    table = columns.in_order({"throw": np.arange(len(every))} | given | thrown)
    return Run(table, Settings(board=EmbeddedBoard.of(board), accuracy=setting.name))


def score(board: BoardLike, rests: PathLike) -> Run:
    """Score each resting die in a table, without physics. Its other columns are kept."""
    board = load_board(board)
    sheet, settings = read_sheet(rests)
    given = sheet.typed(columns.POSE, dropped=columns.SCORE)
    check_rests(sheet, given)
    check_fit(sheet, given, board)
    settings = settings or Settings(board=EmbeddedBoard.of(board))
    thrown_on = settings.thrown_on or settings.board
    differs = settings.accuracy is not None and thrown_on.board != board
    settings = settings.model_copy(
        update={"board": EmbeddedBoard.of(board), "thrown_on": thrown_on if differs else None}
    )
    return Run(columns.in_order(given | _score_columns(board, columns.rests_in(given))), settings)


def _throw_planned(plan: Plan, indices: range) -> Table:
    aims, launches = plan.launches(indices)
    lengths = to_mm(np.array([(*aim.target, aim.push) for aim in aims]))
    intent: Table = {
        "throw": np.array(indices),
        "style": np.array([aim.style for aim in aims], dtype=object),
        "speed_m_s": np.array([aim.speed for aim in aims]),
        **dict(zip(("aim_x_mm", "aim_y_mm", "push_mm"), lengths.T, strict=True)),
    }
    return columns.in_order(intent | _throw(plan.request.board, plan.request.accuracy, launches))


def _throw(board: Board, accuracy: Accuracy, launches: Launches) -> Table:
    rests = world_for(board, accuracy).throw(launches)
    return columns.launch_columns(launches) | columns.rest_columns(rests) | _score_columns(board, rests)


def _score_columns(board: Board, rests: Rests) -> Table:
    scores = score_rests(board, rests)
    return {name: getattr(scores, name) for name in columns.SCORE}


def _gather(
    work: Callable[[Chunk], Table],
    chunks: Sequence[Chunk],
    total: int,
    workers: int | None,
    progress: Progress,
) -> Table:
    parts, done = [], 0
    progress("Throwing", done, total)
    for part in map_chunks(work, chunks, workers):
        parts.append(part)
        done += columns.row_count(part)
        progress("Throwing", done, total)
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
