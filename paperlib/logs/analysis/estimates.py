"""Estimates and contrasts as tables. A method that is named gives its textbook numbers.

With no method named, one rule applies, whichever way the log comes in:

1. Take the best method that the log allows.
2. An arm whose large rewards have not come yet looks precise, so its standard error is at least
   s √(Σ h²/π) / Σ h, where s is the sd of all arms' rewards, or its own if that is well known.
   The matched contrast has such a floor built in.
3. If rewards are too skewed for an arm's pulls, stretch its interval on the side of the long tail.
4. Give no interval and no p-value where the checks of `cautions` find a reason to distrust them.
"""

import dataclasses
from collections.abc import Hashable, Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from paperlib import checks, estimators
from paperlib.checks import Floats
from paperlib.estimators import MATCHED, Fit, Method
from paperlib.logs import Log, findings, load
from paperlib.logs.analysis import matched, stretches
from paperlib.logs.analysis.significance import holm, multiplier, p_values, shared_rounds
from paperlib.logs.checks import cautions
from paperlib.logs.checks.cautions import ArmCheck, Examined
from paperlib.logs.findings import Finding, Kind, messages
from paperlib.logs.log import warn
from paperlib.logs.parsing.labels import look_up
from paperlib.logs.parsing.numerals import parse
from paperlib.logs.parsing.table import listed
from paperlib.logs.reading import Source

Row = tuple[int, float, float, list[str]]  # an arm's position, estimate, standard error and notes


def estimate(log: Source | Log, method: Method | None = None, level: float = 0.95) -> pd.DataFrame:
    """Each arm's mean: a row an arm with n, estimate, stderr, low, high and note.

    `log` is what `read_log` or a simulation's `log(i)` returns. With no `method`, the column
    `method` says which was taken, and an arm gets no interval if it cannot be trusted. "mean",
    "ipw", "hajek", "dr", "adr" or a `Weighted` gives that method's textbook numbers. What is
    missing is NaN, and `note` says why.
    """
    checked = load(log)
    return table_of_means(checked, _examined(checked), method, level)


def contrasts(
    log: Source | Log,
    control: Hashable,
    method: Method | None = None,
    level: float = 0.95,
    planned_rounds: int | None = None,
) -> pd.DataFrame:
    """Each other arm's mean less the control's, as in `estimate`, with p_value and p_holm.

    The intervals hold one at a time, and p_holm allows for all the comparisons. `method` may also
    be our "matched", which is taken by default if the log has every arm's probability. With
    `planned_rounds`, fixed beforehand, they hold however often you look at a growing log. The test
    ends there, so any later rounds are left out, with a warning.
    """
    checked = as_planned(load(log), planned_rounds)
    examined, base = _examined(checked), position_of(checked, control)
    return table_of_contrasts(checked, examined, base, method, level, planned_rounds)


def _examined(log: Log) -> Examined:
    examined = cautions.examine(log)
    warn(examined.findings, depth=1)
    return examined


def as_planned(log: Log, planned_rounds: int | None) -> Log:
    """The log up to its planned length, beyond which the boundary for looks promises nothing."""
    if planned_rounds is None:
        return log
    planned = checks.whole_number("planned_rounds", planned_rounds, at_least=1)
    if len(log.arms) <= planned:
        return log
    cut = {name: getattr(log, name)[:planned] for name in ("arms", "rewards", "probabilities")}
    warning = (
        f"the test was planned to end after {planned:,} rounds, so the log's last "
        f"{len(log.arms) - planned:,} are left out; to use them would add false winners"
    )
    return dataclasses.replace(log, **cut, findings=(*log.findings, Finding(Kind.READING, warning)))


def best_allowed(log: Log, *methods: str) -> str:
    return next(method for method in (*methods, "mean") if not cautions.refusal(log, method))


