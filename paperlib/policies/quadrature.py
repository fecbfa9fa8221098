"""The probability that each of several independent normals is the largest.

    P(a is largest) = ∫ f_a(x) Π_{b≠a} F_b(x) dx = ∫ (f_a / F_a)(x) Π_b F_b(x) dx

The second form shares one product among all arms, and so one grid. The grid starts near
max(μ − 5σ), below which the product vanishes, and moves right in Gauss-Legendre panels sized for
the narrowest arm in play. An arm leaves play near its μ + 5σ, where F is 1 and f is 0.
Positions are float64 and measured from the grid's start, so that no offset or scale of the
rewards reaches the float32 arithmetic within a panel.
"""

import math
import reprlib
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paperlib import checks
from paperlib.checks import Flags, Floats
from paperlib.policies.jit import called, compiled, inlined
from paperlib.policies.state import ArmStates, Slots

Slot: TypeAlias = Any  # a SLOT record
AtNodes: TypeAlias = NDArray[np.float32]  # one number for each node of a panel

# How many sds of each tail the grid covers. What is cut on the right adds up over the arms.
_LEFT_REACH, _RIGHT_REACH = 4.7, 5.25
_PANEL_SDS, _N_NODES = 11.0, 16
# Stands in for an sd of 0, so that equal point masses share their probability.
_SMALLEST_SD = 1e-150

# Rounded to float32, the rule no longer depends on the last bits of the local LAPACK.
_ROOTS, _FULL_WEIGHTS = np.polynomial.legendre.leggauss(_N_NODES)
_NODES = ((_ROOTS + 1) / 2).astype(np.float32)
_WEIGHTS = (_FULL_WEIGHTS / 2).astype(np.float32)

# Abramowitz and Stegun 26.2.19: Φ(−x) = p(x)⁻¹⁶ within 1.5e-7 for x ≥ 0, with no exponential.
# Their factor ½ is folded into p.
_D = [1, 0.0498673470, 0.0211410061, 0.0032776263, 0.0000380036, 0.0000488906, 0.0000053830]
_EXACT_P = [1.0442737824274138 * d for d in _D]  # 2^(1/16)
_P = tuple(np.float32(coefficient) for coefficient in _EXACT_P)
_SLOPE = tuple(np.float32(16 * degree * _EXACT_P[degree]) for degree in range(1, 7))
# A plain Python number would turn the arithmetic around it into float64.
_ONE = np.float32(1)
# These two keep out subnormal numbers, which are slow.
_LARGEST_X, _SMALLEST_PRODUCT = np.float32(7), np.float32(1e-20)

# Working space, one record an arm. A field that straddles two cache lines is slow to load.
LINE = 64
SLOT = np.dtype(
    [
        ("z", np.float32, _N_NODES),
        ("inverse", np.float32, _N_NODES),  # 1 / p
        ("slope", np.float32, _N_NODES),  # 16 p′
        ("ratio", np.float32, _N_NODES),  # φ / Φ
        ("product", np.float32, _N_NODES),  # weight × Π Φ; all arms share the first slot's
        ("arm", np.uint64),
        ("mean", np.float64),
        ("sd", np.float64),
        ("end", np.float64),
        ("per_sd", np.float64),
        ("mass", np.float64),
        ("rest_of_line", np.float64, 2),
    ]
)


def new_slots(n_arms: int) -> Slots:
    space = np.empty(n_arms * SLOT.itemsize + LINE, np.uint8)
    return np.ndarray(n_arms, SLOT, space, offset=-space.ctypes.data % LINE)


@inlined
def _enter_play(arms: ArmStates, slots: Slots) -> int:
    """Give a slot to each arm that reaches the grid, and return how many do."""
    top_mean, top_sd = -math.inf, 0.0
    for arm in arms:
        # Differences first: an sd far below its mean would be lost in mean − 5 sd.
        if arm.active and arm.estimate - top_mean > _LEFT_REACH * (arm.belief_sd - top_sd):
            top_mean, top_sd = arm.estimate, arm.belief_sd
    start_to_top = _LEFT_REACH * max(top_sd, _SMALLEST_SD)
    count = np.uint64(0)  # unsigned, to spare the test for a negative index
    for a in range(len(arms)):
        arm = arms[a]
        if arm.active:
            sd = max(arm.belief_sd, _SMALLEST_SD)
            # The cap only undoes rounding: no arm's own range starts right of the grid's start.
            mean = min((arm.estimate - top_mean) + start_to_top, _LEFT_REACH * sd)
            end = mean + _RIGHT_REACH * sd
            if end > 0:
                slot = slots[count]
                slot.arm, slot.mean, slot.sd, slot.end = a, mean, sd, end
                slot.per_sd, slot.mass = 1 / sd, 0.0
                count += np.uint64(1)
    return int(count)


