"""The logged probabilities: a column for each arm, or one for whichever arm was pulled."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from paperlib.checks import Floats, Ints
from paperlib.logs.parsing.columns import NONE, Names, option
from paperlib.logs.parsing.forms import other_form
from paperlib.logs.parsing.labels import MAX_ARMS, look_up
from paperlib.logs.parsing.numerals import (
    MISSING,
    cells_where,
    finite_numbers,
    refuse_gaps,
    refuse_stray_percentages,
    to_numbers,
)
from paperlib.logs.parsing.table import Table, cell_text, listed
from paperlib.logs.parsing.workbooks import PERCENT

SMALLEST = 1e-30  # no arm is ever drawn at such odds, and dividing by less could overflow
MOST_DECOYS = 30
WRITE_IT = "write the arm's probability, which is 0 where it could not be pulled"
ZERO_WHEN_PULLED = (
    "cannot be the probability of the arm that was pulled; log it, with digits enough to be above 0"
)


class PerArm(NamedTuple):
    """One label and one column an arm, pulled or not; `arms` are positions among them."""

    labels: list[Hashable]
    arms: Ints
    columns: list[int]
    probabilities: Floats


def read_pulled(table: Table, column: int, arms: Ints) -> Floats:
    """The probability of the arm pulled in each row."""
    values = finite_numbers(table, column, "give the probability with which this arm was drawn")
    says_percent = PERCENT.search(table.header[column])
    if says_percent:
        refuse_stray_percentages(table, column, values)
    has_signs = table.cells[column].head(1).astype(str).str.contains("%").any()
    if says_percent and not has_signs:
        if values.max() <= 1:
            problem = (
                "the header says percent, but no value is above 1; write 0.5% or drop the word"
            )
            raise table.error(problem, None, column)
        values = values / 100
    if (outside := (values < 0) | (values > 1 + 1e-9)).any():
        table.refuse(outside, column, f"is not between 0 and 1; {other_form(values, arms)}")
    table.refuse(values < SMALLEST, column, ZERO_WHEN_PULLED)
    return values


def read_per_arm(
    table: Table, names: Names, taken: list[int], labels: list[Hashable], arms: Ints
) -> PerArm | None:
    """Every arm's probability in every row, or None if no column is named after an arm."""
    groups = [
        {
            column: text
            for column, text in group.items()
            if column not in taken or look_up(text, labels)
        }
        for group in names.per_arm(table.header)
    ]
    if max(map(len, groups), default=0) > MAX_ARMS:
        raise table.error(
            f"it has probability columns for more than the limit of {MAX_ARMS:,} arms"
        )
    matches = [[look_up(label, list(group.values())) for label in labels] for group in groups]
    counts = [sum(map(bool, match)) for match in matches]
    if not any(counts):
        _explain_unmatched(table, names, groups, labels)
        return None
    group, match = groups[np.argmax(counts)], matches[np.argmax(counts)]
    own = _own_columns(table, list(group), match, labels, arms, taken[0])

    label_of: dict[int, Hashable] = {}
    for arm in np.argsort(-np.bincount(arms), kind="stable"):  # the commonest spelling stays
        kept = label_of.setdefault(own[arm], labels[arm])
        if kept != labels[arm]:
            both, title = listed([kept, labels[arm]]), table.header[own[arm]]
            table.warnings.append(f"{both} count as one arm, since both match column {title!r}")
    values = {
        column: refuse_gaps(table, column, _blank_as_zero(table, column), WRITE_IT)
        for column in label_of
    }
    values |= _never_pulled(table, [c for c in group if c not in label_of], sum(values.values()))
    whole_labels = all(isinstance(label, int) for label in labels)
    for column in values.keys() - label_of.keys():
        text = group[column].removesuffix("(%)").strip()
        label_of[column] = int(text) if whole_labels and text.isdecimal() else text

    columns = sorted(values)
    arms = np.array([columns.index(column) for column in own])[arms]
    probabilities = np.array([values[column] for column in columns]).T
    if _in_percent(probabilities.sum(axis=1)):
        probabilities /= 100
    for arm, column in enumerate(columns):
        pi = probabilities[:, arm]
        table.refuse((pi < 0) | (pi > 1 + 1e-9), column, "is not a probability, from 0 to 1")
        table.refuse((pi < SMALLEST) & (arms == arm), column, ZERO_WHEN_PULLED)
    _check_sums(table, columns, probabilities)
    return PerArm([label_of[column] for column in columns], arms, columns, probabilities)


