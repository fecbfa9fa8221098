"""DATS and its three siblings, in plain NumPy. The sections cited are the supplement's.

After the first pulls, each round takes six steps. Step 1, which draws an arm from π, is taken by
whoever runs the experiment. The others are the methods of `Causal`. Every array is (runs, arms),
and t counts the scored rounds from 1.

To change a step, override it in a subclass. Do not edit it here alone: an unchanged policy plays
through its compiled twin, dats_compiled.py, and a test holds the two equal.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from paperlib.checks import Flags, Floats
from paperlib.policies.agent import Agent
from paperlib.policies.base import BuiltIn
from paperlib.policies.dats_compiled import DATSRule, TwoPhase, rule_of
from paperlib.policies.dats_runs import DATSRuns, ScoreSums, VariantAgent
from paperlib.policies.step_results import checked
from paperlib.policies.subclasses import STEPS


@dataclass(frozen=True, kw_only=True, repr=False)
class Causal(BuiltIn):
    """The steps that the paper's four policies share. The switches choose other readings.

    `peeking_mean` lets r̄ include the current reward, and `running_centre` centres each term of σ̂²
    on that round's μ̂.
    """

    first_pulls: int = 1
    eliminate: bool = True
    plus_one: bool = True
    peeking_mean: bool = False
    running_centre: bool = False

    # What the steps use unless a policy below has a setting of the same name. These have no
    # annotations, or the dataclass would make them settings of all four.
    gamma = 0.0
    delta = 0.0
    power = 0.5
    doubly_robust = True
    warmup = 0
    kappa = 1.0  # type: float | TwoPhase

    _steps = STEPS

    def score(self, mean: Floats, pulled: Flags, reward: Floats, pi: Floats) -> Floats:
        """Step 2 (A.1). Γ = r̄ + 1{pulled} (r − r̄) / π, with `reward` of shape (runs, 1)."""
        baseline = mean if self.doubly_robust else 0.0
        return baseline + pulled * (reward - baseline) / pi

    def weight(self, pi: Floats, t: int) -> Floats:
        """Step 3 (A.1). h = √π, or another power of π."""
        return pi**self.power

    def average(self, sums: ScoreSums, score: Floats, h: Floats) -> tuple[Floats, Floats]:
        """Step 3 (A.1). μ̂ = Σ hΓ / Σ h, and σ̂² = Σ h² [(Γ − μ̂)² + 1] / (Σ h)²."""
        sums.add(score, h, recentre=not self.running_centre)
        return sums.estimate(), np.sqrt(sums.scatter + self.plus_one * sums.h_squared) / sums.h

    def believe(self, sigma: Floats, t: int) -> Floats:
        """Step 4 (A.1). Each arm's mean is r̃ ~ N(μ̂, κ² σ̂²). Returns that sd."""
        kappa = self.kappa.at(t) if isinstance(self.kappa, TwoPhase) else self.kappa
        return kappa * sigma

    def drop(self, mu: Floats, sd: Floats, active: Flags, horizon: int) -> Flags:
        """Step 5 (A.2). Drop a if P(r̃_a > r̃_b) < 1/T for an active b. Returns those that stay."""
        z = -NormalDist().inv_cdf(1 / horizon)
        rivals, variance = np.where(active, mu, -np.inf), sd**2
        # First a quick test, against the highest mean and the lowest variance. Few arms fail it.
        lead = rivals.max(axis=1, keepdims=True) - mu
        at_risk = active & (lead**2 > z**2 * (variance + variance.min(axis=1, keepdims=True)))
        stays = active.copy("K")
        if at_risk.any():
            run, a = np.nonzero(at_risk)
            spread = np.sqrt(variance[run] + variance[run, a, None])
            stays[run, a] = (rivals[run] - mu[run, a, None] <= z * spread).all(axis=1)
        return stays

    def floor(self, t: int) -> float:
        """Step 6 (B.2). γ, the share of even exploration."""
        return self.gamma

    def share_out(self, best: Floats, active: Flags, t: int) -> Floats:
        """Step 6 (B.2). π = (1 − γ) P(r̃ is largest) + γ / |active|; `best` is that P."""
        gamma = checked(self, "floor", self.floor(t), (len(best), 1))
        return (1 - gamma) * best + gamma * active / active.sum(axis=1, keepdims=True)

    def start_runs(self, n_arms: int, horizon: int, runs: int) -> DATSRuns:
        """An agent that takes these steps for many runs at once."""
        return DATSRuns(self, n_arms, horizon, runs)

    def start(self, n_arms: int, horizon: int) -> Agent:
        """A fresh agent for one experiment of `horizon` rounds."""
        if self._overridden() & {*self._steps}:
            return VariantAgent(self, n_arms, horizon)
        return super().start(n_arms, horizon)

    def _rule(self) -> DATSRule:
        return rule_of(self)


@dataclass(frozen=True, repr=False)
class _WithFloor(Causal):
    gamma: float = 0.01
    kappa: float | TwoPhase = 1.0
    warmup: int = 0


@dataclass(frozen=True, repr=False, kw_only=True)
class DATS(_WithFloor):
    """Doubly adaptive Thompson sampling, as reconstructed: doubly robust scores, weights √π.

    `gamma` is the share of even exploration, `kappa` widens the belief, and `warmup` (ours) keeps
    π uniform for that many rounds after the `first_pulls` of each arm. The weights are π^`power`.
    """

    power: float = 0.5


class TSDR(_WithFloor):
    """DATS with equal weights."""

    power = 0.0


class TSIPW(_WithFloor):
    """DATS with equal weights and inverse propensity scores."""

    power, doubly_robust = 0.0, False


@dataclass(frozen=True, repr=False)
class DATSClipping(Causal):
    """DATS with no floor, and max(π, `delta`) in place of π in the score and the weight (B.2)."""

    delta: float = 0.001
    kappa: float | TwoPhase = 1.0
    warmup: int = 0
