"""GuardedDATS, which is ours. With n an arm's pulls and t the round:

    μ̂ = Σ hΓ / Σ h,  h = π^power            first pulls count, with π = 1
    σ̂² = s² (1 + 80/t) Σ (h²/π) (1 + (1 − π)/n) / (Σ h)²
    s² = the arm's sample variance shrunk toward the pooled one, but never below its own
    drop a if P(r̃_a > r̃_b) < 1/T² for some active b
    π ∝ P(largest)², and until an arm reaches 95% the leader leaves explore × (1 − t/T) to the rest

The sum in σ̂² is the variance that the probabilities predict, not the scatter of the scores so
far, so it has the rewards' units and is right from the first round.

The constants were tuned one at a time, on arms and seeds that no notebook reports, to keep wrong
stops rare. It is weakest when the best arm is far noisier than its rivals.
"""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from paperlib import checks
from paperlib.policies import steps
from paperlib.policies.base import BuiltIn, share
from paperlib.policies.jit import inlined
from paperlib.policies.quadrature import believe
from paperlib.policies.state import ArmStates, Run, Slots, arm_record

GUARDED_ARM = arm_record(
    weight_sum=float,  # Σ h
    predicted_squares=float,  # what Σ h² (Γ − μ̂)² is expected to be, for sd 1
)


class GuardedRule(NamedTuple):
    gamma: float
    explore: float
    power: float
    doubly_robust: bool
    first_pulls_each: int = 8
    drop_power: int = 2
    pooled_pseudo_pulls: int = 100
    caution_rounds: int = 80
    sure: float = 0.95

    @property
    def arm_type(self) -> np.dtype:
        return GUARDED_ARM

    @property
    def zero_means_dropped(self) -> bool:
        return True

    def observe(self, run: Run, arms: ArmStates, pulled: int, reward: float) -> None:
        for a in range(len(arms)):
            arm = arms[a]
            arm.weight = 0.0
            pi = 1.0 * (a == pulled) if run.first_pulls_left > 0 else arm.pi
            if pi > 0:
                weight, h2_over_pi = pi, pi
                if self.power != 1:
                    weight, h2_over_pi = pi**self.power, pi ** (2 * self.power - 1)
                steps.add_to_estimate(
                    arm, steps.dr_score(arm.mean, a == pulled, reward, pi), weight
                )
                arm.predicted_squares += h2_over_pi * (1 + (1 - pi) / max(arm.pulls, 1))

    def decide(self, run: Run, arms: ArmStates, slots: Slots) -> None:
        pooled, pseudo_pulls = steps.pooled_variance(arms), self.pooled_pseudo_pulls
        if pooled == 0 or not steps.all_are_scored(run, arms):
            return
        # Most wrong stops are early ones, on a few lucky rewards.
        caution = 1 + self.caution_rounds / run.round
        for arm in arms:
            n, squares = arm.pulls, arm.reward_squares
            shrunk = (squares + pseudo_pulls * pooled) / (n - 1 + pseudo_pulls)
            variance = max(shrunk, squares / (n - 1)) * caution
            if self.doubly_robust:
                arm.sigma = math.sqrt(variance * arm.predicted_squares) / arm.weight_sum
            else:
                arm.estimate, arm.sigma = arm.mean, math.sqrt(variance / n)
            arm.belief_sd = arm.sigma
        run.has_belief = True
        if run.n_active == 1:  # the last arm keeps π = 1
            return
        steps.drop_beaten_arms(run, arms)
        believe(arms, arms["pi"], slots)
        _sharpen_and_cap(arms, self.explore * max(1 - run.round / run.horizon, 0.0), self.sure)
        steps.mix_in_floor(run, arms, self.gamma)


@inlined
def _sharpen_and_cap(arms: ArmStates, rivals_due: float, sure: float) -> None:
    """Turn P(largest) into π. Squaring it takes pulls from the hopeless arms.

    Until the leader's P(largest) reaches `sure`, the other arms together get at least `rivals_due`.
    """
    leader, whole = 0, 0.0
    for a in range(len(arms)):
        whole += arms[a].pi ** 2
        if arms[a].pi > arms[leader].pi:
            leader = a
    lead, factor = arms[leader].pi ** 2 / whole, 1 / whole
    if arms[leader].pi < sure and 1 - lead < rivals_due:
        lead, factor = 1 - rivals_due, factor * rivals_due / (1 - lead)
    for arm in arms:
        arm.pi = factor * arm.pi**2
    arms[leader].pi = lead


@dataclass(frozen=True, kw_only=True)
class GuardedDATS(BuiltIn):
    """Our experimental DATS. It seldom drops the best arm, and the rewards' unit does not matter.

    `explore` (0 to 0.5) is the share held for the leader's rivals until one arm is 95% sure; more
    of it buys an earlier stop with regret. The weights are π^`power`, and the paper's power is 0.5.
    Raise the floor `gamma` if you will want intervals for the losing arms afterwards. It stays
    uniform until some arm's rewards vary.
    """

    gamma: float = 0.0005
    explore: float = 0.4
    power: float = 1.0
    doubly_robust: ClassVar[bool] = True

    def _rule(self) -> GuardedRule:
        explore = checks.number("explore", self.explore, at_least=0, at_most=0.5)
        gamma, power = share("gamma", self.gamma), share("power", self.power)
        return GuardedRule(gamma, explore, power, self.doubly_robust)


class GuardedThompson(GuardedDATS):
    """A fair rival for GuardedDATS: it has the same tuning, but uses plain sample averages."""

    doubly_robust = False
