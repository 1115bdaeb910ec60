"""What the rules make of each way that one turn could go: the player's chance of winning after it."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from dicesim.host.code import Code
from dicesim.host.looking.chances import Chances
from dicesim.host.looking.forks import Fork, Future, Horizon, Outcome, StockOf
from dicesim.host.looking.stock import Odds, Stock, Struck, ending, quantile
from dicesim.host.table import Die
from dicesim.scoring.scores import RestingDie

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
