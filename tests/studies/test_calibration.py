import numpy as np
import pandas as pd
import pytest
from scipy import stats

from paperlib import DATS, Gaussian, Thompson, Uniform, contrasts, estimate, simulate
from paperlib.studies import calibration


def test_coverage_counts_dropped_arms_and_sets_those_without_an_interval_apart():
    result = simulate(DATS(), Gaussian([0, 0.2, 0.5], 2), 100, runs=25)
    tables = [estimate(result.log(run), "adr") for run in range(25)]
    low, high = (np.array([table[end] for table in tables]) for end in ("low", "high"))
    found = calibration.coverage(result).loc["ADR"]
    assert found.no_interval == pytest.approx(np.isnan(low).mean()) != 0
    covered = (low <= result.arms.means) & (result.arms.means <= high)
    assert found.covers == pytest.approx(covered.sum() / np.isfinite(low).sum())


def test_false_winners_are_the_contrasts_that_exclude_zero():
    result = simulate(Uniform(), Gaussian([0, 0.3], 1), 100, runs=25)
    p_values = [contrasts(result.log(run), 0, method="dr").p_value.iloc[0] for run in range(25)]
    found = calibration.false_winners(result).loc["DR", "false_winner"]
    assert found == np.mean(np.array(p_values) < 0.05) != 0


def test_a_sample_average_claims_its_real_error():
    result = simulate(Uniform(sd=2), Gaussian([1, 1], 2), 200, runs=300)
    found = calibration.claimed_and_real_error(result, 0, [200], rms=True).loc[200]
    assert [found.claimed, found.real, found.rms] == pytest.approx([2 / 100**0.5] * 3, rel=0.2)
    assert found.missed == pytest.approx(0.05, abs=0.04)


def test_the_interval_for_a_coverage_has_a_width_and_stays_within_0_to_1():
    result = simulate(Uniform(), Gaussian([0, 0], 1), 100, runs=12)
    always = calibration.coverage(result, "mean", level=1 - 1e-9).iloc[0]
    wilson = stats.binomtest(12, 12).proportion_ci(method="wilson")
    assert [always.covers_low, always.covers_high] == pytest.approx(list(wilson))
    assert always.no_interval_high == pytest.approx(1 - wilson.low)
    nearly = calibration.coverage(result, "mean", level=0.99).iloc[0]
    assert nearly.covers < nearly.covers_high == 1


def test_coverage_by_arm_has_each_arms_own_bias_rmse_and_share():
    result = simulate(Thompson(1), Gaussian([0, 0.2, 0.5], 1), 40, runs=25)
    found = calibration.coverage(result, ["mean", "adr"], 0.8, by_arm=True)
    assert found.index.names == ["estimator", "arm"]
    tables = [estimate(result.log(run), "adr", 0.8) for run in range(25)]
    for arm, truth in enumerate(result.arms.means):
        rows, row = pd.DataFrame([table.loc[arm] for table in tables]), found.loc["ADR", arm]
        errors, given = rows.estimate.dropna() - truth, rows.dropna(subset="low")
        assert [row.bias, row.rmse] == pytest.approx([errors.mean(), (errors**2).mean() ** 0.5])
        bounds = stats.ttest_1samp(errors, 0).confidence_interval()
        assert [row.bias_low, row.bias_high] == pytest.approx(list(bounds))
        assert row.covers == pytest.approx(((given.low <= truth) & (truth <= given.high)).mean())
        assert row.no_interval == pytest.approx(1 - len(given) / 25)


class InTurn:
    def start(self, n_arms, horizon):
        self.arm = 0
        return self

    def probabilities(self):
        return np.eye(2)[self.arm]

    def update(self, arm, reward):
        self.arm = 1 - arm


def test_a_policy_that_does_not_randomise_has_only_the_sample_average():
    result = simulate(InTurn(), Gaussian([0, 0], 1), 30, runs=4)
    with pytest.raises(ValueError, match="InTurn does not randomise"):
        calibration.coverage(result)
    assert calibration.coverage(result, "mean").no_interval.item() == 0


def test_a_policy_on_arrays_is_replayed_once_and_has_the_coverage_of_its_twin():
    asked = []

    class Even:
        def start_runs(self, n_arms, horizon, runs):
            self.shape = runs, n_arms
            return self

        def probabilities(self):
            asked.append(None)
            return np.full(self.shape, 0.5)

        def update(self, arms, rewards):
            pass

    arms = Gaussian([0, 1], 1)
    result = simulate(Even(), arms, 30, runs=20)
    asked.clear()
    found = calibration.coverage(result)
    assert len(asked) == 30
    assert found.equals(calibration.coverage(simulate(Uniform(), arms, 30, runs=20)))
