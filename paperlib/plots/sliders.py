"""A figure with a slider. One table gives Plotly's frames, and the still picture for print.

The frames are all computed beforehand, so moving the slider needs no kernel and no network.
"""

import textwrap
from base64 import b64encode
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from paperlib.plots.curves import legend_below

COLUMNS = ["step", "panel", "series", "x", "y"]
NO_LINE = pd.DataFrame({"x": [np.nan], "y": [np.nan]})  # an empty one would leave the legend


class Panel(NamedTuple):
    xlabel: str
    ylabel: str
    log: Literal["", "x", "y", "xy"] = ""
    ylim: tuple[float, float] | None = None
    xlim: tuple[float, float] | None = None
    bars: bool = False  # a bar for each series, in place of a line


class Look(NamedTuple):
    colour: str
    kind: Literal["line", "thin", "dashed", "filled"] = "line"


class Slider(NamedTuple):
    """`table` has the `COLUMNS`, and a y of NaN breaks a line.

    `notes` has a sentence for each step, in the slider's order, and `start` is the still's step.
    """

    table: pd.DataFrame
    control: str
    notes: Mapping[str, str]
    start: str
    panels: Mapping[str, Panel]
    looks: Mapping[str, Look]

    def still(self, title: str) -> Figure:
        count = len(self.panels)
        figure, axes = plt.subplots(1, count, figsize=(min(3.8 * count, 8.4), 3.7), squeeze=False)
        now = self.table[self.table["step"] == self.start]
        for ax, (name, panel) in zip(axes[0], self.panels.items(), strict=True):
            for series, rows in now[now["panel"] == name].groupby("series", sort=False):
                colour, kind = self.looks[series]
                if panel.bars:
                    ax.bar(series, rows["y"], color=colour)
                    continue
                look: dict[str, Any] = {"ls": "--" if kind == "dashed" else "-", "color": colour}
                ax.plot(
                    rows["x"], rows["y"], lw=0.8 if kind == "thin" else 1.5, label=series, **look
                )
                if kind == "filled":
                    ax.fill_between(rows["x"], rows["y"], color=colour, alpha=0.2, linewidth=0)
            ax.set(title=name, xlabel=panel.xlabel, ylabel=panel.ylabel)
            ax.set(**{f"{axis}scale": "log" for axis in panel.log})
            ax.set(ylim=self._limits(name, "y"))
            if not panel.bars:
                ax.set(xlim=self._limits(name, "x"))
            ax.minorticks_off()
        figure.suptitle(f"{title}\n{self.control} {self.start}. {self.notes[self.start]}", size=10)
        legend_below(figure)
        return figure

    def moving(self) -> dict[str, Any]:
        """The figure in Plotly's JSON. The book puts the browser's controls in place of its own."""
        lines = [*self.table[["panel", "series"]].drop_duplicates().itertuples(index=False)]
        groups = dict(iter(self.table.groupby(["step", "panel", "series"], sort=False)))

        def frame(step: str) -> dict[str, Any]:
            data = []
            for panel, series in lines:
                rows = groups.get((step, panel, series), NO_LINE)
                x = [series] * len(rows) if self.panels[panel].bars else _packed(rows["x"])
                data.append({"x": x, "y": _packed(rows["y"])})
            note = "<br>".join(textwrap.wrap(self.notes[step], 46, break_on_hyphens=False))
            return {"name": step, "data": data, "layout": {"title": {"text": note}}}

        first, named = frame(self.start), set()
        for points, (panel, series) in zip(first["data"], lines, strict=True):
            is_new = series not in named and not self.panels[panel].bars
            points |= self._trace(panel, series) | {"showlegend": is_new}
            named |= {series} if is_new else set()
        first["layout"]["title"] |= {"font": {"size": 14}, "x": 0.5, "y": 0.96, "yanchor": "top"}
        return {
            "data": first["data"],
            "layout": first["layout"] | self._layout() | self._controls(),
            "frames": _changes_only([frame(step) for step in self.notes]),
            "config": {"displayModeBar": False},
        }

    def _limits(self, name: str, axis: str) -> tuple[float, float]:
        """One range for all steps, so that the eye can follow what moves."""
        panel, values = self.panels[name], self.table[axis][self.table["panel"] == name]
        margin = 2 if axis == "y" and "y" in panel.log else 1
        return getattr(panel, f"{axis}lim") or (values.min() / margin, values.max() * margin)

    def _trace(self, panel: str, series: str) -> dict[str, Any]:
        (colour, kind), suffix = self.looks[series], _suffix([*self.panels].index(panel))
        trace: dict[str, Any] = {"name": series, "xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}
        if self.panels[panel].bars:
            return trace | {"type": "bar", "marker": {"color": colour}}
        line = {"color": colour, "width": 1.2 if kind == "thin" else 2.2}
        trace |= {"type": "scatter", "mode": "lines", "legendgroup": series}
        if kind == "filled":
            red, green, blue = (round(255 * part) for part in to_rgb(colour))
            trace |= {"fill": "tozeroy", "fillcolor": f"rgba({red},{green},{blue},0.2)"}
        return trace | {"line": line | {"dash": "dash" if kind == "dashed" else "solid"}}

    def _layout(self) -> dict[str, Any]:
        layout: dict[str, Any] = {
            "grid": {"rows": 1, "columns": len(self.panels), "pattern": "independent", "xgap": 0.2},
            "height": 500,
            "margin": {"l": 55, "r": 10, "t": 115, "b": 130},
            "legend": {"orientation": "h", "yref": "container", "y": 0, "x": 0.5},
            "dragmode": False,  # or a finger that scrolls the page would zoom the figure
            "annotations": [],
        }
        layout["legend"] |= {"yanchor": "bottom", "xanchor": "center"}
        for position, (name, panel) in enumerate(self.panels.items()):
            suffix = _suffix(position)
            for axis, label in ("x", panel.xlabel), ("y", panel.ylabel):
                look: dict[str, Any] = {"title": {"text": label, "standoff": 6}, "zeroline": False}
                if axis == "x" and panel.bars:
                    look |= {"type": "category"}
                elif axis in panel.log:
                    limits = _rounded(np.log10(self._limits(name, axis)))
                    look |= {"type": "log", "range": limits, "exponentformat": "power"}
                    look |= {"dtick": int(np.ceil(np.ptp(np.array(limits)) / 5))}
                else:
                    look |= {"range": _rounded(self._limits(name, axis))}
                layout[f"{axis}axis{suffix}"] = look
            place = {"xref": f"x{suffix} domain", "yref": f"y{suffix} domain", "x": 0.5, "y": 1}
            layout["annotations"].append(
                place | {"text": f"<b>{name}</b>", "yanchor": "bottom", "showarrow": False}
            )
        return layout

    def _controls(self) -> dict[str, Any]:
        def go(frames: Any, milliseconds: int, **more: Any) -> dict[str, Any]:
            options = {"frame": {"duration": milliseconds}, "mode": "immediate", **more}
            return {"method": "animate", "args": [frames, options]}

        below = {"y": 0, "yanchor": "top", "xanchor": "left", "x": 0}
        slider = below | {
            "active": [*self.notes].index(self.start),
            "currentvalue": {"prefix": f"{self.control} "},
            "pad": {"t": 55, "l": 125},
            "steps": [go([step], 0) | {"label": step} for step in self.notes],
        }
        play = go([*self.notes], 700, fromcurrent=True, transition={"duration": 0})
        pause = go([None], 0)  # to Plotly, going to the frame None means stopping where it is
        buttons = [play | {"label": "Play"}, pause | {"label": "Pause"}]
        menu = {"type": "buttons", "direction": "right", "buttons": buttons, "pad": {"t": 75}}
        return {"sliders": [slider], "updatemenus": [below | menu]}


def _changes_only(frames: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Take out of the frames what is the same at every step. The figure itself holds that."""
    for steps in zip(*(frame["data"] for frame in frames), strict=True):
        for axis in "xy":
            if all(points[axis] == steps[0][axis] for points in steps):
                for points in steps:
                    del points[axis]
    return frames


def _suffix(position: int) -> str:
    return str(position + 1) if position else ""


def _rounded(values: Any) -> list[float]:
    """Whole numbers become ints, as a browser would make them when it saves the notebook."""
    numbers = [float(f"{value:.4g}") for value in values]
    return [int(number) if number.is_integer() else number for number in numbers]


def _packed(values: Any) -> dict[str, str]:
    """One of Plotly's typed arrays, rounded so that the last bits of a result do not show."""
    numbers = np.array([float(f"{value:.4g}") for value in values], "<f4")
    return {"dtype": "f4", "bdata": b64encode(numbers.tobytes()).decode()}
