"""The one rule that judges every claim.

A claim is a list of conditions, each saying that a measured quantity lies below or above a limit.
With intervals that hold together at 95% (Bonferroni), the claim is

    reproduced       if every interval lies on the claimed side,
    not reproduced   if some interval lies wholly on the other side,
    inconclusive     otherwise,
    not tested       if we measured nothing that bears on it.

A second verdict judges the same claim under the closest reading, which chapter 03 defines.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from paperlib.checks import Floats
from paperlib.escaping import as_text

RECONSTRUCTED = "as reconstructed"
RESAMPLES = 400
BARE_BAR = re.compile(r"(?<!\\)\|")
ABSTRACT, B1, B2 = (f"NeurIPS 2021, {part}" for part in ("abstract", "B.1", "B.2"))
CLOSEST_RIVALS = "TS, own sds", "UCB"
NUMBERS_HELP = (
    "Beside each verdict stands the comparison that is least favourable to the claim, with its "
    "interval in square brackets."
)
CLOSEST_HELP = (
    "Under the closest reading, the paper's policies get a warm-up and narrower error bars, and TS "
    "and UCB get neither. TS must also estimate the rewards' standard deviation."
)


class Condition(NamedTuple):
    """The claim says that `value` is below `limit`, or above it if `above`."""

    label: str
    value: float
    stderr: float
    limit: float = 0.0
    above: bool = False

    @property
    def margin(self) -> float:
        """How far the value lies on the claimed side."""
        return self.value - self.limit if self.above else self.limit - self.value

    def measured(self, z: float) -> str:
        low, high = self.value - z * self.stderr, self.value + z * self.stderr
        found = f"{self.label} {_short(self.value)} [{_short(low)}, {_short(high)}]"
        return f"{found}, claimed {'above' if self.above else 'below'} {self.limit:g}"


def mean_of(label: str, values: ArrayLike, limit: float = 0.0, above: bool = False) -> Condition:
    """A condition on the mean of one number a run."""
    sample = pd.Series(np.asarray(values, dtype=float))
    return Condition(label, sample.mean(), sample.sem(), limit, above)


def lower(label: str, ours: ArrayLike, theirs: ArrayLike) -> Condition:
    """`ours` has the lower mean. Runs are paired as far as both go: run i shares its draws."""
    pairs = np.array(list(zip(np.asarray(ours), np.asarray(theirs), strict=False)))
    first, second = pairs.mean(axis=0)
    if np.size(ours) != np.size(theirs):
        label += f", in the {len(pairs):,} runs that both have"
    return mean_of(f"{label}, {first:.0f} against {second:.0f}: gap", pairs[:, 0] - pairs[:, 1])


def ahead(runs: Mapping[Any, pd.DataFrame], ours: str, rival: str, metric: str) -> list[Condition]:
    """`ours` has a lower mean of `metric` than the rival, in every setting that has the rival.

    `runs` maps (setting, policy) to a table with a row a run, as `Study.metrics` does.
    """
    return [
        lower(f"at {setting}", runs[setting, ours][metric], table[metric])
        for (setting, policy), table in runs.items()
        if policy == rival and table[metric].notna().any()
    ]


def relative_range(runs: Floats) -> Any:
    """How far the worst setting's mean exceeds the best one's, as a share of the best.

    The array is runs × settings × metrics, and the metric with the largest range counts.
    """
    means = runs.mean(axis=-3)
    return (np.ptp(means, axis=-2) / np.maximum(means.min(axis=-2), 1e-300)).max(axis=-1)


def bootstrap(statistic: Callable[[Floats], Any], runs: Floats) -> float:
    """The standard error of `statistic`, which takes arrays of resamples × runs × anything."""
    from scipy import stats

    if len(runs) < 2:
        return np.nan
    found = stats.bootstrap(
        [np.arange(len(runs))],
        lambda rows, axis: statistic(runs[rows]),
        n_resamples=RESAMPLES,
        method="percentile",
        random_state=np.random.default_rng(0),
    )
    return found.bootstrap_distribution.std()


class Verdict(NamedTuple):
    """A claim with the conditions that it sets. The numbers stay numbers until `row`."""

    claim: str
    source: str
    conditions: Sequence[Condition]
    assumptions: str
    variant: str = RECONSTRUCTED
    remark: str = ""
    beneath: Mapping[str, Sequence[Condition]] = {}  # the same claim under our variants
    closest: Sequence[Condition] = ()  # the same claim under the closest reading
    proved_for: str = ""  # a theorem is judged by its proof, under these conditions

    @property
    def z(self) -> float:
        return special.ndtri(1 - 0.025 / max(len(self.conditions), 1))

    @property
    def outcome(self) -> str:
        if self.proved_for:
            return f"proved for {self.proved_for}"
        if not self.conditions:
            return "not tested"
        if any(c.margin < -self.z * c.stderr for c in self.conditions):
            return "not reproduced"
        holds = [c.margin > self.z * c.stderr for c in self.conditions]
        return "reproduced" if all(holds) else "inconclusive"

    @property
    def evidence(self) -> str:
        return "; ".join(c.measured(self.z) for c in self.conditions)

    @property
    def deciding(self) -> str:
        """The condition that fares worst, since the verdict is that condition's."""
        worst = sorted(self.conditions, key=lambda c: c.margin / (c.stderr or 1e-300))[:1]
        return "".join(c.measured(self.z) for c in worst)

    def row(self) -> dict[str, Any]:
        """Its row of the claims table, with the remark kept beside it for the note."""
        parts = [self.evidence, self.remark]
        second = {}
        if self.closest:
            closest = self._replace(conditions=self.closest)
            second = {"closest_reading": closest.outcome, "closest_reading_by": closest.deciding}
            parts.append(f"Closest reading, {closest.outcome}: {closest.evidence}")
        for label, conditions in self.beneath.items():
            variant = self._replace(conditions=conditions, proved_for="")
            parts.append(f"Variant {label}, {variant.outcome}: {variant.evidence}")
        return {
            "claim": self.claim,
            "source": self.source,
            "variant": self.variant,
            "verdict": self.outcome,
            "verdict_by": self.deciding,
            **second,
            "evidence": " | ".join(filter(None, parts)),
            "assumptions": self.assumptions,
            "remark": self.remark,
        }


