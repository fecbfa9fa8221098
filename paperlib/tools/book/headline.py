"""The front page's picture: a panel of chapter 03's figure on the even start, labelled plainly."""

import io
from html import escape

import matplotlib.style
import pandas as pd
from matplotlib.figure import Figure

from paperlib.plots.style import BLACK, BLUE, PINK
from paperlib.tools.book.library import Library

NUMBERS = "semisynthetic_starts.csv"
LINES = {
    "TS-DR": ("DATS without its weights", PINK),
    "DATS": ("DATS", BLUE),
    "TS": ("Thompson sampling", BLACK),
}
LOOK = {"font.size": 11, "axes.spines.top": False, "axes.spines.right": False}


def picture(library: Library) -> str:
    """The figure in Markdown, or nothing if the results lack its numbers."""
    if not (library.data / NUMBERS).is_file():
        return ""
    table = pd.read_csv(library.data / NUMBERS)
    levels = table["noise"].unique()
    table = table[(table["noise"] == levels[len(levels) // 2]) & (table["start"] != "batches")]
    curves = {look: table[table["policy"] == policy] for policy, look in LINES.items()}

    place = "data/front-page.png"
    library.files[place] = _draw(curves)
    least = "; ".join(f"{look[0]}: {rows['regret'].min():.0f}" for look, rows in curves.items())
    alt = f"A chart of the reward lost against the length of an even start. At its least: {least}."
    caption = (
        "The mean reward lost to worse options, when every rule starts with the same evenly shared "
        "rounds. From [chapter 03](03_semisynthetic.ipynb), at medium noise."
    )
    image = f'<img src="{place}" alt="{escape(alt)}">'
    return f"<figure>{image}<figcaption>\n\n{caption}\n\n</figcaption></figure>"


def _draw(curves: dict[tuple[str, str], pd.DataFrame]) -> bytes:
    png = io.BytesIO()
    with matplotlib.style.context(["default", LOOK]):
        figure = Figure(figsize=(4.8, 2.5))
        ax = figure.add_axes((0.125, 0.19, 0.86, 0.79))
        for (label, colour), rows in curves.items():
            ax.plot(rows["start"], rows["regret"], "o-", color=colour, markersize=4, label=label)
            band = rows["start"], rows["regret_low"], rows["regret_high"]
            ax.fill_between(*band, color=colour, alpha=0.15, linewidth=0)
        ax.set(xlabel="Even rounds at the start", ylabel="Reward lost (regret)")
        ax.set_ylim(0, 1.1 * ax.get_ylim()[1])
        ax.locator_params("y", nbins=4)
        ax.legend(loc="upper right", frameon=False, borderaxespad=0, labelspacing=0.2)
        figure.savefig(png, format="png", dpi=220, metadata={"Software": None})
    return png.getvalue()
