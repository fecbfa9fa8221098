import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

from paperlib import Bernoulli, Drifting, Gaussian, Thompson, Uniform, contrasts, estimate, simulate
from paperlib.logs import LogWarning
from paperlib.logs.analysis import significance
from paperlib.logs.analysis.comparisons import quality


@pytest.fixture(scope="module")
def result():
    return simulate(Thompson(gamma=0.2), Gaussian([0, 0.1, 0.4], 1), 400, 12, batch_size=20)


def test_three_rounds_by_hand():
    log = pd.DataFrame({"arm": list("caca"), "reward": [2, 4, 0, 5], "p_a": [0.5, 0.5, 0.25, 0.75]})
    row = contrasts(log.assign(p_c=1 - log.p_a), "c", "matched").loc["a"]
    # The surprises are 2, −3 and 3, x − q is 1/2, −1/4 and 1/4, and h is 2, 4/√3 and 4/√3.
    weight = 1 / 2 + np.sqrt(3) / 2
    assert row.estimate == pytest.approx((2 + 2 * np.sqrt(3)) / weight)
    assert row.stderr == pytest.approx(np.sqrt(4 + 9 + 9) / weight)


@pytest.mark.parametrize("lift", [0, 10])
def test_the_formula_a_round_at_a_time_on_any_scale(result, lift):
    log, terms = result.log(0), []
    log["reward"] += lift * (log.arm == 1)
    for t, (arm, reward, control, other, _) in enumerate(log.values):
        if t and arm < 2 and control * other > 0:
            q = other / (other + control)
            e = reward - log.reward.iloc[:t].mean()
            terms.append((arm - q, q * (1 - q), other + control, e))
    centred, w, s, e = np.transpose(terms)
    h = 1 / np.sqrt(w * s)
    y = h * centred * e
    d = y.sum() / (h @ w)
    stderr = np.sqrt(max((e**2 / s).sum(), ((y - h * w * d) ** 2).sum())) / (h @ w)
    for shift in (0, 1e9):
        row = contrasts(log.assign(reward=log.reward + shift), 0, "matched").loc[1]
        assert [row.estimate, row.stderr] == pytest.approx([d, stderr], rel=1e-5)


def test_two_equal_arms_under_a_low_floor_differ_in_one_log_of_twenty():
    result = simulate(Thompson(gamma=0.02), Gaussian([0, 0], 1), 2_000, 1_000, batch_size=50)
    assert quality(result).winner.item() == pytest.approx(0.05, abs=0.02)  # 3 standard errors


def test_the_clock_of_planned_looks_runs_only_while_both_arms_are_in_play():
    rng = np.random.default_rng(0)
    pi = np.repeat([[0.5, 0.5, 0], [0.25, 0.25, 0.5]], 200, axis=0)
    log = pd.DataFrame(pi, columns=["p_0", "p_1", "p_2"])
    log = log.assign(arm=[rng.choice(3, p=row) for row in pi], reward=rng.normal(size=400))
    table = contrasts(log, 0, planned_rounds=1_000)
    reach = norm.ppf(1 - 0.05 / 4) / np.sqrt([0.4, 0.2])
    assert_allclose((table.high - table.estimate) / table.stderr, reach)


@pytest.mark.filterwarnings("error", "ignore::ResourceWarning")
def test_a_probability_too_small_to_subtract_from_one_still_gives_an_interval():
    log = simulate(Uniform(), Gaussian([0, 1], 1), 200, 1).log(0)
    log.loc[200, ["arm", "p_0", "p_1"]] = 1, 1e-300, 1.0
    before = contrasts(log.loc[:199], 0, "matched").estimate[1]
    assert contrasts(log, 0, "matched").estimate[1] == pytest.approx(before)


def test_the_boundarys_multiplier_and_its_p_value_agree(result):
    p_value = contrasts(result.log(0), 0, "matched", planned_rounds=500).p_value[2]
    table = contrasts(result.log(0), 0, "matched", level=1 - p_value, planned_rounds=500)
    assert table.low[2] == pytest.approx(0, abs=1e-9)
    found = significance.p_values(np.array([0.0, np.nan]), 0.5)
    assert found == pytest.approx([1, np.nan], nan_ok=True)


