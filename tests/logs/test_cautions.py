import numpy as np
import pandas as pd
import pytest

from paperlib import Bernoulli, Drifting, Gaussian, Thompson, Uniform, contrasts, estimate, simulate
from paperlib.logs import load
from paperlib.logs.analysis.whole import analyze
from paperlib.logs.checks import cautions


@pytest.fixture
def log():
    rng = np.random.default_rng(0)
    columns = {"arm": rng.choice(["a", "b"], 1000), "reward": rng.normal(size=1000)}
    return pd.DataFrame(columns).assign(propensity=0.5)


def test_a_sound_log_gets_no_warning(log):
    assert analyze(load(log.drop(columns="propensity").assign(p_a=0.5, p_b=0.5))).warnings == []
    assert (estimate(log, "dr")["note"] == "").all()


def test_one_unlikely_pull_shrinks_the_effective_sample(log):
    log.loc[0, ["arm", "propensity"]] = "a", 0.0005
    n = (log["arm"] == "a").sum()
    result = analyze(load(log))
    expected = (2000 + 2 * (n - 1)) ** 2 / (2000**2 + 4 * (n - 1))
    assert result.support["effective_n"].tolist() == pytest.approx([expected, 1000 - n])
    assert "arm 'a': effective sample size under 30" in result.warnings
    assert "tiny propensities" in estimate(log, "dr").loc["a", "note"]
    assert estimate(log, "mean").loc["a", "note"] == ""


@pytest.mark.parametrize("absent", [slice(800, None), slice(0, 200), slice(400, 600)])
def test_an_arm_that_vanishes(log, absent):
    log.loc[absent, ["arm", "propensity"]] = "a", 1.0
    assert estimate(log, "ipw")["note"].str.contains("vanishes").tolist() == [False, True]


def test_rare_clicks(log):
    log["reward"] = (log["arm"] == "a") * (log["reward"] > 0)
    log.loc[log.index[log["arm"] == "b"][[10, 20]], "reward"] = True
    assert estimate(log, "dr")["note"].tolist() == ["", "fewer than 5 rewards differ from the rest"]


def test_drift_is_found_but_a_policys_progress_is_not_taken_for_it():
    def trends(arms):
        result = simulate(Thompson(gamma=0.1), arms, horizon=1000, runs=40, batch_size=50)
        return pd.DataFrame([cautions.trend(load(result.log(run))) for run in range(40)])

    arms = Gaussian([0.0, 0.2, 0.6], sd=1.0)
    steady, drifting = trends(arms), trends(Drifting(arms, total=0.7))
    assert (steady["p_value"] < cautions.TREND_WARNING).sum() <= 2
    assert (drifting["p_value"] < cautions.TREND_WARNING).sum() >= 38
    assert drifting["change"].mean() == pytest.approx(0.7, abs=0.06)


def test_a_trend_is_among_the_warnings(log):
    log["reward"] += np.linspace(0, 1, len(log))
    assert "trend over time" in analyze(load(log)).warnings[-1]


@pytest.mark.parametrize(("rate", "is_doubtful"), [(0.02, True), (0.3, False)])
def test_rare_events_get_a_note_that_spares_the_matched_contrast(rate, is_doubtful):
    result = simulate(Uniform(), Bernoulli([rate, rate]), 1_000, runs=1)
    for method in ("adr", "dr"):
        notes = contrasts(result.log(0), 0, method)["note"]
        assert notes.str.contains("skewed").all() == is_doubtful
    assert contrasts(result.log(0), 0, "matched")["note"].item() == ""


@pytest.mark.parametrize("codes", [[-99], [999] * 40, [150, 170, 400]])
def test_a_few_extreme_rewards_are_noted_on_their_own_arm(log, codes):
    log["reward"] = 1.0 * (log["reward"] > 0)
    log.loc[log.index[log["arm"] == "b"][: len(codes)], "reward"] = codes
    for method in ("mean", "dr"):
        notes = estimate(log, method)["note"]
        assert notes.str.contains(f"as far out as {codes[-1]},").tolist() == [False, True]


@pytest.mark.parametrize("depends_on_user", [True, False])
def test_probabilities_that_depend_on_the_user_are_noted_for_adr_and_not_for_dr(depends_on_user):
    rng = np.random.default_rng(0)
    is_loyal, coin = rng.random((2, 2_000)) < 0.5
    pi = np.where(is_loyal if depends_on_user else coin, 0.9, 0.1)
    columns = {"arm": 1 * (rng.random(2_000) < pi), "p_0": 1 - pi, "p_1": pi}
    log = pd.DataFrame(columns).assign(reward=rng.random(2_000) < 0.1 + 0.4 * is_loyal)
    for method in ("adr", "mean"):
        assert ("depends on the user" in contrasts(log, 0, method).note[1]) == depends_on_user
    assert contrasts(log, 0, "dr").note[1] == contrasts(log, 0, "matched").note[1] == ""
    assert len(analyze(load(log)).warnings) == depends_on_user
    assert set(estimate(log)["method"]) == {"dr" if depends_on_user else "adr"}
