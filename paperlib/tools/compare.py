"""Whether two CSVs of results agree, and if not, where they differ the most."""

import re
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd

STANDARD_ERRORS = 4.5  # chance exceeds this once in 150,000 numbers
INTERVAL_WIDTH = 2 * 1.96  # of a 95% interval, in standard errors
SHARE = 0.05  # allowed where a number has no interval
ROUNDING = 2e-5  # six significant digits
NUMBER = re.compile(r"[-+−]?\d[\d,.]*(?:e[-+]?\d+)?")
MOST_LABELS = 4


def difference(committed: Path, fresh: Path, exact: bool, one_run: bool = False) -> str | None:
    """Describe how the two differ, or return None if they agree."""
    try:
        old, new = (pd.read_csv(path, dtype=str, na_filter=False) for path in (committed, fresh))
    except ValueError as error:
        return f"cannot be read as CSV ({str(error).strip()})"
    if list(old.columns) != list(new.columns):
        return f"the columns were {list(old.columns)} and are now {list(new.columns)}"
    if one_run and not exact:  # one flipped draw sends a single run down another path
        return None
    if len(old) != len(new):
        return f"had {len(old)} rows and now has {len(new)}"
    old, new = old.reset_index(drop=True), new.reset_index(drop=True)
    differs = old != new
    if not exact:
        for column in old.columns:
            differs[column] &= ~_close(old, new, column)
    if not differs.any(axis=None):
        return None
    row, column = _largest_change(old, new, differs)
    was, now = (textwrap.shorten(table.at[row, column], 70) for table in (old, new))
    return (
        f"{differs.sum().sum()} of {old.size} values differ. The largest change is in "
        f"{_labels(old, new, row)}, where {column} was {was!r} and is now {now!r}"
    )


def _largest_change(old: pd.DataFrame, new: pd.DataFrame, differs: pd.DataFrame) -> tuple[int, str]:
    """Its row and column. Each column is on its own scale, and a change of text comes first."""
    sizes = {}
    for column in old.columns:
        before, after = _numbers(old, column), _numbers(new, column)
        change = (after - before).abs() / before.abs().where(np.isfinite(before)).max()
        sizes[column] = change.fillna(np.inf).where(differs[column], -1)
    table = pd.DataFrame(sizes)
    row, place = np.unravel_index(table.to_numpy().argmax(), table.shape)
    return int(row), table.columns[place]


def _labels(old: pd.DataFrame, new: pd.DataFrame, row: int) -> str:
    """The row in words: as many of the unchanged columns as single it out, text first."""
    settings = [x for x in old if old[x].equals(new[x]) and _standard_error(old, x).isna().all()]
    settings.sort(key=lambda column: _numbers(old, column).notna().all())
    like, labels = old, []
    for column in settings[:MOST_LABELS]:
        labels.append(f"{column} = {textwrap.shorten(old.at[row, column], 70)!r}")
        like = like[like[column] == old.at[row, column]]
        if len(like) == 1:
            break
    return f"the row with {', '.join(labels)} (line {row + 2})" if labels else f"line {row + 2}"


def _close(old: pd.DataFrame, new: pd.DataFrame, column: str) -> pd.Series:
    before, after = _numbers(old, column), _numbers(new, column)
    error = np.hypot(_standard_error(old, column), _standard_error(new, column))
    typical = np.nan_to_num(before[np.isfinite(before)].abs().median())
    allowed = (STANDARD_ERRORS * error).fillna(SHARE * np.maximum(before.abs(), typical))
    close = (after - before).abs() <= allowed + ROUNDING * before.abs()
    if column == "evidence":  # it quotes measured numbers; in any other text they are settings
        words = [table[column].str.replace(NUMBER, "#", regex=True) for table in (old, new)]
        return words[0] == words[1]
    return close & np.isfinite(before)


def _standard_error(table: pd.DataFrame, column: str) -> pd.Series:
    """From the interval x_low to x_high, for x and for both ends; NaN where there is none."""
    if column in ("estimate", "low", "high") and "low" in table:
        prefix = ""
    else:
        prefix = re.sub(r"_(low|high)$", "", column) + "_"
    width = _numbers(table, f"{prefix}high") - _numbers(table, f"{prefix}low")
    return width.where(np.isfinite(width)) / INTERVAL_WIDTH


def _numbers(table: pd.DataFrame, column: str) -> pd.Series:
    if column not in table:
        return pd.Series(np.nan, index=table.index)
    return pd.to_numeric(table[column], errors="coerce").astype(float)
