"""A policy on arrays plays the runs that the same policy plays one at a time."""

import numpy as np
import pandas as pd
import pytest

from paperlib import Bernoulli, Drifting, Gaussian, RandomGaussian, prob_best, simulate
from paperlib.simulation import experiment, players, replay

ARMS = Gaussian([0, 0.2, 0.8], 1)


class Halving:
    """Thompson sampling that drops arms, written for any leading axes."""

    def begin(self, shape):
        self.pulls, self.totals = np.zeros((2, *shape))
        self.active = np.ones(shape, bool)
        return self

    def prob_best(self):
        pulls = self.pulls + 1
        return prob_best(self.totals / pulls, pulls**-0.5, self.active)

    def probabilities(self):
        # Runs leave their first pulls in different rounds.
        first = np.eye(3)[self.pulls.argmin(axis=-1)]
        return np.where(self.totals.max(axis=-1, keepdims=True) < 1, first, self.prob_best())

    def update(self, arm, reward):
        pulled = np.eye(3)[arm]
        self.pulls += pulled
        self.totals += pulled * np.expand_dims(reward, -1)
        self.active &= self.prob_best() > 0.02


class OneRun(Halving):
    def start(self, n_arms, horizon):
        return self.begin((n_arms,))


class ManyRuns(Halving):
    def start_runs(self, n_arms, horizon, runs):
        return self.begin((runs, n_arms))


@pytest.fixture
def small_groups(monkeypatch):
    monkeypatch.setattr(experiment, "RUNS_IN_LOCKSTEP", 4)
    monkeypatch.setattr(players, "GROUP_CELLS", 200)


@pytest.mark.parametrize("batch_size", [1, 7])
@pytest.mark.parametrize(
    "arms", [ARMS, RandomGaussian(3, 1), Drifting(Bernoulli([0, 0.05, 0.9]), 0.1)], ids=repr
)
def test_it_plays_the_same_runs(small_groups, arms, batch_size):
    many, one = (
        simulate(policy, arms, 60, runs=10, seed=2, jobs=1, batch_size=batch_size)
        for policy in (ManyRuns(), OneRun())
    )
    for table in ("runs", "per_arm", "curves"):
        pd.testing.assert_frame_equal(getattr(many, table), getattr(one, table), check_exact=True)
    assert many.runs.stopped.any() and many.per_arm.dropped_at.notna().any()
    assert many.log(5).equals(one.log(5)) and many.log(9).equals(one.log(9))


class Random:
    started = []

    def __init__(self):
        self.rng = np.random.default_rng(0)

    def start_runs(self, n_arms, horizon, runs):
        self.started.append(runs)
        self.shape = n_arms, runs
        return self

    def probabilities(self):
        return np.eye(self.shape[0])[self.rng.integers(self.shape[0], size=self.shape[1])]

    def update(self, arms, rewards):
        arms[:], rewards[:] = 0, np.nan  # they are the agent's to spoil


def test_with_a_generator_of_its_own_it_replays_and_workers_change_nothing():
    result = simulate(Random(), ARMS, 30, runs=1_030, jobs=1)
    assert result.runs.equals(simulate(Random(), ARMS, 30, runs=1_030, jobs=2).runs)
    regrets = result.runs.regret.to_numpy()
    assert abs(np.corrcoef(regrets[:512], regrets[512:1024])[0, 1]) < 0.15
    assert regrets.mean() == pytest.approx(30 * 1.4 / 3, abs=0.25)
    log = result.log(1_029)
    assert (0.8 - ARMS.means[log.arm]).sum() == pytest.approx(regrets[-1])
    assert log.reward.notna().all()


def test_every_run_takes_one_replay_of_each_group(small_groups):
    result = simulate(Random(), ARMS, 40, runs=10, jobs=1)
    Random.started.clear()
    found = list(replay.every_run(result._experiment, range(2, 10), result._outcomes["regret"]))
    assert Random.started[1:] == [4, 4, 2]  # the first agent only says whether it randomises
    for run, rounds in enumerate(found, 2):
        assert np.array_equal(np.column_stack(rounds), result.log(run))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda pi: pi.T, r"shape \(3, 2\) in round 3 of runs 4 to 5, which is not .* \(2, 3\)"),
        (lambda pi: pi[0], r"shape \(3,\) in round 3"),
        (lambda pi: None, "in round 3"),
        (lambda pi: pi * [[1], [2]], "in round 3 of run 5, which sums to 2;"),
        (lambda pi: pi * [[np.nan], [1]], "in round 3 of run 4, which holds .* NaN"),
        (lambda pi: pi + [0, 1, -1], "in round 3 of run 4, which holds a negative"),
    ],
)
def test_an_error_names_the_round_and_the_run(small_groups, spoil, message):
    class Mine:
        def start_runs(self, n_arms, horizon, runs):
            self.pi, self.rounds = np.full((runs, n_arms), 1 / n_arms), 0
            return self

        def probabilities(self):
            return spoil(self.pi) if (self.rounds, len(self.pi)) == (2, 2) else self.pi

        def update(self, arms, rewards):
            self.rounds += 1

    with pytest.raises(ValueError, match=f"Mine.probabilities.*{message}"):
        simulate(Mine(), ARMS, 10, runs=6, jobs=1)
