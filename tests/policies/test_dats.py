import itertools

import literal
import numpy as np
import pandas as pd
import pytest

from paperlib import (
    DATS,
    TSDR,
    TSIPW,
    Bernoulli,
    DATSClipping,
    Gaussian,
    TwoPhase,
    estimate,
    simulate,
)

ARMS = Gaussian([0, 0.4, 1.0, 0.9], 0.8)
PLAIN = {
    "gamma": 0.01,
    "kappa": lambda t: 1,
    "warmup": 0,
    "doubly_robust": True,
    "adaptive": True,
    "clip": 0,
}


@pytest.mark.parametrize(
    ("policy", "arms", "changes"),
    [
        (DATS(), ARMS, {}),
        (DATS(), Bernoulli([0.1, 0.5, 0.9]), {}),
        (DATS(0.2, 0.7, 12), ARMS, {"gamma": 0.2, "kappa": lambda t: 0.7, "warmup": 12}),
        (DATS(kappa=TwoPhase(9, 1, 20)), ARMS, {"kappa": lambda t: 9 if t <= 20 else 1}),
        (TSDR(), ARMS, {"adaptive": False}),
        (TSIPW(), ARMS, {"adaptive": False, "doubly_robust": False}),
        (DATSClipping(0.05), ARMS, {"gamma": 0, "clip": 0.05}),
    ],
)
def test_the_compiled_policy_is_the_literal_one(policy, arms, changes):
    horizon, n_arms = 100, len(arms.means)
    result = simulate(policy, arms, horizon, runs=3, seed=1)
    for run in range(3):
        log, trace = result.log(run), result.trace(run).iloc[n_arms:]
        steps = zip(*literal.replay(log, horizon, **PLAIN | changes), strict=True)
        mu, sigma, active, best, pi = map(np.array, steps)
        assert trace["estimate"].to_numpy() == pytest.approx(mu, rel=1e-9, abs=1e-12)
        assert trace["sigma"].to_numpy() == pytest.approx(sigma, rel=1e-9)
        assert (trace["active"].to_numpy() == active).all()
        assert trace["pi"].to_numpy()[1:] == pytest.approx(pi[:-1], abs=1e-5)
        sure = np.flatnonzero(best.max(axis=1) >= 0.95)
        assert result.runs.stop_time[run] == (n_arms + 1 + sure[0] if len(sure) else horizon)
        assert result.runs.lost_best[run] == (not active[-1, arms.means.argmax()])
    assert result.per_arm.dropped_at.notna().any()


def test_one_round_by_hand():
    agent = DATS(gamma=0.1).start(2, 100)
    for arm, reward in [(0, 1.0), (1, 0.0), (1, 1.0)]:
        agent.update(arm, reward)
    # Γ = (1, 0 + 1/0.5) and σ̂ = (1, 1), so arm 1 wins with probability Φ(1/√2) = 0.76025.
    assert agent.state.estimate.tolist() == [1, 2]
    assert agent.prob_best()[1] == pytest.approx(0.76025, abs=1e-5)
    assert agent.probabilities()[1] == pytest.approx(0.9 * 0.76025 + 0.05, abs=1e-5)


@pytest.mark.parametrize(("policy", "method"), [(DATS(warmup=30), "adr"), (TSDR(warmup=30), "dr")])
def test_estimate_on_the_log_is_the_policys_own(policy, method):
    result = simulate(policy, ARMS, 2_000, runs=1)
    own = result.per_arm.estimate.to_numpy()
    assert estimate(result.log(0), method).estimate.to_numpy() == pytest.approx(own, rel=1e-10)


def test_the_variance_survives_rewards_near_a_billion():
    near, far = (simulate(DATS(warmup=500), Gaussian([x, x], 1), 500, 1) for x in (0, 1e9))
    assert far.per_arm.sigma.to_numpy() == pytest.approx(near.per_arm.sigma.to_numpy(), rel=1e-5)


def test_other_readings():
    policy = DATS(eliminate=False, plus_one=False, peeking_mean=True, running_centre=True, warmup=9)
    result = simulate(policy, ARMS, 150, runs=1)
    score, pi = literal.scores(result.log(0), 4, peeking=True)
    running = (np.sqrt(pi) * score).cumsum(axis=0) / np.sqrt(pi).cumsum(axis=0)
    sigma = np.sqrt((pi * (score - running) ** 2).sum(axis=0)) / np.sqrt(pi).sum(axis=0)
    assert result.per_arm.estimate.to_numpy() == pytest.approx(running[-1])
    assert result.per_arm.sigma.to_numpy() == pytest.approx(sigma)
    assert result.per_arm.dropped_at.isna().all()


def test_more_first_pulls_only_seed_the_average():
    trace = simulate(DATS(first_pulls=3), ARMS, 20, runs=1).trace(0)
    assert trace["pulled"].loc[:12].sum().tolist() == [3] * 4
    assert (trace["weight"].loc[:12] == 0).all(axis=None)
    assert trace["mean_before"].loc[13].to_numpy() == pytest.approx(trace["reward"].loc[:12].mean())


@pytest.mark.parametrize(
    ("make", "doubly_robust", "power", "clip"),
    [
        (DATS, True, 0.5, 0),
        (TSDR, True, 0, 0),
        (TSIPW, False, 0, 0),
        (DATSClipping, True, 0.5, 0.05),
    ],
)
def test_every_causal_policy_takes_the_other_readings(make, doubly_robust, power, clip):
    reading = {"eliminate": False, "plus_one": False, "peeking_mean": True, "running_centre": True}
    result = simulate(make(0.05, warmup=20, **reading), ARMS, 80, runs=1)
    score, pi = literal.scores(result.log(0), 4, doubly_robust, clip, peeking=True)
    h, last = pi**power, result.trace(0).iloc[-1]
    running = (h * score).cumsum(axis=0) / h.cumsum(axis=0)
    sigma = np.sqrt((h**2 * (score - running) ** 2).sum(axis=0)) / h.sum(axis=0)
    assert last["estimate"].tolist() == pytest.approx(running[-1])
    assert last["sigma"].tolist() == pytest.approx(sigma)
    assert last["active"].all()