@inlined
def _evaluate_polynomials(slot: Slot, left: float, width: float) -> None:
    start = np.float32((left - slot.mean) * slot.per_sd)
    span = np.float32(width * slot.per_sd)
    for i in range(_N_NODES):
        slot.z[i] = start + span * _NODES[i]
        x = min(abs(slot.z[i]), _LARGEST_X)
        x2 = x * x
        x4 = x2 * x2
        p = (_P[0] + _P[1] * x) + x2 * (_P[2] + _P[3] * x)
        slot.inverse[i] = _ONE / (p + x4 * (_P[4] + _P[5] * x + _P[6] * x2))
        slope = (_SLOPE[0] + _SLOPE[1] * x) + x2 * (_SLOPE[2] + _SLOPE[3] * x)
        slot.slope[i] = slope + x4 * (_SLOPE[4] + _SLOPE[5] * x)


@inlined
def _join_product(slot: Slot, product: AtNodes) -> None:
    """Work out the arm's φ / Φ, and multiply the product by its Φ."""
    for i in range(_N_NODES):
        tail = inverse = slot.inverse[i]
        for _ in range(4):
            tail = tail * tail
        cdf = tail if slot.z[i] < 0 else _ONE - tail
        slot.ratio[i] = slot.slope[i] * inverse * tail / cdf
        product[i] = max(product[i] * cdf, _SMALLEST_PRODUCT)


# These two are functions that loop to len() so that the compiler vectorises them. If it can see
# the length of so small a loop, it unrolls the loop into scalar steps instead.
@inlined
def _multiply(terms: AtNodes, factors: AtNodes) -> None:
    for i in range(len(terms)):
        terms[i] *= factors[i]


@inlined
def _add(terms: AtNodes, others: AtNodes) -> None:
    for i in range(len(terms)):
        terms[i] += others[i]


@inlined
def _dot(terms: AtNodes, factors: AtNodes) -> float:
    """Σ terms × factors, overwriting `terms`. Summed by halves, in one order on any processor."""
    _multiply(terms, factors)
    _add(terms[:8], terms[8:])
    _add(terms[:4], terms[4:8])
    return (terms[0] + terms[2]) + (terms[1] + terms[3])


@inlined
def _add_panel(slots: Slots, left: float, width: float) -> None:
    """Add one panel to the mass of each arm in play.

    As one loop this is a long chain of dependent steps; cut up, it lets the processor work on
    several arms at once.
    """
    for slot in slots:
        if slot.end > left:
            _evaluate_polynomials(slot, left, width)
    product = slots[0].product
    for i in range(_N_NODES):
        product[i] = _WEIGHTS[i]
    for slot in slots:
        if slot.end > left:
            _join_product(slot, product)
    for slot in slots:
        if slot.end > left:
            slot.mass += width * slot.per_sd * _dot(slot.ratio, product)


@inlined
def _integrate(slots: Slots) -> None:
    left = 0.0
    while True:
        narrowest, precision = math.inf, 0.0
        for slot in slots:
            if slot.end > left:
                narrowest = min(narrowest, slot.sd)
                precision += slot.per_sd**2
        if narrowest == math.inf:
            return
        # The largest of n like arms is more concentrated than one of them: narrow by n^¼.
        width = _PANEL_SDS * math.sqrt(narrowest / math.sqrt(precision))
        _add_panel(slots, left, width)
        left += width


@called
def believe(arms: ArmStates, out: Floats, slots: Slots) -> None:
    """Write each arm's P(largest among the active) under the belief to `out`."""
    count = _enter_play(arms, slots)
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
        for slot in slots[:count]:
            whole += slot.mass
        for slot in slots[:count]:
            out[slot.arm] = slot.mass / whole


# All that `believe` reads of an arm.
BELIEF = np.dtype([("estimate", float), ("belief_sd", float), ("active", bool)], align=True)


