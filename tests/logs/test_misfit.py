"""Wrongly logged probabilities are noticed, and right ones are not doubted."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from paperlib import DATS, DATSClipping, Gaussian, GuardedDATS, Thompson, estimate, simulate
from paperlib.logs import LogWarning, load
from paperlib.logs.checks import fit


def misfit(log):
    return "".join(finding.message for finding in fit.misfit(log))


@pytest.fixture(scope="module")
def log():
    return simulate(Thompson(gamma=0.2), Gaussian([0.5, 0], 1), 600, 1, batch_size=20).log(0)


@pytest.mark.parametrize(
    "damage",
    [
        lambda log: log.assign(p_0=log.p_1, p_1=log.p_0),
        lambda log: log.assign(p_0=0.5, p_1=0.5),
        lambda log: log[["arm", "reward"]].assign(propensity=0.5),
        lambda log: log[["arm", "reward"]].assign(propensity=log.p_0.clip(0.01)),
        lambda log: log[["arm", "reward"]].assign(propensity=log.p_1.clip(0.01)),
    ],
)
@pytest.mark.filterwarnings("error", "ignore::ResourceWarning")
def test_wrong_probabilities_get_a_warning_and_a_note(log, damage):
    assert not estimate(log, "dr").note.str.contains("fit").any()
    with pytest.warns(LogWarning, match="do not fit the pulls"):
        assert estimate(damage(log.loc[5:]), "dr").note.str.contains("do not fit").all()


def test_the_warning_has_the_counts(log):
    expected = f"arm 0 has {(log.arm == 0).sum()} pulls where about 300 are expected"
    assert expected in misfit(load(log.assign(p_0=0.5, p_1=0.5)))


def split(*pulls):
    arms = np.random.default_rng(0).permutation(np.repeat(range(len(pulls)), pulls))
    return pd.DataFrame({"arm": arms, "reward": 0})


@pytest.mark.parametrize("columns", [["p_0", "p_1"], ["propensity"]])
@pytest.mark.parametrize("fewer", [9_382, 9_510, 9_535, 9_983])
def test_an_even_split_is_doubted_where_the_binomial_test_doubts_it(columns, fewer):
    log = load(split(9_983, fewer).assign(**dict.fromkeys(columns, 0.5)))
    assert bool(misfit(log)) == (binomtest(fewer, 9_983 + fewer).pvalue < 0.001)


def test_one_arm_of_many_that_loses_rows_is_named():
    log = split(5_000, 5_000, 4_650, 5_000).assign(propensity=0.25)
    assert "arm 2 has 4,650 pulls where about 4,912 are expected" in misfit(load(log))


@pytest.mark.parametrize("logged", ["all", "pulled"])
def test_rows_lost_under_a_bandit(logged):
    log = simulate(Thompson(gamma=0.8), Gaussian([0, 0], 1), 20_000, 1, batch_size=500).log(0)
    if logged == "pulled":
        log = log[["arm", "reward"]].assign(propensity=log.p_0.where(log.arm == 0, log.p_1))
    assert not misfit(load(log))
    assert misfit(load(log[(log.arm == 0) | (log.index % 14 > 0)]))


def test_rounding_and_an_arm_that_leaves_are_no_misfit():
    assert not misfit(load(split(*[30_000] * 7).assign(propensity=0.14)))
    both = [split(*[3_000] * 4).assign(propensity=0.25), split(5_000, 5_000).assign(propensity=0.5)]
    assert not misfit(load(pd.concat(both)))


@pytest.mark.parametrize("n_arms", [2, 4])
@pytest.mark.parametrize("is_shared", [False, True])
def test_epsilon_greedy_that_logs_its_branch(n_arms, is_shared):
    rng, epsilon = np.random.default_rng(0), 0.2
    greedy, explores = np.arange(3_000) // 1_000 % n_arms, rng.random(3_000) < epsilon
    arms = np.where(explores, rng.integers(n_arms, size=3_000), greedy)
    log = pd.DataFrame({"arm": arms, "reward": rng.random(3_000)})
    branch = np.where(explores, epsilon / n_arms if is_shared else epsilon, 1 - epsilon)
    assert misfit(load(log.assign(propensity=branch)))
    right = epsilon / n_arms + (1 - epsilon) * (arms == greedy)
    assert not misfit(load(log.assign(propensity=right)))


@pytest.mark.parametrize("policy", [DATS(), DATSClipping(), GuardedDATS(), Thompson()], ids=repr)
@pytest.mark.parametrize("batch_size", [1, 50])
def test_our_own_logs_raise_no_alarm(policy, batch_size):
    result = simulate(policy, Gaussian([0, 0.1, 0.3], 1), 1_000, runs=15, batch_size=batch_size)
    assert [misfit(load(result.log(run))) for run in range(15)] == [""] * 15
