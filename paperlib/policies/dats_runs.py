"""The agent that takes the steps of dats.py in their order, and what it remembers between them."""

import copy
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from paperlib import checks
from paperlib.checks import LARGEST_REWARD, Flags, Floats, Ints
from paperlib.policies.agent import SUM_TOLERANCE, Agent
from paperlib.policies.copies import copy_of
from paperlib.policies.dats_compiled import DATS_ARM
from paperlib.policies.quadrature import prob_best
from paperlib.policies.state import ArmStates
from paperlib.policies.step_results import checked
from paperlib.policies.subclasses import STEPS

NO_WEIGHT = 1e-300  # Σ h before the first score: as good as 0, but it can be divided by


class DATSRuns:
    """Every array is (runs, arms), and each row behaves as the agent from `start` does.

    Steps 4 to 6 wait until someone asks for the probabilities. `t` is one number, or a column of
    them if the runs ended their first pulls in different rounds.
    """

    is_asked = True  # for agents pickled before this was kept

    def __init__(self, policy: Any, n_arms: int, horizon: int, runs: int) -> None:
        Agent(policy._rule(), n_arms, horizon)  # checks the sizes
        self.started_from, self.horizon = policy, horizon
        self.t: Any = 0
        self.has_belief: Any = False
        self.is_decided = self.is_asked = False
        # In Fortran order, NumPy's inner loops go over the many runs and not the few arms.
        zeros = np.zeros((checks.whole_number("runs", runs, at_least=1), n_arms), order="F")
        self.pulls = self.mean = self.previous_mean = self.score = self.h = zeros
        self.mu = self.sigma = self.sd = self.pi = zeros
        self.sums, self.in_play, self.best = ScoreSums(zeros), zeros == 0, zeros + 1 / n_arms

    @cached_property
    def policy(self) -> Any:
        """Its own copy, taken once a variant's `start_runs` has set up whatever it keeps."""
        return copy_of(self.started_from, shares_generators=True)

    @cached_property
    def own_steps(self) -> set[str]:
        return self.policy._overridden() & {*STEPS}

    def _take(self, step: str, *arguments: Any) -> Any:
        """A user's own step gets copies, which it may edit, and its result is checked."""
        method = getattr(self.policy, step)
        if step not in self.own_steps:
            return method(*arguments)
        copies = (x.copy("K") if isinstance(x, np.ndarray) else x for x in arguments)
        return checked(self.policy, step, method(*copies), self.pi.shape)

    def update(self, arms: ArrayLike, rewards: ArrayLike, probabilities: Any = None) -> None:
        """Learn from one round of each run. A rejected round leaves the agent as it was.

        `probabilities` are those that the arms were really drawn from: by default, the last that
        `probabilities()` gave out.
        """
        runs, n_arms = self.pi.shape
        arms = _one_a_run("arms", arms, runs, at_least=0, below=n_arms)
        cells = np.arange(runs), arms.astype(int)
        if (is_fraction := cells[1] != arms).any():
            raise ValueError(f"arms holds {arms[is_fraction][0]}; give whole numbers")
        rewards = _one_a_run("rewards", rewards, runs, above=-LARGEST_REWARD, below=LARGEST_REWARD)
        follows = probabilities is None and not self.is_asked  # each round follows the policy
        pi = self._up_to_date().pi if follows else self.pi
        pi = pi if probabilities is None else _drawn_from(probabilities, pi.shape)
        if (unlikely := (pi[cells] == 0) & (self.pulls[cells] >= self.policy.first_pulls)).any():
            raise ValueError(
                f"arm {cells[1][unlikely][0]} has probability 0 in run {unlikely.argmax()}, and "
                "its score divides by that; draw the arms from probabilities(), or give update() "
                "the probabilities that they were drawn from"
            )
        if follows:
            self.decide()
        self.learn(cells[1], rewards, pi)

    def learn(self, arms: Ints, rewards: Floats, pi: Floats) -> None:
        """Steps 2 and 3: score every active arm, pulled or not."""
        policy, reward = self.policy, rewards[:, None]
        pulled = (np.arange(self.pi.shape[1])[:, None] == arms).T
        pulls = self.pulls + pulled
        mean = self.mean + pulled * (reward - self.mean) / np.maximum(pulls, 1)
        if np.any(is_ready := self._has_first_pulls()):
            self.t = self.t + is_ready
            pi = np.maximum(pi, policy.delta) if policy.delta else pi
            is_scored = self.in_play & (pi > 0) & is_ready
            pi = np.where(is_scored, pi, 1.0)  # any value will do: these get no weight
            r_bar = mean if policy.peeking_mean else self.mean
            self.score = self._take("score", r_bar, pulled, reward, pi)
            self.h = is_scored * self._take("weight", pi, self._t)
            self.mu, self.sigma = self._take("average", self.sums, self.score, self.h)
        self.pulls, self.mean, self.previous_mean, self.is_decided = pulls, mean, self.mean, False

    def decide(self) -> None:
        """Steps 4 to 6, for each run whose first pulls and warm-up are over."""
        if self.is_decided:
            return
        policy, n_arms, self.is_decided = self.policy, self.pi.shape[1], True
        if self.has_belief is not True:
            is_due = (self.sums.h > NO_WEIGHT) & (self.t >= policy.warmup)
            self.has_belief = self._in_each_run(is_due | self.has_belief)
            in_turn = np.asfortranarray(np.eye(n_arms)[self.pulls.argmin(axis=1)])
            self.pi = np.where(self._has_first_pulls(), 1 / n_arms, in_turn)
        if self.has_belief is False:
            return

        def if_due(new: Any, old: Any) -> Any:
            return new if self.has_belief is True else np.where(self.has_belief, new, old)

        self.sd = self._take("believe", if_due(self.sigma, 1.0), self._t)
        if policy.eliminate:
            stays = self._take("drop", self.mu, self.sd, self.in_play, self.horizon)
            self.in_play = if_due(stays, True)
        self.best = if_due(prob_best(self.mu, self.sd, self.in_play), 1 / n_arms)
        self.pi = if_due(self._take("share_out", self.best, self.in_play, self._t), self.pi)

    @property
    def _t(self) -> Any:
        return self.t if isinstance(self.t, int) else np.maximum(self.t, 1.0)

    def _has_first_pulls(self) -> Any:
        is_scoring = isinstance(self.t, int) and self.t > 0
        return is_scoring or self._in_each_run(self.pulls >= self.policy.first_pulls)

    def _in_each_run(self, holds: Flags) -> Any:
        """Whether it holds for every arm: a column, or one flag if all the runs agree."""
        flags = holds.all(axis=1, keepdims=True)
        return flags if flags.any() != flags.all() else bool(flags.all())

    def probabilities(self) -> Floats:
        self.decide()
        self.is_asked = True
        return self.pi.copy("K")

    def prob_best(self) -> Floats:
        return self._up_to_date().best.copy("K")

    @property
    def active(self) -> Flags:
        return self._up_to_date().in_play.copy("K")

    def _up_to_date(self) -> "DATSRuns":
        """A decided copy of the agent, so that reading its state in mid-batch drops no arm."""
        if self.is_decided:
            return self
        twin = copy.copy(self)
        twin.decide()
        return twin

    def __copy__(self) -> "DATSRuns":
        """An independent agent. Only the sums and a variant's own state are changed in place."""
        twin, policy = object.__new__(type(self)), self.policy
        vars(twin).update(vars(self), sums=copy.deepcopy(self.sums))
        twin.policy = copy_of(policy) if self.own_steps else policy
        return twin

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


