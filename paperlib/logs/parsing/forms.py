"""What people log in place of a probability π, such as a percentage or a weight.

Weighting by 1/π makes each arm's pulls stand for the whole log. So values that do the same are
probably π, whatever they are called.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from paperlib.checks import Floats, Ints
from paperlib.logs.parsing.columns import NONE, option

TOLERANCE = 0.3  # in the share of the log that the weighted pulls stand for
# How to get π from each form, and how to say so.
FORMS: list[tuple[Callable[[Floats], Floats], str]] = [
    (lambda x: x / 100, "percentages; write 25% or end the header with (%)"),
    (lambda x: 1 / x, "weights 1/p; give 1 divided by each"),
    (np.exp, "logarithms; give exp(x) for each x"),
    (lambda x: np.exp(-x), "negative logarithms; give exp(-x) for each x"),
    (lambda x: x / (1 + x), "odds; give x / (1 + x) for each x"),
    (expit, "log-odds; give 1 / (1 + exp(-x)) for each x"),
    (lambda x: x / 1_000, "parts per thousand; divide them by 1,000"),
    (lambda x: x / 10_000, "parts per ten thousand; divide them by 10,000"),
]


def stand_for(pi: Floats, arms: Ints) -> Floats:
    """The share of the log that each arm's weighted pulls stand for; NaN if `pi` cannot be π."""
    if not ((pi > 1e-30) & (pi <= 1 + 1e-9)).all():
        return np.array([np.nan])
    return np.bincount(arms, 1 / pi)[np.bincount(arms) > 0] / len(arms)


def other_form(values: Floats, arms: Ints) -> str:
    """Advice on a propensity column that leaves the range from 0 to 1."""
    with np.errstate(all="ignore"):
        shares = [stand_for(to_pi(values), arms) for to_pi, _ in FORMS]
    misses = np.nan_to_num([abs(each - 1).mean() for each in shares], nan=np.inf)
    if ((values < 0) | (values > 1)).mean() < 0.05:
        return "the other values are, so mend it, as it may be a code for a missing value"
    if misses.min() < TOLERANCE:
        return f"the values fit the pulls as {FORMS[misses.argmin()][1]}"
    return (
        "give the probability with which the arm was drawn, not a weight, logarithm, count or "
        f"score; write a percentage as 25%, or give {option('propensity')} another column or "
        f"{NONE!r}"
    )
