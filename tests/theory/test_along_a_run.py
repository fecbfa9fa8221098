"""Quantities along a run: by hand, against DATS itself, and the guarantees by simulation."""

import numpy as np
import pytest
from scipy.stats import norm

from paperlib import DATS, Bounded, TwoPhase, simulate, theory

NEVER = np.inf
ARMS = Bounded([0.5, 0.1, -0.1, -0.5])


def test_two_rounds_by_hand():
    pi, score = [[0.25, 0.64], [1.0, 0.0]], [[3.0, -1.0], [0.0, np.nan]]
    before, means = [[2.0, 0.5], [1.5, np.nan]], [1.0, 0.0]
    np.testing.assert_allclose(theory.increments(pi, score, means), [[1, -0.8], [-1, 0]])
    np.testing.assert_allclose(theory.martingale(pi, score, means), [[1, -0.8], [0, -0.8]])
    np.testing.assert_allclose(theory.realised_variation(pi, score, means), [[1, 0.64], [2, 0.64]])
    predictable = theory.predictable_variation(pi, before, means, sds=[1.0, 0.5])
    np.testing.assert_allclose(predictable, [[1.75, 0.34], [2.75, 0.34]])
    # In round 2 the dropped arm has the larger V, and must not count.
    c_max = theory.empirical_c_max(pi, sigma=[[1.0, 5.0], [2.0, 5.0]])
    np.testing.assert_allclose(c_max, [2, 1.5 / np.sqrt(2)])


def test_only_active_rivals_count():
    pi = [[0.2, 0.4, 0.4], [0.0, 0.5, 0.5], [0.0, 1.0, 0.0]]
    p = theory.win_probability(pi, [[10.0, 5.0, 0.0]] * 3, [[3.0, 4.0, 3.0]] * 3, [1, 2, 1])
    leads = [[1, -1, -10 / np.sqrt(18)], [np.nan, 0.5, -0.5], [np.nan, np.inf, np.nan]]
    np.testing.assert_allclose(p, norm.cdf(leads))
    assert list(theory.elimination_times(p, horizon=100)) == [NEVER, NEVER, 1]


@pytest.mark.parametrize(
    ("tau_best", "tau_arm", "deadline", "expected"),
    [
        (NEVER, 10, 10, "good"),
        (11, 3, 10, "good"),
        (10, 3, 10, "best_lost"),
        (np.nan, 11, 10, "both_survive"),
        (5, NEVER, 500, "best_lost"),
        (NEVER, NEVER, 500, "undecided"),
    ],
)
def test_each_run_ends_in_one_event(tau_best, tau_arm, deadline, expected):
    ended = theory.events(tau_best, tau_arm, deadline, observed=100)
    assert [name for name, happened in ended._asdict().items() if happened] == [expected]


def test_regret_decomposition_by_hand():
    parts = theory.regret_decomposition([0.5, 2], [[4, 25]], [[True, False]], deadlines=[9, 16])
    assert [part[0] for part in parts] == [2, 50, 0.5 * 6 + 2 * 20]


@pytest.mark.parametrize(("early", "late"), [(1.0, 1.0), (0.3, 0.3), (50.0, 1.0)])
def test_the_definitions_agree_with_dats(early, late):
    policy = DATS(gamma=0.2, kappa=TwoPhase(early, late, 300))
    result = simulate(policy, ARMS, horizon=1000, runs=4, seed=1)
    kappa = np.where(np.arange(1, 997) <= 300, early, late)
    dropped_at = result.per_arm["dropped_at"].fillna(NEVER) - 4
    assert np.isfinite(dropped_at).sum() >= 4
    for run in range(4):
        trace = result.trace(run).iloc[4:]
        pi, score, estimate, sigma = (trace[name] for name in ("pi", "score", "estimate", "sigma"))
        p = theory.win_probability(pi, estimate, sigma, kappa)
        assert list(theory.elimination_times(p, 1000)) == list(dropped_at[run])
        error = np.sqrt(pi).cumsum() * (estimate - ARMS.means)
        np.testing.assert_allclose(theory.martingale(pi, score, ARMS.means), error, atol=1e-8)
        squares = (pi * ((score - estimate.iloc[-1]) ** 2 + 1)).sum()
        np.testing.assert_allclose(theory.variance_sum(pi, sigma)[-1], squares)


@pytest.fixture(scope="module")
def ends():
    """S, Σ D² and Σ E[D² | H] after 40 scored rounds, each a table of runs by arms."""
    result = simulate(DATS(gamma=0.4), ARMS, horizon=44, runs=200, seed=2)
    rows = []
    for run in range(200):
        trace = result.trace(run).iloc[4:]
        pi, score, before = (trace[name].to_numpy() for name in ("pi", "score", "mean_before"))
        rows.append(
            [
                theory.martingale(pi, score, ARMS.means)[-1],
                theory.realised_variation(pi, score, ARMS.means)[-1],
                theory.predictable_variation(pi, before, ARMS.means, ARMS.sds)[-1],
            ]
        )
    return np.moveaxis(rows, 1, 0)


def test_s_is_centred_and_both_variations_estimate_its_variance(ends):
    s, realised, predictable = ends
    for centred in (s, s**2 - predictable, realised - predictable):
        assert (abs(centred.mean(axis=0)) < 4 * centred.std(axis=0) / np.sqrt(200)).all()


def test_the_tail_bounds_hold_on_real_runs(ends):
    s, realised, predictable = ends
    assert realised.max() <= theory.realised_variation_bound(40, bound=1.0, floor=0.1)
    assert predictable.max() <= theory.predictable_variation_bound(40, bound=1.0, sd=ARMS.sds.max())
    y = np.quantile(predictable, 0.9)
    c = theory.increment_bound(bound=1.0, floor=0.1)
    for x in np.sqrt(y) * np.array([0.5, 1, 1.5]):
        assert 0 < np.mean((s >= x) & (realised + predictable <= 2 * y)) <= theory.lemma1(x, 2 * y)
        assert 0 < np.mean((s >= x) & (predictable <= y)) <= theory.freedman(x, y, c)


def test_lemma_2_keeps_its_promise_where_the_deadline_is_inside_the_horizon():
    proof = theory.two_arms(horizon=500_000, gamma=0.45, bound=1.0, gap=1.8)
    policy = DATS(gamma=2 * proof.floor, kappa=proof.kappa)
    result = simulate(policy, Bounded([0.9, -0.9]), horizon=proof.horizon, runs=4, seed=3)
    tau = result.per_arm["dropped_at"].unstack() - 2
    assert theory.events(tau[0], tau[1], proof.t0, observed=proof.horizon - 2).good.all()


def test_a_trace_with_its_first_pulls_is_refused():
    trace = simulate(DATS(), ARMS, 20, runs=1).trace(0)
    pi, estimate, sigma = trace["pi"], trace["estimate"], trace["sigma"]
    for call in [
        lambda: theory.martingale(pi, trace["score"], ARMS.means),
        lambda: theory.predictable_variation(pi, trace["mean_before"], ARMS.means, ARMS.sds),
        lambda: theory.empirical_c_max(pi, sigma),
        lambda: theory.win_probability(pi, estimate, sigma, 1),
    ]:
        with pytest.raises(ValueError, match=r"NaN for arm 0 in row 0.*iloc\[4:\]"):
            call()
