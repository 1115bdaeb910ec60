"""How one batch differs from another, measure by measure, with the interval of each difference."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from dicesim import stats
from dicesim.stats import Estimate, Share

# Each measure's value in every throw or game.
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


def changes(before: Measures, after: Measures, paired: bool) -> list[Change]:
    return [
        Change(name, stats.estimate(old), stats.estimate(new), stats.difference(old, new, paired))
        for name, old in before.items()
        if (new := after.get(name)) is not None
    ]
