"""The intervals of shares, of means and of differences, and the test that several shares are equal."""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from dicesim.stats.estimates import TAIL, Estimate, Share


def share(count: int, trials: int, weight: float = 1) -> Share:
    """A proportion, with the Clopper-Pearson interval, which holds for rare events and none.

    Each trial is worth `weight` of an independent one.
    """
    from scipy.special import betaincinv

    hits, misses = weight * count, weight * (trials - count)
    low = float(betaincinv(hits, misses + 1, TAIL)) if hits else 0.0
    high = float(betaincinv(hits + 1, misses, 1 - TAIL)) if misses else 1.0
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


# The next of n samples may lie this many n-ths of their range beyond them. With it, even two samples of a
# count as skewed as a geometric one give 95% coverage.
_BEYOND_RANGE = 12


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
    margin = float(stdtrit(count - 1, 1 - TAIL) * np.std(samples, ddof=1) / math.sqrt(count))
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
    low = _weighted_mean_quantile(np.append(values.astype(float), below), weights, TAIL)
    high = _weighted_mean_quantile(np.append(values.astype(float), above), weights, 1 - TAIL)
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


def estimate(samples: NDArray[Any], limits: Limits = COUNT) -> Estimate:
    """The share of samples that are true, or the mean of those that are numbers.

    Only its `limits` can make it exact. Samples that are all alike may be so by chance.
    """
    if limits.is_fixed:
        value = float(samples.mean())
        exact = value, value, value
        return Share(*exact, int(samples.sum())) if samples.dtype == bool else Estimate(*exact)
    if samples.dtype == bool:
        return share(int(samples.sum()), len(samples))
    return counted_mean(*np.unique(samples, return_counts=True), limits)


def difference(
    before: NDArray[Any],
    after: NDArray[Any],
    paired: bool = False,
    limits: tuple[Limits, Limits] = (COUNT, COUNT),
) -> Estimate:
    """The estimate of `after` less that of `before`. They are `paired` if they share random numbers."""
    if not paired:
        return _separate_difference(estimate(before, limits[0]), estimate(after, limits[1]))
    if before.dtype == after.dtype == bool and not (limits[0].is_fixed and limits[1].is_fixed):
        return estimate(after.astype(np.int8) - before, Limits(-1, 1, unseen=2))
    return estimate(np.subtract(after, before, dtype=float), limits[1].less(limits[0]))


def _separate_difference(old: Estimate, new: Estimate) -> Estimate:
    """Newcombe's way: the margins of the two are added in quadrature, each on the side where it counts."""
    value = new.value - old.value
    if old.low is None or old.high is None or new.low is None or new.high is None:
        return Estimate(value, None, None)
    below = math.hypot(new.value - new.low, old.high - old.value)
    above = math.hypot(new.high - new.value, old.value - old.low)
    return Estimate(value, value - below, value + above)
