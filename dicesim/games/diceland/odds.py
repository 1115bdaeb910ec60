"""The exact odds of an attack, and what it is worth."""

import itertools
from collections import Counter
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from dicesim.games.diceland.rules import FACES, TOP, CombatOutcome, combat

# Soldiers decide the game, so each is worth this much besides its value.
SOLDIER_BONUS = 3
SOLDIER_VALUES = (0, *(SOLDIER_BONUS + value for value in FACES))


class CombatResult(NamedTuple):
    """What is left of the soldier who fought, and of the defender."""

    outcome: CombatOutcome
    attacker_was: int
    attacker: int
    defender: int


def gain(attacker: int, defender: int, roll: int) -> int:
    _, left, defending = combat(attacker, defender, roll)
    return _net_loss(attacker, left, defender, defending)


def _net_loss(attacker: int, left: int, defender: int, defending: int) -> int:
    """The value that the defender loses, less that which the attacker does."""
    worth = SOLDIER_VALUES
    return worth[defender] - worth[defending] - (worth[attacker] - worth[left])


@cache
def odds(attackers: tuple[int, ...], defender: int) -> dict[CombatResult, Fraction]:
    """By the soldiers' values. A combined attack takes whichever roll and soldier gain the most."""
    counts: Counter[CombatResult] = Counter()
    for rolls in itertools.product(FACES, repeat=len(attackers)):
        pairs = itertools.product(attackers, rolls)
        value, roll = max(pairs, key=lambda pair: gain(pair[0], defender, pair[1]))
        outcome, left, defending = combat(value, defender, roll)
        counts[CombatResult(outcome, value, left, defending)] += 1
    return {combat_result: Fraction(count, TOP ** len(attackers)) for combat_result, count in counts.items()}


@cache
def expected_gain(attackers: tuple[int, ...], defender: int) -> float:
    chances = odds(attackers, defender).items()
    return float(sum(p * _net_loss(was, left, defender, defends) for (_, was, left, defends), p in chances))
