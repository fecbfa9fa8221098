"""How often the checks of a log raise an alarm: on correct logs, and then on damaged ones.

python benchmarks/misfit.py
"""

import argparse
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

import paperlib as pl
from paperlib.logs import load
from paperlib.logs.checks.cautions import examine
from paperlib.logs.checks.fit import split_misfit
from paperlib.logs.findings import Kind

POLICIES = [pl.DATS(), pl.DATS(warmup=40), pl.TSIPW(), pl.DATSClipping(), pl.GuardedDATS()]
POLICIES += [pl.Thompson(), pl.Thompson(gamma=0.1), pl.Uniform(), pl.UCB(2)]
ARMS = [pl.Gaussian([0, 0], 1), pl.RandomGaussian(6, 0.3), pl.Bernoulli([0.02, 0.03, 0.05])]
DAYS = 14


def pulled_only(log: pd.DataFrame) -> pd.DataFrame:
    propensity = load(log).propensities
    return log.drop(columns=log.filter(like="p_").columns).assign(propensity=propensity)


def alarms(frame: pd.DataFrame) -> dict[str, int]:
    try:
        log = load(frame)
    except ValueError:
        return {"logs": 1, "refused": 1, "any alarm": 1}
    examined = examine(log)
    is_split = bool(split_misfit(log))
    kinds = {finding.kind for finding in examined.findings}
    found = {
        "split": is_split,
        "other misfit": Kind.MISFIT in kinds and not is_split,
        **{kind.name.lower(): kind in kinds for kind in (Kind.REPEATS, Kind.RUNNING, Kind.USERS)},
        "any doubt": bool(log.doubts),
        "follows": any(
            x.kind is Kind.FOLLOWS for arm in examined.arms for x in arm.cautions("adr")
        ),
    }
    # Under a drift, rewards do rise and fall with the probability.
    found["follows"] &= not frame.attrs.get("drifts")
    return {"logs": 1, **found, "any alarm": any(found.values())}


def policy_logs(policy: object, runs: int) -> Iterator[pd.DataFrame]:
    for seed, (arms, batch_size) in enumerate(itertools.product(ARMS, [1, 100])):
        result = pl.simulate(policy, arms, 3_000, runs, seed, batch_size=batch_size)
        yield from map(result.log, range(runs))


def ab_test(seed: int, rate: float = 0.05, a_day: int = 1_000) -> pd.DataFrame:
    """An even split of clicks, with nothing finer than the day to tell the rows apart."""
    rng, rows = np.random.default_rng(seed), DAYS * a_day
    day, arm, click = np.arange(rows) // a_day + 1, rng.integers(2, size=rows), rng.random(rows)
    return pd.DataFrame({"day": day, "arm": arm, "reward": click < rate, "p_0": 0.5, "p_1": 0.5})


def drifting(seed: int, arms: Any, batch_size: int = 100) -> pd.DataFrame:
    log = pl.simulate(pl.Thompson(gamma=0.1), arms, 3_000, 1, seed, batch_size=batch_size).log(0)
    log.attrs["drifts"] = True
    return log


def with_daily_shocks(seed: int) -> pd.DataFrame:
    """Each day of 30 rounds has a mean of its own, with an sd three times that of the noise."""
    rng, log = np.random.default_rng([seed, 1]), ab_test(seed, a_day=300)
    return log.assign(reward=rng.normal(3 * rng.normal(size=140).repeat(30)))


def in_groups(seed: int, count: int, sd: float = 0, skewed: bool = False) -> pd.DataFrame:
    """A column with `count` values in each arm, whose means have this `sd` about the arm's."""
    rng, log = np.random.default_rng([seed, 1]), ab_test(seed, a_day=300)
    group = 2 * rng.integers(count, size=len(log)) + log.arm
    noise = log.reward * rng.lognormal(0, 1.3, len(log)) if skewed else rng.normal(size=len(log))
    reward = noise + sd * rng.normal(size=2 * count)[group]
    return log.assign(kind=group.astype(str), reward=reward)


