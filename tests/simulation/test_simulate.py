import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from released.own_policies import Wrapped

from paperlib import DATS, UCB, Gaussian, GuardedDATS, RandomGaussian, Thompson, Uniform, simulate
from paperlib.policies import GuardedThompson
from paperlib.simulation import players

ARMS = Gaussian([0, 0.2, 0.5], 1)


def assert_same(a, b):
    for table in ("runs", "per_arm", "curves"):
        pd.testing.assert_frame_equal(getattr(a, table), getattr(b, table), check_exact=True)


def test_a_run_depends_on_its_seed_and_number_alone(monkeypatch):
    arms = RandomGaussian(3, 0.5)
    eight = simulate(DATS(), arms, 500, runs=8, seed=3, jobs=2)
    assert_same(eight, simulate(DATS(), arms, 500, runs=8, seed=3, jobs=1))
    assert eight.runs.head(4).equals(simulate(DATS(), arms, 500, runs=4, seed=3).runs)
    assert not set(eight.runs.regret) & set(simulate(DATS(), arms, 500, 8, seed=4).runs.regret)
    monkeypatch.setattr(players, "BLOCK_CELLS", 50)
    assert_same(eight, simulate(DATS(), arms, 500, runs=8, seed=3))


def test_curves_and_metrics_follow_from_the_logs():
    result = simulate(DATS(), ARMS, 250, runs=30)
    regrets = pd.DataFrame(
        {i: (0.5 - result.log(i).arm.map(dict(enumerate(ARMS.means)))).cumsum() for i in range(30)}
    )
    assert result.runs.regret.to_numpy() == pytest.approx(regrets.loc[250])
    assert result.curves.regret.to_numpy() == pytest.approx(
        regrets.loc[result.curves.index].mean(axis=1)
    )
    runs, summary = result.runs, result.summary().estimate
    wrong, right = runs.chose_best.eq(False).fillna(False), runs.chose_best.fillna(False)
    assert 0 < wrong.sum() < runs.stopped.sum() < 30
    assert (runs.chose_best.isna() == ~runs.stopped).all()
    assert result.curves.stopped_wrong[50] == (wrong & (runs.stop_time <= 50)).mean()
    assert summary.time_to_correct_stop == pytest.approx(
        (runs.stop_time[right].sum() + 250 * (~right).sum()) / 30
    )


def test_tied_best_arms_all_count_as_best():
    result = simulate(DATS(), Gaussian([1, 1], 3), 300, runs=40)
    assert result.per_arm.dropped_at.notna().groupby("arm").any().all()
    assert result.runs.chose_best.dropna().all()
    assert not result.runs.lost_best.any()
    assert (result.runs.regret == 0).all()


def test_a_stricter_stop_rule_stops_later_on_the_same_pulls():
    loose, strict = (simulate(Thompson(1), ARMS, 500, 20, stop_at=x).runs for x in (0.8, 0.99))
    assert loose.regret.equals(strict.regret)
    assert (loose.stop_time < strict.stop_time).all()


def test_a_thinned_trace_is_part_of_the_whole(monkeypatch):
    monkeypatch.setattr(players, "BLOCK_CELLS", 50)
    result = simulate(DATS(), ARMS, 200, runs=1)
    assert result.trace(0, rounds=150, every=7).equals(result.trace(0).loc[7:150:7])


def test_batches_freeze_probabilities_and_drops_but_not_the_average():
    result = simulate(DATS(), Gaussian([0, 0.2, 1.5], 1), 1_000, runs=5, batch_size=50)
    trace = result.trace(0)
    changed = trace["pi"].diff().ne(0).any(axis=1).loc[5:]
    assert set(changed.index[changed] % 50) == {1}
    assert set(result.per_arm.dropped_at.dropna() % 50) == set(result.runs.stop_time % 50) == {0}
    running = trace["reward"].expanding().mean().shift()
    assert trace["mean_before"].loc[4:].to_numpy() == pytest.approx(running.loc[4:].to_numpy())


def user_policy(**methods):
    """A class that cannot be imported, like one written in a notebook cell."""
    defaults = {"start": lambda self, k, t: type(self)(), "update": lambda self, arm, reward: None}
    return type("Mine", (), defaults | methods)()


