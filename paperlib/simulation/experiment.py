"""The runs of an experiment, each from its own random streams, in blocks of bounded size."""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from operator import methodcaller
from typing import Any

import numpy as np
from numpy.random import Generator, SeedSequence, default_rng

from paperlib.arms import Arms, Bernoulli, Bounded, Drifting, Gaussian, RandomGaussian
from paperlib.checks import Floats, Ints
from paperlib.policies import BuiltIn, Kind, Policy, kind_of
from paperlib.policies.agent import Agent
from paperlib.policies.copies import parts_of
from paperlib.policies.dats_runs import DATSRuns
from paperlib.policies.jit import compiled
from paperlib.simulation import fresh, older_formats
from paperlib.simulation.players import Block, CompiledPlayer, Player, PythonPlayer

GRID_POINTS = 100
# Fixed, so that neither workers nor chunks decide which runs share a policy's generator.
RUNS_IN_LOCKSTEP = 512


def stream(seed: int, run: int, use: int = 0) -> Generator:
    """One of run `run`'s own generators, whatever other runs there are and wherever they play."""
    return default_rng(SeedSequence(seed, spawn_key=(run, use)))


@dataclass(frozen=True)
class Experiment:
    policy: Policy
    arms: Arms
    horizon: int
    seed: int
    batch_size: int
    stop_at: float
    runs: int
    version: int = 5  # a stored result keeps its own, and replays as it was played

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = {"runs": 1, "version": 3 if state.get("reseeds") else 2} | state  # a migration
        vars(self).update({field.name: state[field.name] for field in fields(self)})

    @cached_property
    def kind(self) -> Kind:
        return kind_of(self.policy)

    @property
    def n_arms(self) -> int:
        return len(self.arms.means)

    @cached_property
    def grid(self) -> Ints:
        """The rounds at which the curves are kept."""
        steps = range(1, GRID_POINTS + 1)
        return np.unique([-(-self.horizon * step // GRID_POINTS) for step in steps])

    @cached_property
    def outcome_type(self) -> np.dtype:
        """All that is kept of one run."""
        per_arm = ("mean", "pulls", "dropped_at", "estimate", "sigma")
        return np.dtype(
            [("stop_time", int), ("stop_arm", int), ("regret", float, (len(self.grid),))]
            + [(name, float, (self.n_arms,)) for name in per_arm]
        )

    @property
    def together(self) -> int:
        """How many runs one agent plays at once."""
        return RUNS_IN_LOCKSTEP if self.kind is Kind.ON_ARRAYS else 1

    def group_of(self, run: int) -> range:
        """The runs that are played at once with this one."""
        first = run - run % self.together
        return range(first, max(min(first + self.together, self.runs), run + 1))

    @cached_property
    def _in_order(self) -> Any:
        """The policy, with any value for each arm in the order of our arms."""
        policy = self.policy
        return policy._for_arms(self.arms.labels) if isinstance(policy, BuiltIn) else policy

    @cached_property
    def _fresh_agent(self) -> Agent:
        """Copying it for each run is quicker than checking the settings again."""
        return self._in_order.start(self.n_arms, self.horizon)

    @property
    def key(self) -> Any:
        """The cache's key for these runs. With a user's code or data it is None: no caching."""
        steady = self.arms.arms if type(self.arms) is Drifting else self.arms
        is_ours = type(steady) in (Gaussian, RandomGaussian, Bernoulli, Bounded)
        if not (is_ours and self.kind is Kind.BUILT_IN):
            return None
        agent = self._fresh_agent
        settings = repr(agent.rule), agent.run.item(), agent.arms.tolist()
        return settings, self.arms, self.horizon, self.seed, self.batch_size, self.stop_at

    def player(self, group: range | None = None, levels: Sequence[float] = ()) -> Player:
        """A fresh agent for a group of runs, by default the first, with its player.

        The player watches for a stop at each of the rising `levels`, by default `stop_at` alone.
        """
        watch = self.batch_size, levels or [self.stop_at]
        if self.kind is Kind.BUILT_IN:
            return CompiledPlayer(copy.copy(self._fresh_agent), *watch)
        group = group or self.group_of(0)
        runs = (len(group),) if self.kind is Kind.ON_ARRAYS else ()
        agent, streams = self._users_agent(group.start, *runs)
        if type(agent) is Agent:  # a user's start() may just hand on one of ours
            return CompiledPlayer(agent, *watch)
        labels = self.arms.labels if self.version >= 5 else None  # before, a Series was a list
        return PythonPlayer(agent, streams, (*runs, self.n_arms), group.start, *watch, labels)

    def _users_agent(self, run: int, *runs: int) -> tuple[Any, fresh.Globals]:
        name = "start_runs" if runs else "start"
        start = methodcaller(name, self.n_arms, self.horizon, *runs)
        if self.version >= 4:
            agent, streams = fresh.started(self._in_order, start, self.seed, run)
        else:
            agent, streams = older_formats.started(
                self._in_order, start, self.seed, run, self.version
            )
        for method in ("probabilities", "update"):
            if not callable(getattr(agent, method, None)):
                raise TypeError(
                    f"{type(self.policy).__name__}.{name}() returned {agent!r}, which has no "
                    f"{method}(); return an agent with probabilities() and update(arm, reward)"
                )
        parts = parts_of(agent)
        for part in parts:
            if isinstance(part, Agent):  # wrapped, it is asked as soon as its first pulls end
                part.wait_for_a_whole_batch(self.batch_size)
        for part in (on_arrays := [part for part in parts if isinstance(part, DATSRuns)]):
            if len(on_arrays) == 1 or self.version < 5:  # the run's copy is its own already
                part.policy = part.started_from
            if self.version < 5:
                part.__class__ = older_formats.RunsInStep
        return agent, streams

    def play(
        self,
        group: Sequence[int],
        outcomes: Any,
        keep_probabilities: bool = False,
        traced: int | None = None,
        rounds: int = 0,
        players: Sequence[Player] = (),
    ) -> Iterator[Block]:
        """Yield the blocks of one group of runs, and at the end fill in their `outcomes`.

        `traced` is the place in the group of a run whose state is kept. `rounds` ends it early.
        Several `players` meet the same random numbers. Then `outcomes` is players × runs, and the
        blocks are the last player's.
        """
        rounds, players = rounds or self.horizon, players or [self.player(self.group_of(group[0]))]
        block_rounds = players[0].block_rounds
        runs, n_arms = len(group), self.n_arms
        # With a generator for each purpose, the size of the blocks changes no result.
        choice_rngs = [stream(self.seed, run, 0) for run in group]
        reward_rngs = [stream(self.seed, run, 1) for run in group]
        means = [self.arms.draw_means(rng) for rng in reward_rngs]
        gaps = np.array([each.max() - each for each in means])
        shape = len(players), runs
        regrets, curves = np.zeros(shape), np.zeros((*shape, len(self.grid)))
        pulls = np.zeros((*shape, n_arms), np.int64)
        for start in range(0, rounds, block_rounds):
            span = range(start, min(start + block_rounds, rounds))
            draws, payouts = np.empty((runs, len(span))), []
            for row in range(runs):
                choice_rngs[row].random(out=draws[row])
                payouts.append(self.arms.payouts(reward_rngs[row], means[row], span, self.horizon))
            n_traced = 0 if traced is None else len(span)
            for i, player in enumerate(players):
                block = Block(
                    start,
                    draws,
                    payouts,
                    traced,
                    pulled=np.empty((len(span), runs), np.int64),
                    rewards=np.empty((len(span), runs)),
                    probabilities=np.empty((len(span) if keep_probabilities else 0, runs, n_arms)),
                    states=np.empty((n_traced, n_arms), player.state_type),
                )
                player.play(block)
                _tally(block.pulled, gaps, start, self.grid, regrets[i], curves[i], pulls[i])
            yield block
        outcomes = np.atleast_2d(outcomes)
        outcomes["mean"], outcomes["regret"], outcomes["pulls"] = means, curves, pulls
        for i, player in enumerate(players):
            first = player.stops[:, 0]
            stop = {"stop_time": first["round"], "stop_arm": first["arm"]}
            for name, values in (stop | player.final_state()).items():
                outcomes[name][i] = values


def outcomes_of(
    experiments: Sequence[Experiment], runs: range, played: Callable[[int], None]
) -> Any:
    """Runs × experiments, for each group that starts within `runs`. `played` hears of each block.

    Several experiments must differ only in which built-in policy they have. They meet the same
    random numbers, so those are drawn once.
    """
    first = experiments[0]
    groups = [first.group_of(run) for run in runs if run % first.together == 0]
    outcomes = np.zeros((sum(map(len, groups)), len(experiments)), first.outcome_type)
    for group in groups:
        rows = outcomes[group.start - groups[0].start :][: len(group)]
        for block in first.play(group, rows.T, players=[x.player(group) for x in experiments]):
            played(block.pulled.size)
    return outcomes


@compiled
def _tally(
    pulled: Ints,
    gaps: Floats,
    start: int,
    grid: Ints,
    regrets: Floats,
    curves: Floats,
    pulls: Ints,
) -> None:
    """Add a block to each run's pulls and regret, and note the regret at the grid's rounds."""
    for row in range(len(regrets)):
        regret, mark = regrets[row], 0
        while grid[mark] <= start:
            mark += 1
        for i in range(len(pulled)):
            pulls[row, pulled[i, row]] += 1
            regret += gaps[row, pulled[i, row]]
            if start + i + 1 == grid[mark]:
                curves[row, mark] = regret
                mark += 1
        regrets[row] = regret