def exported(seed: int, rows: int, date_apart: bool = False) -> pd.DataFrame:
    """Times to the second, a few of which tie, beside columns of whole numbers."""
    rng, log = np.random.default_rng([seed, 1]), ab_test(seed).head(rows).drop(columns="day")
    times = pd.to_datetime(np.sort(rng.integers(DAYS * 86_400, size=rows)), unit="s")
    when = {"date": times.date, "time": times.time} if date_apart else {"timestamp": times}
    ids = np.where(rng.random(rows) < 0.02, np.nan, rng.permutation(rows))
    numbers = {"age": rng.integers(18, 80, rows), "load_ms": rng.integers(100, 3_000, rows)}
    return log.assign(**when, **numbers, user_id=ids)


def running(log: pd.DataFrame, how: str) -> pd.DataFrame:
    return log.assign(reward=log.groupby("arm").reward.expanding().agg(how).droplevel("arm"))


def overlapping(log: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([log[log.day <= 10], log[log.day >= 5]])


def losing(log: pd.DataFrame, one_in: int) -> pd.DataFrame:
    return log[(log.arm == 0) | (log.index % one_in > 0)]


CORRECT: dict[str, Callable[[int], pd.DataFrame]] = {
    "A/B, 5% clicks": ab_test,
    "A/B, 50% clicks, pulled arm's alone": lambda seed: pulled_only(ab_test(seed, 0.5)),
    "A/B, 1% clicks, arms in turn": lambda seed: ab_test(seed, 0.01).assign(arm=[0, 1] * 7_000),
    "A drift of 20 sds": lambda seed: drifting(seed, pl.Drifting(ARMS[1], 20)),
    "Clicks drifting from 2% to 92%": lambda seed: drifting(seed, pl.Drifting(ARMS[2], 0.9)),
    "A shock of 3 sds every 30 rounds": with_daily_shocks,
    "Ten versions of each arm": lambda seed: in_groups(seed, 10),
    "The same, revenue": lambda seed: in_groups(seed, 10, skewed=True),
    "500 versions of each arm, revenue": lambda seed: in_groups(seed, 500, skewed=True),
    "Exact times and whole numbers, 200 rows": lambda seed: exported(seed, 200),
    "The same, 2,000 rows": lambda seed: exported(seed, 2_000),
    "The same, date and time apart": lambda seed: exported(seed, 2_000, date_apart=True),
}
DAMAGED: dict[str, Callable[[int], pd.DataFrame]] = {
    "an arm loses 1 row in 12": lambda seed: losing(ab_test(seed), 12),
    "days 1-10 and 5-14, 10 clicks a day": lambda seed: overlapping(ab_test(seed, 0.01)),
    "the same, 5 clicks a day": lambda seed: overlapping(ab_test(seed, 0.05, 100)),
    "the same, sorted by day, 5 clicks a day": lambda seed: overlapping(
        ab_test(seed, 0.05, 100)
    ).sort_values("day", kind="stable"),
    "the same, sorted by day, 20 clicks a day": lambda seed: overlapping(
        ab_test(seed, 0.02)
    ).sort_values("day", kind="stable"),
    "twice, with no day": lambda seed: pd.concat([ab_test(seed).drop(columns="day")] * 2),
    "a running total of 5% clicks": lambda seed: running(ab_test(seed, a_day=100), "sum"),
    "a running average of them": lambda seed: running(ab_test(seed, a_day=100), "mean"),
    "ten shops in each arm, sd 0.2": lambda seed: in_groups(seed, 10, 0.2),
    "500 users in each arm, sd 0.3": lambda seed: in_groups(seed, 500, 0.3),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=50, help="for each policy and scenario")
    runs = parser.parse_args().runs
    found = {}
    for policy in POLICIES:
        logs = list(policy_logs(policy, runs))
        found[repr(policy)] = [*map(alarms, logs), *map(alarms, map(pulled_only, logs))]
    for name, make in CORRECT.items():
        found[name] = [alarms(make(seed)) for seed in range(10 * runs)]
    found["All correct logs"] = list(itertools.chain(*found.values()))
    for name, make in DAMAGED.items():
        found[f"Damaged: {name}"] = [alarms(make(seed)) for seed in range(2 * runs)]
    print(
        pd.DataFrame({name: pd.DataFrame(each).sum() for name, each in found.items()})
        .T.fillna(0)
        .astype(int)
        .to_string()
    )


if __name__ == "__main__":
    main()
