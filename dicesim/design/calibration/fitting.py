"""The unknowns of a calibration, and finding every guess at them that could have given the real stops.

Guesses are points in the unit cube. Rounds of trials close in on those whose summaries are near the real
one. A regression then gives the mean summary of any guess, and its errors give their scatter.
"""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from scipy.spatial.distance import cdist

from dicesim.core.arrays import Floats, Status
from dicesim.core.units import MM
from dicesim.model import Board, Part
from dicesim.physics import Physics
from dicesim.throwing import HANDS, Aim, Hand, Style, launch
from dicesim.throwing.starts import Point

# From guesses (n, unknowns) to those that were tried, which may be rounded, and their summaries.
Trials = Callable[[Floats], tuple[Floats, Floats]]

# The first rounds follow up the trials that came nearest. The others follow the regression.
_ROUGH_ROUNDS, _REGRESSION_ROUNDS = 2, 4
ROUNDS = _ROUGH_ROUNDS + _REGRESSION_ROUNDS
_FOLLOWED_UP = 0.12
# Trials spread as if the stops were this many times fewer, so that they surround the answer.
_WIDENING = 2.5
_ROUNDS_LEARNT_FROM = 3
_BUMPS = 120
_HINT_SPREAD = 0.25
_PENALTIES = np.geomspace(1e-3, 1e3, 13)
_WALKERS, _STEPS = 600, 200


class Fit(NamedTuple):
    guesses: Floats  # (n, unknowns), each as likely as any other
    misfit: float  # the least chi-square of any guess
    errors: Floats  # of that guess, in standard deviations, for each number of the summary


class Problem(NamedTuple):
    trials: Trials
    hints: Callable[[Floats], Floats]  # (n, any): further coordinates of guesses, that help the regression
    real: Floats  # the summary of the real stops
    least_errors: Floats  # no number of a summary is trusted beyond these


def fit(problem: Problem, shape: tuple[int, int], random: np.random.Generator) -> Fit:
    """`shape` is of the guesses in a round."""
    guesses, rounds = random.random(shape), list[Floats]()
    for number in range(1, ROUNDS + 1):
        rows = np.hstack(problem.trials(guesses))
        rounds.append(rows[np.isfinite(rows).all(axis=1)])
        if number <= _ROUGH_ROUNDS:
            nearest = _nearest(np.vstack(rounds), problem.real, round(_FOLLOWED_UP * shape[0]))
            guesses = _around(nearest, shape[0], random)
            continue
        recent = np.vstack(rounds[max(number - _ROUNDS_LEARNT_FROM, _ROUGH_ROUNDS) :])
        model = _Regression(recent, problem, random)
        sample = _sample(model, _WIDENING if number < ROUNDS else 1, random)
        guesses = sample[random.choice(len(sample), shape[0], replace=False)]
    misfits = model.misfit(sample)
    return Fit(sample, float(misfits.min()), model.errors(sample[[misfits.argmin()]])[0])


def _nearest(trials: Floats, real: Floats, count: int) -> Floats:
    """A row of `trials` is a guess and then its summary."""
    guesses, summaries = np.hsplit(trials, [-len(real)])
    scales = np.maximum(np.median(np.abs(summaries - real), axis=0), summaries.std(axis=0) / 4 + 1e-9)
    nearest: Floats = guesses[np.linalg.norm((summaries - real) / scales, axis=1).argsort()[:count]]
    return nearest


def _around(guesses: Floats, count: int, random: np.random.Generator) -> Floats:
    steps = random.multivariate_normal(
        np.zeros(guesses.shape[1]), np.atleast_2d(np.cov(guesses.T)) / 3, count
    )
    moved: Floats = 1 - np.abs(1 - np.abs(random.choice(guesses, count) + steps))  # reflected at the sides
    return moved.clip(0, 1)


