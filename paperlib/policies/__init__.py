"""The policies, a file for each family. Start with dats.py."""

from enum import Enum, auto
from typing import Any, Protocol, TypeAlias

from paperlib.policies.base import BuiltIn
from paperlib.policies.dats import DATS, TSDR, TSIPW, DATSClipping
from paperlib.policies.dats_compiled import TwoPhase
from paperlib.policies.guarded import GuardedDATS, GuardedThompson
from paperlib.policies.subclasses import STARTS
from paperlib.policies.thompson import Thompson, Uniform
from paperlib.policies.ucb import UCB

__all__ = ["DATS", "DATSClipping", "GuardedDATS", "GuardedThompson", "TSDR", "TSIPW", "Thompson"]
__all__ += ["TwoPhase", "UCB", "Uniform", "Policy", "Kind", "kind_of"]

DATSReading = DATS  # a migration: pickles of version 0.1 use this name


class OneRunPolicy(Protocol):
    """Its agent plays one run, with `probabilities()` and `update(arm, reward)`."""

    def start(self, n_arms: int, horizon: int, /) -> Any: ...


class ArrayPolicy(Protocol):
    """Its agent plays many runs at once: `probabilities()` is (runs, arms), and `update` takes
    an arm and a reward for each run."""

    def start_runs(self, n_arms: int, horizon: int, runs: int, /) -> Any: ...


Policy: TypeAlias = OneRunPolicy | ArrayPolicy


class Kind(Enum):
    BUILT_IN = auto()  # ours, with no step overridden: it plays in compiled code
    ON_ARRAYS = auto()  # a user's `start_runs`, or a variant of DATS
    ONE_RUN = auto()  # a user's `start`


def kind_of(policy: object) -> Kind:
    if isinstance(policy, type):
        raise TypeError(f"policy is the class {policy.__name__}; give {policy.__name__}(...)")
    if isinstance(policy, BuiltIn):
        if not (own := policy._overridden()):
            return Kind.BUILT_IN
    elif not (own := {name for name in STARTS if hasattr(policy, name)}):
        raise TypeError(
            f"policy is {policy!r}; give an object with start(n_arms, horizon), or with "
            "start_runs(n_arms, horizon, runs)"
        )
    return Kind.ONE_RUN if "start" in own and "start_runs" not in own else Kind.ON_ARRAYS
