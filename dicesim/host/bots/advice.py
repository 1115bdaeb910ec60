"""A looking bot's answer to each turn of one game: which throw it chooses, and what it says of it."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from random import Random
from statistics import NormalDist
from typing import Any, Protocol

import numpy as np

from dicesim.core.arrays import Floats
from dicesim.host.bots.forks import Fork, Future, Horizon, Journal, Outcome
from dicesim.host.bots.outlook import Chances, Outlook
from dicesim.host.bots.plans import Effort, Plan, flicks, throws, variations
from dicesim.host.bots.stock import RANDOMS, Odds, Stock, spread_randoms, stock_of
from dicesim.host.code import RULES_SECONDS, Watchdog
from dicesim.host.setup import Setup
from dicesim.host.table import Die, Holding, Table
from dicesim.model import Board
from dicesim.scoring.scores import RestingDie
from dicesim.throwing import Aim, Hand

_MOST_IMAGINED = 40  # throws in a fork


class Seated(Protocol):
    """The players of a game."""

    setup: Setup
    table: Table

    def hand_of(self, seat: int, board: Board) -> Hand: ...
    def usual_aim(self, seat: int, holding: Holding, board: Board) -> Aim: ...
    def cleared(self, aim: Aim, holding: Holding, lying: Sequence[Die]) -> Aim: ...
    def outcomes(self, seat: int, holding: Holding, tries: Sequence[tuple[Aim, Floats]]) -> list[Outcome]: ...


class Advice:
    """It depends only on the game's seed and on what has happened, and knows nothing of the throw to come."""

    def __init__(self, players: Seated, journal: Journal, watchdog: Watchdog) -> None:
        self._players, self._setup, self._journal, self._watchdog = players, players.setup, journal, watchdog
        self._stocks: dict[tuple[Board, int, str | None, int, bool], Stock] = {}

    def option(self, seat: int, options: Sequence[Any], effort: Effort) -> Any:
        return options[self._outlook(seat)[0].best_option(len(options), effort.heats)]

    def aim(self, seat: int, holding: Holding, effort: Effort) -> tuple[Aim, str]:
        """With words for what it is trying, unless it is the usual aim."""
        players, table, count = self._players, self._players.table, len(holding.kinds)
        (outlook, seed), usual = self._outlook(seat), players.usual_aim(seat, holding, table.board)
        if holding.choices:
            plans = flicks(outlook, table.board, usual, table.dice, holding.choices, effort.leaders)
        else:
            stock = self._stock_of(table.board, seat, holding, holding.kinds[0])
            outlook.begin_throw(stock, count, effort.futures)
            plans = throws(outlook, stock, usual, table.dice, count, effort)

        random = np.random.default_rng(seed)
        shift = random.random(RANDOMS)

        def try_each(entrants: list[Plan]) -> None:
            """All meet the same errors of the hand, which makes them easier to tell apart."""
            trials = [range(len(plan.tried), len(plan.tried) + effort.trials) for plan in entrants]
            aims = [players.cleared(plan.aim, holding, table.dice) for plan in entrants]
            tries = [(aim, spread_randoms(own, shift)) for aim, own in zip(aims, trials, strict=True)]
            outcomes = iter(players.outcomes(seat, holding, tries))
            for plan, own in zip(entrants, trials, strict=True):
                plan.tried += [outlook.after(next(outcomes), trial) for trial in own]

        best = raced(plans, try_each, effort.entrants, effort.least)
        if effort.variations and best.tried and not holding.choices:
            plans += variations(stock, best, _belief(best)[0], effort.variations, random)
            best = raced(plans, try_each, effort.entrants, effort.least)
        if best is plans[0]:
            return usual, ""
        return best.aim, intent(outlook, best, plans[0], seat, table.names, self._setup.code.uses_points)

    def _outlook(self, seat: int) -> tuple[Outlook, int]:
        """With a seed for this turn."""
        seed = Random(f"{self._setup.seed} {self._journal.count}").getrandbits(48)
        return Outlook(self._setup.code, seat, seed, self._fork, self._chances, self._stock_of), seed

    def _fork(self, future: Future, move: Outcome | int, horizon: Horizon) -> Fork:
        self._watchdog.allow(RULES_SECONDS)
        return Fork(self._setup, future, _MOST_IMAGINED, self._journal, move, horizon)

    def _stock_of(self, board: Board, seat: int, holding: Holding, kind: int) -> Stock:
        if (
            stock := self._stocks.get(key := (board, seat, holding.launch, kind, len(holding.kinds) > 1))
        ) is None:
            hand, usual = self._players.hand_of(seat, board), self._players.usual_aim(seat, holding, board)
            with self._watchdog.paused():
                by_touch = self._setup.code.reads("touched")
                stock = self._stocks[key] = stock_of(board, kind, holding.launch, hand, usual, by_touch)
        return stock

    @cached_property
    def _chances(self) -> Chances:
        setup, seats = self._setup, self._players.table.players
        key = setup.boards, tuple(self._players.hand_of(seat, setup.boards[0]) for seat in seats)
        if key not in setup.chances:
            with setup.code.keeping_to_itself():
                setup.chances[key] = Chances(setup, self._practice)
        chances: Chances = setup.chances[key]
        return chances

    def _practice(self, number: int, games: int) -> Future:
        self._watchdog.allow(RULES_SECONDS)
        return Future(self._stock_of, number, games, number)


