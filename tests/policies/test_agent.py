"""An agent that is stepped by hand scores each reward with the probabilities that were used."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from paperlib import DATS, Gaussian, GuardedDATS, Thompson, estimate, simulate

ARMS = Gaussian([0, 0.2, 0.8], 1)


class Variant(DATS):
    def floor(self, t):
        return self.gamma


@pytest.mark.parametrize("policy", [DATS(), Variant(), GuardedDATS(), Thompson()], ids=repr)
@pytest.mark.parametrize("looks", [False, True])
def test_asked_once_a_batch_it_gives_what_simulate_used(policy, looks):
    result = simulate(policy, ARMS, 200, runs=3, batch_size=40)
    for log in map(result.log, range(3)):
        agent = policy.start(3, 200)
        for t, (arm, reward, *used) in enumerate(log.itertuples(index=False)):
            if t >= 40 and t % 40 == 0:
                assert_allclose(agent.probabilities(), used, atol=1e-9)
            agent.update(arm, reward, used if t < 40 else None)
            if looks:
                assert agent.active.any() and agent.prob_best().sum() == pytest.approx(1)
    assert result.per_arm.dropped_at.notna().any() == isinstance(policy, DATS)


@pytest.mark.parametrize("policy", [DATS(eliminate=False), Variant(eliminate=False)], ids=repr)
def test_told_of_other_probabilities_it_believes_what_adr_does(policy):
    rng, agent, rows = np.random.default_rng(0), policy.start(3, 300), []
    for t in range(300):
        pi = agent.probabilities() if t < 3 else 0.5 * agent.probabilities() + [0.3, 0.1, 0.1]
        arm = rng.choice(3, p=pi)
        rows.append((arm, rng.normal(ARMS.means[arm]), *pi))
        agent.update(arm, rows[-1][1], probabilities=pi)
    log = pd.DataFrame(rows, columns=["arm", "reward", "p_0", "p_1", "p_2"])
    assert_allclose(agent.state.estimate, estimate(log, "adr").estimate)


@pytest.mark.parametrize("policy", [DATS(), Variant()], ids=repr)
def test_whole_batches_of_first_pulls_starve_no_arm(policy):
    agent = policy.start(3, 100)
    for arm in range(3):
        assert agent.probabilities()[arm] == 1
        for _ in range(10):
            agent.update(arm, 5.0)
    assert_allclose(agent.probabilities(), 1 / 3)


@pytest.mark.parametrize(
    ("probabilities", "message"),
    [
        ([0.5, 0.5], "one for each of the 3 arms"),
        ([0.5, 0.5, 0.5], "sum to 1"),
        ([1.5, -0.5, 0], r"probabilities\[1\] is -0.5"),
        (0.5, "flat list"),
        ([0, 0.5, 0.5], "arm 0 has probability 0 in round 4"),
    ],
)
@pytest.mark.parametrize("policy", [DATS(), Variant()], ids=repr)
def test_bad_probabilities_change_nothing(policy, probabilities, message):
    agent = policy.start(3, 100)
    for arm in range(3):
        agent.update(arm, 1.0)
    before = agent.state
    with pytest.raises(ValueError, match=message):
        agent.update(0, 2.0, probabilities)
    assert agent.state.equals(before)


@pytest.mark.parametrize("policy", [DATS(), Variant(), Thompson(1, [0.1, 0.2, 0])], ids=repr)
def test_a_copy_made_in_mid_batch_goes_on_alike_and_apart(policy):
    agent = policy.start(3, 100)
    for arm in (0, 1, 2, 1):
        agent.probabilities()
        agent.update(arm, arm / 4)
    twins = [copy.copy(agent), copy.deepcopy(agent), pickle.loads(pickle.dumps(agent))]
    for each in [agent, *twins]:
        each.update(2, 1.0)
    assert agent.state.pulls.sum() == 5 and all(twin.state.equals(agent.state) for twin in twins)
