"""One arm's view of a log, whose cost follows the arm's pulls and not the log's length.

If a log lacks the other arms' probabilities, then between two pulls of an arm every round has the
same score and the same weight. So one row can stand for that whole stretch.
"""

from typing import NamedTuple

import numpy as np

from paperlib import estimators
from paperlib.checks import Flags, Floats, Ints
from paperlib.estimators import Fit, Method
from paperlib.logs import Log


class Stretches(NamedTuple):
    pulled: Flags
    rewards: Floats
    pi: Floats
    lengths: Ints | int  # how many rounds each row stands for

    def fit(self, method: Method) -> Fit:
        as_only_arm = np.where(self.pulled, 0, -1), self.rewards, self.pi[:, None], 0
        return estimators.fit_arm(method, *as_only_arm, repeats=self.lengths)


def of(log: Log, arm: int) -> Stretches:
    if log.known == "all":  # the arm's probability may change in every round
        return Stretches(log.arms == arm, log.rewards, log.probabilities[:, arm], 1)
    pulls = log.pulls[arm]
    starts = np.concatenate([[0], np.column_stack([pulls, pulls + 1]).ravel()])
    lengths = np.diff(starts, append=len(log.arms))
    starts, lengths = starts[lengths > 0], lengths[lengths > 0]
    return Stretches(
        log.arms[starts] == arm, log.rewards[starts], log.propensities[starts], lengths
    )


class Control:
    """The control's fit over every round, ready to be subtracted from each other arm's."""

    def __init__(self, log: Log, method: Method, arm: int) -> None:
        self.fit = estimators.fit_arm(method, log.arms, log.rewards, log.probabilities, arm)
        self.errors_so_far = np.append(0, self.fit.errors.cumsum())

    def difference(self, fit: Fit, lengths: Ints | int) -> tuple[float, float]:
        """`estimators.difference`, for a fit whose rows stand for `lengths` rounds."""
        if isinstance(lengths, int):
            return estimators.difference(fit, self.fit)
        controls_errors = np.diff(self.errors_so_far[lengths.cumsum()], prepend=0)
        covariance = (fit.errors / np.sqrt(lengths) * controls_errors).sum()
        variance = fit.stderr**2 + self.fit.stderr**2 - 2 * covariance
        return fit.estimate - self.fit.estimate, np.sqrt(np.maximum(variance, 0))
