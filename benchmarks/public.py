"""Time each public function and command, on a small input and on ten times the usual one.

    python benchmarks/public.py [WORD ...]

Words choose the tasks whose names hold them. benchmarks/notebooks.py times `reproduce`.
"""

import io
import subprocess
import sys
import tempfile
import time
import warnings
from functools import cache, partial
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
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


def as_file(table):
    path = Path(tempfile.mkdtemp(dir=SCRATCH.name), "log.csv")
    table.to_csv(path, index=False)
    return path


def on(make, use):
    """A task that times `use`, on what `make` has made beforehand."""
    return lambda n: partial(use, make(n))


def command(*words):
    subprocess.run([sys.executable, "-m", "paperlib", *words], capture_output=True, check=True)


def along_a_run(trace):
    pi, score, estimate, sigma = (trace[name] for name in ("pi", "score", "estimate", "sigma"))
    pl.theory.martingale(pi, score, MEANS), pl.theory.empirical_c_max(pi, sigma)
    pl.theory.elimination_times(pl.theory.win_probability(pi, estimate, sigma, 1.0), len(pi))


def scored_trace(n):
    return pl.simulate(pl.DATS(), ARMS, round(10_000 * n), 1).trace(0).iloc[len(MEANS) :]


def stepped(rounds):
    agent = pl.DATS().start(7, rounds + 7)
    for _ in range(rounds):
        agent.update(agent.probabilities().argmax(), 0.5)


TASKS = {
    **{
        f"simulate {policy!r}": play(policy)
        for policy in (pl.DATS(), pl.TSIPW(), pl.GuardedDATS(), pl.Thompson(), pl.UCB(2))
    },
    "simulate a variant": play(Variant()),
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
    "theory": on(scored_trace, along_a_run),
    "read_log": on(lambda n: as_file(log(n)), pl.read_log),
    "Resampled.from_log": on(log, pl.Resampled.from_log),
    "next_probabilities": on(log, lambda x: pl.next_probabilities(pl.DATS(), x, 10**7)),
    "estimate": on(log, pl.estimate),
    "estimate, two_point": on(log, lambda x: pl.estimate(x, pl.two_point())),
    "contrasts": on(log, lambda x: pl.contrasts(x, 0)),
    "estimate, pulled arm's probability": on(pulled_only, pl.estimate),
    "contrasts, pulled arm's probability": on(pulled_only, lambda x: pl.contrasts(x, 0)),
    "analyze": on(lambda n: as_file(log(n)), lambda x: command("analyze", x, "--control", "0")),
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
