"""Were the rows sorted by something other than time, so that the order of play is lost?"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import gammaln

from paperlib.checks import Ints
from paperlib.logs.findings import Finding, Kind
from paperlib.logs.log import Parsed

UNLIKELY = np.log(1e-4)


def sorted_rows(parsed: Parsed) -> Iterator[Finding]:
    """Rows that no time tells apart, and that are sorted in a way that chance would hardly give."""
    moment, arms, rewards = parsed.moment, parsed.log.arms, parsed.log.rewards
    tied = np.diff(moment) == 0
    if not tied.any():
        return
    # Numbering each moment's arms by first appearance makes any grouping by arm ascend.
    groups = pd.factorize(moment * (arms.max() + 1) + arms)[0]
    for name, values in {"arm": groups, "reward": rewards}.items():
        steps = np.diff(values)[tied]
        if (steps < 0).any() and (steps > 0).any():
            continue
        starts = np.flatnonzero(np.r_[True, ~tied | (np.diff(values) != 0)])
        log_chance = _log_orderings(np.diff(starts, append=len(values)))
        log_chance -= _log_orderings(np.bincount(moment))
        if name == "arm":
            log_chance += _log_orderings(np.bincount(moment[starts]))
        if log_chance < UNLIKELY:
            which = "rows with the same time" if moment.any() else "the rows"
            yield Finding(
                Kind.READING,
                f"{which} look sorted by {name}, but DR, ADR and the check for a trend need the "
                "order of play; add a round column, or a finer time",
            )


def _log_orderings(sizes: Ints) -> float:
    """The log of the number of ways to shuffle within groups of these sizes."""
    return float(gammaln(sizes + 1).sum())
