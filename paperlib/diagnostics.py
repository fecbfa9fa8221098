"""How far a log can be trusted: what each arm's estimate rests on, and whether the means moved.

effective sample size = (Σ w)² / Σ w²,   w = 1 / π over the arm's pulls
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from paperlib.checks import Floats
from paperlib.estimators import METHODS
from paperlib.logs import Log

TINY_PROBABILITY = 0.001
SMALL_SAMPLE = 30
FEW_EVENTS = 5
TREND_LEVEL = 0.01


class Trend(NamedTuple):
    """The change in every arm's mean from the first round to the last, if they share a slope."""

    change: float
    p_value: float


def refusal(log: Log, method: str) -> str:
    """Why `method` cannot be used on this log, or nothing if it can."""
    if method not in METHODS:
        return f"method is {method!r}; give one of {', '.join(METHODS)}"
    if method == "mean":
        return ""
    only_mean = (
        "only the sample average (method 'mean') applies, and it is biased, with intervals that "
        "can mislead, if the allocation followed earlier rewards"
    )
    if log.known == "none":
        return f"the log has no probabilities (p_<arm> or propensity columns), so {only_mean}"
    if (log.propensities > 1 - 1e-9).all():
        return f"the log has no randomisation (every pull had probability 1), so {only_mean}"
    if log.known == "pulled" and method == "adr":
        return (
            "ADR needs every arm's probability in every round, since it weights a round by them "
            "whichever arm was pulled, and the log has only the pulled arm's; use method 'dr', "
            "'hajek' or 'ipw', which assume that every arm could always have been pulled"
        )
    return ""


def support(log: Log) -> pd.DataFrame:
    """A row an arm: its pulls, their effective number, and its smallest positive probability."""
    rows = []
    for arm in range(len(log.labels)):
        pulled, pi = log.arms == arm, log.probabilities[:, arm]
        seen = pi[pi > 0] if log.known == "all" else pi[pulled]
        smallest = seen.min() if seen.size else np.nan
        weights = pi[pulled].min(initial=1.0) / pi[pulled]  # scaled so that squares stay finite
        effective = weights.sum() ** 2 / (weights**2).sum() if weights.size else 0.0
        rows.append((weights.size, effective, smallest))
    columns = ["n", "effective_n", "min_probability"]
    return pd.DataFrame(rows, columns=columns, index=pd.Index(log.labels, name="arm"))


def cautions(log: Log, weighted: bool) -> list[list[str]]:
    """For each arm, the reasons to doubt its sample average, or its weighted estimates."""
    found = []
    for arm, (n, effective, smallest) in enumerate(support(log).itertuples(index=False)):
        pulled, notes = log.arms == arm, []
        if n and _has_few_events(log.rewards[pulled]):
            notes.append(f"fewer than {FEW_EVENTS} rewards differ from the rest")
        if n and (effective if weighted else n) < SMALL_SAMPLE:
            notes.append(f"effective sample size under {SMALL_SAMPLE}")
        if weighted and smallest <= TINY_PROBABILITY:
            notes.append(f"tiny propensities ({TINY_PROBABILITY:g} or less)")
        if weighted and n and log.known == "pulled" and _vanishes(log, arm):
            notes.append("vanishes from the log for a stretch, so may not always have been in play")
        if n and (log.probabilities[:, arm] == 0).sum() > max(0.05 * pulled.size, len(log.labels)):
            notes.append("out of play (probability 0) for part of the log")
        found.append(notes)
    return found


def _has_few_events(rewards: Floats) -> bool:
    """Rare clicks: the normal approximation needs several, however many the pulls."""
    return rewards.size > 2 * FEW_EVENTS and 0 < (rewards != np.median(rewards)).sum() < FEW_EVENTS


def _vanishes(log: Log, arm: int) -> bool:
    """Whether the arm is absent for half the log, or far longer than its probabilities explain."""
    horizon, pulls = len(log.arms), np.flatnonzero(log.arms == arm)
    gaps = np.diff(pulls, prepend=-1, append=horizon) - 1
    pi = np.pad(log.probabilities[pulls, arm], 1, mode="edge")
    pulls_missed = gaps * np.minimum(pi[:-1], pi[1:])
    long = gaps > max(0.05 * horizon, len(log.labels))
    return bool((long & ((pulls_missed > 10) | (gaps > horizon / 2))).any())


def trend(log: Log) -> Trend:
    """Regress reward on time within arms, so that moving toward better arms is not a trend."""
    pulls = np.maximum(np.bincount(log.arms), 1)

    def within_arm(values: Floats) -> Floats:
        return values - (np.bincount(log.arms, values) / pulls)[log.arms]

    time = within_arm(np.linspace(0, 1, len(log.arms)))
    products = time * within_arm(log.rewards - log.rewards[0])
    if not products.any():
        return Trend(np.nan, np.nan)
    z = products.sum() / np.sqrt((products**2).sum())
    return Trend(products.sum() / (time**2).sum(), 2 * ndtr(-abs(z)))


def warnings_for(log: Log) -> list[str]:
    """Everything that a reader of this log's estimates should be told, a sentence each."""
    messages = [*log.warnings, *filter(None, [refusal(log, "adr")])]
    arms_with: dict[str, list[str]] = {}
    for label, notes in zip(log.labels, cautions(log, not refusal(log, "dr")), strict=True):
        for note in notes:
            arms_with.setdefault(note, []).append(repr(label))
    for note, arms in arms_with.items():
        messages.append(f"{'arms' if len(arms) > 1 else 'arm'} {', '.join(arms)}: {note}")
    change, p_value = trend(log)
    if p_value < TREND_LEVEL:
        advice = "" if refusal(log, "dr") else "; prefer DR's, which weight all rounds alike"
        messages.append(
            f"rewards show a trend over time ({change:+.3g} from first round to last, p = "
            f"{p_value:.1g}), and contrasts by ADR or the sample average assume none{advice}"
        )
    return messages
