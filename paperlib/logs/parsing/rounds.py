"""Refusing a row that is not one whole round: a header, a total, a count or a short row."""

import re

import numpy as np
import pandas as pd

from paperlib.checks import Floats, Ints
from paperlib.logs.parsing.columns import USER, bare
from paperlib.logs.parsing.numerals import parse, to_numbers
from paperlib.logs.parsing.table import Table, cell_text

SUMMARY = re.compile(r"(grand)?(totals?|sum|average|mean):?")
COUNT = re.compile(r"n|(n|num|numberof)?(counts?|freq(uency)?|users|visitors|impressions|trials)")
MOST_PERIODS_A_ROW = 0.6
OVERRULE = "give rows_are_rounds=True (--rows-are-rounds)"


def refuse_headers(table: Table, arm: int, reward: int, arms: Ints, rewards: Floats) -> None:
    """Refuse a second header, or a note among the rows."""
    is_alone = np.bincount(arms)[arms] == 1
    for row in np.flatnonzero(np.isnan(rewards))[:1]:
        cells = table.cells.iloc[row]
        is_named = is_alone[row] or cell_text(cells[arm]) == table.header[arm]
        if is_named and cell_text(cells[reward]) and np.isnan([parse(x, ".") for x in cells]).all():
            raise table.error("it looks like another header or a note; remove that row", row)


def refuse_totals(table: Table, arm: int, arms: Ints, rewards: Floats) -> None:
    """Refuse a total or an average under any name. Its label is in no other row."""
    is_alone = np.bincount(arms)[arms] == 1
    usual = np.where(is_alone | np.isnan(rewards), 0, rewards)
    totals = np.r_[np.bincount(arms, usual), usual.sum()]
    average = usual.sum() / max((~is_alone).sum(), 1)
    for row in np.flatnonzero(is_alone):
        reward, is_last = rewards[row], row == len(arms) - 1
        is_total = (abs(totals - reward) < 1e-9 * abs(totals)).any()
        is_average = is_last and abs(average - reward) < 1e-3 * abs(average)  # it may be rounded
        is_named = is_last and SUMMARY.fullmatch(bare(cell_text(table.cells[arm].iloc[row])))
        if is_named or ((is_total or is_average) and reward not in usual):
            problem = f"looks like a summary of other rows; remove that row, or {OVERRULE}"
            table.refuse(np.arange(len(arms)) == row, arm, problem)


def refuse_short_rows(table: Table, taken: list[int], arms: Ints, per_arm: list[int]) -> None:
    """A spreadsheet leaves out a row's last cells if they are empty. A lost cell looks the same.

    `taken` starts with the columns of the arm and the reward. A cell that was lost before the arm
    would spoil its label, and one before the probabilities would spoil their sum.
    """
    if table.widths is None:
        return
    (arm, reward, *_), widths = taken, table.widths
    width = np.flatnonzero(table.header)[-1] + 1
    may_have_moved = np.zeros(len(arms), bool)
    if arm > 0:
        may_have_moved = ~np.isin(arms, arms[widths >= min(width, widths.max())])
    for lost in range(max([arm, *per_arm]) + 1, max(taken)):
        may_have_moved |= (lost != reward) & (widths > lost)
    if max([arm, *per_arm]) < reward < width - 1:  # without it, the next cell would pass for it
        next_cells = table.cells[reward + 1].dropna().head(50)
        if any(np.isfinite(parse(cell, table.decimal or ".")) for cell in next_cells):
            may_have_moved |= widths > reward
    if (bad := may_have_moved & (widths < width)).any():
        problem = (
            f"it has {widths[bad][0]} cells and the header has {width}, so we cannot tell which "
            f"column each is in ({bad.sum():,} such rows); give every row a cell for each column, "
            "even an empty one"
        )
        raise table.error(problem, int(bad.argmax()))


def refuse_counts(
    table: Table, spare: list[int], moment: Ints, arms: Ints, rewards: Floats
) -> None:
    """Refuse a table with one row for each arm, period and outcome, beside a column of counts."""

    def repeats(columns: list[int]) -> bool:
        # Most periods of such a table have a row for each arm, so an exact time is no period.
        groups = [moment, *map(table.ids, columns)]
        groups = [each for each in groups if each.max() + 1 <= MOST_PERIODS_A_ROW * len(arms)]
        outcomes = [rewards] if len(np.unique(rewards)) <= min(12, len(rewards) / 2) else []
        return pd.DataFrame(dict(enumerate([arms, *outcomes, *groups]))).duplicated().any()

    texts = [column for column in spare if table.cells[column].dtype.kind == "O"]
    for column in spare:
        name, sample = bare(table.header[column]), table.cells[column].head(50)
        values = np.array([parse(cell, table.decimal or ".") for cell in sample])
        is_named = COUNT.fullmatch(name)
        is_large = values.mean() >= 30 and not (name.endswith("id") or USER.fullmatch(name))
        if not ((is_named or is_large) and (values % 1 == 0).all() and 0 <= values.min() < 1e9):
            continue
        is_counter = len(values) > 2 and (abs(np.diff(values)) == 1).all()
        if is_counter or to_numbers(table, column).max() <= 1:
            continue
        if not repeats([other for other in texts if is_named and other != column]):
            raise table.error(
                "it seems to count rounds, since no arm has two like rows in a period. Write a row "
                f"for each round, or {OVERRULE} if each row is one",
                column=column,
            )
        if is_named and name.startswith(("count", "freq")):
            title = table.header[column]
            table.warnings.append(f"each row counts as one round, whatever column {title!r} says")
