"""Tables that set several results side by side.

Results come as a dict. A key is a policy's label, or a tuple whose parts `names` names.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from paperlib.intervals import as_columns
from paperlib.simulation import Result

TITLES = {
    "regret": "Mean regret",
    "median_regret": "Median regret",
    "stop_time": "Mean stop time",
    "time_to_correct_stop": "Time to a correct stop",
    "stopped": "Stopped",
    "stopped_wrong": "Stopped wrongly",
    "lost_best": "Lost the best arm",
    "missed": "Truth outside ±1.96 σ̂",
    "covers": "Intervals that cover",
    "no_interval": "No interval",
    "false_winner": "False winners",
}
SHARES = (
    "stopped",
    "stopped_wrong",
    "lost_best",
    "missed",
    "covers",
    "no_interval",
    "false_winner",
)


def compare(results: Mapping[Any, Result], names: Sequence[str] = ("policy",)) -> pd.DataFrame:
    """A row a result; each metric of `Result.summary` with its `_low` and `_high`."""
    rows = [as_columns(result.summary().T.to_dict("list")) for result in results.values()]
    return pd.DataFrame(rows, pd.Index(list(results)).set_names(names))


def curves(results: Mapping[Any, Result], names: Sequence[str] = ("policy",)) -> pd.DataFrame:
    """All the results' curves in one long table, with a column for each name and for the round."""
    tables = {key: result.curves for key, result in results.items()}
    return pd.concat(tables, names=list(names)).reset_index()


def readable(table: pd.DataFrame, metrics: Sequence[str]) -> pd.DataFrame:
    """A table such as `compare`'s as text: each metric with its interval, or a dash."""

    def cell(row: pd.Series, metric: str) -> str:
        value, low, high = row[[metric, f"{metric}_low", f"{metric}_high"]]
        if pd.isna(value):
            return "–"
        if metric in SHARES:
            return f"{value:.1%} ({100 * low:.1f}–{100 * high:.1f})"
        style = ",.0f" if value >= 100 else "#.3g"
        return f"{value:{style}} ({low:{style}}–{high:{style}})"

    return pd.DataFrame({TITLES[m]: table.apply(cell, axis=1, metric=m) for m in metrics})