def table_of_means(
    log: Log, examined: Examined, method: Method | None, level: float
) -> pd.DataFrame:
    # ADR weights each arm toward the rounds that favoured it, and DR weights all rounds alike.
    follows = any(x.kind is Kind.FOLLOWS for check in examined.arms for x in check.cautions("adr"))
    is_unsteady = follows or examined.trend.p_value < cautions.TREND_LEVEL
    best = best_allowed(log, "dr") if is_unsteady else best_allowed(log, "adr", "dr")
    used = _allowed(log, best if method is None else method)
    rows, reaches = [], []
    for arm, check in enumerate(examined.arms):  # one at a time: a fit is as long as the log
        own = stretches.of(log, arm)
        fit = own.fit(used)
        if method is not None:
            rows.append((arm, fit.estimate, fit.stderr, _notes(fit, check, used)))
        else:
            least = _least_stderr(log, own, check, used)
            notes = _notes(fit, check, used, but=Kind.SKEWED)
            rows.append((arm, fit.estimate, np.maximum(fit.stderr, least), notes))
            reaches.append(np.maximum(fit.stderr * _stretch(check.skew, level), least))
    if method is not None:
        return _table(log, examined, rows, _intervals(rows, level))
    is_sound = [check.is_sound for check in examined.arms]
    return _table(log, examined, rows, _intervals(rows, level, reaches=reaches), best, is_sound)


def _stretch(skew: float, level: float) -> Floats:
    """The factors on an interval's lower and upper half, for an average with this skew.

    Were the true mean d further along the long tail, the variance would be larger too, by about
    d × skew × se. Solving d = z √(se² + d × skew × se), as Wilson did for a rate, gives the factor.
    """
    a = multiplier(1 - _checked(level)) * np.maximum([-skew, skew], 0) / 2
    return a + np.sqrt(1 + a**2)


def _checked(level: float) -> float:
    return checks.number("level", level, above=0, below=1)


def table_of_contrasts(
    log: Log,
    examined: Examined,
    base: int,
    method: Method | None,
    level: float,
    planned_rounds: int | None = None,
) -> pd.DataFrame:
    used = best_allowed(log, MATCHED, "dr") if method is None else method
    if used == MATCHED:
        rows = list(_matched_gaps(log, examined, base))
    else:
        rows = list(_gaps(log, examined, base, used, has_floor=method is None))
    arms, gaps, stderrs, notes = zip(*rows, strict=True)
    progress = None
    if planned_rounds is not None:
        shared: ArrayLike = [len(log.arms)] * len(arms)
        if log.known == "all":  # no other log can show an arm to be out of play
            shared = [shared_rounds(log.probabilities, arm, base, len(log.arms)) for arm in arms]
        progress = np.array(shared) / planned_rounds
    p = p_values(np.divide(gaps, stderrs), progress)
    tests, ends = {"p_value": p, "p_holm": holm(p)}, _intervals(rows, level, progress)
    if method is not None:
        return _table(log, examined, rows, ends | tests)
    # Rewards still to come would move the gap one way if they are the arm's, and the other way if
    # the control's. An end that is short of 0 stays, so that the interval agrees with the test.
    control = _stretch(-examined.arms[base].skew, level)
    factors = np.maximum([_stretch(examined.arms[arm].skew, level) for arm in arms], control)
    factors[np.c_[ends["low"] > 0, ends["high"] < 0]] = 1
    ends = _intervals(rows, level, progress, factors * np.array(stderrs)[:, None])
    return _table(log, examined, rows, ends | tests, used, [not each for each in notes])


def _allowed(log: Log, method: Method) -> Method:
    if reason := cautions.refusal(log, estimators.as_estimator(method)):
        raise ValueError(reason)
    return method


def _notes(fit: Fit, check: ArmCheck, method: Method, but: Kind | None = None) -> list[str]:
    return [*filter(None, [fit.note]), *messages(check.cautions(method, but))]


def _least_stderr(log: Log, own: stretches.Stretches, check: ArmCheck, method: Method) -> float:
    if method == "mean":
        return check.sd / np.sqrt(check.n or np.nan)
    pulled, rewards, pi, lengths = own
    _, h = estimators.scores_and_weights(method, pulled, rewards, pi)
    if log.known == "all":
        spread = (h[h > 0] ** 2 / pi[h > 0]).sum()
    else:  # a pull stands for 1/π rounds
        spread = ((h[pulled] / pi[pulled]) ** 2).sum()
    return check.sd * np.sqrt(spread) / ((h * lengths).sum() or np.nan)


