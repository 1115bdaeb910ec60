"""Many throws of a die or a handful: a number of them, or enough to know mean points to a given margin."""

import hashlib
import math
import warnings
from functools import partial

import numpy as np

from dicesim.batch.result import BatchSize
from dicesim.batch.runner import BatchRunner, Job
from dicesim.board import Board, BoardLike, load_board
from dicesim.board.embedded import EmbeddedBoard
from dicesim.core import defaults
from dicesim.core.arrays import Ints, Launches, Rests, to_mm
from dicesim.core.errors import DicesimWarning, InputError
from dicesim.core.files import PathLike
from dicesim.core.progress import Progress, silent
from dicesim.physics import Physics
from dicesim.runs.handfuls import Handfuls, handful_columns, throw_handfuls
from dicesim.runs.launch_plan import LaunchPlan, Span, ThrowOptions
from dicesim.runs.row_scores import as_in_run, check_launches, check_source, completed, score_columns
from dicesim.runs.run import Run, dice_table
from dicesim.runs.settings import RunSettings
from dicesim.runs.summary import ThrowCounts
from dicesim.tables import columns
from dicesim.tables.columns import Table
from dicesim.tables.files import whole
from dicesim.throwing import Style
from dicesim.throwing.handfuls import check_count

MAX_THROWS = 10_000_000

# With fewer, a run would too often stop just because its first throws happened to be alike.
_LEAST_FOR_UNTIL = 1000
# Standard errors, in the margin of a mean of very many throws.
_Z = 1.96


