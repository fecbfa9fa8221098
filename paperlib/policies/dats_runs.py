"""The agent that takes the steps of dats.py in their order, and what it remembers between them."""

import copy
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from paperlib.checks import Flags, Floats, Ints
from paperlib.policies.agent import SUM_TOLERANCE, Agent
from paperlib.policies.dats_compiled import DATS_ARM
from paperlib.policies.quadrature import prob_best
from paperlib.policies.state import ArmStates
from paperlib.policies.step_results import checked

NO_WEIGHT = 1e-300  # Σ h before the first score: as good as 0, but it can be divided by


class DATSRuns:
    """Every array is (runs, arms). Steps 4 to 6 wait until someone asks for their result."""

    def __init__(self, policy: Any, n_arms: int, horizon: int, runs: int) -> None:
        Agent(policy._rule(), n_arms, horizon)  # checks the sizes
        self.policy, self.horizon, self.t = policy, horizon, 0
        self.is_decided = self.has_belief = False
        # In Fortran order, NumPy's inner loops go over the many runs and not the few arms.
        zeros = np.zeros((runs, n_arms), order="F")
        self.pulls = self.mean = self.previous_mean = self.score = self.h = zeros
        self.mu = self.sigma = self.sd = self.pi = zeros
        self.sums, self.in_play, self.best = ScoreSums(zeros), zeros == 0, zeros + 1 / n_arms

    @cached_property
    def own_steps(self) -> set[str]:
        return self.policy._overridden()

    def trust_steps(self) -> None:
        """A migration: the runs that 0.3 stored were played with no copies and no checks."""
        self.own_steps, self.sums.hands_out_copies = set(), False

    def _take(self, step: str, *arguments: Any) -> Any:
        """A user's own step gets copies, which it may edit, and its result is checked."""
        method = getattr(self.policy, step)
        if step not in self.own_steps:
            return method(*arguments)
        copies = (x.copy("K") if isinstance(x, np.ndarray) else x for x in arguments)
        return checked(self.policy, step, method(*copies), self.pi.shape)

    def update(self, arms: Ints, rewards: Floats, probabilities: ArrayLike | None = None) -> None:
        """Steps 2 and 3: score every active arm, pulled or not.

        `probabilities` are those that the arms were really drawn from: by default, the last that
        `probabilities()` gave out.
        """
        policy, reward = self.policy, rewards[:, None]
        pulled = (np.arange(self.pi.shape[1])[:, None] == arms).T
        pi = self.pi if probabilities is None else _drawn_from(probabilities, pulled)
        pulls = self.pulls + pulled
        mean = self.mean + pulled * (reward - self.mean) / np.maximum(pulls, 1)
        if self.t or self.pulls.min() >= policy.first_pulls:
            self.t += 1
            pi = np.maximum(pi, policy.delta) if policy.delta else pi
            is_scored = self.in_play & (pi > 0)
            pi = np.where(is_scored, pi, 1.0)  # any value will do: these get no weight
            r_bar = mean if policy.peeking_mean else self.mean
            self.score = self._take("score", r_bar, pulled, reward, pi)
            self.h = is_scored * self._take("weight", pi, self.t)
            self.mu, self.sigma = self._take("average", self.sums, self.score, self.h)
        self.pulls, self.mean, self.previous_mean, self.is_decided = pulls, mean, self.mean, False

    def decide(self) -> None:
        """Steps 4 to 6, once the first pulls and the warm-up are over."""
        if self.is_decided:
            return
        policy, n_arms, self.is_decided = self.policy, self.pi.shape[1], True
        if not self.t and self.pulls.min() < policy.first_pulls:
            self.pi = np.eye(n_arms)[self.pulls.argmin(axis=1)]
        elif self.t < policy.warmup or not (self.has_belief or self.sums.h.min() > NO_WEIGHT):
            self.pi = np.full_like(self.pulls, 1 / n_arms)
        else:
            self.sd, self.has_belief = self._take("believe", self.sigma, self.t), True
            if policy.eliminate:
                self.in_play = self._take("drop", self.mu, self.sd, self.in_play, self.horizon)
            self.best = prob_best(self.mu, self.sd, self.in_play)
            self.pi = self._take("share_out", self.best, self.in_play, self.t)

    def probabilities(self) -> Floats:
        self.decide()
        return self.pi

    def prob_best(self) -> Floats:
        self.decide()
        return self.best

    @property
    def active(self) -> Flags:
        self.decide()
        return self.in_play

    def records(self, runs: int | slice) -> ArmStates:
        """The state of these runs in the records of state.py, which a trace and a result read."""
        fields = {
            "pulls": self.pulls,
            "mean": self.mean,
            "previous_mean": self.previous_mean,
            "pi": self.pi,
            "score": self.score,
            "weight": self.h,
            "estimate": self.mu,
            "has_estimate": self.sums.h > NO_WEIGHT,
            "sigma": self.sigma,
            "active": self.in_play,
        }
        records = np.zeros(self.pulls[runs].shape, DATS_ARM)
        for name, values in fields.items():
            records[name] = values[runs]
        records["first_pulls_left"] = np.maximum(self.policy.first_pulls - records["pulls"], 0)
        return records


