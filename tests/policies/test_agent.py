"""An agent that is stepped by hand scores each reward with the probabilities that were used."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from paperlib import DATS, Gaussian, GuardedDATS, Thompson, TwoPhase, estimate, simulate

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


class Keeping(DATS):
    """It keeps a sum, and counts its decisions."""

    total = decisions = 0

    def weight(self, pi, t):
        self.total = self.total + pi
        return (self.total / t) ** 0.5

    def believe(self, sigma, t):
        self.decisions += 1
        return sigma * (1 + 1 / self.decisions)


class Falling(DATS):
    def floor(self, t):
        return t**-0.5


@pytest.mark.parametrize("how", ["asked", "in batches", "never asked", "told"])
@pytest.mark.parametrize(
    "policy", [DATS(), DATS(0.1, TwoPhase(2, 0.5, 9), 5, first_pulls=2), Falling()], ids=repr
)
def test_the_agents_from_start_and_start_runs_behave_alike(policy, how):
    rng, runs = np.random.default_rng(0), 6
    many, ones = policy.start_runs(3, 60, runs), [policy.start(3, 60) for _ in range(runs)]
    for t in range(60):
        if how == "asked" or (how == "in batches" and t % 7 == 0):
            assert_allclose(
                pi := many.probabilities(), [x.probabilities() for x in ones], atol=1e-6
            )
        elif how == "never asked":
            pi = np.array([x.state.pi for x in ones])
        elif how == "told":  # so the runs end their first pulls in different rounds
            pi = rng.dirichlet([3, 3, 3], runs)
        arms, told = rng.multinomial(1, pi).argmax(axis=1), pi if how == "told" else None
        many.update(arms, rewards := rng.normal(ARMS.means[arms]), told)
        for run, one in enumerate(ones):
            one.update(arms[run], rewards[run], None if told is None else told[run])
        assert_allclose(many.prob_best(), [x.prob_best() for x in ones], atol=1e-6)
        assert_allclose(many.active, [x.active for x in ones])
    assert many.prob_best().max() > 0.9


@pytest.mark.parametrize("on_arrays", [False, True])
def test_neither_a_look_nor_another_agent_changes_a_variants_agent(on_arrays):
    policy, found = Keeping(), []
    for looks in False, True, False:
        rng = np.random.default_rng(0)
        agent = policy.start_runs(3, 99, 1) if on_arrays else policy.start(3, 99)
        for t in range(99):
            if t < 4 or t % 8 == 0:
                pi = agent.probabilities().ravel()
            arm = rng.choice(3, p=pi, size=1 if on_arrays else None)
            agent.update(arm, rng.normal(ARMS.means[arm]))
            if looks:
                agent.prob_best()[...], agent.active[...] = 0, False
        found.append(agent.probabilities().tolist())
    assert found[0] == found[1] == found[2] and policy.decisions == 0


def test_agents_started_by_hand_do_not_repeat_each_others_random_numbers():
    class Noisy(DATS):
        def floor(self, t):
            return self.rng.random()

    policy, found = Noisy(), set()
    policy.rng = np.random.default_rng(0)
    for agent in [policy.start(2, 9) for _ in range(3)]:
        for arm in 0, 1, 0:
            agent.update(arm, arm)
        found.add(agent.probabilities()[0])
    assert len(found) == 3


@pytest.mark.parametrize(
    ("arms", "rewards", "message"),
    [
        ([0, 5], [1, 1], r"arms\[1\] is 5"),
        ([0, 0.5], [1, 1], "whole numbers"),
        ([0, 1], [np.nan, 1], r"rewards\[0\] is nan"),
        ([0], [1], "each of the 2 runs"),
        ([1, 0], [1, 1], "arm 0 has probability 0 in run 1"),
    ],
)
def test_a_bad_round_leaves_the_agent_on_arrays_as_it_was(arms, rewards, message):
    agent = DATS().start_runs(2, 100, 2)
    agent.update([0, 0], [1, 1])
    with pytest.raises(ValueError, match=message):
        agent.update(arms, rewards)
    assert agent.pulls.tolist() == agent.mean.tolist() == [[1, 0], [1, 0]]
