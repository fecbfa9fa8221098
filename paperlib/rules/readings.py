"""Step 2 of DATS under two other readings of the supplement, for the ablation."""

import math

from paperlib.jit import inlined
from paperlib.rules.causal import sigma_hat
from paperlib.rules.shared import add_score, dr_score
from paperlib.rules.state import Arms, Run


@inlined
def observe(run: Run, arms: Arms, pulled: int, reward: float) -> None:
    for a in range(len(arms)):
        arm = arms[a]
        arm.weight = 0.0
        if arm.active and arm.pi > 0:
            mean, squares_before = arm.mean, arm.residual_squares
            if run.peeking_mean and a == pulled:
                mean += (reward - mean) / (arm.pulls + 1)
            add_score(arm, dr_score(mean, a == pulled, reward, arm.pi), math.sqrt(arm.pi))
            if run.running_centre:
                arm.residual_squares = squares_before + arm.pi * (arm.score - arm.estimate) ** 2
            arm.sigma = sigma_hat(arm, run.padding)
