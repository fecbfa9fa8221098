"""Monte Carlo intervals over runs, which lie along the first axis."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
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


def difference_interval(a: ArrayLike, b: ArrayLike, level: float = 0.95) -> Interval:
    """An interval for mean(a) − mean(b). They may differ in length; the runs in both are paired."""
    a, b = np.asarray(a, dtype=float), np.asarray(b, dtype=float)
    if len(a) > len(b):
        estimate, low, high = difference_interval(b, a, level)
        return Interval(-estimate, -high, -low)
    pairs, estimate = len(a), a.mean() - b.mean()
    if pairs < 2:
        return Interval(estimate, np.nan, np.nan)
    # The estimate is a mean over the pairs, less the independent share of b's further runs.
    paired = (a - pairs / len(b) * b[:pairs]).var(ddof=1) / pairs
    further = (len(b) - pairs) * b.var(ddof=1) / len(b) ** 2
    reach = special.stdtrit(pairs - 1, (1 + level) / 2) * np.sqrt(paired + further)
    return Interval(estimate, estimate - reach, estimate + reach)


def share_interval(flags: ArrayLike, level: float = 0.95) -> Interval:
    """Wilson's interval, which keeps a width at shares of 0 and 1."""
    flags = np.asarray(flags)
    n, share, z = len(flags), flags.mean(axis=0), special.ndtri((1 + level) / 2)
    centre = (share + z**2 / (2 * n)) / (1 + z**2 / n)
    reach = z * np.sqrt(share * (1 - share) / n + z**2 / (4 * n**2)) / (1 + z**2 / n)
    # Exactly 0 and 1 at the ends, where rounding would leave dust that differs between machines.
    return Interval(share, (centre - reach) * (share > 0), 1 - (1 - centre - reach) * (share < 1))


def mean_share_interval(shares: ArrayLike, level: float = 0.95) -> Interval:
    """The t interval within 0 to 1, or Wilson's where the runs all agree and it has no width."""
    mean, low, high = mean_interval(shares, level)
    _, wilson_low, wilson_high = share_interval(np.clip(shares, 0, 1), level)
    agree = high - low < 1e-12
    low, high = np.where(agree, wilson_low, low), np.where(agree, wilson_high, high)
    return Interval(mean, low.clip(0, 1), high.clip(0, 1))


def quantile_interval(values: ArrayLike, share: float, level: float = 0.95) -> Interval:
    """The interval between two order statistics; a limit is NaN where there are too few runs."""
    ordered, tail = np.sort(np.asarray(values, dtype=float)), (1 - level) / 2
    n = len(ordered)
    # The number of runs below the true quantile is binomial. scipy.stats has this interval too,
    # but importing it would add a second to every first summary.
    fewest, most = (
        bisect_left(range(n + 1), chance, key=lambda count: special.bdtr(count, n, share))
        for chance in (tail, 1 - tail)
    )
    padded = np.concatenate([[np.nan], ordered, [np.nan]])
    return Interval(np.quantile(ordered, share), padded[fewest], padded[most + 1])


def median_interval(values: ArrayLike, level: float = 0.95) -> Interval:
    return quantile_interval(values, 0.5, level)


def as_columns(intervals: Mapping[str, Iterable[Any]]) -> dict[str, Any]:
    """Name each interval's three parts as every table here does: x, x_low and x_high."""
    return {
        name + suffix: part
        for name, interval in intervals.items()
        for suffix, part in zip(("", "_low", "_high"), interval, strict=True)
    }
