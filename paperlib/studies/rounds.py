"""The rounds of a run's drops and stops. The proofs' t = 1 follows the first pull of each arm."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from paperlib.checks import Flags, Ints
from paperlib.simulation import Result


def scored(result: Result, run: int, rounds: int | None = None) -> pd.DataFrame:
    """The run's trace for t up to `rounds`, or to the horizon."""
    n_arms = len(result.arms.means)
    trace = result.trace(run, None if rounds is None else rounds + n_arms).iloc[n_arms:]
    return trace.set_axis(trace.index - n_arms).rename_axis("t")


def taus(result: Result) -> pd.DataFrame:
    """τ, the t at which an arm is dropped or else infinity: a row a run, and a column an arm."""
    return result.per_arm["dropped_at"].unstack().fillna(np.inf) - len(result.arms.means)


def stops_at(result: Result, thresholds: ArrayLike) -> tuple[Ints, Flags]:
    """Runs × rising thresholds of stop times, and of whether each stop is wrong."""
    stops = result.stops(np.asarray(thresholds).tolist())
    times = np.where(stops["arm"] >= 0, stops["round"], result.horizon)
    means = result.per_arm["mean"].unstack().to_numpy()
    is_worse = np.take_along_axis(means, stops["arm"], axis=1) < means.max(axis=1, keepdims=True)
    return times, (times < result.horizon) & is_worse
