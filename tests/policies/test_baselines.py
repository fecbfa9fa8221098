"""The baselines, and what holds for every policy."""

import numpy as np
import pytest
from scipy import special

from paperlib import (
    DATS,
    TSDR,
    TSIPW,
    UCB,
    Bernoulli,
    DATSClipping,
    Gaussian,
    GuardedDATS,
    RandomGaussian,
    Thompson,
    Uniform,
    estimate,
    simulate,
)

ARMS = Gaussian([0, 0.2, 0.5], [1, 2, 0.5])
RANDOMISED = [
    DATS(),
    TSIPW(0),
    TSDR(0),
    DATSClipping(0),
    GuardedDATS(),
    Thompson(),
    Thompson("per_arm"),
    Thompson(0),
    Uniform(),
]


def fed(policy, rewards):
    agent = policy.start(len(rewards), 100)
    for arm, values in enumerate(rewards):
        for reward in values:
            agent.update(arm, reward)
    return agent


@pytest.mark.parametrize(
    ("sd", "variances"),
    [(2, (4, 4)), ([1, 3], (1, 9)), (None, (10 / 3, 10 / 3)), ("per_arm", (2, 4))],
)
def test_thompsons_belief(sd, variances):
    agent = fed(Thompson(sd, gamma=0.2), [[0, 2], [1, 3, 5]])
    wins = special.ndtr(2 / np.sqrt(variances[0] / 2 + variances[1] / 3))
    assert agent.prob_best()[1] == pytest.approx(wins)
    assert agent.probabilities()[1] == pytest.approx(0.8 * wins + 0.1)


def test_thompson_waits_for_some_variance_and_lends_it_to_constant_arms():
    assert fed(Thompson("per_arm"), [[0, 0], [1, 1]]).probabilities().tolist() == [0.5, 0.5]
    assert fed(Thompson("per_arm"), [[0, 0], [0, 2]]).state.sigma.tolist() == pytest.approx(
        [0.5**0.5, 1]
    )


def test_ucb_pulls_the_largest_index():
    log = simulate(UCB(1.5), ARMS, 80, runs=1).log(0)
    for t in range(6, 80):
        seen = log.iloc[:t].groupby("arm").reward
        index = seen.mean() + 1.5 * np.sqrt(seen.var() * np.log(t) / seen.count())
        assert log.arm.iloc[t] == index.idxmax()


def test_ucb_breaks_ties_at_random_and_has_nothing_to_weight_or_stop_on():
    result = simulate(UCB(1), Bernoulli([0, 0]), 400, runs=1)
    assert 150 < result.per_arm.pulls.iloc[0] < 250
    assert result.runs.stop_time.isna().all()
    with pytest.raises(ValueError, match="random"):
        estimate(result.log(0), "adr")


def test_uniform_regret_is_the_average_gap():
    result = simulate(Uniform(), ARMS, 600, runs=200)
    assert (result.log(0).filter(like="p_") == 1 / 3).all(axis=None)
    sd_of_mean = np.std([0.5, 0.3, 0]) * np.sqrt(600 / 200)
    assert result.runs.regret.mean() == pytest.approx(600 * 0.8 / 3, abs=4 * sd_of_mean)


@pytest.mark.parametrize(
    "policy", [DATS(0.1), TSIPW(0.1), TSDR(0.1), Thompson(1, 0.1), GuardedDATS(gamma=0.1)]
)
def test_propensities_sum_to_one_respect_the_floor_and_are_sampled_from(policy):
    result, surplus, variance = simulate(policy, ARMS, 1_000, runs=20), 0, 0
    for run in range(20):
        trace = result.trace(run)
        pi, active = trace["pi"].to_numpy()[24:], trace["active"].to_numpy()[23:-1]
        assert pi.sum(axis=1) == pytest.approx(1, abs=1e-12)
        assert (pi >= 0.1 * active / active.sum(axis=1, keepdims=True) - 1e-15).all()
        assert (pi[~active] == 0).all()
        surplus += (trace["pulled"].to_numpy()[24:] - pi).sum(axis=0)
        variance += (pi * (1 - pi)).sum(axis=0)
    assert (abs(surplus) < 4 * np.sqrt(variance)).all()


@pytest.mark.parametrize("policy", [*RANDOMISED, UCB(2)], ids=repr)
def test_stepping_by_hand_gives_the_simulated_run(policy):
    result = simulate(policy, ARMS, 150, runs=1)
    agent = policy.start(3, 150)
    for arm, reward, *probabilities in result.log(0).itertuples(index=False):
        assert agent.probabilities().tolist() == probabilities
        agent.update(arm, reward)


@pytest.mark.parametrize("policy", [*RANDOMISED, UCB(2)], ids=repr)
@pytest.mark.parametrize(
    "arms",
    [
        Gaussian([1, 1, 1], 0),
        Gaussian([0, 1, 1], 0),
        Bernoulli([0, 0, 1e-3]),
        Gaussian([0, 1e50, -1e50], [1e-50, 1, 1e50]),
    ],
)
def test_degenerate_arms_give_no_nan(policy, arms):
    result = simulate(policy, arms, 300, runs=2, jobs=1)
    assert np.isfinite(result.runs.regret).all()
    assert result.log(1).filter(like="p_").sum(axis=1, skipna=False).to_numpy() == pytest.approx(1)


