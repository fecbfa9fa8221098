"""Where the formulas are defined."""

import numpy as np
from numpy.typing import ArrayLike

from paperlib.checks import Floats, in_order, number, numbers, whole_number


def checked(name: str, values: ArrayLike, **limits: float) -> Floats:
    """A number or an array of any shape, finite and within the limits that `number` takes."""
    array = np.asarray(values)
    if array.ndim == 0:
        return np.asarray(number(name, array.item(), **limits))
    return numbers(name, array.ravel(), **limits).reshape(array.shape)


def checked_horizon(horizon: float) -> int:
    """log log T needs T > 1."""
    return whole_number("horizon", horizon, at_least=2, at_most=np.inf)


def checked_setting(
    horizon: float, gamma: float, bound: float, gap: float
) -> tuple[int, float, float, float]:
    """T, γ, M and Δ, which both proofs share."""
    bound = number("bound", bound, above=0)
    gap = number("gap", gap, above=0)
    if gap > 2 * bound:
        raise ValueError(
            f"gap is {gap:g}, but means within ±{bound:g} differ by at most {2 * bound:g}; "
            "lower gap or raise bound"
        )
    return checked_horizon(horizon), number("gamma", gamma, above=0, at_most=1), bound, gap


def rounds_by_arms(**arrays: ArrayLike) -> list[Floats]:
    """Tables of one shape, with a row a scored round and a column an arm."""
    tables = [np.asarray(values, dtype=np.float64) for values in arrays.values()]
    shapes = {table.shape for table in tables}
    if len(shapes) > 1 or tables[0].ndim != 2 or tables[0].size == 0:
        found = ", ".join(
            f"{name} has shape {table.shape}" for name, table in zip(arrays, tables, strict=True)
        )
        raise ValueError(f"{found}; give tables of one shape, a row a round and a column an arm")
    return tables


def scored_rounds(**arrays: ArrayLike) -> list[Floats]:
    """The same, with a number wherever the table `pi` is above 0."""
    tables = dict(zip(arrays, rounds_by_arms(**arrays), strict=True))
    for name, table in tables.items():
        if len(missing := np.argwhere(np.isnan(table) & (tables["pi"] > 0))):
            row, arm = missing[0]
            raise ValueError(
                f"{name} is NaN for arm {arm} in row {row}, as it is in the first pulls; give the "
                f"scored rounds alone, such as trace.iloc[{table.shape[1]}:] after one pull an arm"
            )
    return list(tables.values())


def one_an_arm(name: str, values: ArrayLike, table: ArrayLike, **limits: float) -> Floats:
    """One finite number for each column of `table`. A dict or a Series is matched by label."""
    n_arms = np.shape(table)[1]
    labels = getattr(table, "columns", range(n_arms))
    array = numbers(name, in_order(name, values, labels), **limits)
    if len(array) != n_arms:
        raise ValueError(f"{name} has {len(array)} values; give one for each of the {n_arms} arms")
    return array
