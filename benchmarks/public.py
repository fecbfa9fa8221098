"""Time each public function and command, on a small input and on ten times the usual one.

    python benchmarks/public.py [WORD ...]

Words choose the tasks whose names hold them. Here `reproduce`, `check` and `book` work on a
notebook of one's own; benchmarks/notebooks.py times ours.
"""

import inspect
import io
import subprocess
import sys
import tempfile
import time
import warnings
from functools import cache, partial
from pathlib import Path

import matplotlib
import nbformat
import numpy as np
import pandas as pd
from nbformat.v4 import new_code_cell, new_notebook
from scipy import stats

import paperlib as pl

SIZES = {"small": 0.01, "ten times": 10}  # of the usual size, which each task gives for n = 1
MEANS = [0.3, 0.1, 0.45, 0.0, 0.4, 0.2, 0.35]
ARMS = pl.Gaussian(MEANS, 0.9)


class OneRun:
    def start(self, n_arms, horizon):
        self.even = np.full(n_arms, 1 / n_arms)
        return self

    def probabilities(self):
        return self.even

    def update(self, arm, reward):
        pass


class OnArrays:
    def start_runs(self, n_arms, horizon, runs):
        self.even = np.full((runs, n_arms), 1 / n_arms)
        return self

    probabilities, update = OneRun.probabilities, OneRun.update


class Variant(pl.DATS):
    def floor(self, t):
        return 0.02


def play(policy, arms=ARMS, runs=64):
    return lambda n: lambda: pl.simulate(policy, arms, 5_000, round(runs * n) or 1)


@cache
def result(n):
    return pl.simulate(pl.DATS(warmup=70), ARMS, 2_000, round(500 * n))


@cache
def long_run(n, n_arms=7):
    arms = pl.Bernoulli(np.linspace(0.1, 0.12, n_arms))
    return pl.simulate(pl.Thompson(gamma=0.7), arms, round(100_000 * n), 1, batch_size=100)


def study(n):
    policies = {floor: pl.Thompson(gamma=floor) for floor in (0, 0.1, 0.2, 0.4)}
    return pl.sweep(policies, {"one": ARMS, "two": pl.Bernoulli(MEANS)}, 500, round(500 * n))


@cache
def log(n):
    return long_run(n).log(0)


@cache
def pulled_only(n):
    """The usual log has 30 arms, and the large one 300, in ten times the rows."""
    rng, rows, n_arms = np.random.default_rng(1), round(100_000 * n), max(round(30 * n), 3)
    table = {"arm": rng.integers(n_arms, size=rows), "reward": rng.normal(size=rows)}
    return pd.DataFrame(table).assign(propensity=1 / n_arms)


def new_file(name):
    return Path(tempfile.mkdtemp(dir=SCRATCH.name), name)


def as_file(table):
    table.to_csv(path := new_file("log.csv"), index=False)
    return path


def as_workbook(n):
    """The usual workbook has a tenth of the usual log's rows."""
    log(n / 10).to_excel(path := new_file("log.xlsx"), index=False)
    return path


SET_UP = """from paperlib import Gaussian, Thompson, notebook, sweep
report = notebook.start("mine", globals())
study = sweep({"TS": Thompson()}, {"two": Gaussian([0, 0.3], 1)}, 500, 32)"""
EXHIBITS = """report.figure(study.plot(), "curves_{0}", study.curves, "Curves.")
report.table(study.summary(), "summary_{0}", "Measures.")"""


def own_notebook(n):
    """The usual notebook has five figures and five tables."""
    exhibits = [EXHIBITS.format(i) for i in range(round(5 * n) or 1)]
    cells = [new_code_cell('quick = False\nout = ""', metadata={"tags": ["parameters"]})]
    cells += map(new_code_cell, [SET_UP, *exhibits, "report.save()"])
    nbformat.write(new_notebook(cells=cells), path := new_file("mine.ipynb"))
    return path.parent


def reproduce(folder):
    command("reproduce", "mine.ipynb", "--out", "results", cwd=folder)


@cache
def with_results(n):
    reproduce(folder := own_notebook(n))
    return folder


def on(make, use):
    """A task that times `use`, on what `make` has made beforehand."""
    return lambda n: partial(use, make(n))


def command(*words, cwd=None):
    arguments = [sys.executable, "-m", "paperlib", *words]
    subprocess.run(arguments, cwd=cwd, capture_output=True, check=True)


@cache
def theory_arguments(n):
    """A value for each name that a function of `theory` takes. The usual run has five arms."""
    horizon, n_arms = round(10_000 * n), max(round(5 * n), 2)
    means = np.linspace(0.3, 0, n_arms)
    trace = pl.simulate(pl.DATS(), pl.Bounded(means), horizon, 1).trace(0).iloc[n_arms:]
    tables = {name: trace[name] for name in ("pi", "score", "estimate", "sigma", "mean_before")}
    table, t = np.full((horizon, n_arms), 0.5), np.arange(1, horizon + 1)
    return {
        **tables,
        **dict.fromkeys(["t", "x", "y", "tau_best", "tau_arm"], t),
        **dict.fromkeys(["p", "pulls", "good"], table),
        **dict.fromkeys(["means", "sds", "gaps", "deadlines"], means + 0.1),
        **dict.fromkeys(["bound", "kappa", "c", "c_max", "sd", "gap", "assumed_pi"], 0.9),
        **dict.fromkeys(["horizon", "observed", "deadline"], horizon),
        **{"floor": 0.01, "gamma": 0.01, "power": 0.5, "error": 0.1, "arms": n_arms},
        **{"arm": 0, "rival": 1},
    }


