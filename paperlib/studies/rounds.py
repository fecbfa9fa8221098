"""The rounds of a run's drops and stops. The proofs' t = 1 follows the first pull of each arm."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from paperlib.checks import Flags, Ints
from paperlib.simulation import Result
from paperlib.simulation.replay import Rounds


def scored(result: Result, run: int, rounds: int | None = None) -> pd.DataFrame:
    """The run's trace for t up to `rounds`, or to the horizon."""
    n_arms = len(result.arms.means)
    trace = result.trace(run, None if rounds is None else rounds + n_arms).iloc[n_arms:]
    return trace.set_axis(trace.index - n_arms).rename_axis("t")


def taus(result: Result) -> pd.DataFrame:
    """τ, the t at which an arm is dropped or else infinity: a row a run, and a column an arm."""
    return result.per_arm["dropped_at"].unstack().fillna(np.inf) - len(result.arms.means)


def best_lost_at(result: Result) -> pd.Series:
    """The t at which each run drops its best arm, or the last of several that tie, or infinity."""
    means = result.per_arm["mean"].unstack()
    return taus(result).where(means.eq(means.max(axis=1), axis=0)).max(axis=1)


def stops_at(result: Result, thresholds: ArrayLike) -> tuple[Ints, Flags]:
    """Runs × thresholds of stop times, and of whether each stop is wrong.

    The policy must pull each arm with its chance of being the best, mixed with a floor `gamma`.
    Taking the floor out of the log's probabilities then gives that chance in every round.
    """
    policy: Any = result.policy
    floor, last = policy.gamma, result.horizon - 1
    first_pulls = policy._rule().first_pulls_each * len(result.arms.means)

    def stops(log: Rounds) -> Ints:
        pi = log.probabilities.T.copy()  # a row for each arm is quicker to scan
        chance = (pi.max(axis=0) - floor / np.count_nonzero(pi, axis=0)) / (1 - floor)
        chance[:first_pulls] = 0  # these are certain, but no belief
        time = np.maximum.accumulate(chance).searchsorted(np.asarray(thresholds))
        return np.array([time, pi[:, time.clip(max=last)].argmax(axis=0)])

    times, named = result.measure_logs(stops, ("stops", *np.asarray(thresholds))).swapaxes(0, 1)
    means = result.per_arm["mean"].unstack().to_numpy()
    is_worse = np.take_along_axis(means, named, axis=1) < means.max(axis=1, keepdims=True)
    return times, (times <= last) & is_worse
