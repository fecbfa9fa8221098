"""The two-stage toy domain of Hadad et al. (2019), which the supplement's Figure 3 uses.

Two arms both pay N(0, 1). The first half of the rounds is split evenly; in the second half the arm
with the higher sample average has probability `exploit`. The task is to estimate arm 1's mean, 0.
"""

import functools
import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from paperlib import cache, checks
from paperlib.checks import Floats
from paperlib.estimators import Estimator, Method, as_estimator, by_name
from paperlib.policies.jit import compiled_with_arrays, inlined
from paperlib.policies.steps import dr_score
from paperlib.simulation.experiment import stream
from paperlib.simulation.parallel import spread

ESTIMATORS = list(by_name())
# Keeps the chance that some run never pulls an arm in the first half under 1e-20.
SHORTEST_HORIZON = 200
# Weights are constant within a half, so these will do for any estimator: arm 1's π, and the count,
# sum and sum of squares of each kind of score. Raw power sums are safe, as every mean is 0.
HALF = np.dtype([("pi", float), ("reward", float, 3), ("ipw", float, 3), ("dr", float, 3)])


def simulate(
    horizon: int,
    runs: int,
    seed: int,
    exploit: float = 0.9,
    jobs: int | None = None,
    methods: Iterable[Method] | None = None,
) -> pd.DataFrame:
    """A row a run; the columns are ("estimate" or "stderr", estimator), for arm 1."""
    horizon, seed, exploit = _checked(horizon, seed, exploit)
    runs = checks.whole_number("runs", runs, at_least=1)
    checks.fits_in_memory(
        f"{runs:,} runs of {horizon:,} rounds", 800 * runs + 64 * horizon, "ask for fewer"
    )
    chosen = by_name(methods)
    weights = {name: _weights(estimator, exploit) for name, estimator in chosen.items()}
    play, key = (
        functools.partial(_play_runs, horizon, seed, exploit),
        ("toy", horizon, seed, exploit),
    )
    halves = cache.cached_runs(key, runs, lambda missing: spread(play, missing, horizon, jobs))

    estimates, stderrs = {}, {}
    for name, estimator in chosen.items():
        even, ahead, behind = weights[name]
        h = np.c_[np.full(runs, even), np.where(halves["pi"][:, 1] == exploit, ahead, behind)]
        count, total, squares = np.moveaxis(halves[estimator.score], -1, 0)
        mean = (h * total).sum(axis=1, keepdims=True) / (h * count).sum(axis=1, keepdims=True)
        centred = squares - 2 * mean * total + mean**2 * count
        estimates[name] = mean.ravel()
        stderrs[name] = np.sqrt((h**2 * centred).sum(axis=1)) / (h * count).sum(axis=1)
        if estimator is as_estimator("mean"):
            stderrs[name] *= np.sqrt(count.sum(axis=1) / (count.sum(axis=1) - 1))
    return pd.concat({"estimate": pd.DataFrame(estimates), "stderr": pd.DataFrame(stderrs)}, axis=1)


def _weights(estimator: Estimator, exploit: float) -> Floats:
    """Three weights h: in the first half, in the second if the arm leads, and if it trails."""
    pi = np.array([0.5, exploit, 1 - exploit])
    weights, twice = (estimator.weights(each, each > 0) for each in (pi, pi.repeat(2)))
    if estimator.timed or not (weights[0] > 0 and np.allclose(twice, weights.repeat(2))):
        raise ValueError(
            f"the weight of {estimator.name!r} is 0 at π = 0.5, or depends on other rounds; the "
            "toy domain takes a positive function of the round's own π, such as pi**0.75"
        )
    return weights


def log(run: int, horizon: int, seed: int, exploit: float = 0.9) -> pd.DataFrame:
    """Run `run` in full, played in plain NumPy from the same random numbers."""
    horizon, seed, exploit = _checked(horizon, seed, exploit)
    rng = stream(seed, checks.whole_number("run", run))
    draws, rewards = rng.random(horizon), rng.standard_normal(horizon)
    half = horizon // 2
    early_arm, early_reward = draws[:half] < 0.5, rewards[:half]
    leads = early_reward[early_arm].mean() > early_reward[~early_arm].mean()
    pi = np.where(np.arange(horizon) < half, 0.5, exploit if leads else 1 - exploit)
    return pd.DataFrame({"arm": (draws < pi) * 1, "reward": rewards, "p_0": 1 - pi, "p_1": pi})


