"""The proofs' constants against 40-digit reference values, and against each other."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

from paperlib import theory

SET_1 = {"horizon": 10**4, "gamma": 0.01, "bound": 1.0, "gap": 0.2}
SET_2 = {"horizon": 10**6, "gamma": 0.5, "bound": 1.0, "gap": 0.5}
K_ARM_SETS = [s | {"arms": arms, "c_max": 1.0} for s in (SET_1, SET_2) for arms in (2, 6)]

TWO_ARM_VALUES = {
    "kappa": [766.02872, 26.067777],
    "t0": [1.9178004e13, 3.2383748e6],
    "best_lost_sum": [29968.186, 1.7078822e-8],
    "best_lost_bound": [1.5626332e-5, 5.2738869e-9],
    "both_survive_bound": [2e-8, 2e-12],
    "failure_bound": [7.8331658e-6, 2.6389435e-9],
    "failure_bound_repaired": [1.5646332e-5, 5.2758869e-9],
}
K_ARM_VALUES = {
    "kappa1": [3200, 9600, 64, 192],
    "kappa2": [226.27417, 391.91836, 32, 55.425626],
    "t0": [16894.289, 47893.018, 994.71676, 2202.5464],
    "ta": [4.8549456e10, 4.3377846e11, 5.2787292e6, 4.4540939e7],
    "ta_repaired": [9.0476061e10, 8.0995957e11, 9.5223067e6, 8.1698546e7],
    "best_lost_sum": [6.9874238e-2, 0.62431059, 3.8461581e-13, 3.2453170e-12],
    "best_lost_bound": [1.4392383e-8, 1.4392383e-8, 7.2861440e-14, 7.2861440e-14],
    "failure_bound": [2.4392383e-8, 2.4392383e-8, 1.0728614e-12, 1.0728614e-12],
    "failure_bound_repaired": [3.4392383e-8, 9.1961916e-8, 2.0728614e-12, 2.3643072e-12],
    "regret_bound": [4.4067882e6, 2.9454319e7, 1.1487743e6, 7.4616469e6],
}

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=50)
any_setting = st.builds(
    lambda horizon, gamma, bound, share: {
        "horizon": horizon,
        "gamma": gamma,
        "bound": bound,
        "gap": 2 * bound * share,
    },
    st.integers(10, 10**12),
    st.floats(1e-4, 1),
    st.floats(0.01, 100),
    st.floats(0.01, 1),
)


def close(expected):
    """Eight digits, with no absolute tolerance to swallow the tiny probabilities."""
    return pytest.approx(expected, rel=1e-7, abs=0)


def log_per_round(horizon):
    return math.log(math.log(horizon) / horizon)


@pytest.mark.parametrize("name", TWO_ARM_VALUES)
def test_two_arm_reference_values(name):
    found = [getattr(theory.two_arms(**setting), name) for setting in (SET_1, SET_2)]
    assert found == close(TWO_ARM_VALUES[name])


@pytest.mark.parametrize("name", K_ARM_VALUES)
def test_k_arm_reference_values(name):
    found = [getattr(theory.k_arms(**setting), name) for setting in K_ARM_SETS]
    assert found == close(K_ARM_VALUES[name])


def test_halving_the_floor():
    halved = [theory.two_arms(**s).replace(gamma=s["gamma"] / 2) for s in (SET_1, SET_2)]
    assert [proof.kappa for proof in halved] == close([1487.6589, 44.362146])
    assert [proof.t0 for proof in halved] == close([2.8807191e14, 3.1008150e7])


@pytest.mark.parametrize(
    ("horizon", "expected"),
    [(10**4, [3.7389874, 3.7190165, 4.0249663]), (10**6, [4.7306910, 4.7534243, 5.0005229])],
)
def test_gaussian_thresholds(horizon, expected):
    assert [z(horizon) for z in (theory.z_low, theory.z_exact, theory.z_high)] == close(expected)


def test_the_lower_threshold_holds_from_53387_and_the_upper_one_always():
    for horizon in [2, 3, 100, 53_386, 53_387, *(10**n for n in range(5, 200, 7))]:
        assert (norm.sf(theory.z_low(horizon)) >= 1 / horizon) == (horizon >= 53_387)
        assert theory.z_exact(horizon) < theory.z_high(horizon)


def test_first_horizons():
    def first(proof, name):
        return theory.first_horizon(lambda horizon: getattr(proof.replace(horizon=horizon), name))

    two = [theory.two_arms(**setting) for setting in (SET_1, SET_2)]
    many = [theory.k_arms(**setting) for setting in K_ARM_SETS]
    assert [first(proof, "t0") for proof in two] == [71_410_597_225_090, 3_552_770]
    assert [first(proof, "t0") for proof in many] == [17_970, 56_938, 438, 1_120]
    expected = [135_096_685_682, 1_314_203_713_437, 5_960_836, 57_609_977]
    assert [first(proof, "ta") for proof in many] == expected


@seeded
@given(any_setting)
def test_kappa_makes_each_round_cost_the_cube_of_log_t_over_t(setting):
    proof, t = theory.two_arms(**setting), 17
    x = proof.kappa * math.sqrt(proof.floor * t) * theory.z_low(proof.horizon) / 2
    y = theory.realised_variation_bound(t, bound=proof.bound, floor=proof.floor)
    y += theory.predictable_variation_bound(t, bound=proof.bound, sd=proof.bound)
    assert math.log(theory.lemma1(x, y)) == close(3 * log_per_round(proof.horizon))


@seeded
@given(any_setting)
def test_t0_is_where_the_threshold_of_display_4_meets_the_envelope(setting):
    proof = theory.two_arms(**setting)
    horizon, gamma, bound, gap = setting.values()
    belief = proof.kappa * theory.z_high(horizon) * math.sqrt((8 * bound**2 / gamma + 2) * proof.t0)
    edge = theory.envelope(proof.t0, horizon=horizon, bound=bound, floor=gamma)
    assert (gap * math.sqrt(gamma) * proof.t0 - belief) / 2 == close(edge)
    y = theory.realised_variation_bound(proof.t0, bound=bound, floor=gamma)
    assert theory.lemma1(edge, y + 8 * bound**2 * proof.t0) == close(horizon**-2.0)
    assert proof.guaranteed_lead(proof.t0) == close(theory.z_high(horizon))


@seeded
@given(any_setting, st.integers(2, 100))
def test_each_phase_reaches_the_fourth_power(setting, arms):
    proof = theory.k_arms(**setting, arms=arms)
    t, bound, per_round = proof.t0, proof.bound, log_per_round(proof.horizon)
    y = 8 * bound**2 * t
    c = theory.increment_bound(bound=bound, floor=proof.floor)
    early = theory.lemma1(proof.losing_threshold(t, proof.kappa1), y + c**2 * t)
    late = theory.freedman(proof.losing_threshold(t, proof.kappa2), y, c)
    assert math.log(early) / per_round == close(proof.lemma1_exponent(proof.kappa1))
    assert math.log(late) / per_round == close(proof.freedman_exponent(t, proof.kappa2))
    assert max(math.log(early), math.log(late)) <= 4 * per_round
    assert proof.freedman_exponent(1, proof.kappa2) < 4
    assert list(proof.kappa([t, t + 1])) == [proof.kappa1, proof.kappa2]
    assert proof.ta >= proof.t0


def test_display_8_falls_short_of_the_envelope_as_printed():
    def share(proof):
        needed = theory.envelope(proof.ta, horizon=proof.horizon, bound=1.0, floor=proof.floor)
        return proof.surviving_threshold(proof.ta) / needed

    found = [share(theory.k_arms(**setting)) for setting in K_ARM_SETS]
    assert found == pytest.approx([-1.43, -1.50, -0.67, -1.04], abs=0.005)


@seeded
@given(any_setting, st.integers(2, 100), st.floats(0.1, 10))
def test_either_repair_of_display_8_reaches_the_envelope(setting, arms, c_max):
    proof = theory.k_arms(**setting, arms=arms, c_max=c_max)
    limits = {"horizon": proof.horizon, "bound": proof.bound, "floor": proof.floor}
    longer, tighter = proof.ta_repaired, proof.replace(c_max=c_max / math.sqrt(2))
    assert proof.surviving_threshold(longer) >= theory.envelope(longer, **limits)
    assert tighter.surviving_threshold(proof.ta) >= theory.envelope(proof.ta, **limits)


@seeded
@given(any_setting, st.integers(2, 100))
def test_the_likely_c_max_follows_from_the_two_lemmas(setting, arms):
    proof = theory.k_arms(**setting, arms=arms, c_max=0.0)  # the shortest T_a is the hardest
    t, bound, largest_square = proof.ta, proof.bound, (2 * proof.bound * proof.u) ** 2
    mean = theory.predictable_variation_bound(t, bound=bound, sd=bound)
    assert theory.freedman(mean, largest_square * mean, largest_square) <= proof.horizon**-2.0
    edge = theory.envelope(t, horizon=proof.horizon, bound=bound, floor=proof.floor)
    v = (math.sqrt(2 * mean) + edge / math.sqrt(t / proof.u)) ** 2 + t
    assert math.sqrt(v / t) / 2 <= proof.c_max_likely


def test_the_rate_in_k_depends_on_c_max():
    few, many = (theory.k_arms(**SET_1, arms=arms) for arms in (1_000, 100_000))
    worst = [proof.replace(c_max=proof.c_max_worst_case) for proof in (few, many)]
    assert math.log(many.regret_bound / few.regret_bound, 100) == pytest.approx(1.5, abs=0.01)
    assert math.log(worst[1].regret_bound / worst[0].regret_bound, 100) == pytest.approx(
        2, abs=0.01
    )


def test_score_moments_match_an_enumeration_of_the_outcomes():
    pi, assumed, mean, sd, guess = 0.2, 0.5, 0.3, 0.7, -0.4
    chance = np.array([1 - pi, pi / 2, pi / 2])
    surprise = np.array([0, mean - sd - guess, mean + sd - guess])
    bias = chance @ (guess + surprise / assumed) - mean
    assert theory.score_bias(guess - mean, pi, assumed) == close(bias)
    for power in (0, 0.5, 1):
        variance = chance @ (pi**power * (guess + surprise / pi - mean)) ** 2
        assert theory.score_variance(pi, sd, guess - mean, power) == close(variance)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"horizon": 1}, "horizon is 1; give a whole number of at least 2"),
        ({"horizon": 10.5}, "horizon is 10.5"),
        ({"gamma": 0}, "gamma is 0; give a finite number above 0 and at most 1"),
        ({"gamma": 1.5}, "gamma is 1.5"),
        ({"bound": -1}, "bound is -1"),
        ({"gap": 0}, "gap is 0"),
        ({"gap": math.nan}, "gap is nan"),
        ({"gap": 2.5}, "differ by at most 2; lower gap or raise bound"),
    ],
)
def test_a_setting_outside_the_domain_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        theory.two_arms(**SET_1 | change)
    with pytest.raises(ValueError, match=message):
        theory.k_arms(**SET_1, arms=3).replace(**change)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: theory.k_arms(**SET_1, arms=1), "arms is 1"),
        (lambda: theory.k_arms(**SET_1, arms=3, c_max=-1), "c_max is -1"),
        (lambda: theory.z_low(1), "horizon is 1"),
        (lambda: theory.lemma1(-1, 1), "x is -1"),
        (lambda: theory.freedman(1, [1, 0], 1), r"y\[1\] is 0"),
        (lambda: theory.predictable_variation_bound(1, bound=1, sd=2), "sd is 2"),
        (lambda: theory.score_variance(0, 1, 0), "pi is 0"),
        (lambda: theory.first_horizon(lambda horizon: 2.0 * horizon), "no horizon catches up"),
        (lambda: theory.first_horizon(lambda horizon: horizon + 1), "no horizon catches up"),
        (lambda: theory.increments([[0.5, 0.5]], [[1.0]], [0, 0]), r"score has shape \(1, 1\)"),
        (lambda: theory.increments([[0.5, 0.5]], [[1, 1]], [0]), "each of the 2 arms"),
    ],
)
def test_an_argument_outside_the_domain_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