def _blank_as_zero(table: Table, column: int) -> Floats:
    """An arm's column is blank before it joins. Each row's sum will show whether 0 is right."""
    values = to_numbers(table, column)
    if np.isnan(values).any() and not np.isnan(values).all():
        return np.where(cells_where(table, column, lambda text: text.lower() in MISSING), 0, values)
    return values


def _own_columns(
    table: Table,
    columns: list[int],
    match: list[list[int]],
    labels: list[Hashable],
    arms: Ints,
    arm_column: int,
) -> list[int]:
    """The one column of each label."""
    for arm, found in enumerate(match):
        if len(found) > 1:
            titles = listed(table.header[columns[i]] for i in found)
            raise table.error(f"each of {titles} fits arm {labels[arm]!r}; rename or remove one")
        if not found:
            titles = listed(table.header[column] for column in columns)
            problem = f"has no probability column among {titles}; "
            if sum(map(bool, match)) + 1 == len(columns) and str(labels[arm]).isdecimal():
                problem += "the numbers seem off by one, so count both from 0 or both from 1"
            else:
                problem += "add one, or mend the spelling"
            table.refuse(arms == arm, arm_column, problem)
    return [columns[found[0]] for found in match]


def _in_percent(sums: Floats) -> bool:
    return bool(abs(np.median(sums) - 100) < 10)


def _distance_from_one(sums: Floats) -> float:
    misses = abs(sums / (100 if _in_percent(sums) else 1) - 1)
    return float(misses.mean()) if np.isfinite(misses).all() else np.inf


def _never_pulled(table: Table, spare: list[int], total: Floats | int) -> dict[int, Floats]:
    """Of the columns that match no label, those that bring the sums to 1. p_value does not."""
    values = {column: _blank_as_zero(table, column) for column in spare}
    kept = [column for column in spare if np.isfinite(values[column]).all()]

    sums = np.asarray(total + sum(values[column] for column in kept))
    for _ in range(min(len(kept), MOST_DECOYS)):
        decoy = min(kept, key=lambda column: _distance_from_one(sums - values[column]))
        if _distance_from_one(sums - values[decoy]) >= _distance_from_one(sums):
            break
        sums = sums - values[decoy]
        kept.remove(decoy)
    _warn_unused(table, [column for column in spare if column not in kept])
    return {column: values[column] for column in kept}


def _explain_unmatched(
    table: Table, names: Names, groups: list[dict[int, str]], labels: list[Hashable]
) -> None:
    """Columns that sum to 1 were meant as probabilities, even though no label matches them."""
    for group in filter(None, groups):
        sums = np.sum([to_numbers(table, column) for column in group], axis=0)
        if len(group) > 1 and _distance_from_one(sums) < 0.05:
            titles = listed(table.header[column] for column in group)
            problem = f"the columns {titles} match none of the arms {listed(labels)}"
            raise table.error(
                f"{problem}; rename them, or choose another column with {option('arm')}"
            )
    if names.prefix is not None:
        raise table.error(f"no column is named {names.prefix!r} and then an arm's label")
    _warn_unused(table, [column for group in groups for column in group])


def _warn_unused(table: Table, columns: list[int]) -> None:
    if columns:
        titles = listed(table.header[column] for column in columns)
        table.warnings.append(f"left out {titles}: not the probability of any arm")


def _check_sums(table: Table, columns: list[int], probabilities: Floats) -> None:
    """Allow each value half a unit in its third digit, or its second if none has more."""
    sums = probabilities.sum(axis=1)
    wrong = abs(sums - 1) > 0.0005 * len(columns) + 1e-9
    if wrong.any() and np.allclose(probabilities, probabilities.round(2), rtol=0, atol=1e-9):
        table.warnings.append(
            "the probabilities seem rounded to two digits, which biases weighting"
        )
        wrong = abs(sums - 1) > min(0.005 * len(columns), 0.05) + 1e-9
    if wrong.any():
        row, titles = int(wrong.argmax()), listed(table.header[column] for column in columns)
        for column in columns:
            if cell_text(table.cells[column].iloc[row]).lower() in MISSING:
                problem = f"it is blank, and the others sum to {sums[row]:.6g}, not 1; {WRITE_IT}"
                raise table.error(problem, row, column)
        fix = f"log every arm's, or give {option('propensity')} the pulled arm's column or {NONE!r}"
        raise table.error(
            f"the probabilities in {titles} sum to {sums[row]:.6g}, not 1; {fix}", row
        )
