"""A chapter is right under any parameters that it accepts, and names those that it does not."""

import itertools

import matplotlib.pyplot as plt
import numpy as np
import pytest
from cells import run_until
from scipy.stats import norm


@pytest.fixture(autouse=True)
def no_figures():
    yield
    plt.close("all")


@pytest.mark.parametrize("number", ["00", "03", "04", "08", "10", "12"])
def test_equal_means_are_refused_before_anything_runs(number):
    with pytest.raises(ValueError, match="^means is .* no arm is the best"):
        run_until(number, "report", means=[0.2] * 3)


@pytest.mark.parametrize(
    ("number", "given", "message"),
    [
        ("02", {"runs": 10}, r"runs is 10 and paths is \d+; give"),
        ("06", {"runs": 10}, r"runs is 10 and paths is \d+; give"),
        ("03", {"sds": [1, -1]}, r"sds\[1\] is -1"),
        ("04", {"gammas": [5.0]}, r"gammas\[0\] is 5"),
        ("05", {"spreads": [0.0]}, r"spreads\[0\] is 0"),
        ("09", {"rates": {"old": 5.0, "new": 5.5}}, "rates is .* such as 0.05 for 5%"),
        ("12", {"batch_size": 2_000, "horizon": 1_000}, "batch_size is 2000; .* below 1000"),
    ],
)
def test_a_bad_value_is_refused_under_its_own_name(number, given, message):
    with pytest.raises(ValueError, match=f"^{message}"):
        run_until(number, "needed" if number == "09" else "report", **given)


def test_chapter_12_takes_any_batch_and_any_number_of_arms():
    sizes = {"runs": 12, "tuning_runs": 6, "horizon": 1_000, "kappas": [1.0], "gammas": [1.0]}
    chapter = run_until("12", "race", batch_size=700, means=[*range(10)], **sizes)
    for outcome in chapter.race["Steady means", "TS"], chapter.race["Steady means", "TS-DR"]:
        assert list(outcome.regret) == [700, 1_000] and len(outcome.regret) == 20
        assert outcome.regret[1_000].mean() == pytest.approx(4.5 * 1_000, rel=0.02)


@pytest.mark.parametrize("order", [*itertools.permutations([0.15, 0.245])])
def test_the_planner_gives_the_power_for_the_arm_that_it_names(order):
    rates = dict(zip("abc", [0.2, *order], strict=True))
    power = run_until("09", "tested_at", rates=rates).tested_at.power["planned"]
    rounds = power["Even split"].index[-1]
    # The other treatment is mostly found too, and Holm's method then tests this one at 5%.
    formula = norm.cdf(0.05 / np.sqrt(3 * (0.2 * 0.8 + 0.15 * 0.85) / rounds) - 1.96)
    assert power["Even split", rounds] == pytest.approx(formula, abs=0.07)
    assert power["Protected control", rounds] < 0.6


def test_the_planner_names_one_arm_whatever_their_order():
    for order in itertools.permutations([0.15, 0.25]):
        chapter = run_until("09", "needed", rates=dict(zip("abc", [0.2, *order], strict=True)))
        assert chapter.mu1 == chapter.planned.means[chapter.named] == 0.25


def test_one_number_of_arms_is_drawn_as_points():
    figure = run_until("05", "fig", arm_counts=[3], runs=4, horizon=100).fig
    assert all(ax.lines and ax.lines[0].get_marker() == "o" for ax in figure.axes)
