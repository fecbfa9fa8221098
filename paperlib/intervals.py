"""Monte Carlo intervals over runs, which lie along the first axis."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special


class Interval(NamedTuple):
    estimate: Any
    low: Any
    high: Any


def mean_interval(values: ArrayLike, level: float = 0.95) -> Interval:
    """Student's t interval; NaN limits for a single run."""
    values = np.asarray(values, dtype=float)
    n, mean = len(values), values.mean(axis=0)
    if n < 2:
        return Interval(mean, mean * np.nan, mean * np.nan)
    reach = special.stdtrit(n - 1, (1 + level) / 2) * values.std(axis=0, ddof=1) / np.sqrt(n)
    return Interval(mean, mean - reach, mean + reach)


def share_interval(flags: ArrayLike, level: float = 0.95) -> Interval:
    """Wilson's interval, which keeps a width at shares of 0 and 1."""
    flags = np.asarray(flags)
    n, share, z = len(flags), flags.mean(axis=0), special.ndtri((1 + level) / 2)
    centre = (share + z**2 / (2 * n)) / (1 + z**2 / n)
    reach = z * np.sqrt(share * (1 - share) / n + z**2 / (4 * n**2)) / (1 + z**2 / n)
    # Exactly 0 and 1 at the ends, where rounding would leave dust that differs between machines.
    return Interval(share, (centre - reach) * (share > 0), 1 - (1 - centre - reach) * (share < 1))


def median_interval(values: ArrayLike, level: float = 0.95) -> Interval:
    """The interval between two order statistics; NaN limits where there are too few runs."""
    ordered = np.sort(np.asarray(values, dtype=float))
    n = len(ordered)
    outside = np.searchsorted(special.bdtr(np.arange(n), n, 0.5), (1 - level) / 2, side="right")
    low, high = (ordered[outside - 1], ordered[n - outside]) if outside else (np.nan, np.nan)
    return Interval(np.median(ordered), low, high)
