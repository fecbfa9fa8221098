"""Every interval takes the rounds as independent. Do rows share a user, or carry on a total?"""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import fdtrc, ndtr

from paperlib.checks import Floats, Ints
from paperlib.logs.checks import repeats, sorting
from paperlib.logs.findings import Finding, Kind
from paperlib.logs.log import Parsed
from paperlib.logs.parsing.columns import USER, bare
from paperlib.logs.parsing.table import cell_text

EXPERIMENT = re.compile(r"(experiment|exp|study|campaign|(ab)?test|run)(id|key|name)?")
ALARM_P = 1e-4  # the p-value under which a check speaks
# Of the cases in which a reward is nearer to the next than to the one after. It is 0.5 for
# independent rewards, 0.65 for a random walk and 1 for a running total.
NEARER_SHARE = 0.6
FEW_VALUES = 12


def experiments(parsed: Parsed) -> Iterator[Finding]:
    """A column that splits the rows into experiments."""
    for column in parsed.spare:
        title = parsed.table.header[column]
        count = parsed.table.cells[column].nunique() if EXPERIMENT.fullmatch(bare(title)) else 0
        if 1 < count <= len(parsed.arms) / 10:
            problem = f"has {count} values; if they are experiments, analyse each by itself"
            yield Finding(Kind.READING, f"column {title!r} {problem}")


def users(parsed: Parsed) -> Iterator[Finding]:
    """A column that ties several rows to one user, by its name or by what its rows share."""
    for column in parsed.spare:
        title = parsed.table.header[column]
        is_named = USER.fullmatch(bare(title))
        if EXPERIMENT.fullmatch(bare(title)) or (
            parsed.table.has_fractions(column) and not is_named
        ):
            continue
        codes = parsed.table.ids(column)
        known, count = codes >= 0, codes.max() + 1
        codes, arms, repeated = codes[known], parsed.arms[known], known.sum() - count
        if count <= 10 or repeated <= 0.01 * len(known):
            continue
        keeps_arm = len(np.unique(codes * (arms.max() + 1) + arms)) == count
        switches = repeated * (1 - ((np.bincount(arms) / len(arms)) ** 2).sum())  # by chance
        is_within_arms = keeps_arm and switches > 10 and count > 5 * (arms.max() + 1)
        usual = parsed.table.cells[column][known].iloc[
            np.argmax(codes == np.bincount(codes).argmax())
        ]
        usual = cell_text(usual).removesuffix(".0")[:60]
        found = f"{repeated:,} rows repeat a value of column {title!r}, most often {usual!r}"
        if is_named:
            harm = "rounds that share a user are not independent and make the intervals too narrow"
            is_user = keeps_arm or bare(title) != "device"  # which may be a model of phone
            yield Finding(Kind.USERS, f"{found}; {harm}, so keep a row a user", is_user, (column,))
        elif is_within_arms and _are_alike(codes, arms, parsed.rewards[known]):
            message = (
                f"{found}, and such rows have one arm and like rewards. If a value is a user or a "
                "shop, the intervals are too narrow, so keep a row for each. If it is a version "
                "of the arm that is drawn afresh in each round, leave the column out"
            )
            yield Finding(Kind.USERS, message, True, (column,))


def _are_alike(groups: Ints, arms: Ints, rewards: Floats) -> bool:
    """Whether groups within an arm differ by more than chance, by an F-test on ranks."""
    ranks = pd.Series(rewards).rank()  # a long tail would mislead the test
    group_means, arm_means = (ranks.groupby(each).transform("mean") for each in (groups, arms))
    n_groups = groups.max() + 1
    between, within = n_groups - len(np.unique(arms)), len(ranks) - n_groups
    with np.errstate(all="ignore"):
        ratio = ((group_means - arm_means) ** 2).sum() / ((ranks - group_means) ** 2).sum()
        return bool(fdtrc(between, within, ratio * within / between) < ALARM_P)


def running_rewards(parsed: Parsed) -> Iterator[Finding]:
    """An arm's reward that is nearer to its next than to the one after, far too often.

    Three pulls in a row see almost the same mean, so even a strong drift does not do that.
    """
    log = parsed.log
    by_arm = np.concatenate(log.pulls)
    arms, rewards = log.arms[by_arm], log.rewards[by_arm]
    starts = np.flatnonzero(arms[2:] == arms[:-2])
    first, second, third = rewards[starts], rewards[starts + 1], rewards[starts + 2]
    step = abs(second - first)
    lead, least = abs(third - first) - step, 0.1 * step.sum() / max(len(step), 1)
    nearer, further = lead > least, lead < -least  # a slow trend in like rewards is a tie
    count = max(nearer.sum() + further.sum(), 1)
    share = nearer.sum() / count
    if share < NEARER_SHARE or ndtr((1 - 2 * share) * np.sqrt(count)) > ALARM_P:
        return
    # Copied rows look the same, and so does a table of counts that was written out row by row.
    is_counts = len(np.unique(rewards)) <= FEW_VALUES and any(sorting.sorted_rows(parsed))
    if not (is_counts or any(found.is_doubt for found in repeats.copies(parsed))):
        message = (
            "each arm's rewards seem to follow from its last, as in a running total, a running "
            "average or a sorted column; give what each round paid by itself, in the order of play"
        )
        yield Finding(Kind.RUNNING, message, is_doubt=True)
