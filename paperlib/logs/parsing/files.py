"""From a delimited text file, a workbook or a DataFrame to a table of cells under a header."""

import csv
import io
import itertools
import math
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TextIO

import bs4
import pandas as pd
from pandas.api.types import infer_dtype, is_hashable

from paperlib.logs.parsing import workbooks
from paperlib.logs.parsing.columns import Names, option
from paperlib.logs.parsing.numerals import decimal_mark, parse
from paperlib.logs.parsing.table import FRAME, Table, cell_text, listed

MAX_BYTES = 2_000_000_000
MAX_WORKBOOK_BYTES = 50_000_000
MAX_ROWS = 10_000_000
MAX_COLUMNS = 2_500
MAX_LINE_BYTES = 1_000_000
HEADER_WITHIN = 50  # rows from the top
SAMPLE_ROWS = 1000
USUAL_CODECS = ["utf-8", "cp1252"]
LINE_END = re.compile(rb"[\r\n]")
OTHER_FORMATS = re.compile(
    r"\.(xlsb?|ods|numbers|parquet|feather|arrow|ipc|avro|orc|(nd)?jsonl?|dta|sav|sas7bdat|rds|"
    r"rdata|pkl|pickle|np[yz]|h5|sqlite3?|db|gz|bz2|xz|zst|zip)",
)
CONVERT = "save it as CSV or xlsx, or load it with pandas and pass the DataFrame"
JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')

Rows = list[list[str]]


def from_frame(frame: pd.DataFrame, decimal: str | None) -> Table:
    """Named index levels count as columns; messages give a row's index label."""
    _check_rows(FRAME, len(frame))
    if isinstance(frame.index, pd.DatetimeIndex) and frame.index.name is None:
        frame = frame.rename_axis("index")
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    cells = frame.reset_index(levels).set_axis(frame.index) if levels else frame
    header = [cell_text(name) for name in cells.columns]
    cells = cells.set_axis(range(len(header)), axis=1)
    for column in cells:
        if infer_dtype(cells[column]) in ("mixed", "mixed-integer", "unknown-array"):
            # Lists and dicts cannot be compared or counted, but their text can.
            as_text = [cell if is_hashable(cell) else str(cell) for cell in cells[column]]
            cells[column] = pd.Series(as_text, dtype=object).set_axis(cells.index)
    return Table(FRAME, header, cells, decimal)


def from_file(
    path: Path, names: Names, decimal: str | None, sheet: str | None, encoding: str | None
) -> Table:
    """Rows are numbered as a spreadsheet shows them."""
    suffix = path.suffix.lower()
    if OTHER_FORMATS.fullmatch(suffix):
        raise ValueError(f"{path}: a {suffix} file cannot be read here; {CONVERT}")
    is_workbook = suffix in (".xlsx", ".xlsm")
    size, limit = path.stat().st_size, MAX_WORKBOOK_BYTES if is_workbook else MAX_BYTES
    if not size:
        raise ValueError(f"{path}: it is empty")
    if size > limit:
        fix = "save it as CSV" if is_workbook else "keep only the columns and period you need"
        raise ValueError(
            f"{path}: {size / 1e6:,.0f} MB is past the {limit / 1e6:,.0f} MB limit; {fix}"
        )
    if is_workbook:
        return _from_workbook(path, names, decimal, sheet)
    if sheet is not None:
        raise ValueError(f"{path}: only an xlsx file has sheets; leave out {option('sheet')}")
    field_limit = csv.field_size_limit(MAX_BYTES)  # pandas, which reads the rest, has none
    try:
        return _from_text(path, names, decimal, encoding)
    except (UnicodeError, LookupError) as error:
        fix = f"save it as CSV in UTF-8, or give {option('encoding')}"
        if encoding is not None:
            fix = f"{encoding!r} is not its encoding, so give another, or leave the option out"
        elif suffix not in (".csv", ".tsv", ".txt"):
            fix = CONVERT
        raise ValueError(f"{path}: cannot read it as text ({error}); {fix}") from None
    finally:
        csv.field_size_limit(field_limit)


def _check_rows(name: str, count: int) -> None:
    if count > MAX_ROWS:
        raise ValueError(
            f"{name}: {count:,} rows is past the {MAX_ROWS:,} limit; use a shorter period"
        )


class Header(NamedTuple):
    fits: bool  # whether it names the arm and the reward
    width: int
    position: int


def _header_row(rows: Rows, names: Names) -> Header:
    """The likeliest header. Under one that fits, a row is data though it read 'treatment, Y'."""
    found, open_width = [Header(False, 0, 0)], None
    for position, row in enumerate(rows[:HEADER_WITHIN]):
        if not any(row) or len(row) != open_width:
            found.append(Header(names.fit(row), sum(map(bool, row)), position))
            open_width = len(row) if found[-1].fits else None
    return max(found, key=lambda header: (header.fits, header.width))


