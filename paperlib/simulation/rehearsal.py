"""A run must depend on its seed alone. For a user's policy, we check that by playing it."""

import gc
import io
import pickle
import random
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from paperlib.checks import Floats, RunError
from paperlib.policies import BuiltIn, Kind, copies
from paperlib.policies.subclasses import own_members
from paperlib.simulation.experiment import Experiment

ROUNDS, LONGEST_BATCH = 300, 10  # the rounds come after any warm-up
KEEP_IT = "put self.rng = np.random.default_rng() in __init__, and draw from that"


def rehearse(experiment: Experiment) -> None:
    """Refuse a policy whose first rounds do not repeat, or depend on the other runs."""
    experiment = replace(experiment, batch_size=min(experiment.batch_size, LONGEST_BATCH))
    name, runs = type(experiment.policy).__name__, [0]
    for part in copies.parts_of(experiment.policy):
        is_stream = isinstance(part, Iterator) and not isinstance(part, io.IOBase)
        if (is_stream or part is experiment.policy) and copies.shared_by_copies([part]):
            raise TypeError(
                f"{name} cannot be copied because of a {type(part).__name__}, so each run would go "
                "on from the last; make that object in start()"
            )
    if experiment.kind is Kind.ON_ARRAYS:
        # With as many runs as arms, a mix-up of the two axes would go unseen.
        runs = list(range(7 if experiment.n_arms in (4, 5) else 5))
    first, shared = _played(experiment, runs), _on_classes(experiment)
    # Shared counts that have settled on the best arm repeat their choices, but they still grow.
    if not _agree(first, _played(experiment, runs)) or shared != _on_classes(experiment):
        raise RunError(
            f"{name} played the same run twice, and it went differently, so something outlives a "
            "run or is not seeded. If it keeps counts on the class or in a global, make them in "
            "its start method, as in self.counts = np.zeros(n_arms). If it draws random numbers, "
            f"{KEEP_IT}. Then define the class again"
        )
    if _hides_a_seed(experiment, len(runs)):
        raise RunError(
            f"{name} starts each run with the same random numbers, from a seeded generator that "
            f"we cannot reach, as in a closure; {KEEP_IT}"
        )
    if experiment.kind is Kind.ON_ARRAYS and _mixes_runs(experiment, runs, first):
        raise RunError(
            f"{name} played the same run among other runs, and it went differently. Each row of "
            "an array is one run, so sum along the arms alone, as in counts.sum(axis=1, "
            "keepdims=True), and update one cell of each row, as in "
            "counts[np.arange(len(arms)), arms] += 1"
        )


def _on_classes(experiment: Experiment) -> list[bytes]:
    owners = experiment.policy, experiment.player().agent
    held = [x for owner in owners for x in own_members(type(owner)).values()]
    return [x.tobytes() for x in held if isinstance(x, np.ndarray)]


def _hides_a_seed(experiment: Experiment, runs: int) -> bool:
    """Whether the agents of two runs each have a generator, and both are in the same state."""
    one, other = (_generators_under(experiment.player(range(i, i + runs))) for i in (0, runs))
    states = {pickle.dumps(one[key]) for key in one.keys() - other.keys()}
    return any(pickle.dumps(other[key]) in states for key in other.keys() - one.keys())


def _generators_under(player: Any) -> dict[int, Any]:
    """Those in closures and default arguments too, but none that a module holds."""
    seen, waiting = {}, [player.agent]
    while waiting:
        part = waiting.pop()
        if id(part) not in seen and not (type(part) is dict and "__spec__" in part):
            seen[id(part)] = part
            waiting += filter(gc.is_tracked, gc.get_referents(part))
    kinds = np.random.BitGenerator, random.Random
    # isinstance would ask the object itself, and a dead weak proxy raises an error.
    return {key: x for key, x in seen.items() if issubclass(type(x), kinds)}


