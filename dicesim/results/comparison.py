"""Opening a run or a match, whichever it is, and setting two side by side."""

import os
from dataclasses import dataclass

from dicesim.batch.comparison import THROWS_A_GAME, Change, changes
from dicesim.batch.result import BatchResult, Keep, is_match, table_kind
from dicesim.core.errors import InputError
from dicesim.core.files import PathLike
from dicesim.host.match import load_match
from dicesim.runs.run import Run
from dicesim.stats import warn_of


def as_result(given: BatchResult | PathLike, keep: Keep = "charts") -> BatchResult:
    if isinstance(given, BatchResult):
        return given
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"this {type(given).__name__} is not a run or a match. Give one, or its file.")
    if os.fspath(given).lower().endswith(".json"):
        fix = "Give its .csv or .parquet file, or replay a saved game with `watch`."
        raise InputError(f"{given}: is not a run or a match. {fix}")
    result: BatchResult = load_match(given) if is_match(table_kind(given)) else Run.load(given, keep)
    return result


_OTHER_PHYSICS = (
    "dicesim {} made the first and {} the second, so a change may be that of their physics."
    " Make both again with one version."
)
_TIMED_DIFFERENTLY = (
    "the two matches allow different times for a throw, so their minutes are left out."
    " `dicesim report --seconds-per-throw S` times both alike."
)


@dataclass(frozen=True)
class Comparison:
    paired: bool  # the two used the same random numbers, row by row, which narrows the intervals
    changes: list[Change]
    warnings: list[str]  # about the intervals


def compare(first: BatchResult | PathLike, second: BatchResult | PathLike) -> Comparison:
    """How the second differs from the first, by every measure that both have."""
    comparison = compared(as_result(first), as_result(second))
    warn_of(comparison.warnings)
    return comparison


def compared(first: BatchResult, second: BatchResult) -> Comparison:
    """Its warnings are left for the caller to give."""
    if type(first) is not type(second):
        raise InputError("these two cannot be compared. Give two runs, or two matches of one game.")
    if not first.shares_random_numbers(second):
        first, second = first.sorted_by_number(), second.sorted_by_number()
    paired, limits = first.shares_random_numbers(second), (first.measure_limits(), second.measure_limits())
    groups = first.related_samples(), second.related_samples()
    found = changes(first.measures(second), second.measures(first), paired, limits, groups)
    doubts = list(dict.fromkeys(_warnings(first) + _warnings(second)))
    if (releases := (first.settings.dicesim, second.settings.dicesim))[0] != releases[1]:
        doubts.append(_OTHER_PHYSICS.format(*releases))
    if first.seconds_per_throw != second.seconds_per_throw:
        doubts.append(_TIMED_DIFFERENTLY)
    elif first.seconds_per_throw:
        found += [
            _in_minutes(each, first.seconds_per_throw) for each in found if each.measure == THROWS_A_GAME
        ]
    return Comparison(paired, found, doubts)


def _in_minutes(throws: Change, seconds_per_throw: float) -> Change:
    minutes = (
        each.times(seconds_per_throw / 60) for each in (throws.first, throws.second, throws.difference)
    )
    return Change(f"minutes, at {seconds_per_throw:g} s a throw", *minutes)


def _warnings(result: BatchResult) -> list[str]:
    """A match needs none, as it is compared game by game, and not by points."""
    return result.counts.warnings(result.board) if isinstance(result, Run) else []
