"""The notebooks' cache saves time, and can change nothing."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from paperlib import (
    DATS,
    Gaussian,
    Resampled,
    Sampled,
    Thompson,
    Weighted,
    cache,
    coverage,
    simulate,
    sweep,
)
from paperlib.logs.analysis import comparisons
from paperlib.simulation.experiment import Experiment
from paperlib.tools.cli import main

pytestmark = pytest.mark.usefixtures("no_book")
ARMS = Gaussian([0, 0.2, 0.5], 1)


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv(cache.VARIABLE, str(tmp_path / "cache"))
    monkeypatch.setattr(cache, "_store", None)  # and so off again afterwards
    cache.switch_on()
    return tmp_path / "cache"


@pytest.fixture
def played(monkeypatch):
    runs, real = [], Experiment.play

    def counting(self, run, *arguments, **options):
        runs.extend(run)
        return real(self, run, *arguments, **options)

    monkeypatch.setattr(Experiment, "play", counting)
    return runs


def regrets(policy=None, arms=ARMS, **changes):
    settings = {"horizon": 50, "runs": 3, "jobs": 1} | changes
    return simulate(policy or DATS(), arms, **settings).runs.regret.tolist()


def test_only_the_missing_runs_are_played(store, played):
    three, two, five = regrets(), regrets(runs=2), regrets(runs=5)
    assert played == [0, 1, 2, 3, 4]
    cache._store = None
    assert regrets(runs=5) == five and five[:3] == three and three[:2] == two


def test_a_sweep_completes_each_policy_from_what_is_kept_of_it(store):
    policies = {"DATS": DATS(), "TS": Thompson(), "wider": DATS(kappa=2), "told": Thompson(1)}
    regrets(runs=2), regrets(Thompson(1), runs=9)
    study = sweep(policies, {"three": ARMS}, 50, runs=5)
    kept = {name: regrets(policy, runs=5) for name, policy in policies.items()}
    cache._store = None
    for name, policy in policies.items():
        assert study["three", name].runs.regret.tolist() == kept[name] == regrets(policy, runs=5)


def test_every_setting_is_in_the_key(store, played):
    changes = [{}, {"seed": 1}, {"horizon": 51}, {"batch_size": 2}, {"stop_at": 0.9}]
    changes += [{"policy": p} for p in (DATS(power=0.6), Thompson(1), Thompson(2))]
    changes += [{"arms": Gaussian([0, 0.2, 0.5], 2)}]
    for change in changes * 2:
        regrets(runs=1, **change)
    assert len(played) == len(changes)


def test_a_users_own_code_and_data_are_never_kept(store):
    regrets(type("Mine", (DATS,), {"floor": lambda self, t: 0.1})())
    regrets(arms=type("Mine", (Gaussian,), {})([0, 1], 1))
    regrets(arms=Resampled({"a": [0, 1], "b": [1, 2]}))
    regrets(arms=Sampled([stats.norm(), stats.norm(1)]))
    assert not list(store.rglob("output.pkl"))
    coverage(simulate(DATS(), ARMS, 50, 2), [Weighted("ADR", np.cbrt)])
    assert len(list(store.rglob("output.pkl"))) == 1  # the simulation alone


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-700] + bytes(byte ^ 64 for byte in data[-700:-600]) + data[-600:],
    ],
)
def test_a_damaged_cache_costs_time_once(store, played, damage, recwarn, caplog):
    expected = regrets()
    for path in store.rglob("*.*"):
        path.write_bytes(damage(path.read_bytes()))
    cache.switch_on()
    assert regrets() == regrets() == expected
    assert played == [0, 1, 2] * 2 and not recwarn and not caplog.records


def test_a_cache_that_cannot_be_written_costs_time(store, played):
    shutil.rmtree(store)
    store.write_text("in the way")
    first = regrets()
    cache.switch_on()
    assert regrets() == first and len(played) == 6


def test_a_users_own_measure_is_never_kept(store):
    result = simulate(DATS(), ARMS, 50, 2)
    comparisons.quality(result, Weighted("mine", np.cbrt))
    assert len(list(store.rglob("output.pkl"))) == 1  # the simulation alone


def test_an_edit_to_our_source_after_the_import_is_not_passed_over(store, played, monkeypatch):
    regrets()
    monkeypatch.setattr(cache, "_AS_IMPORTED", "as it was")
    with pytest.warns(UserWarning, match="restart Python or the kernel"):
        regrets()
    assert len(played) == 6


def test_the_cache_is_bounded_and_keeps_to_a_folder_of_its_own(store, monkeypatch):
    (theirs := store / ("0a" * 16) / "thesis.tex").parent.mkdir()
    theirs.write_text("x" * 50_000)
    monkeypatch.setattr(cache, "MOST_BYTES", 30_000)
    monkeypatch.setattr(cache, "TRIM_AFTER_BYTES", 5_000)
    for seed in range(30):
        regrets(seed=seed)
    assert 10_000 < sum(path.stat().st_size for path in store.rglob("output.pkl")) < 30_000
    assert theirs.exists() and {*store.iterdir()} == {theirs.parent, store / cache.SUBFOLDER}


def test_an_edit_to_dats_or_an_estimator_changes_the_numbers_and_a_colour_does_not(tmp_path):
    shutil.copytree(cache.PACKAGE, tmp_path / "paperlib")
    code = """from paperlib import *; from paperlib import cache
