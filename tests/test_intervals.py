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


@pytest.mark.parametrize("n", [1, 5, 6, 7, 40, 513, 2_000])
@pytest.mark.parametrize("share", [0.001, 0.1, 0.5, 0.99])
def test_a_quantile_has_the_order_statistics_interval(n, share):
    values = np.random.default_rng(n).normal(size=n)
    expected = stats.quantile_test(values, p=share).confidence_interval()
    assert quantile_interval(values, share)[1:] == pytest.approx(tuple(expected), nan_ok=True)
