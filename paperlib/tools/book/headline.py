"""The front page's picture: one panel of chapter 03's headline figure, with plain labels."""

import io
from html import escape

import matplotlib.style
import pandas as pd
from matplotlib.figure import Figure

from paperlib.plots.style import BLACK, BLUE
from paperlib.tools.book.library import Library

NUMBERS = "semisynthetic_headline.csv"
LINES = {  # by the start of a policy's label, with the longer of two such starts first
    "DATS, warm-up": ("DATS with our warm-up", BLUE, "--"),
    "DATS": ("DATS, as we reconstruct it", BLUE, "-"),
    "TS": ("Thompson sampling", BLACK, "-"),
}
LOOK = {"font.size": 11, "axes.spines.top": False, "axes.spines.right": False}


def picture(library: Library) -> str:
    """The figure in Markdown, or nothing if the results lack its numbers."""
    if not (library.data / NUMBERS).is_file():
        return ""
    table = pd.read_csv(library.data / NUMBERS)
    levels = table["noise"].unique()
    curves = {}
    for policy, rows in table[table["noise"] == levels[len(levels) // 2]].groupby("policy"):
        if start := next((start for start in LINES if str(policy).startswith(start)), ""):
            curves[LINES[start]] = rows
    curves = dict(sorted(curves.items(), key=lambda curve: -curve[1]["regret"].iloc[-1]))

    place = f"{library.shelf}/front-page.png"
    library.files[place] = _draw(curves)
    ends = "; ".join(f"{look[0]}: {rows['regret'].iloc[-1]:.0f}" for look, rows in curves.items())
    alt = f"A chart of the reward lost as the rounds go by. It ends as follows. {ends}."
    caption = (
        "The mean reward lost to worse options, with 95% bands, at the medium noise of "
        "[chapter 03](03_semisynthetic.ipynb). "
        "In our *warm-up*, the first rounds are shared evenly."
    )
    image = f'<img src="{place}" alt="{escape(alt)}">'
    return f"<figure>{image}<figcaption>\n\n{caption}\n\n</figcaption></figure>"


def _draw(curves: dict[tuple[str, str, str], pd.DataFrame]) -> bytes:
    png = io.BytesIO()
    with matplotlib.style.context(["default", LOOK]):
        figure = Figure(figsize=(4.8, 2.5))
        ax = figure.add_axes((0.125, 0.19, 0.815, 0.79))
        for (label, colour, dashes), rows in curves.items():
            ax.plot(rows["round"], rows["regret"], dashes, color=colour, label=label)
            band = rows["round"], rows["regret_low"], rows["regret_high"]
            ax.fill_between(*band, color=colour, alpha=0.15, linewidth=0)
        ax.set(xlabel="Round", ylabel="Reward lost (regret)")
        ax.set(xlim=(0, rows["round"].max()), ylim=(0, None))
        ax.locator_params(nbins=4)
        ax.legend(loc="upper left", frameon=False, borderaxespad=0.2, labelspacing=0.25)
        figure.savefig(png, format="png", dpi=220, metadata={"Software": None})
    return png.getvalue()
