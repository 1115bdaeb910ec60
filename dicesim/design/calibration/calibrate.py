"""Calibration from start to finish: the table of stops, the fit, and its words, hand file and picture."""

import math
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import shapely
import tomlkit

from dicesim.batch.runner import BatchRunner
from dicesim.batch.runs.real_stops import read_stops
from dicesim.batch.runs.throws import AskedThrow, ThrowOptions
from dicesim.batch.tables.files import TableFile
from dicesim.batch.tables.ruler_tables import RulerTable
from dicesim.core.arguments import checked
from dicesim.core.arrays import Floats
from dicesim.core.errors import InputError
from dicesim.core.files import PathLike, check_output, is_file, write_text
from dicesim.core.progress import Progress, silent
from dicesim.core.seeds import Stream, generator
from dicesim.core.stats import warn_of
from dicesim.core.units import MM
from dicesim.design.calibration import fitting
from dicesim.design.calibration.fitting import (
    ASPECTS,
    SCATTERS,
    Experiment,
    Guess,
    Unknown,
    strike_shares,
    unknowns_for,
    values_at,
)
from dicesim.model import Board, BoardLike, load_board
from dicesim.model.board_file.schema import FORMAT, STOCK_HANDS
from dicesim.physics import Physics
from dicesim.reports.board_plans import stops_over_fitted
from dicesim.reports.charts import write_picture
from dicesim.reports.text_tables import TextTable
from dicesim.throwing import HANDS, Style
from dicesim.throwing.launches import usual_start
from dicesim.throwing.starts import Point, check_start

_LEAST_STOPS, _ENOUGH_STOPS = 20, 50
# It bounds the time, and keeps intervals from growing so narrow that the engines' own errors would matter.
_MOST_IN_A_TRIAL = 200
_TRIALS_IN_A_ROUND, _TRIALS_IN_A_CHUNK = 800, 40
# Each surface needs a world of its own, so there are only this many values of each of its unknowns.
_SURFACES = 17
# Chi-square. With ten degrees of freedom, luck exceeds it one time in about 200.
_WORST_GOOD_FIT = 25
_FAR_FROM_THE_MARK = 150 * MM
# A drop has no start, so its stops are seen from a point that is this far short of its mark.
_SHORT_OF_A_DROP = 400 * MM
_FITTED_STOPS, _FITTED_GUESSES = 4000, 100
# The keys of a hand file, with their units.
_OF_A_HAND = {"heading": math.radians(1), "speed": 1, "placing": MM}
_OF_A_SURFACE = {"friction": 1.0, "restitution": 1.0}


@dataclass(frozen=True)
class FittedValue:
    """With its 90% interval, in metres, seconds and radians."""

    value: float
    low: float
    high: float
    is_told: bool  # or else the interval is too wide to say much


@dataclass(frozen=True, eq=False)
class Calibration:
    """A hand that was fitted to real stops: its `values`, and whether the fit `is_good`."""

    values: dict[str, FittedValue]
    is_good: bool
    seed: int
    warnings: list[str]
    name: str  # of the hand
    style: Style
    board: Board = field(repr=False)
    unknowns: list[Unknown] = field(repr=False)
    start: Point = field(repr=False)
    mark: Point = field(repr=False)
    stops: Floats = field(repr=False)  # (n, 2); NaN for a die that left the table
    fitted_stops: Floats = field(repr=False)  # likewise

    def description(self) -> str:
        astray = self.board.launch_zone.in_own_axes(np.nanmedian(self.stops, axis=0) - self.mark)
        right, ahead = np.round(astray / MM).tolist()
        along = f"{abs(ahead):g} mm {'beyond' if ahead > 0 else 'short of'} the mark"
        across = f"{abs(right):g} mm to its {'right' if right > 0 else 'left'}"
        return (
            f"{_counted(self.stops, self.style)} at {self.board.name}, "
            f"of which {np.isnan(self.stops[:, 0]).sum()} "
            f"left the table. The middle of the rest is {along}, and {across}. Seed {self.seed}."
        )

    def document(self) -> dict[str, object]:
        plain = {name: getattr(self, name) for name in ("name", "style", "seed", "is_good", "warnings")}
        return plain | {"flicks": len(self.stops), "values": self.values}

    def table(self) -> TextTable:
        def row(unknown: Unknown) -> tuple[str, ...]:
            found, material = self.values[unknown.name], self.board.table.material
            usual = getattr(HANDS["steady"], unknown.name, None) or getattr(material, unknown.name, None)
            return (
                unknown.words,
                unknown.text(found.value),
                self._interval(unknown),
                unknown.text(usual) if usual else "",
                self._how_well_known(unknown),
            )

        header = ("Value", "Fitted", "90% interval", "Assumed", "How well known")
        return TextTable(header, list(map(row, self.unknowns)))

    def verdict(self) -> str:
        if not self.is_good:
            return "No fit is good, so do not trust these values."
        untold = [each.words for each in self.unknowns if not self.values[each.name].is_told]
        fits = "The fitted hand could have made these stops."
        why = "Bounces hide those, or one can stand in for another"
        return f"{fits} They cannot pin down: {'; '.join(untold)}. {why}." if untold else fits

    def hand_file(self) -> str:
        note = f"Fitted by dicesim calibrate. {self.description()} {self.verdict()}"
        tables = [self._section("hands", self.name, _OF_A_HAND)]
        if _OF_A_SURFACE.keys() <= self.values.keys():
            tables.append(self._section("materials", self.board.table.material.name, _OF_A_SURFACE))
        comment = textwrap.fill(note, 108, initial_indent="# ", subsequent_indent="# ")
        doubt = "good_fit = false\n" * (not self.is_good)
        return "\n".join([f"{comment}\nformat = {FORMAT}\n{doubt}", *tables])

    def _section(self, table: str, name: str, units: dict[str, float]) -> str:
        lines = [f"[{table}.{tomlkit.key(name).as_string()}]"]
        for unknown in (each for each in self.unknowns if each.name in units):
            found = self.values[unknown.name]
            doubt = "" if found.is_told else ", which is wide"
            value = f"{unknown.name} = {found.value / units[unknown.name]:.3g}"
            if table == "materials" and not found.is_told:  # a guess would replace the board's own value
                value, doubt = f"# {value}", ", which is too wide to use"
            lines.append(f"{value:20} # {unknown.words}: {self._interval(unknown)} (90%){doubt}")
        return "\n".join(lines) + "\n"

    def _how_well_known(self, unknown: Unknown) -> str:
        if not self.is_good:
            return "no good fit"
        if (found := self.values[unknown.name]).is_told:
            return "well"
        has_a_limit = unknown.name in SCATTERS and found.high < unknown.high / 2
        return "an upper limit" if has_a_limit else "cannot tell"

    def _interval(self, unknown: Unknown) -> str:
        found = self.values[unknown.name]
        return f"{unknown.text(found.low)} to {unknown.text(found.high)}"


