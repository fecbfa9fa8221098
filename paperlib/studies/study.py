"""Every policy on every scenario, and the tables and the figure that set them side by side."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import pandas as pd

from paperlib.arms import Arms
from paperlib.escaping import to_latex
from paperlib.intervals import as_columns, difference_interval
from paperlib.plots.metrics import readable
from paperlib.policies import Kind, Policy
from paperlib.simulation import Result, prepare, results_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Tuned(NamedTuple):
    """Stands for whichever candidate has the least regret in each scenario.

    It is chosen on the very runs that it is then judged on, which flatters it a little.
    """

    candidates: Sequence[Policy]


Entry: TypeAlias = Policy | Tuned | Callable[[Arms], Policy]


class Study(Mapping[Any, Result]):
    """Results under the keys (scenario, policy). `a | b` joins two studies.

    `names` heads the labels' columns in every table. A label that is a tuple takes several.
    """

    def __init__(self, results: Mapping[Any, Result], names: Sequence[str]) -> None:
        self._results, self.names = dict(results), list(names)

    def __getitem__(self, key: Any) -> Result:
        if key not in self._results:
            raise KeyError(f"the study has no {key!r}; give a (scenario, policy) of {list(self)}")
        return self._results[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def __or__(self, other: "Study") -> "Study":
        if shared := self.keys() & other.keys():
            raise ValueError(f"both studies have {shared.pop()!r}; label one of them otherwise")
        ours = {scenario: result for (scenario, _), result in self.items()}
        for (scenario, _), result in other.items():
            if scenario in ours:
                _refuse_unlike(scenario, ours[scenario], result)
        joined = Study({**self, **other}, self.names)
        keys = sorted(joined, key=lambda key: joined.scenarios.index(key[0]))
        return Study({key: joined[key] for key in keys}, self.names)

    def __repr__(self) -> str:
        return f"{self.caption}\n{self.summary().filter(regex='(?<!_low)(?<!_high)$').round(3)}"

    @property
    def scenarios(self) -> list[Hashable]:
        return list(dict.fromkeys(scenario for scenario, _ in self))

    @property
    def policies(self) -> list[Hashable]:
        return list(dict.fromkeys(policy for _, policy in self))

    @property
    def caption(self) -> str:
        """The size of the study in words."""
        counts = [len(result.runs) for result in self.values()]
        runs = " or ".join(f"{count:,}" for count in dict.fromkeys(counts))
        others = {_joined(key[1]): n for key, n in zip(self, counts, strict=True) if n != counts[0]}
        if len(others) == 1 and len(set(counts)) == 2:
            runs += f" (for {[*others][0]})"
        return f"{runs} runs of {' or '.join(dict.fromkeys(r.length for r in self.values()))}"

    def select(self, *policies: Hashable) -> "Study":
        """The study of these policies alone."""
        keys = [(scenario, policy) for scenario in self.scenarios for policy in policies]
        return Study({key: self[key] for key in keys}, self.names)

    def relabelled(self, pattern: str) -> "Study":
        """The same study with each policy's label put into `pattern`, such as "{}, warm-up"."""
        results = {(s, pattern.format(p)): result for (s, p), result in self.items()}
        if len(results) < len(self):
            raise ValueError(
                f"the pattern {pattern!r} gives several policies one label; put {{}} in it for "
                'the present label, as in "{}, warm-up"'
            )
        return Study(results, self.names)

    def table(self, measure: Callable[[Result], pd.DataFrame]) -> pd.DataFrame:
        """Each result's table by `measure`, such as `coverage`, stacked under its labels."""
        tables = {_flat(key): measure(result) for key, result in self.items()}
        return pd.concat(tables, names=self.names)

    def summary(self) -> pd.DataFrame:
        """A row a result; each metric of `Result.summary` with its `_low` and `_high`."""
        rows = [as_columns(result.summary().T.to_dict("list")) for result in self.values()]
        return pd.DataFrame(rows, pd.Index([_flat(key) for key in self]).set_names(self.names))

    @property
    def curves(self) -> pd.DataFrame:
        """Every result's curves in one long table, with columns for the labels and the round."""
        return self.table(lambda result: result.curves).reset_index()

    @property
    def metrics(self) -> dict[Any, pd.DataFrame]:
        """Each result's `metrics`, a row a run, under the same keys."""
        return {key: result.metrics for key, result in self.items()}

    def differences(self, baseline: Hashable) -> pd.DataFrame:
        """Each other policy's metrics less the `baseline` policy's, with 95% intervals.

        They are the differences of the summary's means. The runs that both have are paired, which
        cancels the noise that they share.
        """
        rows = {}
        for (scenario, policy), result in self.items():
            ours, theirs = result.metrics, self[scenario, baseline].metrics
            if policy != baseline:
                gaps = {name: difference_interval(ours[name], theirs[name]) for name in ours}
                rows[_flat((scenario, policy))] = as_columns(gaps)
        if not rows:
            raise ValueError(f"{baseline!r} is the study's only policy; add one to compare it with")
        return pd.DataFrame(rows.values(), pd.Index(list(rows)).set_names(self.names))

    def plot(
        self,
        metrics: Sequence[str] = ("regret", "stopped", "stopped_wrong"),
        title: str | None = None,
        *,
        paper: bool = False,
    ) -> "Figure":
        """The curves: a column a scenario, a row a metric and a line a policy.

        The study's size stands under the `title`, and "" leaves out both. For a `paper`, the figure
        has the width of the page and no title.
        """
        # matplotlib takes a second to import.
        from paperlib.plots import curves, style
        from paperlib.plots.paper import LOOK, fit

        table = pd.concat(
            result.curves.reset_index().assign(scenario=_joined(scenario), policy=_joined(policy))
            for (scenario, policy), result in self.items()
        )
        heading = "" if title == "" else f"{title or ''}\n{self.caption}, 95% bands".strip()
        with style.styled(**LOOK if paper else {}):
            figure = curves.panels(table, metrics, "scenario", heading, legend_columns=5)
            if paper:
                fit(figure)
        return figure

    def to_latex(self, metrics: Sequence[str] = ("regret", "stop_time", "stopped_wrong")) -> str:
        """A booktabs tabular of these metrics of the summary, each with its 95% interval."""
        summary = self.summary()
        known = [name for name in summary if f"{name}_low" in summary]
        if isinstance(metrics, str) or not metrics or not set(metrics) <= set(known):
            raise ValueError(f"metrics is {metrics!r}; give a list from {', '.join(known)}")
        return to_latex(readable(summary, metrics))


