"""How GuardedDATS's defaults were chosen, on arms and seeds that no notebook reports.

The search moved one knob at a time, keeping what lowered regret and time to a correct stop while
wrong stops stayed under 5% and lost best arms under 1%. This script takes that step once more from
where the search ended, on fresh seeds, so it shows what each knob is worth.

Regret and time to a correct stop are given as ratios to Thompson sampling told the true sds.
"""

import argparse
from collections.abc import Callable

import joblib
import numpy as np
import pandas as pd
from guarded_family import Knobs, play
from numpy.random import Generator

from paperlib.arms import Arms, Bernoulli, Gaussian
from paperlib.checks import Floats
from paperlib.policies import DATS
from paperlib.simulation.experiment import stream

HORIZON = 10_000
THOMPSON = Knobs(warmup=0.0, power=-1.0, gamma=0.0, drop_factor=1e9, known_sd=1.0)


def ladder(rng: Generator, n_arms: int, sd: float, worst: float = 0.45) -> Arms:
    """A best arm, a runner-up and others between the runner-up and `worst`, new in each run."""
    gap = rng.uniform(0.06, 0.14)
    return Gaussian(np.r_[0, -gap, -rng.uniform(gap, worst, n_arms - 2)], sd)


# Arm 0 is the best in each.
SCENARIOS: dict[str, Callable[[Generator], Arms]] = {
    "quiet": lambda rng: ladder(rng, int(rng.integers(4, 9)), 0.35),
    "middle": lambda rng: ladder(rng, int(rng.integers(4, 9)), 0.75),
    "noisy": lambda rng: ladder(rng, int(rng.integers(4, 9)), 1.5),
    "pair": lambda rng: ladder(rng, 5, 1.3, worst=1.5),
    "binary": lambda rng: Bernoulli([0.15, 0.12, 0.09, 0.07]),
    "many": lambda rng: ladder(rng, 16, 0.9),
    "uneven": lambda rng: Gaussian([0, -0.15, -0.25, -0.4], [2.4, 0.2, 0.2, 0.5]),
    "few": lambda rng: Bernoulli([0.13, 0.10, 0.06]),
    "two": lambda rng: Bernoulli([0.30, 0.255]),
}
CHOSEN = Knobs(
    first_pulls=8, score_first=1, warmup=0, pseudo_pulls=100, own_floor=1, early_caution=80,
    power=1, leader_cap=0.6, fade=1, exponent_before=2, exponent_after=2, gamma=0.0005,
    drop_factor=1.5,
)  # fmt: skip
CHANGES: list[dict[str, float]] = [
    {"first_pulls": 2},
    {"first_pulls": 1, "score_first": 0, "warmup": 7},
    {"pseudo_pulls": 10},
    {"own_floor": 0},
    {"pooled_floor": 1},
    {"early_caution": 0},
    {"early_caution": 0, "caution": 7},
    {"kappa": 0.9},
    {"power": 0.75},
    {"power": 0.5},
    {"power": -1},
    {"leader_cap": 1},
    {"leader_cap": 0.5},
    {"fade": 0},
    {"exponent_before": 1, "exponent_after": 1},
    {"exponent_before": 1, "exponent_after": 1, "sd_factor": 0.7},
    {"sure": 0.9},
    {"gamma": 0.01},
    {"drop_factor": 1},
]


def play_runs(policies: list[Knobs], scenario: str, seed: int, runs: range) -> Floats:
    """Runs × policies × (regret, time, wrong, lost); all policies meet the same random numbers."""
    scores = np.empty((len(runs), len(policies), 4))
    for row, run in zip(scores, runs, strict=True):
        choice_rng, reward_rng = stream(seed, run, 0), stream(seed, run, 1)
        arms, draws = SCENARIOS[scenario](reward_rng), choice_rng.random(HORIZON)
        payouts = arms.draw_rewards(reward_rng, arms.means[:, None], np.zeros(HORIZON))
        for score, knobs in zip(row, policies, strict=True):
            agent = DATS().start(len(arms.means), HORIZON)
            time, arm = play(knobs, agent.run, agent.arms, agent.slots, arms.sds, draws, payouts)
            regret = agent.arms["pulls"] @ (arms.means[0] - arms.means)
            score[:] = regret, time if arm == 0 else HORIZON, arm > 0, not agent.active[0]
    return scores


def measure(policies: dict[str, Knobs], seed: int, runs: int) -> pd.DataFrame:
    """A row a policy, and a column for each metric and scenario."""
    entrants = [Knobs(*map(float, knobs)) for knobs in (THOMPSON, *policies.values())]
    tables = {}
    for number, scenario in enumerate(SCENARIOS):
        chunks = joblib.Parallel(-1, prefer="threads")(
            joblib.delayed(play_runs)(entrants, scenario, seed + number, range(runs)[start:][:50])
            for start in range(0, runs, 50)
        )
        means = np.concatenate(chunks).mean(axis=0)
        means[:, :2] /= means[0, :2]
        tables[scenario] = pd.DataFrame(means[1:], [*policies], ["regret", "time", "wrong", "lost"])
    return pd.concat(tables, axis=1).swaplevel(axis=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "changes", nargs="*", help='changes of your own, such as "caution=3,fade=0"'
    )
    parser.add_argument("--runs", type=int, default=1_000)
    parser.add_argument("--seed", type=int, default=6_000)
    args = parser.parse_args()
    pairs = ([pair.split("=") for pair in change.split(",")] for change in args.changes)
    changes = [{name: float(value) for name, value in each} for each in pairs] or CHANGES
    policies = {"chosen": CHOSEN, "starting point": Knobs()}
    for change in changes:
        policies[",".join(f"{k}={v:g}" for k, v in change.items())] = CHOSEN._replace(**change)
    table = measure(policies, args.seed, args.runs)
    for metric, style in {"regret": ".2f", "time": ".2f", "wrong": ".1%", "lost": ".1%"}.items():
        print(f"\n{metric}\n{table[metric].to_string(float_format=f'{{:{style}}}'.format)}")


if __name__ == "__main__":
    main()
