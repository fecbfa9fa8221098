"""One look for every figure, and one colour a policy or estimator throughout."""

import contextlib
import itertools
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
from matplotlib.figure import Figure

# Okabe and Ito's palette, which stays distinct under colour blindness, and three of Paul Tol's.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PINK, SKY, BLACK, GREY = "#CC79A7", "#56B4E9", "#000000", "#888888"
INDIGO, WINE, OLIVE = "#332288", "#882255", "#999933"
PALETTE = [BLUE, ORANGE, GREEN, RED, PINK, SKY, INDIGO, WINE, GREY]
DASHES = ["-", "--", ":", "-."]

TRUETYPE: Any = {"pdf.fonttype": 42, "ps.fonttype": 42, "pdf.use14corefonts": False}

TEXT, SMALL_TEXT, MARK = 12 * 0.8 * 1.05, 11 * 0.8 * 1.05, 6 * 0.8  # points, scaled for paper
TICKS = {"color": ".15", "labelsize": SMALL_TEXT}
TICKS |= {"major.size": MARK, "major.width": 1.0, "minor.size": 3.2, "minor.width": 0.8}
# Close to seaborn's "ticks" on paper. Importing seaborn for it would cost every notebook a second.
THEME: Any = {
    **dict.fromkeys(["text.color", "axes.edgecolor", "axes.labelcolor"], ".15"),
    **dict.fromkeys(["font.size", "axes.labelsize", "axes.titlesize"], TEXT),
    **{f"{axis}tick.{name}": value for axis in "xy" for name, value in TICKS.items()},
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.linewidth": 1.0,
    "axes.prop_cycle": mpl.rcsetup.cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "figure.constrained_layout.use": True,
    "font.family": "DejaVu Sans",  # it comes with matplotlib, so figures agree everywhere
    "grid.color": "#EBEBEB",
    "legend.fontsize": SMALL_TEXT,
    "legend.frameon": False,
    "legend.title_fontsize": TEXT,
    "lines.markersize": MARK,
    "lines.solid_capstyle": "round",
    "patch.edgecolor": "white",
    "patch.force_edgecolor": True,
    "patch.linewidth": 0.8,
}

# A label takes the colour of the longest name that it starts with: "DATS, warm-up" is blue.
COLOURS = {
    "DATS": BLUE,
    "DATS-clipping": SKY,
    "TS-IPW": ORANGE,
    "TS-DR": PINK,
    "TS": BLACK,
    "UCB": RED,
    "Uniform": GREY,
    "Even split": GREY,
    "Larger control": SKY,
    "Protected control": GREEN,
    "Floor 0.5": ORANGE,
    "Plain TS": BLACK,
    "Guarded": GREEN,
    "Sample average": BLACK,
    "IPW": ORANGE,
    "Hájek": GREEN,
    "DR": PINK,
    "ADR": BLUE,
    "Two-point": GREEN,
    "Matched": GREEN,
    "Real error": BLACK,
    "Claimed error": RED,
}


def colours(labels: Iterable[Hashable]) -> dict[Hashable, str]:
    """The colour of each label; a user's own policy gets one that none of ours has."""
    spare = itertools.cycle([OLIVE, "#AA4499", "#44AA99", INDIGO])
    chosen = {}
    for label in dict.fromkeys(labels):
        names = [name for name in COLOURS if str(label).startswith(name)]
        chosen[label] = COLOURS[max(names, key=len)] if names else next(spare)
    return chosen


def line_looks(labels: Iterable[Hashable]) -> dict[Hashable, tuple[str, Any]]:
    """Each label's colour and dashes, with no two alike."""
    looks: dict[Hashable, tuple[str, Any]] = {}
    for label, colour in colours(labels).items():
        earlier = [used for used, _ in looks.values()].count(colour)
        dash_and_dots = 0, (6, 1.5) + (1, 1.5) * (earlier - 2)
        looks[label] = colour, DASHES[earlier] if earlier < len(DASHES) else dash_and_dots
    return looks


def use_style() -> None:
    """Apply the project's look to every figure made from here on."""
    mpl.rcParams.update(THEME)


@contextlib.contextmanager
def styled(**settings: Any) -> Iterator[None]:
    """The project's look for one figure, wherever a notebook or the user has not chosen another."""
    now: Any = mpl.rcParams
    usual: Any = mpl.rcParamsDefault
    has_theme = now["axes.prop_cycle"] != usual["axes.prop_cycle"]
    look = {} if has_theme else {key: x for key, x in THEME.items() if now[key] == usual[key]}
    look |= {"figure.constrained_layout.use": True, **settings}  # a legend outside needs the first
    # rc_context would also undo what a backend sets as it loads, and so switch off inline plots.
    before = {key: now[key] for key in look}
    now.update(look)
    try:
        yield
    finally:
        now.update(before)


class JournalFigure(Figure):
    """A figure that saves TrueType fonts, since journals refuse matplotlib's usual Type 3."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with plt.rc_context(TRUETYPE):
            super().savefig(*arguments, **options)

    def _repr_mimebundle_(self, **_: Any) -> None:
        """A notebook that shows it as a cell's value must not draw it again when the cell ends."""
        if "inline" in mpl.get_backend():
            plt.close(self)
