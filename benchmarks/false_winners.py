"""How often `contrasts` finds a winner that is not there, and `estimate` misses, by default.

    python benchmarks/false_winners.py [LOGS] [TABLE ...]     # 2,000 logs a case, in 25 CPU-minutes

The tables are equal, unequal and skewed.

Each case has four arms unless it says otherwise, and a contrast of every other arm with arm 0. The
policy is Thompson(gamma=0.1) in batches unless the case says otherwise. Each log is analysed with
every arm's probability, and again with the pulled arm's alone.
"""

import sys
from typing import NamedTuple

import joblib
import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import special, stats

from paperlib import DATS, Bernoulli, Drifting, Gaussian, Sampled, Thompson, Uniform, simulate
from paperlib.arms import Arms
from paperlib.checks import Floats
from paperlib.logs import Log
from paperlib.logs.analysis import estimates
from paperlib.logs.analysis.comparisons import quality
from paperlib.logs.checks import cautions
from paperlib.policies import Policy
from paperlib.simulation import Result


class SteadyGaps(Arms):
    def refuse_unknown_gaps(self) -> None:
        """These arms draw their own rewards, but the gaps between their means never change."""


class Revenue(SteadyGaps):
    """A purchase with chance `rates`, of a lognormal basket that is scaled to the mean."""

    def __init__(self, means: list[float], rates: float | list[float] = 0.05, sigma: float = 1):
        super().__init__(np.array(means, float))
        self.sigma = sigma
        self.rates = np.broadcast_to(rates, len(means))[:, None]
        self.sds = self.means * np.sqrt(np.exp(sigma**2) / self.rates.ravel() - 1)

    def draw_rewards(self, rng: Generator, means: Floats, progress: Floats) -> Floats:
        share = np.minimum(rng.random(len(progress)) / self.rates, 1)
        return means / self.rates * np.exp(-self.sigma * special.ndtri(share) - self.sigma**2 / 2)


class Weekly(Bernoulli, SteadyGaps):
    """Equal rates of clicks that swing by 30% over each of two weeks."""

    def draw_rewards(self, rng: Generator, means: Floats, progress: Floats) -> Floats:
        return super().draw_rewards(rng, means * (1 + 0.3 * np.sin(4 * np.pi * progress)), progress)


class Case(NamedTuple):
    arms: Arms
    horizon: int = 14_000
    batch_size: int = 1_000
    policy: Policy = Thompson(gamma=0.1)


CLICKS, LIFTED = Bernoulli([0.05] * 4), Bernoulli([0.05, 0.05, 0.055, 0.06])
GAPS, BASKETS = Gaussian([0, 0, 0.1, 0.25], 1), Revenue([1, 0.7, 1.2, 1.5])
EQUAL = {
    f"Two arms, floor {floor}": Case(Gaussian([0, 0], 1), 4_000, 100, Thompson(gamma=floor))
    for floor in (0.02, 0.1, 0.5)
} | {
    "Gaussian": Case(Gaussian([0] * 4, 1), 2_000, 100),
    "Gaussian, short": Case(Gaussian([0] * 4, 1), 200, 10),
    "5% clicks": Case(CLICKS),
    "1% clicks": Case(Bernoulli([0.01] * 4)),
    "Clicks drifting from 4% to 6%": Case(Drifting(Bernoulli([0.04] * 4), 0.02)),
    "5% clicks, weekly cycle": Case(Weekly([0.05] * 4)),
    "Revenue": Case(Revenue([1] * 4)),
    "Revenue, short": Case(Revenue([1] * 4), 5_000, 100),
    "Lognormal, σ = 1.2": Case(Sampled([stats.lognorm(1.2)] * 4), 1_000, 10),
    # Where it might fail.
    "Control's sd 5 times the rest": Case(Gaussian([0] * 4, [5, 1, 1, 1]), 2_000, 100),
    "One arm's sd 5 times the rest": Case(Gaussian([0] * 4, [1, 1, 1, 5]), 2_000, 100),
    "One arm pays rarely but much": Case(Revenue([1] * 4, [0.2, 0.2, 0.2, 0.005]), 5_000, 100),
    "The control pays rarely but much": Case(Revenue([1] * 4, [0.005, 0.2, 0.2, 0.2]), 5_000, 100),
    "The same, uniform": Case(Revenue([1] * 4, [0.005, 0.2, 0.2, 0.2]), 5_000, 100, Uniform()),
    "Ten clicks in all": Case(Bernoulli([0.005] * 4), 2_000, 100),
    "No floor": Case(Gaussian([0] * 4, 1), 2_000, 100, Thompson()),
    "DATS, which drops arms": Case(Gaussian([0] * 4, 1), 2_000, 10, DATS()),
}
UNEQUAL = {
    "Clicks of 5, 5, 5.5, 6%": Case(LIFTED, 42_000),
    "The same, floor 0.5": Case(LIFTED, 42_000, policy=Thompson(gamma=0.5)),
    "Gaussian gaps of 0, 0.1, 0.25": Case(GAPS, 2_000, 100),
    "Gaussian gaps, floor 0.5": Case(GAPS, 2_000, 100, Thompson(gamma=0.5)),
    "Revenue lifts of −30, 20, 50%": Case(BASKETS),
    "Revenue lifts, floor 0.5": Case(BASKETS, policy=Thompson(gamma=0.5)),
}


