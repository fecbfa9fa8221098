"""What each metric is called, and how it is written, on an axis or in a table."""

from collections.abc import Sequence

import pandas as pd

SHARES = {
    "stopped": "Stopped",
    "stopped_wrong": "Stopped wrongly",
    "lost_best": "Lost the best arm",
    "missed": "Truth outside ±1.96 σ̂",
    "covers": "Intervals that cover",
    "ends_on_best": "Ends on the best arm",
    "power": "Power",
    "winner": "Some arm differs",
    "no_interval": "No interval",
    "false_winner": "False winners",
}
TITLES = SHARES | {
    "regret": "Mean regret",
    "median_regret": "Median regret",
    "stop_time": "Mean stop time",
    "time_to_correct_stop": "Time to a correct stop",
    "round": "Round",
    "arms": "Number of arms K",
}


def as_percent(share: float, _position: float) -> str:
    return f"{100 * share:g}%"


def readable(table: pd.DataFrame, metrics: Sequence[str]) -> pd.DataFrame:
    """A table such as a study's summary, as text: each metric with its interval, or a dash."""

    def cell(row: pd.Series, metric: str) -> str:
        value, low, high = row[[metric, f"{metric}_low", f"{metric}_high"]]
        if pd.isna(value):
            return "–"
        if metric in SHARES:
            text, ends = f"{value:.1%}", [f"{100 * end:.1f}" for end in (low, high)]
        else:
            text, *ends = (_rounded(each, like=value) for each in (value, low, high))
        return text if pd.isna([low, high]).any() else f"{text} ({ends[0]}–{ends[1]})"

    return pd.DataFrame({TITLES.get(m, m): table.apply(cell, axis=1, metric=m) for m in metrics})


def _rounded(number: float, like: float) -> str:
    """Three significant digits, or a whole number if it or the estimate `like` is that large."""
    return f"{number:,.0f}" if max(abs(number), abs(like)) >= 99.95 else f"{number:#.3g}"
