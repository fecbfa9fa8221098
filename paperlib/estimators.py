"""Estimators of each arm's mean from a log of arms, rewards and the probabilities drawn from.

In round t arm a_t is drawn with probabilities π_t and pays r_t; r̄ is an arm's sample average
before that round. For one arm, every estimator is a weighted mean of scores:

    μ̂ = Σ h Γ / Σ h          standard error = √( Σ h² (Γ − μ̂)² ) / Σ h

                      score Γ                         weight h
    sample average    r                               1{pulled}
    Hájek             r                               1{pulled} / π
    IPW               1{pulled} r / π                 1
    DR                r̄ + 1{pulled} (r − r̄) / π       1
    ADR               r̄ + 1{pulled} (r − r̄) / π       √π

Two rules set h = 0: in a round where the arm had π = 0, and, for DR and ADR, up to and including
its first pull, which only seeds r̄. Both depend on the past alone, so Σ h (Γ − μ) stays a
martingale. The sample average's standard error takes the usual n − 1.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paperlib.checks import Floats, Ints

Flags = NDArray[np.bool_]

METHODS = {"mean": "Sample average", "ipw": "IPW", "hajek": "Hájek", "dr": "DR", "adr": "ADR"}


class Estimates(NamedTuple):
    """One entry an arm: its pulls, and its estimate and standard error, NaN where there is none."""

    n: Ints
    estimate: Floats
    stderr: Floats


class Fit(NamedTuple):
    """One arm's estimate, each round's share of its error, and why it has no interval, if so."""

    estimate: float
    stderr: float
    errors: Floats
    note: str = ""


def mean_before(pulled: Flags, rewards: Floats) -> Floats:
    """r̄ of one arm in every round: its average over earlier rounds, NaN until it has one."""
    own = rewards[pulled]
    # Summing distances from the first reward keeps the digits when rewards sit near 1e9.
    after_pull = own[:1] + np.cumsum(own - own[:1]) / np.arange(1, own.size + 1)
    pulls_before: Ints = np.cumsum(pulled) - pulled
    return np.concatenate([[np.nan], after_pull])[pulls_before]


def dr_score(pulled: Flags, rewards: Floats, pi: Floats, baseline: Floats | float) -> Floats:
    """Γ = baseline + 1{pulled} (r − baseline) / π: DR with r̄ as the baseline, IPW with 0."""
    return baseline + np.divide(rewards - baseline, pi, out=np.zeros(pi.shape), where=pulled)


def scores_and_weights(
    method: str, pulled: Flags, rewards: Floats, pi: Floats
) -> tuple[Floats, Floats]:
    """Γ and h of one arm in every round, as in the table above."""
    if method == "mean":
        return rewards, pulled.astype(float)
    if method == "hajek":
        return rewards, np.divide(1.0, pi, out=np.zeros(pi.shape), where=pulled)
    if method == "ipw":
        return dr_score(pulled, rewards, pi, 0.0), (pi > 0).astype(float)
    if method in ("dr", "adr"):
        scores = dr_score(pulled, rewards, pi, mean_before(pulled, rewards))
        seeded = ~np.isnan(scores)
        weights = np.sqrt(pi) if method == "adr" else (pi > 0).astype(float)
        return np.where(seeded, scores, 0.0), weights * seeded
    raise ValueError(f"method is {method!r}; give one of {', '.join(METHODS)}")


def fit_arm(method: str, arms: Ints, rewards: Floats, probabilities: Floats, arm: int) -> Fit:
    """Estimate one arm. It has no standard error unless its scored pulls differ in reward."""
    if not arms.shape == rewards.shape == probabilities.shape[:-1]:
        shapes = f"{arms.shape}, {rewards.shape} and {probabilities.shape}"
        raise ValueError(f"the shapes are {shapes}; give arms[T], rewards[T], probabilities[T, K]")
    pulled = arms == arm
    scores, weights = scores_and_weights(method, pulled, rewards, probabilities[:, arm])
    if not pulled.any():
        return _without_interval(np.nan, rewards, "never pulled")
    if not weights.any():
        return _without_interval(np.nan, rewards, "one pull, and no round after it to score")
    shares = weights / weights.sum()
    origin = scores[shares.argmax()]
    estimate = origin + (shares * (scores - origin)).sum()
    scored = rewards[pulled & (weights > 0)]
    if scored.size < 2:
        return _without_interval(estimate, rewards, "too few pulls for an interval")
    if scored.min() == scored.max():
        return _without_interval(estimate, rewards, "constant rewards, so no interval")
    errors = shares * (scores - estimate)
    if method == "mean":
        errors *= np.sqrt(scored.size / (scored.size - 1))
    return Fit(estimate, np.sqrt((errors**2).sum()), errors)


def _without_interval(estimate: float, rewards: Floats, note: str) -> Fit:
    return Fit(estimate, np.nan, np.full(rewards.shape, np.nan), note)


def difference(a: Fit, b: Fit) -> tuple[float, float]:
    """μ̂_a − μ̂_b and its standard error. Errors subtract round by round: arms share the rounds."""
    return a.estimate - b.estimate, np.sqrt(((a.errors - b.errors) ** 2).sum())


def contrast(
    method: str, arms: Ints, rewards: Floats, probabilities: Floats, a: int, b: int
) -> tuple[float, float]:
    """Arm a's mean less arm b's, and the standard error of that difference."""
    return difference(*(fit_arm(method, arms, rewards, probabilities, arm) for arm in (a, b)))


def every_arm(method: str, arms: Ints, rewards: Floats, probabilities: Floats) -> Estimates:
    """Estimate the arms one at a time, so that memory does not grow with their number."""
    n_arms = probabilities.shape[-1]
    estimate, stderr = np.empty((2, n_arms))
    for arm in range(n_arms):
        estimate[arm], stderr[arm], *_ = fit_arm(method, arms, rewards, probabilities, arm)
    return Estimates(np.bincount(arms, minlength=n_arms), estimate, stderr)


def sample_average(arms: Ints, rewards: Floats, probabilities: Floats) -> Estimates:
    """Ignores the probabilities. Biased when the policy followed the rewards."""
    return every_arm("mean", arms, rewards, probabilities)


def ipw(arms: Ints, rewards: Floats, probabilities: Floats) -> Estimates:
    """Inverse propensity weighting: unbiased, and noisy when π is small or the mean far from 0."""
    return every_arm("ipw", arms, rewards, probabilities)


def hajek(arms: Ints, rewards: Floats, probabilities: Floats) -> Estimates:
    """IPW with the weights scaled to sum to 1, so a shift in the rewards shifts it alike."""
    return every_arm("hajek", arms, rewards, probabilities)


def dr(arms: Ints, rewards: Floats, probabilities: Floats) -> Estimates:
    """Doubly robust: IPW applied to what the arm's running average leaves unexplained."""
    return every_arm("dr", arms, rewards, probabilities)


def adr(arms: Ints, rewards: Floats, probabilities: Floats) -> Estimates:
    """Adaptively weighted DR (Hadad et al.): h = √π gives every round about the same variance."""
    return every_arm("adr", arms, rewards, probabilities)
