"""How well do comparisons with a control work after a policy? Measured on replayed runs."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from paperlib import estimators
from paperlib.checks import Flags, Floats
from paperlib.intervals import as_columns, mean_interval, mean_share_interval, share_interval
from paperlib.logs.analysis import matched
from paperlib.logs.analysis.significance import holm, multiplier, p_values, shared_rounds
from paperlib.logs.checks import cautions
from paperlib.simulation import Result
from paperlib.simulation.replay import Rounds

ALPHA = 0.05


def _contrasts(result: Result, method: str | None, control: int, looks: Sequence[int]) -> Floats:
    """Estimates, standard errors, the rounds that count, and whether a finding would be given.

    Each is runs × looks × the other arms.
    """
    others = [arm for arm in range(len(result.arms.means)) if arm != control]

    def one_run(log: Rounds) -> Any:
        arms, rewards, pi = log
        shared = np.stack([shared_rounds(pi, a, control, looks) for a in others], axis=-1)
        if method in (None, estimators.MATCHED):
            e = matched.surprises(rewards)
            gaps = np.dstack([matched.contrast(arms, e, pi, a, control, looks) for a in others])
        else:
            found = []
            for look in looks:
                seen = arms[:look], rewards[:look], pi[:look]
                base, *fits = (estimators.fit_arm(method, *seen, a) for a in (control, *others))
                found.append([estimators.difference(fit, base) for fit in fits])
            gaps = np.moveaxis(np.array(found), -1, 0)

        pulls = [np.flatnonzero(arms == arm) for arm in range(pi.shape[1])]

        @cache
        def has_note(arm: int, look: int) -> bool:
            own = rewards[pulls[arm][: pulls[arm].searchsorted(look)]]
            return not own.size or bool(cautions.matched_cautions(own))

        # The notes are slow to work out, and matter only where the test could find something.
        given = p_values(gaps[0] / gaps[1]) < ALPHA
        for i, j in np.argwhere(given) if method is None else ():
            given[i, j] = not (has_note(control, looks[i]) or has_note(others[j], looks[i]))
        return [*gaps, shared, given]

    key = ("contrasts", method, control, *looks) if isinstance(method, str | None) else None
    return result.measure_logs(one_run, key).swapaxes(0, 1)


def quality(
    result: Result,
    method: str | None = None,
    control: int = 0,
    looks: Sequence[int] | None = None,
    arm: int | None = None,
) -> pd.DataFrame:
    """A row a look (by default the horizon alone), for 5% tests with Holm's adjustment.

    With no `method`, the test is the matched contrast, withheld where an arm has a note. That is
    the default of `contrasts`, less its checks for a damaged log. These are shares of the runs:

    - `winner`: some arm differs from the control at that look, which is false if all are equal;
    - `power`: the best other arm is found better, or any one of several that tie. If an `arm` is
      given, that arm is found to differ, in its true direction;
    - `second_power`: likewise for the next best;
    - `ever`: `winner` at any look so far;
    - `planned_ever` and `planned_power`: a finding at any look so far, with `planned_rounds`.

    `covers` is the share of the method's 95% intervals that hold the true gap, and `overstated` the
    mean ratio of estimate to truth at the first finding that counts for `power`.
    """
    looks = [result.horizon] if looks is None else list(looks)
    estimate, stderr, rounds, given = _contrasts(result, method, control, looks)
    means = result.per_arm["mean"].unstack().to_numpy()[:, None]  # a run may draw its own
    others = np.delete(np.arange(means.shape[-1]), control)
    gaps = means[..., others] - means[..., [control]]
    differs, planned = (
        (holm(p_values(estimate / stderr, progress)) < ALPHA) & (given == 1)
        for progress in (None, rounds / result.horizon)
    )
    is_best = gaps == gaps.max(axis=-1, keepdims=True)
    is_second = gaps == np.where(is_best, -np.inf, gaps).max(axis=-1, keepdims=True)
    is_right = estimate * gaps > 0
    counts = is_right & (is_best & (gaps > 0) if arm is None else others == arm)
    found = differs & counts
    flags = {
        "winner": differs.any(axis=-1),
        "power": found.any(axis=-1),
        "ever": _so_far(differs),
        "planned_ever": _so_far(planned),
        "planned_power": _so_far(planned & counts),
    }
    if len(others) > 1:
        flags["second_power"] = (differs & is_right & is_second & (gaps > 0)).any(axis=-1)
    intervals = {name: share_interval(each) for name, each in flags.items()}
    held = abs(estimate - gaps) <= multiplier(ALPHA) * stderr  # no interval is a miss
    intervals["covers"] = mean_share_interval(held.mean(axis=-1))
    first = np.arange(len(found)), flags["power"].argmax(axis=1)
    lifts = np.where(found, estimate / np.where(gaps, gaps, np.nan), 0)[first].max(axis=-1)
    ratios = [mean_interval(lifts[runs] if runs.any() else [np.nan]) for runs in _so_far(found).T]
    columns = as_columns(intervals) | as_columns({"overstated": np.transpose(ratios)})
    return pd.DataFrame(columns, pd.Index(looks, name="round"))


def _so_far(findings: Flags) -> Flags:
    """From runs × looks × arms: whether any arm has had a finding by each look."""
    return np.logical_or.accumulate(findings.any(axis=-1), axis=1)
