"""The quantities of the supplement's Appendix A, as numbers.

`two_arms` (A.1, Lemma 2) and `k_arms` (A.2, Theorem 2) hold the constants of one setting. The
other functions take plain arrays. Each docstring names its place in the supplement. "Inferred"
marks what the supplement uses without stating, and "ours" marks an addition or a repair.
"""

from paperlib.theory.concentration import (
    envelope,
    freedman,
    increment_bound,
    lemma1,
    predictable_variation_bound,
    realised_variation_bound,
)
from paperlib.theory.elimination import (
    elimination_times,
    events,
    lead,
    regret_decomposition,
    win_probability,
)
from paperlib.theory.lemma2 import two_arms
from paperlib.theory.martingales import (
    empirical_c_max,
    increments,
    martingale,
    predictable_variation,
    realised_variation,
    variance_sum,
)
from paperlib.theory.scores import score_bias, score_variance
from paperlib.theory.theorem2 import k_arms
from paperlib.theory.thresholds import first_horizon, z_exact, z_high, z_low

__all__ = [
    "elimination_times",
    "empirical_c_max",
    "envelope",
    "events",
    "first_horizon",
    "freedman",
    "increment_bound",
    "increments",
    "k_arms",
    "lead",
    "lemma1",
    "martingale",
    "predictable_variation",
    "predictable_variation_bound",
    "realised_variation",
    "realised_variation_bound",
    "regret_decomposition",
    "score_bias",
    "score_variance",
    "two_arms",
    "variance_sum",
    "win_probability",
    "z_exact",
    "z_high",
    "z_low",
]
