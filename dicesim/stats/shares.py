"""The interval of a share, and the test that several shares are equal."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dicesim.stats.estimates import TAIL, Share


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
