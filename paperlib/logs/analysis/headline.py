"""What an analysis finds, in a few sentences that say no more than the data bear.

They say "higher" and "lower", never "better", because a reward may be a cost.
"""

import math
from collections.abc import Callable, Hashable

import pandas as pd

from paperlib.estimators import name_of
from paperlib.logs.analysis.whole import Analysis
from paperlib.logs.parsing.table import listed

FEW_ARMS = 8
MOST_NAMED = 12
MOST_REASONS = 2
OVERSTATED = (
    "A winner's lift tends to be overstated, because a lucky estimate is more likely to pass the "
    "test. Expect a smaller gap."
)
ONE_AT_A_TIME = (
    "An undecided arm's interval can leave out 0, because each interval is for one comparison, "
    "while the verdict allows for all of them."
)
Quote = Callable[[Hashable], str]


def quoted(label: Hashable) -> str:
    return listed([label])


def headline(result: Analysis, quote: Quote = quoted) -> list[str]:
    """A line for each finding. `quote` writes an arm's label, which is the user's own text."""
    rows = result.findings
    if result.doubts:
        return [f"No verdict, because {', and '.join(result.doubts)}."]
    if "control" not in rows:
        return [_without_control(rows, quote)]
    method, control = rows["method"].iloc[0], quote(rows["control"].iloc[0])
    differs, is_withheld = rows["p_holm"] < 1 - result.level, rows["p_holm"].isna()
    higher, lower = rows[differs & (rows["estimate"] > 0)], rows[differs & (rows["estimate"] < 0)]
    undecided = rows[~differs & ~is_withheld]
    lines = []
    for word, named in {"Higher": higher, "Lower": lower}.items():
        if len(named):
            largest_first = named.sort_values("estimate", key=abs, ascending=False)
            gaps = [_gap(row, result.level, quote) for _, row in largest_first.iterrows()]
            lines.append(f"{word} than the control, {control}: {_joined(gaps)}.")
    if lines:
        lines.append(OVERSTATED)
    else:
        lines.append(f"No arm is shown to be higher or lower than the control, {control}.")
    reasons = "of this note: " + rows["note"][is_withheld]
    if reasons.nunique() > MOST_REASONS:
        reasons[:] = "of the notes in the table of differences"
    for reason, group in rows[is_withheld].groupby(reasons, sort=False):
        arms = _joined([quote(arm) for arm in group["arm"]])
        lines.append(f"No verdict on {arms}, because {reason}.")
    if len(undecided):
        arms = _joined([quote(arm) for arm in undecided["arm"]])
        lines.append(f"Undecided: {arms}. That does not mean equal to the control.")
        if ((undecided["low"] > 0) | (undecided["high"] < 0)).any():
            lines.append(ONE_AT_A_TIME)
    if (rounds := result.support["n"].sum()) < (result.planned_rounds or 0):
        lines.append(
            f"The test is unfinished, with {rounds:,} of its {result.planned_rounds:,} planned "
            "rounds. A verdict holds already, and an undecided arm may still get one."
        )
    basis = f"Method: {name_of(method)}, at the {100 * (1 - result.level):.3g}% level"
    lines.append(f"{basis} with Holm's adjustment for the number of comparisons.")
    if method == "mean":
        lines.append("This holds only if the split between the arms was fixed beforehand.")
    return lines


def _without_control(rows: pd.DataFrame, quote: Quote) -> str:
    advice = "Give --control ARM to test the differences."
    if len(rows) <= FEW_ARMS:
        return advice
    rows = rows.sort_values("estimate", ascending=False)
    arms = _joined([quote(arm) for arm in rows["arm"].head(3)])
    return f"Highest estimates by {name_of(rows['method'].iloc[0])}: {arms}. {advice}"


def _gap(row: pd.Series, level: float, quote: Quote) -> str:
    """The size of a gap and its interval, without their sign, which the sentence gives."""
    style = number_style(row["stderr"])
    near, far = sorted([abs(row["low"]), abs(row["high"])])
    interval = f"{100 * level:g}% interval {near:{style}} to {far:{style}}"
    return f"{quote(row['arm'])} by {abs(row['estimate']):{style}} ({interval})"


def _joined(items: list[str]) -> str:
    rest = f" and {len(items) - MOST_NAMED} more" if len(items) > MOST_NAMED else ""
    return ", ".join(items[:MOST_NAMED]) + rest


def number_style(stderr: float) -> str:
    """A format with decimals enough to show three digits of this standard error."""
    return f".{max(0, 2 - math.floor(math.log10(stderr)))}f" if stderr > 1e-9 else ".6g"
