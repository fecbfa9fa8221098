"""How far a log can be trusted: what each arm's estimate rests on, and whether the means moved.

effective sample size = (Σ w)² / Σ w²,   w = 1 / π over the arm's pulls
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtr, ndtri

from paperlib.checks import Floats, Ints
from paperlib.estimators import MATCHED, Method, as_estimator, name_of
from paperlib.logs import Log, findings
from paperlib.logs.checks.fit import misfit
from paperlib.logs.findings import Finding, Kind

TINY_PROBABILITY = 0.001
SMALL_SAMPLE = 30
FEW_EVENTS = 5
TREND_LEVEL = 0.05  # for taking DR in place of ADR, where a false alarm costs only width
TREND_WARNING = 0.01
WELL_KNOWN = 0.1  # the relative standard error of a variance that needs no pooling
PULLS_PER_SQUARED_SKEW = 25  # Cochran's rule for a normal mean
FALSE_ALARM = 1e-4  # nominal, for the two checks below that bar a method from giving a verdict
PERIODS = 10
SMALL = f"effective sample size under {SMALL_SAMPLE}"


class ArmCheck(NamedTuple):
    """What an arm's estimates rest on, and the reasons to doubt them."""

    n: int
    effective_n: float
    min_probability: float
    sd: float  # its rewards' own if that is well known, and otherwise that of all arms
    is_sound: bool  # whether its rewards can carry an interval of their own
    notes: dict[str, list[Finding]]  # under MATCHED, and under what an estimator `needs`
    skew: float = 0.0  # that of its average, if it has too few pulls for a normal one

    def cautions(self, method: Method, but: Kind | None = None) -> list[Finding]:
        notes = self.notes.get(MATCHED if method == MATCHED else as_estimator(method).needs, [])
        return [note for note in notes if note.kind is not but]


class Trend(NamedTuple):
    """The change in every arm's mean from the first round to the last, if they share a slope."""

    change: float
    p_value: float


def refusal(log: Log, method: Method) -> str:
    """Why `method` cannot be used on this log, or nothing if it can."""
    needs = "all" if method == MATCHED else as_estimator(method).needs
    if needs == "none":
        return ""
    only_mean = (
        "only the sample average (method 'mean') applies, and it is biased, with intervals that "
        "can mislead, if the allocation followed earlier rewards"
    )
    if log.known == "none":
        return f"the log has no probabilities (p_<arm> or propensity columns), so {only_mean}"
    if not log.is_randomised:
        return f"the log has no randomisation (every pull had probability 1), so {only_mean}"
    if log.known == "pulled" and needs == "all":
        return (
            f"{name_of(method)} needs every arm's probability in every round, and the log has only "
            "the pulled arm's; 'dr', 'hajek' and 'ipw' do without, and assume that every arm could "
            "always have been pulled"
        )
    return ""


class Examined(NamedTuple):
    arms: list[ArmCheck]
    trend: Trend
    findings: tuple[Finding, ...]  # on the whole log, those from reading it among them


def examine(log: Log) -> Examined:
    """Check the log against itself, and every arm."""
    # The skew is that of all arms, since a starved one may not have seen a large reward yet.
    residuals = _within_arm(log, log.rewards - log.rewards[0])
    sd, misfits = residuals.std(), misfit(log)
    scaled = residuals / (sd or 1)
    skew = np.mean(scaled**2 * scaled)
    arms = [_examine_arm(log, arm, sd, skew, bool(misfits)) for arm in range(len(log.labels))]
    found = [*misfits, *log.findings]
    if refusal(log, "dr") and split_moved(log):
        found.append(Finding(Kind.MOVED, is_doubt=True))
    return Examined(arms, trend(log), tuple(found))


def _within_arm(log: Log, values: Floats) -> Floats:
    return values - (np.bincount(log.arms, values) / np.maximum(np.bincount(log.arms), 1))[log.arms]


