"""Tables that set several results side by side.

Results come as a dict. A key is a policy's label, or a tuple whose parts `names` names.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from paperlib.simulation import Result

TITLES = {
    "regret": "Mean regret",
    "median_regret": "Median regret",
    "stop_time": "Mean stop time",
    "time_to_correct_stop": "Time to a correct stop",
    "stopped": "Stopped",
    "stopped_wrong": "Stopped wrongly",
    "lost_best": "Lost the best arm",
}
SHARES = ("stopped", "stopped_wrong", "lost_best")


def compare(results: Mapping[Any, Result], names: Sequence[str] = ("policy",)) -> pd.DataFrame:
    """A row a result; each metric of `Result.summary` with its `_low` and `_high`."""
    rows = [result.summary().to_numpy().ravel() for result in results.values()]
    columns = [metric + part for metric in TITLES for part in ("", "_low", "_high")]
    return pd.DataFrame(rows, pd.Index(list(results)).set_names(names), columns)


def curves(results: Mapping[Any, Result], names: Sequence[str] = ("policy",)) -> pd.DataFrame:
    """All the results' curves in one long table, with a column for each name and for the round."""
    tables = {key: result.curves for key, result in results.items()}
    return pd.concat(tables, names=list(names)).reset_index()


def readable(table: pd.DataFrame, metrics: Sequence[str] = tuple(TITLES)) -> pd.DataFrame:
    """A table from `compare` as text: each metric with its 95% interval, and a dash for none."""

    def cell(row: pd.Series, metric: str) -> str:
        value, low, high = row[[metric, f"{metric}_low", f"{metric}_high"]]
        if pd.isna(value):
            return "–"
        if metric in SHARES:
            return f"{value:.1%} ({100 * low:.1f}–{100 * high:.1f})"
        style = ",.0f" if value >= 100 else "#.3g"
        return f"{value:{style}} ({low:{style}}–{high:{style}})"

    return pd.DataFrame({TITLES[m]: table.apply(cell, axis=1, metric=m) for m in metrics})
