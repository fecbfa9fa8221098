"""GuardedDATS (ours): DATS with a predictable variance."""

import math

from paperlib.jit import inlined
from paperlib.rules.shared import (
    add_score,
    believe,
    dr_score,
    drop_beaten_arms,
    mix_in_floor,
    pooled_variance,
)
from paperlib.rules.state import Arms, Run, Slots


@inlined
def observe(run: Run, arms: Arms, pulled: int, reward: float) -> None:
    for a in range(len(arms)):
        arm = arms[a]
        arm.weight = 0.0
        if arm.active and arm.pi > 0:
            add_score(arm, dr_score(arm.mean, a == pulled, reward, arm.pi), math.sqrt(arm.pi))
            arm.allocation_sd += 1 + (1 - arm.pi) / arm.pulls


@inlined
def decide(run: Run, arms: Arms, slots: Slots) -> None:
    pooled = pooled_variance(arms)
    if pooled == 0 or run.scored < 5 * len(arms):
        return
    for arm in arms:
        variance = (arm.reward_squares + 10 * pooled) / (arm.pulls + 9)
        arm.sigma = arm.belief_sd = math.sqrt(variance * arm.allocation_sd) / arm.weight_sum
    run.has_belief = True
    drop_beaten_arms(run, arms)
    believe(arms, arms["pi"], slots)
    mix_in_floor(arms, run.gamma)