# --- Choosing among throws whose worth is in doubt, with trials only where they could change the choice.

_NORMAL = NormalDist()
# A guess at how far trials vary counts for so many of them.
_PRIOR_TRIALS = 4
_TINY = 1e-12


def raced(
    plans: Sequence[Plan], try_each: Callable[[list[Plan]], None], entrants: Sequence[int], least: float
) -> Plan:
    """The best. In each heat so many `entrants` are tried, unless knowing more would gain under `least`."""
    for most in entrants:
        beliefs = list(map(_belief, plans))
        best = max(range(len(plans)), key=lambda index: beliefs[index][0])
        gains = [_gain_of_knowing(beliefs[best], each) * (each is not beliefs[best]) for each in beliefs]
        rivals = sorted(
            (index for index, gain in enumerate(gains) if gain > least), key=lambda at: -gains[at]
        )
        if not rivals:
            break
        chosen = [best, *rivals[: most - 1]]
        # One that is nearly known already would learn nothing from them.
        widest = max(beliefs[index][1] for index in chosen)
        try_each([plans[index] for index in chosen if beliefs[index][1] >= widest / 5])
    return max(plans, key=lambda plan: _belief(plan)[0])


def _belief(plan: Plan) -> tuple[float, float]:
    """Its guess and the doubt of that, in the light of its trials."""
    if not (count := len(plan.tried)):
        return plan.guess, plan.doubt
    mean = sum(plan.tried) / count
    squares = sum((each - mean) ** 2 for each in plan.tried)
    noise = (squares + _PRIOR_TRIALS * (plan.variance + plan.doubt)) / (count - 1 + _PRIOR_TRIALS) / count
    weight = plan.doubt / (plan.doubt + noise + _TINY)
    return plan.guess + weight * (mean - plan.guess), (1 - weight) * plan.doubt


def _gain_of_knowing(leader: tuple[float, float], rival: tuple[float, float]) -> float:
    """By how much the rival is expected to be better, counting 0 where it is not."""
    spread = math.sqrt(leader[1] + rival[1] + _TINY)
    gap = (leader[0] - rival[0]) / spread
    return spread * (_NORMAL.pdf(gap) - gap * _NORMAL.cdf(-gap))


# --- The words for what a bot is trying with a throw, to follow "tries".


def intent(outlook: Outlook, plan: Plan, usual: Plan, seat: int, names: Sequence[str], points: bool) -> str:
    """With `points`, a die is named by those."""

    def name(die: Die) -> str:
        whose = "the" if die.owner is None else "its own" if die.owner == seat else f"{names[die.owner]}'s"
        return f"{whose} {(points and die.points) or die.kind}"

    if plan.target and (words := _of_a_strike(outlook, plan.target, plan.odds)):
        return words.format(name(plan.target))
    assert plan.odds
    assert usual.odds
    alone, usual_alone = outlook.weighed(plan.odds)[0], outlook.weighed(usual.odds)[0]
    own = min(outlook.losses, key=outlook.losses.__getitem__, default=None)
    # The usual guess is lower by what it may do to the dice in its way.
    if own and outlook.losses[own] < 0 and usual_alone - usual.guess > alone - usual_alone:
        return f"to spare {name(own)}"
    return (
        _of_the_thrown_die(outlook, plan.odds, usual.odds) if alone > usual_alone else "to take another line"
    )


def _of_a_strike(outlook: Outlook, die: Die, odds: Odds | None) -> str:
    """With {} for the die's name. There are no words if striking it gains nothing."""
    gained = defaultdict(float, {"": 1e-9})
    for after, share in odds.struck if odds else ():
        points = die.value * after.multiplier + after.bonus
        if die.points < 0 <= points:
            words = "to free {} from its penalty"
        elif points < 0 <= die.points:
            words = "to knock {} onto a penalty"
        elif not after.is_on_zone:
            words = "to knock off {}"
        elif points == die.points:
            words = "to turn over {}"
        else:
            words = f"to knock {{}} onto a {'higher' if points > die.points else 'lower'} zone"
        gained[words] += share * outlook.gain(die, after)
    return max(gained, key=gained.__getitem__) if odds else "to knock off {}"


def _of_the_thrown_die(outlook: Outlook, odds: Odds, usual: Odds) -> str:
    """By the ending whose change in share gains most."""
    mean, variance = outlook.weighed(usual)
    more, examples = defaultdict[object, float](float), dict[object, RestingDie]()
    for sign, each in ((1, odds), (-1, usual)):
        for key, examples[key], share in each.endings:
            more[key] += sign * share
    key = max(more, key=lambda key: more[key] * (outlook.worths[key].mean - mean))
    zone = examples[key].zone
    if more[key] < 0:
        return f"to keep clear of {zone}" if zone and examples[key].points <= 0 else "to play safe"
    if not zone:
        return "to miss the board"
    is_risky = outlook.weighed(odds)[1] > variance and _misses(odds) > _misses(usual)
    return f"to gamble on {zone}" if is_risky else f"to land on {zone}"


def _misses(odds: Odds) -> float:
    return sum(share for _, example, share in odds.endings if not example.zone)
