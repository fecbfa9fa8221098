"""Rows that are not independent rounds get no verdict, and rows that only look so do."""

import numpy as np
import pandas as pd
import pytest

from paperlib import Thompson, contrasts, estimate, next_probabilities, read_log
from paperlib.logs import LogWarning, load
from paperlib.logs.findings import Kind

pytestmark = pytest.mark.filterwarnings("error", "ignore::ResourceWarning")
ROWS = 4_000


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def log(rng):
    arms = rng.integers(2, size=ROWS)
    return pd.DataFrame({"arm": arms, "reward": 1.0 * (rng.random(ROWS) < 0.1 + 0.06 * arms)})


def doubted(log):
    return {finding.kind for finding in load(log).findings if finding.is_doubt}


@pytest.mark.parametrize(
    "running",
    [
        lambda log, noise: log.groupby("arm").reward.cumsum(),
        lambda log, noise: log.reward.cumsum(),
        lambda log, noise: log.groupby([log.arm, log.index // 300]).reward.cumsum(),
        lambda log, noise: log.groupby("arm").reward.transform(lambda x: x.expanding().mean()),
        lambda log, noise: noise.groupby(log.arm).cumsum(),
        lambda log, noise: noise.where(log.reward > 0).ffill().fillna(0),
        lambda log, noise: (log.reward * (log.index % 6 == 0)).groupby(log.arm).cumsum(),
    ],
)
def test_rewards_that_follow_from_the_last_get_no_verdict(log, rng, running):
    flawed = log.assign(reward=running(log, pd.Series(rng.normal(size=ROWS))))
    assert Kind.RUNNING in doubted(flawed)
    with pytest.warns(LogWarning):
        table = contrasts(flawed, 0)
    assert table.p_value.isna().all() and "running total" in table.note[1]


@pytest.mark.parametrize(
    "mean",
    [
        lambda t: 50 * t,
        lambda t: 10 * np.sin(40 * t),
        lambda t: 20 * (t > 0.5),
        lambda t: t * 28 // 1 % 7,
    ],
)
def test_a_strong_drift_is_no_running_total(log, rng, mean):
    assert not doubted(log.assign(reward=rng.normal(mean(np.linspace(0, 1, ROWS)))))


def test_ten_versions_of_each_arm_are_no_users(log, rng):
    lines = log.assign(subject_line=[f"{arm}-{rng.integers(10)}" for arm in log.arm])
    assert np.allclose(estimate(lines).estimate, log.groupby("arm").reward.mean())
    assert contrasts(lines, 0).equals(contrasts(log, 0)) and contrasts(lines, 0).p_holm[1] < 0.001


@pytest.mark.parametrize("count", [20, 1_000])
def test_a_column_whose_rows_are_alike_is_taken_for_users_under_any_name(rng, count):
    who = rng.integers(count, size=ROWS)
    rewards = rng.normal(0.5 * rng.normal(size=count)[who])
    assert doubted(pd.DataFrame({"arm": who % 2, "reward": rewards, "Kunde": who})) == {Kind.USERS}


@pytest.fixture
def read(tmp_path):
    def read(*lines):
        (tmp_path / "log.csv").write_text("\n".join(lines) + "\n")
        return read_log(tmp_path / "log.csv")

    return read


@pytest.mark.parametrize(
    "lines",
    [
        ["arm,coupon,reward,items", "a,X,5,1", "", "b,Y,7,2", "a,6,3"],
        ["arm,price,reward,items", "a,9,5,1", "", "b,8,7,2", "a,6,3"],
        ["arm,day,reward,items", "a,1,5,1", "", "b,1,7,2", "a,6,3"],
        ["shop,arm,reward,items", "x,a,5,1", "", "y,b,7,2", "a,6,3"],
        ["shop,arm,reward,items", "x,a,5,1", "", "y,b,7,2", "z,a,3"],  # is 3 the reward?
    ],
)
def test_a_short_row_whose_cells_may_have_moved_is_refused(read, lines):
    with pytest.raises(ValueError, match="row 5: it has 3 cells and the header has 4"):
        read(*lines)


@pytest.mark.parametrize(
    "lines",
    [
        ["arm,reward,note", "a,5,fine", "b,7", "a,6"],
        ["shop,arm,reward,note", "x,a,5,fine", "y,b,7,late", "z,a,6"],
        ["shop,arm,reward,note", "x,a,5", "y,b,7", "z,a,6"],
        ["arm,coupon,reward,", "a,X,5", "b,Y,7", "a,X,6"],
        ["arm,coupon,reward,note", "a,X,5,", "b,Y,7,", "a,X,6,"],
        ["arm,coupon,reward,p_a,p_b,note", "a,X,5,.5,.5", "b,Y,7,.5,.5,late", "a,X,6,.5,.5"],
    ],
)
def test_a_row_that_only_lacks_its_last_empty_cells_is_read(read, lines):
    assert read(*lines)[["arm", "reward"]].to_numpy().tolist() == [["a", 5], ["b", 7], ["a", 6]]


def test_a_header_with_no_rows_is_a_log_on_its_first_day(tmp_path):
    (path := tmp_path / "log.csv").write_text("day,arm,reward,p_old,p_new\n")
    first = next_probabilities(Thompson(gamma={"old": 0.3, "new": 0.1}), path, horizon=100)
    assert first.to_dict() == pytest.approx({"old": 0.6, "new": 0.4})
    with pytest.raises(ValueError, match="no rows under the header"):
        estimate(path)
