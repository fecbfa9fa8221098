"""The proofs' constants against the displays in 40-digit arithmetic, and against each other."""

import math
from decimal import Decimal, localcontext

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

from paperlib import theory

SET_1 = {"horizon": 10**4, "gamma": 0.01, "bound": 1.0, "gap": 0.2}
SET_2 = {"horizon": 10**6, "gamma": 0.5, "bound": 1.0, "gap": 0.5}
K_ARM_SETS = [s | {"arms": arms, "c_max": 1.0} for s in (SET_1, SET_2) for arms in (2, 6)]


def two_arm_reference(horizon, gamma, bound, gap):
    """The displays of A.1, in 40-digit arithmetic."""
    with localcontext(prec=40):
        T, g, M, gap = map(Decimal, (horizon, gamma, bound, gap))
        L, u = T.ln(), 1 / g.sqrt()
        kappa = ((48 * M**2 * (2 + 2 * u + u**2) + 12 * M**2) / g).sqrt()
        belief = kappa * ((8 * M**2 / g + 2) * (2 * L - L.ln())).sqrt()
        t0 = (belief + 8 * M * ((3 + 2 * u + u**2) * L).sqrt()) ** 2 / (g * gap**2)
        return {
            "kappa": kappa,
            "t0": t0,
            "best_lost_sum": 2 * t0 * L**3 / T**3,
            "best_lost_bound": 2 * L**3 / T**2,
            "both_survive_bound": 2 / T**2,
            "failure_bound": (2 + L**3) / T**2,
            "failure_bound_repaired": (2 + 2 * L**3) / T**2,
        }


def k_arm_reference(horizon, gamma, bound, gap, arms, c_max):
    """The displays of A.2, likewise."""
    with localcontext(prec=40):
        T, g, M, gap, K, c = map(Decimal, (horizon, gamma, bound, gap, arms, c_max))
        L, u = T.ln(), (K / g).sqrt()
        root_c = (3 + 2 * u + K / g).sqrt()
        ta, repaired = (
            64 * M**2 * K * L * (inner * c * u + root_c) ** 2 / (g * gap**2)
            for inner in (8, Decimal(128).sqrt())
        )
        return {
            "kappa1": 16 * M * K / g,
            "kappa2": 16 * M * u,
            "t0": 8 * (1 + u) ** 2 * L,
            "ta": ta,
            "ta_repaired": repaired,
            "best_lost_sum": 2 * ta * L**4 / T**4,
            "best_lost_bound": 2 * L**4 / T**3,
            "failure_bound": 2 * L**4 / T**3 + 1 / T**2,
            "failure_bound_repaired": 2 * (K - 1) * L**4 / T**3 + 2 / T**2,
            "regret_bound": 8 * M * u * (8 * c * u + root_c) * (L * (K - 1) * T).sqrt(),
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


@pytest.mark.parametrize(
    "setting",
    [
        SET_1,
        SET_2,
        SET_2 | {"bound": 3.0},
        *K_ARM_SETS,
        K_ARM_SETS[1] | {"bound": 3.0, "c_max": 2.0},
    ],
)
def test_reference_values(setting):
    many = "arms" in setting
    proof = (theory.k_arms if many else theory.two_arms)(**setting)
    for name, value in (k_arm_reference if many else two_arm_reference)(**setting).items():
        assert getattr(proof, name) == pytest.approx(float(value), rel=1e-13, abs=0), name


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