def _counted(stops: Floats, style: Style) -> str:
    return f"{len(stops)} {style}{'es' if style == 'toss' else 's'}"


def hand_name_for(path: Path) -> str:
    """Never one of ours, which the file would change for every player."""
    name = "-".join(re.findall(r"[^\W_]+", path.stem.lower()))[:27].strip("-") or "me"
    return f"my-{name}" if name in (*STOCK_HANDS, "you") else name


@checked
def calibrate(
    stops: PathLike,
    board: BoardLike,
    aim: Point,
    out: PathLike,
    *,
    die: str | None = None,
    launch: str | None = None,
    style: Style = "flick",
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
    """Fit a hand to a table of where dice stopped, when they were thrown from `start` at the mark `aim`.

    It writes a hand file to `out`, and a picture beside it. `speed` and `push` are means, if they are known.
    With `surface`, it fits the friction and restitution of the table too.
    """
    out, board = Path(out), load_board(board).using(die, launch)
    _check_outputs(out, board, overwrite)
    table = read_stops(TableFile(Path(stops)), board)
    if (count := int((~table.is_off).sum())) < _LEAST_STOPS:
        fix = f"Give {_ENOUGH_STOPS} to 100, or at least {_LEAST_STOPS}."
        raise InputError(f"{stops}: {count} stops are too few. {fix}")
    asked = AskedThrow(style=style, aim=aim, start=start, speed=speed, push=push)
    experiment = _experiment(ThrowOptions.of(board, asked, seed), table)
    unknowns = [
        each for each in unknowns_for(board, surface, experiment.style) if each.name not in experiment.known
    ]
    with BatchRunner(workers, scheduler) as runner:
        found = _fit(runner, experiment, unknowns, table.stops, progress)

    values = {}
    for unknown, shares in zip(unknowns, found.guesses.T, strict=True):
        low, high = unknown.value(np.quantile(shares, (0.05, 0.95))).tolist()
        values[unknown.name] = FittedValue(unknown.typical(shares), low, high, unknown.is_told(low, high))
    # Values trade off against each other, so their middles need not go together. Those of one guess do.
    shown = _rounded(unknowns, found.guesses[:: len(found.guesses) // _FITTED_GUESSES])
    fitted_stops = experiment.stops(values_at(unknowns, shown), _FITTED_STOPS // _FITTED_GUESSES, 0)
    calibration = Calibration(
        values=values,
        is_good=found.misfit <= _WORST_GOOD_FIT,
        seed=experiment.seed,
        warnings=_doubts(table, experiment, found),
        name=hand_name_for(out),
        style=experiment.style,
        board=board,
        unknowns=unknowns,
        start=experiment.start,
        mark=experiment.mark,
        stops=table.stops,
        fitted_stops=np.vstack(fitted_stops),
    )
    write_text(out, calibration.hand_file(), overwrite=overwrite)
    figure = stops_over_fitted(
        board,
        table.stops,
        calibration.fitted_stops,
        None if experiment.style == "drop" else experiment.start,
        experiment.mark,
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


def _experiment(options: ThrowOptions, table: RulerTable) -> Experiment:
    board, given = options.board, options.constraints
    [style] = given.styles(board)
    if style == "drop" and given.target:
        x, y = given.target - board.launch_zone.on_board((0, _SHORT_OF_A_DROP))
        start = float(x), float(y)
    else:
        check_start(board, start := given.start or usual_start(board, style), style)
    if not given.target or math.dist(given.target, start) < 2 * board.die.radius:
        raise InputError("the mark is where the die starts. Give the point that was aimed at, as the aim.")
    if not board.table.outline.covers(shapely.Point(given.target)):
        raise InputError("the mark is not on the table. Check the numbers and units of `aim=`.")
    means = {"mean_speed": given.speed, "mean_push": given.push}
    known = {name: value for name, value in means.items() if value is not None}
    return Experiment(board, style, start, given.target, known, table.step, options.seed)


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
            fix = "Check the aim, the start and the speed."
            raise InputError(f"nearly every such {experiment.style} leaves the table. {fix}")
        return shares, summaries

    # One die more or less off the table must never count as a large difference.
    least_errors = np.array([*[1e-4] * (len(ASPECTS) - 1), 0.5 / math.sqrt(count)])
    random = generator(experiment.seed, Stream.CALIBRATION, 0)
    hints = partial(strike_shares, unknowns, experiment)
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
    if len(table.stops) < _ENOUGH_STOPS:
        doubts.append(f"{_counted(table.stops, experiment.style)} tell little. Give {_ENOUGH_STOPS} to 100.")
    return doubts
