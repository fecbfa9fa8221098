import io
import re
from types import SimpleNamespace

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pandas as pd
import papermill
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from scipy import stats

from paperlib import (
    DATS,
    TSDR,
    UCB,
    Gaussian,
    RandomGaussian,
    Sampled,
    Thompson,
    Uniform,
    coverage,
    simulate,
    sweep,
)
from paperlib.intervals import difference_interval
from paperlib.plots.metrics import readable
from paperlib.plots.words import name_lines
from paperlib.studies import lineups

SCENARIOS = {"quiet": Gaussian([0, 0.5], 0.5), "$noisy_$": Gaussian([0, 0.2, 0.5], 2)}
EVEN = {"A/B": Uniform()}
POLICIES = {"_mine": DATS(power=0.75), "TS": lambda arms: Thompson(arms.sds)}


@pytest.fixture(scope="module")
def study():
    return sweep(POLICIES, SCENARIOS, horizon=200, runs=12, seed=3)


def test_each_cell_is_what_simulate_gives(study):
    alone = simulate(Thompson(2), SCENARIOS["$noisy_$"], 200, 12, 3)
    assert study["$noisy_$", "TS"].runs.equals(alone.runs)
    row = study.summary().loc["$noisy_$", "TS"]
    assert row[["regret", "regret_low", "regret_high"]].tolist() == list(alone.summary().iloc[0])
    curves = study.curves.query("scenario == '$noisy_$' and policy == 'TS'")
    assert curves.set_index("round")[alone.curves.columns].equals(alone.curves)
    assert study.table(coverage).iloc[-4:].droplevel([0, 1]).equals(coverage(alone))


def test_differences_are_paired(study):
    ours, theirs = (study["quiet", name].runs.regret for name in POLICIES)
    row = study.differences("TS").loc["quiet", "_mine"]
    expected = stats.ttest_rel(ours, theirs).confidence_interval()
    assert [row.regret_low, row.regret_high] == pytest.approx(list(expected))


def test_joined_studies_keep_scenarios_together_and_say_their_sizes(study):
    joined = study | sweep({"A/B": Uniform()}, SCENARIOS, horizon=200, runs=4, seed=3)
    assert [policy for _, policy in joined] == ["_mine", "TS", "A/B"] * 2
    assert joined.caption == "12 or 4 (for A/B) runs of 200 rounds"
    means, gaps = joined.summary().regret["quiet"], joined.differences("TS").regret["quiet"]
    assert gaps.to_dict() == pytest.approx((means - means["TS"]).drop("TS").to_dict())
    with pytest.raises(ValueError, match="both studies have"):
        study | study.select("TS")


@pytest.mark.parametrize("correlation", [0, 0.9])
def test_the_interval_for_unequal_numbers_of_runs_covers(correlation):
    covariance = [[1, 3 * correlation], [3 * correlation, 9]]
    samples = np.random.default_rng(0).multivariate_normal([1, 0], covariance, (2000, 60))
    _, low, high = np.transpose([difference_interval(x[:, 0], x[:20, 1]) for x in samples])
    assert np.mean((low < 1) & (high > 1)) == pytest.approx(0.955, abs=0.015)


def test_a_join_compares_what_the_arms_pay():
    def swept(label, *distributions):
        return sweep({label: Uniform()}, {"two": Sampled(distributions)}, 9, 2)

    normal = swept("a", stats.norm(1), stats.norm(2))
    assert len(normal | sweep(EVEN, {"two": normal["two", "a"].arms}, 9, 2)) == 2
    for other in (stats.expon(), stats.norm(1 + 1e-7)):
        with pytest.raises(ValueError, match="look the same but pay otherwise"):
            normal | swept("b", other, stats.norm(2))


def test_no_two_policies_share_a_colour_and_line_and_each_keeps_its_own():
    many = {f"TS {i}": Uniform() for i in range(7)}
    one = sweep({"mine": Uniform()} | many, {"a": SCENARIOS["quiet"]}, 9, 2)
    other = sweep({"yours": Uniform(), "TS 3": Uniform()}, {"b": SCENARIOS["quiet"]}, 9, 2)
    figure = (one | other).plot(["regret"])
    plt.close(figure)
    lines = [line for ax in figure.axes for line in ax.lines]
    looks = {(x.get_label(), x.get_color(), str(x._unscaled_dash_pattern)) for x in lines}
    assert len(looks) == len({look[1:] for look in looks}) == 9


def test_sweep_says_which_policy_raised():
    with pytest.raises(ValueError, match="the policy 'TS', in the scenario '.noisy"):
        sweep(EVEN | {"TS": Thompson([1, 1])}, SCENARIOS, 9, 2)


def test_sweep_says_in_which_scenario_the_arms_raised():
    class Faulty(Gaussian):
        def draw_means(self, rng):
            return 1 / 0

    with pytest.raises(ZeroDivisionError, match="in the scenario 'faulty'"):
        sweep(POLICIES, SCENARIOS | {"faulty": Faulty([0, 1], 1)}, 9, 2)


