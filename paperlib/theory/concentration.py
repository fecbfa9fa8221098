"""Tail bounds for a martingale S, and the worst cases that the proofs feed into them.

    Lemma 1    P(S_t ≥ x, Σ D² + Σ E[D² | H] ≤ y)  ≤  exp(−x² / 2y)
    Lemma 3    P(S_t ≥ x, Σ E[D² | H] ≤ y)         ≤  exp(−x² / 2(y + cx))    if |D| ≤ c

`floor` is the least propensity of an active arm: γ in A.1 and γ/K in A.2. u is 1/√floor.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from paperlib.checks import Floats, number
from paperlib.theory.domains import checked, checked_horizon


def lemma1(x: ArrayLike, y: ArrayLike) -> Floats:
    """Lemma 1's bound. Inferred: this form reproduces the exponents printed in A.1 and A.2."""
    x, y = checked("x", x, at_least=0), checked("y", y, above=0)
    return np.exp(-(x**2) / (2 * y))


def freedman(x: ArrayLike, y: ArrayLike, c: float) -> Floats:
    """Lemma 3's bound, in A.2: Freedman's inequality for increments of size at most c."""
    x, y = checked("x", x, at_least=0), checked("y", y, above=0)
    return np.exp(-(x**2) / (2 * (y + number("c", c, at_least=0) * x)))


def increment_bound(*, bound: float, floor: float) -> float:
    """c = 2M(1 + u) ≥ |D|, as used with Lemma 3 in A.2."""
    u = number("floor", floor, above=0, at_most=1) ** -0.5
    return 2 * number("bound", bound, above=0) * (1 + u)


def realised_variation_bound(t: ArrayLike, *, bound: float, floor: float) -> Floats:
    """4M²(1 + u)² t ≥ Σ D², after display (7)."""
    return increment_bound(bound=bound, floor=floor) ** 2 * checked("t", t, at_least=0)


def predictable_variation_bound(t: ArrayLike, *, bound: float, sd: float) -> Floats:
    """(4M² + σ²) t ≥ Σ E[D² | H], after display (7). The floor plays no part."""
    bound = number("bound", bound, above=0)
    sd = number("sd", sd, at_least=0, at_most=bound)
    return (4 * bound**2 + sd**2) * checked("t", t, at_least=0)


def variation_constant(floor: float) -> float:
    """C = 3 + 2u + u², so that the two variations sum to at most 4M² C t."""
    u = number("floor", floor, above=0, at_most=1) ** -0.5
    return 3 + 2 * u + u**2


def envelope(t: ArrayLike, *, horizon: int, bound: float, floor: float) -> Floats:
    """4M √(C t log T), after display (4). At any one t, P(S_t ≥ this) ≤ 1/T²."""
    spread = variation_constant(floor) * math.log(checked_horizon(horizon))
    return 4 * number("bound", bound, above=0) * np.sqrt(spread * checked("t", t, at_least=0))