def _gaps(
    log: Log, examined: Examined, base: int, method: Method, has_floor: bool
) -> Iterator[Row]:
    control, checked = stretches.Control(log, _allowed(log, method), base), examined.arms[base]
    of_control = [f"control: {note}" for note in _notes(control.fit, checked, method)]
    floor = _least_stderr(log, stretches.of(log, base), checked, method) if has_floor else 0
    for arm, check in enumerate(examined.arms):
        if arm != base:
            own = stretches.of(log, arm)
            fit = own.fit(method)
            gap, stderr = control.difference(fit, own.lengths)
            if has_floor:
                stderr = np.maximum(stderr, np.hypot(floor, _least_stderr(log, own, check, method)))
            yield arm, gap, stderr, _notes(fit, check, method) + of_control


def _matched_gaps(log: Log, examined: Examined, base: int) -> Iterator[Row]:
    if reason := cautions.refusal(log, MATCHED):
        raise ValueError(reason)
    e, control = matched.surprises(log.rewards), examined.arms[base]
    for arm, check in enumerate(examined.arms):
        if arm != base:
            gap, stderr = matched.contrast(log.arms, e, log.probabilities, arm, base, len(e))
            notes = messages(check.cautions(MATCHED))
            notes += [f"control: {note}" for note in messages(control.cautions(MATCHED))]
            if not (check.n and control.n):
                gap, stderr = np.nan, np.nan
                notes.insert(0, "control: never pulled" if check.n else "never pulled")
            elif np.isnan(gap):
                notes.insert(0, "never in play together")
            elif np.isnan(stderr):
                notes.insert(0, "constant rewards, so no interval")
            yield arm, gap, stderr, notes


def _intervals(
    rows: list[Row], level: float, progress: Floats | None = None, reaches: ArrayLike | None = None
) -> dict[str, Floats]:
    """`reaches` holds what takes the standard error's place below and above each estimate."""
    z = multiplier(1 - _checked(level), progress)
    centre, stderr = np.array([row[1:3] for row in rows]).T
    below, above = (stderr, stderr) if reaches is None else np.transpose(reaches)
    return {"stderr": stderr, "low": centre - z * below, "high": centre + z * above}


def _table(
    log: Log,
    examined: Examined,
    rows: list[Row],
    uncertainty: dict[str, Floats],
    default: Method | None = None,
    trusted: Sequence[bool] = (),
) -> pd.DataFrame:
    """The table of a `default` method names it, and has the `uncertainty` of trusted rows alone."""
    arms, estimates, _, notes = zip(*rows, strict=True)
    columns: dict = {
        "n": [examined.arms[arm].n for arm in arms],
        "estimate": estimates,
        **uncertainty,
    }
    if default is not None:
        if doubts := findings.doubts(examined.findings):
            trusted, notes = [False], (doubts,) * len(rows)
        columns |= {name: np.where(trusted, x, np.nan) for name, x in uncertainty.items()}
        columns["method"] = default
    columns["note"] = ["; ".join(each) for each in notes]
    return pd.DataFrame(columns, pd.Index([log.labels[arm] for arm in arms], name="arm"))


def position_of(log: Log, control: Hashable) -> int:
    """The control's position among the arms."""
    found = look_up(control, log.labels)
    if type(control) in (int, float):  # papermill -p turns 1.10 and 007 into numbers
        texts = {i: label for i, label in enumerate(log.labels) if isinstance(label, str)}
        found = [
            i for i, text in texts.items() if parse(text, ".") == control and text[-1].isdigit()
        ] or found
        if len(found) > 1:
            raise ValueError(
                f"control is the number {control}, which fits "
                f"{listed(log.labels[i] for i in found)}; "
                "give it as text, which in papermill is -r control LABEL"
            )
    if len(found) != 1:
        raise ValueError(f"control is {control!r}; give one of the arms {listed(log.labels)}")
    if len(log.labels) == 1:
        raise ValueError(f"{control!r} is the log's only arm, so there is nothing to compare")
    return found[0]
