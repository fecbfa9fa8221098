"""The four causal policies, slowly: every round is worked out afresh from the whole history."""

import numpy as np
from scipy import special


def largest(means, sds):
    """P(largest) by the trapezoid rule on a fine grid in each arm's own z."""
    z = np.linspace(-8, 8, 4001)
    result = []
    for a in range(len(means)):
        cdfs = special.ndtr((means[a] + sds[a] * z - means[:, None]) / sds[:, None])
        others = np.delete(cdfs, a, axis=0).prod(axis=0)
        result.append(np.trapezoid(others * np.exp(-(z**2) / 2), z) / np.sqrt(2 * np.pi))
    return np.array(result)


def scores(log, n_arms, doubly_robust=True, clip=0.0, peeking=False):
    """Γ and π in the rounds after the first pulls."""
    arm, reward = log["arm"].to_numpy(), log["reward"].to_numpy()
    pi = np.maximum(log.filter(like="p_").to_numpy(), clip)
    gamma = np.zeros(pi.shape)
    for t in range(n_arms, len(log)):
        seen = slice(t + peeking)
        for a in range(n_arms):
            mean = reward[seen][arm[seen] == a].mean() if doubly_robust else 0.0
            gamma[t, a] = mean + (reward[t] - mean) / pi[t, a] if arm[t] == a else mean
    return gamma[n_arms:], pi[n_arms:]


def replay(log, horizon, *, gamma, kappa, warmup, doubly_robust, adaptive, clip):
    """Yield μ̂, σ̂, the active arms, P(largest) and the next π after each scored round."""
    n_arms = log.filter(like="p_").shape[1]
    score, pi = scores(log, n_arms, doubly_robust, clip)
    active, was_active = np.ones(n_arms, bool), []
    for t in range(1, len(score) + 1):
        was_active.append(active)
        h = (np.sqrt(pi[:t]) if adaptive else pi[:t] > 0) * np.array(was_active)
        mu = (h * score[:t]).sum(axis=0) / h.sum(axis=0)
        sigma = np.sqrt((h**2 * ((score[:t] - mu) ** 2 + 1)).sum(axis=0)) / h.sum(axis=0)
        if t < warmup:
            yield mu, sigma, active, np.zeros(n_arms), np.full(n_arms, 1 / n_arms)
            continue
        sd = kappa(t) * sigma
        wins = special.ndtr((mu[:, None] - mu) / np.hypot(sd[:, None], sd))
        active = active & (wins[:, active].min(axis=1) >= 1 / horizon)
        best = np.zeros(n_arms)
        best[active] = largest(mu[active], sd[active])
        yield mu, sigma, active, best, (1 - gamma) * best + gamma * active / active.sum()
