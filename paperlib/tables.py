"""Write a table as CSV that is the same on every platform and safe to open in a spreadsheet."""

import csv
import io
import re
from os import PathLike
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

FORMULA_START = re.compile(r"[\t\r]|\s*[=+\-@]")
PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def write_csv(
    table: pd.DataFrame, path_or_buffer: str | PathLike[str] | TextIO, digits: int | None = 6
) -> None:
    """Write `table` with `digits` significant digits, or in full if None.

    The index is kept unless it is mere row numbers. Text that a spreadsheet would run as a
    formula, such as =1+1, gets a leading apostrophe.
    """
    if any(table.index.names) or not pd.api.types.is_integer_dtype(table.index):
        table = table.reset_index(allow_duplicates=True)
    header = [
        "_".join(str(part) for part in name if part != "") if isinstance(name, tuple) else name
        for name in table.columns
    ]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in (header, *table.itertuples(index=False, name=None)):
        writer.writerow(_cell(value, digits) for value in row)
    if isinstance(path_or_buffer, str | PathLike):
        Path(path_or_buffer).write_text(text.getvalue(), encoding="utf-8", newline="")
    else:
        path_or_buffer.write(text.getvalue())


def _cell(value: object, digits: int | None) -> str:
    if pd.isna(value) is True:
        return ""
    if isinstance(value, float | np.floating):
        number = float(value) + 0.0  # turns -0.0 into 0.0
        return repr(number) if digits is None else f"{number:.{digits}g}"
    text = str(value)
    return "'" + text if FORMULA_START.match(text) and not PLAIN_NUMBER.fullmatch(text) else text
