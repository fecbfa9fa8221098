import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from paperlib import DATS, TSDR, UCB, Gaussian, contrasts, estimate, simulate
from paperlib.logs.analysis.significance import holm

ARMS = Gaussian([0.0, 0.3, 1.0], sd=1.0)


@pytest.fixture
def log():
    rng = np.random.default_rng(0)
    arms = rng.integers(3, size=600)
    columns = {"arm": np.array(["a", "b", "c"])[arms], "reward": rng.normal(0.2 * arms)}
    return pd.DataFrame(columns).assign(p_a=1 / 3, p_b=1 / 3, p_c=1 / 3)


@pytest.mark.parametrize(("policy", "method"), [(DATS(), "adr"), (TSDR(), "dr")])
def test_a_policys_log_gives_back_its_own_estimates(policy, method):
    result = simulate(policy, ARMS, horizon=400, runs=8, seed=0)
    assert result.per_arm["dropped_at"].notna().any()
    for run in range(8):
        table, own = estimate(result.log(run), method), result.per_arm.loc[run]
        assert table.index.tolist() == [0, 1, 2]
        assert_allclose(table["estimate"], own["estimate"], rtol=1e-9, atol=1e-12)
        assert table["n"].tolist() == own["pulls"].tolist()


def test_a_log_with_no_randomisation_has_only_the_sample_average():
    log = simulate(UCB(2.0), ARMS, horizon=100, runs=1).log(0)
    for method in ["ipw", "hajek", "dr", "adr"]:
        with pytest.raises(ValueError, match="no randomisation"):
            estimate(log, method)
    assert_allclose(estimate(log, "mean")["estimate"], log.groupby("arm")["reward"].mean())


def test_the_sample_average_is_the_textbook_one(log):
    rewards = log.groupby("arm")["reward"]
    table = estimate(log[["arm", "reward"]], "mean", level=0.9)
    assert_allclose(
        table[["low", "high"]].T, stats.norm.interval(0.9, rewards.mean(), rewards.sem())
    )
    welch = stats.ttest_ind(rewards.get_group("c"), rewards.get_group("a"), equal_var=False)
    row = contrasts(log, "a", "mean").loc["c"]
    assert row["estimate"] / row["stderr"] == pytest.approx(welch.statistic)
    assert row["p_value"] == pytest.approx(2 * stats.norm.sf(abs(welch.statistic)))


def test_holm_by_hand():
    found = holm(np.array([0.04, np.nan, 0.01, 0.03, 0.6, 0.7]))
    assert_allclose(found, [0.12, np.nan, 0.05, 0.12, 1, 1])


def test_contrasts_adjust_for_the_comparisons_made(log):
    table = contrasts(log.assign(p_never=0.0), "a")
    assert table.index.tolist() == ["b", "c", "never"]
    assert table["p_holm"].min() == pytest.approx(2 * table["p_value"].min())
    assert table.loc["never", "note"] == "never pulled"
    assert table.loc["never", ["estimate", "low", "p_holm"]].isna().all()


def test_a_control_with_no_interval_says_so(log):
    log.loc[log["arm"] == "a", "reward"] = 0.0
    table = contrasts(log, "a", "adr")
    assert table["stderr"].isna().all()
    assert table["note"].str.contains("control: constant rewards").all()


@pytest.mark.parametrize("method", ["mean", "ipw", "hajek", "dr"])
def test_the_pulled_arms_probability_is_enough(log, method):
    first = np.linspace(0.1, 0.7, len(log))
    draw = np.random.default_rng(1).random(len(log))
    arm = np.select([draw < first, draw < 0.8], ["a", "b"], "c")
    log = log.assign(arm=arm, p_a=first, p_b=0.8 - first, p_c=0.2)
    own = [row[f"p_{row['arm']}"] for _, row in log.iterrows()]
    brief = log[["arm", "reward"]].assign(propensity=own)
    numbers = ["estimate", "stderr"]
    assert_allclose(estimate(brief, method)[numbers], estimate(log, method)[numbers])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda log: estimate(log, "aipw"), "method is 'aipw'"),
        (lambda log: estimate(log, level=95), "level is 95"),
        (lambda log: estimate(log[["arm", "reward"]], "dr"), "no probabilities.*biased"),
        (
            lambda log: estimate(log[["arm", "reward"]].assign(p=0.3), "adr"),
            "ADR needs every arm's",
        ),
        (lambda log: contrasts(log, "z"), "control is 'z'.*'a', 'b', 'c'"),
    ],
)
def test_refusals(log, call, message):
    with pytest.raises(ValueError, match=message):
        call(log)


def test_a_control_that_came_as_a_number_finds_its_label_or_is_refused(log):
    def relabelled(*labels):
        return log[["reward"]].assign(arm=log["arm"].map(dict(zip("abc", labels, strict=True))))

    assert contrasts(relabelled("1.10", "1.2", "x"), 1.1, "mean").index.tolist() == ["1.2", "x"]
    assert contrasts(relabelled("1.10", "1.1", "x"), "1.10", "mean").index.tolist() == ["1.1", "x"]
    with pytest.raises(ValueError, match="fits '1.1', '1.10'; give it as text"):
        contrasts(relabelled("1.10", "1.1", "x"), 1.1, "mean")


@pytest.mark.filterwarnings("ignore::paperlib.logs.LogWarning")
@pytest.mark.parametrize("method", ["mean", "ipw", "hajek", "dr"])
@pytest.mark.parametrize(("rounds", "n_arms"), [(12, 2), (40, 9), (3_000, 30)])
def test_the_pulled_arms_probability_gives_what_the_full_log_does(method, rounds, n_arms):
    rng = np.random.default_rng(rounds)
    pi = rng.dirichlet(np.full(n_arms, 5), rounds)
    arms = np.array([rng.choice(n_arms, p=row) for row in pi])
    bare = pd.DataFrame({"arm": arms, "reward": 50 + rng.normal(size=rounds)})
    full = bare.join(pd.DataFrame(pi).add_prefix("p_"))
    brief = bare.assign(propensity=pi[np.arange(rounds), arms])
    for call in estimate, lambda log, method: contrasts(log, arms[0], method, planned_rounds=4_000):
        found = call(brief, method)[["estimate", "stderr", "low"]]
        assert found.stderr.notna().any()
        assert_allclose(found, call(full, method).loc[found.index, found.columns], rtol=1e-9)
