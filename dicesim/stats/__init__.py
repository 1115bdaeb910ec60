"""Estimates with 95% confidence intervals, and a test of fairness. docs/intervals.md gives the methods."""

from dicesim.stats.differences import difference, estimate
from dicesim.stats.estimates import Estimate, Share, warn_of
from dicesim.stats.games import GameSums
from dicesim.stats.means import COUNT, Limits, counted_mean, mean
from dicesim.stats.shares import fairness, share

__all__ = [
    "COUNT",
    "Estimate",
    "GameSums",
    "Limits",
    "Share",
    "counted_mean",
    "difference",
    "estimate",
    "fairness",
    "mean",
    "share",
    "warn_of",
]