def _drawn_from(probabilities: ArrayLike, pulled: Flags) -> Floats:
    if hasattr(probabilities, "columns"):  # its labels could be in any order
        raise ValueError("probabilities is a table; give an array with the arms in their order")
    pi = np.asarray(probabilities, float)
    if pi.shape != pulled.shape:
        raise ValueError(
            f"probabilities has the shape {pi.shape}; give {pulled.shape}, runs by arms"
        )
    is_sound = (pi >= 0).all(axis=1) & (abs(pi.sum(axis=1) - 1) <= SUM_TOLERANCE)
    is_sound &= (pi * pulled).sum(axis=1) > 0
    if not is_sound.all():
        run = is_sound.argmin()
        raise ValueError(
            f"probabilities is {pi[run].tolist()} in run {run}; give numbers of at least 0 that "
            "sum to 1, with more than 0 for the arm that was pulled"
        )
    return pi


class ScoreSums:
    """`h` = Σ h, `h_squared` = Σ h², `mean` = Σ hΓ / Σ h and `scatter` = Σ h² (Γ − mean)².

    The scatter stays centred, and is moved when the mean moves. Raw power sums would cancel to
    nothing when the rewards sit far from 0.
    """

    hands_out_copies = True

    def __init__(self, zeros: Floats) -> None:
        self.h, self.mean = zeros + NO_WEIGHT, zeros
        self.h_squared, self.scatter = zeros.copy("K"), zeros.copy("K")
        self._residuals = zeros.copy("K")  # Σ h² (Γ − mean)

    def add(self, score: Floats, h: Floats, recentre: bool = True) -> None:
        self.h += h
        move = h / self.h * (score - self.mean)
        self.mean = self.mean + move
        if recentre:
            shift = move * self.h_squared
            self.scatter += move * (shift - 2 * self._residuals)
            self._residuals -= shift
        residual = h * (score - self.mean)
        self.h_squared += h**2
        self._residuals += h * residual
        self.scatter = np.abs(self.scatter + residual**2)  # rounding can take a 0 below 0

    def estimate(self) -> Floats:
        """μ̂, which the caller may edit."""
        return self.mean.copy("K") if self.hands_out_copies else self.mean


class VariantAgent(Agent):
    """One run of a DATS whose steps are overridden, for stepping by hand."""

    def __init__(self, policy: Any, n_arms: int, horizon: int) -> None:
        super().__init__(policy._rule(), n_arms, horizon)
        self._runs = DATSRuns(policy, n_arms, horizon, 1)

    def __copy__(self) -> "VariantAgent":
        return copy.deepcopy(self, {id(self._runs.policy): self._runs.policy})

    def learn(self, pulled: Ints, rewards: Floats, probabilities: Floats) -> None:
        for t in range(len(pulled)):
            self._runs.pi = probabilities[t, None]
            self._runs.update(pulled[t, None], rewards[t, None])
        self.run["round"] += len(pulled)
        self.arms, self._is_decided = self._runs.records(0), False

    def decide(self) -> None:
        self._runs.decide()
        self.arms, self._is_decided = self._runs.records(0), True

    def prob_best(self) -> Floats:
        return copy.copy(self)._runs.prob_best()[0]
