"""next_probabilities gives what `simulate` used next, from nothing but the log."""

import warnings

import literal
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

import paperlib as pl
from paperlib import next_probabilities
from paperlib.logs import LogWarning

pytestmark = pytest.mark.filterwarnings("error", "ignore::ResourceWarning")

HALF = pl.Thompson(gamma=0.5)
POLICIES = [HALF, pl.Thompson(), pl.Thompson("per_arm"), pl.Thompson([1, 2, 1, 1]), pl.Uniform()]
POLICIES += [pl.DATS(), pl.DATS(0.1, pl.TwoPhase(3, 1, 100), warmup=70), pl.TSDR(), pl.TSIPW()]
POLICIES += [pl.DATSClipping(), pl.DATS(0, eliminate=False), pl.DATS(peeking_mean=True)]
POLICIES += [pl.GuardedDATS(), pl.GuardedDATS(gamma=0.2, power=0.5)]


def batch(rng, pi, size, means):
    arms = rng.choice(pi.index, size, p=pi)
    rewards = rng.normal([means[arm] for arm in arms])
    return pd.DataFrame({"arm": arms, "reward": rewards}).assign(**pi.add_prefix("p_"))


@pytest.mark.parametrize("policy", POLICIES, ids=repr)
@pytest.mark.parametrize("batch_size", [1, 50])
def test_it_equals_what_simulate_used_next(policy, batch_size):
    arms = pl.Gaussian([0, 0.8, 0.7, -1], 1)
    result = pl.simulate(policy, arms, 600, runs=3, jobs=1, batch_size=batch_size)
    for log in map(result.log, range(3)):
        for played in (50, 100, 300, 550):
            found = next_probabilities(policy, log.loc[:played], horizon=600)
            assert_allclose(found, log.loc[played + 1].filter(like="p_"), rtol=0, atol=1e-9)


def test_dats_scores_with_the_logged_probabilities():
    log = pd.DataFrame({"arm": list("abab"), "reward": [1, 0, 2, 1], "p_a": [0.5, 0.5, 0.8, 0.6]})
    beliefs = []
    # Rounds 3 and 4 are scored: a gets 1 + 1/0.8 and then 1.5, and b gets 0 and then 1/0.4.
    for scores, pi in [([2.25, 1.5], [0.8, 0.6]), ([0, 2.5], [0.2, 0.4])]:
        h = np.sqrt(pi)
        mean = h @ scores / h.sum()
        beliefs.append((mean, h**2 @ ((scores - mean) ** 2 + 1) / h.sum() ** 2))
    (a, variance_a), (b, variance_b) = beliefs
    expected = 0.9 * norm.cdf((a - b) / np.sqrt(variance_a + variance_b)) + 0.05
    found = next_probabilities(pl.DATS(0.1), log.assign(p_b=1 - log.p_a), horizon=1000)
    assert found["a"] == pytest.approx(expected)


@pytest.mark.parametrize("policy", [HALF, pl.DATS(), pl.GuardedDATS()], ids=repr)
def test_the_split_is_even_until_every_arm_has_its_first_pulls(policy):
    for log in (None, pd.DataFrame()):
        first = next_probabilities(policy, log, horizon=100, arms=["new", "old"])
        assert list(first.items()) == [("new", 0.5), ("old", 0.5)]
    begun = pl.simulate(policy, pl.Gaussian([0, 5, 9], 1), 100, runs=1).log(0).loc[:2]
    assert_allclose(next_probabilities(policy, begun, horizon=100), 1 / 3)


@pytest.mark.parametrize("policy", [HALF, pl.Uniform(), pl.DATS(), pl.DATSClipping()], ids=repr)
def test_an_arm_stays_dropped_though_it_looks_best(policy):
    rng, means = np.random.default_rng(0), {"a": 0, "b": 0, "best": 3}
    days = [pd.Series(pi, list(means)) for pi in ([1 / 3] * 3, [0.5, 0.5, 0])]
    log = pd.concat([batch(rng, pi, 60, means) for pi in days])
    found = next_probabilities(policy, log, horizon=1000)
    assert found["best"] == 0 and found.sum() == pytest.approx(1) and found["a"] > 0


@pytest.mark.parametrize("policy", POLICIES[:3] + POLICIES[4:], ids=repr)
@pytest.mark.parametrize("column", [{"p_c": 0}, {"p_c": np.nan}, {}], ids=str)
def test_a_new_arm_evens_the_split_however_its_column_was_filled(policy, column):
    log = batch(np.random.default_rng(0), pd.Series(0.5, ["a", "b"]), 100, {"a": 0, "b": 0.5})
    plain = next_probabilities(policy, log, horizon=1000)
    assert_allclose(next_probabilities(policy, log, 1000, arms=["b", "a"]), plain[::-1])
    log, arms = log.assign(**column), ["a", "b", "c"]
    warnings.filterwarnings("ignore", "left out 'p_c'")  # a wholly blank column names no arm
    assert_allclose(next_probabilities(policy, log, 1000, arms=arms), 1 / 3)
    if column == {"p_c": 0}:
        assert_allclose(next_probabilities(policy, log, 1000), 1 / 3)
    assert_allclose(next_probabilities(policy, log, 1000, arms=arms, retired=["c"]), [*plain, 0])


DAILY = [HALF, pl.Thompson(), pl.DATS(0.2, warmup=50, eliminate=False), pl.GuardedDATS(gamma=0.2)]


