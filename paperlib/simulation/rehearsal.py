"""A run must depend on its seed alone. For a user's policy, we check that by playing it."""

import pickle
import re
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from paperlib.checks import Floats, RunError
from paperlib.policies import Kind
from paperlib.simulation import fresh
from paperlib.simulation.experiment import Experiment

ROUNDS, LONGEST_BATCH = 300, 10
# A policy that has learned the best arm in one rehearsal may well repeat itself in the next.
_REFUSED: WeakKeyDictionary[type, set[str]] = WeakKeyDictionary()


def rehearse(experiment: Experiment) -> None:
    """Refuse a policy whose first rounds do not repeat, or depend on the other runs."""
    experiment = replace(experiment, batch_size=min(experiment.batch_size, LONGEST_BATCH))
    policy, runs = experiment.policy, [0]
    if experiment.kind is Kind.ON_ARRAYS:
        # With as many runs as arms, a mix-up of the two axes would go unseen.
        runs = list(range(7 if experiment.n_arms in (4, 5) else 5))
    settings = re.sub(r"0x\w+", "", repr(getattr(policy, "__dict__", "")))
    refused, first = _REFUSED.setdefault(type(policy), set()), _played(experiment, runs)
    if settings in refused or not _agree(first, _played(experiment, runs)):
        refused.add(settings)
        raise RunError(
            f"{type(policy).__name__} played the same run twice, and it went differently, so "
            "something outlives a run or is not seeded. If it keeps counts on the class or in a "
            "global, make them in its start method, as in self.counts = np.zeros(n_arms). If it "
            "draws random numbers, put self.rng = np.random.default_rng() in __init__, and draw "
            "from that. Then define the class again"
        )
    if experiment.kind is Kind.ON_ARRAYS and _mixes_runs(experiment, runs, first):
        raise RunError(
            f"{type(policy).__name__} played the same run among other runs, and it went "
            "differently. Each row of an array is one run, so sum along the arms alone, as in "
            "counts.sum(axis=1, keepdims=True), and update one cell of each row, as in "
            "counts[np.arange(len(arms)), arms] += 1"
        )


def _mixes_runs(experiment: Experiment, runs: list[int], first: Floats) -> bool:
    """The runs share the policy's generators, and may depend on each other through those alone."""
    new = len(runs)
    among_fewer = _played(experiment, [new, *runs[1:-1]])
    if _agree(first[:, 1:-1], among_fewer[:, 1:]):
        return False
    draws_nothing = _agree(first, _played(experiment, runs, stream=new))
    if draws_nothing:
        return True
    others = [new, *runs[1:]]
    if _agree(first[:, 1:], _played(experiment, others)[:, 1:]):
        return False
    return _drawn(experiment, runs) == _drawn(experiment, others)


def _drawn(experiment: Experiment, runs: list[int]) -> list[int]:
    """A fingerprint of the policy's generators after each round."""
    player: Any = experiment.player(range(len(runs)))
    player.block_rounds, generators = 1, fresh.generators(player.agent)
    outcomes = np.zeros(len(runs), experiment.outcome_type)
    rounds = experiment.play(runs, outcomes, rounds=min(ROUNDS, experiment.horizon), player=player)
    return [hash(pickle.dumps((generators, player.streams.states))) for _ in rounds]


def _played(experiment: Experiment, runs: list[int], stream: int = 0) -> Floats:
    """Rounds × runs × arms of probabilities, and then a row that holds each run's stop."""
    outcomes = np.zeros(len(runs), experiment.outcome_type)
    rounds = min(ROUNDS, experiment.horizon)
    try:
        player = experiment.player(range(stream, stream + len(runs)))
        blocks = experiment.play(runs, outcomes, True, rounds=rounds, player=player)
        probabilities = [block.probabilities for block in blocks]
    except Exception as error:
        if len(runs) > 1:
            error.add_note(f"This was in a short rehearsal of {len(runs)} runs.")
        raise
    stops = np.repeat(outcomes["stop_time"][None, :, None], experiment.n_arms, axis=2)
    return np.concatenate([*probabilities, stops])


def _agree(one: Floats, other: Floats) -> bool:
    return np.allclose(one, other, rtol=1e-6, atol=1e-9)
