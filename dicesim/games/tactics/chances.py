"""The thrower's chance of winning the game, once a throw has come to rest.

The rest of the round is sampled from what each hand usually scores. Later rounds are a smooth function of
the totals, which is the flatter the more throws there are to come.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from dicesim.board import Board
from dicesim.core.arrays import Floats, Ints
from dicesim.games.tactics.trials import Outcomes, Practice
from dicesim.scoring.scores import RestingDie
from dicesim.throwing import Aim, Hand


class Position(NamedTuple):
    rules: Any  # with an attribute for each rule
    board: Board
    seat: int  # that is to throw
    totals: Sequence[int]
    order: Sequence[int]
    round: int
    extra_round: bool
    dice_done: int  # in this round, by all the players
    rerolls_taken: int  # with the die that is to be thrown
    dice: Sequence[tuple[int, RestingDie]]  # on the table, each with its owner
    hands: Mapping[int, tuple[Hand, Aim]]  # of each seat in the order, with its usual aim

    def is_last_round(self, totals: Sequence[int]) -> bool:
        """Whether the game ends, but for a tie, if this round leaves these totals."""
        target = self.rules.target
        return self.extra_round or self.round == self.rules.rounds or bool(target and max(totals) >= target)


_SAMPLES = 240
# A softmax of totals, over their standard deviation and times this, is close to the chances of normal ones.
_SHARPNESS = 1.25
# Each throw that is still to come may disturb the dice. It adds this share of a throw's variance.
_DISTURBANCE = 0.05
# With no throw to come, a lead of one point is a certain win.
_LEAST_VARIANCE = 1e-4
# The target may be out of anyone's reach.
_MOST_ROUNDS = 30


class Chances:
    """`owners` are the seats of the dice on the table, and `practice` is that of each seat in the round."""

    def __init__(
        self,
        game: Position,
        owners: Ints,
        practice: Mapping[int, Practice],
        random: np.random.Generator,
    ) -> None:
        rules, order, own = game.rules, game.order, practice[game.seat]
        self._game, self._place = game, order.index(game.seat)
        self._owned = np.equal.outer(owners, order).astype(np.int64)
        dice = np.array([practice[seat].points(rules.rerolls + 1, _SAMPLES) for seat in order])
        self._means, self._variance = dice.mean(axis=1), float(dice.var(axis=1).mean())

        to_come = range(game.dice_done + 1, rules.dice * len(order))
        self._totals = np.repeat([[game.totals[seat]] for seat in order], _SAMPLES, axis=1)
        for number in to_come:
            self._totals[number % len(order)] += random.permutation(dice[number % len(order)])
        self._blur = _LEAST_VARIANCE + _DISTURBANCE * len(to_come) * self._variance
        # Which face the thrown die shows is luck, so all are counted in every trial.
        self._faces = own.faces(_SAMPLES)
        rerolls = rules.rerolls - game.rerolls_taken
        self._usual = own.points(rerolls + 1, _SAMPLES)
        self._reroll = own.points(rerolls, _SAMPLES) if rerolls else None

    def after(self, outcomes: Outcomes) -> Floats:
        """(n,). A die that missed is thrown again if that is allowed, and helps."""
        by_seat = outcomes.points[:, :-1] @ self._owned
        thrown = np.column_stack([outcomes.multiplier[:, -1], outcomes.bonus[:, -1], outcomes.missed])
        distinct, rows = _distinct(np.hstack([by_seat, thrown]))
        points, (multiplier, bonus, missed) = distinct[:, :-3], distinct[:, -3:].T
        chances = self._given(points, multiplier[:, None] * self._faces + bonus[:, None])
        if self._reroll is not None and len(again := np.flatnonzero(missed)):
            chances[again] = np.maximum(chances[again], self._given(points[again], self._reroll))
        return chances[rows]

    def with_usual_throw(self, points: Ints) -> Floats:
        """(n,), if the dice on the table score `points` (n, dice), and the thrown die as usual."""
        return self._given(points @ self._owned, self._usual)

    def without_throwing(self, points: Ints) -> Floats:
        """(n,), if the dice on the table score `points` (n, dice), and no other is thrown this turn."""
        return self._given(points @ self._owned, np.zeros(1, dtype=np.int64))

    def _given(self, points: Ints, thrown: Ints) -> Floats:
        """(n,), from each seat's `points` (n, seats) on the table, and samples of the `thrown` die's."""
        totals = (points.T[:, :, None] + self._totals[:, None]).astype(np.float32)
        totals[self._place] += thrown
        throws = self._game.rules.dice * self._rounds_left(totals)
        totals += throws * self._means[:, None, None]
        totals -= totals.max(axis=0)
        totals *= _SHARPNESS / np.sqrt(self._blur + throws * self._variance)
        odds = np.exp(np.maximum(totals, -60))
        chances: Floats = (odds[self._place] / odds.sum(axis=0)).mean(axis=1, dtype=np.float64)
        return chances

    def _rounds_left(self, totals: Floats) -> Floats | int:
        """After a round that ends with these `totals` (seats, n, samples)."""
        game, rules = self._game, self._game.rules
        if game.extra_round:
            return 0
        if rules.target is None:
            return (rules.rounds or 0) - game.round
        pace = np.maximum(rules.dice * self._means, 1e-3).astype(np.float32)
        needed = ((rules.target - totals) / pace[:, None, None]).min(axis=0)
        # The last round overshoots the target, by half a round on average.
        rounds: Floats = np.where(needed <= 0, 0, np.clip(needed + 0.5, 1, _MOST_ROUNDS))
        return rounds


def _distinct(rows: Ints) -> tuple[Ints, Ints]:
    """The distinct rows, and which of them each row is. It is several times as fast as `np.unique`."""
    order = np.lexsort(rows.T)
    is_new = np.append(True, np.diff(rows[order], axis=0).any(axis=1))
    which = np.empty(len(rows), dtype=np.int64)
    which[order] = np.cumsum(is_new) - 1
    return rows[order[is_new]], which
