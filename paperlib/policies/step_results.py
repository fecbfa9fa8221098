"""What each step of a variant of DATS must return."""

from typing import Any

import numpy as np

from paperlib.checks import RunError
from paperlib.policies.agent import SUM_TOLERANCE

# In words, and as a test of an array that has a row a run.
WANTED: dict[str, tuple[str, Any]] = {
    "score": ("finite scores", np.isfinite),
    "weight": ("finite weights of at least 0", lambda h: np.isfinite(h) & (h >= 0)),
    "average": ("a pair of finite arrays, the estimates and their standard errors", np.isfinite),
    "believe": ("finite sds of at least 0", lambda sd: np.isfinite(sd) & (sd >= 0)),
    "drop": (
        "True for each arm that stays, and for at least one in each run",
        lambda stays: (stays.dtype == bool) & stays.any(axis=1, keepdims=True),
    ),
    "floor": ("a share from 0 to 1", lambda gamma: (gamma >= 0) & (gamma <= 1)),
    "share_out": (
        "probabilities that sum to 1 in each run",
        lambda pi: (pi >= 0) & (abs(pi.sum(axis=1, keepdims=True) - 1) <= SUM_TOLERANCE),
    ),
}


def checked(policy: object, step: str, result: Any, shape: tuple[int, ...]) -> Any:
    """A copy of the step's result, of `shape`. One number, or one for each run, fills it."""
    words, is_right = WANTED[step]

    def refusal(got: str) -> RunError:
        size = "one number" if step == "floor" else f"shape (runs, arms) = {shape}"
        return RunError(f"{type(policy).__name__}.{step}() returned {got}; return {words}: {size}")

    def one(values: Any) -> Any:
        array = np.array(values, order="K")
        if array.dtype.kind not in "biuf":
            raise refusal(f"{values!r:.40}")
        if array.shape in ((), (shape[0], 1)):
            array = np.full(shape, array, order="F")
        elif array.shape != shape:
            raise refusal(f"shape {array.shape}")
        if not (is_fine := is_right(array)).all():
            row = array[np.argmin(is_fine.all(axis=1))]
            raise refusal(f"{np.array2string(row.squeeze(), precision=3, threshold=8)} for a run")
        return array

    if step != "average":
        return one(result)
    if not (isinstance(result, tuple | list) and len(result) == 2):
        raise refusal(f"one {type(result).__name__}")
    return one(result[0]), one(result[1])
