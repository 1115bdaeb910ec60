"""Estimates with 95% confidence intervals, and a test of fairness."""

import math
from dataclasses import astuple, dataclass, replace
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

CONFIDENCE = 0.95
_Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)


@dataclass(frozen=True)
class Estimate:
    """A measured value and its 95% interval, whose ends are None when one sample cannot give them."""

    value: float
    low: float | None
    high: float | None

    @property
    def margin(self) -> float:
        """Half the interval's width."""
        return math.inf if self.low is None or self.high is None else (self.high - self.low) / 2

    def formatted(self, form: str = ".2f") -> str:
        """Such as 9.52 (9.10 to 9.94)."""
        ends = "" if self.low is None else f" ({self.low:{form}} to {self.high:{form}})"
        return f"{self.value:{form}}{ends}"


@dataclass(frozen=True)
class Share(Estimate):
    """A fraction of all trials, and how many that is."""

    count: int


def mean(samples: NDArray[Any], counts: NDArray[Any] | None = None) -> Estimate:
    """The mean, with Student's interval. `counts` says how often each sample came up."""
    counts = np.ones(len(samples)) if counts is None else counts
    value, count = float(np.average(samples, weights=counts)), float(counts.sum())
    if count < 2:
        return Estimate(value, None, None)
    variance = np.sum(counts * (samples - value) ** 2) / (count - 1)
    return _student(value, variance / count, count - 1)


def _student(value: float, variance: float, freedom: float) -> Estimate:
    from scipy.special import stdtrit

    margin = float(stdtrit(freedom, (1 + CONFIDENCE) / 2) * np.sqrt(variance))
    return Estimate(value, value - margin, value + margin)


def share(count: int, trials: int) -> Share:
    """A proportion, with the Clopper-Pearson interval, which stays honest for rare events and none."""
    from scipy.special import betaincinv

    tail = (1 - CONFIDENCE) / 2
    low = float(betaincinv(count, trials - count + 1, tail)) if count else 0.0
    high = float(betaincinv(count + 1, trials - count, 1 - tail)) if count < trials else 1.0
    return Share(count / trials if trials else 0.0, low, high, count)


def estimate(samples: NDArray[Any]) -> Estimate:
    """The share of samples that are true, or the mean of those that are numbers."""
    if samples.dtype == bool:
        return share(int(samples.sum()), len(samples))
    found = mean(samples)
    # A few counts can give an interval that reaches below zero, where their mean cannot be.
    return replace(found, low=max(found.low, 0.0)) if found.low is not None and samples.min() >= 0 else found


def difference(before: NDArray[Any], after: NDArray[Any], paired: bool = False) -> Estimate:
    """The estimate of `after` less that of `before`. They are `paired` if they share random numbers."""
    value = float(np.mean(after) - np.mean(before))
    if before.dtype == after.dtype == bool:
        return (_paired_shares if paired else _separate_shares)(before, after, value)
    if paired:
        return mean(after.astype(float) - before)
    if min(len(before), len(after)) < 2:
        return Estimate(value, None, None)
    # Welch's interval, which lets the two spreads differ.
    variances = np.array([np.var(each, ddof=1) / len(each) for each in (before, after)])
    squared_error = np.sum(variances**2 / (len(before) - 1, len(after) - 1))
    return _student(value, variances.sum(), variances.sum() ** 2 / squared_error if squared_error else 1)


def _paired_shares(before: NDArray[Any], after: NDArray[Any], value: float) -> Estimate:
    """Bonett and Price's interval, which does not shrink to nothing when no pair differs."""
    pairs = len(before) + 2
    gained, lost = (np.sum(after & ~before) + 1) / pairs, (np.sum(before & ~after) + 1) / pairs
    middle, margin = float(gained - lost), _Z * math.sqrt((gained + lost - (gained - lost) ** 2) / pairs)
    return Estimate(value, max(-1.0, middle - margin), min(1.0, middle + margin))


def _separate_shares(before: NDArray[Any], after: NDArray[Any], value: float) -> Estimate:
    """Newcombe's way: the margins of the two shares are added in quadrature."""
    (old, old_low, old_high), (new, new_low, new_high) = (
        astuple(estimate(each))[:3] for each in (before, after)
    )
    below, above = math.hypot(new - new_low, old_high - old), math.hypot(new_high - new, old - old_low)
    return Estimate(value, value - below, value + above)


def fairness(counts: NDArray[Any]) -> float:
    """The chi-square p-value for equal odds: how often a fair die would stray at least this far."""
    from scipy.special import chdtrc

    expected = np.mean(counts)
    return float(chdtrc(len(counts) - 1, np.sum((counts - expected) ** 2) / expected))
