"""Choosing among throws whose worth is in doubt, with trials only where they could change the choice."""

import math
from collections.abc import Callable, Sequence
from statistics import NormalDist

from dicesim.host.looking.plans import Plan

_NORMAL = NormalDist()
# A guess at how far trials vary counts for so many of them.
_PRIOR_TRIALS = 4
_TINY = 1e-12


def raced(
    plans: Sequence[Plan], try_each: Callable[[list[Plan]], None], entrants: Sequence[int], least: float
) -> Plan:
    """The best. In each heat so many `entrants` are tried, unless knowing more would gain under `least`."""
    for most in entrants:
        beliefs = list(map(belief, plans))
        best = max(range(len(plans)), key=lambda index: beliefs[index][0])
        gains = [_gain_of_knowing(beliefs[best], each) * (each is not beliefs[best]) for each in beliefs]
        rivals = sorted(
            (index for index, gain in enumerate(gains) if gain > least), key=lambda at: -gains[at]
        )
        if not rivals:
            break
        chosen = [best, *rivals[: most - 1]]
        # One that is nearly known already would learn nothing from them.
        widest = max(beliefs[index][1] for index in chosen)
        try_each([plans[index] for index in chosen if beliefs[index][1] >= widest / 5])
    return max(plans, key=lambda plan: belief(plan)[0])


def belief(plan: Plan) -> tuple[float, float]:
    """Its guess and the doubt of that, in the light of its trials."""
    if not (count := len(plan.tried)):
        return plan.guess, plan.doubt
    mean = sum(plan.tried) / count
    squares = sum((each - mean) ** 2 for each in plan.tried)
    noise = (squares + _PRIOR_TRIALS * (plan.variance + plan.doubt)) / (count - 1 + _PRIOR_TRIALS) / count
    weight = plan.doubt / (plan.doubt + noise + _TINY)
    return plan.guess + weight * (mean - plan.guess), (1 - weight) * plan.doubt


def _gain_of_knowing(leader: tuple[float, float], rival: tuple[float, float]) -> float:
    """By how much the rival is expected to be better, counting 0 where it is not."""
    spread = math.sqrt(leader[1] + rival[1] + _TINY)
    gap = (leader[0] - rival[0]) / spread
    return spread * (_NORMAL.pdf(gap) - gap * _NORMAL.cdf(-gap))