def is_theirs(label: str) -> bool:
    """Whether a rival is a user's, whose name `lineups.rivals` puts in quotation marks."""
    return "“" in label


def as_named(labels: Iterable[str]) -> str:
    """Rivals as a claim names them: ours by their family, and a user's in full."""
    return " and ".join(x if is_theirs(x) else x.partition(",")[0] for x in labels)


def of_the_abstract(
    where: str,
    runs: Mapping[Any, pd.DataFrame],
    rivals: Sequence[str],
    closest: Mapping[Any, pd.DataFrame],
    assumed: str,
) -> list[Verdict]:
    """Its four claims, for DATS against the TS and the UCB that have the labels `rivals`."""
    verdicts = []
    for claim, metric in [
        ("has less regret than", "regret"),
        ("identifies the best arm sooner than", "time_to_correct_stop"),
    ]:
        for rival, in_closest in zip(rivals, CLOSEST_RIVALS, strict=True):
            conditions, name = ahead(runs, "DATS", rival, metric), as_named([rival])
            verdict = Verdict(f"{where}, DATS {claim} {name}", ABSTRACT, conditions, assumed)
            remark = "" if conditions else "That rival has no rule for stopping."
            second = ahead(closest, "DATS", in_closest, metric)
            verdicts.append(verdict._replace(remark=remark, closest=second))
    return verdicts


def as_markdown(
    rows: Sequence[Mapping[str, Any]], notebooks: str = "", is_default: bool = True
) -> str:
    """A table of verdicts. Each note links to its evidence, in the folder `notebooks`."""
    headings = {"verdict": "Verdict"}
    if is_default and any("closest_reading" in row for row in rows):
        headings = {"verdict": "Our default reading", "closest_reading": "Closest reading"}
    lines = [["Claim", "Source", *headings.values(), "Note"], ["---"] * (3 + len(headings))]
    for row in rows:
        words = [
            f"**{row[name]}** {_aside(row.get(f'{name}_by'))}" if name in row else "–"
            for name in headings
        ]
        note = [row.get("remark", "")]
        if row["variant"] not in (RECONSTRUCTED, row["source"]):
            note.append(f"({row['variant']})")
        if links := [f"[chapter {link[:2]}]({notebooks}{link})" for link in row.get("links", [])]:
            note.append(f"See {' and '.join(links)}.")
        lines.append([as_text(row["claim"]), row["source"], *words, " ".join(note)])
    if not any(line[-1].strip() for line in lines[2:]):
        lines = [line[:-1] for line in lines]
    cells = ((BARE_BAR.sub(r"\\|", " ".join(cell.split())) for cell in line) for line in lines)
    table = "\n".join(f"| {' | '.join(line)} |" for line in cells)
    notes = [NUMBERS_HELP] * any(row.get("verdict_by") for row in rows)
    return "\n\n".join([table, *notes, *[CLOSEST_HELP] * ("closest_reading" in headings)])


def _aside(text: str | None) -> str:
    return f"({text})" if text else ""


def _short(number: float) -> str:
    return f"{number:.0f}" if abs(number) >= 10 else f"{round(number, 3) + 0.0:.3f}"
