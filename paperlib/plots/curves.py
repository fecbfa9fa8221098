"""A metric against the round, or against a setting, with one line and 95% band a policy."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from paperlib.plots.style import colours

AXIS_LABELS = {
    "round": "Round",
    "arms": "Number of arms K",
    "regret": "Mean regret",
    "median_regret": "Median regret",
    "stop_time": "Mean stop time",
    "time_to_correct_stop": "Mean time to a correct stop",
    "stopped": "Stopped",
    "stopped_wrong": "Stopped on a wrong arm",
    "lost_best": "Lost the best arm",
}
SHARES = ("stopped", "stopped_wrong", "lost_best")


def as_text(label: object) -> str:
    """Keep matplotlib from reading a user's label as mathematics, or as hidden from the legend."""
    text = str(label).replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text


def draw_curves(
    ax: Axes,
    table: pd.DataFrame,
    metric: str,
    x: str = "round",
    dashes: Mapping[str, str] | None = None,
) -> None:
    """Draw `metric` from a long table with a `policy` column; like colours differ in dash."""
    colour_of, used = colours(table["policy"]), []
    for policy, rows in table.groupby("policy", sort=False):
        colour = colour_of[policy]
        dash = (dashes or {}).get(policy, ["-", "--", ":", "-."][used.count(colour) % 4])
        used.append(colour)
        if rows[metric].notna().any():
            ax.plot(rows[x], rows[metric], color=colour, linestyle=dash, label=as_text(policy))
            band = rows[f"{metric}_low"], rows[f"{metric}_high"]
            ax.fill_between(rows[x], *band, color=colour, alpha=0.15, linewidth=0)
    ax.set(xlabel=AXIS_LABELS.get(x, x), ylabel=AXIS_LABELS.get(metric, metric))
    if metric in SHARES:
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def legend_below(fig: Figure, columns: int = 4) -> None:
    """One legend for all of a figure's axes, under them and so clear of the data."""
    entries = {}
    for ax in fig.axes:
        handles, labels = ax.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    fig.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=columns)
