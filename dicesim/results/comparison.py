"""Two runs, or two matches of one game, side by side."""

from dataclasses import dataclass

from dicesim.batch.comparison import Change, changes
from dicesim.batch.result import BatchResult
from dicesim.core.errors import InputError
from dicesim.core.files import PathLike
from dicesim.results.loading import as_result


@dataclass(frozen=True)
class Comparison:
    paired: bool  # the two used the same random numbers, row by row, which narrows the intervals
    changes: list[Change]


def compare(first: BatchResult | PathLike, second: BatchResult | PathLike) -> Comparison:
    """How the second differs from the first, by every measure that both have."""
    first, second = as_result(first), as_result(second)
    if type(first) is not type(second):
        raise InputError("these two cannot be compared. Give two runs, or two matches of one game.")
    paired = first.shares_random_numbers(second)
    return Comparison(paired, changes(first.measures(second), second.measures(first), paired))
