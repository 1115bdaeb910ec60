from dataclasses import astuple

import numpy as np
import pytest
import scipy.stats
from scipy.stats import ttest_ind, ttest_rel

from dicesim import stats


def test_the_mean_has_students_interval():
    samples = np.array([3, 9, 4, 22, 0, 7])
    assert astuple(stats.mean(samples)) == pytest.approx(
        (7.5, *scipy.stats.ttest_1samp(samples, 0).confidence_interval())
    )
    assert stats.mean(samples[:1]) == stats.Estimate(3, None, None)


@pytest.mark.parametrize("count", [0, 1, 37, 100])
def test_a_share_has_the_exact_binomial_interval(count):
    expected = (count / 100, *scipy.stats.binomtest(count, 100).proportion_ci(), count)
    assert astuple(stats.share(count, 100)) == pytest.approx(expected)


def test_fairness_is_pearsons_test():
    counts = np.array([90, 110, 130, 70, 100, 100])
    assert stats.fairness(counts) == pytest.approx(scipy.stats.chisquare(counts).pvalue)


def test_a_mean_from_counts_is_the_mean_of_the_samples():
    samples = np.random.default_rng(1).integers(0, 9, 200)
    counted = stats.mean(*np.unique(samples, return_counts=True))
    assert astuple(counted) == pytest.approx(astuple(stats.mean(samples)))


@pytest.mark.parametrize("paired", [False, True])
def test_a_difference_of_means_agrees_with_scipy(paired):
    random = np.random.default_rng(2)
    before = random.normal(0, 1, 30)
    after = before + random.normal(1, 2, 30) if paired else random.normal(1, 3, 12)
    test = ttest_rel(after, before) if paired else ttest_ind(after, before, equal_var=False)
    assert astuple(stats.difference(before, after, paired))[1:] == pytest.approx(test.confidence_interval())


@pytest.mark.parametrize("paired", [False, True])
def test_a_difference_of_shares_covers_the_truth_without_being_much_too_wide(paired):
    random, covered = np.random.default_rng(3), []
    for _ in range(5000):
        drawn = random.random((2, 300))
        found = stats.difference(drawn[0] < 0.2, drawn[0 if paired else 1] < 0.3, paired)
        covered.append(found.low <= 0.1 <= found.high)
    assert 0.93 < np.mean(covered) < 0.985


def test_the_mean_of_counts_is_never_said_to_be_below_zero():
    assert (stats.estimate(np.array([1, 9])).low, stats.estimate(np.array([-1, 9])).low < -9) == (0, True)
