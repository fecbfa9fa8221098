"""Estimators of each arm's mean from a log of arms, rewards and the probabilities drawn from.

In round t arm a_t is drawn with probabilities π_t and pays r_t; r̄ is an arm's sample average
before that round. For one arm, every estimator is a weighted mean of scores:

    μ̂ = Σ h Γ / Σ h          standard error = √( Σ h² (Γ − μ̂)² ) / Σ h

                      score Γ                         weight h
    sample average    r                               1{pulled}
    Hájek             r                               1{pulled} / π
    IPW               1{pulled} r / π                 1
    DR                r̄ + 1{pulled} (r − r̄) / π       1
    ADR               r̄ + 1{pulled} (r − r̄) / π       √π

Two rules set h = 0: in a round where the arm had π = 0, and, for DR and ADR, up to and including
its first pull, which only seeds r̄. Both depend on the past alone, so Σ h (Γ − μ) stays a
martingale. The sample average's standard error takes the usual n − 1.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias, cast

import numpy as np

from paperlib import checks
from paperlib.checks import Flags, Floats, Ints


@dataclass(frozen=True)
class Estimator:
    """A row of the table above. With the score "reward", only the arm's pulls have a weight."""

    name: str
    weight: Callable[..., Floats]
    score: Literal["reward", "ipw", "dr"] = "dr"
    needs: Literal["none", "pulled", "all"] = "all"  # whose probabilities the log must hold
    compared: bool = True  # whether the toy domain and `coverage` include it unasked
    timed: bool = False  # whether the weight also takes each round's number, and the horizon

    def weights(self, pi: Floats, counted: Flags) -> Floats:
        """h in the rounds that count, from the arm's π in every round."""
        if self.timed:
            with np.errstate(divide="ignore", invalid="ignore"):  # π = 0 does not count
                weights = np.asarray(self.weight(pi.copy(), np.arange(1, len(pi) + 1), len(pi)))
            if weights.shape == pi.shape:
                weights, pi = weights[counted], pi[counted]
        else:
            weights, pi = np.asarray(self.weight(pi[counted])), pi[counted]
        if weights.shape != pi.shape or weights.dtype.kind not in "biuf":
            raise ValueError(
                f"the weight of {self.name!r} gave {weights.dtype} of shape {weights.shape} for "
                f"π of shape {pi.shape}; return a number for each π, as pi**0.75 does"
            )
        if (bad := ~((weights >= 0) & np.isfinite(weights))).any():
            raise ValueError(
                f"the weight of {self.name!r} is {weights[bad][0]:g} at π = {pi[bad][0]:g}; "
                "return a finite number of at least 0 for every π above 0"
            )
        return weights


class Weighted(Estimator):
    """Doubly robust scores under your own `weight`, a function from an array of π to one of h.

    With `timed`, it is `weight(pi, t, horizon)` and sees every round of the log, for t from 1.
    """

    def __init__(self, name: str, weight: Callable[..., Floats], *, timed: bool = False) -> None:
        if not (isinstance(name, str) and name and callable(weight)):
            fix = 'give a name and a function, as in Weighted("mine", lambda pi: pi**0.75)'
            raise TypeError(f"name is {name!r} and weight is {weight!r}; {fix}")
        super().__init__(name, weight, timed=checks.switch("timed", timed))


def two_point(decay: float = 0.7) -> Weighted:
    """Hadad et al.'s two-point weights, for a policy whose floor falls like t^−`decay`.

        λ_t = π_t / (T − t + 1) + (1 − π_t) (1 − decay) / (1 − decay + T (t/T)^decay − t)
        h_t = √( π_t λ_t Π_{s<t} (1 − λ_s) )

    Round t takes the share λ_t of the variance that is left. Its two terms are the right share if
    the arm's π stays high, and if it falls with the floor.
    """
    decay = checks.number("decay", decay, at_least=0, below=1)
    return Weighted(f"Two-point, {decay:g}", partial(_two_point_weight, decay), timed=True)


def _two_point_weight(decay: float, pi: Floats, t: Ints, horizon: int) -> Floats:
    if_high = 1 / (horizon - t + 1)
    if_falling = (1 - decay) / (1 - decay + horizon * (t / horizon) ** decay - t)
    share = np.clip(pi * if_high + (1 - pi) * if_falling, 0, 1)
    left = np.cumprod(np.concatenate([[1.0], 1 - share[:-1]]))
    return np.sqrt(pi * share * left)


Method: TypeAlias = str | Estimator

ESTIMATORS = {
    "mean": Estimator("Sample average", np.ones_like, "reward", needs="none"),
    "ipw": Estimator("IPW", np.ones_like, "ipw", needs="pulled"),
    "hajek": Estimator("Hájek", np.reciprocal, "reward", needs="pulled", compared=False),
    "dr": Estimator("DR", np.ones_like, needs="pulled"),
    "adr": Estimator("ADR", np.sqrt),
}
MATCHED = "matched"  # a method of contrasts alone, in logs/analysis/matched.py


def as_estimator(method: Method) -> Estimator:
    if isinstance(method, Estimator):
        return method
    if isinstance(method, str) and method in ESTIMATORS:
        return ESTIMATORS[method]
    if method == MATCHED:
        raise ValueError(
            "method 'matched' compares two arms, and has no estimate for one; give a control, "
            "as in contrasts(log, control, 'matched') or --control ARM, or name no method"
        )
    if callable(method):
        raise ValueError('method is a function; give it a name, as in Weighted("mine", function)')
    raise ValueError(
        f"method is {method!r}; give one of {', '.join(ESTIMATORS)}, or Weighted(name, weight)"
    )


