"""The worlds and the rivals that chapter 12 writes out, against closed forms and least squares."""

import itertools

import numpy as np
import pytest
from cells import run_until
from numpy.testing import assert_allclose

RUNS = 20_000


@pytest.fixture(scope="module")
def chapter():
    return run_until("12", "policies")


def batch_of(chapter, world, runs, size, rng):
    intended, first = np.full((runs, 6), 1 / 6), np.eye(6)[[0]]
    return chapter.play_batch(chapter.worlds[world], intended, first, 0.5, size, rng)


def test_the_sums_are_those_of_normal_rewards(chapter):
    batch = batch_of(chapter, "A shared drift", RUNS, 30, np.random.default_rng(0))
    pulls, mean = batch.pulls.sum(axis=(0, 1)), np.array(chapter.means) - 1
    squares = batch.scatter + batch.totals**2 / np.maximum(batch.pulls, 1)
    assert_allclose(batch.totals.sum(axis=(0, 1)) / pulls, mean, atol=0.01)
    assert_allclose(squares.sum(axis=(0, 1)) / pulls, mean**2 + 0.64**2, atol=0.02)


@pytest.mark.parametrize(
    ("name", "power"),
    [
        ("TS", 1),
        ("DATS, paper's weights", 0.5),
        ("DATS, adapted", 0),
        ("TS-DR", 0),
        ("TS, importance weights", 0),
    ],
)
def test_each_estimate_of_the_favoured_arm_has_the_derived_bias(chapter, name, power):
    batch = batch_of(chapter, "Hidden targeting", RUNS, 10_000, np.random.default_rng(0))
    estimate, _ = chapter.policies[name](np.zeros((RUNS, 6))).learn(batch)
    good, poor = (np.exp([1, -1]) / (np.exp([1, -1]) + 5)) ** power
    assert estimate[:, 0].mean() == pytest.approx(0.4 * (good - poor) / (good + poor), abs=0.002)


@pytest.mark.parametrize("sees_trait", [False, True])
def test_the_intercepts_are_least_squares(chapter, sees_trait):
    rng, first = np.random.default_rng(0), np.linspace(-1, 1, 6)
    policy, rows, values = chapter.Intercepts(first[None], sees_trait), [np.eye(12)[:6]], [first]
    for number in range(3):
        batch = batch_of(chapter, "Hidden targeting", 1, 100, rng)
        estimate, _ = policy.learn(batch)
        for trait, arm in np.argwhere(batch.pulls[0]):
            pulls, group = batch.pulls[0, trait, arm], 6 + 2 * number + trait * sees_trait
            rows.append(np.tile(np.eye(12)[arm] + np.eye(12)[group], (pulls, 1)))
            values.append(np.full(pulls, batch.totals[0, trait, arm] / pulls))
    assert_allclose(estimate[0], np.linalg.lstsq(np.vstack(rows), np.hstack(values))[0][:6])


@pytest.mark.parametrize("level", [-3, 10, 1e5])
def test_no_policy_depends_on_the_level_of_the_means(chapter, level):
    shifted = [mean + level for mean in chapter.means]
    pair = [run_until("12", "tuned", horizon=1_100, means=x) for x in (chapter.means, shifted)]
    for name, world in itertools.product(chapter.policies, chapter.worlds.values()):
        low, high = (each.play(name, world, np.full((30, 1), 0.7), 0.01, 0)[0] for each in pair)
        assert_allclose(low, high, rtol=1e-6, err_msg=name)