def throw(
    board: BoardLike,
    n: int | None = None,
    *,
    until: float | None = None,
    count: int = 1,
    die: str | None = None,
    launch: str | None = None,
    hand: PathLike = defaults.HAND,
    style: Style | None = None,
    aim: tuple[Span, Span] | None = None,
    speed: Span | None = None,
    push: float | None = None,
    start: tuple[float, float] | None = None,
    face_up: int | None = None,
    scatter: float = defaults.SCATTER,
    seed: int | None = None,
    accuracy: str = defaults.ACCURACY,
    engine: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    out: PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
    keep_rows: bool = True,
    progress: Progress = silent,
) -> Run:
    """Throw at an empty board: `n` times, or `until` a die's mean points are known to within that much.

    Each throw is of `count` dice of the kind `die`, from the zone `launch`.
    The hand finds whichever of style, aim, speed, push and start are left out. Lengths are in metres, and
    `speed` is in m/s. Where a number of `aim` or `speed` is a pair, each throw draws its own from that range.
    With `face_up`, every die starts with that face up, and the summary says how well the throw mixes them.
    """
    asked = _asked(n, until, count)
    with BatchRunner(workers, scheduler, out, resume, overwrite, progress) as runner:
        seed = runner.seed(seed)
        options = ThrowOptions.of(
            board,
            hand,
            style,
            aim,
            speed,
            push,
            scatter,
            seed,
            accuracy,
            engine,
            start,
            die,
            launch,
            count,
            face_up,
        )
        plan, physics = options.plan(progress), options.physics
        settings = RunSettings(
            board=EmbeddedBoard.of(options.board),
            accuracy=physics.accuracy.name,
            engine=physics.engine,
            seed=options.seed,
            thrower=plan.hand_settings(),
            asked=asked,
        )
        empty, size, needed = Run.empty(settings), max(physics.throws_a_second // count, 1), None
        if until is not None:
            size = min(size, _LEAST_FOR_UNTIL)
            needed = partial(throws_needed, empty.counts, options.board, until)
        job = Job("Throwing", asked.count, size, partial(_throw_planned, plan), physics, needed=needed)
        run = runner.run(job, empty, keep_rows)
    if until is not None:
        _warn_if_short(run.counts, run.board, until, MAX_THROWS // count)
    return run


def _asked(n: int | None, until: float | None, count: int) -> BatchSize:
    check_count(count, is_flick=False)
    most = MAX_THROWS // count
    if n is None and until is None:
        raise InputError("say how many dice to throw: give n, or until, or both.")
    if n is not None and not 1 <= n <= most:
        raise InputError(f"cannot make {n} throws. Ask for 1 to {most:,}.")
    if until is not None and not 1e-6 <= until < math.inf:
        raise InputError(f"mean points cannot be known to within {until:g}. Give a margin such as 0.1.")
    return BatchSize(count=n or most, until=until)


def throw_from(
    board: BoardLike,
    launches: Run | PathLike,
    *,
    die: str | None = None,
    launch: str | None = None,
    accuracy: str = defaults.ACCURACY,
    engine: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    out: PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Run:
    """Throw each launch in a run or a table, alone or with its handful. Its other columns are kept.

    The kind of die and the launch zone are the run's, unless `die` or `launch` names another.
    """
    board, physics = load_board(board), Physics.of(engine, accuracy)
    with BatchRunner(workers, scheduler, out, resume, overwrite, progress) as runner:
        source = dice_table(launches)
        board = as_in_run(board, source.path, source.settings, die, launch)
        replaced = (*columns.POSE, "status", "foul", "touched", *columns.READ_FROM_A_POSE)
        places, given = whole(source.blocks(columns.LAUNCH, replaced))
        if made_for := source.settings:
            check_source(places, given, (made_for.thrown_on or made_for.board).board, board)
        check_launches(places, given, physics.world(board))
        order, counts = Handfuls.of(given)
        every, starts = columns.launches_in(given, board).take(order), np.append(0, counts.cumsum())
        parts = columns.stacked(given, columns.LAUNCH), order, counts, every.kind
        digest = hashlib.sha256(b"".join(each.tobytes() for each in parts)).hexdigest()
        asked = BatchSize(count=len(every), launches=digest)
        settings = RunSettings(
            board=EmbeddedBoard.of(board), accuracy=physics.accuracy.name, engine=physics.engine, asked=asked
        )

        def handfuls(chunk: range) -> tuple[Launches, Ints]:
            return every.take(slice(starts[chunk.start], starts[chunk.stop])), counts[
                chunk.start : chunk.stop
            ]

        def as_given(rows: Table) -> Table:
            numbered = {"throw": np.arange(len(every))} | given
            return completed(board, numbered | columns.rows_of(rows, np.argsort(order)))

        size = max(physics.throws_a_second // int(counts.max()), 1)
        job = Job("Throwing", len(counts), size, partial(_throw_given, board, physics), physics, handfuls)
        run = runner.run(job, Run.empty(settings), complete=as_given)
        return Run.of(run.columns, run.settings)  # only the whole rows say which dice go together


def _throw_planned(plan: LaunchPlan, indices: range) -> Table:
    """The rows of some of a plan's throws."""
    board, count, launches = plan.options.board, plan.options.count, plan.launches(indices)
    aims = plan.aims(indices).take(np.arange(len(indices)).repeat(count))
    lengths = to_mm(np.column_stack([aims.target, aims.push]))
    intent: Table = {
        "style": aims.style.astype(object),
        **handful_columns(indices, count),
        "speed_m_s": aims.speed,
        **dict(zip(("aim_x_mm", "aim_y_mm", "push_mm"), lengths.T, strict=True)),
    }
    if face := plan.options.face_up:
        intent["start_face"] = np.full(len(launches), face)
    return completed(board, intent | _rows(board, launches, plan.rests(launches)))


def _throw_given(board: Board, physics: Physics, handfuls: tuple[Launches, Ints]) -> Table:
    return _rows(board, handfuls[0], throw_handfuls(physics.world(board), *handfuls))


def _rows(board: Board, launches: Launches, rests: Rests) -> Table:
    ends = columns.rest_columns(rests) | columns.touched_column(rests)
    return columns.launch_columns(launches) | ends | score_columns(board, rests)


def throws_needed(counts: ThrowCounts, board: Board, until: float) -> int:
    """No more than have been thrown, if both ends of the interval are within `until`. Otherwise a forecast.

    The part of the margin that comes from the points' spread shrinks with the root of the count. The rest
    allows for throws that have not come up, and shrinks with the count itself.
    """
    if (thrown := counts.handfuls or counts.throws) < 2:
        return _LEAST_FOR_UNTIL
    margin = counts.mean_points(board).margin
    spread = min(margin, _Z * math.sqrt(counts.points_squares) / counts.throws)
    root = (spread + math.sqrt(spread**2 + 4 * until * (margin - spread))) / (2 * until)
    return max(_LEAST_FOR_UNTIL, math.ceil(thrown * root**2))


def _warn_if_short(counts: ThrowCounts, board: Board, until: float, most: int) -> None:
    if (wanted := throws_needed(counts, board, until)) <= (thrown := counts.handfuls or counts.throws):
        return
    warning = f"mean points are not yet known to within {until:g} after {thrown} throws."
    if wanted == _LEAST_FOR_UNTIL:
        reason = f"It takes at least {wanted:,} to be sure."
    elif wanted > most:
        reason = f"That needs more than the limit of {most:,}. Give a wider margin."
    else:
        reason = f"That needs about {round(wanted, 2 - len(str(wanted))):,}."
    warnings.warn(f"{warning} {reason}", DicesimWarning, stacklevel=3)
