"""How one batch differs from another, measure by measure, with the interval of each difference."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from dicesim import stats
from dicesim.stats import COUNT, Estimate, Groups, Limits, Share

# Each measure's value in every throw or game.
Measures = Mapping[str, NDArray[Any]]
# Those of each measure that is neither a share nor a count.
MeasureLimits = Mapping[str, Limits]
# The measure from which the minutes of timed games are worked out.
THROWS_A_GAME = "throws a game"


def form_of(estimate: Estimate) -> str:
    """How the numbers of its measure are best written."""
    return ".1%" if isinstance(estimate, Share) else ".2f"


@dataclass(frozen=True)
class Change:
    measure: str
    first: Estimate
    second: Estimate
    difference: Estimate  # the second less the first

    @property
    def form(self) -> str:
        return form_of(self.first)

    @property
    def is_clear(self) -> bool:
        """Whether the interval leaves out zero."""
        return (self.difference.low or 0) > 0 or (self.difference.high or 0) < 0


def changes(
    before: Measures,
    after: Measures,
    paired: bool,
    limits: tuple[MeasureLimits, MeasureLimits] = ({}, {}),
    groups: tuple[Groups, Groups] = (None, None),
) -> list[Change]:
    found, count = [], max(map(len, before.values()), default=0)
    for name, old in before.items():
        if (new := after.get(name)) is not None and len(old) and len(new):
            both = limits[0].get(name, COUNT), limits[1].get(name, COUNT)
            first, second = map(stats.estimate, (old, new), both, groups)
            is_paired = paired and len(old) == len(new) == count  # some games may not have the measure
            found.append(Change(name, first, second, stats.difference(old, new, is_paired, both, groups)))
    return found
