"""What release 07f8cb3 added: variants of DATS, policies on arrays, and a stream for each run.

`python -c "from released.on_arrays import *; write_fixtures('FOLDER')"`, run in tests/ with the
Python of a release, stores them. A pickle names these classes by this module.
"""

import json
import pickle
import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from released.own_policies import ByDraws, SeededInStart, Wrapped
from released.programs import stepped

import paperlib as pl

ARMS = pl.Gaussian([0, 0.2, 0.5], 1.0)


@dataclass(frozen=True)
class Decaying(pl.DATS):
    decay: float = 0.5

    def floor(self, t):
        return t**-self.decay


class BetaOnArrays:
    def __init__(self):
        self.rng = np.random.default_rng()

    def start_runs(self, n_arms, horizon, runs):
        self.wins, self.losses = np.ones((2, runs, n_arms))
        return self

    def probabilities(self):
        draws = self.rng.beta(self.wins, self.losses)
        return draws == draws.max(axis=1, keepdims=True)

    def update(self, arms, rewards):
        self.wins[np.arange(len(arms)), arms] += rewards > 0
        self.losses[np.arange(len(arms)), arms] += rewards <= 0


class OnTheClass(ByDraws):
    rng = np.random.default_rng(1)

    def __init__(self):
        pass


class ByMethod(ByDraws):
    def __init__(self):
        self.draw = random.Random(2).random

    def probabilities(self):
        return np.eye(3)[int(3 * self.draw())]


class Spawning(ByDraws):
    def probabilities(self):
        return np.eye(3)[self.rng.spawn(1)[0].integers(3)]


class SeedsNumpy(ByDraws):
    def start(self, n_arms, horizon):
        np.random.seed(3)  # noqa: NPY002
        return super().start(n_arms, horizon)

    def probabilities(self):
        return np.eye(3)[np.random.randint(3)]  # noqa: NPY002


class Editing(pl.DATS):
    def drop(self, mu, sd, active, horizon):
        mu += 0.1 * sd
        return super().drop(mu, sd, active, horizon)


SOUND = [Decaying(decay=0.3), BetaOnArrays(), ByDraws(), SeededInStart(), OnTheClass(), ByMethod()]
SOUND += [Wrapped(pl.DATS()), pl.Thompson(gamma=[0.25, 0.04, 0.04], warmup=5, kappa=0.7)]
# 07f8cb3 played these wrongly, so only their stored results keep its numbers.
MENDED = [Spawning(), SeedsNumpy(), Editing()]


def played(policies):
    return [pl.simulate(p, ARMS, 60, 3, 7, batch_size=size) for p in policies for size in (1, 10)]


def write_fixtures(folder):
    results, agent = played(SOUND + MENDED), SOUND[0].start(3, 200)
    stepped(agent, 0, 40)
    study = pl.sweep({"variant": SOUND[0], "arrays": SOUND[1]}, {"three": ARMS}, 60, 3, 7)
    Path(folder, "on_arrays.pickle").write_bytes(pickle.dumps((results, agent, study)))
    numbers = {
        "logs": [result.log(1).to_numpy(float).tolist() for result in results],
        "stepped": stepped(agent, 1, 40),
        "summary": study.summary().to_numpy(float).tolist(),
    }
    Path(folder, "on_arrays.json").write_text(json.dumps(numbers, separators=(",", ":")) + "\n")
