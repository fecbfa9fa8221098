"""Playing a block of rounds: compiled for our agents, in Python for anyone else's."""

import math
import reprlib
from collections.abc import Hashable, Sequence
from contextlib import suppress
from statistics import NormalDist
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from paperlib import checks
from paperlib.arms import Payouts
from paperlib.checks import Flags, Floats, Ints
from paperlib.policies import steps
from paperlib.policies.agent import SUM_TOLERANCE, Agent
from paperlib.policies.dats_compiled import DATS_ARM
from paperlib.policies.dats_runs import DATSRuns
from paperlib.policies.jit import compiled, compiled_for_each_rule, inlined
from paperlib.policies.state import ArmStates, Rule, Run, Slots, beliefs
from paperlib.policies.ucb import UCBRule
from paperlib.simulation.fresh import Globals

# Arms × rounds in a block: small enough for little memory and a prompt Ctrl-C.
BLOCK_CELLS = 262_144
# Runs × arms × rounds of a group in lockstep; each run's part of a block has a fixed cost.
GROUP_CELLS = 3_000_000
# When some arm's P(largest) first reaches `level` = Φ(`z`). The arm is −1 until it does.
STOP = np.dtype([("level", float), ("z", float), ("round", int), ("arm", int)])


class Block(NamedTuple):
    """Consecutive rounds of a group of runs. A player fills the last four fields."""

    start: int  # rounds played before this block
    draws: Floats  # runs × rounds: uniform numbers, which pick the arms
    payouts: list[Payouts]  # one a run
    traced: int | None  # the place in the group of the run whose states are kept
    pulled: Ints  # rounds × runs
    rewards: Floats  # likewise
    probabilities: Floats  # rounds × runs × arms, or no rounds when nobody is looking
    states: ArmStates  # rounds × arms, after each round, or no rounds


def no_stops_yet(levels: Sequence[float]) -> Any:
    """A STOP for each of the `levels`, which rise."""
    return np.array([(level, NormalDist().inv_cdf(level), 0, -1) for level in levels], STOP)


@inlined
def reward_of(noise: Floats, scale: Floats, shift: Floats, arm: int, i: int) -> float:
    return scale[arm] * noise[min(arm, len(noise) - 1), i] + shift[arm]


@inlined
def pick(probabilities: Floats, draw: float) -> int:
    """The arm in whose share of [0, 1) `draw` falls; never one of probability 0."""
    chosen, below = 0, 0.0
    for a in range(len(probabilities)):
        if below > draw:
            break
        if probabilities[a] > 0:
            chosen = a
        below += probabilities[a]
    return chosen


@compiled_for_each_rule
def _play_compiled(
    rule: Rule,
    run: Run,
    arms: ArmStates,
    slots: Slots,
    scratch: Floats,
    stops: Any,
    batch_size: int,
    rounds: Any,
) -> None:
    draws, (noise, scale, shift), pulled, rewards, probabilities, states = rounds
    run.defers = batch_size == 1 and len(probabilities) == 0
    passed = 0
    for stop in stops:
        passed += stop.arm >= 0
    for i in range(len(draws)):
        rule.before_draw(draws[i], run, arms, slots)
        if len(probabilities):
            for a in range(len(arms)):
                probabilities[i, a] = arms[a].pi
        arm = pulled[i] = pick(arms["pi"], draws[i])
        reward = rewards[i] = reward_of(noise, scale, shift, arm, i)
        steps.observe(rule, run, arms, arm, reward)
        if batch_size == 1 or run.round % batch_size == 0:
            steps.decide(rule, run, arms, slots)
            while passed < len(stops):
                stop = stops[passed]
                stop.round = run.round
                stop.arm = steps.confident_arm(run, arms, stop.level, stop.z, scratch, slots)
                if stop.arm < 0:
                    break
                passed += 1
        if len(states):
            for a in range(len(arms)):
                states[i, a] = arms[a]


