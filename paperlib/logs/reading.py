"""From a file or a DataFrame to a checked log: first parse it, and then run each check on it."""

import dataclasses
import os
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from paperlib.logs.checks import dependence, repeats, sorting, weights
from paperlib.logs.findings import Finding, Kind
from paperlib.logs.log import Log, Parsed, warn
from paperlib.logs.parsing import files
from paperlib.logs.parsing.columns import Names
from paperlib.logs.parsing.parse import parse

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame

# Each takes what was parsed, changes nothing, and yields its findings.
CHECKS = [
    weights.left_out,
    dependence.experiments,
    dependence.users,
    sorting.sorted_rows,
    dependence.running_rewards,
    repeats.copies,
]


def read_log(
    source: Source,
    *,
    arm: str | None = None,
    reward: str | None = None,
    propensity: str | None = None,
    prefix: str | None = None,
    time: str | None = None,
    date_format: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    rows_are_rounds: bool = False,
) -> pd.DataFrame:
    """Read and check a log from a CSV, TSV or xlsx file, or a DataFrame.

    The result is in order of play, indexed by `round` from 1, with the columns `arm`, `reward`
    and, as far as they were logged, `p_<arm>` for every arm or `propensity` for the one pulled.
    It also keeps any column that raised a doubt, so that the doubt lasts until the log is mended.

    `arm`, `reward`, `propensity` and `time` name columns that are not found by themselves; "none"
    goes without probabilities, or keeps the rows' order. `prefix` takes the place of "p_". The
    rest settle what a file leaves open: `date_format` as for strptime, `decimal` as "." or ",",
    a workbook's `sheet`, and a text file's `encoding`. `rows_are_rounds` overrules the refusal of
    what looks like a table of counts, or a row of totals.
    """
    names = Names(arm, reward, propensity, time, prefix)
    parsed = _checked(source, names, date_format, decimal, sheet, encoding, rows_are_rounds)
    warn(parsed.log.findings)
    return _with_evidence(parsed, times_read_again=not (time or date_format or decimal))


def _with_evidence(parsed: Parsed, times_read_again: bool) -> pd.DataFrame:
    """The standard form, with what the checks need to raise the same doubts again."""
    frame, table = parsed.log.frame(), parsed.table
    doubts = [finding for finding in parsed.log.findings if finding.is_doubt]
    columns = {column for doubt in doubts for column in doubt.columns}
    if any(doubt.kind is Kind.REPEATS for doubt in doubts):
        frame.index.name = None  # numbered as rounds, the copies would pass for rounds of their own
        columns |= {*parsed.time}
        if parsed.time and not times_read_again:
            frame["time"], columns = parsed.moment + 1, columns - {*parsed.time}
    for column in sorted(columns):
        title = table.header[column]
        frame[f"other_{title}" if title in frame else title] = table.cells[column].array[
            parsed.rows
        ]
    return frame


def load(
    source: Source | Log,
    names: Names | None = None,
    *,
    date_format: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    rows_are_rounds: bool = False,
) -> Log:
    """As `read_log`, but return arrays, with the warnings kept beside them and not raised."""
    if isinstance(source, Log):
        return source
    options = date_format, decimal, sheet, encoding, rows_are_rounds
    return _checked(source, names or Names(), *options).log


def _checked(
    source: Source,
    names: Names,
    date_format: str | None,
    decimal: str | None,
    sheet: str | None,
    encoding: str | None,
    rows_are_rounds: bool,
) -> Parsed:
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal is {decimal!r}; give '.' or ','")
    if isinstance(source, pd.DataFrame):
        table = files.from_frame(source, decimal)
        # What read_log or a simulation returned has been settled to be a row a round.
        is_standard = isinstance(source.index, pd.RangeIndex) and source.index.name == "round"
        rows_are_rounds = rows_are_rounds or is_standard
    elif isinstance(source, str | os.PathLike):
        table = files.from_file(Path(source).expanduser(), names, decimal, sheet, encoding)
    else:
        kind = f"{type(source).__module__.partition('.')[0]}.{type(source).__name__}"
        how = ", as its .to_pandas() returns" if hasattr(source, "to_pandas") else ""
        raise TypeError(
            f"the log is a {kind.removeprefix('builtins.')}; give a file's path or a pandas "
            f"DataFrame{how}"
        )
    parsed = parse(table, names, date_format, rows_are_rounds)
    found = [Finding(Kind.READING, message) for message in table.warnings]
    if isinstance(source, pd.DataFrame):  # a migration: 0.3 and 0.4 stored doubts, and no evidence
        found += [Finding(Kind(x), is_doubt=True) for x in source.attrs.get("paperlib_doubts", ())]
    found += [finding for check in CHECKS for finding in check(parsed)]
    return parsed._replace(log=dataclasses.replace(parsed.log, findings=tuple(found)))
