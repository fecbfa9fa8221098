"""A policy whose runs would not depend on their seeds alone is refused, and others play."""

import random
import weakref

import numpy as np
import pytest
from released import shared_generators

from paperlib import DATS, Gaussian, Thompson, simulate
from paperlib.simulation import rehearsal

ARMS = Gaussian([0, 0.2, 2], 1)
REPEATS, AMONG_OTHERS = "played the same run twice.*self.counts.*self.rng", "other runs.*axis=1"


class Greedy:
    def start(self, n_arms, horizon):
        self.counts, self.totals = np.zeros((2, n_arms))
        return self

    def probabilities(self):
        counts = self.counts
        return np.eye(3)[(self.totals / counts).argmax() if counts.all() else counts.argmin()]

    def update(self, arm, reward):
        self.counts[arm] += 1
        self.totals[arm] += reward


def drawing(draw):
    return type("Mine", (Greedy,), {"probabilities": lambda self: np.eye(3)[draw(self)]})


@pytest.mark.parametrize("batch_size", [1, 500])
def test_counts_on_the_class_are_refused_even_once_they_have_settled(batch_size):
    class Shared(Greedy):
        counts, totals = np.zeros((2, 3))

        def start(self, n_arms, horizon):
            return self

    for _ in range(3):
        with pytest.raises(ValueError, match=f"Shared {REPEATS}"):
            simulate(Shared(), ARMS, 1_000, runs=4, batch_size=batch_size)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_generator_outside_the_policy_is_refused_and_never_reseeded(jobs):
    rng = np.random.default_rng(0)

    class Takes(drawing(lambda self: self.rng.integers(3))):
        def start(self, n_arms, horizon):
            self.rng = rng
            return super().start(n_arms, horizon)

    for policy in drawing(lambda self: rng.integers(3))(), Takes():
        with pytest.raises(ValueError, match=REPEATS):
            simulate(policy, ARMS, 50, runs=16, jobs=jobs)
    twin = np.random.default_rng(0)
    [twin.integers(3) for _ in range(4 * 50)]  # what the policies themselves drew
    assert rng.random() == twin.random()


@pytest.mark.parametrize("kind", ["InAClosure", "InAClosureOnArrays"])
def test_a_generator_with_no_seed_in_a_closure_is_refused(kind):
    with pytest.raises(ValueError, match=REPEATS):
        simulate(getattr(shared_generators, kind)(), ARMS, 50, runs=2)


def test_a_generator_behind_a_class_name_or_on_a_helpers_class_is_refused():
    class ByName(drawing(lambda self: ByName.rng.integers(3))):
        rng = np.random.default_rng(0)

    helped = drawing(lambda self: self.helper.rng.integers(3))()
    helped.helper = ByName()
    for policy in ByName(), helped:
        with pytest.raises(ValueError, match=REPEATS):
            simulate(policy, ARMS, 50, runs=2)


def in_a_local_class():
    rng = np.random.default_rng(0)
    return drawing(lambda self: rng.integers(3))().start(3, 50)


def in_an_iterator():
    rng = random.Random(0)
    draws = (rng.randrange(3) for _ in range(99))
    return drawing(lambda self: next(draws))().start(3, 50)


@pytest.mark.parametrize(
    "agent",
    [
        lambda: shared_generators.agent_of(np.random.default_rng(0)),
        lambda: drawing(lambda self, rng=np.random.RandomState(0): rng.randint(3))().start(3, 50),  # noqa: B008
        in_a_local_class,
        in_an_iterator,
    ],
)
def test_a_seeded_generator_that_start_hides_is_refused(agent):
    with pytest.raises(ValueError, match="same random numbers.*self.rng"):
        simulate(type("Mine", (), {"start": lambda *_: agent()})(), ARMS, 50, runs=2)


def test_a_closure_gets_a_stream_for_each_run_if_the_policy_keeps_the_generator():
    kept = simulate(shared_generators.HandsItToAClosure(), ARMS, 50, runs=2)
    assert not kept.log(0).arm.equals(kept.log(1).arm)


def test_a_policy_plays_once_its_helper_is_mended():
    helpers = [np.random.default_rng(0).integers]
    policy = drawing(lambda self: helpers[-1](3))()
    with pytest.raises(ValueError, match=REPEATS):
        simulate(policy, ARMS, 50, runs=2)
    helpers.append(lambda count: 0)
    assert simulate(policy, ARMS, 50, runs=2).runs.regret.tolist() == [100, 100]


def test_a_trace_is_refused_as_a_log_is_once_the_variant_has_changed():
    floors = [0.01]
    mine = type("Mine", (DATS,), {"floor": lambda *_: floors[-1]})
    result = simulate(mine(eliminate=False), ARMS, 200, 2)
    floors.append(1.0)
    for look in result.log, result.trace, lambda run: result.trace(run, rounds=5):
        with pytest.raises(RuntimeError, match="went differently when replayed"):
            look(0)


