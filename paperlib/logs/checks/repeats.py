"""Was a round written down more than once? A join, a retry or two overlapping exports can do it.

Like rows prove nothing: a day of clicks has only a few kinds of row. So each test asks for more
likeness than chance gives.
"""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import bdtr

from paperlib.checks import Floats, Ints
from paperlib.logs.findings import Finding, Kind
from paperlib.logs.log import Parsed
from paperlib.logs.parsing.columns import COUNTERS, bare
from paperlib.logs.parsing.table import listed

UNLIKELY = 1e-4
FEWEST_KINDS = 20  # of row; the chance that all their counts are even is then one in a million
MOST_ROWS_A_KEY = 4  # on average, for a column to count as telling rounds apart
MOST_COPIES = 10
FINE_DECIMALS = 4
HASH_FACTOR = np.uint64(1_000_003)
HARMLESS_SHARE = 0.01  # of the rows; so few copies move a standard error by about 1%


def copies(parsed: Parsed) -> Iterator[Finding]:
    what, count, columns = _copies_by_key(parsed)
    harmless = HARMLESS_SHARE * len(parsed.arms)
    if count <= harmless:
        rows = _in_repeated_stretches(parsed.arms, parsed.rewards)  # sorting would break them up
        if len(rows) > count:
            first, count = parsed.table.cells.index[rows[0]], len(rows)
            what = f"arm and reward in the same order, from about row {first}"
    if count:
        message = (
            f"{count:,} of the {len(parsed.arms):,} rows seem to repeat another, with the same "
            f"{what}; they were kept, but make the intervals too narrow, so keep one row a round"
        )
        yield Finding(Kind.REPEATS, message, count > harmless, columns)


def _in_repeated_stretches(arms: Ints, rewards: Floats) -> Ints:
    """The rows of each stretch that came before in the same order, and is too long for chance.

    Arms may be dealt in turn and rewards may be rare, so a stretch's length is counted in
    changes: rows whose reward differs from their arm's last. If rewards are independent, two
    stretches agree from one change to the next with a chance of about 1/3 at most, a fair coin's.
    """
    is_change = rewards != pd.Series(rewards).groupby(arms).shift().to_numpy()
    changes = np.flatnonzero(is_change)
    length = math.ceil(math.log(len(changes) ** 2 / UNLIKELY, 3))
    n_stretches = len(changes) - length + 1
    if n_stretches < 2:
        return changes[:0]
    since_change = np.arange(len(arms)) - changes[is_change.cumsum() - 1]
    rows = pd.DataFrame({"arm": arms, "reward": rewards, "place": since_change})
    steps = np.add.reduceat(pd.util.hash_pandas_object(rows, index=False).to_numpy(), changes)
    hashes = np.zeros(n_stretches, np.uint64)
    for step in range(length):
        hashes = hashes * HASH_FACTOR + steps[step : step + n_stretches]
    came_before = pd.Series(hashes).duplicated().to_numpy()
    is_covered = np.convolve(came_before, np.ones(length)) > 0
    return np.flatnonzero(np.repeat(is_covered, np.diff(changes, append=len(arms))))


def _copies_by_key(parsed: Parsed) -> tuple[str, int, tuple[int, ...]]:
    """What the most copies have in common, how many they are, and the columns that show it."""
    table, moment, arms, rewards = parsed.table, parsed.moment, parsed.log.arms, parsed.log.rewards
    ids = {}  # the columns that may be ids with repeats, their values numbered and −1 if blank
    for column in (each for each in parsed.spare if not table.has_fractions(each)):
        codes = table.ids(column)
        n_values, filled = codes.max() + 1, (codes >= 0).sum()
        if n_values < filled and _could_be_a_key(n_values, filled):
            ids[column] = codes[parsed.rows]
    has_ties = moment[-1] < len(moment) - 1
    if not (has_ties or ids):
        return "", 0, ()
    reward_ranks = pd.factorize(rewards, sort=True)[0]
    outcomes = reward_ranks * (arms.max() + 1) + arms
    titles = [table.header[column] for column in parsed.time]
    is_counter = any(bare(title) in COUNTERS for title in titles)

    count = _copies(moment, outcomes, outcomes, is_counter)
    found = [(f"arm, reward and {listed(titles)}", count, tuple(parsed.time))]
    for column, codes in ids.items():
        # Such a column may decide the reward, so only the arms say what chance would give.
        known, what = codes >= 0, f"arm, reward and {table.header[column]!r}"
        found.append((what, _copies(codes[known], outcomes[known], arms[known]), (column,)))
    if has_ties:
        count = _in_multiples(pd.factorize(moment * (outcomes.max() + 1) + outcomes)[0])
        if not count and (rewards != rewards.round(FINE_DECIMALS)).mean() > 0.5:
            count = _copies(reward_ranks, arms, arms)  # such rewards serve as an id
        found.append(("arm and reward", count, tuple(parsed.time)))
    return max(found, key=lambda item: item[1])


def _could_be_a_key(n_values: int, n_rows: int) -> bool:
    return n_values >= max(FEWEST_KINDS, n_rows / MOST_ROWS_A_KEY)


def _copies(keys: Ints, outcomes: Ints, by_chance: Ints, is_counter: bool = False) -> int:
    """How many rows repeat a key with its outcome, if that is far more than chance would give.

    Chance is how often `by_chance` agrees between one key and the next.
    """
    n_keys = keys.max(initial=0) + 1
    if n_keys == len(keys) or not _could_be_a_key(n_keys, len(keys)):
        return 0
    first = np.unique(keys, return_index=True)[1]
    # A value that many rows share, such as a placeholder, is no key.
    counts = np.bincount(keys)
    is_key = (counts <= MOST_COPIES) | is_counter
    ties = int((counts[is_key] - 1).sum())
    differing = int(((outcomes != outcomes[first][keys]) & is_key[keys]).sum())
    chance = (np.diff(by_chance[first]) != 0).mean()
    is_unlikely = differing < chance * ties / 4 and bdtr(differing, ties, chance) < UNLIKELY
    return ties - differing if is_unlikely or (is_counter and not differing) else 0


def _in_multiples(rows: Ints) -> int:
    """The copies, if each kind of row, or each run of like rows, comes in multiples of a number."""
    runs = np.diff(np.flatnonzero(np.r_[True, np.diff(rows) != 0, True]))
    for counts in (np.bincount(rows), runs):
        times = int(np.gcd.reduce(counts))
        if times > 1 and len(counts) >= FEWEST_KINDS:
            return len(rows) - len(rows) // times
    return 0
