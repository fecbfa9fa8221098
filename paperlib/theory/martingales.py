"""The martingale of Appendix A along one run.

    D_t = 1{τ ≥ t} √π_t (Γ_t − μ)        S_t = Σ D_s        W_t = Σ √π_s

Every table has a row a scored round, t = 1, 2, …, and a column an arm: leave out the first pulls.
An arm has π = 0 exactly when it has been dropped, so π carries the indicator 1{τ ≥ t}.
"""

import numpy as np
from numpy.typing import ArrayLike

from paperlib.checks import Floats
from paperlib.theory.domains import checked, one_an_arm, scored_rounds
from paperlib.theory.scores import score_variance


def increments(pi: ArrayLike, score: ArrayLike, means: ArrayLike) -> Floats:
    """D_{t,a}, defined after display (7)."""
    p, score = scored_rounds(pi=pi, score=score)
    weight = np.sqrt(checked("pi", p, at_least=0, at_most=1))
    return np.where(p > 0, weight * (score - one_an_arm("means", means, pi)), 0.0)


def martingale(pi: ArrayLike, score: ArrayLike, means: ArrayLike) -> Floats:
    """S_{t,a}, which equals W (μ̂ − μ) while the arm is active and stands still afterwards."""
    return increments(pi, score, means).cumsum(axis=0)


def realised_variation(pi: ArrayLike, score: ArrayLike, means: ArrayLike) -> Floats:
    """Σ D², the first of the two sums after display (7)."""
    return (increments(pi, score, means) ** 2).cumsum(axis=0)


def predictable_variation(
    pi: ArrayLike, mean_before: ArrayLike, means: ArrayLike, sds: ArrayLike
) -> Floats:
    """Σ E[D² | H] = Σ [σ² + (1 − π)(r̄ − μ)²], the second of the two sums after display (7)."""
    p, mean_before = scored_rounds(pi=pi, mean_before=mean_before)
    active = checked("pi", p, at_least=0, at_most=1) > 0
    error = np.where(active, mean_before - one_an_arm("means", means, pi), 0.0)
    sds = one_an_arm("sds", sds, pi, at_least=0)
    return (active * score_variance(np.where(active, p, 1.0), sds, error)).cumsum(axis=0)


def variance_sum(pi: ArrayLike, sigma: ArrayLike) -> Floats:
    """V_{t,a} = σ̂² W² = Σ π [(Γ − μ̂)² + 1], the sum that A.1 bounds after display (3)."""
    pi, sigma = scored_rounds(pi=pi, sigma=sigma)
    return (sigma * np.sqrt(checked("pi", pi, at_least=0, at_most=1)).cumsum(axis=0)) ** 2


def empirical_c_max(pi: ArrayLike, sigma: ArrayLike) -> Floats:
    """½ max √(V_{t,a} / t) over the active arms, for each t.

    Inferred: the supplement uses c_max in T_a and display (8) without defining it.
    """
    largest = np.where(np.asarray(pi) > 0, variance_sum(pi, sigma), 0.0).max(axis=1)
    return np.sqrt(largest / np.arange(1, len(largest) + 1)) / 2
