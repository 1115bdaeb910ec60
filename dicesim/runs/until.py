"""When a run has thrown enough dice to know its mean points to a given margin."""

import math
import warnings

from dicesim.core.errors import DicesimWarning
from dicesim.runs.summary import ThrowCounts

# With fewer, a rare high multiplier may not have come up yet, and the interval would look too narrow.
LEAST_FOR_UNTIL = 1000


def throws_needed(counts: ThrowCounts, until: float) -> int:
    """The margin shrinks with the root of the count."""
    if counts.throws < 2:
        return LEAST_FOR_UNTIL
    return max(LEAST_FOR_UNTIL, math.ceil(counts.throws * (counts.mean_points.margin / until) ** 2))


def warn_if_short(counts: ThrowCounts, until: float) -> None:
    if (wanted := throws_needed(counts, until)) > counts.throws:
        warning = f"mean points are not yet known to within {until:g} after {counts.throws} throws."
        warnings.warn(f"{warning} That needs at least about {wanted:,}.", DicesimWarning, stacklevel=3)
