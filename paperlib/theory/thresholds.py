"""How the horizon T enters the proofs.

An arm is dropped once it trails by z_T = Φ⁻¹(1 − 1/T) standard deviations. The proofs replace
z_T by a closed form on either side:

    √(2 log T − 2 log log T)  ≤  z_T  ≤  √(2 log T − log log T)
"""

import math
from collections.abc import Callable

from scipy.special import ndtri

from paperlib.theory.domains import checked_horizon

LONGEST_HORIZON = 1e300


def z_exact(horizon: int) -> float:
    """z_T, where the Gaussian tail equals the elimination level 1/T."""
    return float(-ndtri(1 / checked_horizon(horizon)))


def z_low(horizon: int) -> float:
    """The threshold before display (3). It is below z_T only from T = 53,387."""
    log_t = math.log(checked_horizon(horizon))
    return math.sqrt(2 * log_t - 2 * math.log(log_t))


def z_high(horizon: int) -> float:
    """The threshold before display (4). It is above z_T for every T."""
    log_t = math.log(checked_horizon(horizon))
    return math.sqrt(2 * log_t - math.log(log_t))


def first_horizon(deadline: Callable[[int], float]) -> int:
    """The least T ≥ 2 with deadline(T) ≤ T, for a deadline that grows like log T. Ours."""
    horizon = 2
    # The deadline never falls, so no horizon between this one and its deadline can qualify.
    for _ in range(10_000):
        due = deadline(horizon)
        if due <= horizon:
            return horizon
        if not due < LONGEST_HORIZON:
            break
        horizon = math.ceil(due)
    raise ValueError("no horizon catches up with the deadline; give one that grows like log T")
