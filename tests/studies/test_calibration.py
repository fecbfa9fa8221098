import numpy as np
import pandas as pd
import pytest
from scipy import stats

from paperlib import (
    DATS,
    Gaussian,
    RandomGaussian,
    Thompson,
    Uniform,
    estimate,
    simulate,
)
from paperlib.logs.analysis.comparisons import quality
from paperlib.studies import calibration
from paperlib.studies.rounds import stops_at

LEVELS = [0.7, 0.9, 0.99]


def test_coverage_counts_dropped_arms_and_sets_those_without_an_interval_apart():
    result = simulate(DATS(), Gaussian([0, 0.2, 0.5], 2), 100, runs=25)
    tables = [estimate(result.log(run), "adr") for run in range(25)]
    low, high = (np.array([table[end] for table in tables]) for end in ("low", "high"))
    found = calibration.coverage(result).loc["ADR"]
    assert found.no_interval == pytest.approx(np.isnan(low).mean()) != 0
    covered = (low <= result.arms.means) & (result.arms.means <= high)
    assert found.covers == pytest.approx(covered.sum() / np.isfinite(low).sum())


def test_the_misses_are_those_of_the_intervals_that_estimate_gives():
    result = simulate(Thompson(gamma=0.1), Gaussian([0, 0], 1), 100, runs=60)
    tables = pd.concat(estimate(result.log(run), "adr") for run in range(60))
    found = calibration.misses(result, ["adr"]).loc["ADR", ["bias", "below", "above", "width"]]
    each = tables.estimate, tables.high < 0, tables.low > 0, tables.high - tables.low
    assert found.tolist() == pytest.approx([x.mean() for x in each]) and found.all()


def test_the_stops_at_a_threshold_are_those_of_a_simulation_with_that_threshold(monkeypatch):
    monkeypatch.setattr("paperlib.simulation.replay.ROUNDS_BETWEEN_LOOKS", 50)
    variant = type("Mine", (DATS,), {"floor": lambda self, t: 1 / t})(warmup=10)
    for policy in DATS(0.1, warmup=10), Thompson("per_arm"), variant:
        results = [simulate(policy, Gaussian([0, 0.4, 0.5], 1), 400, 30, stop_at=x) for x in LEVELS]
        times, wrong = stops_at(results[0], LEVELS)
        assert times.T.tolist() == [each.runs.stop_time.tolist() for each in results]
        assert wrong.T.tolist() == [each.metrics.stopped_wrong.tolist() for each in results]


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


def test_arms_that_draw_their_means_are_held_against_each_runs_own():
    result = simulate(Uniform(sd=1), RandomGaussian(2, spread=1), 200, runs=300)
    found = calibration.claimed_and_real_error(result, 0, [200], rms=True).loc[200]
    assert found.rms == pytest.approx(0.1, rel=0.2)
    tested = quality(result).iloc[0]
    # The gap is N(0, 2), and its estimate has the standard error 0.14.
    assert (tested.covers, tested.power) == pytest.approx((0.95, 0.42), abs=0.06)


@pytest.mark.parametrize("means", [[0.3, 0.3, 0], [0, 0.3, 0.3]])
def test_tied_best_arms_are_lost_only_with_the_last_of_them(means):
    result = simulate(DATS(), Gaussian(means, 1.28), 300, runs=100)
    dropped = result.per_arm.query("mean == 0.3").dropped_at.groupby("run").count()
    assert (dropped == 2).tolist() == result.runs.lost_best.tolist()
    assert 0 < result.runs.lost_best.sum() < result.per_arm.dropped_at[:, 1].count()


def test_the_power_for_a_named_arm_is_that_arms_alone():
    result = simulate(Uniform(), Gaussian([0, 0.8, -0.28], 1), 300, runs=300)
    # Once the winner is found, Holm's method tests the harm at 5%, and it is 1.9 standard errors.
    assert quality(result, arm=2).power[300] == pytest.approx(0.47, abs=0.1)
    assert quality(result).power[300] > 0.98
