"""Labelled estimates with their 95% intervals, one to a line."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from paperlib.plots.curves import AXIS_LABELS, as_percent, as_text
from paperlib.plots.style import colours
from paperlib.summaries import SHARES


def draw_points(ax: Axes, table: pd.DataFrame, metric: str) -> None:
    """Draw `metric` for each row of `table`, from the top down."""
    colour_of, lines = colours(table["policy"]), range(len(table))
    shades = [colour_of[name] for name in table["policy"]]
    ax.hlines(lines, table[f"{metric}_low"], table[f"{metric}_high"], colors=shades)
    ax.scatter(table[metric], lines, c=shades, s=16, zorder=3, clip_on=False)
    ax.set_yticks(lines, [as_text(name) for name in table["policy"]])
    ax.set(ylim=(len(table) - 0.4, -0.6), xlabel=AXIS_LABELS.get(metric, metric))
    ax.set_xlim(left=0)
    if metric in SHARES:
        ax.xaxis.set_major_formatter(as_percent)


def point_panels(table: pd.DataFrame, metrics: Sequence[str], by: str, title: str) -> Figure:
    """A grid of `draw_points`: a column a metric, and a row for each value of `by`."""
    groups = table.groupby(by, sort=False)
    size = 2.0 * len(metrics) + 2.2, 0.19 * len(table) + 0.55 * len(groups) + 0.6
    fig, axes = plt.subplots(len(groups), len(metrics), figsize=size, sharey="row", squeeze=False)
    for row, (name, rows) in zip(axes, groups, strict=True):
        row[0].set_title(as_text(name), loc="left")
        for ax, metric in zip(row, metrics, strict=True):
            draw_points(ax, rows, metric)
            ax.set_xlabel(ax.get_xlabel() if row[0] is axes[-1, 0] else "")
    fig.suptitle(title)
    return fig