class CompiledPlayer:
    """Takes one of our agents through a run, and watches for its stop."""

    reports_drops = True

    def __init__(self, agent: Agent, batch_size: int, levels: Sequence[float]) -> None:
        self.agent, self.batch_size = agent, batch_size
        self.stops = no_stops_yet(levels)[None]  # runs × levels
        self.block_rounds = max(BLOCK_CELLS // len(agent.arms), 1)
        self.scratch = np.empty(len(agent.arms))
        self.state_type = agent.arms.dtype
        # UCB's coin for ties is no design to weight by, and must not pass for one in a log.
        self.has_belief = self.randomises = not isinstance(agent.rule, UCBRule)

    def play(self, block: Block) -> None:
        agent, watch = self.agent, (self.scratch, self.stops[0], self.batch_size)
        filled = block.pulled[:, 0], block.rewards[:, 0], block.probabilities[:, 0], block.states
        rounds = block.draws[0], block.payouts[0], *filled
        _play_compiled(agent.rule, agent.run, agent.arms, agent.slots, *watch, rounds)

    def final_state(self) -> dict[str, Any]:
        agent = self.agent
        dropped_at = np.where(agent.arms["active"], np.nan, agent.arms["dropped_at"])
        if agent.run["round"] % self.batch_size:  # the estimates take in an unfinished batch
            agent.decide()
        return beliefs(agent.arms) | {"dropped_at": dropped_at}


class PythonPlayer:
    """Takes a user's agent through its runs, checks its answers, and watches for their stops.

    `shape` is that of its probabilities: (arms,) for one run, and (runs, arms) on arrays.
    """

    randomises = True

    def __init__(
        self,
        agent: Any,
        streams: Globals,
        shape: tuple[int, ...],
        first_run: int,
        batch_size: int,
        levels: Sequence[float],
        labels: list[Hashable] | None,
    ) -> None:
        self.agent, self.shape, self.batch_size = agent, shape, batch_size
        self.streams, self.on_arrays, self.first_run = streams, len(shape) == 2, first_run
        runs, n_arms = table = shape if self.on_arrays else (1, *shape)
        self.block_rounds = min(max(GROUP_CELLS // (runs * n_arms), 1), 2_000)
        self.has_belief, self.labels = hasattr(agent, "prob_best"), labels
        self.reports_drops = self._active() is not None
        self.stops, self._is_watching = np.tile(no_stops_yet(levels), (runs, 1)), self.has_belief
        self._dropped_at, self._pulls = np.full(table, np.nan), np.zeros(table)
        self._in_first_pulls = np.full(runs, batch_size > 1)
        self._probabilities = np.empty(table)
        # Only a variant of DATS lets us see inside it.
        self.state_type = DATS_ARM if isinstance(agent, DATSRuns) else None

    def play(self, block: Block) -> None:
        with self.streams.in_use():
            self._play(block)

    def _play(self, block: Block) -> None:
        noise, scale, shift = map(np.array, zip(*block.payouts, strict=True))
        # Each round's numbers are put side by side, which is far quicker to read.
        draws, noise = block.draws.T.copy(), noise.T.copy()
        for i, (arms, rewards) in enumerate(zip(block.pulled, block.rewards, strict=True)):
            round_ = block.start + i + 1
            self._refresh_probabilities(round_)
            if len(block.probabilities):
                block.probabilities[i] = self._probabilities
            _pull(self._probabilities, draws[i], noise[i], scale, shift, arms, rewards)
            if self.batch_size > 1 and self._in_first_pulls.any():
                self._note_first_pulls(arms)
            if self.on_arrays:  # copies, which the agent may keep or change
                self.agent.update(arms.copy(), rewards.copy())
            else:
                self.agent.update(arms.item(), rewards.item())
            if round_ % self.batch_size == 0:
                self._note_stops_and_drops(round_)
            if block.traced is not None:
                block.states[i] = self.agent.records(block.traced)

    def _refresh_probabilities(self, round_: int) -> None:
        if (round_ - 1) % self.batch_size == 0:
            self._probabilities = self.ask("probabilities", round_)
        elif (rows := self._in_first_pulls).any():
            self._probabilities[rows] = self.ask("probabilities", round_)[rows]

    def _note_first_pulls(self, arms: Ints) -> None:
        """In batches, an agent that starts by trying each arm in turn is asked in every round.

        That lasts while it gives probability 1 to one of the arms with the fewest pulls.
        """
        cells = np.arange(len(arms)), arms
        is_due = self._pulls[cells] == self._pulls.min(axis=1)
        self._in_first_pulls &= is_due & (self._probabilities[cells] == 1)
        self._pulls[cells] += 1

    def _note_stops_and_drops(self, round_: int) -> None:
        if isinstance(self.agent, DATSRuns):  # or each look would decide on a copy
            self.agent.decide()
        if self._is_watching:
            self._is_watching = _note_stops(self.ask("prob_best", round_), round_, self.stops)
        if self.reports_drops:
            if (active := self._active()) is None:
                raise ValueError(
                    f"{type(self.agent).__name__}.active is {self.agent.active!r} in round "
                    f"{round_}; keep it an array of True or False, of shape {self.shape}"
                )
            _note_drops(active, round_, self._dropped_at)

    def _active(self) -> Flags | None:
        """The agent's `active`, or None if it has none or uses that name for something else."""
        active: Any = getattr(self.agent, "active", None)
        if str(getattr(active, "dtype", "")) == "bool" or hasattr(active, "columns"):
            active = self._in_order("active", active)
        with suppress(ValueError):  # a ragged list
            if isinstance(active, np.ndarray | list | tuple):
                flags = np.array(active, order="C")
                if flags.dtype == bool and flags.shape == self.shape:
                    return flags.reshape(-1, self.shape[-1])
        return None

    def _in_order(self, name: str, answer: Any) -> Any:
        """A dict, a Series or a table's columns go by the arms' labels, or by their numbers."""
        if self.labels is None or not hasattr(answer, "keys"):
            return answer
        name, numbers = f"{type(self.agent).__name__}.{name}", range(len(self.labels))
        if hasattr(answer, "columns") and not answer.index.is_monotonic_increasing:
            raise ValueError(f"{name} has its rows out of order; keep each run in its own row")
        by_label, keys = dict(answer), sorted(map(str, answer.keys()))
        if keys != sorted(map(str, numbers)):
            return np.transpose(checks.in_order(name, by_label, self.labels))
        if keys == sorted(map(str, self.labels)) and not checks.are_numbered(self.labels):
            raise ValueError(
                f"{name} has values for {list(by_label)}, which may be the arms' numbers or their "
                f"labels {self.labels}; give an array, in the order of those labels"
            )
        return np.transpose(checks.in_order(name, by_label, numbers))

    def final_state(self) -> dict[str, Any]:
        believed: dict[str, Any] = {"estimate": np.nan, "sigma": np.nan}
        if isinstance(self.agent, DATSRuns):
            believed = beliefs(self.agent.records(slice(None)))
        return believed | {"dropped_at": self._dropped_at}

    def ask(self, method: str, round_: int) -> Floats:
        """Call one of the agent's methods, and check that it gives probabilities for each run."""
        answer = self._in_order(f"{method}()", getattr(self.agent, method)())
        try:
            values = np.array(answer, dtype=float, order="C")
        except (TypeError, ValueError):
            values = np.empty(0)
        run = f"run {self.first_run}"
        if values.shape == self.shape:
            values = values.reshape(-1, self.shape[-1])
            if (row := _first_that_is_no_distribution(values, SUM_TOLERANCE)) < 0:
                return values
            run, shown = f"run {self.first_run + row}", repr(values[row].tolist())
            problem = f"sums to {values[row].sum():.8g}"
            if not values[row].min() >= 0:
                problem = "holds a negative number or NaN"
        elif self.on_arrays:
            run = f"runs {self.first_run} to {self.first_run + self.shape[0] - 1}"
            shown = f"an array of shape {values.shape}" if values.size else reprlib.repr(answer)
            problem = f"is not (runs, arms) = {self.shape}"
        else:
            shown, problem = repr(answer), f"is not a list of {self.shape[0]} numbers"
        raise ValueError(
            f"{type(self.agent).__name__}.{method}() returned {shown} in round {round_} of {run}, "
            f"which {problem}; return one probability an arm, each at least 0, that sum to 1"
        )


Player: TypeAlias = CompiledPlayer | PythonPlayer


@compiled
def _first_that_is_no_distribution(rows: Floats, tolerance: float) -> int:
    for row in range(len(rows)):
        whole, lowest = 0.0, 0.0
        for a in range(rows.shape[1]):
            whole, lowest = whole + rows[row, a], min(lowest, rows[row, a])
        if lowest < 0 or not abs(whole - 1) <= tolerance:
            return row
    return -1


@compiled
def _pull(
    probabilities: Floats,
    draws: Floats,
    noise: Floats,
    scale: Floats,
    shift: Floats,
    pulled: Ints,
    rewards: Floats,
) -> None:
    """One round of each run. `noise` has a column a run, and the others have a row a run."""
    for row in range(len(probabilities)):
        arm = pulled[row] = pick(probabilities[row], draws[row])
        rewards[row] = reward_of(noise, scale[row], shift[row], arm, row)


@compiled
def _note_stops(belief: Floats, round_: int, stops: Any) -> bool:
    """Returns whether any stop is still to come."""
    is_waiting = False
    for row in range(len(belief)):
        for stop in stops[row]:
            for a in range(belief.shape[1]):
                if stop.arm < 0 and belief[row, a] >= stop.level:
                    stop.round, stop.arm = round_, a
            is_waiting |= stop.arm < 0
    return is_waiting


@compiled
def _note_drops(active: Flags, round_: int, dropped_at: Floats) -> None:
    for row in range(len(active)):
        for a in range(active.shape[1]):
            if active[row, a] != math.isnan(dropped_at[row, a]):
                dropped_at[row, a] = math.nan if active[row, a] else round_