def limit_moments(exploit: float = 0.9, methods: Iterable[Method] | None = None) -> pd.DataFrame:
    """Mean, variance, skew and excess kurtosis of √T × each estimate, as T grows.

    The limit is c X + (1 − c) Z. X is the first half's average, √2 (U ± |V|) for standard normal U
    and V, with + if the arm led. Z ~ N(0, 2/p) is the second half's at probability p, and c is the
    first half's share of the weight.
    """
    exploit = checks.number("exploit", exploit, above=0, below=1)
    p, sign, mean_of_abs = np.array([exploit, 1 - exploit]), np.array([1, -1]), (2 / math.pi) ** 0.5
    rows = {}
    for name, estimator in by_name(methods).items():
        h = _weights(estimator, exploit) * (np.r_[0.5, p] if estimator.score == "reward" else 1)
        c = h[0] / (h[0] + h[1:])
        a, noise = sign * math.sqrt(2) * c, 2 * c**2 + 2 * (1 - c) ** 2 / p
        m1, m2 = (a * mean_of_abs).mean(), (a**2 + noise).mean()
        m3, m4 = (a * mean_of_abs * (2 * a**2 + 3 * noise)).mean(), 3 * ((a**2 + noise) ** 2).mean()
        variance = m2 - m1**2
        rows[name] = {
            "mean": m1,
            "variance": variance,
            "skew": (m3 - 3 * m1 * m2 + 2 * m1**3) / variance**1.5,
            "excess kurtosis": (m4 - 4 * m1 * m3 + 6 * m1**2 * m2 - 3 * m1**4) / variance**2 - 3,
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def _checked(horizon: int, seed: int, exploit: float) -> tuple[int, int, float]:
    return (
        checks.whole_number("horizon", horizon, at_least=SHORTEST_HORIZON),
        checks.whole_number("seed", seed, at_most=math.inf),
        checks.number("exploit", exploit, above=0, below=1),
    )


def _play_runs(
    horizon: int, seed: int, exploit: float, runs: range, played: Callable[[int], None]
) -> Any:
    halves = np.zeros((len(runs), 2), HALF)
    for run, out in zip(runs, halves, strict=True):
        _play(stream(seed, run), horizon, exploit, out)
        played(horizon)
    return halves


@compiled_with_arrays
def _play(rng: np.random.Generator, horizon: int, exploit: float, out: Any) -> None:
    """Play one run, and write a HALF record for each half."""
    # numba draws the same normals as NumPy, in a third of the time.
    draws, rewards = rng.random(horizon), rng.standard_normal(horizon)
    half, pi, pulls, paid = horizon // 2, 0.5, 0, 0.0
    for stage, (start, stop) in enumerate(((0, half), (half, horizon))):
        average = ipw = dr = (0.0, 0.0, 0.0)
        paid_by_both = 0.0
        for t in range(start, stop):
            pulled, reward = draws[t] < pi, rewards[t]
            average = _added(average, reward, pulled)
            ipw = _added(ipw, dr_score(0.0, pulled, reward, pi), True)
            dr = _added(dr, dr_score(paid / max(pulls, 1), pulled, reward, pi), pulls > 0)
            pulls += pulled
            paid += pulled * reward
            paid_by_both += reward
        sums = out[stage]
        sums.pi = pi
        for i in range(3):
            sums.reward[i], sums.ipw[i], sums.dr[i] = average[i], ipw[i], dr[i]
        pi = exploit if paid / pulls > (paid_by_both - paid) / (half - pulls) else 1 - exploit


@inlined
def _added(sums: tuple[float, float, float], x: float, counts: bool) -> tuple[float, float, float]:
    return sums[0] + counts, sums[1] + counts * x, sums[2] + counts * x * x
