"""When a run has thrown enough dice to know its mean points to a given margin."""

import math
import warnings

from dicesim.board import Board
from dicesim.core.errors import DicesimWarning
from dicesim.runs.summary import ThrowCounts

# With fewer, a run would too often stop just because its first throws happened to be alike.
LEAST_FOR_UNTIL = 1000
# Standard errors, in the margin of a mean of very many throws.
_Z = 1.96


def throws_needed(counts: ThrowCounts, board: Board, until: float) -> int:
    """No more than have been thrown, if both ends of the interval are within `until`. Otherwise a forecast.

    The part of the margin that comes from the points' spread shrinks with the root of the count. The rest
    allows for throws that have not come up, and shrinks with the count itself.
    """
    if counts.throws < 2:
        return LEAST_FOR_UNTIL
    margin = counts.mean_points(board).margin
    spread = min(margin, _Z * math.sqrt(counts.points_squares) / counts.throws)
    root = (spread + math.sqrt(spread**2 + 4 * until * (margin - spread))) / (2 * until)
    return max(LEAST_FOR_UNTIL, math.ceil(counts.throws * root**2))


def warn_if_short(counts: ThrowCounts, board: Board, until: float, most: int) -> None:
    if (wanted := throws_needed(counts, board, until)) <= counts.throws:
        return
    warning = f"mean points are not yet known to within {until:g} after {counts.throws} throws."
    if wanted == LEAST_FOR_UNTIL:
        reason = f"It takes at least {wanted:,} to be sure."
    elif wanted > most:
        reason = f"That needs more than the limit of {most:,}. Give a wider margin."
    else:
        reason = f"That needs about {round(wanted, 2 - len(str(wanted))):,}."
    warnings.warn(f"{warning} {reason}", DicesimWarning, stacklevel=3)
