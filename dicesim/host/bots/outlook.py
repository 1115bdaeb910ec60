"""What the rules make of each way that one turn could go: the player's chance of winning after it."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dicesim.core.arrays import Floats
from dicesim.host.bots.forks import Fork, Future, Horizon, Outcome, StockOf
from dicesim.host.bots.stock import Odds, Stock, Struck, ending, quantile
from dicesim.host.code import Code
from dicesim.host.rules import Rules
from dicesim.host.setup import Setup
from dicesim.host.table import Die
from dicesim.scoring.scores import RestingDie

# --- A player's chance of winning as the scores stand, learnt from a few games that are only imagined.
# They show how far a lead can still move, whether high or low scores win, and whether the players are rivals.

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


# --- Asking the rules, by forks of the game.

# Options are compared in heats of so many futures. The best so far drops those that it leads by so many
# standard errors, and beats the first option by fewer.
_HEAT, _SURE, _ENOUGH = 8, 2.0, 0.5
_MOST_RIVALS = 8
# With more throws than this to come, the mean of a throw's points matters and their spread hardly does.
_NEAR_THE_END = 3


def _lead(chances: Sequence[float], others: Sequence[float]) -> float:
    """In standard errors. With no luck in it, even a tie is sure."""
    gains = np.subtract(chances, others)
    return float(gains.mean() / error) if (error := gains.std() / math.sqrt(len(gains))) > 1e-9 else math.inf


class ForkError(Exception):
    """The rules went wrong in a fork, so nothing can be known."""


class Worth(NamedTuple):
    """Of a move: the mean chance, and that in each future."""

    mean: float
    each: list[float]
    habit: int  # that gave it
    to_come: float  # about how many throws the game then has left
    own_throws: int  # that were imagined after it


class Outlook:
    def __init__(
        self,
        code: Code,
        seat: int,
        seed: int,
        fork: Callable[[Future, Outcome | int, Horizon], Fork],
        chances: Chances,
        stock_of: StockOf,
    ) -> None:
        self._code, self._seat, self._seed = code, seat, seed
        self._new_fork, self._chances, self._stock_of = fork, chances, stock_of
        self.looks_past_the_turn = chances.horizon != "turn"
        self.by_place, self._by_touch = code.reads("x_mm", "y_mm"), code.reads("touched")
        self.futures, self.is_near_the_end = 1, False
        self.worths: dict[Hashable, Worth] = {}  # by the ending of the die that is thrown
        self.losses: dict[Die, float] = {}  # the gain in chance if each that lies there fell off the table
        self._habits = [0, -1]

    def chance(self, move: Outcome | int, number: int, habit: int = 0) -> float:
        """In one future."""
        return self._forked(move, number, habit)[0]

    def _forked(self, move: Outcome | int, number: int, habit: int) -> tuple[float, Fork]:
        future = Future(self._stock_of, number, self.futures, self._seed + number, self._seat, habit)
        fork = self._new_fork(future, move, self._chances.horizon)
        if not fork.scores:
            raise ForkError
        return self._chances.of(fork, self._seat), fork

    def _followed(self, moves: Sequence[Outcome | int]) -> tuple[Worth, bool]:
        """One in each future, with whether a question came. All get their first option, or their last."""
        found, was_asked = [], False
        for habit in self._habits:
            chance, fork = self._forked(moves[0], 0, habit)
            each, was_asked = [chance], was_asked or fork.was_asked
            for number in range(1, len(moves)):
                if fork.is_lucky or moves[number] != moves[number - 1]:
                    chance, fork = self._forked(moves[number], number, habit)
                    was_asked |= fork.was_asked
                each.append(chance)
            found.append(
                Worth(sum(each) / len(each), each, habit, self._chances.to_come(fork), fork.own_throws)
            )
            if not was_asked:
                break
        return max(found, key=lambda worth: worth.mean), was_asked

    def best_option(self, options: int, heats: int) -> int:
        """Its index: the first, unless another is better by more than luck. Each heat has more futures."""
        self.futures, chances = _HEAT, dict[int, list[float]]({index: [] for index in range(options)})
        habits = dict.fromkeys(chances, self._habits)
        for _ in range(heats):
            for index, each in chances.items():
                self._habits = habits[index]
                worth, _ = self._followed([index] * _HEAT)
                habits[index] = [worth.habit]
                each += worth.each
            best, self._seed = max(chances, key=lambda index: sum(chances[index])), self._seed + _HEAT
            leads = {index: _lead(chances[best], each) for index, each in chances.items()}
            rivals = sorted((index for index in chances if leads[index] < _SURE), key=leads.__getitem__)
            chances = {index: chances[index] for index in sorted({best, *rivals[:_MOST_RIVALS]})}
            if len(chances) == 1:
                break
        return 0 if leads.get(0, math.inf) < _ENOUGH else best

    def begin_throw(self, stock: Stock, dice: int, futures: int) -> None:
        """Of so many `dice`. If only points count, one future does until the end is near."""
        self._stock, self._dice = stock, dice
        by_faces = self._code.reads("value", "symbol")
        many = max(futures * (1 + self.looks_past_the_turn), by_faces * min(len(stock.board.die.values), 12))
        by_points = self._code.uses_points and not (by_faces or self._by_touch or self.by_place)
        self.futures = 1 if by_points else many
        self.is_near_the_end = self.worth(*stock.commonest).to_come <= _NEAR_THE_END
        if by_points and self.is_near_the_end:
            self.futures, self.worths, self._habits = many, {}, [0, -1]

    def worth(self, key: Hashable, example: RestingDie) -> Worth:
        if (worth := self.worths.get(key)) is None:
            moves = [Outcome([self._showing(example, number)] * self._dice) for number in range(self.futures)]
            worth, was_asked = self._followed(moves)
            self.worths[key], self._habits = worth, [worth.habit] if was_asked else self._habits
        return worth

    def _showing(self, rest: RestingDie, number: int) -> RestingDie:
        """Which face comes up is luck, so every throw shows the same one in each future."""
        stock, futures = self._stock, self.futures
        like = quantile(stock.by_face, number, futures) if futures > 1 else stock.middling_face
        return rest._replace(face=like.face, value=like.value) if rest.face else rest

    def weigh_dice(self, dice: Sequence[Die], flicked: Die | None = None) -> float:
        """Find their `losses`, from a throw that disturbs none of them. It gives the chance after that."""
        # Near the end, a die may decide the game after a poor throw and not after a good one.
        numbers = [0, self.futures - 1] if self.is_near_the_end else [self.futures // 2]
        if flicked:
            moves = {0: Outcome((), [(flicked, flicked.rest)])}
            base, habit = self.chance(moves[0], 0), 0
        else:
            worth, example = self.worth(*self._stock.commonest), self._stock.commonest[1]
            moves = {number: Outcome([self._showing(example, number)]) for number in numbers}
            base, habit = sum(worth.each[number] for number in moves) / len(moves), worth.habit
        for die in dice:
            if die.zone or flicked or self.by_place:
                gone = die.rest._replace(status="off_table", zone="", multiplier=0, bonus=0, face=0, value=0)
                each = [
                    self.chance(Outcome(thrown, [*moved, (die, gone)]), number, habit)
                    for number, (thrown, moved) in moves.items()
                ]
                self.losses[die] = sum(each) / len(each) - base
        return base

    def gain(self, die: Die, after: Struck) -> float:
        """In chance, if one of the dice that were weighed is struck so."""
        rest, loss = die.rest, self.losses[die]
        if not after.is_on_zone:
            return loss
        if not (self._code.uses_points and (points := rest.points)):
            return loss / 2 * (after.multiplier < rest.multiplier)
        value = self._stock.middling_face.value if after.is_turned else rest.value
        return loss * (1 - (value * after.multiplier + after.bonus) / points)

    def weighed(self, odds: Odds, target: Die | None = None) -> tuple[float, float]:
        """The mean chance after a throw with these odds, and its variance."""
        mean = square = 0.0
        for key, example, share in odds.endings:
            chance = (self.worths.get(key) or self.worth(key, example)).mean
            mean, square = mean + share * chance, square + share * chance * chance
        gain, gain_square = self.gains(target, odds.struck) if target else (0, 0)
        return mean + gain, max(square - mean * mean + gain_square - gain * gain, 0)

    def puts_off(self, odds: Odds) -> bool:
        """Whether a throw that was weighed mostly misses, only to be made again."""
        usual = self.worth(*self._stock.commonest).own_throws
        missed = ((key, share) for key, example, share in odds.endings if not example.zone)
        return sum(share for key, share in missed if self.worths[key].own_throws > usual) > 0.5

    def gains(self, die: Die, struck: Sequence[tuple[Struck, float]]) -> tuple[float, float]:
        """The mean of the gain and of its square, if a die is struck in each way so often."""
        mean = square = 0.0
        for after, share in struck:
            gain = self.gain(die, after)
            mean, square = mean + share * gain, square + share * gain * gain
        return mean, square

    def after(self, outcome: Outcome, trial: int) -> float:
        """For one die, it is the chance of its ending, with what this trial changed of that in one future."""
        number, moved = trial % self.futures, outcome.moved
        if len(outcome.thrown) != 1:
            return self.chance(outcome, number)
        worth = self.worth(ending(rest := outcome.thrown[0], self._by_touch), rest)
        if not (moved or self.by_place or self._by_touch):
            return worth.mean
        if self.futures == 1 and all(self.losses.get(die) or not now.zone for die, now in moved):
            struck = ((die, Struck.of(die.rest, now)) for die, now in moved if die in self.losses)
            return worth.mean + sum(self.gain(*each) for each in struck)
        move = Outcome([self._showing(rest, number)], moved)
        return worth.mean + self.chance(move, number, worth.habit) - worth.each[number]
