"""Judging estimates by their goals."""

import pytest

from dicesim.core.stats import Estimate, share
from dicesim.design.goals import NOMINAL, Goal, cost, goal_key


def test_verdicts_and_costs():
    goal = Goal("share of bull", 0.1, 0.2)
    verdicts = [
        goal.verdict(Estimate(value, value - 0.02, value + 0.02)) for value in (0.125, 0.11, 0.09, 0.07)
    ]
    assert verdicts == ["reached", *["within sampling error"] * 2, "NOT reached"]
    assert Goal("mean points", 10, 10).bounds == (9.5, 10.5)
    assert (Goal("miss rate", 0, 0.3).miss(0), goal.miss(0.15), goal.miss(0.22)) == (0, 0, pytest.approx(2))
    found = {goal.measure: Estimate(0.22, 0.17, 0.27)}
    assert [cost([goal], found, optimism) for optimism in (1, 0, -1)] == pytest.approx([0, 2, 4.5])


def test_a_robust_search_gives_up_no_goal_of_the_file_as_it_stands():
    crown, keep = Goal("share of crown", 0.018, 0.04), Goal("share of keep", 0.15, 0.3)

    def missed(*shares):
        names = [prefix + goal.measure for goal in (crown, keep) for prefix in (NOMINAL, "")]
        return cost(
            [crown, keep],
            {name: share(round(1e5 * each), 10**5) for name, each in zip(names, shares, strict=True)},
        )

    assert missed(0.026, 0.014, 0.17, 0.05) < missed(0.015, 0.014, 0.22, 0.16)


def test_one_game_rules_no_goal_out():
    assert Goal("rounds", 5, 7).verdict(Estimate(9, None, None)) == "within sampling error"


def test_the_worst_value_is_the_one_furthest_toward_an_end_that_it_could_pass():
    estimates = [Estimate(value, None, None) for value in (0.01, 0.2, 0.28)]
    worst = [Goal("miss rate", *ends).worst(estimates).value for ends in ((0, 0.5), (0.1, 0.25), (0.005, 1))]
    assert worst == [0.28, 0.01, 0.01]


def test_each_measure_is_given_its_own_goal():
    names = (
        "share of Lily: pad",
        "mean points",
        "knock-offs",
        "first player wins",
        "board 1 played",
        "ending: Gone bust",
    )
    assert list(map(goal_key, names)) == [
        ("share", "Lily: pad"),
        ("mean_points",),
        ("knock_offs",),
        ("first_player_wins",),
        ("board_played",),
        ("ending", "Gone bust"),
    ]