def _examine_arm(log: Log, arm: int, pooled_sd: float, skew: float, is_misfit: bool) -> ArmCheck:
    pulls, pi = log.pulls[arm], log.probabilities[:, arm]
    if not pulls.size:
        return ArmCheck(0, 0.0, np.nan, np.nan, False, {})
    weights = pi[pulls].min() / pi[pulls]  # scaled so that their squares stay finite
    effective = weights.sum() ** 2 / (weights**2).sum()
    smallest = (pi[pi > 0] if log.known == "all" else pi[pulls]).min()
    long = max(0.05 * len(pi), len(log.labels))  # rounds; more than the first pulls take
    rewards = log.rewards[pulls]
    vanishes = log.known == "pulled" and _vanishes(pulls, pi, long)
    thin = _thin_rewards(rewards)
    is_out = log.known == "all" and (pi == 0).sum() > long
    shared = thin | {"out of play (probability 0) for part of the log": is_out}
    weighted = shared | {
        SMALL: effective < SMALL_SAMPLE,
        f"tiny propensities ({TINY_PROBABILITY:g} or less)": smallest <= TINY_PROBABILITY,
        "vanishes from the log, so may not always have been in play": vanishes,
    }
    n = np.fmin(effective, pulls.size)  # there is no effective size without probabilities
    is_skewed = max(n, SMALL_SAMPLE) < PULLS_PER_SQUARED_SKEW * skew**2
    follows = not is_misfit and _move_together(pi[pulls], rewards, len(log.labels))
    if_weighted = {Kind.SKEWED: is_skewed, Kind.MISFIT: is_misfit}
    notes = {
        "none": _that_hold(shared | {SMALL: pulls.size < SMALL_SAMPLE, Kind.FOLLOWS: follows}),
        "pulled": _that_hold(weighted | if_weighted),
        "all": _that_hold(weighted | if_weighted | {Kind.FOLLOWS: follows}),
        MATCHED: matched_cautions(rewards) + _that_hold({Kind.MISFIT: is_misfit}),
    }
    sd = rewards.std() if _has_known_variance(rewards, n) else pooled_sd
    is_sound = not (any(thin.values()) or vanishes)
    skew_left = is_skewed * skew / np.sqrt(pulls.size)
    return ArmCheck(pulls.size, effective, smallest, sd, is_sound, notes, skew_left)


def matched_cautions(rewards: Floats) -> list[Finding]:
    """Why an arm with these rewards may not have the shape that the matched contrast lends it."""
    constant = {"its rewards never vary, so it may pay rarely but much": np.ptp(rewards) == 0}
    return _that_hold(_thin_rewards(rewards) | {SMALL: rewards.size < SMALL_SAMPLE} | constant)


def _that_hold(notes: dict[Any, Any]) -> list[Finding]:
    """A note is a kind of its own, or else says in what way the arm rests on too little."""
    held = [note for note, holds in notes.items() if holds]
    return [Finding(x, x.value) if isinstance(x, Kind) else Finding(Kind.FEW, x) for x in held]


