"""Calibration from start to finish: the table of stops, the fit, the hand file and its picture."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import shapely

from dicesim.batch.runner import BatchRunner
from dicesim.board import Board, BoardLike, load_board
from dicesim.core.arrays import Floats
from dicesim.core.errors import InputError
from dicesim.core.files import PathLike, is_file
from dicesim.core.output_files import check_output, write_text
from dicesim.core.progress import Progress, silent
from dicesim.core.seeds import Stream, generator
from dicesim.core.units import MM
from dicesim.physics import Physics
from dicesim.reports.board_plans import stops_over_fitted
from dicesim.reports.charts import write_picture
from dicesim.runs.launch_plan import ThrowOptions
from dicesim.runs.real_dice import read_stops
from dicesim.stats import warn_of
from dicesim.tables.files import TableFile
from dicesim.tables.ruler_tables import RulerTable
from dicesim.throwing.launches import usual_start
from dicesim.throwing.starts import check_start
from dicesim.tuning.calibration import fitting
from dicesim.tuning.calibration.result import Calibration, FittedValue, hand_name_for
from dicesim.tuning.calibration.trials import (
    ASPECTS,
    Experiment,
    Guess,
    Point,
    Unknown,
    strike_shares,
    unknowns_for,
    values_at,
)

LEAST_STOPS, ENOUGH_STOPS = 20, 50
# It bounds the time, and keeps intervals from growing so narrow that the engines' own errors would matter.
_MOST_IN_A_TRIAL = 200
_TRIALS_IN_A_ROUND, _TRIALS_IN_A_CHUNK = 800, 40
# Each surface needs a world of its own, so there are only this many values of each of its unknowns.
_SURFACES = 17
# Chi-square. With ten degrees of freedom, luck exceeds it one time in about 200.
_WORST_GOOD_FIT = 25
_FAR_FROM_THE_MARK = 150 * MM
_FITTED_STOPS, _FITTED_GUESSES = 4000, 100


def calibrate(
    stops: PathLike,
    board: BoardLike,
    aim: Point,
    out: PathLike,
    *,
    start: Point | None = None,
    speed: float | None = None,
    push: float | None = None,
    surface: bool = False,
    seed: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Calibration:
    """Fit a hand to a table of where dice stopped, when they were flicked from `start` at the mark `aim`.

    It writes a hand file to `out`, and a picture beside it. `speed` and `push` are means, if they are known.
    With `surface`, it fits the friction and restitution of the table too.
    """
    out, board = Path(out), load_board(board)
    _check_outputs(out, board, overwrite)
    table = read_stops(TableFile(Path(stops)), board)
    if (count := int((~table.is_off).sum())) < LEAST_STOPS:
        raise InputError(
            f"{stops}: {count} stops are too few. Give {ENOUGH_STOPS} to 100, or at least {LEAST_STOPS}."
        )
    experiment = _experiment(board, table, aim, start, speed, push, seed)
    unknowns = [each for each in unknowns_for(board, surface) if each.name not in experiment.known]
    with BatchRunner(workers, scheduler) as runner:
        found = _fit(runner, experiment, unknowns, table.stops, progress)

    values = {}
    for unknown, shares in zip(unknowns, found.guesses.T, strict=True):
        low, high = unknown.value(np.quantile(shares, (0.05, 0.95))).tolist()
        values[unknown.name] = FittedValue(unknown.typical(shares), low, high, unknown.is_told(low, high))
    # Values trade off against each other, so their middles need not go together. Those of one guess do.
    shown = _rounded(unknowns, found.guesses[:: len(found.guesses) // _FITTED_GUESSES])
    fitted_stops = np.vstack(
        experiment.stops(values_at(unknowns, shown), _FITTED_STOPS // _FITTED_GUESSES, 0)
    )
    calibration = Calibration(
        values=values,
        is_good=found.misfit <= _WORST_GOOD_FIT,
        seed=experiment.seed,
        warnings=_doubts(table, experiment, found),
        name=hand_name_for(out),
        board=board,
        unknowns=unknowns,
        start=experiment.start,
        mark=experiment.mark,
        stops=table.stops,
        fitted_stops=fitted_stops,
    )
    write_text(out, calibration.hand_file(), overwrite=overwrite)
    figure = stops_over_fitted(
        board, table.stops, calibration.fitted_stops, experiment.start, experiment.mark
    )
    if not calibration.is_good:
        figure.suptitle(f"{figure.get_suptitle()}: no fit is good", fontsize=13, fontweight="bold")
    write_picture(picture_path(out), figure, overwrite)
    warn_of(calibration.warnings)
    return calibration


def picture_path(out: Path) -> Path:
    return out.with_suffix(".png")


def _check_outputs(out: Path, board: Board, overwrite: bool) -> None:
    if out.suffix.lower() != ".toml":
        raise InputError(f"{out}: a hand file is TOML. End its name in .toml.")
    if board.path and is_file(out) and is_file(board.path) and out.samefile(board.path):
        raise InputError(f"{out}: is the board, which is never replaced. Choose another name.")
    check_output(out, overwrite)
    check_output(picture_path(out), overwrite)


def _experiment(
    board: Board,
    table: RulerTable,
    aim: Point,
    start: Point | None,
    speed: float | None,
    push: float | None,
    seed: int | None,
) -> Experiment:
    options = ThrowOptions.of(board, aim=aim, speed=speed, push=push, start=start, seed=seed)
    given = options.constraints
    check_start(board, start := given.start or usual_start(board, "flick"))
    if not given.target or math.dist(given.target, start) < 2 * board.die.radius:
        raise InputError("the mark is where the die starts. Give the point that was aimed at, as the aim.")
    if not board.table.outline.covers(shapely.Point(given.target)):
        raise InputError("the mark is not on the table. Check the numbers and units of `aim=`.")
    known = {
        name: value
        for name, value in (("mean_speed", given.speed), ("mean_push", given.push))
        if value is not None
    }
    return Experiment(board, start, given.target, known, table.step, options.seed)


def _fit(
    runner: BatchRunner, experiment: Experiment, unknowns: list[Unknown], stops: Floats, progress: Progress
) -> fitting.Fit:
    count, done, total = min(len(stops), _MOST_IN_A_TRIAL), 0, fitting.ROUNDS * _TRIALS_IN_A_ROUND

    def trials(shares: Floats) -> tuple[Floats, Floats]:
        nonlocal done
        shares = _rounded(unknowns, shares)
        guesses, before = values_at(unknowns, shares), done
        size, work = _TRIALS_IN_A_CHUNK, partial(_summaries, experiment, count)
        chunks = [(guesses[at : at + size], (before + at) * count) for at in range(0, len(guesses), size)]
        counting = runner.reporting_to(lambda task, made, _: progress(task, before + made, total))
        outputs = counting.outputs("Fitting", work, chunks, Physics.of(), size=size)
        done += len(guesses)
        if np.isfinite(summaries := np.vstack(outputs)).all(axis=1).sum() < 5 * len(unknowns):
            raise InputError(
                "nearly every such flick leaves the table. Check the aim, the start and the speed."
            )
        return shares, summaries

    # One die more or less off the table must never count as a large difference.
    least_errors = np.array([*[1e-4] * (len(ASPECTS) - 1), 0.5 / math.sqrt(count)])
    random = generator(experiment.seed, Stream.CALIBRATION, 0)
    hints = partial(strike_shares, unknowns, experiment.known, experiment.board)
    problem = fitting.Problem(trials, hints, experiment.summary(stops), least_errors)
    return fitting.fit(problem, (_TRIALS_IN_A_ROUND, len(unknowns)), random)


def _rounded(unknowns: list[Unknown], shares: Floats) -> Floats:
    """To one of a few surfaces, and with those of one surface together."""
    is_of_surface = np.array([each.name in ("friction", "restitution") for each in unknowns])
    shares = np.where(is_of_surface, np.round(shares * (_SURFACES - 1)) / (_SURFACES - 1), shares)
    return shares[np.lexsort(shares.T)]


def _summaries(experiment: Experiment, count: int, chunk: tuple[Sequence[Guess], int]) -> Floats:
    guesses, first = chunk
    return experiment.summaries(guesses, count, first)


def _doubts(table: RulerTable, experiment: Experiment, found: fitting.Fit) -> list[str]:
    doubts, origin = [], "that x and y are measured from the middle of the board's front edge"
    if found.misfit > _WORST_GOOD_FIT:
        doubts.append(
            "no simulated hand stops dice like these. "
            f"They differ most in {ASPECTS[np.abs(found.errors).argmax()]}. "
            f"Check the units, the board, the start, {origin}, and that one person aimed at one mark."
        )
    middle = np.nanmedian(table.stops, axis=0)
    away = math.dist(middle, experiment.mark)
    # The likeliest slip is to measure from the mark.
    if away > _FAR_FROM_THE_MARK or away > max(_FAR_FROM_THE_MARK / 3, 2 * math.hypot(*middle)):
        doubts.append(f"the stops are about {away / MM:.0f} mm from the mark. Check the units, and {origin}.")
    if len(table.stops) < ENOUGH_STOPS:
        doubts.append(f"{len(table.stops)} flicks tell little. Give {ENOUGH_STOPS} to 100.")
    return doubts
