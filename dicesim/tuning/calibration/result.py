"""What a calibration found: as numbers, in words, and as a hand file."""

import math
import re
import textwrap
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import tomlkit

from dicesim.board import Board
from dicesim.board.toml.schema import FORMAT, STOCK_HANDS
from dicesim.core.arrays import Floats
from dicesim.core.units import MM
from dicesim.reports.text_tables import TextTable
from dicesim.throwing import HANDS
from dicesim.tuning.calibration.trials import SCATTERS, Point, Unknown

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
    board: Board = field(repr=False)
    unknowns: list[Unknown] = field(repr=False)
    start: Point = field(repr=False)
    mark: Point = field(repr=False)
    stops: Floats = field(repr=False)  # (n, 2); NaN for a die that left the table
    fitted_stops: Floats = field(repr=False)  # likewise

    def description(self) -> str:
        right, ahead = np.round((np.nanmedian(self.stops, axis=0) - self.mark) / MM).tolist()
        along = f"{abs(ahead):g} mm {'beyond' if ahead > 0 else 'short of'} the mark"
        across = f"{abs(right):g} mm to its {'right' if right > 0 else 'left'}"
        return (
            f"{len(self.stops)} flicks at {self.board.name}, of which {np.isnan(self.stops[:, 0]).sum()} "
            f"left the table. The middle of the rest is {along}, and {across}. Seed {self.seed}."
        )

    def document(self) -> dict[str, object]:
        plain = {name: getattr(self, name) for name in ("name", "seed", "is_good", "warnings")}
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


def hand_name_for(path: Path) -> str:
    """Never one of ours, which the file would change for every player."""
    name = "-".join(re.findall(r"[^\W_]+", path.stem.lower()))[:27].strip("-") or "me"
    return f"my-{name}" if name in (*STOCK_HANDS, "you") else name