def _one_a_run(name: str, values: ArrayLike, runs: int, **limits: float) -> Floats:
    array = checks.numbers(name, values, **limits)
    if len(array) != runs:
        raise ValueError(f"{name} has {len(array)} values; give one for each of the {runs} runs")
    return array


def _drawn_from(probabilities: ArrayLike, shape: tuple[int, ...]) -> Floats:
    if hasattr(probabilities, "columns"):  # its labels could be in any order
        raise ValueError("probabilities is a table; give an array with the arms in their order")
    pi = np.asarray(probabilities, float)
    if pi.shape != shape:
        raise ValueError(f"probabilities has the shape {pi.shape}; give {shape}, runs by arms")
    is_sound = (pi >= 0).all(axis=1) & (abs(pi.sum(axis=1) - 1) <= SUM_TOLERANCE)
    if not is_sound.all():
        run = is_sound.argmin()
        raise ValueError(
            f"probabilities is {pi[run].tolist()} in run {run}; give numbers of at least 0 that "
            "sum to 1"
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
        return copy.deepcopy(self, {id(self._runs): copy.copy(self._runs)})

    def learn(self, pulled: Ints, rewards: Floats, probabilities: Floats) -> None:
        for t in range(len(pulled)):
            self._runs.learn(pulled[t, None], rewards[t, None], probabilities[t, None])
        self.run["round"] += len(pulled)
        self.arms, self._is_decided = self._runs.records(0), False

    def decide(self) -> None:
        self._runs.decide()
        self.arms, self._is_decided = self._runs.records(0), True

    def prob_best(self) -> Floats:
        return copy.copy(self._runs).prob_best()[0]
