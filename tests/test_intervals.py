import numpy as np
import pytest
from scipy import stats

from paperlib.intervals import mean_interval, quantile_interval, share_interval


def test_the_mean_has_students_interval():
    values = [1.0, 4, 2, 8]
    assert mean_interval(values)[1:] == pytest.approx(
        tuple(stats.ttest_1samp(values, 0).confidence_interval())
    )
    assert np.isnan(mean_interval([3]).low)


@pytest.mark.parametrize("hits", [0, 3, 20])
def test_a_share_has_wilsons_interval(hits):
    expected = stats.binomtest(hits, 20).proportion_ci(method="wilson")
    assert share_interval(np.arange(20) < hits)[1:] == pytest.approx(tuple(expected))


def test_a_median_has_the_order_statistics_interval():
    # Of 20 values, 5 or fewer lie below the median with chance 2.1%, and 6 or fewer with 5.8%.
    assert quantile_interval(np.arange(20, 0, -1), 0.5) == (10.5, 6, 15)
    assert np.isnan(quantile_interval([1, 2, 3], 0.5)[1:]).all()


@pytest.mark.parametrize("share", [0.00135, 0.3, 0.5, 0.975])
def test_any_quantile_has_the_interval_that_scipy_gives(share):
    for n in [*range(1, 40), 512, 100_000]:
        values = np.random.default_rng(n).normal(size=n)
        expected = stats.quantile_test(values, p=share).confidence_interval(0.9)
        np.testing.assert_array_equal(quantile_interval(values, share, 0.9)[1:], expected)
