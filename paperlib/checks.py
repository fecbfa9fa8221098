"""Argument checks that name the value, the place and the fix."""

import math
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from numbers import Real
from pathlib import Path
from typing import Any, cast

import numpy as np
import psutil
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]
Flags = NDArray[np.bool_]

# Rewards are squared and divided by small probabilities; this leaves room for both.
LARGEST_REWARD = 1e100
# psutil sees the host's memory, also inside a container such as Binder's.
CONTAINER_LIMITS = [
    Path("/sys/fs/cgroup", name) for name in ("memory.max", "memory/memory.limit_in_bytes")
]


class RunError(ValueError):
    """A problem that the command line and IPython report in plain words, with no traceback."""

    def _render_traceback_(self) -> list[str]:
        return [f"paperlib: {self}", *getattr(self, "__notes__", [])]


def number(
    name: str,
    value: object,
    *,
    at_least: float = -math.inf,
    above: float = -math.inf,
    at_most: float = math.inf,
    below: float = math.inf,
) -> float:
    """Return `value` as a finite float within the limits."""
    if isinstance(value, Real) and not isinstance(value, bool):
        x = float(value)
        if at_least <= x <= at_most and above < x < below:
            return x
        value = value.item() if isinstance(value, np.generic) else value
    limits = {"at least": at_least, "above": above, "at most": at_most, "below": below}
    wanted = " and ".join(f"{word} {x:g}" for word, x in limits.items() if math.isfinite(x))
    raise ValueError(f"{name} is {value!r}; give a finite number {wanted}".rstrip())


def whole_number(name: str, value: object, *, at_least: int = 0, at_most: float = 1e18) -> int:
    """Return `value` as an int; a float with no fraction, such as 1e4, counts.

    The default limit keeps it within the 64 bits of compiled code.
    """
    if isinstance(value, float | np.floating) and float(value).is_integer():
        value = int(value)
    if isinstance(value, np.integer):
        value = int(value)
    if isinstance(value, int) and not isinstance(value, bool) and value >= at_least:
        if value > at_most:
            raise ValueError(f"{name} is {value}; give a whole number of at most {at_most:.0e}")
        return value
    raise ValueError(f"{name} is {value!r}; give a whole number of at least {at_least}")


def switch(name: str, value: object) -> bool:
    if value not in (True, False):
        raise ValueError(f"{name} is {value!r}; give True or False")
    return bool(value)


def numbers(name: str, values: ArrayLike, **limits: float) -> Floats:
    """Return a flat array of finite floats, each within the limits that `number` takes."""
    try:
        array = np.array(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"{name} is {values!r}; give a list of numbers") from None
    if array.ndim != 1 or array.size == 0:
        raise ValueError(f"{name} is {values!r}; give a flat list of numbers, such as [0.1, 0.3]")
    # Both find the first NaN if there is one, so two checks cover the whole array.
    for position in (array.argmin(), array.argmax()):
        number(f"{name}[{position}]", array[position], **limits)
    return array


def means_with_a_best(name: str, values: ArrayLike) -> Floats:
    """The arms' means, for an experiment that is about finding the best of them."""
    means = numbers(name, values)
    if means.min() == means.max():
        raise RunError(f"{name} is {means.tolist()}, so no arm is the best; give means that differ")
    return means


def labels_of(values: Any) -> list[Hashable] | None:
    """The labels of a dict or a Series. Anything else has none."""
    is_series = hasattr(values, "keys") and getattr(values, "ndim", None) == 1
    return list(values.keys()) if isinstance(values, Mapping) or is_series else None


class ByRowOrLabel(dict):
    """What is kept of a Series whose index may be mere row numbers."""


def may_be_rows(values: Any) -> bool:
    """Whether it is a Series whose index is whole numbers under no name, as pandas numbers rows."""
    index: Any = getattr(values, "index", None)
    is_unnamed = getattr(index, "inferred_type", "") == "integer" and index.name is None
    return is_unnamed or isinstance(values, ByRowOrLabel)


def in_order(name: str, values: Any, labels: Sequence[Hashable]) -> Any:
    """A dict or a Series as a list in the order of `labels`, and anything else as it is."""
    if (given := labels_of(values)) is None:
        return values
    if may_be_rows(values) and list(map(str, given)) != list(map(str, labels)):
        raise ValueError(
            f"{name} has the index {given}, which may be a table's row numbers, and the arms are "
            f"{list(labels)}; give its .tolist() to go by position, or .to_dict() to go by label"
        )
    # As text, since the label 1 comes back from a CSV file as "1".
    by_text = {str(label): value for label, value in values.items()}
    if len(by_text) < len(given) or sorted(by_text) != sorted(map(str, labels)):
        raise ValueError(
            f"{name} has values for {given}, but the arms are {list(labels)}; give one value for "
            "each arm, under that arm's label"
        )
    return [by_text[str(label)] for label in labels]


def one_or_each(name: str, values: Any, labels: Sequence[Hashable], **limits: float) -> Floats:
    """Return one number an arm, from a single number, a list, or numbers by label."""
    n_arms = len(labels)
    if labels_of(values) is not None:
        pairs = zip(labels, in_order(name, values, labels), strict=True)
        return np.array([number(f"{name}[{label!r}]", x, **limits) for label, x in pairs])
    if not np.iterable(values) or isinstance(values, str):
        return np.full(n_arms, number(name, np.asarray(values).item(), **limits))
    array = numbers(name, cast(ArrayLike, values), **limits)
    if len(array) != n_arms:
        raise ValueError(f"{name} has {len(array)} values for {n_arms} arms; give 1 or {n_arms}")
    return array


def are_numbered(labels: Sequence[Hashable]) -> bool:
    """Whether the labels are 0, 1, 2 and so on, so that a list can mean only one thing."""
    return [str(label) for label in labels] == [str(arm) for arm in range(len(labels))]


def fits_in_memory(request: str, n_bytes: float, fix: str) -> None:
    """Refuse, before any work, a request that would take more than the free memory."""
    free = psutil.virtual_memory().available
    for path in CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # no container, or "max"
            free = min(free, int(path.read_text()) - psutil.Process().memory_info().rss)
    if n_bytes > free:
        raise MemoryError(
            f"{request} would take about {n_bytes / 1e9:,.1f} GB, and the limit is the "
            f"{free / 1e9:,.1f} GB of memory now free; {fix}"
        )
