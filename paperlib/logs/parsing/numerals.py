"""Numbers as people write them: 1.234,5 and 12%, $3.50 and TRUE."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from decimal import Decimal
from numbers import Real

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_bool

from paperlib.checks import Floats
from paperlib.logs.parsing.columns import option
from paperlib.logs.parsing.table import Table, cell_text, listed

WORDS = dict.fromkeys(["true", "t", "yes", "y"], 1.0) | dict.fromkeys(
    ["false", "f", "no", "n"], 0.0
)
MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", ".", "?")
CURRENCY = re.compile(r"\s*([$€£¥₹])\s*")
NUMERAL = {
    mark: re.compile(
        rf"([+-]?(?:[1-9]\d{{0,2}}(?:[{other} '’]\d{{3}})+|\d+|(?=[{mark}]\d)))"
        rf"(?:[{mark}](\d*))?(e[+-]?\d+)? ?(%?)"
    )
    for mark, other in (".,", ",.")
}


def parse(cell: object, decimal: str) -> float:
    """A cell's value given the decimal mark, or NaN if it is no number."""
    if not isinstance(cell, str):
        return float(cell) if isinstance(cell, Real | Decimal | np.bool_) else math.nan
    text = CURRENCY.sub("", unicodedata.normalize("NFKC", cell)).strip().lower().replace("−", "-")
    if text.startswith("(") and text.endswith(")"):  # an accountant's minus sign
        text = "-" + text[1:-1]
    match = NUMERAL[decimal].fullmatch(text)
    if not match:
        return WORDS.get(text, math.nan)
    whole, fraction, exponent, percent = match.groups("")
    value = float(f"{re.sub(r'[^0-9+-]', '', whole) or 0}.{fraction or 0}{exponent}")
    return value / 100 if percent else value


def decimal_mark(cells: Iterable[object]) -> str | None:
    """The mark shown by the first text that can be read in only one way, as 0,25 but not 1,250."""
    for cell in cells:
        if isinstance(cell, str) and ("." in cell or "," in cell):
            marks = [mark for mark in ".," if not math.isnan(parse(cell, mark))]
            if len(marks) == 1:
                return marks[0]
    return None


def to_numbers(table: Table, column: int) -> Floats:
    """A column's values, NaN where a cell is no number."""
    cells = table.cells[column]
    if cells.dtype.kind in "biuf":
        return cells.to_numpy(dtype=np.float64, na_value=np.nan)
    if infer_dtype(cells).startswith("mixed"):  # pandas would count True and 1 as one value
        cells = cells.map(lambda cell: str(cell) if is_bool(cell) else cell)
    codes, uniques = pd.factorize(cells, use_na_sentinel=False)
    distinct = uniques.tolist()
    currencies = set(CURRENCY.findall("".join(cell for cell in distinct if isinstance(cell, str))))
    if len(currencies) > 1:
        raise table.error(f"it mixes {listed(sorted(currencies))}; use one currency", None, column)
    mark = table.decimal or decimal_mark(distinct)
    values = np.array([parse(cell, mark or ".") for cell in distinct])
    if mark is None:
        otherwise = np.array([parse(cell, ",") for cell in distinct])
        problem = (
            f"may have a decimal or a thousands mark; give the former with {option('decimal')}"
        )
        table.refuse((abs(values - otherwise) > 0)[codes], column, problem)
    return _without_stray_words(distinct, values)[codes]


def _without_stray_words(cells: list[object], values: Floats) -> Floats:
    """Among amounts, T may mean a trace and "yes" or TRUE any sum."""
    if not (np.isfinite(values) & (values != 0) & (values != 1)).any():
        return values
    values = values.copy()
    for i in np.flatnonzero((values == 0) | (values == 1)):
        if str(cells[i]).strip().lower() in WORDS:
            values[i] = np.nan
    return values


def cells_where(table: Table, column: int, test: Callable[[str], bool]) -> np.ndarray:
    """Which cells pass a test of their text, which is run once for each distinct cell."""
    codes, uniques = pd.factorize(table.cells[column], use_na_sentinel=False)
    return np.array([test(cell_text(cell)) for cell in uniques.tolist()])[codes]


def refuse_stray_percentages(table: Table, column: int, values: Floats) -> None:
    """Where only some cells have the sign, a plain 12 may mean 12 or 12%."""
    if table.cells[column].dtype.kind in "biuf":
        return
    signed = cells_where(table, column, lambda text: "%" in text)
    plain = ~signed & (values != 0)
    if signed.sum() < plain.sum():
        table.refuse(signed, column, "is a percentage among plain numbers; write them all alike")
    elif signed.any():
        table.refuse(plain, column, "is a plain number among percentages; write them all alike")


def finite_numbers(table: Table, column: int, fix: str) -> Floats:
    """A column's values, or an error that names the first cell that is no finite number."""
    return refuse_gaps(table, column, to_numbers(table, column), fix)


def refuse_gaps(table: Table, column: int, values: Floats, fix: str) -> Floats:
    mark = " (this log has decimal commas)" if table.decimal == "," else ""
    table.refuse(~np.isfinite(values), column, f"is not a finite number{mark}; {fix}")
    return values