def test_long_names_do_not_squeeze_a_row_of_panels():
    figure, axes = plt.subplots(1, 3, figsize=(5.5, 2.9), layout="constrained")
    labels = [f"Yours: Greedy(epsilon=0.{i})" for i in range(3)]
    for ax in axes:
        ax.plot([0, 1], [[0, 0, 0], [1, 2, 3]], label=labels)
        name_lines(ax)
    figure.canvas.draw()
    plt.close(figure)
    assert min(ax.get_position().width for ax in axes) > 0.2
    (legend,) = figure.legends
    assert [text.get_text() for text in legend.texts] == labels
    assert legend.get_window_extent().width < figure.bbox.width


def test_the_plot_draws_the_curves_under_labels_as_written(study):
    figure = study.plot(["regret"], title="Costs in $_$")
    figure.canvas.draw()  # fails if a label is read as mathematics
    plt.close(figure)
    assert "12 runs of 200 rounds" in figure.get_suptitle()
    assert [text.get_text().strip() for text in figure.legends[0].texts] == list(POLICIES)
    drawn = figure.axes[1].lines[1].get_ydata()
    assert np.array_equal(drawn, study["$noisy_$", "TS"].curves.regret)


def test_a_notebook_draws_the_plot_once_whether_or_not_it_is_the_last_line(tmp_path):
    start = "%matplotlib inline\nfrom paperlib import *\n"
    start += "study = sweep({0: Uniform()}, {0: Gaussian([0, 1], 1)}, 9, 2)"
    cells = [new_code_cell(code) for code in (start, "study.plot()", "figure = study.plot()")]
    nbformat.write(new_notebook(cells=cells), path := tmp_path / "plot.ipynb")
    done = papermill.execute_notebook(path, None, kernel_name="python3", language="python")
    assert [str(cell.outputs).count("'image/png'") for cell in done.cells] == [0, 1, 1]


def test_the_plot_suits_a_journal_follows_your_font_and_leaves_your_settings(study):
    with plt.rc_context({"font.family": "serif", "pdf.compression": 0}):
        before = dict(plt.rcParams)
        for figure in study.plot(title=""), study.plot(title="Gone", paper=True):
            figure.savefig(pdf := io.BytesIO(), format="pdf")
            plt.close(figure)
            assert figure.get_suptitle() == "" and b"/Type3" not in pdf.getvalue()
            assert b"DejaVuSerif" in pdf.getvalue() and b"DejaVuSans" not in pdf.getvalue()
        assert dict(plt.rcParams) == before
    assert figure.get_figwidth() == 5.5
    assert min(map(float, re.findall(rb"/F\d+ ([\d.]+) Tf", pdf.getvalue()))) >= 7


def test_the_latex_table_holds_the_summary_under_escaped_labels(study):
    row = study.summary().loc["$noisy_$", "_mine"]
    cell = f"{row.regret:.1f} ({row.regret_low:.1f}{{\\textendash}}{row.regret_high:.1f})"
    assert rf"{{\$noisy\_\$}} & {{\_mine}} & {{{cell}}} \\" in study.to_latex(["regret"])


def test_a_table_has_no_bare_point_and_no_missing_interval():
    table = pd.DataFrame({"regret": [99.0, 5], "regret_low": [90, np.nan], "regret_high": [109, 6]})
    assert readable(table, ["regret"]).iloc[:, 0].tolist() == ["99.0 (90.0–109)", "5.00"]


def test_none_will_do_as_a_label():
    study = sweep({None: Uniform(), "TS": Thompson()}, {None: SCENARIOS["quiet"]}, 50, 2)
    assert study.differences(None).index.tolist() == [("None", "TS")]
    assert set(study.curves.policy) == {"None", "TS"} and "None" in study.to_latex()
    plt.close(study.plot())


def test_a_tuned_policy_is_its_best_candidate_and_tuples_take_several_columns():
    arms, names = SCENARIOS["quiet"], ["sd", "K", "policy"]
    study = sweep({"UCB": lineups.tuned_ucb([9, 1, 5])}, {(0.5, 2): arms}, 200, 8, names=names)
    regrets = pd.Series({b: simulate(UCB(b), arms, 200, 8).runs.regret.mean() for b in (9, 1, 5)})
    assert study.summary().regret.to_dict() == {(0.5, 2, "UCB"): pytest.approx(regrets.min())}
    assert study.summary().index.names == names


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda study: sweep({}, SCENARIOS), "policies is {}; give a dict of one or more"),
        (lambda study: sweep(POLICIES, {}), "scenarios is {}; give a dict of one or more"),
        (lambda study: sweep([DATS()], SCENARIOS), r"policies is \[DATS"),
        (lambda study: sweep({("a", 1): DATS()}, SCENARIOS), "a name for each part"),
        (lambda study: study["TS", "quiet"], r"give a \(scenario, policy\)"),
        (lambda study: study.relabelled("warm"), "gives several policies one label; put {}"),
        (lambda study: study | sweep(EVEN, SCENARIOS, 99, 2), "200 rounds on.*and 99 rounds"),
        (lambda study: study | sweep(EVEN, {"quiet": Gaussian([0, 9], 1)}, 200, 2), "0, 9"),
        (lambda study: coverage(study["quiet", "TS"], np.sqrt), "a name, as in Weighted"),
        (lambda study: study.to_latex(["regrets"]), "give a list from regret, median_regret"),
        (lambda study: study.plot(["regrets"]), "give a list from regret, stopped"),
    ],
)
def test_bad_requests(study, call, message):
    with pytest.raises((ValueError, KeyError), match=message):
        call(study)


