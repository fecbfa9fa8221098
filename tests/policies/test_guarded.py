import literal
import numpy as np
import pytest

from paperlib import Bernoulli, Gaussian, GuardedDATS, simulate
from paperlib.policies import GuardedThompson

MEANS, SDS = np.array([0, 0.3, 0.6]), np.array([0.3, 2, 0.7])


@pytest.mark.parametrize("power", [0.5, 1])
def test_the_compiled_policy_follows_its_formulas(power):
    horizon, gamma, explore = 300, 0.01, 0.4
    log = simulate(
        GuardedDATS(gamma=gamma, explore=explore, power=power), Gaussian(MEANS, SDS), horizon, 1
    ).log(0)
    pi, pulled = log.filter(like="p_").to_numpy(), log.arm.to_numpy()[:, None] == np.arange(3)
    reward, n_before = log.reward.to_numpy()[:, None], pulled.cumsum(axis=0) - pulled
    score = np.vstack([np.tile(reward[:3], 3), literal.scores(log, 3)[0]])
    h = pi**power
    predicted = np.divide(h**2, pi, where=pi > 0, out=np.zeros(pi.shape)) * (
        1 + (1 - pi) / np.maximum(n_before, 1)
    )
    capped = []
    for t in range(24, horizon, 5):
        seen = log.iloc[:t].groupby("arm").reward
        n, own = seen.count().to_numpy(), seen.var().to_numpy()
        pooled = np.average(own, weights=n - 1)
        variance = np.maximum(own, ((n - 1) * own + 100 * pooled) / (n + 99)) * (1 + 80 / t)
        mu = np.average(score[:t], weights=h[:t], axis=0)
        best = literal.largest(
            mu, np.sqrt(variance * predicted[:t].sum(axis=0)) / h[:t].sum(axis=0)
        )
        share, due = best**2 / (best**2).sum(), explore * (1 - t / horizon)
        capped.append(best.max() < 0.95 and share.max() > 1 - due)
        if capped[-1]:
            share = np.where(share == share.max(), 1 - due, due * share / (1 - share.max()))
        assert pi[t] == pytest.approx((1 - gamma) * share + gamma / 3, abs=1e-4)
    assert any(capped) and not all(capped)


@pytest.mark.parametrize(("offset", "scale"), [(1_000, 1), (0, 1e-4), (-5e4, 700)])
def test_the_units_do_not_matter(offset, scale):
    plain = simulate(GuardedDATS(), Gaussian(MEANS, SDS), 1_000, 20)
    moved = simulate(GuardedDATS(), Gaussian(offset + scale * MEANS, scale * SDS), 1_000, 20)
    assert moved.per_arm.pulls.equals(plain.per_arm.pulls)
    assert moved.runs.stop_time.equals(plain.runs.stop_time)


def test_it_keeps_a_noisy_best_arm_and_drops_a_hopeless_one():
    result = simulate(GuardedDATS(), Gaussian([0, 0.1, 0.3, -30], [0.3, 0.3, 3, 0.3]), 1_000, 300)
    assert result.runs.lost_best.mean() <= 0.01
    assert result.per_arm.dropped_at.xs(3, level="arm").notna().all()


def test_it_stays_uniform_until_it_has_seen_some_variance():
    result = simulate(GuardedDATS(), Bernoulli([0, 0]), 100, 1)
    assert (result.log(0).p_0.iloc[16:] == 0.5).all()
    assert not result.runs.stopped.any()


def test_the_control_uses_sample_averages():
    result = simulate(GuardedThompson(), Gaussian(MEANS, SDS), 200, 1)
    assert result.per_arm.estimate.to_numpy() == pytest.approx(
        result.log(0).groupby("arm").reward.mean()
    )


def test_rewards_with_no_variance_keep_it_uniform():
    log = simulate(GuardedDATS(), Gaussian([0, 1], 0), 100, runs=1).log(0)
    assert (log.p_0.loc[17:] == 0.5).all()
