"""Policies whose generators lie in closures or on classes, where release 07f8cb3 reseeded them.

`python -c "from released.shared_generators import *; write_fixtures('FOLDER')"`, run in tests/
with the Python of that release, stores their results. A pickle names them by this module.
"""

import functools
import pickle
import random
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from scipy import stats

import paperlib as pl

ONE_ARM = np.eye(3)


def agent_of(rng, runs=None):
    return SimpleNamespace(
        probabilities=lambda: ONE_ARM[rng.integers(3, size=runs)], update=lambda arm, reward: None
    )


class InAClosure:
    def start(self, n_arms, horizon):
        return agent_of(np.random.default_rng())


class InAClosureOnArrays:
    def start_runs(self, n_arms, horizon, runs):
        return agent_of(np.random.default_rng(), runs)


class HandsItToAClosure:
    def __init__(self):
        self.rng = np.random.default_rng(0)

    def start(self, n_arms, horizon):
        return agent_of(self.rng)


class ByClassName:
    rng, legacy = np.random.default_rng(1), np.random.RandomState(2)
    python, frozen = random.Random(3), stats.uniform()

    def start(self, n_arms, horizon):
        return self

    def probabilities(self):
        total = ByClassName.rng.random() + ByClassName.legacy.random()
        total += ByClassName.python.random() + ByClassName.frozen.rvs()
        return ONE_ARM[int(3 * total) % 3]

    def update(self, arm, reward):
        pass


def with_generator(function):
    rng = np.random.default_rng(4)
    return functools.wraps(function)(lambda: function(rng))


@with_generator
def choose(rng):
    return ONE_ARM[rng.integers(3)]


class HoldsHelpers:
    def __init__(self):
        self.choose, self.helper = choose, ByClassName()

    def start(self, n_arms, horizon):
        return self

    def probabilities(self):
        return (self.choose() + self.helper.probabilities()) / 2

    def update(self, arm, reward):
        pass


def write_fixtures(folder):
    arms = pl.Gaussian([0, 0.2, 0.5], 1.0)
    kinds = InAClosure, InAClosureOnArrays, HandsItToAClosure, ByClassName, HoldsHelpers
    results = [pl.simulate(kind(), arms, 40, 2, 7) for kind in kinds]
    stored = [(result, result.log(1).to_numpy(float).tolist()) for result in results]
    Path(folder, "shared_generators.pickle").write_bytes(pickle.dumps(stored))