def _thin_rewards(rewards: Floats) -> dict[str, Any]:
    """The normal approximation needs several rewards that differ, however many the pulls."""
    if rewards.size <= 2 * FEW_EVENTS:
        return {}
    ordered = np.sort(rewards)  # the median is then in the middle, and any outlier at an end
    squares = (ordered - (ordered[(rewards.size - 1) // 2] + ordered[rewards.size // 2]) / 2) ** 2
    extreme = ordered[squares.argmax()]
    others = ordered[ordered != extreme]
    is_extreme = others.size and others[0] < others[-1]  # clicks have no outliers
    if is_extreme:
        gap = min(abs(others[0] - extreme), abs(others[-1] - extreme))
        is_code = gap > 5 * (others[-1] - others[0])  # such as −99, however often
        largest = sorted([*squares[:FEW_EVENTS], *squares[-FEW_EVENTS:]])[FEW_EVENTS:]
        is_extreme = is_code or (
            sum(largest) > 0.8 * squares.sum() and len(squares) >= SMALL_SAMPLE
        )
    is_rare = 0 < np.count_nonzero(squares) < FEW_EVENTS
    return {
        f"fewer than {FEW_EVENTS} rewards differ from the rest": is_rare,
        f"a few extreme rewards, as far out as {extreme:g}, decide the estimate": is_extreme,
    }


def _has_known_variance(rewards: Floats, n: float) -> bool:
    """A sample variance has the relative standard error √((kurtosis − 1) / n)."""
    squares = ((rewards - rewards.mean()) / (rewards.std() or 1)) ** 2
    return bool(n >= SMALL_SAMPLE and squares.any() and squares.var() / n < WELL_KNOWN**2)


def _move_together(pi: Floats, rewards: Floats, n_arms: int) -> bool:
    """Whether an arm pays more, or less, when it is likely. That is what parts ADR from DR."""
    if not (np.ptp(pi) > 0 and np.ptp(rewards) > 0):  # also if no probabilities were logged
        return False
    x, y = pi - pi.mean(), rewards - rewards.mean()
    # The larger of two estimates, so that neither rare nor unequal noise looks like a relation.
    variance = max((x**2).sum() * (y**2).mean(), ((x * y) ** 2).sum())
    return bool(abs((x * y).sum()) > -ndtri(FALSE_ALARM / (2 * n_arms)) * np.sqrt(variance))


def _vanishes(pulls: Ints, pi: Floats, long: float) -> bool:
    """Whether an arm is absent for half the log, or far longer than its probabilities explain."""
    gaps = np.diff(pulls, prepend=-1, append=len(pi)) - 1
    at_ends = np.pad(pi[pulls], 1, mode="edge")
    pulls_missed = gaps * np.minimum(at_ends[:-1], at_ends[1:])
    return bool(((gaps > long) & ((pulls_missed > 10) | (gaps > len(pi) / 2))).any())


def trend(log: Log) -> Trend:
    """Regress reward on time within arms, so that moving toward better arms is not a trend."""
    time = _within_arm(log, np.linspace(0, 1, len(log.arms)))
    products = time * _within_arm(log, log.rewards - log.rewards[0])
    if not products.any():
        return Trend(np.nan, np.nan)
    z = products.sum() / np.sqrt((products**2).sum())
    return Trend(products.sum() / (time**2).sum(), 2 * ndtr(-abs(z)))


def split_moved(log: Log) -> bool:
    """Whether the arms' shares of the pulls differ between periods, by a chi-squared test."""
    rounds, n_arms = len(log.arms), len(log.labels)
    if np.count_nonzero(np.diff(log.arms)) < n_arms:  # sorted by arm, so the order shows nothing
        return False
    period = np.arange(rounds) * PERIODS // rounds
    counts = np.bincount(period * n_arms + log.arms, minlength=PERIODS * n_arms)
    counts = counts.reshape(PERIODS, n_arms)
    counts = counts[:, counts.sum(axis=0) >= SMALL_SAMPLE]
    counts = counts[counts.any(axis=1)]
    if min(counts.shape) < 2:
        return False
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    return bool(chdtrc(freedom, ((counts - expected) ** 2 / expected).sum()) < FALSE_ALARM)


def warnings_for(log: Log, examined: Examined) -> list[str]:
    """Everything that a reader of this log's estimates should be told, a sentence each."""
    messages = [*findings.messages(examined.findings), *filter(None, [refusal(log, "adr")])]
    arms_with: dict[str, list[str]] = {}
    for label, check in zip(log.labels, examined.arms, strict=True):
        for note in check.cautions("mean" if refusal(log, "dr") else "adr"):
            if note.kind not in (Kind.MISFIT, Kind.SKEWED):  # the default intervals allow for skew
                arms_with.setdefault(note.message, []).append(repr(label))
    for text, arms in arms_with.items():
        messages.append(f"{'arms' if len(arms) > 1 else 'arm'} {', '.join(arms)}: {text}")
    change, p_value = examined.trend
    if p_value < TREND_WARNING:
        messages.append(
            f"rewards show a trend over time ({change:+.3g} from first round to last, p = "
            f"{p_value:.1g}), which can bias ADR and the sample average"
        )
    return messages
