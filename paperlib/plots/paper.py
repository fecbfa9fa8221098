"""Fitting a finished figure or table to the page of a paper."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.text import Text

from paperlib.escaping import has_labels, short_number, to_latex
from paperlib.plots.metrics import readable

WIDTH, MOST_HEIGHT = 5.5, 7.5  # inches; NeurIPS's text block, with room for a caption
SIZE = 8.0  # points
LETTERS_ACROSS = 100  # in a table at that size
LOOK = dict.fromkeys(["font.size", "legend.fontsize", "xtick.labelsize", "ytick.labelsize"], SIZE)
LOOK |= dict.fromkeys(["axes.labelsize", "axes.titlesize", "legend.title_fontsize"], SIZE)
LOOK |= {"lines.linewidth": 1.1, "axes.linewidth": 0.7}


def fit(figure: Figure) -> str:
    """Give the figure the page's width, and take off its title, which is returned."""
    title = figure.get_suptitle()
    if title:
        figure.suptitle("").set_in_layout(False)
    elif len(figure.axes) == 1:
        title = figure.axes[0].get_title()
        figure.axes[0].set_title("")
    width, height = figure.get_size_inches()
    figure.set_size_inches(WIDTH, height * (WIDTH / width) ** 0.5 * 0.85)
    figure.set_layout_engine("constrained")
    for ax in figure.axes:
        for axis in (ax.xaxis, ax.yaxis):  # ticks are made anew at each drawing
            size = axis.get_major_ticks(1)[0].label1.get_fontsize()
            axis.set_tick_params("both", labelsize=max(float(size), SIZE))
    for text in figure.findobj(Text):
        text.set_fontsize(max(float(text.get_fontsize()), SIZE))
    for legend in list(figure.legends):
        labels = [text.get_text() for text in legend.get_texts()]
        handles = [handle for handle in legend.legend_handles if handle]
        for columns in range(min(len(labels), 5), 0, -1):
            legend.remove()
            look = {"ncols": columns, "fontsize": SIZE, "columnspacing": 1.0}
            legend = figure.legend(handles, labels, loc="outside lower center", **look)
            if legend.get_window_extent().width < figure.bbox.width:
                break
        # A legend gets room of its own, so that more policies do not flatten the plots.
        figure.set_figheight(
            figure.get_figheight() + legend.get_window_extent().height / figure.dpi
        )
    figure.set_figheight(min(figure.get_figheight(), MOST_HEIGHT))
    return title


def table(numbers: pd.DataFrame) -> str:
    """LaTeX with each interval beside its number, in several parts if it is too wide for one."""
    ends = {
        x: [f"{x}_low", f"{x}_high"] for x in numbers if {f"{x}_low", f"{x}_high"} <= {*numbers}
    }
    shown = numbers.drop(columns=sum(ends.values(), []))
    for name, column in zip(ends, readable(numbers, [*ends]).items(), strict=True):
        shown = shown.assign(**{name: column[1]}).rename(columns={name: column[0]})

    def width(column: pd.Series) -> int:
        cells = (short_number(x) if isinstance(x, float) else str(x) for x in column)
        return 3 + max(len(str(column.name)), *map(len, cells))

    labels = shown.index.to_frame().items() if has_labels(shown) else []
    room = left = LETTERS_ACROSS - sum(width(column) for _, column in labels)
    parts: list[list[int]] = [[]]
    for position, (_, column) in enumerate(shown.items()):
        if width(column) > left and parts[-1] and has_labels(shown):
            parts, left = [*parts, []], room
        parts[-1].append(position)
        left -= width(column)
    tabulars = [to_latex(shown.iloc[:, part]) for part in parts]
    stacked = "\\\\ \\noalign{\\medskip}\n".join(tabulars)
    return (
        f"\\begin{{tabular}}{{@{{}}l@{{}}}}\n{stacked}\\end{{tabular}}\n" if parts[1:] else stacked
    )
