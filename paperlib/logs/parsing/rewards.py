"""What to tell someone whose reward column has a cell that is no number."""

import numpy as np

from paperlib.checks import Floats, Ints
from paperlib.logs.parsing.numerals import MISSING, WORDS, refuse_gaps
from paperlib.logs.parsing.table import Table, cell_text, listed

CUT = "cut the log at the last round before which every reward is in"


def refuse_unreadable(table: Table, column: int, rewards: Floats, rows: Ints) -> None:
    """Raise with the advice that fits the first such cell. `rows` is the order of play."""
    bad = ~np.isfinite(rewards)
    cells = table.cells[column][bad]
    first = cell_text(cells.iloc[0]).lower()
    # The share of the log from the earliest gap on, and so the chance that all gaps lie that late.
    tail = 1 - bad[rows].argmax() / len(bad)
    is_late = tail <= 0.5 and (tail ** len(cells) < 0.01 or bad[rows][bad[rows].argmax() :].all())
    if np.isinf(rewards[bad][0]) or first.lstrip("+-") in ("inf", "infinity"):
        fix = "write the amount that the round paid"
    elif first in WORDS and np.isfinite(rewards).any():
        fix = "among amounts it cannot be taken for yes or no, so write the amount that it means"
    elif is_late:
        fix = (
            f"only late rounds lack a reward, so it may be still to come. If so, {CUT}, because a "
            "0 would count against the arms favoured lately"
        )
    elif first in MISSING:
        fix = f"write 0 only if the round is known to have paid nothing; if it may still pay, {CUT}"
    else:
        texts = listed(dict.fromkeys(filter(None, map(cell_text, cells.unique()))), 5)
        fix = f"put a number in place of each text ({texts})"
        if np.isin(rewards[~bad], [0, 1]).all():
            fix += ", such as 1 for the outcome that you count and 0 for the others"
    refuse_gaps(table, column, rewards, fix)
