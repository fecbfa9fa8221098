"""Playing a block of rounds: compiled for our agents, in Python for anyone else's."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from paperlib import rules
from paperlib.agent import Agent
from paperlib.checks import Floats, Ints
from paperlib.jit import compiled
from paperlib.rules.shared import confident_arm
from paperlib.rules.state import Arms, Run, Slots

# How far from 1 a user's probabilities may sum; float32 arithmetic stays within it.
SUM_TOLERANCE = 1e-6


@dataclass
class Block:
    """Consecutive rounds. A player reads the first three fields and fills the others."""

    start: int  # rounds played before this block
    draws: Floats  # a uniform number a round, which picks the arm
    payouts: Floats  # arms × rounds
    pulled: Ints
    probabilities: Floats  # rounds × arms, or no rows when nobody is looking
    states: Arms  # likewise, after each round

    @property
    def rewards(self) -> Floats:
        return self.payouts[self.pulled, np.arange(len(self.pulled))]


def is_compiled(agent: Any) -> bool:
    # A subclass may override a method, which the compiled loop would never call.
    return type(agent) is Agent


@compiled
def pick(probabilities: Floats, draw: float) -> int:
    """The arm in whose share of [0, 1) `draw` falls; never one of probability 0."""
    chosen, below = 0, 0.0
    for a in range(len(probabilities)):
        if below <= draw and probabilities[a] > 0:
            chosen = a
        below += probabilities[a]
    return chosen


@compiled
def _play_compiled(
    run: Run,
    arms: Arms,
    slots: Slots,
    scratch: Floats,
    stop: Ints,
    stop_at: tuple[float, float],
    batch_size: int,
    draws: Floats,
    payouts: Floats,
    pulled: Ints,
    probabilities: Floats,
    states: Arms,
) -> None:
    for i in range(len(draws)):
        if len(probabilities):
            for a in range(len(arms)):
                probabilities[i, a] = arms[a].pi
        pulled[i] = pick(arms["pi"], draws[i])
        rules.observe(run, arms, pulled[i], payouts[pulled[i], i])
        if batch_size == 1 or run.round % batch_size == 0:
            rules.decide(run, arms, slots)
            if stop[1] < 0:
                stop[0], stop[1] = run.round, confident_arm(run, arms, *stop_at, scratch, slots)
        if len(states):
            for a in range(len(arms)):
                states[i, a] = arms[a]


class Player:
    """Takes an agent through a run and watches for its stop."""

    def __init__(self, agent: Any, n_arms: int, batch_size: int, stop_at: float) -> None:
        self.agent, self.n_arms, self.batch_size = agent, n_arms, batch_size
        self.stop_at = stop_at, NormalDist().inv_cdf(stop_at)
        self.stop = np.array([0, -1])  # the round and the arm; −1 until there is a stop
        self._probabilities = np.empty(n_arms)

    def play(self, block: Block) -> None:
        agent = self.agent
        if not is_compiled(agent):
            return self._play_in_python(block)
        stop_rule = self.stop, self.stop_at, self.batch_size
        rounds: Any = block.draws, block.payouts, block.pulled, block.probabilities, block.states
        _play_compiled(agent.run, agent.arms, agent.slots, self._probabilities, *stop_rule, *rounds)

    def _play_in_python(self, block: Block) -> None:
        has_belief = hasattr(self.agent, "prob_best")
        for i, draw in enumerate(block.draws):
            round_ = block.start + i + 1
            if (round_ - 1) % self.batch_size == 0:
                self._probabilities = self._ask("probabilities", round_)
            if len(block.probabilities):
                block.probabilities[i] = self._probabilities
            arm = block.pulled[i] = pick(self._probabilities, draw)
            self.agent.update(arm, float(block.payouts[arm, i]))
            if has_belief and self.stop[1] < 0 and round_ % self.batch_size == 0:
                belief = self._ask("prob_best", round_)
                if belief.max() >= self.stop_at[0]:
                    self.stop[:] = round_, belief.argmax()

    def _ask(self, method: str, round_: int) -> Floats:
        """Call one of the agent's methods, and insist on a distribution over the arms."""
        answer = getattr(self.agent, method)()
        try:
            values = np.array(answer, dtype=float)
        except (TypeError, ValueError):
            values = np.empty(0)
        if values.shape != (self.n_arms,):
            problem = f"is not a list of {self.n_arms} numbers"
        elif not values.min() >= 0:
            problem = "holds a negative number or NaN"
        elif abs(values.sum() - 1) > SUM_TOLERANCE:
            problem = f"sums to {values.sum():.8g}"
        else:
            return values
        raise ValueError(
            f"{type(self.agent).__name__}.{method}() returned {answer!r} in round {round_}, which "
            f"{problem}; return one probability an arm, each at least 0, that sum to 1"
        )