def test_a_stop_that_does_not_repeat_is_refused():
    rng = np.random.default_rng(0)

    class Unsure(Greedy):
        def prob_best(self):
            return np.eye(3)[0] if rng.random() < 0.02 else np.full(3, 1 / 3)

    with pytest.raises(ValueError, match=REPEATS):
        simulate(Unsure(), ARMS, 300, runs=2)


def test_a_closure_with_an_unset_variable_plays():
    policy = Greedy()
    policy.later = lambda: unset
    assert simulate(policy, ARMS, 50, 4).runs.equals(simulate(Greedy(), ARMS, 50, 4).runs)
    unset = None


class Optimist:
    def __init__(self, rounds_so_far):
        self.rounds_so_far = rounds_so_far

    def start_runs(self, n_arms, horizon, runs):
        self.n, self.totals = np.ones((runs, n_arms)), np.zeros((runs, n_arms))
        return self

    def probabilities(self):
        index = self.totals / self.n + np.sqrt(2 * np.log(self.rounds_so_far(self.n)) / self.n)
        return np.eye(3)[index.argmax(axis=1)]

    def update(self, arms, rewards):
        self.n[np.arange(len(arms)), arms] += 1
        self.totals[np.arange(len(arms)), arms] += rewards


@pytest.mark.parametrize("runs", [1, 3, 64])
@pytest.mark.parametrize("mixed_up", [np.sum, lambda n: 1 + n[0] ** 3, np.max])
def test_arrays_that_mix_the_runs_are_refused(mixed_up, runs):
    with pytest.raises(ValueError, match=AMONG_OTHERS):
        simulate(Optimist(mixed_up), Gaussian([0, 0.2, 0.5], 1), 400, runs)


def test_arrays_that_keep_the_runs_apart_play_alike_in_any_number():
    policy = Optimist(lambda n: n.sum(axis=1, keepdims=True))
    assert simulate(policy, ARMS, 400, 9).runs.head(2).equals(simulate(policy, ARMS, 400, 2).runs)


class Drawing(Optimist):
    def __init__(self, draw, rows):
        self.rng, self.draw, self.rows = np.random.default_rng(), draw, rows

    def probabilities(self):
        return np.eye(3)[self.draw(self.rng, self.totals / self.n, self.n).argmax(axis=1)]

    def update(self, arms, rewards):
        self.n[self.rows(arms), arms] += 1
        self.totals[self.rows(arms), arms] += rewards > 0


@pytest.mark.parametrize("horizon", [100, 1_000])
@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, mean, n: rng.normal(mean, n**-0.5),
        lambda rng, mean, n: rng.beta(1 + n * mean, 1 + n),
    ],
)
def test_a_policy_that_draws_is_refused_if_one_run_learns_from_another(draw, horizon):
    with pytest.raises(ValueError, match=AMONG_OTHERS):
        simulate(Drawing(draw, lambda arms: slice(None)), ARMS, horizon, 8)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, mean, n: rng.normal(mean, n**-0.5),
        lambda rng, mean, n: rng.beta(1 + n * mean, 1 + n * (1 - mean)),
        lambda rng, mean, n: mean + rng.normal(size=mean.shape) / rng.gamma(n) ** 0.5,
        lambda rng, mean, n: np.array([x + (x.max() < 0.6 and rng.random(3)) for x in mean]),
    ],
)
def test_runs_that_only_share_a_generator_play(draw):
    policy = Drawing(draw, lambda arms: np.arange(len(arms)))
    for seed in range(20):
        assert simulate(policy, ARMS, 30, 4, seed).per_arm.pulls.sum() == 120


@pytest.mark.parametrize("warmup", [0, 500])
def test_a_variant_that_mixes_the_runs_is_refused(warmup):
    class Scaled(DATS):
        def believe(self, sigma, t):
            return np.maximum(sigma, sigma.mean())

    with pytest.raises(ValueError, match=AMONG_OTHERS):
        simulate(Scaled(warmup=warmup), Gaussian([0, 0.1, 0.2], 1), warmup + 100, 8)


def test_a_built_in_policy_is_not_rehearsed(monkeypatch):
    monkeypatch.setattr(rehearsal, "_played", None)
    assert len(simulate(Thompson(), ARMS, 50, 2).runs) == 2
    with pytest.raises(TypeError):
        simulate(Greedy(), ARMS, 50, 2)


def test_the_search_for_a_hidden_seed_touches_nothing_that_it_finds():
    gone = weakref.proxy(type("Gone", (), {})())

    class NearADeadProxy(DATS):
        def floor(self, t):
            return 0.01 if [gone] else 0

    arms = Gaussian([0, 1], 1)
    theirs, ours = (simulate(x, arms, 30, 2).runs.regret for x in (NearADeadProxy(), DATS()))
    assert theirs.equals(ours)
