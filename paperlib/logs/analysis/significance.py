"""Normal intervals and p-values, for one look or for many, and Holm's adjustment.

With the length N fixed beforehand, an interval after t rounds that reaches z(1 − α/4) / √(t/N)
standard errors holds at every look up to N at once. This is O'Brien and Fleming's boundary: the
test's running sum is close to a Brownian motion, which is twice as likely to pass a level at some
time as to end beyond it.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from paperlib.checks import Floats


def shared_rounds(probabilities: Floats, a: int, c: int, looks: ArrayLike) -> Floats:
    """t, the clock for planned looks: the rounds in which neither arm was out of play."""
    apart = (probabilities[:, a] == 0) | (probabilities[:, c] == 0)
    count = np.searchsorted(np.flatnonzero(~apart), looks)
    return np.where(count > 0, count, np.nan)


def multiplier(alpha: float, progress: ArrayLike | None = None) -> Floats:
    """How many standard errors an interval of level 1 − α reaches; `progress` is t/N."""
    if progress is None:
        return -ndtri(alpha / 2)
    return -ndtri(alpha / 4) / np.sqrt(progress)


def p_values(z: Floats, progress: ArrayLike | None = None) -> Floats:
    """The least α whose interval leaves out 0, for estimates of `z` standard errors."""
    if progress is None:
        return 2 * ndtr(-abs(z))
    return np.minimum(4 * ndtr(-abs(z) * np.sqrt(progress)), 1)


def holm(p_values: Floats) -> Floats:
    """Multiply the i-th smallest of m p-values by m − i + 1, and keep them in order. NaN stays.

    Each row along the last axis is a family of its own.
    """
    order = np.argsort(p_values, axis=-1)  # NaN comes last
    m = np.isfinite(p_values).sum(axis=-1, keepdims=True)
    scaled = np.take_along_axis(p_values, order, -1) * (m - np.arange(p_values.shape[-1]))
    adjusted = np.empty(p_values.shape)
    np.put_along_axis(adjusted, order, np.minimum(np.maximum.accumulate(scaled, -1), 1), -1)
    return adjusted
