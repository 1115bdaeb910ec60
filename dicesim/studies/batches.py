"""Many independent single throws, and scoring dice that have already come to rest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from dicesim.board import Board, BoardLike, load_board
from dicesim.board.embedded import EmbeddedBoard
from dicesim.core.arrays import Launches, Rests, to_mm
from dicesim.core.errors import InputError, look_up
from dicesim.core.files import PathLike
from dicesim.core.progress import Progress, silent
from dicesim.core.seeds import Stream, choose_seed, generator
from dicesim.exchange import columns
from dicesim.exchange.columns import Table
from dicesim.execution import map_chunks, worker_count
from dicesim.physics import ACCURACIES, Accuracy, world_for
from dicesim.scoring import score_rests
from dicesim.studies.checks import check_launches, check_rests
from dicesim.studies.runs import Run, Settings, Thrower, read_sheet
from dicesim.throwing import HANDS, Aim, Hand, Style, Wish, find_aim, launch_each
from dicesim.throwing.launches import check_aim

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
    board, seed, workers = load_board(board), choose_seed(seed), worker_count(workers)
    thrower = look_up("hand", hand, HANDS).scaled(scatter)
    setting = look_up("accuracy", accuracy, ACCURACIES)
    speeds = None if speed is None else sorted(np.broadcast_to(np.array(speed, dtype=float), 2).tolist())
    for end in speeds or ():
        Wish(speed=end)
    wish = Wish(style, aim and (aim[0], aim[1]), (speeds and sum(speeds) / 2) or None, push)

    found = find_aim(board, thrower, wish, progress)
    check_aim(board, found)
    low, high = speeds or (found.speed, found.speed)
    plan = _Plan(board, setting, found, (low, high), thrower, seed)
    chunks = [range(start, min(start + _CHUNK, n)) for start in range(0, n, _CHUNK)]
    x_mm, y_mm, push_mm = to_mm(np.array([*found.target, found.push])).tolist()
    stored = Thrower(
        hand=thrower.name,
        scatter=scatter,
        style=found.style,
        aim_mm=(x_mm, y_mm),
        speed_m_s=(low, high),
        push_mm=push_mm,
    )
    settings = Settings(board=EmbeddedBoard.of(board), accuracy=setting.name, seed=seed, thrower=stored)
    return Run(_gather(plan.throw, chunks, n, workers, progress), settings)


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
    sheet, _ = read_sheet(launches)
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
    settings = settings or Settings(board=EmbeddedBoard.of(board))
    thrown_on = settings.thrown_on or settings.board
    differs = settings.accuracy is not None and thrown_on.board != board
    settings = settings.model_copy(
        update={"board": EmbeddedBoard.of(board), "thrown_on": thrown_on if differs else None}
    )
    return Run(columns.in_order(given | _score_columns(board, columns.rests_in(given))), settings)


@dataclass(frozen=True)
class _Plan:
    """All that a worker needs to make any throw of a run from its index."""

    board: Board
    accuracy: Accuracy
    aim: Aim
    speeds: tuple[float, float]
    hand: Hand
    seed: int

    def throw(self, indices: range) -> Table:
        aims = [replace(self.aim, speed=self._speed(index)) for index in indices]
        lengths = to_mm(np.array([(*aim.target, aim.push) for aim in aims]))
        intent: Table = {
            "throw": np.array(indices),
            "style": np.array([aim.style for aim in aims], dtype=object),
            "speed_m_s": np.array([aim.speed for aim in aims]),
            **dict(zip(("aim_x_mm", "aim_y_mm", "push_mm"), lengths.T, strict=True)),
        }
        launches = launch_each(self.board, aims, self.hand, self.seed, indices)
        return columns.in_order(intent | _throw(self.board, self.accuracy, launches))

    def _speed(self, index: int) -> float:
        low, high = self.speeds
        return (
            low
            if low == high
            else max(low, round(generator(self.seed, Stream.SPEED, index).uniform(low, high), 6))
        )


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
