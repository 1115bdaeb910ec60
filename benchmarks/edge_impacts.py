"""Single impacts on a rim, against a closed form that shares no code with either engine.

Two engines could be wrong alike, so this compares each with Newton's restitution and Coulomb's friction.
"""

import math

import numpy as np

from benchmarks.tools import row
from dicesim.core import stats
from dicesim.model.dice import d4, d6, d12, d20
from dicesim.physics import ENGINES, Physics
from tests.physics.rim_impacts import errors


def rims(scale: float) -> bool:
    """An edge of each die strikes a rim 300 times. Each impact is built backward from its moment of contact,
    so its point and normal are known exactly. Errors are shares of the true change in velocity.

    Bound: the median error and both mean errors are within 0.3%.
    """
    passed = True
    row("Die", "Engine", "Median error", "Mean error forward", "Mean error upward")
    for die in (d4(), d6(), d12(), d20()):
        for engine in ENGINES.values():
            found = 100 * errors(Physics(engine), die, math.ceil(300 * scale))
            median, means = np.median(np.linalg.norm(found, axis=1)), [*map(stats.mean, found.T[1:])]
            cells = (f"{mean.value:+.2f} ± {mean.margin:.2f}%" for mean in means)
            met = max(median, *(abs(mean.value) for mean in means)) <= 0.3
            passed &= row(f"d{die.sides}", engine, f"{median:.2f}%", *cells, met=met)
    return passed


CHECKS = [rims]
