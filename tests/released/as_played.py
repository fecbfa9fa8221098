"""Policies that a later release would play otherwise, or refuse. Their stored results still replay.

`python -c "from released.as_played import *; write_fixtures('FOLDER')"`, run in tests/ with the
Python of release 2102eeb, stores them. A pickle names these classes by this module.
"""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
from released.own_policies import Wrapped
from released.shared_generators import HandsItToAClosure, agent_of

import paperlib as pl

ARMS = pl.Gaussian({"a": 0, "b": 0.2, "c": 0.9}, 1.0)


class SeededInAClosure:
    def start(self, n_arms, horizon):
        return agent_of(np.random.default_rng(0))


class SortedSeries:
    def start(self, n_arms, horizon):
        return self

    def probabilities(self):
        return pd.Series([0.1, 0.2, 0.7]).sort_values(ascending=False)

    def update(self, arm, reward):
        pass


class LooksInEveryRound:
    def start_runs(self, n_arms, horizon, runs):
        self.inner, self.round, self.runs = pl.DATS().start_runs(n_arms, horizon, runs), 0, runs
        return self

    def probabilities(self):
        return self.inner.probabilities()

    def update(self, arms, rewards):
        self.inner.update(arms, rewards)
        self.in_play = self.inner.active


class AsksLate(LooksInEveryRound):
    def probabilities(self):
        if self.round < 3:
            return np.eye(3)[[self.round] * self.runs]
        return np.full((self.runs, 3), 1 / 3) if self.round < 20 else self.inner.probabilities()

    def update(self, arms, rewards):
        self.inner.update(arms, rewards)
        self.round += 1


class Counting(pl.DATS):
    calls = 0

    def floor(self, t):
        self.calls += 1
        return 1 / self.calls**0.5


def write_fixtures(folder):
    policies = [SeededInAClosure(), HandsItToAClosure(), SortedSeries(), LooksInEveryRound()]
    policies += [AsksLate(), Counting(), Wrapped(Counting())]
    results = [
        pl.simulate(p, ARMS, 60, 2, 7, batch_size=size) for p in policies for size in (1, 10)
    ]
    stored = [(result, result.log(1).to_numpy(float).tolist()) for result in results]
    agent = pl.DATS().start_runs(3, 100, 2)
    stepped_on_arrays(agent, 0)
    in_mid_run = pickle.dumps(agent)
    everything = stored, pickle.loads(in_mid_run), stepped_on_arrays(agent, 1)
    Path(folder, "as_played.pickle").write_bytes(pickle.dumps(everything))


def stepped_on_arrays(agent, seed):
    rng = np.random.default_rng(seed)
    for _ in range(20):
        arms = rng.multinomial(1, agent.probabilities()).argmax(axis=1)
        agent.update(arms, rng.normal(0.2 * arms, 0.3))
    return agent.probabilities().tolist()
