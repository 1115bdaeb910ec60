"""Two runs, or two matches, side by side, with the interval of each difference."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dicesim import stats
from dicesim.board.zones import zone_keys
from dicesim.core.errors import InputError
from dicesim.core.files import PathLike
from dicesim.games.dice_attack.match import Match, load_match
from dicesim.games.diceland.match import DicelandMatch
from dicesim.runs.run import MATCH_KINDS, Run, kept_rows, load_run, table_kind
from dicesim.runs.summary import ENDINGS, endings
from dicesim.stats import Estimate, Share
from dicesim.tables import columns
from dicesim.tables.columns import Table

Result = Run | Match | DicelandMatch
Measures = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Change:
    measure: str
    first: Estimate
    second: Estimate
    difference: Estimate  # the second less the first

    @property
    def form(self) -> str:
        """How its numbers are best written."""
        return ".1%" if isinstance(self.first, Share) else ".2f"

    @property
    def is_clear(self) -> bool:
        """Whether the interval leaves out zero."""
        return (self.difference.low or 0) > 0 or (self.difference.high or 0) < 0


@dataclass(frozen=True)
class Comparison:
    paired: bool  # the two used the same random numbers, row by row, which narrows the intervals
    changes: list[Change]


def compare(first: Result | PathLike, second: Result | PathLike) -> Comparison:
    """How the second differs from the first, by every measure that both have."""
    first, second = as_result(first), as_result(second)
    if isinstance(first, Run) and isinstance(second, Run):
        zones = list(dict.fromkeys(name for run in (first, second) for name, _ in zone_keys(run.board)))
        before, after = (throw_measures(kept_rows(run.columns), zones) for run in (first, second))
        paired = len(first) == len(second) and _share_random_numbers(first, second)
    elif not isinstance(first, Run) and not isinstance(second, Run) and type(first) is type(second):
        before, after = _game_measures(first), _game_measures(second)
        paired = len(first) == len(second) and first.seed == second.seed
    else:
        raise InputError("these two cannot be compared. Give two runs, or two matches of one game.")
    return Comparison(paired, changes(before, after, paired))


def as_result(given: Result | PathLike) -> Result:
    if isinstance(given, Result):
        return given
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"a {type(given).__name__} is not a run or a match. Give one, or its file.")
    return load_match(given) if table_kind(given) in MATCH_KINDS else load_run(given)


def changes(before: Measures, after: Measures, paired: bool) -> list[Change]:
    return [
        Change(name, stats.estimate(old), stats.estimate(new), stats.difference(old, new, paired))
        for name, old in before.items()
        if (new := after.get(name)) is not None
    ]


def throw_measures(table: Table, zones: list[str]) -> Measures:
    """Zones go by name alone, so that one whose multiplier has changed is still the same zone."""
    ended = endings(table)
    return {
        "mean points": table["points"],
        **{f"on {zone}": table["zone"] == zone for zone in zones},
        **{words: ended[name] for name, words in ENDINGS.items() if name != "settled"},
    }


def _game_measures(match: Match | DicelandMatch) -> Measures:
    if isinstance(match, DicelandMatch):
        table = match.columns
        return {
            "won by player 0": table["winner"] == 0,
            "won by the first turn": table["winner"] == table["first_turn"],
            "attacks a game": table["attacks"],
        }
    samples = match.counts.samples
    return {
        "rounds a game": samples("rounds"),
        **{f"won by seat {seat}": samples("winner") == seat for seat in range(len(match.settings.seats))},
        "ties": samples("winner") < 0,
        **{f"board {number} played": played for number, played in enumerate(samples("boards").T, start=1)},
        "rerolls a game": samples("rerolls"),
        "knock-offs a game": samples("knock_offs"),
        "comebacks": samples("comeback"),
    }


def _share_random_numbers(first: Run, second: Run) -> bool:
    def alike(names: tuple[str, ...]) -> bool:
        a, b = first.columns, second.columns
        return all(name in a and name in b and np.array_equal(a[name], b[name]) for name in names)

    same_seed = first.seed is not None and first.seed == second.seed and alike(("throw",))
    return same_seed or alike(columns.LAUNCH) or alike(columns.POSE)
