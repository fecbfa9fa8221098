"""A log's analysis as text: a table for people, and CSV or JSON for programs."""

import json
import math
import textwrap

import pandas as pd

from paperlib.escaping import for_terminal, to_csv
from paperlib.estimators import MATCHED, name_of
from paperlib.logs.analysis.headline import headline, number_style
from paperlib.logs.analysis.whole import Analysis

WIDTH = 100
ABOUT_MATCHED = (
    "This method is ours, and no part of the paper. It assumes that all arms' rewards have one "
    "shape."
)
TEXTBOOK = (
    "The tables below hold the textbook numbers that --method asks for. They can show a winner "
    "that is not there, so the headline above does not use them."
)


def as_table(result: Analysis) -> str:
    """The headline, then what may spoil it, and then the numbers."""
    support, intervals = result.support, f"with {100 * result.level:g}% intervals"
    sections = [f"{support['n'].sum():,} rounds, {len(support)} arms"]
    sections.append("\n".join(map(_wrapped, headline(result))))
    sections += [_wrapped(f"Warning: {message}.") for message in result.warnings]
    if result.method is not None:
        sections.append(textwrap.fill(TEXTBOOK, WIDTH))
    if result.contrasts is not None:
        looks = "for one look (--planned-rounds allows many)"
        if result.planned_rounds:
            looks = f"for every look up to round {result.planned_rounds:,}"
        is_matched = result.contrasts["method"] == MATCHED
        for ours, table in reversed(list(result.contrasts.groupby(is_matched))):
            title = "Matched difference" if ours else "Difference"
            heading = (
                f"{title} from arm {for_terminal(table['control'].iloc[0])}, {intervals} {looks}"
            )
            about = [ABOUT_MATCHED] if ours else []
            numbers = _aligned(table.drop(columns=["control", "n"]))
            sections.append("\n".join([_wrapped(heading), *about, numbers]))
    if result.estimates is not None:
        sections.append(f"Mean reward, {intervals}\n{_aligned(result.estimates)}")
    if support["min_probability"].notna().any():
        sections.append(_aligned(support.reset_index()))
    return "\n\n".join(sections) + "\n"


def _wrapped(text: str) -> str:
    return textwrap.fill(text, WIDTH, subsequent_indent="  ", break_on_hyphens=False)


def as_csv(result: Analysis) -> str:
    """One table in full precision; the rows of contrasts are those with a control."""
    tables = [table for table in (result.estimates, result.contrasts) if table is not None]
    return to_csv(pd.concat(tables, ignore_index=True)[tables[-1].columns], digits=None)


def as_json(result: Analysis) -> str:
    def records(table: pd.DataFrame | None) -> list[dict]:
        if table is None:
            return []
        return table.astype(object).where(table.notna(), None).to_dict("records")

    content = {
        "rounds": int(result.support["n"].sum()),
        "level": result.level,
        "support": records(result.support.reset_index()),
        "estimates": records(result.estimates),
        "contrasts": records(result.contrasts),
        "warnings": result.warnings,
    }
    content |= {"planned_rounds": result.planned_rounds} if result.planned_rounds else {}
    return json.dumps(content, indent=2, ensure_ascii=False) + "\n"


def _aligned(table: pd.DataFrame) -> str:
    """Text to the left and numbers to the right, with digits enough to show the smallest error."""
    style = number_style(table["stderr"].min() if "stderr" in table else math.nan)
    styles = dict.fromkeys(["estimate", "stderr", "low", "high"], style)
    styles |= {"n": ",", "effective_n": ",.1f"}
    columns = []
    for name, values in table.items():
        if name in ("arm", "method", "note"):
            cells = [for_terminal(name_of(cell) if name == "method" else cell) for cell in values]
            pad = str.ljust
        else:
            cells = ["-" if pd.isna(x) else format(x, styles.get(name, ".3g")) for x in values]
            pad = str.rjust
        width = max(map(len, [name, *cells]))
        columns.append([pad(cell, width) for cell in [name, *cells]])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))
