"""Regret against the time to a correct stop."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

from paperlib.plots.curves import AXIS_LABELS, as_text
from paperlib.plots.style import colours

X, Y = "time_to_correct_stop", "regret"


def draw_frontier(ax: Axes, table: pd.DataFrame) -> None:
    """Join each policy's settings in the order given, with 95% bars on both axes."""
    for (policy, colour), marker in zip(colours(table["policy"]).items(), "os^Dv<>", strict=False):
        rows = table[table["policy"] == policy]
        ax.hlines(rows[Y], rows[f"{X}_low"], rows[f"{X}_high"], colour, alpha=0.35, linewidth=1)
        ax.vlines(rows[X], rows[f"{Y}_low"], rows[f"{Y}_high"], colour, alpha=0.35, linewidth=1)
        style = marker + ("-" if len(rows) > 1 else "")
        ax.plot(rows[X], rows[Y], style, color=colour, markersize=4, label=as_text(policy))
    ax.set(xlabel=AXIS_LABELS[X], ylabel=AXIS_LABELS[Y], xscale="log", yscale="log")
    for axis, steps in (ax.xaxis, (1, 2, 5)), (ax.yaxis, (1, 1.5, 2, 3, 4, 5, 7)):
        axis.set_major_locator(LogLocator(subs=steps))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter("")
