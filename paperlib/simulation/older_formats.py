"""Starting a user's agent as an earlier release did, so that a stored result replays its runs.

No new simulation comes here. Formats 1 and 2 left a policy's generators as they were. Format 3
reseeded them in place, also those in closures and on classes. None checked a variant's steps.
Up to format 4, the agent from `start_runs` decided whenever it was looked at.
"""

import copy
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FunctionType
from typing import Any

import numpy as np
from numpy.random import SeedSequence

from paperlib.policies import copies
from paperlib.policies.dats_runs import DATSRuns
from paperlib.simulation import fresh


class Borrowed(fresh.Globals):
    """Some of the generators that a replay reseeds are the user's, so their states are put back."""

    def __init__(self) -> None:
        super().__init__()
        self._set_aside: dict[Any, Any] = {}

    def reseed(self, generators: list[Any], seeds: SeedSequence) -> None:
        for generator in generators:
            # NumPy's Generator and SciPy's distributions keep their state in one of their parts.
            holder = getattr(generator, "bit_generator", getattr(generator, "dist", generator))
            self._set_aside.setdefault(holder, holder.__getstate__())
        fresh.reseed(generators, seeds, children_too=False)

    def _swap_states(self) -> None:
        for holder, state in self._set_aside.items():
            self._set_aside[holder] = holder.__getstate__()
            holder.__setstate__(state)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        with super().in_use():
            self._swap_states()
            try:
                yield
            finally:
                self._swap_states()


def _generators(whole: Any) -> list[Any]:
    """In format 3's order, which decides the stream that each gets."""
    within = []
    for part in copies.parts_of(whole):
        within.append(part)
        if isinstance(part, FunctionType):
            within.extend(inspect.getclosurevars(part).nonlocals.values())
        elif isinstance(part, type):
            within.extend(value for kind in part.__mro__ for value in vars(kind).values())
    return list({id(part): part for part in within if copies.is_generator(part)}.values())


def started(
    policy: Any, start: Callable[[Any], Any], seed: int, run: int, version: int
) -> tuple[Any, fresh.Globals]:
    """The agent that `start` makes of a copy of the policy, and the states that it plays with."""
    streams = Borrowed()
    with streams.in_use():
        policy = copy.deepcopy(policy, copies.shared_by_copies(copies.parts_of(policy)))
        if version == 3:
            streams.reseed(_generators(policy), SeedSequence(seed, spawn_key=(run, 2)))
        agent = start(policy)
        if version == 3:
            streams.reseed(_generators(agent), SeedSequence(seed, spawn_key=(run, 3)))
    for part in copies.parts_of(agent):
        if isinstance(part, DATSRuns):
            part.own_steps, part.sums.hands_out_copies = set(), False
    return agent, streams


class RunsInStep(DATSRuns):
    """It checks no round, waits for its slowest run, and decides whenever it is looked at."""

    def update(self, arms: Any, rewards: Any, probabilities: Any = None) -> None:
        self.learn(arms, rewards, self.pi if probabilities is None else np.asarray(probabilities))

    def _in_each_run(self, holds: Any) -> bool:
        return bool(holds.all())

    def _up_to_date(self) -> DATSRuns:
        self.decide()
        return self

    def __copy__(self) -> DATSRuns:
        return copy.deepcopy(self, {id(self.policy): self.policy})