def test_a_random_walk_crosses_the_boundary_just_under_one_time_in_twenty():
    steps = np.arange(1, 501)
    z = np.random.default_rng(0).normal(size=(8_000, 500)).cumsum(axis=1) / np.sqrt(steps)
    crossed = (abs(z) > significance.multiplier(0.05, steps / 500)).any(axis=1)
    assert 0.04 < crossed.mean() < 0.055


def test_a_planned_test_ends_at_its_length_and_says_so(result):
    log = result.log(0)
    with pytest.warns(LogWarning, match="after 300 rounds, so the log's last 100 are left out"):
        longer = contrasts(log, 0, planned_rounds=300)
    pd.testing.assert_frame_equal(longer, contrasts(log.loc[:300], 0, planned_rounds=300))


@pytest.mark.parametrize("method", [None, "matched", "adr"])
def test_quality_counts_what_contrasts_reports(method):
    result = simulate(Thompson(gamma=0.3), Gaussian([0, 0.4, 0.7], 1), 300, 16, batch_size=20)
    looks, logs = [150, 300], [result.log(run) for run in range(16)]

    def tables(method, **plan):
        return [[contrasts(log.loc[:n], 0, method, **plan) for n in looks] for log in logs]

    def found(tables, arm=2):
        return np.array([[x.p_holm[arm] < 0.05 < x.estimate[arm] for x in run] for run in tables])

    plain, measured = tables(method), quality(result, method, looks=looks)
    assert_allclose(measured.power, found(plain).mean(axis=0))
    assert_allclose(measured.second_power, found(plain, 1).mean(axis=0))
    planned = found(tables(method, planned_rounds=300)).any(axis=1).mean()
    assert 0 < measured.planned_power[300] == planned
    lifts = [x[hit.argmax()].estimate[2] for x, hit in zip(plain, found(plain), strict=True)]
    expected = np.mean(lifts, where=found(plain).any(axis=1)) / 0.7
    assert measured.overstated[300] == pytest.approx(expected)
    bare = tables(method or "matched")
    covers = [[(x.low <= [0.4, 0.7]) & (x.high >= [0.4, 0.7]) for x in run] for run in bare]
    assert_allclose(measured.covers, np.mean(covers, axis=(0, 2)))


def test_it_keeps_its_level_under_drift_and_planned_looks_where_adr_and_plain_looks_do_not():
    arms = Drifting(Bernoulli([0.1] * 3), 0.3)
    result = simulate(Thompson(gamma=0.1), arms, 2_000, runs=300, batch_size=100)
    last = quality(result, looks=range(100, 2_001, 100)).loc[2_000]
    assert last.winner < 0.08 and last.planned_ever < 0.06
    assert quality(result, "adr").winner[2_000] > 0.2 and last.ever > 0.12


def test_what_it_cannot_give_is_said():
    log = simulate(Uniform(), Gaussian([0, 1], 1), 50, 1).log(0)
    apart = log.assign(p_0=1.0 * (log.arm == 0), p_1=0.5 * log.arm, p_2=0.5 * log.arm)
    assert contrasts(apart, 0, "matched").note.str.split(";").str[0].tolist() == [
        "never in play together",
        "never pulled",
    ]
    assert "constant rewards" in contrasts(log.assign(reward=1), 0, "matched").note[1]
    for call, message in [
        (lambda: estimate(log, "matched"), "no estimate for one"),
        (lambda: contrasts(log[["arm", "reward"]].assign(p=0.5), 0, "matched"), "every arm's"),
        (lambda: contrasts(log, 0, "matched", planned_rounds=0), "planned_rounds is 0"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_an_arm_that_never_paid_is_noted_because_the_contrast_still_gives_it_an_interval():
    log = simulate(Uniform(), Bernoulli([0.3, 0.3, 0.0]), 600, 1).log(0)
    table = contrasts(log, 0, "matched")
    assert table.p_holm[2] < 0.05 and "never vary" in table.note[2] and table.note[1] == ""