@pytest.mark.parametrize(
    ("arm", "reward", "message"),
    [
        (0, np.nan, "reward is nan"),
        (0, np.inf, "reward is inf"),
        (0, "1", "reward is '1'"),
        (0, None, "reward is None"),
        (0, 1e300, r"reward is 1e\+300"),
        (3, 1, "arm is 3; give a number from 0 to 2"),
        (-1, 1, "arm is -1"),
        (0.5, 1, "arm is 0.5"),
        (2, 1, "arm 2 has probability 0 in round 5"),
    ],
)
def test_a_rejected_round_changes_nothing(arm, reward, message):
    agent = DATS().start(3, 100)
    for first in [(0, 0), (1, 0), (2, -100), (0, True)]:
        agent.update(*first)
    assert agent.active.tolist() == [True, True, False]
    before = agent.run.tobytes(), agent.arms.tobytes()
    with pytest.raises(ValueError, match=message):
        agent.update(arm, reward)
    assert (agent.run.tobytes(), agent.arms.tobytes()) == before


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: DATS(gamma=1.5), "gamma is 1.5.*at most 1"),
        (lambda: DATS(gamma="0.1"), "gamma is '0.1'"),
        (lambda: TSDR(kappa=0), "kappa is 0"),
        (lambda: TSIPW(warmup=2.5), "warmup is 2.5"),
        (lambda: DATSClipping(delta=-1), "delta is -1"),
        (lambda: Thompson(sd=-1), "sd is -1"),
        (lambda: Thompson(sd="own"), "per_arm"),
        (lambda: Thompson(sd=[1, 2]).start(3, 10), "2 values for 3 arms"),
        (lambda: Thompson(gamma=[0.6, 0.6]), "floors in gamma sum to 1.2"),
        (lambda: Thompson(gamma=[0.1, -0.1]), r"gamma\[1\] is -0.1"),
        (lambda: Thompson(gamma=[0.1, 0.1]).start(3, 10), "gamma has 2 values for 3 arms"),
        (lambda: Thompson(warmup=-1), "warmup is -1"),
        (lambda: UCB(np.nan), "beta is nan"),
        (lambda: UCB(1).start(6, 11), "horizon is 11.*at least 12"),
        (lambda: DATS().start(1, 10), "n_arms is 1"),
    ],
)
def test_bad_settings(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@pytest.mark.parametrize("sd", [1, None, "per_arm", 0])
@pytest.mark.parametrize("arms", [RandomGaussian(12, 0.3), Bernoulli([0.02, 0.03, 0.5, 0.5])])
def test_skipping_integrals_changes_no_choice_of_thompson_sampling(sd, arms):
    result = simulate(Thompson(sd, gamma=0.05), arms, 2_000, runs=10)
    for run in range(10):  # a log is played with every integral, and checks the regret too
        assert np.bincount(result.log(run).arm).tolist() == result.per_arm.pulls[run].tolist()


def test_thompsons_warm_up_is_that_of_dats():
    arms = Gaussian([0, 9], 1)
    for policy in Thompson(1, warmup=30), DATS(warmup=30):
        result = simulate(policy, arms, 40, runs=1)
        assert (result.log(0).p_1.loc[3:32] == 0.5).all() and result.log(0).p_1[33] > 0.99
        assert result.runs.stop_time[0] == 32


def test_thompsons_kappa_scales_the_belief_and_not_the_standard_error():
    agent = fed(Thompson("per_arm", kappa=0.7), [[0, 2], [1, 3, 5]])
    assert agent.probabilities()[1] == pytest.approx(special.ndtr(2 / 0.7 / np.sqrt(1 + 4 / 3)))
    assert agent.state.sigma[0] == pytest.approx(1)


def test_floors_that_sum_to_one_are_a_fixed_split():
    log = simulate(Thompson(gamma=[0.1, 0.2, 0.7]), ARMS, 50, runs=1).log(0)
    assert np.allclose(log.filter(like="p_").loc[7:], [0.1, 0.2, 0.7])


def test_a_floor_for_each_arm():
    agent = fed(Thompson(2, gamma=[0.25, 0.05]), [[0, 2], [1, 3, 5]])
    wins = special.ndtr(2 / np.sqrt(4 / 2 + 4 / 3))
    assert agent.probabilities() == pytest.approx([0.25 + 0.7 * (1 - wins), 0.05 + 0.7 * wins])
    result = simulate(Thompson(gamma=[0.5, 0.1, 0], warmup=9), ARMS, 2_000, runs=5)
    for run in range(5):
        assert (result.log(run).filter(like="p_").loc[7:] >= [0.5, 0.1, 0]).all(axis=None)


def test_policies_with_a_number_for_each_arm_compare_and_keep_their_numbers():
    sds = np.array([1.0, 2.0])
    policy = Thompson(sds, sds / 10)
    assert {policy} == {Thompson(sds.copy(), [0.1, 0.2])} and Uniform(sds) == Uniform([1, 2])
    sds[0] = 5
    assert policy == Thompson([1, 2], [0.1, 0.2]) != Thompson(sds, [0.1, 0.2])