def in_theory(name):
    def task(n):
        function, known = getattr(pl.theory, name), theory_arguments(n)
        if name == "first_horizon":
            known = {"deadline": lambda horizon: 1e6 * n * np.log(horizon)}
        if name.startswith("score_"):  # these take no dropped arm
            known = known | {"pi": known["p"]}
        return partial(function, **{x: known[x] for x in inspect.signature(function).parameters})

    return task


def stepped(rounds):
    agent = pl.DATS().start(7, rounds + 7)
    for _ in range(rounds):
        agent.update(agent.probabilities().argmax(), 0.5)


TASKS = {
    **{
        f"simulate {make.__name__}": play(make())
        for make in (pl.DATS, pl.TSDR, pl.TSIPW, pl.DATSClipping, pl.GuardedDATS, pl.Thompson)
    },
    "simulate UCB": play(pl.UCB(2)),
    "simulate TwoPhase": play(pl.DATS(kappa=pl.TwoPhase(3, 1, 500))),
    "simulate a variant": play(Variant()),
    "simulate on arrays": play(OnArrays()),
    "simulate one run at a time": play(OneRun(), runs=8),
    "simulate Bernoulli": play(pl.Uniform(), pl.Bernoulli(MEANS)),
    "simulate Bounded": play(pl.Uniform(), pl.Bounded(MEANS)),
    "simulate RandomGaussian": play(pl.Uniform(), pl.RandomGaussian(7, 0.3)),
    "simulate Drifting": play(pl.Uniform(), pl.Drifting(ARMS, 1)),
    "simulate scenario": play(pl.Uniform(), pl.scenario("email")),
    "simulate Sampled": play(pl.Uniform(), pl.Sampled([stats.lognorm(1 + x) for x in MEANS])),
    "simulate Resampled": lambda n: play(pl.Uniform(), pl.Resampled.from_log(log(n)))(n),
    "summary, runs, per_arm, curves": on(result, lambda x: (x.summary(), x.per_arm, x.curves)),
    "coverage": on(result, pl.coverage),
    "log": on(long_run, lambda x: x.log(0)),
    "trace": on(long_run, lambda x: x.trace(0)),
    "sweep": lambda n: lambda: study(n),
    "differences, to_latex": on(study, lambda x: (x.differences(0), x.to_latex())),
    "plot": on(study, lambda x: x.plot().savefig(io.BytesIO())),
    "an agent, by hand": lambda n: lambda: stepped(round(10_000 * n)),
    "prob_best": on(lambda n: np.tile(MEANS, (round(1e5 * n), 1)), lambda x: pl.prob_best(x, 0.2)),
    **{f"theory.{name}": in_theory(name) for name in pl.theory.__all__},
    "read_log": on(lambda n: as_file(log(n)), pl.read_log),
    "read_log, a workbook": on(as_workbook, pl.read_log),
    "Resampled.from_log": on(log, pl.Resampled.from_log),
    "next_probabilities": on(log, lambda x: pl.next_probabilities(pl.DATS(), x, 10**7)),
    "estimate": on(log, pl.estimate),
    "estimate, two_point": on(log, lambda x: pl.estimate(x, pl.two_point())),
    "contrasts": on(log, lambda x: pl.contrasts(x, 0)),
    "estimate, pulled arm's probability": on(pulled_only, pl.estimate),
    "contrasts, pulled arm's probability": on(pulled_only, lambda x: pl.contrasts(x, 0)),
    "analyze": on(lambda n: as_file(log(n)), lambda x: command("analyze", x, "--control", "0")),
    "reproduce": on(own_notebook, reproduce),
    "check": on(with_results, lambda x: command("check", "--against", "results", cwd=x)),
    "book": on(with_results, lambda x: command("book", "--results", "results", cwd=x)),
}

if __name__ == "__main__":
    matplotlib.use("agg")
    warnings.simplefilter("ignore", pl.logs.LogWarning)
    SCRATCH = tempfile.TemporaryDirectory()
    print(f"{'Seconds':56}", *(f"{name:>10}" for name in SIZES))
    for name, task in TASKS.items():
        if not sys.argv[1:] or any(word in name for word in sys.argv[1:]):
            task(0.02)()  # so that compiling and importing do not count
            print(f"{name:56}", end="")
            for n in SIZES.values():
                timed, started = task(n), time.perf_counter()
                timed()
                print(f" {time.perf_counter() - started:10.3f}", end="")
            print(flush=True)
    SCRATCH.cleanup()
