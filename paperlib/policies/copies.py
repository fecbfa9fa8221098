"""Copying a user's policy, which may hold random generators and things that cannot be copied."""

import copy
import io
import pickle
import random
from types import BuiltinMethodType
from typing import Any

import numpy as np
from numpy.random import BitGenerator, Generator, RandomState

_GLOBAL_GENERATORS = np.random.normal.__self__, random.random.__self__  # type: ignore


def can_be_copied(part: Any) -> bool:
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
            return True if is_numbers or is_generator(part) or not can_be_copied(part) else None

    Walk(io.BytesIO()).dump(whole)
    return list(found.values())


def generators(whole: Any) -> list[Any]:
    return list(filter(is_generator, parts_of(whole)))


def shared_by_copies(parts: list[Any]) -> dict[int, Any]:
    """What cannot be copied, such as an open file, in the form of a memo for `copy.deepcopy`."""
    return {id(x): x for x in parts if not (can_be_copied(x) or hasattr(x, "__deepcopy__"))}


def copy_of(policy: Any, shares_generators: bool = False) -> Any:
    """A deep copy. Its generators are its own, and repeat the original's numbers, unless shared."""
    parts = parts_of(policy)
    copies = shared_by_copies(parts)
    if shares_generators:
        return copy.deepcopy(policy, copies | {id(x): x for x in parts if is_generator(x)})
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