cache.switch_on()
result = simulate(DATS(), Gaussian([0, 1], 1), 3, 1)
print(result.per_arm.sigma.max())
print(coverage(simulate(DATS(warmup=99), result.arms, 99, 3), "adr").width.item())"""

    def run(name, old, new):
        path = tmp_path / "paperlib" / name
        assert old in path.read_text("utf-8")
        path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
        options = {"cwd": tmp_path, "env": os.environ | {cache.VARIABLE: "kept"}, "text": True}
        before = {*tmp_path.rglob("output.pkl")}
        printed = subprocess.check_output([sys.executable, "-c", code], **options)
        return *map(float, printed.split()), {*tmp_path.rglob("output.pkl")} == before

    sigma, width, _ = run("tools/cli.py", "", "")
    assert sigma == pytest.approx(1)  # after one score, whatever it was
    assert run("plots/style.py", "#0072B2", "#000000") == (sigma, width, True)
    wider = pytest.approx(1.01 * width)
    assert run("estimators.py", "errors = shares", "errors = 1.01 * shares") == (
        sigma,
        wider,
        False,
    )
    edit = "= math.sqrt(squares)", "= 2 * math.sqrt(squares)"
    assert run("policies/dats_compiled.py", *edit) == (pytest.approx(2), wider, False)


def test_reproduce_uses_it_without_a_trace_unless_told_not_to(checkout, tmp_path, monkeypatch):
    monkeypatch.setenv(cache.VARIABLE, str(tmp_path / "cache"))
    regrets()
    code = "from paperlib import *\nsimulate(DATS(), Gaussian(means, 1), 20, 2)"
    checkout.add("01_demo", code, 'report.table(pd.DataFrame({"x": [1]}), "demo", "")')
    assert main(["reproduce", "--fresh"]) == main(["check"]) == 0
    assert not Path(tmp_path / "cache").exists()
    fresh = checkout.contents()
    for _ in ("cold", "warm"):
        assert main(["reproduce"]) == 0
        assert len(list(tmp_path.rglob("output.pkl"))) == 1 and checkout.contents() == fresh


def test_a_source_file_that_vanishes_counts_as_an_edit(monkeypatch, tmp_path):
    monkeypatch.setattr(cache, "SOURCE_FILES", [*cache.SOURCE_FILES[1:], tmp_path / "gone.py"])
    with pytest.warns(UserWarning, match="source was edited"):
        assert cache.cached_runs(None, 2, list) == [0, 1]