def name_of(method: Method) -> str:
    return "Matched" if method == MATCHED else as_estimator(method).name


def by_name(methods: Method | Iterable[Method] | None = None) -> dict[str, Estimator]:
    """The estimators to set side by side, under their names; by default the paper's four."""
    if methods is None:
        methods = [estimator for estimator in ESTIMATORS.values() if estimator.compared]
    is_one = isinstance(methods, str) or not isinstance(methods, Iterable)
    chosen = [as_estimator(method) for method in cast(Any, [methods] if is_one else methods)]
    names = [estimator.name for estimator in chosen]
    if not names or len(set(names)) < len(names):
        raise ValueError(f"the methods are {names}; give one or more, each with a name of its own")
    return dict(zip(names, chosen, strict=True))


class Estimates(NamedTuple):
    """One entry an arm: its pulls, and its estimate and standard error, NaN where there is none."""

    n: Ints
    estimate: Floats
    stderr: Floats


class Fit(NamedTuple):
    """One arm's estimate, each round's share of its error, and why it has no interval, if so."""

    estimate: float
    stderr: float
    errors: Floats
    note: str = ""


def mean_before(pulled: Flags, rewards: Floats) -> Floats:
    """r̄ of one arm in every round: its average over earlier rounds, NaN until it has one."""
    own = rewards[pulled]
    # Summing distances from the first reward keeps the digits when rewards sit near 1e9.
    after_pull = own[:1] + np.cumsum(own - own[:1]) / np.arange(1, own.size + 1)
    pulls_before: Ints = np.cumsum(pulled) - pulled
    return np.concatenate([[np.nan], after_pull])[pulls_before]


def dr_score(pulled: Flags, rewards: Floats, pi: Floats, baseline: Floats | float) -> Floats:
    """Γ = baseline + 1{pulled} (r − baseline) / π: DR with r̄ as the baseline, IPW with 0."""
    return baseline + np.divide(rewards - baseline, pi, out=np.zeros(pi.shape), where=pulled)


def scores_and_weights(
    method: Method, pulled: Flags, rewards: Floats, pi: Floats
) -> tuple[Floats, Floats]:
    """Γ and h of one arm in every round, as in the table above."""
    estimator = as_estimator(method)
    if estimator.score == "reward":
        scores, counted = rewards, pulled
    else:
        baseline = mean_before(pulled, rewards) if estimator.score == "dr" else 0.0
        scores = dr_score(pulled, rewards, pi, baseline)
        counted = (pi > 0) & ~np.isnan(scores)
    weights = np.zeros(pi.shape)
    weights[counted] = estimator.weights(pi, counted)
    return np.where(np.isnan(scores), 0.0, scores), weights


def fit_arm(
    method: Method,
    arms: Ints,
    rewards: Floats,
    probabilities: Floats,
    arm: int,
    repeats: Ints | int = 1,
) -> Fit:
    """Estimate one arm. It has no standard error unless its scored pulls differ in reward.

    A row in which the arm was not pulled may stand for `repeats` rounds that are alike.
    """
    if not arms.shape == rewards.shape == probabilities.shape[:-1]:
        shapes = f"{arms.shape}, {rewards.shape} and {probabilities.shape}"
        raise ValueError(f"the shapes are {shapes}; give arms[T], rewards[T], probabilities[T, K]")
    pulled = arms == arm
    scores, weights = scores_and_weights(method, pulled, rewards, probabilities[:, arm])
    if not pulled.any():
        return _without_interval(np.nan, rewards, "never pulled")
    if not weights.any():
        why = "one pull, and no round after it to score" if pulled.sum() == 1 else "no weight"
        return _without_interval(np.nan, rewards, why)
    weights *= repeats
    shares = weights / weights.sum()
    origin = scores[shares.argmax()]
    estimate = origin + (shares * (scores - origin)).sum()
    scored = rewards[pulled & (weights > 0)]
    if scored.size < 2:
        return _without_interval(estimate, rewards, "too few pulls for an interval")
    if scored.min() == scored.max():
        return _without_interval(estimate, rewards, "constant rewards, so no interval")
    errors = shares * (scores - estimate) / np.sqrt(repeats)
    if as_estimator(method) is ESTIMATORS["mean"]:
        errors *= np.sqrt(scored.size / (scored.size - 1))
    return Fit(estimate, np.sqrt((errors**2).sum()), errors)


def _without_interval(estimate: float, rewards: Floats, note: str) -> Fit:
    return Fit(estimate, np.nan, np.full(rewards.shape, np.nan), note)


def difference(a: Fit, b: Fit) -> tuple[float, float]:
    """μ̂_a − μ̂_b and its standard error. Errors subtract round by round: arms share the rounds."""
    return a.estimate - b.estimate, np.sqrt(((a.errors - b.errors) ** 2).sum())


def every_arm(method: Method, arms: Ints, rewards: Floats, probabilities: Floats) -> Estimates:
    """Estimate the arms one at a time, so that memory does not grow with their number."""
    n_arms = probabilities.shape[-1]
    estimate, stderr = np.empty((2, n_arms))
    for arm in range(n_arms):
        estimate[arm], stderr[arm], *_ = fit_arm(method, arms, rewards, probabilities, arm)
    return Estimates(np.bincount(arms, minlength=n_arms), estimate, stderr)