def _refuse_unlike(scenario: Hashable, ours: Result, theirs: Result) -> None:
    """Two results under one scenario's label must have the same horizon and rewards."""
    if ours.horizon != theirs.horizon or not ours.arms.pay_like(theirs.arms):
        one, other = (f"{each.horizon:,} rounds on {each.arms!r}" for each in (ours, theirs))
        other = "arms that look the same but pay otherwise" if other == one else other
        raise ValueError(
            f"the scenario {scenario!r} is {one} in one study, and {other} in the other; "
            "sweep both alike, or give the scenarios different labels"
        )


def _flat(key: Any) -> Any:
    if not isinstance(key, tuple):
        return key
    parts = sum((label if isinstance(label, tuple) else (label,) for label in key), ())
    return tuple("None" if part is None else part for part in parts)  # pandas would drop it


def _joined(label: Hashable) -> str:
    return ", ".join(map(str, _flat((label,))))


def policy_for(entry: Any, arms: Arms) -> Any:
    """The entry itself, or the policy that it gives if it is a function of the arms."""
    is_policy = hasattr(entry, "start") or hasattr(entry, "start_runs")
    return entry(arms) if callable(entry) and not is_policy else entry


def sweep(
    policies: Mapping[Any, Entry],
    scenarios: Mapping[Any, Arms],
    horizon: int = 10_000,
    runs: int = 512,
    seed: int = 0,
    *,
    jobs: int | None = None,
    batch_size: int = 1,
    stop_at: float = 0.95,
    names: Sequence[str] = ("scenario", "policy"),
) -> Study:
    """`simulate` every policy on every scenario; run i meets the same random numbers in each.

    Both are dicts keyed by label. In place of a policy, a function from the arms to a policy lets
    its settings follow the scenario, as in `lambda arms: Thompson(arms.sds)`.
    """
    examples = {"policies": '{"TS": Thompson()}', "scenarios": '{"two": Gaussian([0, 1], 1)}'}
    for (name, example), given in zip(examples.items(), (policies, scenarios), strict=True):
        if not isinstance(given, Mapping) or not given:
            raise ValueError(f"{name} is {given!r}; give a dict of one or more, such as {example}")
    keys = [(scenario, policy) for scenario in scenarios for policy in policies]
    if odd := [key for key in keys if len(_flat(key)) != len(names)]:
        raise ValueError(f"names is {names!r}; give a name for each part of {_flat(odd[0])!r}")

    results, setting = {}, (horizon, runs, seed, batch_size, stop_at)
    for scenario, arms in scenarios.items():
        planned = {}
        for label, entry in policies.items():
            with _named_in_errors(f"the policy {label!r}", scenario):
                planned[label] = [prepare(x, arms, *setting) for x in _candidates(entry, arms)]
        ours = [x for each in planned.values() for x in each if x.kind is Kind.BUILT_IN]
        with _named_in_errors("the built-in policies, which play together", scenario):
            of_ours = iter(results_of(ours, jobs) if ours else [])
        for label, experiments in planned.items():
            with _named_in_errors(f"the policy {label!r}", scenario):
                played = (
                    next(of_ours) if x.kind is Kind.BUILT_IN else results_of([x], jobs)[0]
                    for x in experiments
                )
                results[scenario, label] = min(played, key=lambda x: x.runs.regret.mean())
    return Study(results, names)


def _candidates(entry: Entry, arms: Arms) -> list[Policy]:
    if isinstance(entry, Tuned):
        return [policy for each in entry.candidates for policy in _candidates(each, arms)]
    return [policy_for(entry, arms)]


@contextmanager
def _named_in_errors(who: str, scenario: Hashable) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        error.add_note(f"This was {who}, in the scenario {scenario!r}.")
        raise
