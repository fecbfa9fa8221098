"""The policies as users set them up. Their formulas are in `paperlib.rules`."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Protocol

import numpy as np

from paperlib import checks
from paperlib.agent import Agent
from paperlib.checks import LARGEST_REWARD
from paperlib.rules import guarded
from paperlib.rules.state import Noise, Rule


class Policy(Protocol):
    """Anything `simulate` runs. The agent needs `probabilities()` and `update(arm, reward)`."""

    def start(self, n_arms: int, horizon: int, /) -> Any: ...


@dataclass(frozen=True)
class TwoPhase:
    """The proofs' schedule for κ: `early` for the first `switch` scored rounds, then `late`."""

    early: float
    late: float
    switch: float

    def __post_init__(self) -> None:
        checks.number("early", self.early, above=0, below=1e30)
        checks.number("late", self.late, above=0, below=1e30)
        checks.number("switch", self.switch, at_least=0)


def _causal_settings(kappa: float | TwoPhase, warmup: int, first_pulls: int) -> dict[str, Any]:
    """Check and lay out what the four causal policies have in common."""
    if not isinstance(kappa, TwoPhase):
        kappa = checks.number("kappa", kappa, above=0, below=1e30)
        kappa = TwoPhase(kappa, kappa, 0)
    return {
        "rule": Rule.CAUSAL,
        "first_pulls_each": checks.whole_number("first_pulls", first_pulls, at_least=1),
        # A belief needs one score, so no warm-up and a warm-up of 1 are the same.
        "warmup": max(checks.whole_number("warmup", warmup), 1),
        "early_kappa": kappa.early,
        "late_kappa": kappa.late,
        "kappa_switch": kappa.switch,
        "padding": 1.0,
    }


def _gamma(value: float) -> float:
    return checks.number("gamma", value, at_least=0, at_most=1)


class _Compiled:
    """A policy that is a set of settings for `paperlib.rules`, checked as it is made."""

    def _settings(self) -> dict[str, Any]:
        raise NotImplementedError

    def __post_init__(self) -> None:
        self._settings()

    def start(self, n_arms: int, horizon: int) -> Agent:
        """A fresh agent for one experiment of `horizon` rounds."""
        return Agent(n_arms, horizon, **self._settings())


@dataclass(frozen=True)
class _Causal(_Compiled):
    gamma: float = 0.01
    kappa: float | TwoPhase = 1.0
    warmup: int = 0
    _: KW_ONLY
    first_pulls: int = 1
    doubly_robust: ClassVar[bool] = True
    adaptive_weights: ClassVar[bool] = True

    def _settings(self) -> dict[str, Any]:
        return _causal_settings(self.kappa, self.warmup, self.first_pulls) | {
            "gamma": _gamma(self.gamma),
            "doubly_robust": self.doubly_robust,
            "adaptive_weights": self.adaptive_weights,
        }


class DATS(_Causal):
    """Doubly adaptive Thompson sampling, as reconstructed: doubly robust scores, weights √π.

    `gamma` is the share of even exploration, `kappa` widens the belief, and `warmup` (ours) keeps
    π uniform for that many rounds after the `first_pulls` of each arm.
    """


class TSDR(_Causal):
    """DATS with equal weights."""

    adaptive_weights = False


class TSIPW(_Causal):
    """DATS with equal weights and inverse propensity scores."""

    doubly_robust = False
    adaptive_weights = False


@dataclass(frozen=True)
class DATSClipping(_Compiled):
    """DATS with no floor, and max(π, `delta`) in place of π in the score and the weight."""

    delta: float = 0.001
    kappa: float | TwoPhase = 1.0
    warmup: int = 0
    _: KW_ONLY
    first_pulls: int = 1

    def _settings(self) -> dict[str, Any]:
        clip = checks.number("delta", self.delta, at_least=0, at_most=1)
        choices = {"doubly_robust": True, "adaptive_weights": True, "clip": clip}
        return _causal_settings(self.kappa, self.warmup, self.first_pulls) | choices