@pytest.mark.parametrize("policy", [*DAILY, pl.DATSClipping(0.05, 3)], ids=repr)
@pytest.mark.parametrize("fills", [False, True])
def test_the_daily_loop_with_an_arm_added_on_day_5_and_one_retired_on_day_8(policy, fills):
    rng, log, days = np.random.default_rng(0), None, {}
    means = {"old": 10, "new": 10.05, "added": 10.4}
    for day in range(1, 15):
        arms, retired = list(means)[: 2 if day < 5 else 3], ["new"] if day >= 8 else []
        pi = days[day] = next_probabilities(policy, log, 14 * 200, arms=arms, retired=retired)
        assert pi.sum() == pytest.approx(1)
        log = pd.concat([log, batch(rng, pi.drop(retired), 200, means)], ignore_index=True)
        log = log.fillna(0) if fills else log
    assert_allclose(days[5], 1 / 3)
    assert days[7]["new"] > 0 and all(days[day]["new"] == 0 for day in range(8, 15))
    assert days[14]["added"] > 0.7


def test_the_arms_keep_their_scores_when_another_joins():
    rng, means = np.random.default_rng(0), {"a": 0, "b": 0.1, "c": 0.2}
    days = [pd.Series(0.5, ["a", "b"]), pd.Series(1 / 3, list(means))]
    log = pd.concat([batch(rng, pi, 80, means) for pi in days], ignore_index=True).fillna(0)
    scored_from = dict.fromkeys("ab", max(log.arm.eq(arm).idxmax() for arm in "ab") + 1)
    scored_from["c"], beliefs = log.arm.eq("c").idxmax() + 1, []
    for arm, start in scored_from.items():
        before = log.reward.where(log.arm == arm).expanding().mean().shift()
        score = (before + (log.arm == arm) * (log.reward - before) / log[f"p_{arm}"])[start:]
        h = np.sqrt(log[f"p_{arm}"][start:])
        mean = h @ score / h.sum()
        beliefs.append((mean, np.sqrt(h**2 @ ((score - mean) ** 2 + 1)) / h.sum()))
    expected = 0.9 * literal.largest(*np.transpose(beliefs)) + 0.1 / 3
    assert_allclose(next_probabilities(pl.DATS(0.1), log, 1000), expected, atol=1e-5)


@pytest.mark.parametrize("make", [pl.DATS, pl.Thompson])
def test_a_new_arm_gets_the_warm_up(make):
    rng, means = np.random.default_rng(0), {"a": 0, "b": 0.1, "c": 0.5}
    days = [pd.Series(0.5, ["a", "b"]), pd.Series(1 / 3, list(means))]
    log = pd.concat([batch(rng, pi, 80, means) for pi in days])
    assert next_probabilities(make(warmup=40), log, 1000)["c"] > 0.5
    assert_allclose(next_probabilities(make(warmup=80), log, 1000), 1 / 3)


def test_each_arms_floor_follows_the_order_of_arms():
    rng, means = np.random.default_rng(0), {"a": 0, "b": 9, "c": 0}
    log, policy = (
        batch(rng, pd.Series(1 / 3, list(means)), 60, means),
        pl.Thompson(1, [0.3, 0.1, 0]),
    )
    assert_allclose(next_probabilities(policy, log, 100, arms=["c", "a", "b"]), [0.3, 0.1, 0.6])
    found = next_probabilities(policy, log, 100, arms=["c", "a", "b"], retired="a")
    assert_allclose(found, [0.3, 0, 0.7])
    assert_allclose(next_probabilities(policy, None, 100, arms=list(means)), [0.5, 0.3, 0.2])
    with pytest.raises(ValueError, match="give the values by label"):
        next_probabilities(policy, log, 100)


def test_a_file_gives_what_its_frame_does(tmp_path):
    log = pl.simulate(HALF, pl.Gaussian([0, 0.2], 1), 200, runs=1, batch_size=50).log(0)
    log.to_csv(tmp_path / "log.csv")
    found = next_probabilities(HALF, tmp_path / "log.csv", 400, arms=[0, 1])
    pd.testing.assert_series_equal(found, next_probabilities(HALF, log, 400))


def test_what_it_cannot_serve():
    class Mine:
        def start(self, n_arms, horizon):
            return self

    log = pl.simulate(HALF, pl.Gaussian([0, 1], 1), 400, runs=1).log(0)
    pulled_only = log[["arm", "reward"]].assign(propensity=0.5)
    for policy, given, options, message in [
        (Mine(), log, {}, "cannot serve Mine"),
        (pl.Thompson, log, {}, "policy is the class"),
        (pl.UCB(2), log, {}, "whole batch to one arm"),
        (HALF, pulled_only, {}, "every arm's probability .* only the pulled arm's"),
        (HALF, None, {}, "name the arms"),
        (HALF, None, {"arms": "ab"}, "arms is 'ab'"),
        (HALF, log, {"arms": [0, 2]}, "the log has the arm 1"),
        (HALF, log, {"retired": [2]}, "retired has 2"),
        (HALF, log, {"retired": [0, 1]}, "every arm is retired"),
        (type("Mine", (pl.DATS,), {"floor": lambda self, t: 0.1})(), log, {}, "cannot serve Mine"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            next_probabilities(policy, given, **{"horizon": 1000} | options)
    with pytest.warns(LogWarning, match="do not fit the pulls"):
        next_probabilities(HALF, log.loc[5:].assign(p_0=0.9, p_1=0.1), 1000)


def test_only_a_policy_that_uses_the_horizon_refuses_a_longer_log():
    policy = pl.Thompson(gamma=0.2)
    log = pl.simulate(policy, pl.Gaussian([0, 0.2], 1), 200, 1).log(0)
    assert next_probabilities(policy, log, 100).equals(next_probabilities(policy, log, 999))
    with pytest.raises(ValueError, match="horizon is 100, but the log has 200 rounds"):
        next_probabilities(pl.DATS(), log, 100)
