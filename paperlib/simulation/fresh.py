"""A fresh start for a user's policy in each run: a copy of it, with random streams of its own."""

# ruff: noqa: NPY002 - the global generators are what this file is about

import copy
import io
import pickle
import random
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import BuiltinMethodType
from typing import Any

import numpy as np
from numpy.random import BitGenerator, Generator, RandomState, SeedSequence

_GLOBAL_GENERATORS = np.random.normal.__self__, random.random.__self__  # type: ignore
_GLOBALS_IN_USE = threading.RLock()


def _can_be_copied(part: Any) -> bool:
    try:
        # A string is a global's name, as of a function that is wrapped in lru_cache.
        return not isinstance(part.__reduce_ex__(pickle.DEFAULT_PROTOCOL), str)
    except Exception:  # an object's own __reduce__ may raise anything
        return False


def is_generator(part: Any) -> bool:
    kind = type(part)
    is_frozen = kind.__module__.startswith("scipy.stats") and kind.__name__.endswith("_frozen")
    is_plain = isinstance(part, Generator | BitGenerator | RandomState | random.Random)
    return is_frozen or (is_plain and part not in _GLOBAL_GENERATORS)


def parts_of(whole: Any) -> list[Any]:
    """Each object that `whole` holds, at any depth, in the order in which pickle meets them."""
    found: dict[int, Any] = {}

    class Walk(pickle.Pickler):
        def persistent_id(self, part: Any) -> bool | None:
            """None goes on into the part, and anything else passes over its insides."""
            if id(part) in found:
                return True
            found[id(part)] = part
            is_numbers = isinstance(part, np.ndarray) and not part.dtype.hasobject
            return True if is_numbers or is_generator(part) or not _can_be_copied(part) else None

    Walk(io.BytesIO()).dump(whole)
    return list(found.values())


def generators(whole: Any) -> list[Any]:
    return list(filter(is_generator, parts_of(whole)))


def shared_by_copies(policy: Any, parts: list[Any]) -> dict[int, Any]:
    """What cannot be copied, such as an open file, in the form of a memo for `copy.deepcopy`."""
    shared = {}
    for part in parts:
        if not (_can_be_copied(part) or hasattr(part, "__deepcopy__")):
            if part is policy or (isinstance(part, Iterator) and not isinstance(part, io.IOBase)):
                raise TypeError(
                    f"{type(policy).__name__} cannot be copied because of a {type(part).__name__}, "
                    "so each run would go on from the last; make that object in start()"
                )
            shared[id(part)] = part
    return shared


def copy_of(policy: Any) -> Any:
    """A deep copy, in which every generator is the copy's own."""
    parts = parts_of(policy)
    copies = shared_by_copies(policy, parts)
    for part in parts:
        # deepcopy would leave a method such as random.Random().random tied to the original.
        if isinstance(part, BuiltinMethodType) and is_generator(part.__self__):
            copies[id(part)] = getattr(copy.deepcopy(part.__self__, copies), part.__name__)
    return with_own_generators(copy.deepcopy(policy, copies))


def with_own_generators(thing: Any) -> Any:
    """Give `thing` a copy of each generator on its class, which is then left as it is."""
    on_class = {k: v for kind in type(thing).__mro__ for k, v in vars(kind).items()}
    if held := {name: value for name, value in on_class.items() if is_generator(value)}:
        own = copy.deepcopy(held) | vars(thing)
        vars(thing).clear()  # the order of the generators decides which stream each gets
        vars(thing).update(own)
    return thing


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
