"""The compiled twin of dats.py: the same steps, for one run and an arm at a time."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from paperlib import checks
from paperlib.policies import steps
from paperlib.policies.base import share
from paperlib.policies.jit import inlined
from paperlib.policies.quadrature import believe
from paperlib.policies.state import ArmState, ArmStates, Run, Slots, arm_record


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

    def at(self, t: int) -> Any:
        return np.where(t <= self.switch, self.early, self.late)[()]


DATS_ARM = arm_record(
    weight_sum=float,  # Σ h
    weight_squares=float,  # Σ h²
    residual_sum=float,  # Σ h² (Γ − μ̂)
    residual_squares=float,  # Σ h² (Γ − μ̂)²
)


class DATSRule(NamedTuple):
    first_pulls_each: int
    warmup: int
    drop_power: int
    gamma: float
    clip: float
    power: float
    early_kappa: float
    late_kappa: float
    kappa_switch: float
    padding: float  # the "+ 1" in σ̂²
    doubly_robust: bool
    peeking_mean: bool
    running_centre: bool

    @property
    def arm_type(self) -> np.dtype:
        return DATS_ARM

    @property
    def zero_means_dropped(self) -> bool:
        return self.gamma > 0 or self.drop_power > 0

    def observe(self, run: Run, arms: ArmStates, pulled: int, reward: float) -> None:
        """Steps 2 and 3."""
        if not run.scored:
            return
        for a in range(len(arms)):
            arm = arms[a]
            arm.weight = 0.0
            pi = self.clip if arm.pi < self.clip else arm.pi  # NaN, for an absent arm, stays
            if arm.active and pi > 0:
                mean = arm.mean
                if self.peeking_mean and a == pulled:
                    mean += (reward - mean) / (arm.pulls + 1)
                score = steps.dr_score(mean if self.doubly_robust else 0.0, a == pulled, reward, pi)
                _add_score(arm, score, _weight_of(pi, self.power), not self.running_centre)
                squares = arm.residual_squares + self.padding * arm.weight_squares
                arm.sigma = math.sqrt(squares) / arm.weight_sum

    def decide(self, run: Run, arms: ArmStates, slots: Slots) -> None:
        """Steps 4 to 6."""
        if run.n_active == 1 or not steps.all_are_scored(run, arms):  # the last arm keeps π = 1
            return
        kappa = self.early_kappa if run.scored <= self.kappa_switch else self.late_kappa
        for arm in arms:
            arm.belief_sd = kappa * arm.sigma
        run.has_belief = True
        steps.drop_beaten_arms(run, arms)
        believe(arms, arms["pi"], slots)
        steps.mix_in_floor(run, arms, self.gamma)


@inlined
def _weight_of(pi: float, power: float) -> float:
    """π^power. The paper's two powers have forms that are quicker, and exact on any machine."""
    return math.sqrt(pi) if power == 0.5 else 1.0 if power == 0 else pi**power


@inlined
def _add_score(arm: ArmState, score: float, weight: float, recentre: bool) -> None:
    """Add one weighted score to the sums behind μ̂ and σ̂, as `ScoreSums.add` does on arrays."""
    move = steps.add_to_estimate(arm, score, weight)
    if recentre:
        arm.residual_squares += move * (move * arm.weight_squares - 2 * arm.residual_sum)
        arm.residual_sum -= move * arm.weight_squares
    residual = score - arm.estimate
    arm.weight_squares += weight**2
    arm.residual_sum += weight**2 * residual
    arm.residual_squares = max(arm.residual_squares + (weight * residual) ** 2, 0.0)


def rule_of(policy: Any) -> DATSRule:
    """The settings of one of the four policies in dats.py, checked."""
    kappa = policy.kappa
    if not isinstance(kappa, TwoPhase):
        kappa = checks.number("kappa", kappa, above=0, below=1e30)
        kappa = TwoPhase(kappa, kappa, 0)
    return DATSRule(
        first_pulls_each=checks.whole_number("first_pulls", policy.first_pulls, at_least=1),
        # A belief needs one score, so no warm-up and a warm-up of 1 are the same.
        warmup=max(checks.whole_number("warmup", policy.warmup), 1),
        drop_power=int(checks.switch("eliminate", policy.eliminate)),
        gamma=share("gamma", policy.gamma),
        clip=share("delta", policy.delta),
        power=share("power", policy.power),
        early_kappa=float(kappa.early),
        late_kappa=float(kappa.late),
        kappa_switch=float(kappa.switch),
        padding=float(checks.switch("plus_one", policy.plus_one)),
        doubly_robust=checks.switch("doubly_robust", policy.doubly_robust),
        peeking_mean=checks.switch("peeking_mean", policy.peeking_mean),
        running_centre=checks.switch("running_centre", policy.running_centre),
    )
