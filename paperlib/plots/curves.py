"""A metric against the round, or against a setting, with one line and 95% band a policy."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from paperlib.escaping import for_plot
from paperlib.plots.metrics import SHARES, TITLES, as_percent
from paperlib.plots.style import JournalFigure, line_looks


def draw_curves(
    ax: Axes,
    table: pd.DataFrame,
    metric: str,
    x: str = "round",
    line: str = "policy",
    looks: Mapping[Hashable, tuple[str, Any]] | None = None,
) -> None:
    """Draw `metric` from a long table: a `line` each, like colours dashed."""
    looks = looks or line_looks(table[line])
    for policy, rows in table.groupby(line, sort=False):
        colour, dash = looks[policy]
        if rows[metric].notna().any():
            look: Any = {"color": colour, "linestyle": dash, "marker": "o" * (len(rows) == 1)}
            ax.plot(rows[x], rows[metric], **look, label=for_plot(policy))
            band = rows[f"{metric}_low"], rows[f"{metric}_high"]
            if len(rows) == 1:  # a band would have no width
                ax.vlines(rows[x], *band, color=colour, alpha=0.4)
            ax.fill_between(rows[x], *band, color=colour, alpha=0.15, linewidth=0)
    ax.set(xlabel=TITLES.get(x, x), ylabel=TITLES.get(metric, metric))
    if metric in SHARES:
        ax.yaxis.set_major_formatter(as_percent)


def legend_below(fig: Figure, columns: int = 4) -> None:
    """One legend for all of a figure's axes, under them and so clear of the data."""
    entries: dict[str, Any] = {}
    for ax in fig.axes:
        handles, labels = ax.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    fig.legend([*entries.values()], [*entries], loc="outside lower center", ncols=columns)


def panels(
    table: pd.DataFrame,
    metrics: Sequence[str],
    by: str,
    title: str,
    x: str = "round",
    legend_columns: int = 4,
    line: str = "policy",
) -> Figure:
    """A grid of `draw_curves`: a row a metric, and a column for each value of `by`.

    If `by` has one value, the metrics stand side by side.
    """
    drawable = [name for name in table if f"{name}_low" in table]
    if isinstance(metrics, str) or not set(metrics) <= set(drawable):
        raise ValueError(f"metrics is {metrics!r}; give a list from {', '.join(drawable)}")
    groups, looks = table.groupby(by, sort=False), line_looks(table[line])
    shape = (len(metrics), len(groups)) if len(groups) > 1 else (1, len(metrics))
    size = max(2.3 * shape[1] + 0.6, 6.5), 1.9 * shape[0] + 1.2
    fig = plt.figure(figsize=size, FigureClass=JournalFigure)
    grid = fig.subplots(*shape, sharex=True, squeeze=False)
    axes = grid.reshape(len(metrics), len(groups))
    for column, (name, rows) in zip(axes.T, groups, strict=True):
        column[0].set_title(for_plot(name))
        for ax, metric in zip(column, metrics, strict=True):
            draw_curves(ax, rows, metric, x, line, looks)
    plt.setp(grid[:-1].ravel().tolist(), xlabel="")
    plt.setp(axes[:, 1:].ravel().tolist(), ylabel="")
    for row, metric in zip(axes, metrics, strict=True):
        if metric in SHARES:
            share_scale(list(row))
    if title:
        fig.suptitle(for_plot(title))
    legend_below(fig, legend_columns)
    return fig


def share_scale(axes: Sequence[Axes]) -> None:
    """Give several axes the same vertical range."""
    lows, highs = zip(*(ax.get_ylim() for ax in axes), strict=True)
    for ax in axes:
        ax.set_ylim(min(lows), max(highs))
