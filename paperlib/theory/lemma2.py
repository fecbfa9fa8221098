"""The constants of A.1, the proof of Lemma 2.

Lemma 2 (inferred from its proof): with two arms, rewards within ±M, propensities of at least γ
and the κ below, the worse arm is dropped by round T₀ except with probability O(log³T / T²).
"""

import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from paperlib.checks import Floats
from paperlib.theory.concentration import envelope, variation_constant
from paperlib.theory.domains import checked, checked_setting
from paperlib.theory.thresholds import z_high


@dataclass(frozen=True)
class TwoArms:
    """One setting of A.1. Formulas are as printed, and not rounded, unless marked "repaired"."""

    horizon: int
    gamma: float
    bound: float
    gap: float

    def replace(self, **changes: Any) -> "TwoArms":
        """The same setting with some values changed."""
        return two_arms(**asdict(self) | changes)

    @property
    def floor(self) -> float:
        """The least propensity that A.1 assumes. DATS(gamma=γ) guarantees only half of it."""
        return self.gamma

    @property
    def kappa(self) -> float:
        """κ, chosen in step (a) after display (3)."""
        spread = 2 + 2 / math.sqrt(self.gamma) + 1 / self.gamma
        return self.bound * math.sqrt((48 * spread + 12) / self.gamma)

    @property
    def variance_cap(self) -> float:
        """4M²/γ + 1, the bound on V_{t,a} / t that display (4) uses for each arm (inferred)."""
        return 4 * self.bound**2 / self.gamma + 1

    @property
    def t0(self) -> float:
        """T₀, the first display of A.1: the deadline for dropping the worse arm."""
        belief = self.kappa * math.sqrt(2 * self.variance_cap) * z_high(self.horizon)
        noise = 8 * self.bound * math.sqrt(variation_constant(self.floor) * math.log(self.horizon))
        return (belief + noise) ** 2 / (self.gamma * self.gap**2)

    def guaranteed_lead(self, t: ArrayLike) -> Floats:
        """Display (4) rearranged: arm 1's least lead while both martingales keep to the envelope.

        It is a guarantee only where it is positive, and it reaches `z_high` at T₀.
        """
        t = checked("t", t, at_least=1)
        edge = envelope(t, horizon=self.horizon, bound=self.bound, floor=self.floor)
        margin = self.gap - 2 * edge / (math.sqrt(self.floor) * t)
        return margin / (self.kappa * np.sqrt(2 * self.variance_cap / (self.floor * t)))

    @property
    def best_lost_sum(self) -> float:
        """2T₀ log³T / T³, from step (a): the union bound over rounds 1 to T₀."""
        return 2 * self.t0 * (math.log(self.horizon) / self.horizon) ** 3

    @property
    def best_lost_bound(self) -> float:
        """2 log³T / T², after step (a): the same sum over at most T rounds."""
        return math.log(self.horizon) ** 3 * self.both_survive_bound

    @property
    def both_survive_bound(self) -> float:
        """2 / T², after display (4)."""
        return 2 / self.horizon**2

    @property
    def failure_bound(self) -> float:
        """(2 + log³T) / T², the last line of A.1."""
        return self.both_survive_bound + self.best_lost_bound / 2

    @property
    def failure_bound_repaired(self) -> float:
        """(2 + 2 log³T) / T², the sum of the two parts."""
        return self.both_survive_bound + self.best_lost_bound


def two_arms(*, horizon: int, gamma: float, bound: float, gap: float) -> TwoArms:
    """The constants of A.1 for horizon T, floor γ, rewards within ±M and gap Δ."""
    return TwoArms(*checked_setting(horizon, gamma, bound, gap))