def _table(name: str, rows: Rows, top: int, cells: pd.DataFrame, names: Names) -> Table:
    """The table under the header at rows[top], without its blank rows."""
    if not any(map(any, rows)):
        raise ValueError(f"{name}: it is empty")
    cells.index = pd.RangeIndex(top + 2, top + 2 + len(cells))
    filled = cells.notna().to_numpy().sum(axis=1)
    sparse = cells[filled <= 1].stack().dropna().map(cell_text)
    blank = cells.index[filled == 0].union(sparse.index[sparse == ""].droplevel(1))
    table = Table(name, rows[top], cells.drop(blank) if len(blank) else cells)
    for column in names.candidates("reward", table.header)[:1]:
        if any(math.isfinite(parse(row[column], ".")) for row in rows[:top] if row[column:]):
            table.warnings.append(f"the rows above the header (row {top + 1}) were left out")
    return table


def _from_text(path: Path, names: Names, decimal: str | None, encoding: str | None) -> Table:
    data = path.read_bytes()
    n_lines = _count_lines(path, data)
    text, guessed = _as_text(path, data, encoding)
    guess = (
        f"its text is not Unicode and was taken as {guessed}; {option('encoding')} gives another"
    )
    name = f"{path} ({guess})" if guessed else str(path)  # every error starts with the name
    separator, rows, top = _find_header(name, text, names)
    width = max(map(len, rows), default=0)
    if width > MAX_COLUMNS or width * n_lines > 20 * len(data) + MAX_LINE_BYTES:
        problem = f"{width:,} columns is past the limit for its rows, or of {MAX_COLUMNS:,}"
        raise ValueError(f"{name}: {problem}; keep only the columns you need")
    table = _read_cells(name, text, separator, rows, top, names, decimal, n_lines)
    if guessed:
        table.code_page = guessed
        table.warnings.append(f"check the arms' labels, because {guess}")
    return table


def _count_lines(path: Path, data: bytes) -> int:
    n_lines = max(data.count(b"\n"), data.count(b"\r"))
    _check_rows(str(path), n_lines - 1)
    for start in range(0, len(data) - MAX_LINE_BYTES, MAX_LINE_BYTES):
        if not LINE_END.search(data, start, start + MAX_LINE_BYTES):
            raise ValueError(f"{path}: a line is past the 1 MB limit; write a line for each round")
    return n_lines


def _as_text(path: Path, data: bytes, encoding: str | None) -> tuple[TextIO, str | None]:
    """The text, and its code page if that had to be guessed."""
    codec = encoding or bs4.dammit.EncodingDetector.strip_byte_order_mark(data)[1]
    guess = (
        None if codec else bs4.UnicodeDammit(data, user_encodings=USUAL_CODECS).original_encoding
    )
    codec = codec or guess or "utf-8"
    try:
        data.decode(codec)
    except UnicodeDecodeError as error:
        row = len(re.split(r"\r\n?|\n", error.object[: error.start].decode(codec)))
        fix = "give another encoding" if encoding else "save the file as UTF-8"
        raise ValueError(
            f"{path}, row {row}: the byte {error.object[error.start]:#x} is not {codec} text; "
            f"type that row's letters again, or {fix}"
        ) from None
    text = io.TextIOWrapper(io.BytesIO(data), codec, newline=None)
    return text, None if codec.startswith("utf") else guess


def _find_header(name: str, text: TextIO, names: Names) -> tuple[str, Rows, int]:
    """The separator, the first rows, and the header's position among them."""
    lines = [line.lstrip("\ufeff") for line in itertools.islice(text, SAMPLE_ROWS)]
    splits = {separator: _split(lines[:HEADER_WITHIN], separator) for separator in ",;\t|"}
    separator = max(splits, key=lambda each: _header_row(splits[each], names)[:2])
    rows = _split(lines, separator)
    is_log, n_titles, top = _header_row(rows, names)
    if not is_log:
        _refuse_other_formats(name, lines, n_titles)
    body = [row for row in rows[top + 1 :] if any(row)]
    # R's write.table quotes its header, and starts each row with a name that has no header.
    if body and (separator == "\t" or lines[top].startswith('"')):
        is_wider = all(len(row) == len(rows[top]) + 1 and row[-1] for row in body)
        if is_wider and len({row[0] for row in body}) == len(body):
            rows[top].insert(0, "")
    return separator, rows or [[]], top


def _column_types(
    header: list[str], body: Rows, separator: str, names: Names, decimal: str | None
) -> tuple[str | None, list[int]]:
    """The decimal mark, if it shows, and the columns to read as text."""
    numeric = [*names.candidates("reward", header), *names.candidates("propensity", header)]
    numeric += [i for group in names.per_arm(header) for i in group]
    sample = [row[i] for row in body for i in numeric if i < len(row)]
    decimal = decimal or decimal_mark(sample)
    if decimal is None and separator == "," and not any("," in cell for cell in sample):
        decimal = "."
    # Labels stay text. So do numbers until their decimal mark is known, and very long ones.
    textual = [] if decimal else numeric + names.candidates("time", header)
    textual += {i for row in body for i, cell in enumerate(row) if cell.isdigit() and cell[15:]}
    return decimal, names.candidates("arm", header) + textual


