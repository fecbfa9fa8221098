"""A simulation's rounds as the proofs count them: t = 1 follows the first pull of each arm."""

import numpy as np
import pandas as pd

from paperlib.simulation import Result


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
