"""How hard a bot looks, and the throws that it weighs in a turn, each with a guess at its worth."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from dicesim.core.arrays import MAX_SPEED
from dicesim.host.bots.outlook import Outlook
from dicesim.host.bots.stock import FINE, FINE_STRIKES, NUDGE_SPEED, Odds, Stock, rounded
from dicesim.host.table import Die
from dicesim.host.tosses import place_of
from dicesim.model import Board
from dicesim.throwing import Aim, flick_toward
from dicesim.throwing.starts import Point

# --- How hard a bot looks. Counts, never times, bound a decision, so that every machine makes the same one.


class Effort(NamedTuple):
    futures: int  # into which each ending of a throw is followed, where one would not do
    heats: int  # the most in which the options of a question are compared
    leaders: int  # of each sort of throw, that are weighed again
    distrust: float  # of a guess, for what other dice may do to the throw. More leads to more trials
    blocking: float  # the same, for a die that may stop the throw
    entrants: tuple[int, ...]  # the most throws that are tried among the dice, in each heat
    trials: int  # of each, in a heat
    variations: int  # of the best of those, which are then tried in as many heats again
    least: float  # as a share of a win. What could gain less is not looked into


USUAL = Effort(4, 4, 2, 0.8, 0.15, (4, 3, 3, 2, 2), 4, 0, 0.007)
# With a lower `least` it wins more often, but costs more than benchmarks/bots.py allows.
HARDEST = Effort(6, 12, 4, 1.2, 1.2, (10, 8, 6, 5, 4, 4, 3, 3, 2, 2), 6, 8, 0.003)


# --- The throws.

_MOST_TARGETS = 8
# The stock knows of no die but the one that is struck. Another on the line is taken to fare as if it had been
# aimed at, this often for a strike and this often for another throw.
_STRUCK_TOO, _BRUSHED = 0.6, 0.3
# What a throw loses by a die that is square in its way, in standard deviations of the usual throw's worth.
_BLOCKED = 0.3
# How far a variation strays, as standard deviations: aside and along the launch zone in radii, and in speed.
_ASIDE, _ALONG, _HARDER = 0.7, 4, 0.11
# A variation is taken to be this much worse than its model, give or take this much, in that one's deviations.
_WORSE, _GIVE_OR_TAKE = 0.1, 0.4
# The best of many was lucky, so its guess is lowered by this many standard errors.
_LUCK = 1.0
# Multiples of the speed that would knock a die well away.
_FLICK_SPEEDS = (1.1, 1.8)
# The odds of a hit are taken to halve at this many radii, and to be this share if a die is in the way.
_HALF_HITS, _PAST_A_DIE = 10, 0.3


@dataclass
class Plan:
    aim: Aim
    guess: float
    variance: float  # of the chance, from one trial to the next
    doubt: float  # the variance of the guess
    odds: Odds | None = None  # that it was guessed from
    target: Die | None = None
    tried: list[float] = field(default_factory=list)  # the chance after each trial among the dice


def throws(
    outlook: Outlook, stock: Stock, usual: Aim, lying: Sequence[Die], count: int, effort: Effort
) -> list[Plan]:
    """Of `count` dice from the hand. The usual one is first."""
    leaders, least = effort.leaders, effort.least

    def weighed(aim: Aim, odds: Odds, target: Die | None = None) -> Plan:
        guess, variance = outlook.weighed(odds, target)
        plan = Plan(aim, guess, variance, variance / odds.trials, odds, target)
        for die, place, _, gain, square in dice:
            if die is not target:
                nearness = _nearness(stock, aim, place, die._kind.radius)
                plan.guess += (_STRUCK_TOO if target else _BRUSHED) * nearness * gain
                plan.doubt += (effort.distrust * nearness / (2 if aim is usual else 1)) ** 2 * square
        # Whatever it is worth, a die on the way may stop this one.
        blocked = min(
            sum(_nearness(stock, aim, *each) for die, each in bodies.items() if die is not target), 1
        )
        plan.guess -= _BLOCKED * blocked * spread
        plan.doubt += (effort.blocking * blocked * spread) ** 2
        if target and outlook.is_near_the_end:  # where the gains from two dice do not add up
            plan.doubt += outlook.gains(target, odds.struck)[1] / 4
        # One example stands for each ending, and one die for a handful.
        plan.doubt += variance / 4 * (outlook.by_place or count > 1)
        return plan

    def is_hopeful(plan: Plan) -> bool:
        return plan.guess + 2 * math.sqrt(plan.doubt) > plain.guess + least

    if lying and count == 1:
        outlook.weigh_dice(lying)
    ranked = sorted(outlook.losses.items(), key=lambda pair: -abs(pair[1]))[:_MOST_TARGETS]
    dice = []
    for die, loss in ranked:
        if abs(loss) > least / 2:
            cell = stock.cell(die.rest)
            gains = outlook.gains(die, cell.struck) if cell else (loss / 3, loss * loss / 3)
            dice.append((die, place_of(die.rest), cell, *gains))
    bodies = {die: (place_of(die.rest), die._kind.radius) for die in lying}
    alone, variance = outlook.weighed(stock.plain)
    spread = math.sqrt(variance)
    plain = weighed(usual, stock.plain)

    others = sorted(stock.others, key=lambda other: -outlook.weighed(other[1])[0])
    aims = [aim for aim, _ in others[: leaders * (1 + outlook.by_place)]]
    if plain.guess < alone - least:  # a die is in the way
        aims = list(dict.fromkeys(aims + stock.lanes))
    # A throw that is only imagined meets no dice, so putting one off would seem to avoid them.
    plans, strikes = [], []
    for aim, odds in zip(aims, stock.odds(aims, FINE), strict=True):
        if outlook.weighed(odds)[0] > alone + least or not outlook.puts_off(odds):
            plans.append(weighed(aim, odds))
    for die, place, cell, _, square in dice:
        if cell and square > 4 * least**2:
            starts = {aim.start for aim, _ in cell.strikes}
            is_clear = {start: _is_clear(lying, start, place, die) for start in starts}
            clear = [(aim, odds) for aim, odds in cell.strikes if is_clear[aim.start]]
            best = sorted(clear, key=lambda strike: -outlook.weighed(strike[1], die)[0])[:leaders]
            strikes += [(weighed(aim, odds, die), cell.die, place) for aim, odds in best]
    for plan, stand_in, place in sorted(strikes, key=lambda each: -each[0].guess)[: 2 * leaders - 1]:
        if is_hopeful(plan):
            [odds] = stock.odds([plan.aim], FINE_STRIKES, stand_in)
            plans.append(weighed(replace(plan.aim, target=rounded(place)), odds, plan.target))
    for plan in plans:
        assert plan.odds
        plan.guess -= _LUCK * math.sqrt(plan.variance / plan.odds.trials)
        if outlook.looks_past_the_turn and outlook.futures > 1:
            plan.guess -= _luck_of_futures(outlook, plan.odds, stock.plain)
    return [plain, *plans]


def variations(stock: Stock, plan: Plan, worth: float, count: int, random: np.random.Generator) -> list[Plan]:
    """Much the same throw as one that is `worth` so much: aside, harder or softer, or from another start."""
    aim, aims, zone, radius = plan.aim, [], stock.board.launch_zone, stock.board.die.radius
    start = aim.start or stock.start
    for number, (aside, harder, along) in enumerate(random.normal(size=(count, 3)).tolist()):
        target = rounded(aim.target + zone.on_board((aside * _ASIDE * radius, 0)))
        other = stock.start_at(zone.in_own_axes(start)[0] + along * _ALONG * radius) if number % 2 else start
        aims.append(stock.moved(aim, target, other, math.exp(harder * _HARDER)))
    variance = max(plan.variance, float(np.var(plan.tried)))
    guess, doubt = worth - _WORSE * math.sqrt(variance), _GIVE_OR_TAKE**2 * variance
    like = replace(plan, guess=guess, variance=variance, doubt=doubt)
    return [replace(like, aim=each, tried=[]) for each in aims if stock.allows(each)]


def _luck_of_futures(outlook: Outlook, odds: Odds, usual: Odds) -> float:
    """The standard error of a throw's gain, where the other players' throws were imagined too."""
    each, usual_each = (
        sum(np.multiply(outlook.worths[key].each, share) for key, _, share in it.endings)
        for it in (odds, usual)
    )
    return float(np.std(each - usual_each)) / math.sqrt(outlook.futures)


def flicks(
    outlook: Outlook, board: Board, usual: Aim, lying: Sequence[Die], choices: Sequence[Die], leaders: int
) -> list[Plan]:
    """The usual one, and those at the dice whose loss would gain most, by dice that are near and heavy."""
    base, shots = outlook.weigh_dice(lying, choices[0]), []
    for target, loss in outlook.losses.items():
        for die in choices if loss > 0 else ():
            start, end, kind = place_of(die.rest), place_of(target.rest), die._kind
            hits = 1 / (1 + math.dist(start, end) / (_HALF_HITS * kind.radius))
            hits *= kind.mass / (kind.mass + target._kind.mass)
            hits *= 1 if _is_clear(lying, start, end, die, target) else _PAST_A_DIE
            if die is not target:
                shots.append((hits * loss / (1 + abs(outlook.losses[die]) / loss), die, target))
    shots = sorted(shots, key=lambda shot: -shot[0])[: 2 * leaders]
    doubt = shots[0][0] ** 2 if shots else 0
    plans = [Plan(usual, base, doubt, doubt)]
    for gain, die, target in shots:
        aim = flick_toward(board.using(die.kind), place_of(die.rest), place_of(target.rest), stop=False)
        for speed in (min(round(aim.speed * harder, 2), MAX_SPEED) for harder in _FLICK_SPEEDS):
            plans.append(Plan(replace(aim, speed=speed), base + gain / 2, doubt, doubt, target=target))
    return plans


def _nearness(stock: Stock, aim: Aim, place: Point, radius: float) -> float:
    """From 1 for a die on the line of a throw, to 0 for one that neither it nor what it strikes can reach."""
    if aim.style == "drop":
        ahead, aside = 0.0, math.dist(place, aim.target)
    elif aim.speed == NUDGE_SPEED:
        return 0
    else:
        ahead, aside = _along(aim.start or stock.start, aim.target, place)
    return math.exp(-(aside**2) / 2 / ((2 * radius) ** 2 + (stock.hand.heading * ahead) ** 2))


def _is_clear(lying: Sequence[Die], start: Point | None, end: Point, *passed: Die) -> bool:
    """Whether no other die lies on the way. A drop has no start."""
    if start is None:
        return True
    for die in lying:
        ahead, aside = _along(start, end, place_of(die.rest))
        if aside < 1.2 * die._kind.radius and 0 < ahead < math.dist(start, end) and die not in passed:
            return False
    return True


def _along(start: Point, end: Point, place: Point) -> tuple[float, float]:
    """How far a place is along the line from `start` to `end`, and how far to its side."""
    east, north, right, up = end[0] - start[0], end[1] - start[1], place[0] - start[0], place[1] - start[1]
    length = math.hypot(east, north) + 1e-9
    return (right * east + up * north) / length, abs(right * north - up * east) / length
