"""A user's own estimator, weight and arms, and the recipes of docs/extending.md."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from numpy.testing import assert_allclose
from scipy import stats

import paperlib
from paperlib import (
    DATS,
    TSDR,
    TSIPW,
    UCB,
    DATSClipping,
    Drifting,
    Gaussian,
    RandomGaussian,
    Sampled,
    Thompson,
    Weighted,
    contrasts,
    coverage,
    estimate,
    simulate,
)
from paperlib.simulation import players
from paperlib.studies import toy
from paperlib.tools.cli import main

pytestmark = pytest.mark.usefixtures("no_book")
ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "extending.md").read_text(encoding="utf-8")
ARMS = Gaussian([0, 0.2, 0.5], 1, labels=["old", "new", "=newer"])
READING = {"kappa": 0.7, "warmup": 9, "eliminate": False, "plus_one": False}
READING |= {"peeking_mean": True, "running_centre": True, "ts_sd": 1}
MINE = Weighted("π^0.75", lambda pi: pi**0.75)


@pytest.fixture(scope="module")
def result():
    return simulate(DATS(warmup=30, power=0.75), ARMS, 300, runs=4)


def test_the_worked_example_puts_a_method_on_the_papers_figures(tmp_path):
    module, study = re.findall(r"```python\n(.*?)```", PAGE, re.S)[:2]
    command = re.search(r"```sh\n(.*?)```", PAGE, re.S)[1]
    (tmp_path / "mine.py").write_text(module, encoding="utf-8")
    printed = subprocess.check_output([sys.executable, "-Xutf8", "-c", study], cwd=tmp_path)
    assert re.search(r"π\^0.75 +0\.[89]", printed.decode())
    arguments = [*shlex.split(command.replace("\\\n", "")), "--quick", "-p", "horizon", "300"]
    arguments += [word for pair in READING.items() for word in ("-p", *map(str, pair))]
    arguments += ["-p", "policy_runs", "2"]
    subprocess.run([sys.executable, "-m", *arguments], cwd=tmp_path, check=True)

    def table(name):
        return pd.read_csv(tmp_path / "paperlib-paper" / f"{name}.csv")

    expected = toy.simulate(300, 2_000, 0, methods=[MINE])["estimate", MINE.name].mean() * 300**0.5
    drawn = table("toy_figure3").groupby("estimator")["mean"].first()
    assert drawn[MINE.name] == pytest.approx(expected, rel=1e-5)
    arms = Gaussian([0.0, -0.05, 0.15, 0.02, 0.28, 0.2], 1.28)
    expected = simulate(DATS(warmup=60, power=0.75), arms, 300, 2).runs.regret.mean()
    for name in ("semisynthetic_reconstructed", "sensitivity_reconstructed"):
        last = table(name).query("policy == 'Ours'").regret.iloc[-1]
        assert last == pytest.approx(expected, rel=1e-5)
    for name in ("semisynthetic_table", "sensitivity_table", "synthetic_averages"):
        assert "{Ours}" in (tmp_path / "paperlib-paper" / f"{name}.tex").read_text()
    document = (tmp_path / "paperlib-paper" / "paper.tex").read_text()
    assert "do not give that to TS or UCB or Ours" in document
    assert "As reconstructed" not in document and "as reconstructed" not in document
    assert "{mine}" in (tmp_path / "skewed.tex").read_text()
    # The same run shows that a reading reaches all three notebooks.
    reading = {name: value for name, value in READING.items() if name != "ts_sd"}
    for name, label, policy in [
        ("semisynthetic_reconstructed", "TS-DR", TSDR(**reading)),
        ("semisynthetic_reconstructed", "TS, assumed sd 1", Thompson(1)),
        ("sensitivity_reconstructed", "DATS-clipping, δ = 0.02", DATSClipping(0.02, **reading)),
        ("sensitivity_reconstructed", "TS, assumed sd 1", Thompson(1)),
    ]:
        last = table(name).set_index("policy").regret[label].iloc[-1]
        assert last == pytest.approx(simulate(policy, arms, 300, 16).runs.regret.mean(), rel=1e-5)
    expected = simulate(TSIPW(**reading), RandomGaussian(5, 0.5), 300, 8).runs.regret.mean()
    found = table("synthetic").query("policy == 'TS-IPW'").regret.iloc[0]
    assert found == pytest.approx(expected, rel=1e-5)
    assert (table("synthetic").policy == "Ours").sum() == 4


def test_the_example_of_a_notebook_of_your_own_saves_its_figure_and_table(tmp_path, monkeypatch):
    settings = "\n".join(re.findall(r"`(\w+ = [^`]+)`", PAGE.partition("## A notebook of")[2])[:3])
    cells = [new_code_cell(settings, metadata={"tags": ["parameters"]})]
    cells.append(new_code_cell(re.findall(r"```python\n(.*?)```", PAGE, re.S)[2]))
    monkeypatch.chdir(tmp_path)
    nbformat.write(new_notebook(cells=cells), "my_study.ipynb")
    assert main(["reproduce", "my_study.ipynb", "--paper"]) == 0
    expected = simulate(DATS(), Gaussian([0, 0.2], 1), 1000, 64).runs.regret.mean()
    assert pd.read_csv("paperlib-paper/my_summary.csv").regret[0] == pytest.approx(expected, 1e-5)
    assert "my_regret.pdf" in Path("paperlib-paper/paper.tex").read_text()


def test_a_line_in_the_list_of_estimators_reaches_everything(tmp_path):
    shutil.copytree(ROOT / "paperlib", tmp_path / "paperlib")
    source = tmp_path / "paperlib" / "estimators.py"
    line = re.search(r'^"linear": .*', PAGE, re.M)[0]
    text = source.read_text(encoding="utf-8").replace("ESTIMATORS = {", "ESTIMATORS = {" + line)
    source.write_text(text, encoding="utf-8")
    log = ROOT / "examples" / "signups.csv"
    code = f"""from paperlib import *; from paperlib.tools.cli import main
