"""Many independent runs of one policy on one set of arms."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from paperlib import cache, checks
from paperlib.arms import Arms
from paperlib.policies import Kind, Policy, kind_of
from paperlib.policies.copies import copy_of
from paperlib.policies.thompson import refuse_lists
from paperlib.simulation.experiment import Experiment, outcomes_of
from paperlib.simulation.parallel import spread
from paperlib.simulation.rehearsal import rehearse
from paperlib.simulation.result import Result


def simulate(
    policy: Policy,
    arms: Arms,
    horizon: int = 10_000,
    runs: int = 512,
    seed: int = 0,
    *,
    jobs: int | None = None,
    batch_size: int = 1,
    stop_at: float = 0.95,
) -> Result:
    """Run `policy` on `arms` for `horizon` rounds, `runs` times over.

    Run i depends on (`seed`, i) alone, and on `runs` too if a policy on arrays draws numbers of
    its own. `jobs` is the number of workers: by default what `joblib.parallel_config` says, or
    else every core for a built-in policy and this process for any other. After the first pulls,
    probabilities, drops and stops change only at the multiples of `batch_size` rounds. A run's
    stop is the first round in which one arm's P(largest) reaches `stop_at`; it plays on to the
    horizon all the same. A user's policy is first rehearsed, and refused if it does not repeat.
    """
    [result] = results_of([prepare(policy, arms, horizon, runs, seed, batch_size, stop_at)], jobs)
    return result


def prepare(
    policy: Policy, arms: Arms, horizon: int, runs: int, seed: int, batch_size: int, stop_at: float
) -> Experiment:
    """Check the arguments of `simulate`, and rehearse a user's policy."""
    is_built_in = kind_of(policy) is Kind.BUILT_IN
    if not isinstance(arms, Arms):
        raise TypeError(f"arms is {arms!r}; give arms such as Gaussian(means, sd)")
    arms.refuse_unknown_gaps()
    if not arms.has_given_order:
        refuse_lists(policy, arms.labels, arms.sds.tolist())
    runs = checks.whole_number("runs", runs, at_least=1)
    experiment = Experiment(
        # Copies, so that a run replays whatever is done to the originals afterwards.
        copy_of(policy),
        copy_of(arms),
        horizon=checks.whole_number("horizon", horizon, at_least=1),
        seed=checks.whole_number("seed", seed, at_most=math.inf),
        batch_size=checks.whole_number("batch_size", batch_size, at_least=1),
        stop_at=checks.number("stop_at", stop_at, above=0.5, below=1),
        runs=runs,
    )
    if is_built_in:
        experiment.player()  # refuses settings that do not fit the arms, before any worker starts
    else:
        rehearse(experiment)
    return experiment


def results_of(experiments: Sequence[Experiment], jobs: int | None) -> list[Result]:
    """Play one experiment, or several that differ only in which built-in policy they have."""
    first = experiments[0]
    runs = first.runs * len(experiments)
    checks.fits_in_memory(
        f"{runs:,} runs on {first.n_arms:,} arms",
        # The tables and bands made from the outcomes take up to twice as much again.
        3 * runs * first.outcome_type.itemsize,
        "ask for fewer runs, or split them over several seeds",
    )
    chunk_runs = first.together if first.together > 1 else None

    def play(places: list[int], missing: range) -> Any:
        work = partial(outcomes_of, [experiments[place] for place in places])
        rows = spread(work, missing, first.horizon, jobs, first.kind is Kind.BUILT_IN, chunk_runs)
        return [column.copy() for column in rows.T]  # or a result that is kept would hold them all

    outcomes = cache.cached_together([each.key for each in experiments], first.runs, play)
    return [Result(*pair) for pair in zip(experiments, outcomes, strict=True)]
