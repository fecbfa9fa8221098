"""Argument checks that name the value, the place and the fix."""

import math
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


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


def whole_number(name: str, value: object, *, at_least: int = 0) -> int:
    """Return `value` as an int; a float with no fraction, such as 1e4, counts."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        value = int(value)
    if isinstance(value, np.integer):
        value = int(value)
    if isinstance(value, int) and not isinstance(value, bool) and value >= at_least:
        return value
    raise ValueError(f"{name} is {value!r}; give a whole number of at least {at_least}")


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
