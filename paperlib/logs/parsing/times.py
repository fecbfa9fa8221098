"""A round or time column as numbers that sort as the rounds were played."""

import contextlib
import re
import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from paperlib.logs.parsing.columns import NONE, option
from paperlib.logs.parsing.numerals import parse, to_numbers
from paperlib.logs.parsing.table import Table

CLOCKS = ["%H:%M:%S", "%H:%M:%S.%f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"]
ZONE = re.compile(r":[\d.]++( ?(?:Z|[+-]\d\d:?\d*))$", re.M)


def read_times(table: Table, column: int, date_format: str | None) -> np.ndarray:
    """Each row's rank in time; tied rows share one."""
    fix = f"give {option('date_format')}" if date_format is None else f"change {date_format!r}"
    unreadable = (
        f"cannot be read as a round or time like the others; mend it, {fix}, "
        f"or give {option('time')} another column or {NONE!r}"
    )
    cells = table.cells[column].infer_objects()
    table.refuse(cells.isna().to_numpy(), column, unreadable)
    if isinstance(cells.dtype, pd.CategoricalDtype) and cells.cat.ordered:
        return cells.cat.codes.to_numpy(dtype=np.int64)
    if cells.dtype.kind == "f":
        table.refuse(np.isinf(cells.to_numpy(dtype=float)), column, unreadable)
    is_time = cells.dtype.kind in "mM" or isinstance(cells.dtype, pd.PeriodDtype)
    if is_time or (cells.dtype.kind in "iuf" and date_format is None):
        return _ranks(cells)
    codes, uniques = pd.factorize(cells)
    texts = pd.Series([str(cell).strip() for cell in uniques.tolist()])
    if date_format is not None:
        texts, date_format = _fit_to_format(table, texts, date_format)
    else:
        texts = texts.str.replace(" UTC", "Z")
        with contextlib.suppress(ValueError, OverflowError):  # as floats, nanoseconds would tie
            return _ranks(texts.astype(np.int64))[codes]
        if np.isfinite([parse(texts[0], mark) for mark in ".,"]).any():
            numbers = to_numbers(table, column)
            if np.isfinite(numbers).mean() > 0.5:
                table.refuse(~np.isfinite(numbers), column, unreadable)
                return _ranks(numbers)
        word = re.fullmatch(r"(\D+)\d+", texts[0])
        if word and texts.str.fullmatch(re.escape(word[1]) + r"\d+").all():  # "Wave 3"
            return _ranks(texts.str.removeprefix(word[1]).map(int))[codes]

    zones = ZONE.findall("\n".join(texts.tolist()))
    if len(zones) == len(texts) and len(set(zones)) == 1 and date_format is None:
        # One zone throughout leaves the order alone, and pandas is far faster without it.
        texts = pd.Series([text.removesuffix(zones[0]) for text in texts.tolist()])
    readings = _read_dates(texts, date_format)
    best = min(readings, key=lambda dates: dates.isna().sum())
    table.refuse(best.isna().to_numpy()[codes], column, unreadable)
    if 0 < len(zones) < len(texts):
        zoned = texts.map(ZONE.search).notna().to_numpy()
        problem = "and the first row differ in having a time zone; give every row one, or none"
        table.refuse((zoned != zoned[0])[codes], column, problem)
    ranks = _ranks(best)
    for other in readings:
        if other is not best and other.notna().all():
            problem = "may be day first or month first (or year first), which changes the order; "
            problem += f"give {option('date_format')}, such as '%d/%m/%Y %H:%M'"
            table.refuse((_ranks(other) != ranks)[codes], column, problem)
    return ranks[codes]


def _ranks(values: pd.Series | np.ndarray) -> np.ndarray:
    return pd.factorize(values, sort=True)[0]


def _fit_to_format(table: Table, texts: pd.Series, date_format: str) -> tuple[pd.Series, str]:
    """Give back the zeros that a number lost, and take off a zone that all rows share."""
    try:
        sample = pd.Timestamp("2000-11-11 11:11:11Z").strftime(date_format)
        pd.to_datetime(sample, format=date_format)
    except (ValueError, re.error) as error:
        problem = f"{option('date_format')} is {date_format!r}, which is no format ({error})"
        raise table.error(f"{problem}; give one such as '%d/%m/%Y %H:%M'") from None
    if sample.isdigit():
        return texts.str.removesuffix(".0").str.zfill(len(sample)), date_format
    if date_format.endswith(" %Z") and texts.str.split().str[-1].nunique() == 1:
        return texts.str.rpartition(" ")[0], date_format.removesuffix(" %Z")
    return texts if "%Z" in date_format else texts.str.replace(" UTC", "Z"), date_format


def _read_dates(texts: pd.Series, date_format: str | None) -> list[pd.Series]:
    """The texts under each format that a sample of them could be in; NaT where one is not."""
    first = next((text for text in texts if ":" in text), texts[0])
    if date_format is not None:
        formats = [date_format]
    elif re.match(r"\d{4}-\d\d", first):
        formats = ["ISO8601"]
    elif re.match(r"\d\d?:", first):
        formats = CLOCKS
    else:
        # pandas guesses no format for a two-digit year, nor for 8 PM, so show it an easier twin.
        twin, short_year = re.subn(r"^(\d\d?[-/. ]\w+[-/. ])(\d\d)\b", r"\g<1>20\2", first)
        twin = re.sub(r"\b\d\d?(:[\d:.]+\s?)[AP]M", r"11\1AM", twin, flags=re.I)
        orders = [False] if re.match(r"\d{4}", twin) else [False, True]
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            guesses = {guess_datetime_format(twin, dayfirst=order) or "ISO8601" for order in orders}
        formats = [guess.replace("%Y", "%y") if short_year else guess for guess in sorted(guesses)]
        # "May" does not show whether the other months are spelt out.
        formats += [each.replace("%B", "%b") for each in formats if "%B" in each]
        if short_year:
            formats += [re.sub(r"%d(\W%m\W)%y", r"%y\1%d", each) for each in formats]
            readings = [_read_as(texts, each) for each in dict.fromkeys(formats)]
            # With days taken for years, a month's log would last for decades.
            brief = [x for x in readings if x.notna().all() and (x.max() - x.min()).days < 3650]
            return brief or readings
    return [_read_as(texts, each) for each in formats]


def _read_as(texts: pd.Series, date_format: str) -> pd.Series:
    texts = texts.mask(texts.isin(["now", "today"]))  # pandas would read them in any format
    dates = pd.to_datetime(texts, format=date_format, utc=True, errors="coerce")
    day_only = re.sub(r",? %[HI].*", "", date_format)
    if dates.isna().any() and day_only != date_format:  # spreadsheets leave out a time of midnight
        return dates.fillna(pd.to_datetime(texts, format=day_only, utc=True, errors="coerce"))
    return dates
