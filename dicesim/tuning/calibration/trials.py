"""The unknowns of a calibration, throwing with a guess at each, and summing up where the dice stop."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from dicesim.board import Board, Part
from dicesim.core.arrays import Floats, Status
from dicesim.core.units import MM
from dicesim.physics import Physics
from dicesim.throwing import HANDS, Aim, Hand, Style, launch

Guess = Mapping[str, float]
Point = tuple[float, float]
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
