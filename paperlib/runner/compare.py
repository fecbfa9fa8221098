"""Compare a committed CSV with a fresh one: digit for digit, or within Monte Carlo error."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

STANDARD_ERRORS = 4.5  # chance exceeds this once in 150,000 numbers
INTERVAL_WIDTH = 2 * 1.96  # of a 95% interval, in standard errors
SHARE = 0.05  # allowed where a number has no interval
ROUNDING = 2e-5  # six significant digits
NUMBER = re.compile(r"[-+−]?\d[\d,.]*(?:e[-+]?\d+)?")


def difference(committed: Path, fresh: Path, exact: bool) -> str | None:
    """Describe how the two differ, or return None if they agree."""
    try:
        old, new = (pd.read_csv(path, dtype=str, na_filter=False) for path in (committed, fresh))
    except ValueError as error:
        return f"cannot be read as CSV ({str(error).strip()})"
    if list(old.columns) != list(new.columns):
        return f"the columns were {list(old.columns)} and are now {list(new.columns)}"
    if len(old) != len(new):
        return f"had {len(old)} rows and now has {len(new)}"
    old, new = old.reset_index(drop=True), new.reset_index(drop=True)
    differs = old != new
    if not exact:
        for column in old.columns:
            differs[column] &= ~_close(old, new, column)
    rows, columns = np.nonzero(differs.to_numpy())
    if not len(rows):
        return None
    row, place = rows[0], columns[0]
    return (
        f"{len(rows)} of {old.size} values differ; the first, in row {row + 2} of column "
        f"{old.columns[place]}, was {old.iat[row, place]!r} and is now {new.iat[row, place]!r}"
    )


def _close(old: pd.DataFrame, new: pd.DataFrame, column: str) -> pd.Series:
    before, after = _numbers(old, column), _numbers(new, column)
    error = np.hypot(_standard_error(old, column), _standard_error(new, column))
    typical = np.nan_to_num(before[np.isfinite(before)].abs().median())
    allowed = (STANDARD_ERRORS * error).fillna(SHARE * np.maximum(before.abs(), typical))
    close = (after - before).abs() <= allowed + ROUNDING * before.abs()
    # Prose that quotes numbers, such as a verdict's evidence, must keep its words.
    old_words, new_words = (
        table[column].str.replace(NUMBER, "#", regex=True) for table in (old, new)
    )
    return (close & np.isfinite(before)) | (before.isna() & (old_words == new_words))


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
