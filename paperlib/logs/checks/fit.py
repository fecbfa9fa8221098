"""Do the pulls fit the logged probabilities?

If they are right then, whatever the policy and whichever arms are in play, two quantities have a
mean of at most 1 in every round. With p for the probability of the arm that was pulled:

    1{arm a was pulled} / p
    1 + 1{p > ½} (1 − p) / p − 1{p < ½}      a favourite's chance implies pulls of outsiders

Betting a fixed share of one's wealth on such a quantity multiplies it by 1/α with chance at most
α (Ville's inequality). So a large gain, over the log or a stretch of it, shows a misfit.

That holds however rare the pulls, but is slow to see a small steady loss of one arm's rows. So
each arm's count is also held against its expectation, as A/B testers check a sample's ratio.
"""

import numpy as np
from scipy.special import ndtr

from paperlib.checks import Floats, Ints
from paperlib.logs import Log
from paperlib.logs.findings import Finding, Kind

FALSE_ALARM = 0.005
SPLIT_LEVEL = 0.001  # shared among the arms
LEAST_VARIANCE = 50  # a count with less is too skewed for a normal test, so is given this much
STAKES = 0.7 / 2.0 ** np.arange(9)
CAUSES = (
    "so every method that uses them is wrong, the matched contrast too. Likely causes: a floor, "
    "cap or other limit that was applied to the draw but not to the logged values, or the reverse; "
    "columns that belong to other arms; the probability of treatment, or of a branch such as ε, in "
    "place of the pulled arm's own; values from another round; or rows that were lost, filtered or "
    "sorted"
)


def _winning_stretch(rounds: Ints, values: Floats, total: int, tests: int) -> slice | None:
    """Where a bet wins too much on a quantity that is `values` in `rounds`, and 0 elsewhere."""
    bar = np.log(2 * tests * len(STAKES) / FALSE_ALARM)
    best, stretch = bar + np.log(total), None  # a stretch may start in any round
    played = rounds + 1.0
    for stake in STAKES if len(rounds) else ():
        gains = np.log1p(stake / (1 - stake) * values)
        wealth = gains.cumsum() + played * np.log1p(-stake)
        if wealth[-1] + (total - 1 - rounds[-1]) * np.log1p(-stake) > bar:
            return slice(0, total)
        before = wealth - gains - np.log1p(-stake)
        rise = wealth - np.minimum.accumulate(before)
        if rise.max() > best:
            best, end = rise.max(), rise.argmax()
            stretch = slice(rounds[before[: end + 1].argmin()], rounds[end] + 1)
    return stretch


def _split_p_values(log: Log) -> Floats:
    """For each arm, the chance of a count of pulls so far from what its probabilities imply."""
    p, pi, n_arms = log.propensities, log.probabilities, len(log.labels)
    pulls = np.bincount(log.arms, minlength=n_arms)
    if log.known == "pulled":
        shares = np.bincount(log.arms, p, n_arms) / np.maximum(pulls, 1)
        if not (np.allclose(p, shares[log.arms]) and abs(shares.sum() - 1) < 0.02):
            # An arm may have been out of play, so only an excess of weighted pulls counts.
            excess = np.bincount(log.arms, 1 / p) - len(p)
            variance = np.bincount(log.arms, (1 - p) / p**2)
            return 2 * ndtr(-excess / np.sqrt(np.maximum(variance, LEAST_VARIANCE)))
        pi = shares[None]  # a fixed split, so one row stands for all
    totals = pi.sum(axis=1)  # rounding must not count as a misfit
    p_values = np.ones(n_arms)
    for arm in range(n_arms):
        chance = pi[:, arm] / totals
        variance = np.maximum(len(p) * (chance * (1 - chance)).mean(), LEAST_VARIANCE)
        p_values[arm] = 2 * ndtr(-abs(pulls[arm] - len(p) * chance.mean()) / np.sqrt(variance))
    return p_values


def _counts(log: Log, arm: int, where: slice) -> str:
    own = log.propensities[where][log.arms[where] == arm]
    if log.known == "all":
        expected = log.probabilities[where, arm].sum()
    else:
        expected = (where.stop - where.start) / (1 / own).mean()
    # Its total can be right although its unlikely pulls come far too often.
    return (
        f"arm {log.labels[arm]!r} has {len(own):,} pulls where about {expected:,.0f} are expected, "
        f"and its pulls stand for {(1 / own).sum():,.0f} rounds when weighted by 1/π"
    )


def _warning(where: slice, found: str) -> list[Finding]:
    place = f"in rounds {where.start + 1:,} to {where.stop:,}"
    return [Finding(Kind.MISFIT, f"{Kind.MISFIT.value}: {place}, {found}, {CAUSES}", is_doubt=True)]


def split_misfit(log: Log) -> list[Finding]:
    """The part of `misfit` that tests each arm's count of pulls."""
    p_values, whole = _split_p_values(log), slice(0, len(log.arms))
    comparisons = 1 if len(log.labels) == 2 else len(log.labels)  # two counts are one test
    if p_values.min() < SPLIT_LEVEL / comparisons:
        return _warning(whole, _counts(log, int(p_values.argmin()), whole))
    return []


def misfit(log: Log) -> list[Finding]:
    """A finding with the counts, or nothing if the probabilities fit."""
    if log.known == "none":
        return []
    p, total, tests = log.propensities, len(log.arms), len(log.labels) + 1
    for arm, pulls in enumerate(log.pulls):
        if where := _winning_stretch(pulls, 1 / p[pulls], total, tests):
            return _warning(where, _counts(log, arm, where))
    implied = np.where(p > 0.5, (1 - p) / p, 0.0)
    if where := _winning_stretch(np.arange(total), 1 + implied - (p < 0.5), total, tests):
        count, least = (p[where] < 0.5).sum(), implied[where].sum()
        found = (
            f"{count:,} pulls have a probability under 0.5 where {least:,.0f} or more are expected"
        )
        return _warning(where, found)
    return split_misfit(log)
