"""The matched contrast, which is ours in this form and no part of the paper.

It compares arm a with the control c inside each round, so a drift that they share cancels. It
takes the noise from both arms' rewards, so an arm whose large rewards have not come yet cannot look
precise; this assumes that both arms' rewards have one shape. Over the rounds, after the first, in
which both arms were in play (π > 0) and one of them was pulled:

    s = π_a + π_c      q = π_a / s      w = q (1 − q)      h = 1 / √(w s)
    x = 1{a was pulled}      e = r − the average of all earlier rewards      y = h (x − q) e

    d = Σ y / Σ h w          standard error = √max( Σ e²/s, Σ (y − h w d)² ) / Σ h w

The weight h makes every round add the same variance, whatever the policy did. Without it the total
variance depends on the path, and d is not normal among equal arms however long the log.
"""

import numpy as np
from numpy.typing import ArrayLike

from paperlib.checks import Floats, Ints
from paperlib.estimators import mean_before


def surprises(rewards: Floats) -> Floats:
    """e in every round; NaN in the first."""
    return rewards - mean_before(np.ones(len(rewards), bool), rewards)


def contrast(
    arms: Ints, e: Floats, probabilities: Floats, a: int, c: int, looks: ArrayLike
) -> Floats:
    """d and its standard error after each of `looks` rounds; NaN where there is none."""
    pi_a, pi_c = probabilities[:, a], probabilities[:, c]
    counts = ((arms == a) | (arms == c)) & (pi_a > 0) & (pi_c > 0)
    rounds = 1 + np.flatnonzero(counts[1:])
    pi_a, pi_c, e = pi_a[rounds], pi_c[rounds], e[rounds]
    s = pi_a + pi_c
    # 1 − q is written as π_c / s, because the subtraction gives 0 when π_c is tiny.
    w = (pi_a / s) * (pi_c / s)
    x_less_q = np.where(arms[rounds] == a, pi_c, -pi_a) / s
    h = 1 / (np.sqrt(w) * np.sqrt(s))
    hw, y = h * w, h * x_less_q * e
    terms = hw, y, e**2 / s, y * y, hw * y, hw * hw
    ends = np.searchsorted(rounds, looks)
    weight, total, pooled, yy, wy, ww = (np.append(0, x.cumsum())[ends] for x in terms)
    with np.errstate(invalid="ignore", divide="ignore"):
        d = np.where(weight > 0, total / weight, np.nan)
        stderr = np.sqrt(np.maximum(pooled, yy - 2 * d * wy + d**2 * ww)) / weight
    return np.array([d, np.where(stderr > 0, stderr, np.nan)])
