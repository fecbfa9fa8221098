"""When arms are dropped, whether that was in time, and what it cost.

    p_{t+1,a} = min over active rivals b of Φ( (μ̂_a − μ̂_b) / κ √(σ̂²_a + σ̂²_b) )
    τ(a) = the first t with p_{t+1,a} < 1/T

Time is counted in scored rounds, t = 1, 2, …. Column 0 is the supplement's arm 1, the best.
"""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from paperlib.checks import Flags, Floats, number
from paperlib.theory.domains import (
    checked,
    checked_horizon,
    one_an_arm,
    rounds_by_arms,
    scored_rounds,
)


def lead(estimate: ArrayLike, sigma: ArrayLike, kappa: ArrayLike, arm: int, rival: int) -> Floats:
    """By how many belief standard deviations `arm` leads `rival` in each round, as in A.1.

    `kappa` is one number, or one a round.
    """
    estimate, sigma = rounds_by_arms(estimate=estimate, sigma=sigma)
    return _lead(estimate, sigma, checked("kappa", kappa, above=0), arm, rival, slice(None))


def _lead(estimate: Floats, sigma: Floats, kappa: Floats, a: int, b: int, t: Any) -> Floats:
    return (estimate[t, a] - estimate[t, b]) / (kappa * np.hypot(sigma[t, a], sigma[t, b]))


def win_probability(
    pi: ArrayLike, estimate: ArrayLike, sigma: ArrayLike, kappa: ArrayLike
) -> Floats:
    """p_{t+1,a}, from the start of A.2: NaN for a dropped arm, and 1 for an arm with no rival."""
    pi, estimate, sigma = scored_rounds(pi=pi, estimate=estimate, sigma=sigma)
    kappa = np.broadcast_to(checked("kappa", kappa, above=0), len(pi))
    active, worst = np.asfortranarray(pi > 0), np.full(pi.shape, np.inf, order="F")
    for arm, rival in combinations(range(pi.shape[1]), 2):
        t = np.flatnonzero(active[:, arm] & active[:, rival])  # most pairs meet only early on
        ahead = _lead(estimate, sigma, kappa[t], arm, rival, t)
        worst[t, arm] = np.minimum(worst[t, arm], ahead)
        worst[t, rival] = np.minimum(worst[t, rival], -ahead)
    return np.where(active, ndtr(worst), np.nan)


def elimination_times(p: ArrayLike, horizon: int) -> Floats:
    """τ(a) from `win_probability`, as at the start of A.2; infinite if the arm is never dropped."""
    below = rounds_by_arms(p=p)[0] < 1 / checked_horizon(horizon)
    return np.where(below.any(axis=0), below.argmax(axis=0) + 1.0, np.inf)


class Events(NamedTuple):
    """Exactly one of these is true of each run."""

    good: Flags
    best_lost: Flags
    both_survive: Flags
    undecided: Flags


def events(tau_best: ArrayLike, tau_arm: ArrayLike, deadline: float, observed: int) -> Events:
    """The good event E_a = {τ(a) ≤ T_a < τ(1)} of A.2, and the two parts of its complement.

    With two arms and the deadline T₀ this is the event E of A.1 (inferred). A time of NaN or
    infinity means "not within the `observed` rounds". Where the answer depends on later
    rounds the run is `undecided`.
    """
    deadline = number("deadline", deadline, above=0)
    seen_out = deadline <= number("observed", observed, at_least=1)
    best_lost = np.asarray(tau_best, dtype=float) <= deadline
    in_time = np.asarray(tau_arm, dtype=float) <= deadline
    return Events(
        good=~best_lost & in_time & seen_out,
        best_lost=best_lost,
        both_survive=~best_lost & ~in_time & seen_out,
        undecided=~best_lost & (not seen_out),
    )


class RegretDecomposition(NamedTuple):
    """The terms of the last display of A.2, for each run."""

    on_good: Floats  # Σ Δ_a N(a) 1{E_a}
    on_bad: Floats  # Σ Δ_a N(a) 1{not E_a}
    root_bound: Floats  # Σ Δ_a √(T_a N(a)), which is at least on_good


def regret_decomposition(
    gaps: ArrayLike, pulls: ArrayLike, good: ArrayLike, deadlines: ArrayLike
) -> RegretDecomposition:
    """Split regret as A.2 does. `pulls` and `good` have a row a run and a column a worse arm."""
    table = pulls  # its columns may name the arms
    pulls, good = rounds_by_arms(pulls=checked("pulls", pulls, at_least=0), good=good)
    gaps = one_an_arm("gaps", gaps, table, above=0)
    deadlines = one_an_arm("deadlines", deadlines, table, above=0)
    return RegretDecomposition(
        on_good=(gaps * pulls * good).sum(axis=1),
        on_bad=(gaps * pulls * (1 - good)).sum(axis=1),
        root_bound=(gaps * np.sqrt(deadlines * pulls)).sum(axis=1),
    )
