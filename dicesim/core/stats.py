"""Estimates with 95% confidence intervals, their differences between batches, and a test of fairness."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal, localcontext
from statistics import NormalDist
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from dicesim.core.errors import warn

# How often the truth may lie beyond each end of an interval.
_TAIL = 0.025
# The next of n samples may lie this many n-ths of their range beyond them. With it, even two samples of a
# count as skewed as a geometric one give 95% coverage.
_BEYOND_RANGE = 12
# A few hits cannot show whether hits come together in a game. So we begin as if one had had this many.
_PRIOR_HITS = 2
# Pearson's test misleads with fewer expected in a cell.
LEAST_PER_CELL = 5

# The game or the handful of each sample, counted from 0; or None if the samples are independent.
Groups = NDArray[Any] | None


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
        warn(doubt)


def share(count: int, trials: int, weight: float = 1) -> Share:
    """A proportion, with the Clopper-Pearson interval, which holds for rare events and none.

    Each trial is worth `weight` of an independent one.
    """
    from scipy.special import betaincinv

    hits, misses = weight * count, weight * (trials - count)
    low = float(betaincinv(hits, misses + 1, _TAIL)) if hits else 0.0
    high = float(betaincinv(hits + 1, misses, 1 - _TAIL)) if misses else 1.0
    return Share(count / trials if trials else 0.0, low, high, count)


def fairness(
    counts: NDArray[Any], inflation: float = 1, games: int | None = None, odds: NDArray[Any] | None = None
) -> float:
    """The chi-square p-value for `odds`, or equal ones: how often a fair die would stray at least this far.

    For dice thrown in `games`, whose variance has an `inflation`, it is Rao and Scott's F test.
    """
    from scipy.special import chdtrc, fdtrc

    expected, freedom = np.mean(counts) if odds is None else odds * np.sum(counts), len(counts) - 1
    strayed = np.sum((counts - expected) ** 2 / expected) / inflation
    if games is None:
        return float(chdtrc(freedom, strayed))
    return float(fdtrc(freedom, freedom * (games - 1), strayed / freedom))


def unevenness(counts: NDArray[Any], weight: float = 1) -> Share:
    """The least share of trials that must have another outcome for all to be equally likely.

    It is the excess of the outcomes that are too likely. Which those are is picked by the counts, so the low
    end allows for every choice at once, by Scheffé's method. Each trial is worth `weight`.
    """
    from scipy.special import chdtri

    most = 1 - 1 / len(counts)
    if not counts.any():
        return Share(most, 0.0, most, 0)
    value = float(np.abs(counts / counts.sum() - 1 / len(counts)).sum() / 2)
    count = round(value * counts.sum())
    if not weight:
        return Share(value, 0.0, most, count)
    error = 0.5 / math.sqrt(weight * counts.sum())  # the most that a share can have
    low, high = (
        value - error * math.sqrt(chdtri(len(counts) - 1, _TAIL)),
        value + error * NormalDist().inv_cdf(1 - _TAIL),
    )
    return Share(value, max(low, 0.0), min(high, most), count)


class Limits(NamedTuple):
    """What is known of a measure before it is sampled."""

    least: float
    most: float
    unseen: float  # how far from the mean an event that has not come up yet may put a sample
    step: float = 1  # between the values that it can take; 0 if it is not in whole numbers

    @classmethod
    def exactly(cls, value: int) -> Self:
        return cls(value, value, unseen=0)

    @property
    def is_fixed(self) -> bool:
        return self.least == self.most

    def less(self, other: Self) -> "Limits":
        """Those of a sample of this measure less one of the other."""
        least, most = self.least - other.most, self.most - other.least
        return Limits(least, most, max(self.unseen, other.unseen), min(self.step, other.step))


# What no game has shown yet may come several at once, as when one throw knocks off three dice.
COUNT = Limits(0, math.inf, unseen=3)


def mean(samples: NDArray[Any]) -> Estimate:
    """With Student's interval, which is for measurements that have no rare large values."""
    from scipy.special import stdtrit

    value, count = float(np.mean(samples)), len(samples)
    if count < 2:
        return Estimate(value, None, None)
    margin = float(stdtrit(count - 1, 1 - _TAIL) * np.std(samples, ddof=1) / math.sqrt(count))
    return Estimate(value, value - margin, value + margin)


def counted_mean(values: NDArray[Any], counts: NDArray[Any], limits: Limits, weight: float = 1) -> Estimate:
    """The mean of `values` that came up `counts` times, each worth `weight` of an independent sample.

    As in Gaffke's interval, each end supposes one more sample, far out on its side. That allows for skew, and
    for values too rare to have come up. For zeros and ones, the result is Clopper and Pearson's interval.
    """
    value = float(np.average(values, weights=counts))
    if counts.sum() < 2 or not weight:
        return Estimate(value, None, None)
    lowest, highest = float(values.min()), float(values.max())
    beyond = max(limits.step, (highest - lowest + limits.step) * _BEYOND_RANGE / float(weight * counts.sum()))
    below = max(limits.least, min(lowest - beyond, value - limits.unseen))
    above = min(limits.most, max(highest + beyond, value + limits.unseen))
    weights = np.append(counts * weight, 1)
    low = _weighted_mean_quantile(np.append(values.astype(float), below), weights, _TAIL)
    high = _weighted_mean_quantile(np.append(values.astype(float), above), weights, 1 - _TAIL)
    return Estimate(value, min(max(low, below), value), max(min(high, above), value))