def _mixes_runs(experiment: Experiment, runs: list[int], first: Floats) -> bool:
    """The runs share the policy's generators, and may depend on each other through those alone."""
    new = len(runs)
    among_fewer = _played(experiment, [new, *runs[1:-1]])
    if _agree(first[:, 1:-1], among_fewer[:, 1:]):
        return False
    draws_nothing = _agree(first, _played(experiment, runs, stream=new))
    # An array may by chance be as long as one number of runs, but not as both.
    if draws_nothing or all(_learns_from_others(experiment, count) for count in (new, new + 6)):
        return True
    others = [new, *runs[1:]]
    if _agree(first[:, 1:], _played(experiment, others)[:, 1:]):
        return False
    return _drawn(experiment, runs) == _drawn(experiment, others)


def _learns_from_others(experiment: Experiment, count: int) -> bool:
    """Update two like agents once, alike for run 0 alone. Row 0 of each array must then agree."""
    rows, states, is_other = [], [], np.arange(count) > 0
    for shift in 0, 1:
        player: Any = experiment.player(range(count))
        if rounds := _length(experiment) - 1:
            _played(experiment, list(range(count)), player=player, rounds=rounds)
        with player.streams.in_use():
            arms = np.full(count, np.argmax(player.ask("probabilities", rounds + 1)[0]))
            try:
                arms = (arms + shift * is_other) % experiment.n_arms
                player.agent.update(arms, 1.0 - shift * is_other)
            except Exception:  # it may insist on the arms that it chose
                return False
        arrays = [x for x in copies.parts_of(player.agent) if isinstance(x, np.ndarray)]
        by_run = [x for x in arrays if count in x.shape and x.dtype.kind in "biuf"]
        rows.append(
            [x.take(0, x.shape.index(count)).astype(float).round(9).tobytes() for x in by_run]
        )
        states.append(_fingerprint(player))
    return states[0] == states[1] and rows[0] != rows[1]


def _drawn(experiment: Experiment, runs: list[int]) -> list[int]:
    """A fingerprint of the policy's generators after each round."""
    player: Any = experiment.player(range(len(runs)))
    player.block_rounds, outcomes = 1, np.zeros(len(runs), experiment.outcome_type)
    rounds = experiment.play(runs, outcomes, rounds=_length(experiment), players=[player])
    return [_fingerprint(player) for _ in rounds]


def _fingerprint(player: Any) -> int:
    return hash(pickle.dumps((copies.generators(player.agent), player.streams.states)))


def _length(experiment: Experiment) -> int:
    ours = [x for x in copies.parts_of(experiment.policy) if isinstance(x, BuiltIn)]
    starts = [x._rule().first_pulls_each * experiment.n_arms for x in ours]
    warmups = [getattr(x, "warmup", 0) for x in (experiment.policy, *ours)]
    warmup = max((int(x) for x in warmups if isinstance(x, int | float | np.integer)), default=0)
    return min(max(starts, default=0) + warmup + ROUNDS, experiment.horizon)


def _played(
    experiment: Experiment, runs: list[int], stream: int = 0, player: Any = None, rounds: int = 0
) -> Floats:
    """Rounds × runs × arms of probabilities, and then a row that holds each run's stop."""
    outcomes, rounds = np.zeros(len(runs), experiment.outcome_type), rounds or _length(experiment)
    try:
        player = player or experiment.player(range(stream, stream + len(runs)))
        blocks = experiment.play(runs, outcomes, True, rounds=rounds, players=[player])
        probabilities = [block.probabilities for block in blocks]
    except Exception as error:
        if len(runs) > 1:
            error.add_note(f"This was in a short rehearsal of {len(runs)} runs.")
        raise
    stops = np.repeat(outcomes["stop_time"][None, :, None], experiment.n_arms, axis=2)
    return np.concatenate([*probabilities, stops])


def _agree(one: Floats, other: Floats) -> bool:
    return np.allclose(one, other, rtol=1e-6, atol=1e-9)
