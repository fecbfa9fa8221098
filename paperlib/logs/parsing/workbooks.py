"""The rows of an xlsx workbook as they are stored, errors and all."""

import contextlib
import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

MAX_CELLS = 100_000_000
PERCENT = re.compile("%|pct|percent", re.I)
HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row(?=[^>]* hidden="(?:1|true)")[^>]* r="(\d+)"')


@contextlib.contextmanager
def opened(path: Path, formulas: bool = False) -> Iterator[Any]:
    try:
        import openpyxl

        packed = io.BytesIO(path.read_bytes())  # on a damaged one, openpyxl leaves a file open
        with zipfile.ZipFile(packed) as archive:
            unpacked = sum(part.file_size for part in archive.infolist())
        if unpacked > max(50 * path.stat().st_size, 2e7):  # real sheets pack about tenfold
            raise ValueError(f"it unpacks to {unpacked / 1e6:,.0f} MB, past the limit for its size")
        book = openpyxl.load_workbook(packed, read_only=True, data_only=not formulas)
    except ImportError:
        raise ValueError(f"{path}: reading xlsx needs `pip install openpyxl`; or use CSV") from None
    except Exception as error:  # a damaged workbook fails in many ways
        fix = "export it again, or end its name with .csv if it is text"
        raise ValueError(f"{path}: not a readable workbook ({error}); {fix}") from None
    with contextlib.closing(book):
        yield book


def rows(sheet: Any, name: str, header: list[str] | None = None) -> Iterator[list[Any]]:
    """Under a `header` that says percent, a cell formatted as a percentage keeps its sign."""
    sheet.reset_dimensions()  # they may be wrong, and would pad every row
    percents = {column for column, title in enumerate(header or []) if PERCENT.search(title)}
    width = 0
    for number, row in enumerate(_stored_rows(sheet, name), start=1):
        values: list[Any] = [None if cell.value == "" else cell.value for cell in row]
        while values and values[-1] is None:
            values.pop()
        for column in percents.intersection(range(len(values))):
            if type(values[column]) in (int, float) and "%" in row[column].number_format:
                values[column] = f"{100 * values[column]:.15g}%"
        width = max(width, len(values))
        if number * max(width, 10) > MAX_CELLS:
            raise ValueError(
                f"{name}: {number:,} rows by {width:,} columns is past the limit of "
                f"{MAX_CELLS:,} cells; clear any stray cell outside the log"
            )
        yield values


def _stored_rows(sheet: Any, name: str) -> Iterator[Any]:
    try:
        yield from sheet.iter_rows()
    except Exception as error:  # a sheet is unpacked and parsed only as it is read
        raise ValueError(f"{name}: the sheet is damaged ({error}); export it again") from None


def hidden_rows(sheet: Any) -> list[int]:
    """The rows that a filter or a person has hidden. openpyxl's fast reader passes over that."""
    with sheet._get_source() as source:
        return [int(number) for number in HIDDEN_ROW.findall(source.read())]


def first_uncalculated(path: Path, title: str, blank: set[int]) -> int | None:
    """The first of these rows that only seems blank, because its formulas were never worked out."""
    if not blank:
        return None
    with opened(path) as book, opened(path, formulas=True) as formulas:
        for sheet in (pair := (book[title], formulas[title])):
            sheet.reset_dimensions()
        for number, (stored, written) in enumerate(zip(*pair, strict=False), start=1):
            cells = zip(stored, written, strict=False) if number in blank else ()
            # A formula whose result is empty text is stored with the type "str".
            if any(b.data_type == "f" and a.data_type == "n" for a, b in cells):
                return number
    return None


def as_frame(found: list[list[Any]]) -> pd.DataFrame:
    """Rows of unequal length, filled up with empty cells."""
    width = max(map(len, found), default=0)
    return pd.DataFrame([[*row, *[None] * (width - len(row))] for row in found], dtype=object)