@pytest.mark.parametrize("batch_size", [1, 3, 10])
@pytest.mark.parametrize("policy", [Thompson(1), Thompson(), DATS(), GuardedDATS()], ids=repr)
def test_a_python_policy_plays_like_a_compiled_one(policy, batch_size):
    arms = Gaussian([0, 0.2, 0.5], 3)
    mine, ours = (
        simulate(each, arms, 100, runs=8, jobs=1, batch_size=batch_size)
        for each in (Wrapped(policy), policy)
    )
    assert mine.runs.equals(ours.runs)
    assert mine.per_arm.dropped_at.equals(ours.per_arm.dropped_at)
    assert mine.log(2).equals(ours.log(2))
    assert ours.runs.lost_best.any() == (policy == DATS())


class Greedy:
    """Never resets what it has learned, and is its own agent."""

    def __init__(self):
        self.pulls, self.totals = np.zeros(3), np.zeros(3)

    def start(self, n_arms, horizon):
        return self

    def probabilities(self):
        means = np.divide(self.totals, self.pulls, out=np.full(3, np.inf), where=self.pulls > 0)
        return np.eye(3)[means.argmax()]

    def update(self, arm, reward):
        self.pulls[arm] += 1
        self.totals[arm] += reward


@pytest.mark.parametrize("jobs", [1, 2])
def test_every_run_starts_afresh_and_first_pulls_go_one_by_one(jobs):
    result = simulate(Greedy(), ARMS, 40, runs=3, jobs=jobs, batch_size=10)
    for run in range(3):
        pulled = result.log(run).arm
        assert pulled.loc[:3].tolist() == [0, 1, 2]
        assert (pulled.loc[11:].groupby(np.arange(30) // 10).nunique() == 1).all()


def test_a_lost_best_arm_is_unknown_unless_the_policy_says():
    result = simulate(user_policy(probabilities=lambda self: [1, 0, 0]), ARMS, 9, 2, jobs=1)
    assert result.runs.lost_best.isna().all()
    assert result.summary().loc["lost_best"].isna().all()


@pytest.mark.parametrize("policy", [Thompson(), Uniform(), UCB(1), GuardedThompson()], ids=repr)
def test_final_estimates_take_in_an_unfinished_batch(policy):
    result = simulate(policy, ARMS, 159, runs=1, batch_size=40)
    expected = result.log(0).groupby("arm").reward.mean()
    assert result.per_arm.estimate.to_numpy() == pytest.approx(expected.to_numpy())


@pytest.mark.parametrize("policy", [Thompson(0), Uniform(), UCB(1), DATS()], ids=repr)
def test_an_estimate_of_zero_is_an_estimate(policy):
    assert simulate(policy, Gaussian([0, 1], 0), 20, 1).per_arm.estimate.tolist() == [0, 1]


def test_the_log_warning_needs_no_other_import():
    code = "import paperlib; print(paperlib.logs.LogWarning.__name__)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "LogWarning\n"


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ([0.5, 0.5, 0.5], "sums to 1.5"),
        ([1.5, -0.5, 0], "negative"),
        ([np.nan, 1, 0], "NaN"),
        ([1], "list of 3"),
        ("abc", "list of 3"),
    ],
)
def test_probabilities_that_are_no_distribution(answer, message):
    with pytest.raises(ValueError, match=f"Mine.probabilities.*round 1.*{message}"):
        simulate(user_policy(probabilities=lambda self: answer), ARMS, 10, runs=1, jobs=1)


def test_a_run_that_goes_astray_after_the_rehearsal_cannot_be_replayed():
    rng = np.random.default_rng(0)

    def probabilities(self):
        self.asked = getattr(self, "asked", 0) + 1
        return rng.dirichlet([1] * 3) if self.asked > 300 else [1, 0, 0]

    result = simulate(user_policy(probabilities=probabilities), ARMS, 400, 1, jobs=1)
    with pytest.raises(RuntimeError, match="replayed"):
        result.log(0)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"runs": 0}, ValueError, "runs is 0"),
        ({"horizon": 2}, ValueError, "horizon is 2.*first pulls"),
        ({"seed": -1}, ValueError, "seed is -1"),
        ({"jobs": 0}, ValueError, "jobs is 0"),
        ({"batch_size": 0}, ValueError, "batch_size is 0"),
        ({"batch_size": 10**19}, ValueError, "batch_size is 1000.*at most"),
        ({"horizon": 1e15}, ValueError, "would take years"),
        ({"runs": 10**13}, MemoryError, "the limit is"),
        ({"policy": UCB}, TypeError, r"UCB\(...\)"),
        ({"policy": user_policy()}, TypeError, "no probabilities"),
        ({"arms": [0, 1]}, TypeError, "Gaussian"),
    ],
)
def test_bad_requests(change, error, message):
    with pytest.raises(error, match=message):
        simulate(**{"policy": DATS(), "arms": ARMS, "horizon": 10, "runs": 1} | change)
