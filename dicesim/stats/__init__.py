"""Estimates with 95% confidence intervals, and a test of fairness. docs/intervals.md gives the methods."""

from dicesim.stats.estimates import Estimate, Share, warn_of
from dicesim.stats.games import GameSums
from dicesim.stats.intervals import COUNT, Limits, counted_mean, difference, estimate, fairness, mean, share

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
