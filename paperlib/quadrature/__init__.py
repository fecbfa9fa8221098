"""The probability that each of several independent normals is the largest."""

import numpy as np
from numpy.typing import ArrayLike

from paperlib import checks
from paperlib.checks import Floats
from paperlib.quadrature.kernel import SLOT, fill_prob_best


def prob_best(means: ArrayLike, sds: ArrayLike) -> Floats:
    """P(largest) for each of the independent normals N(mean, sd²), within 1e-5.

    `sds` is one number or one for each mean. An sd of 0 is a point mass, and ties are shared.
    """
    means = checks.numbers("means", means)
    sds = checks.one_or_each("sds", sds, len(means), at_least=0)
    # Scaling by a power of two is exact, and keeps squares of 1e±200 in range.
    _, exponent = np.frexp(sds.max() or np.abs(means).max())
    with np.errstate(over="ignore"):
        behind = np.ldexp(means - means.max(), -exponent)
    out, active = np.empty(len(means)), np.isfinite(behind)
    fill_prob_best(behind, np.ldexp(sds, -exponent), active, out, np.zeros(len(means), SLOT))
    return out