def _read_cells(
    name: str,
    text: TextIO,
    separator: str,
    rows: Rows,
    top: int,
    names: Names,
    decimal: str | None,
    n_lines: int,
) -> Table:
    header = rows[top]
    decimal, textual = _column_types(header, rows[top + 1 :], separator, names, decimal)

    def rows_under_header() -> Iterator[list[str]]:
        text.seek(0)
        reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
        list(itertools.islice(reader, top + 1))
        return reader

    rows_under_header()  # pandas reads on from there
    too_long = (
        f"more cells than the header's {len(header)}; quote any text with {separator!r} in it"
    )
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            cells = pd.read_csv(
                text,
                sep=separator,
                names=range(max(map(len, rows)) + 1),  # a spare shows a row too long
                dtype=dict.fromkeys(textual, object),
                decimal=decimal or ".",
                keep_default_na=False,
                na_values=[""],
                skip_blank_lines=False,
                skipinitialspace=True,
            )
    except pd.errors.ParserError as error:
        if line := re.search(r"fields in line (\d+)", str(error)):
            raise ValueError(f"{name}, row {top + 1 + int(line[1])}: {too_long}") from None
        if line := re.search(r"string starting at row (\d+)", str(error)):
            raise ValueError(
                f"{name}, row {top + 2 + int(line[1])}: a quote is not closed"
            ) from None
        raise ValueError(f"{name}: {error}") from None
    table = _table(name, rows, top, cells, names)
    if top + 1 + len(cells) < n_lines:  # a line break within quotes is a note's, or swallows rows
        a_row = rf"\n(?:[^\n{separator}]*[{separator}]){{{max(len(header) - 1, 1)}}}"
        for column in table.cells.select_dtypes(exclude=["number", "bool"]):
            swallows = table.cells[column].astype(str).str.contains(a_row).to_numpy()
            table.refuse(swallows, column, "has a stray quote that takes in later rows; remove it")
    table.decimal = decimal
    overflow = table.cells.iloc[:, len(header) :].notna().any(axis=1).to_numpy()
    if overflow.any():
        raise table.error(too_long, int(overflow.argmax()))
    if header and table.cells[len(header) - 1].isna().any():  # pandas pads a short row in silence
        widths = pd.Series(map(len, rows_under_header()), dtype=int)
        table.widths = widths.reindex(table.cells.index - top - 2).to_numpy()
    return table


def _refuse_other_formats(name: str, lines: list[str], n_titles: int) -> None:
    """Where no header was found, the cause may be that this is no table at all."""
    sample = "".join(lines)
    if "\0" in sample:
        raise UnicodeError("it has zero bytes, as a binary file or unmarked utf-16-le does")
    if JSON_START.match(sample):
        raise ValueError(f"{name}: it holds JSON, which cannot be read here; {CONVERT}")
    if n_titles == 1:
        raise ValueError(
            f"{name}: each row is a single cell, as in {sample.strip().splitlines()[0][:60]!r}. "
            "Spaces do not separate cells, and nothing within quotes does; put a comma, "
            "semicolon, tab or bar between the arm and the reward"
        )


def _split(lines: list[str], separator: str) -> Rows:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return [[cell.strip() and cell_text(cell) for cell in row] for row in reader]


def _from_workbook(path: Path, names: Names, decimal: str | None, sheet: str | None) -> Table:
    with workbooks.opened(path) as book:
        sheets = {each.title: each for each in book.worksheets}
        if sheet is not None and sheet not in sheets:
            raise ValueError(f"{path}: no sheet {sheet!r} among {listed(sheets)}")
        heads = {}
        for title in sheets if sheet is None else [sheet]:
            stored = workbooks.rows(sheets[title], f"{path}, sheet {title!r}")
            first = itertools.islice(stored, HEADER_WITHIN)
            heads[title] = workbooks.as_frame([*first]).map(cell_text).values.tolist()
        logs = [title for title, rows in heads.items() if _header_row(rows, names).fits]
        if len(logs) > 1:
            raise ValueError(
                f"{path}: {listed(logs)} each hold a log; choose with {option('sheet')}"
            )
        title = max(heads, key=lambda each: _header_row(heads[each], names)[:2])
        name, top = f"{path}, sheet {title!r}", _header_row(heads[title], names).position
        rows = list(workbooks.rows(sheets[title], name, heads[title][top] if heads[title] else []))
        hidden = workbooks.hidden_rows(sheets[title])
    blank = {number for number, row in enumerate(rows, start=1) if number > top and not row}
    if number := workbooks.first_uncalculated(path, title, blank):
        fix = "calculate and save the workbook in a spreadsheet, or remove the row"
        raise ValueError(f"{name}, row {number}: its formulas have no stored result; {fix}")
    cells = workbooks.as_frame(rows).iloc[top + 1 :].copy()
    table = _table(name, heads[title], top, cells, names)
    table.decimal = decimal
    if count := table.cells.index.isin(hidden).sum():
        fix = "to leave them out, copy the visible rows to a new sheet"
        table.warnings.append(f"the sheet hides {count:,} of its rows, and they count; {fix}")
    for column in names.candidates("arm", table.header):  # text, as from a CSV of the same sheet
        table.cells[column] = table.cells[column].map(cell_text)
    return table
