"""Do the stated uncertainties match the real errors? Measured on replayed runs."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from paperlib import checks, estimators
from paperlib.arms import Drifting
from paperlib.checks import Floats
from paperlib.estimators import ESTIMATORS, Estimator, Method, by_name
from paperlib.intervals import (
    as_columns,
    mean_interval,
    mean_share_interval,
    median_interval,
    share_interval,
)
from paperlib.simulation import Result
from paperlib.simulation.replay import Rounds

Z_95 = special.ndtri(0.975)


def _key(measure: str, chosen: dict[str, Estimator]) -> Hashable:
    """The cache's key for a measurement. It is None, for no caching, with a user's own weight."""
    return (measure, *chosen) if all(x in ESTIMATORS.values() for x in chosen.values()) else None


def claimed_and_real_error(
    result: Result, arm: int, rounds: Sequence[int], rms: bool = False
) -> pd.DataFrame:
    """For `arm` at each of `rounds`: σ̂, the real error, and how often μ̂ ± 1.96 σ̂ misses.

    The real error is a typical run's. With `rms`, its root mean square is added.
    """

    def believed(run: int) -> Any:
        trace = result.trace(run, max(rounds))
        return [trace[name, arm].loc[rounds] for name in ("estimate", "sigma")]

    estimate, sigma = result.cached_measure(believed, ("beliefs", arm, *rounds)).swapaxes(0, 1)
    error = np.abs(estimate - result.per_arm["mean"].unstack()[[arm]].to_numpy())
    # Half of a normal's errors are below 0.674 sd. Medians, since the early errors are wild.
    intervals = {
        "claimed": np.transpose([median_interval(column) for column in sigma.T]),
        "real": np.transpose([median_interval(c) for c in error.T]) / special.ndtri(0.75),
        "missed": share_interval(error > Z_95 * sigma),
    }
    table = pd.DataFrame(as_columns(intervals), pd.Index(rounds, name="round"))
    if rms:
        table["rms"] = np.sqrt((error**2).mean(axis=0))
    return table.dropna(subset="claimed")


def coverage(
    result: Result,
    methods: Method | Iterable[Method] | None = None,
    level: float = 0.95,
    *,
    by_arm: bool = False,
) -> pd.DataFrame:
    """A row a method: the share of its intervals that hold their arm's true mean.

    Every arm counts, dropped or not. Arms that get no interval are counted in `no_interval` alone.
    `width` is the median length of an interval. The methods are by default the paper's four.
    With `by_arm`, a row is a method and an arm, and has the `bias` and `rmse` of its estimates too.
    """
    chosen = by_name(methods)
    z = special.ndtri((1 + checks.number("level", level, above=0, below=1)) / 2)
    if not isinstance(result, Result):
        raise TypeError(f"result is a {type(result).__name__}; give study[scenario, policy]")
    if isinstance(result.arms, Drifting) and result.arms.total:
        raise ValueError("drifting arms have no one true mean to cover; give steady arms")
    errors, stderrs = _errors(result, chosen)
    rows: dict[Any, dict[str, Any]] = {}
    for name, error, reach in zip(chosen, errors, z * stderrs, strict=True):
        if by_arm:
            for arm in range(error.shape[1]):
                covered = _covered(error[:, [arm]], reach[:, [arm]])
                rows[name, arm] = covered | _accuracy(error[:, arm])
        else:
            rows[name] = _covered(error, reach)
    index = pd.Index(list(rows)).set_names(["estimator", "arm"] if by_arm else ["estimator"])
    return pd.DataFrame(rows.values(), index, dtype=float)


def _errors(result: Result, chosen: dict[str, Estimator]) -> tuple[Floats, Floats]:
    """The estimates' errors and standard errors, each estimators × runs × arms."""
    needs_pi = np.array([each.needs != "none" for each in chosen.values()])

    def fits(log: Rounds) -> Floats:
        found = np.array([estimators.every_arm(method, *log) for method in chosen.values()])
        if (log.probabilities.max(axis=1) > 1 - 1e-9).all():  # `estimate` refuses such a log
            found[needs_pi] = np.nan
        return found

    pulls, estimate, stderr = result.measure_logs(fits, _key("fits", chosen)).swapaxes(0, 2)
    if np.isnan(pulls).all(axis=(1, 2)).any():
        raise ValueError(
            f"{type(result.policy).__name__} does not randomise (every pull had probability 1), so "
            "there is no π to weight by; give the methods ['mean']"
        )
    return estimate - result.per_arm["mean"].unstack().to_numpy(), stderr


def _covered(error: Floats, reach: Floats) -> dict[str, Any]:
    """From runs × arms of errors, and of the intervals' half-lengths."""
    covered, given = (np.abs(error) <= reach).sum(axis=1), np.isfinite(reach).sum(axis=1)
    # A run's arms are not independent, so the interval is that of a ratio of totals over runs.
    with np.errstate(invalid="ignore"):
        share = covered.sum() / given.sum()
        covers = mean_share_interval(share + (covered - share * given) / given.mean())
    intervals = {"covers": covers, "no_interval": mean_share_interval(1 - given / error.shape[1])}
    return as_columns(intervals) | {"width": pd.Series(2 * reach.ravel()).median()}


def _accuracy(error: Floats) -> dict[str, Any]:
    """Over the runs in which the arm has an estimate."""
    error = error[np.isfinite(error)] if np.isfinite(error).any() else error
    rmse = np.sqrt(np.maximum(mean_interval(error**2), 0))
    return as_columns({"bias": mean_interval(error), "rmse": rmse})


def misses(result: Result, methods: Iterable[Method]) -> pd.DataFrame:
    """A row a method, over all the arms: its bias, and its 95% intervals' misses and mean width."""
    chosen, rows = by_name(methods), []
    for error, stderr in zip(*_errors(result, chosen), strict=True):
        reach = Z_95 * stderr
        each = {"bias": error, "below": error < -reach, "above": error > reach, "width": 2 * reach}
        rows.append(as_columns({x: mean_interval(np.nanmean(each[x], axis=1)) for x in each}))
    return pd.DataFrame(rows, pd.Index(chosen, name="estimator"), dtype=float)
