"""A log as arrays, and the table that it was parsed from."""

import warnings
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from paperlib.checks import Floats, Ints
from paperlib.logs import findings
from paperlib.logs.findings import Finding
from paperlib.logs.parsing.columns import Names
from paperlib.logs.parsing.table import Table

Known = Literal["all", "pulled", "none"]


class LogWarning(UserWarning):
    """The log was read, but something in it deserves a look."""


@dataclass(frozen=True)
class Log:
    """A log in order of play; `arms` are positions in `labels`.

    `known` says whose probabilities were logged. If only the pulled arm's, every column of
    `probabilities` repeats it: IPW, Hájek and DR divide by it only where the arm was pulled, and
    elsewhere need only that it is positive. If none, `probabilities` is NaN.
    """

    labels: list[Hashable]
    arms: Ints
    rewards: Floats
    probabilities: Floats
    known: Known
    reading: str = ""  # which of the source's columns were used for what
    findings: tuple[Finding, ...] = ()

    @cached_property
    def propensities(self) -> Floats:
        """The probability of the arm pulled in each round."""
        return self.probabilities[np.arange(len(self.arms)), self.arms]

    @cached_property
    def pulls(self) -> list[Ints]:
        """For each arm, the rounds in which it was pulled."""
        ends = np.bincount(self.arms, minlength=len(self.labels)).cumsum()
        small = self.arms.astype(np.min_scalar_type(len(self.labels)))  # these sort far quicker
        return np.split(np.argsort(small, kind="stable"), ends[:-1])

    @cached_property
    def is_randomised(self) -> bool:
        return not (self.propensities > 1 - 1e-9).all()

    @property
    def warnings(self) -> list[str]:
        return findings.messages(self.findings)

    @property
    def doubts(self) -> list[str]:
        return findings.doubts(self.findings)

    def frame(self) -> pd.DataFrame:
        """The log in its standard form."""
        data = {"arm": pd.Index(self.labels).take(self.arms), "reward": self.rewards}
        if self.known == "all":
            data |= {f"p_{label}": self.probabilities[:, k] for k, label in enumerate(self.labels)}
        elif self.known == "pulled":
            data["propensity"] = self.propensities
        return pd.DataFrame(data, index=pd.RangeIndex(1, len(self.arms) + 1, name="round"))


def warn(found: tuple[Finding, ...], depth: int = 0) -> None:
    """Raise Python warnings at the line that called our caller, or `depth` calls further out."""
    for message in findings.messages(found):
        warnings.warn(message, LogWarning, stacklevel=3 + depth)


class Parsed(NamedTuple):
    """What the checks look at. The three arrays are in the table's order, and not that of play."""

    log: Log
    table: Table
    names: Names
    time: list[int]  # the columns that gave the order
    spare: list[int]  # those that were not used
    moment: Ints  # each round's rank in time
    rows: Ints  # each round's position in the table
    arms: Ints
    rewards: Floats
    pulled: Floats | None  # the pulled arm's probability
