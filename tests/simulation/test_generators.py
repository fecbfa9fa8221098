"""A policy that holds a random generator gets a stream for each run, and replays."""

import ctypes
import functools
import random

import joblib
import numpy as np
import pytest
from scipy import stats

from paperlib import Gaussian, simulate

ARMS = Gaussian([0, 1], 1)


# How to make a source of uniform numbers, and how to draw one.
SOURCES = {
    "Generator": (np.random.default_rng, lambda source: source.random()),
    "seeded": (lambda: np.random.default_rng(0), lambda source: source.random()),
    "Philox": (lambda: np.random.Generator(np.random.Philox(0)), lambda source: source.random()),
    "RandomState": (lambda: np.random.RandomState(0), lambda source: source.random()),
    "unseeded RandomState": (np.random.RandomState, lambda source: source.random()),
    "Random": (lambda: random.Random(0), lambda source: source.random()),
    "unseeded Random": (random.Random, lambda source: source.random()),
    "frozen": (stats.uniform, lambda source: source.rvs()),
    "nested": (lambda: {"a": [np.random.default_rng(0)]}, lambda source: source["a"][0].random()),
    "method": (lambda: np.random.default_rng(0).random, lambda source: source()),
    "C method": (lambda: random.Random(0).random, lambda source: source()),
    "partial": (lambda: functools.partial(random.Random(0).uniform, 0, 1), lambda source: source()),
    "jumped": (lambda: np.random.Generator(np.random.PCG64(0).jumped()), lambda x: x.random()),
    "spawning": (lambda: np.random.default_rng(0), lambda source: source.spawn(1)[0].random()),
    "np.random": (lambda: np.random, lambda source: source.random()),
    "random": (lambda: random, lambda source: source.random()),
    "scipy": (lambda: "no object", lambda source: stats.uniform.rvs()),
}


class Coin:
    def __init__(self, kind, made_in):
        self.kind, self.source = kind, SOURCES[kind][0]() if made_in == "__init__" else None

    def start(self, n_arms, horizon):
        self.source = self.source or SOURCES[self.kind][0]()
        return self

    def probabilities(self):
        return [1, 0] if SOURCES[self.kind][1](self.source) < 0.5 else [0, 1]

    def update(self, arm, reward):
        pass


@pytest.mark.parametrize("made_in", ["__init__", "start"])
@pytest.mark.parametrize("kind", SOURCES)
def test_runs_are_independent_and_replay(kind, made_in):
    def played(seed):
        return simulate(Coin(kind, made_in), ARMS, 16, runs=60, seed=seed, jobs=1)

    result = played(0)
    regret = result.runs.regret  # binomial, with mean 8 and sd 2
    assert regret.mean() == pytest.approx(8, abs=0.9) and regret.std() == pytest.approx(2, abs=0.6)
    assert (result.log(7).arm == 0).sum() == regret[7]
    assert regret.equals(played(0).runs.regret) and not regret.equals(played(1).runs.regret)


def test_an_agent_may_also_hold_what_cannot_be_pickled():
    class Cluttered(Coin):
        def start(self, n_arms, horizon):
            self.held = functools.cache(lambda: 0), ctypes.pointer(ctypes.c_int()), np, iter([])
            return super().start(n_arms, horizon)

    plain, cluttered = (
        simulate(kind("seeded", "start"), ARMS, 20, 5) for kind in (Coin, Cluttered)
    )
    assert cluttered.runs.equals(plain.runs)


def test_neither_workers_nor_the_number_of_runs_matter():
    few = simulate(Coin("Generator", "start"), ARMS, 50, runs=5, jobs=1)
    more = simulate(Coin("Generator", "start"), ARMS, 50, runs=9, jobs=2)
    assert more.runs.head(5).equals(few.runs)


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_runs_that_draw_from_the_global_generators_do_not_disturb_each_other(backend):
    alone = simulate(Coin("np.random", "start"), ARMS, 2_500, runs=8).runs
    with joblib.parallel_config(backend=backend, n_jobs=2):
        assert simulate(Coin("np.random", "start"), ARMS, 2_500, runs=8).runs.equals(alone)


def test_the_users_own_generators_are_left_as_they_were():
    class OnTheClass(Coin):
        source = np.random.default_rng(0)

        def __init__(self):
            self.kind = "seeded"

    kept, by_method = Coin("seeded", "__init__"), Coin("C method", "__init__")
    np.random.seed(3)  # noqa: NPY002
    random.seed(3)
    drawing = [Coin(kind, "start") for kind in ("frozen", "np.random", "random")]
    for policy in kept, by_method, OnTheClass(), *drawing:
        result = simulate(policy, ARMS, 16, runs=20)
        assert result.runs.regret.std() > 1 and len(result.log(3)) == 16
    assert kept.source.random() == OnTheClass.source.random() == np.random.default_rng(0).random()
    assert by_method.source() == random.Random(0).random()
    assert np.random.random() == np.random.RandomState(3).random()  # noqa: NPY002
    assert random.random() == random.Random(3).random()


def test_a_policy_that_seeds_numpy_as_it_starts_still_gets_a_stream_for_each_run():
    class Seeds(Coin):
        def start(self, n_arms, horizon):
            np.random.seed(0)  # noqa: NPY002
            return super().start(n_arms, horizon)

    assert simulate(Seeds("np.random", "start"), ARMS, 16, runs=60).runs.regret.std() > 1.4


def test_two_generators_get_two_streams_and_draws_in_start_differ_by_run():
    class Picks(Coin):
        def start(self, n_arms, horizon):
            self.agree = self.source.integers(2) == self.other.integers(2)
            return self

        def probabilities(self):
            return [self.agree, not self.agree]

    policy = Picks("seeded", "__init__")
    policy.other = np.random.default_rng(0)
    assert simulate(policy, ARMS, 1, runs=200, jobs=1).runs.regret.mean() == pytest.approx(0.5, 0.2)
