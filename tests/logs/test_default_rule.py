"""With no method named, `estimate` and `contrasts` hold their level, or say why they cannot."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from paperlib import (
    DATS,
    UCB,
    Bernoulli,
    Drifting,
    Gaussian,
    Resampled,
    Thompson,
    Uniform,
    contrasts,
    estimate,
    read_log,
    simulate,
)
from paperlib.logs import LogWarning, load

UNCERTAINTY = ["stderr", "low", "high", "p_value", "p_holm"]
SIZES = np.linspace(0.5, 1.5, 40)
RARE = Resampled({0: np.r_[200 * SIZES, [0] * 7960], 1: np.r_[5 * SIZES, [0] * 160]})
FLOOR = Thompson(gamma=0.1)


def pulled_only(log):
    own = log.filter(like="p_").to_numpy()[np.arange(len(log)), log["arm"]]
    return log[["arm", "reward"]].assign(propensity=own)


@pytest.fixture(scope="module")
def log():
    return simulate(Thompson(gamma=0.3), Bernoulli([0.1, 0.3]), 1_200, 2, batch_size=50).log(1)


def test_it_takes_the_best_method_that_the_log_allows(log):
    fixed = simulate(Uniform(), Gaussian([0, 1], 1), 300, 1).log(0)[["arm", "reward"]]
    drifting = log.assign(reward=log.reward + np.linspace(0, 1, len(log)))
    for source, methods in [
        (log, ("adr", "matched")),
        (drifting, ("dr", "matched")),
        (pulled_only(log), ("dr", "dr")),
        (fixed, ("mean", "mean")),
    ]:
        for call, method in zip(
            (estimate, lambda *x: contrasts(x[0], 0, *x[1:])), methods, strict=True
        ):
            table = call(source)
            assert set(table["method"]) == {method} and table["low"].notna().all()
            assert_allclose(table["estimate"], call(source, method)["estimate"])
    pd.testing.assert_frame_equal(
        contrasts(log, 0).drop(columns="method"), contrasts(log, 0, "matched")
    )


def test_a_starved_arm_gets_the_pooled_standard_error(log):
    s = (log.reward - log.groupby("arm").reward.transform("mean")).std(ddof=0)
    scored = log.loc[log.index[log.arm == 0][0] + 1 :].query("p_0 > 0")
    floor = s * np.sqrt(len(scored)) / np.sqrt(scored.p_0).sum()
    assert estimate(log, "adr").stderr[0] < floor == pytest.approx(estimate(log).stderr[0])

    brief, later = pulled_only(log), log.loc[log.index[log.arm == 0][0] + 1 :]
    floor = s * np.sqrt((later.p_0[later.arm == 0] ** -2.0).sum()) / len(later)
    assert estimate(brief, "dr").stderr[0] < floor == pytest.approx(estimate(brief).stderr[0])
    assert contrasts(brief, 0).stderr[1] > max(floor, contrasts(brief, 0, "dr").stderr[1])


def test_an_arm_whose_variance_is_well_known_keeps_its_own():
    log = simulate(Uniform(), Gaussian([0, 0], [1, 10]), 2_000, 1).log(0)
    assert estimate(log).stderr[0] == pytest.approx(1 / np.sqrt(1_000), rel=0.1)


@pytest.mark.parametrize(
    ("rewards", "reason"),
    [([0], "constant|never vary"), ([1, 0, 1], "fewer than 5"), ([500, *[0, 1] * 20], "extreme")],
)
@pytest.mark.parametrize("brief", [False, True])
def test_an_arm_that_rests_on_a_few_rewards_gets_no_interval(log, rewards, reason, brief):
    log = (pulled_only(log) if brief else log).astype({"reward": float})
    log.loc[log.arm == 0, "reward"] = 0
    log.loc[log.index[log.arm == 0][5 : 5 + len(rewards)], "reward"] = rewards
    means, gaps = estimate(log), contrasts(log, 0)
    assert means.low.isna().tolist() == [True, False] and means.note.str.contains(reason)[0]
    assert gaps[UNCERTAINTY].isna().all(axis=None) and gaps.note.str.contains(reason)[1]
    assert means.estimate.notna().all() and gaps.estimate.notna().all()


def test_a_doubt_about_the_whole_log_withholds_every_interval(log):
    with pytest.warns(LogWarning):
        shared_users = read_log(log.assign(user_id=np.arange(len(log)) % 300))
    unrandomised = simulate(UCB(2), Gaussian([0, 0.5], 1), 1_000, 1).log(0)
    for source, reason in [(shared_users, "several rows"), (unrandomised, "shares change")]:
        for table in estimate(source), contrasts(source, 0):
            assert table.filter(UNCERTAINTY).isna().all(axis=None)
            assert table.note.str.contains(reason).all()
        assert contrasts(source, 0, "mean").p_value.notna().all()


@pytest.mark.filterwarnings("ignore::paperlib.logs.LogWarning")
@pytest.mark.parametrize(
    ("policy", "arms", "truth", "fooled"),
    [
        (FLOOR, Drifting(Bernoulli([0.1] * 3), 0.3), 0.25, "adr"),
        (FLOOR, RARE, 1, "matched"),
        (DATS(), Gaussian([0] * 4, 1), 0, "adr"),
    ],
)
def test_equal_arms_that_fool_a_textbook_test_do_not_fool_the_default(policy, arms, truth, fooled):
    result = simulate(policy, arms, 1_500, runs=80, batch_size=10)
    logs = [result.log(run) for run in range(80)]
    assert sum(contrasts(log, 0, fooled).p_holm.min() < 0.05 for log in logs) > 8
    for either in logs, [pulled_only(log) for log in logs]:
        checked = [load(log) for log in either]
        assert sum(contrasts(log, 0).p_holm.min() < 0.05 for log in checked) <= 8
        given = pd.concat(map(estimate, checked)).dropna(subset="low")
        assert len(given) >= 80 and ((given.low <= truth) & (truth <= given.high)).mean() > 0.9


def test_a_rare_rates_interval_reaches_as_far_up_as_wilsons():
    clicks = pd.DataFrame({"arm": 0, "reward": 1 * (np.random.default_rng(0).random(1_000) < 0.01)})
    row, wilson = estimate(clicks).iloc[0], stats.binomtest(clicks.reward.sum(), 1_000)
    assert row.high == pytest.approx(wilson.proportion_ci(method="wilson").high, rel=0.01)
    assert row.low == pytest.approx(row.estimate - 1.96 * row.stderr, rel=1e-3)
    assert estimate(clicks.assign(reward=-clicks.reward)).low[0] == pytest.approx(-row.high)


@pytest.mark.parametrize("policy", [Thompson(gamma=[0.25, 0.04, 0.04, 0.04]), Uniform()], ids=repr)
def test_intervals_hold_for_the_best_of_four_revenue_arms(policy):
    sales = np.r_[np.zeros(190_000), stats.lognorm(1.3).ppf((np.arange(10_000) + 0.5) / 10_000)]
    arms = Resampled(
        {arm: mean * sales / sales.mean() for arm, mean in enumerate([1, 0.5, 1.5, 3])}
    )
    result = simulate(policy, arms, 4_200, runs=250, batch_size=300)
    logs = [load(result.log(run)) for run in range(250)]
    means = pd.DataFrame([estimate(log).loc[3] for log in logs]).dropna()
    gaps = pd.DataFrame([contrasts(log, 0).loc[3] for log in logs]).dropna()
    assert (means.high > 3).mean() > (means.estimate + 1.96 * means.stderr > 3).mean() + 0.03
    for table, truth in (means, 3), (gaps, 2):
        assert len(table) > 50 and ((table.low < truth) & (truth < table.high)).mean() > 0.9
    assert ((gaps.low > 0) | (gaps.high < 0)).equals(gaps.p_value < 0.05)


def test_gaussian_rewards_keep_their_symmetric_intervals():
    log = simulate(FLOOR, Gaussian([0, 0, 0.1, 0.25], 1), 400, 1, batch_size=20).log(0)
    for table in estimate(log), contrasts(log, 0):
        assert_allclose(table.high - table.low, 2 * stats.norm.ppf(0.975) * table.stderr)
