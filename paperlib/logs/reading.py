"""From a file or a DataFrame to a checked log: first parse it, and then run each check on it."""

import dataclasses
import os
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from paperlib.logs.checks import dependence, repeats, sorting, weights
from paperlib.logs.findings import Finding, Kind
from paperlib.logs.log import Log, warn
from paperlib.logs.parsing import files
from paperlib.logs.parsing.columns import Names
from paperlib.logs.parsing.parse import parse
from paperlib.logs.parsing.table import DOUBTS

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

    `arm`, `reward`, `propensity` and `time` name columns that are not found by themselves; "none"
    goes without probabilities, or keeps the rows' order. `prefix` takes the place of "p_". The
    rest settle what a file leaves open: `date_format` as for strptime, `decimal` as "." or ",",
    a workbook's `sheet`, and a text file's `encoding`. `rows_are_rounds` overrules the refusal of
    what looks like a table of counts, or a row of totals.
    """
    log = load(
        source,
        Names(arm, reward, propensity, time, prefix),
        date_format=date_format,
        decimal=decimal,
        sheet=sheet,
        encoding=encoding,
        rows_are_rounds=rows_are_rounds,
    )
    warn(log.findings)
    return log.frame()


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
    names = names or Names()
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
    if isinstance(source, pd.DataFrame):
        found += [Finding(Kind(doubt), is_doubt=True) for doubt in source.attrs.get(DOUBTS, ())]
    found += [finding for check in CHECKS for finding in check(parsed)]
    return dataclasses.replace(parsed.log, findings=tuple(found))
