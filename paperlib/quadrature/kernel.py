"""The compiled integral behind `prob_best`.

    P(a is largest) = ∫ f_a(x) Π_{b≠a} F_b(x) dx = ∫ (f_a / F_a)(x) Π_b F_b(x) dx

The second form shares one product among all arms, and so one grid. The grid starts near
max(μ − 5σ), below which the product vanishes, and moves right in Gauss-Legendre panels sized for
the narrowest arm in play. An arm leaves play near its μ + 5σ, where F is 1 and f is 0.
Positions are float64 and measured from the grid's start, so that no offset or scale of the
rewards reaches the float32 arithmetic within a panel.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paperlib.checks import Floats
from paperlib.jit import compiled, inlined
from paperlib.quadrature.lanes import WIDTH, exceeds, load, maximum, minimum, store, total

# How many sds of each tail the grid covers. What is cut on the right adds up over the arms.
LEFT_REACH, RIGHT_REACH = 4.7, 5.25
PANEL_SDS = 11.0
# Stands in for an sd of 0, so that equal point masses share their probability.
SMALLEST_SD = 1e-150

# Rounded to float32, the rule no longer depends on the last bits of the local LAPACK.
_ROOTS, _FULL_WEIGHTS = np.polynomial.legendre.leggauss(WIDTH)
_NODES = ((_ROOTS + 1) / 2).astype(np.float32)
_WEIGHTS = (_FULL_WEIGHTS / 2).astype(np.float32)

# Abramowitz and Stegun 26.2.19: Φ(−x) = ½ p(x)⁻¹⁶ within 1.5e-7 for x ≥ 0, with no exponential.
_D1, _D2, _D3 = 0.0498673470, 0.0211410061, 0.0032776263
_D4, _D5, _D6 = 0.0000380036, 0.0000488906, 0.0000053830

# Working space, one record an arm.
SLOT = np.dtype(
    [
        ("arm", np.int64),
        ("mean", np.float64),
        ("sd", np.float64),
        ("end", np.float64),
        ("per_sd", np.float64),
        ("mass", np.float64),
        ("ratio", np.float32, WIDTH),
    ]
)


@inlined
def _normal(z: Any) -> tuple[Any, Any]:
    """Φ(z) and its derivative, lane by lane."""
    # This cap, like the floor under the product, keeps clear of subnormal numbers, which are slow.
    x = minimum(maximum(z, 0.0 - z), 7.0)
    x2 = x * x
    x4 = x2 * x2
    p = (1.0 + _D1 * x) + x2 * (_D2 + _D3 * x) + x4 * (_D4 + _D5 * x + _D6 * x2)
    slope = (8 * _D1 + 16 * _D2 * x) + x2 * (24 * _D3 + 32 * _D4 * x)
    slope = slope + x4 * (40 * _D5 + 48 * _D6 * x)
    inverse = 1.0 / p
    power = inverse * inverse
    for _ in range(3):
        power = power * power
    tail = 0.5 * power
    return tail + exceeds(z, 0.0) * (1.0 - power), slope * inverse * power


@inlined
def _enter_play(means: Floats, sds: Floats, active: NDArray[np.bool_], slots: Any) -> int:
    """Give a slot to each arm that reaches the grid, and return how many do."""
    top = -1
    for a in range(len(means)):
        # Differences first: an sd far below its mean would be lost in mean − 5 sd.
        if active[a] and (top < 0 or means[a] - means[top] > LEFT_REACH * (sds[a] - sds[top])):
            top = a
    start_to_top = LEFT_REACH * max(sds[top], SMALLEST_SD)
    count = 0
    for a in range(len(means)):
        if active[a]:
            slot = slots[count]
            slot.arm = a
            slot.sd = max(sds[a], SMALLEST_SD)
            # The cap only undoes rounding: no arm's own range starts right of the grid's start.
            slot.mean = min((means[a] - means[top]) + start_to_top, LEFT_REACH * slot.sd)
            slot.end = slot.mean + RIGHT_REACH * slot.sd
            slot.per_sd, slot.mass = 1 / slot.sd, 0.0
            count += slot.end > 0
    return count


@inlined
def _add_panel(slots: Any, left: float, width: float) -> None:
    product = load(_WEIGHTS)
    for i in range(len(slots)):
        slot = slots[i]
        if slot.end > left:
            span = width * slot.per_sd
            cdf, density = _normal((left - slot.mean) * slot.per_sd + span * load(_NODES))
            store(slot.ratio, density / cdf)
            product = maximum(product * cdf, 1e-20)
    for i in range(len(slots)):
        slot = slots[i]
        if slot.end > left:
            slot.mass += width * slot.per_sd * total(load(slot.ratio) * product)


@inlined
def _integrate(slots: Any) -> None:
    left = 0.0
    while True:
        narrowest, precision = math.inf, 0.0
        for i in range(len(slots)):
            if slots[i].end > left:
                narrowest = min(narrowest, slots[i].sd)
                precision += slots[i].per_sd ** 2
        if narrowest == math.inf:
            return
        # The largest of n like arms is more concentrated than one of them: narrow by n^¼.
        width = PANEL_SDS * math.sqrt(narrowest / math.sqrt(precision))
        _add_panel(slots, left, width)
        left += width


@compiled
def fill_prob_best(
    means: Floats, sds: Floats, active: NDArray[np.bool_], out: Floats, slots: Any
) -> None:
    """Write P(largest among the active) for each arm to `out`."""
    count = _enter_play(means, sds, active, slots)
    for a in range(len(out)):
        out[a] = 0.0
    if count == 1:
        out[slots[0].arm] = 1.0
    elif count == 2:
        first, second = slots[0], slots[1]
        lead = (first.mean - second.mean) / math.sqrt(2 * (first.sd**2 + second.sd**2))
        trailing = 0.5 * math.erfc(abs(lead))
        out[first.arm] = trailing if lead < 0 else 1 - trailing
        out[second.arm] = 1 - trailing if lead < 0 else trailing
    else:
        _integrate(slots[:count])
        whole = 0.0
        for i in range(count):
            whole += slots[i].mass
        for i in range(count):
            out[slots[i].arm] = slots[i].mass / whole
