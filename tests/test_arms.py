import numpy as np
import pandas as pd
import pytest

from paperlib import (
    Bernoulli,
    Bounded,
    Drifting,
    Gaussian,
    RandomGaussian,
    Resampled,
    Uniform,
    scenario,
    simulate,
)


def even_log(arms, horizon=30_000):
    return simulate(Uniform(), arms, horizon, runs=1).log(0)


@pytest.mark.parametrize(
    ("arms", "means", "sds"),
    [
        (Gaussian([0, 5], [1, 3]), [0, 5], [1, 3]),
        (Bernoulli([0.2, 0.5]), [0.2, 0.5], [0.4, 0.5]),
        (Bounded([0.5, -1], 2), [0.5, -1], [3 / 12**0.5, 2 / 12**0.5]),
        (Resampled({"a": [0, 0, 3], "b": [1, 5]}), [1, 3], [2**0.5, 2]),
    ],
)
def test_rewards_have_the_stated_moments(arms, means, sds):
    rewards = even_log(arms).groupby("arm").reward
    assert np.r_[arms.means, arms.sds] == pytest.approx(np.r_[means, sds])
    assert (abs(rewards.mean() - means) < 4 * rewards.sem()).all()
    assert rewards.std().to_numpy() == pytest.approx(sds, rel=0.03)


def test_bounded_and_resampled_rewards_stay_where_they_belong():
    assert 0.99 < even_log(Bounded([0.3, -0.2])).reward.abs().max() <= 1
    test = pd.DataFrame({"arm": ["new", "old", "new"], "reward": [0.1, 7.0, 0.3]})
    arms = Resampled.from_log(test)
    assert arms.labels == ["new", "old"]
    assert even_log(arms, 200).groupby("arm").reward.agg(set).tolist() == [{0.1, 0.3}, {7.0}]


def test_means_are_drawn_afresh_and_regret_follows_them():
    result = simulate(Uniform(), RandomGaussian(5, 0.5), 20, runs=400)
    means, pulls = (result.per_arm[name].unstack() for name in ("mean", "pulls"))
    assert means.std().to_numpy() == pytest.approx(0.5, rel=0.15)
    assert result.runs.regret.to_numpy() == pytest.approx(
        20 * means.max(axis=1) - (means * pulls).sum(axis=1)
    )


def test_drift_is_linear_and_shared():
    log = even_log(Drifting(Gaussian([0, 1], 0), 2), 50_000)
    assert (log.reward - log.arm).to_numpy() == pytest.approx(np.arange(50_000) / 25_000)


def test_scenarios_go_by_name():
    assert scenario("E-mail").labels[scenario("email").means.argmax()] == "men's e-mail"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Gaussian([0, np.nan], 1), r"means\[1\] is nan"),
        (lambda: Gaussian([0, 1], -1), "sd is -1"),
        (lambda: Gaussian([0], 1), "two arms"),
        (lambda: Bernoulli([0.5, 1.2]), r"means\[1\] is 1.2"),
        (lambda: Bounded([0, 2]), r"means\[1\] is 2"),
        (lambda: Resampled({"a": [1], "b": []}), r"rewards\['b'\]"),
        (lambda: Drifting(Bernoulli([0.5, 0.9]), 0.2), r"total\)\[1\] is 1.1"),
        (lambda: scenario("emails"), "effort, email, charity"),
    ],
)
def test_bad_arms(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_arms_whose_regret_we_cannot_score_are_refused():
    class Crossing(Gaussian):
        def draw_rewards(self, rng, means, progress):
            return super().draw_rewards(rng, means * (1 - 4 * progress), progress)

    for arms in Crossing([0, 1], 1), Drifting(Crossing([0, 1], 1), 1):
        with pytest.raises(TypeError, match="Crossing draws its own rewards.*cannot score regret"):
            simulate(Uniform(), arms, 10, 1)
