"""The order in which the rounds were played, on which r̄, and so DR and ADR, depend."""

import contextlib
import re

import numpy as np

from paperlib.checks import Ints
from paperlib.logs.parsing.columns import COUNTERS, NONE, Names, bare, find, option
from paperlib.logs.parsing.table import Table, cell_text, listed, loosely
from paperlib.logs.parsing.times import read_times

DATE = re.compile(r"(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2})([ T]|$)")
TIME_WORD = re.compile(r"time|date|epoch|(^|_)(round|batch|day|seq|sequence|ts)(_|$)")
COUNTDOWN = re.compile(r"left|remain|until|(^|_)(to|ago)(_|$)")
EPOCH = re.compile(r"1\d{9}(\d{3}){0,3}(\.\d+)?")


def playing_order(table: Table, columns: list[int], date_format: str | None) -> tuple[Ints, Ints]:
    """Row positions from the first round to the last, and each one's rank in time."""
    rows = np.arange(len(table.cells))
    moment = np.zeros_like(rows)
    for column in columns:
        if moment.max() == len(rows) - 1:  # no ties are left to break
            break
        ranks = read_times(table, column, date_format)
        moment = np.unique(moment * (len(rows) + 1) + ranks, return_inverse=True)[1]
    steps = np.sign(np.diff(moment))
    if steps.sum() < 0:  # newest first, so tied rows run backwards too
        rows = rows[::-1]
    if (steps < 0).any() and (steps > 0).any():
        titles = listed(table.header[column] for column in columns)
        fix = f"if that is no time of play, give {option('time')} another column or {NONE!r}"
        table.warnings.append(f"the rows were out of order, and are now sorted by {titles}; {fix}")
    rows = rows[np.argsort(moment[rows], kind="stable")]
    return rows, moment[rows]


def time_columns(
    table: Table, names: Names, date_format: str | None, taken: list[int]
) -> list[int]:
    """The columns to sort by. A round counter with no ties settles the order alone."""
    columns = find(table, names, "time")
    if not columns and names.time is None:
        taken = [*taken, *(column for group in names.per_arm(table.header) for column in group)]
        return _unnamed_time(table, date_format, taken)
    counters = [column for column in columns if bare(table.header[column]) in COUNTERS]
    return [column for column in counters if table.cells[column].is_unique][:1] or columns


def _unnamed_time(table: Table, date_format: str | None, taken: list[int]) -> list[int]:
    """A column such as served_at counts if the rows follow it; it might be a date of birth."""
    doubtful = []
    for column, title in enumerate(table.header):
        is_timed = TIME_WORD.search(loosely(title)) and not COUNTDOWN.search(loosely(title))
        first = cell_text(table.cells[column].iloc[0])
        is_date = DATE.match(first) or (is_timed and EPOCH.fullmatch(first))
        if column not in taken and (is_date or is_timed):
            with contextlib.suppress(ValueError):
                steps = np.diff(read_times(table, column, date_format))
                if not steps.any():
                    continue
                if (steps <= 0).all() and title != "index":  # a frame's own dates are no guess
                    fix = f"if it is no time of play, give {option('time')} {NONE!r}"
                    table.warnings.append(f"the rows were reversed, as {title!r} falls; {fix}")
                if (steps >= 0).all() or (steps <= 0).all():
                    return [column]
            doubtful += [title] if is_date else []
    if doubtful:
        fix = f"give {option('time')} the column of when they were played, or {NONE!r}"
        table.warnings.append(
            f"the rows were kept as given, not sorted by {listed(doubtful)}; {fix}"
        )
    return []
