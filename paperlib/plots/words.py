"""Words on and about a figure: lines named in place, and a description for those who cannot see."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from pylatexenc.latex2text import LatexNodes2Text

from paperlib.plots.curves import legend_below

MOST_NAMED = 10
# For a figure as wide as a page.
LETTERS_ACROSS, MOST_LETTERS_IN_MARGINS, MOST_IN_MARGINS = 70, 48, 16


def name_lines(ax: Axes) -> None:
    """Write each line's label at its end. Call it last, once the scales and limits are set.

    Labels too long or too many for the margins of a row of panels go into one legend instead.
    """
    figure: Any = ax.figure
    labels = ax.get_legend_handles_labels()[1]
    longest = max((len(row) for label in labels for row in label.splitlines()), default=0)
    panels = len(figure.axes)
    if longest * panels > MOST_LETTERS_IN_MARGINS or len(labels) * panels > MOST_IN_MARGINS:
        figure.legends.clear()
        legend_below(figure, columns=max(LETTERS_ACROSS // (longest + 6), 1))
        return
    ax.autoscale_view()
    to_panel = ax.transScale + ax.transLimits
    ends = []
    for line in ax.lines:
        points = np.array(line.get_xydata(), float)
        if line.get_transform() is ax.transData:
            points = to_panel.transform(points)
        else:  # a line right across the panel, whose x is the panel's already
            points[:, 1] = to_panel.transform([(ax.get_xlim()[1], y) for y in points[:, 1]])[:, 1]
        points = points[np.isfinite(points).all(axis=1)]
        if len(points) and not str(line.get_label()).startswith("_"):
            x, y = points[points[:, 0].argmax()].clip(0, 1)
            ends.append((y, 1.0 if x > 0.9 else x, str(line.get_label()), line.get_color()))
    step = 0.19 / (ax.get_position().height * ax.figure.bbox.height / ax.figure.dpi)
    free = 0.0
    for y, x, label, colour in sorted(ends):
        if x == 1:  # labels in the margin make room for each other
            y = max(y, free)
            free = y + step
        look: dict[str, Any] = {"color": colour, "fontsize": "small", "va": "center"}
        ax.annotate(label, (x, y), (4, 0), "axes fraction", "offset points", **look)


def as_sentences(title: str) -> str:
    """A title of several lines as one, with no full stop at its end."""
    return title.replace(",\n", ", ").replace("\n", ". ").rstrip(".")


def describe(figure: Figure) -> str:
    """Alternative text: the title, what is drawn against what, and the panels and lines."""

    def some(texts: Any) -> str:
        return ", ".join([*dict.fromkeys(text for text in texts if text)][:MOST_NAMED])

    axes = figure.axes
    heights, across = some(ax.get_ylabel() for ax in axes), some(ax.get_xlabel() for ax in axes)
    panels = some(ax.get_title() or ax.get_title("left") for ax in axes)
    lines = some(label for ax in axes for label in ax.get_legend_handles_labels()[1])
    parts = [
        as_sentences(figure.get_suptitle()),
        f"A chart of {' against '.join(filter(None, [heights, across])) or 'data'}",
        panels and f"Panels: {panels}",
        lines and f"Shown: {lines}",
    ]
    # Odd parts are mathematics; a user's dollar sign comes escaped, and stays.
    text = (". ".join(filter(None, parts)) + ".").replace(r"\$", "\0").split("$")
    text[1::2] = [LatexNodes2Text().latex_to_text(formula) for formula in text[1::2]]
    return " ".join("".join(text).replace("\0", "$").split())
