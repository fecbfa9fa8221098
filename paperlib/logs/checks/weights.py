"""Columns that were left out but may hold probabilities. We point them out, and never use them."""

import re
from collections.abc import Iterator

import numpy as np

from paperlib.checks import Floats, Ints
from paperlib.logs.findings import Finding, Kind
from paperlib.logs.log import Parsed
from paperlib.logs.parsing.columns import NONE, option
from paperlib.logs.parsing.forms import FORMS, TOLERANCE, stand_for
from paperlib.logs.parsing.labels import likeness
from paperlib.logs.parsing.numerals import to_numbers
from paperlib.logs.parsing.table import Table, cell_text, listed

PROBABILITY_WORD = re.compile(
    r"(prob(a|s|abilit(y|ies))?|propensit(y|ies)|pscore|likelihood|chance|odds|pi|logp(rob)?)"
    r"|\w+prob(ability)?|(propensity|probability)\w+"
)
WEIGHT_WORD = re.compile(
    r"\w*weight(s|ing)?|wt|wgt|ip(t?w|s)|(down|sub)?sampling|(down|sub)sampled?"
)
RATE_WORDS = {"rate", "ratio", "fraction", "frac", "share", "pct", "percent", "factor"}
DRAW_WORDS = {"sample", "traffic", "allocation", "alloc", "assignment", "split", "keep"}
BODY_WORDS = {"kg", "g", "lb", "lbs", "grams", "body", "birth", "bodyweight", "birthweight"}


def left_out(parsed: Parsed) -> Iterator[Finding]:
    """The unused columns that may hold probabilities, weights or sampling rates."""
    table, names, pulled = parsed.table, parsed.names, parsed.pulled
    if names.propensity == NONE:
        return
    reported = {column for group in names.per_arm(table.header) for column in group}
    arm_names, found = {likeness(label) for label in parsed.log.labels}, []
    for column in parsed.spare:
        title, cells = table.header[column], table.cells[column]
        if column in reported or not re.search(r"\d", "".join(map(cell_text, cells.head(50)))):
            continue
        if pulled is not None:
            is_suspect = _is_named_so(title) and not _adds_nothing(table, column, pulled)
        else:
            is_named = _is_named_so(title) or likeness(title) in arm_names
            is_suspect = is_named or _evens_out_the_arms(table, column, parsed.arms)
        if is_suspect:
            found.append(column)
    if not found:
        return
    if pulled is None:
        fix = (
            f"give {option('propensity')} the column of the pulled arm's probability (1/w for a "
            f"weight w) or {NONE!r} to go without, or call each arm's column p_<arm>"
        )
    else:
        fix = "the estimates are biased if rows were kept or drawn at the rates that it gives"
    titles = listed(table.header[column] for column in found)
    message = f"left out {titles}, which may hold probabilities, weights or sampling rates; {fix}"
    varies = any(table.cells[column].nunique() > 1 for column in found)
    yield Finding(Kind.LEFT_OUT, message, varies and pulled is None, tuple(found))
    if any(_follows_the_reward(table, column, parsed.rewards) for column in found):
        yield Finding(Kind.THINNED, "", True, tuple(found))


def _is_named_so(title: str) -> bool:
    words = set(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title).lower()))
    if words & RATE_WORDS and words & DRAW_WORDS or "samplerate" in words:
        return True
    is_weight = any(map(WEIGHT_WORD.fullmatch, words)) and not words & BODY_WORDS
    return is_weight or any(map(PROBABILITY_WORD.fullmatch, words))


def _follows_the_reward(table: Table, column: int, rewards: Floats) -> bool:
    """One value where a round paid and another where it did not, as when zeros are thinned."""
    cells = table.cells[column]
    return cells.nunique() == 2 and cells.groupby(rewards != 0).nunique().max() == 1


def _adds_nothing(table: Table, column: int, pulled: Floats) -> bool:
    """Whether a column is the same in every row, or only restates the probabilities in use."""
    if table.cells[column].nunique(dropna=False) == 1:
        return True
    values = _numbers(table, column)
    with np.errstate(all="ignore"):
        readings = [values, *(to_pi(values) for to_pi, _ in FORMS)]
    return any((abs(pi - pulled) < 0.006).all() for pi in readings)


def _evens_out_the_arms(table: Table, column: int, arms: Ints) -> bool:
    """Whether a column, as π or as 1/π, makes arms of very unequal size each stand for the log."""
    pulls = np.bincount(arms)
    if table.cells[column].dtype.kind != "f" or pulls.max() < 2 * pulls.min():
        return False
    values = _numbers(table, column)
    with np.errstate(all="ignore"):
        return any((abs(stand_for(pi, arms) - 1) < TOLERANCE).all() for pi in (values, 1 / values))


def _numbers(table: Table, column: int) -> Floats:
    """A column that is not used must not stop the reading."""
    try:
        return to_numbers(table, column)
    except ValueError:
        return np.full(len(table.cells), np.nan)