class _Regression:
    """A quadratic, and smooth bumps for what that cannot follow."""

    def __init__(self, trials: Floats, problem: Problem, random: np.random.Generator) -> None:
        _, self._hints, real, least_errors = problem
        guesses, summaries = np.hsplit(trials, [-len(real)])
        self.guesses, self._real = guesses, real
        coordinates = np.hstack([guesses, self._hints(guesses)])
        self._middle, self._spread = coordinates.mean(axis=0), coordinates.std(axis=0) + 1e-3
        self._spread[guesses.shape[1] :] = _HINT_SPREAD
        self._bumps = self._scaled(random.choice(guesses, min(_BUMPS, len(guesses) // 4), replace=False))
        self._mean = summaries.mean(axis=0)
        self._weights, residuals = _ridge(self._terms(guesses), summaries - self._mean)
        # The scatter is that of the guesses that are expected to come nearest.
        astray = np.linalg.norm(
            (self._predicted(guesses) - real) / (residuals.std(axis=0) + least_errors), axis=1
        )
        near = residuals[astray <= np.median(astray)]
        covariance = near.T @ near / len(near)
        covariance += np.diag(np.maximum(least_errors**2 - covariance.diagonal(), 0))
        self._deviations = np.sqrt(covariance.diagonal())
        self._whitening = np.linalg.inv(np.linalg.cholesky(covariance)).T

    def errors(self, guesses: Floats) -> Floats:
        errors: Floats = (self._real - self._predicted(guesses)) / self._deviations
        return errors

    def misfit(self, guesses: Floats) -> Floats:
        """Chi-square (n,)."""
        squares: Floats = np.sum(((self._real - self._predicted(guesses)) @ self._whitening) ** 2, axis=1)
        return squares

    def _predicted(self, guesses: Floats) -> Floats:
        predicted: Floats = self._terms(guesses) @ self._weights + self._mean
        return predicted

    def _scaled(self, guesses: Floats) -> Floats:
        scaled: Floats = (np.hstack([guesses, self._hints(guesses)]) - self._middle) / self._spread
        return scaled

    def _terms(self, guesses: Floats) -> Floats:
        scaled = self._scaled(guesses)
        first, second = np.triu_indices(scaled.shape[1])
        bumps = np.exp(-cdist(scaled, self._bumps, "sqeuclidean") / guesses.shape[1])
        # The larger a term, the less the penalty holds it back.
        return np.column_stack(
            [np.full(len(scaled), 100), 10 * scaled, scaled[:, first] * scaled[:, second] / 3, bumps]
        )


def _ridge(terms: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """The weights, and each row's error when it is left out. Each target takes its best penalty."""
    left, sizes, right = np.linalg.svd(terms, full_matrices=False)
    projected, kept = left.T @ targets, sizes**2 / (sizes**2 + _PENALTIES[:, None])
    errors = np.array(
        [(targets - (left * each) @ projected) / (1 - left**2 @ each)[:, None] for each in kept]
    )
    best = np.sum(errors**2, axis=1).argmin(axis=0)
    weights = right.T @ (sizes[:, None] / (sizes[:, None] ** 2 + _PENALTIES[best]) * projected)
    return weights, errors[best, :, np.arange(len(best))].T


def _sample(model: _Regression, widening: float, random: np.random.Generator) -> Floats:
    """By differential evolution: each walker tries a step that is the gap between two others."""
    # With nothing that fits, the walkers must not crowd together as if something did.
    misfits = model.misfit(model.guesses)
    widening *= max(1.0, float(misfits.min()) / 20)
    walkers = random.choice(model.guesses[misfits.argsort()[: len(misfits) // 2]], _WALKERS)
    misfits, kept = model.misfit(walkers), []
    for step in range(_STEPS):
        gaps = np.subtract(*walkers[random.integers(_WALKERS, size=(2, _WALKERS))])
        tried = (
            walkers + gaps * 0.1 ** random.uniform(0, 1.3, (_WALKERS, 1)) + random.normal(0, 1e-4, gaps.shape)
        )
        new = np.where((np.abs(tried - 0.5) <= 0.5).all(axis=1), model.misfit(tried), np.inf)
        is_taken = np.log(1 - random.random(_WALKERS)) < (misfits - new) / 2 / widening
        walkers, misfits = np.where(is_taken[:, None], tried, walkers), np.where(is_taken, new, misfits)
        if step >= _STEPS // 2 and step % 10 == 0:
            kept.append(walkers)
    return np.vstack(kept)


# --- The unknowns of a calibration, throwing with a guess at each, and summing up where the dice stop.

Guess = Mapping[str, float]
AnyPart = TypeVar("AnyPart", bound=Part)

# A throw of any other style than a flick shows only these of a hand.
_SHOWN_BY = {"roll": ("heading", "speed", "mean_speed", "veer"), "drop": ("heading",)}
_SHOWN_BY["toss"] = _SHOWN_BY["roll"]
_STEADY = HANDS["steady"]
_ASSUMED = {"speed": _STEADY.speed, "placing": _STEADY.placing, "mean_speed": 0.0, "mean_push": 0.0}

SCATTERS = ("heading", "speed", "placing")
# What each of a summary's numbers is about.
ASPECTS = (
    "how far they went",
    *["how their distances are spread"] * 4,
    "their direction",
    *["how they are spread sideways"] * 3,
    "how many left the table",
)
_LEAST_ON_THE_TABLE = 15
# Sorted stops are averaged in bands between these shares. The ends may be slips of the pen.
_BANDS = np.array([0.02, 0.14, 0.38, 0.62, 0.86, 0.98])
# Added to a spread before its logarithm is taken, since dice can stop in a row against a wall.
_LEAST_SPREAD = 2 * MM
_DEGREE = math.radians(1)
# The middle and the width of each, as shares of the way from the die's centre to a face.
_STRIKE_BANDS = np.array([(0, 0.03), (0, 0.12), (-0.08, 0.04), (0.08, 0.04), (-0.2, 0.08), (0.2, 0.08)])


@dataclass(frozen=True)
class Unknown:
    """Every value from `low` to `high` is taken as equally likely, or every ratio if it `is_a_size`."""

    name: str
    words: str
    low: float
    high: float
    is_a_size: bool
    widest: float  # an interval that says something: as a ratio of its ends for a size, or else their gap
    unit: float = 1
    form: str = "{:.2f}"

    def value(self, share: Floats) -> Floats:
        """At that share of the way through its range."""
        if self.is_a_size:
            return self.low * (self.high / self.low) ** share
        return self.low + (self.high - self.low) * share

    def typical(self, shares: Floats) -> float:
        """Of many guesses. Scatters add up by their squares, so their mean squares keep the total right."""
        if self.name in SCATTERS:
            return math.sqrt(np.mean(self.value(shares) ** 2))
        return float(np.median(self.value(shares)))

    def is_told(self, low: float, high: float) -> bool:
        return (high / low if self.is_a_size else high - low) <= self.widest

    def text(self, value: float) -> str:
        return self.form.format(value / self.unit)


def unknowns_for(board: Board, surface: bool, style: Style) -> list[Unknown]:
    # Each of our hands has about 2.5 times the errors of the next.
    push, table = 0.6 * board.die.inradius, board.table.material.name
    of_hand = [
        Unknown(
            "heading", "scatter of direction", 0.5 * _DEGREE, 16 * _DEGREE, True, 2.5, _DEGREE, "{:.1f}°"
        ),
        Unknown("speed", "scatter of speed", 0.015, 0.45, True, 2.5, 1, "{:.1%}"),
        Unknown("placing", "scatter of the fingertip", 0.2 * MM, 4 * MM, True, 2.5, MM, "{:.1f} mm"),
        Unknown("mean_speed", "mean speed", 0.2, 6, True, 1.5, 1, "{:.2f} m/s"),
        Unknown("mean_push", "mean push", -push, push, False, 0.7 * push, MM, "{:z.1f} mm"),
        Unknown(
            "veer", "veer to the right", -30 * _DEGREE, 30 * _DEGREE, False, 6 * _DEGREE, _DEGREE, "{:z.1f}°"
        ),
    ]
    of_hand = [each for each in of_hand if style == "flick" or each.name in _SHOWN_BY[style]]
    # An interval as wide as a material's usual range adds nothing to that.
    of_surface = [
        Unknown(name, f"{table}'s {name}", 0.1, 0.8, False, 0.2) for name in ("friction", "restitution")
    ]
    return of_hand + of_surface if surface else of_hand


def values_at(unknowns: list[Unknown], shares: Floats) -> list[dict[str, float]]:
    """For each row of `shares` (n, unknowns), each unknown's value by its name."""
    columns = np.array([unknown.value(each) for unknown, each in zip(unknowns, shares.T, strict=True)])
    return [dict(zip((each.name for each in unknowns), row, strict=True)) for row in columns.T.tolist()]


def strike_shares(unknowns: list[Unknown], experiment: "Experiment", shares: Floats) -> Floats:
    """(n, bands): roughly what share of each guess's flicks strike the die in each band of height.

    A die that is struck near its centre slides, and stops quite otherwise than one that tumbles. So stops
    change sharply with the push, but smoothly with these.
    """
    if experiment.style != "flick":
        return shares[:, :0]
    values: dict[str, Any] = {
        **experiment.known,
        **{each.name: each.value(shares[:, [index]]) for index, each in enumerate(unknowns)},
    }
    middles, widths = experiment.board.die.inradius * _STRIKE_BANDS.T
    spreads = np.hypot(values["placing"], widths)
    found: Floats = widths / spreads * np.exp(-(((values["mean_push"] - middles) / spreads) ** 2) / 2)
    return found


@dataclass(frozen=True)
class Experiment:
    """All that is known of how the real dice were thrown and measured."""

    board: Board
    style: Style
    start: Point  # from which bearings are taken, even of a drop
    mark: Point
    known: Guess  # the unknowns that were given
    ruler_step: float
    seed: int

    def stops(self, guesses: Sequence[Guess], count: int, first: int) -> list[Floats]:
        """(count, 2) for each guess, with NaN for a die that left the table. Throws count from `first`."""
        physics, found = Physics.of(), list[Floats]()
        for surface, group in itertools.groupby(guesses, _surface):
            world = physics.world(_with_surface(self.board, surface) if surface else self.board)
            for guess in group:
                values, numbers = (
                    {**_ASSUMED, **self.known, **guess},
                    first + count * len(found) + np.arange(count),
                )
                hand = Hand("guess", values["heading"], values["speed"], values["placing"], _STEADY.spin)
                rests = world.throw_each(
                    launch(self.board, self._aim(values), hand, self.seed, numbers.tolist())
                )
                found.append(
                    np.where((rests.status == Status.OFF_TABLE)[:, None], np.nan, rests.position[:, :2])
                )
        return found

    def summaries(self, guesses: Sequence[Guess], count: int, first: int) -> Floats:
        """(guesses, aspects), of stops that are read off the same ruler."""
        step = self.ruler_step or 1e-6
        return np.array(
            [self.summary(np.round(each / step) * step) for each in self.stops(guesses, count, first)]
        )

    def summary(self, stops: Floats) -> Floats:
        """One number for each of `ASPECTS`. Each has a nearly normal error, and is smooth in the unknowns."""
        offsets = stops[~np.isnan(stops[:, 0])] - self.start
        if len(offsets) < _LEAST_ON_THE_TABLE:
            return np.full(len(ASPECTS), np.nan)
        distances = np.maximum(np.linalg.norm(offsets, axis=1), self.board.die.radius)
        turns = np.arctan2(offsets[:, 0], offsets[:, 1]) - self._bearing
        bearings = (turns + math.pi) % math.tau - math.pi
        along, across, typical = _bands(distances), _bands(bearings), float(np.median(distances))
        astray = np.abs(bearings - across[2])[np.argsort(distances, kind="stable")] * typical
        near, far = (_bands(half).mean() + _LEAST_SPREAD for half in np.array_split(astray, 2))
        spreads = np.array([*np.diff(along), *(across[[3, 4]] - across[[1, 0]]) * typical]) + _LEAST_SPREAD
        sizes = np.log(spreads / typical)
        off = math.asin(math.sqrt(1 - len(offsets) / len(stops)))
        return np.array(
            [np.log(along[1:4].mean()), *sizes[:4], across[1:4].mean(), *sizes[4:], np.log(far / near), off]
        )

    @property
    def _bearing(self) -> float:
        return math.atan2(self.mark[0] - self.start[0], self.mark[1] - self.start[1])

    def _aim(self, values: Guess) -> Aim:
        if self.style == "drop":
            return Aim("drop", self.mark)
        bearing = self._bearing + values["veer"]
        target = self.start[0] + math.sin(bearing), self.start[1] + math.cos(bearing)
        return Aim(self.style, target, values["mean_speed"], values["mean_push"], self.start)


def _bands(values: Floats) -> Floats:
    """The mean of the sorted values in each band."""
    totals = np.interp(_BANDS * len(values), np.arange(len(values) + 1), np.cumsum([0, *np.sort(values)]))
    means: Floats = np.diff(totals) / np.diff(_BANDS * len(values))
    return means


def _surface(guess: Guess) -> tuple[float, float] | None:
    return (guess["friction"], guess["restitution"]) if "friction" in guess else None


def _with_surface(board: Board, surface: tuple[float, float]) -> Board:
    """Of the table, and of whatever else is of its material. Reading the file again would take longer."""
    old = board.table.material
    new = old._replace(friction=surface[0], restitution=surface[1])

    def changed(part: AnyPart) -> AnyPart:
        return replace(part, material=new) if part.material == old else part

    parts = tuple(map(changed, board.parts))
    zone, others = changed(board.launch_zone), tuple(map(changed, board.other_launch_zones))
    return replace(
        board, parts=parts, table=changed(board.table), launch_zone=zone, other_launch_zones=others
    )
