"""One look for every figure, and one colour a policy or estimator throughout."""

import itertools
from collections.abc import Iterable

import seaborn as sns

# Okabe and Ito's palette, which stays distinct under colour blindness, and three of Paul Tol's.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PINK, SKY, BLACK, GREY = "#CC79A7", "#56B4E9", "#000000", "#888888"
INDIGO, WINE, OLIVE = "#332288", "#882255", "#999933"
PALETTE = [BLUE, ORANGE, GREEN, RED, PINK, SKY, INDIGO, WINE, GREY]

# A label takes the colour of the longest name that it starts with: "DATS, warm-up" is blue.
COLOURS = {
    "DATS": BLUE,
    "DATS-clipping": SKY,
    "TS-IPW": ORANGE,
    "TS-DR": PINK,
    "TS": BLACK,
    "UCB": RED,
    "Uniform": GREY,
    "Guarded": GREEN,
    "Tuned TS": WINE,
    "Sample average": BLACK,
    "IPW": ORANGE,
    "Hájek": GREEN,
    "DR": PINK,
    "ADR": BLUE,
    "Real error": BLACK,
    "Claimed error": RED,
}


def colours(labels: Iterable[str]) -> dict[str, str]:
    """The colour of each label; a user's own policy gets one that none of ours has."""
    spare = itertools.cycle([INDIGO, OLIVE])
    chosen = {}
    for label in dict.fromkeys(labels):
        names = [name for name in COLOURS if label.startswith(name)]
        chosen[label] = COLOURS[max(names, key=len)] if names else next(spare)
    return chosen


def use_style() -> None:
    """Apply the project's look to every figure made from here on."""
    sns.set_theme(
        context="paper",
        style="ticks",
        palette=PALETTE,
        font="DejaVu Sans",
        font_scale=1.05,
        rc={
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.grid": True,
            "grid.color": "#EBEBEB",
            "figure.constrained_layout.use": True,
            "legend.frameon": False,
            "lines.linewidth": 1.5,
        },
    )
