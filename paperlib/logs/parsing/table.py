"""A log's cells before they are understood, and messages that point at one of them."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

FRAME = "the log"  # what messages call a DataFrame, which has no file name
NO_ID = ["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", "\\N"]


@dataclass
class Table:
    """`cells` has the file's row numbers as its index and positions in `header` as its columns."""

    name: str
    header: list[str]
    cells: pd.DataFrame
    decimal: str | None = None
    code_page: str | None = None  # if one had to be guessed
    widths: np.ndarray | None = None  # each row's number of cells, if any row may lack some
    warnings: list[str] = field(default_factory=list)  # on how it was read

    def error(self, problem: str, row: int | None = None, column: int | None = None) -> ValueError:
        """An error that starts with the place; `row` and `column` are positions."""
        place = [self.name]
        if row is not None:
            place.append(f"row {self.cells.index[row]}")
        if column is not None:
            place.append(f"column {self.header[column]!r}")
        return ValueError(f"{', '.join(place)}: {problem}")

    def ids(self, column: int) -> np.ndarray:
        """A number for each value of a column, whatever type pandas gave it, and −1 for none."""
        codes, values = pd.factorize(self.cells[column])
        if values.inferred_type.startswith("mixed"):  # a long file is typed a part at a time
            values = values.map(cell_text).str.removesuffix(".0")
        return np.r_[pd.factorize(values.where(~values.isin(NO_ID)))[0], -1][codes]

    def has_fractions(self, column: int) -> bool:
        cells = self.cells[column]
        return cells.dtype.kind == "f" and bool((cells % 1 > 0).any())

    def refuse(self, bad: np.ndarray, column: int, problem: str) -> None:
        """Raise for the first row flagged in `bad`, if any, quoting its cell."""
        if bad.any():
            row, count = int(bad.argmax()), int(bad.sum())
            cell = cell_text(self.cells[column].iloc[row])
            shown = repr(cell[:60]) if cell else "a blank or missing value"
            others = f" ({count:,} such rows)" if count > 1 else ""
            raise self.error(f"{shown} {problem}{others}", row, column)


def cell_text(cell: object) -> str:
    """A cell as written, less the spaces round it and with accents in their usual form."""
    return "" if pd.isna(cell) is True else unicodedata.normalize("NFC", str(cell)).strip()


def loosely(name: str) -> str:
    """A name without the differences that typing makes: case, and spaces for underscores."""
    return re.sub(r"[\s_]+", "_", unicodedata.normalize("NFKC", name).casefold()).strip("_")


def listed(names: Iterable[object], most: int = 12) -> str:
    """Names quoted for a message, cut short if there are many."""
    quoted = [repr(str(name)[:60]) for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest
