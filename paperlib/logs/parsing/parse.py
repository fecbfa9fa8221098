"""From a table of cells to a log. What cannot be read is refused here, and nothing is judged."""

import numpy as np

from paperlib.checks import LARGEST_REWARD, Floats
from paperlib.logs.log import Known, Log, Parsed
from paperlib.logs.parsing import order, rounds
from paperlib.logs.parsing.columns import Names, find
from paperlib.logs.parsing.labels import natural_order, read_labels, warn_of_lookalikes
from paperlib.logs.parsing.numerals import decimal_mark, refuse_stray_percentages, to_numbers
from paperlib.logs.parsing.probabilities import read_per_arm, read_pulled
from paperlib.logs.parsing.rewards import refuse_unreadable
from paperlib.logs.parsing.table import Table, listed


class NoRows(ValueError):
    """A header with nothing under it, which is a log on its first day."""


def parse(table: Table, names: Names, date_format: str | None, rows_are_rounds: bool) -> Parsed:
    [arm], [reward] = find(table, names, "arm"), find(table, names, "reward")
    propensity = find(table, names, "propensity")
    if table.cells.empty:
        raise NoRows(f"{table.name}: there are no rows under the header")
    time = order.time_columns(table, names, date_format, [arm, reward])
    taken = [arm, reward, *propensity, *time]
    if len(set(taken)) < len(taken):
        raise table.error("it is named for two roles", None, max(taken, key=taken.count))
    numeric = [reward, *propensity, *(i for group in names.per_arm(table.header) for i in group)]
    table.decimal = table.decimal or decimal_mark(table.cells[numeric].head(100).to_numpy().flat)

    labels, arms = read_labels(table, arm)
    rewards = to_numbers(table, reward)
    rounds.refuse_headers(table, arm, reward, arms, rewards)
    if not rows_are_rounds:
        rounds.refuse_totals(table, arm, arms, rewards)
    if not np.isfinite(rewards).all():
        refuse_unreadable(table, reward, rewards, order.playing_order(table, time, date_format)[0])
    refuse_stray_percentages(table, reward, rewards)
    table.refuse(abs(rewards) >= LARGEST_REWARD, reward, "is too large; rescale the rewards")
    per_arm = read_per_arm(table, names, taken, labels, arms) if names.propensity is None else None
    rows, moment = order.playing_order(table, time, date_format)
    pulled: Floats | None = None
    if per_arm:
        labels, arms = per_arm.labels, per_arm.arms
        pulled = per_arm.probabilities[np.arange(len(arms)), arms]
        for column in set(propensity) - set(per_arm.columns):
            _compare(table, column, pulled)
    else:
        warn_of_lookalikes(table, labels)
    spare = sorted(set(range(len(table.header))) - {*taken, *(per_arm.columns if per_arm else ())})
    rounds.refuse_short_rows(table, taken, arms, per_arm.columns if per_arm else [])
    if not rows_are_rounds:
        rounds.refuse_counts(table, spare, moment[rows.argsort()], arms, rewards)
    if propensity and not per_arm:
        pulled = read_pulled(table, propensity[0], arms)

    ranking = natural_order(labels)
    known: Known = "all" if per_arm else "pulled" if propensity else "none"
    if per_arm:
        probabilities = per_arm.probabilities.T[np.array(ranking)[:, None], rows].T
    else:
        each_row = np.nan if pulled is None else pulled[rows, None]
        probabilities = np.broadcast_to(each_row, (len(rows), len(labels)))
    labels, arms = [labels[k] for k in ranking], np.argsort(ranking)[arms]
    used = {
        "arm": [arm],
        "reward": [reward],
        "probabilities": per_arm.columns if per_arm else propensity,
        "order": time,
    }
    log = Log(labels, arms[rows], rewards[rows], probabilities, known, _describe(table, used))
    return Parsed(log, table, names, time, spare, moment, rows, arms, rewards, pulled)


def _describe(table: Table, used: dict[str, list[int]]) -> str:
    parts = [
        f"{role} from {listed((table.header[column] for column in columns), 3)}"
        for role, columns in used.items()
        if columns
    ]
    parts += [] if used["order"] else ["order as given"]
    parts += [f"text as {table.code_page}, which is a guess"] if table.code_page else []
    return "; ".join(parts)


def _compare(table: Table, column: int, pulled: Floats) -> None:
    """A log with both kinds of probability can be checked against itself."""
    differs = abs(to_numbers(table, column) - pulled) > 0.006
    if differs.any():
        title, row = table.header[column], table.cells.index[differs.argmax()]
        table.warnings.append(
            f"column {title!r} disagrees with the arms' own probability columns, first in row "
            f"{row}; the arms' columns were used"
        )
