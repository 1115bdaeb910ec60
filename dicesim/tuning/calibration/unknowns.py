"""What a calibration can find, and how wide a range is thought possible for each before any die is thrown."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from dicesim.board import Board
from dicesim.core.arrays import Floats
from dicesim.core.units import MM

SCATTERS = ("heading", "speed", "placing")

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


def unknowns_for(board: Board, surface: bool) -> list[Unknown]:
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
    # An interval as wide as a material's usual range adds nothing to that.
    of_surface = [
        Unknown(name, f"{table}'s {name}", 0.1, 0.8, False, 0.2) for name in ("friction", "restitution")
    ]
    return of_hand + of_surface if surface else of_hand


def values_at(unknowns: list[Unknown], shares: Floats) -> list[dict[str, float]]:
    """For each row of `shares` (n, unknowns), each unknown's value by its name."""
    columns = np.array([unknown.value(each) for unknown, each in zip(unknowns, shares.T, strict=True)])
    return [dict(zip((each.name for each in unknowns), row, strict=True)) for row in columns.T.tolist()]


def strike_shares(
    unknowns: list[Unknown], known: Mapping[str, float], board: Board, shares: Floats
) -> Floats:
    """(n, bands): roughly what share of each guess's flicks strike the die in each band of height.

    A die that is struck near its centre slides, and stops quite otherwise than one that tumbles. So stops
    change sharply with the push, but smoothly with these.
    """
    values: dict[str, Any] = {
        **known,
        **{each.name: each.value(shares[:, [index]]) for index, each in enumerate(unknowns)},
    }
    middles, widths = board.die.inradius * _STRIKE_BANDS.T
    spreads = np.hypot(values["placing"], widths)
    found: Floats = widths / spreads * np.exp(-(((values["mean_push"] - middles) / spreads) ** 2) / 2)
    return found
