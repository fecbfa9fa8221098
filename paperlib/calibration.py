"""Do the stated uncertainties match the real errors? Measured on replayed runs."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import special

from paperlib import estimators
from paperlib.checks import Floats, Ints
from paperlib.estimators import METHODS
from paperlib.intervals import as_columns, mean_interval, median_interval, share_interval
from paperlib.simulation import Result

Z_95 = special.ndtri(0.975)
COMPARED = ("mean", "ipw", "dr", "adr")


def _logs(result: Result) -> Iterator[tuple[Ints, Floats, Floats]]:
    """Each run's arms, rewards and probabilities."""
    for run in result.runs.index:
        log = result.log(run).to_numpy()
        yield log[:, 0].astype(int), log[:, 1], log[:, 2:]


def claimed_and_real_error(result: Result, arm: int, rounds: Sequence[int]) -> pd.DataFrame:
    """For `arm` at each of `rounds`: σ̂, the real error, and how often μ̂ ± 1.96 σ̂ misses."""
    traces = [result.trace(run, max(rounds)).loc[rounds] for run in result.runs.index]
    sigma = np.array([trace["sigma", arm] for trace in traces])
    error = np.abs(np.array([trace["estimate", arm] for trace in traces]) - result.arms.means[arm])
    # Half of a normal's errors are below 0.674 sd. Medians, since the early errors are wild.
    intervals = {
        "claimed": np.transpose([median_interval(column) for column in sigma.T]),
        "real": np.transpose([median_interval(c) for c in error.T]) / special.ndtri(0.75),
        "missed": share_interval(error > Z_95 * sigma),
    }
    table = pd.DataFrame(as_columns(intervals), pd.Index(rounds, name="round"))
    return table.dropna(subset="claimed")


def coverage(result: Result) -> pd.DataFrame:
    """A row an estimator: the share of 95% intervals that hold their arm's true mean.

    Every arm counts, dropped or not. Arms that get no interval are counted in `no_interval` alone.
    `width` is the median length of an interval.
    """
    fits = [[estimators.every_arm(m, *log)[1:] for m in COMPARED] for log in _logs(result)]
    estimate, stderr = np.moveaxis(np.array(fits), 2, 0)  # each runs × estimators × arms
    truth = result.per_arm["mean"].unstack().to_numpy()[:, None]
    covered = (np.abs(estimate - truth) <= Z_95 * stderr).sum(axis=2)
    given = np.isfinite(stderr).sum(axis=2)
    # A run's arms are not independent, so the interval is that of a ratio of totals over runs.
    with np.errstate(invalid="ignore"):
        share = covered.sum(axis=0) / given.sum(axis=0)
        covers = mean_interval(share + (covered - share * given) / given.mean(axis=0))
    intervals = {"covers": covers, "no_interval": mean_interval(1 - given / truth.shape[2])}
    widths = pd.DataFrame(2 * Z_95 * np.moveaxis(stderr, 1, 2).reshape(-1, len(COMPARED))).median()
    return _by_estimator(as_columns(intervals) | {"width": widths.to_numpy()})


def false_winners(result: Result) -> pd.DataFrame:
    """For equal arms: how often a 5% test finds arms 0 and 1 different, or cannot be made."""
    tests = [[estimators.contrast(m, *log, 0, 1) for m in COMPARED] for log in _logs(result)]
    gap, stderr = np.moveaxis(np.array(tests), 2, 0)
    flags = {"false_winner": np.abs(gap) > Z_95 * stderr, "no_interval": np.isnan(stderr)}
    return _by_estimator(as_columns({name: share_interval(x) for name, x in flags.items()}))


def _by_estimator(columns: dict[str, Floats]) -> pd.DataFrame:
    return pd.DataFrame(columns, pd.Index([METHODS[m] for m in COMPARED], name="estimator"))
