"""Estimates from the samples of any measure, and of the difference between two sets of them."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dicesim.stats.estimates import Estimate, Share
from dicesim.stats.means import COUNT, Limits, counted_mean
from dicesim.stats.shares import share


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