@inlined
def _standardise(beliefs: ArmStates) -> None:
    """Move the largest mean to 0, and scale extreme sds by a power of two, which is exact.

    That keeps squares of 1e±200 in range.
    """
    top, widest, farthest = -math.inf, 0.0, 0.0
    for arm in beliefs:
        if arm.active:
            top, widest = max(top, arm.estimate), max(widest, arm.belief_sd)
            farthest = max(farthest, abs(arm.estimate))
    scale = 1.0
    if not 1e-9 < widest < 1e9:
        _, exponent = math.frexp(widest if widest > 0 else farthest)
        scale = math.ldexp(1.0, -max(exponent, -1000))
    for arm in beliefs:
        arm.estimate, arm.belief_sd = (arm.estimate - top) * scale, arm.belief_sd * scale
        arm.active = arm.active and math.isfinite(arm.estimate)


@compiled
def _believe_each(
    means: Floats, sds: Floats, active: Flags, out: Floats, beliefs: ArmStates, slots: Slots
) -> int:
    """Fill `out`. Each array is (arms, cases). Returns the first case with no answer, or −1."""
    for case in range(out.shape[1]):
        any_active = False
        for a in range(len(beliefs)):
            arm = beliefs[a]
            arm.estimate, arm.belief_sd, arm.active = means[a, case], sds[a, case], active[a, case]
            if arm.active and not (math.isfinite(arm.estimate) and 0 <= arm.belief_sd < math.inf):
                return case
            any_active |= arm.active
        if not any_active:
            return case
        _standardise(beliefs)
        believe(beliefs, out[:, case], slots)
    return -1


def prob_best(means: ArrayLike, sds: ArrayLike, active: ArrayLike | None = None) -> Floats:
    """P(largest) for each of the independent normals N(mean, sd²); within 1e-5 for up to 50.

    The arms lie along the last axis of `means`, and `sds` and `active` are broadcast to its shape.
    An arm that is not active gets 0. An sd of 0 is a point mass, and ties are shared.
    A dict or a Series is matched by label, and the answer is in the order of `means`.
    """
    given: Any = {"means": means, "sds": sds, "active": active}
    if any(map(checks.labels_of, given.values())):
        labels = checks.labels_of(means) or range(np.atleast_1d(means).shape[-1])
        means, sds, active = (checks.in_order(name, x, labels) for name, x in given.items())
    means, sds = _numbers("means", means), _numbers("sds", sds)
    if means.ndim == 0 or means.shape[-1] == 0:
        raise ValueError(f"means is {means.tolist()}; give a number an arm, such as [0.1, 0.3]")
    flags = np.asarray(True if active is None else active)
    if flags.dtype != bool:
        raise ValueError(f"active is {reprlib.repr(active)}; give True or False for each arm")
    n_arms, out = means.shape[-1], np.empty(means.shape, order="F")
    given = {"means": means, "sds": sds, "active": flags}
    means, sds, flags = (_shaped_like(out, *each) for each in given.items())
    tables: Any = [each.T.reshape(n_arms, -1) for each in (means, sds, flags, out)]
    bad = _believe_each(*tables, np.empty(n_arms, BELIEF), new_slots(n_arms))  # type: ignore[call-arg]
    if bad >= 0:
        case = [int(i) for i in np.unravel_index(bad, means.shape[:-1], order="F")]
        for arm in np.flatnonzero(flags[*case]).tolist():
            checks.number(f"means{[*case, arm]}", means[*case, arm])
            checks.number(f"sds{[*case, arm]}", sds[*case, arm], at_least=0)
        raise ValueError(f"active{case or ''} is False for every arm; keep at least one")
    return out


def _numbers(name: str, values: ArrayLike) -> Floats:
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(f"{name} is {reprlib.repr(values)}; give an array of numbers") from None


def _shaped_like(out: Floats, name: str, values: Any) -> Any:
    if values.shape == out.shape and values.flags.f_contiguous and values.flags.writeable:
        return values
    whole = np.empty_like(out, values.dtype)
    try:
        whole[...] = values
    except ValueError:
        raise ValueError(
            f"{name} has shape {values.shape}, and means has {out.shape}; give one value, one "
            "an arm, or one for each mean"
        ) from None
    return whole
