"""The whole analysis of one log, as `paperlib analyze` and chapter 09 show it."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import pandas as pd

from paperlib.estimators import MATCHED
from paperlib.logs import Log
from paperlib.logs.analysis import estimates
from paperlib.logs.checks import cautions
from paperlib.logs.findings import doubts

# What the method "all" sets side by side, under the best that the log allows.
SIDE_BY_SIDE = {
    "adr": ["adr", "dr", "mean"],
    "dr": ["dr", "hajek", "ipw", "mean"],
    "mean": ["mean"],
}


class Analysis(NamedTuple):
    """`estimates` and `contrasts` have a row for each arm and method; `support` one an arm.

    `findings` are the default contrasts, or with no control the default estimates, whichever
    method was asked for. `doubts` are the reasons, if any, to give no verdict at all.
    """

    level: float
    planned_rounds: int | None
    method: str | None
    support: pd.DataFrame
    estimates: pd.DataFrame | None
    contrasts: pd.DataFrame | None
    findings: pd.DataFrame
    doubts: list[str]
    warnings: list[str]


def analyze(
    log: Log,
    method: str | None = None,
    control: Hashable = None,
    level: float = 0.95,
    planned_rounds: int | None = None,
) -> Analysis:
    """Contrasts by ADR always come with DR's, which stay valid if all means drift together."""
    if planned_rounds is not None and control is None:
        raise ValueError("planned rounds are for comparisons; give a control")
    log = estimates.as_planned(log, planned_rounds)
    base = None if control is None else estimates.position_of(log, control)
    examined = cautions.examine(log)

    def means_by(methods: Sequence[str | None]) -> pd.DataFrame:
        return _stack({x: estimates.table_of_means(log, examined, x, level) for x in methods})

    def contrasts_by(methods: Sequence[str | None], base: int) -> pd.DataFrame:
        compare = estimates.table_of_contrasts
        table = _stack({x: compare(log, examined, base, x, level, planned_rounds) for x in methods})
        table.insert(1, "control", log.labels[base])
        return table

    best = estimates.best_allowed(log, "adr", "dr")
    methods: Sequence[str | None] = SIDE_BY_SIDE[best] if method == "all" else [method]
    if base is None:
        means, contrasts = means_by(methods), None
        findings = means if method is None else means_by([None])
    else:
        means = None if method == MATCHED else means_by(methods)
        contrasts = contrasts_by(["adr", "dr"] if method == "adr" else methods, base)
        if method == "all" and best == "adr":
            contrasts = pd.concat([contrasts, contrasts_by([MATCHED], base)], ignore_index=True)
        findings = contrasts if method is None else contrasts_by([None], base)
    support = pd.DataFrame(examined.arms, index=pd.Index(log.labels, name="arm"))
    support = support[["n", "effective_n", "min_probability"]]
    tables = support, means, contrasts, findings
    warnings = cautions.warnings_for(log, examined)
    return Analysis(level, planned_rounds, method, *tables, doubts(examined.findings), warnings)


def _stack(tables: dict[str | None, pd.DataFrame]) -> pd.DataFrame:
    """One long table, in which an arm's rows stand together. A default names its own method."""
    parts = [table.assign(method=name) if name else table for name, table in tables.items()]
    long = pd.concat(part.reset_index() for part in parts).sort_index(kind="stable")
    long.insert(1, "method", long.pop("method"))
    return long.reset_index(drop=True)