@dataclass(frozen=True)
class DATSReading(_Causal):
    """DATS under other readings of the supplement; the defaults are `DATS` itself.

    `peeking_mean` lets r̄ include the current reward, and `running_centre` centres each term of σ̂²
    on that round's μ̂.
    """

    _: KW_ONLY
    eliminate: bool = True
    plus_one: bool = True
    peeking_mean: bool = False
    running_centre: bool = False

    def _settings(self) -> dict[str, Any]:
        return super()._settings() | {
            "rule": Rule.READING,
            "padding": float(self.plus_one),
            "peeking_mean": self.peeking_mean,
            "running_centre": self.running_centre,
            **({} if self.eliminate else {"drop_z": math.inf}),
        }


@dataclass(frozen=True, kw_only=True)
class GuardedDATS(_Compiled):
    """Ours, and experimental: a DATS that keeps its best arm and has no units.

    `explore` (0 to 0.5) is the share held for the leader's rivals until one arm is 95% sure; more
    of it buys an earlier stop with regret. The weights are π^`power`, and the paper's power is 0.5.
    Raise the floor `gamma` if you will want intervals for the losing arms afterwards.
    """

    gamma: float = 0.0005
    explore: float = 0.4
    power: float = 1.0
    doubly_robust: ClassVar[bool] = True

    def _settings(self) -> dict[str, Any]:
        return {
            "rule": Rule.GUARDED,
            "first_pulls_each": guarded.FIRST_PULLS,
            "drop_power": 2,
            "doubly_robust": self.doubly_robust,
            "gamma": _gamma(self.gamma),
            "explore": checks.number("explore", self.explore, at_least=0, at_most=0.5),
            "power": checks.number("power", self.power, at_least=0, at_most=1),
        }


class GuardedThompson(GuardedDATS):
    """The control for GuardedDATS: all of its tuning, on plain sample averages."""

    doubly_robust = False


def _noise_settings(sd: Any) -> dict[str, Any]:
    if sd is None:
        return {"noise": Noise.POOLED, "first_pulls_each": 2}
    if isinstance(sd, str):
        if sd != "per_arm":
            raise ValueError(f"sd is {sd!r}; give a number, one an arm, None or 'per_arm'")
        return {"noise": Noise.PER_ARM, "first_pulls_each": 2}
    checks.one_or_each("sd", sd, np.size(sd), at_least=0, below=LARGEST_REWARD)
    return {"noise": Noise.KNOWN, "first_pulls_each": 1, "known_sd": sd}


@dataclass(frozen=True)
class Thompson(_Compiled):
    """Gaussian Thompson sampling on sample averages, with an optional floor `gamma`.

    `sd` is the rewards' known sd (one, or one an arm), None for the pooled sample sd, or
    "per_arm" for each arm's own.
    """

    sd: float | Sequence[float] | str | None = None
    gamma: float = 0.0

    def _settings(self) -> dict[str, Any]:
        return _noise_settings(self.sd) | {"rule": Rule.THOMPSON, "gamma": _gamma(self.gamma)}


@dataclass(frozen=True)
class Uniform(_Compiled):
    """An A/B test: π = 1/K throughout, and Thompson sampling's belief for the stop rule."""

    sd: float | Sequence[float] | str | None = None

    def _settings(self) -> dict[str, Any]:
        return _noise_settings(self.sd) | {"rule": Rule.UNIFORM}


@dataclass(frozen=True)
class UCB(_Compiled):
    """The arm with the largest r̄ + `beta` √(s² log t / n). It has no belief and never stops."""

    beta: float

    def _settings(self) -> dict[str, Any]:
        beta = checks.number("beta", self.beta, at_least=0)
        return _noise_settings("per_arm") | {"rule": Rule.UCB, "beta": beta}
