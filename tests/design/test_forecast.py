"""What rough candidates show between them, for measures whose formula is known."""

import numpy as np
import pytest

from dicesim.design.goals import Goal
from dicesim.design.tuning.search import Forecast
from dicesim.design.tuning.space import Space
from dicesim.design.tuning.study import Candidate
from dicesim.model import read_board
from tests.scenes import part

SPACE = Space(
    read_board(
        "format = 1\n[params]\nwide = { value = 20, min = 20, max = 220, step = 5 }\n"
        "deep = { value = 100, min = 20, max = 220, step = 5 }\n"
        + part("mat", rect=["wide", "deep"], at=[0, 110], thickness=0, multiplier=1)
    )
)
GOALS = [Goal("rounds", 11, 14)]


def candidate(values, rounds, games):
    return Candidate(
        values=values,
        fate="judged" if games == 400 else "dropped",
        cost=abs(GOALS[0].miss(rounds, False)),
        games=games,
        measured={"rounds": rounds},
        margins={"rounds": 8 / games**0.5},
    )


def rough(random):
    """The rounds are a tenth of `wide`. None of these is near the goal, and the first is the file's own."""
    found = [candidate(SPACE.start, 2, 400)]
    for wide in (40, 60, 75, 90, 160, 175, 200, 220):
        values = {"wide": wide, "deep": 5 * int(random.integers(4, 45))}
        found.append(candidate(values, wide / 10 + random.normal(0, 0.6), 40))
    return found


@pytest.mark.parametrize("seed", range(5))
def test_it_finds_the_goal_between_candidates_that_all_missed_it(seed):
    tried = rough(random := np.random.default_rng(seed))
    assert 110 <= Forecast(SPACE, GOALS, tried).better_than(tried[0], random, False)["wide"] <= 140


def test_at_the_limit_of_candidates_it_picks_the_nearest_of_those():
    tried = rough(random := np.random.default_rng(1))
    values = Forecast(SPACE, GOALS, tried).better_than(tried[0], random, True)
    assert (values["wide"] in (90, 160), values in [each.values for each in tried]) == (True, True)


def test_it_has_nothing_better_than_the_middle_of_the_goal():
    tried = [*rough(random := np.random.default_rng(1)), candidate({"wide": 125, "deep": 100}, 12.5, 400)]
    assert Forecast(SPACE, GOALS, tried).better_than(tried[-1], random, True) is None
