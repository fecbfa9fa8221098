"""A value for each arm goes by label, and a list only where the user has given an order."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import paperlib as pl
from paperlib import Gaussian, Thompson, next_probabilities, simulate

FLOORS = {"control": 0.25, "A": 0.04, "B": 0.01}
ARMS = Gaussian([0, 9, 0], 1, labels=["B", "A", "control"])
LOG = simulate(pl.Uniform(), ARMS, 90, 1).log(0, labels=True)
by_label = pytest.mark.parametrize("kind", [dict, pd.Series])


@by_label
def test_floors_and_sds_reach_their_arms_in_a_simulation(kind):
    sds = {"control": 3, "A": 2, "B": 1}
    for arms in ARMS, pl.Drifting(ARMS, 1):
        result = simulate(Thompson(kind(sds), kind(FLOORS)), arms, 200, 3)
        assert result.runs.equals(
            simulate(Thompson([1, 2, 3], [0.01, 0.04, 0.25]), arms, 200, 3).runs
        )
        assert_allclose(result.log(0, labels=True).loc[200, "p_B":], [0.01, 0.74, 0.25], atol=1e-6)
    even = simulate(pl.Uniform(kind(sds)), ARMS, 200, 1).per_arm
    assert_allclose(even.sigma * even.pulls**0.5, [1, 2, 3])


@by_label
@pytest.mark.parametrize("arms", [None, ["B", "control", "A"], {"A", "B", "control"}])
def test_floors_reach_their_arms_in_the_next_batch(kind, arms):
    policy, labels = Thompson(gamma=kind(FLOORS)), list(FLOORS)
    assert_allclose(next_probabilities(policy, LOG, 999, arms=arms)[labels], [0.25, 0.74, 0.01])
    first = next_probabilities(policy, None, 999, arms=arms)
    assert_allclose(first[labels], np.add([0.25, 0.04, 0.01], 0.7 / 3))


def test_the_split_keeps_the_order_of_the_floors_so_that_rows_can_be_appended_to_a_file():
    for log in None, LOG:
        assert list(next_probabilities(Thompson(gamma=FLOORS), log, 999).index) == list(FLOORS)
    joined = next_probabilities(Thompson(gamma=FLOORS | {"new": 0.1}), LOG, 999)
    assert joined["new"] == pytest.approx(0.1 + 0.6 / 4)


@pytest.mark.parametrize("setting", ["gamma", "sd"])
def test_a_list_is_refused_where_the_order_would_be_ours(setting):
    policy = Thompson(**{setting: [0.25, 0.04, 0.04]})
    for call in [
        lambda: next_probabilities(policy, LOG, 999),
        lambda: next_probabilities(policy, LOG, 999, arms=set(FLOORS)),
        lambda: simulate(policy, pl.Resampled.from_log(LOG), 50, 1),
        lambda: simulate(policy, pl.Drifting(pl.Resampled.from_log(LOG), 1), 50, 1),
    ]:
        with pytest.raises(ValueError, match=f"by label, as in {setting}={{'A': ...") as refusal:
            call()
        assert "arms=[" not in str(refusal.value)


def test_the_arms_own_sds_are_always_in_order():
    arms = pl.Resampled.from_log(LOG)
    listed, named = Thompson(arms.sds), Thompson(dict(zip(arms.labels, arms.sds, strict=True)))
    assert simulate(listed, arms, 50, 3).per_arm.equals(simulate(named, arms, 50, 3).per_arm)


@by_label
def test_arms_take_their_labels_from_their_means(kind):
    means = kind({"old": 0.2, "new": 0.1})
    arms = Gaussian(means, kind({"new": 5, "old": 3}))
    assert (arms.labels, list(arms.means), list(arms.sds)) == (["old", "new"], [0.2, 0.1], [3, 5])
    assert list(pl.Bernoulli(means, labels=["new", "old"]).means) == [0.1, 0.2]
    assert pl.Bounded(means).labels == ["old", "new"]
    assert list(pl.Sampled({"a": stats.norm(1), "b": stats.norm(2)}, labels="ba").means) == [2, 1]
    assert list(pl.RandomGaussian(2, 1, {1: 5, 0: 3}).sds) == [3, 5]


def test_the_columns_of_a_plain_table_are_lists():
    table = pd.DataFrame({"name": ["z", "a"], "mean": [1, 2], "sd": [3, 4]})
    arms = Gaussian(table["mean"], table["sd"], labels=table["name"])
    assert (arms.labels, list(arms.means), list(arms.sds)) == (["z", "a"], [1, 2], [3, 4])


@by_label
def test_other_functions_match_by_label_too(kind):
    found = pl.prob_best(kind({"a": 1, "b": 0, "c": -99}), kind({"c": 1, "b": 4, "a": 3}))
    assert found[0] == pytest.approx(stats.norm.cdf(1 / 5), abs=1e-5)
    pi = pd.DataFrame({"a": [0.25], "b": [1.0]})
    assert_allclose(pl.theory.increments(pi, [[3, 3]], kind({"b": 2, "a": 1})), [[1, 1]])
    for told in {1: 0.8, 0: 0.2}, {"p_1": 0.8, "p_0": 0.2}:
        agent = pl.DATS().start(2, 100)
        for arm in (0, 1):
            agent.update(arm, 0.0)
        agent.update(0, 1.0, kind(told))
        assert agent.state.estimate[0] == pytest.approx(1 / 0.2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: simulate(Thompson(gamma={"A": 0.1, "B": 0.1}), ARMS), "but the arms are.*control"),
        (lambda: next_probabilities(Thompson(gamma={"A": 0, "B": 0}), LOG, 999), "'control'"),
        (lambda: Thompson(gamma=FLOORS).start(3, 10), r"but the arms are \[0, 1, 2\]"),
        (lambda: Thompson(gamma={"A": -1, "B": 0}), r"gamma\['A'\] is -1"),
        (lambda: Thompson(gamma={"A": 0.6, "B": 0.6}), "sum to 1.2"),
        (lambda: Thompson(gamma={}), "gamma is {}"),
        (lambda: Thompson(pd.Series([1, 2], ["A", "A"])), "one value for each arm"),
        (lambda: Gaussian([0, 1], 1, labels={"a", "b"}), "labels is a set"),
    ],
)
def test_labels_that_do_not_fit_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_policy_keeps_its_own_copy_and_can_be_compared():
    floors = dict(FLOORS)
    policy = Thompson(gamma=floors)
    floors["A"] = 0.5
    assert {policy} == {Thompson(gamma=pd.Series(FLOORS)[::-1])} != {Thompson(gamma=floors)}


@pytest.mark.parametrize("variants", [*itertools.permutations(range(3))])
@pytest.mark.parametrize("rows", [[0, 1, 2], [2, 0, 1], [5, 3, 9]])
def test_row_numbers_are_never_taken_for_labels(variants, rows):
    table = pd.DataFrame({"variant": variants, "wins": [1, 2, 3], "sd": [4, 5, 6]}, rows)
    arms = Gaussian(table.wins / 10, table.sd, labels=table.variant)
    assert (arms.labels, [*arms.means], [*arms.sds]) == ([*variants], [0.1, 0.2, 0.3], [4, 5, 6])
    unnamed = Gaussian(table.wins, table.sd)
    assert (unnamed.labels, [*unnamed.means], [*unnamed.sds]) == ([0, 1, 2], [1, 2, 3], [4, 5, 6])

    def first_floors():
        return next_probabilities(Thompson(gamma=table.wins / 6), None, 9, arms=variants) * 6

    def means():
        return Gaussian(table.wins, 1, labels=variants).means

    for call in first_floors, means:
        if rows == [*variants]:
            assert_allclose(call(), [1, 2, 3])
        else:
            with pytest.raises(ValueError, match=r"row numbers.*\.tolist\(\).*\.to_dict\(\)"):
                call()


class Fixed:
    def __init__(self, answer, active=None):
        self.answer, self.active = answer, active

    def start(self, n_arms, horizon):
        return self

    def probabilities(self):
        return self.answer

    def update(self, arm, reward):
        pass


class FixedOnArrays(Fixed):
    start = property()  # it has none

    def start_runs(self, n_arms, horizon, runs):
        self.answer = pd.DataFrame([self.answer] * runs)
        return self


@pytest.mark.parametrize("policy", [Fixed, FixedOnArrays])
@pytest.mark.parametrize("keys", [["control", "B", "A"], [2, 0, 1]])
@by_label
def test_a_policys_answer_goes_by_label_or_by_number(policy, keys, kind):
    answer = kind(dict(zip(keys, [0.7, 0.2, 0.1], strict=True)))
    first = simulate(policy(answer), ARMS, 5, 2).log(0, labels=True).loc[1]
    assert first[["p_control", "p_B", "p_A"]].tolist() == [0.7, 0.2, 0.1]


def test_the_arms_that_a_policy_has_dropped_go_by_label():
    active = pd.Series({"A": False, "control": True, "B": True})
    assert simulate(Fixed([0.5, 0, 0.5], active), ARMS, 5, 2).runs.lost_best.all()


@pytest.mark.parametrize(
    ("labels", "keys", "message"),
    [("abc", "abd", "but the arms are"), ([2, 0, 1], [0, 1, 2], "numbers or their labels")],
)
def test_an_answer_whose_labels_are_unclear_is_refused(labels, keys, message):
    with pytest.raises(ValueError, match=message):
        simulate(Fixed(pd.Series(1 / 3, [*keys])), Gaussian([0, 1, 2], 1, labels=labels), 5, 2)
