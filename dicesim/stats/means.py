"""The interval of a mean."""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from dicesim.stats.estimates import TAIL, Estimate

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
