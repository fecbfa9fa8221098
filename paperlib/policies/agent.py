"""An agent is one of our policies at work on one experiment: it holds what has been learned."""

import copy
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from paperlib import checks
from paperlib.checks import LARGEST_REWARD, Flags, Floats, Ints
from paperlib.policies import steps
from paperlib.policies.jit import compiled_for_each_rule
from paperlib.policies.quadrature import believe, new_slots
from paperlib.policies.state import RUN, ArmStates, Rule, Run, Slots, beliefs

# How far from 1 a user's probabilities may sum; float32 arithmetic stays within it.
SUM_TOLERANCE = 1e-6


class Agent:
    """What `policy.start` returns.

    It learns from each reward as it comes, and decides only when it is asked for probabilities.
    So it is right whether it is asked every round or once a batch.
    """

    def __init__(self, rule: Rule, n_arms: int, horizon: int, takes_turns: bool = True) -> None:
        n_arms = checks.whole_number("n_arms", n_arms, at_least=2)
        horizon = checks.whole_number("horizon", horizon, at_least=1)
        first_pulls = rule.first_pulls_each * n_arms
        if horizon < first_pulls:
            raise ValueError(
                f"horizon is {horizon}, but this policy starts with {first_pulls} first pulls on "
                f"{n_arms} arms; give a horizon of at least {first_pulls}"
            )
        self.rule, self.slots = rule, new_slots(n_arms)
        self.run: Run = np.zeros(1, RUN)[0]
        self.run["horizon"], self.run["n_active"] = horizon, n_arms
        self.run["first_pulls_left"], self.run["takes_turns"] = first_pulls, takes_turns
        self.run["warmup"], drop_power = getattr(rule, "warmup", 0), getattr(rule, "drop_power", 0)
        self.run["drop_z"] = (
            -NormalDist().inv_cdf(1 / horizon**drop_power) if drop_power else np.inf
        )
        self.arms: ArmStates = np.zeros(n_arms, rule.arm_type)
        self.arms["active"], self.arms["first_pulls_left"] = True, rule.first_pulls_each
        self.arms["pi"] = np.arange(n_arms) == 0 if takes_turns else 1 / n_arms
        self._given: Floats | None = None  # the probabilities that it last gave out
        self._is_decided = True

    def probabilities(self) -> Floats:
        """The probabilities to draw the next arm from, or all the arms of the next batch."""
        if not self._is_decided:
            self.decide()
        self._given = self.arms["pi"].copy()
        return self.arms["pi"].copy()

    def update(self, arm: int, reward: float, probabilities: ArrayLike | None = None) -> None:
        """Learn from one round. A rejected round leaves the agent as it was.

        `probabilities` are those that the arm was really drawn from: by default, the last that
        `probabilities()` gave out.
        """
        arm = checks.whole_number("arm", arm)
        if arm >= len(self.arms):
            raise ValueError(f"arm is {arm}; give a number from 0 to {len(self.arms) - 1}")
        reward = float(reward) if isinstance(reward, bool | np.bool_) else reward
        reward = checks.number("reward", reward, above=-LARGEST_REWARD, below=LARGEST_REWARD)
        if probabilities is not None:
            pi = self._checked(probabilities)
        elif self._given is not None:
            pi = self._given
        else:  # never asked, so each round is taken to follow the policy
            pi = self._up_to_date().arms["pi"].copy()
        has_scores = "weight_sum" in self.arms.dtype.names
        if has_scores and pi[arm] == 0 and not self.arms["first_pulls_left"][arm]:
            raise ValueError(
                f"arm {arm} has probability 0 in round {self.run['round'] + 1}, and its score "
                "divides by that; draw the arm from probabilities(), or give update() the "
                "probabilities that it was drawn from"
            )
        if probabilities is None and self._given is None and not self._is_decided:
            self.decide()
        self.learn(np.array([arm]), np.array([reward]), pi[None])

    def _checked(self, probabilities: ArrayLike) -> Floats:
        if labels := checks.labels_of(probabilities):  # the arms' numbers, or a row of a log
            prefix = "p_" if str(labels[0]).startswith("p_") else ""
            arms = [f"{prefix}{arm}" for arm in range(len(self.arms))]
            probabilities = checks.in_order("probabilities", dict(probabilities), arms)  # type: ignore
        pi = checks.numbers("probabilities", probabilities, at_least=0)
        if len(pi) != len(self.arms) or abs(pi.sum() - 1) > SUM_TOLERANCE:
            raise ValueError(
                f"probabilities is {pi.tolist()}; give one for each of the {len(self.arms)} arms, "
                "that sum to 1"
            )
        return pi

    def prob_best(self) -> Floats:
        """Each arm's chance of being the best, before any floor. Equal until it has a belief."""
        now, out = self._up_to_date(), np.full(len(self.arms), 1 / len(self.arms))
        if now.run["has_belief"]:
            _believe(now.rule, now.arms, out, now.slots)
        return out

    @property
    def active(self) -> Flags:
        """Which arms have not been dropped."""
        return self._up_to_date().arms["active"].copy()

    @property
    def state(self) -> pd.DataFrame:
        """A row an arm: pulls, r̄, μ̂, σ̂, the next round's π, and whether it is active."""
        arms = self._up_to_date().arms
        columns = {name: arms[name] for name in ("pulls", "mean")} | beliefs(arms)
        columns |= {name: arms[name] for name in ("pi", "active")}
        return pd.DataFrame(columns, copy=True).rename_axis("arm")

    def _up_to_date(self) -> "Agent":
        """A decided copy of the agent, so that reading its state in mid-batch drops no arm."""
        if self._is_decided:
            return self
        twin = copy.copy(self)
        twin.decide()
        return twin

    def split_after(
        self, pulled: Ints, rewards: Floats, logged: Floats, in_play: Flags, joined_later: Flags
    ) -> Floats:
        """The next batch's probabilities, after a log in which arms may have come and gone.

        `logged` holds each round's probabilities. The agent must be fresh, and is used up.
        """
        each = self.rule.first_pulls_each
        # An arm that left before its first pulls were done must not hold up the others.
        kept = np.flatnonzero(in_play | (np.bincount(pulled, minlength=len(in_play)) >= each))
        rounds = np.flatnonzero(np.isin(pulled, kept))
        pulled, logged = np.searchsorted(kept, pulled[rounds]), logged[rounds][:, kept]
        self.arms = self.arms[kept]
        self.arms["active"], self.run["n_active"] = in_play[kept], in_play.sum()
        self.run["takes_turns"] = False

        # An arm that joins later is absent until it has had its first pulls, and then gets the
        # warm-up. The other arms keep the scores that they had by then.
        is_ready = True
        for arm in np.flatnonzero(joined_later[kept]):
            pulls = np.flatnonzero(pulled == arm)
            has_first_pulls, self.arms["first_pulls_left"][arm] = len(pulls) >= each, 0
            if has_first_pulls:
                logged[: pulls[each - 1] + 1, arm] = np.nan
            if self.arms["active"][arm]:
                is_ready &= has_first_pulls and len(pulled) - pulls[each - 1] > self.run["warmup"]

        if is_ready:
            self.run["first_pulls_left"] = self.arms["first_pulls_left"].sum()
            self.learn(pulled, rewards[rounds], np.ascontiguousarray(logged))
        self.decide()  # an agent that has learned nothing splits evenly
        pi = np.zeros(len(in_play))
        pi[kept] = self.probabilities()
        return pi

    def wait_for_a_whole_batch(self, batch_size: int) -> None:
        """Decide nothing before the end of the batch in which the first pulls end."""
        self.run["warmup"] = max(self.run["warmup"], -self.run["first_pulls_left"] % batch_size)

    def learn(self, pulled: Ints, rewards: Floats, probabilities: Floats) -> None:
        """Learn from rounds that are already checked. NaN marks an arm that had not yet joined."""
        _learn(self.rule, self.run, self.arms, pulled, rewards, probabilities)
        self._is_decided = False

    def decide(self) -> None:
        _decide(self.rule, self.run, self.arms, self.slots)
        self._is_decided = True

    def __copy__(self) -> "Agent":
        """An independent agent. Copying bytes is many times quicker than copying records."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), slots=new_slots(len(self.arms)))
        twin.run = np.frombuffer(bytearray(self.run.tobytes()), RUN)[0]
        twin.arms = np.frombuffer(bytearray(self.arms.tobytes()), self.arms.dtype)
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"run": np.array([self.run]), "slots": None}  # mere working space

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, run=state["run"].copy()[0], slots=new_slots(len(state["arms"])))


@compiled_for_each_rule
def _learn(
    rule: Rule, run: Run, arms: ArmStates, pulled: Ints, rewards: Floats, probabilities: Floats
) -> None:
    for t in range(len(pulled)):
        for a in range(len(arms)):
            arms[a].pi = probabilities[t, a]
        steps.observe(rule, run, arms, pulled[t], rewards[t])


@compiled_for_each_rule
def _decide(rule: Rule, run: Run, arms: ArmStates, slots: Slots) -> None:
    steps.allocate_without_belief(run, arms)  # in place of the probabilities that it was told
    steps.decide(rule, run, arms, slots)


@compiled_for_each_rule
def _believe(rule: Rule, arms: ArmStates, out: Floats, slots: Slots) -> None:
    believe(arms, out, slots)
