"""A player's chance of winning as the scores stand, learnt from a few games that are only imagined.

They show how far a lead can still move, whether high or low scores win, and whether the players are rivals.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dicesim.core.arrays import Floats
from dicesim.host.looking.forks import Fork, Future, Horizon
from dicesim.host.rules import Rules
from dicesim.host.setup import Setup

_GAMES, _MOST_THROWS = 32, 200
_SHORT_GAME = 30  # throws
# The score counts too, so that a bot still plays on sensibly when its game is won or lost.
_FOR_THE_SCORE, _FOR_THE_SCORE_TOGETHER = 0.1, 0.5
# Real games swing further than these, in which no die is knocked and nobody presses their luck well.
_WILDER = 1.4
# If no score was seen to change, each throw is taken to move a lead by about this much.
_USUAL_SWING = 0.5


class _Seen(NamedTuple):
    """A game at one turn, or at the end of a round."""

    seat: int | None
    rounds_done: int
    throws: int  # in this round
    imagined: int  # in the whole game
    scores: tuple[float, ...]


_Game = tuple[Fork, list[_Seen]]


class Chances:
    def __init__(self, setup: Setup, future_of: Callable[[int, int], Future]) -> None:
        """`future_of` gives one of so many futures."""
        games = [_imagined(setup, future_of(number, _GAMES)) for number in range(_GAMES)]
        ends = [(game.scores, game.winners) for game, _ in games if game.scores and game.winners is not None]
        self._is_contest = len(setup.seats) > 1 and not _are_partners(games, len(setup.seats))
        won = [(score, seat in winners) for scores, winners in ends for seat, score in enumerate(scores)]
        self._sign = 1
        if len({has_won for _, has_won in won}) == 2:
            means = [np.mean([score for score, has_won in won if has_won == each]) for each in (True, False)]
            self._sign = -1 if means[0] < means[1] else 1
        self.horizon = _horizon(setup, games, self._sign)

        rows = [
            (1, rounds, throws, max(scores), game.imagined - made, self._gap(game.scores) - self._gap(scores))
            for game, seen in games
            if game.scores
            for _, rounds, throws, made, scores in seen
        ]
        table = np.array(rows or [(1, 0, 0, 0, 1, 0)], dtype=float)
        known, to_come, moves = table[:, :4], table[:, 4], table[:, 5]
        # Rounded, as the last bits differ between machines.
        self._fit: list[float] = np.linalg.lstsq(known, to_come, rcond=1e-8)[0].round(5).tolist()
        self._swing = _WILDER * math.sqrt((moves**2).sum() / max(to_come.sum(), 1)) or _USUAL_SWING
        self._whole = self._swing * math.sqrt(max(to_come.max(), 1))
        # What each has yet to score, by whose turn it is, since those who have had theirs only seem to lead.
        gains = defaultdict[int | None, list[Floats]](list)
        for game, seen in games:
            for turn in seen if game.scores and self._is_contest else ():
                gains[turn.seat].append(np.subtract(game.scores, turn.scores))
        self._owed = {seat: np.mean(each, axis=0).round(5).tolist() for seat, each in gains.items()}
        self._par = float(known[:, 3].mean())

    def _gap(self, scores: Sequence[float]) -> float:
        return scores[0] - scores[1] if self._is_contest else scores[0]

    def to_come(self, fork: Fork) -> float:
        """About how many throws the game has left."""
        if fork.winners is not None:
            return 0
        base, by_round, by_throw, by_score = self._fit
        return max(
            base + by_round * fork.rounds_done + by_throw * fork.throws + by_score * max(fork.scores), 0
        )

    def of(self, fork: Fork, seat: int) -> float:
        """From 0 to 1."""
        scores = fork.scores
        if fork.winners is None and (owed := self._owed.get(fork.acting)):
            scores = [score + more for score, more in zip(scores, owed, strict=True)]
        spread = self._swing * math.sqrt(self.to_come(fork) + 0.5) if self._is_contest else self._whole
        lead = self._lead(scores, seat, spread)
        if (winners := fork.winners) is None:
            chance = _squashed(lead / spread)
        else:
            chance = (seat in winners) / (len(winners) if winners and self._is_contest else 1)
        weight = _FOR_THE_SCORE if self._is_contest else _FOR_THE_SCORE_TOGETHER
        return chance + weight * (_squashed(lead / self._whole) - chance)

    def _lead(self, scores: Sequence[float], seat: int, spread: float) -> float:
        """Over the best rival, and a little less for each other who is near."""
        own = self._sign * scores[seat]
        if not self._is_contest:
            return own - self._sign * self._par
        if len(scores) == 2:
            return own - self._sign * scores[1 - seat]
        rivals = [self._sign * score for other, score in enumerate(scores) if other != seat]
        best, blur = max(rivals), spread / 2
        return own - best - blur * math.log(sum(math.exp((score - best) / blur) for score in rivals))


def _squashed(lead: float) -> float:
    """Near the normal curve, for a lead in standard deviations. Its tails are longer, and never flat."""
    return 0.5 + 0.5 * lead / math.sqrt(1.25 + lead * lead)


def _imagined(setup: Setup, future: Future) -> _Game:
    seen: list[_Seen] = []

    def watch(game: Fork) -> None:
        with suppress(Exception):
            seen.append(_Seen(game.acting, game.rounds_done, game.throws, game.imagined, tuple(game.look())))

    return Fork(setup, future, _MOST_THROWS, watch=watch), seen


def _horizon(setup: Setup, games: Sequence[_Game], sign: int) -> Horizon:
    """The nearest at which the scores show what a move was worth."""
    if setup.code.rules.scores is not Rules.scores:
        return "turn"
    ends = [(sign * np.array(game.scores), game.winners) for game, _ in games if game.scores]
    # As when a total that is too high is a bust.
    misleads = any(winners and scores[list(winners)].max() < scores.max() for scores, winners in ends)
    if misleads or not np.any([scores != ends[0][0] for scores, _ in ends]):
        return "game" if np.mean([game.imagined for game, _ in games]) <= _SHORT_GAME else "round"
    return "turn" if len(setup.seats) > 1 and _scores_in_turn(games) else "round"


def _scores_in_turn(games: Sequence[_Game]) -> bool:
    """Whether scores were seen to change, and each only in its player's own turn."""
    changes = {
        seat == before.seat
        for _, seen in games
        for before, after in pairwise(seen)
        for seat, (old, new) in enumerate(zip(before.scores, after.scores, strict=True))
        if old != new and before.seat is not None
    }
    return changes == {True}


def _are_partners(games: Sequence[_Game], count: int) -> bool:
    """They win or lose as one. Rivals do too, by a tie, if no score is ever seen to change."""
    seen = {turn.scores for _, turns in games for turn in turns}
    if not (ends := {len(game.winners) for game, _ in games if game.winners is not None}):
        return len(seen) > 1 and all(max(scores) == min(scores) for scores in seen)
    return ends <= {0, count} and (len(seen) > 1 or 0 in ends)