def _weighted_mean_quantile(values: NDArray[Any], weights: NDArray[Any], level: float) -> float:
    """A quantile of the mean of `values` under random weights, drawn from Dirichlet(`weights`).

    Two values with the same mean, variance and skew stand in for them all, and the mean of two has a beta
    distribution. So nothing is drawn, and the same counts always give the same interval.
    """
    from scipy.special import betaincinv

    if values.min() == values.max():
        return float(values[0])
    total, middle = weights.sum(), np.average(values, weights=weights)
    variance, third = (np.average((values - middle) ** power, weights=weights) for power in (2, 3))
    gap = math.sqrt((third / variance) ** 2 + 4 * variance)  # between the two
    upper = (1 - third / variance / gap) / 2  # the share of the weight that the higher one has
    return float(middle + gap * (betaincinv(total * upper, total * (1 - upper), level) - upper))


def estimate(samples: NDArray[Any], limits: Limits = COUNT, groups: Groups = None) -> Estimate:
    """The share of samples that are true, or the mean of those that are numbers.

    Only its `limits` can make it exact. Samples that are all alike may be so by chance.
    """
    if limits.is_fixed:
        value = float(samples.mean())
        exact = value, value, value
        return Share(*exact, int(samples.sum())) if samples.dtype == bool else Estimate(*exact)
    weight = 1.0
    if groups is not None:
        sums = GameSums()
        sums.add(groups, [("", samples)])
        weight = sums.weight("", float(np.var(samples)) * len(samples))
    if samples.dtype == bool:
        return share(int(samples.sum()), len(samples), weight)
    return counted_mean(*np.unique(samples, return_counts=True), limits, weight)


def difference(
    before: NDArray[Any],
    after: NDArray[Any],
    paired: bool = False,
    limits: tuple[Limits, Limits] = (COUNT, COUNT),
    groups: tuple[Groups, Groups] = (None, None),
) -> Estimate:
    """The estimate of `after` less that of `before`. They are `paired` if they share random numbers."""
    if not paired:
        return separate_difference(*map(estimate, (before, after), limits, groups))
    shared = groups[1] if groups[0] is None else groups[0]
    if before.dtype == after.dtype == bool and not (limits[0].is_fixed and limits[1].is_fixed):
        return estimate(after.astype(np.int8) - before, Limits(-1, 1, unseen=2), shared)
    return estimate(np.subtract(after, before, dtype=float), limits[1].less(limits[0]), shared)


def separate_difference(old: Estimate, new: Estimate) -> Estimate:
    """Newcombe's way: the margins of the two are added in quadrature, each on the side where it counts."""
    value = new.value - old.value
    if old.low is None or old.high is None or new.low is None or new.high is None:
        return Estimate(value, None, None)
    below = math.hypot(new.value - new.low, old.high - old.value)
    above = math.hypot(new.high - new.value, old.value - old.low)
    return Estimate(value, value - below, value + above)


class GameSums:
    """How much less the dice of whole games, or of handfuls, tell than as many independent dice would.

    It has sums over games of each measure's total in a game. They are whole, so their order does not matter.
    """

    def __init__(self) -> None:
        self.games = self._dice = self._dice_squared = 0
        self._totals: Counter[Hashable] = Counter()
        self._squared: Counter[Hashable] = Counter()
        self._by_dice: Counter[Hashable] = Counter()

    def add(self, game: NDArray[Any], measures: Iterable[tuple[Hashable, NDArray[Any]]]) -> None:
        """Whole games: each die's `game` (n,), counted from 0, and each measure's value (n,) for that die."""
        dice = np.bincount(game)
        self.games += int(np.count_nonzero(dice))
        self._dice += len(game)
        self._dice_squared += int(dice @ dice)
        for name, values in measures:
            totals = np.bincount(game, values).astype(np.int64)
            self._totals[name] += int(totals.sum())
            self._squared[name] += int(totals @ totals)
            self._by_dice[name] += int(totals @ dice)

    def inflation(self, names: Iterable[Hashable], squares: float) -> float:
        """The variance of these measures, as a multiple of that of independent dice, and at least 1.

        `squares` is their sum of squared deviations, die by die. It takes two games to tell.
        """
        between = sum(map(self._squares_between, names)) * self.games / (self.games - 1)
        return max(1, (between + _PRIOR_HITS**2) / (squares + _PRIOR_HITS))

    def weight(self, name: Hashable, squares: float) -> float:
        """What one die is worth, in independent dice, by Korn and Graubard's effective sample size."""
        from scipy.special import stdtrit

        if self.games < 2:
            return 0 if self.games else 1
        for_few_games = float(NormalDist().inv_cdf(_TAIL) / stdtrit(self.games - 1, _TAIL)) ** 2
        return for_few_games / self.inflation([name], squares)

    def share(self, name: Hashable, count: int, trials: int) -> Share:
        return share(count, trials, self.weight(name, count * (trials - count) / max(trials, 1)))

    def _squares_between(self, name: Hashable) -> float:
        """The sum over games of (its total - the mean of a die * its dice)²."""
        mean = self._totals[name] / self._dice
        return self._squared[name] - 2 * mean * self._by_dice[name] + mean**2 * self._dice_squared


# --- How one batch differs from another, measure by measure, with the interval of each difference.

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
            first, second = map(estimate, (old, new), both, groups)
            is_paired = paired and len(old) == len(new) == count  # some games may not have the measure
            found.append(Change(name, first, second, difference(old, new, is_paired, both, groups)))
    return found
