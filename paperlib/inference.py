"""Estimates and contrasts as tables, with normal intervals and a note on what to doubt."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from paperlib import checks, diagnostics, estimators
from paperlib.checks import Floats
from paperlib.logs import Log, load
from paperlib.logs.labels import look_up
from paperlib.logs.table import listed


def estimate(log: pd.DataFrame, method: str = "adr", level: float = 0.95) -> pd.DataFrame:
    """Each arm's mean: a row an arm with n, estimate, stderr, low, high and note.

    `log` is what `read_log` or a simulation's `log(i)` returns. `method` is "mean", "ipw",
    "hajek", "dr" or "adr". A missing estimate or interval is NaN, and `note` says why.
    """
    checked = load(log)
    checked.warn()
    return estimates_of(checked, method, level)


def contrasts(
    log: pd.DataFrame, control: Hashable, method: str = "adr", level: float = 0.95
) -> pd.DataFrame:
    """Each other arm's mean less the control's, as in `estimate`, with p_value and p_holm.

    The intervals hold one at a time; p_holm allows for all the comparisons that have a p-value.
    """
    checked = load(log)
    checked.warn()
    return contrasts_of(checked, control, method, level)


def estimates_of(log: Log, method: str, level: float) -> pd.DataFrame:
    """`estimate` for a log that has been checked already."""
    _check_method(log, method)
    rows = {}
    for arm, cautions in enumerate(diagnostics.cautions(log, weighted=method != "mean")):
        fit = _fit(log, method, arm)
        rows[arm] = (fit.estimate, fit.stderr, _join([fit.note, *cautions]))
    return _with_intervals(log, rows, level)


def contrasts_of(log: Log, control: Hashable, method: str, level: float) -> pd.DataFrame:
    """`contrasts` for a log that has been checked already."""
    _check_method(log, method)
    base = position_of(log, control)
    base_fit = _fit(log, method, base)
    cautions = diagnostics.cautions(log, weighted=method != "mean")
    base_notes = [f"control: {note}" for note in (base_fit.note, *cautions[base]) if note]
    rows = {}
    for arm in range(len(log.labels)):
        if arm != base:
            fit = _fit(log, method, arm)
            note = _join([fit.note, *cautions[arm], *base_notes])
            rows[arm] = (*estimators.difference(fit, base_fit), note)
    table = _with_intervals(log, rows, level)
    p_values = 2 * ndtr(-abs(table["estimate"] / table["stderr"]).to_numpy())
    table.insert(table.columns.get_loc("note"), "p_value", p_values)
    table.insert(table.columns.get_loc("note"), "p_holm", holm(p_values))
    return table


def holm(p_values: Floats) -> Floats:
    """Multiply the i-th smallest of m p-values by m − i + 1, and keep them in order. NaN stays."""
    m = np.isfinite(p_values).sum()
    order = np.argsort(p_values)[:m]
    adjusted = np.full(p_values.shape, np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * np.arange(m, 0, -1)), 1)
    return adjusted


def position_of(log: Log, control: Hashable) -> int:
    """The control's position among the arms."""
    found = look_up(control, log.labels)
    if len(found) != 1:
        raise ValueError(f"control is {control!r}; give one of the arms {listed(log.labels)}")
    if len(log.labels) == 1:
        raise ValueError(f"{control!r} is the log's only arm, so there is nothing to compare")
    return found[0]


def _check_method(log: Log, method: str) -> None:
    if reason := diagnostics.refusal(log, method):
        raise ValueError(reason)


def _fit(log: Log, method: str, arm: int) -> estimators.Fit:
    return estimators.fit_arm(method, log.arms, log.rewards, log.probabilities, arm)


def _join(notes: Iterable[str]) -> str:
    return "; ".join(filter(None, notes))


def _with_intervals(
    log: Log, rows: dict[int, tuple[float, float, str]], level: float
) -> pd.DataFrame:
    z = ndtri((1 + checks.number("level", level, above=0, below=1)) / 2)
    pulls = np.bincount(log.arms, minlength=len(log.labels))
    return pd.DataFrame(
        [(pulls[k], x, se, x - z * se, x + z * se, note) for k, (x, se, note) in rows.items()],
        index=pd.Index([log.labels[k] for k in rows], name="arm"),
        columns=["n", "estimate", "stderr", "low", "high", "note"],
    )
