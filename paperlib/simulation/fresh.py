"""A fresh start for a user's policy in each run: a copy of it, with random streams of its own."""

# ruff: noqa: NPY002 - the global generators are what this file is about

import random
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.random import BitGenerator, Generator, RandomState, SeedSequence

from paperlib.policies.copies import copy_of, generators, with_own_generators

_GLOBALS_IN_USE = threading.RLock()


def reseed(generators: list[Any], seeds: SeedSequence, children_too: bool = True) -> None:
    """Put each generator at the start of a stream of its own, whatever its seed was."""
    for generator, seed in zip(generators, seeds.spawn(len(generators)), strict=True):
        if isinstance(generator, Generator | BitGenerator):
            bits: Any = getattr(generator, "bit_generator", generator)
            bits.__setstate__((type(bits)(seed).state, seed if children_too else bits.seed_seq))
        elif isinstance(generator, RandomState):
            generator.seed(seed.generate_state(4))
        elif isinstance(generator, random.Random):
            generator.seed(seed.generate_state(4).astype("<u4").tobytes())
        else:
            generator.random_state = np.random.default_rng(seed)


def reseed_globals(seeds: SeedSequence) -> None:
    words = seeds.generate_state(8)
    np.random.seed(words[:4])
    random.seed(words[4:].astype("<u4").tobytes())


class Globals:
    """The generators behind `np.random.normal` and `random.random`, as one run has left them."""

    def __init__(self) -> None:
        self.states = np.random.get_state(legacy=False), random.getstate()

    def put_in_place(self) -> None:
        np.random.set_state(self.states[0])
        random.setstate(self.states[1])

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Put this run's states in place for a while, and then put the user's back.

        The generators belong to the whole process, so only one thread at a time may do this.
        """
        with _GLOBALS_IN_USE:
            users = Globals()
            try:
                self.put_in_place()
                yield
            finally:
                self.states = Globals().states
                users.put_in_place()


def started(policy: Any, start: Callable[[Any], Any], seed: int, run: int) -> tuple[Any, Globals]:
    """The agent that `start` makes of a copy of the policy, and the states that it plays with."""

    def give_streams(held: list[Any], use: int) -> None:
        reseed(held, SeedSequence(seed, spawn_key=(run, use)))
        reseed_globals(SeedSequence(seed, spawn_key=(run, use + 2)))

    def begin() -> tuple[Any, list[Any]]:
        # A policy may be its own agent, or share arrays with it, and must not outlive the run.
        own = copy_of(policy)
        give_streams(held := generators(own), use=2)
        return with_own_generators(start(own)), held

    streams = Globals()
    with streams.in_use():
        agent, in_policy = begin()
        in_agent = generators(agent)
        if any(each not in in_policy for each in in_agent):
            users = generators(begin()[0])  # what two agents share is the user's own object
            in_agent = [each for each in in_agent if each not in users]
        give_streams(in_agent, use=3)
    return agent, streams