def in_numpy(make):
    """The same policy with a step overridden by itself, so that it plays through dats.py."""
    return type("Same", (make,), {"floor": lambda self, t: make.floor(self, t)})


SWITCHES = ["eliminate", "plus_one", "peeking_mean", "running_centre"]


@pytest.mark.parametrize("switches", [*itertools.product([True, False], repeat=4)], ids=str)
@pytest.mark.parametrize("make", [DATS, TSDR, TSIPW, DATSClipping])
def test_the_plain_steps_and_their_compiled_twin_play_the_same_runs(make, switches):
    rng = np.random.default_rng([len(make.__name__), make is DATS, *switches])

    def any_of(*values):
        return values[rng.integers(len(values))]

    given = any_of(0, 0.01, 0.2), any_of(0.7, 1, TwoPhase(3, 0.8, 15)), any_of(0, 1, 12)
    settings = dict(zip(SWITCHES, switches, strict=True), first_pulls=any_of(1, 3))
    if make is DATS:
        settings["power"] = any_of(0, 0.5, 0.75, 1)
    arms = any_of(ARMS, Gaussian([0, 0.5], 2), Gaussian(1e6 + ARMS.means, 1))
    size = {"horizon": 100, "runs": 6, "batch_size": any_of(1, 1, 7)}
    plain = simulate(in_numpy(make)(*given, **settings), arms, **size)
    twin = simulate(make(*given, **settings), arms, **size)
    pd.testing.assert_frame_equal(plain.runs, twin.runs, check_exact=True)
    pd.testing.assert_frame_equal(plain.per_arm, twin.per_arm, rtol=1e-5)
    pd.testing.assert_frame_equal(plain.trace(4), twin.trace(4), rtol=1e-5, atol=1e-6)


def test_an_overridden_floor_and_weight_are_followed():
    class Mine(DATS):
        def floor(self, t):
            return t**-0.5

        def weight(self, pi, t):
            return t * pi**0.25

    result = simulate(Mine(eliminate=False), ARMS, 60, runs=2)
    score, pi = literal.scores(result.log(1), 4)
    h = np.arange(1, len(pi) + 1)[:, None] * pi**0.25
    for t in range(1, len(pi), 9):
        mu = np.average(score[:t], weights=h[:t], axis=0)
        sigma = np.sqrt((h[:t] ** 2 * ((score[:t] - mu) ** 2 + 1)).sum(axis=0)) / h[:t].sum(axis=0)
        expected = (1 - t**-0.5) * literal.largest(mu, sigma) + t**-0.5 / 4
        assert pi[t] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("step", "changed", "same_as"),
    [
        ("score", TSIPW().score, TSIPW()),
        ("weight", lambda pi, t: pi, DATS(power=1)),
        ("average", DATS(plus_one=False).average, DATS(plus_one=False)),
        ("believe", lambda sigma, t: 2 * sigma, DATS(kappa=2)),
        ("drop", lambda mu, sd, active, horizon: active, DATS(eliminate=False)),
        ("floor", lambda t: 0.3, DATS(0.3)),
        ("share_out", DATS(0.3).share_out, DATS(0.3)),
    ],
)
def test_each_step_can_be_overridden(step, changed, same_as):
    parent = TSDR if step == "score" else DATS
    mine = type("Mine", (parent,), {step: lambda self, *arrays: changed(*arrays)})()
    found, expected, plain = (simulate(p, ARMS, 80, 8).runs for p in (mine, same_as, parent()))
    assert found.equals(expected) and not found.equals(plain)


def after_first_pulls(runs):
    agent = DATS().start_runs(2, 100, runs)
    for arm in 0, 1:
        agent.update(np.full(runs, arm), np.full(runs, 1.0))
    return agent


def test_the_agent_on_arrays_scores_with_the_probabilities_that_it_is_given():
    agent = after_first_pulls(2)
    given = agent.probabilities().copy()
    agent.update(np.array([0, 1]), np.array([2.0, 3.0]), [[0.25, 0.75], [0.2, 0.8]])
    assert np.allclose(agent.score, [[1 + 1 / 0.25, 1], [1, 1 + 2 / 0.8]])
    assert np.allclose(agent.h**2, [[0.25, 0.75], [0.2, 0.8]])
    agent.update(np.array([0, 0]), np.zeros(2))  # and next by those that it gave out
    assert np.allclose(agent.h**2, given)


@pytest.mark.parametrize(
    ("probabilities", "message"),
    [
        ([0.5, 0.5], r"the shape \(2,\); give \(2, 2\)"),
        ([[0.5, 0.5], [0.5, 0.6]], "in run 1"),
        ([[0.5, 0.5], [1.5, -0.5]], "in run 1"),
        ([[0.5, 0.5], [np.nan, 1]], "in run 1"),
        ([[0, 1], [0.5, 0.5]], "in run 0"),
        (pd.DataFrame({1: [0.9, 0.9], 0: [0.1, 0.1]}), "is a table"),
    ],
)
def test_bad_probabilities_on_arrays_are_refused_and_change_nothing(probabilities, message):
    agent = after_first_pulls(2)
    with pytest.raises(ValueError, match=message):
        agent.update(np.array([0, 0]), np.zeros(2), probabilities)
    assert agent.t == 0 and (agent.pulls == 1).all()