from paperlib.studies import toy
class Coin:  # one of our policies would have to compile again in this copy
    start, probabilities, update = lambda self, *_: self, lambda _: [0.5, 0.5], lambda *_: None
assert "Linear DR" in coverage(simulate(Coin(), Gaussian([0, 1], 1), 50, 2)).index
assert "Linear DR" in toy.simulate(200, 2, 0)["estimate"]
main(["analyze", {str(log)!r}, *"--method linear --format json --plot plot.svg".split()])"""
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path)
    expected = estimate(paperlib.read_log(log), Weighted("mine", lambda pi: pi))["estimate"]
    assert_allclose([row["estimate"] for row in json.loads(printed)["estimates"]], expected)
    assert "Linear DR" in (tmp_path / "plot.svg").read_text(encoding="utf-8")


def test_dats_with_a_power_follows_its_formulas(result):
    trace = result.trace(0).iloc[3:]
    h, score = trace["pi"] ** 0.75, trace["score"].fillna(0)
    mean = (h * score).sum() / h.sum()
    assert_allclose(trace["estimate"].iloc[-1], mean)
    assert_allclose(
        trace["sigma"].iloc[-1], (h**2 * ((score - mean) ** 2 + 1)).sum() ** 0.5 / h.sum()
    )
    assert_allclose(estimate(result.log(0), MINE)["estimate"], mean)
    assert simulate(DATS(power=0), ARMS, 200, 4).runs.equals(simulate(TSDR(), ARMS, 200, 4).runs)


def test_the_root_weight_is_adr_wherever_a_method_goes(result):
    root, log = Weighted("root", lambda pi: 7 * np.sqrt(pi)), result.log(1)
    pd.testing.assert_frame_equal(estimate(log, root), estimate(log, "adr"))
    pd.testing.assert_frame_equal(contrasts(log, 0, root), contrasts(log, 0, "adr"))
    assert_allclose(*coverage(result, ["adr", root]).to_numpy())
    assert_allclose(*toy.limit_moments(0.8, ["adr", root]).to_numpy())


def test_the_toy_domain_takes_a_weight_at_full_speed():
    found = toy.simulate(400, 3, seed=1, methods=[MINE, "hajek"])
    for run in range(3):
        for name, method in [(MINE.name, MINE), ("Hájek", "hajek")]:
            expected = estimate(toy.log(run, 400, seed=1), method).iloc[1]
            assert found.xs(name, axis=1, level=1).loc[run].tolist() == pytest.approx(
                [expected.estimate, expected.stderr]
            )
    with pytest.raises(ValueError, match="depends on other rounds"):
        toy.simulate(400, 3, seed=1, methods=[Weighted("running", np.cumsum)])


@pytest.mark.parametrize(
    ("weight", "message"),
    [
        (lambda pi: -pi, "'bad' is -0.* at π = 0."),
        (lambda pi: pi * np.nan, "'bad' is nan at π"),
        (lambda pi: pi + np.inf, "'bad' is inf at π"),
        (lambda pi: pi[1:], "'bad' gave float64 of shape"),
        (lambda pi: None, "'bad' gave object of shape"),
    ],
)
def test_a_bad_weight_is_named(result, weight, message):
    bad = Weighted("bad", weight)
    for call in [
        lambda: estimate(result.log(0), bad),
        lambda: coverage(result, [bad]),
        lambda: toy.simulate(200, 1, 0, methods=[bad]),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


@pytest.mark.parametrize(
    ("policy", "arms", "methods", "message"),
    [
        (UCB(1), ARMS, None, "does not randomise"),
        (DATS(), Drifting(ARMS, 1), None, "no one true mean"),
        (DATS(), ARMS, ["adr", Weighted("ADR", np.sqrt)], "a name of its own"),
        (DATS(), ARMS, [], "one or more"),
    ],
)
def test_coverage_refuses_what_it_cannot_measure(policy, arms, methods, message):
    with pytest.raises(ValueError, match=message):
        coverage(simulate(policy, arms, 20, 1), methods)


def test_sampled_arms_pay_their_distributions_whatever_the_blocks(monkeypatch):
    distributions = [stats.lognorm(1), stats.gamma(2, scale=0.8)]
    arms = Sampled(distributions)
    assert arms.means == pytest.approx([np.exp(0.5), 1.6])
    assert arms.sds == pytest.approx([np.sqrt(np.e * (np.e - 1)), 0.8 * 2**0.5])
    result = simulate(Thompson(gamma=0.5), arms, 3_000, runs=1)
    log = result.log(0)
    for arm, distribution in enumerate(distributions):
        assert stats.kstest(log.reward[log.arm == arm], distribution.cdf).pvalue > 0.01
    monkeypatch.setattr(players, "BLOCK_CELLS", 500)
    assert result.log(0).equals(log)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (stats.cauchy(), r"distributions\[1\] has no finite mean"),
        (stats.pareto(1), r"distributions\[1\] has no finite mean"),
        (stats.lognorm, r"distributions\[1\] is .*frozen"),
        (0.5, r"distributions\[1\] is 0.5"),
    ],
)
def test_a_distribution_needs_a_mean(second, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Sampled([stats.norm(), second])


def test_a_log_can_carry_the_labels(result):
    named, numbered = result.log(2, labels=True), result.log(2)
    assert list(named) == ["arm", "reward", "p_old", "p_new", "p_=newer"]
    assert named.arm.tolist() == [ARMS.labels[arm] for arm in numbered.arm]
    by_label, by_number = (estimate(log, "adr").estimate for log in (named, numbered))
    assert_allclose(by_label[ARMS.labels], by_number)


def test_a_type_checker_sees_the_real_signatures(tmp_path):
    code = """from paperlib import DATS, Gaussian, simulate, theory
simulate(DATS(power=0.5), Gaussian([0, 1], 1)).log(0, labels=True)
DATS(gama=0.1)
simulate(DATS(), [0, 1])
theory.two_arms(horizon=9, gamma=0.1, bound=1, gap=1).kapa
"""
    (tmp_path / "user.py").write_text(code)
    command = [sys.executable, "-m", "mypy", "--ignore-missing-imports", "--no-site-packages"]
    environment = os.environ | {"MYPYPATH": str(ROOT)}
    found = subprocess.run(
        [*command, "user.py"], cwd=tmp_path, env=environment, capture_output=True
    )
    assert re.findall(rb"user.py:(\d+): error", found.stdout) == [b"3", b"4", b"5"]
