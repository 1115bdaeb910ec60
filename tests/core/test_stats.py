import math
from dataclasses import astuple

import numpy as np
import pytest
import scipy.stats
from scipy.stats import ttest_ind, ttest_rel

from dicesim.core import stats
from dicesim.core.stats import Estimate, Limits

ANY = Limits(-math.inf, math.inf, unseen=3)


def coverage(estimates, truth):
    return np.mean([each.low <= truth <= each.high for each in estimates])


def test_the_mean_has_students_interval():
    samples = np.array([3, 9, 4, 22, 0, 7])
    assert astuple(stats.mean(samples)) == pytest.approx(
        (7.5, *scipy.stats.ttest_1samp(samples, 0).confidence_interval())
    )
    assert stats.mean(samples[:1]) == stats.estimate(samples[:1]) == Estimate(3, None, None)


@pytest.mark.parametrize("count", [0, 1, 37, 100])
def test_a_share_and_a_mean_of_zeros_and_ones_have_the_exact_binomial_interval(count):
    expected = (count / 100, *scipy.stats.binomtest(count, 100).proportion_ci(), count)
    assert astuple(stats.share(count, 100)) == pytest.approx(expected)
    ones = (np.arange(100) < count).astype(int)
    assert astuple(stats.estimate(ones, Limits(0, 1, unseen=1))) == pytest.approx(expected[:3])


def test_fairness_is_pearsons_test():
    counts = np.array([90, 110, 130, 70, 100, 100])
    assert stats.fairness(counts) == pytest.approx(scipy.stats.chisquare(counts).pvalue)


def test_the_ends_of_a_mean_are_those_that_random_weights_give():
    values, counts, random = np.array([0, 4, 9, 300]), np.array([30, 50, 19, 1]), np.random.default_rng(1)
    low, high = (
        np.quantile(random.dirichlet([*counts, 1], 50_000) @ [*values, extra], level)
        for extra, level in ((0, 0.025), (600, 0.975))
    )
    found = stats.counted_mean(values, counts, Limits(0, 600, unseen=600))
    assert (found.low, found.high) == pytest.approx((low, high), abs=(high - low) / 25)


@pytest.mark.parametrize(
    ("population", "count"),
    [
        (scipy.stats.geom(0.15), 2),
        (scipy.stats.geom(0.15), 10),
        (scipy.stats.poisson(0.05), 20),
        (scipy.stats.nbinom(0.3, 0.4), 20),
    ],
)
def test_a_few_skewed_counts_cover_their_mean(population, count):
    drawn = population.rvs((400, count), random_state=1)
    assert coverage(map(stats.estimate, drawn), population.mean()) >= 0.93
    assert count == 2 or coverage(map(stats.mean, drawn), population.mean()) < 0.93


def test_samples_that_are_all_alike_leave_doubt_unless_nothing_else_can_happen():
    alike = np.full(20, 5)
    assert stats.estimate(alike).low < 4.9 < 5.1 < stats.estimate(alike).high
    assert stats.difference(alike, alike, paired=True).low < -0.1
    assert stats.estimate(0 * alike, Limits(0, 0, unseen=0)) == Estimate(0, 0, 0)


@pytest.mark.parametrize("paired", [False, True])
def test_a_difference_of_many_plain_samples_is_nearly_students(paired):
    random = np.random.default_rng(2)
    before = random.integers(0, 20, 3000)
    after = before + random.integers(0, 9, 3000) if paired else random.integers(0, 50, 2000)
    low, high = (
        ttest_rel(after, before) if paired else ttest_ind(after, before, equal_var=False)
    ).confidence_interval()
    found = stats.difference(before, after, paired)
    assert (found.low, found.high) == pytest.approx((low, high), abs=(high - low) / 30)


@pytest.mark.parametrize("paired", [False, True])
def test_a_difference_of_shares_covers_the_truth_without_being_much_too_wide(paired):
    drawn = np.random.default_rng(3).random((1000, 2, 300))
    found = (stats.difference(each[0] < 0.2, each[0 if paired else 1] < 0.3, paired) for each in drawn)
    assert 0.93 < coverage(found, 0.1) < 0.985


def test_a_difference_covers_the_truth_when_few_pairs_differ():
    after = 60 * (np.random.default_rng(4).random((400, 100)) < 0.02)
    limits = (Limits(0, 120, unseen=65),) * 2
    assert coverage((stats.difference(0 * each, each, True, limits) for each in after), 1.2) >= 0.93


def test_the_mean_of_counts_is_never_said_to_be_below_zero():
    assert 0 <= stats.estimate(np.array([1, 9])).low < 1
    assert stats.estimate(np.array([1, 9]), ANY).low < -9


def test_what_is_printed_holds_the_whole_interval():
    assert Estimate(0.0002, 0.00019, 0.00021).formatted(".1%") == "0.0% (0.0% to 0.1%)"
    assert Estimate(0, -0.101, 0.1 + 0.2).formatted("+.2f") == "+0.00 (-0.11 to +0.30)"
    assert Estimate(5, 4.9, 7.001).with_margin() == "5.00 ±2.01"


@pytest.mark.parametrize("odds", [[1] * 6, [1] * 20, [5, 1, 1, 1, 1, 1], [11, 9] * 6, [1, 0, 0, 0]])
@pytest.mark.parametrize("throws", [30, 3000])
def test_the_interval_of_face_memory_holds_the_truth(odds, throws):
    shares = np.array(odds) / sum(odds)
    truth = np.abs(shares - 1 / len(odds)).sum() / 2
    found = map(stats.unevenness, np.random.default_rng(1).multinomial(throws, shares, 200))
    assert np.mean([each.low <= truth <= each.high + 1e-12 for each in found]) >= 0.95
