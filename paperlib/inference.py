"""Estimates with intervals, as tables, from a log."""

import pandas as pd
from scipy.special import ndtri

from paperlib import checks, estimators


def estimate(log: pd.DataFrame, method: str = "adr", level: float = 0.95) -> pd.DataFrame:
    """A row an arm: n, estimate, stderr, low, high, and a note where there is no interval."""
    z = ndtri((1 + checks.number("level", level, above=0, below=1)) / 2)
    arms, rewards = log["arm"].to_numpy(), log["reward"].to_numpy(dtype=float)
    probabilities = log.filter(regex="^p_").to_numpy()
    if method != "mean" and (probabilities.max(axis=1) == 1).all():
        raise ValueError('this log has no randomisation in it; only method="mean" applies')
    rows = []
    for arm in range(probabilities.shape[1]):
        fit = estimators.fit_arm(method, arms, rewards, probabilities, arm)
        low, high = fit.estimate - z * fit.stderr, fit.estimate + z * fit.stderr
        rows.append(((arms == arm).sum(), fit.estimate, fit.stderr, low, high, fit.note))
    columns = ["n", "estimate", "stderr", "low", "high", "note"]
    return pd.DataFrame(rows, columns=columns).rename_axis("arm")
