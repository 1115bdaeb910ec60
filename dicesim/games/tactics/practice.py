"""What a hand's usual throw does on an empty board. It is worked out once, and is the same in every game."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from dicesim.board import Board
from dicesim.core.arrays import Floats, Ints
from dicesim.core.seeds import Stream, generator
from dicesim.games.tactics.lookahead import Lookahead
from dicesim.throwing import Aim, Hand
from dicesim.throwing.launches import usual_start

_THROWS = 1000


@dataclass(frozen=True, eq=False)
class Practice:
    aim: Aim
    values: Ints  # of the faces that came up, sorted
    hits: Ints  # the points of the throws that stopped on a zone
    miss_rate: float
    distance: float  # that a typical throw goes

    def points(self, throws: int, count: int) -> Ints:
        """`count` evenly spaced quantiles of what a die scores, if it has so many `throws` to find a zone."""
        missing = self.miss_rate**throws
        points = np.append(self.hits, 0)
        odds = np.append(np.full(len(self.hits), (1 - missing) / max(len(self.hits), 1)), missing)
        order = np.argsort(points, kind="stable")
        quantiles: Ints = points[order][np.searchsorted(np.cumsum(odds[order]), _levels(count))]
        return quantiles

    def faces(self, count: int) -> Ints:
        """`count` evenly spaced quantiles of the value of the die's face."""
        quantiles: Ints = self.values[(_levels(count) * len(self.values)).astype(int)]
        return quantiles


@lru_cache(maxsize=64)
def practise(board: Board, hand: Hand, aim: Aim, fouls: bool) -> Practice:
    outcomes = Lookahead(board, hand, (), fouls, trial_seed(0, 0)).throw([aim], range(_THROWS))
    hit, start = ~outcomes.missed, aim.start or usual_start(board, aim.style)
    values = outcomes.value[hit, 0] if hit.sum() >= _THROWS / 10 else np.array(board.die.values)
    distance = float(np.median(np.linalg.norm(outcomes.position - start, axis=1)))
    return Practice(aim, np.sort(values), outcomes.points[hit, 0], float(1 - hit.mean()), distance)


def trial_seed(seed: int, decision: int) -> int:
    """A seed for trial throws, which tells nothing of the throws that `seed` itself gives."""
    return int(generator(seed, Stream.TACTICS, decision).integers(2**63))


def _levels(count: int) -> Floats:
    return (np.arange(count) + 0.5) / count
