"""What `simulate` returns: a few numbers a run, and any run again on request."""

import copy
import html
import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import nullcontext
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from paperlib import cache, checks
from paperlib.intervals import as_columns, mean_interval, median_interval, share_interval
from paperlib.policies import Kind
from paperlib.simulation import replay
from paperlib.simulation.experiment import Experiment
from paperlib.simulation.parallel import spread

LONG_LOG = 50_000  # rounds
_MEASURING = threading.RLock()


def _in_turn(measure: Callable[[replay.Rounds], Any], log: replay.Rounds) -> Any:
    """On short logs, threads would spend more on passing the GIL around than on NumPy's work."""
    with _MEASURING if len(log.arms) < LONG_LOG else nullcontext():
        return measure(log)


class Result:
    """The runs of one policy on one set of arms. Rounds count from 1, first pulls included."""

    _reports_drops = True  # for results pickled before this was kept

    def __init__(self, experiment: Experiment, outcomes: Any) -> None:
        self._experiment, self._outcomes = experiment, outcomes
        # A copy, since an edit to these arms for the next simulation must not reach the replays.
        self.policy, self.arms = experiment.policy, copy.deepcopy(experiment.arms)
        self.horizon, self.seed = experiment.horizon, experiment.seed
        player = experiment.player()
        # Stop times are missing, not censored, for a policy that has nothing to stop on.
        self._if_belief = 1 if player.has_belief else np.nan
        self._reports_drops = player.reports_drops

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row a run. A run that never stops has `stop_time` = horizon and no `chose_best`."""
        outcomes = self._outcomes
        is_best = outcomes["mean"] == outcomes["mean"].max(axis=1, keepdims=True)
        stopped = outcomes["stop_arm"] >= 0
        chose_best = is_best[np.arange(len(outcomes)), outcomes["stop_arm"]]
        lost_best = ~(is_best & np.isnan(outcomes["dropped_at"])).any(axis=1)
        columns = {
            "regret": outcomes["regret"][:, -1],
            "stop_time": np.where(stopped, outcomes["stop_time"], self.horizon) * self._if_belief,
            "stopped": stopped,
            "chose_best": pd.arrays.BooleanArray(chose_best, mask=~stopped),
            "lost_best": lost_best
            if self._reports_drops
            else pd.Series(pd.NA, range(len(outcomes)), "boolean"),
        }
        return pd.DataFrame(columns).rename_axis("run")

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """A row a run, all as floats: the numbers whose means `summary` gives."""
        runs = self.runs
        correct = runs.chose_best.fillna(False).astype(bool)
        of_the_stop = {
            "stop_time": runs.stop_time,
            "time_to_correct_stop": runs.stop_time.where(correct, self.horizon),
            "stopped": runs.stopped,
            "stopped_wrong": runs.stopped & ~correct,
        }
        columns = {name: values * self._if_belief for name, values in of_the_stop.items()}
        table = pd.DataFrame({"regret": runs.regret, **columns, "lost_best": runs.lost_best})
        return table.astype(float)

    @cached_property
    def per_arm(self) -> pd.DataFrame:
        """A row for each run and arm: true mean, pulls, round of the drop, final μ̂ and σ̂."""
        names = ["mean", "pulls", "dropped_at", "estimate", "sigma"]
        index = pd.MultiIndex.from_product(
            [range(size) for size in self._outcomes["mean"].shape], names=["run", "arm"]
        )
        table = pd.DataFrame({name: self._outcomes[name].ravel() for name in names}, index)
        return table.astype({"pulls": int})

    @cached_property
    def curves(self) -> pd.DataFrame:
        """Mean regret and the shares stopped and stopped wrongly by each round, with 95% bands."""
        grid = self._experiment.grid
        by_then = self.runs.stop_time.to_numpy()[:, None] <= grid
        intervals = {"regret": mean_interval(self._outcomes["regret"])}
        for name in ("stopped", "stopped_wrong"):
            flags = by_then & (self.metrics[name].to_numpy()[:, None] == 1)
            intervals[name] = share_interval(flags * self._if_belief)
        return pd.DataFrame(as_columns(intervals), pd.Index(grid, name="round"))

    def summary(self) -> pd.DataFrame:
        """A row a metric: its mean over the runs (or the median regret) and a 95% interval."""
        return self._summary.copy()

    @cached_property
    def _summary(self) -> pd.DataFrame:
        metrics = self.metrics
        rows = {
            "regret": mean_interval(metrics.regret),
            "median_regret": median_interval(metrics.regret),
            "stop_time": mean_interval(metrics.stop_time),
            "time_to_correct_stop": mean_interval(metrics.time_to_correct_stop),
            "stopped": share_interval(metrics.stopped),
            "stopped_wrong": share_interval(metrics.stopped_wrong),
            "lost_best": share_interval(metrics.lost_best),
        }
        return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="metric"))

    def log(self, run: int, labels: bool = False) -> pd.DataFrame:
        """Run `run` replayed, a row a round: arm, reward, and each arm's probability.

        With `labels`, the arms go by their labels in place of their numbers.
        """
        arms, rewards, probabilities = self.rounds(run)
        names = pd.Index(self.arms.labels if labels else range(len(self.arms.means)))
        columns = [f"p_{name}" for name in names]
        if len(set(columns)) < len(columns):
            raise ValueError(f"the arms' labels are {list(names)}; give each a label of its own")
        index = pd.RangeIndex(1, self.horizon + 1, name="round")
        table = pd.DataFrame(probabilities, index, columns, copy=False)
        table.insert(0, "reward", rewards)
        table.insert(0, "arm", names.to_flat_index().take(arms))
        return table

    def trace(self, run: int, rounds: int | None = None, every: int = 1) -> pd.DataFrame:
        """Run `run`'s inner state in every `every`-th of its first `rounds` rounds.

        Columns are (quantity, arm), so `trace["estimate"]` is a table of rounds by arms. `pi`,
        `mean_before`, `score` and `weight` are what the round used; `estimate`, `sigma` (without
        κ) and `active` are what it left.
        """
        rounds = self.horizon if rounds is None else rounds
        rounds = min(checks.whole_number("rounds", rounds, at_least=1), self.horizon)
        every = checks.whole_number("every", every, at_least=1)
        if self._experiment.key is None:  # a user's code may have changed, which this refuses
            self.rounds(run)
        return replay.trace(self._experiment, self._checked(run), rounds, every)

    def cached_measure(self, measure: Callable[[int], Any], key: Hashable) -> Any:
        """`measure(run)` for every run, as one array. It is cached under `key`, if there is one."""
        return self._kept(lambda runs: map(measure, runs), key)

    def measure_logs(self, measure: Callable[[replay.Rounds], Any], key: Hashable) -> Any:
        """`measure(rounds(run))` for every run, cached likewise. Each run is replayed only once."""
        replayed = partial(replay.every_run, self._experiment, regrets=self._outcomes["regret"])
        return self._in_threads(lambda runs: (_in_turn(measure, x) for x in replayed(runs)), key)

    def stops(self, levels: Sequence[float]) -> Any:
        """Runs × levels: the `round` and the `arm` of the stop at each of the rising `levels`."""
        if self._experiment.kind is not Kind.BUILT_IN:  # a user's code may have changed
            self.rounds(0)
        rows = partial(replay.stops, self._experiment, levels=levels)
        return self._in_threads(rows, ("stops", *levels))

    def _in_threads(self, rows: Callable[[range], Iterable[Any]], key: Hashable) -> Any:
        def work(runs: range, played: Callable[[int], None]) -> Any:
            found = []
            for row in rows(runs):
                found.append(row)
                played(self.horizon)
            return np.array(found)

        if key is None or self._experiment.kind is not Kind.BUILT_IN:  # a user's code gets one
            return self._kept(rows, key)
        return self._kept(lambda runs: spread(work, runs, self.horizon, None), key)

    def _kept(self, rows: Callable[[range], Iterable[Any]], key: Hashable) -> Any:
        runs_key = self._experiment.key
        return cache.cached_runs(
            None if key is None or runs_key is None else (runs_key, key),
            len(self._outcomes),
            lambda runs: np.array(list(rows(runs))),
        )

    def rounds(self, run: int) -> replay.Rounds:
        """What `log` holds, as plain arrays."""
        run = self._checked(run)
        return replay.rounds(self._experiment, run, self._outcomes["regret"][run])

    def _checked(self, run: int) -> int:
        run, runs = checks.whole_number("run", run), len(self._outcomes)
        if run >= runs:
            raise IndexError(f"run is {run}, but there are {runs} runs; give 0 to {runs - 1}")
        return run

    @property
    def length(self) -> str:
        """The horizon and any batches, in words."""
        batch_size = self._experiment.batch_size
        batches = f" in batches of {batch_size:,}" if batch_size > 1 else ""
        return f"{self.horizon:,} rounds{batches}"

    def _title(self) -> str:
        # The default repr holds a memory address, which would change a notebook at every run.
        has_repr = type(self.policy).__repr__ is not object.__repr__
        name = repr(self.policy) if has_repr else type(self.policy).__name__
        return f"{name}: {len(self._outcomes):,} runs of {self.length}"

    def __repr__(self) -> str:
        return f"{self._title()}\n{self.summary().to_string(float_format=_rounded)}"

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(self._title())}</p>{self.summary().to_html(float_format=_rounded)}"


def _rounded(value: float) -> str:
    return f"{value:,.3f}" if abs(value) < 10 else f"{value:,.1f}"
