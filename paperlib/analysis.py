"""The whole analysis of one log, as `paperlib analyze` and the last notebook show it."""

from collections.abc import Hashable
from dataclasses import dataclass

import pandas as pd

from paperlib import diagnostics
from paperlib.inference import contrasts_of, estimates_of, position_of
from paperlib.logs import Log


@dataclass(frozen=True)
class Analysis:
    """`estimates` and `contrasts` have a row for each arm and method; `support` one an arm."""

    level: float
    support: pd.DataFrame
    estimates: pd.DataFrame
    contrasts: pd.DataFrame | None
    warnings: list[str]


def methods_for(log: Log) -> list[str]:
    """The methods worth showing for this log, the one to prefer first."""
    if not diagnostics.refusal(log, "adr"):
        return ["adr", "dr", "mean"]
    return ["mean"] if diagnostics.refusal(log, "dr") else ["dr", "hajek", "ipw", "mean"]


def analyse(
    log: Log, method: str | None = None, control: Hashable = None, level: float = 0.95
) -> Analysis:
    """Contrasts by ADR always come with DR's, which stay valid if all means drift together."""
    methods = [method] if method else methods_for(log)
    estimates = _stack({each: estimates_of(log, each, level) for each in methods})
    contrasts = None
    if control is not None:
        methods = ["adr", "dr"] if method == "adr" else methods
        contrasts = _stack({each: contrasts_of(log, control, each, level) for each in methods})
        contrasts.insert(1, "control", log.labels[position_of(log, control)])
    return Analysis(
        level, diagnostics.support(log), estimates, contrasts, diagnostics.warnings_for(log)
    )


def _stack(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """One long table, in which an arm's rows stand together."""
    parts = [table.reset_index().assign(method=method) for method, table in tables.items()]
    long = pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)
    long.insert(1, "method", long.pop("method"))
    return long
