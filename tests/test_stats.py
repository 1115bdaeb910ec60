from dataclasses import astuple

import numpy as np
import pytest
import scipy.stats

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