PROTECTED, SALES = Thompson(gamma=[0.25, 0.04, 0.04, 0.04]), [1, 0.7, 1.3, 2.6]
SKEWED = {
    "Means 1, 0.5, 1.5, 3": Case(Revenue([1, 0.5, 1.5, 3], sigma=1.3), 4_200, 300, PROTECTED),
    "Means 1, 0.7, 1.3, 2.6": Case(Revenue(SALES, sigma=1.3), 5_000, 250, PROTECTED),
    "The same, 15,000 rounds": Case(Revenue(SALES, sigma=1.3), 15_000, 750, PROTECTED),
    "The same, σ = 1": Case(Revenue(SALES), 5_000, 250, PROTECTED),
    "The same, even split": Case(Revenue(SALES, sigma=1.3), 5_000, 250, Uniform()),
    "The control is best": Case(Revenue(SALES[::-1], sigma=1.3), 5_000, 250, PROTECTED),
    "Gaussian gaps of 0, 0.1, 0.25": Case(GAPS, 2_000, 100),
}


def each_arms_coverage(case: Case, logs: int) -> dict[str, float]:
    """In percent, for the worst arm: its default intervals, and estimate ± 1.96 standard errors."""
    result = simulate(
        case.policy, case.arms, case.horizon, logs, batch_size=case.batch_size, jobs=1
    )
    truth, tables = case.arms.means, {"mean": [], "contrast": []}
    for run in range(logs):
        log = Log(list(range(len(truth))), *result.rounds(run), "all")
        examined = cautions.examine(log)
        means = estimates.table_of_means(log, examined, None, 0.95)
        gaps = estimates.table_of_contrasts(log, examined, 0, None, 0.95)
        tables["mean"].append(means.assign(truth=truth))
        tables["contrast"].append(gaps.assign(truth=truth[1:] - truth[0]))
    shares = {}
    for name, rows in tables.items():
        given = pd.concat(rows).dropna(subset="low")
        covers = given.truth.between(given.low, given.high).groupby("arm")
        unstretched = (abs(given.estimate - given.truth) <= 1.96 * given.stderr).groupby("arm")
        shares[f"{name}: covers"] = covers.mean().min()
        shares[f"{name}: unstretched"] = unstretched.mean().min()
        shares[f"{name}: given"] = covers.size()[covers.mean().idxmin()] / logs
        shares[f"{name}: wider by"] = ((given.high - given.low) / given.stderr).mean() / 3.92 - 1
    return {name: 100 * share for name, share in shares.items()}


def by_default(result: Result, known: str) -> dict[str, float]:
    """Shares of the logs with a winner, of the intervals that cover, and of the arms given one."""
    truth = result.arms.means + getattr(result.arms, "total", 0) / 2  # the average over the run
    winners, covered, given = [], 0, 0
    for run in result.runs.index:
        arms, rewards, pi = result.rounds(run)
        if known == "pulled":
            pi = np.broadcast_to(pi[np.arange(len(arms)), arms, None], pi.shape)
        log = Log(list(range(len(truth))), arms, rewards, pi, known)
        examined = cautions.examine(log)  # the slow part of both functions, done once
        gaps = estimates.table_of_contrasts(log, examined, 0, None, 0.95)
        means = estimates.table_of_means(log, examined, None, 0.95)
        low, high = means["low"].to_numpy(), means["high"].to_numpy()
        winners.append((gaps["p_holm"].to_numpy() < 0.05).any())
        covered += ((low <= truth) & (truth <= high)).sum()
        given += np.isfinite(low).sum()
    return {
        f"{known}: winner": np.mean(winners),
        f"{known}: covers": covered / given,
        f"{known}: given": given / (len(winners) * len(truth)),
    }


def measure(case: Case, logs: int) -> dict[str, float]:
    result = simulate(
        case.policy, case.arms, case.horizon, logs, batch_size=case.batch_size, jobs=1
    )
    looks = range(case.batch_size, case.horizon + 1, case.batch_size)
    peeked = quality(result, looks=looks).iloc[-1]
    shares = by_default(result, "all") | by_default(result, "pulled")
    shares |= {"any look": peeked.ever, "planned, any look": peeked.planned_ever}
    shares |= {method: quality(result, method).winner.item() for method in ("matched", "adr")}
    return {name: 100 * share for name, share in shares.items()}


if __name__ == "__main__":
    logs = int(sys.argv[1]) if sys.argv[1:] else 2_000
    parts = {"equal": (measure, EQUAL), "unequal": (measure, UNEQUAL)}
    parts["skewed"] = each_arms_coverage, SKEWED
    for title in sys.argv[2:] or parts:
        work, cases = parts[title]
        rows = joblib.Parallel(-1)(joblib.delayed(work)(case, logs) for case in cases.values())
        table = pd.DataFrame(rows, list(cases)).round(1).to_string()
        print(f"{title.capitalize()} arms, in percent of {logs:,} logs\n{table}\n", flush=True)
