"""The headline names an arm only when the log bears it."""

import numpy as np
import pandas as pd
import pytest

from paperlib import Gaussian, Thompson, contrasts, simulate
from paperlib.logs import load
from paperlib.logs.analysis.headline import headline
from paperlib.logs.analysis.printing import as_table
from paperlib.logs.analysis.whole import analyze


@pytest.fixture(scope="module")
def log():
    arms = Gaussian([0, 1, -1, 0], 1, labels=["old", "up", "down", "same"])
    return simulate(Thompson(gamma=0.5), arms, 1_000, 1, batch_size=50).log(0, labels=True)


def said(log, control="old", **options):
    return " ".join(headline(analyze(load(log), control=control, **options)))


def test_it_says_which_way_and_by_how_much_and_that_a_lift_is_overstated(log):
    up, down = (contrasts(log, "old", "matched").loc[arm] for arm in ("up", "down"))
    higher, lower, warning, undecided, _ = headline(analyze(load(log), control="old"))
    assert higher.startswith(f"Higher than the control, 'old': 'up' by {up.estimate:.3f}")
    assert lower == (
        f"Lower than the control, 'old': 'down' by {-down.estimate:.3f} "
        f"(95% interval {-down.high:.3f} to {-down.low:.3f})."
    )
    assert "overstated" in warning and undecided.startswith("Undecided: 'same'.")


def test_with_no_winner_it_says_so_and_speaks_of_no_lift(log):
    text = said(log.assign(reward=np.random.default_rng(0).normal(size=len(log))))
    assert text.startswith("No arm is shown") and "overstated" not in text


@pytest.mark.parametrize("method", [None, "adr", "mean"])
def test_a_misfit_gives_the_reason_first(log, method):
    rare = (np.random.default_rng(0).random(len(log)) < np.linspace(0, 0.3, len(log)) ** 2) * 1.0
    wrong = log.assign(p_up=log.p_down, p_down=log.p_up, reward=rare).loc[9:]
    result = analyze(load(wrong), method, "old")
    _, first, second, *_ = as_table(result).split("\n\n")
    assert first.startswith("No verdict, because the probabilities do not fit the pulls")
    assert second.startswith("Warning: the probabilities") and "a floor" in " ".join(second.split())


def test_a_note_withholds_the_verdict_on_its_own_arm(log):
    text = said(log.assign(reward=log.reward.mask(log.arm == "down", -1)))
    assert "No verdict on 'down', because of this note: its rewards never vary" in text
    assert "'up' by" in text and "Lower" not in text
    assert "'up' by" not in said(log.assign(reward=log.reward.mask(log.arm == "old", 0)))


def test_repeated_rows_and_users_get_no_verdict(log):
    twice = log.loc[log.index.repeat(2)]
    assert said(twice) == "No verdict, because some rows seem to repeat others."
    assert "several rows" in said(log.assign(user_id=np.arange(len(log)) % 300))


def test_an_arm_that_joins_late_can_win_by_the_matched_contrast_alone():
    rng = np.random.default_rng(0)
    pi = np.repeat([0, 0.5], 300)
    arms = 1 * (rng.random(600) < pi)
    log = pd.DataFrame({"arm": arms, "reward": rng.normal(arms), "p_0": 1 - pi, "p_1": pi})
    assert said(log, 0).startswith("Higher")
    pulled = log[["arm", "reward"]].assign(propensity=np.where(arms, pi, 1 - pi))
    assert "No verdict on '1', because of this note: vanishes" in said(pulled, 0)


def test_the_sample_average_gives_a_verdict_only_on_a_steady_split():
    rng = np.random.default_rng(0)
    steady, moving = (1 * (rng.random(600) < pi) for pi in (0.3, np.linspace(0.2, 0.9, 600)))
    for arms in (steady, np.sort(steady)):
        text = said(pd.DataFrame({"arm": arms, "reward": rng.normal(arms)}), 0)
        assert text.startswith("Higher") and text.endswith("was fixed beforehand.")
    assert "shares change" in said(pd.DataFrame({"arm": moving, "reward": rng.normal(moving)}), 0)


@pytest.mark.parametrize("method", ["adr", "mean", "all"])
def test_it_is_the_same_whichever_method_is_asked_for(log, method):
    drifting = log.assign(reward=log.reward + np.linspace(0, 1, len(log)))
    assert "'up' by" in said(drifting) == said(drifting, method=method)


def test_many_different_notes_are_left_to_the_table(log):
    far_out = {"up": 100, "down": 200, "same": 300}
    first = ~log.arm.duplicated() & (log.arm != "old")
    text = said(log.assign(reward=log.reward.mask(first, log.arm.map(far_out))))
    assert "No verdict on 'down', 'same', 'up', because of the notes in the table" in text


def test_it_says_that_a_test_is_unfinished_and_why_an_interval_can_differ_from_its_verdict(log):
    assert "unfinished, with 1,000 of its 1,400 planned" in said(log, planned_rounds=1_400)
    assert "unfinished" not in said(log, planned_rounds=1_000) and "leave out 0" not in said(log)
    even = pd.DataFrame({"arm": np.tile(list("abcd"), 400)})
    noise = np.random.default_rng(0).normal(size=1_600)
    noise -= pd.Series(noise).groupby(even.arm).transform("mean")
    close = even.assign(reward=noise + 0.15 * (even.arm == "b"))  # about 2.1 standard errors
    row = contrasts(close, "a").loc["b"]
    assert row.low > 0 and row.p_holm > 0.05 and "interval can leave out 0" in said(close, "a")
