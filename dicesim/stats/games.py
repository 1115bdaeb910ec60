"""How much less the dice of whole games tell than as many independent dice would."""

from collections import Counter
from collections.abc import Hashable, Iterable
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dicesim.stats.estimates import TAIL

# A few hits cannot show whether hits come together. So we begin as if one game had had this many.
_PRIOR_HITS = 2


class GameSums:
    """Sums over games of each measure's total in a game. They are whole, so their order does not matter."""

    def __init__(self) -> None:
        self.games = self._dice = self._dice_squared = 0
        self._totals: Counter[Hashable] = Counter()
        self._squared: Counter[Hashable] = Counter()
        self._by_dice: Counter[Hashable] = Counter()

    def add(self, game: NDArray[Any], measures: Iterable[tuple[Hashable, NDArray[Any]]]) -> None:
        """Whole games: each die's `game` (n,), counted from 0, and each measure's value (n,) for that die."""
        dice = np.bincount(game)
        self.games += int(np.count_nonzero(dice))
        self._dice += len(game)
        self._dice_squared += int(dice @ dice)
        for name, values in measures:
            totals = np.bincount(game, values).astype(np.int64)
            self._totals[name] += int(totals.sum())
            self._squared[name] += int(totals @ totals)
            self._by_dice[name] += int(totals @ dice)

    def inflation(self, names: Iterable[Hashable], squares: float) -> float:
        """The variance of these measures, as a multiple of that of independent dice, and at least 1.

        `squares` is their sum of squared deviations, die by die. It takes two games to tell.
        """
        between = sum(map(self._squares_between, names)) * self.games / (self.games - 1)
        return max(1, (between + _PRIOR_HITS**2) / (squares + _PRIOR_HITS))

    def weight(self, name: Hashable, squares: float) -> float:
        """What one die is worth, in independent dice, by Korn and Graubard's effective sample size."""
        from scipy.special import stdtrit

        if self.games < 2:
            return 0 if self.games else 1
        for_few_games = float(NormalDist().inv_cdf(TAIL) / stdtrit(self.games - 1, TAIL)) ** 2
        return for_few_games / self.inflation([name], squares)

    def _squares_between(self, name: Hashable) -> float:
        """The sum over games of (its total - the mean of a die * its dice)²."""
        mean = self._totals[name] / self._dice
        return self._squared[name] - 2 * mean * self._by_dice[name] + mean**2 * self._dice_squared
