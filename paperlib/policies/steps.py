"""The compiled steps that several families take, and the order of a round that all share."""

import math

from paperlib.checks import Floats
from paperlib.policies.jit import inlined
from paperlib.policies.quadrature import believe
from paperlib.policies.state import ArmState, ArmStates, Rule, Run, Slots


@inlined
def observe(rule: Rule, run: Run, arms: ArmStates, pulled: int, reward: float) -> None:
    """Learn from one reward: score it, add it to its arm's average, and count the first pulls."""
    run.round += 1
    if run.first_pulls_left == 0:
        run.scored += 1
    rule.observe(run, arms, pulled, reward)
    # Only now does r̄ see the reward: a score needs the average from before it.
    _add_reward(arms[pulled], reward)
    if run.first_pulls_left > 0 and arms[pulled].first_pulls_left > 0:
        arms[pulled].first_pulls_left -= 1
        run.first_pulls_left -= 1
        allocate_without_belief(run, arms)


@inlined
def decide(rule: Rule, run: Run, arms: ArmStates, slots: Slots) -> None:
    """Work out the next batch's probabilities, unless the first pulls or the warm-up still last."""
    if run.first_pulls_left == 0 and run.scored >= run.warmup:
        rule.decide(run, arms, slots)


@inlined
def _add_reward(arm: ArmState, reward: float) -> None:
    """Welford's update of r̄ and Σ (r − r̄)²."""
    arm.pulls += 1
    arm.previous_mean = arm.mean
    surprise = reward - arm.mean
    arm.mean += surprise / arm.pulls
    arm.reward_squares += surprise * (reward - arm.mean)


@inlined
def dr_score(mean_before: float, was_pulled: bool, reward: float, pi: float) -> float:
    """Γ = r̄ + 1{pulled} (r − r̄) / π."""
    return mean_before + was_pulled * (reward - mean_before) / pi


@inlined
def add_to_estimate(arm: ArmState, score: float, weight: float) -> float:
    """Update μ̂ = Σ hΓ / Σ h, and return how far it moved."""
    arm.score, arm.weight, arm.has_estimate = score, weight, True
    arm.weight_sum += weight
    move = weight / arm.weight_sum * (score - arm.estimate)
    arm.estimate += move
    return move


@inlined
def all_are_scored(run: Run, arms: ArmStates) -> bool:
    """Whether every active arm has a score. In a user's log, one may have had π = 0 throughout."""
    if not run.has_belief:
        for arm in arms:
            if arm.active and not arm.has_estimate:
                return False
    return True


@inlined
def pooled_variance(arms: ArmStates) -> float:
    squares, freedom = 0.0, 0
    for arm in arms:
        squares += arm.reward_squares
        freedom += arm.pulls - 1
    return squares / freedom if freedom > 0 else 0.0


@inlined
def believe_in_average(arm: ArmState, variance: float) -> None:
    arm.estimate, arm.has_estimate, arm.has_news = arm.mean, True, False
    arm.sigma = arm.belief_sd = math.sqrt(variance / arm.pulls)


@inlined
def believe_in_averages(arms: ArmStates, pools: bool) -> bool:
    """Bring r̄ and s / √n up to date. False while no arm's rewards vary."""
    pooled = math.nan
    for arm in arms:
        # An own variance of 0, as after two equal binary rewards, would starve the arm.
        if pools or arm.reward_squares == 0:
            pooled = pooled_variance(arms) if math.isnan(pooled) else pooled
            believe_in_average(arm, pooled)
        elif arm.has_news:
            believe_in_average(arm, arm.reward_squares / (arm.pulls - 1))
    return pooled != 0


@inlined
def _leader(arms: ArmStates) -> int:
    leader, highest = 0, -math.inf
    for a in range(len(arms)):
        if arms[a].active and arms[a].estimate > highest:
            leader, highest = a, arms[a].estimate
    return leader


@inlined
def _trails(arm: ArmState, rival: ArmState, z: float) -> bool:
    """Whether P(r̃_arm > r̃_rival) < Φ(−z)."""
    gap = rival.estimate - arm.estimate
    return gap > 0 and gap**2 > z**2 * (arm.belief_sd**2 + rival.belief_sd**2)


@inlined
def drop_beaten_arms(run: Run, arms: ArmStates) -> None:
    """Drop each arm that trails any arm that was active as this round began."""
    highest = -math.inf
    for arm in arms:
        highest = max(highest, arm.estimate if arm.active else highest)
    for arm in arms:
        # The first test spares most arms the search for a rival.
        if arm.active and highest - arm.estimate > run.drop_z * arm.belief_sd:
            for rival in arms:
                if (rival.active or rival.dropped_at == run.round) and _trails(
                    arm, rival, run.drop_z
                ):
                    arm.active, arm.dropped_at = False, run.round
                    run.n_active -= 1
                    break


@inlined
def mix_in_floor(run: Run, arms: ArmStates, gamma: float) -> None:
    """π ← (1 − γ) π + γ / |active|."""
    floor = gamma / run.n_active
    for arm in arms:
        arm.pi = (1 - gamma) * arm.pi + floor if arm.active else 0.0


@inlined
def add_own_floors(arms: ArmStates) -> None:
    """π ← (1 − Σ floor) π + floor, over the active arms."""
    rest = 1.0
    for arm in arms:
        rest -= arm.floor * arm.active
    if rest < 1:
        for arm in arms:
            arm.pi = max(rest, 0.0) * arm.pi + arm.floor * arm.active


@inlined
def allocate_without_belief(run: Run, arms: ArmStates) -> None:
    """Set π with no belief: the arms take turns in the first pulls, and then share evenly."""
    if run.first_pulls_left > 0 and run.takes_turns:
        next_arm = 0
        for a in range(len(arms)):
            arms[a].pi = 0.0
            if arms[a].pulls < arms[next_arm].pulls:
                next_arm = a
        arms[next_arm].pi = 1.0
    else:
        for arm in arms:
            arm.pi = arm.active / run.n_active
        add_own_floors(arms)


@inlined
def confident_arm(
    run: Run, arms: ArmStates, level: float, z: float, out: Floats, slots: Slots
) -> int:
    """The arm whose P(largest) has reached `level` = Φ(`z`), or −1."""
    if not run.has_belief:
        return -1
    leader = _leader(arms)
    # P(largest) is at most any pairwise probability, which settles most rounds without an integral.
    for a in range(len(arms)):
        if a != leader and arms[a].active and not _trails(arms[a], arms[leader], z):
            return -1
    believe(arms, out, slots)
    return leader if out[leader] >= level else -1
