"""DATS in NumPy, vectorised across runs: what one would write without a compiler.

It is as accurate as the package's, and takes the same short cuts: O(1) updates, float32 nodes,
one grid for all arms, and no integral for an arm that is out of play or a run that has one left.
"""

import numpy as np
from scipy import special

from paperlib.checks import Floats

_ROOTS, _WEIGHTS = (x.astype(np.float32) for x in np.polynomial.legendre.leggauss(16))
NODES, WEIGHTS = (_ROOTS + 1) / 2, _WEIGHTS / np.float32(2 * np.sqrt(2 * np.pi))


def prob_best(means: Floats, sds: Floats, active: np.ndarray) -> Floats:
    """P(largest) for each row of runs × arms."""
    left = np.where(active, means - 4.7 * sds, -np.inf).max(axis=1)
    ends = np.where(active, means + 5.25 * sds, -np.inf)
    in_play = ends > left[:, None]
    alone = in_play.sum(axis=1, keepdims=True) == 1
    mass, in_play = (in_play & alone) * 1.0, in_play & ~alone
    while in_play.any():
        run, arm = np.nonzero(in_play)
        runs, starts, counts = np.unique(run, return_index=True, return_counts=True)
        sd = sds[run, arm]
        precision = np.add.reduceat(sd**-2, starts)
        width = 11 * np.sqrt(np.minimum.reduceat(sd, starts) / np.sqrt(precision))
        span = np.repeat(width, counts) / sd
        z = NODES[:, None] * span.astype(np.float32)
        z += ((left[run] - means[run, arm]) / sd).astype(np.float32)
        cdf = special.ndtr(z)
        product = np.repeat(np.multiply.reduceat(cdf, starts, axis=1), counts, axis=1)
        mass[run, arm] += span * (WEIGHTS @ (np.exp(-0.5 * z * z) / cdf * product))
        left[runs] += width
        in_play &= ends > left[:, None]
    return mass / mass.sum(axis=1, keepdims=True)


def simulate(
    means: Floats, sd: float, horizon: int, runs: int, warmup: int, gamma: float = 0.01
) -> tuple[Floats, Floats]:
    """Each run's regret and stop time."""
    rng, n_arms, rows = np.random.default_rng(0), len(means), np.arange(runs)
    average = means + sd * rng.standard_normal((runs, n_arms))
    pulls, active = np.ones((runs, n_arms)), np.ones((runs, n_arms), bool)
    pi, stop = np.full((runs, n_arms), 1 / n_arms), np.full(runs, float(horizon))
    estimate, weights, weight_squares, residuals, squares = np.zeros((5, runs, n_arms))
    drop_z = -special.ndtri(1 / horizon)
    for t in range(n_arms + 1, horizon + 1):
        edges = pi.cumsum(axis=1)
        arm = (edges < rng.random((runs, 1)) * edges[:, -1:]).sum(axis=1)
        surprise = means[arm] + sd * rng.standard_normal(runs) - average[rows, arm]
        score = average.copy()
        score[rows, arm] += surprise / pi[rows, arm]
        pulls[rows, arm] += 1
        average[rows, arm] += surprise / pulls[rows, arm]

        weight = np.sqrt(pi)
        weights += weight
        move = weight / weights * (score - estimate)
        estimate += move
        residual = score - estimate
        squares += move * (move * weight_squares - 2 * residuals) + pi * residual**2
        residuals += pi * residual - move * weight_squares
        weight_squares += pi
        if t - n_arms < warmup:
            continue

        sigma = np.sqrt(squares + weight_squares) / weights
        rivals = np.where(active, estimate, -np.inf)
        run, suspect = np.nonzero(
            active & (rivals.max(axis=1)[:, None] - estimate > drop_z * sigma)
        )
        gaps = rivals[run] - estimate[run, suspect, None]
        margins = drop_z * np.sqrt(sigma[run] ** 2 + sigma[run, suspect, None] ** 2)
        active[run, suspect] = ~(gaps > margins).any(axis=1)
        best = prob_best(estimate, sigma, active)
        stop[(best.max(axis=1) >= 0.95) & (stop == horizon)] = t
        pi = (1 - gamma) * best + gamma * active / active.sum(axis=1, keepdims=True)
    return pulls @ (means.max() - means), stop