def test_several_policies_are_found_by_name_with_their_settings():
    found = lineups.yours("paperlib:TSDR, paperlib:Thompson([1, 2], gamma=0.1),paperlib:UCB(2)")
    assert list(found)[1] == "Yours: Thompson([1, 2], gamma=0.1)"
    assert list(found.values())[1:] == [Thompson([1, 2], 0.1), UCB(2)]
    assert lineups.yours("") == {}


def test_only_a_policy_that_plays_one_run_at_a_time_gets_fewer_runs():
    class OneRun:
        def start(self, n_arms, horizon):
            return Uniform().start(n_arms, horizon)

    class Arrays:
        def start_runs(self, n_arms, horizon, runs):
            even = np.full((runs, n_arms), 1 / n_arms)
            return SimpleNamespace(probabilities=lambda: even, update=lambda *_: None)

    yours = {"one": OneRun(), "arrays": Arrays(), "ours": POLICIES["TS"]}
    for policy_runs, expected in [(0, [5, 160, 160]), (3, [3, 3, 3])]:
        study = lineups.sweep_yours(yours, SCENARIOS, 160, policy_runs, ["s", "p"], horizon=9)
        assert [len(result.runs) for result in study.values()] == expected * 2


def test_an_edit_to_the_arms_does_not_reach_a_result():
    arms = Gaussian([0, 1], 1)
    result = simulate(Thompson(arms.sds), arms, 30, 1)
    log = result.log(0)
    arms.means[0] = arms.sds[0] = 5
    assert result.arms.means.tolist() == [0, 1]
    result.arms.means[0] = 5
    assert result.log(0).equals(log)


def test_a_policy_can_be_given_a_label():
    text = "Top-two=paperlib:TSDR, κ = 2, wide = paperlib:DATS(kappa=2), paperlib:UCB(beta=1)"
    assert lineups.yours(text) == {
        "Top-two": TSDR(),
        "κ = 2, wide": DATS(kappa=2),
        "Yours: UCB(beta=1)": UCB(1),
    }


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("DATS", "module:Name"),
        ("nowhere:X", "nowhere.py"),
        ("mine.py:Greedy", "leave out the .py, as in mine:Greedy"),
        (
            "paperlib:DATS(0.1), UCB(2)",
            r"cannot read 'UCB\(2\)' in the parameter policy; write each as module:Name",
        ),
        ("UCB(2), A=paperlib:DATS", "cannot read"),
        ("A=paperlib:DATS, A=paperlib:TSDR", "'A' is given twice"),
        ("paperlib:X", "defines no X"),
        ("paperlib:DATS(power=x)", "give plain values"),
        ("paperlib:DATS(power=2)", "power is 2"),
    ],
)
def test_a_bad_reference_says_why(reference, message):
    with pytest.raises(ValueError, match=message):
        lineups.yours(reference)


def test_one_scenarios_metrics_stand_side_by_side_in_a_paper():
    figure = sweep(EVEN, {"one": SCENARIOS["quiet"]}, 20, 2).plot(paper=True)
    assert figure.get_figheight() < 0.6 * figure.get_figwidth()
    assert all(ax.get_xlabel() and ax.get_ylabel() for ax in figure.axes)


@pytest.mark.parametrize("value", [Uniform(), "TS, known sd"])
def test_a_parameter_that_a_loop_has_overwritten_is_named(value):
    with pytest.raises(ValueError, match="parameter policy.*run the parameters cell"):
        lineups.yours(value)


def test_help_that_only_some_policies_get_is_put_in_words():
    assert lineups.who_got_help(DATS(), ["TS"]) == ""
    said = lineups.who_got_help(DATS(kappa=0.7, warmup=60), ["TS", "Ours"])
    assert "κ = 0.7 and a warm-up of 60 rounds" in said and said.endswith("TS or Ours")


@pytest.mark.parametrize("batch_size", [1, 7])
def test_policies_that_share_their_random_numbers_play_as_each_does_alone(monkeypatch, batch_size):
    monkeypatch.setattr("paperlib.simulation.players.BLOCK_CELLS", 100)
    variant = type("Mine", (DATS,), {"floor": lambda self, t: 0.3})()
    policies = {"DATS": DATS(), "mine": variant, "UCB": UCB(1), "TS": Thompson()}
    arms = RandomGaussian(3, 0.5)
    study = sweep(policies, {"three": arms}, 150, runs=5, batch_size=batch_size)
    for name, policy in policies.items():
        alone = simulate(policy, arms, 150, runs=5, batch_size=batch_size)
        for table in ("runs", "per_arm", "curves"):
            assert getattr(study["three", name], table).equals(getattr(alone, table))
