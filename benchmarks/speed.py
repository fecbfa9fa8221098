"""The cost of a round, of a replay and of starting up, and the memory that a simulation takes.

    pip install -e ".[benchmark]" && python benchmarks/speed.py [PART ...]

The parts are rounds, rehearsal, integral, replay, memory and start, and take a few minutes.
"""

import functools
import inspect
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import joblib
import numpy as np
import pandas as pd

from paperlib import DATS, UCB, Gaussian, RandomGaussian, coverage, prob_best, simulate
from paperlib.simulation.rehearsal import rehearse

HORIZON, RUNS, SD = 10_000, 512, 1.28
SIX = np.array([0, -0.05, 0.15, 0.02, 0.28, 0.2])
MEANS = {2: SIX[-2:], 6: SIX, 50: np.r_[SIX, np.linspace(-0.3, 0.15, 44)]}


class Plain(DATS):
    """Overrides a step with itself, and so plays the same runs through the NumPy code."""

    def floor(self, t: int) -> float:
        return self.gamma


class IdleOnArrays:
    def start_runs(self, n_arms: int, horizon: int, runs: int) -> "IdleOnArrays":
        self.pi = np.full((runs, n_arms), 1 / n_arms)
        return self

    def probabilities(self) -> np.ndarray:
        return self.pi

    def update(self, arms: Any, rewards: Any) -> None:
        pass


class IdleInOneRun:
    probabilities, update = IdleOnArrays.probabilities, IdleOnArrays.update

    def start(self, n_arms: int, horizon: int) -> "IdleInOneRun":
        self.pi = np.full(n_arms, 1 / n_arms)
        return self


