"""Thompson sampling, the uniform A/B test and UCB, all on sample averages.

Thompson, uniform   belief N(r̄, sd² / n); π = (1 − γ) P(largest) + γ / K, or 1 / K
UCB                 the largest r̄ + β √(s² log t / n)
"""

import math

from paperlib.jit import inlined
from paperlib.rules.shared import believe, mix_in_floor, pooled_variance
from paperlib.rules.state import Arm, Arms, Noise, Rule, Run, Slots


@inlined
def _own_variance(arm: Arm, pooled: float) -> float:
    """s², or the pooled variance while s² is 0: two equal binary rewards would starve the arm."""
    return arm.reward_squares / (arm.pulls - 1) if arm.reward_squares > 0 else pooled


@inlined
def decide_thompson(run: Run, arms: Arms, slots: Slots) -> None:
    pooled = 0.0
    if run.noise != Noise.KNOWN:
        pooled = pooled_variance(arms)
        if pooled == 0:
            return
    for arm in arms:
        if run.noise == Noise.KNOWN:
            variance = arm.known_sd**2
        else:
            variance = pooled if run.noise == Noise.POOLED else _own_variance(arm, pooled)
        arm.estimate = arm.mean
        arm.sigma = arm.belief_sd = math.sqrt(variance / arm.pulls)
    run.has_belief = True
    if run.rule == Rule.THOMPSON:
        believe(arms, arms["pi"], slots)
        mix_in_floor(arms, run.gamma)


@inlined
def decide_ucb(run: Run, arms: Arms) -> None:
    pooled, reach = pooled_variance(arms), run.beta * math.sqrt(math.log(run.round))
    highest, ties = -math.inf, 0
    for arm in arms:
        arm.estimate, arm.sigma = arm.mean, math.sqrt(_own_variance(arm, pooled) / arm.pulls)
        index = arm.estimate + reach * arm.sigma
        if index > highest:
            highest, ties = index, 0
        ties += index == highest
    for arm in arms:
        arm.pi = 1 / ties if arm.estimate + reach * arm.sigma == highest else 0.0
