"""The exact odds of an attack, and what it is worth."""

import itertools
from collections import Counter
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from dicesim.games.diceland.rules import FACES, TOP, Outcome, combat

# Soldiers decide the game, so each is worth this much besides its value.
HEAD = 3
WORTH = (0, *(HEAD + value for value in FACES))


class Upshot(NamedTuple):
    """What is left of the soldier who fought, and of the defender."""

    outcome: Outcome
    attacker_was: int
    attacker: int
    defender: int


def gain(attacker: int, defender: int, roll: int) -> int:
    """The worth that the defender loses, less that which the attacker does."""
    _, left, defending = combat(attacker, defender, roll)
    return WORTH[defender] - WORTH[defending] - WORTH[attacker] + WORTH[left]


@cache
def odds(attackers: tuple[int, ...], defender: int) -> dict[Upshot, Fraction]:
    """By the soldiers' values. A combined attack takes whichever roll and soldier gain the most."""
    counts: Counter[Upshot] = Counter()
    for rolls in itertools.product(FACES, repeat=len(attackers)):
        value, roll = max(
            itertools.product(attackers, rolls), key=lambda pair: gain(pair[0], defender, pair[1])
        )
        outcome, left, defending = combat(value, defender, roll)
        counts[Upshot(outcome, value, left, defending)] += 1
    return {upshot: Fraction(count, TOP ** len(attackers)) for upshot, count in counts.items()}


@cache
def expected_gain(attackers: tuple[int, ...], defender: int) -> float:
    return float(
        sum(
            chance
            * (WORTH[defender] - WORTH[each.defender] - WORTH[each.attacker_was] + WORTH[each.attacker])
            for each, chance in odds(attackers, defender).items()
        )
    )
