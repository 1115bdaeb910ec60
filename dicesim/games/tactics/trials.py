"""Trial throws on the compiled engine: among the dice on the table, and in practice on an empty board."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from dicesim.board import Board
from dicesim.core import defaults
from dicesim.core.arrays import Bools, Floats, Ints, Rows
from dicesim.core.seeds import Stream, generator
from dicesim.physics import FAST, DieStates, Physics
from dicesim.scoring.scores import RestingDie, points_for, rests_of, score_rests
from dicesim.throwing import Aim, Aims, Hand, launch_each
from dicesim.throwing.launches import usual_start

PHYSICS = Physics(defaults.ENGINE, FAST)
# Simulated seconds. A die that still moves after this long is spinning or rocking where it will stay.
_LONGEST = 3.0


@dataclass(frozen=True, eq=False)
class Outcomes(Rows):
    """Trial throws. The last of each one's k dice is the one thrown. A foul has no multiplier or bonus."""

    value: Ints  # (n, k), of the face
    multiplier: Ints  # (n, k)
    bonus: Ints  # (n, k)
    zone: NDArray[np.object_]  # (n,) of the thrown die; empty if it missed
    position: Floats  # (n, 2) of the thrown die

    @property
    def points(self) -> Ints:
        return points_for(self.value, self.multiplier, False, self.bonus)

    @property
    def missed(self) -> Bools:
        missed: Bools = self.zone == ""
        return missed


class Lookahead:
    """One hand's throws at one table. Trials with the same number have the same errors, whatever the aim."""

    def __init__(self, board: Board, hand: Hand, lying: Sequence[RestingDie], fouls: bool, seed: int) -> None:
        self._board, self._hand, self._fouls, self._seed = board, hand, fouls, seed
        self._lying = DieStates.lying(rests_of(lying))
        counted = [die._replace(multiplier=0, bonus=0) if fouls and die.foul else die for die in lying]
        scores = np.array([*((die.value, die.multiplier, die.bonus) for die in counted), (0, 0, 0)])
        value, multiplier, bonus = scores.T[:, None]
        # As if the thrown die had missed, and touched nothing.
        self.untouched = Outcomes(value, multiplier, bonus, np.array([""], dtype=object), np.zeros((1, 2)))

    def throw(self, aims: Sequence[Aim], trials: range) -> Outcomes:
        """All the trials of the first aim, then those of the next."""
        count, lying = len(aims) * len(trials), len(self._lying)
        each = Aims.of(self._board, aims).take(np.repeat(np.arange(len(aims)), len(trials)))
        launches = launch_each(self._board, each, self._hand, self._seed, list(trials) * len(aims))
        rows = np.column_stack([np.tile(np.arange(lying), (count, 1)), lying + np.arange(count)])
        dice = DieStates.join([self._lying, DieStates.thrown(launches)]).take(rows.ravel())
        rests = PHYSICS.world(self._board).simulate(dice, np.full(count, lying + 1), at_most=_LONGEST).rests

        # Most dice have not moved, and need not be scored again.
        changed = np.flatnonzero(dice.is_thrown | (dice.position != rests.position).any(axis=1))
        scores = score_rests(self._board, rests.take(changed))
        counts = ~(rests.foul[changed] & self._fouls)
        after = self.untouched.take(np.zeros(count, dtype=int))
        after.value.put(changed, scores.value)
        after.multiplier.put(changed, scores.multiplier * counts)
        after.bonus.put(changed, scores.bonus * counts)
        after.zone[:] = scores.zone[dice.is_thrown[changed]]
        after.position[:] = rests.position[dice.is_thrown, :2]
        return after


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