def seconds(work: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    started = clock()
    work()
    return clock() - started


def random_numbers(runs: int) -> None:
    """The floor: a uniform for the choice and a normal for the reward."""
    rng = np.random.default_rng(0)
    for _ in range(runs):
        rng.random(HORIZON), rng.standard_normal(HORIZON)


def mabwiser_ucb(means: np.ndarray) -> None:
    """One run: it plays runs one after another, so more would cost the same a round."""
    from mabwiser.mab import MAB, LearningPolicy

    rng, arms = np.random.default_rng(0), list(range(len(means)))
    bandit = MAB(arms, LearningPolicy.UCB1(alpha=SD))
    bandit.fit(arms, rng.normal(means, SD))
    for noise in SD * rng.standard_normal(HORIZON - len(arms)):
        arm = bandit.predict()
        bandit.partial_fit([arm], [means[arm] + noise])


def side_by_side(n_arms: int, runs: int) -> pd.Series:
    """Processor microseconds a round on one core: the median of three turns each."""
    means, warmup, regrets = MEANS[n_arms], 10 * n_arms, {}

    def ours(policy: Any, runs: int) -> tuple[Callable[[], None], int]:
        def work() -> None:
            result = simulate(policy, Gaussian(means, SD), HORIZON, runs, jobs=1)
            regrets[type(policy)] = result.runs.regret

        simulate(policy, Gaussian(means, SD), 1_000, 2)  # compiling is not what is timed
        return work, runs

    contenders = {
        "DATS": ours(DATS(warmup=warmup), runs),
        "DATS with a step overridden": ours(Plain(warmup=warmup), runs),
        "idle, on arrays": ours(IdleOnArrays(), runs),
        "idle, a run at a time": ours(IdleInOneRun(), 4),
        "UCB": ours(UCB(2), runs),
        "MABWiser UCB1": (lambda: mabwiser_ucb(means), 1),
        "random numbers": (lambda: random_numbers(runs), runs),
    }
    turns = [{name: seconds(work) / n for name, (work, n) in contenders.items()} for _ in range(3)]
    if (regrets[Plain] == regrets[DATS]).mean() < 0.99:
        sys.exit("the NumPy steps and their compiled twin played different runs")
    table = 1e6 * pd.DataFrame(turns) / HORIZON
    table["overridden / DATS"] = table["DATS with a step overridden"] / table["DATS"]
    table["idle on arrays / DATS"] = table["idle, on arrays"] / table["DATS"]
    table["MABWiser / UCB"] = table["MABWiser UCB1"] / table["UCB"]
    return table.median()


def rounds() -> None:
    for n_arms, runs in (6, RUNS), (2, RUNS), (50, RUNS // 8):
        print(f"\n{n_arms} arms, {runs} runs of {HORIZON:,} rounds; µs a round")
        print(side_by_side(n_arms, runs).to_string(), flush=True)


def rehearsal() -> None:
    """What it adds to a variant's simulation. A built-in policy is not rehearsed."""
    for n_arms in 2, 6:
        policy, arms = Plain(warmup=10 * n_arms), Gaussian(MEANS[n_arms], SD)
        experiment = simulate(policy, arms, HORIZON, 1)._experiment
        whole = functools.partial(simulate, policy, arms, HORIZON, RUNS)
        turns = [
            (seconds(functools.partial(rehearse, experiment)), seconds(whole)) for _ in range(3)
        ]
        alone, both = np.median(turns, axis=0)
        print(f"{n_arms} arms: {alone:.2f} s, which adds {alone / (both - alone):.1%}")


def integral() -> None:
    """Where a 50-armed round goes: `prob_best` alone, on the beliefs that the runs held."""
    policy, arms, runs = DATS(), RandomGaussian(50, 0.125), 8
    result, alone = simulate(policy, arms, HORIZON, runs), 0.0
    whole = seconds(lambda: simulate(policy, arms, HORIZON, runs, jobs=1))
    prob_best([0, 1], 1)
    for run in range(runs):
        trace = result.trace(run).iloc[50:]
        beliefs = [np.asfortranarray(trace[name]) for name in ("estimate", "sigma", "active")]
        alone += seconds(functools.partial(prob_best, *beliefs))
    print(f"P(largest) alone takes {alone / whole:.0%} of the time of DATS() on 50 arms")


def replay() -> None:
    arms = Gaussian(SIX, SD)
    for policy in DATS(warmup=60), Plain(warmup=60):
        coverage(simulate(policy, arms, 100, 2), "adr")
        started = time.process_time()
        result = simulate(policy, arms, HORIZON, RUNS, jobs=1)
        played = time.process_time()
        with joblib.parallel_config(n_jobs=1):
            coverage(result, "adr")
        covered = time.process_time()
        print(f"{policy}: simulate {played - started:.1f} s, coverage {covered - played:.1f} s")


def peak_megabytes(work: str) -> float:
    """In a process of its own."""
    code = f"""
import resource
from paperlib import DATS, Gaussian, coverage, simulate
{inspect.getsource(Plain)}
arms = Gaussian({SIX.tolist()}, {SD})
{work}
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""
    # A child inherits its parent's peak, so a small process starts it.
    relay = [sys.executable, "-c", "import subprocess, sys; subprocess.check_call(sys.argv[1:])"]
    peak = float(subprocess.check_output([*relay, sys.executable, "-c", code]))
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def memory() -> None:
    sizes = [(10 * HORIZON, RUNS), (HORIZON, 10 * RUNS)]
    works = [
        f"simulate({p}(warmup=60), arms, *{size}).curves"
        for p in ("DATS", "Plain")
        for size in sizes
    ]
    works.append(f"coverage(simulate(Plain(warmup=60), arms, {HORIZON}, {RUNS}), 'adr')")
    for work in works:
        print(f"{work}: {peak_megabytes(work):.0f} MB", flush=True)


def start() -> None:
    first = "import paperlib as pl; pl.simulate(pl.DATS(), pl.Gaussian([0, 1], 1), 100, 2)"
    for name, arguments in {
        "import paperlib": ["-c", "import paperlib"],
        "paperlib --help": ["-m", "paperlib", "--help"],
        "import and a first simulation": ["-c", first],
    }.items():
        call = functools.partial(subprocess.check_output, [sys.executable, *arguments])
        print(f"{name}: {np.median([seconds(call, time.perf_counter) for _ in range(3)]):.2f} s")


if __name__ == "__main__":
    pd.set_option("display.float_format", lambda x: f"{x:,.0f}" if x >= 100 else f"{x:.3g}")
    parts = {part.__name__: part for part in (rounds, rehearsal, integral, replay, memory, start)}
    for name in sys.argv[1:] or parts:
        parts[name]()
