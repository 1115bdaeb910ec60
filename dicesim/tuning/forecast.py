"""What the candidates so far suggest of the values that have not been judged.

One candidate's few games say little, but together they show how each measure moves with the params.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy.interpolate import RBFInterpolator

from dicesim.core.arrays import Floats
from dicesim.tuning.goals import Goal, is_share
from dicesim.tuning.space import Space, Values
from dicesim.tuning.study import Candidate

# A surface is taken to be smooth over about this share of the params' ranges.
_SMOOTH_OVER = 0.3
# Values are drawn round the best so far, from ever less of each range.
_DRAWN, _REACHES = 200, (1, 0.3, 0.1)
# In tolerances. Changing a param must gain this much, and as much again for each whole range that it moves.
_FOR_A_CHANGE = 0.05


class Forecast:
    """A smooth surface for each goal's measure, which passes nearest to the candidates that are surest."""

    def __init__(self, space: Space, goals: Sequence[Goal], tried: Sequence[Candidate]) -> None:
        self._space, self._tried = space, tried
        self._surfaces = {goal: surface for goal in goals if (surface := self._surface(goal))}

    def better_than(
        self, best: Candidate, random: np.random.Generator, only_tried: bool
    ) -> dict[str, float] | None:
        """The values that look best of all that may yet be judged, if they look better than those."""
        settled = [each.values for each in self._tried if each.fate != "dropped"]
        dropped = [each for each in self._tried if each.fate == "dropped"]
        found = [each.values for each in dropped]
        costs = self._costs(found, best)
        for reach in () if only_tried else _REACHES:
            centre = found[int(np.argmin(costs))] if found else best.values
            drawn = [each for each in self._drawn(centre, reach, random) if each not in settled]
            found, costs = found + drawn, costs + self._costs(drawn, best)
        if found and min(costs) < self._costs([best.values], best)[0]:
            return found[int(np.argmin(costs))]
        # No smooth surface shows a narrow dip, but a candidate's own games may.
        leader = min([best, *dropped], key=lambda each: each.cost or 0)
        return leader.values if leader.games < best.games else None

    def _drawn(self, centre: Values, reach: float, random: np.random.Generator) -> list[dict[str, float]]:
        """Some params of each keep the value that they have at the `centre`, or had at the start."""
        columns = {}
        for name, each in self._space.tunables.items():
            steps = each.index(centre[name]) + random.normal(0, max(reach * each.count / 2, 0.7), _DRAWN)
            moved = [each.value(int(step)) for step in steps.round().clip(0, each.count - 1)]
            kinds = random.choice(3, _DRAWN, p=[0.6, 0.3, 0.1])
            columns[name] = np.choose(kinds, [moved, centre[name], each.start]).tolist()
        rows = dict.fromkeys(zip(*columns.values(), strict=True))
        return [dict(zip(columns, row, strict=True)) for row in rows]

    def _costs(self, values: Sequence[Values], judged: Candidate) -> list[float]:
        """At the worse end of intervals as wide as a `judged` candidate's, which favours the middle."""
        squares, start = np.zeros(len(values)), self._space.start
        for goal, surface in self._surfaces.items() if values else ():
            low, high = goal.bounds
            margin, share = min(judged.margins.get(goal.measure, 0), (high - low) / 2), is_share(goal.measure)
            ends = np.add.outer(surface(self._places(values)), (-margin, margin))
            ends = ends.clip(0, 1) if share else ends
            squares += [max(goal.miss(end, share) for end in pair) ** 2 for pair in ends.tolist()]
        changes = [
            sum(each[name] != start[name] for name in start) + self._space.distance(each) for each in values
        ]
        return list(np.sqrt(squares) + _FOR_A_CHANGE * np.array(changes))

    def _surface(self, goal: Goal) -> Callable[[Floats], Floats] | None:
        if not (known := [each for each in self._tried if goal.measure in each.margins]):
            return None
        found, margins = np.array([(it.measured[goal.measure], it.margins[goal.measure]) for it in known]).T
        least = goal.tolerance(goal.low) / 4  # no aim is quite the best, so even many throws leave this doubt
        noise = ((margins / 2) ** 2 + least**2) / (found.var() + least**2)
        places = self._places([each.values for each in known])
        surface: Callable[[Floats], Floats] = RBFInterpolator(
            places, found, smoothing=noise, kernel="multiquadric", epsilon=1 / _SMOOTH_OVER, degree=0
        )
        return surface

    def _places(self, values: Sequence[Values]) -> Floats:
        """In a cube whose diagonal is 1."""
        tunables = self._space.tunables
        places = [[it.index(each[name]) / (it.count - 1) for name, it in tunables.items()] for each in values]
        return np.array(np.divide(places, math.sqrt(len(tunables))))
