"""Tables that set several results side by side."""

from collections.abc import Mapping

import pandas as pd

from paperlib.simulation import Result


def compare(results: Mapping[str, Result]) -> pd.DataFrame:
    """A row a policy; each metric of `Result.summary` with its `_low` and `_high`."""
    suffixes = {"estimate": "", "low": "_low", "high": "_high"}
    rows = {
        label: {
            metric + suffixes[part]: value
            for (metric, part), value in result.summary().stack().items()
        }
        for label, result in results.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("policy")


def curves(results: Mapping[str, Result]) -> pd.DataFrame:
    """All the results' curves in one long table, with `policy` and `round` columns."""
    tables = {label: result.curves for label, result in results.items()}
    return pd.concat(tables, names=["policy"]).reset_index()
