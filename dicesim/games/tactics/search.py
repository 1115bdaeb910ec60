"""Choosing among throws by successive halving: the better ones go on, to twice as many trials."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dicesim.games.tactics.chances import Chances
from dicesim.games.tactics.lookahead import Lookahead, Outcomes
from dicesim.throwing import Aim

# Counts, never times, bound a decision, so that every machine makes the same one. These are the share of the
# candidates that each stage keeps, and the trials that it gives each.
_STAGES = ((1, 6), (0.4, 14), (0.15, 28), (0.06, 56))
# The winner and the usual throw then have up to so many sets of so many new trials each.
_CHECKS, _CHECK_TRIALS = 4, 64
# In standard errors of the winner's gain: what is enough after the last set, and what ends the sets early.
_ENOUGH, _PLAINLY_BETTER, _PLAINLY_NO_BETTER = 1.0, 2.5, -0.5
# As a share of a win. Less is not worth a change of aim.
LEAST_GAIN = 0.002


class Finding(NamedTuple):
    """A throw that is clearly better than the usual one, and the trials of both that show it."""

    aim: Aim
    outcomes: Outcomes
    usual: Outcomes


def better_throw(lookahead: Lookahead, chances: Chances, usual: Aim, aims: Sequence[Aim]) -> Finding | None:
    entrants, sums, done = len(aims), np.zeros(len(aims)), 0
    if not entrants:
        return None
    for share, trials in _STAGES:
        kept = np.argsort(-sums, kind="stable")[: math.ceil(share * entrants)]
        aims = [aims[index] for index in kept.tolist()]
        after = chances.after(lookahead.throw(aims, range(done, done + trials)))
        if not done and np.ptp(after) < LEAST_GAIN:  # the game is decided, whatever the throw
            return None
        sums, done = sums[kept] + after.reshape(-1, trials).sum(axis=1), done + trials
    return _checked(lookahead, chances, usual, aims[int(sums.argmax())], done)


def _checked(lookahead: Lookahead, chances: Chances, usual: Aim, best: Aim, done: int) -> Finding | None:
    """The best of many was lucky, so only new trials are fair evidence for it."""
    sets: list[tuple[Outcomes, Outcomes]] = []
    gains = np.zeros(0)
    for first in range(done, done + _CHECKS * _CHECK_TRIALS, _CHECK_TRIALS):
        both = lookahead.throw([best, usual], range(first, first + _CHECK_TRIALS))
        sets.append((both.take(slice(_CHECK_TRIALS)), both.take(slice(_CHECK_TRIALS, None))))
        gains = np.append(gains, np.subtract(*np.split(chances.after(both), 2)))
        error = gains.std() / math.sqrt(len(gains))
        if not _PLAINLY_NO_BETTER * error <= gains.mean() <= _PLAINLY_BETTER * error:
            break
    if gains.mean() <= max(LEAST_GAIN, _ENOUGH * error):
        return None
    return Finding(best, *map(Outcomes.join, zip(*sets, strict=True)))
