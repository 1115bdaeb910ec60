"""How hard a bot looks. Counts, never times, bound a decision, so that every machine makes the same one."""

from typing import NamedTuple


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
HARDEST = Effort(6, 12, 4, 1.2, 1.2, (10, 8, 6, 5, 4, 4, 3, 3, 2, 2), 6, 8, 0.003)
