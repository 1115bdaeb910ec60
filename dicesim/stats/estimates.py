"""A measured value with its 95% confidence interval, and how the two are written."""

import math
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal, localcontext

from dicesim.core.errors import DicesimWarning

# How often the truth may lie beyond each end of an interval.
TAIL = 0.025


@dataclass(frozen=True)
class Estimate:
    """A measured value and its 95% interval, whose ends are None when one sample cannot give them."""

    value: float
    low: float | None
    high: float | None

    @property
    def margin(self) -> float:
        """How far the interval reaches on its longer side, so that the value ± this holds all of it."""
        if self.low is None or self.high is None:
            return math.inf
        return max(self.value - self.low, self.high - self.value)

    def times(self, factor: float) -> "Estimate":
        """`factor` is above 0."""
        return Estimate(self.value * factor, self.low and self.low * factor, self.high and self.high * factor)

    def ends(self, form: str = ".2f") -> str:
        """Such as 9.10 to 9.94. They are rounded outward, or a narrow interval would print as a point."""
        if self.low is None or self.high is None:
            return ""
        if self.low == self.high:
            return "exact"
        return f"{_rounded(self.low, form, ROUND_FLOOR)} to {_rounded(self.high, form, ROUND_CEILING)}"

    def formatted(self, form: str = ".2f") -> str:
        """Such as 9.52 (9.10 to 9.94)."""
        return f"{self.value:{form}}" + (f" ({ends})" if (ends := self.ends(form)) else "")

    def with_margin(self, form: str = ".2f") -> str:
        """Such as 9.52 ±0.43, for where there is no room for both ends."""
        return f"{self.value:{form}} ±{_rounded(self.margin, form, ROUND_CEILING)}"


@dataclass(frozen=True)
class Share(Estimate):
    """A fraction of all trials, and how many that is."""

    count: int


def _rounded(number: float, form: str, rounding: str) -> str:
    with localcontext(rounding=rounding):
        return format(Decimal(f"{number:.12g}"), form)  # 0.1 + 0.2 is not to be rounded up to 0.31


def warn_of(doubts: Iterable[str]) -> None:
    """Give a result's `warnings` to whoever asked for the result."""
    for doubt in doubts:
        warnings.warn(doubt, DicesimWarning, stacklevel=3)
