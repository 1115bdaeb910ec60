"""Estimates with 95% confidence intervals, and a test of fairness."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Estimate:
    """A measured value and its 95% interval, whose ends are None when one sample cannot give them."""

    value: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Share(Estimate):
    """A fraction of all trials, and how many that is."""

    count: int


def mean(samples: NDArray[Any]) -> Estimate:
    """The mean, with Student's interval."""
    from scipy.special import stdtrit

    value, count = float(np.mean(samples)), len(samples)
    if count < 2:
        return Estimate(value, None, None)
    margin = float(stdtrit(count - 1, (1 + CONFIDENCE) / 2) * np.std(samples, ddof=1) / np.sqrt(count))
    return Estimate(value, value - margin, value + margin)


def share(count: int, trials: int) -> Share:
    """A proportion, with the Clopper-Pearson interval, which stays honest for rare events and none."""
    from scipy.special import betaincinv

    tail = (1 - CONFIDENCE) / 2
    low = float(betaincinv(count, trials - count + 1, tail)) if count else 0.0
    high = float(betaincinv(count + 1, trials - count, 1 - tail)) if count < trials else 1.0
    return Share(count / trials if trials else 0.0, low, high, count)


def fairness(counts: NDArray[Any]) -> float:
    """The chi-square p-value for equal odds: how often a fair die would stray at least this far."""
    from scipy.special import chdtrc

    expected = np.mean(counts)
    return float(chdtrc(len(counts) - 1, np.sum((counts - expected) ** 2) / expected))
